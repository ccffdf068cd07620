//! What a host draws its stable ids and the keys of its aliases from. No seed has a part in it.

use aes::Aes128;
use aes::cipher::{BlockCipherEncrypt, KeyInit};

use crate::{Entity, StableId};

pub(super) struct Secret(Aes128);

impl Secret {
    pub(super) fn new() -> Secret {
        let mut key = [0; 16];
        getrandom::fill(&mut key).expect("the system gives random bytes");
        Secret(Aes128::new(&key.into()))
    }

    /// The id for an entity, after `attempt` that were taken.
    pub(super) fn stable_id(&self, entity: Entity, attempt: u32) -> StableId {
        StableId::from_bits(u128::from_le_bytes(self.draw(entity.to_bits(), attempt.into())))
    }

    pub(super) fn alias_key(&self, era: u64) -> [u8; 16] {
        // No attempt is this large, so no id is ever a key.
        self.draw(era, u64::MAX)
    }

    /// The id of a session. It is never 0, and no other host has it.
    pub(super) fn session(&self, number: u64) -> u64 {
        u128::from_le_bytes(self.draw(number, u64::MAX - 1)) as u64 | 1
    }

    fn draw(&self, high: u64, low: u64) -> [u8; 16] {
        let mut block = (u128::from(high) << 64 | u128::from(low)).to_le_bytes().into();
        self.0.encrypt_block(&mut block);
        block.into()
    }
}
