//! A viewer's own copy of what it has been sent, and reading a tick into that.
//!
//! A tick has only what differs from it. And since the viewer's game may change its world, joining again puts that right
//! from here.

use std::collections::{HashMap, HashSet};

use super::NetError;
use super::lists::{self, Edit};
use super::patch;
use super::payload::take_id;
use super::slots::{Handle, WORLD};
use super::synced::{Key, Part, Synced};
use super::tick::{FIELDS, PATCH, RELINK, REMOVED, SWITCH, VALUE};
use crate::StableId;
use crate::save::allowance::spend;
use crate::save::codec::PACKED;
use crate::save::error::Problem;
use crate::save::wire::Input;

/// About what the lists and maps of a viewer take for an entity of a tick, and for a part.
const ENTITY_BYTES: usize = 320;
const PART_BYTES: usize = 128;

#[derive(Default)]
pub(super) struct Value {
    pub(super) key: Key,
    pub(super) enabled: bool,
    pub(super) references: Box<[Option<StableId>]>,
    pub(super) bytes: Box<[u8]>,
}

pub(super) struct Entry {
    pub(super) id: StableId,
    pub(super) values: Vec<Value>,
    pub(super) lists: Vec<(Key, Vec<Handle>)>,
}

/// What a tick has done to a part.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Touch {
    /// It is new, different or gone. A list is as it was up to this place, but for members that have left.
    From(usize),
    Switched,
}

#[derive(Default)]
pub(super) struct News {
    /// Those that have gone. Some may have come again.
    pub(super) gone: Vec<StableId>,
    /// Those that are new, so that they take the place of all that the world has under their ids.
    pub(super) whole: Vec<Handle>,
    pub(super) touched: Vec<(Handle, Key, Touch)>,
}

/// After an error, only its ids are of any use.
#[derive(Default)]
pub(super) struct Held {
    /// By handle.
    pub(super) entries: Vec<Option<Entry>>,
    /// Each entity of the world that came from the host, with whether it has a handle.
    pub(super) ids: HashMap<StableId, bool>,
}

impl Entry {
    fn new(id: StableId) -> Entry {
        Entry { id, values: Vec::new(), lists: Vec::new() }
    }

    pub(super) fn value(&self, key: Key) -> Option<&Value> {
        self.values.iter().find(|it| it.key == key)
    }

    pub(super) fn list(&self, key: Key) -> &[Handle] {
        self.lists.iter().find(|it| it.0 == key).map_or(&[], |it| &it.1)
    }

    fn list_mut(&mut self, key: Key) -> &mut Vec<Handle> {
        let place = self.lists.iter().position(|it| it.0 == key).unwrap_or_else(|| {
            self.lists.reserve_exact(1);
            self.lists.push((key, Vec::new()));
            self.lists.len() - 1
        });
        &mut self.lists[place].1
    }
}

fn unknown(handle: u64) -> Problem {
    Problem::new(format_args!("the entity {handle} was never sent"))
}

impl Held {
    /// Forgets all but which entities came from a host.
    pub(super) fn start_again(&mut self) {
        self.entries = vec![Some(Entry::new(StableId::from_bits(0)))];
        self.ids.values_mut().for_each(|has_handle| *has_handle = false);
    }

    pub(super) fn entry(&self, handle: Handle) -> Option<&Entry> {
        self.entries.get(handle as usize)?.as_ref()
    }

    /// The handle of an entity that it has.
    fn entity(&self, number: u64) -> Result<Handle, Problem> {
        let handle =
            Handle::try_from(number).ok().filter(|it| *it != WORLD && self.entry(*it).is_some());
        handle.ok_or_else(|| unknown(number))
    }

    fn entry_mut(&mut self, handle: Handle) -> &mut Entry {
        self.entries[handle as usize].as_mut().expect("it has been checked")
    }

    /// Reads all of a tick after its head. Patches may make `room` bytes.
    pub(super) fn take(
        &mut self,
        mut input: Input<'_>,
        synced: &Synced,
        mut room: usize,
    ) -> Result<News, NetError> {
        let mut news = News::default();
        self.take_gone(&mut input, synced, &mut news)?;
        for _ in 0..input.count(17, "entities")? {
            spend(ENTITY_BYTES)?;
            let (handle, id) =
                (input.index(self.entries.len() + 1, "entity")?, take_id(&mut input)?);
            self.entries.resize_with(self.entries.len().max(handle + 1), || None);
            if self.entries[handle].replace(Entry::new(id)).is_some()
                || self.ids.insert(id, true) == Some(true)
            {
                return Err(Problem::new(format_args!("the entity {id} is there twice")).into());
            }
            news.whole.push(handle as Handle);
        }
        let mut next: u64 = 0;
        while let Some(gap) = input.number()?.checked_sub(1) {
            let number = next.saturating_add(gap);
            let handle = if number == 0 { WORLD } else { self.entity(number)? };
            let (mut least, mut more) = (0, true);
            while more {
                spend(PART_BYTES)?;
                let both = input.index(2 * synced.parts.len(), "part")?;
                let key = both / 2;
                let sort = if handle == WORLD { &synced.resources } else { &synced.components };
                if key < least || sort.binary_search(&key).is_err() {
                    return Err(Problem::new("such a part can't be here")
                        .inside(&synced.parts[key].0)
                        .into());
                }
                news.touched.push((
                    handle,
                    key,
                    self.take_part(&mut input, (handle, key), synced, &mut room)?,
                ));
                (least, more) = (key + 1, both % 2 == 1);
            }
            next = number + 1;
        }
        self.take_lists(&mut input, synced, &mut news)?;
        input.end()?;
        Ok(news)
    }

    /// They also leave each list that has them.
    fn take_gone(
        &mut self,
        input: &mut Input<'_>,
        synced: &Synced,
        news: &mut News,
    ) -> Result<(), Problem> {
        let (mut next, mut others) = (0_u64, HashSet::new());
        for _ in 0..input.count(1, "entities")? {
            spend(4 * size_of::<StableId>())?;
            let handle = self.entity(next.saturating_add(input.number()?))?;
            let Entry { id, lists, .. } =
                self.entries[handle as usize].take().expect("it has been checked");
            for (key, members) in lists {
                others
                    .extend(members.into_iter().map(|member| (member, synced.list(key).opposite)));
            }
            self.ids.insert(id, false);
            news.gone.push(id);
            next = u64::from(handle) + 1;
        }
        for (handle, key) in
            others.into_iter().filter(|it| self.entry(it.0).is_some()).collect::<Vec<_>>()
        {
            let mut members = std::mem::take(self.entry_mut(handle).list_mut(key));
            members.retain(|member| self.entry(*member).is_some());
            news.touched.push((handle, key, Touch::From(usize::MAX)));
            *self.entry_mut(handle).list_mut(key) = members;
        }
        Ok(())
    }

    fn take_part(
        &mut self,
        input: &mut Input<'_>,
        (handle, key): (Handle, Key),
        synced: &Synced,
        room: &mut usize,
    ) -> Result<Touch, NetError> {
        let (code, enabled) = input.number().map(|both| (both / 2, both % 2 == 0))?;
        let mut references = Vec::new();
        if matches!(code, RELINK | VALUE | PATCH) {
            let count = input.count(1, "references")?;
            spend(count.saturating_mul(size_of::<Option<StableId>>()))?;
            for _ in 0..count {
                let handle = Some(input.number()?)
                    .filter(|it| *it != 0)
                    .map(|it| self.entity(it))
                    .transpose()?;
                references.push(handle.and_then(|it| Some(self.entry(it)?.id)));
            }
        }
        let values = &mut self.entry_mut(handle).values;
        let (place, is_new) = values
            .iter()
            .position(|it| it.key == key)
            .map_or((values.len(), true), |it| (it, false));
        if is_new {
            values.reserve_exact(1);
            values.push(Value { key, ..Value::default() });
        }
        let value = &mut values[place];
        value.enabled = enabled;
        let layout = synced.layouts[key].as_ref();
        match (code, layout.zip(code.checked_sub(FIELDS).and_then(|mask| u16::try_from(mask).ok())))
        {
            (SWITCH, _) if !is_new && handle != WORLD => return Ok(Touch::Switched),
            (REMOVED, _) => {
                values.swap_remove(place);
                return Ok(Touch::From(0));
            }
            (RELINK, _) if !is_new => {}
            (VALUE, _) => {
                let bytes = input.counted()?;
                spend(bytes.len())?;
                value.bytes = bytes.into();
            }
            (PATCH, _) if !is_new => value.bytes = patch::apply(&value.bytes, input, room)?.into(),
            (_, Some((layout, mask)))
                if mask == layout.all || value.bytes.len() == 1 + layout.size =>
            {
                if value.bytes.len() != 1 + layout.size {
                    value.bytes = vec![0; 1 + layout.size].into();
                }
                value.bytes[0] = PACKED;
                layout.take(input, mask, &mut value.bytes[1..])?;
            }
            _ => {
                return Err(
                    Problem::new(format_args!("a part can't have the code {code} here")).into()
                );
            }
        }
        value.references = references.into();
        Ok(Touch::From(0))
    }

    fn take_lists(
        &mut self,
        input: &mut Input<'_>,
        synced: &Synced,
        news: &mut News,
    ) -> Result<(), Problem> {
        let mut listed = HashSet::new();
        while let Some(key) = input.index(synced.parts.len() + 1, "part")?.checked_sub(1) {
            let handle = self.entity(input.number()?)?;
            if !matches!(synced.parts[key].1, Part::Edges(..)) || !listed.insert((handle, key)) {
                return Err(Problem::new("such a list can't be here").inside(&synced.parts[key].0));
            }
            let both = input.index(2 * input.0.len() + 2, "member")?;
            spend(PART_BYTES + both / 2 * size_of::<Edit>())?;
            let from = if both % 2 == 0 {
                let members = (0..both / 2)
                    .map(|_| self.entity(input.number()?))
                    .collect::<Result<_, _>>()?;
                lists::replace(self.entry_mut(handle).list_mut(key), members)
            } else {
                let edits =
                    (0..both / 2).map(|_| Ok((self.entity(input.number()?)?, input.number()?)));
                let edits = edits.collect::<Result<_, Problem>>()?;
                lists::edit(self.entry_mut(handle).list_mut(key), edits)?
            };
            news.touched.extend(from.map(|from| (handle, key, Touch::From(from))));
        }
        Ok(())
    }
}
