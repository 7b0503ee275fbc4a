//! `trainer serve`

use std::time::Duration;

use serde_json::json;

use super::{Context, output, solving};
use crate::Result;
use crate::web::{Server, Settings};

#[derive(clap::Args)]
pub struct Arguments {
    /// 0 takes any free port
    #[arg(long, value_name = "N", default_value = "8080")]
    port: u16,
    /// After this long an agent plays the best move that it has found; at most 60
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = solving::parse_duration)]
    think_time: Duration,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let settings =
        Settings { runs: context.runs.clone(), think_time: arguments.think_time, seed: context.seed_or_clock() };
    let server = Server::bind(arguments.port, settings, &context.agents)?;
    let url = server.url();
    output::print(if context.json {
        json!({ "url": url }).to_string()
    } else {
        format!("Open {url} in a browser. Ctrl-C stops the server.")
    })?;
    server.run()
}
