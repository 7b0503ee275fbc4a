use super::Model;
use crate::agent::Evaluator;
use crate::{Action, Agent, Error, Result, Rng, State};

/// Plays the legal action with the highest Q-value: no search and no rules of thumb.
pub struct NetworkAgent(pub Box<dyn Model>);

impl NetworkAgent {
    /// The first of the highest values.
    pub fn greedy(values: &[(Action, f32)]) -> Result<Action> {
        let best = values.iter().min_by(|a, b| b.1.total_cmp(&a.1));
        best.map(|&(action, _)| action).ok_or_else(|| Error::input("the game is over"))
    }
}

impl Evaluator for Box<dyn Model> {
    fn is_on_host(&self) -> bool {
        Model::is_on_host(&**self)
    }

    fn action_values(&self, states: &[&State]) -> Result<Vec<Vec<(Action, f32)>>> {
        let game = &self.encoder().game;
        if states.iter().any(|state| state.inner.spec().name != game.name()) {
            return Err(Error::input(format!("this network only plays {game}")));
        }
        Ok(Model::action_values(&**self, states))
    }
}

impl Agent for NetworkAgent {
    fn act(&self, state: &State, rng: &mut Rng) -> Result<Action> {
        Ok(self.act_batch(&mut [(state, rng)])?[0])
    }

    fn act_batch(&self, turns: &mut [(&State, &mut Rng)]) -> Result<Vec<Action>> {
        let states: Vec<&State> = turns.iter().map(|(state, _)| *state).collect();
        Evaluator::action_values(&self.0, &states)?.iter().map(|values| Self::greedy(values)).collect()
    }

    fn is_deterministic(&self) -> bool {
        true
    }

    fn is_quick(&self) -> bool {
        true
    }

    fn values(&self, state: &State) -> Option<Vec<(Action, f32)>> {
        Evaluator::action_values(&self.0, &[state]).ok()?.pop()
    }
}
