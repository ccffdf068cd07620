//! Safe SIMD lanes, chosen at run time, with the same bits on every CPU.
//!
//! Write a function once, generic in the level `S`. One ordinary binary then runs it on SSE2,
//! SSE4.2, AVX2, AVX-512 or NEON. This crate knows nothing of the ECS; `harrow-ecs` re-exports it
//! as `harrow_ecs::kernels`.
//!
//! ```
//! use harrow_kernels::{Cpu, Simd, blocks, dispatch};
//!
//! #[dispatch]
//! fn soften<S: Simd>(values: &mut [f32], knee: f32) {
//!     for block in blocks::<S>(values.len()) {
//!         let x = block.load(values);
//!         block.store(values, x.gt(knee).select((x * knee).sqrt(), x));
//!     }
//! }
//!
//! let mut values = [1.0, 4.0, 16.0];
//! soften(Cpu::detect()?, &mut values, 4.0);
//! assert_eq!(values, [1.0, 4.0, 8.0]);
//! # Ok::<(), harrow_kernels::LevelError>(())
//! ```
//!
//! Every operation states its result for every input. Only the sign and payload of a NaN may differ
//! between levels, and no operation reveals them.

extern crate self as harrow_kernels;

mod backend;
mod block;
mod field;
mod float_mode;
#[doc(hidden)]
pub mod flow;
#[cfg(feature = "glam")]
pub mod geometry;
mod lanes;
mod level;
pub mod math;
pub mod random;
mod reduce;
pub mod slices;
#[cfg(feature = "pulp")]
mod token;
mod units;

pub use block::{Block, blocks};
pub use field::{Lanes, Read, Vector, View, Write};
use harrow_macros::for_each_level;
pub use harrow_macros::{
    StandaloneLanes as Lanes, standalone_dispatch as dispatch, standalone_helper as helper,
};
pub use lanes::{Active, Element, F32, F64, I32, I64, Mask, Number, Optional, Select, U32, U64};
pub use level::{Cpu, Level, LevelError, Simd};
/// The version of pulp whose tokens a [`Token`] holds.
#[cfg(feature = "pulp")]
pub use pulp;
/// The version of rand_core whose trait [`random::DrawsRng`] implements.
#[cfg(feature = "rand_core")]
pub use rand_core;
pub use reduce::{Accumulator, Max, Min, Reducible, Reduction, Sum};
#[cfg(feature = "pulp")]
pub use token::Token;

/// What the macros and `harrow-ecs` need. It is not part of the API and may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::backend::MAX_LANES;
    pub use crate::block::{block_at, block_without};
    pub use crate::field::{
        Field, FieldInfo, Kind, Locator, NeverZero, Stage, describe, load_whole, store_whole,
    };
    pub use crate::float_mode::{StandardFloats, has_standard_floats, with_standard_floats};
    pub use crate::flow;
    pub use crate::lanes::If;
    pub use crate::lanes::choice::{Choice, Enum};
    pub use crate::lanes::positions::{
        extremes, lane_numbers, least, load_block, set_lanes, store_block, whole_up_to,
    };
    pub use crate::lanes::rows::{
        active_bits, all_lanes, find_distinct, from_lanes, from_whole, inlined, mask_from_bits,
        mask_to_bits, pack, to_array, zeros,
    };
    pub use crate::level::{Job, run};
    pub use crate::reduce::Reduce;

    /// Where the code of long kernels is compiled.
    pub mod units {
        pub use crate::units::*;
    }
}
