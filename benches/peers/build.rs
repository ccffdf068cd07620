//! Compiles the programs of the contender `ispc`, if that compiler is there: in `ISPC`, or on the path.

use std::env;
use std::process::Command;

const SOURCE: &str = "src/contenders/ispc/programs.ispc";
const TARGETS: [&str; 7] = [
    "sse2-i32x4",
    "sse2-i32x8",
    "sse4-i32x4",
    "sse4-i32x8",
    "avx2-i32x8",
    "avx2-i32x16",
    "avx512skx-i32x16",
];

fn main() {
    println!("cargo::rustc-check-cfg=cfg(ispc)");
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rerun-if-env-changed=ISPC");
    let named = env::var("ISPC").ok();
    let ispc = named.as_deref().unwrap_or("ispc");
    let is_there = Command::new(ispc).arg("--version").output().is_ok();
    assert!(is_there || named.is_none(), "ISPC is set to {ispc}, which can't be run");
    if !is_there || env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch != "x86_64") {
        return;
    }
    for target in TARGETS {
        let object = format!("{}/{target}.o", env::var("OUT_DIR").expect("cargo sets it"));
        let status = Command::new(ispc)
            .args([
                SOURCE,
                "-O3",
                "--pic",
                "--opt=disable-fma",
                "--opt=disable-assertions",
                "-o",
                &object,
            ])
            .args([format!("--target={target}"), format!("-DSUFFIX={}", target.replace('-', "_"))])
            .status();
        assert!(status.is_ok_and(|status| status.success()), "ispc failed for {target}");
        println!("cargo::rustc-link-arg={object}");
    }
    println!("cargo::rustc-cfg=ispc");
}
