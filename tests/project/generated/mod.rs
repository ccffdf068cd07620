//! Random kernels give the bits of the same text as plain Rust, on every level, with padding and disabled rows.

mod writer;

use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use rayon::prelude::*;

use crate::rustc;
use writer::Writer;

const IN_ONE_PROGRAM: u64 = 6;

fn program(seeds: Range<u64>) -> String {
    let (mut text, mut calls) = (include_str!("frame.rs.txt").to_owned(), String::new());
    for seed in seeds {
        let mut writer = Writer::new(seed);
        let (helper, kernel) = (writer.helper(), writer.kernel());
        let helper =
            format!("fn helper(unit: &mut Unit, table: &[u32], limit: u32) -> u32 {helper}");
        text += &format!(
            "mod lanes_{seed} {{ use super::*;\n#[harrow_ecs::kernels::helper]\n{helper}\n#[kernel]
            pub fn run(unit: &mut Unit, #[uniform] table: &[u32], #[uniform] limit: u32, #[act] log: &mut Vec<u32>, #[reduce] total: &mut Sum<u32>) {kernel}\n}}
            mod plain_{seed} {{ use super::*;\n{helper}
            pub fn run(unit: &mut Unit, table: &[u32], limit: u32, log: &mut Vec<u32>, total: &mut Total) {kernel}\n}}\n"
        );
        calls += &format!(
            "compare({seed}, |world, limit, log, total| world.run(lanes_{seed}::run(&TABLE, limit, log, total)), plain_{seed}::run);\n"
        );
    }
    format!("{text}fn main() {{\n{calls}}}\n")
}

#[test]
fn a_kernel_does_what_its_text_does_as_plain_rust() {
    let percent = env::var("HARROW_TEST_EFFORT").map_or(25, |text| text.parse().unwrap());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated");
    fs::create_dir_all(&folder).unwrap();
    (0..u64::div_ceil(percent, 50)).into_par_iter().for_each(|index| {
        let (seeds, source) = (
            index * IN_ONE_PROGRAM..(index + 1) * IN_ONE_PROGRAM,
            folder.join(format!("kernels_{index}.rs")),
        );
        fs::write(&source, program(seeds.clone())).unwrap();
        // Plain Rust then wraps, as lanes do.
        let built = rustc::build(&source, &["--edition=2024", "-Cdebug-assertions=off"]);
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        let ran = Command::new(source.with_extension(env::consts::EXE_EXTENSION)).output().unwrap();
        assert!(
            ran.status.success(),
            "{}: {}",
            source.display(),
            String::from_utf8_lossy(&ran.stderr)
        );
        assert_eq!(
            String::from_utf8(ran.stdout).unwrap(),
            String::from_iter(seeds.map(|seed| format!("{seed}\n")))
        );
    });
}
