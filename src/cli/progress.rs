//! Shows training: a bar on a terminal, log lines elsewhere.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar};

use super::{output, signals};
use crate::{Event, Observer, Record, Standing};

const BAR_STEPS: f64 = 1e5;
const BETWEEN_LOSS_LINES: Duration = Duration::from_secs(15);
/// Before this, the speed says too little.
const BEFORE_AN_ESTIMATE: Duration = Duration::from_secs(3);

/// The time left, from the speed since the work was begun or resumed.
#[derive(Default)]
pub struct Forecast {
    /// When the first share was seen, and that share.
    first: Option<(Instant, f64)>,
}

impl Forecast {
    /// Empty while there is no good estimate.
    pub fn after(&mut self, share: f64) -> String {
        let (started, first_share) = match self.first {
            Some((started, first_share)) if first_share <= share => (started, first_share),
            _ => *self.first.insert((Instant::now(), share)),
        };
        let elapsed = started.elapsed();
        match Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - share) / (share - first_share)) {
            Ok(left) if elapsed >= BEFORE_AN_ESTIMATE && share < 1.0 => format!(", about {} left", HumanDuration(left)),
            _ => String::new(),
        }
    }
}

pub struct Display {
    bar: ProgressBar,
    /// The stage that the bar names.
    stage_number: Option<(usize, usize)>,
    share: f64,
    forecast: Forecast,
    last_loss_line: Instant,
}

impl Display {
    /// From here on Ctrl-C and SIGTERM save the run before stopping. A second one stops at once, which is safe too.
    pub fn new() -> Self {
        signals::be_patient();
        let bar = output::progress_bar(BAR_STEPS as u64, "{prefix} [{wide_bar}] {percent}%  ETA {eta}\n{wide_msg}");
        Self { bar, stage_number: None, share: 0.0, forecast: Forecast::default(), last_loss_line: Instant::now() }
    }

    fn log(&mut self, text: &str) {
        tracing::info!("{}: {text}{}", self.bar.prefix(), self.forecast.after(self.share));
    }
}

impl Observer for Display {
    fn record(&mut self, Record { updates, games, event, .. }: &Record) {
        match event {
            Event::Training { loss, mean_q, epsilon, .. } => {
                if self.bar.is_hidden() && self.last_loss_line.elapsed() >= BETWEEN_LOSS_LINES {
                    self.log(&format!(
                        "{updates} updates, {games} games, loss {loss:.4}, mean Q {mean_q:.3}, ε {epsilon:.3}"
                    ));
                    self.last_loss_line = Instant::now();
                }
            }
            Event::Evaluation { win_rates, rating, .. } => {
                let rates: Vec<String> =
                    win_rates.iter().map(|(name, &rate)| format!("{name} {}", output::percent(rate))).collect();
                let mut message = format!("rating {:+.0}", rating.unwrap_or_default());
                if !rates.is_empty() {
                    message += &format!(", wins: {}", rates.join(", "));
                }
                self.bar.set_message(message);
                if self.bar.is_hidden() {
                    self.log(&format!("{updates} updates, {}", self.bar.message()));
                }
            }
            Event::StageEnd { .. } if self.bar.is_hidden() || self.bar.message().is_empty() => self.log("finished"),
            Event::StageEnd { .. } => self.log(&format!("finished, {}", self.bar.message())),
            Event::StageStart | Event::BudgetRaised => {}
        }
    }

    fn advance(&mut self, &Standing { stage, stage_number, share, .. }: &Standing) -> bool {
        self.bar.set_position((BAR_STEPS * share) as u64);
        self.share = share;
        if self.stage_number != Some(stage_number) {
            // A resumed run jumps ahead at its first step, which says nothing of its speed.
            if self.stage_number.replace(stage_number).is_none() {
                self.bar.reset_eta();
            }
            self.bar.set_prefix(format!("stage {} of {}, {stage}", stage_number.0, stage_number.1));
            if self.bar.is_hidden() {
                self.log("training");
            }
        }
        !signals::stop_requested()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_evaluation_without_opponents_clears_earlier_wins() {
        // Not `Display::new`, which would take over the test process's signals.
        let mut display = Display {
            bar: ProgressBar::hidden(),
            stage_number: None,
            share: 0.0,
            forecast: Forecast::default(),
            last_loss_line: Instant::now(),
        };
        let mut shown_after = |win_rates| {
            display.record(&Record {
                stage: "stage".to_owned(),
                updates: 2,
                games: 1,
                cut_off: 0,
                steps: None,
                seconds: 0.0,
                cpu_seconds: None,
                event: Event::Evaluation { win_rates, score: 0.0, rating: Some(12.4), best: false },
            });
            display.bar.message()
        };
        assert_eq!(shown_after([("random".to_owned(), 0.75)].into()), "rating +12, wins: random 75.0%");
        assert_eq!(shown_after([].into()), "rating +12");
    }
}
