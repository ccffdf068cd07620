//! A grid as one would write it for a game: sorted by counting, so that a search reads a few ranges.
//!
//! Cells are one radius high and half as wide. With `SIFTS`, a search first lists its neighbours without a branch.

use std::ops::Range;

use glam::{UVec2, Vec2};

use super::Index;

pub struct Grid<T, const SIFTS: bool> {
    origin: Vec2,
    scale: Vec2,
    last: UVec2,
    starts: Vec<u32>,
    cells: Vec<u32>,
    points: Vec<Vec2>,
    items: Vec<T>,
}

/// It covers the rounding of a distance.
const MARGIN: f32 = 1.001;

impl<T: Copy, const SIFTS: bool> Grid<T, SIFTS> {
    #[inline(always)]
    fn cell(&self, at: Vec2) -> UVec2 {
        ((at - self.origin) * self.scale).as_uvec2().min(self.last)
    }

    #[inline(always)]
    fn range(&self, row: u32, left: u32, right: u32) -> Range<usize> {
        let row = &self.starts[(row * (self.last.x + 1)) as usize..];
        row[left as usize] as usize..row[right as usize + 1] as usize
    }

    /// Each two points that are at most the radius of `new` apart and that pass a test, once.
    pub fn pairs(&self, test: impl Fn(f32, &T, &T) -> bool, pairs: &mut Vec<[T; 2]>) {
        let (mut room, reach) = (Vec::new(), MARGIN / self.scale.y);
        for (index, (at, item)) in self.points.iter().zip(&self.items).enumerate() {
            let (low, high) = (self.cell(*at - Vec2::X * reach), self.cell(*at + reach));
            for row in low.y..high.y + 1 {
                let Range { start, end } = self.range(row, low.x, high.x);
                let range = start.max(index + 1)..end;
                let others = self.points[range.clone()].iter().zip(&self.items[range]);
                let mut count = 0;
                room.resize(room.len().max(others.len()), item);
                for (point, other) in others {
                    let passes = test(point.distance_squared(*at), item, other);
                    if SIFTS {
                        room[count] = other;
                        count += usize::from(passes);
                    } else if passes {
                        pairs.push([*item, *other]);
                    }
                }
                pairs.extend(room[..count].iter().map(|other| [*item, **other]));
            }
        }
    }

    /// The point within a radius that has the least square and then the least number, of those that have a number.
    #[inline(always)]
    pub fn least(
        &self,
        at: Vec2,
        radius: f32,
        number: impl Fn(&T) -> Option<u32>,
    ) -> Option<(f32, T)> {
        let key = |square: f32, number: u32| u64::from(square.to_bits()) << 32 | u64::from(number);
        let square = |key: u64| f32::from_bits((key >> 32) as u32);
        let (mut best, own) = ((key(radius * radius, u32::MAX), None), self.cell(at));
        let read = |range: Range<usize>, best: &mut (u64, Option<usize>)| {
            let others = self.points[range.clone()].iter().zip(&self.items[range.clone()]);
            for (index, (point, item)) in range.zip(others) {
                let own = number(item).map_or(u64::MAX, |it| key(point.distance_squared(at), it));
                *best = std::hint::select_unpredictable(own < best.0, (own, Some(index)), *best);
            }
        };
        read(self.range(own.y, own.x.saturating_sub(1), self.last.x.min(own.x + 1)), &mut best);
        let height = (at.y - self.origin.y) * self.scale.y;
        for step in 0.. {
            let mut is_reached = false;
            for row in [own.y + step, own.y.wrapping_sub(step + 1)] {
                let cells = (row as f32 - height).max(height - row as f32 - 1.0);
                let gap = (cells - 0.001).max(0.0) / self.scale.y;
                let rest = square(best.0) * MARGIN - gap * gap;
                if row <= self.last.y && rest >= 0.0 {
                    let reach = Vec2::X * rest.sqrt();
                    read(
                        self.range(row, self.cell(at - reach).x, self.cell(at + reach).x),
                        &mut best,
                    );
                    is_reached = true;
                }
            }
            if !is_reached {
                break;
            }
        }
        best.1.map(|index| (square(best.0), self.items[index]))
    }
}

impl<T: Copy, const SIFTS: bool> Index<T> for Grid<T, SIFTS> {
    fn new(radius: f32) -> Self {
        Grid {
            origin: Vec2::ZERO,
            scale: Vec2::new(2.0, 1.0) / radius,
            last: UVec2::ZERO,
            starts: Vec::new(),
            cells: Vec::new(),
            points: Vec::new(),
            items: Vec::new(),
        }
    }

    fn build(&mut self, items: &[(Vec2, T)]) {
        let (first, filler) = items[0];
        let bounds = |(low, high): (Vec2, Vec2), (at, _): &(Vec2, T)| (low.min(*at), high.max(*at));
        let (low, high) = items.iter().fold((first, first), bounds);
        (self.origin, self.last) = (low, ((high - low) * self.scale).as_uvec2());
        self.starts.clear();
        self.starts.resize((self.last + 1).element_product() as usize + 1, 0);
        self.cells.clear();
        for (at, _) in items {
            let cell = self.cell(*at);
            let cell = cell.y * (self.last.x + 1) + cell.x;
            self.cells.push(cell);
            self.starts[cell as usize] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.points.resize(items.len(), first);
        self.items.resize(items.len(), filler);
        for (cell, (at, item)) in self.cells.iter().zip(items) {
            let start = &mut self.starts[*cell as usize];
            *start -= 1;
            (self.points[*start as usize], self.items[*start as usize]) = (*at, *item);
        }
    }

    #[inline(always)]
    fn each(&self, mut each: impl FnMut(Vec2, &T)) {
        self.points.iter().zip(&self.items).for_each(|(at, item)| each(*at, item));
    }

    #[inline(always)]
    fn within(&self, at: Vec2, radius: f32, room: &mut Vec<u32>, mut each: impl FnMut(Vec2, &T)) {
        let (low, high) = (self.cell(at - radius * MARGIN), self.cell(at + radius * MARGIN));
        let mut count = 0;
        for row in low.y..high.y + 1 {
            let range = self.range(row, low.x, high.x);
            if SIFTS && room.len() < count + range.len() {
                room.resize(count + range.len(), 0);
            }
            let room = &mut room[..];
            for (index, point) in range.clone().zip(&self.points[range]) {
                let is_within = point.distance_squared(at) <= radius * radius;
                if SIFTS {
                    room[count] = index as u32;
                    count += usize::from(is_within);
                } else if is_within {
                    each(*point, &self.items[index]);
                }
            }
        }
        room[..count]
            .iter()
            .for_each(|it| each(self.points[*it as usize], &self.items[*it as usize]));
    }

    #[inline(always)]
    fn nearest(&self, at: Vec2, radius: f32, number: impl Fn(&T) -> u32) -> Option<T> {
        self.least(at, radius, |item| Some(number(item))).map(|(_, item)| item)
    }
}
