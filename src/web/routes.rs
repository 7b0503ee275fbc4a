//! What the page may ask. Each question is a JSON object in a POST request.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use serde_json::{Value, json};

use super::library::Library;
use super::thinking::Deadline;
use super::{App, assets, guard, openings, positions, review, runs};
use crate::{Error, ErrorKind, Result, Rng};

const MAX_REQUEST_BYTES: usize = 16 << 10;
const MAX_REVIEW_BYTES: usize = 2 << 20;
/// A heatmap or a review may take as long as this many moves.
const LONG_THINK_TIMES: u32 = 6;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    pub game: String,
    pub moves: String,
    pub agent: String,
    pub opponent: String,
    pub run: String,
    /// Whether perfect openings are tried with all amounts, and not only three.
    pub every_amount: bool,
    /// Records to review, and which of them, counted from 0.
    pub text: String,
    pub index: usize,
}

pub fn router(app: Arc<App>) -> Router {
    let with_asset = |router: Router<Arc<App>>, (route, kind, contents): (String, &'static str, &'static [u8])| {
        router.route(&route, get(move || async move { ([(header::CONTENT_TYPE, kind)], contents) }))
    };
    let review = |app, body| respond(app, Path("review".to_owned()), body);
    (assets::all().fold(Router::new(), with_asset))
        .route("/api/review", post(review).layer(DefaultBodyLimit::max(MAX_REVIEW_BYTES)))
        .route("/api/{topic}", post(respond).layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES)))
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
        "move" => (positions::choose_move, 1),
        "values" => (positions::values, 1),
        "perfect-openings" => (openings::perfect, LONG_THINK_TIMES),
        "opening-values" => (openings::values, 1),
        "opening-win-rates" => (openings::win_rates, LONG_THINK_TIMES),
        "review" => (review::review, LONG_THINK_TIMES),
        _ => {
            let lookup: Lookup = match topic {
                "catalogue" => runs::catalogue,
                "position" => positions::describe,
                "run" => runs::curves,
                _ => return Err(Error::input(format!("there is no topic `{topic}`"))),
            };
            return tokio::task::spawn_blocking(move || Error::catch(|| lookup(&app.library, &question)))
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
