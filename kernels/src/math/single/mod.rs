//! The functions whose method is particular to `f32`.

mod exp_ln;
mod powers;
mod sin_cos;

pub(super) use exp_ln::{exp, exp2, ln};
pub(super) use powers::{cbrt, hypot, log2, log10, positive_power};
pub(super) use sin_cos::{sin_cos, tan};
