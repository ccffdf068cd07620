//! Puts systems and sync points in one order: as declared, but for `before` and `after`.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::fmt::Write;

use super::ScheduleError;
use super::naming::Other;
use super::system::Head;
use crate::base::Map;

/// What the order needs to know of a system, a sync point or one end of a group.
pub(super) struct Entry<'a> {
    pub(super) name: &'a str,
    /// All of one section come before all of the next. The entries are sorted by it.
    pub(super) section: usize,
    pub(super) head: Option<&'a Head>,
    pub(super) role: Role,
}

/// A group's members are listed between its two ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Single,
    Opens,
    Closes,
}

pub(super) struct Order {
    /// The entries, by their indices.
    pub(super) sequence: Vec<usize>,
    /// For each entry, those that were said to come before it.
    pub(super) earlier: Vec<Vec<usize>>,
    /// For each entry, why it is where it is, for people.
    pub(super) reasons: Vec<String>,
}

/// How the entries refer to one another.
struct Directory<'a> {
    entries: &'a [Entry<'a>],
    by_name: Map<&'a str, usize>,
    by_function: Map<TypeId, Vec<usize>>,
    /// For each entry, the start of the group that it is in, or that it closes.
    group: Vec<Option<usize>>,
    /// For each entry, the end of the group that it opens, or else itself.
    last: Vec<usize>,
}

impl<'a> Directory<'a> {
    fn new(entries: &'a [Entry<'a>]) -> Result<Self, ScheduleError> {
        let (by_name, by_function, last) =
            (Map::default(), Map::default(), (0..entries.len()).collect());
        let (mut this, mut open) =
            (Directory { entries, by_name, by_function, group: Vec::new(), last }, Vec::new());
        for (index, entry) in entries.iter().enumerate() {
            this.group.push(open.last().copied());
            if entry.role == Role::Closes {
                this.last[open.pop().expect("it was opened")] = index;
                continue;
            }
            open.extend((entry.role == Role::Opens).then_some(index));
            if this.by_name.insert(entry.name, index).is_some() {
                return Err(ScheduleError::DuplicateName(entry.name.to_owned()));
            }
            if let Some(function) = entry.head.and_then(|head| head.function) {
                this.by_function.entry(function).or_default().push(index);
            }
        }
        Ok(this)
    }

    fn find(&self, by: &Entry<'_>, other: &Other) -> Result<&[usize], ScheduleError> {
        let found = match other {
            Other::Function(function, _) => self.by_function.get(function).map(Vec::as_slice),
            Other::Named(name) => {
                let own = by
                    .head
                    .and_then(|head| self.by_name.get(&*format!("{}::{name}", head.plugin?)));
                own.or_else(|| self.by_name.get(&**name)).map(std::slice::from_ref)
            }
        };
        found.ok_or_else(|| ScheduleError::UnknownName {
            by: by.name.to_owned(),
            name: other.to_string(),
        })
    }

    fn earlier(&self) -> Result<Vec<Vec<usize>>, ScheduleError> {
        let mut earlier = vec![Vec::new(); self.entries.len()];
        for (index, entry) in self.entries.iter().enumerate() {
            if let Some(group) = self.group[index] {
                earlier[index].push(group);
                earlier[self.last[group]]
                    .extend((entry.role != Role::Closes).then_some(self.last[index]));
            }
            let Some(head) = entry.head else { continue };
            for other in &head.after {
                earlier[index].extend(self.find(entry, other)?.iter().map(|it| self.last[*it]));
            }
            for other in &head.before {
                self.find(entry, other)?.iter().for_each(|it| earlier[*it].push(self.last[index]));
            }
        }
        earlier.iter_mut().for_each(|list| list.sort_unstable());
        Ok(earlier)
    }

    /// Adds that the members of a tuple or a set, and the sets of one place, keep their order wherever they can.
    fn keep_lists(&self, mut earlier: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
        // For each group and section, its last member and its last group so far.
        let mut lasts: Map<_, [Option<usize>; 2]> = Map::default();
        for (index, entry) in self.entries.iter().enumerate().filter(|it| it.1.role != Role::Closes)
        {
            let [member, group] = lasts.entry((self.group[index], entry.section)).or_default();
            let before = [
                member
                    .replace(self.last[index])
                    .filter(|_| entry.head.is_some_and(|head| head.continues)),
                (entry.role == Role::Opens).then(|| group.replace(self.last[index])).flatten(),
            ];
            for other in before.into_iter().flatten() {
                if !follows(&earlier, other, index) {
                    earlier[index].push(other);
                }
            }
            earlier[index].sort_unstable();
        }
        earlier
    }

    /// The end of a group goes by the group's name.
    fn name(&self, index: usize) -> &'a str {
        let start = self.group[index].filter(|_| self.entries[index].role == Role::Closes);
        self.entries[start.unwrap_or(index)].name
    }

    /// Each of the path must come after the next.
    fn cycle(&self, path: &[usize]) -> ScheduleError {
        let mut systems =
            Vec::from_iter(path.iter().rev().map(|index| self.name(*index).to_owned()));
        systems.dedup();
        if systems.len() > 1 && systems.first() == systems.last() {
            systems.pop();
        }
        ScheduleError::Cycle { systems }
    }

    /// `waiting` are the entries that it is placed for.
    fn reason(&self, index: usize, waiting: &[usize]) -> String {
        let Some(at) = self.entries[index].head.and_then(|head| head.added_at) else {
            return String::new();
        };
        let mut reason = format!("added at {}:{}", at.file(), at.line());
        for group in std::iter::successors(self.group[index], |it| self.group[*it]) {
            _ = write!(reason, ", in `{}`", self.name(group));
        }
        if let Some(later) = waiting.iter().rfind(|it| self.entries[**it].role != Role::Closes) {
            _ = write!(reason, ", and brought forward to come before `{}`", self.name(*later));
        }
        reason
    }
}

/// Whether `later` has to come after `first`, however indirectly.
fn follows(earlier: &[Vec<usize>], later: usize, first: usize) -> bool {
    let (mut seen, mut open) = (vec![false; earlier.len()], vec![later]);
    while let Some(entry) = open.pop() {
        open.extend(earlier[entry].iter().filter(|it| !std::mem::replace(&mut seen[**it], true)));
    }
    seen[first]
}

/// An entry that must come before another is brought forward to just before that one.
pub(super) fn order(entries: &[Entry<'_>]) -> Result<Order, ScheduleError> {
    let directory = Directory::new(entries)?;
    let said = directory.earlier()?;
    let earlier = directory.keep_lists(said.clone());
    let (mut sequence, mut placed) = (Vec::new(), vec![false; entries.len()]);
    let mut reasons = vec![String::new(); entries.len()];
    for start in 0..entries.len() {
        // Each must come after the next.
        let mut path = vec![start];
        while let Some(&last) = path.last().filter(|_| !placed[start]) {
            match earlier[last].iter().find(|other| !placed[**other]) {
                None => {
                    placed[last] = true;
                    sequence.extend(path.pop());
                    reasons[last] = directory.reason(last, &path);
                }
                Some(&other) if entries[other].section > entries[last].section => {
                    return Err(directory.cycle(&[last, other]));
                }
                Some(other) => match path.iter().position(|index| index == other) {
                    Some(first) => return Err(directory.cycle(&path[first..])),
                    None => path.push(*other),
                },
            }
        }
    }
    Ok(Order { sequence, earlier: said, reasons })
}
