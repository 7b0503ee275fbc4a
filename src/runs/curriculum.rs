//! Takes a run through its stages, keeping its folder up to date.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
use serde::{Deserialize, Serialize};

use super::checkpoint::{RunFacts, best_agent, sections_of};
use super::metrics::{MetricsFile, Record, read_records};
use super::plan::Plan;
use super::resume::{self, Place};
use super::start::Start;
use super::tensorboard::EventFile;
use crate::store::{RunFolder, link_atomically};
use crate::train::{Event, Resources, Session};
use crate::{Error, ErrorKind, Result};

/// Is told what training does, and may stop it. A closure that takes a [`Record`] is one.
pub trait Observer: Send {
    /// Called with each line of the run's metrics, as it is written.
    fn record(&mut self, _record: &Record) {}

    /// Called after every step, before its records. `false` saves the run and ends it with [`ErrorKind::Interrupted`].
    fn advance(&mut self, _standing: &Standing) -> bool {
        true
    }

    /// Called once a checkpoint is written. Until it returns, the run's folder is whole and still.
    fn saved(&mut self, _standing: &Standing) {}
}

impl<F: FnMut(&Record) + Send> Observer for F {
    fn record(&mut self, record: &Record) {
        self(record);
    }
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Standing<'a> {
    /// The current stage's name.
    pub stage: &'a str,
    /// Its number, from 1, and the number of stages.
    pub stage_number: (usize, usize),
    /// Of the whole run.
    pub updates: u64,
    /// The share of all budgets that is spent, from 0 to 1. Each stage's budget counts by its batch size.
    pub share: f64,
}

impl<'a> Standing<'a> {
    fn of(session: &'a Session) -> Self {
        let Session { config, progress, .. } = session;
        let share = config.share_done(progress.stage.index, session.budget_share());
        let stage_number = (progress.stage.index + 1, config.stages.len());
        Self { stage: &session.stage.name, stage_number, updates: progress.updates, share }
    }
}

/// A finished run. The counts and seconds cover all stages, wherever and whenever they were trained.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The run's folder, which names its best agent.
    pub agent: PathBuf,
    /// Games finished in training.
    pub games: u64,
    /// Those of them that the ply limit ended.
    #[serde(default)]
    pub cut_off: u64,
    /// Updates of the network.
    pub updates: u64,
    /// By the clock, without pauses.
    pub seconds: f64,
    /// The part of them spent in updates.
    pub update_seconds: f64,
    /// Of the final weights.
    pub weights_sha256: String,
}

pub fn run(mut plan: Plan, place: Place, resources: &Resources, observer: &mut dyn Observer) -> Result<Summary> {
    let (_lock, start) = resume::open(&place, &mut plan)?;
    let folder = place.folder;
    plan.keep_opponents(&folder)?;
    let resources = &Resources { agents: resources.agents.resuming(&folder), ..resources.clone() };

    let facts = start.facts(plan.inputs, rayon::current_num_threads());
    let (session, first_event) = match start {
        Start::New => (Session::new(&plan.config, plan.parent.transpose()?, resources)?, Some(Event::StageStart)),
        Start::Reuse(finished) => (finished.checkpoint.into_session(&plan.config, resources)?, None),
        Start::Resume { checkpoint, is_budget_raised } => {
            tracing::info!("resuming {} after {} updates", folder.path.display(), checkpoint.progress.updates);
            if checkpoint.facts.threads != facts.threads {
                tracing::warn!(
                    "--threads was {} and is now {}, so the weights will differ from an unbroken run's",
                    checkpoint.facts.threads,
                    facts.threads
                );
            }
            let mut session = checkpoint.into_session(&plan.config, resources)?;
            if is_budget_raised {
                session.progress.stage.finished = false;
            }
            (session, is_budget_raised.then_some(Event::BudgetRaised))
        }
    };

    let metrics = MetricsFile::open(&folder.metrics(), facts.metrics_bytes)?;
    let events = EventFile::open(&folder.path, &read_records(&folder.metrics())?)?;
    let last_saved = Clocks::now(facts.inputs.torch.is_some());
    let mut run = Run { folder, session, facts, metrics, events, observer, last_saved };
    if let Some(event) = first_event {
        run.record(event)?;
    }
    run.save()?;
    resume::write_config(&run.folder, &run.session.config)?;
    run.train()
}

struct Clocks {
    wall: Instant,
    cpu: Duration,
    uses_torch: bool,
}

impl Clocks {
    /// Other runs may share the process, so only this pool's threads count, unless PyTorch works on threads of its own.
    fn now(uses_torch: bool) -> Self {
        let cpu = if uses_torch {
            ProcessTime::now().as_duration()
        } else {
            rayon::broadcast(|_| ThreadTime::now().as_duration()).into_iter().sum()
        };
        Self { wall: Instant::now(), cpu, uses_torch }
    }

    /// A run's seconds and CPU seconds now, given those that it had when these clocks were read.
    fn added_to(&self, facts: &RunFacts) -> (f64, Option<f64>) {
        let spent = Self::now(self.uses_torch).cpu - self.cpu;
        let cpu_seconds = facts.cpu_seconds.map(|seconds| seconds + spent.as_secs_f64());
        (facts.seconds + self.wall.elapsed().as_secs_f64(), cpu_seconds)
    }
}

struct Run<'a> {
    folder: RunFolder,
    session: Session,
    /// As of `last_saved`.
    facts: RunFacts,
    last_saved: Clocks,
    metrics: MetricsFile,
    events: EventFile,
    observer: &'a mut dyn Observer,
}

impl Run<'_> {
    fn train(mut self) -> Result<Summary> {
        loop {
            self.finish_stage()?;
            self.check_updates()?;
            if self.session.progress.stage.index + 1 == self.session.config.stages.len() {
                break;
            }
            self.session.begin_next_stage()?;
            self.record(Event::StageStart)?;
        }
        let Session { progress, best, learner, .. } = &self.session;
        if let Some(updates) = best.updates.filter(|&updates| updates < progress.updates) {
            tracing::warn!(
                "{}: the final weights were clearly weaker than earlier ones, so the best agent is that after {updates} of {} \
                 updates. The final one is {}",
                self.folder.name(),
                progress.updates,
                self.folder.latest().display()
            );
        }
        Ok(Summary {
            agent: self.folder.path,
            games: progress.games,
            cut_off: progress.cut_off,
            updates: progress.updates,
            seconds: self.facts.seconds,
            update_seconds: progress.update_seconds,
            weights_sha256: learner.online().sha256(),
        })
    }

    /// A stage may only fill the replay, but a whole run without an update has trained nothing.
    fn check_updates(&self) -> Result<()> {
        let progress = &self.session.progress;
        let stage = &self.session.stage;
        if progress.stage.updates > 0 {
            return Ok(());
        }
        let message = format!(
            "{} made no update: its budget of {} games ended with {} transitions stored, and an update needs \
             replay.warmup_transitions, {}, and then learner.transitions_per_update, {}. Raise budget.games",
            stage.name,
            stage.budget.games,
            self.session.method.replay_len(),
            stage.replay.warmup_transitions,
            stage.learner.transitions_per_update
        );
        if progress.updates == 0 && progress.stage.index + 1 == self.session.config.stages.len() {
            return Err(Error::input(format!("nothing was trained. {message}")));
        }
        tracing::warn!("{message}");
        Ok(())
    }

    fn finish_stage(&mut self) -> Result<()> {
        while !self.session.progress.stage.finished {
            let events = self.session.step()?;
            let go_on = self.observer.advance(&Standing::of(&self.session));
            // An evaluation may have changed the best agent.
            let has_evaluated = events.iter().any(|event| matches!(event, Event::Evaluation { .. }));
            events.into_iter().try_for_each(|event| self.record(event))?;
            let session = &self.session;
            let is_due = self.last_saved.wall.elapsed().as_secs_f64() >= session.stage.output.checkpoint_every_seconds;
            if is_due || has_evaluated || session.progress.stage.finished || !go_on {
                self.save()?;
                self.observer.saved(&Standing::of(&self.session));
            }
            if !go_on {
                let message = format!("saved {}; the same command resumes it", self.folder.path.display());
                return Err(Error::new(ErrorKind::Interrupted, message));
            }
        }
        Ok(())
    }

    fn record(&mut self, event: Event) -> Result<()> {
        let progress = &self.session.progress;
        let stage = self.session.stage.name.clone();
        let (seconds, cpu_seconds) = self.last_saved.added_to(&self.facts);
        let rounded = |seconds: f64| (seconds * 1e3).round() / 1e3;
        let record = Record {
            stage,
            updates: progress.updates,
            games: progress.games,
            cut_off: progress.cut_off,
            steps: cpu_seconds.map(|_| progress.steps),
            seconds: rounded(seconds),
            cpu_seconds: cpu_seconds.map(rounded),
            event,
        };
        self.observer.record(&record);
        self.events.add(&record);
        self.metrics.append(&record)
    }

    /// `latest.ckpt` is the truth. The other files follow from it, and are written again whenever a run starts,
    /// so it does not matter where a kill falls.
    fn save(&mut self) -> Result<()> {
        let Self { session, folder, .. } = self;
        session.check_health()?;
        (self.facts.seconds, self.facts.cpu_seconds) = self.last_saved.added_to(&self.facts);
        let started = Clocks::now(self.last_saved.uses_torch);
        self.facts.metrics_bytes = self.metrics.sync()?;
        if folder.latest().exists() {
            link_atomically(&folder.latest(), &folder.previous())?;
        }
        sections_of(session, &self.facts)?.write(&folder.latest())?;
        best_agent(session)?.into_container()?.write(&folder.best())?;
        if session.progress.stage.finished {
            link_atomically(&folder.latest(), &folder.stage(&session.stage.name))?;
        }
        self.events.flush()?;
        (self.facts.seconds, self.facts.cpu_seconds) = started.added_to(&self.facts);
        self.last_saved = Clocks::now(started.uses_torch);
        Ok(())
    }
}
