//! `trainer eval --positions`

use std::sync::OnceLock;

use serde_json::json;

use super::Context;
use super::output::{self, percent};
use super::positions::POSITIONS_AT_ONCE;
use super::solving::{SolverArguments, Supervisor, out_of_time};
use crate::arena::Mistakes;
use crate::records::Records;
use crate::{Result, Rng, State};

pub fn report(names: &[String], records: &Records, limits: &SolverArguments, context: &Context) -> Result<()> {
    let game = records.game()?;
    let supervisor = OnceLock::new();
    let agents: Vec<_> = names.iter().map(|name| context.agents.agent(name, game)).collect::<Result<_>>()?;
    let solve = |state: &State| {
        let supervisor = supervisor.get_or_init(|| {
            tracing::info!("solving every move of the positions that have no score for each");
            Supervisor::new(game, limits)
        });
        supervisor.as_ref().ok()?.attempt(|solver, watch| solver.outcome(state, watch)).answer
    };
    for (name, agent) in names.iter().zip(agents) {
        let mut mistakes = Mistakes::default();
        let mut rng = Rng::new(context.seed());
        records.batches(POSITIONS_AT_ONCE).try_for_each(|batch| mistakes.count(&*agent, &batch, &solve, &mut rng))?;
        let Mistakes { positions, decisive, made, expected_at_random, unsolved } = mistakes;
        if unsolved > 0 {
            return Err(supervisor.into_inner().and_then(Result::err).unwrap_or_else(|| out_of_time(unsolved)));
        }
        let rate = made as f64 / positions as f64;
        let random_rate = expected_at_random / positions as f64;
        output::print(if context.json {
            json!({
                "game": game.name(),
                "agent": name,
                "positions": positions,
                "decisive_positions": decisive,
                "mistakes": made,
                "mistake_rate": rate,
                "random_mistake_rate": random_rate,
            })
            .to_string()
        } else {
            format!(
                "{name} makes {made} mistakes in {positions} positions: {}. A random mover makes {}.\n\
                 {decisive} of the positions offer a mistake.",
                percent(rate),
                percent(random_rate)
            )
        })?;
    }
    Ok(())
}
