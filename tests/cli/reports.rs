//! `trainer runs` and `trainer report`

use crate::trainer::{QUICK, Trainer};

#[test]
fn runs_are_listed_as_training_stopped_or_finished() {
    let trainer = Trainer::new();
    assert!(trainer.lines("runs").is_empty());
    trainer.json(&format!("{QUICK} --set budget.updates=2 --name done"));
    let endless = format!("{QUICK} --set budget.updates=1e9");
    let mut child = trainer.start(&endless);
    trainer.wait_for("smoke/config.toml", &mut child);
    let states = || {
        trainer
            .lines("runs")
            .iter()
            .map(|run| format!("{} {}", run["name"], run["state"]).replace('"', ""))
            .collect::<Vec<_>>()
    };
    let (while_training, second_trainer, eval) =
        (states(), trainer.output(&endless), trainer.output("eval --agent @/smoke --opponent random"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(while_training, ["smoke training", "done finished"]);
    assert_eq!((second_trainer.status.code(), eval.status.code()), (Some(2), Some(0)));
    assert_eq!(states(), ["smoke stopped", "done finished"]);
    assert!(trainer.lines("runs")[1]["best"]["win_rates"]["random"].is_number());
}

#[test]
fn a_run_of_a_game_from_outside_is_still_listed_and_drawn() {
    let trainer = Trainer::new();
    trainer.json(&format!("{QUICK} --set budget.updates=2"));
    trainer.write("smoke/config.toml", &trainer.read("smoke/config.toml").replace("gomoku:6x6:4", "mine"));
    let run = trainer.json("runs");
    assert!(run["game"] == "mine" && run["state"] == "finished" && run["is_playable"] == false, "{run}");
    assert!(trainer.json("report smoke --out @/a.png")["picture"].is_string());
}

#[test]
fn a_report_has_every_run_and_keeps_their_names_as_text() {
    let trainer = Trainer::new();
    for name in ["<b>&", "=sum(1)"] {
        trainer.json(&format!("{QUICK} --set budget.updates=6 --name {name}"));
    }
    trainer.json("report <b>& @/=sum(1) --out @/curves.svg");
    let [picture, table] =
        ["curves.svg", "curves.csv"].map(|file| std::fs::read_to_string(trainer.0.child(file)).unwrap());
    assert!(picture.contains("&lt;b&gt;&amp;") && !picture.contains("<b>") && picture.contains("Wins against random"));
    assert_eq!(table.lines().filter(|line| line.starts_with("'=sum(1),")).count(), 1 + 5 * 3);
    trainer.json("report --out @/newest.png");
    assert!(std::fs::read(trainer.0.child("newest.png")).unwrap().starts_with(b"\x89PNG"));
}
