//! `trainer heatmap`

use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::json;

use super::picture::{self, Heatmap};
use super::solving::{SolverArguments, Supervisor, out_of_time};
use super::{Context, count, output};
use crate::arena::Match;
use crate::game::notation::column_letter;
use crate::{Action, Error, Game, Player, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// [default: the agent's game]
    #[arg(long, required_unless_present = "agent")]
    game: Option<Game>,
    /// Score openings by this agent's games instead of by perfect play
    #[arg(long)]
    agent: Option<String>,
    /// Who answers the opening [default: the agent]
    #[arg(long, value_name = "AGENT", requires = "agent")]
    opponent: Option<String>,
    /// Games for each opening
    #[arg(long, value_name = "N", default_value = "200", value_parser = count(1..=10_000_000))]
    games: usize,
    /// Show a network's highest Q-value on each cell instead of win rates
    #[arg(long, requires = "agent", conflicts_with = "opponent")]
    values: bool,
    /// In Aggression, try every amount instead of 1, half and all
    #[arg(long)]
    all_amounts: bool,
    /// The picture, a .png or .svg file [default: heatmap-GAME.png]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    solver: SolverArguments,
}

/// The openings that are tried on each cell that has any.
type Openings = Vec<Vec<Action>>;

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let game = context.game(arguments.game.as_ref(), &arguments.agent)?;
    let path = arguments.out.clone().unwrap_or_else(|| format!("heatmap-{}.png", game.name().replace(':', "-")).into());
    let format = picture::Format::of(&path)?;
    let openings = openings(&game, arguments.all_amounts || arguments.values);
    let (title, scores, range, decimals) = match &arguments.agent {
        None => {
            let title = format!("winning openings of {} on each cell, under perfect play", openings[0].len());
            (title, winning_openings(&game, &openings, &arguments.solver)?, [0.0, openings[0].len() as f64], 0)
        }
        Some(agent) if arguments.values => {
            (format!("Q-values of {agent}"), q_values(&game, &openings, agent, context)?, [-1.0, 1.0], 2)
        }
        Some(agent) => {
            let opponent = arguments.opponent.as_ref().unwrap_or(agent);
            let scores = win_rates(&game, &openings, [agent, opponent], arguments.games, context)?;
            (format!("win rate by first move, {agent} against {opponent}"), scores, [0.0, 1.0], 2)
        }
    };
    let spec = game.spec();
    let rows: Vec<Vec<f64>> = scores.chunks(spec.columns).map(<[f64]>::to_vec).collect();
    let label = |column: usize| {
        if rows.len() < spec.rows { game.format_action(column) } else { column_letter(column).to_string() }
    };
    let heatmap = Heatmap {
        title: format!("{game}: {title}"),
        columns: (0..spec.columns).map(label).collect(),
        rows,
        range,
        decimals,
    };
    // Neither a closed pipe nor a failed write should cost the other result.
    let drawn = picture::write(&heatmap, format, &path);
    if context.json {
        let number = |score: &f64| if decimals == 0 { json!(*score as u64) } else { json!(score) };
        let scores: Vec<Vec<_>> = heatmap.rows.iter().map(|row| row.iter().map(number).collect()).collect();
        output::print(
            json!({ "game": game.name(), "title": title, "scores": scores, "picture": path.display().to_string() }),
        )?;
    } else {
        output::print(as_text(&heatmap))?;
    }
    drawn?;
    tracing::info!("drew {}", path.display());
    Ok(())
}

/// Where a cell takes several amounts, those tried are 1, half and all unless `every_amount`.
fn openings(game: &Game, every_amount: bool) -> Openings {
    let (per_cell, slots) = (game.spec().slots_per_cell, game.start().inner.slots());
    let on_cell = |slots: &[(Action, usize)]| {
        let with_amount = |amount: usize| slots.iter().find(|(_, slot)| slot % per_cell + 1 == amount.max(1));
        if every_amount || !game.spec().has_amounts {
            slots.iter().map(|&(action, _)| action).collect()
        } else {
            [1, per_cell / 2, per_cell].into_iter().filter_map(with_amount).map(|&(action, _)| action).collect()
        }
    };
    slots.chunk_by(|a, b| a.1 / per_cell == b.1 / per_cell).map(on_cell).collect()
}

fn winning_openings(game: &Game, openings: &Openings, limits: &SolverArguments) -> Result<Vec<f64>> {
    let supervisor = Supervisor::new(game, limits)?;
    // Symmetric openings are one question, which threads should not work on twice.
    let representative =
        |action: Action| game.spec().symmetries.iter().map(|symmetry| symmetry.actions[action]).min().unwrap_or(action);
    let mut distinct: Vec<Action> = openings.concat().into_iter().map(representative).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let wins = |&action: &Action| {
        let state = game.start().after(action)?;
        supervisor
            .attempt(|solver, watch| solver.reaches(&state, Player::First, 1, watch))
            .answer
            .ok_or_else(|| out_of_time(1))
    };
    let answers: Vec<bool> = distinct.par_iter().with_max_len(1).map(wins).collect::<Result<_>>()?;
    let is_winning = |&&action: &&Action| answers[distinct.partition_point(|&known| known < representative(action))];
    Ok(openings.iter().map(|actions| actions.iter().filter(is_winning).count() as f64).collect())
}

fn q_values(game: &Game, openings: &Openings, agent: &str, context: &Context) -> Result<Vec<f64>> {
    let values = context.roster.agent(agent, game)?.values(&game.start());
    let values =
        values.ok_or_else(|| Error::input(format!("--values needs a network, and `{agent}` has no values")))?;
    let highest = |actions: &Vec<Action>| {
        values
            .iter()
            .filter(|(action, _)| actions.contains(action))
            .map(|&(_, value)| f64::from(value))
            .fold(f64::MIN, f64::max)
    };
    Ok(openings.iter().map(highest).collect())
}

fn win_rates(
    game: &Game,
    openings: &Openings,
    names: [&String; 2],
    games: usize,
    context: &Context,
) -> Result<Vec<f64>> {
    let (first, second) = (context.roster.agent(names[0], game)?, context.roster.agent(names[1], game)?);
    let deterministic = first.is_deterministic() && second.is_deterministic();
    if deterministic {
        tracing::warn!("neither agent makes random choices, so each opening is one game; try --opponent or --values");
    }
    let bar = output::progress_bar(openings.len() as u64, "[{wide_bar}] {pos}/{len} cells  ETA {eta}");
    let rate = |actions: &Vec<Action>| {
        let mut total = 0.0;
        for &action in actions {
            let series = Match::new(game)
                .games(if deterministic { 1 } else { games })
                .seed(context.seed() ^ (action as u64) << 32);
            total += series.play_opening(action, &*first, &*second)?.win_rate();
        }
        bar.inc(1);
        Ok(total / actions.len() as f64)
    };
    openings.par_iter().map(rate).collect()
}

fn as_text(heatmap: &Heatmap) -> String {
    let header = [String::new()].into_iter().chain(heatmap.columns.clone()).collect();
    let rows = heatmap.rows.iter().enumerate().map(|(index, row)| {
        [heatmap.row_label(index)].into_iter().chain(row.iter().map(|&score| heatmap.format(score))).collect()
    });
    format!("{}\n{}", heatmap.title, output::table(&[header].into_iter().chain(rows).collect::<Vec<_>>()))
}
