//! Chooses a move in every game: the learner's here, and the opponents' through `env`.

use super::Opponents;
use super::trajectory::{Trace, Trajectory};
use crate::env::{Episode, choose_replies};
use crate::nn::{Network, NetworkAgent};
use crate::{Action, Result, Rng};

#[derive(Clone, Copy)]
pub struct Exploration {
    pub epsilon: f64,
    pub temperature: f64,
}

pub fn choose_actions(
    games: &mut [Trajectory],
    online: &Network,
    opponents: &mut Opponents,
    exploration: Exploration,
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
    let (own_places, own): (Vec<usize>, _) = own.into_iter().unzip();
    let (other_places, others): (Vec<usize>, _) = others.into_iter().unzip();
    let (own, others) = rayon::join(|| choose_own(own, online, exploration.temperature), || choose_replies(others));
    for (at, action) in own_places.into_iter().zip(own?).chain(other_places.into_iter().zip(others?)) {
        moves[at].0 = action;
    }
    Ok(moves)
}

fn choose_own(episodes: Vec<&mut Episode>, online: &Network, temperature: f64) -> Result<Vec<Action>> {
    let values = online.action_values(&episodes.iter().map(|episode| &episode.state).collect::<Vec<_>>());
    let choose = |(episode, values): (&mut Episode, Vec<_>)| {
        if temperature > 0.0 {
            Ok(softmax_choice(&values, temperature, &mut episode.rng))
        } else {
            NetworkAgent::greedy(&values)
        }
    };
    episodes.into_iter().zip(values).map(choose).collect()
}

fn softmax_choice(values: &[(Action, f32)], temperature: f64, rng: &mut Rng) -> Action {
    let top = values.iter().map(|&(_, value)| value).fold(f32::MIN, f32::max);
    let weights: Vec<f64> = values.iter().map(|&(_, value)| (f64::from(value - top) / temperature).exp()).collect();
    values[rng.weighted(&weights)].0
}
