//! Turns the target into cfgs that say which levels exist.

use std::env;

fn main() {
    let target =
        |key: &str| -> String { env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default() };
    let features: String = target("FEATURE");
    let has = |arch: &str, feature: &str| -> bool {
        target("ARCH") == arch
            && target("ENDIAN") == "little"
            && features.split(',').any(|name: &str| name == feature)
    };
    for (cfg, enabled) in [
        ("x86_levels", has("x86_64", "sse2")),
        ("neon_level", has("aarch64", "neon")),
        ("wasm_level", has("wasm32", "simd128")),
    ] {
        println!("cargo::rustc-check-cfg=cfg({cfg})");
        if enabled {
            println!("cargo::rustc-cfg={cfg}");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}
