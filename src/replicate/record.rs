//! Writes how one entity's parts differ from a viewer's.

use std::hash::{BuildHasher, Hash, Hasher};

use super::brief::bit_of;
use super::column::{ALL, BYTES, Boxed, DISABLED, ENABLE_BIT, PACKED, REFERENCES};
use super::ledger::Ledger;
use super::sight::Rules;
use super::slots::{Handle, Slot, Stamp, WORLD};
use super::synced::Key;
use super::tick::{FIELDS, PATCH, RELINK, REMOVED, SWITCH, VALUE};
use super::view::{Mentions, View};
use crate::World;
use crate::save::error::Problem;
use crate::save::wire::Put;

#[derive(Clone, Copy)]
pub(super) struct Record {
    /// There is none while it is only being measured.
    pub(super) handle: Option<Handle>,
    pub(super) slot: Slot,
    /// The tick whose values the viewer has, and the bits of the keys that may have changed since.
    pub(super) since: Stamp,
    pub(super) keys: u16,
}

/// A part that a record gives, takes or links anew: whether the viewer has it then, and what that mentions.
pub(super) type Effect = (Key, bool, Option<Mentions>);

impl View {
    /// It writes nothing if nothing differs.
    #[inline]
    pub(super) fn put_record(
        &self,
        Record { handle, slot, since, keys }: Record,
        (world, rules, ledger): (&World, Rules<'_>, &Ledger),
        out: &mut Vec<u8>,
        effects: &mut Vec<Effect>,
    ) -> Result<(), Problem> {
        let hidden = rules.of(world, || ledger.entries[slot as usize].entity);
        let all = if slot == WORLD { &rules.synced.resources } else { &rules.synced.components };
        let mut last: Option<usize> = None;
        for key in all.iter().copied().filter(|key| keys & bit_of(*key) != 0) {
            let (cell, row) = ledger.columns[key].get(slot);
            let had = handle.is_some_and(|handle| self.handles.has(handle, key));
            let has = cell.state != 0 && !hidden.is_some_and(|hidden| rules.hide(hidden, key));
            let what = if had { cell.since(since) } else { ALL };
            let mut start = |code: u64, out: &mut Vec<u8>| {
                last.replace(out.len()).into_iter().for_each(|before| out[before] |= 1);
                out.count(2 * key);
                out.number(2 * code + u64::from(has && cell.state & DISABLED != 0));
            };
            match &rules.synced.layouts[key] {
                _ if !has && !had => {}
                _ if !has => {
                    start(REMOVED, out);
                    effects.push((key, false, None));
                }
                Some(_) if cell.state & PACKED != 0 && what == 0 => {}
                Some(_) if cell.state & PACKED != 0 && what == ENABLE_BIT => start(SWITCH, out),
                Some(layout) if cell.state & PACKED != 0 => {
                    start(FIELDS + u64::from(what & layout.all), out);
                    layout.put(row, what & layout.all, out);
                    if !had {
                        effects.push((key, true, None));
                    }
                }
                _ => {
                    let boxed = &ledger.columns[key].boxed[&slot];
                    if let Some(problem) = &boxed.problem {
                        let problem = Problem::new(problem).inside(&rules.synced.parts[key].0);
                        return Err(ledger.entries[slot as usize]
                            .entity
                            .into_iter()
                            .fold(problem, Problem::of));
                    }
                    let what =
                        if had && boxed.rewritten <= since { what & REFERENCES } else { what };
                    effects.extend(self.put_boxed(
                        (slot, key, since),
                        boxed,
                        what,
                        ledger,
                        start,
                        out,
                    ));
                }
            }
        }
        Ok(())
    }

    fn put_boxed(
        &self,
        (slot, key, since): (Slot, Key, Stamp),
        boxed: &Boxed,
        what: u16,
        ledger: &Ledger,
        mut start: impl FnMut(u64, &mut Vec<u8>),
        out: &mut Vec<u8>,
    ) -> Option<Effect> {
        let is_relinked = self.relinked.contains(&(slot, key));
        if what == 0 && !is_relinked {
            return None;
        }
        let handles = Vec::from_iter(
            boxed.entities.iter().map(|it| self.handle_of(*it, ledger).unwrap_or(0)),
        );
        let mut hasher = ledger.hasher.build_hasher();
        boxed
            .entities
            .iter()
            .zip(&handles)
            .for_each(|(entity, it)| (*it != 0).then_some((entity, it)).hash(&mut hasher));
        // A change from one hidden entity to another must not show.
        let is_linked = self
            .mentions
            .get(&(slot, key))
            .map_or(handles.is_empty(), |old| old.entities == hasher.finish());
        let code = match what {
            ALL => VALUE,
            _ if what & BYTES != 0 => PATCH,
            // While it waited, one of them may have left and come back as another of the viewer's entities.
            _ if !is_linked
                || (since < self.time || is_relinked) && handles.iter().any(|it| *it != 0) =>
            {
                RELINK
            }
            _ => {
                (what & ENABLE_BIT != 0).then(|| start(SWITCH, out));
                return None;
            }
        };
        start(code, out);
        out.count(handles.len());
        handles.iter().for_each(|handle| out.number((*handle).into()));
        match code {
            VALUE => out.counted(&boxed.bytes),
            PATCH => out.extend_from_slice(&boxed.patch),
            _ => {}
        }
        let mentions = Mentions { entities: hasher.finish(), blobs: boxed.blobs.clone() };
        Some((key, true, Some(mentions).filter(|it| !it.blobs.is_empty() || !handles.is_empty())))
    }
}
