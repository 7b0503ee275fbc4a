//! A game from outside can do all that the built-in ones do.

use boardgym::rules::{Look, Rules, Scene, SearchHints, Spec, Status};
use boardgym::{Action, Encoding, Error, Game, Outcome, Player, Result, Rng, Roster, check};

const ROWS: usize = 2;
const COLUMNS: usize = 3;
const CELLS: usize = ROWS * COLUMNS;

/// Pieces fall down three columns, and whoever first fills one wins. The option names a law to break.
struct Towers {
    fault: String,
}

type Cells = [Option<Player>; CELLS];

impl Towers {
    fn landing(cells: &Cells, column: Action) -> Option<usize> {
        (column..CELLS).step_by(COLUMNS).find(|&cell| cells[cell].is_none())
    }
}

fn towers(fault: &str) -> Result<Game> {
    Game::register("towers", |options| Ok(Towers { fault: options.concat() }))?;
    Game::new(&format!("towers:{fault}"))
}

impl Rules for Towers {
    type Position = Cells;

    fn spec(&self) -> Spec {
        let actions = if self.fault == "actions" { COLUMNS + 1 } else { COLUMNS };
        let spec = Spec::new(format!("towers:{}", self.fault), [3, ROWS, COLUMNS], actions)
            .actions_are_columns()
            .feature_planes(1, 0)
            .without_draws()
            .always_ends()
            .tractable(true)
            .styles(&["leftmost"]);
        if self.fault == "stale" { spec.overwrites_basic_planes() } else { spec }
    }

    fn start(&self) -> Cells {
        [None; CELLS]
    }

    fn status(&self, cells: &Cells) -> Status {
        match cells[COLUMNS..].iter().flatten().next() {
            Some(&winner) => Status::Over(Outcome::Win(winner)),
            None => Status::ToMove([Player::First, Player::Second][cells.iter().flatten().count() % 2]),
        }
    }

    fn legal_actions(&self, _: &Cells) -> Vec<Action> {
        (0..COLUMNS).collect()
    }

    fn play(&self, cells: &mut Cells, column: Action) {
        if self.fault == "panic" && column == 2 {
            Error::failure("no third column").raise();
        }
        cells[Self::landing(cells, column).unwrap()] = Some(self.mover(cells));
    }

    fn observe(&self, cells: &Cells, viewer: Player, planes: &mut [f32]) {
        for (cell, owner) in cells.iter().enumerate() {
            if let Some(owner) = *owner {
                planes[usize::from(owner != viewer) * CELLS + cell] = 1.0;
            }
        }
        planes[2 * CELLS..3 * CELLS].fill(viewer.index() as f32);
        planes[3 * CELLS..].fill(0.5);
    }

    fn read_observation(&self, planes: &[f32]) -> Option<(Cells, Player)> {
        let viewer = if planes[2 * CELLS] == 0.0 { Player::First } else { Player::Second };
        let mut cells = self.start();
        for (plane, side) in [viewer, viewer.opponent()].into_iter().enumerate() {
            for cell in (0..CELLS).filter(|cell| planes[plane * CELLS + cell] == 1.0 && self.fault != "unread") {
                cells[cell] = Some(side);
            }
        }
        Some((cells, viewer))
    }

    fn stones(&self, cells: &Cells) -> Option<Vec<Option<Player>>> {
        Some(cells.to_vec())
    }

    fn annotate_scene(&self, _: &Cells, scene: &mut Scene) {
        scene.look = Look::Discs;
    }

    fn landing_cell(&self, cells: &Cells, column: Action) -> Option<usize> {
        if self.fault == "landing" { Some(column) } else { Self::landing(cells, column) }
    }

    fn why_illegal(&self, _: &Cells, column: Action) -> Option<&'static str> {
        (self.fault == "refusal" && column == 1).then_some("no reason")
    }

    fn style_action(&self, _: usize, _: &Cells, _: &mut Rng) -> Option<Action> {
        Some(0)
    }

    fn search_hints(&self) -> &impl SearchHints<Cells> {
        self
    }
}

impl SearchHints<Cells> for Towers {
    fn candidate_actions(&self, _: &Cells) -> Option<Vec<Action>> {
        Some(if self.fault == "hint" { Vec::new() } else { vec![1] })
    }
}

#[test]
fn a_game_from_outside_gets_feature_planes_scenes_styles_and_hints() {
    let game = towers("none").unwrap();
    let state = game.position("0").unwrap();
    let planes = state.observation(Player::Second, Encoding::Extended);
    assert_eq!(planes[3 * CELLS..], [0.5; CELLS]);
    let (shown, viewer) = game.state_showing(&planes).unwrap();
    assert_eq!((shown.position::<Towers>(), viewer), (state.position::<Towers>(), Player::Second));
    assert_eq!(state.scene().look, Look::Discs);
    for (name, action) in [("leftmost", 0), ("minimax:1", 1)] {
        let agent = Roster::new().agent(name, &game).unwrap();
        assert_eq!(agent.act(&state, &mut Rng::new(0)).unwrap(), action, "{name}");
    }
    check(&game).unwrap();
}

#[test]
fn check_names_the_optional_part_that_is_wrong() {
    for (fault, law) in [
        ("stale", "are overwritten"),
        ("unread", "`read_observation`"),
        ("landing", "a piece lands"),
        ("refusal", "`why_illegal`"),
        ("hint", "a search hint"),
    ] {
        let error = check(&towers(fault).unwrap()).unwrap_err().to_string();
        assert!(error.contains(law), "{fault}: {error}");
    }
    assert!(towers("actions").unwrap_err().to_string().contains("has 4 actions, but its board has 3"));
}

#[test]
fn a_move_that_fails_is_quoted_and_is_not_kept_among_the_moves() {
    let game = towers("panic").unwrap();
    let mut state = game.position("0").unwrap();
    let error = Error::catch(|| state.play(2)).unwrap_err();
    assert_eq!(error.to_string(), "towers:panic after `0 2`: no third column");
    assert_eq!(state, game.position("0").unwrap());
}
