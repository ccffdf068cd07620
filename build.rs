//! Turns the target into cfgs that say where slabs can come from.

use std::env;

fn main() {
    let cfg = |key: &str| -> Option<String> { env::var(format!("CARGO_CFG_{key}")).ok() };
    // A memory checker can't see an overrun inside a mapping, so under one every slab is on the
    // heap.
    let checked: bool = cfg("SANITIZE").is_some() || cfg("MIRI").is_some();
    let mmap: bool = !checked && (cfg("UNIX").is_some() || cfg("WINDOWS").is_some());
    let huge_pages: bool = mmap && cfg("TARGET_OS").as_deref() == Some("linux");
    for (name, enabled) in [("mmap", mmap), ("huge_pages", huge_pages)] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if enabled {
            println!("cargo::rustc-cfg={name}");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}
