//! Times, and one for each entity that something has happened to.

#![forbid(unsafe_code)]

/// A time on a world's clock, from [`Cursor::advance`](crate::Cursor::advance). It never goes back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub(crate) u64);

impl Version {
    pub(crate) const FIRST: Version = Version(1);
}

const PAGE: usize = 256;

struct Page {
    latest: Version,
    times: [Version; PAGE],
}

/// A time for each slot, so that it needn't follow the entity's row. Only pages that are used take room.
#[derive(Default)]
pub(crate) struct Stamps(Vec<Option<Box<Page>>>);

impl Stamps {
    #[inline]
    pub(crate) fn get(&self, slot: u32) -> Version {
        let page = self.0.get(slot as usize / PAGE).and_then(Option::as_deref);
        page.map_or(Version::FIRST, |page| page.times[slot as usize % PAGE])
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, slot: u32, time: Version) {
        let page = match self.0.get_mut(slot as usize / PAGE) {
            Some(Some(page)) => page,
            _ => self.add_page(slot as usize / PAGE),
        };
        (page.latest, page.times[slot as usize % PAGE]) = (page.latest.max(time), time);
    }

    #[cold]
    fn add_page(&mut self, index: usize) -> &mut Page {
        self.0.resize_with(self.0.len().max(index + 1), || None);
        self.0[index]
            .insert(Box::new(Page { latest: Version::FIRST, times: [Version::FIRST; PAGE] }))
    }

    /// The slots whose time is after `since`.
    pub(crate) fn after(&self, since: Version) -> Vec<(u32, Version)> {
        let pages = (0..).step_by(PAGE).zip(&self.0);
        let pages = pages.filter_map(|(first, page)| {
            Some((first, page.as_ref().filter(|it| it.latest > since)?))
        });
        pages
            .flat_map(|(first, page)| (first..).zip(page.times))
            .filter(|(_, time)| *time > since)
            .collect()
    }
}
