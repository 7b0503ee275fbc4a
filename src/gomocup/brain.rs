//! The engine's end: one of our agents answering a manager.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{cell_at, format_cell, parse_numbers, split_command, winning_length};
use crate::records::GomokuRules;
use crate::{Agent, AgentLoader, Error, Game, Player, Result, Rng, TimeLimit};

/// The time for a move until the manager names one.
const DEFAULT_TURN_MS: f64 = 5000.0;
/// A move takes at most this part of what is left of the match.
const MATCH_SHARE: f64 = 1.0 / 20.0;
/// What is kept back of a move's time for the pipes and for winding a search up.
const SAFE_SHARE: f64 = 0.75;
const MARGIN_MS: f64 = 25.0;

#[derive(Debug, PartialEq)]
pub enum Reply {
    Nothing,
    Line(String),
    End,
}

struct Board {
    game: Game,
    agent: Arc<dyn Agent>,
    /// `true` for our own stones.
    stones: Vec<Option<bool>>,
}

pub struct Brain {
    agents: AgentLoader,
    agent: String,
    length: usize,
    rng: Rng,
    board: Option<Board>,
    /// Between `BOARD` and `DONE`: the stones so far, or the first fault.
    incoming: Option<Result<Vec<Option<bool>>>>,
    turn_ms: f64,
    match_ms: f64,
    left_ms: f64,
    rules: GomokuRules,
}

impl Brain {
    /// `game` gives the winning length, and the rules until the manager names others. The manager gives the size.
    pub fn new(agents: &AgentLoader, agent: &str, game: &Game, seed: u64) -> Result<Self> {
        let length = winning_length(game)?;
        agents.agent(agent, game)?;
        Ok(Self {
            agents: agents.clone(),
            agent: agent.to_owned(),
            length,
            rng: Rng::new(seed),
            board: None,
            incoming: None,
            turn_ms: DEFAULT_TURN_MS,
            match_ms: f64::INFINITY,
            left_ms: f64::INFINITY,
            rules: GomokuRules::of_game(game),
        })
    }

    pub fn answer(&mut self, line: &str) -> Reply {
        let (command, rest) = split_command(line);
        let ok = |result: Result<()>| result.map(|()| "OK".to_owned());
        let answer = match command.as_str() {
            "END" => return Reply::End,
            "INFO" => return self.take_info(rest),
            "DONE" if self.incoming.is_some() => self.finish_board(),
            _ if self.incoming.is_some() => return self.take_stone(line),
            "BOARD" => {
                self.incoming = Some(self.board().map(|board| vec![None; board.stones.len()]));
                return Reply::Nothing;
            }
            "START" => ok(self.start(parse_numbers(rest).map(|[side]| [side, side]))),
            "RECTSTART" => ok(self.start(parse_numbers(rest))),
            "RESTART" => ok(self.restart()),
            "BEGIN" => self.play(),
            "TURN" => self.put(rest, Some(false)).and_then(|_| self.play()),
            "PLAY" => self.put(rest, Some(true)),
            "TAKEBACK" => ok(self.put(rest, None).map(drop)),
            "ABOUT" => Ok(format!("name=\"boardgym\", version=\"{}\"", env!("CARGO_PKG_VERSION"))),
            _ => return Reply::Line(format!("UNKNOWN {command:?} is no command that this engine knows")),
        };
        Reply::Line(answer.unwrap_or_else(|error| format!("ERROR {error}").replace(['\r', '\n'], " ")))
    }

    fn board(&mut self) -> Result<&mut Board> {
        self.board.as_mut().ok_or_else(|| Error::input("there is no board yet: send START"))
    }

    fn start(&mut self, size: Option<[usize; 2]>) -> Result<()> {
        self.board = None;
        let [width, height] = size.ok_or_else(|| Error::input("write START SIZE or RECTSTART WIDTH,HEIGHT"))?;
        let game = Game::gomoku(height, width, self.length, self.rules == GomokuRules::ExactlyFive)?;
        self.board =
            Some(Board { agent: self.agents.agent(&self.agent, &game)?, stones: vec![None; width * height], game });
        Ok(())
    }

    fn restart(&mut self) -> Result<()> {
        self.left_ms = self.match_ms;
        self.board().map(|board| board.stones.fill(None))
    }

    fn take_info(&mut self, text: &str) -> Reply {
        let (key, value) = split_command(text);
        match (key.as_str(), value.parse::<i64>()) {
            ("TIMEOUT_TURN", Ok(ms)) => self.turn_ms = ms as f64,
            ("TIMEOUT_MATCH", Ok(ms)) => {
                self.match_ms = if ms == 0 { f64::INFINITY } else { ms as f64 };
                self.left_ms = self.match_ms;
            }
            ("TIME_LEFT", Ok(ms)) => self.left_ms = ms as f64,
            ("RULE", _) => self.rules = GomokuRules::parse(value),
            _ => {}
        }
        Reply::Nothing
    }

    fn take_stone(&mut self, line: &str) -> Reply {
        if let (Some(Ok(stones)), Some(board)) = (&mut self.incoming, &self.board) {
            let stone = parse_numbers(line)
                .filter(|[_, _, field]| (1..=2).contains(field))
                .and_then(|[x, y, field]| Some((cell_at([x, y], board.game.spec())?, field == 1)));
            match stone {
                Some((cell, own)) if stones[cell].is_none() => stones[cell] = Some(own),
                _ => self.incoming = Some(Err(Error::input(format!("{line:?} is not X,Y,1 or X,Y,2 for a free cell")))),
            }
        }
        Reply::Nothing
    }

    fn finish_board(&mut self) -> Result<String> {
        if let Some(stones) = self.incoming.take() {
            self.board()?.stones = stones?;
        }
        self.play()
    }

    /// Puts a stone on an empty cell, or takes one off.
    fn put(&mut self, text: &str, stone: Option<bool>) -> Result<String> {
        let board = self.board()?;
        let cell = parse_numbers(text).and_then(|numbers| cell_at(numbers, board.game.spec()));
        let cell = cell.ok_or_else(|| Error::input(format!("{text:?} is no cell X,Y of this board")))?;
        if board.stones[cell].is_some() == stone.is_some() {
            return Err(Error::input(format!("{text} is {}", if stone.is_some() { "taken" } else { "empty" })));
        }
        board.stones[cell] = stone;
        Ok(format_cell(cell, board.game.spec()))
    }

    /// Managers name the rule after `START`, when the board has been made.
    fn follow_rules(&mut self) -> Result<()> {
        if let GomokuRules::Other(name) = &self.rules {
            return Err(Error::input(format!(
                "this engine plays only rule 0, five or more in a row, and rule 1, exactly five, and not {name}"
            )));
        }
        if let Some(board) = self.board.as_mut().filter(|board| GomokuRules::of_game(&board.game) != self.rules) {
            let spec = board.game.spec();
            let game = Game::gomoku(spec.rows, spec.columns, self.length, self.rules == GomokuRules::ExactlyFive)?;
            board.agent = self.agents.agent(&self.agent, &game)?;
            board.game = game;
        }
        Ok(())
    }

    fn play(&mut self) -> Result<String> {
        let started = Instant::now();
        self.follow_rules()?;
        let allowed_ms = self.turn_ms.min(self.left_ms * MATCH_SHARE) * SAFE_SHARE - MARGIN_MS;
        let allowed = Duration::from_millis(allowed_ms as u64);
        let mut rng = self.rng.fork();
        let Board { game, agent, stones } = self.board()?;
        if !stones.contains(&None) {
            return Err(Error::input("the board is full"));
        }
        let count = |own| stones.iter().filter(|&&stone| stone == Some(own)).count();
        let seat = if count(true) < count(false) { Player::Second } else { Player::First };
        let owners = stones.iter().map(|stone| stone.map(|own| if own { seat } else { seat.opponent() }));
        let state = game.gomoku_position(owners, seat);
        let limit = TimeLimit::when(move || started.elapsed() >= allowed);
        let cell = agent.act(&state.with_time_limit(&limit), &mut rng)?;
        state.after(cell)?;
        stones[cell] = Some(true);
        let answer = format_cell(cell, game.spec());
        self.left_ms -= started.elapsed().as_secs_f64() * 1e3;
        Ok(answer)
    }
}
