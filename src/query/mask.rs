//! The rows of a run that a query leaves out. The buffers are reused, so that a query allocates nothing once a
//! thread is warm.

#![forbid(unsafe_code)]

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

use crate::table::MOST_CHUNK_ROWS;

pub(super) const WORDS: usize = MOST_CHUNK_ROWS / 64;
const MOST_SPARES: usize = 16;

type Buffer = Box<[AtomicU64; WORDS]>;

thread_local! {
    #[allow(clippy::vec_box)]
    static SPARE: RefCell<Vec<Buffer>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
pub(super) struct RowMask {
    buffer: Option<Buffer>,
    /// The words of the run. There are none if all its rows match.
    pub(super) words: Range<usize>,
}

impl RowMask {
    #[inline(always)]
    pub(super) fn off(&self) -> &[AtomicU64] {
        self.buffer.as_ref().and_then(|buffer| buffer.get(self.words.clone())).unwrap_or_default()
    }

    pub(super) fn buffer(&mut self) -> &mut [AtomicU64; WORDS] {
        let spare = || SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
        self.buffer.get_or_insert_with(|| {
            spare().unwrap_or_else(|| Box::new([const { AtomicU64::new(0) }; WORDS]))
        })
    }
}

impl Drop for RowMask {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(buffer) = self.buffer.take() {
            recycle(buffer);
        }
    }
}

#[inline(never)]
fn recycle(buffer: Buffer) {
    // A thread that is ending has no more use for it.
    _ = SPARE.try_with(|spare| {
        spare.borrow_mut().truncate(MOST_SPARES);
        spare.borrow_mut().push(buffer);
    });
}
