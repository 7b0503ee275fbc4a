//! Tournaments, search, engines and seeds.

use serde_json::{Value, json};

use crate::trainer::{QUICK, Trainer};

#[test]
fn a_tournament_rates_its_agents_and_its_games_can_be_read_back() {
    let trainer = Trainer::new();
    for game in ["gomoku:6x6:4", "connect4", "aggression"] {
        let result =
            trainer.json(&format!("tournament --game {game} random mcts:300 strategic:0.3 --games 19 --save @/games"));
        let (ratings, pairs) = (result["ratings"].as_array().unwrap(), result["pairs"].as_array().unwrap());
        assert_eq!(ratings[0]["agent"], "mcts:300");
        assert!(ratings[0]["ci95"][0].as_f64() > ratings[2]["ci95"][1].as_f64());
        let games = trainer.lines("analyze --positions @/games");
        let first_wins: u64 = pairs
            .iter()
            .flat_map(|pair| [&pair["as_first"]["wins"], &pair["as_second"]["losses"]])
            .filter_map(Value::as_u64)
            .sum();
        assert_eq!(
            (games.len(), games.iter().filter(|game| game["outcome"] == "first").count() as u64),
            (60, first_wins)
        );
        let opening = |at: usize| games[at]["moves"].as_str().unwrap().split(' ').take(2).collect::<Vec<_>>();
        assert!(
            (0..60).all(|at| opening(at) == opening(at % 20 / 2 * 2)),
            "both seats and all pairs share the openings"
        );
    }
}

#[test]
fn the_cross_table_shows_each_agent_moving_first() {
    let text = Trainer::new().converse("tournament --game gomoku:3x3:3 random perfect --opening-plies 0", "");
    let row = |start: &str| {
        text.lines().rfind(|line| line.starts_with(start)).unwrap().split_whitespace().collect::<Vec<_>>()
    };
    assert!(row("1 perfect")[2] == "-" && row("1 perfect")[3].ends_with("-0"), "{text}");
    assert!(row("2 random")[2].starts_with("0-") && row("2 random")[3] == "-", "{text}");
}

#[test]
fn search_beats_the_network_that_it_is_built_on() {
    let trainer = Trainer::new();
    trainer.json(QUICK);
    let result = trainer.json("eval --agent search:100:@/smoke --opponent @/smoke --games 60");
    assert!(result["game"] == "gomoku:6x6:4" && result["score_ci95"][0].as_f64() > Some(0.5), "{result}");
}

#[test]
fn our_brain_plays_whole_matches_as_an_engine() {
    let engine = format!("engine:'{}' brain --agent strategic:1", env!("CARGO_BIN_EXE_trainer"));
    for options in ["--game gomoku", "--game gomoku:7x12 --opening-plies 3"] {
        let output = Trainer::new()
            .command(&format!("--json eval {options} --opponent random --games 10"))
            .args(["--agent", &engine])
            .output();
        let result: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
        assert_eq!((&result["wins"], &result["forfeits"]), (&json!(10), &json!(0)));
    }
}

#[test]
#[cfg(unix)]
fn a_forfeit_is_explained_and_an_engine_that_never_moves_is_a_failure() {
    let trainer = Trainer::new();
    trainer.write(
        "once",
        "while read -r line; do case $line in START*) echo OK;; DONE*) echo 0,0;; TURN*) exit;; esac; done",
    );
    let output = trainer
        .command("tournament random --games 2")
        .arg(format!("engine:sh {}", trainer.0.child("once").display()))
        .output()
        .unwrap();
    let [results, notes] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(results.contains("once forfeited 2") && notes.contains("it died"), "{results}{notes}");
    assert_eq!(trainer.output("tournament random engine:false --games 2").status.code(), Some(1));
}

#[test]
#[cfg(unix)]
fn an_installed_brain_plays_without_arguments_from_any_folder() {
    let trainer = Trainer::new();
    trainer.converse("brain --agent pretrained --install @/pbrain-mine", "");
    let result = trainer.json("eval --agent engine:@/pbrain-mine --opponent random --games 4");
    assert_eq!((&result["wins"], &result["forfeits"]), (&json!(4), &json!(0)));
}

#[test]
fn few_distinct_games_are_warned_of() {
    assert!(
        Trainer::new()
            .notes("eval --agent pretrained --opponent pretrained --opening-plies 0")
            .contains("only 2 of 200 games")
    );
}

#[test]
fn every_shipped_agent_is_small_and_beats_the_scripts() {
    let sizes: Vec<u64> =
        std::fs::read_dir("agents").unwrap().map(|file| file.unwrap().metadata().unwrap().len()).collect();
    assert!(sizes.iter().all(|&size| size <= 1_000_000) && sizes.iter().sum::<u64>() <= 4_000_000);
    for game in ["gomoku", "gomoku:15x15", "connect4", "connect4:4x4x4", "aggression", "aggression:5x5"] {
        let result = Trainer::new().json(&format!(
            "eval --game {game} --agent pretrained --opponent strategic:0.5 --games 60 --opening-plies 0"
        ));
        assert!(result["score"].as_f64() > Some(0.75), "{result}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_ends_the_engines_too() {
    let trainer = Trainer::new();
    let engine = format!("engine:sh -c 'cd {}; echo $$ > new; mv new pid; exec sleep 600'", trainer.0.path().display());
    let mut child = trainer.command("eval --agent random --games 1").args(["--opponent", &engine]).spawn().unwrap();
    trainer.wait_for("pid", &mut child);
    assert!(std::process::Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap().success());
    // The engine shares standard error, so this would wait for it.
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
}

#[test]
fn each_seed_gets_a_run_and_all_get_a_mean() {
    let trainer = Trainer::new();
    let result = trainer.json(&format!("{QUICK} --set budget.updates=3 --seeds 4,5"));
    let [a, b] = [0, 1].map(|at| &result["runs"][at]);
    let rate = |run: &Value| run["win_rates"]["random"].as_f64().unwrap();
    assert!(a["weights_sha256"] != b["weights_sha256"] && b["agent"].as_str().unwrap().ends_with("smoke-seed5"));
    assert_eq!(result["mean"]["random"], (rate(a) + rate(b)) / 2.0);
    assert_eq!(
        Trainer::new().json(&format!("{QUICK} --set budget.updates=3 --seed 5"))["weights_sha256"],
        b["weights_sha256"]
    );
}
