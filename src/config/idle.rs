//! Finds settings that are accepted and then do nothing, or less than they seem to.

use toml::Value;

use super::{Config, Loaded, Stage, tree};
use crate::dqn::Transitions;
use crate::nn::{Head, Kind};

/// What a key of the run lacks to have any effect.
fn run_key_needs(key: &str, config: &Config) -> Option<&'static str> {
    let network = &config.network;
    let rules = [
        ("network", !network.own.is_empty() && !["network.own", "network.planes"].contains(&key), "a built-in network"),
        ("network.simple", network.kind != Kind::Simple, "network.kind = \"simple\""),
        ("network.residual", network.kind != Kind::Residual, "network.kind = \"residual\""),
        ("network.simple.dense_units", network.head != Head::Dense, "network.head = \"dense\""),
        ("network.residual.dense_head_channels", network.head != Head::Dense, "network.head = \"dense\""),
        ("network.head", config.game.spec().slots == crate::rules::Slots::None, "a game whose actions have cells"),
    ];
    first_lack(key, &rules)
}

fn stage_key_needs(key: &str, stage: &Stage, config: &Config, has_reward_function: bool) -> Option<&'static str> {
    let spec = config.game.spec();
    let (has_labels, kind) = (stage.learner.has_labels(), stage.replay.transitions);
    let valued_key =
        |key, is_used: bool| (key, is_used && kind != Transitions::Valued, "replay.transitions = \"valued\"");
    let searches = stage.play.search_evaluations > 0;
    let rules = [
        ("rewards.weights", !stage.rewards.shaped, "rewards.shaped = true"),
        ("rewards.shaped", stage.rewards.shaped && spec.shaping.is_empty(), "a game with shaping terms"),
        ("rewards.as_advice", stage.rewards.as_advice && !stage.rewards.shaped, "rewards.shaped = true"),
        valued_key("play.search_evaluations", searches),
        valued_key("replay.newest_share", stage.replay.newest_share < 1.0),
        valued_key("replay.priority", stage.replay.priority > 1.0),
        valued_key("learner.ranking_weight", stage.learner.ranking_weight > 0.0),
        (
            "play.search_evaluations",
            searches && ((has_reward_function && stage.rewards.own_weight != 0.0) || stage.rewards.are_shaped()),
            "sparse rewards, since a search knows only the results",
        ),
        (
            "learner.clamp_bootstrap",
            !stage.learner.clamp_bootstrap && kind == Transitions::Valued,
            "other replay.transitions than \"valued\", which always clamps",
        ),
        (
            "replay.lambda",
            stage.replay.lambda > 0.0 && kind == Transitions::Solitaire,
            "other replay.transitions than \"solitaire\"",
        ),
        (
            "learner.muon_decay",
            stage.learner.muon_decay > 0.0 && stage.learner.muon_scale == 0.0,
            "learner.muon_scale above 0",
        ),
        ("learner.bfloat16", stage.learner.bfloat16 && !config.network.own.is_empty(), "a built-in network"),
        ("rewards.own_weight", !has_reward_function, "a reward function"),
        ("pool", !stage.plays_the_pool(), "the opponent \"pool\""),
        ("replay.symmetries", stage.replay.symmetries && spec.symmetries.len() == 1, "a game with symmetries"),
        (
            "learner.label_search_states",
            stage.learner.label_search_states > 0 && !has_labels,
            "learner.proven_label_weight above 0",
        ),
        ("evaluation.games", stage.evaluation.opponents.is_empty(), "evaluation.opponents"),
    ];
    first_lack(key, &rules)
}

fn first_lack(key: &str, rules: &[(&str, bool, &'static str)]) -> Option<&'static str> {
    rules.iter().find(|&&(outer, lacks, _)| lacks && tree::is_within(key, outer)).map(|&(.., need)| need)
}

pub fn warnings(loaded: &Loaded, has_reward_function: bool) -> Vec<String> {
    let mut lines = unused_values(loaded, has_reward_function);
    lines.extend(shadowed_values(loaded).chain(surprising_order(loaded)));
    lines
}

/// A value that reaches several stages is only unused if none of them uses it.
fn unused_values(Loaded { config, sources }: &Loaded, has_reward_function: bool) -> Vec<String> {
    let mut found: Vec<((&str, String), Option<&str>)> = Vec::new();
    for (full, _) in tree::leaves("", &config.to_table().into()) {
        let Some((origin, _)) = sources.origin(&full).filter(|(origin, _)| origin.is_deliberate) else { continue };
        let (key, need) = match tree::split_stage(&full) {
            Some((name, key)) => {
                let stage = config.stages.iter().find(|stage| stage.name == name);
                (key, stage.and_then(|stage| stage_key_needs(key, stage, config, has_reward_function)))
            }
            None => (full.as_str(), run_key_needs(&full, config)),
        };
        let setting = (origin.place.as_str(), key.to_owned());
        match found.iter_mut().find(|(known, _)| *known == setting) {
            Some((_, known)) => *known = known.and(need),
            None => found.push((setting, need)),
        }
    }
    let line = |((place, key), need): ((&str, String), Option<&str>)| {
        Some(format!("{place}: {key} has no effect without {}", need?))
    };
    found.into_iter().filter_map(line).collect()
}

/// Values at the top of a file that lose to a stage's own from an earlier file.
fn shadowed_values(Loaded { config, sources }: &Loaded) -> impl Iterator<Item = String> {
    let written = Value::from(sources.table.clone());
    let leaves = tree::leaves("", &written);
    let line = |(key, value): &(String, &Value)| {
        let shared = sources.origins.get(key).filter(|origin| origin.is_deliberate)?;
        let keeps_its_own = |stage: &&Stage| {
            let full = format!("stages.{}.{key}", stage.name);
            leaves.iter().any(|(known, own)| *known == full && own != value)
                && sources.origins[&full].layer < shared.layer
        };
        let names: Vec<&str> = config.stages.iter().filter(keeps_its_own).map(|stage| stage.name.as_str()).collect();
        Some(format!(
            "{}: {key} does not reach {}, where a stage has its own value. Set stages.{}.{key}, or use --set",
            shared.place,
            names.join(", "),
            names.first()?
        ))
    };
    leaves.iter().filter_map(line).collect::<Vec<_>>().into_iter()
}

fn surprising_order(Loaded { config, sources }: &Loaded) -> Vec<String> {
    let (mut lines, order) = (Vec::new(), sources.order.as_ref());
    for pair in config.stages.windows(2) {
        let (actual, name) = (&pair[0].name, &pair[1].name);
        let is_placed = |name: &String| order.is_some_and(|order| order.listed.contains(name));
        let expected = sources.predecessors.iter().find(|(stage, before)| stage == name && before != actual);
        if let Some((_, before)) = expected.filter(|(_, before)| !is_placed(name) && !is_placed(before)) {
            lines.push(format!(
                "{}: {name} follows {before} in its own file, but runs after {actual} here. List the stages in `order`",
                sources.root.display()
            ));
        }
    }
    for (name, order) in order.into_iter().flat_map(|order| order.dropped.iter().map(move |name| (name, order))) {
        let origin = &sources.origins[&format!("stages.{name}")];
        if origin.is_deliberate && origin.layer >= order.origin.layer {
            lines.push(format!(
                "{}: stages.{name} has no effect, since {} leaves it out",
                origin.place, order.origin.place
            ));
        }
    }
    lines
}
