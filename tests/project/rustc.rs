//! Compiles programs against the crates that these tests were built with, so that none is built again.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;

/// What cargo says of this test's own build, a line for each crate.
static BUILT: LazyLock<String> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["test", "--workspace", "--all-features", "--test=project", "--no-run"]);
    let output = cargo.args(["--offline", "--message-format=json"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
});

fn rlib(name: &str) -> PathBuf {
    let lines = BUILT.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let built = Vec::from_iter(lines.filter(|line| line["target"]["name"] == name));
    let files = built.iter().flat_map(|line| line["filenames"].as_array().unwrap());
    let mut paths = files.map(|file| PathBuf::from(file.as_str().unwrap()));
    paths.find(|path| path.extension() == Some("rlib".as_ref())).unwrap()
}

/// Checks `source`, whose one dependency is the crate `library` under the name `alias`. The macros read the
/// manifest in `package`.
pub fn check(package: &Path, source: &Path, flags: &[&str], alias: &str, library: &str) -> Output {
    compile(package, source, &[flags, &["--emit=metadata"]].concat(), alias, library)
}

/// Builds a program that depends on `harrow_ecs`, beside its source.
pub fn build(source: &Path, flags: &[&str]) -> Output {
    compile(source.parent().unwrap(), source, flags, "harrow_ecs", "harrow_ecs")
}

fn compile(package: &Path, source: &Path, flags: &[&str], alias: &str, library: &str) -> Output {
    let rlib = rlib(library);
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.arg(source).args(flags).arg("--out-dir").arg(package);
    rustc.arg(format!("--extern={alias}={}", rlib.display()));
    rustc.arg(format!("-Ldependency={}", rlib.parent().unwrap().display()));
    rustc.env("CARGO_MANIFEST_DIR", package).output().unwrap()
}
