#![forbid(unsafe_code)]

use harrow_ecs::prelude::*;

struct Plain;

#[derive(Component)]
struct Health(u32);

#[derive(Bundle)]
struct Creature {
    health: Health,
    plain: Plain, //~ add `#[derive(Component)]`
}

#[derive(Bundle)]
enum Either {} //~ only a struct can derive `Bundle`

#[derive(Bundle)] //~ ABundleCannotImplementDrop
struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[derive(Component)]
#[harrow(requires(Unit = Unit))] //~ give the type that value as its `Default`
struct Valued;

#[derive(Bundle)]
struct Borrowing<'w>(&'w Health); //~ derive `Terms`

#[derive(Component)]
#[harrow(requires(Health))] //~ add `#[derive(Default)]`
struct Unit;

#[derive(Default)]
struct Stats;

#[derive(Component)]
#[harrow(requires(Stats))] //~ add `#[derive(Component)]`
struct Hero;

#[derive(Component)]
#[harrow(require(Health))] //~ `requires(A, B)`
struct Villain;

#[derive(Terms)]
struct Owning<'w> {
    id: &'w Health,
    health: Health, //~ use `&T`, `&mut T`
    filter: With<Unit>, //~ `With` and `Without` go in
}

#[derive(Terms)]
struct Unnamed<'w>(&'w Health); //~ needs fields with names

#[derive(Params)]
struct Needs<'w> {
    time: Res<'w, Time>,
    plain: &'w Plain, //~ is not something that a system can take
}

#[kernel]
fn filtered(value: &mut f32, _: Where<With<Unit>>) {} //~ `#[kernel(With<A>)]`

#[derive(Clone, Blend)]
struct Pose {
    angle: f32,
    frame: u32, //~ can't be blended
}

#[derive(Terms)]
struct Writing<'w> {
    health: &'w mut Health,
}

struct Forgotten {
    health: Health,
}

fn uses(world: &mut World, id: Entity) {
    world.query_ref::<Writing>(); //~ writes, so it needs `&mut World`
    world.spawn(Forgotten { health: Health(1) }); //~ `#[derive(Bundle)]`
    world.spawn(Health(1).with_child(Health(2))); //~ `spawn_family`
    world.spawn_family(Health(1).with_child(Plain)); //~ add `#[derive(Component)]`
    world.by_value::<Health>(); //~ PartialEq, Eq, Hash
}

fn main() {}
