//! Which parts of `src/` may name which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const ORDER: &str = "memory id base entity component table change chunk graph edit snapshot \
                     world query command transfer schedule relation spatial save replicate explorer";

/// The code of each file without its comments, by its module's path, which starts with `crate`.
struct Source(BTreeMap<String, String>);

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The paths of the tree at the start of `text`, such as `a::{b, c::D}`.
fn paths(text: &str) -> Vec<String> {
    let end = text.find(|c| !is_in_word(c) && c != ':').unwrap_or(text.len());
    let (stem, rest) = text.split_at(end);
    if !(stem.ends_with("::") && rest.starts_with('{')) {
        return vec![stem.trim_end_matches(':').to_owned()];
    }
    let (mut found, mut depth) = (Vec::new(), 0);
    for (index, c) in rest.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (depth, c) {
            (0, _) => break,
            (1, '{' | ',') => found.extend(paths(rest[index + 1..].trim_start())),
            _ => {}
        }
    }
    found.iter().filter(|path| !path.is_empty()).map(|path| format!("{stem}{path}")).collect()
}

impl Source {
    fn read() -> Source {
        let mut source = Source(BTreeMap::new());
        source.add(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "crate");
        source
    }

    fn add(&mut self, folder: &Path, parent: &str) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let module = match path.file_stem().unwrap().to_str().unwrap() {
                "mod" | "lib" => parent.to_owned(),
                name => format!("{parent}::{name}"),
            };
            if path.is_dir() {
                self.add(&path, &module);
                continue;
            }
            if path.extension().is_none_or(|it| it != "rs") {
                continue;
            }
            let text = fs::read_to_string(path).unwrap();
            // An inner module's `super` is its own file.
            let lines = text.lines().filter(|line| !line.starts_with("    use super::"));
            let code = Vec::from_iter(lines.map(|line| line.split("//").next().unwrap()));
            self.0.insert(module, code.join("\n").replace("pub(in ", "pub(in_"));
        }
    }

    fn used(&self, module: &str) -> impl Iterator<Item = String> {
        self.0[module].split("use ").skip(1).flat_map(paths)
    }

    /// The file that defines what `path` names in `module`, if it is this crate's.
    fn home(&self, module: &str, path: &str) -> Option<String> {
        let mut at = module.to_owned();
        for (index, step) in path.split("::").enumerate() {
            let child = format!("{at}::{step}");
            match step {
                "crate" => at = step.to_owned(),
                "super" => at.truncate(at.rfind("::")?),
                _ if self.0.contains_key(&child) => at = child,
                _ if index == 0 => return None,
                _ => {
                    let export = self.used(&at).find(|it| it.ends_with(&format!("::{step}")));
                    return export.map_or(Some(at.clone()), |export| self.home(&at, &export));
                }
            }
        }
        Some(at)
    }

    /// The other files that a file names. One that only lists names none.
    fn imports(&self, module: &str) -> BTreeSet<String> {
        let code = &self.0[module];
        let starts = code.match_indices("crate::").chain(code.match_indices("super::"));
        let whole = starts.filter(|(start, _)| !code[..*start].ends_with([':', '_']));
        let all = whole.flat_map(|(start, _)| paths(&code[start..])).chain(self.used(module));
        let defines =
            module != "crate" && ["fn ", "struct ", "const "].iter().any(|it| code.contains(it));
        all.filter(|_| defines)
            .filter_map(|path| self.home(module, &path))
            .filter(|it| it != module)
            .collect()
    }
}

fn rank(module: &str) -> Option<usize> {
    ORDER.split(' ').position(|folder| module.split("::").nth(1) == Some(folder))
}

#[test]
fn no_folder_names_a_later_one() {
    let source = Source::read();
    assert!(source.imports("crate::query::plan").contains("crate::world::whole"));
    let mut wrong = Vec::new();
    for module in source.0.keys() {
        let Some(own) = rank(module) else {
            assert!(module.matches("::").count() < 2, "{module} is not in the order");
            continue;
        };
        let later = source.imports(module).into_iter().filter(|other| rank(other) > Some(own));
        wrong.extend(later.map(|other| format!("{module} uses {other}")));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let source = Source::read();
    let mut left = BTreeMap::from_iter(source.0.keys().map(|it| (it.clone(), source.imports(it))));
    // A file is in no circle if it imports none of those that are left, or none of them imports it.
    while let Some(file) = left.keys().find(|file| {
        !left[*file].iter().any(|it| left.contains_key(it))
            || !left.values().any(|it| it.contains(*file))
    }) {
        left.remove(&file.clone());
    }
    assert!(left.is_empty(), "{:#?}", left.keys());
}

#[test]
fn the_upper_folders_reach_component_memory_only_through_chunks() {
    let upper = rank("crate::world")..=rank("crate::spatial");
    for (module, code) in Source::read().0.iter().filter(|(it, _)| upper.contains(&rank(it))) {
        // `Ptrs` alone is a term's own type.
        let code = code.replace("Ptrs<", "PtrsOf<");
        let raw = ["Strips", "Row", "Cell", "RawLayout", "Writable", "PtrsOf"];
        let is_ours = |word: &str| {
            !code.lines().any(|line| line.starts_with("use std::cell::") && line.contains(word))
        };
        let named = code.split(|c| !is_in_word(c)).find(|word| raw.contains(word) && is_ours(word));
        assert_eq!(named, None, "in {module}");
    }
}
