//! The agent registry: from text such as `mcts:200`, or a run's path, to an agent.

mod built_in;
#[cfg(test)]
mod tests;
#[cfg(feature = "train")]
mod trained;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{sync::Arc, time::Duration};

pub(crate) use built_in::search_arguments;

use crate::agent::{Script, Scripted};
use crate::error::unknown;
use crate::gomocup::{DEFAULT_MOVE_TIME, Engine};
use crate::{Agent, Error, Game, Result};

const SEARCH: &str = "search";
const ENGINE: &str = "engine";
pub(crate) const PRETRAINED: &str = "pretrained";
/// The protocol's milliseconds have 31 bits.
const MAX_ENGINE_TIME: Duration = Duration::from_millis(i32::MAX as u64);

type Factory = dyn Fn(&str, &Game) -> Result<Arc<dyn Agent>> + Send + Sync;

/// Finds agents by name: the built-in ones, trained ones by their path, and your own.
///
/// ```
/// use boardgym::{Action, Agent, Game, Result, Rng, Roster, State, arena::Match};
///
/// struct Leftmost;
///
/// impl Agent for Leftmost {
///     fn act(&self, state: &State, _: &mut Rng) -> Result<Action> {
///         Ok(state.legal_actions()[0])
///     }
/// }
///
/// let mut roster = Roster::new();
/// roster.register("leftmost", |_arguments, _game| Ok(Leftmost));
///
/// let game = Game::new("gomoku")?;
/// let (mine, random) = (roster.agent("leftmost", &game)?, roster.agent("random", &game)?);
/// assert!(Match::new(&game).play(&*mine, &*random)?.total().win_rate() > 0.9);
/// # Ok::<(), boardgym::Error>(())
/// ```
///
/// Hand the roster to `boardgym::cli::main`, and the name works in every command and curriculum.
#[derive(Clone)]
pub struct Roster {
    factories: BTreeMap<String, Arc<Factory>>,
    /// Those of their names that are not built in.
    own_names: BTreeSet<String>,
    /// Where a run that is given by its name alone is looked for.
    runs: PathBuf,
    /// A run whose copies of opponents stand for their originals.
    #[cfg(feature = "train")]
    resumed: Option<crate::store::RunFolder>,
    /// An engine's time for a move, or `None` where no program may be started.
    pub(crate) engine_time: Option<Duration>,
    /// What an engine is told beside that, each a key and its value.
    pub(crate) engine_infos: Vec<String>,
    #[cfg(feature = "train")]
    pub(crate) device: burn::tensor::Device,
}

impl Default for Roster {
    fn default() -> Self {
        Self::new()
    }
}

impl Roster {
    /// The built-in agents.
    pub fn new() -> Self {
        let mut roster = Self {
            factories: BTreeMap::new(),
            own_names: BTreeSet::new(),
            runs: "runs".into(),
            #[cfg(feature = "train")]
            resumed: None,
            engine_time: Some(DEFAULT_MOVE_TIME),
            engine_infos: Vec::new(),
            #[cfg(feature = "train")]
            device: burn::tensor::Device::flex(),
        };
        built_in::register_all(&mut roster);
        Self { own_names: BTreeSet::new(), ..roster }
    }

    /// Sets the folder in which a run is found by its name alone. By default it is `runs`.
    pub fn with_runs(self, runs: impl Into<PathBuf>) -> Self {
        Self { runs: runs.into(), ..self }
    }

    /// Sets the time that every `engine:` is told it has for a move. By default it is a second.
    /// In the protocol, zero asks for the quickest move that an engine can make.
    pub fn with_engine_time(self, time: Duration) -> Self {
        Self { engine_time: self.engine_time.map(|_| time.min(MAX_ENGINE_TIME)), ..self }
    }

    /// Has every `engine:` sent the line `INFO key value` when it starts, as in `("max_node", "10000")`.
    pub fn with_engine_info(mut self, key: &str, value: &str) -> Result<Self> {
        let (key, value) = (key.trim(), value.trim());
        if key.is_empty() || value.is_empty() || key.contains(char::is_whitespace) || value.contains(char::is_control) {
            return Err(Error::input(format!(
                "an engine's info needs one word as its key and one line as its value, and has {key:?} and {value:?}"
            )));
        }
        self.engine_infos.push(format!("{key} {value}"));
        Ok(self)
    }

    /// Makes `name` and `name:ARGUMENTS` stand for what `factory(arguments, game)` builds,
    /// in place of any agent that had that name.
    pub fn register<A: Agent + 'static>(
        &mut self,
        name: &str,
        factory: impl Fn(&str, &Game) -> Result<A> + Send + Sync + 'static,
    ) {
        self.own_names.insert(name.to_lowercase());
        self.factories
            .insert(name.to_lowercase(), Arc::new(move |arguments, game| Ok(Arc::new(factory(arguments, game)?))));
    }

    /// Makes `name` stand for this very agent, in any game.
    pub fn register_shared(&mut self, name: &str, agent: Arc<dyn Agent>) {
        self.own_names.insert(name.to_lowercase());
        let factory = move |arguments: &str, _: &Game| built_in::no_arguments(arguments).map(|()| agent.clone());
        self.factories.insert(name.to_lowercase(), Arc::new(factory));
    }

    /// Whether `text` names an agent that is not built in.
    pub(crate) fn is_own(&self, text: &str) -> bool {
        self.own_names.contains(&split(text).0)
    }

    /// The agent that `text` stands for in `game`. A name wins over a path that is spelt the same.
    pub fn agent(&self, text: &str, game: &Game) -> Result<Arc<dyn Agent>> {
        let (name, arguments) = split(text);
        let agent = match self.path_in(text, game.spec().styles) {
            _ if name == SEARCH && !self.factories.contains_key(SEARCH) => {
                search_arguments(arguments).and_then(|(evaluations, path)| self.trained(path, Some(evaluations), game))
            }
            Some(path) => self.trained(path, None, game),
            _ => return self.by_name(text, game),
        };
        agent.map_err(|error| error.at(format!("agent `{text}`")))
    }

    /// Like [`Self::agent`], but it reads no file.
    pub(crate) fn by_name(&self, text: &str, game: &Game) -> Result<Arc<dyn Agent>> {
        let (name, arguments) = split(text);
        let styles = game.spec().styles;
        let agent = if let Some(factory) = self.factories.get(&name) {
            factory(arguments, game)
        } else if let Some(style) = styles.iter().position(|style| *style == name) {
            let agent = Scripted { script: Script::Style(style), probability: 1.0 };
            built_in::no_arguments(arguments).map(|()| Arc::new(agent) as Arc<dyn Agent>)
        } else if name == ENGINE {
            self.engine(arguments, game)
        } else {
            let known = self
                .factories
                .keys()
                .map(String::as_str)
                .chain([SEARCH, ENGINE, PRETRAINED])
                .chain(styles.iter().copied());
            return Err(unknown(&format!("{game} agent"), &name, known));
        };
        agent.map_err(|error| error.at(format!("agent `{text}`")))
    }

    /// For names that come from a file or a web page.
    pub(crate) fn without_programs(&self) -> Self {
        Self { engine_time: None, ..self.clone() }
    }

    fn engine(&self, command: &str, game: &Game) -> Result<Arc<dyn Agent>> {
        let refusal =
            || Error::input("a config or a web page never starts a program; name engines on the command line");
        Ok(Arc::new(Engine::new(command, game, self.engine_time.ok_or_else(refusal)?)?.with_infos(&self.engine_infos)))
    }

    /// The run or checkpoint that `text` names, as it is written there. A style's name wins over a path too.
    pub(crate) fn path_in<'a>(&self, text: &'a str, styles: &[&str]) -> Option<&'a Path> {
        let (name, arguments) = split(text);
        if self.factories.contains_key(&name) || name == ENGINE || styles.contains(&name.as_str()) {
            return None;
        }
        if name == SEARCH {
            return search_arguments(arguments).ok().map(|(_, path)| path);
        }
        let path = Path::new(text);
        (self.locate(path).exists()
            || is_pretrained(path)
            || text.contains(std::path::is_separator)
            || text.ends_with(".ckpt"))
        .then_some(path)
    }

    /// Where a run or checkpoint is: at its path, or else in the folder of the runs.
    pub(crate) fn locate(&self, path: &Path) -> PathBuf {
        #[cfg(feature = "train")]
        if let Some(copy) = self.resumed.as_ref().map(|run| run.opponent(path)).filter(|copy| copy.exists()) {
            return copy;
        }
        let by_name = self.runs.join(path);
        if path.exists() || path.as_os_str().is_empty() || !by_name.exists() { path.to_owned() } else { by_name }
    }

    #[cfg(not(feature = "train"))]
    fn trained(&self, _: &Path, _: Option<usize>, _: &Game) -> Result<Arc<dyn Agent>> {
        Err(Error::input("trained agents need boardgym's `train` feature"))
    }
}

fn is_pretrained(path: &Path) -> bool {
    path.to_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(PRETRAINED))
}

/// The lower-case name before the first colon, and what follows it.
fn split(text: &str) -> (String, &str) {
    let (name, arguments) = text.split_once(':').unwrap_or((text, ""));
    (name.trim().to_lowercase(), arguments.trim())
}
