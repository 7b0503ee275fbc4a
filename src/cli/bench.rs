//! `trainer bench`

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use super::{Context, output};
use crate::dqn::{Batch, Learner, Steps, Term, UpdateSettings};
use crate::env::{EnvOptions, Environment, TurnEnv};
use crate::nn::{Inputs, Kind, Network, NetworkConfig};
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
    /// Positions in an update
    #[arg(long, value_name = "N", default_value = "64", value_parser = super::count(1..=4096))]
    batch: usize,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let (game, duration) = (Game::new("gomoku")?, Duration::from_secs(arguments.seconds as u64));
    let mut rng = Rng::new(context.seed());
    let (mut update_ms, mut latency_ms, mut plies) = (Map::new(), Map::new(), Map::new());
    for (name, config) in networks() {
        let mut learner = Learner::new(Network::new(&game, &config, &mut rng, &context.device)?);
        update_ms.insert(name.into(), json!(time_updates(&mut learner, arguments.batch, duration, &mut rng)?));
        let state = game.start();
        let latency =
            median_ms(duration / 4, || Ok(timed(|| drop(black_box(learner.online().action_values(&[&state]))))))?;
        latency_ms.insert(name.into(), json!(latency));
    }
    for name in Game::names() {
        plies.insert(name.into(), json!(plies_per_second(&Game::new(name)?, duration, &mut rng)?));
    }
    let mut figures = json!({
        "threads": rayon::current_num_threads(),
        "batch": arguments.batch,
        "update_ms": update_ms,
        "latency_ms": latency_ms,
        "plies_per_second": plies,
        "peak_memory_mb": peak_memory_mb(),
    });
    for (key, count) in gpu_work(&game, context, &mut rng)? {
        figures[key] = count.into();
    }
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
    let least_runs = || if started.elapsed() < PATIENCE { WARMUP_RUNS + LEAST_RUNS } else { 2 };
    while times.len() < least_runs() || started.elapsed() < duration {
        times.push(measure()?);
    }
    let mut times = times.split_off(WARMUP_RUNS.min(times.len() - 1));
    times.sort_unstable();
    Ok(times[times.len() / 2].as_micros() as f64 / 1e3)
}

const SETTINGS: UpdateSettings = UpdateSettings {
    learning_rate: 1e-4,
    muon_scale: 0.0,
    muon_decay: 0.0,
    max_gradient_norm: 1.0,
    clamp_bootstrap: false,
    double: true,
    bfloat16: false,
};

/// One-step transitions between uniform random planes.
fn random_batch(Network { encoder, .. }: &Network, count: usize, rng: &mut Rng) -> Batch {
    let [positions, next] = [(); 2].map(|()| Inputs {
        count,
        planes: (0..count * encoder.shape.size()).map(|_| rng.unit() as f32).collect(),
        legal: vec![1.0; count * encoder.outputs()],
    });
    let steps =
        Steps { next, next_rows: (0..count as i32).collect(), rewards: vec![0.0; count], discounts: vec![1.0; count] };
    Batch { positions, taken: vec![0; count], terms: vec![Term::TemporalDifference(steps)] }
}

/// The trainer's own update, to its end on the device.
fn time_updates(learner: &mut Learner, count: usize, duration: Duration, rng: &mut Rng) -> Result<f64> {
    median_ms(duration, || {
        let batch = random_batch(learner.online(), count, rng);
        Ok(timed(|| {
            learner.update(count, |rows| batch.rows(rows), SETTINGS);
            learner.wait();
        }))
    })
}

/// Counts the work of the shipped Gomoku network in its costliest update: one-step targets, labels and Muon.
#[cfg(feature = "gpu-untuned")]
fn gpu_work(game: &Game, context: &Context, rng: &mut Rng) -> Result<Vec<(&'static str, usize)>> {
    use crate::nn::gpu::{GpuNetwork, count_work};

    let network = crate::store::pretrained(game)?.network(game, &context.device)?;
    if GpuNetwork::of(&network).is_none() {
        return Ok(Vec::new());
    }
    let mut batch = random_batch(&network, 8, rng);
    let legal = &batch.positions.legal;
    batch.terms.push(Term::Labels(crate::dqn::Labels { values: legal.clone(), weights: legal.clone() }));
    let (mut learner, settings) = (Learner::new(network), UpdateSettings { muon_scale: 0.4, ..SETTINGS });
    let [_first, update] =
        [(); 2].map(|()| count_work(|| learner.update(batch.positions.count, |rows| batch.rows(rows), settings)));
    let forward = count_work(|| drop(learner.online().q_values(batch.positions)));
    Ok(GPU_KEYS.into_iter().zip([update.dispatches, forward.dispatches, update.blocking_reads]).collect())
}

#[cfg(not(feature = "gpu-untuned"))]
fn gpu_work(_: &Game, _: &Context, _: &mut Rng) -> Result<Vec<(&'static str, usize)>> {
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
        format!("\nThe shipped Gomoku network: {update} dispatches and {reads} blocking reads an update, {forward} dispatches a forward pass")
    });
    format!(
        "{}\n\n{}\n\n{} threads; peak memory {memory}{gpu}",
        output::table(&networks),
        output::table(&games),
        figures["threads"]
    )
}
