//! All that is needed to read what earlier releases stored. The rest of the program sees only today's forms.
//!
//! Format 1 has gained keys and fields over time. Whatever a stored run lacks gets the value that it was trained with.

use std::path::Path;

use serde_json::{Value as Json, json};
use toml::{Table, Value};

use super::Container;

/// The defaults when format 1 was released. These never change, so today's defaults are free to.
/// A later key needs a line here only if its default is not how training behaved without it.
const FORMAT_1_DEFAULTS: &str = r#"
game = "gomoku"
seed = 0
smoke = false

[network]
kind = "residual"
planes = "extended"
head = "convolutional"
dueling = true
bounded = false

[network.simple]
channels = [64, 128, 128]
dense_units = 512

[network.residual]
blocks = 3
channels = 32
dense_head_channels = 32

[budget]
updates = 0
games = 0

[play]
opponents = []
games_at_once = 32
epsilon = 0.1
temperature = 0.0
max_opening_plies = 0
search_evaluations = 0

[pool]
snapshots = 8
every_updates = 500

[rewards]
shaped = false
as_advice = false
weights = {}
own_weight = 1.0

[replay]
transitions = "negamax"
lambda = 0.0
capacity_transitions = 100_000
warmup_transitions = 1_000
symmetries = true
newest_share = 1.0
priority = 1.0

[learner]
batch_size = 64
transitions_per_update = 32
learning_rate = 1e-3
gamma = 0.95
target_every_updates = 100
max_gradient_norm = 1.0
clamp_bootstrap = true
double = true
proven_label_weight = 1.0
label_search_states = 0
muon_scale = 0.0
muon_decay = 0.0
ranking_weight = 0.0
bfloat16 = false

[evaluation]
opponents = ["random", "threatening:1.0", "strategic:0.5", "strategic:1.0"]
games = 200
every_updates = 1_000
promote_at_win_rate = 0.0

[output]
metrics_every_updates = 100
checkpoint_every_seconds = 30.0
"#;

/// A run's `config.toml` has all of these in every stage.
const STAGE_TABLES: [&str; 8] = ["budget", "play", "pool", "rewards", "replay", "learner", "evaluation", "output"];

fn format_1_defaults() -> Table {
    FORMAT_1_DEFAULTS.parse().expect("the defaults are TOML")
}

/// Whether a trainer wrote this config. It is told by its form, since users copy it out of the run's folder.
pub fn is_stored_config(config: &Table) -> bool {
    let Some(Value::Table(stages)) = config.get("stages") else { return false };
    let is_complete = |stage: &Value| STAGE_TABLES.iter().all(|table| stage.get(table).is_some());
    !config.contains_key("extends") && !stages.is_empty() && stages.values().all(is_complete)
}

/// Gives a stored config the keys that it lacks. A stage's keys go at the top, where they hold for every stage.
pub fn config(stored: &mut Table) {
    fill_toml(stored, format_1_defaults());
    if let Some(Value::String(name)) = stored.get_mut("game") {
        game_name(name);
    }
}

/// A game of OpenSpiel's that was stored without a size was trained on the shape that OpenSpiel declares.
fn game_name(name: &mut String) {
    if name.strip_prefix("open_spiel:").is_some_and(|game| !game.contains(':')) {
        name.push_str(":declared");
    }
}

/// Completes a checkpoint's `agent` section.
pub fn agent(description: &mut Json) {
    fill_json(description, json!({ "network": format_1_defaults()["network"] }));
    if let Some(Json::String(name)) = description.get_mut("game") {
        game_name(name);
    }
}

/// Completes a checkpoint's `training` section.
pub fn training(header: &mut Json) {
    if header.get("best_updates").is_none() {
        fill_json(header, json!({ "best_transitions": current_transitions(header) }));
    }
    let first_values = json!({
        "best_rating": 0.0,
        "facts": { "opponent_sha256": {}, "has_reward_function": false, "fingerprints": { "parts": {} } },
        "progress": {
            "steps": 0,
            "cut_off": 0,
            "awaits_first_evaluation": false,
            "was_rewarded": false,
            "stage": { "unreported_games": { "count": 0, "results": 0, "plies": 0 } },
        },
    });
    fill_json(header, first_values);
    for game in header.get_mut("tables").and_then(Json::as_array_mut).into_iter().flatten() {
        game_in_flight(game);
    }
}

/// Gives each move a trace. One that had none ends every return that reaches it.
fn game_in_flight(game: &mut Json) {
    let moves = game["moves"].as_array().map_or(0, Vec::len);
    fill_json(game, json!({ "traces": [] }));
    let Some(traces) = game.get_mut("traces").and_then(Json::as_array_mut) else { return };
    traces.resize(moves, json!({ "on_policy": false, "reach": 0 }));
    for trace in traces {
        fill_json(trace, json!({ "own_reward": 0.0 }));
    }
}

/// Early agents do not say which kind of transition trained them. Their run does: in the same file or, for a
/// `best.ckpt`, in the `latest.ckpt` beside it.
pub fn agent_transitions(checkpoint: &mut Container, file: &Path) {
    let Ok(mut description) = checkpoint.get_json::<Json>("agent") else { return };
    if description.get("transitions").is_some() {
        return;
    }
    let header = if checkpoint.has("training") || !file.ends_with("best.ckpt") {
        checkpoint.get_json("training")
    } else {
        Container::read(&file.with_file_name("latest.ckpt")).and_then(|latest| latest.get_json("training"))
    };
    if let Ok(header) = header {
        fill_json(&mut description, json!({ "transitions": current_transitions(&header) }));
        checkpoint.put("agent", description.to_string().into_bytes());
    }
}

/// `replay.transitions` of the stage that a `training` section was saved in.
fn current_transitions(header: &Json) -> Option<Value> {
    let config: Table = header["config"].as_str()?.parse().ok()?;
    let index = header["progress"]["stage"]["index"].as_u64()?;
    let stage = config.get("stages")?.as_table()?.values().nth(index as usize)?;
    stage.get("replay")?.get("transitions").cloned()
}

fn fill_toml(stored: &mut Table, defaults: Table) {
    for (key, default) in defaults {
        match (stored.get_mut(&key), default) {
            (Some(Value::Table(inner)), Value::Table(defaults)) => fill_toml(inner, defaults),
            (Some(_), _) => {}
            (None, default) => {
                stored.insert(key, default);
            }
        }
    }
}

fn fill_json(stored: &mut Json, defaults: Json) {
    let (Json::Object(stored), Json::Object(defaults)) = (stored, defaults) else { return };
    for (key, default) in defaults {
        match stored.get_mut(&key) {
            Some(inner) => fill_json(inner, default),
            None => {
                stored.insert(key, default);
            }
        }
    }
}
