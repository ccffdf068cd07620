//! One viewer's end of a link to another.
//!
//! The two hear from the host at different times that a blob may cross. Each then sends `OPEN`, and ignores
//! whatever comes about a blob that it hasn't opened. So the later `OPEN` starts the trade, and is answered.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::time::Duration;

use crate::replicate::blob::PIECE_BYTES;
use crate::replicate::frame::{ASK, Frame, GIVE, HAS, Inbox, OPEN, Outbox, REFUSE};
use crate::replicate::pieces::Pieces;
use crate::replicate::window::MOST_WINDOW;
use crate::replicate::{BlobId, Blobs, Limits, NetError};
use crate::save::error::Problem;
use crate::save::wire::{Input, Put};

const MOST_MESSAGE: usize = PIECE_BYTES + 64;
/// What may wait in each direction. A mate that keeps to the protocol never comes near it.
const MOST_WAITING: usize = 2 * MOST_WINDOW * MOST_MESSAGE;
/// The most pieces that one `HAS` lists.
const MOST_LISTED: usize = 2048;
/// What a refusal counts as having taken, so that other mates are asked first.
const REFUSAL: Duration = Duration::from_secs(1);

/// A blob that may cross the link.
pub(super) struct Trade {
    pub(super) theirs: Pieces,
    /// What the mate has been told of, once it has opened the blob.
    told: Option<Pieces>,
}

pub(super) struct Ask {
    pub(super) id: BlobId,
    pub(super) index: usize,
    pub(super) time: Duration,
}

/// A piece that has come and is sound.
pub(super) struct Arrival {
    pub(super) ask: Ask,
    pub(super) completes_blob: bool,
    /// The least time that an earlier piece took over its link.
    pub(super) quickest: Option<Duration>,
}

/// A stream that the host wants between this [`Viewer`](crate::replicate::Viewer) and another, for blobs. A
/// [`Dialer`](crate::replicate::Dialer) carries links by itself, so this is only for a transport of your own.
///
/// Both ends have the same [`secret`](Self::secret), and one has an [`address`](Self::address) to dial. A link
/// encrypts nothing: let no byte through until the other side has proved that it has the secret.
///
/// ```
/// # use harrow_ecs::replicate::Viewer;
/// /// Carries bytes between two viewers in one process.
/// fn carry(from: &mut Viewer, to: &mut Viewer) {
///     for link in from.links_mut() {
///         if let Some(end) = to.links_mut().find(|end| end.secret() == link.secret()) {
///             link.send(|bytes| end.receive(bytes));
///         }
///     }
/// }
/// ```
pub struct Link {
    secret: [u8; 32],
    address: Option<String>,
    inbox: Inbox,
    outbox: Outbox,
    /// The bytes that have come since the last frame.
    pub(super) received: usize,
    pub(super) is_lost: bool,
    /// When it was made, until the mate has spoken.
    unheard_since: Option<Duration>,
    /// The blobs that the host lets cross.
    pub(super) allowed: Vec<BlobId>,
    /// Those of them whose manifest is here.
    pub(super) trades: BTreeMap<BlobId, Trade>,
    /// What each side has asked for. Answers come in order.
    pub(super) asked: VecDeque<Ask>,
    owed: VecDeque<(BlobId, usize)>,
    /// The time that an answer has taken: the least, and the last.
    quickest: Option<Duration>,
    pub(super) latest: Duration,
}

impl Link {
    pub(super) fn new(secret: [u8; 32], address: Option<String>, now: Duration) -> Link {
        Link {
            secret,
            address,
            inbox: Inbox::default(),
            outbox: Outbox::default(),
            received: 0,
            is_lost: false,
            unheard_since: Some(now),
            allowed: Vec::new(),
            trades: BTreeMap::new(),
            asked: VecDeque::new(),
            owed: VecDeque::new(),
            quickest: None,
            latest: Duration::ZERO,
        }
    }

    /// Random bytes that only the host and the two ends have. No other link has the same.
    pub fn secret(&self) -> [u8; 32] {
        self.secret
    }

    /// What the other viewer gave to [`share_blobs`](crate::replicate::Viewer::share_blobs), if this end is the
    /// one to dial. That viewer can have put anything there.
    pub fn address(&self) -> Option<&str> {
        self.address.as_deref()
    }

    /// Takes bytes that have come from the other end, however they are cut, and returns their number.
    pub fn receive(&mut self, bytes: &[u8]) -> usize {
        self.is_lost |= self.inbox.len() + bytes.len() > MOST_WAITING;
        if !self.is_lost {
            self.inbox.push(bytes);
            self.received += bytes.len();
        }
        bytes.len()
    }

    /// Gives `write` the bytes that wait for the other end. It returns how many it took, and is called again
    /// while it takes all.
    pub fn send(&mut self, write: impl FnMut(&[u8]) -> usize) {
        self.outbox.send(write);
    }

    /// Says that the stream has closed or broken, or can't be opened. The host may make a new link.
    pub fn disconnect(&mut self) {
        self.is_lost = true;
    }

    /// Handles what has come, and says what is new here. An error ends the link.
    pub(super) fn update(
        &mut self,
        blobs: &mut Blobs,
        limits: &Limits,
        now: Duration,
        arrivals: &mut Vec<Arrival>,
    ) -> Result<(), NetError> {
        self.open_trades(blobs);
        while let Some((kind, body)) = self.inbox.next(OPEN..=REFUSE, MOST_MESSAGE)? {
            self.unheard_since = None;
            arrivals.extend(self.handle(kind, Input(&body), blobs, now)?);
        }
        self.tell(blobs);
        if self.unheard_since.is_some_and(|since| now - since > limits.join_timeout) {
            return Err(NetError::Silent(limits.join_timeout));
        } else if self.asked.front().is_some_and(|ask| now - ask.time > limits.timeout) {
            return Err(NetError::Silent(limits.timeout));
        }
        NetError::check_size(self.outbox.bytes(), MOST_WAITING)
    }

    fn open_trades(&mut self, blobs: &Blobs) {
        self.trades.retain(|id, _| self.allowed.contains(id));
        for id in &self.allowed {
            if !self.trades.contains_key(id)
                && let Some(held) = blobs.held(*id)
            {
                self.trades.insert(*id, Trade { theirs: Pieces::none(held.count()), told: None });
                self.outbox.push(open(*id, true));
            }
        }
    }

    fn handle(
        &mut self,
        kind: u8,
        mut input: Input<'_>,
        blobs: &mut Blobs,
        now: Duration,
    ) -> Result<Option<Arrival>, Problem> {
        let id = BlobId(input.array()?);
        match (kind, self.trades.get_mut(&id)) {
            (OPEN, Some(trade)) => {
                trade.told = Some(Pieces::none(trade.theirs.count()));
                if input.byte()? != 0 {
                    self.outbox.push(open(id, false));
                }
            }
            (HAS, Some(Trade { theirs, .. })) => {
                while !input.0.is_empty() {
                    theirs.insert(input.index(theirs.count(), "piece")?);
                }
            }
            (OPEN | HAS, None) => return Ok(None),
            (ASK, _) if self.owed.len() >= MOST_WINDOW => {
                return Err(Problem::new("it asks for too many pieces at once"));
            }
            (ASK, _) => self.owed.push_back((id, input.index(usize::MAX, "piece")?)),
            (_, trade) => {
                let index = input.number()?;
                let ask = self.asked.pop_front_if(|ask| (ask.id, ask.index as u64) == (id, index));
                let ask = ask.ok_or_else(|| Problem::new("it answers what was not asked"))?;
                let Some(trade) = trade else { return Ok(None) };
                if kind == GIVE {
                    let completes_blob = blobs.add_piece(id, index, input.0)?;
                    self.latest = now - ask.time;
                    let quickest = self.quickest;
                    self.quickest = Some(quickest.unwrap_or(Duration::MAX).min(self.latest));
                    return Ok(Some(Arrival { ask, completes_blob, quickest }));
                }
                (trade.theirs, self.latest) = (Pieces::none(trade.theirs.count()), REFUSAL);
            }
        }
        input.end().map(|()| None)
    }

    /// Lists the pieces that the mate lacks and hasn't been told of.
    fn tell(&mut self, blobs: &Blobs) {
        for (id, Trade { theirs, told }) in &mut self.trades {
            let (Some(told), Some(held)) = (told, blobs.held(*id)) else { continue };
            let news = held.without(told).without(theirs);
            if !news.is_empty() {
                self.outbox.push(Frame::new(HAS, |out| {
                    out.extend(id.0);
                    for index in news.iter().take(MOST_LISTED) {
                        told.insert(index);
                        out.count(index);
                    }
                }));
            }
        }
    }

    pub(super) fn ask(&mut self, ask: Ask) {
        self.outbox.push(Frame::of_piece(ASK, ask.id.0, ask.index, &[]));
        self.asked.push_back(ask);
    }

    /// Answers the mate's oldest request, if it can, and returns the bytes of that.
    pub(super) fn serve(&mut self, blobs: &Blobs) -> Option<usize> {
        let has_room = self.outbox.bytes() < MOST_WAITING / 2;
        let (id, index) = self.owed.pop_front_if(|_| has_room)?;
        let piece = blobs.piece(id, index).filter(|_| self.allowed.contains(&id));
        let kind = if piece.is_some() { GIVE } else { REFUSE };
        let frame = Frame::of_piece(kind, id.0, index, piece.unwrap_or_default());
        let bytes = frame.bytes().len();
        self.outbox.push(frame);
        Some(bytes)
    }
}

fn open(id: BlobId, wants_answer: bool) -> Frame {
    Frame::new(OPEN, |out| out.extend(id.0.into_iter().chain([wants_answer.into()])))
}

/// It leaves out the secret.
impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Link").field("address", &self.address).finish_non_exhaustive()
    }
}
