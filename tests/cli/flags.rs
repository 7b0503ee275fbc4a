//! A flag that would do nothing is refused.

use crate::trainer::Trainer;

#[test]
fn a_flag_without_an_effect_is_an_error_that_names_it() {
    let trainer = Trainer::new();
    for (arguments, flag) in [
        ("--seed 1 runs", "--seed"),
        ("runs --seed 1", "--seed"),
        ("--seed 1 sweep configs/sweeps/example.toml", "--seed"),
        ("analyze --seed 1 e5", "--seed"),
        ("--device cpu solve --game gomoku:3x3:3", "--device"),
        ("config configs/smoke.toml --from pretrained --set from=other", "--from"),
        ("--json play", "--json"),
        ("--json brain --agent random", "--json"),
        ("--engine-time 2 eval --agent random --opponent random", "--engine-time"),
        ("eval --agent random --opponent random --save @/engine.txt --engine-info a=1", "--engine-info"),
        ("eval --agent random --positions - --games 2", "--games"),
        ("eval --agent random --positions - --seat first", "--seat"),
        ("eval --agent random --positions - --opponent random", "--opponent"),
        ("eval --agent random --positions - --save @/games.txt", "--save"),
        ("eval --agent random --memory 32", "--memory"),
        ("eval --agent random --opponent random --no-book", "--no-book"),
        ("eval --agent random --games 2 --time-limit 1", "--time-limit"),
        ("eval --agent random --games 2 --scored", "--scored"),
        ("heatmap --game gomoku:3x3:3 --games 2", "--games"),
        ("heatmap --game gomoku:3x3:3 --games 2 --memory 32", "--games"),
        ("heatmap --game gomoku:3x3:3 --seed 1", "--seed"),
        ("heatmap --game gomoku:3x3:3 --all-amounts", "--all-amounts"),
        ("heatmap --agent random --memory 32", "--memory"),
        ("heatmap --agent pretrained --values --games 2", "--games"),
        ("heatmap --agent pretrained --values --seed 2", "--seed"),
        ("sweep configs/sweeps/example.toml --ray --jobs 2", "--jobs"),
        ("run configs/smoke.toml --seed 1 --set seed=2", "--set seed=2"),
        ("run configs/smoke.toml --seed 1 --seeds 2,3", "--seeds"),
        ("run configs/smoke.toml --from pretrained --set from=other", "--from"),
    ] {
        let output = trainer.output(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && message.contains(flag), "{arguments}: {message}");
        assert!(output.stdout.is_empty(), "{arguments}");
    }
    assert_eq!(std::fs::read_dir(trainer.0.path()).unwrap().count(), 0);
}

#[test]
fn engine_flags_are_taken_before_the_command_too() {
    let engine = format!("engine:'{}' brain --agent random", env!("CARGO_BIN_EXE_trainer"));
    let mut command = Trainer::new().command("--engine-time 5 --engine-info a=1 eval --agent random --games 2");
    let output = command.args(["--opponent", &engine]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
