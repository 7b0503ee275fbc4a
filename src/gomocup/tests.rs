use super::brain::{Brain, Reply};
use super::*;
use crate::{Rng, Roster};

fn brain(agent: &str) -> Brain {
    Brain::new(&crate::AgentLoader::new(Roster::new()), agent, &Game::new("gomoku").unwrap(), 0).unwrap()
}

/// The answers to commands that are separated by `;`.
fn answers(brain: &mut Brain, commands: &str) -> Vec<String> {
    let answer = |command| match brain.answer(command) {
        Reply::Line(line) => Some(line),
        _ => None,
    };
    commands.split(';').filter_map(answer).collect()
}

#[test]
fn lines_may_end_in_any_way_and_be_of_any_length() {
    let text = [b"a\r\n\r\nb\rc\n \n".to_vec(), vec![b'x'; 1 << 20], b"\n\xFFd".to_vec()].concat();
    let mut input = &text[..];
    let lines: Vec<String> = std::iter::from_fn(|| read_line(&mut input).unwrap()).collect();
    assert_eq!(lines, ["a", "b", "c", &"x".repeat(MAX_LINE_BYTES), "\u{fffd}d"]);
}

#[test]
fn x_is_the_column_and_stones_may_come_in_any_order_and_number() {
    let mut brain = brain("minimax:2");
    let wins = "RECTSTART 12,6;BOARD;10,1,1;6,1,2;7,1,1;9,1,1;8,1,1;DONE";
    assert_eq!(answers(&mut brain, wins), ["OK", "11,1"]);
    let blocks = "start 20;board;0,0,2;0,1,2;5,5,1;0,2,2;done;RESTART;PLAY 3,3;TAKEBACK 3,3;BOARD;19,19,2;19,18,2;19,17,2;19,16,2;DONE";
    assert_eq!(answers(&mut brain, blocks)[2..], ["OK", "3,3", "OK", "19,15"]);
}

#[test]
fn under_rule_1_the_brain_blocks_a_five_and_does_not_make_six() {
    let board = "BOARD;0,0,1;1,0,1;2,0,1;4,0,1;5,0,1;0,5,2;1,5,2;2,5,2;3,5,2;9,9,2;DONE";
    for (before, cell) in [
        ("START 15", "3,0"),
        ("START 15;INFO rule 1", "4,5"),
        ("INFO rule 1;START 15", "4,5"),
        ("INFO rule 1;START 15;INFO rule 0", "3,0"),
    ] {
        assert_eq!(answers(&mut brain("minimax:2"), &format!("{before};{board}")), ["OK", cell], "{before}");
    }
}

#[test]
fn a_bad_command_is_answered_and_changes_nothing() {
    let mut brain = brain("random");
    for (commands, start) in [
        ("BEGIN", "ERROR"),
        ("BOARD;1,1,1;DONE", "ERROR"),
        ("START 21", "ERROR"),
        ("START x", "ERROR"),
        ("START 5", "OK"),
        ("INFO nonsense 1;INFO timeout_turn soon;SWAP2BOARD", "UNKNOWN"),
        ("PLAY 1,1", "1,1"),
        ("TURN 1,1", "ERROR 1,1 is taken"),
        ("TURN 5,0", "ERROR"),
        ("BOARD;0,0,1;0,0,2;DONE", "ERROR"),
        ("TAKEBACK 0,0", "ERROR 0,0 is empty"),
        ("TAKEBACK 1,1", "OK"),
        ("INFO rule 9;BEGIN", "ERROR"),
        ("INFO rule 4;BEGIN", "ERROR"),
        ("INFO rule 8;BEGIN", "ERROR"),
        ("ABOUT", "name=\"boardgym\""),
    ] {
        let answers = answers(&mut brain, commands);
        assert!(answers.len() == 1 && answers[0].starts_with(start), "{commands}: {answers:?}");
    }
    assert_eq!(brain.answer("END"), Reply::End);
}

#[test]
fn a_time_limit_cuts_short_searches_that_would_never_end() {
    for agent in ["minimax:20", "mcts:10000000"] {
        for limit in ["timeout_turn 0", "timeout_turn 60", "time_left -5", "timeout_match 1000"] {
            let answers = answers(&mut brain(agent), &format!("INFO {limit};START 20;TURN 9,9"));
            assert!(parse_numbers::<2>(&answers[1]).is_some(), "{answers:?}");
        }
    }
}

#[test]
fn no_conversation_makes_the_brain_panic_or_answer_in_two_lines() {
    let commands =
        ["START", "RECTSTART", "RESTART", "BEGIN", "TURN", "BOARD", "DONE", "PLAY", "TAKEBACK", "INFO time_left", ""];
    let arguments =
        ["5", "6,5", "0,0", "4,4", "2,1", "1,2,1", "3,0,2", "3,3,3", "-1", "99999999999999999999", "é\0", ",", ""];
    let (mut rng, mut brain, mut moves) = (Rng::new(0), brain("strategic:1"), 0);
    for _ in 0..30_000 {
        let line = format!("{} {}", rng.pick(&commands).unwrap(), rng.pick(&arguments).unwrap());
        if let Reply::Line(answer) = brain.answer(&line) {
            assert!(!answer.contains(['\r', '\n']), "{line}");
            moves += usize::from(parse_numbers::<2>(&answer).is_some());
        }
    }
    assert!(moves > 100);
}

#[cfg(unix)]
mod engines {
    use std::time::Duration;

    use temp_dir::TempDir;

    use super::super::Engine;
    use crate::arena::Match;
    use crate::{Agent, ErrorKind, Game, Result, Rng, Roster};

    /// A shell script that logs what it reads, and runs the first of `cases` that matches a line.
    struct Mock(TempDir);

    impl Mock {
        fn new(cases: &str) -> (Self, Engine) {
            Self::of_game("gomoku", cases)
        }

        fn of_game(game: &str, cases: &str) -> (Self, Engine) {
            let folder = TempDir::new().unwrap();
            let script = format!(
                "cd \"$(dirname \"$0\")\"; echo $$ >> pids\n\
                 while read -r line; do echo \"$line\" >> log; case \"$line\" in {cases} START*) echo OK;; END*) exit;; esac; done"
            );
            std::fs::write(folder.child("my engine.sh"), script).unwrap();
            let command = format!("sh '{}'", folder.child("my engine.sh").display());
            (Self(folder), Engine::new(&command, &Game::new(game).unwrap(), Duration::from_millis(1)).unwrap())
        }

        /// What the engine was sent, `INFO` aside.
        fn log(&self) -> String {
            let log = std::fs::read_to_string(self.0.child("log")).unwrap();
            log.lines().filter(|line| !line.starts_with("INFO")).collect::<Vec<_>>().join(";")
        }

        fn assert_all_ended(&self) {
            for pid in std::fs::read_to_string(self.0.child("pids")).unwrap().lines() {
                // An orphan may stay a zombie until the system collects it.
                let is_gone = |_| {
                    let state =
                        std::process::Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
                    std::thread::sleep(Duration::from_millis(5));
                    matches!(state.trim_ascii().first(), None | Some(b'Z'))
                };
                assert!((0..1000).any(is_gone), "{pid} lives");
            }
        }
    }

    fn ask(engine: &Engine, moves: &str) -> Result<String> {
        let game = Game::new("gomoku").unwrap();
        engine.act(&game.position(moves).unwrap(), &mut Rng::new(0)).map(|action| game.format_action(action))
    }

    #[test]
    fn a_game_is_told_move_by_move_and_any_other_position_whole() {
        let (mock, engine) = Mock::new(
            "BEGIN*) printf 'MESSAGE 0,0\\r\\ndebug 1,1\\r\\n\\n4,2\\r';; TURN*) echo 'SUGGEST 5,2';; PLAY*) echo 5,2;; \
             RESTART*) echo ok;; DONE*) echo ' 8, 0';;",
        );
        assert_eq!(["", "e3 a2", "b1 c1 d1"].map(|moves| ask(&engine, moves).unwrap()), ["e3", "f3", "i1"]);
        drop(engine);
        assert_eq!(mock.log(), "START 9;BEGIN;TURN 0,1;PLAY 5,2;RESTART;BOARD;1,0,2;2,0,1;3,0,2;DONE;END");
        mock.assert_all_ended();
    }

    #[test]
    fn an_engine_is_told_the_games_rule() {
        for (game, info) in [("gomoku:15x15", "INFO rule 0"), ("gomoku:15x15:exact", "INFO rule 1")] {
            let (mock, engine) = Mock::of_game(game, "BEGIN*) echo 0,0;;");
            engine.act(&Game::new(game).unwrap().start(), &mut Rng::new(0)).unwrap();
            assert!(std::fs::read_to_string(mock.0.child("log")).unwrap().contains(info), "{game}");
        }
    }

    #[test]
    fn extra_infos_follow_the_usual_ones_and_cannot_hold_a_command() {
        let (mock, engine) = Mock::new("BEGIN*) echo 0,0;;");
        ask(&engine.with_infos(&["max_node 500".into()]), "").unwrap();
        let log = std::fs::read_to_string(mock.0.child("log")).unwrap();
        assert!(log.find("INFO timeout_turn").unwrap() < log.find("INFO max_node 500").unwrap(), "{log}");
        assert!(
            [("max node", "1"), ("max_node", "1\nEND"), ("", "1")]
                .iter()
                .all(|(key, value)| Roster::new().with_engine_info(key, value).is_err())
        );
    }

    #[test]
    fn an_engine_without_restart_is_started_again() {
        let (mock, engine) = Mock::new("BEGIN*) echo 0,0;; RESTART*) echo UNKNOWN;;");
        assert_eq!([""; 2].map(|moves| ask(&engine, moves).unwrap()), ["a1"; 2]);
        assert_eq!(mock.log(), "START 9;BEGIN;RESTART;END;START 9;BEGIN");
    }

    #[test]
    fn a_faulty_engine_forfeits_and_leaves_no_process() {
        for (fault, cause) in [
            ("sleep 600 & echo $! >> pids; wait", "timed out"),
            ("yes MESSAGE thinking", "timed out"),
            ("exit 3", "died (exit status: 3)"),
            ("echo 4,4", "4,4: the cell is taken"),
            ("echo 9,0", "off the board"),
            ("echo ERROR oops", "ERROR oops"),
        ] {
            let (mock, mut engine) = Mock::new(&format!("TURN*) {fault};; BEGIN*) echo 0,0;;"));
            assert_eq!(ask(&engine, "").unwrap(), "a1");
            if cause == "timed out" {
                engine.grace = Duration::from_millis(300);
            }
            let error = ask(&engine, "a1 e5").unwrap_err();
            assert!(error.kind() == ErrorKind::Forfeit && error.to_string().contains(cause), "{error}");
            mock.assert_all_ended();
        }
    }

    #[test]
    fn a_forfeit_loses_one_game_and_the_match_goes_on() {
        let (game, (_mock, engine)) = (Game::new("gomoku").unwrap(), Mock::new("TURN*) exit;; BEGIN*) echo 0,0;;"));
        let result = Match::new(&game)
            .games(4)
            .opening_plies(0)
            .play(&*Roster::new().agent("random", &game).unwrap(), &engine)
            .unwrap();
        assert_eq!((result.total().wins, result.forfeits, result.opponent_forfeits), (4, 0, 4));
    }

    #[test]
    fn a_match_in_which_an_engine_never_moves_is_a_failure() {
        let (game, (_mock, engine)) = (Game::new("gomoku").unwrap(), Mock::new("TURN*|BEGIN*|DONE*) exit;;"));
        let error = Match::new(&game).play(&*Roster::new().agent("random", &game).unwrap(), &engine).unwrap_err();
        assert!(error.kind() == ErrorKind::Failure && error.to_string().contains("never made a move"), "{error}");
    }

    #[test]
    fn an_engine_finds_its_files_beside_it_and_may_add_text_to_a_move() {
        use std::os::unix::fs::PermissionsExt;
        let folder = TempDir::new().unwrap();
        let script = "#!/bin/sh\nwhile read -r line; do echo \"$line\" >> log; case $line in START*) echo OK;; BEGIN*) cat weights;; END*) exit;; esac; done";
        let program = folder.child("pbrain\\one");
        std::fs::write(folder.child("weights"), "4,2 depth 12\n").unwrap();
        std::fs::write(&program, script).unwrap();
        std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
        let engine =
            Engine::new(program.to_str().unwrap(), &Game::new("gomoku").unwrap(), Duration::from_micros(500)).unwrap();
        assert_eq!(ask(&engine, "").unwrap(), "e3");
        assert!(std::fs::read_to_string(folder.child("log")).unwrap().contains("INFO timeout_turn 1\r\n"));
    }

    #[test]
    fn an_engine_that_cannot_play_at_all_is_bad_input() {
        let (game, (_mock, refuses)) = (Game::new("gomoku").unwrap(), Mock::new("START*) echo ERROR only 20;;"));
        let missing = Engine::new("./no-such-engine", &game, Duration::ZERO).unwrap();
        for (engine, cause) in [(refuses, "only 20"), (missing, "cannot start `./no-such-engine`")] {
            let error = ask(&engine, "").unwrap_err();
            assert!(error.kind() == ErrorKind::Input && error.to_string().contains(cause), "{error}");
        }
    }
}
