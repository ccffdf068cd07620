//! Reads a value, and finds the fields of its tree that its type doesn't know.
//!
//! Where serde reads ahead it hides the fields' names. There such a field is not written again, and giving
//! it twice is no error, as it is for any field that is read.

use std::cell::{Cell, LazyCell};
use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::read::{Stranger, Strangers};
use super::write::{Fields, fields_of};
use super::{MOST_DEPTH, Node, Reading, Value};
use crate::save::error::Problem;
use crate::save::ids::unreplaced;

/// Each costs a reading of the whole value.
const MOST_SUSPECTS: usize = 64;

/// For each key that is not written again, the index of each member or entry on the way to it.
type Suspects = BTreeMap<String, Vec<usize>>;

impl Node {
    /// A field that `T` neither reads nor writes is an error, unless those are skipped.
    pub(crate) fn read<T: Serialize + DeserializeOwned>(
        &self,
        reading: &Reading,
    ) -> Result<T, Problem> {
        let strangers: Strangers = Strangers::default();
        let has_read_ahead = Cell::new(false);
        let value: T = self.read_with(reading, &strangers, &has_read_ahead)?;
        // What loads must save again. Options and newtypes are levels that the tree doesn't show.
        if !strangers.borrow().is_empty() || self.is_deeper_than(MOST_DEPTH / 8) {
            let written: Fields =
                unreplaced(|| fields_of(&value)).map_err(|problem| problem.on_line(self.line))?;
            judge(strangers.take(), &written, reading)?;
        }
        // These are no error, since a field that is written but never read looks the same.
        if let Some(skipped) = reading.skipped.as_ref().filter(|_| has_read_ahead.get()) {
            skipped.borrow_mut().extend(ignored_keys(self, &value, reading.compact));
        }
        Ok(value)
    }

    fn is_deeper_than(&self, levels: usize) -> bool {
        let is_deep = |inner: &Node| levels == 0 || inner.is_deeper_than(levels - 1);
        match &self.value {
            Value::List(members) => members.iter().any(is_deep),
            Value::Map(entries) => {
                entries.iter().any(|(key, value): &(Node, Node)| is_deep(key) || is_deep(value))
            }
            Value::Some(inner) => is_deep(inner),
            _ => false,
        }
    }
}

/// Refuses or reports each field that is not among those `written`.
fn judge(strangers: Vec<Stranger>, written: &Fields, reading: &Reading) -> Result<(), Problem> {
    for Stranger { owner, key, problem } in strangers {
        if written.contains(&(&*owner, &*key)) {
            continue;
        }
        let Some(skipped) = reading.skipped.as_ref().filter(|_| reading.skips_unknown) else {
            return Err(problem);
        };
        skipped.borrow_mut().insert(key);
    }
    Ok(())
}

/// The keys of `node` that had no part in `value`, which was read from it.
fn ignored_keys<T: Serialize + DeserializeOwned>(
    node: &Node,
    value: &T,
    compact: bool,
) -> Vec<String> {
    let reading = Reading { compact, ..Reading::default() };
    let rewrite = |node: &Node| Node::settled(&node.read_part::<T>(&reading).ok()?).ok();
    find_ignored(node, &|| Node::of(value), &rewrite)
}

/// `write` gives the tree of the value, and `rewrite` that of the value that is read from a tree.
fn find_ignored(
    node: &Node,
    write: &dyn Fn() -> Result<Node, Problem>,
    rewrite: &dyn Fn(&Node) -> Option<Node>,
) -> Vec<String> {
    unreplaced(|| {
        if write().is_ok_and(|written| suspects(node, &written).is_empty()) {
            return Vec::new();
        }
        // Keys of the value may be ids that a load has replaced.
        let Some(written) = rewrite(node) else { return Vec::new() };
        let is_ignored = |path: &[usize]| {
            let mut twice = node.clone();
            repeat_entry(&mut twice, path);
            rewrite(&twice).as_ref() == Some(&written)
        };
        let all = suspects(node, &written).into_iter();
        all.filter_map(|(key, path)| is_ignored(&path).then_some(key)).collect()
    })
}

fn suspects(read: &Node, written: &Node) -> Suspects {
    let mut found = Suspects::new();
    compare(read, written, &mut Vec::new(), &mut found);
    found
}

fn compare(read: &Node, written: &Node, path: &mut Vec<usize>, found: &mut Suspects) {
    match (&read.value, &written.value) {
        (Value::List(read), Value::List(written)) => {
            for (index, (read, written)) in read.iter().zip(written).enumerate() {
                path.push(index);
                compare(read, written, path, found);
                path.pop();
            }
        }
        (Value::Map(read), Value::Map(written)) => {
            let by_name: LazyCell<BTreeMap<String, &Node>, _> = LazyCell::new(|| {
                written.iter().map(|(key, value)| (key.as_step(), value)).collect()
            });
            for (index, (key, value)) in read.iter().enumerate() {
                let same = match written.get(index) {
                    Some((other, same)) if other.value == key.value => Some(same),
                    _ => by_name.get(&key.as_step()).copied(),
                };
                path.push(index);
                match (same, key.key()) {
                    (Some(written), _) => compare(value, written, path, found),
                    // Text may stand for a number or a `bool` that is a key of a map.
                    (None, Some(name))
                        if found.len() < MOST_SUSPECTS
                            && !by_name.contains_key(&format!("[{name}]")) =>
                    {
                        found.entry(name.to_owned()).or_insert_with(|| path.clone());
                    }
                    _ => {}
                }
                path.pop();
            }
        }
        _ => {}
    }
}

fn repeat_entry(node: &mut Node, path: &[usize]) {
    match (&mut node.value, path) {
        (Value::Map(entries), [index]) => entries.push(entries[*index].clone()),
        (Value::Map(entries), [index, rest @ ..]) => repeat_entry(&mut entries[*index].1, rest),
        (Value::List(members), [index, rest @ ..]) => repeat_entry(&mut members[*index], rest),
        _ => {}
    }
}
