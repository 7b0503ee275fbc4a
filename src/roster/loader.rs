//! From any agent's name to the agent, where the name may be the path of a run or checkpoint.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{PRETRAINED, Roster, SEARCH, search_arguments, split};
use crate::{Agent, Game, Result};

/// Builds the agents of a [`Roster`], and reads trained ones from a folder of runs onto a device.
///
/// ```no_run
/// use boardgym::{AgentLoader, Game, Roster};
///
/// let agents = AgentLoader::new(Roster::new()).with_runs("experiments");
/// let agent = agents.agent("search:100:stage4_threeway", &Game::new("gomoku")?)?;
/// # Ok::<(), boardgym::Error>(())
/// ```
#[derive(Clone)]
pub struct AgentLoader {
    pub(crate) roster: Roster,
    /// Where a run that is given by its name alone is looked for.
    pub(crate) runs: PathBuf,
    /// A run whose copies of opponents stand for their originals.
    #[cfg(feature = "train")]
    pub(super) resumed: Option<crate::store::RunFolder>,
    #[cfg(feature = "train")]
    pub(super) device: burn::tensor::Device,
}

impl AgentLoader {
    /// It looks for runs in `runs`, and puts networks on the CPU.
    pub fn new(roster: Roster) -> Self {
        Self {
            roster,
            runs: "runs".into(),
            #[cfg(feature = "train")]
            resumed: None,
            #[cfg(feature = "train")]
            device: burn::tensor::Device::flex(),
        }
    }

    /// Sets the folder in which a run is found by its name alone.
    pub fn with_runs(self, runs: impl Into<PathBuf>) -> Self {
        Self { runs: runs.into(), ..self }
    }

    /// The agent that `text` stands for in `game`. A name wins over a path that is spelt the same.
    pub fn agent(&self, text: &str, game: &Game) -> Result<Arc<dyn Agent>> {
        let (name, arguments) = split(text);
        let trained = if name == SEARCH && !self.roster.knows(SEARCH, &[]) {
            search_arguments(arguments).and_then(|(evaluations, path)| self.trained(path, Some(evaluations), game))
        } else if let Some(path) = self.path_in(text, game.spec().styles) {
            self.trained(path, None, game)
        } else {
            return self.roster.by_name(text, game);
        };
        let trained = trained.map_err(|error| error.at(format!("agent `{text}`")))?;
        #[cfg(feature = "train")]
        self.warn_of_an_edited_game(text, game)?;
        Ok(trained)
    }

    /// For names that come from a file or a web page, which must never start an engine.
    pub(crate) fn without_programs(&self) -> Self {
        Self { roster: Roster { engine_time: None, ..self.roster.clone() }, ..self.clone() }
    }

    /// The run or checkpoint that `text` names, as it is written there. A style's name wins over a path too.
    pub(crate) fn path_in<'a>(&self, text: &'a str, styles: &[&str]) -> Option<&'a Path> {
        let (name, arguments) = split(text);
        if self.roster.knows(&name, styles) {
            return None;
        }
        if name == SEARCH {
            return search_arguments(arguments).ok().map(|(_, path)| path);
        }
        let path = Path::new(text);
        let looks_like_a_path = text.contains(std::path::is_separator) || text.ends_with(".ckpt");
        (looks_like_a_path || is_pretrained(path) || self.locate(path).exists()).then_some(path)
    }

    /// Where a run or checkpoint is: at its path, or else in the folder of the runs.
    pub(super) fn locate(&self, path: &Path) -> PathBuf {
        #[cfg(feature = "train")]
        if let Some(copy) = self.resumed.as_ref().map(|run| run.opponent(path)).filter(|copy| copy.exists()) {
            return copy;
        }
        let by_name = self.runs.join(path);
        if path.exists() || path.as_os_str().is_empty() || !by_name.exists() { path.to_owned() } else { by_name }
    }

    #[cfg(not(feature = "train"))]
    fn trained(&self, _: &Path, _: Option<usize>, _: &Game) -> Result<Arc<dyn Agent>> {
        Err(crate::Error::input("trained agents need boardgym's `train` feature"))
    }
}

pub(super) fn is_pretrained(path: &Path) -> bool {
    path.to_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(PRETRAINED))
}
