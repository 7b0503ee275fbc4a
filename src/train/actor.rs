//! Chooses a move in every game: the learner's here, and the opponents' through `env`.

use super::Opponents;
use super::trajectory::{Trace, Trajectory};
use crate::env::{Episode, Rewards, choose_replies};
use crate::nn::{Network, NetworkAgent};
use crate::{Action, Result, Rng};

pub struct Exploration {
    pub epsilon: f64,
    pub temperature: f64,
    /// Shaping that is added to the values when the learner chooses, and to no target.
    pub advice: Option<Rewards>,
}

/// Where the values of the learner's moves come from.
pub enum Values<'a> {
    Asked(&'a Network),
    /// For each game.
    Known(&'a [Vec<(Action, f32)>]),
}

pub fn choose_actions(
    games: &mut [Trajectory],
    values: Values,
    opponents: &mut Opponents,
    exploration: &Exploration,
    lambda: f64,
) -> Result<Vec<(Action, Trace)>> {
    let due =
        |game: &Trajectory| if game.is_learner(game.episode.state.mover()?) { Ok(None) } else { opponents.of(game) };
    let agents: Vec<_> = games.iter().map(due).collect::<Result<_>>()?;
    let (mut moves, mut own, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for (at, (game, agent)) in games.iter_mut().zip(&agents).enumerate() {
        let episode = &mut game.episode;
        let in_opening = episode.moves.len() < game.opening_plies;
        let at_random = in_opening || (agent.is_none() && episode.rng.chance(exploration.epsilon));
        let trace = Trace::draw(!at_random && agent.is_none(), lambda, &mut episode.rng);
        moves.push((if at_random { episode.state.inner.exploring_action(&mut episode.rng) } else { 0 }, trace));
        match agent {
            _ if at_random => {}
            Some(agent) => others.push((at, (&**agent, episode))),
            None => own.push((at, episode)),
        }
    }
    let values = match values {
        Values::Asked(online) => online.action_values(&own.iter().map(|(_, one)| &one.state).collect::<Vec<_>>()),
        Values::Known(values) => own.iter().map(|&(at, _)| values[at].clone()).collect(),
    };
    for ((at, episode), values) in own.into_iter().zip(values) {
        moves[at].0 = choose_own(episode, values, exploration)?;
    }
    let (places, others): (Vec<usize>, _) = others.into_iter().unzip();
    for (at, action) in places.into_iter().zip(choose_replies(others)?) {
        moves[at].0 = action;
    }
    Ok(moves)
}

fn choose_own(episode: &mut Episode, mut values: Vec<(Action, f32)>, exploration: &Exploration) -> Result<Action> {
    if let Some(advice) = &exploration.advice {
        values.iter_mut().for_each(|(action, value)| *value += advice.shaping(episode.state.inner.shaping(*action)));
    }
    if exploration.temperature > 0.0 {
        Ok(softmax_choice(&values, exploration.temperature, &mut episode.rng))
    } else {
        NetworkAgent::greedy(&values)
    }
}

fn softmax_choice(values: &[(Action, f32)], temperature: f64, rng: &mut Rng) -> Action {
    let top = values.iter().map(|&(_, value)| value).fold(f32::MIN, f32::max);
    let weights: Vec<f64> = values.iter().map(|&(_, value)| (f64::from(value - top) / temperature).exp()).collect();
    values[rng.weighted(&weights)].0
}
