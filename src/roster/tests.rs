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

#[cfg(feature = "train")]
mod levels {
    use crate::arena::Match;
    use crate::{Game, Rng, Roster};

    #[test]
    fn higher_levels_beat_lower_ones_in_every_game_with_a_shipped_agent() {
        for name in ["gomoku", "gomoku:15x15:exact", "connect4", "connect4:4x4x4", "aggression", "aggression:5x5"] {
            let game = Game::new(name).unwrap();
            let [low, middle, high] =
                [1, 4, 7].map(|number| Roster::new().agent(&format!("level:{number}"), &game).unwrap());
            for (agent, opponent) in [(&middle, &low), (&high, &middle)] {
                let result = Match::new(&game).games(20).opening_plies(0).play(&**agent, &**opponent).unwrap();
                assert!(result.total().score() >= 0.7 && result.distinct_games >= 18, "{name}: {result:?}");
            }
        }
    }

    #[test]
    fn the_top_level_varies_its_moves_but_takes_the_soonest_win() {
        let game = Game::new("gomoku:7x7").unwrap();
        let agent = Roster::new().agent("level:8", &game).unwrap();
        let moves_after = |moves: &str| {
            let state = game.position(moves).unwrap();
            let played = (0..6).map(|seed| game.format_action(agent.act(&state, &mut Rng::new(seed)).unwrap()));
            played.collect::<std::collections::BTreeSet<_>>()
        };
        assert!(moves_after("d4").len() > 1);
        assert_eq!(Vec::from_iter(moves_after("b4 a1 c4 c1 d4 g1 e4 g7")), ["a4", "f4"]);
    }

    #[test]
    fn a_level_needs_its_number_and_a_shipped_agent() {
        for (agent, game, cause) in
            [("level:9", "gomoku", "from 1 to 8"), ("level:1", "gomoku:6x6:4", "no agent is shipped")]
        {
            let error = Roster::new().agent(agent, &Game::new(game).unwrap()).err().unwrap();
            assert!(error.to_string().contains(cause), "{error}");
        }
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
