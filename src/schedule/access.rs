//! What a system uses, and so whether it is sound, and what it can run beside or be fused with.

#![forbid(unsafe_code)]

use std::any::{TypeId, type_name};

use super::ScheduleError;
use super::mailbox::Inbox;
use super::tray::Tray;
use super::upkeep::Upkeep;
use crate::World;
use crate::query::access::Access;
use crate::query::borrow::{Declared, Rival};
use crate::query::condition::{Condition, Fact, Name};
use crate::query::plan::condition_of;
use crate::query::{Filter, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Thing {
    /// With their versions.
    Values(Name),
    Bits(Name),
    /// The versions of every column.
    Versions,
    /// Or a type of event.
    Resource(TypeId),
}

/// One use of one thing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    thing: Thing,
    /// Empty for what only a filter names. Whatever conflicts with that has one.
    label: &'static str,
    writes: bool,
    /// Whether it is only of the chunk that the system is at.
    pub(super) own_rows: bool,
}

impl Use {
    /// The name of what the two can't use at once.
    pub(super) fn conflict(&self, other: &Use) -> Option<&'static str> {
        let (writer, other): (&Use, &Use) = if self.writes { (self, other) } else { (other, self) };
        let is_same: bool = writer.thing == other.thing
            || matches!((writer.thing, other.thing), (Thing::Values(_), Thing::Versions));
        (writer.writes && is_same).then_some(writer.label)
    }

    pub(super) fn is_resource(&self) -> bool {
        matches!(self.thing, Thing::Resource(_))
    }

    /// The component, if this is a term for the values of the system's own rows.
    pub(super) fn column(&self) -> Option<Name> {
        match self.thing {
            Thing::Values(name) if self.own_rows && !self.label.is_empty() => Some(name),
            _ => None,
        }
    }
}

/// The name of something that the two can't use at once. Few uses write, so it starts from those.
pub(super) fn first_conflict(first: &[Use], second: &[Use]) -> Option<&'static str> {
    [(first, second), (second, first)].into_iter().find_map(|(own, others)| {
        let mut writes = own.iter().filter(|it| it.writes);
        writes.find_map(|write| others.iter().find_map(|other| write.conflict(other)))
    })
}

/// One query of a system.
struct QueryUse {
    accesses: Vec<Access>,
    condition: Condition,
    uses: Vec<Use>,
    /// The bits and the versions of whatever it names, which a chunk of it can be asked for.
    named: Vec<Use>,
    own_rows: bool,
    /// It is false for a kernel's lookup.
    borrows: bool,
    rivals: Vec<Rival>,
}

/// What a system's parameters declare while the schedule is built.
pub struct Setup<'a> {
    pub(super) world: &'a mut World,
    pub(super) name: &'a str,
    pub(super) uses: Vec<Use>,
    queries: Vec<QueryUse>,
    /// The parameter that keeps it on one thread, if any does.
    pub(super) serial: Option<&'static str>,
    /// The parameter by which it records commands, if any does.
    pub(super) records: Option<&'static str>,
    pub(super) needs_cursor: bool,
    /// Whether it is a kernel that may go in the order of a spatial index.
    pub(super) is_routed: bool,
    pub(crate) indexes: Vec<Upkeep>,
    /// Where its errors go, if it returns any.
    pub(super) tray: Option<Tray>,
    pub(super) tally: &'a mut Tally,
}

/// What a system and its conditions have taken between them.
pub(super) struct Tally {
    /// That of their schedule.
    pub(super) lineage: usize,
    pub(super) streams: u64,
    /// Whether it runs in the presentation phase, or in a later one.
    pub(super) presents: bool,
    pub(super) inboxes: Vec<Box<dyn Inbox>>,
    /// The kind of each of those.
    kinds: Vec<TypeId>,
}

impl Tally {
    pub(super) fn new(lineage: usize) -> Tally {
        Tally { lineage, presents: false, streams: 0, inboxes: Vec::new(), kinds: Vec::new() }
    }
}

impl<'a> Setup<'a> {
    pub(super) fn new(world: &'a mut World, name: &'a str, tally: &'a mut Tally) -> Self {
        Setup {
            world,
            name,
            tally,
            uses: Vec::new(),
            queries: Vec::new(),
            serial: None,
            records: None,
            needs_cursor: false,
            is_routed: false,
            indexes: Vec::new(),
            tray: None,
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.name
    }

    fn refuse(&self, what: &str) -> ScheduleError {
        ScheduleError::Conflict { system: self.name.to_owned(), what: what.to_owned() }
    }

    /// The name of a new reader: the system's, with a number from its second reader of that kind on.
    pub(super) fn reader_name(&mut self, kind: TypeId) -> String {
        self.tally.kinds.push(kind);
        match self.tally.kinds.iter().filter(|other| **other == kind).count() {
            1 => self.name.to_owned(),
            number => format!("{}#{number}", self.name),
        }
    }

    /// Two buffers in one system would not be played in the order of recording.
    pub(super) fn record(&mut self, what: &'static str) -> Result<(), ScheduleError> {
        if self.records.replace(what) == Some(what) { Err(self.refuse(what)) } else { Ok(()) }
    }

    /// The resource `T`, which users know as `Shown`.
    pub(super) fn resource<T: 'static, Shown>(
        &mut self,
        writes: bool,
    ) -> Result<(), ScheduleError> {
        let new: Use = Use {
            thing: Thing::Resource(TypeId::of::<T>()),
            label: type_name::<Shown>(),
            writes,
            own_rows: false,
        };
        if let Some(what) = self.uses.iter().find_map(|old: &Use| old.conflict(&new)) {
            return Err(self.refuse(what));
        }
        self.uses.push(new);
        Ok(())
    }

    /// Declares a query, and returns its number. It is the system's own if `own_rows`.
    pub(super) fn query<Q: Terms, F: Filter>(
        &mut self,
        own_rows: bool,
    ) -> Result<usize, ScheduleError> {
        let number: usize = self.add_query(Q::all_accesses(), condition_of::<Q, F>(), own_rows)?;
        if Q::OF_CHUNK {
            let versions: Use = Use { thing: Thing::Versions, label: "", writes: false, own_rows };
            self.queries[number].uses.push(versions);
            self.uses.push(versions);
        }
        Q::prepare(self.world);
        Ok(number)
    }

    /// Declares a copy of what a condition names, which is made before the system runs. So the system itself may
    /// write that.
    pub(crate) fn copies(&mut self, condition: &Condition) {
        let names = condition.leaves().into_iter().filter_map(Fact::name);
        let things = names.flat_map(|name| [Thing::Bits(name), Thing::Values(name)]);
        self.uses.extend(things.map(|thing| Use {
            thing,
            label: "",
            writes: false,
            own_rows: false,
        }));
    }

    /// Declares a kernel's lookup.
    pub(super) fn lookup(
        &mut self,
        accesses: Vec<Access>,
        condition: Condition,
    ) -> Result<(), ScheduleError> {
        let number: usize = self.add_query(accesses, condition, false)?;
        self.queries[number].borrows = false;
        Ok(())
    }

    fn add_query(
        &mut self,
        mut accesses: Vec<Access>,
        condition: Condition,
        own_rows: bool,
    ) -> Result<usize, ScheduleError> {
        if let Some(access) = Access::first_alias(&accesses) {
            return Err(self.refuse(access.label));
        }
        // No filter says which entities a remote term reads, so it counts as a query of its own.
        for access in accesses.extract_if(.., |access: &mut Access| access.remote) {
            let condition: Condition = Condition::with(access.name);
            self.add_query(vec![Access { remote: false, ..access }], condition, false)?;
        }
        let (mut uses, mut named): (Vec<Use>, Vec<Use>) = (Vec::new(), Vec::new());
        for &Access { name, label, bits, writes, .. } in &accesses {
            // An optional term reads the bits, and a switch marks the values as changed.
            uses.push(Use { thing: Thing::Bits(name), label, writes: writes && bits, own_rows });
            uses.extend((writes || !bits).then_some(Use {
                thing: Thing::Values(name),
                label,
                writes,
                own_rows,
            }));
            if writes && !own_rows {
                self.serial = Some("a query that writes");
            }
        }
        for fact in condition.leaves() {
            self.needs_cursor |= fact.needs_cursor();

            for thing in fact
                .name()
                .into_iter()
                .flat_map(|name: Name| [Thing::Bits(name), Thing::Values(name)])
            {
                named.push(Use { thing, label: "", writes: false, own_rows });
            }
            let thing: Thing = match fact {
                Fact::Enabled(name) => Thing::Bits(name),
                Fact::Changed(name) | Fact::Added(name) | Fact::Switched(name) => {
                    Thing::Values(name)
                }
                Fact::Present(_) | Fact::RowsChanged | Fact::Related(..) => continue,
            };
            uses.push(Use { thing, label: "", writes: false, own_rows });
        }
        self.uses.extend(uses.iter().chain(&named));
        self.queries.push(QueryUse {
            accesses,
            condition,
            uses,
            named,
            own_rows,
            borrows: true,
            rivals: Vec::new(),
        });
        Ok(self.queries.len() - 1)
    }

    /// Checks that the queries can't alias, once all are declared.
    ///
    /// A plain function uses its queries in an order of its own, so only their terms matter. The rows
    /// of any other system come in no fixed order, so a second query may see nothing that it writes.
    pub(super) fn check_queries(&mut self) -> Result<(), ScheduleError> {
        let all = self.queries.iter().flat_map(|query: &QueryUse| &query.accesses);
        let switched: Vec<Name> = all
            .filter(|access: &&Access| access.bits && access.writes)
            .map(|access: &Access| access.name)
            .collect();
        for second in 0..self.queries.len() {
            (0..second).try_for_each(|first: usize| self.check_pair(first, second, &switched))?;
        }
        Ok(())
    }

    fn check_pair(
        &mut self,
        first: usize,
        second: usize,
        switched: &[Name],
    ) -> Result<(), ScheduleError> {
        let (a, b): (&QueryUse, &QueryUse) = (&self.queries[first], &self.queries[second]);
        let seen: Option<&'static str> = first_conflict(&a.uses, &b.uses);
        let can_ask = |one: &QueryUse, other: &QueryUse| {
            one.borrows && first_conflict(&one.named, &other.uses).is_some()
        };
        if seen.is_none() && !can_ask(a, b) && !can_ask(b, a) {
            return Ok(());
        }
        let aliased = |one: &&Access| b.accesses.iter().any(|other: &Access| one.aliases(other));
        let shared: Option<&'static str> = match a.own_rows || b.own_rows {
            true => seen,
            false => a.accesses.iter().find(aliased).map(|access: &Access| access.label),
        };
        let overlaps: bool = a.condition.overlaps(&b.condition, switched);
        if overlaps && let Some(what) = shared {
            return Err(self.refuse(what));
        }
        for (own, other) in [(first, second), (second, first)] {
            let QueryUse { condition, borrows, .. }: &QueryUse = &self.queries[other];
            // A kernel's lookup only copies, which its own blocks don't mind, but a slice would.
            let aliases: bool = shared.is_some() && (*borrows || !self.queries[own].own_rows);
            let rival: Rival = Rival { condition: condition.clone(), aliases };
            self.queries[own].rivals.push(rival);
        }
        Ok(())
    }

    /// The queries have been checked.
    pub(super) fn declared(&self, query: usize) -> Declared {
        let QueryUse { condition, rivals, .. }: &QueryUse = &self.queries[query];
        Declared { facts: condition.leaves(), rivals: rivals.clone() }
    }

    /// What it writes or records, if anything.
    pub(super) fn first_effect(&self) -> Option<&'static str> {
        self.uses.iter().find(|one: &&Use| one.writes).map(|one: &Use| one.label).or(self.records)
    }
}
