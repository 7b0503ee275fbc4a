//! What groups of seeds come to in new games: against fixed opponents, and against one another.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::overview::RunState;
use super::{Group, Overview};
use crate::arena::{Match, Pairing, mean_and_margin, sparse_ratings};
use crate::config::Config;
use crate::store::RunFolder;
use crate::{Agent, AgentLoader, Error, Game, Result, Rng};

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
    /// From the first variant. There is none for that one.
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
    pub scores: Vec<Score>,
}

pub struct Comparison {
    pub variants: Vec<Variant>,
    pub games: usize,
}

struct Entrant {
    group: usize,
    config: Config,
    agent: Arc<dyn Agent>,
    folder: RunFolder,
}

impl Estimate {
    fn new(mean: f64, margin: Option<f64>) -> Self {
        Self { mean, ci95: margin.map(|margin| [mean - margin, mean + margin]) }
    }

    fn of(values: &[f64]) -> Self {
        let (mean, margin) = mean_and_margin(values);
        Self::new(mean, margin)
    }

    /// Seed by seed where both have the same seeds, since those may share stages. Otherwise the margins add as variances do.
    fn of_difference([own, first]: [&[(u64, f64)]; 2]) -> Self {
        if own.iter().map(|run| run.0).eq(first.iter().map(|run| run.0)) {
            return Self::of(&own.iter().zip(first).map(|(own, first)| own.1 - first.1).collect::<Vec<_>>());
        }
        let [own, first] = [own, first].map(|runs| mean_and_margin(&runs.iter().map(|run| run.1).collect::<Vec<_>>()));
        Self::new(own.0 - first.0, own.1.zip(first.1).map(|(own, first)| own.hypot(first)))
    }
}

impl Terms {
    fn series(&self, game: &Game, matches: usize, seed: u64) -> (Match, usize) {
        let games = self
            .games
            .unwrap_or((TOTAL_GAMES / matches.max(1)).clamp(GAMES_A_MATCH[0], GAMES_A_MATCH[1]).next_multiple_of(2));
        let mut series = Match::new(game).games(games).seed(seed);
        if let Some(plies) = self.opening_plies {
            series = series.opening_plies(plies);
        }
        (series.with_some_opening(), games)
    }
}

impl Comparison {
    /// Runs that have not finished are left out, with a warning.
    pub fn play(groups: &[Group], terms: &Terms, agents: &AgentLoader) -> Result<Self> {
        let entrants = entrants(groups, agents)?;
        let first = &entrants.first().ok_or_else(|| Error::input("none of these runs has finished"))?.config;
        let usual = || first.last_stage().evaluation.opponents.clone();
        let opponents = if terms.opponents.is_empty() { usual() } else { terms.opponents.clone() };
        let matches = entrants.len() * opponents.len();
        let score = |Entrant { config, agent, folder, .. }: &Entrant| {
            // Each seed has games of its own, so that the intervals take in their luck too.
            let (series, _) = terms.series(&config.game, matches, Rng::new(terms.seed).seed() ^ config.seed);
            let against = |name: &String| series.play(&**agent, &*agents.resuming(folder).agent(name, &config.game)?);
            opponents.iter().map(|name| Ok(against(name)?.total().score())).collect::<Result<Vec<f64>>>()
        };
        let scores: Vec<Vec<f64>> = entrants.par_iter().map(score).collect::<Result<_>>()?;
        let ratings = rate(&entrants, terms)?;
        let mut members = vec![Vec::new(); groups.len()];
        entrants.iter().enumerate().for_each(|(at, entrant)| members[entrant.group].push(at));
        let variant = |(index, (group, own)): (usize, (&Group, &Vec<usize>))| {
            let against = |(column, opponent): (usize, &String)| {
                let of = |runs: &[usize]| {
                    runs.iter().map(|&at| (entrants[at].config.seed, scores[at][column])).collect::<Vec<_>>()
                };
                let difference = (index > 0 && !members[0].is_empty())
                    .then(|| Estimate::of_difference([&of(own), &of(&members[0])]));
                let mut score = Estimate::of(&own.iter().map(|&at| scores[at][column]).collect::<Vec<_>>());
                score.ci95 = score.ci95.map(|ends| ends.map(|end| end.clamp(0.0, 1.0)));
                Score { opponent: opponent.clone(), score, difference }
            };
            let rated: Vec<(f64, f64)> = own.iter().filter_map(|&at| ratings[at]).collect();
            let elo = (!rated.is_empty()).then(|| {
                let (mean, over_seeds) = mean_and_margin(&rated.iter().map(|rating| rating.0).collect::<Vec<_>>());
                let over_games = rated.iter().map(|rating| rating.1.powi(2)).sum::<f64>().sqrt() / rated.len() as f64;
                Estimate::new(mean, Some(over_seeds.unwrap_or(0.0).max(over_games)))
            });
            Variant {
                variant: group.name.clone(),
                seeds: own.iter().map(|&at| entrants[at].config.seed).collect(),
                elo: elo.map(|elo| elo.mean),
                ci95: elo.and_then(|elo| elo.ci95),
                scores: opponents.iter().enumerate().filter(|_| !own.is_empty()).map(against).collect(),
            }
        };
        Ok(Self {
            variants: groups.iter().zip(&members).enumerate().map(variant).collect(),
            games: terms.series(&first.game, matches, 0).1,
        })
    }
}

fn entrants(groups: &[Group], agents: &AgentLoader) -> Result<Vec<Entrant>> {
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
        let agent = agents.trained(&folder.path, None, &config.game)?;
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
            let (series, _) =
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
