//! Shows training: a bar on a terminal, log lines elsewhere.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::{output, signals};
use crate::train::{Config, Event, Observer, Record};

const BAR_STEPS: f64 = 1e5;
const BETWEEN_LOSS_LINES: Duration = Duration::from_secs(15);

pub struct Display {
    bar: ProgressBar,
    /// The stage that the bar names.
    stage: Option<usize>,
    last_loss_line: Instant,
}

impl Display {
    /// From here on Ctrl-C and SIGTERM save the run before stopping. A second one stops at once, which is safe too.
    pub fn new() -> Self {
        signals::be_patient();
        let bar = output::progress_bar(BAR_STEPS as u64, "{prefix} [{wide_bar}] {percent}%  ETA {eta}\n{wide_msg}");
        Self { bar, stage: None, last_loss_line: Instant::now() }
    }
}

impl Observer for Display {
    fn record(&mut self, record: &Record) {
        let Record { stage, updates, games, .. } = record;
        match &record.event {
            Event::Training { loss, mean_q, epsilon, .. } => {
                if self.bar.is_hidden() && self.last_loss_line.elapsed() >= BETWEEN_LOSS_LINES {
                    tracing::info!(
                        "{stage}: {updates} updates, {games} games, loss {loss:.4}, mean Q {mean_q:.3}, ε {epsilon:.3}"
                    );
                    self.last_loss_line = Instant::now();
                }
            }
            Event::Evaluation { win_rates, .. } => {
                let rates: Vec<String> =
                    win_rates.iter().map(|(name, &rate)| format!("{name} {}", output::percent(rate))).collect();
                self.bar.set_message(format!("wins: {}", rates.join(", ")));
                if self.bar.is_hidden() {
                    tracing::info!("{stage}: {updates} updates, {}", self.bar.message());
                }
            }
            Event::StageStart if self.bar.is_hidden() => tracing::info!("{stage}: starting"),
            Event::StageStart => {}
            Event::BudgetRaised => tracing::info!("{stage}: the budget was raised; schedules keep their first length"),
            Event::StageEnd { .. } if self.bar.is_hidden() => tracing::info!("{stage}: finished"),
            Event::StageEnd { .. } => tracing::info!("{stage}: finished, {}", self.bar.message()),
        }
    }

    fn advance(&mut self, config: &Config, stage: usize, share: f64) -> bool {
        let sizes: Vec<f64> =
            config.stages.iter().map(|stage| stage.budget.updates.max(stage.budget.games) as f64).collect();
        let done = sizes[..stage].iter().sum::<f64>() + sizes[stage] * share;
        self.bar.set_position((BAR_STEPS * done / sizes.iter().sum::<f64>()) as u64);
        if self.stage != Some(stage) {
            // A resumed run jumps ahead at its first step, which says nothing of its speed.
            if self.stage.replace(stage).is_none() {
                self.bar.reset_eta();
            }
            self.bar.set_prefix(format!("{} ({}/{})", config.stages[stage].name, stage + 1, sizes.len()));
        }
        !signals::stop_requested()
    }
}
