//! Sorts the hash maps and sets whose types serde hides, as it does in tagged and flattened enums.
//!
//! There a `HashSet` looks just like a `Vec`, whose order must stay. So the value is read back and written
//! again: what then comes in another order had none. A list is only ever read back as it was written.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::write::with_doubts;
use super::{Node, Reading, Value};
use crate::save::error::Problem;
use crate::save::ids::unreplaced;

impl Node {
    /// As [`Node::of`], and equal values give equal trees.
    pub(crate) fn settled<T: Serialize + DeserializeOwned>(value: &T) -> Result<Node, Problem> {
        let (node, has_doubts) = with_doubts(value)?;
        let rewrite = |node: &Node| Node::of(&node.read_part::<T>(&Reading::default()).ok()?).ok();
        Ok(if has_doubts { unreplaced(|| settle(&node, &rewrite)) } else { node })
    }

    /// In a tree with doubts, a collection whose order is in doubt has for its line 1 plus the number of
    /// leading members, such as a tag, that are not.
    fn first_in_doubt(&self) -> Option<usize> {
        self.line.checked_sub(1)
    }

    fn entries(&self) -> &[(Node, Node)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    fn keys(&self) -> Vec<&Node> {
        self.entries().iter().map(|(key, _)| key).collect()
    }

    fn members(&self) -> &[Node] {
        if let Value::List(members) = &self.value { members } else { &[] }
    }

    /// Those of a list, or its bytes.
    fn to_members(&self) -> Vec<Node> {
        match &self.value {
            Value::Bytes(bytes) => {
                bytes.iter().map(|it| Value::Unsigned((*it).into()).into()).collect()
            }
            _ => self.members().to_vec(),
        }
    }

    /// Calls `change` on each node, from the leaves up.
    fn change_each(&mut self, change: &mut dyn FnMut(&mut Node)) {
        match &mut self.value {
            Value::List(members) => members.iter_mut().for_each(|it| it.change_each(change)),
            Value::Map(entries) => entries
                .iter_mut()
                .flat_map(|(key, value)| [key, value])
                .for_each(|it| it.change_each(change)),
            Value::Some(inner) => inner.change_each(change),
            _ => {}
        }
        change(self);
    }

    fn without_doubts(&self) -> Node {
        let mut node = self.clone();
        node.change_each(&mut |it| it.line = 0);
        node
    }

    /// If it is a list.
    fn sorted(mut self) -> Node {
        match &mut self.value {
            Value::Bytes(bytes) => bytes.sort_unstable(),
            Value::List(members) => members.sort_unstable(),
            _ => {}
        }
        self
    }
}

fn settle(node: &Node, rewrite: &dyn Fn(&Node) -> Option<Node>) -> Node {
    let (mut repeats, mut backwards): (Vec<Node>, Option<Node>) = (Vec::new(), None);
    loop {
        let mut found = Findings::default();
        let copies = Copies { repeats: repeats.iter().collect(), backwards: backwards.as_ref() };
        let mut settled = copies.settle(node, &mut found);
        if let Some(len) = found.paired_len() {
            found.open(len);
            settled = node.without_doubts();
        }
        // Enough that a hash keeps the order every time by less than a chance in 10¹⁰.
        let enough = found.shortest.map_or(0, |len: usize| 3 + 96 / len);
        if repeats.len() >= enough {
            return settled;
        }
        if repeats.is_empty() {
            let mut reversed = node.clone();
            reversed.change_each(&mut |it| {
                if let (Some(first), Value::Map(entries)) = (it.first_in_doubt(), &mut it.value) {
                    entries[first..].reverse();
                }
            });
            backwards = rewrite(&reversed);
        }
        for _ in repeats.len()..enough.min(4 * repeats.len() + 1) {
            let Some(repeat) = rewrite(node) else { return settled };
            repeats.push(repeat);
        }
    }
}

#[derive(Default)]
struct Findings {
    /// The least length of a collection for which more repeats might change the result.
    shortest: Option<usize>,
    /// For each list that was sorted, its members as they were and then in each repeat.
    sets: Vec<Vec<Vec<Node>>>,
}

impl Findings {
    fn open(&mut self, len: usize) {
        self.shortest = Some(self.shortest.map_or(len, |it| it.min(len)));
    }

    /// The length of two lists that have always changed their order together, as the keys and the
    /// values of one hash map do. Sorting each would break their pairs.
    fn paired_len(&mut self) -> Option<usize> {
        self.sets.sort_by_key(|copies| copies[0].len());
        let [first, _] = self.sets.array_windows().find(|[a, b]| {
            let mut copies = a.iter().zip(b).map(|(a, b)| {
                let mut pairs = Vec::from_iter(a.iter().zip(b));
                pairs.sort_unstable();
                pairs
            });
            let written = copies.next();
            a[0].len() == b[0].len() && copies.all(|pairs| Some(pairs) == written)
        })?;
        Some(first[0].len())
    }
}

/// What one part of a value was when the value had been read back.
struct Copies<'a> {
    /// From the tree as it was.
    repeats: Vec<&'a Node>,
    /// From the tree with each map that is in doubt reversed.
    backwards: Option<&'a Node>,
}

impl<'a> Copies<'a> {
    /// The copies of each of `count` inner parts, which `parts` finds in a copy of the whole.
    fn inner(
        &self,
        count: usize,
        parts: impl Fn(&'a Node) -> Vec<&'a Node>,
    ) -> impl Iterator<Item = Copies<'a>> {
        let whole = |copy: &'a Node| Some(parts(copy)).filter(|found| found.len() == count);
        let repeats: Vec<_> = self.repeats.iter().copied().filter_map(whole).collect();
        let backwards = self.backwards.and_then(whole);
        (0..count).map(move |index| Copies {
            repeats: repeats.iter().map(|parts| parts[index]).collect(),
            backwards: backwards.as_ref().map(|parts| parts[index]),
        })
    }

    fn settle(&self, node: &Node, found: &mut Findings) -> Node {
        if let (Some(_), Value::List(_) | Value::Bytes(_)) = (node.first_in_doubt(), &node.value) {
            let plain = node.without_doubts();
            let sorted = plain.clone().sorted();
            let is_set = self.repeats.iter().any(|copy| **copy != plain)
                && self.repeats.iter().all(|copy| (*copy).clone().sorted() == sorted);
            if is_set {
                // A list of equal sets can look like a set of lists for a while.
                if plain.value != node.value {
                    found.open(2);
                }
                let copies = std::iter::once(&plain).chain(self.repeats.iter().copied());
                found.sets.push(copies.map(Node::to_members).collect());
                return sorted;
            }
            match &node.value {
                _ if plain == sorted => {}
                Value::Bytes(bytes) => found.open(bytes.len()),
                _ => found.open(node.members().len()),
            }
        }
        match &node.value {
            Value::Map(_) => self.settle_map(node, found),
            Value::List(members) => {
                let inner = self.inner(members.len(), |copy| copy.members().iter().collect());
                Node::list(inner.zip(members).map(|(copies, it)| copies.settle(it, found)))
            }
            // It holds only null, or another like it.
            value => value.clone().into(),
        }
    }

    fn settle_map(&self, node: &Node, found: &mut Findings) -> Node {
        let plain_keys: Vec<Node> = node.keys().into_iter().map(Node::without_doubts).collect();
        let keys: Vec<&Node> = plain_keys.iter().collect();
        let values = |copy: &'a Node| -> Vec<&'a Node> {
            if copy.keys() == keys {
                return copy.entries().iter().map(|(_, value)| value).collect();
            }
            let by_key: BTreeMap<_, _> = copy.entries().iter().map(|(a, b)| (a, b)).collect();
            keys.iter().filter_map(|key| by_key.get(key).copied()).collect()
        };
        let inner = self.inner(keys.len(), values).zip(node.entries()).zip(&plain_keys);
        let mut entries: Vec<(Node, Node)> = inner
            .map(|((copies, (_, value)), key)| (key.clone(), copies.settle(value, found)))
            .collect();
        if let Some(first) = node.first_in_doubt().filter(|first| !keys[*first..].is_sorted()) {
            let mut reversed = keys.clone();
            reversed[first..].reverse();
            if self.repeats.iter().all(|copy| copy.keys() == keys)
                && self.backwards.is_none_or(|copy| copy.keys() == reversed)
            {
                found.open(keys.len() - first);
            } else {
                entries[first..].sort_by(|a, b| a.0.cmp(&b.0));
            }
        }
        Value::Map(entries).into()
    }
}
