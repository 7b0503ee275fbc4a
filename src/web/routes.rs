//! What the page may ask. Each question is a JSON object in a POST request.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::library::Library;
use super::thinking::Deadline;
use super::{App, assets, guard, positions};
use crate::agent::Stoppable;
use crate::arena::{Heatmap, Openings};
use crate::games::ExactSolver;
use crate::report::{Axis, Curves, Overview};
use crate::runs::read_records;
use crate::search::Watch;
use crate::{Error, ErrorKind, Game, Player, Result, Rng};

const MAX_REQUEST_BYTES: usize = 16 << 10;
const POINTS_SENT: usize = 400;
const GAMES_AN_OPENING: usize = 50;
/// A heatmap may take as long as this many moves.
const HEATMAP_THINK_TIMES: u32 = 6;
const HEATMAP_TABLE_BYTES: usize = 128 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Question {
    game: String,
    moves: String,
    agent: String,
    opponent: String,
    run: String,
}

pub fn router(app: Arc<App>) -> Router {
    let with_asset = |router: Router<Arc<App>>, (route, kind, contents): (&str, &'static str, &'static str)| {
        router.route(route, get(move || async move { ([(header::CONTENT_TYPE, kind)], contents) }))
    };
    (assets::ASSETS.into_iter().fold(Router::new(), with_asset))
        .route("/api/{topic}", post(respond))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .layer(axum::middleware::from_fn(guard::guard))
        .with_state(app)
}

async fn respond(State(app): State<Arc<App>>, Path(topic): Path<String>, body: Bytes) -> Response {
    let (status, value) = match answer(app, &topic, &body).await {
        Ok(value) => (StatusCode::OK, value),
        Err(error) => {
            let status = if error.kind() == ErrorKind::Input {
                StatusCode::BAD_REQUEST
            } else {
                StatusCode::INTERNAL_SERVER_ERROR
            };
            (status, json!({ "error": error.to_string() }))
        }
    };
    (status, [(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}

type Lookup = fn(&Library, &Question) -> Result<Value>;
type Thought = fn(&Library, &Question, &Deadline, Rng) -> Result<Value>;

async fn answer(app: Arc<App>, topic: &str, body: &[u8]) -> Result<Value> {
    let question: Question =
        serde_json::from_slice(body).map_err(|cause| Error::input(format!("the request cannot be read: {cause}")))?;
    let (thought, think_times): (Thought, u32) = match topic {
        "move" => (choose_move, 1),
        "values" => (values, 1),
        "perfect-openings" => (perfect_openings, HEATMAP_THINK_TIMES),
        "opening-values" => (opening_values, 1),
        "opening-win-rates" => (opening_win_rates, HEATMAP_THINK_TIMES),
        _ => {
            let lookup: Lookup = match topic {
                "catalogue" => catalogue,
                "position" => position,
                "run" => run,
                _ => return Err(Error::input(format!("there is no topic `{topic}`"))),
            };
            return tokio::task::spawn_blocking(move || lookup(&app.library, &question))
                .await
                .map_err(Error::failure)?;
        }
    };
    let shared = app.clone();
    app.thinker
        .think(app.thinker.think_time * think_times, move |deadline, rng| {
            thought(&shared.library, &question, deadline, rng)
        })
        .await
}

fn catalogue(library: &Library, _: &Question) -> Result<Value> {
    let runs: Vec<Overview> = library.runs().iter().map(Overview::read).collect();
    Ok(json!({ "games": Game::names().collect::<Vec<_>>(), "runs": runs }))
}

fn position(library: &Library, question: &Question) -> Result<Value> {
    let game = Game::new(&question.game)?;
    let mut position = positions::describe(&game, &question.moves)?;
    position["agents"] = library.offered(&game).into();
    Ok(position)
}

fn run(library: &Library, question: &Question) -> Result<Value> {
    let folder = library.run(&question.run)?;
    let Curves { curves, stages } = Curves::new(&read_records(&folder.metrics())?, Axis::Updates).thinned(POINTS_SENT);
    Ok(json!({ "name": folder.name(), "curves": curves, "stages": stages, "config": Overview::config_text(&folder)? }))
}

fn choose_move(library: &Library, question: &Question, deadline: &Deadline, mut rng: Rng) -> Result<Value> {
    let game = Game::new(&question.game)?;
    let (state, agent) = (game.position(&question.moves)?, library.agent(&question.agent, &game)?);
    let action = state.mover().and_then(|_| agent.act_while(&state, &mut rng, &|| deadline.allows_more()))?;
    Ok(json!({ "move": game.format_action(action), "hurried": deadline.was_reached() }))
}

fn values(library: &Library, question: &Question, deadline: &Deadline, _: Rng) -> Result<Value> {
    let game = Game::new(&question.game)?;
    let (state, agent) = (game.position(&question.moves)?, library.agent(&question.agent, &game)?);
    let values = state.mover().map(|_| agent.values_while(&state, &|| deadline.is_awaited()))?;
    let values =
        values.ok_or_else(|| Error::input(format!("`{}` has no values; only a trained agent has", question.agent)))?;
    Ok(values
        .into_iter()
        .map(|(action, value)| (game.format_action(action), value.into()))
        .collect::<Map<_, _>>()
        .into())
}

fn as_json(Heatmap { title, columns, rows, range, decimals }: Heatmap) -> Value {
    json!({ "title": title, "columns": columns, "rows": rows, "range": range, "decimals": decimals })
}

fn perfect_openings(_: &Library, question: &Question, deadline: &Deadline, _: Rng) -> Result<Value> {
    let game = Game::new(&question.game)?;
    if !game.spec().is_tractable {
        return Err(Error::input(format!("{game} is too large to solve")));
    }
    let solver = ExactSolver::new(&game, HEATMAP_TABLE_BYTES, true)?;
    let wins = |state: &crate::State| {
        solver
            .reaches(state, Player::First, 1, &mut Watch::new(&|_| deadline.allows_more()))
            .map_err(|_| deadline.missed())
    };
    Openings::new(&game, false).winning(wins).map(as_json)
}

fn opening_values(library: &Library, question: &Question, deadline: &Deadline, _: Rng) -> Result<Value> {
    let game = Game::new(&question.game)?;
    Openings::new(&game, true)
        .values((&question.agent, &*library.agent(&question.agent, &game)?), &|| deadline.is_awaited())
        .map(as_json)
}

fn opening_win_rates(library: &Library, question: &Question, deadline: &Deadline, mut rng: Rng) -> Result<Value> {
    let game = Game::new(&question.game)?;
    let check = || if deadline.allows_more() { Ok(()) } else { Err(deadline.missed()) };
    let punctual = |name: &str| library.agent(name, &game).map(|agent| Stoppable::new(agent, check));
    let (first, second) = (punctual(&question.agent)?, punctual(&question.opponent)?);
    let openings = Openings::new(&game, false);
    openings
        .win_rates([(&question.agent, &first), (&question.opponent, &second)], GAMES_AN_OPENING, rng.seed(), || ())
        .map(as_json)
}
