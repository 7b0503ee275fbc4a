//! Matches and tournaments.

use std::path::PathBuf;

use boardgym::arena::{Balance, Match, PlayedGame};
use boardgym::records::{GameWriter, Hints, Records};
use boardgym::{AgentLoader, BalanceFigure, Game, Player, Result, Roster};
use pyo3::prelude::*;

use crate::agents::Agent;
use crate::{as_python, choose, worker};

type Watcher<'a> = &'a mut dyn FnMut([&str; 2], &PlayedGame) -> Result<()>;

/// The terms of a match, and where its games are saved.
#[pyclass(module = "boardgym._native", frozen)]
pub struct Series {
    game: Game,
    terms: Match,
    save: Option<PathBuf>,
}

impl Series {
    fn saving<T>(&self, play: impl FnOnce(Watcher) -> Result<T>) -> Result<T> {
        let mut writer = self.save.as_ref().map(|path| GameWriter::create(path, &self.game)).transpose()?;
        play(&mut |names, played| match &mut writer {
            Some(writer) => writer.write(names, played),
            None => Ok(()),
        })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Terms {
    games: Option<usize>,
    opening_plies: Option<usize>,
    openings: Option<PathBuf>,
    column: Option<String>,
    seat: String,
    seed: u64,
    save: Option<PathBuf>,
}

#[pymethods]
impl Series {
    #[new]
    fn new(py: Python, game: &str, terms: Terms) -> PyResult<Self> {
        let seats = [("alternate", None), ("first", Some(Player::First)), ("second", Some(Player::Second))];
        let seat = choose("seat", &terms.seat, &seats)?;
        worker::run(py, || {
            let game = Game::new(game)?;
            let mut series = Match::new(&game).seed(terms.seed).illegal_moves_forfeit();
            if let Some(seat) = seat {
                series = series.seat(seat);
            }
            if let Some(path) = &terms.openings {
                let hints = Hints::default().game(Some(game.clone())).column(terms.column.clone()).for_openings();
                series = series.openings(Records::read(path, hints)?.openings()?);
            }
            if let Some(plies) = terms.opening_plies {
                series = series.opening_plies(plies);
            }
            if let Some(games) = terms.games {
                series = series.games(games);
            }
            Ok(Self { game, terms: series, save: terms.save })
        })
    }

    /// Gives the fields of `trainer eval`.
    fn play(&self, py: Python, players: [(String, Agent); 2]) -> PyResult<Py<PyAny>> {
        let names = players.each_ref().map(|(name, _)| name.as_str());
        let agents = players.each_ref().map(|(_, agent)| agent.stoppable());
        let result = worker::run(py, || {
            let result = self.saving(|save| {
                self.terms.play_watched([&*agents[0], &*agents[1]], &mut |played| save(names, played))
            })?;
            if let Some(warning) = result.warning() {
                tracing::warn!(target: "boardgym", "{warning}");
            }
            Ok(result)
        })?;
        as_python(py, &result.to_json(&self.game, names))
    }

    /// Gives the fields of `trainer tournament`.
    fn round_robin(&self, py: Python, players: Vec<(String, Agent)>) -> PyResult<Py<PyAny>> {
        let agents: Vec<_> = players.iter().map(|(_, agent)| agent.stoppable()).collect();
        let named: Vec<_> = players.iter().zip(&agents).map(|((name, _), agent)| (name.as_str(), &**agent)).collect();
        let standings = worker::run(py, || {
            let standings = self.saving(|save| self.terms.round_robin(&named, save))?;
            for warning in standings.warnings() {
                tracing::warn!(target: "boardgym", "{warning}");
            }
            Ok(standings)
        })?;
        as_python(py, &standings.to_json())
    }
}

#[pyfunction]
pub fn usual_players(py: Python, game: &str, runs: PathBuf) -> PyResult<Vec<String>> {
    worker::run(py, || boardgym::usual_players(&Game::new(game)?, &AgentLoader::new(Roster::new()).with_runs(runs)))
}

/// Gives the lines of `trainer balance`, and draws their figure if it has a file.
#[pyfunction]
pub fn balance(
    py: Python,
    game: &str,
    players: Vec<(String, Agent)>,
    games: usize,
    seed: u64,
    out: Option<PathBuf>,
) -> PyResult<Py<PyAny>> {
    let balances = worker::run(py, || {
        let game = Game::new(game)?;
        let figure = out.map(|path| BalanceFigure::new(&game, Some(&path))).transpose()?;
        let mut balances = Vec::new();
        for (name, agent) in &players {
            balances.push(Balance::measure(&game, (name, &*agent.stoppable()), games, seed, &mut |_| {})?);
        }
        if let Some(figure) = figure {
            figure.write(&balances)?;
        }
        Ok(balances)
    })?;
    as_python(py, &balances)
}
