//! Runs a sweep's trials side by side. A trial waits while another trains a stage that both have.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use rayon::prelude::*;

use super::{Planned, SweepPlan, TrialResult};
use crate::store::RunFolder;

const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

/// How far a sweep has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SweepStanding<'a> {
    /// The trials that have ended, in the order in which they did.
    pub ended: &'a [TrialResult],
    /// The mean share that is done of all trials, from 0 to 1.
    pub share: f64,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<usize>,
    running: Vec<usize>,
    /// For each curriculum up to some stage, the trials with it that have begun.
    begun: HashMap<u128, Vec<usize>>,
}

struct Scheduler<'a> {
    plan: &'a SweepPlan,
    /// For each trial, what stands for its curriculum up to each stage.
    prefixes: Vec<Vec<u128>>,
    queue: Mutex<Queue>,
    /// For each trial, the share that is done, as the bits of an `f64`.
    shares: Vec<AtomicU64>,
    is_stopping: AtomicBool,
}

impl SweepPlan {
    /// Trains the trials, and gives their results in order. One that fails does not stop the others.
    /// `go_on` is called many times a second; once it answers `false`, the trials are saved and stopped.
    pub fn run(&self, go_on: &mut dyn FnMut(&SweepStanding) -> bool) -> Vec<TrialResult> {
        let scheduler = Scheduler::new(self);
        let mut ended = Vec::new();
        let mut by_trial: Vec<Option<TrialResult>> = vec![None; self.trials.len()];
        std::thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, self.jobs.min(self.trials.len())) {
                scope.spawn(|| scheduler.work(sender));
            }
            loop {
                match results.recv_timeout(5 * BETWEEN_LOOKS) {
                    Ok((trial, result)) => {
                        by_trial[trial] = Some(result.clone());
                        ended.push(result);
                    }
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                    Err(mpsc::RecvTimeoutError::Disconnected) => break,
                }
                if !go_on(&SweepStanding { ended: &ended, share: scheduler.mean_share() }) {
                    scheduler.is_stopping.store(true, Relaxed);
                }
            }
        });
        // A trial that was not reached may have finished in an earlier call.
        let results = by_trial.into_iter().zip(&self.trials);
        results.map(|(result, planned)| result.unwrap_or_else(|| planned.result(Ok(planned.finished())))).collect()
    }
}

impl<'a> Scheduler<'a> {
    fn new(plan: &'a SweepPlan) -> Self {
        // A trial with a user's own code shares no stages, so it waits for none.
        let prefixes_of =
            |planned: &Planned| if planned.has_user_code { Vec::new() } else { planned.config.prefix_keys() };
        let scheduler = Self {
            plan,
            prefixes: plan.trials.par_iter().map(prefixes_of).collect(),
            queue: Mutex::default(),
            shares: plan.trials.iter().map(|_| AtomicU64::new(0)).collect(),
            is_stopping: AtomicBool::new(false),
        };
        for (trial, planned) in plan.trials.iter().enumerate() {
            let mut queue = scheduler.queue();
            if planned.folder.has_checkpoint() {
                scheduler.note_begun(&mut queue, trial);
            }
            queue.waiting.push_back(trial);
        }
        scheduler
    }

    /// Trains one trial after another, and sends each one's index and result.
    fn work(&self, results: mpsc::Sender<(usize, TrialResult)>) {
        while let Some((trial, donors)) = self.next() {
            let result = self.plan.train(trial, donors, &|share| {
                self.shares[trial].store(share.to_bits(), Relaxed);
                !self.is_stopping.load(Relaxed)
            });
            self.shares[trial].store(1_f64.to_bits(), Relaxed);
            self.queue().running.retain(|&other| other != trial);
            results.send((trial, result)).ok();
        }
    }

    fn mean_share(&self) -> f64 {
        self.shares.iter().map(|share| f64::from_bits(share.load(Relaxed))).sum::<f64>() / self.shares.len() as f64
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note_begun(&self, queue: &mut Queue, trial: usize) {
        for &prefix in &self.prefixes[trial] {
            queue.begun.entry(prefix).or_default().push(trial);
        }
    }

    /// A trial that has finished the curriculum of `trial` up to the stage at `index`.
    fn donor(&self, queue: &Queue, trial: usize, index: usize) -> Option<&RunFolder> {
        let name = &self.plan.trials[trial].config.stages[index].name;
        let others = queue.begun.get(&self.prefixes[trial][index])?.iter().filter(|&&other| other != trial);
        others.map(|&other| &self.plan.trials[other].folder).find(|folder| folder.stage(name).exists())
    }

    fn is_blocked(&self, queue: &Queue, trial: usize) -> bool {
        let is_in_hand = |(index, prefix): (usize, &u128)| {
            queue.running.iter().any(|&other| self.prefixes[other].get(index) == Some(prefix))
                && self.donor(queue, trial, index).is_none()
        };
        self.prefixes[trial].iter().enumerate().any(is_in_hand) && !self.plan.trials[trial].folder.has_checkpoint()
    }

    /// The next trial to train, with the runs that may give it stages.
    fn next(&self) -> Option<(usize, Vec<RunFolder>)> {
        loop {
            let mut queue = self.queue();
            if queue.waiting.is_empty() || self.is_stopping.load(Relaxed) {
                return None;
            }
            if let Some(at) = queue.waiting.iter().position(|&trial| !self.is_blocked(&queue, trial)) {
                let trial = queue.waiting.remove(at)?;
                let mut donors: Vec<RunFolder> = (0..self.prefixes[trial].len())
                    .filter_map(|index| self.donor(&queue, trial, index).cloned())
                    .collect();
                donors.dedup();
                queue.running.push(trial);
                self.note_begun(&mut queue, trial);
                return Some((trial, donors));
            }
            drop(queue);
            std::thread::sleep(BETWEEN_LOOKS);
        }
    }
}
