//! A user's own game of lines gets the network on them.

use boardgym::arena::Match;
use boardgym::rules::{Rules, Spec, Status};
use boardgym::{Action, AgentLoader, Encoding, Game, Outcome, Player, Result, Roster, Training, check};
use temp_dir::TempDir;

const SIDE: usize = 4;
const CELLS: usize = SIDE * SIDE;

/// Whoever holds a square of four cells wins. `fault` names a way to get its lines wrong.
struct Squares {
    fault: String,
}

type Board = [Option<Player>; CELLS];

fn squares() -> impl Iterator<Item = [usize; 4]> {
    let corners = (0..CELLS - SIDE).filter(|corner| corner % SIDE < SIDE - 1);
    corners.map(|corner| [corner, corner + 1, corner + SIDE, corner + SIDE + 1])
}

fn mover(board: &Board) -> Player {
    [Player::First, Player::Second][board.iter().flatten().count() % 2]
}

impl Rules for Squares {
    type Position = Board;

    fn spec(&self) -> Spec {
        Spec::new(format!("squares:{}", self.fault), [2, SIDE, SIDE], CELLS)
    }

    fn start(&self) -> Board {
        [None; CELLS]
    }

    fn status(&self, board: &Board) -> Status {
        let last = mover(board).opponent();
        if squares().any(|square| square.iter().all(|&cell| board[cell] == Some(last))) {
            Status::Over(Outcome::Win(last))
        } else if board.contains(&None) {
            Status::ToMove(mover(board))
        } else {
            Status::Over(Outcome::Draw)
        }
    }

    fn legal_actions(&self, board: &Board) -> Vec<Action> {
        (0..CELLS).filter(|&cell| board[cell].is_none()).collect()
    }

    fn play(&self, board: &mut Board, action: Action) {
        board[action] = Some(mover(board));
    }

    fn observe(&self, board: &Board, viewer: Player, planes: &mut [f32]) {
        for (cell, stone) in board.iter().enumerate() {
            if let Some(owner) = stone {
                planes[usize::from(*owner != viewer) * CELLS + cell] = 1.0;
            }
        }
    }

    fn stones(&self, board: &Board) -> Option<Vec<Option<Player>>> {
        match self.fault.as_str() {
            "stoneless" => None,
            "reversed" => Some(board.iter().rev().copied().collect()),
            _ => Some(board.to_vec()),
        }
    }

    fn lines(&self) -> Vec<Vec<usize>> {
        match self.fault.as_str() {
            "outside" => vec![vec![0, CELLS]],
            "repeated" => vec![vec![0, 1, 0]],
            "short" => squares().skip(1).map(Vec::from).collect(),
            "harmless" => squares().map(Vec::from).chain([vec![0, 15]]).collect(),
            _ => squares().map(Vec::from).collect(),
        }
    }
}

fn game(fault: &str) -> Result<Game> {
    Game::register("squares", |options| Ok(Squares { fault: options.join(":") }))?;
    Game::new(&format!("squares:{fault}"))
}

#[test]
fn a_game_with_lines_learns_on_them_without_being_told_to() {
    let game = game("sound").unwrap();
    check(&game).unwrap();
    let runs = TempDir::new().unwrap();
    let training = Training::new("configs/generic.toml").runs(runs.path()).name("a").game(game.name()).threads(1);
    training.set("budget.updates", 150).set("learner.batch_size", 32).set("evaluation.games", 4).run().unwrap();

    let agents = AgentLoader::new(Roster::new()).with_runs(runs.path());
    assert_eq!(agents.trained_for("a").unwrap().unwrap().1, Encoding::Lines);
    let [learner, random] = ["a", "random"].map(|name| agents.agent(name, &game).unwrap());
    let score = Match::new(&game).games(200).play(&*learner, &*random).unwrap().total().score();
    assert!(score > 0.8, "{score}");
}

#[test]
fn wrong_lines_are_refused_with_the_cause() {
    for (fault, cause) in [
        ("stoneless", "needs `stones` too"),
        ("outside", "the line [0, 16] must list two or more different cells, each below 16"),
        ("repeated", "the line [0, 1, 0]"),
        ("short", "`lines` has every line that wins"),
        ("harmless", "a side that has filled one of `lines` has won"),
        ("reversed", "action a puts the mover's stone on the first empty cell"),
    ] {
        let error = game(fault).and_then(|game| check(&game)).unwrap_err().to_string();
        assert!(error.contains(cause), "{fault}: {error}");
    }
}
