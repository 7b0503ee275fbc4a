//! A comparison as a table: rows for the terminal, CSV and Markdown.

use std::collections::BTreeSet;

use super::comparison::{Comparison, Estimate, Variant};
use super::table::as_text;
use crate::{Error, Result};

const CSV_HEADER: &str =
    "variant,seeds,elo,elo_low,elo_high,opponent,score,score_low,score_high,difference,difference_low,difference_high";

fn shown(mean: f64, ci95: Option<[f64; 2]>, number: impl Fn(f64) -> String) -> String {
    ci95.map_or(number(mean), |[low, high]| format!("{} ({} to {})", number(mean), number(low), number(high)))
}

impl Comparison {
    /// A row for each variant and opponent.
    pub fn rows(&self) -> Vec<Vec<String>> {
        let mut rows =
            vec![["variant", "seeds", "Elo", "opponent", "score, %", "less the first's"].map(String::from).to_vec()];
        for Variant { variant, seeds, elo, ci95, scores, .. } in &self.variants {
            let elo = elo.map_or("-".to_owned(), |elo| shown(elo, *ci95, |elo| format!("{:+}", elo.round() as i64)));
            let mut start = vec![variant.clone(), seeds.len().to_string(), elo];
            for at in 0..scores.len().max(1) {
                let cells = scores.get(at).map_or(Default::default(), |score| {
                    let points = |one: Estimate| shown(one.mean, one.ci95, |share| format!("{:+.1}", 100.0 * share));
                    let percent = shown(score.score.mean, score.score.ci95, |share| format!("{:.1}", 100.0 * share));
                    [score.opponent.clone(), percent, score.difference.map(points).unwrap_or_default()]
                });
                rows.push([std::mem::replace(&mut start, vec![String::new(); 3]), cells.into()].concat());
            }
        }
        rows
    }

    pub fn method(&self) -> String {
        let plies: BTreeSet<usize> = self.variants.iter().filter_map(|variant| variant.opening_plies).collect();
        let plies: Vec<String> = plies.iter().map(usize::to_string).collect();
        let openings =
            if plies.is_empty() { String::new() } else { format!(" after {} opening plies", plies.join(" or ")) };
        format!(
            "Each best agent played {} new games against each opponent{openings}, a draw counting half. Elo is from the trials' \
             games against one another. Brackets hold the wider of the 95% intervals over games and over seeds; a score \
             needs two seeds for one.",
            self.games
        )
    }

    pub fn as_markdown(&self) -> String {
        let escape = |c: char| match c {
            '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '$' => format!("\\{c}"),
            c if c.is_control() => " ".to_owned(),
            c => c.to_string(),
        };
        let line = |row: &Vec<String>| {
            format!(
                "| {} |\n",
                row.iter().map(|cell| cell.chars().map(escape).collect()).collect::<Vec<String>>().join(" | ")
            )
        };
        let rows = self.rows();
        let body: String = rows[1..].iter().map(line).collect();
        format!("{}{}|\n{body}\n{}\n", line(&rows[0]), "|---".repeat(rows[0].len()), self.method())
    }

    /// Scores are shares, from 0 to 1.
    pub fn as_csv(&self) -> Result<Vec<u8>> {
        let numbers = |mean: Option<f64>, ci95: Option<[f64; 2]>| {
            [mean, ci95.map(|ends| ends[0]), ci95.map(|ends| ends[1])]
                .map(|value| value.map_or(String::new(), |value| (value as f32).to_string()))
        };
        let of = |estimate: Option<Estimate>| numbers(estimate.map(|one| one.mean), estimate.and_then(|one| one.ci95));
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(CSV_HEADER.split(',')).map_err(Error::failure)?;
        for Variant { variant, seeds, elo, ci95, scores, .. } in &self.variants {
            for score in (0..scores.len().max(1)).map(|at| scores.get(at)) {
                let start = [as_text(variant), seeds.len().to_string()].into_iter().chain(numbers(*elo, *ci95));
                let opponent = score.map_or(String::new(), |score| as_text(&score.opponent));
                let results =
                    of(score.map(|score| score.score)).into_iter().chain(of(score.and_then(|score| score.difference)));
                writer.write_record(start.chain([opponent]).chain(results)).map_err(Error::failure)?;
            }
        }
        writer.into_inner().map_err(Error::failure)
    }
}
