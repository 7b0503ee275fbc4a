//! What groups of seeds come to in new games: against fixed opponents, and against one another.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::overview::RunState;
use super::{Group, Overview};
use crate::arena::{Match, MatchResult, Pairing, mean_and_margin, sparse_ratings, wilson_interval};
use crate::config::Config;
use crate::store::RunFolder;
use crate::{Agent, AgentLoader, Error, Game, Result, Rng, Stoppable};

/// Unless the user says, the table and the ratings each get about this many games in all, within these limits a match.
const TOTAL_GAMES: usize = 24_000;
const GAMES_A_MATCH: [usize; 2] = [4, 200];
/// With more trials than twice this, each challenges only so many others.
const CHALLENGES: usize = 8;
const FEW_CHALLENGES: usize = 3;
const MANY_TRIALS: usize = 100;

#[derive(Default)]
pub struct Terms {
    /// By default, those of the first trial's last evaluation.
    pub opponents: Vec<String>,
    pub games: Option<usize>,
    pub opening_plies: Option<usize>,
    pub seed: u64,
}

/// A mean, with its 95% interval if there is one.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    pub mean: f64,
    pub ci95: Option<[f64; 2]>,
}

#[derive(Serialize)]
pub struct Score {
    pub opponent: String,
    #[serde(flatten)]
    pub score: Estimate,
    /// From the first variant. There is none for that one, or for a variant of another game.
    pub difference: Option<Estimate>,
}

#[derive(Serialize)]
pub struct Variant {
    pub variant: String,
    /// Those that have finished.
    pub seeds: Vec<u64>,
    /// `None` if it had nobody of its game to play.
    pub elo: Option<f64>,
    pub ci95: Option<[f64; 2]>,
    /// `None` if it played no opponent.
    pub opening_plies: Option<usize>,
    pub scores: Vec<Score>,
}

#[derive(Serialize)]
pub struct Comparison {
    pub games: usize,
    pub variants: Vec<Variant>,
}

struct Entrant {
    group: usize,
    config: Config,
    agent: Arc<dyn Agent>,
    folder: RunFolder,
}

/// The matches of a variant's seeds against one opponent.
struct Matches<'a>(Vec<(u64, &'a MatchResult)>);

impl Matches<'_> {
    fn seeds(&self) -> Vec<u64> {
        self.0.iter().map(|&(seed, _)| seed).collect()
    }

    fn scores(&self) -> Vec<f64> {
        self.0.iter().map(|(_, result)| result.total().score()).collect()
    }

    /// The 95% interval of the mean score that the luck of the games alone would give.
    fn over_games(&self) -> [f64; 2] {
        wilson_interval(mean_and_margin(&self.scores()).0, self.0.iter().map(|(_, result)| result.trials).sum())
    }

    /// A few seeds may tie by chance, so the interval is never narrower than that over games.
    fn score(&self) -> Estimate {
        let (mean, margin) = mean_and_margin(&self.scores());
        let [low, high] = self.over_games();
        let ci95 = margin.map(|margin| [(mean - margin).min(low).max(0.0), (mean + margin).max(high).min(1.0)]);
        Estimate { mean, ci95 }
    }

    /// Seed by seed where both have the same seeds, since those may share stages. Otherwise the margins add as variances do.
    fn less(&self, other: &Self) -> Estimate {
        let (mean, over_seeds) = if self.seeds() == other.seeds() {
            let differences: Vec<f64> =
                self.scores().iter().zip(other.scores()).map(|(own, other)| own - other).collect();
            mean_and_margin(&differences)
        } else {
            let (own_mean, own_margin) = mean_and_margin(&self.scores());
            let (other_mean, other_margin) = mean_and_margin(&other.scores());
            (own_mean - other_mean, own_margin.zip(other_margin).map(|(own, other)| own.hypot(other)))
        };
        let half = |[low, high]: [f64; 2]| (high - low) / 2.0;
        let over_games = half(self.over_games()).hypot(half(other.over_games()));
        Estimate::new(mean, over_seeds.map(|margin| margin.max(over_games)))
    }
}

impl Estimate {
    fn new(mean: f64, margin: Option<f64>) -> Self {
        Self { mean, ci95: margin.map(|margin| [mean - margin, mean + margin]) }
    }

    /// Of some seeds' ratings, each with half its 95% interval over games.
    fn of_ratings(rated: &[(f64, f64)]) -> Option<Self> {
        if rated.is_empty() {
            return None;
        }
        let (mean, over_seeds) = mean_and_margin(&rated.iter().map(|rating| rating.0).collect::<Vec<_>>());
        let over_games = rated.iter().map(|rating| rating.1.powi(2)).sum::<f64>().sqrt() / rated.len() as f64;
        Some(Self::new(mean, Some(over_seeds.unwrap_or(0.0).max(over_games))))
    }
}

impl Terms {
    fn games_each(&self, matches: usize) -> usize {
        let [fewest, most] = GAMES_A_MATCH;
        self.games.unwrap_or((TOTAL_GAMES / matches.max(1)).clamp(fewest, most).next_multiple_of(2))
    }

    fn series(&self, game: &Game, matches: usize, seed: u64) -> Match {
        let series = Match::new(game).games(self.games_each(matches)).seed(seed);
        match self.opening_plies {
            Some(plies) => series.opening_plies(plies),
            None => series,
        }
    }
}

impl Comparison {
    /// Runs that have not finished are left out, with a warning.
    pub fn play(groups: &[Group], terms: &Terms, agents: &AgentLoader, go_on: fn() -> Result<()>) -> Result<Self> {
        let entrants = entrants(groups, agents, go_on)?;
        let first = &entrants.first().ok_or_else(|| Error::input("none of these runs has finished"))?.config;
        let usual = || first.last_stage().evaluation.opponents.clone();
        let opponents = if terms.opponents.is_empty() { usual() } else { terms.opponents.clone() };
        let match_count = entrants.len() * opponents.len();
        let play = |Entrant { config, agent, folder, .. }: &Entrant| {
            // Each seed has games of its own, so that the intervals take in their luck too.
            let series = terms.series(&config.game, match_count, Rng::new(terms.seed).seed() ^ config.seed);
            let against = |name: &String| series.play(&**agent, &*agents.resuming(folder).agent(name, &config.game)?);
            opponents.iter().map(against).collect::<Result<Vec<MatchResult>>>()
        };
        let results: Vec<Vec<MatchResult>> = entrants.par_iter().map(play).collect::<Result<_>>()?;
        let ratings = rate(&entrants, terms)?;

        let mut members = vec![Vec::new(); groups.len()];
        for (at, entrant) in entrants.iter().enumerate() {
            members[entrant.group].push(at);
        }
        let game_of = |runs: &[usize]| runs.first().map(|&at| &entrants[at].config.game);
        let matches_of = |runs: &[usize], opponent: usize| {
            Matches(runs.iter().map(|&at| (entrants[at].config.seed, &results[at][opponent])).collect())
        };
        let mut variants = Vec::new();
        for (index, (group, own)) in groups.iter().zip(&members).enumerate() {
            let is_comparable = index > 0 && game_of(own) == game_of(&members[0]);
            let mut scores = Vec::new();
            for (column, opponent) in opponents.iter().enumerate().filter(|_| !own.is_empty()) {
                let matches = matches_of(own, column);
                let difference = is_comparable.then(|| matches.less(&matches_of(&members[0], column)));
                scores.push(Score { opponent: opponent.clone(), score: matches.score(), difference });
            }
            let elo = Estimate::of_ratings(&own.iter().filter_map(|&at| ratings[at]).collect::<Vec<_>>());
            variants.push(Variant {
                variant: group.name.clone(),
                seeds: own.iter().map(|&at| entrants[at].config.seed).collect(),
                elo: elo.map(|elo| elo.mean),
                ci95: elo.and_then(|elo| elo.ci95),
                opening_plies: own.first().and_then(|&at| results[at].first()).map(|result| result.opening_plies),
                scores,
            });
        }
        Ok(Self { variants, games: terms.games_each(match_count) })
    }
}

fn entrants(groups: &[Group], agents: &AgentLoader, go_on: fn() -> Result<()>) -> Result<Vec<Entrant>> {
    let runs: Vec<(usize, &RunFolder)> = groups
        .iter()
        .enumerate()
        .flat_map(|(index, group)| group.runs.iter().map(move |(_, folder)| (index, folder)))
        .collect();
    let enter = |&(group, folder): &(usize, &RunFolder)| {
        if Overview::read(folder).state != RunState::Finished {
            return Ok(None);
        }
        let config = Config::from_stored(&Overview::config_text(folder)?)?;
        let agent = agents.trained(&folder.path, None, &config.game).map_err(|error| error.at(folder.name()))?;
        let agent = Arc::new(Stoppable::new(agent, go_on));
        Ok(Some(Entrant { group, config, agent, folder: folder.clone() }))
    };
    let entrants: Vec<Option<Entrant>> = runs.par_iter().map(enter).collect::<Result<_>>()?;
    if let Some(at) = entrants.iter().position(Option::is_none) {
        let count = entrants.iter().filter(|entrant| entrant.is_none()).count();
        tracing::warn!(
            "{count} of {} runs have not finished, such as {}, and are left out of the table",
            runs.len(),
            runs[at].1.name()
        );
    }
    Ok(entrants.into_iter().flatten().collect())
}

/// Each entrant's Elo among those of its game, with half its 95% interval over games.
fn rate(entrants: &[Entrant], terms: &Terms) -> Result<Vec<Option<(f64, f64)>>> {
    let mut order: Vec<usize> = (0..entrants.len()).collect();
    Rng::new(terms.seed).shuffle(&mut order);
    order.sort_by_key(|&at| entrants[at].config.game.name());
    let mut ratings = vec![None; entrants.len()];
    for peers in
        order.chunk_by(|&a, &b| entrants[a].config.game == entrants[b].config.game).filter(|peers| peers.len() > 1)
    {
        let pairs = pairs(peers.len(), &mut Rng::new(terms.seed));
        let play = |&pair: &[usize; 2]| {
            let [own, other] = pair.map(|at| &entrants[peers[at]]);
            let series =
                terms.series(&own.config.game, pairs.len(), terms.seed ^ (pair[0] * peers.len() + pair[1]) as u64);
            series.play(&*own.agent, &*other.agent).map(|result| Pairing::new(pair, &result))
        };
        let pairings: Vec<Pairing> = pairs.par_iter().map(play).collect::<Result<_>>()?;
        for (&at, rating) in peers.iter().zip(sparse_ratings(peers.len(), &pairings)) {
            ratings[at] = Some((rating.elo, rating.ci95[1] - rating.elo));
        }
    }
    Ok(ratings)
}

/// All pairs of a few, and otherwise rings in random orders, which link everyone by short paths.
fn pairs(count: usize, rng: &mut Rng) -> Vec<[usize; 2]> {
    if count <= 2 * CHALLENGES + 1 {
        return (0..count).flat_map(|a| (a + 1..count).map(move |b| [a, b])).collect();
    }
    let (mut order, mut pairs): (Vec<usize>, _) = ((0..count).collect(), Vec::new());
    for _ in 0..if count < MANY_TRIALS { CHALLENGES } else { FEW_CHALLENGES } {
        rng.shuffle(&mut order);
        pairs.extend((0..count).map(|at| [order[at], order[(at + 1) % count]]));
    }
    pairs
}
