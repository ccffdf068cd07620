//! Saves, replication and the explorer use the core only through API that users get too.
//!
//! The compiler checks that, in a copy of the crate where all the rest is inside one module, and `pub(crate)`
//! reaches no further than that module.

use std::fs;
use std::path::Path;
use std::process::Command;

const OUTSIDE: [&str; 3] = ["save", "replicate", "explorer"];

/// Beyond the core, where saves see how far schedules have come. The first file only declares the second.
const OPEN: [&str; 2] = ["schedule/mod.rs", "schedule/saved.rs"];

const ROOT: &str = "#![allow(warnings)]
    extern crate self as harrow_ecs;
    mod inner;
    pub mod explorer;
    pub mod replicate;
    pub mod save;
    pub use inner::*;";

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn copy(source: &Path, part: &Path, to: &Path) {
    if let Ok(entries) = fs::read_dir(source.join(part)) {
        return entries.for_each(|entry| copy(source, &part.join(entry.unwrap().file_name()), to));
    }
    let mut text = fs::read_to_string(source.join(part)).unwrap();
    if OUTSIDE.iter().any(|folder| part.starts_with(folder)) {
        assert!(!text.contains("crate::__private"), "in {}", part.display());
        return write(&to.join(part), &text);
    }
    // Exported macros stay at the root.
    text = text
        .replace("crate::", "crate::inner::")
        .replace("inner::__", "__")
        .replace("crate::__private", "crate::inner::__private");
    if !OPEN.iter().any(|open| part == Path::new(open)) {
        text = text.replace("pub(crate)", "pub(in crate::inner)");
    }
    if part != Path::new("lib.rs") {
        return write(&to.join("inner").join(part), &text);
    }
    for folder in OUTSIDE {
        text = text.replace(&format!("pub mod {folder};"), &format!("use crate::{folder};"));
    }
    write(&to.join("inner/mod.rs"), &text.replace("#![doc", "//").replace("extern crate", "//"));
}

/// That of the library alone.
fn manifest(root: &Path) -> String {
    let is_needed = |part: &&str| {
        let header = part.split(']').next().unwrap();
        header == "[package"
            || !["[", "dev-", "profile", "lints"].iter().any(|it| header.contains(it))
    };
    let mut text =
        Vec::from_iter(include_str!("../../Cargo.toml").split("\n[").filter(is_needed)).join("\n[");
    for member in ["kernels", "macros"] {
        text =
            text.replace(&format!("path = {member:?}"), &format!("path = {:?}", root.join(member)));
    }
    text.replace("\nmembers =", "\n#")
}

#[test]
fn saves_replication_and_the_explorer_compile_without_what_is_private_to_the_core() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("public-api");
    _ = fs::remove_dir_all(&project);
    copy(&root.join("src"), Path::new(""), &project.join("src"));
    write(&project.join("src/lib.rs"), ROOT);
    write(&project.join("Cargo.toml"), &manifest(root));
    write(&project.join("Cargo.lock"), include_str!("../../Cargo.lock"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["check", "--offline", "--target-dir=../checks", "--no-default-features"]);
    cargo.env("CARGO_INCREMENTAL", "0").env("CARGO_PROFILE_DEV_DEBUG", "0");
    let output = cargo.arg("--features=replicate,explorer").current_dir(&project).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
