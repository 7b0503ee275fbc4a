//! Flags that were given and can have no effect.

use clap::{ArgMatches, parser::ValueSource};

const SOLVER: &[&str] = &["memory", "time_limit", "no_book"];

pub fn warnings(matches: &ArgMatches) -> Vec<String> {
    let Some((command, own)) = matches.subcommand() else { return Vec::new() };
    let has = |id: &str| own.ids().any(|known| known == id) && own.value_source(id) == Some(ValueSource::CommandLine);
    let is = |commands: &[&str]| commands.contains(&command);
    let values = own.ids().filter_map(|id| own.try_get_raw(id.as_str()).ok()?).flatten();
    let names_an_engine = values.into_iter().any(|value| value.to_string_lossy().to_lowercase().contains("engine"));
    let rules: [(&[&str], bool, &str); 11] = [
        (
            &["seed"],
            is(&["init", "runs", "solve", "export", "import", "review", "sweep", "completions"]),
            "on this command",
        ),
        (&["device"], is(&["init", "runs", "solve", "completions"]), "on this command"),
        (&["json"], is(&["play", "completions"]) || (is(&["brain"]) && !has("install")), "on this command"),
        (&["engine_time", "engine_info"], !names_an_engine, "without an engine:"),
        (
            &["games", "seat", "opening_plies", "openings", "save"],
            is(&["eval"]) && has("positions"),
            "with --positions",
        ),
        (SOLVER, is(&["eval"]) && !has("positions"), "without --positions"),
        (SOLVER, is(&["heatmap"]) && has("agent"), "with --agent"),
        (&["games", "seed"], is(&["heatmap"]) && !has("agent"), "without --agent"),
        (&["games", "seed", "all_amounts"], is(&["heatmap"]) && has("values"), "with --values"),
        (&["seed"], is(&["analyze"]) && !has("agent"), "without --agent"),
        (&["jobs"], has("ray"), "with --ray, where the cluster decides"),
    ];
    let idle = rules
        .into_iter()
        .filter(|&(_, applies, _)| applies)
        .flat_map(|(ids, _, why)| ids.iter().map(move |id| (id, why)));
    idle.filter(|(id, _)| has(id)).map(|(id, why)| format!("--{} has no effect {why}", id.replace('_', "-"))).collect()
}
