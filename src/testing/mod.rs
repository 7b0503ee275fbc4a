//! What the unit tests of several modules share.

use std::collections::BTreeMap;

use crate::{Game, Rng, Roster};

/// How often an agent plays each move in 2,000 tries, as a share.
pub fn move_shares(game: &str, moves: &str, agent: &str) -> BTreeMap<String, f64> {
    const TRIES: usize = 2000;
    let game = Game::new(game).unwrap();
    let (state, agent) = (game.position(moves).unwrap(), Roster::new().agent(agent, &game).unwrap());
    let (mut rng, mut shares) = (Rng::new(0), BTreeMap::new());
    for _ in 0..TRIES {
        *shares.entry(game.format_action(agent.act(&state, &mut rng).unwrap())).or_default() += 1.0 / TRIES as f64;
    }
    shares
}

/// The moves that an agent ever plays, sorted and joined by spaces.
pub fn moves_played(game: &str, moves: &str, agent: &str) -> String {
    move_shares(game, moves, agent).into_keys().collect::<Vec<_>>().join(" ")
}

/// Asserts that no value is further off than `tolerance` times the largest expected one.
#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    let allowed = tolerance * expected.iter().fold(1e-2_f32, |largest, value| largest.max(value.abs()));
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= allowed, "at {at}: {found} is not within {allowed} of {expected}");
    }
}
