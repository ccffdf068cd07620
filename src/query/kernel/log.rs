//! The effects of one block of a kernel, kept until they can be done in the order of rows.

#![forbid(unsafe_code)]

use std::cell::{Cell, OnceCell};

use bumpalo::Bump;

thread_local! {
    /// A route has one while the rows that its kernel leaves for later have the other.
    static SPARES: [Cell<Option<Bump>>; 2] = const { [const { Cell::new(None) }; 2] };
}

/// The memory of a log or of rows that are set aside, which is a spare of the thread once any is needed.
#[derive(Default)]
pub struct Arena(OnceCell<Bump>);

impl Arena {
    #[inline(always)]
    pub(super) fn bump(&self) -> &Bump {
        let spare = || SPARES.try_with(|[first, second]| first.take().or_else(|| second.take()));
        self.0.get_or_init(|| spare().ok().flatten().unwrap_or_default())
    }
}

impl Drop for Arena {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(mut bump) = self.0.take() {
            bump.reset();
            _ = SPARES.try_with(|[first, second]| {
                first.replace(Some(bump)).map(|it| second.set(Some(it)))
            });
        }
    }
}

struct Entry<'a, T> {
    lanes: u32,
    effect: &'a dyn Fn(usize, &mut T),
    next: Cell<Option<&'a Entry<'a, T>>>,
}

/// Effects on the targets `T`, each for some lanes.
pub struct Log<'a, T> {
    arena: &'a Arena,
    targets: T,
    /// The first entry and the last.
    ends: Option<[&'a Entry<'a, T>; 2]>,
    lanes: u32,
}

impl<'a, T> Log<'a, T> {
    /// An empty log.
    #[inline(always)]
    pub fn new(arena: &'a Arena, targets: T) -> Self {
        Self { arena, targets, ends: None, lanes: 0 }
    }

    /// Adds an effect, which is given the number of each of its lanes.
    #[inline(always)]
    pub fn push(&mut self, lanes: u32, effect: impl Fn(usize, &mut T) + Copy + 'a) {
        let bump = self.arena.bump();
        let entry =
            &*bump.alloc(Entry { lanes, effect: bump.alloc(effect), next: Cell::new(None) });
        let [first, last] = self.ends.unwrap_or([entry; 2]);
        last.next.set(self.ends.map(|_| entry));
        (self.ends, self.lanes) = (Some([first, entry]), self.lanes | lanes);
    }

    /// Does all the effects of one lane before any of the next.
    #[inline(always)]
    pub fn play(self) {
        if let Some([first, _]) = self.ends {
            play(first, self.lanes, self.targets);
        }
    }
}

#[inline(never)]
fn play<T>(first: &Entry<'_, T>, mut lanes: u32, mut targets: T) {
    while lanes != 0 {
        let (lane, mut next) = (lanes.trailing_zeros(), Some(first));
        while let Some(entry) = next {
            if entry.lanes >> lane & 1 == 1 {
                (entry.effect)(lane as usize, &mut targets);
            }
            next = entry.next.get();
        }
        lanes &= lanes - 1;
    }
}
