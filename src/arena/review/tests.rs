use super::*;
use crate::Roster;
use crate::records::{Hints, Records};

fn review(game: &str, text: &str, agent: Option<&str>) -> Review {
    let hints = Hints::default().game((!game.is_empty()).then(|| Game::new(game).unwrap())).for_review();
    let record = Records::parse("f", text.to_owned(), hints).unwrap().positions().next().unwrap();
    let agent = agent.map(|name| Roster::new().agent(name, &record.game).unwrap());
    Reviewer::new(&record.game, agent.as_deref(), 16 << 20).unwrap().review(&record).unwrap()
}

#[test]
fn a_review_is_exact_where_the_solver_can_say() {
    // Only the centre holds against a corner. The first player then gives the win back, and is given it again.
    let review = review("gomoku:3x3:3", "a1 b1 c1 b2 b3 a3 c3 c2 a2", None);
    assert_eq!(
        review.moves.iter().map(|one| one.loss).collect::<Vec<_>>(),
        [0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    );
    assert!(review.moves.iter().all(|one| one.exact) && review.moves[1].best == "b2");
    assert_eq!((review.outcome, review.turning_move), (Some("draw"), Some(3)));
    assert_eq!(
        review.moves[1].remark,
        "O played b1, which lets X force a win in 3 moves; b2 would have held the draw."
    );
    assert_eq!(self::review("gomoku:3x3:3", "b2 a1 c3 c1 b1 b3", None).turning_move, None);
}

#[test]
fn a_player_who_was_lost_all_along_learns_what_would_have_held_out() {
    let review = review("gomoku:4x4:3", "b2 a1 c2 d4 d2", None);
    assert_eq!(review.turning_move, None, "nothing stops an open two: {review:?}");
    let review = self::review("connect4", "4 1 4 1 4 1 4", None);
    assert_eq!((review.turning_move, review.moves[5].best.as_str(), review.moves[5].loss), (Some(6), "4", 0.0));
    assert_eq!(
        review.summary,
        "X won. Against perfect play O was lost from the start. Move 6 hastened the end: \
         O played column 1, which lets X win at once; column 4 would have held out longer."
    );
}

#[test]
fn a_win_that_was_there_at_once_is_pointed_out() {
    let review = review("gomoku:4x4:3", "b2 a1 c2 d4 c3", None);
    assert!(review.moves[4].remark.ends_with("would have won at once."), "{review:?}");
    assert!(["a2", "d2"].contains(&review.moves[4].best.as_str()));
}

#[test]
fn stones_that_are_set_up_are_not_judged() {
    let review = review("", "(;GM[4]SZ[7]AB[bb][cb][db][eb]AW[ab][ag][cg];W[gg];B[fb])", None);
    assert_eq!((review.set_up.len(), review.moves.len(), review.moves[0].best.as_str()), (7, 2, "f2"));
}

#[test]
fn a_guess_and_other_rules_are_told_first() {
    let overline = "(;GM[4]SZ[6]RU[Renju];B[aa];W[ac];B[ba];W[cc];B[ca];W[ec];B[ea];W[ae];B[fa];W[ce];B[da])";
    let caveats = review("gomoku:6x6", overline, None).caveats;
    assert!(caveats.len() == 2 && caveats[0].contains("under renju") && caveats[1].contains("overline"), "{caveats:?}");
    assert!(review("", "4", None).caveats[0].contains("connect4 on 6×7 is a guess"));
    assert!(review("", "# game: connect4\n4", None).caveats.is_empty());
}

#[cfg(feature = "train")]
mod with_the_shipped_agent {
    use super::*;

    #[test]
    fn it_finds_the_move_that_let_an_open_three_stand() {
        let review = review("gomoku", "e5 e4 d5 d4 f5 c4 g5 c5 h5", Some("pretrained"));
        assert!(!review.moves[0].exact && review.moves[8].exact);
        assert!(review.turning_move.is_some_and(|number| number % 2 == 0 && number <= 6), "{review:?}");
    }

    /// White leaves a four open at move 8, Black overlooks it, and the game goes quietly on.
    const OVERLOOKED_FOUR: &str = "b5 a5 c5 e4 d5 f3 e5 e7 h8 f5 g4 d3 e3 c2 b1 g6";

    #[test]
    fn a_four_that_is_not_blocked_is_a_proven_loss_however_early() {
        let review = review("gomoku", OVERLOOKED_FOUR, Some("pretrained"));
        let [unblocked, overlooked] = [&review.moves[7], &review.moves[8]];
        assert_eq!((unblocked.value, unblocked.best.as_str(), unblocked.is_mistake), (-1.0, "f5", true));
        assert_eq!(overlooked.remark, "X played h8, but f5 would have won at once.");
    }

    #[test]
    fn a_move_is_worth_what_the_next_position_is() {
        let review = review("gomoku", OVERLOOKED_FOUR, Some("search:20:pretrained"));
        for pair in review.moves.windows(2) {
            assert!((pair[0].value + pair[1].value + pair[1].loss).abs() < 1e-6 && pair[0].loss >= 0.0, "{pair:?}");
        }
    }
}

#[cfg(feature = "train")]
#[test]
fn passing_over_a_proven_win_is_a_mistake_however_good_the_move_seems() {
    let game = Game::new("gomoku:15x15").unwrap();
    let agent = crate::AgentLoader::new(Roster::new()).agent("pretrained", &game).unwrap();
    let record = Position::new(&game, game.parse_moves("h8 g7 i9 j8 g9 j9 i7 k5 f8").unwrap()).unwrap();
    let review = Reviewer::new(&game, Some(&*agent), 16 << 20).unwrap().review(&record).unwrap();
    let last = review.moves.last().unwrap();
    assert!(last.is_mistake && last.remark.contains("would have won by force"), "{last:?}");
}
