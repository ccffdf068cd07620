//! Hands out slabs from regions, best fit first, and takes them back.
//!
//! The gaps of a region never touch: a returned slab is merged with its free neighbours.

use std::alloc::Layout;
use std::collections::{BTreeMap, BTreeSet};
use std::ptr::NonNull;
use std::{env, io};

use super::region::Region;
use super::{CACHE_LINE, PageKind, Pages};

/// A slab up to this size that finds no gap gets a small region, from the heap. So a small world doesn't
/// pay for a huge page.
const SMALL_SLAB: usize = 4 << 10;
const SMALL_REGION: usize = 64 << 10;

/// A region's number, and an offset into it.
type Place = (u64, usize);

/// A slab's memory. It is uninitialised at first, and valid until it is freed or the arena dropped.
pub(crate) struct Allocation {
    pub(crate) start: NonNull<u8>,
    pub(crate) size: usize,
    place: Place,
}

/// Why there is no memory.
pub(crate) enum Exhausted {
    Limit { bytes: usize, limit: usize },
    System { bytes: usize, cause: io::Error },
}

pub(crate) struct Arena {
    pages: Pages,
    limit: usize,
    used: usize,
    regions: BTreeMap<u64, Region>,
    next_region: u64,
    /// The region that was reserved up front. It is never given back.
    reserved: Option<u64>,
    gaps: BTreeMap<Place, usize>,
    gaps_by_size: BTreeSet<(usize, Place)>,
}

impl Arena {
    pub(crate) fn new(pages: Pages, reserve: usize, limit: usize) -> Result<Arena, Exhausted> {
        // Valgrind leaves no trace in a build, so it is told of by the variable.
        let may_map = cfg!(mmap) && env::var_os("HARROW_HEAP_SLABS").is_none();
        let mut arena: Arena = Arena {
            pages: if may_map { pages } else { Pages::Heap },
            limit,
            used: 0,
            regions: BTreeMap::new(),
            next_region: 0,
            reserved: None,
            gaps: BTreeMap::new(),
            gaps_by_size: BTreeSet::new(),
        };
        if reserve > 0 && arena.pages != Pages::Heap {
            arena.reserved = Some(arena.add_region(reserve, CACHE_LINE, pages)?.1.0);
        }
        Ok(arena)
    }

    /// `size` is not 0, and `align` is a power of two.
    pub(crate) fn allocate(&mut self, size: usize, align: usize) -> Result<Allocation, Exhausted> {
        if size > self.limit - self.used {
            return Err(Exhausted::Limit { bytes: size, limit: self.limit });
        }
        let mut gaps = self.gaps_by_size.range((size, (0, 0))..).copied();
        let (len, place): (usize, Place) = match gaps
            .find(|&(len, place): &(usize, Place)| self.skip(place, align) <= len - size)
        {
            Some(gap) => gap,
            None if self.pages != Pages::Heap && size.max(align) <= SMALL_SLAB => {
                self.add_region(SMALL_REGION, align, Pages::Heap)?
            }
            None => self.add_region(size, align, self.pages)?,
        };

        let (region, offset): Place = place;
        let skip: usize = self.skip(place, align);
        self.remove_gap(place);
        self.add_gap(place, skip);
        self.add_gap((region, offset + skip + size), len - skip - size);
        self.used += size;
        // SAFETY: the offset is inside a gap of the region.
        let start: NonNull<u8> = unsafe { self.regions[&region].start.add(offset + skip) };
        Ok(Allocation { start, size, place: (region, offset + skip) })
    }

    pub(crate) fn free(&mut self, allocation: Allocation) {
        let Allocation { size, place: (region, offset), .. }: Allocation = allocation;
        self.used -= size;
        if self.pages == Pages::Heap {
            self.regions.remove(&region);
            return;
        }
        let mut start: usize = offset;
        let end: usize = offset + size + self.remove_gap((region, offset + size));
        if let Some((&before, &len)) = self.gaps.range((region, 0)..(region, offset)).next_back()
            && before.1 + len == offset
        {
            start -= self.remove_gap(before);
        }
        self.add_gap((region, start), end - start);
    }

    /// Gives the regions that hold no slab back to the system.
    pub(crate) fn release_unused(&mut self) {
        let is_unused = |(number, region): (&u64, &Region)| -> Option<u64> {
            let unused: bool = self.gaps.get(&(*number, 0)) == Some(&region.len);
            (unused && self.reserved != Some(*number)).then_some(*number)
        };
        let unused: Vec<u64> = self.regions.iter().filter_map(is_unused).collect();
        for number in unused {
            self.remove_gap((number, 0));
            self.regions.remove(&number);
        }
    }

    /// As [`Self::release_unused`], and also gives back what dropped arenas left.
    pub(crate) fn shrink(&mut self) {
        self.release_unused();
        #[cfg(mmap)]
        super::spare::release();
    }

    /// The bytes of all slabs.
    pub(crate) fn used(&self) -> usize {
        self.used
    }

    /// The bytes that are held from the system, for each kind of page.
    pub(crate) fn held(&self) -> Vec<(PageKind, usize)> {
        let mut held: BTreeMap<PageKind, usize> = BTreeMap::new();
        for region in self.regions.values() {
            *held.entry(region.kind).or_default() += region.len;
        }
        held.into_iter().collect()
    }

    /// Panics unless slabs and gaps account for every byte.
    pub(crate) fn check(&self) {
        let held: usize = self.regions.values().map(|region: &Region| region.len).sum();
        assert_eq!(held, self.used + self.gaps.values().sum::<usize>(), "the arena lost memory");
        assert_eq!(self.gaps.len(), self.gaps_by_size.len());
        for (&(region, offset), &len) in &self.gaps {
            assert!(!self.gaps.contains_key(&(region, offset + len)), "two gaps touch");
        }
    }

    /// How far past `place` the first aligned address is.
    fn skip(&self, (region, offset): Place, align: usize) -> usize {
        (self.regions[&region].start.addr().get() + offset).wrapping_neg() % align
    }

    /// Returns the gap that is the whole new region.
    fn add_region(
        &mut self,
        size: usize,
        align: usize,
        pages: Pages,
    ) -> Result<(usize, Place), Exhausted> {
        let region: Region = Layout::from_size_align(size, align)
            .map_err(|_: std::alloc::LayoutError| io::Error::from(io::ErrorKind::OutOfMemory))
            .and_then(|layout: Layout| match pages {
                Pages::Heap => Region::heap(layout),
                pages => Region::map(layout, pages),
            })
            .map_err(|cause: io::Error| Exhausted::System { bytes: size, cause })?;
        let gap: (usize, Place) = (region.len, (self.next_region, 0));
        self.regions.insert(self.next_region, region);
        self.next_region += 1;
        self.add_gap(gap.1, gap.0);
        Ok(gap)
    }

    fn add_gap(&mut self, place: Place, len: usize) {
        if len > 0 {
            self.gaps.insert(place, len);
            self.gaps_by_size.insert((len, place));
        }
    }

    /// Returns its length, or 0 if no gap starts there.
    fn remove_gap(&mut self, place: Place) -> usize {
        let len: usize = self.gaps.remove(&place).unwrap_or(0);
        self.gaps_by_size.remove(&(len, place));
        len
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // In reverse, so that the next arena gets them in this one's order, the most used first.
        std::mem::take(&mut self.regions).into_values().rev().for_each(Region::recycle);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_slabs_are_aligned_never_overlap_and_all_come_back() {
        for pages in [Pages::Advised, Pages::Huge, Pages::Plain, Pages::Heap] {
            let mut rng = fastrand::Rng::with_seed(5);
            let mut arena = Arena::new(pages, 0, usize::MAX).ok().unwrap();
            let mut live: Vec<Allocation> = Vec::new();
            for _ in 0..1500 {
                if live.len() < 40 && rng.bool() {
                    let scale = rng.u32(1..17);
                    let (size, align) =
                        (64 * rng.usize(1..1 << scale), 64 << (rng.u32(..18) * rng.u32(..2)));
                    let new = arena.allocate(size, align).ok().unwrap();
                    let start = new.start.addr().get();
                    assert_eq!(start % align, 0);
                    for old in &live {
                        let old_start = old.start.addr().get();
                        assert!(start + size <= old_start || old_start + old.size <= start);
                    }
                    live.push(new);
                } else if !live.is_empty() {
                    arena.free(live.swap_remove(rng.usize(..live.len())));
                }
                arena.check();
            }
            live.into_iter().for_each(|allocation| arena.free(allocation));
            arena.release_unused();
            assert_eq!((arena.used(), arena.held()), (0, vec![]));
        }
    }
}
