//! The levels to test. The tests of both crates use this.

use std::io::Write;
use std::sync::Once;

use harrow_kernels::{Cpu, Level};

/// Says what didn't run, past the test harness's capture.
pub fn report_skipped(what: &str) {
    std::io::stderr().write_all(format!("skipped, {what}\n").as_bytes()).unwrap();
}

/// Every level that can run here. The others are named once.
pub fn levels() -> Vec<Cpu> {
    static REPORT: Once = Once::new();
    REPORT.call_once(|| {
        let lacking = Level::ALL.iter().filter(|level| Cpu::at(**level).is_err());
        let names: Vec<_> = lacking.map(|level| level.name()).collect();
        report_skipped(&format!("not on this CPU: {}", names.join(", ")));
    });
    Cpu::all().collect()
}
