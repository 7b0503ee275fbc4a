//! `trainer export`

use std::path::PathBuf;

use serde_json::json;

use super::{Context, output};
use crate::export::{as_onnx, as_safetensors};
use crate::store::{RunFolder, require_replaceable, write_output};
use crate::{Error, Game, Result};

const EXTENSIONS: [&str; 2] = ["safetensors", "onnx"];

#[derive(clap::Args)]
#[command(after_help = "Example:\n  trainer export --agent runs/stage4_threeway --out gomoku.onnx")]
pub struct Arguments {
    /// A run, a checkpoint or pretrained [default: the best agent of the newest run]
    #[arg(long)]
    agent: Option<PathBuf>,
    /// The size to export it for [default: the one that it was trained for, or gomoku]
    #[arg(long)]
    game: Option<Game>,
    /// A .safetensors or .onnx file; may be repeated [default: one of each, named after the agent]
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let source =
        arguments.agent.clone().map_or_else(|| context.newest_run(arguments.game.as_ref()).map(PathBuf::from), Ok)?;
    let name = RunFolder::new(&source).name();
    let usual = EXTENSIONS.map(|extension| PathBuf::from(format!("{}.{extension}", name.trim_end_matches(".ckpt"))));
    let paths = if arguments.out.is_empty() { &usual[..] } else { &arguments.out };
    let has_extension =
        |path: &PathBuf, wanted: &str| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
    if let Some(path) = paths.iter().find(|path| !EXTENSIONS.iter().any(|extension| has_extension(path, extension))) {
        return Err(Error::input(format!("--out {} must end in .safetensors or .onnx", path.display())));
    }
    let agent = source.to_string_lossy().into_owned();
    for path in &arguments.out {
        require_replaceable(path, &context.files_of([&agent]))?;
    }
    let game = context.game(arguments.game.as_ref(), [&agent])?;
    let network = context.agents.saved(&source, &game)?.network(&game, &context.device)?;
    let mut files = Vec::new();
    for path in paths {
        let bytes = if has_extension(path, "onnx") { as_onnx(&network)? } else { as_safetensors(&network)? };
        let named = if arguments.out.is_empty() { None } else { Some(path.as_path()) };
        files.push(write_output(named, path, &bytes)?.display().to_string());
    }
    output::print(if context.json {
        json!({ "game": game.name(), "files": files }).to_string()
    } else {
        format!("Wrote {}.", files.join(" and "))
    })
}
