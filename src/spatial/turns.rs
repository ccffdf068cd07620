//! A search for each lane. In each turn, every lane gets the next rank of its own list.

use std::mem::MaybeUninit;

use harrow_kernels::__private::flow::any;
use harrow_kernels::__private::{
    MAX_LANES, from_lanes, inlined, load_whole, mask_from_bits, mask_to_bits, store_whole,
};
use harrow_kernels::{F32, Mask, Simd, U32};

use super::carried::Copied;
use super::closest::closest;
use super::grid::STEP;
use super::index::{Index, points};
use super::place::Point;
use super::scan::{BATCH, Balls, DONE, List, square_of};
use super::search::widening;
use crate::base::{ones, seldom};

/// A list for each lane. It is a variable of its own, so that nothing copies it.
pub struct Room([List; MAX_LANES]);

impl Room {
    #[inline(always)]
    pub(super) fn new() -> Room {
        Room([[MaybeUninit::uninit(); BATCH + STEP]; MAX_LANES])
    }
}

#[inline(always)]
fn load<S: Simd>(values: &[f32; MAX_LANES]) -> F32<S> {
    // SAFETY: there is a value for each lane.
    unsafe { load_whole::<f32, S>(values.as_ptr()) }
}

#[inline(always)]
fn store<S: Simd>(values: &mut [f32; MAX_LANES], lanes: F32<S>) {
    // SAFETY: there is a value for each lane.
    unsafe { store_whole::<f32, S>(values.as_mut_ptr(), lanes) }
}

/// As `limit_of` for each lane.
#[inline(always)]
pub(super) fn balls<S: Simd, V: Point>(centre: [F32<S>; 3], radius: F32<S>) -> Balls {
    let (mut balls, mut can_find) = (Balls::default(), radius.ge(0.0));
    for (own, lanes) in balls.centres.iter_mut().zip(centre).take(V::AXES) {
        can_find &= lanes.is_finite();
        store(own, lanes);
    }
    store(&mut balls.limits, can_find.select(radius * radius, f32::NAN));
    balls
}

/// Invariant: every lane's list holds ranks of the index as far as the longest of `lens`.
pub struct Turns<'a, S: Simd, V, T: Copied> {
    pub(super) index: &'a Index<V, T>,
    balls: &'a mut Balls,
    room: &'a mut Room,
    lens: U32<S>,
    /// How many turns these lists have had.
    taken: usize,
}

impl<'a, S: Simd, V: Point, T: Copied> Turns<'a, S, V, T> {
    /// Starts the searches of some lanes.
    #[inline(always)]
    pub(super) fn new(
        index: &'a Index<V, T>,
        balls: &'a mut Balls,
        room: &'a mut Room,
        lanes: Mask<S>,
    ) -> Self {
        (balls.froms, balls.lens) = ([0; MAX_LANES], [0; MAX_LANES]);
        let mut turns = Turns { index, balls, room, lens: U32::splat(0), taken: 0 };
        turns.list(mask_to_bits(lanes));
        turns
    }

    #[inline(always)]
    fn list(&mut self, lanes: u32) {
        let (Index { grid, scanner, .. }, lists) = (self.index, &mut self.room.0[..S::LANES]);
        (scanner.list)(grid, self.balls, lanes, lists);
        let lens = &self.balls.lens[..S::LANES];
        let (mut shortest, mut longest) = (u32::MAX, 0);
        for len in lens {
            (shortest, longest) = (shortest.min(*len), longest.max(*len));
        }
        // A lane whose list has ended reads the first point, which exists if any list is longer.
        for past in (0..(longest - shortest) as usize).step_by(STEP) {
            for (list, len) in lists.iter_mut().zip(lens) {
                list[(*len as usize + past).min(BATCH)..][..STEP].fill(MaybeUninit::new(0));
            }
        }
        self.lens = from_lanes::<S, u32>(
            #[inline(always)]
            |lane| lens[lane],
        );
        self.taken = 0;
    }

    /// Starts the next turn, and gives those of `lanes` that have a neighbour in it. The others have no more.
    #[inline(always)]
    pub fn advance(&mut self, lanes: Mask<S>) -> Mask<S> {
        if self.taken == BATCH {
            seldom();
            let mut unfinished = mask_to_bits(lanes);
            for lane in 0..S::LANES {
                if unfinished >> lane & 1 == 0 || self.balls.froms[lane] == DONE {
                    (unfinished, self.balls.lens[lane]) = (unfinished & !(1 << lane), 0);
                }
            }
            self.list(unfinished);
        }
        self.taken += 1;
        lanes & self.lens.to_i32().ge(self.taken as i32)
    }

    /// A rank of the index for each lane. It panics unless some lane has a neighbour in this turn.
    #[inline(always)]
    pub(super) fn ranks(&self, lanes: Mask<S>) -> impl Fn(usize) -> usize + Copy {
        assert!(self.taken > 0 && any(lanes & self.lens.to_i32().ge(self.taken as i32)));
        let (lists, turn) = (&self.room.0, self.taken - 1);
        inlined(
            // SAFETY: some list is longer than `turn`, so by the invariant all are initialised there.
            #[inline(always)]
            move |lane: usize| unsafe { lists[lane % S::LANES].get_unchecked(turn).assume_init() }
                as usize,
        )
    }
}

/// The lanes in which a point passes the test, and the rank of the nearest such. The test gets the lanes that ask,
/// and their ranks. In every lane, each rank that it gets or that is returned is one of the index.
///
/// Most often the nearest of all passes. Where it doesn't, ever wider balls are searched.
#[inline(always)]
pub(super) fn nearest<S: Simd, V: Point, T: Copied>(
    index: &Index<V, T>,
    mut balls: Balls,
    lanes: Mask<S>,
    mut test: impl FnMut(Mask<S>, &[u32; MAX_LANES]) -> Mask<S>,
) -> Option<(Mask<S>, [u32; MAX_LANES])> {
    let (grid, mut ranks, mut squares) = (&index.grid, [0; MAX_LANES], [0.0; MAX_LANES]);
    let mut found = 0;
    for lane in ones(mask_to_bits(lanes)) {
        if let Some(key) = closest(grid, &index.scanner, balls.centre(lane), balls.limits[lane]) {
            assert!((key as u32 as usize) < grid.len());
            (ranks[lane], squares[lane], found) = (key as u32, square_of(key), found | 1 << lane);
        }
    }
    if found == 0 {
        return None;
    }
    let found = mask_from_bits::<S>(found);
    let mut passed = found & test(found, &ranks);
    let mut open = found & !passed;
    if !any(open) {
        return Some((passed, ranks));
    }

    let (mut strides, mut limits) = ([0.0; MAX_LANES], balls.limits);
    for lane in ones(mask_to_bits(open)) {
        strides[lane] = grid.stride_at(ranks[lane]);
        limits[lane] = limits[lane].min(grid.root().bounds.most_square(balls.centre(lane)));
    }
    let (gap, stride, limit) = (load::<S>(&squares).sqrt(), load(&strides), load(&limits));
    let centre = [load::<S>(&balls.centres[0]), load(&balls.centres[1]), load(&balls.centres[2])];
    // SAFETY: there is a rank for each lane.
    let mut best = unsafe { load_whole::<u32, S>(ranks.as_ptr()) };
    let (mut lowest, mut room) = (F32::<S>::splat(0.0), Room::new());
    for factor in widening() {
        let reach = gap + stride * factor;
        let square = (reach * reach).min(limit);
        store(&mut balls.limits, square);
        let (mut turns, mut running) = (Turns::new(index, &mut balls, &mut room, open), open);
        loop {
            if turns.taken == BATCH {
                // The rest have higher ranks, so only one that is really nearer can win.
                let nearer = F32::from_bits(lowest.to_bits() - 1);
                store(&mut turns.balls.limits, passed.select(nearer, square));
            }
            running = turns.advance(running);
            if !any(running) {
                break;
            }
            let (rank, mut own) = (turns.ranks(running), F32::<S>::splat(0.0));
            // SAFETY: those are ranks of the index.
            let point = unsafe { points::<S, V>(grid, rank) };
            for axis in 0..V::AXES {
                own += (point[axis] - centre[axis]) * (point[axis] - centre[axis]);
            }
            (0..S::LANES).for_each(|lane| ranks[lane] = rank(lane) as u32);
            let asking = running & (!passed | own.lt(lowest));
            let wins = if any(asking) { asking & test(asking, &ranks) } else { asking };
            // SAFETY: there is a rank for each lane.
            best = wins.select(unsafe { load_whole::<u32, S>(ranks.as_ptr()) }, best);
            (lowest, passed) = (wins.select(own, lowest), passed | wins);
        }
        open &= !passed & square.lt(limit);
        if !any(open) {
            break;
        }
    }
    // SAFETY: there is a rank for each lane.
    unsafe { store_whole::<u32, S>(ranks.as_mut_ptr(), best) };
    Some((passed, ranks))
}
