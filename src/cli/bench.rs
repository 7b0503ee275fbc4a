//! `trainer bench`

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use super::{Context, output};
use crate::dqn::BurnLearner;
use crate::env::{EnvOptions, Environment, TurnEnv};
use crate::nn::{Kind, Model, Network, NetworkConfig};
use crate::train::MainUpdate;
use crate::{Game, Result, Rng};

const GPU_KEYS: [&str; 3] = ["dispatches_per_update", "dispatches_per_forward", "blocking_reads_per_update"];
const WARMUP_RUNS: usize = 2;
const LEAST_RUNS: usize = 9;
/// After this long a figure makes do with fewer runs, as on a software GPU.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Arguments {
    /// About how long to spend on each figure
    #[arg(long, value_name = "N", default_value = "2", value_parser = super::count(0..=600))]
    seconds: usize,
    /// Positions in an update [default: those of the main config]
    #[arg(long, value_name = "N", value_parser = super::count(1..=4096))]
    batch: Option<usize>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let duration = Duration::from_secs(arguments.seconds as u64);
    let mut rng = Rng::new(context.seed());
    let mut update = MainUpdate::new(arguments.batch, context.seed())?;
    let main = update.config().clone();
    let mut update_ms = Map::new();
    let mut latency_ms = Map::new();
    let mut gpu_counts = Vec::new();
    for (name, config) in networks(&main.network) {
        let mut learner = BurnLearner::new(Network::new(&main.game, &config, &mut rng, &context.device)?);
        update_ms.insert(name.into(), json!(time_updates(&mut update, &mut learner, duration)?));
        latency_ms.insert(name.into(), json!(time_one_position(learner.network(), duration / 4)?));
        if config == main.network {
            gpu_counts = gpu_work(&mut update, &mut learner)?;
        }
    }
    let mut plies = Map::new();
    for name in Game::names() {
        plies.insert(name.into(), json!(plies_per_second(&Game::new(name)?, duration, &mut rng)?));
    }
    let mut figures = json!({
        "threads": rayon::current_num_threads(),
        "batch": main.last_stage().learner.batch_size,
        "update_ms": update_ms,
        "latency_ms": latency_ms,
        "plies_per_second": plies,
        "peak_memory_mb": peak_memory_mb(),
    });
    for (key, count) in gpu_counts {
        figures[key] = count.into();
    }
    output::print(if context.json { figures.to_string() } else { as_text(&figures) })
}

fn networks(main: &NetworkConfig) -> [(&'static str, NetworkConfig); 4] {
    let mut small = NetworkConfig::reference(Kind::Residual);
    (small.residual.blocks, small.residual.channels) = (3, 32);
    [
        ("lines", main.clone()),
        ("simple", NetworkConfig::reference(Kind::Simple)),
        ("residual-3x32", small),
        ("residual-5x128", NetworkConfig::reference(Kind::Residual)),
    ]
}

/// The empty board, which costs a network on lines the most.
fn time_one_position(network: &Network, duration: Duration) -> Result<f64> {
    let start = network.encoder.game.start();
    median_ms(duration, || {
        black_box(network.action_values(&[&start]));
        Ok(())
    })
}

fn median_ms(duration: Duration, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let (started, mut times) = (Instant::now(), Vec::new());
    let least_runs = || if started.elapsed() < PATIENCE { WARMUP_RUNS + LEAST_RUNS } else { 2 };
    while times.len() < least_runs() || started.elapsed() < duration {
        let begun = Instant::now();
        work()?;
        times.push(begun.elapsed());
    }
    let mut times = times.split_off(WARMUP_RUNS.min(times.len() - 1));
    times.sort_unstable();
    Ok(times[times.len() / 2].as_micros() as f64 / 1e3)
}

/// Each time includes the wait for the device to finish.
fn time_updates(update: &mut MainUpdate, learner: &mut BurnLearner, duration: Duration) -> Result<f64> {
    median_ms(duration, || {
        update.make(learner)?;
        learner.wait();
        Ok(())
    })
}

/// Counts the dispatches and reads, if the network is in our GPU kernels. The learner must be past its first update.
#[cfg(feature = "gpu-untuned")]
fn gpu_work(update: &mut MainUpdate, learner: &mut BurnLearner) -> Result<Vec<(&'static str, usize)>> {
    use crate::nn::gpu::{GpuNetwork, count_work};

    if GpuNetwork::of(learner.network()).is_none() {
        return Ok(Vec::new());
    }
    let start = update.config().game.start();
    let forward = count_work(|| drop(learner.network().action_values(&[&start])));
    let mut result = Ok(());
    let work = count_work(|| result = update.make(learner));
    result?;
    Ok(GPU_KEYS.into_iter().zip([work.dispatches, forward.dispatches, work.blocking_reads]).collect())
}

#[cfg(not(feature = "gpu-untuned"))]
fn gpu_work(_: &mut MainUpdate, _: &mut BurnLearner) -> Result<Vec<(&'static str, usize)>> {
    Ok(Vec::new())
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

#[cfg(unix)]
fn peak_memory_mb() -> Option<u64> {
    use nix::sys::resource::{UsageWho, getrusage};

    let bytes_per_unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let units = getrusage(UsageWho::RUSAGE_SELF).ok()?.max_rss();
    Some((units as u64 * bytes_per_unit) >> 20)
}

#[cfg(not(unix))]
fn peak_memory_mb() -> Option<u64> {
    None
}

fn as_text(figures: &Value) -> String {
    let entries = |key: &str| figures[key].as_object().into_iter().flatten();
    let mut networks = vec![
        ["network", &format!("update of {}, ms", figures["batch"]), "one position, ms"].map(String::from).to_vec(),
    ];
    networks.extend(
        entries("update_ms")
            .map(|(name, ms)| vec![name.clone(), ms.to_string(), figures["latency_ms"][name].to_string()]),
    );
    let mut games = vec![["game", "plies a second, one thread"].map(String::from).to_vec()];
    games.extend(entries("plies_per_second").map(|(name, rate)| vec![name.clone(), rate.to_string()]));
    let memory = figures["peak_memory_mb"].as_u64().map_or("unknown".to_owned(), |mb| format!("{mb} MB"));
    let [update, forward, reads] = GPU_KEYS.map(|key| &figures[key]);
    let gpu = update.as_u64().map_or(String::new(), |update| {
        format!(
            "\nlines: {update} dispatches and {reads} blocking reads an update, {forward} dispatches a forward pass"
        )
    });
    format!(
        "{}\n\n{}\n\n{} threads; peak memory {memory}{gpu}",
        output::table(&networks),
        output::table(&games),
        figures["threads"]
    )
}
