//! One ply of every game in flight, and what it adds to the replay.

use rayon::prelude::*;

use super::actor::{Exploration, Values, choose_actions};
use super::appraisal::{self, Searched};
use super::{Session, Trajectory};
use crate::Result;
use crate::dqn::Transitions;
use crate::nn::Network;

impl Session {
    pub(super) fn play(&mut self) -> Result<()> {
        let (share, stage) = (self.schedule_share(), self.stage());
        let exploration = Exploration {
            epsilon: stage.play.epsilon.at(share),
            temperature: stage.play.temperature.at(share),
            advice: stage.rewards.advice(&self.config.game)?,
        };
        let (kind, warmup, lambda) = (stage.replay.transitions, stage.replay.warmup_transitions, stage.replay.lambda);
        let networks = self.learner.for_acting(stage.learner.bfloat16);
        let searched = if kind == Transitions::Valued { Some(self.search(&networks)?) } else { None };
        let choices: Option<Vec<_>> = searched.as_ref().map(|all| all.iter().map(Searched::choices).collect());
        let values = choices.as_deref().map_or(Values::Asked(&networks[0]), Values::Known);
        let moves = choose_actions(&mut self.games, values, &mut self.opponents, &exploration, lambda)?;
        self.progress.steps += moves.len() as u64;
        let searched = searched.unwrap_or_default().into_par_iter().zip(&moves);
        let mut appraisals =
            searched.map(|(one, &(action, _))| one.into_appraisal(action)).collect::<Vec<_>>().into_iter();
        for (index, (action, trace)) in moves.into_iter().enumerate() {
            let game = &mut self.games[index];
            let trace = game.rewarded(action, trace, self.reward.as_ref())?;
            for transition in game.play(action, trace, kind)? {
                self.replay.push(&transition);
                self.progress.stage.unlearnt_transitions += usize::from(self.replay.len() >= warmup);
            }
            game.appraisals.extend(appraisals.next());
            if game.episode.state.outcome().is_some() {
                let next = self.new_game()?;
                let ended = std::mem::replace(&mut self.games[index], next);
                self.end_game(ended)?;
            }
        }
        Ok(())
    }

    fn search(&self, networks: &[Network; 2]) -> Result<Vec<Searched>> {
        let (stage, states) = (self.stage(), self.games.iter().map(|game| &game.episode.state));
        let has_own_rewards = self.reward.is_some() && stage.rewards.own_weight != 0.0;
        let has_rewards = has_own_rewards || stage.rewards.for_game(&self.config.game)?.is_shaped();
        appraisal::search(&states.collect::<Vec<_>>(), networks, stage, has_rewards)
    }

    fn end_game(&mut self, game: Trajectory) -> Result<()> {
        let (stage, progress) = (&self.config.stages[self.progress.stage.index], &mut self.progress);
        let result = game.episode.state.outcome().map_or(0, |outcome| outcome.value_for(game.learner_seat));
        progress.stage.unreported_games.add(result, game.episode.moves.len());
        progress.games += 1;
        progress.stage.games += 1;
        if stage.replay.transitions == Transitions::Valued {
            let (plies, replay) = (game.into_valued(&self.config.game, stage)?, &stage.replay);
            let beyond_warmup = (self.valued.len() + plies.len() + 1).saturating_sub(replay.warmup_transitions);
            progress.stage.unlearnt_transitions += plies.len().min(beyond_warmup);
            self.valued.push_game(plies);
            let newest = (self.valued.taken() as f64 * replay.newest_share) as usize;
            self.valued.keep_newest(newest.min(replay.capacity_transitions).max(replay.warmup_transitions));
        }
        Ok(())
    }
}
