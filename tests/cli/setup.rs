//! Using the trainer outside the checkout.

use std::fs;

use crate::trainer::Trainer;

#[test]
fn init_writes_configs_that_train_and_never_replaces_one() {
    let trainer = Trainer::new();
    let written = trainer.json("init @/café")["written"].as_u64().unwrap();
    let path = trainer.0.child("café/configs/connect4/stage4_threeway.toml");
    assert_eq!(fs::read(&path).unwrap(), fs::read("configs/connect4/stage4_threeway.toml").unwrap());
    assert_eq!(
        trainer.json("run @/café/configs/smoke.toml --set budget.updates=1 --set evaluation.games=2")["updates"],
        5
    );
    fs::write(&path, "mine").unwrap();
    assert_eq!(trainer.json("init @/café")["kept"], written);
    assert_eq!(fs::read(&path).unwrap(), b"mine");
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Trainer::new().converse(&format!("completions {shell}"), "").contains("tournament"));
    }
}
