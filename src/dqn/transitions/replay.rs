//! The replay buffer: a ring of transitions.

use std::collections::HashMap;

use super::labels::LabelCache;
use crate::rules::Terms;
use crate::{Action, Encoding, Error, Game, Result, State};

/// A move and what came of it, for its mover. The reward is only worked out when it is sampled,
/// so that a change of reward scheme covers old records too.
#[derive(Clone, Debug, PartialEq)]
pub struct Transition {
    pub state: State,
    pub action: Action,
    pub next: State,
    /// The mover's shaping terms up to `next`, less the other side's.
    pub terms: Terms,
    /// The same for a user's reward function.
    pub user_reward: f32,
    /// How many steps `next` lies beyond the first.
    pub extra_steps: u8,
}

/// A record keeps its extra steps in the top byte of its action.
const ACTION_BITS: u32 = 24;
/// What follows a record's states: the action and the terms.
const TAIL_BYTES: usize = size_of::<u32>() + size_of::<Terms>();

enum Records {
    /// Records of this many bytes each: the state, the next state and the tail.
    Packed(Vec<u8>, usize),
    /// For a game without packing, whose positions could only be made again by playing their moves.
    Whole(Vec<Transition>),
}

pub struct Replay {
    game: Game,
    capacity: usize,
    records: Records,
    /// The oldest record, once the ring is full.
    oldest: usize,
    extras: Vec<Extras>,
}

/// What a record has beside its packed bytes.
struct Extras {
    labels: LabelCache,
    user_reward: f32,
}

impl Transition {
    fn tail(&self) -> impl Iterator<Item = u8> {
        let action = self.action as u32 | u32::from(self.extra_steps) << ACTION_BITS;
        action.to_le_bytes().into_iter().chain(self.terms.into_iter().flat_map(i16::to_le_bytes))
    }

    fn with_tail([state, next]: [State; 2], tail: &[u8]) -> Self {
        let (action, terms) = tail.split_first_chunk().expect("a record has an action");
        let action = u32::from_le_bytes(*action);
        Self {
            state,
            next,
            action: (action % (1 << ACTION_BITS)) as Action,
            extra_steps: (action >> ACTION_BITS) as u8,
            terms: std::array::from_fn(|term| i16::from_le_bytes([terms[2 * term], terms[2 * term + 1]])),
            user_reward: 0.0,
        }
    }
}

impl Replay {
    pub fn new(game: &Game, capacity: usize) -> Self {
        let records = match game.spec().packed_bytes {
            Some(_) => Records::Packed(Vec::new(), Self::record_bytes(game)),
            None => Records::Whole(Vec::new()),
        };
        Self { game: game.clone(), capacity, records, oldest: 0, extras: Vec::new() }
    }

    /// Without packing it is a guess, which takes a position to be as large as its planes.
    pub fn record_bytes(game: &Game) -> usize {
        let planes = size_of::<f32>() * game.observation_shape(Encoding::Basic).iter().product::<usize>();
        game.spec().packed_bytes.map_or(planes, |packed| 2 * packed) + TAIL_BYTES
    }

    pub fn len(&self) -> usize {
        self.extras.len()
    }

    pub fn push(&mut self, transition: &Transition) {
        let is_full = self.len() == self.capacity;
        let extras = Extras { labels: LabelCache::default(), user_reward: transition.user_reward };
        match &mut self.records {
            Records::Packed(records, size) => {
                let states = [&transition.state, &transition.next].into_iter().flat_map(State::to_bytes);
                let start = if is_full { self.oldest * *size } else { records.len() };
                let record: Vec<u8> = states.chain(transition.tail()).collect();
                records.splice(start..records.len().min(start + *size), record);
            }
            Records::Whole(records) if is_full => records[self.oldest] = transition.clone(),
            Records::Whole(records) => records.push(transition.clone()),
        }
        if is_full {
            self.extras[self.oldest] = extras;
            self.oldest = (self.oldest + 1) % self.capacity;
        } else {
            self.extras.push(extras);
        }
    }

    /// The transition that is `age_rank` places from the oldest.
    pub fn get(&self, age_rank: usize) -> Transition {
        let slot = self.slot(age_rank);
        let transition = match &self.records {
            Records::Packed(records, size) => self.unpacked(&records[slot * size..][..*size]).expect("it was checked"),
            Records::Whole(records) => records[slot].clone(),
        };
        Transition { user_reward: self.extras[slot].user_reward, ..transition }
    }

    fn unpacked(&self, record: &[u8]) -> Option<Transition> {
        let (states, tail) = record.split_at(record.len() - TAIL_BYTES);
        let (state, next) = states.split_at(states.len() / 2);
        let unpack = |bytes| self.game.state_from_bytes(bytes).ok();
        Some(Transition::with_tail([unpack(state)?, unpack(next)?], tail))
    }

    fn slot(&self, age_rank: usize) -> usize {
        (self.oldest + age_rank) % self.len()
    }

    pub fn labels(&self, age_rank: usize) -> &LabelCache {
        &self.extras[self.slot(age_rank)].labels
    }

    /// The newest transitions that fit, without their labels, which a stage's settings decide.
    pub fn resized(&self, capacity: usize) -> Self {
        let mut resized = Self::new(&self.game, capacity);
        for rank in self.len().saturating_sub(capacity)..self.len() {
            resized.push(&self.get(rank));
        }
        resized
    }

    /// The records, oldest first. Without packing, a record is the bytes of both states' moves as 4 bytes each,
    /// the next state's moves, and the tail.
    pub fn to_bytes(&self) -> Vec<u8> {
        match &self.records {
            Records::Packed(records, size) => [&records[self.oldest * size..], &records[..self.oldest * size]].concat(),
            Records::Whole(records) => {
                let mut bytes = Vec::new();
                for record in records[self.oldest..].iter().chain(&records[..self.oldest]) {
                    let moves = [&record.state, &record.next].map(State::to_bytes);
                    bytes.extend(moves.iter().flat_map(|moves| (moves.len() as u32).to_le_bytes()));
                    bytes.extend(moves[1].iter().copied().chain(record.tail()));
                }
                bytes
            }
        }
    }

    /// The user's reward of each record, oldest first; nothing if all are 0.
    pub fn user_rewards(&self) -> Vec<u8> {
        let rewards = (0..self.len()).map(|rank| self.extras[self.slot(rank)].user_reward);
        if rewards.clone().all(|reward| reward == 0.0) {
            Vec::new()
        } else {
            rewards.flat_map(f32::to_le_bytes).collect()
        }
    }

    /// Keeps the newest records that fit. A record that is no legal move is an error.
    pub fn from_bytes(game: &Game, capacity: usize, mut bytes: &[u8], user_rewards: &[u8]) -> Result<Self> {
        let mut replay = Self::new(game, capacity);
        let mut known = HashMap::from([(&[][..], game.start())]);
        let mut rewards = user_rewards.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        while !bytes.is_empty() {
            let transition = match replay.records {
                Records::Packed(_, size) => bytes.split_off(..size).and_then(|record| replay.unpacked(record)),
                Records::Whole(_) => read_whole(&mut bytes, &mut known),
            };
            let transition = transition.filter(|transition| transition.state.inner.allows(transition.action));
            let transition = transition.ok_or_else(|| Error::input("the replay does not fit the game"))?;
            replay.push(&Transition { user_reward: rewards.next().unwrap_or(0.0), ..transition });
        }
        Ok(replay)
    }
}

/// `known` has the state after each list of moves so far, so that no move is played twice.
fn read_whole<'a>(bytes: &mut &'a [u8], known: &mut HashMap<&'a [u8], State>) -> Option<Transition> {
    let mut length = || Some(u32::from_le_bytes(bytes.split_off(..size_of::<u32>())?.try_into().ok()?) as usize);
    let (state_bytes, next_bytes) = (length()?, length()?);
    let (moves, tail) = (bytes.split_off(..next_bytes)?, bytes.split_off(..TAIL_BYTES)?);
    let longest_known = (0..=next_bytes).rev().find(|&end| known.contains_key(&moves[..end]))?;
    for end in (longest_known..next_bytes).step_by(size_of::<u16>()) {
        let action = u16::from_le_bytes(*moves[end..].first_chunk()?);
        known.insert(&moves[..end + size_of::<u16>()], known[&moves[..end]].after_stored(action.into()).ok()?);
    }
    let mut state = known.get(moves.get(..state_bytes)?)?.clone();
    state.inner.allow_another_ply();
    Some(Transition::with_tail([state, known.get(moves)?.clone()], tail))
}
