use harrow_ecs::prelude::*;

struct Score(u32);

#[derive(Component)]
struct Health(u32);

#[derive(Terms)]
struct Body<'w> {
    health: &'w Health,
}

#[kernel]
fn advance(value: &mut f32, #[uniform] dt: f32) {
    *value += dt;
}

fn fine() {}
fn bare_resource(_: &mut Score) {}
fn by_value(_: Health) {}
fn bare_filter(_: &Health, _: With<u8>) {}
fn borrowed_commands(_: &mut Commands) {}
fn terms_for_item(_: Body) {}
fn world_and_more(_: &mut World, _: Res<Score>) {}
fn other_context(_: &mut World, _: &mut Score) {}
fn condition() -> bool { true }
fn unsendable() -> Result<(), Box<dyn std::error::Error>> { Ok(()) }

struct Physics;

impl Plugin for Physics {
    const NAME: &'static str = "physics";

    fn build(self, builder: ScheduleBuilder) -> ScheduleBuilder {
        builder
    }
}

fn adds(tick: Phase) {
    let new = Schedule::builder;
    new().add(tick, bare_resource); //~ for a resource use `Res<T>` or `ResMut<T>`
    new().add(tick, by_value); //~ `Health` is not something that a system can take
    new().add(tick, bare_filter); //~ `_: Where<With<T>>`
    new().add(tick, borrowed_commands); //~ are taken by value
    new().add(tick, terms_for_item); //~ `FooItem` for the terms `Foo`
    new().add(tick, world_and_more); //~ `&mut World` comes first
    new().add(tick, other_context); //~ expected function signature
    new().add(tick, condition); //~ a condition goes in `run_if`
    new().add(tick, unsendable); //~ `Fallible`
    new().add(tick, advance); //~ `f32` is not something that a system can take
    new().add(tick, advance(0.1)); //~ without calling it
    new().add(tick, fine()); //~ without calling it
    new().add(tick, (fine, by_value)); //~ `Health` is not something that a system can take
    new().add(tick, by_value.after(fine)); //~ `Health` is not something that a system can take
    new().add(tick, Physics); //~ `add_plugin`
    new().add(tick, fine.after(3)); //~ give one function
    new().add(tick, fine.run_if(fine)); //~ bool
    new().add("physics", fine); //~ give a `Phase` or a `SystemSet`
    new().add_plugin(fine); //~ a system goes in `add`
    new().interpolate::<Health>(); //~ `#[derive(Clone, Blend)]`
}

fn loops(all: Query<&mut Health>) {
    for _ in &all {} //~ `IntoIterator` is implemented for `&mut
}

fn main() {}
