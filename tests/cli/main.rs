//! The `trainer` command, as scripts use it.
#![cfg(feature = "train")]

mod arena;
mod faults;
mod files;
mod flags;
mod play;
mod records;
mod reports;
mod serve;
mod setup;
mod stored;
mod sweeps;
mod trainer;

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use trainer::{QUICK, Trainer, parse_lines};

#[test]
fn a_trained_agent_can_be_evaluated_and_questioned() {
    let trainer = Trainer::new();
    let run = trainer.json(QUICK);
    assert!(run["updates"] == 200 && run["games"].as_u64() > Some(100) && run["seconds"].as_f64() > Some(0.0));
    let agent = run["agent"].as_str().unwrap();

    let table = trainer.lines("eval --opponent random --opponent threatening:0.5 --games 101");
    assert_eq!(
        (&table[0]["agent"], &table[1]["opponent"], &table[0]["games"]),
        (&run["agent"], &json!("threatening:0.5"), &json!(101))
    );
    let wins = |result: &Value| result["wins"].as_u64().unwrap();
    assert!(wins(&table[0]) > 80 && wins(&table[0]) == wins(&table[0]["as_first"]) + wins(&table[0]["as_second"]));
    assert_eq!(trainer.json(&format!("eval --opponent {agent}/latest.ckpt"))["opening_plies"], 2);
    assert_eq!(trainer.json(&format!("eval --opponent {agent} --opening-plies 0"))["distinct_games"], 2);

    let analysis = trainer.json(&format!("analyze --agent {agent} c3 D4"));
    let values = analysis["values"].as_object().unwrap();
    assert!(
        values.len() == 34
            && values.values().all(|value| value.as_f64() <= values[analysis["move"].as_str().unwrap()].as_f64())
    );
    assert_eq!(
        trainer.json(&format!("heatmap --agent {agent} --values --out @/q.png"))["scores"].as_array().unwrap().len(),
        6
    );
}

#[test]
fn the_log_gives_wins_only_when_there_are_opponents() {
    let brief = "run configs/smoke.toml --set game=gomoku:6x6:4 --set budget.updates=2";
    let log = |opponents| Trainer::new().notes(&format!("{brief} --set evaluation.opponents={opponents}"));
    assert!(log("['random']").contains("wins: random"));
    let without = log("[]");
    assert!(without.contains("finished") && !without.contains("wins:"), "{without}");
}

#[test]
fn a_run_with_the_name_of_an_agent_must_be_told_from_it() {
    let trainer = Trainer::new();
    trainer.json(&format!("{QUICK} --set budget.updates=1 --name easy"));
    assert!(trainer.notes("eval --agent easy --opponent random").contains("names both an agent and a run"));
    let game_of =
        |agent: &str| trainer.json(&format!("eval --agent {agent} --opponent random --games 2"))["game"].clone();
    assert_eq!([game_of("@/easy"), game_of("easy:")], ["gomoku:6x6:4", "gomoku"]);
}

#[test]
fn eval_passes_over_a_newer_run_without_updates_and_a_smoke_run() {
    let trainer = Trainer::new();
    let real = trainer.json(&format!("{QUICK} --set budget.updates=1 --set smoke=false --name real"));
    trainer.json(&format!("{QUICK} --set budget.updates=1"));
    let idle = "--set budget={updates=0,games=1} --set smoke=false --name idle";
    assert!(trainer.notes(&format!("{QUICK} {idle}")).contains("nothing was trained"));
    assert_eq!(trainer.json("eval --opponent random --games 2")["agent"], real["agent"]);
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one() {
    let (whole, broken) = (Trainer::new(), Trainer::new());
    let expected = whole.json(QUICK);
    for (stage, wait) in ["stage0_sparse", "stage1_shaped", "stage2_threatening", "stage3_mixed"]
        .into_iter()
        .flat_map(|stage| [(stage, 0), (stage, 23)])
    {
        let mut child = broken.start(QUICK);
        broken.wait_for(&format!("smoke/stages/{stage}.ckpt"), &mut child);
        std::thread::sleep(Duration::from_millis(wait));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert_eq!(broken.json(QUICK)["weights_sha256"], expected["weights_sha256"]);
    assert_eq!(broken.metrics(), whole.metrics());
}

#[test]
#[cfg(unix)]
fn a_signal_saves_and_exits_with_130() {
    for signal in ["INT", "TERM"] {
        let trainer = Trainer::new();
        let mut child =
            trainer.start(&format!("{QUICK} --set budget.updates=1e9 --set output.checkpoint_every_seconds=9999"));
        trainer.wait_for("smoke/config.toml", &mut child);
        assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert!(trainer.0.child("smoke/previous.ckpt").exists(), "a second checkpoint was written");
    }
}

#[test]
#[cfg(unix)]
fn under_nohup_a_run_outlives_its_terminal() {
    let trainer = Trainer::new();
    let command = trainer.command(QUICK);
    let mut child = Command::new("nohup")
        .arg(command.get_program())
        .args(command.get_args())
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    trainer.wait_for("smoke/config.toml", &mut child);
    assert!(Command::new("sh").args(["-c", &format!("kill -HUP {}", child.id())]).status().unwrap().success());
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(0));
}

#[test]
fn a_first_run_leads_to_the_next_command_and_its_folder_resumes_it() {
    let trainer = Trainer::new();
    let output = trainer.output(QUICK);
    let [said, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(log.contains("stage 3 of 5") && said.lines().last().unwrap().starts_with("Next: trainer"), "{log}{said}");
    assert!(trainer.lines("eval --games 2").len() >= 4, "a bare eval plays the ladder");
    let raised = "run @/smoke --set stages.stage4_threeway.budget.updates=41";
    trainer.json(raised);
    assert_eq!(trainer.json("run @/smoke")["updates"], 201);
    assert_eq!(trainer.json("config @/smoke")["stages"][4], "stage4_threeway");
}

#[test]
fn an_export_is_the_same_each_time_and_import_is_its_inverse() {
    let trainer = Trainer::new();
    let simple = "--set network={kind='simple',head='dense',simple={channels=[4],dense_units=8}}";
    for (name, network) in [("lines", ""), ("residual", "--set network.kind=residual"), ("simple", simple)] {
        trainer.json(&format!("{QUICK} --set budget.updates=2 --name {name} {network}"));
        let export = |agent: &str| {
            trainer.json(&format!("export --agent {agent} --out @/a.safetensors"));
            std::fs::read(trainer.0.child("a.safetensors")).unwrap()
        };
        let first = export(name);
        assert!(export(name) == first);
        let agent =
            trainer.json(&format!("import @/a.safetensors --out @/{name}.ckpt"))["agent"].as_str().unwrap().to_owned();
        assert!(export(&agent) == first);
        let values = |agent: &str| trainer.json(&format!("analyze --agent {agent} c3 d4"))["values"].clone();
        assert_eq!(values(&agent), values(name));
    }
}

#[test]
fn a_finished_game_has_no_moves() {
    let trainer = Trainer::new();
    let analysis = trainer.json("analyze --game connect4 --agent random 1212121");
    assert_eq!(
        analysis,
        json!({ "moves": "1 2 1 2 1 2 1", "to_move": null, "outcome": "first", "legal": [], "move": null })
    );
    let solution = trainer.json("solve --game connect4 --memory 32 1212121");
    assert_eq!((&solution["winner"], &solution["best"]), (&json!("first"), &Value::Null));
}

#[test]
fn solve_gives_scores_and_never_guesses() {
    let trainer = Trainer::new();
    let solution = trainer.json("solve --game connect4 --memory 32 4455");
    assert_eq!(
        (&solution["winner"], &solution["score"], &solution["best"]),
        (&json!("first"), &json!(18), &json!("3"))
    );
    let output = trainer.output("--json solve --game aggression:6x6 --memory 32 --time-limit 0.05");
    assert_eq!((output.status.code(), &parse_lines(&output.stdout)[0]["winner"]), (Some(1), &json!("unsolved")));
}

#[test]
fn mistakes_are_counted_from_the_file_or_by_solving() {
    let trainer = Trainer::new();
    std::fs::write(trainer.0.child("plain"), "b2\na1 a2 b1 b2\n").unwrap();
    let report = trainer.json("eval --game gomoku:3x3:3 --agent perfect --positions @/plain");
    assert!(report["mistakes"] == 0 && report["random_mistake_rate"] == (4.0 / 8.0 + 4.0 / 5.0) / 2.0);
    std::fs::write(trainer.0.child("scored"), "112233 1 1 0 0 -1 0 0 0\r\n").unwrap();
    let report = trainer.json("eval --game connect4 --agent minimax:1 --positions @/scored");
    assert!(report["mistakes"] == 1 && report["random_mistake_rate"] == 6.0 / 7.0);
}

#[test]
fn heatmaps_are_printed_and_drawn() {
    let trainer = Trainer::new();
    assert_eq!(trainer.json("heatmap --game aggression:1x2 --out @/a.svg")["scores"], json!([[1, 1]]));
    assert!(std::fs::read_to_string(trainer.0.child("a.svg")).unwrap().contains("perfect play"));
    let rates = trainer.json("heatmap --game gomoku:3x3:3 --agent random --games 2000 --out @/b.png");
    let rate = |row: usize, column: usize| rates["scores"][row][column].as_f64().unwrap();
    assert!(rate(1, 1) > rate(0, 0) && rate(0, 0) > rate(0, 1));
    assert!(std::fs::read(trainer.0.child("b.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn bad_input_gets_one_message_and_status_2() {
    let trainer = Trainer::new();
    for (arguments, cause) in [
        ("run missing.toml", "missing.toml; `trainer init`"),
        ("export --agent tests/stored_runs/simple-finished --out a.pt", ".safetensors or .onnx"),
        ("eval --agent tests/stored_runs/simple-finished --game connect4 --opponent random", "not connect4"),
        ("run configs/smoke.toml --set learner.gama=1", "did you mean `gamma`"),
        ("run configs/smoke.toml --set learner.batch_size=0", "--set learner.batch_size=0: 0 is outside"),
        ("run configs/smoke.toml --set network.simple.channels=[4]", "has no effect without network.kind"),
        ("run configs", "not that of a run"),
        ("export --agent missing.ckpt --out a.onnx", "there is no run or checkpoint missing.ckpt"),
        ("import Cargo.toml --out @/a.ckpt", "no safetensors file"),
        ("sweep configs/smoke.toml", "is a config"),
        ("review Cargo.toml", "Cargo.toml:"),
        ("run configs/smoke.toml --name ../up", "--name"),
        ("run configs/smoke.toml --from Cargo.toml", "no checkpoint"),
        ("eval --opponent random", "holds no run"),
        ("eval --agent random --opponent strategic:2", "strategic:2"),
        ("eval --agent random --opponent random --games 0", "--games"),
        ("eval --agent random --opponent perfect --game aggression:5x5", "mcts"),
        ("run configs/smoke.toml --seeds 1,2,1", "each seed once"),
        ("tournament random", "from 2 to 64 agents"),
        ("tournament --game connect4 random engine:true", "for gomoku"),
        ("brain --agent random --game connect4", "for gomoku"),
        ("report missing", "missing is no run"),
        ("bench --device gpu:first", "such as gpu:0"),
        ("analyze --column moves e5", "--column has no effect"),
        ("play --seat third", "--seat"),
        ("analyze e5 e5", "`e5` is illegal: the cell is taken"),
        ("analyze --positions -", "no positions"),
        ("heatmap --game aggression --out a.gif", ".png or .svg"),
        #[cfg(not(feature = "gpu-untuned"))]
        ("bench --device gpu", "--features gpu"),
        #[cfg(not(feature = "ndarray"))]
        ("bench --device ndarray", "--features ndarray"),
    ] {
        let output = trainer.output(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(2) && output.stdout.is_empty() && message.contains(cause),
            "{arguments}: {message}"
        );
    }
    assert_eq!(std::fs::read_dir(trainer.0.path()).unwrap().count(), 0);
}
