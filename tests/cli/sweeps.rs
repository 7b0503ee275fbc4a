//! `trainer sweep`, and the comparison that `trainer report` makes of one.

use serde_json::Value;

use crate::trainer::{QUICK, Trainer};

const SWEEP: &str = "sweep @/ideas.toml --name ideas --jobs 2";

fn with_sweep() -> Trainer {
    let (trainer, config) = (Trainer::new(), std::env::current_dir().unwrap().join("configs/smoke.toml"));
    let settings =
        "game = 'gomoku:6x6:4'\nbudget.updates = 30\nevaluation.games = 4\noutput.checkpoint_every_seconds = 0.01";
    let variants = "[variants]\n'=frozen <b>'.learner.learning_rate = 0\nlearning = {}";
    trainer.write("ideas.toml", &format!("config = {config:?}\nseeds = [1, 2, 3]\n[set]\n{settings}\n{variants}"));
    trainer
}

fn column(rows: &Value, key: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn a_killed_sweep_resumes_to_the_weights_of_an_unbroken_one() {
    let (whole, broken) = (with_sweep(), with_sweep());
    let mut child = broken.start(SWEEP);
    broken.wait_for("ideas/learning-seed1/stages/stage1_shaped.ckpt", &mut child);
    child.kill().unwrap();
    child.wait().unwrap();
    let [expected, found] = [&whole, &broken].map(|trainer| trainer.json(SWEEP)["trials"].clone());
    assert_eq!(column(&found, "weights_sha256"), column(&expected, "weights_sha256"));
    assert_eq!(column(&found, "state"), ["finished"; 6]);
}

#[test]
fn a_report_tells_the_variants_apart_and_keeps_their_names_as_text() {
    let trainer = with_sweep();
    trainer.json(SWEEP);
    for axis in ["updates", "steps", "cpu"] {
        let report = trainer.json(&format!("report ideas --x {axis} --games 40 --out @/figure.svg"));
        let [frozen, learning] = [0, 1].map(|at| &report["variants"][at]);
        assert!(
            frozen["variant"] == "=frozen <b>" && frozen["ci95"][1].as_f64() < learning["elo"].as_f64(),
            "{report}"
        );
    }
    let picture = trainer.read("figure.svg");
    assert!(picture.contains("&lt;b&gt;") && picture.contains("<polygon") && picture.contains("CPU"));
    assert!(trainer.read("figure.csv").contains("\n'=frozen <b>,") && !trainer.read("figure.md").contains(" <b>"));
}

#[test]
fn a_name_stands_for_its_seeds_and_eval_takes_several_agents() {
    let trainer = Trainer::new();
    trainer.json(&format!("{QUICK} --set budget.updates=3 --seeds 4,5"));
    assert_eq!(trainer.json("report smoke --games 4 --out @/a.png")["variants"][0]["seeds"], serde_json::json!([4, 5]));
    let results = trainer.lines("eval --agent smoke-seed4 --agent smoke-seed5 --opponent random --games 2");
    assert_eq!(column(&results.into(), "agent"), ["smoke-seed4", "smoke-seed5"]);
}

#[test]
fn runs_that_differ_in_more_than_their_seeds_are_no_group() {
    let trainer = Trainer::new();
    let train = |name: &str, more: &str| trainer.json(&format!("{QUICK} --set budget.updates=2 --name {name} {more}"));
    for (group, change, cause) in [
        ("a", "--seed 2 --set learner.gamma=0.5", "learner.gamma was 0.99"),
        ("b", "--seed 2 --set game=connect4", "one of connect4"),
        ("c", "--seed 1", "both have the seed 1"),
    ] {
        train(&format!("{group}-seed1"), "--seed 1");
        train(&format!("{group}-seed2"), change);
        let message = trainer.notes(&format!("report {group} --out @/a.png"));
        assert!(message.contains("not the seeds of one experiment") && message.contains(cause), "{message}");
    }
    let report = trainer.json("report b-seed1 b-seed2 a-seed2 --opponent random --games 2 --out @/a.png");
    let has_difference = |at: usize| !report["variants"][at]["scores"][0]["difference"].is_null();
    assert_eq!([has_difference(1), has_difference(2)], [false, true], "only within one game");
}

#[test]
fn tied_seeds_have_the_interval_of_their_games() {
    let trainer = Trainer::new();
    for name in ["a", "b"] {
        trainer.json(&format!("{QUICK} --set budget.updates=2 --seeds 1,2 --name {name}"));
    }
    let report = trainer.json("report a b --opponent random --games 10 --out @/a.png");
    let difference = &report["variants"][1]["scores"][0]["difference"];
    assert!(difference["mean"] == 0.0 && difference["ci95"][1].as_f64() > Some(0.1), "{report}");
}
