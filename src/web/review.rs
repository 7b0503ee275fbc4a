//! One game of a pasted text or a chosen file, reviewed.

use serde_json::{Value, json};

use super::library::Library;
use super::routes::Question;
use super::thinking::Deadline;
use crate::arena::Reviewer;
use crate::records::{Hints, Records};
use crate::{Error, Game, Result, Rng};

const TABLE_BYTES: usize = 128 << 20;

/// The question's game is that of records that name none.
pub fn review(library: &Library, question: &Question, deadline: &Deadline, _: Rng) -> Result<Value> {
    let usual = (!question.game.is_empty()).then(|| Game::new(&question.game)).transpose()?;
    let records = Records::parse("line", question.text.clone(), Hints::default().usual_game(usual).for_openings())?;
    let record = records.positions().nth(question.index);
    let record = record.ok_or_else(|| Error::input(format!("there are only {} games", records.count())))?;
    let name = if question.agent.is_empty() { Reviewer::USUAL_AGENT } else { &question.agent };
    let agent = match library.agent(name, &record.game) {
        Err(_) if question.agent.is_empty() => None,
        agent => Some(agent?),
    };
    let reviewer = Reviewer::new(&record.game, agent.as_deref(), TABLE_BYTES)?;
    let review = reviewer.review(&record, [&|| deadline.allows_share(0.5), &|| deadline.allows_more()])?;
    let judge = agent.is_some().then_some(name);
    Ok(
        json!({ "review": review, "count": records.count(), "agent": judge, "other_rules": record.other_rules, "hurried": deadline.was_reached() }),
    )
}
