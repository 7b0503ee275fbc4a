//! A game with only the required methods: positions on the heap, and actions that are no cells.

use std::sync::Once;

use boardgym::rules::{Proof, Rules, Spec, Status};
use boardgym::{Action, Game, Outcome, Player};

const HEAPS: [usize; 3] = [2, 3, 5];

/// An action takes 1 to 5 from a heap. Whoever takes the last wins. The option breaks one law.
pub struct Nim(String);

#[derive(Clone)]
pub struct Heaps {
    pub sizes: Vec<usize>,
    mover: Player,
}

pub fn nim(fault: &str) -> Game {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| Game::register("nim", |options| Ok(Nim(options.concat()))).unwrap());
    Game::new(format!("nim:{fault}").trim_end_matches(':')).unwrap()
}

impl Rules for Nim {
    type Position = Heaps;

    fn spec(&self) -> Spec {
        let spec = Spec::new(format!("nim:{}", self.0).trim_end_matches(':'), [1, 3, 6], 15);
        if self.0 == "mirror" { spec.symmetry((0..18).rev().collect(), (0..15).rev().collect()) } else { spec }
    }

    fn start(&self) -> Heaps {
        Heaps { sizes: HEAPS.into(), mover: if self.0 == "second" { Player::Second } else { Player::First } }
    }

    fn status(&self, heaps: &Heaps) -> Status {
        let is_over = heaps.sizes == [0; 3] && self.0 != "stuck";
        if is_over { Status::Over(Outcome::Win(heaps.mover.opponent())) } else { Status::ToMove(heaps.mover) }
    }

    fn legal_actions(&self, heaps: &Heaps) -> Vec<Action> {
        let legal = (0..15).filter(|action| action % 5 < heaps.sizes[action / 5]);
        legal.chain((self.0 == "twice" && heaps.sizes[2] == 1).then_some(10)).collect()
    }

    fn play(&self, heaps: &mut Heaps, action: Action) {
        assert!(self.0 != "panic" || heaps.sizes != [1, 1, 1], "three ones");
        heaps.sizes[action / 5] -= action % 5 + 1;
        heaps.mover = heaps.mover.opponent();
    }

    fn observe(&self, heaps: &Heaps, _: Player, planes: &mut [f32]) {
        let mark = [("nan", f32::NAN), ("blind", 0.0)]
            .into_iter()
            .find(|(fault, _)| self.0 == *fault)
            .map_or(1.0, |(_, mark)| mark);
        for (heap, size) in heaps.sizes.iter().enumerate() {
            planes[6 * heap + size] = mark;
        }
    }

    fn key(&self, heaps: &Heaps) -> Option<u128> {
        (self.0 == "key").then(|| heaps.sizes.iter().sum::<usize>() as u128)
    }

    fn proofs(&self, heaps: &Heaps) -> Vec<Proof> {
        let boast = Proof { action: self.legal_actions(heaps)[0], value: 1, plies: 1 };
        (self.0 == "boast").then_some(boast).into_iter().collect()
    }
}
