//! `trainer heatmap`

use std::path::PathBuf;

use serde_json::json;

use super::solving::{SolverArguments, Supervisor, out_of_time};
use super::{Context, count, output};
use crate::arena::{Heatmap, Openings};
use crate::report::{Format, HeatmapPicture, render};
use crate::store::{require_replaceable, write_output};
use crate::{Error, Game, Player, Result};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  trainer heatmap --game aggression:3x3:coarse --out openings.svg")]
pub struct Arguments {
    /// [default: the agent's game]
    #[arg(long, required_unless_present = "agent")]
    game: Option<Game>,
    /// Score openings by this agent's games instead of by perfect play
    #[arg(long, conflicts_with_all = SolverArguments::IDS)]
    pub agent: Option<String>,
    /// Who answers the opening [default: the agent]
    #[arg(long, value_name = "AGENT", requires = "agent", conflicts_with_all = SolverArguments::IDS)]
    pub opponent: Option<String>,
    /// Games for each opening
    #[arg(long, value_name = "N", default_value = "200", value_parser = count(1..=10_000_000))]
    #[arg(requires = "agent", conflicts_with_all = SolverArguments::IDS)]
    games: usize,
    /// Show a network's highest Q-value on each cell instead of win rates
    #[arg(long, requires = "agent", conflicts_with_all = ["opponent", "games", "all_amounts"])]
    #[arg(conflicts_with_all = SolverArguments::IDS)]
    pub values: bool,
    /// In Aggression, try every amount instead of 1, half and all
    #[arg(long)]
    all_amounts: bool,
    /// The picture, a .png or .svg file [default: heatmap-GAME.png]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    solver: SolverArguments,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let game = context.game(arguments.game.as_ref(), &arguments.agent)?;
    let usual = PathBuf::from(format!("heatmap-{}.png", game.name().replace(':', "-")));
    let format = Format::of(arguments.out.as_ref().unwrap_or(&usual))?;
    if let Some(path) = &arguments.out {
        require_replaceable(path, &context.files_of(arguments.agent.iter().chain(&arguments.opponent)))?;
    }
    let heatmap = score(&game, arguments, context)?;
    let picture = HeatmapPicture { game: &game, heatmap: &heatmap };
    // Neither a closed pipe nor a failed write should cost the other result.
    let drawn = render(&picture, format, &[]).and_then(|bytes| write_output(arguments.out.as_deref(), &usual, &bytes));
    if context.json {
        let number = |score: &f64| if heatmap.decimals == 0 { json!(*score as u64) } else { json!(score) };
        let scores: Vec<Vec<_>> = heatmap.rows.iter().map(|row| row.iter().map(number).collect()).collect();
        let path = drawn.as_ref().ok().map(|path| path.display().to_string());
        output::print(json!({ "game": game.name(), "title": heatmap.title, "scores": scores, "picture": path }))?;
    } else {
        output::print(format!("{}\n{}", picture.title(), as_table(&heatmap)))?;
    }
    tracing::info!("drew {}", drawn?.display());
    Ok(())
}

fn score(game: &Game, arguments: &Arguments, context: &Context) -> Result<Heatmap> {
    if arguments.all_amounts && !game.spec().has_amounts {
        return Err(Error::input(format!("--all-amounts has no effect in {game}, whose moves have no amounts")));
    }
    let openings = Openings::new(game, arguments.all_amounts || arguments.values)?;
    let Some(name) = &arguments.agent else {
        let supervisor = Supervisor::new(game, &arguments.solver)?;
        return openings.winning(|state| {
            let attempt = supervisor.attempt(|solver, watch| solver.reaches(state, Player::First, 1, watch));
            attempt.answer.map(i8::from).ok_or_else(|| out_of_time(1))
        });
    };
    let agent = context.agents.agent(name, game)?;
    if arguments.values {
        return openings.values(name, &*agent, &crate::TimeLimit::NONE);
    }
    let opponent_name = arguments.opponent.as_ref().unwrap_or(name);
    let opponent = context.agents.agent(opponent_name, game)?;
    if agent.is_deterministic() && opponent.is_deterministic() {
        tracing::warn!("neither agent makes random choices, so each opening is one game; try --opponent or --values");
    }
    let bar = output::progress_bar(openings.cells() as u64, "[{wide_bar}] {pos}/{len} cells  ETA {eta}");
    openings.win_rates([(name, &*agent), (opponent_name, &*opponent)], arguments.games, context.seed(), || bar.inc(1))
}

fn as_table(heatmap: &Heatmap) -> String {
    let header = [String::new()].into_iter().chain(heatmap.columns.clone()).collect();
    let rows = heatmap.rows.iter().enumerate().map(|(index, row)| {
        [heatmap.row_label(index)].into_iter().chain(row.iter().map(|&score| heatmap.format(score))).collect()
    });
    output::table(&[header].into_iter().chain(rows).collect::<Vec<_>>())
}
