//! Sweeps: their files, their results and stopping them.

use std::fs;

use super::{Runs, finish};
use crate::config::{Override, leaves};
use crate::train::tests::tiny_overrides;
use crate::{Result, Sweep, SweepPlan, TrialResult, TrialState};

const FILE: &str = "stage1_shaped";
const GRID: &str = "seeds = [1, 2]\n[grid]\nstages.stage1_shaped.learner.gamma = [0.5, 0.9]";

fn plan(runs: &Runs, text: &str) -> Result<SweepPlan> {
    let config = std::env::current_dir().unwrap().join(format!("configs/{FILE}.toml"));
    let mut shared = toml::Table::new();
    for text in tiny_overrides(FILE, &[]) {
        let setting = Override::parse(&text).unwrap();
        let table = toml::Table::from_iter([(setting.key, setting.value)]);
        shared.extend(leaves(&table).into_iter().map(|(key, value)| (key, value.clone())));
    }
    shared.remove("seed");
    fs::write(runs.path("s.toml"), format!("config = {config:?}\n{text}\n[set]\n{shared}")).unwrap();
    Sweep::new(runs.path("s.toml")).runs(runs.0.path()).name("s").jobs(2).plan()
}

fn hashes(results: &[TrialResult]) -> Vec<&str> {
    results
        .iter()
        .map(|result| result.summary.as_ref().map_or(result.state.name(), |summary| &summary.weights_sha256))
        .collect()
}

#[test]
fn a_trial_has_the_weights_of_the_same_run_and_shares_its_first_stage() {
    let runs = Runs::new();
    let results = plan(&runs, GRID).unwrap().run(&mut |_| true);
    let alone = [(0.5, 1), (0.5, 2), (0.9, 1), (0.9, 2)].map(|(gamma, seed)| {
        let apart = Runs::new();
        finish(apart.tiny("a", FILE, &[]).seed(seed).set("stages.stage1_shaped.learner.gamma", gamma))
            .unwrap()
            .0
            .weights_sha256
    });
    assert_eq!(hashes(&results), alone);
    // Metrics hold their times, so those of two stages that were trained apart would differ.
    let first_stage = |at: usize| {
        let metrics = fs::read_to_string(runs.path("s").join(&results[at].trial.run).join("metrics.jsonl")).unwrap();
        metrics.split("stage1_shaped").next().unwrap().to_owned()
    };
    assert!(first_stage(0) == first_stage(2) && first_stage(0) != first_stage(1));
}

#[test]
fn a_stopped_sweep_goes_on_to_the_same_weights() {
    let (whole, broken) = (Runs::new(), Runs::new());
    let begun = plan(&broken, GRID).unwrap();
    assert!(begun.begin(0).is_none() && begun.begin(3).is_none());
    assert!(plan(&broken, GRID).err().unwrap().to_string().contains("another trainer"));
    drop(begun);
    let [expected, found] = [&whole, &broken].map(|runs| plan(runs, GRID).unwrap().run(&mut |_| true));
    assert_eq!(hashes(&found), hashes(&expected));
}

#[test]
fn a_failed_trial_does_not_stop_the_others() {
    let text = "seeds = [1]\n[variants]\nwild.network.bounded = false\n\
                wild.rewards.weights.made_two_short = 1e38\n'a/b <c>' = {}";
    let runs = Runs::new();
    let results = plan(&runs, text).unwrap().run(&mut |_| true);
    assert_eq!((results[0].state, results[1].state), (TrialState::Failed, TrialState::Finished));
    assert!(results[0].error.as_ref().unwrap().contains("no longer finite"));
}

#[test]
fn a_bad_file_is_refused_before_anything_is_written() {
    let many = format!(
        "seeds = [1]\n[grid]\n{}",
        ["a", "b", "c", "d", "e"].map(|key| format!("{key} = [0,1,2,3,4,5,6,7,8,9]")).join("\n")
    );
    for (text, cause) in [
        ("seeds = []", "at least one seed"),
        ("seeds = [1, 1]", "each seed once"),
        ("seed = [1]", "unknown field `seed`"),
        ("seeds = [1]\n[grid]\n'learner.gamma' = 0.9", "must have a list"),
        ("seeds = [1]\n[grid]\n'learner.gamma' = [0.9, 0.9]", "comes twice"),
        ("seeds = [1]\n[grid]\n'learner.gamma' = [0.9, 7]", "variant `learner.gamma=7`"),
        ("seeds = [1]\n[grid]\nseed = [1, 2]", "list the `seeds`"),
        ("seeds = [1]\n[grid]\n[variants]", "not both"),
        ("seeds = [1]\n[variants.a]\nlearner.gama = 1", "did you mean `gamma`"),
        ("seeds = [1]\n[variants.a]\npool.snapshots = 3", "variant `a`: --set pool.snapshots=3: pool.snapshots has no"),
        ("seeds = [1]\n[variants.a]\nnetwork.kind = 'simple'", "network.residual.blocks has no effect"),
        (&many, "100000 trials are more than the limit"),
    ] {
        let runs = Runs::new();
        let error = plan(&runs, text).err().unwrap().to_string();
        assert!(error.contains(cause) && !runs.path("s").exists(), "{text}: {error}");
    }
}

#[test]
fn a_key_for_all_variants_need_only_matter_to_one() {
    let text = "seeds = [1]\n[grid]\nnetwork.kind = ['residual', 'simple']";
    assert_eq!(plan(&Runs::new(), text).unwrap().trials().len(), 2);
}

#[test]
fn every_shipped_sweep_is_sound() {
    let files: Vec<_> = fs::read_dir("configs/sweeps").unwrap().map(|entry| entry.unwrap().path()).collect();
    for file in &files {
        let runs = Runs::new();
        assert!(Sweep::new(file).runs(runs.0.path()).plan().unwrap().trials().len() >= 3, "{file:?}");
    }
    assert!(files.len() >= 2);
}

#[test]
fn a_variant_whose_settings_or_parent_have_changed_is_trained_anew() {
    let runs = Runs::new();
    let train = |parent_seed: u64, gamma: f64| {
        let parent = runs.train(&format!("parent{parent_seed}"), "stage0_sparse", &[&format!("seed={parent_seed}")]).0;
        fs::copy(parent.agent.join("best.ckpt"), runs.path("parent.ckpt")).unwrap();
        let text = format!("seeds = [1]\n[variants]\nplain.learner.gamma = {gamma}\ntuned.from = 'parent.ckpt'");
        let results = plan(&runs, &text).unwrap().run(&mut |_| true);
        assert!(results.iter().all(|result| result.state == TrialState::Finished), "{results:?}");
        hashes(&results).into_iter().map(str::to_owned).collect::<Vec<_>>()
    };
    let [first, edited, reparented] = [train(5, 0.5), train(5, 0.9), train(6, 0.9)];
    assert!(edited[0] != first[0] && edited[1] == first[1]);
    assert!(reparented[0] == edited[0] && reparented[1] != edited[1]);
    assert!(runs.path("s/plain-seed1.old-1/latest.ckpt").exists() && runs.path("s/tuned-seed1.old-1").exists());
}

#[test]
fn widths_that_a_parent_would_overrule_are_refused_before_any_training() {
    let runs = Runs::new();
    runs.train("parent", "stage0_sparse", &[]);
    let text = "seeds = [1]\n[grid]\nfrom = ['parent']\nnetwork.residual.channels = [8, 16]";
    let error = plan(&runs, text).err().unwrap().to_string();
    assert!(error.contains("keeps the parent's architecture") && !runs.path("s").exists(), "{error}");
}
