//! The macros work whatever a program calls the dependency.

use std::fs;
use std::path::Path;

use crate::rustc;

const KERNELS: &str = "
    #[derive(kernels::Lanes, Clone, Copy)]
    pub struct Pair(pub f32, pub f32);

    #[kernels::helper]
    pub fn twice<S: kernels::Simd>(x: kernels::F32<S>) -> kernels::F32<S> {
        x + x
    }

    #[kernels::dispatch]
    pub fn lanes<S: kernels::Simd>() -> usize {
        if S::LANES > 1 { S::LANES } else { 1 }
    }
";

const ECS: &str = "
    use my_ecs::{kernels, prelude::*, query::Extractor};

    #[derive(my_ecs::MapEntities)]
    pub struct Orders(Vec<(Entity, u8)>);

    #[derive(Component)]
    pub struct Unit(Orders);

    #[derive(Component, Lanes, Clone, Copy)]
    #[harrow(split)]
    pub struct Heat(pub f32);

    #[kernel]
    pub fn warm(heat: &mut Heat, #[extract] out: &mut Extractor<f32>) {
        out.push_where(heat.0.gt(0.0), twice(heat.0));
    }
";

/// Checks a library that is a member of a workspace.
fn check(name: &str, shared: &str, dependency: &str, source: &str, [alias, library]: [&str; 2]) {
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(project.join("game/src")).unwrap();
    let files = [
        (
            "Cargo.toml",
            format!("[workspace]\nmembers = ['game']\n[workspace.dependencies]\n{shared}"),
        ),
        (
            "game/Cargo.toml",
            format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n{dependency}"),
        ),
        ("game/src/lib.rs", source.to_owned()),
    ];
    files.iter().for_each(|(path, text)| fs::write(project.join(path), text).unwrap());
    let (game, flags) = (project.join("game"), ["--edition=2024", "--crate-type=lib"]);
    let output = rustc::check(&game, &game.join("src/lib.rs"), &flags, alias, library);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn renamed(name: &str, package: &str, folder: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    format!("{name} = {{ package = '{package}', path = {path:?} }}")
}

#[test]
fn the_macros_find_the_ecs_under_another_name_in_a_package_or_its_workspace() {
    let (line, source) = (renamed("my-ecs", "harrow-ecs", ""), [ECS, KERNELS].concat());
    check("in-package", "", &line, &source, ["my_ecs", "harrow_ecs"]);
    check("in-workspace", &line, "my-ecs.workspace = true", &source, ["my_ecs", "harrow_ecs"]);
}

#[test]
fn the_macros_find_the_kernels_under_another_name() {
    let line = renamed("kernels", "harrow-kernels", "kernels");
    check("kernels-alone", "", &line, KERNELS, ["kernels", "harrow_kernels"]);
}
