//! What every command is given, and how commands settle on a game and an agent.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use burn::tensor::Device;

use super::output::quoted;
use crate::records::Hints;
use crate::report::newest_run;
use crate::{AgentLoader, DeviceName, Error, Game, Result};

pub struct Context {
    /// What was started: this binary, or a launcher such as the Python package's.
    pub program: PathBuf,
    pub runs: PathBuf,
    pub seed: Option<u64>,
    pub threads: Option<usize>,
    pub device_name: DeviceName,
    pub device: Device,
    pub json: bool,
    /// The heading of the moves in a table of positions.
    pub column: Option<String>,
    pub agents: AgentLoader,
}

impl Context {
    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    /// A person does not want the same game every time.
    pub fn seed_or_clock(&self) -> u64 {
        self.seed.unwrap_or_else(|| SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64)
    }

    /// The game that was asked for, or else that of the first trained agent named, or else the first of the registry.
    pub fn game<'a>(&self, asked: Option<&Game>, agents: impl IntoIterator<Item = &'a String>) -> Result<Game> {
        if let Some(game) = asked {
            return Ok(game.clone());
        }
        self.trained_game(agents)?.map_or_else(|| Game::new(Game::names().next().unwrap_or_default()), Ok)
    }

    fn trained_game<'a>(&self, agents: impl IntoIterator<Item = &'a String>) -> Result<Option<Game>> {
        let trained = agents.into_iter().find_map(|text| self.agents.trained_for(text).transpose());
        Ok(trained.transpose()?.map(|(game, _)| game))
    }

    /// For a file of records, whose own game wins over that of the agents.
    pub fn hints<'a>(&self, asked: Option<&Game>, agents: impl IntoIterator<Item = &'a String>) -> Result<Hints> {
        Ok(Hints::default().game(asked.cloned()).usual_game(self.trained_game(agents)?).column(self.column.clone()))
    }

    /// What starts this program, as it is typed. One of a user's own knows games and agents that `trainer` does not.
    pub fn command(&self) -> String {
        let program = quoted(&self.program.to_string_lossy());
        if self.program.extension().is_some_and(|extension| extension == "py") {
            format!("python {program}")
        } else if self.program.file_stem().is_some_and(|name| name == "trainer") {
            "trainer".to_owned()
        } else {
            program
        }
    }

    /// The files that these agents may be read from or run.
    pub fn files_of<'a>(&self, agents: impl IntoIterator<Item = &'a String>) -> Vec<PathBuf> {
        agents.into_iter().flat_map(|name| self.agents.files_of(name)).collect()
    }

    /// The path of the newest run that has made updates, of `game` if one is given.
    pub fn newest_run(&self, game: Option<&Game>) -> Result<String> {
        let folder = newest_run(&self.runs, game).ok_or_else(|| {
            let of_game = game.map_or(String::new(), |game| format!(" of {game}"));
            Error::input(format!(
                "{} holds no run{of_game} that has learnt anything and that this program can play: train one with `trainer run`, or name an --agent, such as pretrained",
                self.runs.display()
            ))
        })?;
        tracing::info!("using the best agent of the newest run, {}", folder.path.display());
        Ok(folder.path.display().to_string())
    }
}
