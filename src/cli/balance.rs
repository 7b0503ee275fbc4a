//! `trainer balance`

use std::path::PathBuf;

use super::output::{self, percent};
use super::{Context, count};
use crate::arena::Balance;
use crate::report::{BalanceFigure, usual_players};
use crate::{Error, Game, Result};

const OPENINGS_LISTED: usize = 4;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  trainer balance --game connect4:5x6 --agent random --agent mcts:1000")]
pub struct Arguments {
    /// [default: a trained agent's game]
    #[arg(long, required_unless_present = "agents")]
    game: Option<Game>,
    /// Plays both sides; may be repeated [default: from random to the game's newest run with a search]
    #[arg(long = "agent", value_name = "AGENT", num_args = 1..)]
    pub agents: Vec<String>,
    /// Games for each agent
    #[arg(long, value_name = "N", default_value = "200", value_parser = count(1..=10_000_000))]
    games: usize,
    /// The figure, a .png or .svg file [default: balance-GAME.png]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let game = context.game(arguments.game.as_ref(), &arguments.agents)?;
    let figure = BalanceFigure::new(&game, arguments.out.as_deref())?;
    let names =
        if arguments.agents.is_empty() { usual_players(&game, &context.agents)? } else { arguments.agents.clone() };
    let agents: Vec<_> = names.iter().map(|name| context.agents.agent(name, &game)).collect::<Result<_>>()?;
    let bar = output::progress_bar((names.len() * arguments.games) as u64, "[{wide_bar}] {pos}/{len} games");
    let mut players = Vec::new();
    for (name, agent) in names.iter().zip(agents) {
        let balance = Balance::measure(&game, (name, &*agent), arguments.games, context.seed(), &mut |_| bar.inc(1));
        let balance = balance.map_err(|error| error.at(name))?;
        if context.json {
            output::print(serde_json::to_string(&balance).map_err(Error::failure)?)?;
        }
        players.push(balance);
    }
    drop(bar);
    if !context.json {
        output::print(format!(
            "{game}, {} games of each agent against itself\n{}",
            arguments.games,
            as_table(&players)
        ))?;
    }
    tracing::info!("drew {}", figure.write(&players)?.display());
    Ok(())
}

fn as_table(players: &[Balance]) -> String {
    let header = ["agent", "first player's score", "95% interval", "draws", "plies", "cut off", "openings that win"];
    let mut rows = vec![header.map(String::from).to_vec()];
    for player in players {
        let mut winning: Vec<&str> = player.winning_openings().map(|opening| opening.played.as_str()).collect();
        if winning.len() > OPENINGS_LISTED {
            winning.truncate(OPENINGS_LISTED);
            winning.push("…");
        }
        rows.push(vec![
            player.agent.clone(),
            percent(player.first_player_score),
            player.first_player_score_ci95.map(percent).join(" to "),
            percent(player.draw_rate),
            format!("{:.1}", player.mean_plies),
            player.cut_off.to_string(),
            if winning.is_empty() { "none clearly".to_owned() } else { winning.join(" ") },
        ]);
    }
    output::table(&rows)
}
