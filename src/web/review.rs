//! One game of a pasted text or a chosen file, reviewed.

use std::sync::Arc;

use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};

use super::App;
use super::json::{ApiResult, Body};
use super::library::Library;
use super::positions::side_names;
use super::thinking::{Deadline, Effort};
use crate::arena::Reviewer;
use crate::records::{Hints, Records};
use crate::{Agent, Error, Game, Result};

const TABLE_BYTES: usize = 128 << 20;
/// The solver may use this share of the time, and the agent the rest.
const SOLVER_SHARE: f64 = 0.5;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReviewRequest {
    /// The records, and which of them to review, counted from 0.
    text: String,
    index: usize,
    /// The game to read them as, which may be empty.
    game: String,
    /// So many of the first moves stand for stones that were set up. A link has only moves, and cannot say so itself.
    set_up: usize,
}

pub async fn review(State(app): State<Arc<App>>, Body(request): Body<ReviewRequest>) -> ApiResult {
    app.think(Effort::Long, move |library, deadline, _| review_record(library, request, deadline)).await
}

/// The shipped agent, with its name. A game with chance cannot do without a trained one, and takes its newest run.
fn judge(library: &Library, game: &Game) -> Option<(String, Arc<dyn Agent>)> {
    let names = if game.spec().has_chance { library.trained_agents() } else { vec![Reviewer::USUAL_AGENT.to_owned()] };
    names.into_iter().find_map(|name| Some((name.clone(), library.agent(&name, game).ok()?)))
}

fn review_record(library: &Library, request: ReviewRequest, deadline: &Deadline) -> Result<Value> {
    let game = if request.game.is_empty() { None } else { Some(Game::new(&request.game)?) };
    let records = Records::parse("line", request.text, Hints::default().game(game).for_review())?;
    let Some(mut record) = records.positions().nth(request.index) else {
        return Err(Error::input(format!("there are only {} games", records.count())));
    };
    record.set_up = record.set_up.max(request.set_up);
    let (name, agent) = judge(library, &record.game).unzip();
    let reviewer = Reviewer::new(&record.game, agent.as_deref(), TABLE_BYTES)?
        .time_limits(deadline.time_limit_at_share(SOLVER_SHARE), deadline.time_limit())
        .side_names(side_names(&record.game));
    Ok(json!({
        "review": reviewer.review(&record)?,
        "count": records.count(),
        "agent": name,
        "hurried": deadline.was_reached(),
    }))
}
