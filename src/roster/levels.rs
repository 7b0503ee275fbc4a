//! `level:1` to `level:8`: what each does with a game's shipped network. `scripts/levels.py` measures the steps.

use burn::tensor::Device;

use crate::agent::{Guided, Level, Ranking};
use crate::nn::Model;
use crate::store::{has_pretrained, pretrained};
use crate::text::parse_count;
use crate::{Error, Game, Result};
use Sight::{Careful, Careless, Search};

const LEVELS: usize = 8;
pub const USUAL_LEVEL: &str = "level:5";

/// In the units of [`evaluation_work`]. It takes about 0.6 seconds.
const TOP_LEVELS_WORK: usize = 200_000_000;

#[derive(Clone, Copy)]
enum Sight {
    Careless,
    Careful,
    Search(usize),
}

#[derive(Clone, Copy)]
struct Step {
    sight: Sight,
    slip: f64,
    slips_until: usize,
}

const fn step(sight: Sight, slip: f64) -> Step {
    Step { sight, slip, slips_until: usize::MAX }
}

const fn slipping_early(slip: f64, pieces: usize) -> Step {
    Step { sight: Careless, slip, slips_until: pieces }
}

/// The levels below the top one.
type Ladder = [Step; LEVELS - 1];

const GOMOKU: Ladder = [
    step(Careless, 0.94),
    step(Careless, 0.88),
    step(Careful, 0.87),
    step(Careful, 0.79),
    step(Careful, 0.68),
    step(Careful, 0.53),
    step(Search(8), 0.39),
];

const CONNECT4: Ladder = [
    step(Careless, 0.92),
    step(Careless, 0.68),
    step(Careful, 0.88),
    step(Careful, 0.66),
    step(Careful, 0.45),
    step(Careful, 0.24),
    step(Search(8), 0.13),
];

/// So short a game goes to whoever errs last, so these levels differ in how late they still slip.
const SMALL_AGGRESSION: Ladder = [
    step(Careless, 0.999),
    slipping_early(0.95, 5),
    slipping_early(0.945, 4),
    slipping_early(0.94, 3),
    slipping_early(0.9, 2),
    slipping_early(0.55, 2),
    step(Careless, 0.0),
];

const LARGE_AGGRESSION: Ladder = [
    step(Careless, 0.997),
    step(Careless, 0.95),
    step(Careless, 0.83),
    step(Careless, 0.5),
    step(Search(4), 0.0),
    step(Search(20), 0.0),
    step(Search(150), 0.0),
];

fn ladder(game: &Game) -> Ladder {
    let spec = game.spec();
    if game.gomoku_length().is_some() {
        GOMOKU
    } else if !spec.has_amounts {
        CONNECT4
    } else if spec.is_tractable {
        SMALL_AGGRESSION
    } else {
        LARGE_AGGRESSION
    }
}

/// An evaluation's time grows with the board and with the network's width, which goes with the root of its size.
fn evaluation_work(game: &Game, weight_bytes: usize) -> usize {
    const ACTIONS_THAT_COST_A_CELL: usize = 10;
    (game.start().scene().cells.len() + game.action_count() / ACTIONS_THAT_COST_A_CELL) * weight_bytes.isqrt()
}

/// The weakest first, or none if no network is shipped for the game.
pub fn level_names(game: &Game) -> Vec<String> {
    if has_pretrained(game) { (1..=LEVELS).map(|number| format!("level:{number}")).collect() } else { Vec::new() }
}

/// Its network is on the CPU, which answers soonest about one position.
pub fn level(arguments: &str, game: &Game) -> Result<Level<Box<dyn Model>>> {
    let number = parse_count(arguments, 1..=LEVELS)
        .map_err(|_| Error::input(format!("it needs a number from 1 to {LEVELS}, as in `{USUAL_LEVEL}`")))?;
    let saved = pretrained(game)?;
    let network = saved.model(game, &Device::flex())?;
    let most_evaluations = TOP_LEVELS_WORK / evaluation_work(game, saved.weights.len());
    let Step { sight, slip, slips_until } =
        ladder(game).get(number - 1).copied().unwrap_or(step(Search(most_evaluations), 0.0));
    let ranking = match sight {
        Careless => Ranking::Careless(network),
        Careful => Ranking::Careful(network),
        Search(evaluations) => Ranking::Searching(Guided::new(network, evaluations)),
    };
    Ok(Level { ranking, slip, slips_until })
}
