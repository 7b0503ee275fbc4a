//! How the user's own game, reward, opponents, network, loss and optimiser behave on seeded games. An edit shows in that, and counts
//! as a changed setting.
//!
//! Checkpoints hold the answers, so the questions may never change.

use std::collections::{BTreeMap, BTreeSet};

use burn::tensor::{Device, Tensor, TensorData};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::sample_batches::sample_batches;
use crate::agent::choose_all;
use crate::config::{Config, Stage};
use crate::env::RewardFunction;
use crate::games::Move;
use crate::nn::{Model, Network};
use crate::text::hexadecimal;
use crate::torch::Blueprint;
use crate::train::Resources;
use crate::{Agent, Encoding, Game, Player, Result, Rng, State};

const MOVES: usize = 2000;
/// Opponents and networks are slow, so they are asked about one position in this many.
const OPPONENT_STEP: usize = 10;
const NETWORK_STEP: usize = 250;
const MIRRORED_MOVES: usize = 1000;
/// What looks two plies ahead is asked so seldom that it costs about this many successors a position.
const LOOKAHEAD_BUDGET: usize = 2;
/// Numbers that differ by less than this share are the same, since another machine may round otherwise.
const TOLERANCE: f32 = 1e-3;
/// A part that never repeats itself has changed if this much more of its answers differ than from try to try.
/// That is over four standard errors for an opponent.
const BEYOND_CHANCE: f64 = 0.2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fingerprints {
    /// A hash of all that a user's game says.
    game: Option<String>,
    /// It is not in the hash, which must stay that of runs that were stored without a limit.
    ply_limit: Option<u32>,
    /// Keyed by the part's name in messages, such as "the reward function".
    parts: BTreeMap<String, Answers>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Answers {
    values: Vec<f32>,
    /// The share of them that differed in a second try, as with a part that draws from a generator of its own.
    noise: f64,
}

pub fn has_user_parts(config: &Config, resources: &Resources) -> bool {
    !config.game.is_built_in()
        || resources.reward.is_some()
        || resources.torch.is_some()
        || !config.network.own.is_empty()
        || !user_opponents(config, resources).is_empty()
}

fn user_opponents(config: &Config, resources: &Resources) -> BTreeSet<String> {
    config.stages.iter().flat_map(Stage::agents).filter(|name| resources.agents.roster.is_users(name)).collect()
}

impl Fingerprints {
    pub fn take(config: &Config, resources: &Resources) -> Result<Self> {
        let mut prints = Self::default();
        if !has_user_parts(config, resources) {
            return Ok(prints);
        }
        let game = &config.game;
        let moves = game.random_moves(MOVES)?;
        if !game.is_built_in() {
            prints.game = Some(game_hash(game, &moves));
            prints.ply_limit = Some(game.spec().ply_limit());
        }
        if let Some(function) = &resources.reward {
            let rewards = || moves.iter().map(|one| function.reward(&one.before, one.action, &one.after)).collect();
            prints.parts.insert("the reward function".to_owned(), Answers::ask_twice(rewards)?);
        }
        for name in user_opponents(config, resources) {
            let agent = resources.agents.without_programs().agent(&name, game)?;
            prints.parts.insert(format!("the opponent `{name}`"), Answers::ask_twice(|| choices(&*agent, &moves))?);
        }
        if let Some(parts) = &resources.torch {
            let blueprint = Blueprint::new(game, &config.network)?;
            let batches = sample_batches(config, &moves);
            let mut second_try = parts.answers(&blueprint, batches.clone())?;
            for (part, values) in parts.answers(&blueprint, batches)? {
                let noise = share_that_differs(&values, &second_try.remove(&part).unwrap_or_default());
                prints.parts.insert(part, Answers { values, noise });
            }
        } else if !config.network.own.is_empty() {
            let answers = Answers::ask_twice(|| q_values(config, &moves))?;
            prints.parts.insert(format!("the network `{}`", config.network.own), answers);
        }
        Ok(prints)
    }

    /// Whether they are of a user's game that has been edited since.
    pub fn game_differs_from(&self, game: &Game) -> Result<bool> {
        let Some(hash) = &self.game else { return Ok(false) };
        Ok(*hash != game_hash(game, &game.random_moves(MOVES)?))
    }

    /// A line for each part that both have, and that has changed.
    pub fn differences(&self, new: &Self) -> Vec<String> {
        if self.game.is_some() && new.game.is_some() && self.game != new.game {
            // The other parts were then asked about other positions.
            return vec!["the game has changed: the same moves give other positions or results".to_owned()];
        }
        if let Some((old, new)) = self.ply_limit.zip(new.ply_limit).filter(|(old, new)| old != new) {
            return vec![format!("the game has changed: its ply limit was {old}, and is {new}")];
        }
        let mut lines = Vec::new();
        for (part, answers) in &new.parts {
            if self.parts.get(part).is_some_and(|old| old.differ_from(answers)) {
                lines.push(format!("{part} has changed: it answers otherwise in the same positions"));
            }
        }
        // A loss is asked about what the network says, so it seems to change with the network.
        if lines.iter().any(|line| line.starts_with("the network")) {
            lines.retain(|line| !line.starts_with("the loss"));
        }
        lines
    }
}

impl Answers {
    fn ask_twice(ask: impl Fn() -> Result<Vec<f32>>) -> Result<Self> {
        let values = ask()?;
        Ok(Self { noise: share_that_differs(&values, &ask()?), values })
    }

    fn differ_from(&self, other: &Self) -> bool {
        let noise = (self.noise + other.noise) / 2.0;
        let allowed = if noise == 0.0 { 0.0 } else { noise + BEYOND_CHANCE };
        self.values.len() != other.values.len() || share_that_differs(&self.values, &other.values) > allowed
    }
}

fn share_that_differs(first: &[f32], second: &[f32]) -> f64 {
    let typical = first.iter().map(|value| value.abs()).sum::<f32>() / first.len() as f32;
    let differ = |(a, b): &(&f32, &f32)| (*a - *b).abs() > TOLERANCE * a.abs().max(typical);
    first.iter().zip(second).filter(differ).count() as f64 / first.len() as f64
}

/// Whether the reward of some move differs from that of its mirror image.
pub fn breaks_symmetry(game: &Game, function: &RewardFunction) -> Result<bool> {
    let moves = game.random_moves(MOVES)?;
    for symmetry in game.spec().symmetries.iter().skip(1) {
        let mut image = game.start();
        for Move { rolls_before, begins_game, before, action, after } in &moves[..MIRRORED_MOVES] {
            if *begins_game {
                image = game.start();
            }
            for &outcome in rolls_before {
                image.play(outcome)?;
            }
            let mirrored = symmetry.actions[*action];
            let next_image = image.after(mirrored)?;
            let reward = function.reward(before, *action, after)?;
            let differs = |other: f32| share_that_differs(&[reward], &[other]) > 0.0;
            // A random reward differs from itself too.
            if differs(function.reward(&image, mirrored, &next_image)?)
                && !differs(function.reward(before, *action, after)?)
            {
                return Ok(true);
            }
            image = next_image;
        }
    }
    Ok(false)
}

fn game_hash(game: &Game, moves: &[Move]) -> String {
    let mut hasher = Sha256::new();
    let mut add = |numbers: &[i64]| {
        hasher.update((numbers.len() as u64).to_le_bytes());
        for number in numbers {
            hasher.update(number.to_le_bytes());
        }
    };
    let whole = |numbers: &[usize]| numbers.iter().map(|&number| number as i64).collect::<Vec<_>>();
    let rounded = |value: f32| (value / TOLERANCE).round() as i64;
    let or_none = |number: Option<usize>| number.map_or(-1, |number| number as i64);

    let spec = game.spec();
    add(&whole(&[spec.rows, spec.columns, spec.actions]));
    for symmetry in &spec.symmetries {
        add(&whole(&symmetry.actions));
    }
    for line in spec.lines.iter().flat_map(|lines| &lines.lines) {
        add(&line.iter().map(|member| member.cell.into()).collect::<Vec<_>>());
    }
    add(&spec.shaping.iter().map(|term| rounded(term.default_weight)).collect::<Vec<_>>());

    for (index, Move { before, action, after, .. }) in moves.iter().enumerate() {
        let slots = before.inner.slots();
        add(&slots.iter().flat_map(|&(action, slot)| [action as i64, slot as i64]).collect::<Vec<_>>());
        add(&before.inner.shaping(*action).map(i64::from));
        add(&Player::BOTH.map(|side| before.inner.heuristic(side)));
        let result = after.outcome().map_or(0, |outcome| outcome.value_for(Player::First));
        add(&[or_none(after.to_move().map(Player::index)), result.into()]);
        for (outcome, probability) in after.chances() {
            add(&[outcome as i64, rounded(probability as f32)]);
        }
        let shown = if after.is_roll() { before } else { after };
        for viewer in Player::BOTH {
            add(&shown.observation(viewer, Encoding::Threats).into_iter().map(rounded).collect::<Vec<_>>());
        }
        if spec.lines.is_some() {
            let stones = after.inner.stones().unwrap_or_default();
            add(&stones.into_iter().map(|owner| or_none(owner.map(Player::index))).collect::<Vec<_>>());
        }

        let rng = &mut Rng::new(index as u64);
        add(&[before.inner.exploring_action(rng) as i64]);
        if rng.below(slots.len().pow(2)) < LOOKAHEAD_BUDGET {
            add(&[before.inner.threatening_action(rng), before.inner.strategic_action(rng)].map(or_none));
            for style in 0..spec.styles.len() {
                add(&[or_none(before.inner.style_action(style, rng))]);
            }
            for proof in before.inner.forcing_proofs() {
                add(&[proof.action as i64, proof.value.into(), proof.plies.into()]);
            }
        }
    }
    hexadecimal(&hasher.finalize())
}

fn choices(agent: &dyn Agent, moves: &[Move]) -> Result<Vec<f32>> {
    let states: Vec<&State> = moves.iter().step_by(OPPONENT_STEP).map(|one| &one.before).collect();
    let mut rngs: Vec<Rng> = (0..states.len() as u64).map(Rng::new).collect();
    let actions = choose_all(agent, &mut states.into_iter().zip(&mut rngs).collect::<Vec<_>>())?;
    // Scattered over 0 to 1, so that neighbours among many actions are not within the tolerance.
    Ok(actions.into_iter().map(|action| Rng::new(action as u64).unit() as f32).collect())
}

/// With weights from our own generator, which no release of Burn changes.
fn q_values(config: &Config, moves: &[Move]) -> Result<Vec<f32>> {
    let mut rng = Rng::new(0);
    let mut network = Network::new(&config.game, &config.network, &mut rng, &Device::flex())?;
    network.layers = network.layers.changed(&mut |shape, old| {
        let [length] = old.dims();
        // A vector may be batch norm's variances, which must be positive.
        let (low, high) = if shape.len() == 1 { (0.1, 0.6) } else { (-0.2, 0.2) };
        let values: Vec<f32> = (0..length).map(|_| low + (high - low) * rng.unit() as f32).collect();
        Tensor::from_data(TensorData::new(values, [length]), &old.device())
    });
    let states: Vec<&State> = moves.iter().step_by(NETWORK_STEP).map(|one| &one.before).collect();
    let values = network.snapshot().action_values(&states).into_iter().flatten();
    // JSON has no room for what is not finite.
    Ok(values.map(|(_, value)| if value.is_finite() { value } else { 0.0 }).collect())
}
