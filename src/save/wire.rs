//! Numbers, ids and text as bytes. A reader checks each count against what is left before it allocates.

use super::error::Problem;
use crate::Entity;

/// Where they are written.
pub(crate) trait Put {
    fn byte(&mut self, byte: u8);
    fn bytes(&mut self, bytes: &[u8]);

    /// Seven bits a byte, lowest first.
    #[inline(always)]
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8);
    }

    fn word(&mut self, word: u64) {
        self.bytes(&word.to_le_bytes());
    }

    fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    /// With their count.
    #[inline]
    fn counted(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.bytes(bytes);
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn byte(&mut self, byte: u8) {
        self.push(byte);
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// Writes ids without their count.
pub(crate) fn put_ids(out: &mut Vec<u8>, ids: &[Entity]) {
    out.extend(ids.iter().flat_map(|id| id.to_bits().to_le_bytes()));
}

/// What is left to read.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a>(pub(crate) &'a [u8]);

impl<'a> Input<'a> {
    pub(crate) fn bytes(&mut self, count: usize) -> Result<&'a [u8], Problem> {
        let left: usize = self.0.len();
        self.0.split_off(..count).ok_or_else(|| {
            Problem::new(format_args!("{count} bytes should follow, but only {left} do"))
        })
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Problem> {
        Ok(self.bytes(N)?.try_into().expect("there are that many"))
    }

    pub(crate) fn byte(&mut self) -> Result<u8, Problem> {
        Ok(self.array::<1>()?[0])
    }

    pub(crate) fn word(&mut self) -> Result<u64, Problem> {
        Ok(u64::from_le_bytes(self.array()?))
    }

    pub(crate) fn number(&mut self) -> Result<u64, Problem> {
        let mut number: u64 = 0;
        for shift in (0..64).step_by(7) {
            let byte: u8 = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 && (shift < 63 || byte < 2) {
                return Ok(number);
            }
        }
        Err(Problem::new("a number has more than 64 bits"))
    }

    /// A number below `limit`.
    pub(crate) fn index(&mut self, limit: usize, what: &str) -> Result<usize, Problem> {
        match self.number()? {
            index if index < limit as u64 => Ok(index as usize),
            index => Err(Problem::new(format_args!(
                "it names {what} {index}, but there are only {limit}"
            ))),
        }
    }

    /// The count of some things that follow, each of at least `size` bytes.
    pub(crate) fn count(&mut self, size: usize, what: &str) -> Result<usize, Problem> {
        match self.number()? {
            count if count <= (self.0.len() / size) as u64 => Ok(count as usize),
            count => Err(Problem::new(format_args!(
                "the count of {what} is {count}, but only {} bytes follow",
                self.0.len()
            ))),
        }
    }

    /// A count, and then that many things. The list grows only as they are read.
    pub(crate) fn list<T>(
        &mut self,
        what: &str,
        mut one: impl FnMut(&mut Self) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        (0..self.count(1, what)?).map(|_: usize| one(self)).collect()
    }

    pub(crate) fn counted(&mut self) -> Result<&'a [u8], Problem> {
        let count: usize = self.count(1, "bytes")?;
        self.bytes(count)
    }

    pub(crate) fn text(&mut self) -> Result<&'a str, Problem> {
        str::from_utf8(self.counted()?)
            .map_err(|_: std::str::Utf8Error| Problem::new("some text is not UTF-8"))
    }

    pub(crate) fn id(&mut self) -> Result<Entity, Problem> {
        Entity::from_bits(self.word()?).ok_or_else(no_generation)
    }

    /// With their count.
    pub(super) fn ids(&mut self) -> Result<&'a [IdBytes], Problem> {
        let count = self.count(8, "ids")?;
        let ids: &[IdBytes] = self.bytes(8 * count)?.as_chunks().0;
        // No branch, so that it vectorises. The top bit is set for a generation of 0.
        let any =
            ids.iter().fold(0, |any, id| any | (u64::from_le_bytes(*id) >> 32).wrapping_sub(1));
        if any >> 63 == 0 { Ok(ids) } else { Err(no_generation()) }
    }

    pub(crate) fn end(self) -> Result<(), Problem> {
        match self.0.len() {
            0 => Ok(()),
            left => Err(Problem::new(format_args!("{left} bytes are left over"))),
        }
    }
}

/// The bits of an id, as a file has them.
pub(super) type IdBytes = [u8; 8];

pub(super) fn entities(ids: &[IdBytes]) -> impl Iterator<Item = Entity> {
    ids.iter().map(|id| Entity::from_bits(u64::from_le_bytes(*id)).unwrap_or(Entity::DANGLING))
}

fn no_generation() -> Problem {
    Problem::new("an id has the generation 0, which none has")
}
