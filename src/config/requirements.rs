//! Keys that do nothing unless another setting allows it. Both the error for a key without an effect and the
//! comparison of two configs go by these lists.

use super::{Config, Stage, Transitions};
use crate::Encoding;
use crate::nn::{Head, Kind};
use crate::rules::Slots;
use crate::torch::OwnParts;

/// What the program gives a run beside its config.
#[derive(Clone, Debug, Default)]
pub struct UserParts {
    pub has_reward_function: bool,
    /// `None` if Burn makes the updates.
    pub torch: Option<OwnParts>,
}

/// A key, or a table of keys, that has no effect in some config.
pub struct Unmet {
    /// In full, such as `stages.one.pool`.
    pub key: String,
    /// Completes "it has no effect without …".
    pub needs: &'static str,
    /// Its value switches the feature off, which is as true without the feature.
    pub is_off: bool,
    /// Training still looks at it, so the weights may depend on it, if only through the random draws.
    pub is_still_read: bool,
}

/// In each list, the first entry for a key gives the best reason.
pub fn unmet(config: &Config, parts: &UserParts) -> Vec<Unmet> {
    let mut list = List { prefix: String::new(), unmet: Vec::new() };
    network(config, &mut list);
    for stage in &config.stages {
        list.prefix = format!("stages.{}.", stage.name);
        unread_by_stage(stage, &mut list);
        futile_in_stage(stage, config, parts.has_reward_function, &mut list);
        if let Some(own) = &parts.torch {
            futile_in_torch(stage, config, own, &mut list);
        }
    }
    list.unmet
}

struct List {
    prefix: String,
    unmet: Vec<Unmet>,
}

impl List {
    /// Training never reads the key.
    fn unread(&mut self, key: &str, needs: &'static str) -> &mut Unmet {
        self.unmet.push_mut(Unmet { key: format!("{}{key}", self.prefix), needs, is_off: false, is_still_read: false })
    }

    /// Training reads the key, but cannot do what it asks.
    fn futile(&mut self, key: &str, needs: &'static str) {
        self.unread(key, needs).is_still_read = true;
    }
}

/// The network on lines has its own values of these.
pub const FIXED_BY_LINES: [&str; 3] = ["network.planes", "network.head", "network.dueling"];

const CONVOLUTIONS: &str = "network.kind = \"residual\" or \"simple\"";

fn network(config: &Config, list: &mut List) {
    let network = &config.network;
    if !network.own.is_empty() {
        for key in ["kind", "head", "dueling", "bounded", "simple", "residual", "lines", "mlp"] {
            list.unread(&format!("network.{key}"), "a built-in network");
        }
    }
    if network.kind != Kind::Simple {
        list.unread("network.simple", "network.kind = \"simple\"");
    }
    if network.kind != Kind::Residual {
        list.unread("network.residual", "network.kind = \"residual\"");
    }
    if network.kind == Kind::Mlp {
        list.unread("network.head", CONVOLUTIONS);
    } else {
        list.unread("network.mlp", "network.kind = \"mlp\"");
    }
    if network.kind != Kind::Lines {
        list.unread("network.lines", "network.kind = \"lines\"");
    } else if network.is_on_lines() {
        for key in FIXED_BY_LINES {
            list.unread(key, CONVOLUTIONS);
        }
    }
    if network.head != Head::Dense {
        list.unread("network.simple.dense_units", "network.head = \"dense\"");
        list.unread("network.residual.dense_head_channels", "network.head = \"dense\"");
    }
    if network.planes == Encoding::Threats && config.game.spec().threat_planes == 0 {
        list.futile("network.planes", "a game that has threat planes");
    }
    if config.game.spec().slots == Slots::None {
        list.unread("network.head", "a game whose actions have cells");
    }
}

fn unread_by_stage(stage: &Stage, list: &mut List) {
    let Stage { play, rewards, replay, learner, .. } = stage;
    if !stage.plays_the_pool() {
        list.unread("pool", "the opponent \"pool\"");
    }
    if !rewards.shaped {
        list.unread("rewards.weights", "rewards.shaped = true").is_off = rewards.weights.is_empty();
        list.unread("rewards.as_advice", "rewards.shaped = true").is_off = !rewards.as_advice;
    }
    if replay.transitions != Transitions::Valued {
        let needs = "replay.transitions = \"valued\"";
        list.unread("play.search_evaluations", needs).is_off = play.search_evaluations == 0;
        list.unread("replay.newest_share", needs).is_off = replay.newest_share == 1.0;
        list.unread("replay.priority", needs).is_off = replay.priority == 1.0;
        list.unread("learner.ranking_weight", needs).is_off = learner.ranking_weight == 0.0;
    }
    if learner.muon_scale == 0.0 {
        list.unread("learner.muon_decay", "learner.muon_scale above 0").is_off = learner.muon_decay == 0.0;
    }
}

fn futile_in_stage(stage: &Stage, config: &Config, has_reward_function: bool, list: &mut List) {
    let Stage { play, rewards, replay, learner, .. } = stage;
    let spec = config.game.spec();
    let is_valued = replay.transitions == Transitions::Valued;
    if rewards.are_shaped() && !spec.shaping.is_empty() {
        let needs = "sparse rewards, since a win is otherwise not the most that a move can bring";
        if learner.clamp_bootstrap {
            list.futile("learner.clamp_bootstrap", needs);
        }
        if learner.has_labels() {
            list.futile("learner.proven_label_weight", needs);
        }
        if learner.label_search_states > 0 {
            list.futile("learner.label_search_states", needs);
        }
    }
    if play.temperature.ends() != [0.0; 2] && play.epsilon.ends() == [1.0; 2] {
        list.futile("play.temperature", "play.epsilon below 1");
    }
    if rewards.shaped && spec.shaping.is_empty() {
        list.futile("rewards.shaped", "a game with shaping terms");
    }
    if !has_reward_function {
        list.futile("rewards.own_weight", "a reward function");
    }
    if replay.lambda > 0.0 && replay.transitions == Transitions::Solitaire {
        list.futile("replay.lambda", "replies to follow, which replay.transitions = \"solitaire\" leaves out");
    }
    if replay.symmetries && spec.symmetries.len() == 1 {
        list.futile("replay.symmetries", "a game with symmetries");
    }
    if config.network.is_on_lines() {
        list.futile("replay.symmetries", "a convolutional network, since `lines` is the same under every symmetry");
        if learner.bfloat16 {
            list.futile("learner.bfloat16", CONVOLUTIONS);
        }
    }
    if is_valued && !learner.double {
        list.futile(
            "learner.target_every_updates",
            "a target network, which search targets use only with learner.double = true",
        );
    }
    if learner.label_search_states > 0 && spec.has_chance {
        list.futile("learner.label_search_states", "the exact solver, which takes no game with chance");
    }
    if config.network.kind == Kind::Mlp && config.network.own.is_empty() && learner.bfloat16 {
        list.futile("learner.bfloat16", CONVOLUTIONS);
    }
    if learner.label_search_states > 0 && !learner.has_labels() {
        list.futile("learner.label_search_states", "learner.proven_label_weight above 0");
    }
    if learner.bfloat16 && !config.network.own.is_empty() {
        list.futile("learner.bfloat16", "a built-in network");
    }
}

fn futile_in_torch(stage: &Stage, config: &Config, own: &OwnParts, list: &mut List) {
    let learner = &stage.learner;
    if learner.bfloat16 {
        list.futile("learner.bfloat16", "the built-in learner");
    }
    if own.optimizer && learner.muon_scale > 0.0 {
        list.futile("learner.muon_scale", "the built-in optimizer");
        list.futile("learner.muon_decay", "the built-in optimizer");
    }
    // The user's rate follows the schedules' shape, and a rate that never changes has none.
    let [rate, _] = learner.learning_rate.ends();
    if own.learning_rate && config.stages.iter().all(|stage| stage.learner.learning_rate.ends() == [rate; 2]) {
        list.futile("learner.learning_rate", "an optimizer that takes `lr`, since yours sets its own");
    }
}
