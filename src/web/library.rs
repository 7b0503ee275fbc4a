//! The runs and agents that the page may name. No path from a request is ever opened: a name must be in the listing.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::report::Group;
use crate::roster::{PRETRAINED, search_arguments};
use crate::runs::Manifest;
use crate::store::{RunFolder, pretrained};
use crate::{Agent, AgentLoader, Error, Game, Result};

/// How the page names a run as an agent, wherever the runs are kept.
const RUN_PREFIX: &str = "runs/";
/// A search's values are shown whole, however long they take, so its size is limited instead.
const MAX_EVALUATIONS: usize = 10_000;
/// `perfect` keeps what it has solved in a large table, which is worth keeping but not many times over.
const AGENTS_KEPT: usize = 2;

const OFFERED: [&str; 10] = [
    "easy",
    "challenging",
    "complex",
    "perfect",
    "random",
    "threatening:1.0",
    "strategic:0.5",
    "strategic:1.0",
    "mcts:1000",
    "mcts:100000",
];

struct Kept {
    name: String,
    game: Game,
    agent: Arc<dyn Agent>,
}

pub struct Library {
    runs: PathBuf,
    agents: AgentLoader,
    /// The most recently used first.
    kept: Mutex<Vec<Kept>>,
}

impl Library {
    pub fn new(runs: PathBuf, agents: &AgentLoader) -> Self {
        Self { runs, agents: agents.without_programs(), kept: Mutex::default() }
    }

    pub fn folder(&self) -> &Path {
        &self.runs
    }

    /// Whether no link leads one of its files out of the folder of the runs.
    fn holds(&self, folder: &RunFolder) -> bool {
        let Ok(root) = self.runs.canonicalize() else { return false };
        let files = [
            folder.path.clone(),
            folder.config(),
            folder.metrics(),
            folder.best(),
            folder.lock_file(),
            Manifest::path(&folder.path),
        ];
        files.iter().all(|file| file.canonicalize().map_or(!file.is_symlink(), |real| real.starts_with(&root)))
    }

    /// The newest first.
    pub fn runs(&self) -> Vec<RunFolder> {
        RunFolder::all(&self.runs).into_iter().filter(|folder| self.holds(folder)).collect()
    }

    /// The runs' names as agents, the newest first.
    pub fn trained_agents(&self) -> Vec<String> {
        self.runs().iter().map(|run| format!("{RUN_PREFIX}{}", self.name_of(run))).collect()
    }

    /// Each is named with a slash: `NAME/seeds`, or `SWEEP/VARIANT`.
    pub fn groups(&self) -> Vec<Group> {
        let mut groups = Group::of_seeds(self.runs());
        groups.retain(|group| group.require_same_settings().is_ok());
        for group in &mut groups {
            group.name += "/seeds";
        }
        for sweep in Group::sweeps_in(&self.runs).into_iter().map(RunFolder::new).filter(|sweep| self.holds(sweep)) {
            for Group { name, mut runs } in Group::of_sweep(&sweep.path).ok().flatten().unwrap_or_default() {
                runs.retain(|(_, folder)| self.holds(folder));
                groups.push(Group { name: format!("{}/{name}", sweep.name()), runs });
            }
        }
        groups
    }

    /// The sweep that a run is a trial of.
    pub fn sweep_of(&self, run: &RunFolder) -> Option<String> {
        run.path.parent().filter(|parent| *parent != self.runs).map(|sweep| RunFolder::new(sweep).name())
    }

    /// A trial of a sweep is `SWEEP/NAME`.
    pub fn name_of(&self, run: &RunFolder) -> String {
        self.sweep_of(run).map_or(run.name(), |sweep| format!("{sweep}/{}", run.name()))
    }

    pub fn run(&self, name: &str) -> Result<RunFolder> {
        let is_named = |folder: &RunFolder| self.name_of(folder) == name;
        let in_a_group = || self.groups().into_iter().flat_map(|group| group.runs).map(|(_, run)| run).find(is_named);
        let found = self.runs().into_iter().find(is_named).or_else(in_a_group);
        found.ok_or_else(|| Error::input(format!("there is no run `{name}`")))
    }

    /// The built-in agents that the page lists for `game`.
    pub fn offered(&self, game: &Game) -> Vec<&'static str> {
        let names = OFFERED.iter().chain(game.spec().styles).copied();
        names.filter(|name| self.agents.roster.by_name(name, game).is_ok()).collect()
    }

    /// A trained agent is read each time, since it may still be learning.
    pub fn agent(&self, text: &str, game: &Game) -> Result<Arc<dyn Agent>> {
        let (search, path) = match text.strip_prefix("search:").map(search_arguments).transpose()? {
            Some((evaluations, path)) => (Some(evaluations), path.to_str().unwrap_or_default()),
            None => (None, text),
        };
        if search > Some(MAX_EVALUATIONS) {
            return Err(Error::input(format!("the page allows a search of up to {MAX_EVALUATIONS} evaluations")));
        }
        match path.strip_prefix(RUN_PREFIX) {
            Some(name) => self.agents.trained(&self.run(name)?.path, search, game).map_err(|error| error.at(text)),
            None if path == PRETRAINED => self.agents.agent_of(pretrained(game)?, search, game),
            None if search.is_some() => Err(Error::input(format!("write search:N:{RUN_PREFIX}NAME"))),
            None => self.built_in(text, game),
        }
    }

    fn built_in(&self, name: &str, game: &Game) -> Result<Arc<dyn Agent>> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let agent = match kept.iter().position(|kept| kept.name == name && kept.game == *game) {
            Some(at) => kept.remove(at).agent,
            None => self.agents.roster.by_name(name, game)?,
        };
        kept.insert(0, Kept { name: name.to_owned(), game: game.clone(), agent: agent.clone() });
        kept.truncate(AGENTS_KEPT);
        Ok(agent)
    }
}
