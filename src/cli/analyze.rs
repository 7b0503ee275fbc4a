//! `trainer analyze`

use serde_json::{Map, Value, json};

use super::positions::{Position, PositionArguments};
use super::{Context, output};
use crate::agent::choose_all;
use crate::{Action, Agent, Game, Result, Rng, State};

/// Positions that an agent is asked about together.
const POSITIONS_AT_ONCE: usize = 256;
const VALUES_SHOWN: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  trainer analyze --agent runs/stage4_threeway e5 d4")]
pub struct Arguments {
    /// [default: the game that the file or the agent names, or gomoku]
    #[arg(long)]
    game: Option<Game>,
    /// Show this agent's move, and its values if it has any
    #[arg(long)]
    agent: Option<String>,
    #[command(flatten)]
    positions: PositionArguments,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let choose_game = |named: Option<Game>| context.game(arguments.game.as_ref().or(named.as_ref()), &arguments.agent);
    let (game, positions) = arguments.positions.read(choose_game)?;
    let agent = arguments.agent.as_ref().map(|text| context.roster.agent(text, &game)).transpose()?;
    let choices = agent.as_deref().map(|agent| choices(agent, &positions, context.seed())).transpose()?;
    for (index, position) in positions.iter().enumerate() {
        let opinion = agent.as_ref().zip(choices.as_ref()).map(|(agent, choices)| Opinion {
            choice: choices[index],
            values: position.state.to_move().and_then(|_| agent.values(&position.state)),
        });
        output::print(if context.json {
            as_json(&game, position, opinion)
        } else {
            as_text(&game, position, opinion)
        })?;
    }
    Ok(())
}

/// The agent's move in each position that is not over.
pub fn choices(agent: &dyn Agent, positions: &[Position], seed: u64) -> Result<Vec<Option<Action>>> {
    let (mut rng, mut choices) = (Rng::new(seed), Vec::new());
    for chunk in positions.chunks(POSITIONS_AT_ONCE) {
        let mut rngs: Vec<Rng> = chunk.iter().map(|_| rng.fork()).collect();
        let turns = chunk.iter().map(|position| &position.state).zip(&mut rngs);
        let mut turns: Vec<(&State, &mut Rng)> = turns.filter(|(state, _)| state.to_move().is_some()).collect();
        let mut actions = choose_all(agent, &mut turns)?.into_iter();
        for position in chunk {
            let choice = position.state.to_move().and_then(|_| actions.next());
            choice
                .map(|action| position.state.after(action))
                .transpose()
                .map_err(|error| error.at("the agent's move"))?;
            choices.push(choice);
        }
    }
    Ok(choices)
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
        "moves": position.moves,
        "to_move": state.to_move().map(|player| player.index() + 1),
        "outcome": state.outcome().map(|outcome| outcome.name()),
        "legal": legal_moves(game, state),
    });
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
    let mut text = format!("{}\n{state}", position.moves);
    if let Some(outcome) = state.outcome() {
        text += &format!("The game is over: {}.\n", super::solving::verdict(outcome));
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
