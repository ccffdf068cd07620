//! An entity's last change. If that was to a few plain fields, it is kept as it goes on the wire, so each viewer that
//! is up to date costs one copy, from one cache line.

use super::column::Mark;
use super::slots::Stamp;
use super::synced::Key;
use crate::save::wire::Put;

const ROOM: usize = 22;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Brief {
    /// Its bits stand for keys.
    pub(super) mark: Mark,
    /// It is over the room if the change can't be kept here.
    len: u8,
    /// Where the last part starts.
    last: u8,
    bytes: [u8; ROOM],
}

/// The bit of an entity's mark that a key shares with some others.
#[inline]
pub(super) fn bit_of(key: Key) -> u16 {
    1 << (key % 16)
}

impl Brief {
    /// Returns whether this is its first change in the tick. With a `code`, the part's fields are to be written next,
    /// and its key is greater than those before.
    #[inline(always)]
    pub(super) fn note(&mut self, now: Stamp, key: Key, code: Option<u64>) -> bool {
        let is_first = self.mark.note(now, bit_of(key));
        if is_first {
            self.len = 0;
        } else if let Some(last) = self.bytes.get_mut(usize::from(self.last)) {
            *last |= 1;
        }
        self.last = self.len;
        match code {
            Some(code) => [2 * key as u64, code].into_iter().for_each(|number| self.number(number)),
            None => self.len = u8::MAX,
        }
        is_first
    }

    /// Adds the record of the last change, and returns whether it had that.
    #[inline]
    pub(super) fn put(&self, out: &mut Vec<u8>) -> bool {
        let Some(spare) = ROOM.checked_sub(self.len.into()) else { return false };
        out.extend_from_slice(&self.bytes);
        out.truncate(out.len() - spare);
        true
    }
}

impl Put for Brief {
    #[inline(always)]
    fn byte(&mut self, byte: u8) {
        self.bytes(&[byte]);
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) {
        let start = usize::from(self.len);
        match self.bytes.get_mut(start..start + bytes.len()) {
            Some(own) => {
                own.copy_from_slice(bytes);
                self.len += bytes.len() as u8;
            }
            None => self.len = u8::MAX,
        }
    }
}
