//! `trainer bench`

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use super::{Context, output};
use crate::dqn::{Batch, Learner, UpdateSettings};
use crate::env::{EnvOptions, Environment, TurnEnv};
use crate::nn::{Inputs, Kind, Network, NetworkConfig};
use crate::{Error, Game, Result, Rng};

const BATCH: usize = 64;
const WARMUP_RUNS: usize = 2;
const LEAST_RUNS: usize = 9;

#[derive(clap::Args)]
pub struct Arguments {
    /// About how long to spend on each figure
    #[arg(long, value_name = "N", default_value = "2", value_parser = super::count(0..=600))]
    seconds: usize,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let (game, duration) = (Game::new("gomoku")?, Duration::from_secs(arguments.seconds as u64));
    let mut rng = Rng::new(context.seed());
    let (mut update_ms, mut latency_ms, mut plies) = (Map::new(), Map::new(), Map::new());
    for (name, config) in networks() {
        let mut learner = Learner::new(Network::new(&game, &config, &mut rng, &context.roster.device)?);
        update_ms.insert(name.into(), json!(time_updates(&mut learner, duration, &mut rng)?));
        let state = game.start();
        let latency =
            median_ms(duration / 4, || Ok(timed(|| drop(black_box(learner.online().action_values(&[&state]))))))?;
        latency_ms.insert(name.into(), json!(latency));
    }
    for name in Game::names() {
        plies.insert(name.into(), json!(plies_per_second(&Game::new(name)?, duration, &mut rng)?));
    }
    let figures = json!({
        "threads": rayon::current_num_threads(),
        "update_ms": update_ms,
        "latency_ms": latency_ms,
        "plies_per_second": plies,
        "peak_memory_mb": peak_memory_mb(),
    });
    output::print(if context.json { figures.to_string() } else { as_text(&figures) })
}

fn networks() -> [(&'static str, NetworkConfig); 3] {
    let mut small = NetworkConfig::reference(Kind::Residual);
    (small.residual.blocks, small.residual.channels) = (3, 32);
    [
        ("simple", NetworkConfig::reference(Kind::Simple)),
        ("residual-3x32", small),
        ("residual-5x128", NetworkConfig::reference(Kind::Residual)),
    ]
}

fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

fn median_ms(duration: Duration, mut measure: impl FnMut() -> Result<Duration>) -> Result<f64> {
    let (started, mut times) = (Instant::now(), Vec::new());
    while times.len() < WARMUP_RUNS + LEAST_RUNS || started.elapsed() < duration {
        times.push(measure()?);
    }
    let times = &mut times[WARMUP_RUNS..];
    times.sort_unstable();
    Ok(times[times.len() / 2].as_micros() as f64 / 1e3)
}

/// The trainer's own update, on uniform random planes.
fn time_updates(learner: &mut Learner, duration: Duration, rng: &mut Rng) -> Result<f64> {
    let (encoder, device) = (learner.online().encoder.clone(), learner.online().device.clone());
    let settings = UpdateSettings {
        learning_rate: 1e-4,
        muon_scale: 0.0,
        max_gradient_norm: 1.0,
        clamp_bootstrap: false,
        double: true,
    };
    median_ms(duration, || {
        let [now, next] = [(); 2].map(|()| Inputs {
            count: BATCH,
            planes: (0..BATCH * encoder.planes() * encoder.game.spec().cells()).map(|_| rng.unit() as f32).collect(),
            legal: vec![1.0; BATCH * encoder.outputs()],
        });
        let batch = Batch {
            now,
            next,
            next_rows: (0..BATCH as i32).collect(),
            taken: vec![0; BATCH],
            rewards: vec![0.0; BATCH],
            discounts: vec![1.0; BATCH],
            labels: None,
        };
        let started = Instant::now();
        learner.update(batch, settings);
        device.sync().map(|()| started.elapsed()).map_err(Error::failure)
    })
}

/// Random play on one thread through the public environment, which writes the observation and mask at every ply.
fn plies_per_second(game: &Game, duration: Duration, rng: &mut Rng) -> Result<u64> {
    const GAMES_BETWEEN_CLOCK_READS: u64 = 1000;
    let (mut env, mut plies, started) = (TurnEnv::new(EnvOptions::new(game)), 0_u64, Instant::now());
    while plies == 0 || started.elapsed() < duration {
        for seed in 0..GAMES_BETWEEN_CLOCK_READS {
            black_box(env.reset(seed)?);
            while let Some(action) = env.state().random_action(rng) {
                black_box(env.step(action)?);
                plies += 1;
            }
        }
    }
    Ok((plies as f64 / started.elapsed().as_secs_f64()) as u64)
}

/// Only Linux tells.
fn peak_memory_mb() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: u64 =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024)
}

fn as_text(figures: &Value) -> String {
    let entries = |key: &str| figures[key].as_object().into_iter().flatten();
    let mut networks = vec![["network", "update of 64, ms", "one position, ms"].map(String::from).to_vec()];
    networks.extend(
        entries("update_ms")
            .map(|(name, ms)| vec![name.clone(), ms.to_string(), figures["latency_ms"][name].to_string()]),
    );
    let mut games = vec![["game", "plies a second, one thread"].map(String::from).to_vec()];
    games.extend(entries("plies_per_second").map(|(name, rate)| vec![name.clone(), rate.to_string()]));
    let memory = figures["peak_memory_mb"].as_u64().map_or("unknown".to_owned(), |mb| format!("{mb} MB"));
    format!(
        "{}\n\n{}\n\n{} threads; peak memory {memory}",
        output::table(&networks),
        output::table(&games),
        figures["threads"]
    )
}
