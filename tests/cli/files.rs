//! No command replaces a file that the user did not name, or one of its own inputs.

use std::fs;

use serde_json::Value;

use crate::trainer::{QUICK, Trainer, parse_lines};

fn with_a_run() -> Trainer {
    let trainer = Trainer::new();
    trainer.json(&format!("{QUICK} --set budget.updates=2"));
    trainer
}

/// Runs a command within the trainer's folder.
fn ask(trainer: &Trainer, arguments: &str) -> Value {
    let output = trainer.command(&format!("--json {arguments}")).current_dir(trainer.0.path()).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    parse_lines(&output.stdout).remove(0)
}

#[test]
fn a_file_in_the_place_of_an_unnamed_output_stays() {
    let trainer = with_a_run();
    let mine =
        ["report.csv", "report.md", "report.metrics.csv", "smoke.onnx", "smoke.ckpt", "heatmap-aggression-1x2.png"];
    for file in mine {
        trainer.write(file, "mine");
    }
    let report = ask(&trainer, "report smoke --compare --games 2");
    assert_eq!(
        [&report["picture"], &report["csv"], &report["markdown"]],
        ["report.png", "report-2.csv", "report-2.md"]
    );
    assert_eq!(ask(&trainer, "export")["files"][1], "smoke-2.onnx");
    assert_eq!(ask(&trainer, "export")["files"][1], "smoke-2.onnx", "the same bytes need no new file");
    assert_eq!(ask(&trainer, "import smoke.safetensors")["agent"], "smoke-2.ckpt");
    assert_eq!(ask(&trainer, "heatmap --game aggression:1x2")["picture"], "heatmap-aggression-1x2-2.png");
    assert_eq!(mine.map(|file| trainer.read(file)), ["mine"; 6]);
}

#[test]
fn a_named_report_replaces_its_own_tables_until_someone_edits_them() {
    let trainer = with_a_run();
    let report = |games: u32| ask(&trainer, &format!("report smoke --games {games} --out a.svg"))["markdown"].clone();
    assert_eq!([report(2), report(4)], ["a.md"; 2]);
    assert!(trainer.read("a.md").contains("played 4 new games") && !trainer.0.child("a-2.csv").exists());
    trainer.write("a.md", &(trainer.read("a.md") + "My conclusion.\n"));
    trainer.write("a.csv", &trainer.read("a.csv").replace("smoke", "my label"));
    assert_eq!([report(6), report(8)], ["a-2.md"; 2]);
    assert!(trainer.read("a.csv").contains("my label"));
}

#[test]
fn an_input_or_a_file_of_a_run_is_refused_as_an_output() {
    let trainer = with_a_run();
    fs::copy(trainer.0.child("smoke/best.ckpt"), trainer.0.child("mine.ckpt")).unwrap();
    trainer.json("export --out @/a.safetensors");
    trainer.write("pbrain-a.toml", "mine");
    for (command, file) in [
        ("eval --agent @/mine.ckpt --opponent random --save @/mine.ckpt", "mine.ckpt"),
        ("tournament random easy --save @/mine.ckpt", "mine.ckpt"),
        ("eval --opponent random --save @/smoke/metrics.jsonl", "smoke/metrics.jsonl"),
        ("import @/a.safetensors --out @/smoke/latest.ckpt", "smoke/latest.ckpt"),
        ("import @/a.safetensors --out @/smoke/stages/../stages/stage0_sparse.ckpt", "smoke/stages/stage0_sparse.ckpt"),
        ("import @/a.safetensors --out @/a.safetensors", "a.safetensors"),
        ("report smoke --out @/a.png --csv @/smoke/config.toml", "smoke/config.toml"),
        ("brain --agent pretrained --install @/pbrain-a", "pbrain-a.toml"),
    ] {
        let before = fs::read(trainer.0.child(file)).unwrap();
        assert_eq!(trainer.output(command).status.code(), Some(2), "{command}");
        assert!(fs::read(trainer.0.child(file)).unwrap() == before, "{command}");
    }
}
