use crate::{ErrorKind, Game, Roster};

#[test]
fn names_may_have_any_case_and_numbers_any_spelling() {
    let game = Game::new("connect4").unwrap();
    for name in
        [" Random ", "THREATENING:1", "strategic: .5", "mcts:1e3", "mcts:1_000", "minimax:2:0", "Centre", "complex"]
    {
        assert!(Roster::new().agent(name, &game).is_ok(), "{name}");
    }
}

#[test]
fn a_bad_agent_is_refused_with_the_cause() {
    let game = Game::new("gomoku").unwrap();
    for (name, cause) in [
        ("threatning:0.5", "did you mean `threatening`"),
        ("threatening", "probability from 0 to 1"),
        ("strategic:1.5", "`strategic:1.5`"),
        ("strategic:nan", "probability"),
        ("minimax:0", "depth from 1 to 20"),
        ("mcts:1e12", "from 1 to 10000000"),
        ("random:3", "no arguments"),
        ("cluster", "unknown gomoku agent"),
        ("perfect", "mcts"),
        ("runs/missing", "runs/missing"),
        ("search:600", "needs a run"),
        ("search:0:runs/a", "from 1 to 1000000"),
        ("search:600:runs/missing", "runs/missing"),
        ("engine:", "needs a command"),
        ("engine:a 'b", "open quote"),
    ] {
        let error = Roster::new().agent(name, &game).err().unwrap();
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains(cause), "{error}");
    }
}
