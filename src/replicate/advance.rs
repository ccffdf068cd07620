//! Makes one viewer's tick: chooses among what is waiting, and writes that.

use super::column::{ALL, fetch};
use super::interest::Interest;
use super::ledger::Ledger;
use super::record::Record;
use super::secret::Secret;
use super::sight::Rules;
use super::slots::{Handle, Slot, WORLD, slot_of};
use super::synced::Key;
use super::tick::{LAST, OUT};
use super::view::View;
use crate::relation::OwnedBy;
use crate::save::error::Problem;
use crate::save::maps::Set;
use crate::save::wire::Put;
use crate::transfer::Graph;
use crate::{Entity, World};

/// The most that a handle takes in any world that fits a tick, and what a new entity takes besides its record.
const HANDLE_BYTES: usize = 3;
const ENTRY_BYTES: usize = HANDLE_BYTES + 16;

/// So many briefs are fetched at once.
const AHEAD: usize = 128;

pub(super) type Priority = dyn Fn(&World, &str, Entity) -> f32 + Send + Sync;

/// All that a tick is made from.
pub(super) struct Pass<'a> {
    pub(super) world: &'a mut World,
    pub(super) rules: Rules<'a>,
    pub(super) ledger: &'a mut Ledger,
    pub(super) secret: &'a Secret,
    pub(super) interest: Option<&'a Interest>,
    pub(super) priority: Option<&'a Priority>,
    /// The end of the slots, and the most new entities of a view that is being filled.
    pub(super) slice: (Slot, usize),

    /// The bytes that it has left, if it has a budget.
    pub(super) room: Option<usize>,
    /// Whether it is so far over its budget that all must wait which can.
    pub(super) is_in_debt: bool,
}

impl View {
    /// Writes all of a tick after its head, and returns whether that says anything. After an error it is of no more use.
    pub(super) fn advance(
        &mut self,
        pass: &mut Pass<'_>,
        out: &mut Vec<u8>,
    ) -> Result<bool, Problem> {
        let start = out.len();
        let gone = self.settle(pass.world, pass.rules, pass.interest, pass.ledger, pass.slice);
        out.count(gone.len());
        gone.iter().fold(0, |next, handle| {
            out.number((handle - next).into());
            handle + 1
        });
        if pass.room.is_some() {
            for (_, slot) in self.candidates(pass.ledger, true, &[]) {
                if pass.ledger.briefs[slot as usize].mark.since(self.time) != 0 {
                    self.wait(slot, pass.ledger.now);
                }
            }
        }
        let (mut chosen, mut new) =
            if pass.is_in_debt { Default::default() } else { self.choose(pass, out.len())? };

        // The order of slots or rows would show something of what is hidden.
        new.sort_unstable_by_key(|slot| pass.ledger.id(*slot));
        out.count(new.len());
        for slot in &new {
            // An owner that came with its instance may not have been waiting.
            self.wait(*slot, pass.ledger.now);
            out.number(self.handles.add(*slot).into());
            out.extend(pass.ledger.entries[*slot as usize].id);
            let generation = pass.ledger.entries[*slot as usize].entity.map(Entity::generation);
            self.relink(pass.ledger.referrers(*slot, generation), pass.ledger.now);
        }
        if pass.room.is_none() {
            chosen = self
                .waiting
                .keys()
                .copied()
                .filter(|slot| self.handles.get(*slot).is_some())
                .collect();
        }
        let mut due = Vec::from_iter(chosen.into_iter().map(|slot| {
            let since = self.waiting.remove(&slot).map_or(0, |wait| wait.since);
            Record { handle: self.handles.get(slot), slot, since, keys: ALL }
        }));
        due.sort_unstable_by_key(|record| record.handle);
        self.waiting.shrink_to(2 * self.waiting.len() + 256);
        let candidates = self.candidates(pass.ledger, pass.room.is_none(), &due);
        self.put_records(&candidates, &due, pass, out)?;
        self.put_lists(&new, pass, out);
        self.time = pass.ledger.now;
        Ok(out.len() > start + 4)
    }

    /// Those that are `due`, and `with_changed` all that may have changed since its last tick, in the order of their
    /// handles.
    fn candidates(
        &self,
        ledger: &Ledger,
        with_changed: bool,
        due: &[Record],
    ) -> Vec<(Handle, Slot)> {
        // A lookup and its share of a sort take about as long as looking at so many.
        if with_changed
            && (self.time + 1 < ledger.now || 16 * ledger.changed.len() > self.handles.len())
        {
            let mut all = Vec::with_capacity(self.handles.len());
            all.extend(self.handles.iter());
            return all;
        }
        let slots = if with_changed { &ledger.changed[..] } else { &[] }
            .iter()
            .chain(due.iter().map(|it| &it.slot));
        let mut own =
            Vec::from_iter(slots.filter_map(|slot| Some((self.handles.get(*slot)?, *slot))));
        own.sort_unstable_by_key(|it| it.0);
        own.dedup();
        own
    }

    /// The waiting slots that go in this tick, and those of them that are new, which it now watches. `used` bytes are
    /// taken already. The first goes whatever its size, so nothing waits for ever.
    fn choose(&self, pass: &mut Pass<'_>, used: usize) -> Result<(Vec<Slot>, Vec<Slot>), Problem> {
        let mut slice = pass.slice.1;
        let (mut chosen, mut new, mut taken) = (Vec::new(), Vec::new(), Set::default());
        let (mut spent, mut bytes, mut effects) = (0, Vec::new(), Vec::new());
        for slot in self.ranked(pass) {
            let (handle, start) = (self.handles.get(slot), new.len());
            let is_sliced = self.waiting[&slot].is_sliced;
            if is_sliced && slice == 0 || taken.contains(&slot) {
                continue;
            }
            slice -= usize::from(is_sliced);
            // An instance brings its owners.
            let mut next = handle.is_none().then(|| pass.world.entity_at(slot - 1)).flatten();
            while let Some(entity) = next
                .filter(|it| self.handles.get(slot_of(*it)).is_none() && taken.insert(slot_of(*it)))
            {
                pass.ledger.watch(pass.world, pass.rules.synced, pass.secret, entity);
                new.push(slot_of(entity));
                next = pass.world.relations::<OwnedBy>().target(entity);
            }
            let own = if handle.is_some() { &[slot][..] } else { &new[start..] };
            if let Some(room) = pass.room {
                bytes.clear();
                for slot in own.iter().copied() {
                    let record = Record {
                        handle,
                        slot,
                        since: self.waiting.get(&slot).map_or(0, |it| it.since),
                        keys: ALL,
                    };
                    self.put_record(
                        record,
                        (pass.world, pass.rules, pass.ledger),
                        &mut bytes,
                        &mut effects,
                    )?;
                }
                effects.clear();
                let cost = bytes.len()
                    + (new.len() - start) * ENTRY_BYTES
                    + own.len().min(bytes.len()) * HANDLE_BYTES;
                if spent > 0 && cost > 0 && used + spent + cost > room {
                    new.drain(start..)
                        .for_each(|slot| pass.ledger.release(slot, pass.rules.synced));
                    break;
                }
                spent += cost;
            }
            chosen.extend_from_slice(own);
        }
        Ok((chosen, new))
    }

    /// Under a budget, the most pressing come first: those with the greatest wait times priority.
    fn ranked(&self, pass: &Pass<'_>) -> Vec<Slot> {
        let Some(room) = pass.room else {
            let mut new = Vec::from_iter(
                self.waiting.keys().copied().filter(|slot| self.handles.get(*slot).is_none()),
            );
            new.sort_unstable();
            return new;
        };
        let mut all = Vec::from_iter(self.waiting.iter().map(|(slot, wait)| {
            let entity = || slot.checked_sub(1).and_then(|index| pass.world.entity_at(index));
            let priority =
                pass.priority.and_then(|of| Some(of(pass.world, pass.rules.viewer, entity()?)));
            let priority =
                priority.filter(|it| !it.is_nan()).map_or(1.0, |it| it.clamp(0.01, 100.0));
            let score = (pass.ledger.now - wait.due + 1) as f32 * priority;
            // A first tick has the resources.
            (if *slot == WORLD && self.time == 0 { 0 } else { !score.to_bits() }, *slot)
        }));
        // No more can fit, but for those that turn out to have nothing to say.
        let most = room.saturating_add(1024);
        if all.len() > most {
            all.select_nth_unstable(most);
            all.truncate(most);
        }
        all.sort_unstable();
        all.into_iter().map(|it| it.1).collect()
    }

    fn put_records(
        &mut self,
        candidates: &[(Handle, Slot)],
        due: &[Record],
        pass: &Pass<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), Problem> {
        let (mut next, mut effects, mut due) = (0, Vec::new(), due.iter().peekable());
        let (briefs, is_current) = (&pass.ledger.briefs, self.time + 1 == pass.ledger.now);
        out.reserve(16 * candidates.len().min(pass.ledger.changed.len()) + 32);
        for (place, (handle, slot)) in candidates.iter().copied().enumerate() {
            if place % AHEAD == 0 {
                fetch(
                    candidates[place..]
                        .iter()
                        .take(AHEAD)
                        .map(|it| briefs[it.1 as usize].mark.state),
                );
            }
            let (brief, start) = (&briefs[slot as usize], out.len());
            let own = due.next_if(|it| it.slot == slot);
            let keys = brief.mark.since(self.time);
            if own.is_none() && keys == 0 {
                continue;
            }
            out.number((handle - next + 1).into());
            let head = out.len();
            if own.is_none()
                && is_current
                && pass.rules.of(pass.world, || pass.ledger.entries[slot as usize].entity).is_none()
                && brief.put(out)
            {
                next = handle + 1;
                continue;
            }
            let record = own.copied().unwrap_or(Record {
                handle: Some(handle),
                slot,
                since: self.time,
                keys,
            });
            self.put_record(record, (pass.world, pass.rules, pass.ledger), out, &mut effects)?;
            match out.len() > head {
                true => next = handle + 1,
                false => out.truncate(start),
            }
            while let Some((key, has, mentions)) = effects.pop() {
                self.handles.set(handle, key, has);
                self.mention(slot, key, mentions);
            }
            self.clear_relinked(slot);
        }
        out.push(0);
        Ok(())
    }

    /// The lists of a new entity go whole, and it is an edit to each list of the others that has it.
    fn put_lists(&mut self, new: &[Slot], pass: &Pass<'_>, out: &mut Vec<u8>) {
        let (synced, entity) = (pass.rules.synced, |slot: Slot| {
            pass.ledger.entries[slot as usize].entity.expect("it is watched")
        });
        let (mut edits, mut whole) =
            (std::mem::take(&mut self.edits), std::mem::take(&mut self.reshaped));
        let graphs = Vec::from_iter(
            synced.lists.iter().map(|list| (list, Graph::of(pass.world, list.kind))),
        );
        for (list, graph) in graphs.iter().filter(|it| !it.1.is_empty()) {
            for slot in new.iter().copied() {
                for other in graph
                    .neighbours(entity(slot), list.side)
                    .map(slot_of)
                    .filter(|it| self.handles.get(*it).is_some())
                {
                    whole.insert(slot);
                    edits.insert((other, list.opposite, slot));
                }
            }
        }
        let mut owners =
            Vec::from_iter(whole.iter().filter_map(|slot| Some((self.handles.get(*slot)?, *slot))));
        owners.sort_unstable();
        let mut members = Vec::new();
        for ((handle, slot), (list, graph)) in
            owners.into_iter().flat_map(|it| graphs.iter().map(move |list| (it, list)))
        {
            members.extend(
                graph
                    .neighbours(entity(slot), list.side)
                    .filter_map(|it| self.handles.get(slot_of(it))),
            );
            if !members.is_empty() || self.handles.has(handle, list.key) {
                self.handles.set(handle, list.key, !members.is_empty());
                [list.key + 1, handle as usize, 2 * members.len()]
                    .into_iter()
                    .for_each(|number| out.count(number));
                members.drain(..).for_each(|member| out.number(member.into()));
            }
        }

        let mut own: Vec<(Handle, Key, Handle, u64)> = Vec::new();
        for (slot, key, other) in edits.into_iter().filter(|it| !whole.contains(&it.0)) {
            let (Some(handle), Some(member), list) =
                (self.handles.get(slot), self.handles.get(other), synced.list(key))
            else {
                continue;
            };
            let place = Graph::of(pass.world, list.kind)
                .after(entity(slot), list.side, entity(other))
                .map_or(OUT, |mut rest| {
                    rest.find_map(|it| self.handles.get(slot_of(it)))
                        .map_or(LAST, |next| u64::from(next) + 1)
                });
            own.push((handle, key, member, place));
        }
        own.sort_unstable();
        for list in own.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            self.handles.set(list[0].0, list[0].1, true);
            [list[0].1 + 1, list[0].0 as usize, 2 * list.len() + 1]
                .into_iter()
                .for_each(|number| out.count(number));
            list.iter().flat_map(|it| [it.2.into(), it.3]).for_each(|number| out.number(number));
        }
        out.push(0);
    }
}
