//! What the macros turn plain Rust into.
//!
//! A macro sees no types. So each function here takes lanes and plain values alike, and its bounds carry the
//! errors that users read.

#![forbid(unsafe_code)]

mod calls;
mod capture;
mod compare;
mod index;
mod masks;
mod sparse;
mod values;
mod written;

pub use calls::{Deferred, Everyone, Lower, Only, Running, Undo, rotated, unknown};
pub use capture::{Capture, each_running, first_running};
pub use compare::{Cast, Equal, EqualByLane, Ordered, OrderedByLane, cast, eq, ge, gt, le, lt, ne};
pub use index::{Position, elements, gather, pick};
pub use masks::{
    all, any, any_active, assign, assign_default, bits, condition, settled, successor,
};
pub use sparse::{note_if_sparse, sparse_gathers};
pub use values::{Blend, Of, Plain, Widen, Widening, found, none, parts, plain, some, widen, zero};
pub use written::{AllMembers, Members, bit_of};

pub use crate::backend::Scalar;
pub use crate::lanes::rows::staged_lane;
pub use crate::{Mask, Optional, Simd};

/// The level `S` with two registers for each value, where that is possible.
pub type Doubled<S> = <S as crate::backend::Backend>::Doubled;

/// The methods that generated code calls.
pub mod methods {
    pub use super::calls::{
        Finish as _, LiftOther as _, LowerOther as _, Receiver as _, UndoOther as _,
    };
    pub use super::capture::CaptureValue as _;
    pub use super::compare::{Divides as _, DivisorOther as _};
    pub use super::values::{Widened as _, WideningOther as _};
}
