//! `trainer brain`, and copies of the program that are engines by their name alone.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Context, output};
use crate::config::read_toml;
use crate::gomocup::{Brain, Reply, read_line};
use crate::store::{make_folder_of, require_replaceable, write_atomically, write_unnamed};
use crate::{Error, Game, Result};

/// Piskvork speaks the protocol only to a program whose name begins so, and gives it no arguments.
const PREFIX: &str = "pbrain-";

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  trainer brain --agent search:600:runs/stage4_threeway\n  trainer brain --agent search:600:pretrained --install engines/pbrain-mine"
)]
pub struct Arguments {
    /// [default: the best agent of the newest run]
    #[arg(long)]
    pub agent: Option<String>,
    /// Gives the winning length, and the rule until the manager names one; the manager gives the size [default: a trained agent's game, or gomoku]
    #[arg(long)]
    game: Option<Game>,
    /// Do not play, but write a program named pbrain-NAME that does, with all that it needs beside it
    #[arg(long, value_name = "FILE")]
    pub install: Option<PathBuf>,
}

/// The file `pbrain-NAME.toml` beside an installed engine.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Installed {
    /// A run or checkpoint in it is looked for beside the program.
    agent: String,
    game: String,
}

fn beside(program: &Path, extension: &str) -> PathBuf {
    let is_exe = program.extension().is_some_and(|found| found.eq_ignore_ascii_case("exe"));
    if is_exe { program.with_extension(extension) } else { program.with_added_extension(extension) }
}

fn is_engine(program: &Path) -> bool {
    program.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().starts_with(PREFIX))
}

/// The arguments themselves or, for an installed engine that was given none, those that it stands for.
pub fn completed(arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let program = match &arguments[..] {
        [program] if is_engine(program.as_ref()) => std::path::absolute(program).map_err(Error::failure)?,
        _ => return Ok(arguments),
    };
    let path = beside(&program, "toml");
    let Installed { agent, game } =
        read_toml(&path)?.0.try_into().map_err(|cause| Error::input(cause).at(path.display()))?;
    program
        .parent()
        .into_iter()
        .try_for_each(std::env::set_current_dir)
        .map_err(|cause| Error::reading(&program, cause))?;
    Ok(["trainer", "brain", "--agent", &agent, "--game", &game].map(OsString::from).into())
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let name = arguments.agent.clone().map_or_else(|| context.newest_run(arguments.game.as_ref()), Ok)?;
    let game = context.game(arguments.game.as_ref(), [&name])?;
    let mut brain = Brain::new(&context.agents, &name, &game, context.seed())?;
    if let Some(program) = &arguments.install {
        return install(program, name, &game, context);
    }
    let mut input = std::io::stdin().lock();
    while let Some(line) = read_line(&mut input).map_err(|cause| Error::reading("standard input".as_ref(), cause))? {
        match brain.answer(&line) {
            Reply::Nothing => {}
            Reply::Line(answer) => output::print(answer)?,
            Reply::End => break,
        }
    }
    Ok(())
}

fn install(program: &Path, mut agent: String, game: &Game, context: &Context) -> Result<()> {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    if !name.starts_with(PREFIX) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        return Err(Error::input(format!(
            "an engine's name begins with {PREFIX} and has only letters, digits, -, _ and ."
        )));
    }
    let program = if cfg!(windows) { beside(program, "exe") } else { program.to_owned() };
    let own = &context.program;
    let inputs = context.files_of([&agent]);
    require_replaceable(&program, &[&inputs[..], std::slice::from_ref(own)].concat())?;
    let settings_file = beside(&program, "toml");
    let is_as_installed = |(table, text): (toml::Table, String)| {
        table.try_into().is_ok_and(|earlier: Installed| toml::to_string(&earlier).is_ok_and(|again| again == text))
    };
    if settings_file.exists() && !read_toml(&settings_file).is_ok_and(is_as_installed) {
        return Err(Error::input(format!("{} would be replaced: choose another name", settings_file.display())));
    }
    make_folder_of(&program)?;
    if let Some(path) = context.agents.path_in(&agent, &[]) {
        let bytes = context.agents.saved(path, game)?.into_container()?.to_bytes();
        let copy = write_unnamed(&beside(&program, "ckpt"), &bytes, |_| false)?;
        let search = agent.trim_end().strip_suffix(&*path.to_string_lossy()).unwrap_or_default();
        agent = format!("{search}{}", copy.file_name().unwrap_or_default().display());
    }
    let settings = toml::to_string(&Installed { agent, game: game.to_string() }).map_err(Error::failure)?;
    write_atomically(&settings_file, &[settings.as_bytes()])?;
    std::fs::copy(own, &program).map_err(|cause| Error::writing(&program, cause))?;
    output::print(if context.json {
        json!({ "engine": program.to_string_lossy() }).to_string()
    } else {
        format!("Wrote {}. Keep the files of that name together.", program.display())
    })
}
