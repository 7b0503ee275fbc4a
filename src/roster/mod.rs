//! The agent registry: from text such as `mcts:200` to an agent.

mod built_in;
#[cfg(feature = "train")]
mod levels;
mod loader;
#[cfg(test)]
mod tests;
#[cfg(feature = "train")]
mod trained;

use std::collections::{BTreeMap, BTreeSet};
use std::{sync::Arc, time::Duration};

pub(crate) use built_in::search_arguments;
#[cfg(feature = "train")]
pub(crate) use levels::{USUAL_LEVEL, level_names};
pub use loader::AgentLoader;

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

/// The agents that have a name: the built-in ones, and your own.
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
    users_names: BTreeSet<String>,
    /// An engine's time for a move, or `None` where no program may be started.
    pub(crate) engine_time: Option<Duration>,
    /// What an engine is told beside that, each a key and its value.
    pub(crate) engine_infos: Vec<String>,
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
            users_names: BTreeSet::new(),
            engine_time: Some(DEFAULT_MOVE_TIME),
            engine_infos: Vec::new(),
        };
        built_in::register_all(&mut roster);
        roster.users_names.clear();
        roster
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
        self.users_names.insert(name.to_lowercase());
        self.factories
            .insert(name.to_lowercase(), Arc::new(move |arguments, game| Ok(Arc::new(factory(arguments, game)?))));
    }

    /// Makes `name` stand for this very agent, in any game.
    pub fn register_shared(&mut self, name: &str, agent: Arc<dyn Agent>) {
        self.users_names.insert(name.to_lowercase());
        let factory = move |arguments: &str, _: &Game| built_in::no_arguments(arguments).map(|()| agent.clone());
        self.factories.insert(name.to_lowercase(), Arc::new(factory));
    }

    /// Whether `text` names an agent that is not built in.
    pub(crate) fn is_users(&self, text: &str) -> bool {
        self.users_names.contains(&split(text).0)
    }

    /// Whether `text` names an outside program.
    pub(crate) fn is_engine(text: &str) -> bool {
        split(text).0 == ENGINE
    }

    /// Whether `name` is that of an agent, and so no path.
    fn knows(&self, name: &str, styles: &[&str]) -> bool {
        self.factories.contains_key(name) || name == ENGINE || styles.contains(&name)
    }

    /// The agent that `text` stands for in `game`. That may be a trained one, which is looked for at its path or in
    /// `runs`, and runs on the CPU. An [`AgentLoader`] can change both.
    pub fn agent(&self, text: &str, game: &Game) -> Result<Arc<dyn Agent>> {
        AgentLoader::new(self.clone()).agent(text, game)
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

    fn engine(&self, command: &str, game: &Game) -> Result<Arc<dyn Agent>> {
        let refusal =
            || Error::input("a config or a web page never starts a program; name engines on the command line");
        Ok(Arc::new(Engine::new(command, game, self.engine_time.ok_or_else(refusal)?)?.with_infos(&self.engine_infos)))
    }
}

/// The lower-case name before the first colon, and what follows it.
fn split(text: &str) -> (String, &str) {
    let (name, arguments) = text.split_once(':').unwrap_or((text, ""));
    (name.trim().to_lowercase(), arguments.trim())
}
