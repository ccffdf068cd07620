//! A limit on the memory that decoding may take, for bytes that come from a peer.
//!
//! It is found through the thread, because serde gives a value no context. Outside [`within`] there is none.

#![cfg_attr(not(feature = "replicate"), allow(dead_code))]

use std::cell::Cell;

use super::error::Problem;

#[derive(Clone, Copy)]
enum Allowance {
    Unlimited,
    /// `lent` is what comes back once the value that is being read is done.
    Left {
        bytes: usize,
        lent: usize,
    },
    /// It stays so, even if a type swallows the error.
    Exceeded,
}

thread_local! {
    static ALLOWANCE: Cell<Allowance> = const { Cell::new(Allowance::Unlimited) };
}

/// The result of `work`, unless it asked for over `bytes`.
pub(crate) fn within<T>(bytes: usize, work: impl FnOnce() -> T) -> Option<T> {
    struct Outer(Allowance);

    impl Drop for Outer {
        fn drop(&mut self) {
            ALLOWANCE.set(self.0);
        }
    }

    let _outer = Outer(ALLOWANCE.replace(Allowance::Left { bytes, lent: 0 }));
    Some(work()).filter(|_| !matches!(ALLOWANCE.get(), Allowance::Exceeded))
}

/// Asks for memory that is about to be taken and kept.
#[inline]
pub(crate) fn spend(bytes: usize) -> Result<(), Problem> {
    take(bytes, 0)
}

/// Asks for memory that is needed only until the next [`repay`].
#[inline]
pub(crate) fn borrow(bytes: usize) -> Result<(), Problem> {
    take(bytes, bytes)
}

pub(crate) fn repay() {
    if let Allowance::Left { bytes, lent } = ALLOWANCE.get() {
        ALLOWANCE.set(Allowance::Left { bytes: bytes + lent, lent: 0 });
    }
}

#[inline]
fn take(asked: usize, loan: usize) -> Result<(), Problem> {
    match ALLOWANCE.get() {
        Allowance::Unlimited => {}
        Allowance::Left { bytes, lent } if asked <= bytes => {
            ALLOWANCE.set(Allowance::Left { bytes: bytes - asked, lent: lent + loan })
        }
        _ => return Err(exceed()),
    }
    Ok(())
}

#[cold]
fn exceed() -> Problem {
    ALLOWANCE.set(Allowance::Exceeded);
    Problem::new("it takes more memory than is allowed")
}
