//! The GPU's kernels, on whichever adapter there is.

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use burn::cubecl::launched::LaunchedKernels;
use burn::cubecl::wgpu::{AutoGraphicsApi, init_setup};
use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::tensor::Tensor;
use temp_dir::TempDir;

use super::DeviceName::{Cpu, Gpu};
use super::*;
use crate::config::Config;
use crate::dqn::tests::with_value_bias;
use crate::nn::gpu::{Buffer, count_work};
use crate::nn::tests::{lines_config, network, tiny_configs};
use crate::nn::{NetworkConfig, QNetwork, register_network};
use crate::train::tests::tiny_overrides;
use crate::{Error, Game, Observer, Roster, Standing, Training};

/// CubeCL's records are of the whole process.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

#[test]
fn both_kinds_of_network_train_like_the_cpu_in_every_game() {
    let (_turn, configs) = (alone(), tiny_configs());
    let games = ["gomoku:5x7:4", "connect4:5x4", "aggression:2x3", "connect4:4x4x4"];
    assert!(Game::names().all(|name| games.iter().any(|game| game.starts_with(name))));
    for (at, game) in games.into_iter().enumerate() {
        for config in &configs[at % 2 * 2..][..2] {
            assert_trains_like_the_cpu(&network(game, config, 1), [Gpu; 2], 20);
        }
    }
}

#[test]
fn the_network_on_lines_trains_like_the_cpu_in_every_game_with_lines() {
    let _turn = alone();
    for (game, channels) in [("gomoku:7x6", 32), ("connect4:5x4", 48), ("connect4:4x4x4", 16), ("gomoku:12x12:6", 16)] {
        assert_trains_like_the_cpu(&network(game, &lines_config(2, channels), 1), [Gpu; 2], 8);
    }
}

#[test]
fn layers_of_several_tiles_and_a_head_of_more_outputs_than_threads_train_like_the_cpu() {
    let (_turn, mut configs) = (alone(), tiny_configs());
    (configs[2].simple.channels, configs[1].residual.blocks, configs[1].dueling) = (vec![3, 67], 2, false);
    assert_trains_like_the_cpu(&network("gomoku:3x3:3", &configs[2], 2), [Gpu; 2], 6);
    assert_trains_like_the_cpu(&network("gomoku:11x13", &configs[1], 2), [Gpu; 2], 6);
}

#[test]
fn a_bounded_network_trains_like_the_cpu() {
    let (_turn, config) = (alone(), NetworkConfig { bounded: true, ..tiny_configs()[1].clone() });
    assert_trains_like_the_cpu(&with_value_bias(network("connect4:5x4", &config, 2), 1.0), [Gpu; 2], 12);
}

#[test]
fn a_learner_goes_on_on_the_other_device() {
    let (_turn, start) = (alone(), network("gomoku:5x7:4", &tiny_configs()[1], 3));
    [[Cpu, Gpu], [Gpu, Cpu]].into_iter().for_each(|devices| assert_trains_like_the_cpu(&start, devices, 9));
}

#[test]
fn a_users_own_module_runs_through_the_stock_operations() {
    #[derive(Module, Debug)]
    struct Flat {
        layer: Linear,
    }
    impl QNetwork for Flat {
        fn q_values(&self, observations: Tensor<4>) -> Tensor<2> {
            self.layer.forward(observations.flatten(1, 3))
        }
    }
    register_network("flat", |shape, actions, device| Flat {
        layer: LinearConfig::new(shape.iter().product(), actions).init(device),
    });
    let config = NetworkConfig { own: "flat".into(), ..tiny_configs()[1].clone() }
        .suited_to(&Game::new("connect4:4x4").unwrap());
    let _turn = alone();
    assert_trains_like_the_cpu(&network("connect4:4x4", &config, 1), [Gpu; 2], 6);
}

#[test]
#[cfg_attr(feature = "gpu", ignore = "autotuning on a software adapter takes too long")]
fn a_built_in_network_that_our_kernels_cannot_run_trains_through_burns_operations() {
    let _turn = alone();
    let weight_changes = |device: DeviceName| -> Vec<f32> {
        let start = crate::nn::tests::network_without_gpu_kernels(&device.open().unwrap());
        assert!(crate::nn::gpu::GpuNetwork::of(&start).is_none());
        let mut learner = BurnLearner::new(start.snapshot());
        for step in 0..3 {
            update(&mut learner, &batch_of(&start, 8, step), SETTINGS);
        }
        weights(learner.network()).iter().zip(weights(&start)).map(|(after, before)| after - before).collect()
    };
    let expected = weight_changes(Cpu);
    let learnt = distance(&expected, &vec![0.0; expected.len()]);
    let apart = distance(&weight_changes(Gpu), &expected) / learnt;
    assert!(apart < 0.03, "{apart} of what was learnt");
}

#[test]
fn the_network_on_lines_takes_few_dispatches_never_waits_and_compiles_only_once() {
    assert_takes_few_dispatches("network.kind=lines", 9..=15);
}

#[test]
fn the_residual_network_takes_few_dispatches_never_waits_and_compiles_only_once() {
    assert_takes_few_dispatches("network.kind=residual", 10..=15);
}

fn assert_takes_few_dispatches(setting: &str, forward_dispatches: std::ops::RangeInclusive<usize>) {
    let config = Config::load("configs/stage4_threeway.toml".as_ref(), &[setting.to_owned()], &Roster::new()).unwrap();
    let (_turn, start) = (alone(), network("gomoku", &config.network, 1));
    let mut learner = BurnLearner::new(moved(&start, &Gpu.open().unwrap()));
    let first = LaunchedKernels::new();
    let mut without_steps = batch_of(&start, 2, 0);
    without_steps.terms.retain(|term| term.steps().is_none());
    update(&mut learner, &without_steps, SETTINGS);
    let (first, later) = (first.finish(), LaunchedKernels::new());
    for count in [1, 7] {
        let work = count_work(|| {
            update(&mut learner, &batch_of(&start, count, 1), UpdateSettings { muon_scale: 0.4, ..SETTINGS });
            learner.copy_to_target().unwrap();
        });
        assert!((40..=100).contains(&work.dispatches) && work.blocking_reads == 0, "{work:?}");
        let work = count_work(|| drop(learner.network().q_values(batch_of(&start, count, 1).positions)));
        assert!(forward_dispatches.contains(&work.dispatches) && work.blocking_reads == 1, "{work:?}");
    }
    assert_eq!(later.finish(), first);
}

#[test]
fn too_large_a_buffer_is_an_error_that_says_what_to_lower() {
    let (_turn, _device) = (alone(), Gpu.open().unwrap());
    let error = Error::catch(|| Ok(Buffer::unwritten(1 << 40))).unwrap_err().to_string();
    assert!(error.contains("too little memory") && error.contains("learner.batch_size"), "{error}");
}

/// Runs the calling test again in a process of its own, and says whether this is that process.
fn is_apart(variables: &[(&str, &str)]) -> bool {
    const APART: &str = "BOARDGYM_TEST_APART";
    if std::env::var_os(APART).is_some() {
        return true;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env(APART, "1").envs(variables.iter().copied());
    let report = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(report.contains("1 passed"), "{report}");
    false
}

#[test]
#[cfg(target_os = "linux")]
fn a_missing_adapter_is_an_error_that_names_the_way_out() {
    if is_apart(&[
        ("VK_ICD_FILENAMES", "/none"),
        ("VK_DRIVER_FILES", "/none"),
        ("__EGL_VENDOR_LIBRARY_FILENAMES", "/none"),
    ]) {
        let error = Gpu.open().unwrap_err().to_string();
        assert!(error.contains("no GPU") && error.contains("--device cpu"), "{error}");
    }
}

#[test]
fn a_lost_device_ends_the_run_with_a_checkpoint_that_the_cpu_goes_on_from() {
    struct Saboteur<F>(F);
    impl<F: Fn() + Send> Observer for Saboteur<F> {
        fn advance(&mut self, standing: &Standing) -> bool {
            (standing.updates == 15).then(&self.0);
            true
        }
    }
    if !is_apart(&[]) {
        return;
    }
    let (setup, runs) =
        (init_setup::<AutoGraphicsApi>(&Default::default(), Default::default()), TempDir::new().unwrap());
    let training = |device| {
        let training = Training::new("configs/stage1_shaped.toml").runs(runs.path()).device(device).unwrap();
        let set = |training: Training, text: &String| {
            text.split_once('=').map(|(key, value)| training.set(key, value)).unwrap()
        };
        tiny_overrides("stage1_shaped", &["replay.transitions=valued"]).iter().fold(training, set)
    };
    let error = training(Gpu).run_with(&mut Saboteur(|| setup.device.destroy())).unwrap_err().to_string();
    assert!(error.contains("the GPU was lost"), "{error}");
    let mut first_updates = None;
    let summary = training(Cpu).run_with(&mut |record: &crate::Record| _ = first_updates.get_or_insert(record.updates));
    assert!(summary.unwrap().updates == 24 && first_updates >= Some(12));
}

#[test]
fn a_gpu_is_chosen_by_its_number() {
    let _turn = alone();
    assert_eq!(DeviceName::NumberedGpu(0).open().unwrap(), Gpu.open().unwrap());
    assert!(DeviceName::NumberedGpu(99).open().unwrap_err().to_string().contains("there is no gpu:99"));
}
