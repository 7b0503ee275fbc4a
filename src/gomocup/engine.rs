//! The manager's end: an outside program as an agent.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::launch::Launch;
use super::process::{Process, Silence};
use super::{cell_at, format_cell, parse_move, split_command, winning_length};
use crate::records::GomokuRules;
use crate::{Action, Agent, Encoding, Error, ErrorKind, Game, Result, Rng, State};

pub const DEFAULT_MOVE_TIME: Duration = Duration::from_secs(1);

/// How much later than it was told an engine may answer. A busy machine should not decide games.
const GRACE: Duration = Duration::from_secs(4);
/// How long an engine may take to end.
const FAREWELL: Duration = Duration::from_secs(1);

/// Each cell's stone, if it has one: `true` for the engine's own.
type Stones = Vec<Option<bool>>;

pub struct Engine {
    game: Game,
    launch: Launch,
    move_time: Duration,
    infos: Vec<String>,
    pub(super) grace: Duration,
    /// One process for each thread, started when it is first needed.
    sessions: Vec<Mutex<Option<Session>>>,
}

struct Session {
    process: Process,
    /// The board as the engine knows it.
    stones: Stones,
}

fn forfeit(reason: String) -> Error {
    Error::new(ErrorKind::Forfeit, reason)
}

impl Engine {
    pub fn new(command: &str, game: &Game, move_time: Duration) -> Result<Self> {
        if winning_length(game)? != 5 {
            return Err(Error::input(format!("engines play five in a row, and cannot be told the rules of {game}")));
        }
        let sessions = (0..rayon::current_num_threads()).map(|_| Mutex::new(None)).collect();
        Ok(Self {
            game: game.clone(),
            launch: Launch::new(command)?,
            move_time,
            infos: Vec::new(),
            grace: GRACE,
            sessions,
        })
    }

    /// Sends each of `infos`, a key and its value, after the usual `INFO` lines.
    pub fn with_infos(mut self, infos: &[String]) -> Self {
        self.infos = infos.to_vec();
        self
    }

    fn start(&self) -> Result<Session> {
        let spec = self.game.spec();
        let mut session = Session { process: Process::start(&self.launch)?, stones: vec![None; spec.cells()] };
        let request = match (spec.columns, spec.rows) {
            (width, height) if width == height => format!("START {width}"),
            (width, height) => format!("RECTSTART {width},{height}"),
        };
        session.process.send(&request);
        let answer = session.answer(&request, self.move_time + 2 * self.grace)?;
        match split_command(&answer).0.as_str() {
            "OK" => {}
            "ERROR" | "UNKNOWN" => {
                return Err(Error::input(format!(
                    "the engine cannot play {}: it answered {request} with {answer:?}",
                    self.game
                )));
            }
            _ => return Err(forfeit(format!("it answered {request} with {answer:?} instead of OK"))),
        }
        // 0 would ask for no thought at all.
        let milliseconds = self.move_time.as_nanos().div_ceil(1_000_000);
        let rule = format!("rule {}", GomokuRules::number_of(&self.game));
        let usual = [&format!("timeout_turn {milliseconds}"), "timeout_match 0", "game_type 1", &rule];
        for info in usual.into_iter().chain(self.infos.iter().map(String::as_str)) {
            session.process.send(&format!("INFO {info}"));
        }
        Ok(session)
    }

    /// A session whose board is empty. An engine that lacks `RESTART` is started again.
    fn cleared(&self, session: Option<Session>) -> Result<Session> {
        if let Some(mut session) = session {
            session.process.send("RESTART");
            if session.answer("RESTART", self.move_time + self.grace).is_ok_and(|line| split_command(&line).0 == "OK") {
                session.stones.fill(None);
                return Ok(session);
            }
            session.end();
        }
        self.start()
    }

    /// On any error the session is dropped, which kills the program.
    fn ask(&self, session: Option<Session>, stones: Stones) -> Result<(Session, Action)> {
        let spec = self.game.spec();
        let reply = session.as_ref().and_then(|session| session.reply_leading_to(&stones));
        let mut session = match session {
            Some(session) if reply.is_some() => session,
            other => self.cleared(other)?,
        };
        let placed: Vec<(usize, bool)> =
            stones.iter().enumerate().filter_map(|(cell, own)| Some((cell, (*own)?))).collect();
        let request = match (reply, &placed[..]) {
            (Some(cell), _) | (None, &[(cell, false)]) => format!("TURN {}", format_cell(cell, spec)),
            (None, []) => "BEGIN".to_owned(),
            (None, _) => "BOARD".to_owned(),
        };
        session.process.send(&format!("INFO time_left {}", i32::MAX));
        session.process.send(&request);
        if request == "BOARD" {
            for (cell, own) in alternating(&placed) {
                session.process.send(&format!("{},{}", format_cell(cell, spec), if own { 1 } else { 2 }));
            }
            session.process.send("DONE");
        }
        let answer = session.answer(&request, self.move_time + self.grace)?;
        let numbers = parse_move(&answer)
            .ok_or_else(|| forfeit(format!("it answered {request} with {answer:?}, which is no move")))?;
        let illegal = |why: &str| forfeit(format!("it played the illegal move {answer}: {why}"));
        let cell = cell_at(numbers, spec).ok_or_else(|| illegal("that is off the board"))?;
        if stones[cell].is_some() {
            return Err(illegal("the cell is taken"));
        }
        session.stones = stones;
        session.stones[cell] = Some(true);
        Ok((session, cell))
    }
}

/// The stones in an order in which they could have been played, since some engines rely on that.
fn alternating(placed: &[(usize, bool)]) -> Vec<(usize, bool)> {
    let (mut own, mut enemy): (Vec<_>, Vec<_>) = placed.iter().copied().partition(|&(_, own)| own);
    let mut backwards = Vec::new();
    while backwards.len() < placed.len() {
        backwards.extend(enemy.pop().into_iter().chain(own.pop()));
    }
    backwards.into_iter().rev().collect()
}

impl Session {
    /// The one enemy move that turns the known board into `stones`, if there is one.
    fn reply_leading_to(&self, stones: &Stones) -> Option<usize> {
        let mut changed = (0..stones.len()).filter(|&cell| stones[cell] != self.stones[cell]);
        changed
            .next()
            .filter(|&cell| (self.stones[cell], stones[cell]) == (None, Some(false)) && changed.next().is_none())
    }

    fn answer(&mut self, request: &str, patience: Duration) -> Result<String> {
        let deadline = Instant::now() + patience;
        loop {
            let line = self.process.receive(deadline).map_err(|silence| {
                forfeit(match (silence == Silence::Closed).then(|| self.process.wait(FAREWELL)) {
                    None => format!("it timed out: no answer to {request} within {:.1} s", patience.as_secs_f64()),
                    Some(None) => format!("it closed its output before answering {request}"),
                    Some(Some(status)) => format!("it died ({status}) before answering {request}"),
                })
            })?;
            match split_command(&line) {
                (word, _) if word == "MESSAGE" || word == "DEBUG" => {}
                (word, cell) if word == "SUGGEST" => {
                    let [x, y] =
                        parse_move(cell).ok_or_else(|| forfeit(format!("it suggested {cell:?}, which is no move")))?;
                    self.process.send(&format!("PLAY {x},{y}"));
                }
                _ => return Ok(line),
            }
        }
    }

    fn end(mut self) {
        self.process.send("END");
        self.process.wait(FAREWELL);
    }
}

impl Agent for Engine {
    fn act(&self, state: &State, _: &mut Rng) -> Result<Action> {
        let cells = self.game.spec().cells();
        if state.inner.spec().name != self.game.name() {
            return Err(Error::input(format!("this engine was started for {}", self.game)));
        }
        let planes = state.observation(state.mover()?, Encoding::Basic);
        let stones = (0..cells).map(|cell| (planes[cell] + planes[cells + cell] > 0.0).then_some(planes[cell] > 0.0));
        let thread = rayon::current_thread_index().unwrap_or(0) % self.sessions.len();
        let mut slot = self.sessions[thread].lock().unwrap_or_else(PoisonError::into_inner);
        let (session, action) = self.ask(slot.take(), stones.collect())?;
        *slot = Some(session);
        Ok(action)
    }

    fn plays_whole_games(&self) -> bool {
        true
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.sessions.drain(..).filter_map(|slot| slot.into_inner().ok()?).for_each(Session::end);
    }
}
