use super::*;
use crate::arena::Match;
use crate::{ErrorKind, Outcome, Player, Rng, Roster};

const PSQ: &str = "Piskvorky 15x15, 8:8, 0\n8,8,0\n9,9,120\n10,7,95\npbrain-one.exe\npbrain-two.exe\n-1";
const SGF: &str = "(;FF[4]GM[4]SZ[15]RU[0]PB[one]PW[t\\]w(o];B[hh];W[ii]C[a ) b](;B[jg])(;B[aa];W[bb]))";
const UCI: &str = "b,b,b,b,b,b,x,o,b,b,b,b,o,x,b,b,b,b,x,o,o,b,b,b,x,b,b,b,b,b,b,b,b,b,b,b,b,b,b,b,b,b,loss";
const KAGGLE: &str =
    r#"{"board":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,2,0,0,0,0,2,1,2,0,0,0,0,1,2,1,1,0,0]}"#;
const PONS: &str = "44533422 -5 -11 -4 -4 -12 -4 -5";

fn of_game(name: &str) -> Hints {
    Hints::default().game((!name.is_empty()).then(|| Game::new(name).unwrap()))
}

fn positions(text: &str, hints: Hints) -> Result<Vec<Position>> {
    Records::parse("f", text.to_owned(), hints).map(|records| records.positions().collect())
}

/// Each record's moves, with `|` between them, or the error.
fn moves(text: &str, hints: Hints) -> String {
    let written = |position: &Position| position.game.format_moves(&position.moves);
    positions(text, hints)
        .map_or_else(|error| error.to_string(), |all| all.iter().map(written).collect::<Vec<_>>().join("|"))
}

#[test]
fn all_forms_of_gomoku_give_the_same_moves() {
    for text in ["h8i9j7", "0,0, 1,1, 2,-1", SGF, PSQ] {
        assert_eq!(moves(&format!("{text}\n{text}\n"), of_game("gomoku:15x15")), "h8 i9 j7|h8 i9 j7", "{text}");
    }
    assert_eq!(moves("h10i9", of_game("gomoku:15x15")), "h10 i9");
}

#[test]
fn one_record_may_stand_for_moves_but_a_mistyped_move_is_no_score() {
    let read =
        |game: &str, text: &str| Position::parse(&Game::new(game).unwrap(), text).map(|position| position.moves.len());
    assert_eq!(
        [SGF, &PSQ.replace('\n', "\r"), "0,0, 1,1, 2,-1"].map(|text| read("gomoku:15x15", text).unwrap()),
        [3; 3]
    );
    assert_eq!([UCI, KAGGLE, PONS].map(|text| read("connect4", text).unwrap()), [8; 3]);
    assert!(read("connect4", "4453 9").unwrap_err().to_string().contains('9'));
}

#[test]
fn a_records_own_size_picks_the_game() {
    for (text, game) in [
        (SGF, "gomoku:15x15"),
        ("(;GM[4]SZ[12:10];B[lj])", "gomoku:10x12"),
        ("Piskvorky 12x10, 1:1, 0\n12,10,0", "gomoku:10x12"),
        ("# game: gomoku 15x15\no15", "gomoku:15x15"),
        ("# Game: Connect 4\n4", "connect4"),
    ] {
        assert_eq!(positions(text, Hints::default()).unwrap()[0].game.name(), game);
    }
    assert_eq!(moves(PSQ, of_game("gomoku")), "f:1: this record is of gomoku:15x15, not gomoku");
}

/// Black's eleventh stone makes six in a row, and White's next makes five.
const SIX_THEN_FIVE: &str = ";B[aa];W[ac];B[ba];W[bc];B[ca];W[cc];B[ea];W[dc];B[fa];W[oo];B[da];W[ec]";

fn only(text: &str, hints: Hints) -> Position {
    positions(text, hints).unwrap().remove(0)
}

#[test]
fn a_record_of_exactly_five_is_judged_by_that_rule() {
    for rules in ["RU[1]", "RU[Standard]"] {
        let record = only(&format!("(;GM[4]SZ[15]{rules}{SIX_THEN_FIVE})"), Hints::default());
        assert_eq!(
            (record.game.name(), record.state.outcome()),
            ("gomoku:15x15:exact", Some(Outcome::Win(Player::Second)))
        );
    }
    assert_eq!(only(&format!("{PSQ}\n1,Standard"), Hints::default()).game.name(), "gomoku:15x15:exact");
    let unnamed = format!("(;GM[4]SZ[15]{SIX_THEN_FIVE})");
    assert!(moves(&unnamed, Hints::default()).ends_with("name the game gomoku:15x15:exact (--game)"));
    assert_eq!(only(&unnamed, of_game("gomoku:15x15:exact")).other_rules, None);
    let trained_on_exact = Hints::default().usual_game(Game::new("gomoku:15x15:exact").ok());
    assert_eq!(only(SGF, trained_on_exact).game.name(), "gomoku:15x15");
}

#[test]
fn rules_that_we_lack_are_refused_by_name_unless_the_game_is_given() {
    for (text, rules) in [
        (SGF.replace("RU[0]", "RU[4]"), "renju"),
        (SGF.replace("RU[0]", "RU[Renju]"), "renju"),
        (SGF.replace("RU[0]", "RU[9]"), "exactly five and caro"),
        (SGF.replace("RU[0]", "RU[Soosyrv-8]"), "the rule `Soosyrv-8`"),
        (format!("{PSQ}\n1,Renju"), "renju"),
    ] {
        let refusal = moves(&text, Hints::default());
        assert!(refusal.starts_with(&format!("f:1: this game was played under {rules}, which")), "{refusal}");
        assert_eq!(only(&text, of_game("gomoku:15x15")).other_rules.as_deref(), Some(rules));
    }
}

#[test]
fn sgf_of_any_game_number_is_taken_only_if_the_game_is_given() {
    for (root, cause) in [("GM[1]", "GM[1] is Go"), ("GM[5]", "GM[5] is another game"), ("", "SGF without GM is Go")] {
        let text = format!("(;{root}SZ[15];B[hh];W[ii];)");
        assert!(moves(&text, Hints::default()).starts_with(&format!("f:1: {cause}")), "{root}");
        assert_eq!(moves(&text, of_game("gomoku:15x15")), "h8 i9");
    }
    assert_eq!(
        moves("(;GM[1]SZ[19];B[dd])", of_game("gomoku:15x15")),
        "f:1: this record is of gomoku:19x19, not gomoku:15x15"
    );
}

#[test]
fn names_in_another_encoding_do_not_matter() {
    let folder = temp_dir::TempDir::new().unwrap();
    let path = folder.child("game.sgf");
    std::fs::write(&path, b"(;GM[4]CA[gb2312]PB[\xc0\xee\xcb\xc4];B[hh]C[\xba\xc3];W[ii])").unwrap();
    let record = Records::read(&path, Hints::default()).unwrap().positions().next().unwrap();
    assert_eq!(record.game.format_moves(&record.moves), "h8 i9");
}

#[test]
fn a_library_of_any_number_of_variations_gives_its_main_line() {
    let library = format!("(;GM[4](;B[hh](;W[ii])(;W[hi])){})\n{SGF}", "(;B[aa](;W[bb]))".repeat(20_000));
    assert_eq!(moves(&library, Hints::default()), "h8 i9|h8 i9 j7");
}

#[test]
fn stones_may_be_set_up_where_they_make_a_legal_position() {
    for (nodes, expected, set_up) in [
        ("AB[hh][ii]AW[aa];W[bb]", "h8 a1 i9 b2", 3),
        (";AB[hh:ih][oo];AW[aa]AE[oo]PL[W]", "h8 a1 i8", 3),
        (";B[hh];AW[aa];B[bb]", "h8 a1 b2", 2),
        ("RU[1]AB[aa:fa]AW[ac:dc][ae:be]", "a1 a3 b1 b3 c1 c3 d1 d3 f1 a5 e1 b5", 12),
        ("AB[aa:ea][oo]AW[ac:dc][ae]", "a1 a3 b1 b3 c1 c3 d1 d3 o15 a5 e1", 11),
    ] {
        for number in [1, 4] {
            let hints = of_game(if nodes.starts_with("RU") { "gomoku:15x15:exact" } else { "gomoku:15x15" });
            let record = only(&format!("(;GM[{number}]{nodes})"), hints);
            assert_eq!((record.game.format_moves(&record.moves).as_str(), record.set_up), (expected, set_up));
        }
    }
    for (nodes, cause) in [
        ("AB[hh][ii]", "Black has 2 and White 0"),
        ("AB[hh]PL[B]", "PL names"),
        ("AB[hh];B[ii]", "move 1, B[ii], is out of turn"),
        ("AB[zz]", "AB[zz] is no cell"),
        ("AB[aa:ea]AW[ac:ec]", "it would have ended before"),
    ] {
        let refusal = moves(&format!("(;GM[4]{nodes})"), Hints::default());
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_psq_move_needs_no_time() {
    assert_eq!(moves(&PSQ.replace("8,8,0", "8,8").replace(",120", ","), Hints::default()), "h8 i9 j7");
}

#[test]
fn moves_may_be_numbered_singly_or_in_pairs() {
    for text in ["1. e5 2. e6 3. f5", "1.e5 e6 2.f5", "1) E5, 2) E6, 3) F5", "moves\n1. e5 e6 2. f5"] {
        assert_eq!(moves(text, Hints::default()), "e5 e6 f5", "{text}");
    }
    assert_eq!(moves("1. 4 2. 4 3. 5", Hints::default()), "4 4 5");
    assert!(moves("1. e5 3. e6", Hints::default()).starts_with("f:1: `3.` stands at move 2"));
    assert!(moves("1. e5 e6\n2. f5 f6", Hints::default()).ends_with("with each game on one line"));
    assert!(moves("4.5", of_game("connect4")).starts_with("f:1: `4.5` stands at move 1"));
}

#[test]
fn a_review_guesses_the_size_from_where_the_game_begins_and_says_that_it_is_a_guess() {
    for (text, game) in [
        ("e5 d4 i9", "gomoku"),
        ("h8 i9 g7", "gomoku:15x15"),
        ("h8i9j7", "gomoku:15x15"),
        ("0,0, 1,1", "gomoku:15x15"),
        ("h8 i9 t20", "gomoku:20x20"),
    ] {
        let record = only(text, Hints::default().for_review());
        assert_eq!((record.game.name(), record.is_game_guessed), (game, true), "{text}");
    }
    assert!(!only("# game: gomoku\nh8", Hints::default().for_review()).is_game_guessed);
    assert!(!only("h8", of_game("gomoku").for_review()).is_game_guessed);
}

/// A ConnectX episode on 4×5 whose last agent ran out of time, so that its last step repeats the board.
fn episode(moves: &[usize]) -> serde_json::Value {
    let step =
        |board: &[usize]| serde_json::json!([{ "observation": { "board": board } }, { "observation": { "mark": 2 } }]);
    let mut board = [0; 20];
    let mut steps = vec![step(&board)];
    for (ply, column) in moves.iter().enumerate() {
        let cell = (0..4).map(|row| 5 * row + column).rfind(|&cell| board[cell] == 0).unwrap();
        board[cell] = 1 + ply % 2;
        steps.push(step(&board));
    }
    steps.push(step(&board));
    let configuration = serde_json::json!({ "rows": 4, "columns": 5, "inarow": 3 });
    serde_json::json!({ "name": "a \" # b", "configuration": configuration, "steps": steps })
}

#[test]
fn json_is_read_however_it_is_laid_out() {
    let [one, other] = [episode(&[2, 2, 0]), episode(&[4])];
    let list = serde_json::json!([one, other]);
    for text in [
        format!("{one}\n{other}"),
        format!("{one}{other}"),
        format!("# two games\n{one:#} # the first\n\n{other:#}\n"),
        format!("{list}"),
        format!("{list:#}"),
    ] {
        assert_eq!(moves(&text, Hints::default()), "3 3 1|5", "{text}");
    }
    let record = only(&one.to_string(), Hints::default());
    assert_eq!((record.game.name(), record.has_order), ("connect4:4x5:3", true));
    let boards = format!("[\n{}]", vec![KAGGLE; 1000].join(","));
    assert_eq!(positions(&boards, Hints::default()).unwrap().len(), 1000);
    assert_eq!(only(&KAGGLE[9..KAGGLE.len() - 1], Hints::default()).state, only(KAGGLE, Hints::default()).state);

    assert_eq!(only(&KAGGLE.replace(',', ".0,"), Hints::default()).state, only(KAGGLE, Hints::default()).state);

    let mut skipping = one.clone();
    skipping["steps"].as_array_mut().unwrap().remove(1);
    for (text, message) in [
        (format!("[{one},\n{other}"), "f:1: this JSON list is never closed"),
        (format!("{one}\n{{\n\"board\": [0,,"), "f:3: this is damaged JSON"),
        (format!("\n{skipping}"), "f:2: no move leads to the board of step 1"),
    ] {
        let found = moves(&text, Hints::default());
        assert!(found.starts_with(message), "{found}");
    }
}

#[test]
fn a_form_that_is_not_read_gets_a_list_of_those_that_are_but_a_mistyped_move_does_not() {
    let lists_forms = |text: &str| moves(text, Hints::default()).contains("The forms that are read");
    for text in [
        "<?xml version=\"1.0\"?>\n<games><game>h8 i9</game></games>",
        "[Event \"Club\"]\n\n[Black \"A\"]",
        "{\"moves\": 3}",
        "\u{fffd}RenLib\0\0",
    ] {
        assert!(lists_forms(text), "{text}");
    }
    assert!(!lists_forms("e5 z9") && !lists_forms("e5\nhello"));
}

#[test]
fn all_forms_of_connect4_give_the_same_position() {
    let expected = Game::new("connect4").unwrap().position("44533422").unwrap();
    for text in [UCI, KAGGLE, PONS] {
        let position = &positions(text, Hints::default()).unwrap()[0];
        assert_eq!((&position.state, position.has_order), (&expected, text == PONS), "{text}");
    }
    let scored =
        positions(&format!(" -2 -1 0 1 0 -1 -2\n{PONS}\n111111 -1000 2 0 0 0 0 -1"), Hints::default()).unwrap();
    assert!(scored[0].moves.is_empty() && scored[0].action_scores.as_ref().unwrap()[3] == Some(1));
    assert_eq!(scored[2].action_scores.as_ref().unwrap()[..2], [None, Some(2)]);
}

#[test]
fn every_board_of_a_real_game_is_reached() {
    let (game, mut rng) = (Game::new("connect4").unwrap(), Rng::new(0));
    for _ in 0..50 {
        let mut state = game.start();
        while let Some(action) = state.random_action(&mut rng) {
            state.play(action).unwrap();
            let cells = state.scene().cells;
            let number = |at: usize| cells[(5 - at / 7) * 7 + at % 7].map_or(0, |piece| piece.owner.index() + 1);
            let line = serde_json::json!({ "board": (0..42).map(number).collect::<Vec<_>>() }).to_string();
            assert_eq!(positions(&line, Hints::default()).unwrap()[0].state, state);
        }
    }
}

#[test]
fn a_damaged_record_gets_its_line_and_cause() {
    let board = |start: &str| format!("{UCI}\n{start}{}", ",b".repeat(42 - start.split(',').count()));
    for (text, message) in [
        (board("b,x"), "f:2: no game reaches this board: a disc has an empty cell below it"),
        (board("x,x"), "f:2: no game reaches this board: the first player has 2 discs and the second 0"),
        (board("o,x"), "f:2: no game reaches this board: in every order"),
        (format!("{KAGGLE}\n\n{{\"board\":[3]}}"), "f:3: a cell is 0, 1 or 2, not 3"),
        (PSQ.replace("9,9,120", "9,16,120"), "f:3: 9,16 is off the board"),
        (PSQ.replace("9,9,120", "9,,120"), "f:3: `9,,120` is no move"),
        (format!("{SGF}\n(;GM[4]\n;B[hh]\n;W[hh])"), "f:4: move 2: `h8` is illegal: the cell is taken"),
        ("(;GM[4];B[hh];B[ii])".into(), "f:1: move 2, B[ii], is out of turn"),
        (format!("{SGF}\n(;GM[4];B[h"), "f:2: this is damaged SGF"),
        ("id,moves\n1,e5\n2,#N/A".into(), "f:3: this row has no moves"),
        ("0,0, 1".into(), "f:1: offsets come in pairs"),
        ("ee5 d4\ne5".into(), "f:1: `ee5`"),
        ("111111 2 0 2 0 0 0 0 -1".into(), "f:1: the scores must cover exactly the legal moves"),
        ("111111 3 x 2 0 0 0 0 -1".into(), "f:1: the scores must cover exactly the legal moves"),
        (format!("e5\n{}", "e".repeat(1 << 20)), "f:2: a line may have up to 64 KiB"),
    ] {
        let found = moves(&text, Hints::default());
        assert!(found.starts_with(message), "{found}");
    }
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    assert_eq!(
        moves("My openings\n\n  E5, d4  # diagonal\n# nothing\nSTART\ne5\u{a0}d4", of_game("gomoku")),
        "e5 d4|start|e5 d4"
    );
    for text in [
        "id,moves\n1,4453\n2,7",
        "id;moves;note\n1;4453;\"a;b\"\n2;7;",
        "\"Moves\",\"Score\"\n\"4,4,5,3\",\"-2\"\n\"7\",\"2\"",
        "moves\tscore\n4453\t2\n7\t2",
        "4453 -2\n7",
        "4453\n7 -2",
    ] {
        assert_eq!(moves(text, of_game("connect4")), "4 4 5 3|7", "{text}");
    }
}

#[test]
fn a_table_is_read_by_its_header_whatever_its_other_cells_hold() {
    for text in [
        "id,moves\n1,4453\n2,7",
        "#,moves\n1,4453\n2,7",
        "name,moves\n#1 seed,4453\nGame #2,7\n# the end",
        "moves,note\n4453,fine\n7,wins; fast",
        "moves,note\n4453,\"two\nlines, \"\"quoted\"\"\"\n\n7,5\" disc",
        "My games\n# of March\nsep=;\ngame;Moves;;\n1;4453;;\n2;7;;",
        "My games\nmoves\n4453\n7",
    ] {
        for hints in [Hints::default(), Hints::default().for_openings()] {
            assert_eq!(moves(text, hints), "4 4 5 3|7", "{text}");
        }
    }
    let lines = positions("a\u{e4}\n\nid,moves\n\n1,4\n\n\n2,7", Hints::default()).unwrap();
    assert_eq!([lines[0].line, lines[1].line], [5, 8]);
    let scored = positions("moves,a,b,c,d,e,f,g\n44,1,2,3,4,5,6,-7", Hints::default().scored(Some(true))).unwrap();
    assert_eq!(scored[0].action_scores.as_ref().unwrap()[6], Some(-7));
}

#[test]
fn a_table_that_could_be_misread_is_refused_until_its_column_is_named() {
    let named = |column: &str| of_game("connect4").column(Some(column.to_owned()));
    let history = "Game,Move history,Winner\n1,4453,red\n2,112,yellow";
    let counted = "played,moves\n4453,4\n112,3";
    assert_eq!([moves(history, named("move HISTORY")), moves(counted, named("played"))], ["4 4 5 3|1 1 2"; 2]);
    assert!(moves(history, named("moves")).ends_with("a column `moves`. The file begins `Game,Move history,Winner`"));
    assert!(moves(SGF, named("moves")).contains("no table"));
    for (text, message) in [
        (history, "f:1: this header does not say which column"),
        (counted, "f:1: `moves` seems to count the moves in `played`"),
        ("moves\n4453,1", "f:2: this row has 2 fields, and the header 1"),
        ("moves\n4453\n#N/A", "f:3: this row has no moves"),
        ("id,moves\n1,4.45312E+11", "f:2: `4.45312E+11` was saved as a number"),
        ("moves,Moves\n1,2", "f:1: this header has two columns"),
        ("moves,note\n1,a\n2,\"b\n3,c\n4,d", "f:3: a quote in this row is never closed"),
        ("moves,note\n2,\"b\n3,\"c\n4,d", "f:2: a quote in this row is never closed"),
        ("4453\n\"112\n7\"", "f:2: a quote in this line"),
        ("moves,result\n4,4,5,3,win", "f:2: this row has 5 fields, and the header 2"),
    ] {
        let found = moves(text, of_game("connect4"));
        assert!(found.starts_with(message), "{found}");
    }
}

#[test]
fn the_whole_file_decides_whether_it_has_scores_and_in_doubt_the_user_does() {
    let read = |text: &str, scored| moves(text, of_game("connect4").scored(scored));
    assert_eq!(read("7 2\n445 -3", None), "7|4 4 5");
    assert_eq!(read("7 2\n4453 2", None), "7|4 4 5 3");
    assert_eq!(read("7 2\n4 4 5", None), "7 2|4 4 5");
    assert_eq!(read("7 2\n4453", None), "7 2|4 4 5 3");
    assert_eq!(read("1 2 3 4 5 6 7 1 2", None), "1 2 3 4 5 6 7 1 2");
    assert_eq!([Some(true), Some(false)].map(|scored| read("7 2", scored)), ["7", "7 2"]);
    assert!(moves("1,4453\n2,112", of_game("connect4").for_openings()).contains("seems to be a table"));
    for text in ["7 2", "4453 2\n445", "1,4453"] {
        assert!(read(text, None).contains("--scored"), "{text}");
    }
}

#[test]
fn saved_games_read_back_in_both_forms() {
    let folder = temp_dir::TempDir::new().unwrap();
    for game in
        ["gomoku:7x9", "gomoku:5x5:4", "connect4", "connect4:4x4x4", "aggression"].map(|name| Game::new(name).unwrap())
    {
        for path in ["games.sgf", "games.txt"].map(|name| folder.child(name)) {
            let (mut writer, mut played) = (GameWriter::create(&path, &game).unwrap(), Vec::new());
            let random = Roster::new().agent("random", &game).unwrap();
            let mut save = |one: &crate::arena::PlayedGame| {
                played.push((game.clone(), one.moves.clone()));
                writer.write(["a]\\(", "b\n#"], one)
            };
            Match::new(&game).games(4).play_watched([&*random; 2], &mut save).unwrap();
            let records = Records::read(&path, Hints::default()).unwrap();
            assert_eq!(records.positions().map(|position| (position.game, position.moves)).collect::<Vec<_>>(), played);
        }
    }
}

#[test]
fn a_game_that_is_kept_after_any_move_reads_back_for_a_review() {
    let names =
        ["gomoku:15x15:exact", "gomoku:6x6:4:exact", "connect4:12x12", "connect4:4x4:3", "aggression:5x5:coarse"];
    let mut rng = Rng::new(0);
    for game in Game::names().chain(names).map(|name| Game::new(name).unwrap()) {
        for _ in 0..5 {
            let mut played = Position::start(&game);
            while let Some(action) = played.state.random_action(&mut rng) {
                played.play(action).unwrap();
                let (moves, outcome) = (&played.moves, played.state.outcome());
                let record =
                    GameRecord { game: &game, names: ["You", "a\", moves;]\n"], moves, outcome, forfeit: None };
                for text in [record.to_text(), record.to_sgf().unwrap()] {
                    let read = only(&text, Hints::default().for_review());
                    assert_eq!((&read.game, &read.moves, read.is_game_guessed), (&game, moves, false), "{text}");
                }
            }
        }
    }
}

/// `BOARDGYM_FUZZ_CASES` asks for a longer run.
#[test]
fn any_text_gives_legal_games_or_an_error_with_a_line() {
    let episode = episode(&[2, 2]).to_string();
    let seeds = [
        PSQ,
        SGF,
        "(;GM[4]AB[hh][aa:ba]AW[cc][dd];W[ee])",
        "1. e5 2. e6",
        &episode,
        UCI,
        KAGGLE,
        PONS,
        "h8i9j7",
        "0,0, 1,1",
        "id;moves\n1;\"4453\"",
        "# game: aggression\na1:3 b2:1",
    ];
    let pieces = [
        "",
        "0",
        "-1",
        "99999999999999999999",
        "\"",
        "[",
        "]",
        "(",
        ")",
        ";",
        ",",
        "\n",
        "é",
        "\0",
        "\\",
        " ",
        "x",
        "#",
        ":",
    ];
    let cases = std::env::var("BOARDGYM_FUZZ_CASES").map_or(20_000, |count| count.parse().unwrap());
    let (mut rng, mut counts) = (Rng::new(0), [0; 2]);
    for _ in 0..cases {
        let mut text: Vec<String> = rng.pick(&seeds).unwrap().chars().map(String::from).collect();
        for _ in 0..=rng.below(3) {
            let (at, piece) = (rng.below(text.len()), rng.pick(&pieces).unwrap());
            match rng.below(8) {
                0 => text.truncate(at + 1),
                1 => text.insert(at, rng.pick(&seeds).unwrap().to_owned()),
                2..5 => text.insert(at, piece.to_owned()),
                _ => text[at] = piece.to_owned(),
            }
        }
        let text = text.concat();
        let read = Error::catch(|| positions(&text, Hints::default()));
        counts[usize::from(read.is_ok())] += 1;
        match read {
            Ok(all) => assert!(
                all.into_iter().all(|one| Position::new(&one.game, one.moves).unwrap().state == one.state),
                "{text:?}"
            ),
            Err(error) => {
                assert!(error.kind() == ErrorKind::Input && error.to_string().starts_with('f'), "{text:?}: {error}")
            }
        }
    }
    assert!(counts.iter().all(|&count| count > cases / 20), "{counts:?}");
}

#[test]
fn a_square_board_is_saved_with_one_number_as_sgf_asks() {
    for (name, size) in [("gomoku:15x15", "SZ[15]"), ("gomoku:10x12", "SZ[12:10]")] {
        let game = Game::new(name).unwrap();
        let record = GameRecord { game: &game, names: ["a", "b"], moves: &[], outcome: None, forfeit: None };
        assert!(record.to_sgf().unwrap().contains(size), "{name}");
    }
}
