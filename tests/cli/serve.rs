//! What `trainer serve` answers and refuses. `python/tests/test_page.py` plays on the page itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::{Value, json};

use crate::trainer::{QUICK, Trainer};

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn new(trainer: &Trainer) -> Self {
        let (mut child, mut line) = (trainer.start("--json serve --port 0 --think-time 0.1"), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let url = serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().to_owned();
        Self { child, address: url.trim_start_matches("http://").trim_end_matches('/').to_owned() }
    }

    /// The status and the body.
    fn send(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        let (mut stream, mut response) = (TcpStream::connect(&self.address).unwrap(), Vec::new());
        let head = format!(
            "{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        stream.write_all((head + body).as_bytes()).unwrap();
        // A refusal may close the connection with some of the request unread.
        stream.read_to_end(&mut response).ok();
        let response = String::from_utf8(response).unwrap();
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn ask(&self, topic: &str, question: &Value) -> Value {
        serde_json::from_str(&self.send(&format!("POST /api/{topic}"), "Host: localhost", &question.to_string()).1)
            .unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn only_the_servers_own_page_is_answered() {
    let server = Server::new(&Trainer::new());
    assert!(server.address.starts_with("127.0.0.1:"));
    for (headers, status) in [
        ("Host: localhost:9000\r\nOrigin: http://localhost:9000", 200),
        ("Host: 127.0.0.1", 200),
        ("Host: example.test", 403),
        ("Host: localhost.example.test:80", 403),
        ("Host: localhost\r\nOrigin: http://example.test", 403),
        ("Host: localhost:9000\r\nOrigin: http://localhost:9001", 403),
        ("Host: localhost\r\nOrigin: null", 403),
    ] {
        assert_eq!(
            [server.send("GET /", headers, "").0, server.send("POST /api/catalogue", headers, "{}").0],
            [status; 2],
            "{headers}"
        );
    }
    assert_eq!(server.send("GET /../Cargo.toml", "Host: localhost", "").0, 404);
    assert_eq!(server.send("POST /api/position", "Host: localhost", &" ".repeat(17 << 10)).0, 413);
}

#[test]
fn nothing_outside_the_runs_folder_is_read_and_no_program_is_started() {
    let (trainer, elsewhere) = (Trainer::new(), Trainer::new());
    for trainer in [&trainer, &elsewhere] {
        trainer.json(&format!("{QUICK} --set budget.updates=1"));
    }
    let (outside, server) = (elsewhere.0.child("smoke").display().to_string(), Server::new(&trainer));
    let climbing = format!("../{}/smoke", elsewhere.0.path().file_name().unwrap().display());
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, trainer.0.child("link")).unwrap();
    let moves =
        |agent: &str| server.ask("move", &json!({ "game": "gomoku:6x6:4", "agent": agent }))["move"].is_string();
    assert!(moves("runs/smoke") && moves("search:9:runs/smoke") && !moves("search:1e6:runs/smoke"));
    assert!(server.ask("run", &json!({ "run": "smoke" }))["config"].is_string());
    for path in [&outside, &climbing, "link"] {
        assert!(!moves(path) && !moves(&format!("runs/{path}")) && !moves(&format!("search:9:{path}")), "{path}");
        assert!(server.ask("run", &json!({ "run": path }))["error"].is_string());
    }
    let engine = format!("engine:touch {}", trainer.0.child("started").display());
    let refusal = server.ask("move", &json!({ "game": "gomoku", "agent": engine }));
    assert!(
        refusal["error"].as_str().unwrap().contains("never starts a program") && !trainer.0.child("started").exists()
    );
}

#[test]
fn thinking_has_a_limit() {
    let server = Server::new(&Trainer::new());
    let question = json!({ "game": "gomoku:20x20", "moves": "j10", "agent": "minimax:20" });
    assert_eq!(server.ask("move", &question)["hurried"], true);
    let question = json!({ "game": "gomoku:20x20", "agent": "minimax:20", "opponent": "mcts:1e7" });
    assert!(server.ask("opening-win-rates", &question)["error"].as_str().unwrap().contains("limit"));
}

#[test]
fn a_bad_request_gets_its_cause_and_only_a_review_may_be_large() {
    let server = Server::new(&Trainer::new());
    for (topic, body, cause) in [
        ("position", "{", "cannot be read"),
        ("move", r#"{"run": "a"}"#, "unknown field `run`"),
        ("position", r#"{"game": "gomuku"}"#, "did you mean `gomoku`"),
        ("nothing", "{}", "no topic `nothing`"),
    ] {
        let (status, answer) = server.send(&format!("POST /api/{topic}"), "Host: localhost", body);
        let answer: Value = serde_json::from_str(&answer).unwrap();
        assert!(status == 400 && answer["error"].as_str().unwrap().contains(cause), "{topic}: {status} {answer}");
    }
    let long = json!({ "game": "gomoku:3x3:3", "text": format!("a1 b1{}", "\n".repeat(20 << 10)) });
    assert_eq!(server.ask("review", &long)["review"]["moves"][1]["move"], "b1");
}

#[test]
fn each_of_many_searches_gets_its_own_time() {
    let server = Server::new(&Trainer::new());
    let question = json!({ "game": "connect4", "moves": "1 7 1 7 1", "agent": "mcts:10000000" });
    std::thread::scope(|scope| {
        let asked: Vec<_> = (0..20).map(|_| scope.spawn(|| server.ask("move", &question))).collect();
        assert!(asked.into_iter().all(|answer| answer.join().unwrap()["move"] == "1"));
    });
}
