//! A module of `src/` imports only from those before it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const ORDER: [&str; 9] =
    ["memory", "storage", "world", "query", "command", "schedule", "relation", "save", "replicate"];

fn without_comments(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    text.lines().map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join("\n")
}

fn first_word(text: &str) -> &str {
    text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

/// The first segment of each path that follows `prefix`, alone or in braces.
fn names_after<'a>(prefix: &str, code: &'a str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for (start, _) in code.match_indices(prefix) {
        let (rest, mut depth) = (&code[start + prefix.len()..], 0);
        names.push(first_word(rest));
        for (index, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => names.push(first_word(&rest[index + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[test]
fn paths_are_found_alone_and_in_nested_braces() {
    let code = "use crate::{A, b::{C, D}, E,\n}; fn f(x: crate::g::H, y: I) {}";
    assert_eq!(names_after("crate::", code), ["A", "b", "E", "g"]);
}

#[test]
fn no_module_names_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = without_comments(&source.join("lib.rs"));
    let mut ranks = BTreeMap::new();
    for (rank, module) in ORDER.into_iter().enumerate() {
        ranks.insert(module, rank);
        ranks.extend(
            names_after(&format!("\npub use {module}::"), &root)
                .into_iter()
                .map(|name| (name, rank)),
        );
    }
    ranks.extend([("prelude", ORDER.len()), ("testing", ORDER.len())]);
    assert_eq!((ranks["World"], ranks["Schedule"]), (2, 5));

    let mut wrong = Vec::new();
    for path in files_in(&source) {
        let steps = Vec::from_iter(path.strip_prefix(&source).unwrap().iter());
        let [module, ..] = steps[..steps.len() - 1] else { continue };
        let own =
            ORDER.iter().position(|name| *name == module).expect("a module is not in the order");
        let code = without_comments(&path);
        let to_root = "super::".repeat(steps.len() - usize::from(path.ends_with("mod.rs")));
        for name in
            ["crate::", "harrow_ecs::", &to_root].iter().flat_map(|root| names_after(root, &code))
        {
            if ranks.get(name).is_some_and(|rank| *rank > own) {
                wrong.push(format!("{} uses `{name}`", path.display()));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
