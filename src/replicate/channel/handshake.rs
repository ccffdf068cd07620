//! How two sides find that they share a token, and agree on keys.
//!
//! | message | from | holds |
//! |---|---|---|
//! | `HELLO` | the caller | The version, and its token, blinded |
//! | `CHALLENGE` | the answerer | That through the [keyring](super::keyring)'s function, a salt, and the tag of each key |
//! | `PROOF` | the caller | Its key's tag, and the first message of Noise under that key |
//! | `ACCEPT` | the answerer | The second message of Noise |
//!
//! The caller says nothing that depends on its token until it has found its tag, which only a side that has
//! the token can list. That is why a false answerer gets nothing to try guesses on later, and why the length
//! of the list has a limit: each tag is one guess. Noise's prologue is the first two messages, so neither can
//! be changed, and no `PROOF` is of use twice.
//!
//! The messages are framed as the core's are, so that a side without encryption can read the version and
//! the farewell.

use os_random::{OsRng, RngCore};
use sha2::{Digest, Sha256};
use snow::{Builder, HandshakeState, TransportState};
use voprf::{BlindedElement, EvaluationElement, OprfClient, Ristretto255};

use super::keyring::{Key, Keyring, Salt, TAGS_STEP, Tag};
use crate::replicate::NetError;
use crate::replicate::frame::{BYE, Frame, HELLO, Inbox, MAGIC, TokenHash, check_greeting};
use crate::save::wire::Input;

/// It shares its numbers with the core's versions, so that each can tell the other.
const PROTOCOL: u32 = 2;
const NOISE: &str = "Noise_NNpsk0_25519_ChaChaPoly_SHA256";

const PROOF: u8 = 2;
/// In place of a proof: its tag is not in the list.
const UNLISTED: u8 = 3;
const CHALLENGE: u8 = 17;
const ACCEPT: u8 = 18;

const POINT: usize = 32;
const NOISE_MESSAGE: usize = 48;
/// A greeting without encryption lists its types.
const MOST_GREETING: usize = 64 << 10;

/// The keys, once they are agreed.
pub(super) type Step = Result<Option<TransportState>, NetError>;

fn builder<'a>(key: &'a Key, prologue: &'a [u8]) -> Builder<'a> {
    Builder::new(NOISE.parse().expect("it names a protocol"))
        .psk(0, &key.for_noise)
        .and_then(|builder| builder.prologue(prologue))
        .expect("each is set once")
}

fn prologue(hello: &[u8], challenge: &[u8]) -> [u8; 32] {
    Sha256::new_with_prefix(hello).chain_update(challenge).finalize().into()
}

fn failed(error: snow::Error) -> NetError {
    NetError::Failed(format!("can't start encryption: {error}"))
}

fn next_message(noise: &mut HandshakeState) -> Result<[u8; NOISE_MESSAGE], NetError> {
    let mut message = [0; NOISE_MESSAGE];
    noise.write_message(&[], &mut message).map_err(failed)?;
    Ok(message)
}

fn put(kind: u8, body: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(Frame::new(kind, |frame| frame.extend_from_slice(body)).bytes());
}

pub(super) struct Calling {
    token: TokenHash,
    invitations: usize,
    blinding: OprfClient<Ristretto255>,
    hello: Vec<u8>,
    /// Once it has sent its proof.
    noise: Option<Box<HandshakeState>>,
}

impl Calling {
    pub(super) fn start(token: TokenHash, invitations: usize, out: &mut Vec<u8>) -> Calling {
        let blinded = OprfClient::blind(&token, &mut OsRng).expect("a hash is a valid input");
        let hello = [&MAGIC[..], &PROTOCOL.to_le_bytes(), &blinded.message.serialize()].concat();
        put(HELLO, &hello, out);
        Calling { token, invitations, blinding: blinded.state, hello, noise: None }
    }

    pub(super) fn step(&mut self, inbox: &mut Inbox, out: &mut Vec<u8>) -> Step {
        let most_tags = self.invitations.max(1).div_ceil(TAGS_STEP).saturating_mul(TAGS_STEP);
        let limit =
            most_tags.saturating_mul(size_of::<Tag>()).saturating_add(POINT + size_of::<Salt>());
        let name_limit = |error| match error {
            NetError::TooLarge { .. } => NetError::Invitations { limit: self.invitations as u64 },
            error => error,
        };
        while let Some((kind, body)) = inbox.next(BYE..=ACCEPT, limit).map_err(name_limit)? {
            match (kind, self.noise.take()) {
                (BYE, _) => return Err(refusal(Input(&body))),
                (CHALLENGE, None) => self.noise = Some(Box::new(self.prove(&body, out)?)),
                (ACCEPT, Some(mut noise)) => {
                    noise.read_message(&body, &mut []).map_err(|_| changed())?;
                    return noise.into_transport_mode().map(Some).map_err(failed);
                }
                _ => return Err(changed()),
            }
        }
        Ok(None)
    }

    fn prove(&self, challenge: &[u8], out: &mut Vec<u8>) -> Result<HandshakeState, NetError> {
        let mut input = Input(challenge);
        let output = EvaluationElement::deserialize(input.bytes(POINT)?)
            .and_then(|evaluated| self.blinding.finalize(&self.token, &evaluated))
            .map_err(|_| changed())?;
        let key = Key::new(&output);
        let tag = key.tag(&input.array()?);
        if !input.0.as_chunks().0.contains(&tag) {
            put(UNLISTED, &[], out);
            return Err(NetError::WrongToken);
        }
        let prologue = prologue(&self.hello, challenge);
        let mut noise = builder(&key, &prologue).build_initiator().map_err(failed)?;
        put(PROOF, &[&tag[..], &next_message(&mut noise)?].concat(), out);
        Ok(noise)
    }
}

/// Anyone could have sent it, so none of its text reaches a player.
fn refusal(mut farewell: Input<'_>) -> NetError {
    match NetError::take(&mut farewell) {
        Ok(
            error @ (NetError::Protocol { .. }
            | NetError::WrongToken
            | NetError::Invitations { .. }
            | NetError::Full
            | NetError::Silent(_)),
        ) => error,
        _ => NetError::Lost("the host broke off the handshake".to_owned()),
    }
}

pub(super) enum Answering {
    Waiting,
    Challenged { salt: Salt, prologue: [u8; 32] },
    Proven(TokenHash),
}

impl Answering {
    pub(super) fn is_due(inbox: &Inbox) -> bool {
        !matches!(inbox.peek(HELLO..=UNLISTED, MOST_GREETING), Ok(None))
    }

    pub(super) fn step(&mut self, keys: &Keyring, inbox: &mut Inbox, out: &mut Vec<u8>) -> Step {
        let Some((kind, body)) = inbox.next(HELLO..=UNLISTED, MOST_GREETING)? else {
            return Ok(None);
        };
        let mut input = Input(&body);
        match (kind, &*self) {
            (HELLO, Answering::Waiting) => {
                check_greeting(&mut input, PROTOCOL)?;
                let blinded =
                    BlindedElement::deserialize(input.bytes(POINT)?).map_err(|_| changed())?;
                input.end()?;
                let mut salt = Salt::default();
                OsRng.fill_bytes(&mut salt);
                let evaluated = keys.function.blind_evaluate(&blinded).serialize();
                let challenge = [&evaluated[..], &salt, keys.tags(&salt).as_flattened()].concat();
                put(CHALLENGE, &challenge, out);
                *self = Answering::Challenged { salt, prologue: prologue(&body, &challenge) };
                Ok(None)
            }
            (PROOF, Answering::Challenged { salt, prologue }) => {
                let (token, key) = keys.find(salt, &input.array()?).ok_or(NetError::WrongToken)?;
                let mut noise = builder(key, prologue).build_responder().map_err(failed)?;
                noise.read_message(input.0, &mut []).map_err(|_| changed())?;
                put(ACCEPT, &next_message(&mut noise)?, out);
                *self = Answering::Proven(*token);
                noise.into_transport_mode().map(Some).map_err(failed)
            }
            (UNLISTED, Answering::Challenged { .. }) => Err(NetError::WrongToken),
            _ => Err(changed()),
        }
    }
}

/// It is transient, since anyone on the way can cause it.
pub(super) fn changed() -> NetError {
    NetError::Lost("its bytes were changed on the way".to_owned())
}
