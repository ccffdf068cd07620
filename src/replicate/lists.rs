//! Changing a viewer's copy of a list of edges. Each returns the place up to which the members that stay are as they
//! were, unless nothing has changed.

use std::collections::{HashMap, HashSet};

use super::slots::Handle;
use super::tick::{LAST, OUT};
use crate::save::error::Problem;

/// A member, and where it goes.
pub(super) type Edit = (Handle, u64);

pub(super) fn replace(list: &mut Vec<Handle>, new: Vec<Handle>) -> Option<usize> {
    (std::mem::replace(list, new) != *list).then_some(0)
}

/// Each member that is put in goes just before its successor, which may be put in too.
pub(super) fn edit(list: &mut Vec<Handle>, mut edits: Vec<Edit>) -> Result<Option<usize>, Problem> {
    edits.sort_unstable();
    let place_of = |member: Handle| {
        edits.binary_search_by_key(&member, |it| it.0).ok().map(|index| edits[index].1)
    };
    let placed = edits.iter().filter(|it| it.1 != OUT);
    let mut before = HashMap::<u64, Handle>::from_iter(placed.clone().map(|it| (it.1, it.0)));
    let (mut new, is_sound) =
        (Vec::with_capacity(list.len() + before.len()), before.len() == placed.count());
    let anchors = HashSet::<u64>::from_iter(before.keys().copied().filter(|it| *it != LAST));
    let mut put_before = |mut place: u64, new: &mut Vec<Handle>| {
        let start = new.len();
        while let Some(member) = before.remove(&place) {
            new.push(member);
            place = u64::from(member) + 1;
        }
        new[start..].reverse();
    };
    for member in list.iter().copied().filter(|it| place_of(*it).is_none()) {
        if !anchors.is_empty() && anchors.contains(&(u64::from(member) + 1)) {
            put_before(u64::from(member) + 1, &mut new);
        }
        new.push(member);
    }
    put_before(LAST, &mut new);
    if !is_sound || !before.is_empty() || edits.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        return Err(Problem::new("the edits of a list don't fit it"));
    }
    let kept = list.iter().filter(|it| place_of(**it) != Some(OUT));
    let from = kept.zip(&new).take_while(|(old, new)| old == new).count();
    Ok(replace(list, new).and(Some(from)))
}
