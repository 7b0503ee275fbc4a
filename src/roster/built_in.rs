//! The names and arguments of the agents that every game has.

use std::path::Path;

use super::Roster;
use crate::agent::{Mcts, Minimax, Perfect, Random, Script, Scripted};
use crate::text::parse_count;
use crate::{Error, Result};

const MAX_DEPTH: usize = 20;
const MAX_PLAYOUTS: usize = 10_000_000;
const MAX_EVALUATIONS: usize = 1_000_000;

pub fn register_all(roster: &mut Roster) {
    roster.register("random", |arguments, _| no_arguments(arguments).map(|()| Random));
    for (name, script) in [("threatening", Script::Threatening), ("strategic", Script::Strategic)] {
        roster.register(name, move |arguments, _| Ok(Scripted { script, probability: probability(arguments, name)? }));
    }
    roster.register("minimax", |arguments, _| {
        let (depth, slip) = arguments.split_once(':').unwrap_or((arguments, "0"));
        Ok(Minimax { depth: count(depth, MAX_DEPTH, "depth", "minimax:4")?, slip: probability(slip, "minimax:4")? })
    });
    for (name, depth, slip) in [("easy", 2, 0.25), ("challenging", 4, 0.15)] {
        roster.register(name, move |arguments, _| no_arguments(arguments).map(|()| Minimax { depth, slip }));
    }
    roster.register("mcts", |arguments, _| {
        Ok(Mcts { playouts: count(arguments, MAX_PLAYOUTS, "number of playouts", "mcts:1000")? })
    });
    for name in ["perfect", "complex"] {
        roster.register(name, |arguments, game| no_arguments(arguments).and_then(|()| Perfect::new(game)));
    }
    #[cfg(feature = "train")]
    roster.register("level", super::levels::level);
}

pub fn no_arguments(arguments: &str) -> Result<()> {
    if arguments.is_empty() { Ok(()) } else { Err(Error::input("it takes no arguments")) }
}

/// Reads `N:PATH`.
pub fn search_arguments(arguments: &str) -> Result<(usize, &Path)> {
    const EXAMPLE: &str = "search:600:runs/stage4_threeway";
    let (evaluations, path) = arguments.split_once(':').unwrap_or((arguments, ""));
    let evaluations = count(evaluations, MAX_EVALUATIONS, "number of evaluations", EXAMPLE)?;
    match path.trim() {
        "" => Err(Error::input(format!("it needs a run or checkpoint, as in `{EXAMPLE}`"))),
        path => Ok((evaluations, Path::new(path))),
    }
}

fn probability(text: &str, before: &str) -> Result<f64> {
    let value = text.trim().parse().ok().filter(|value| (0.0..=1.0).contains(value));
    value.ok_or_else(|| Error::input(format!("it needs a probability from 0 to 1, as in `{before}:0.5`")))
}

fn count(text: &str, most: usize, noun: &str, example: &str) -> Result<usize> {
    parse_count(text, 1..=most)
        .map_err(|_| Error::input(format!("it needs a {noun} from 1 to {most}, as in `{example}`")))
}
