//! The searches of a kernel's lanes, as turns in which each lane has one neighbour or none.
//!
//! Lanes that are close together go through one list, and each heeds the points in its own ball. Otherwise each has a
//! list of its own. Either way a lane meets its neighbours in the order of their ranks.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use harrow_kernels::__private::{MAX_LANES, from_lanes, load_block, mask_from_bits, mask_to_bits};
use harrow_kernels::{F32, I32, Mask, Simd};

use super::balls::{BATCH, Balls, DONE, List, ROOM};
use super::grid::{Grid, STEP};
use super::place::Point;
use super::ranks::Ranks;
use super::scanner::Scanner;
use super::sight::squares;
use crate::base::{ones, seldom};

/// A list for each lane, or one for all. It is a variable of its own, so that nothing copies it.
pub struct Room([List; MAX_LANES]);

impl Room {
    #[inline(always)]
    pub(super) fn new() -> Room {
        Room([[MaybeUninit::uninit(); ROOM]; MAX_LANES])
    }
}

/// Invariant: for each turn from `turn` to `end`, the room has a rank of the grid. It is at that place if the list
/// is shared, and else at that place of every lane's list.
pub(super) struct Turns<'a, S: Simd, V> {
    grid: &'a Grid,
    scanner: &'a Scanner,
    pub(super) balls: &'a mut Balls,
    room: &'a mut Room,
    centre: [F32<S>; 3],
    limit: F32<S>,
    is_shared: bool,
    turn: usize,
    end: usize,
    /// The lengths of the lanes' own lists, and the lanes that have more after those.
    lens: I32<S>,
    unfinished: u32,
    point: PhantomData<V>,
}

impl<'a, S: Simd, V: Point> Turns<'a, S, V> {
    /// It has no turns until a search is started. The grid is one of `V`.
    #[inline(always)]
    pub(super) fn new(
        (grid, scanner): (&'a Grid, &'a Scanner),
        balls: &'a mut Balls,
        room: &'a mut Room,
    ) -> Self {
        let [x, y, z] = &balls.centres;
        Turns {
            grid,
            scanner,
            centre: [
                load_block::<S, f32>(x, 0),
                load_block::<S, f32>(y, 0),
                load_block::<S, f32>(z, 0),
            ],
            limit: F32::splat(0.0),
            balls,
            room,
            is_shared: false,
            turn: 0,
            end: 0,
            lens: I32::splat(0),
            unfinished: 0,
            point: PhantomData,
        }
    }

    /// The lanes whose balls can hold a point.
    #[inline(always)]
    fn restart(&mut self) -> u32 {
        self.limit = load_block::<S, f32>(&self.balls.limits, 0);
        (self.turn, self.end, self.unfinished) = (0, 0, 0);
        mask_to_bits(self.limit.ge(0.0))
    }

    /// Starts the search of every ball, if one list serves them all.
    #[inline(always)]
    pub(super) fn start_shared(&mut self) -> bool {
        let lanes = self.restart();
        if S::LANES < 4 || lanes.count_ones() < 3 {
            return false;
        }
        let len =
            (self.scanner.share)(self.grid, self.balls, lanes, self.room.0.as_flattened_mut());
        (self.is_shared, self.end) = (true, len.unwrap_or(0));
        len.is_some()
    }

    /// Starts the search of every ball.
    #[inline(always)]
    pub(super) fn start(&mut self) {
        if !self.start_shared() {
            (self.balls.froms, self.balls.lens) = ([0; MAX_LANES], [0; MAX_LANES]);
            let lanes = self.restart();
            self.list(lanes);
        }
    }

    /// Gives each ball one turn, with the nearest point in it. `balls` is left as `Scanner::closest` says.
    #[inline(always)]
    pub(super) fn start_closest(&mut self) {
        let (lanes, mut found) = (self.restart(), 0);
        (self.scanner.closest)(self.grid, self.balls, lanes);
        for lane in ones(lanes & 0xffff) {
            let rank = self.balls.froms[lane];
            self.room.0[lane][0].write(rank);
            self.balls.lens[lane] = 1;
            found |= u32::from((rank as usize) < self.grid.len()) << lane;
        }
        self.take_lists(found);
    }

    #[inline(always)]
    fn list(&mut self, lanes: u32) {
        if lanes != 0 {
            (self.scanner.list)(self.grid, self.balls, lanes, &mut self.room.0);
        }
        self.take_lists(lanes);
        self.unfinished = 0;
        for lane in ones(lanes & 0xffff) {
            self.unfinished |= u32::from(self.balls.froms[lane] != DONE) << lane;
        }
    }

    /// Starts on the lists of some lanes.
    #[inline(always)]
    fn take_lists(&mut self, lanes: u32) {
        self.is_shared = lanes & lanes.wrapping_sub(1) == 0;
        if self.is_shared {
            // One lane's list serves as a shared one.
            let lane = lanes.trailing_zeros() as usize % MAX_LANES;
            let len = if lanes == 0 { 0 } else { self.balls.lens[lane] as usize };
            self.limit = mask_from_bits::<S>(lanes).select(self.limit, f32::NAN);
            (self.turn, self.end) = (lane * ROOM, lane * ROOM + len);
            return;
        }
        let (mut lens, mut longest) = ([0; MAX_LANES], 0);
        for (lane, len) in lens.iter_mut().enumerate().take(S::LANES) {
            *len = if lanes >> lane & 1 == 1 { self.balls.lens[lane] as usize } else { 0 };
            longest = longest.max(*len);
        }
        // A lane whose list has ended reads the first point, which exists if any list is longer.
        for past in (0..longest).step_by(STEP) {
            for (list, len) in self.room.0.iter_mut().zip(lens).take(S::LANES) {
                list[(len + past).min(BATCH)..][..STEP].fill(MaybeUninit::new(0));
            }
        }
        self.lens = from_lanes::<S, i32>(
            #[inline(always)]
            |lane| lens[lane] as i32,
        );
        (self.turn, self.end) = (0, longest);
    }

    /// All the turns that are left, if they are one list that is complete.
    #[inline(always)]
    pub(super) fn shared(&self) -> Option<SharedTurns<'_, S, V>> {
        (self.is_shared && self.unfinished == 0).then(
            #[inline(always)]
            || SharedTurns {
                ranks: self.room.0.as_flattened()[self.turn..self.end].iter(),
                centre: self.centre,
                limit: self.limit,
                point: PhantomData,
            },
        )
    }

    /// Whether the next turn needs new lists, which go by the limits that `balls` has then.
    #[inline(always)]
    pub(super) fn is_at_end(&self) -> bool {
        self.turn == self.end
    }

    /// The next turn of the `lanes` that still search: those that have a neighbour in it, its square, and what `read`
    /// gives for it. That gets a rank of the grid for every lane, and gives their points too.
    #[inline(always)]
    pub(super) fn next<T>(
        &mut self,
        lanes: Mask<S>,
        read: impl Fn(Ranks<'_>) -> ([F32<S>; 3], T),
    ) -> Option<(Mask<S>, F32<S>, T)> {
        while self.is_at_end() {
            let unfinished = self.unfinished & mask_to_bits(lanes);
            if unfinished == 0 {
                return None;
            }
            seldom();
            self.list(unfinished);
        }
        self.turn += 1;
        // SAFETY: the invariant.
        let rest = unsafe { self.room.0.as_flattened().get_unchecked(self.turn - 1..) };
        // Each arm has its own call, so that a turn has only this one branch.
        let (listed, (point, value)) = if self.is_shared {
            // SAFETY: the invariant.
            (lanes, read(Ranks::Same(unsafe { rest.get_unchecked(0).assume_init() })))
        } else {
            (lanes & self.lens.ge(self.turn as i32), read(Ranks::Each(rest, ROOM)))
        };
        // Only a shared list needs this test. As it is here for both, a body that wants the square reuses it.
        let square = squares::<S, V>(point, self.centre);
        Some((listed & square.le(self.limit), square, value))
    }
}

/// Turns that need no call and no gather, so that a loop over them keeps its sums in registers.
///
/// Invariant: each is a rank of the grid.
pub(super) struct SharedTurns<'a, S: Simd, V> {
    ranks: slice::Iter<'a, MaybeUninit<u32>>,
    centre: [F32<S>; 3],
    limit: F32<S>,
    point: PhantomData<V>,
}

impl<S: Simd, V: Point> SharedTurns<'_, S, V> {
    /// As [`Turns::next`].
    #[inline(always)]
    pub(super) fn next<T>(
        &mut self,
        lanes: Mask<S>,
        read: impl Fn(Ranks<'_>) -> ([F32<S>; 3], T),
    ) -> Option<(Mask<S>, T)> {
        // SAFETY: the invariant.
        let (point, value) = read(Ranks::Same(unsafe { self.ranks.next()?.assume_init() }));
        Some((lanes & squares::<S, V>(point, self.centre).le(self.limit), value))
    }
}
