//! Functions that are systems as they are.

#![forbid(unsafe_code)]

use std::sync::mpsc;

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::schedule::ScheduleError;

use crate::common::{Mixed, Tag, panic_of};

fn frame<M>(world: &mut World, systems: impl IntoSystem<(), M>) -> Vec<String> {
    let mut schedule =
        Schedule::builder().timing(true).add(Phase::SIMULATION, systems).build(world).unwrap();
    schedule.run(world, Default::default());
    schedule.times().map(|(name, _)| name.to_owned()).collect()
}

fn plain(values: Query<&mut u32>) {
    values.for_each(|mut value| *value += 1);
}

#[kernel(With<T>)]
fn double<T: Component>(value: &mut u32, #[uniform] time: Res<Time>) {
    *value *= 1 + time.tick() as u32;
}

struct Methods<T>(T);

impl<T> Methods<T> {
    fn each(value: &mut u32) {
        *value += 3;
    }
}

fn exclusive(world: &mut World) {
    world.query::<&mut u32>().for_each(|mut value| *value *= 10);
}

#[test]
fn each_kind_of_function_is_added_as_it_is_and_has_its_own_name() {
    let mut world = World::new();
    let entity = world.spawn((1_u32, Tag));
    let last = (|value: &mut u32| *value += 5).named("last");
    let names =
        frame(&mut world, (plain, (double::<Tag>, Methods::<Vec<u8>>::each), exclusive, last));
    assert_eq!(names, ["plain", "double<Tag>", "each", "exclusive", "last"]);
    assert_eq!(world.get::<u32>(entity), Ok(&75));
}

#[test]
fn an_exclusive_function_can_take_the_context() {
    fn draw(world: &mut World, drawn: &mut usize) {
        *drawn += world.len();
    }

    let (mut world, mut drawn) = (World::new(), 0);
    world.spawn(1_u32);
    let builder =
        ScheduleBuilder::default().add(Phase::PRESENTATION, (exclusive, draw.after(exclusive)));
    builder.build(&mut world).unwrap().run_with(&mut world, &mut drawn, Default::default());
    assert_eq!(drawn, 1);
}

#[derive(Terms)]
struct Counter<'w> {
    count: &'w mut u64,
    above: OfParent<i8>,
}

#[test]
fn a_function_of_one_entity_takes_terms_filters_and_parameters_in_any_order() {
    #[allow(clippy::too_many_arguments)]
    fn visit(
        step: Res<u8>,
        mixed: &mut Mixed,
        _: Where<Without<Tag>>,
        mut counter: CounterItem,
        id: Entity,
        mut commands: Commands,
        bonus: Option<&u32>,
        flag: Option<&mut bool>,
    ) {
        mixed.small += *step;
        *counter.count = u64::from(*bonus.unwrap_or(&1)) + counter.above.map_or(0, |it| *it as u64);
        flag.into_iter().for_each(|flag| *flag = true);
        commands.insert(id, Tag);
    }

    let mut world = World::with_config(Config::new().threads(2).parallel_rows(1)).unwrap();
    world.insert_resource(2_u8);
    let bare = world.spawn((Mixed::new(1), 0_u64, 20_i8));
    let rich =
        world.entity_mut(bare).unwrap().spawn_child((Mixed::new(2), 0_u64, 7_u32, false)).unwrap();
    (0..2).for_each(|_| _ = frame(&mut world, visit));
    let state = |id| (world.get::<Mixed>(id).unwrap().small, *world.get::<u64>(id).unwrap());
    assert_eq!((state(bare), state(rich), world.get::<bool>(rich)), ((3, 1), (4, 27), Ok(&true)));
}

#[test]
fn functions_of_one_entity_are_fused_and_mut_marks_only_what_it_writes() {
    fn look(_: &Mixed, _: Mut<u32>, _: Option<Mut<u8>>) {}
    fn count(_: &Mixed, seen: &mut u64, _: Where<Changed<u32>>) {
        *seen += 1;
    }

    let mut world = World::new();
    let entity = world.spawn((Mixed::new(1), 1_u32, 0_u64));
    let mut schedule =
        Schedule::builder().add(Phase::SIMULATION, (look, count)).build(&mut world).unwrap();
    (0..3).for_each(|_| _ = schedule.run(&mut world, Default::default()));
    assert!(schedule.explain().contains("look + count"));
    assert_eq!(world.get::<u64>(entity), Ok(&1));
}

#[test]
fn a_returned_error_goes_to_the_handler_with_the_name_and_the_frame_goes_on() {
    fn lonely(values: Query<&u32>, mut commands: Commands) -> Result<(), Error> {
        commands.spawn(Tag);
        values.single().map(drop)
    }
    fn odd(value: &u32) -> Fallible {
        if value % 2 == 1 { Err(format!("{value} is odd").into()) } else { Ok(()) }
    }
    fn whole(_: &mut World) -> Result<(), &'static str> {
        Err("no")
    }

    let mut world = World::with_config(Config::new().threads(2).parallel_rows(1)).unwrap();
    let (log, failures) = mpsc::channel();
    world.set_error_handler(move |failure| log.send(failure).unwrap());
    world.spawn_n(5000, |n| n as u32).unwrap();
    frame(&mut world, (lonely, odd, whole));
    let failures = Vec::from_iter(failures.try_iter());
    assert!(matches!(failures[0].error.downcast_ref(), Some(Error::NotSingle { count: 5000, .. })));
    let odd = (1..5000).step_by(2).map(|n| format!("in `odd`, for entity {n}v1, {n} is odd"));
    assert!(
        failures[1..].iter().map(|it| it.to_string()).eq(odd.chain(["in `whole`, no".to_owned()]))
    );
    assert_eq!((&*failures[0].source, world.len()), ("lonely", 5001));
}

#[test]
fn errors_come_in_the_order_of_the_systems_and_a_handler_that_panics_costs_no_commands() {
    fn fail<T: harrow_ecs::Mutable, const N: u8>(
        id: Entity,
        _: &mut T,
        mut commands: Commands,
    ) -> Result<(), String> {
        commands.spawn(Tag);
        if id.index() == 0 { Err(N.to_string()) } else { Ok(()) }
    }

    for threads in [1, 2] {
        let mut world =
            World::with_config(Config::new().threads(threads).parallel_rows(1)).unwrap();
        world.spawn_n(5000, |_| (1_u8, 1_u16, Name::new("Ada"))).unwrap();
        let (log, failures) = mpsc::channel();
        world.set_error_handler(move |failure| {
            log.send(failure.to_string()).unwrap();
            assert_ne!(failure.error.to_string(), "3");
        });
        let builder = Schedule::builder()
            .fusion(false)
            .add(Phase::SIMULATION, (fail::<u8, 1>, fail::<u8, 2>, fail::<u16, 3>));
        let mut schedule = builder.build(&mut world).unwrap();
        panic_of(|| schedule.run(&mut world, Default::default()).len());
        schedule.flush(&mut world);
        let ends = [1, 2, 3].map(|n| format!(r#"for entity 0v1, {n} (0v1 is "Ada")"#));
        assert!(ends.iter().all(|end| failures.try_recv().unwrap().ends_with(end)));
        assert_eq!(world.query_ref::<&Tag>().count(), 15_000);
    }
}

mod here {
    pub fn roll(entity: super::Entity, value: &mut f32, random: super::Stream) {
        *value = random.of(entity).uniform(0);
    }
}

mod there {
    pub fn roll(entity: super::Entity, value: &mut f32, random: super::Stream) {
        super::here::roll(entity, value, random);
    }
}

#[test]
fn a_stream_goes_by_the_name_and_not_by_the_module() {
    let rolls = [here::roll.into_system(), there::roll.into_system(), here::roll.named("other")]
        .map(|system| {
            let mut world = World::with_config(Config::new().seed(1)).unwrap();
            let entity = world.spawn(0.0_f32);
            frame(&mut world, system);
            *world.get::<f32>(entity).unwrap()
        });
    assert!(rolls[0] == rolls[1] && rolls[0] != rolls[2]);
}

#[test]
fn two_of_one_name_and_one_without_are_errors_that_say_what_to_write() {
    let build = |system: System| {
        Schedule::builder().add(Phase::SIMULATION, system).build(&mut World::new()).unwrap_err()
    };
    let twice = build((here::roll, there::roll).into_system());
    assert!(
        twice == ScheduleError::DuplicateName("roll".into())
            && twice.to_string().contains(".named(")
    );
    for nameless in [(|| {}).into_system(), (plain, exclusive as fn(&mut World)).into_system()] {
        let error = build(nameless).to_string();
        assert!(error.contains(file!()) && error.contains(".named("), "{error}");
    }
    let absent = build(plain.after(exclusive));
    assert_eq!(absent, ScheduleError::UnknownName { by: "plain".into(), name: "exclusive".into() });
}

struct Spawned(u32);

/// Public, with private members.
#[derive(Params)]
pub struct Spawner<'w, 's> {
    commands: Commands<'w>,
    spawned: ResMut<'w, Spawned>,
    runs: Local<'s, u32>,
    readers: Readers<'w, u32>,
}

#[derive(Params)]
struct Readers<'w, T: Component>(Query<'w, &'w T>, Query<'w, Counter<'w>>, &'w ByValue<Name>);

impl Spawner<'_, '_> {
    fn spawn(&mut self) {
        *self.runs += 1;
        self.spawned.0 += self.readers.0.count() as u32 + self.readers.1.iter_mut().count() as u32;
        self.commands.spawn((*self.runs, Name::new(format!("{}", self.readers.2.get("0").len()))));
    }
}

#[test]
fn a_struct_of_parameters_works_and_conflicts_as_its_fields_do() {
    fn spawn(mut spawner: Spawner) {
        spawner.spawn();
    }
    fn clash(_: Spawner, _: Res<Spawned>) {}

    let mut world = World::new();
    let builder = Schedule::builder().add_resource(Spawned(0));
    let mut schedule = builder.add(Phase::SIMULATION, spawn).build(&mut world).unwrap();
    (0..3).for_each(|_| _ = schedule.run(&mut world, Default::default()));
    assert!(world.query_ref::<(&u32, &Name)>().iter().map(|it| (*it.0, it.1.as_str())).eq([
        (1, "0"),
        (2, "1"),
        (3, "1")
    ]));
    assert_eq!(world.resource::<Spawned>().unwrap().0, 3);
    let clash = Schedule::builder().add(Phase::SIMULATION, clash).build(&mut world);
    assert!(matches!(clash, Err(ScheduleError::Conflict { .. })));
}
