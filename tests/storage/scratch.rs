//! Scratch lists: any type in the same memory, with no allocation once warm.

use std::fmt::Debug;

use harrow_ecs::{Scratch, ScratchList};

use crate::common::heap::ALLOCATIONS;

fn allocations(action: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    action();
    ALLOCATIONS.get() - before
}

macro_rules! aligned {
    ($($name:ident $align:literal),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(align($align))]
        struct $name<T>(T);
    )*};
}
aligned!(Align32 32, Align64 64, Align256 256, Align4096 4096);

/// Fills a list, which must start empty, stay aligned and keep its items as it grows.
fn fill<T: Copy + PartialEq>(scratch: &mut Scratch, len: u32, make: fn(u32) -> T) {
    let mut list = scratch.list::<T>();
    assert!(list.is_empty() && list.as_ptr().is_aligned());
    for n in 0..len {
        list.push(make(n));
        assert!(list.as_ptr().is_aligned());
    }
    assert!(list.iter().copied().eq((0..len).map(make)));
}

const FILLS: [fn(&mut Scratch); 6] = [
    |scratch| fill(scratch, 50_000, |n| [n as u8; 3]),
    |scratch| fill(scratch, 100, Align32),
    |scratch| fill(scratch, 100, Align64),
    |scratch| fill(scratch, 100, Align256),
    |scratch| fill(scratch, 5, Align4096),
    |scratch| fill(scratch, 100, |_| Align4096(())),
];

#[test]
fn any_type_is_aligned_after_any_other_and_neither_allocates_again() {
    for first in FILLS {
        for second in FILLS {
            let mut scratch = Scratch::new();
            let mut both = || [first, second].iter().for_each(|fill| fill(&mut scratch));
            both();
            assert_eq!(allocations(both), 0);
        }
    }
}

#[test]
fn another_type_reuses_the_memory_and_shows_none_of_it() {
    let mut scratch = Scratch::new();
    let mut bytes = scratch.list::<u8>();
    bytes.extend(&[0xff; 800]);
    let address = bytes.as_ptr().addr();
    let count = allocations(|| fill(&mut scratch, 100, f64::from));
    assert_eq!((count, scratch.list::<f64>().as_ptr().addr()), (0, address));
}

#[test]
fn empty_lists_and_zero_sized_items_allocate_nothing() {
    let count = allocations(|| {
        for mut scratch in [Scratch::new(), Scratch::default()] {
            fill(&mut scratch, 0, |n| n as u8);
            fill(&mut scratch, 0, Align4096);
            fill(&mut scratch, 1000, |_| ());
        }
    });
    assert_eq!(count, 0);
}

#[test]
fn growth_doubles() {
    let count = allocations(|| fill(&mut Scratch::new(), 1 << 16, |n| n));
    assert!((1..=16).contains(&count), "{count}");
}

fn compare_with_vec<T: Copy + Debug + PartialEq>(
    scratch: &mut Scratch,
    rng: &mut fastrand::Rng,
    make: fn(u32) -> T,
) {
    let (mut list, mut model) = (scratch.list::<T>(), Vec::new());
    for _ in 0..40 {
        let n = rng.u32(..30);
        macro_rules! both {
            ($($call:tt)*) => {{
                list.$($call)*;
                model.$($call)*;
            }};
        }
        match rng.u8(..10) {
            0 => both!(clear()),
            1 => both!(truncate(n as usize)),
            2 | 3 => both!(retain(|item| *item != make(n))),
            4 => both!(reverse()),
            5 | 6 => both!(extend((0..n).map(make))),
            _ => both!(push(make(n))),
        }
        assert_eq!(*list, *model);
    }
    assert_eq!(format!("{list:?}"), format!("{model:?}"));
}

#[test]
fn a_list_behaves_as_a_vec() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let mut scratch = Scratch::new();
        for _ in 0..8 {
            match rng.u8(..4) {
                0 => compare_with_vec(&mut scratch, &mut rng, |n| n % 2 == 0),
                1 => compare_with_vec(&mut scratch, &mut rng, |n| (n as u8, u64::from(n))),
                2 => compare_with_vec(&mut scratch, &mut rng, Align256),
                _ => compare_with_vec(&mut scratch, &mut rng, |_| ()),
            }
        }
    }
}

#[test]
#[allow(clippy::forget_non_drop, reason = "it must stay safe if a list ever gains a `Drop`")]
fn a_forgotten_list_leaves_the_scratch_warm_and_empty() {
    let mut scratch = Scratch::new();
    let mut list = scratch.list();
    list.extend(0..1000_u32);
    std::mem::forget(list);
    assert_eq!(allocations(|| fill(&mut scratch, 1000, |n| n)), 0);
}

#[test]
fn a_scratch_and_its_lists_cross_threads() {
    fn crosses<T: Send + Sync>() {}
    crosses::<Scratch>();
    crosses::<ScratchList<'_, u32>>();
}
