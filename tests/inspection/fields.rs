//! The fields of a component as text and as numbers.

use harrow_ecs::{glam::Vec2, prelude::*};

#[derive(Lanes, Clone, Copy, PartialEq, Debug)]
#[repr(u8)]
enum Mood {
    Calm = 3,
    Wild = 9,
}

macro_rules! beast {
    ($name:ident $($layout:meta)?) => {
        #[derive(Component, Lanes, Clone, Copy, PartialEq, Debug)]
        $(#[$layout])?
        struct $name {
            legs: u8,
            place: Vec2,
            tame: bool,
            mood: Mood,
            prey: Option<Entity>,
        }

        impl $name {
            fn new(row: usize) -> $name {
                $name { legs: 4, place: Vec2::new(row as f32, 0.5), tame: false, mood: Mood::Calm, prey: None }
            }
        }
    };
}
beast!(Whole);
beast!(Split harrow(split));

#[test]
fn a_field_is_written_from_its_text_or_not_at_all() {
    let mut world = World::new();
    let ids = Vec::from_iter((0..3).map(|row| world.spawn((Whole::new(row), Split::new(row)))));
    let prey = ids[0].to_string();
    for (component, name) in
        [(world.register::<Whole>(), "Whole"), (world.register::<Split>(), "Split")]
    {
        let paths = Vec::from_iter(world.component_info(component).unwrap().fields());
        assert_eq!(paths, [".legs", ".place.x", ".place.y", ".tame", ".mood", ".prey"]);
        let edits = [
            (".legs", ["256", "-1", "1.5"], "255"),
            (".place.y", ["", "1,5", "one"], "-2.25"),
            (".tame", ["2", "yes", ""], "true"),
            (".mood", ["4", "Sad", ""], "Wild"),
            (".prey", ["0v0", "v", "1v1v1"], &prey),
        ];
        for (path, wrong, right) in edits {
            let before = world.get_field(ids[1], component, path).unwrap();
            for text in wrong {
                let error = world.set_field(ids[1], component, path, text).unwrap_err().to_string();
                assert!(error.contains(&format!("{name}{path}")), "{error}");
                assert_eq!(world.get_field(ids[1], component, path).unwrap(), before);
            }
            world.set_field(ids[2], component, path, &before).unwrap();
            world.set_field(ids[1], component, path, &format!(" {right}\n")).unwrap();
        }
        assert!(
            world
                .get_field(ids[1], component, ".place")
                .unwrap_err()
                .to_string()
                .contains(".place")
        );
    }
    let edited = Whole {
        legs: 255,
        place: Vec2::new(1.0, -2.25),
        tame: true,
        mood: Mood::Wild,
        prey: Some(ids[0]),
    };
    let all = world.query::<(&Whole, &Split)>().into_iter().map(|(whole, split)| {
        assert_eq!(format!("{whole:?}")[5..], format!("{:?}", *split)[5..]);
        *whole
    });
    assert_eq!(Vec::from_iter(all), [Whole::new(0), edited, Whole::new(2)]);
}

#[test]
fn a_written_field_counts_as_a_change() {
    let mut world = World::new();
    let (component, id) = (world.register::<Whole>(), world.spawn(Whole::new(0)));
    let tame = |mut seen: ResMut<Seen>, changed: Query<&Whole, Changed<Whole>>| {
        seen.0 += changed.iter().count()
    };
    struct Seen(usize);
    let mut schedule = Schedule::builder()
        .add_resource(Seen(0))
        .add(Phase::SIMULATION, System::new("tame", tame))
        .build(&mut world)
        .unwrap();
    for (text, seen) in [("no", 1), ("no", 1), ("true", 2)] {
        _ = world.set_field(id, component, ".tame", text);
        schedule.run(&mut world, Default::default());
        assert_eq!(world.resource::<Seen>().unwrap().0, seen);
    }
}

#[test]
fn a_column_gives_every_nth_value_across_its_slabs() {
    let mut world = World::new();
    world.spawn_n(50_000, |row| (Whole::new(row), Split::new(row))).unwrap();
    let components = [world.register::<Whole>(), world.register::<Split>()];
    let table = world.tables().next().unwrap();
    assert!(table.slabs().count() > 1);
    for (column, step) in components
        .map(|it| table.column_by_id(it).unwrap())
        .into_iter()
        .flat_map(|it| [(it, 1), (it, 7), (it, usize::MAX)])
    {
        assert!(
            table
                .numbers(column, ".place.x", step)
                .unwrap()
                .eq((0..50_000).step_by(step).map(f64::from))
        );
        assert!(table.numbers(column, ".mood", step).unwrap().all(|it| it == 3.0));
        assert!(table.numbers(column, ".prey", step).unwrap().all(f64::is_nan));
    }
}
