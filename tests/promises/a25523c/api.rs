//! A program written against the release a25523c, with every public item of its library.

use std::collections::HashSet;
use std::process::ExitCode;
use std::sync::Arc;

use boardgym::arena::{Match, MatchResult, Tally};
use boardgym::env::{BatchEnv, BatchStep, EnvOptions, Environment, Info, Rewards, Seat, Step, TurnEnv, VersusEnv};
use boardgym::{Action, Agent, Encoding, Error, ErrorKind, Game, Outcome, Player, Result, Rng, Roster, State};

struct Leftmost;

impl Agent for Leftmost {
    fn act(&self, state: &State, _: &mut Rng) -> Result<Action> {
        state.legal_actions().first().copied().ok_or_else(|| Error::input("the game is over"))
    }
}

struct Rightmost;

impl Agent for Rightmost {
    fn act(&self, state: &State, _: &mut Rng) -> Result<Action> {
        state.legal_actions().pop().ok_or_else(|| Error::failure("the game is over"))
    }

    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        turns.iter_mut().map(|(state, rng)| self.act(state, rng)).collect()
    }

    fn act_while(&self, state: &State, rng: &mut Rng, _: &(dyn Fn() -> bool + Sync)) -> Result<Action> {
        self.act(state, rng)
    }

    fn is_deterministic(&self) -> bool {
        true
    }

    fn plays_whole_games(&self) -> bool {
        false
    }

    fn values(&self, state: &State) -> Option<Vec<(Action, f32)>> {
        Some(state.legal_actions().into_iter().map(|action| (action, action as f32)).collect())
    }
}

#[derive(Clone)]
struct Wrapper(TurnEnv);

impl Environment for Wrapper {
    fn reset(&mut self, seed: u64) -> Result<Step<'_>> {
        self.0.reset(seed)
    }

    fn step(&mut self, action: Action) -> Result<Step<'_>> {
        self.0.step(action)
    }

    fn state(&self) -> &State {
        self.0.state()
    }
}

fn is_shared<T: Send + Sync + Clone + 'static>(_: &T) {}

fn rules() -> Result<()> {
    let names: Vec<&'static str> = Game::names().collect();
    assert_eq!(names[..3], ["gomoku", "connect4", "aggression"]);
    let game: Game = "Connect4:6x7".parse()?;
    assert!(game == Game::new("connect4")? && game.name() == "connect4" && game.action_count() == 7);
    assert_eq!(format!("{game} {game:?}"), "connect4 Game(connect4)");
    let shapes = [Encoding::default(), Encoding::Extended, Encoding::Threats].map(|one| game.observation_shape(one));
    assert_eq!(shapes, [[3, 6, 7], [11, 6, 7], [23, 6, 7]]);
    assert_eq!((game.parse_moves("4, 45")?, game.format_action(3)), (vec![3, 3, 4], "4".to_owned()));

    let mut state: State = game.start();
    state.play(3)?;
    assert_eq!(state.clone(), game.position("4")?);
    assert_eq!((state.to_move(), state.outcome(), state.legal_actions().len()), (Some(Player::Second), None, 7));
    assert_eq!(state.observation(Player::Second, Encoding::Basic)[42 + 3], 1.0);
    assert!(state.random_action(&mut Rng::new(1)).is_some() && state.to_string().contains('X'));
    is_shared(&game);
    is_shared(&state);

    let outcome = game.position("1212121")?.outcome().expect("four are in a row");
    let winner = match outcome {
        Outcome::Win(Player::First) => 0,
        Outcome::Win(Player::Second) => 1,
        Outcome::Draw => 2,
    };
    assert_eq!((winner, outcome.name(), outcome.value_for(Player::First.opponent())), (0, "first", -1));
    assert_eq!((Player::Second.index(), HashSet::from([(Player::First, outcome)]).len()), (1, 1));
    assert_eq!(serde_json::json!([Player::First, Encoding::Threats]).to_string(), r#"["first","threats"]"#);

    let error: Error = state.play(99).unwrap_err();
    let boxed: Box<dyn std::error::Error + Send + Sync> = Box::new(error.clone());
    assert!(error.kind() == ErrorKind::Input && boxed.to_string().contains("illegal"));
    assert!(![ErrorKind::Forfeit, ErrorKind::Interrupted].contains(&Error::failure("no").kind()));
    assert_eq!(Error::failure("no").kind(), ErrorKind::Failure);
    Ok(())
}

fn randomness() {
    let mut rng = Rng::new(7);
    let mut twin: Rng = serde_json::from_value(serde_json::json!(rng.clone())).expect("a generator can be stored");
    assert_eq!((rng.fork().below(1000), rng.unit()), (twin.fork().below(1000), twin.unit()));
    assert!(rng.chance(1.0) && rng.pick(&[5]) == Some(5));
}

fn environments() -> Result<()> {
    let game = Game::new("gomoku")?;
    let rewards = Rewards::shaped(&game).with_weight("made_two_short", 0.5)?;
    let options = EnvOptions::new(&game).encoding(Encoding::Extended).rewards(rewards).opening_plies(0).max_plies(5);
    let mut env = Wrapper(TurnEnv::new(options.clone()));
    env.reset(0)?;
    for action in game.parse_moves("b1 i9 c1 a9")? {
        assert!(!env.step(action)?.is_done());
    }
    let Step { observation, legal, reward, terminated, truncated, info, .. } = env.step(3)?;
    let Info { viewer, outcome, plies, .. } = info;
    assert_eq!((observation.len(), legal.len(), reward, terminated, truncated), (11 * 81, 81, 0.5, false, true));
    assert_eq!((viewer, outcome, plies), (Player::Second, None, 5));
    assert!(format!("{options:?}{:?}", env.0).contains("gomoku"));

    let opponent: Arc<dyn Agent> = Arc::new(Leftmost);
    for (seat, stones) in [(Seat::First, 0..=0), (Seat::Second, 1..=1), (Seat::Random, 0..=1)] {
        let options = EnvOptions::new(&game).rewards(Rewards::sparse(&game));
        let mut env = VersusEnv::new(options, opponent.clone(), seat);
        is_shared(&env);
        assert!(stones.contains(&env.reset(3)?.info.plies));
    }

    let mut batch = BatchEnv::new(env, 2).clone();
    batch.reset(0)?;
    let BatchStep { observations, legal, rewards, terminated, truncated, infos, final_observations, .. } =
        batch.step(&[0, 1])?.clone();
    assert_eq!((observations.len(), legal.len(), rewards), (2 * 11 * 81, 2 * 81, vec![0.0; 2]));
    assert_eq!((terminated, truncated, final_observations), (vec![false; 2], vec![false; 2], vec![None; 2]));
    assert!(infos[1].plies == 1 && *batch.envs()[1].state() == game.position("b1")?);
    assert!(BatchStep::default().rewards.is_empty());
    Ok(())
}

fn agents_and_matches() -> Result<()> {
    let (game, mut roster) = (Game::new("connect4")?, Roster::default());
    roster.register("leftmost", |_arguments: &str, _game: &Game| Ok(Leftmost));
    is_shared(&roster);
    let (start, mut rng) = (game.start(), Rng::new(0));
    let trained = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/promises/a25523c/runs/connect4-finished");
    let built_in = "leftmost random threatening:0.5 strategic:1 minimax:2 minimax:2:0.5 easy challenging mcts:9 \
                    perfect complex cluster stack shadow centre sparse";
    for name in built_in.split_whitespace().chain([trained, &format!("search:9:{trained}")]) {
        let agent: Arc<dyn Agent> = roster.agent(name, &game)?;
        assert!(agent.act_while(&start, &mut rng, &|| false)? < 7 && !agent.plays_whole_games());
        assert_eq!(agent.values(&start).is_some(), agent.is_deterministic());
    }
    assert_eq!(Leftmost.act_batch(&mut [(&start, &mut rng)])?, [0]);

    let series = Match::new(&game).games(10).opening_plies(0).seed(1).clone();
    let result: MatchResult = series.play(&Rightmost, &*Roster::new().agent("minimax:2", &game)?)?;
    let MatchResult { as_first, as_second, distinct_games, opening_plies, forfeits, opponent_forfeits, .. } =
        result.clone();
    let total: Tally = as_first + as_second + Tally::default();
    let Tally { wins, draws, losses, .. } = total;
    assert_eq!((wins + draws + losses, total.games(), opening_plies, forfeits, opponent_forfeits), (10, 10, 0, 0, 0));
    assert!(total == result.total() && (2..=10).contains(&distinct_games) && result == result.clone());
    assert!(result.win_rate_ci95[1] > total.win_rate() && result.score_ci95[1] > total.score());
    assert_eq!(serde_json::json!(total)["losses"], losses);
    Ok(())
}

fn main() -> Result<()> {
    let command_line: fn(Roster) -> ExitCode = boardgym::cli::main;
    std::hint::black_box(command_line);
    rules()?;
    randomness();
    environments()?;
    agents_and_matches()
}
