//! A file of each format version. Every later release must load them, so they are never rewritten.

use std::time::Duration;

use harrow_ecs::StableId;
use harrow_ecs::glam::Vec3;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::{Link, OwnedBy};
use harrow_ecs::save::{Load, Schema, Type};
use harrow_ecs::storage::Removals;
use harrow_ecs::testing::check_invariants;

use crate::helpers::{empty, files, id};
use crate::parts::Part;
use crate::sample::{self, Body, Likes, Marked, Married, Note, Score, Team};

const V1: [&[u8]; 2] = [include_bytes!("v1.json"), include_bytes!("v1.bin")];
/// Just what version 2 adds.
const V2: [&[u8]; 2] = [include_bytes!("v2.json"), include_bytes!("v2.bin")];

/// The files of version 1 with the number of today's, which has all of that version.
fn v1_renumbered() -> [Vec<u8>; 2] {
    let mut binary = Part::of_binary(V1[1]);
    binary.parts[1].bytes[0] = 2;
    let json = str::from_utf8(V1[0]).unwrap().replacen("\"harrow\": 1", "\"harrow\": 2", 1);
    [json.into(), binary.to_file()]
}

#[test]
fn the_files_of_version_1_load_with_all_their_values() {
    for file in V1 {
        let mut world = empty(&sample::schema());
        let loaded = world.load(file, Load::world()).unwrap();
        let [house, door, lamp, ghost, cat] = sample::ids();
        assert_eq!(loaded.entities(), [ghost, house, door, lamp, cat]);
        assert!(loaded.left_out().is_empty());
        check_invariants(&world);

        assert_eq!(world.seed(), 18_446_744_073_709_551_557);
        let time = world.resource::<Time>().unwrap();
        assert_eq!((time.frame(), time.tick()), (90, 45));
        assert!(world.to_json().unwrap().contains("\"remainder_ns\": 1234"));
        assert_eq!(world.resource(), Ok(&Score { points: 12, leader: cat }));
        assert_eq!(world.find_stable_id(StableId::from_bits(sample::STABLE)), Some(house));

        for (entity, name) in [(house, "house"), (door, "door"), (lamp, "lamp")] {
            assert_eq!(world.get::<String>(entity).unwrap(), name);
        }
        let place = Transform { translation: Vec3::new(1.0, 2.0, 3.0), ..Transform::IDENTITY };
        assert_eq!(*world.get::<Transform>(house).unwrap(), place);
        assert!(world.has::<WorldTransform>(house) && world.has::<Marked>(door));
        assert_eq!(world.get::<Body>(door), Ok(&sample::body(cat)));
        assert_eq!(world.get::<Body>(lamp), Ok(&sample::body(house)));
        assert_eq!([door, lamp].map(|it| world.is_enabled::<Body>(it).unwrap()), [true, false]);
        let note = sample::note(vec![door, cat, id(5, 1), Entity::DANGLING]);
        assert_eq!(format!("{:?}", world.get::<Note>(cat).unwrap()), format!("{note:?}"));
        assert_eq!(*world.get::<Team>(cat).unwrap(), Team(2));
        let mana = world.component_named("mana").unwrap().id();
        assert_eq!(*world.get_bytes(cat, mana).unwrap(), [1, 2, 3, 4]);
        assert_eq!(world.components_of(ghost).unwrap().count(), 0);

        assert!(world.hierarchy().children(house).eq([lamp, door]));
        assert!(world.relations::<Likes>().targets(cat).eq([lamp, house]));
        assert!(world.relations::<Link>().targets(door).eq([lamp, house]));
        assert!(world.relations::<Married>().targets(cat).eq([ghost]));
        assert!(world.relations::<OwnedBy>().targets(ghost).eq([house]));
        assert_eq!([(); 3].map(|()| world.spawn(())), [id(6, 2), id(5, 2), id(8, 1)]);
    }
}

#[test]
fn the_writer_gives_the_bytes_of_version_1_but_for_its_number() {
    let [json, binary] = files(&sample::world());
    assert_eq!(str::from_utf8(&json), str::from_utf8(&v1_renumbered()[0]));
    assert_eq!(binary, v1_renumbered()[1]);
}

#[test]
fn each_format_converts_to_the_other() {
    for file in V1 {
        let mut world = empty(&sample::schema());
        world.load(file, Load::world()).unwrap();
        assert_eq!(files(&world), v1_renumbered());
    }
}

#[test]
fn a_reader_that_follows_the_specification_accounts_for_every_byte() {
    for file in [V1[1], V2[1]] {
        assert_eq!(Part::of_binary(file).to_file(), file);
    }
}

#[test]
fn files_of_version_2_give_each_schedule_its_time_and_each_system_what_it_had_not_read() {
    let schema =
        Schema::new().with(Type::<u32>::event("hit")).with(Type::<State<u8>>::resource("round"));
    for file in V2 {
        let mut world = empty(&schema);
        world.load(file, Load::world()).unwrap();
        assert_eq!(files(&world), V2);
        let hurt = |hits: EventReader<u32>, gone: &mut Removals<u8>, round: Res<State<u8>>| {
            assert_eq!((&*hits, gone.read(), *round.get()), (&[20][..], &[id(0, 1)][..], 0));
        };
        let tally = |hits: EventReader<u32>| assert_eq!(*hits, [10, 20]);
        for (system, step, elapsed, tick) in
            [(System::new("tally", tally), 100, 95, 3), (System::new("hurt", hurt), 10, 1, 31)]
        {
            let builder = Schedule::builder().fixed_step(Duration::from_nanos(step), 1);
            let builder = if step == 10 { builder.add_state(0_u8) } else { builder };
            let mut schedule = builder.add(Phase::SIMULATION, system).build(&mut world).unwrap();
            schedule.run(&mut world, Duration::from_nanos(elapsed));
            assert_eq!(world.resource::<Time>().unwrap().tick(), tick);
        }
        assert_eq!(*world.resource::<State<u8>>().unwrap().get(), 1);
    }
}
