//! A world's tables, and the order in which they iterate: that in which they last became non-empty.
//!
//! That order is a linked list of the non-empty tables. Each gets a fresh stamp on joining it, so a
//! cache can tell what it has seen, and an empty table costs a query nothing. A table's id never
//! shows: shrinking renumbers them.

#![forbid(unsafe_code)]

use std::iter;
use std::ops::{Index, IndexMut};

use super::column::Member;
use super::{Config, Map, Table};

pub(crate) type TableId = u32;

#[derive(Clone, Copy, Default)]
struct Link {
    /// 0 while the table is empty.
    stamp: u64,
    previous: Option<TableId>,
    next: Option<TableId>,
}

#[derive(Default)]
pub(crate) struct Tables {
    pub(super) all: Vec<Table>,
    links: Vec<Link>,
    ids: Map<Box<[Member]>, TableId>,
    first: Option<TableId>,
    last: Option<TableId>,
    epoch: u64,
    reset: u64,
}

impl Tables {
    /// Grows whenever the list changes. No stamp is greater.
    #[inline]
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    /// The epoch before which whatever was worked out about a table is void.
    pub(crate) fn reset(&self) -> u64 {
        self.reset
    }

    /// Voids it.
    pub(super) fn start_over(&mut self) {
        self.epoch += 1;
        self.reset = self.epoch;
    }

    /// The stamp of the table with this id, or 0 if it is empty or gone.
    #[inline]
    pub(crate) fn stamp(&self, id: TableId) -> u64 {
        self.links.get(id as usize).map_or(0, |link: &Link| link.stamp)
    }

    /// The non-empty tables that joined the list after `epoch`, in order.
    pub(crate) fn since(&self, epoch: u64) -> impl Iterator<Item = TableId> {
        let backward =
            iter::successors(self.last, |id: &TableId| self.links[*id as usize].previous);
        let first: Option<TableId> = match epoch {
            0 => self.first,
            _ => backward.take_while(|id: &TableId| self.stamp(*id) > epoch).last(),
        };
        iter::successors(first, |id: &TableId| self.links[*id as usize].next)
    }

    /// The non-empty tables, in order.
    pub(crate) fn occupied(&self) -> impl Iterator<Item = &Table> {
        self.since(0).map(|id: TableId| &self[id])
    }

    /// All of them, by id.
    #[inline(always)]
    pub(crate) fn as_slice(&self) -> &[Table] {
        &self.all
    }

    pub(crate) fn empty(&self) -> impl Iterator<Item = &Table> {
        self.all.iter().filter(|table: &&Table| table.is_empty())
    }

    /// The table with just these members, which may come in any order. Of two for one component,
    /// the first counts.
    pub(super) fn find_or_add(&mut self, mut members: Vec<Member>, config: &Config) -> TableId {
        members.sort_by_key(|member: &Member| member.info.id());
        members.dedup_by_key(|member: &mut Member| member.info.id());
        match self.ids.get(&members[..]) {
            Some(id) => *id,
            None => self.add(Table::new(members, config)),
        }
    }

    fn add(&mut self, mut table: Table) -> TableId {
        let id: TableId = self.all.len() as TableId;
        table.id = id;
        self.ids.insert(table.members().collect(), id);
        self.all.push(table);
        self.links.push(Link::default());
        id
    }

    /// Must follow every change that may have filled an empty table, or emptied one.
    #[inline]
    pub(super) fn resized(&mut self, id: TableId) {
        if self[id].is_empty() != (self.links[id as usize].stamp == 0) {
            self.toggle(id);
        }
    }

    /// `order` has each table that is not empty, whatever the list says.
    pub(super) fn reorder(&mut self, order: &[TableId]) {
        let listed: Vec<TableId> = self.since(0).collect();
        let same: usize =
            listed.iter().zip(order).take_while(|(a, b): &(&TableId, &TableId)| a == b).count();
        listed[same..].iter().chain(&order[same..]).for_each(|id: &TableId| self.toggle(*id));
    }

    #[inline(never)]
    fn toggle(&mut self, id: TableId) {
        self.epoch += 1;
        let link: Link = self.links[id as usize];
        if link.stamp == 0 {
            self.links[id as usize].stamp = self.epoch;
            self.join(self.last, Some(id));
            self.join(Some(id), None);
        } else {
            self.links[id as usize] = Link::default();
            self.join(link.previous, link.next);
        }
    }

    /// Makes two tables neighbours, where `None` is an end of the list.
    fn join(&mut self, previous: Option<TableId>, next: Option<TableId>) {
        match previous {
            Some(id) => self.links[id as usize].next = next,
            None => self.first = next,
        }
        match next {
            Some(id) => self.links[id as usize].previous = previous,
            None => self.last = previous,
        }
    }

    /// Forgets the empty tables, which must have no slabs, and returns the new id for each old one.
    /// The others keep their order and get fresh stamps.
    pub(super) fn drop_empty(&mut self) -> Vec<TableId> {
        let order: Vec<TableId> = self.since(0).collect();
        let fresh: Tables =
            Tables { epoch: self.epoch + 1, reset: self.epoch + 1, ..Tables::default() };
        let mut old: Vec<Option<Table>> =
            std::mem::replace(self, fresh).all.into_iter().map(Some).collect();
        let mut new_ids: Vec<TableId> = vec![TableId::MAX; old.len()];
        for id in order {
            let new_id: TableId =
                self.add(old[id as usize].take().expect("a table is listed once"));
            self.resized(new_id);
            new_ids[id as usize] = new_id;
        }
        new_ids
    }
}

impl Index<TableId> for Tables {
    type Output = Table;

    #[inline]
    fn index(&self, id: TableId) -> &Table {
        &self.all[id as usize]
    }
}

impl IndexMut<TableId> for Tables {
    #[inline]
    fn index_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.all[id as usize]
    }
}
