//! What the types forbid doesn't compile, and the error says why.
//!
//! Each line of a program in `tests/misuse/` that ends in `//~ words` must draw an error with those words,
//! and no other line may draw one. Unlike a snapshot of the whole output, that holds across versions
//! of the compiler.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use crate::rustc;

/// The line of the user's file that a span comes from, through any macros.
fn origin(span: &Value) -> Option<(String, u64)> {
    let file = Path::new(span["file_name"].as_str()?);
    match file.parent()?.ends_with("misuse") {
        true => Some((file.file_name()?.to_str()?.to_owned(), span["line_start"].as_u64()?)),
        false => origin(&span["expansion"]["span"]),
    }
}

#[test]
fn each_misuse_gets_its_error() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("misuse-check");
    // An older edition than the library's, and no dependency but the library, as a user may have.
    let manifest = format!(
        "[workspace]\n[package]\nname = 'misuse'\n[dependencies]\nharrow-ecs = {{ path = {root:?} }}\n"
    );
    let flags = ["--edition=2021", "--error-format=json"];
    let files = fs::read_dir(root.join("tests/misuse")).unwrap();
    let paths = Vec::from_iter(files.map(|entry| entry.unwrap().path()));
    let mut expected = BTreeMap::new();
    for path in &paths {
        for (line, text) in (1..).zip(fs::read_to_string(path).unwrap().lines()) {
            if let Some((_, words)) = text.split_once("//~ ") {
                expected.insert(
                    (path.file_name().unwrap().to_str().unwrap().to_owned(), line),
                    words.to_owned(),
                );
            }
        }
    }
    fs::create_dir_all(&project).unwrap();
    fs::write(project.join("Cargo.toml"), manifest).unwrap();

    let check = |path: &PathBuf| rustc::check(&project, path, &flags, "harrow_ecs", "harrow_ecs");
    let output: String =
        paths.par_iter().map(|path| String::from_utf8(check(path).stderr).unwrap()).collect();
    let mut errors: BTreeMap<_, String> = BTreeMap::new();
    for line in output.lines() {
        let message = serde_json::from_str::<Value>(line).expect(&output);
        let primary = message["spans"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|span| span["is_primary"] == true);
        if let Some(span) = primary.filter(|_| message["level"] == "error") {
            // The quoted source holds the expected words, so they are looked for outside it.
            let rendered =
                message["rendered"].as_str().unwrap().lines().filter(|line| !line.contains("//~"));
            errors
                .entry(origin(span).unwrap_or_default())
                .or_default()
                .extend(rendered.map(|line| format!("{line}\n")));
        }
    }

    assert!(!errors.is_empty(), "{output}");
    let mut wrong = Vec::new();
    for (place, words) in expected {
        let error = errors.remove(&place).unwrap_or_default();
        if !error.contains(&words) {
            wrong.push(format!("{place:?} should say \"{words}\", but says:\n{error}"));
        }
    }
    wrong.extend(
        errors.iter().map(|(place, error)| format!("{place:?} should compile, but says:\n{error}")),
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
