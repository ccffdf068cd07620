//! The macros see no types, so they know the methods of the lanes by name. Those names are the public ones.

use std::collections::BTreeSet;

const NAMES: &str = include_str!("../../macros/src/flow/names.rs");
const API: &str = include_str!("../../api/harrow-kernels.txt");

const LANES_TYPES: [&str; 12] = [
    "F32",
    "F64",
    "I32",
    "I64",
    "Mask",
    "Number",
    "Optional",
    "U32",
    "U64",
    "geometry::",
    "random::DrawsLanes",
    "random::Stream",
];

fn list(name: &str) -> impl Iterator<Item = &'static str> {
    let (_, rest) = NAMES.split_once(&format!("const {name}: &str = \"")).unwrap();
    rest.split('"').next().unwrap().split_ascii_whitespace()
}

/// The public functions of the lanes, other than those of traits.
fn methods() -> BTreeSet<&'static str> {
    let (mut methods, mut is_inherent) = (BTreeSet::new(), false);
    for line in API.lines() {
        if line.starts_with("impl") {
            is_inherent = !line.contains(" for ");
        } else if line.starts_with("pub trait") {
            is_inherent = false;
        } else if let Some((_, path)) = line.split_once("fn harrow_kernels::")
            && is_inherent
            && LANES_TYPES.iter().any(|name| path.starts_with(name))
        {
            let path = path.split('(').next().unwrap();
            let mut words =
                path.split("::").skip(1).filter(|word| word.starts_with(char::is_lowercase));
            let name = words.find(|word| word.contains('<')).or(path.rsplit("::").next());
            methods.insert(name.unwrap().split('<').next().unwrap());
        }
    }
    methods
}

#[test]
fn the_macros_know_each_method_of_the_lanes_and_no_other() {
    let known = BTreeSet::from_iter(list("LANES").chain(list("SYSTEM_MATHS")));
    // One is hidden, and the others are those of the lanes of entities and of a trait.
    let methods = &methods() | &BTreeSet::from(["copied", "index", "to_lanes"]);
    let (unknown, gone) = (Vec::from_iter(&methods - &known), Vec::from_iter(&known - &methods));
    assert!(unknown.is_empty() && gone.is_empty(), "add {unknown:?}, and remove {gone:?}");
}
