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

#[test]
fn every_searching_agent_answers_when_it_is_told_to_stop() {
    for (game, name) in
        [("aggression:12x12", "minimax:20"), ("gomoku:20x20", "mcts:1e7"), ("aggression:3x4", "perfect")]
    {
        let game = Game::new(game).unwrap();
        let action =
            Roster::new().agent(name, &game).unwrap().act_while(&game.start(), &mut crate::Rng::new(0), &|| false);
        assert!(game.start().after(action.unwrap()).is_ok());
    }
}
