//! `trainer play`

use std::io::BufRead;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::terminal_board::{draw, mark};
use super::{Context, Seat, output, solving};
use crate::gomocup::read_line;
use crate::roster::{USUAL_LEVEL, level_names};
use crate::{Action, Agent, Error, ErrorKind, Game, Outcome, Player, Result, Rng, State};

/// Offered after the levels, since they need no shipped network.
const OTHER_OPPONENTS: [&str; 3] = ["easy", "challenging", "complex"];
const WITHOUT_A_NETWORK: &str = "challenging";
/// Gives hints where the opponent's own would be poor, and there are no levels.
const ADVISER: &str = "mcts:50000";

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  trainer play --agent level:2\n  trainer play --game aggression --agent complex --seat second"
)]
pub struct Arguments {
    /// [default: the agent's game, or gomoku]
    #[arg(long)]
    game: Option<Game>,
    /// Your opponent, such as level:1 to level:8 [default: the newest trained agent, or else level:5, or else challenging]
    #[arg(long)]
    pub agent: Option<String>,
    /// Your seat
    #[arg(long, value_enum, ignore_case = true, default_value = "first")]
    seat: Seat,
    /// After this long the agent plays the best move that it has found
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = solving::parse_duration)]
    think_time: Duration,
}

struct Sitting<'a> {
    context: &'a Context,
    game: Game,
    you: Player,
    name: String,
    agent: Arc<dyn Agent>,
    think_time: Duration,
    rng: Rng,
    /// Each move and roll so far, with the position before it.
    history: Vec<(State, Action)>,
    state: State,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        console::set_colors_enabled(false);
    }
    let shipped = || {
        let has_levels = context.game(arguments.game.as_ref(), []).is_ok_and(|game| !level_names(&game).is_empty());
        if has_levels { USUAL_LEVEL } else { WITHOUT_A_NETWORK }.to_owned()
    };
    let newest = || context.newest_run(arguments.game.as_ref()).unwrap_or_else(|_| shipped());
    let name = arguments.agent.clone().unwrap_or_else(newest);
    let game = context.game(arguments.game.as_ref(), [&name])?;
    let mut sitting = Sitting {
        context,
        you: arguments.seat.player(),
        agent: context.agents.agent(&name, &game)?,
        name: output::printable(&name),
        think_time: arguments.think_time,
        rng: Rng::new(context.seed_or_clock()),
        history: Vec::new(),
        state: game.start(),
        game,
    };
    output::print(format!(
        "{}: you are {} against {}.\n{}\n",
        sitting.game,
        mark(sitting.you),
        sitting.name,
        sitting.help()
    ))?;
    sitting.converse(&mut std::io::stdin().lock())
}

impl Sitting<'_> {
    fn help(&self) -> String {
        let legal = self.game.start().legal_actions();
        // A game that begins with a roll has no legal move to show.
        let example = self.game.format_action(legal.get(legal.len() / 2).copied().unwrap_or(0));
        let plays = |name: &&str| self.context.agents.agent(name, &self.game).is_ok();
        let others = OTHER_OPPONENTS.into_iter().filter(plays).collect::<Vec<_>>().join(", ");
        let opponents = match &level_names(&self.game)[..] {
            [weakest, .., strongest] => {
                format!(
                    "a level from {weakest}, a beginner, to {strongest}, the strongest.\nThese have no network: {others}"
                )
            }
            _ => format!("one of: {others}"),
        };
        format!(
            "Type a move such as {example}, or undo, hint, new or quit.\nTo change your opponent, type {opponents}."
        )
    }

    fn converse(&mut self, input: &mut impl BufRead) -> Result<()> {
        let mut has_changed = true;
        loop {
            if has_changed && !self.answer_and_show()? {
                return Ok(());
            }
            output::prompt(if self.state.outcome().is_some() { "undo, new or quit: " } else { "Your move: " })?;
            let line = read_line(input).map_err(|cause| Error::reading("standard input".as_ref(), cause))?;
            let Some(line) =
                line.map(|line| line.to_lowercase()).filter(|line| !["quit", "q", "exit"].contains(&line.as_str()))
            else {
                return output::print(format!("\nMoves: {}", self.game.format_moves(&self.moves())));
            };
            has_changed = match self.carry_out(&line) {
                Err(error) if error.kind() == ErrorKind::Input => {
                    output::print(output::printable(&error.to_string())).map(|()| false)
                }
                other => other,
            }?;
        }
    }

    fn roll_dice(&mut self) -> Result<()> {
        for outcome in self.state.clone().roll(&mut self.rng) {
            self.play(outcome)?;
            output::print(format!("The dice give {}.", self.game.format_action(outcome)))?;
        }
        Ok(())
    }

    /// Lets the agent move until it is your turn. `false` if it forfeits.
    fn answer_and_show(&mut self) -> Result<bool> {
        self.roll_dice()?;
        while self.state.to_move() == Some(self.you.opponent()) {
            if !self.history.is_empty() {
                self.show()?;
            }
            match self.think(&*self.agent.clone()) {
                Ok(action) => {
                    self.play(action)?;
                    output::print(format!("{} plays {}.", self.name, self.game.format_action(action)))?;
                    self.roll_dice()?;
                }
                Err(error) if error.kind() == ErrorKind::Forfeit => {
                    return output::print(format!("You win: {} forfeits, as {error}.", self.name)).map(|()| false);
                }
                Err(error) => return Err(error),
            }
        }
        self.show()?;
        match self.state.outcome() {
            Some(Outcome::Win(winner)) if winner == self.you => output::print("You win!"),
            Some(Outcome::Win(_)) => output::print(format!("{} wins.", self.name)),
            Some(Outcome::Draw) if self.state.is_cut_off() => output::print("It is a draw, at the game's ply limit."),
            Some(Outcome::Draw) => output::print("It is a draw."),
            None => Ok(()),
        }?;
        Ok(true)
    }

    fn show(&self) -> Result<()> {
        let mut text = draw(&self.state, self.history.last().and_then(|(before, action)| before.cell_of(*action)));
        if !self.game.is_built_in() && self.state.to_move() == Some(self.you) {
            text += &format!("Legal moves: {}\n", self.game.format_moves(&self.state.legal_actions()));
        }
        output::print(text)
    }

    fn moves(&self) -> Vec<Action> {
        self.history.iter().map(|&(_, action)| action).collect()
    }

    fn think(&mut self, agent: &dyn Agent) -> Result<Action> {
        let (started, limit) = (Instant::now(), self.think_time);
        let action = agent.act(&self.state.with_time_limit(&crate::TimeLimit::after(limit)), &mut self.rng)?;
        if started.elapsed() >= limit {
            output::print("The thinking time ran out, so this is the best move found by then.")?;
        }
        Ok(action)
    }

    fn play(&mut self, action: Action) -> Result<()> {
        let next = self.state.after(action)?;
        self.history.push((std::mem::replace(&mut self.state, next), action));
        Ok(())
    }

    /// Whether the position has changed.
    fn carry_out(&mut self, line: &str) -> Result<bool> {
        match line {
            "undo" | "u" => {
                let yours = self.history.iter().rposition(|(before, _)| before.to_move() == Some(self.you));
                self.go_back_to(yours.ok_or_else(|| Error::input("You have no move to undo."))?);
            }
            "new" => self.go_back_to(0),
            "hint" => return self.hint().map(|()| false),
            "help" | "?" => return output::print(self.help()).map(|()| false),
            name if OTHER_OPPONENTS.contains(&name) => return self.change_opponent(name).map(|()| false),
            text if let Some(number) = text.strip_prefix("level") => {
                let name = format!("level:{}", number.trim_start_matches([' ', ':']));
                return self.change_opponent(&name).map(|()| false);
            }
            text => match self.game.parse_moves(text).as_deref() {
                Ok(&[action]) => self.play(action)?,
                Ok(_) => return Err(Error::input("Type one move at a time.")),
                Err(_) if text.len() > 2 && text.chars().all(char::is_alphabetic) => {
                    output::print(format!("`{text}` is no move, command or opponent.\n{}", self.help()))?;
                    return Ok(false);
                }
                Err(error) => return Err(error.clone()),
            },
        }
        Ok(true)
    }

    fn change_opponent(&mut self, name: &str) -> Result<()> {
        self.agent = self.context.agents.agent(name, &self.game)?;
        self.name = name.to_owned();
        output::print(format!("Your opponent is now {name}."))
    }

    fn go_back_to(&mut self, plies: usize) {
        if let Some((before, _)) = self.history.drain(plies..).next() {
            self.state = before;
        }
    }

    fn hint(&mut self) -> Result<()> {
        self.state.mover()?;
        let values = self.agent.values(&self.state);
        let is_strong = values.is_some() || ["perfect", "complex"].contains(&self.name.to_lowercase().as_str());
        let strongest = level_names(&self.game).pop().unwrap_or(ADVISER.to_owned());
        let adviser = if is_strong { self.agent.clone() } else { self.context.agents.agent(&strongest, &self.game)? };
        let action = self.think(&*adviser)?;
        let value = values.into_iter().flatten().find(|&(known, _)| known == action);
        let value = value.map_or(String::new(), |(_, value)| format!(" (value {value:+.2})"));
        output::print(format!("Hint: {}{value}", self.game.format_action(action)))
    }
}
