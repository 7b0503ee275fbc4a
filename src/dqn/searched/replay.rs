//! The replay of positions with search targets. It takes and drops whole games, so a checkpoint needs only their moves.

use std::collections::VecDeque;

use super::targets::{Target, Targets};
use crate::dqn::transitions::Replay;
use crate::{Action, Error, Game, Result, State};

/// Positions hold about this many targets at most, on average.
const USUAL_TARGETS: usize = 48;

enum Held {
    Packed(Box<[u8]>),
    Whole(State),
}

/// A position, the rolls that led to it, its move and what is known of it.
pub struct StoredPly {
    pub rolls_before: Vec<Action>,
    pub state: State,
    pub played: Action,
    pub targets: Targets,
}

struct Record {
    rolls_before: Box<[u16]>,
    state: Held,
    played: u16,
    begins_game: bool,
    targets: Targets,
}

pub struct SearchReplay {
    game: Game,
    /// Oldest first.
    records: VecDeque<Record>,
    /// How many positions it has ever taken.
    taken: u64,
}

impl SearchReplay {
    pub fn new(game: &Game) -> Self {
        Self { game: game.clone(), records: VecDeque::new(), taken: 0 }
    }

    /// About what a record needs.
    pub fn record_bytes(game: &Game) -> usize {
        size_of::<Record>()
            + Replay::record_bytes(game) / 2
            + size_of::<Target>() * game.action_count().min(USUAL_TARGETS)
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn taken(&self) -> u64 {
        self.taken
    }

    /// Takes a game from its first ply.
    pub fn push_game(&mut self, plies: impl IntoIterator<Item = StoredPly>) {
        let is_packed = self.game.spec().packed_bytes.is_some();
        for (ply, StoredPly { rolls_before, state, played, targets }) in plies.into_iter().enumerate() {
            let state = if is_packed { Held::Packed(state.to_bytes().into()) } else { Held::Whole(state) };
            let rolls_before = rolls_before.into_iter().map(|outcome| outcome as u16).collect();
            self.records.push_back(Record {
                rolls_before,
                state,
                played: played as u16,
                begins_game: ply == 0,
                targets,
            });
            self.taken += 1;
        }
    }

    /// Drops the oldest games for as long as at least `kept` positions remain, and one game.
    pub fn keep_newest(&mut self, kept: usize) {
        while let Some(last) = self.records.iter().skip(1).position(|record| record.begins_game)
            && self.len() - last > kept
        {
            self.records.drain(..=last);
        }
    }

    pub fn targets(&self, age_rank: usize) -> &Targets {
        &self.records[age_rank].targets
    }

    /// The position that is `age_rank` places from the oldest, and its move.
    pub fn ply(&self, age_rank: usize) -> (State, Action) {
        let Record { state, played, .. } = &self.records[age_rank];
        let state = match state {
            Held::Packed(bytes) => self.game.state_from_bytes(bytes).expect("the game packed it"),
            Held::Whole(state) => state.clone(),
        };
        (state, usize::from(*played))
    }

    /// All is little-endian: how many positions it has taken in 8 bytes, then the records. A record is its move in 2,
    /// 1 if it begins a game, the surprise in 4, the count of its targets in 4, and each of those in 8. With
    /// chance, the count of the rolls before it and each of those come before the surprise, in 2 bytes each.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.taken.to_le_bytes().to_vec();
        for Record { rolls_before, played, begins_game, targets, .. } in &self.records {
            bytes.extend(played.to_le_bytes());
            bytes.push((*begins_game).into());
            if self.game.has_chance() {
                bytes.extend((rolls_before.len() as u16).to_le_bytes());
                bytes.extend(rolls_before.iter().flat_map(|outcome| outcome.to_le_bytes()));
            }
            bytes.extend(targets.surprise.to_le_bytes());
            bytes.extend((targets.moves.len() as u32).to_le_bytes());
            for (action, evidence, rank_share, value) in targets.moves.iter().map(|&target| target.into()) {
                bytes.extend(u16::to_le_bytes(action));
                bytes.extend::<[u8; 2]>([evidence, rank_share]);
                bytes.extend(f32::to_le_bytes(value));
            }
        }
        bytes
    }

    pub fn from_bytes(game: &Game, bytes: &[u8]) -> Result<Self> {
        Self::read(game, bytes).ok_or_else(|| Error::input("the replay does not fit the game"))
    }

    fn read(game: &Game, mut bytes: &[u8]) -> Option<Self> {
        let bytes = &mut bytes;
        let mut replay = Self::new(game);
        let taken = u64::from_le_bytes(take(bytes)?);
        let mut state = game.start();
        let mut plies = Vec::new();
        while !bytes.is_empty() {
            let played = usize::from(u16::from_le_bytes(take(bytes)?));
            if take(bytes)? == [1] {
                replay.push_game(plies.drain(..));
                state = game.start();
            }
            let mut rolls_before = Vec::new();
            let roll_count = if game.has_chance() { u16::from_le_bytes(take(bytes)?) } else { 0 };
            for _ in 0..roll_count {
                let outcome = u16::from_le_bytes(take(bytes)?).into();
                state.play(outcome).ok()?;
                rolls_before.push(outcome);
            }
            // A run that began without a ply limit may have longer games.
            state.inner.allow_another_ply();
            let surprise = f32::from_le_bytes(take(bytes)?);
            let count = u32::from_le_bytes(take(bytes)?);
            let legal = state.legal_actions();
            let target = |_| {
                let action = u16::from_le_bytes(take(bytes)?);
                let [evidence, rank_share] = take(bytes)?;
                legal.binary_search(&action.into()).ok()?;
                Some((action, evidence, rank_share, f32::from_le_bytes(take(bytes)?)).into())
            };
            let targets = Targets { moves: (0..count).map(target).collect::<Option<_>>()?, surprise };
            let next = state.after(played).ok()?;
            plies.push(StoredPly { rolls_before, state: std::mem::replace(&mut state, next), played, targets });
        }
        replay.push_game(plies);
        Some(Self { taken, ..replay })
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}
