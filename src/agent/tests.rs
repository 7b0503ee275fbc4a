use std::sync::Arc;

use super::{Agent, Stoppable};
use crate::{Action, Error, Game, Result, Rng, Roster, State, TimeLimit};

/// Searches that would run for hours, each with a game.
const ENDLESS: [(&str, &str); 3] =
    [("aggression:12x12", "minimax:20"), ("gomoku:20x20", "mcts:1e7"), ("aggression:3x4", "perfect")];

/// Passes the question on, and knows nothing of time limits.
struct Wrapper(Arc<dyn Agent>);

impl Agent for Wrapper {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        self.0.act(state, rng)
    }
}

#[test]
fn a_time_limit_reaches_a_search_through_a_wrapper_and_a_batch() {
    for (game, name) in ENDLESS {
        let game = Game::new(game).unwrap();
        let agent = Wrapper(Roster::new().agent(name, &game).unwrap());
        let state = game.start().with_time_limit(&TimeLimit::when(|| true));
        let actions = agent.act_batch(&mut [(&state, &mut Rng::new(0))]).unwrap();
        assert!(state.after(actions[0]).unwrap().time_limit().is_reached(), "{name}");
    }
}

#[test]
fn a_time_limit_that_is_not_reached_changes_no_move() {
    let game = Game::new("connect4:4x5").unwrap();
    let state = game.position("3 3").unwrap();
    let limited = state.with_time_limit(&TimeLimit::when(|| false));
    for name in ["minimax:4:0.3", "mcts:200", "perfect"] {
        let agent = Roster::new().agent(name, &game).unwrap();
        for seed in 0..10 {
            let [free, timed] = [&state, &limited].map(|state| agent.act(state, &mut Rng::new(seed)).unwrap());
            assert_eq!(free, timed, "{name}, seed {seed}");
        }
    }
}

#[test]
fn a_stoppable_agent_ends_its_search_and_fails_with_the_reason() {
    let game = Game::new("gomoku:20x20").unwrap();
    let agent = Stoppable::new(Roster::new().agent("mcts:1e7", &game).unwrap(), || Err(Error::input("enough")));
    assert_eq!(agent.act(&game.start(), &mut Rng::new(0)).unwrap_err().to_string(), "enough");
}
