//! New bytes in terms of old ones: stretches that are new, each followed by one that is copied.

use std::collections::HashMap;

use super::NetError;
use crate::save::allowance;
use crate::save::error::Problem;
use crate::save::wire::{Input, Put};

/// Bytes this long are patched when they change.
pub(super) const LARGE: usize = 128;
/// The shortest copy.
const BLOCK: usize = 16;

fn common(a: &[u8], b: &[u8]) -> usize {
    let blocks: usize = a
        .chunks_exact(64)
        .zip(b.chunks_exact(64))
        .take_while(|(a, b): &(&[u8], &[u8])| a == b)
        .count();
    64 * blocks
        + a[64 * blocks..]
            .iter()
            .zip(&b[64 * blocks..])
            .take_while(|(a, b): &(&u8, &u8)| a == b)
            .count()
}

/// It first looks where the bytes would be if none had moved, and only then indexes the old ones.
pub(super) fn make(old: &[u8], new: &[u8], out: &mut Vec<u8>) {
    let mut index: Option<HashMap<&[u8], usize, foldhash::fast::RandomState>> = None;
    // Where the stretch that is new starts, and what would be there in the old bytes.
    let (mut start, mut old_start): (usize, usize) = (0, 0);
    let mut at: usize = 0;
    while let Some(block) = new.get(at..at + BLOCK) {
        let in_place: usize = old_start + (at - start);
        let found: Option<usize> = if old.get(in_place..in_place + BLOCK) == Some(block) {
            Some(in_place)
        } else if at - start >= 2 * BLOCK {
            index
                .get_or_insert_with(|| {
                    old.chunks_exact(BLOCK)
                        .zip((0..old.len() / BLOCK).map(|block: usize| block * BLOCK))
                        .rev()
                        .collect()
                })
                .get(block)
                .copied()
        } else {
            None
        };
        let Some(mut from) = found else {
            at += 1;
            continue;
        };
        while at > start && from > 0 && new[at - 1] == old[from - 1] {
            (at, from) = (at - 1, from - 1);
        }
        let len: usize = common(&old[from..], &new[at..]);
        out.counted(&new[start..at]);
        out.count(len);
        out.count(from);
        (at, start, old_start) = (at + len, at + len, from + len);
    }
    out.counted(&new[start..]);
    out.count(0);
}

/// `room` is how many bytes may still be made.
pub(super) fn apply(
    old: &[u8],
    input: &mut Input<'_>,
    room: &mut usize,
) -> Result<Vec<u8>, NetError> {
    let mut new: Vec<u8> = Vec::new();
    loop {
        let fresh = input.counted()?;
        let len: usize = input.index(old.len() + 1, "byte")?;
        NetError::check_size(new.len() + fresh.len() + len, *room)?;
        allowance::spend(fresh.len() + len)?;
        new.extend_from_slice(fresh);
        if len == 0 {
            *room -= new.len();
            return Ok(new);
        }
        let from: usize = input.index(old.len(), "byte")?;
        new.extend_from_slice(
            old[from..].get(..len).ok_or_else(|| Problem::new("a patch copies past the end"))?,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_gives_the_new_bytes_and_is_about_as_long_as_the_edits() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let most = rng.u8(..) | 1;
            let old: Vec<u8> = (0..rng.usize(..20_000)).map(|_| rng.u8(..=most)).collect();
            let (mut new, edits) = (old.clone(), rng.usize(..6));
            for _ in 0..edits {
                let at = rng.usize(..=new.len());
                let end = new.len().min(at + rng.usize(..10));
                new.splice(at..end, (0..rng.usize(..10)).map(|_| rng.u8(..)));
            }
            let mut patch = Vec::new();
            make(&old, &new, &mut patch);
            assert_eq!(apply(&old, &mut Input(&patch), &mut new.len()).unwrap(), new);
            assert!(
                most < 16 || patch.len() <= 24 + 80 * edits,
                "{} bytes for {edits} edits",
                patch.len()
            );
            assert!(
                new.is_empty() || apply(&old, &mut Input(&patch), &mut (new.len() - 1)).is_err()
            );
        }
    }
}
