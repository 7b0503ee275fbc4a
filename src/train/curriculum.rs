//! Takes a run through its stages, keeping its folder up to date.

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;

use super::checkpoint::{RunFacts, agent_sections, sections_of};
use super::config::Config;
use super::metrics::{Event, MetricsFile, Record, read_records};
use super::resume::{self, Plan};
use super::session::Session;
use super::tensorboard::EventFile;
use crate::nn::Network;
use crate::store::{RunFolder, SavedAgent, link_atomically, write_atomically};
use crate::{Error, ErrorKind, Result, Roster};

pub struct Request<'a> {
    pub config: Config,
    pub runs: &'a Path,
    pub name: &'a str,
    /// Fine-tune this run or checkpoint with the last stage alone.
    pub from: Option<&'a Path>,
    pub fresh: bool,
}

/// Shows what training does, and may stop it.
pub trait Observer {
    fn record(&mut self, record: &Record);

    /// Called after every step, with the share of the current stage that is done. `false` saves and stops.
    fn advance(&mut self, config: &Config, stage: usize, share: f64) -> bool;
}

/// The counts and seconds cover all stages, wherever and whenever they were trained.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub agent: PathBuf,
    pub games: u64,
    pub updates: u64,
    pub seconds: f64,
    pub update_seconds: f64,
    pub weights_sha256: String,
}

pub fn run(request: Request, roster: &Roster, observer: &mut dyn Observer) -> Result<Summary> {
    let Request { mut config, runs, name, from, fresh } = request;
    let from = from.map(|path| fine_tune(&mut config, path, roster).map_err(|error| error.at("--from"))).transpose()?;
    let plan = Plan { config, from_sha256: from.as_ref().map(Network::sha256) };
    let folder = RunFolder::new(runs.join(name));
    let (_lock, checkpoint) = resume::open(runs, &folder, &plan, fresh)?;
    let (is_new, threads) = (checkpoint.is_none(), rayon::current_num_threads());
    let is_raised = checkpoint.as_ref().is_some_and(|checkpoint| {
        let index = checkpoint.progress.stage.index;
        checkpoint.config.stages[index].budget != plan.config.stages[index].budget
    });
    let (facts, session) = match checkpoint {
        None => (
            RunFacts { from_sha256: plan.from_sha256, threads, ..RunFacts::default() },
            Session::new(&plan.config, from, roster)?,
        ),
        Some(checkpoint) => {
            tracing::info!("resuming {} after {} updates", folder.path.display(), checkpoint.progress.updates);
            if checkpoint.facts.threads != threads {
                tracing::warn!(
                    "--threads was {} and is now {threads}, so the weights will differ from an unbroken run's",
                    checkpoint.facts.threads
                );
            }
            (RunFacts { threads, ..checkpoint.facts.clone() }, checkpoint.into_session(&plan.config, roster)?)
        }
    };
    let metrics = MetricsFile::open(&folder.metrics(), facts.metrics_bytes)?;
    let events = EventFile::open(&folder.path, &read_records(&folder.metrics())?)?;
    let mut run = Run { folder, session, facts, metrics, events, observer, last_saved: Instant::now() };
    if is_new {
        run.record(Event::StageStart)?;
    }
    if is_raised {
        run.session.progress.stage.finished = false;
        run.record(Event::BudgetRaised)?;
    }
    run.save()?;
    write_atomically(&run.folder.config(), &[run.session.config.to_toml().as_bytes()])?;
    run.train()
}

/// Cuts `config` down to its last stage, and gives it the architecture of the network at `path`.
fn fine_tune(config: &mut Config, path: &Path, roster: &Roster) -> Result<Network> {
    let network = SavedAgent::read(path)?.network(&config.game, &roster.device)?;
    if network.config != config.network {
        tracing::info!("keeping the architecture of {} in place of the config's", path.display());
    }
    config.network = network.config.clone();
    config.stages.drain(..config.stages.len() - 1);
    Ok(network)
}

struct Run<'a> {
    folder: RunFolder,
    session: Session,
    /// As of `last_saved`.
    facts: RunFacts,
    last_saved: Instant,
    metrics: MetricsFile,
    events: EventFile,
    observer: &'a mut dyn Observer,
}

impl Run<'_> {
    fn train(mut self) -> Result<Summary> {
        loop {
            self.finish_stage()?;
            if self.session.progress.stage.index + 1 == self.session.config.stages.len() {
                break;
            }
            self.session.begin_next_stage()?;
            self.record(Event::StageStart)?;
        }
        Ok(Summary {
            agent: self.folder.path,
            games: self.session.progress.games,
            updates: self.session.progress.updates,
            seconds: self.facts.seconds,
            update_seconds: self.session.progress.update_seconds,
            weights_sha256: self.session.learner.online().sha256(),
        })
    }

    fn finish_stage(&mut self) -> Result<()> {
        while !self.session.progress.stage.finished {
            for event in self.session.step()? {
                self.record(event)?;
            }
            let session = &self.session;
            let go_on =
                self.observer.advance(&session.config, session.progress.stage.index, session.budget_share().min(1.0));
            let is_due = self.last_saved.elapsed().as_secs_f64() >= session.stage().output.checkpoint_every_seconds;
            if is_due || session.progress.stage.finished || !go_on {
                self.save()?;
            }
            if !go_on {
                let message = format!("saved {}; the same command resumes it", self.folder.path.display());
                return Err(Error::new(ErrorKind::Interrupted, message));
            }
        }
        Ok(())
    }

    fn record(&mut self, event: Event) -> Result<()> {
        let (progress, stage) = (&self.session.progress, self.session.stage().name.clone());
        let seconds = ((self.facts.seconds + self.last_saved.elapsed().as_secs_f64()) * 1e3).round() / 1e3;
        let record = Record { stage, updates: progress.updates, games: progress.games, seconds, event };
        self.observer.record(&record);
        self.events.add(&record);
        self.metrics.append(&record)
    }

    /// `latest.ckpt` is the truth. The other files follow from it, and are written again whenever a run starts,
    /// so it does not matter where a kill falls.
    fn save(&mut self) -> Result<()> {
        let (session, folder) = (&self.session, &self.folder);
        session.check_health()?;
        let started = Instant::now();
        self.facts.seconds += (started - self.last_saved).as_secs_f64();
        self.facts.metrics_bytes = self.metrics.sync()?;
        if folder.latest().exists() {
            link_atomically(&folder.latest(), &folder.previous())?;
        }
        sections_of(session, &self.facts)?.write(&folder.latest())?;
        agent_sections(&session.config, session.best.weights.clone())?.write(&folder.best())?;
        if session.progress.stage.finished {
            link_atomically(&folder.latest(), &folder.stage(&session.stage().name))?;
        }
        self.events.flush()?;
        self.last_saved = Instant::now();
        self.facts.seconds += (self.last_saved - started).as_secs_f64();
        Ok(())
    }
}
