//! The functions whose method is particular to `f64`.

mod exp_ln;
mod powers;
mod sin_cos;

pub(super) use exp_ln::{exp, ln};
pub(super) use powers::{cbrt, exp2, hypot, log2, log10, positive_power};
pub(super) use sin_cos::{sin_cos, tan};
