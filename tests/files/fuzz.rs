//! Changes the parts of good files at random.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::save::Load;
use harrow_ecs::testing::check_invariants;

use crate::common::heap::peak_of;
use crate::helpers::{empty, files};
use crate::parts::{Kind, Part, branch, leaf, sealed};
use crate::sample;

/// The widest gap that a file may have takes some megabytes, in slots and in each relation.
const MOST_BYTES: usize = 32 << 20;

const NUMBERS: [u64; 10] =
    [127, 128, 256, 65_000, 70_000, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, 1 << 63, u64::MAX];

const ATOMS: &str = r#"null true 0 -0 1 3 -1 255 256 0.5 1e39 1e999 1e-999 4294967295 4294967296
    18446744073709551616 "" "dead" "NaN" "inf" "\ud800" "\u0000" [] {} [[]] [0,4294967295] [[1,2]]
    {"$number":"x"} {"$number":"-0"} {"$number":1} {"$some":null} {"$map":[]} {"$map":[[1]]}
    {"$map":[[[],null]]} "$some" "$number" "$map" "9v0" "4294967295v1" "1v2147483648""#;

fn random_id(rng: &mut Rng) -> (u32, u32) {
    let mut pick = |usual| match rng.u8(..100) {
        0 => rng.choice(NUMBERS).unwrap() as u32,
        _ => rng.u32(usual),
    };
    (pick(0..10), pick(1..3))
}

fn change_bytes(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..=bytes.len());
    match rng.u8(..8) {
        0 => bytes.insert(at, rng.u8(..)),
        _ if at == bytes.len() => bytes.truncate(rng.usize(..=at)),
        1 => _ = bytes.remove(at),
        2 | 3 => bytes[at] = rng.u8(..13),
        4 => bytes[at] = 255,
        _ => bytes[at] ^= 1 << rng.u8(..8),
    }
}

/// One more level, of a sort that `Note` has.
fn nested(part: Part) -> Part {
    let tree = |tag, rest| branch(Kind::Tree, [leaf(Kind::Raw, [tag]), rest]);
    if part.kind == Kind::Tree {
        let key = tree(8, branch(Kind::Sized, [leaf(Kind::Raw, "All")]));
        let entry = branch(Kind::Group, [key, tree(10, branch(Kind::List, [part]))]);
        tree(11, branch(Kind::List, [entry]))
    } else {
        let entry = branch(Kind::Entry, [leaf(Kind::Key, "\"All\""), branch(Kind::Array, [part])]);
        branch(Kind::Object, [entry])
    }
}

fn mutate(root: &mut Part, rng: &mut Rng) {
    let all = root.all();
    let index = rng.usize(1..all.len());
    let (kind, is_any) = (all[index].kind, rng.u8(..8) == 0);
    let alike = Vec::from_iter(all[1..].iter().filter(|other| is_any || other.kind == kind));
    let other = Part::clone(rng.choice(alike).unwrap());
    let part = root.nth(index);
    let count = part.parts.len();
    match (kind, rng.u8(..8)) {
        (_, 0 | 1) => *part = other,
        (Kind::Number(_), 2) => part.kind = Kind::Number(rng.choice(NUMBERS).unwrap()),
        (Kind::Number(_), _) => part.kind = Kind::Number(rng.u64(..16)),
        (Kind::Id, _) => {
            let (index, generation) = random_id(rng);
            part.bytes = [index.to_le_bytes(), generation.to_le_bytes()].concat();
        }
        (Kind::Atom | Kind::Key, 2..5) => {
            let (index, generation) = random_id(rng);
            part.bytes = format!("\"{index}v{generation}\"").into();
        }
        (Kind::Atom | Kind::Key, _) | (Kind::Array | Kind::Object, 2) => {
            let atoms = Vec::from_iter(ATOMS.split_whitespace());
            *part = leaf(Kind::Atom, rng.choice(atoms).unwrap());
        }
        (Kind::Tree | Kind::Object, 3) => {
            *part = (0..rng.u8(..80)).fold(part.clone(), |inner, _| nested(inner));
        }
        (Kind::List | Kind::Sized, 2) => part.false_count = rng.choice(NUMBERS),
        (Kind::Entry, _) if !other.parts.is_empty() => part.parts[0] = other.parts[0].clone(),
        (Kind::Raw, _) => change_bytes(&mut part.bytes, rng),
        (_, 4) if count > 1 => _ = part.parts.remove(rng.usize(..count)),
        (_, 5) => rng.shuffle(&mut part.parts),
        (_, 6) if count > 0 => part.parts.push(part.parts[rng.usize(..count)].clone()),
        _ => part.parts.extend(rng.choice(other.parts)),
    }
}

fn mutated(original: &Part, rng: &mut Rng) -> Vec<u8> {
    let mut root = original.clone();
    for _ in 0..rng.choice([1, 1, 1, 2, 2, 3, 6]).unwrap() {
        mutate(&mut root, rng);
    }
    let mut file = root.to_file();
    if rng.u8(..10) == 0 {
        let is_binary = root.kind == Kind::File;
        file.truncate(file.len() - if is_binary { 8 } else { 0 });
        change_bytes(&mut file, rng);
        file = if is_binary { sealed(&file) } else { file };
    }
    file
}

/// Whether the file loads.
fn try_file(world: &mut World, file: &[u8], how: Load) -> bool {
    let before = world.to_binary().unwrap();
    let (outcome, peak) = peak_of(|| world.load(file, how));
    assert!(peak < MOST_BYTES, "it took {peak} bytes");
    check_invariants(world);
    if let Err(error) = outcome {
        assert!(world.to_binary().unwrap() == before, "the world changed: {error}");
        return false;
    }
    for file in files(world) {
        let mut again = empty(&sample::schema());
        again.load(&file, Load::world()).unwrap();
        assert!(again.checksum() == world.checksum(), "{:?}", world.diff(&again));
    }
    true
}

fn fuzz(original: Part) {
    let rounds = crate::common::effort(1500) as u64;
    let (mut world, mut loads) = (sample::world(), 0);
    for round in 0..rounds {
        let mut rng = Rng::with_seed(round);
        let file = mutated(&original, &mut rng);
        let how = if rng.bool() { Load::world() } else { Load::scene() };
        let how = if rng.bool() { how.skip_unknown() } else { how };
        let Ok(loaded) = catch_unwind(AssertUnwindSafe(|| try_file(&mut world, &file, how))) else {
            panic!("round {round}, {how:?}: {}", file.escape_ascii());
        };
        loads += u64::from(loaded);
        // Until then, each file meets what the last ones left.
        if round % 16 == 15 {
            world = sample::world();
        }
    }
    println!("{loads} of {rounds} files loaded");
    assert!(rounds < 100 || (rounds / 20..rounds * 19 / 20).contains(&loads), "{loads} loaded");
}

#[test]
fn any_json_file_loads_soundly_or_changes_nothing() {
    fuzz(Part::of_json(&sample::world().to_json().unwrap()));
}

#[test]
fn any_binary_file_loads_soundly_or_changes_nothing() {
    fuzz(Part::of_binary(&sample::world().to_binary().unwrap()));
}
