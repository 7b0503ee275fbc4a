//! The page's files, and what the page may ask: each request under `/api` is a JSON object in a POST.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path};
use axum::http::header;
use axum::routing::{get, post};

use super::json::ApiError;
use super::{App, assets, guard, openings, positions, review, runs};
use crate::Error;

const MAX_REQUEST_BYTES: usize = 16 << 10;
const MAX_REVIEW_BYTES: usize = 2 << 20;

pub fn router(app: Arc<App>) -> Router {
    let mut router = Router::new()
        .route("/api/catalogue", post(runs::catalogue))
        .route("/api/run", post(runs::curves))
        .route("/api/position", post(positions::describe))
        .route("/api/record", post(positions::record))
        .route("/api/move", post(positions::choose_move))
        .route("/api/roll", post(positions::roll))
        .route("/api/values", post(positions::values))
        .route("/api/perfect-openings", post(openings::perfect))
        .route("/api/opening-values", post(openings::values))
        .route("/api/opening-win-rates", post(openings::win_rates))
        .route("/api/review", post(review::review).layer(DefaultBodyLimit::max(MAX_REVIEW_BYTES)))
        .route("/api/{topic}", post(unknown_topic));
    for asset in assets::all() {
        let response = ([(header::CONTENT_TYPE, asset.content_type)], asset.contents);
        router = router.route(&asset.route, get(response));
    }
    router
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .layer(axum::middleware::from_fn(guard::guard))
        .with_state(app)
}

async fn unknown_topic(Path(topic): Path<String>) -> ApiError {
    Error::input(format!("there is no topic `{topic}`")).into()
}
