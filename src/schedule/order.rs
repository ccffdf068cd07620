//! Puts systems and sync points in one order: as declared, but for `before` and `after`.

#![forbid(unsafe_code)]

use super::{Label, ScheduleError};
use crate::base::Map;

/// What the order needs to know of a system or a sync point.
pub(super) struct Entry<'a> {
    pub(super) name: &'a Label,
    /// All of one section come before all of the next. The entries are sorted by it.
    pub(super) section: usize,
    pub(super) before: &'a [Label],
    pub(super) after: &'a [Label],
}

pub(super) struct Order {
    /// The entries, by their indices.
    pub(super) sequence: Vec<usize>,
    /// For each entry, those that were said to come before it.
    pub(super) earlier: Vec<Vec<usize>>,
}

/// An entry that must come before another is brought forward to just before that one.
pub(super) fn order(entries: &[Entry<'_>]) -> Result<Order, ScheduleError> {
    let mut indices: Map<&str, usize> = Map::default();
    for (index, entry) in entries.iter().enumerate() {
        if indices.insert(entry.name, index).is_some() {
            return Err(ScheduleError::DuplicateName(entry.name.to_string()));
        }
    }
    let mut earlier: Vec<Vec<usize>> = vec![Vec::new(); entries.len()];
    for (index, entry) in entries.iter().enumerate() {
        let find = |name: &Label| -> Result<usize, ScheduleError> {
            let unknown = || ScheduleError::UnknownName {
                by: entry.name.to_string(),
                name: name.to_string(),
            };
            indices.get(&**name).copied().ok_or_else(unknown)
        };
        for name in entry.after {
            earlier[index].push(find(name)?);
        }
        for name in entry.before {
            earlier[find(name)?].push(index);
        }
    }
    earlier.iter_mut().for_each(|list: &mut Vec<usize>| list.sort_unstable());

    let cycle = |path: &[usize]| -> ScheduleError {
        ScheduleError::Cycle {
            systems: path
                .iter()
                .rev()
                .map(|index: &usize| entries[*index].name.to_string())
                .collect(),
        }
    };
    let (mut sequence, mut placed): (Vec<usize>, Vec<bool>) =
        (Vec::new(), vec![false; entries.len()]);
    for start in 0..entries.len() {
        // Each must come after the next.
        let mut path: Vec<usize> = vec![start];
        while let Some(&last) = path.last().filter(|_: &&usize| !placed[start]) {
            match earlier[last].iter().find(|other: &&usize| !placed[**other]) {
                None => {
                    placed[last] = true;
                    sequence.extend(path.pop());
                }
                Some(&other) if entries[other].section > entries[last].section => {
                    return Err(cycle(&[last, other]));
                }
                Some(other) => match path.iter().position(|index: &usize| index == other) {
                    Some(first) => return Err(cycle(&path[first..])),
                    None => path.push(*other),
                },
            }
        }
    }
    Ok(Order { sequence, earlier })
}
