//! Moves whole values, which lie one after another, into lanes and back.
//!
//! Only the bytes of fields are touched, and never as a `T`: a row may be zeroed padding. So a store
//! changes a value, and doesn't make one: a type may have other bytes that must be initialised.

use std::mem::MaybeUninit;

use super::{Field, Lanes, Locator, Stage};
use crate::Simd;
use crate::backend::{MAX_LANES, Reg};

/// Whether `T` is two or more aligned four-byte fields and nothing else, so that registers can
/// transpose it.
pub(crate) const fn is_words<T: Lanes>() -> bool {
    T::WORDS >= 2 && T::WORDS * 4 == size_of::<T>() && align_of::<T>() >= 4
}

/// Where group `group` of up to four words starts in a row. The last one overlaps its neighbour.
#[inline(always)]
fn group_start<T: Lanes>(group: usize) -> usize {
    (4 * group).min(T::WORDS.saturating_sub(4))
}

/// Copies each field between the lanes' rows and a stage, one lane at a time.
struct ByLane<Row, const TO_STAGE: bool> {
    stage: *mut u8,
    lanes: usize,
    row: Row,
}

impl<Row: Fn(usize) -> *mut u8, const TO_STAGE: bool> Locator for ByLane<Row, TO_STAGE> {
    #[inline(always)]
    fn field<F: Field>(&mut self, offset: usize) -> *mut F {
        let run: *mut MaybeUninit<F> = self.stage.wrapping_add(offset * MAX_LANES).cast();
        for lane in 0..self.lanes {
            // SAFETY: this private type is made only in this file, for one `T`, from a stage of
            // `T` and rows that are readable or, unless `TO_STAGE`, writable.
            unsafe {
                let field: *mut MaybeUninit<F> = (self.row)(lane).add(offset).cast();
                if TO_STAGE {
                    run.add(lane).write(field.read_unaligned());
                } else {
                    field.write_unaligned(run.add(lane).read());
                }
            }
        }
        run.cast()
    }
}

/// Notes whether a type is one field that fills it, so that its values already are a run.
struct Sole {
    rows: *mut u8,
    size: usize,
    found: bool,
}

impl Locator for Sole {
    #[inline(always)]
    fn field<F: Field>(&mut self, _: usize) -> *mut F {
        self.found = size_of::<F>() == self.size;
        self.rows.cast()
    }
}

#[inline(always)]
fn as_run<T: Lanes>(rows: *const T) -> Option<T::Ptrs> {
    let mut sole: Sole = Sole { rows: rows.cast_mut().cast(), size: size_of::<T>(), found: false };
    let ptrs: T::Ptrs = T::locate(&mut sole, 0);
    if sole.found { Some(ptrs) } else { None }
}

/// # Safety
/// `row(lane)` is readable for a `T` whose fields are initialised, for each lane.
#[inline(always)]
unsafe fn load_by_lane<T: Lanes, S: Simd>(row: impl Fn(usize) -> *mut u8) -> T::Of<S> {
    // SAFETY: the locator fills the rows that are then loaded.
    unsafe {
        let mut stage: Stage<T> = Stage::uninit();
        let ptrs: T::Ptrs =
            T::locate(&mut ByLane::<_, true> { stage: stage.bytes(), lanes: S::LANES, row }, 0);
        T::load::<S>(ptrs, 0)
    }
}

/// Lane `l` of the result is `table[rows[l]]`.
///
/// # Safety
/// Those elements are readable.
#[inline(always)]
pub(crate) unsafe fn gather<T: Lanes, S: Simd>(
    table: *const T,
    rows: [u32; MAX_LANES],
) -> T::Of<S> {
    // SAFETY: the caller's promise, and each lane's row is copied before it is loaded.
    unsafe {
        // A wide value moves in a few vector loads, where by lane each field would take two moves.
        if const { is_words::<T>() && T::WORDS >= 4 } {
            let mut copies: [MaybeUninit<T>; MAX_LANES] = [MaybeUninit::uninit(); MAX_LANES];
            for lane in 0..S::LANES {
                copies[lane].write(*table.add(rows[lane] as usize));
            }
            return load_whole::<T, S>(copies.as_ptr().cast());
        }
        load_by_lane::<T, S>(
            #[inline(always)]
            |lane: usize| table.add(rows[lane] as usize).cast_mut().cast(),
        )
    }
}

/// # Safety
/// `rows` is readable for `S::LANES` values, each valid or zeroed.
#[inline(always)]
pub unsafe fn load_whole<T: Lanes, S: Simd>(rows: *const T) -> T::Of<S> {
    // SAFETY: each path reads only those rows. The groups cover every word, so the stage is filled
    // before it is loaded.
    unsafe {
        if const { is_words::<T>() } {
            let mut stage: Stage<T> = Stage::uninit();
            for group in 0..T::WORDS.div_ceil(4) {
                let first: usize = group_start::<T>(group);
                let from: *const u32 = rows.cast::<u32>().add(first);
                let words: [S::RegI32; 4] = match const { T::WORDS } {
                    2 => S::load_words::<2>(from, 2),
                    3 => S::load_words::<3>(from, 3),
                    stride => S::load_words::<4>(from, stride),
                };
                for (word, lanes) in words[..T::WORDS.min(4)].iter().enumerate() {
                    Reg::store(stage.bytes().cast::<u32>().add((first + word) * MAX_LANES), *lanes);
                }
            }
            stage.load::<S>(0)
        } else if let Some(run) = as_run(rows) {
            T::load::<S>(run, 0)
        } else {
            load_by_lane::<T, S>(
                #[inline(always)]
                |lane: usize| rows.add(lane).cast_mut().cast(),
            )
        }
    }
}

/// # Safety
/// `rows` is writable for `S::LANES` values.
#[inline(always)]
pub unsafe fn store_whole<T: Lanes, S: Simd>(rows: *mut T, lanes: T::Of<S>) {
    // SAFETY: each path writes only those rows, and reads only what was just stored on the stage.
    unsafe {
        if let Some(run) = as_run(rows) {
            return T::store::<S>(run, 0, lanes);
        }
        let mut stage: Stage<T> = Stage::uninit();
        stage.store::<S>(0, lanes);
        let stage: *mut u8 = stage.bytes();
        if const { is_words::<T>() } {
            for group in 0..T::WORDS.div_ceil(4) {
                let first: usize = group_start::<T>(group);
                let words: [S::RegI32; 4] = crate::backend::build(
                    #[inline(always)]
                    |word: usize| {
                        Reg::load(stage.cast::<u32>().add((first + word % T::WORDS) * MAX_LANES))
                    },
                );
                let to: *mut u32 = rows.cast::<u32>().add(first);
                match const { T::WORDS } {
                    2 => S::store_words::<2>(to, 2, words),
                    3 => S::store_words::<3>(to, 3, words),
                    stride => S::store_words::<4>(to, stride, words),
                }
            }
        } else {
            let row = |lane: usize| -> *mut u8 { rows.add(lane).cast() };
            T::locate(&mut ByLane::<_, false> { stage, lanes: S::LANES, row }, 0);
        }
    }
}
