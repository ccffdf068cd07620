//! A damaged or forged file is an error, takes little memory, and leaves the world as it was.

use harrow_ecs::prelude::*;
use harrow_ecs::save::{Load, SaveError, Schema, Type};

use crate::common::heap::peak_of;
use crate::common::sampled;
use crate::helpers::*;
use crate::parts::{Kind, Part, sealed};
use crate::sample;

#[track_caller]
fn cheap_refusal(world: &mut World, file: &[u8]) -> SaveError {
    let (error, peak) = peak_of(|| refusal(world, file, Load::world()));
    assert!(peak < 1 << 20, "it took {peak} bytes: {error}");
    error
}

#[test]
fn a_file_cut_at_any_length_is_an_error() {
    let mut world = sample::world();
    let [json, binary] = files(&world);
    for file in [json.trim_ascii_end(), &binary] {
        for length in sampled(0..file.len()) {
            let error = cheap_refusal(&mut world, &file[..length]);
            assert!(matches!(error, SaveError::BadData { .. }), "{error}");
        }
    }
}

#[test]
fn a_binary_file_that_is_cut_or_longer_is_an_error_even_with_the_right_checksum() {
    let mut world = sample::world();
    let file = world.to_binary().unwrap();
    let body = &file[..file.len() - 8];
    for length in sampled(0..body.len()) {
        let error = cheap_refusal(&mut world, &sealed(&body[..length]));
        assert!(matches!(error, SaveError::BadData { .. }), "{error}");
    }
    assert_says(&cheap_refusal(&mut world, &sealed(&[body, &[0]].concat())), "left over");
}

#[test]
fn a_binary_file_with_any_one_byte_changed_is_an_error() {
    let mut world = holding(7_u8);
    let file = world.to_binary().unwrap();
    for at in 0..file.len() {
        for bits in sampled(1..=255) {
            let mut changed = file.clone();
            changed[at] ^= bits;
            let error = cheap_refusal(&mut world, &changed);
            assert_says(&error, if at < 8 { "" } else { "checksum" });
        }
    }
}

#[test]
fn any_count_larger_than_the_file_is_an_error_that_names_the_place() {
    let mut world = sample::world();
    let root = Part::of_binary(&world.to_binary().unwrap());
    let all = root.all();
    let counts = (0..all.len()).filter(|at| matches!(all[*at].kind, Kind::List | Kind::Sized));
    assert!(counts.clone().count() > 100);
    for index in sampled(counts) {
        for count in [10_000, 1 << 32, 1 << 61, u64::MAX] {
            let mut forged = root.clone();
            forged.nth(index).false_count = Some(count);
            let error = cheap_refusal(&mut world, &forged.to_file());
            assert_says(&error, &format!("is {count}, but only"));
            assert!(!place(&error).field.is_empty(), "{error}");
        }
    }
}

#[test]
fn a_binary_file_with_an_id_twice_or_a_cycle_of_parents_names_the_entity() {
    let mut world = world_for::<u8>();
    let [a, b, c] = [(); 3].map(|()| world.spawn(()));
    world.set_parent(a, b).unwrap();
    world.set_parent(b, c).unwrap();
    let root = Part::of_binary(&world.to_binary().unwrap());
    // The ids are the three rows, and then the two edges.
    let ids = Vec::from_iter((0..root.all().len()).filter(|at| root.all()[*at].kind == Kind::Id));
    for (index, entity, words) in [(1, a, "same number"), (6, b, "cycle")] {
        let mut forged = root.clone();
        forged.nth(ids[index]).bytes = a.to_bits().to_le_bytes().into();
        let error = cheap_refusal(&mut world, &forged.to_file());
        assert_says(&error, words);
        assert_eq!(place(&error).entity, Some(entity));
    }
}

#[test]
fn a_later_format_version_is_an_error_that_says_so() {
    let mut world = sample::world();
    let mut later = Part::of_binary(&world.to_binary().unwrap());
    later.parts[1].bytes[0] = 3;
    for file in [later.to_file(), br#"{"new": [], "harrow": 3}"#.into()] {
        assert_says(&cheap_refusal(&mut world, &file), "format version 3");
    }
}

#[test]
fn nesting_without_end_is_an_error_and_not_an_overflow_of_the_stack() {
    let mut world = sample::world();
    let json = file_with(&("[".repeat(20_000) + &"]".repeat(20_000)));
    assert_says(&cheap_refusal(&mut world, &json), "nested too deeply");
    let mut binary = Part::of_binary(&world.to_binary().unwrap());
    binary.parts[8].parts[0].parts[1].bytes = vec![12; 20_000];
    assert_says(&cheap_refusal(&mut world, &binary.to_file()), "nested too deeply");
}

#[test]
fn a_file_may_leave_out_65536_slots_and_no_more() {
    let file = |slot: u32| format!(r#"{{"harrow": 1, "entities": {{"{slot}v1": {{}}}}}}"#);
    let mut world = world_for::<u8>();
    for slot in [65_537, u32::MAX] {
        let error = cheap_refusal(&mut world, file(slot).as_bytes());
        assert_eq!(place(&error).entity, Some(id(slot, 1)));
    }
    world.load(file(65_536).as_bytes(), Load::world()).unwrap();
    assert!(world.contains(id(65_536, 1)));
}

#[test]
fn a_file_beyond_the_memory_limit_changes_nothing() {
    let mut large = world_for::<[u64; 32]>();
    large.spawn_n(2000, |_| Held([0_u64; 32])).unwrap();
    let mut world = World::with_config(Config::new().memory_limit(256 << 10)).unwrap();
    world.set_schema(&Schema::new().with(Type::<Held<[u64; 32]>>::component("it"))).unwrap();
    world.spawn(Held([1_u64; 32]));
    for how in [Load::world(), Load::scene()] {
        let error = refusal(&mut world, &large.to_binary().unwrap(), how);
        assert!(matches!(error, SaveError::World(_)), "{error}");
    }
}
