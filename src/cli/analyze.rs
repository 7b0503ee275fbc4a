//! `trainer analyze`

use serde_json::{Map, Value, json};

use super::positions::{PerGame, PositionArguments};
use super::{Context, output};
use crate::arena::choices;
use crate::records::Position;
use crate::{Action, Game, Result, Rng, State};

const VALUES_SHOWN: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  trainer analyze --agent runs/stage4_threeway e5 d4")]
pub struct Arguments {
    /// [default: the game that the file or the agent names, or gomoku]
    #[arg(long)]
    game: Option<Game>,
    /// Show this agent's move, and its values if it has any
    #[arg(long)]
    pub agent: Option<String>,
    #[command(flatten)]
    pub positions: PositionArguments,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let mut agents = PerGame::new();
    let mut rng = Rng::new(context.seed());
    arguments.positions.for_each_batch(arguments.game.as_ref(), &arguments.agent, context, |game, positions| {
        let agent =
            agents.get(game, || arguments.agent.as_ref().map(|text| context.agents.agent(text, game)).transpose())?;
        let choices = agent.as_deref().map(|agent| choices(agent, positions, &mut rng)).transpose()?;
        let describe = |(index, position): (usize, &Position)| {
            let opinion = agent.as_ref().zip(choices.as_ref()).map(|(agent, choices)| Opinion {
                choice: choices[index],
                values: position.state.to_move().and_then(|_| agent.values(&position.state)),
            });
            if context.json { as_json(game, position, opinion) } else { as_text(game, position, opinion) }
        };
        output::print(positions.iter().enumerate().map(describe).collect::<Vec<_>>().join("\n"))
    })
}

struct Opinion {
    choice: Option<Action>,
    values: Option<Vec<(Action, f32)>>,
}

fn legal_moves(game: &Game, state: &State) -> Vec<String> {
    state.legal_actions().into_iter().map(|action| game.format_action(action)).collect()
}

fn as_json(game: &Game, position: &Position, opinion: Option<Opinion>) -> String {
    let state = &position.state;
    let mut line = json!({
        "moves": game.format_moves(&position.moves),
        "to_move": state.to_move().map(|player| player.index() + 1),
        "outcome": state.outcome().map(|outcome| outcome.name()),
        "legal": legal_moves(game, state),
    });
    if state.is_roll() {
        let named = state.chances().into_iter().map(|(outcome, chance)| (game.format_action(outcome), json!(chance)));
        line["chances"] = Value::Object(named.collect());
    }
    if let Some(Opinion { choice, values }) = opinion {
        line["move"] = json!(choice.map(|action| game.format_action(action)));
        if let Some(values) = values {
            let named = values.into_iter().map(|(action, value)| (game.format_action(action), json!(value)));
            line["values"] = Value::Object(named.collect::<Map<_, _>>());
        }
    }
    line.to_string()
}

fn as_text(game: &Game, position: &Position, opinion: Option<Opinion>) -> String {
    let state = &position.state;
    let mut text = format!("{}\n{state}", game.format_moves(&position.moves));
    if let Some(outcome) = state.outcome() {
        let limit = if state.is_cut_off() { ", at its ply limit" } else { "" };
        text += &format!("The game is over: {}{limit}.\n", outcome.verdict());
    }
    if state.is_roll() {
        let describe = |(outcome, chance): (Action, f64)| format!("{} {chance:.3}", game.format_action(outcome));
        let chances: Vec<String> = state.chances().into_iter().map(describe).collect();
        text += &format!("The dice are to be rolled: {}\n", chances.join(", "));
    }
    if let Some(mover) = state.to_move() {
        let mark = ["X", "O"][mover.index()];
        text += &format!("Player {} ({mark}) to move: {}\n", mover.index() + 1, legal_moves(game, state).join(" "));
    }
    if let Some(Opinion { choice: Some(choice), values }) = opinion {
        text += &format!("The agent plays {}.\n", game.format_action(choice));
        if let Some(mut values) = values {
            values.sort_by(|a, b| b.1.total_cmp(&a.1));
            let shown = values
                .iter()
                .take(VALUES_SHOWN)
                .map(|&(action, value)| format!("{} {value:+.3}", game.format_action(action)));
            text += &format!("Its highest values: {}\n", shown.collect::<Vec<_>>().join(", "));
        }
    }
    text
}
