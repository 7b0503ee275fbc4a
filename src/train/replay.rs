//! The replay buffer: a ring of fixed-size records of packed states.

use super::labels::LabelCache;
use crate::game::{MAX_TERMS, Terms};
use crate::{Action, Error, Game, Result, State};

/// A move and what came of it, for its mover. The reward is only worked out when it is sampled,
/// so that a change of reward scheme covers old records too.
#[derive(Clone, Debug, PartialEq)]
pub struct Transition {
    pub state: State,
    pub action: Action,
    pub next: State,
    /// The mover's shaping terms up to `next`, less the other side's.
    pub terms: Terms,
    /// How many steps `next` lies beyond the first.
    pub extra_steps: u8,
}

/// A record keeps its extra steps in the top byte of its action.
const ACTION_BITS: u32 = 24;

pub struct Replay {
    game: Game,
    capacity: usize,
    /// Each record is the state, the next state, the action and the terms.
    records: Vec<u8>,
    /// The oldest record, once the ring is full.
    oldest: usize,
    /// One for each record.
    labels: Vec<LabelCache>,
}

impl Replay {
    pub fn new(game: &Game, capacity: usize) -> Self {
        Self { game: game.clone(), capacity, records: Vec::new(), oldest: 0, labels: Vec::new() }
    }

    pub fn record_bytes(game: &Game) -> usize {
        2 * game.spec().packed_bytes + size_of::<u32>() + size_of::<Terms>()
    }

    pub fn len(&self) -> usize {
        self.records.len() / Self::record_bytes(&self.game)
    }

    pub fn push(&mut self, transition: &Transition) {
        let mut record = [transition.state.packed(), transition.next.packed()].concat();
        record.extend((transition.action as u32 | u32::from(transition.extra_steps) << ACTION_BITS).to_le_bytes());
        record.extend(transition.terms.iter().flat_map(|term| term.to_le_bytes()));
        if self.len() < self.capacity {
            self.records.extend(record);
            self.labels.push(LabelCache::default());
        } else {
            self.records[self.oldest * record.len()..][..record.len()].copy_from_slice(&record);
            self.labels[self.oldest] = LabelCache::default();
            self.oldest = (self.oldest + 1) % self.capacity;
        }
    }

    /// The transition that is `age_rank` places from the oldest.
    pub fn get(&self, age_rank: usize) -> Transition {
        let (size, packed) = (Self::record_bytes(&self.game), self.game.spec().packed_bytes);
        let record = &self.records[self.slot(age_rank) * size..][..size];
        let state = |start: usize| {
            let mut state = self.game.start();
            state.inner.unpack(&record[start..start + packed]);
            state
        };
        let (action, terms) = record[2 * packed..].split_first_chunk().expect("a record has an action");
        let action = u32::from_le_bytes(*action);
        Transition {
            state: state(0),
            next: state(packed),
            action: (action % (1 << ACTION_BITS)) as Action,
            extra_steps: (action >> ACTION_BITS) as u8,
            terms: std::array::from_fn::<_, MAX_TERMS, _>(|term| {
                i16::from_le_bytes([terms[2 * term], terms[2 * term + 1]])
            }),
        }
    }

    fn slot(&self, age_rank: usize) -> usize {
        (self.oldest + age_rank) % self.len()
    }

    pub fn labels(&self, age_rank: usize) -> &LabelCache {
        &self.labels[self.slot(age_rank)]
    }

    /// The records, oldest first.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (newer, older) = self.records.split_at(self.oldest * Self::record_bytes(&self.game));
        [older, newer].concat()
    }

    /// Keeps the newest records that fit.
    pub fn from_bytes(game: &Game, capacity: usize, bytes: &[u8]) -> Result<Self> {
        let size = Self::record_bytes(game);
        if !bytes.len().is_multiple_of(size) {
            return Err(Error::input("the replay does not fit the game"));
        }
        let records = bytes[bytes.len().saturating_sub(capacity * size)..].to_vec();
        let labels = records.chunks(size).map(|_| LabelCache::default()).collect();
        Ok(Self { records, labels, ..Self::new(game, capacity) })
    }
}
