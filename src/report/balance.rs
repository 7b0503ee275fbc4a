//! A game's balance as a whole: which players it is measured for, and its figure.

use std::path::{Path, PathBuf};

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::picture::{Drawn, FONT, Format, Picture, render};
use crate::arena::Balance;
use crate::roster::PRETRAINED;
use crate::runs::has_game_changed;
use crate::store::{pretrained, require_replaceable, write_output};
use crate::{AgentLoader, Game, Result};

/// Playouts take too long in a user's game whose random games are longer than this, on average.
const PLIES_FOR_PLAYOUTS: usize = 60;
const SAMPLED_GAMES: usize = 8;

const ROW: i32 = 38;
const LABELS: i32 = 330;
const BAR: i32 = 480;
const PLIES_BAR: i32 = 150;
const MAX_LABEL_CHARS: usize = 36;
const MAX_OPENINGS: usize = 8;
const FIRST: RGBColor = RGBColor(86, 180, 233);
const DRAWN: RGBColor = RGBColor(215, 215, 215);
const SECOND: RGBColor = RGBColor(230, 159, 0);

/// The players for which a game's balance is usually measured, the weakest first: scripted ones, and then the game's
/// newest run or shipped agent, alone and with a search.
pub fn usual_players(game: &Game, agents: &AgentLoader) -> Result<Vec<String>> {
    let mut names = vec!["random".to_owned(), "strategic:1.0".to_owned()];
    if game.is_built_in() {
        names.push("mcts:1000".to_owned());
    } else {
        let moves = game.random_moves(SAMPLED_GAMES * PLIES_FOR_PLAYOUTS)?;
        if moves.iter().filter(|one| one.begins_game).count() > SAMPLED_GAMES {
            names.push("mcts:100".to_owned());
        }
    }
    let mut newest = None;
    if let Some(run) = super::newest_run(&agents.runs, Some(game)) {
        if has_game_changed(&run, game)? {
            tracing::warn!("leaving out {}, since {game} has been edited since: train anew", run.path.display());
        } else {
            newest = Some(run.path.display().to_string());
        }
    }
    if let Some(trained) = newest.or(pretrained(game).ok().map(|_| PRETRAINED.to_owned())) {
        let searching = format!("search:100:{trained}");
        names.push(trained);
        // A search refuses a network that assumes other replies than the best.
        if agents.agent(&searching, game).is_ok() {
            names.push(searching);
        }
    }
    Ok(names)
}

/// The figure of some players' [`Balance`]s, and the file that it goes to.
pub struct BalanceFigure {
    game: Game,
    out: Option<PathBuf>,
    usual: PathBuf,
    format: Format,
}

impl BalanceFigure {
    /// Checks the path, before any game is played. Without one it is `balance-GAME.png`.
    pub fn new(game: &Game, out: Option<&Path>) -> Result<Self> {
        let name = game.name().replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
        let usual = PathBuf::from(format!("balance-{}.png", name.trim_end_matches('-')));
        if let Some(path) = out {
            require_replaceable(path, &[])?;
        }
        Ok(Self { game: game.clone(), out: out.map(Path::to_owned), format: Format::of(out.unwrap_or(&usual))?, usual })
    }

    /// Gives the file's path.
    pub fn write(&self, players: &[Balance]) -> Result<PathBuf> {
        let picture = BalancePicture { game: &self.game, players };
        write_output(self.out.as_deref(), &self.usual, &render(&picture, self.format, &[])?)
    }
}

/// A bar for each player, and below them the openings of the last one.
struct BalancePicture<'a> {
    game: &'a Game,
    players: &'a [Balance],
}

fn write<B: DrawingBackend>(area: &DrawingArea<B, Shift>, text: &str, at: (i32, i32), side: HPos) -> Drawn<B> {
    let style = (FONT, 20).into_font().color(&BLACK).pos(Pos::new(side, VPos::Center));
    area.draw_text(&text.replace(char::is_control, " "), &style, at)
}

/// Its end, which tells a run's path from another.
fn shortened(label: &str) -> String {
    let excess = label.chars().count().saturating_sub(MAX_LABEL_CHARS);
    if excess == 0 { label.to_owned() } else { format!("…{}", label.chars().skip(excess).collect::<String>()) }
}

fn x_of(share: f64) -> i32 {
    LABELS + (share * f64::from(BAR)).round() as i32
}

/// The row's label, and its score as a dot on the line of its interval.
fn draw_score<B: DrawingBackend>(
    area: &DrawingArea<B, Shift>,
    label: &str,
    y: i32,
    score: f64,
    [low, high]: [f64; 2],
) -> Drawn<B> {
    write(area, &shortened(label), (LABELS - 14, y), HPos::Right)?;
    area.draw(&PathElement::new([(x_of(0.5), y - ROW / 2), (x_of(0.5), y + ROW / 2)], BLACK.mix(0.4)))?;
    area.draw(&PathElement::new([(x_of(low), y), (x_of(high), y)], BLACK.stroke_width(2)))?;
    area.draw(&Circle::new((x_of(score), y), 5, BLACK.filled()))?;
    write(area, &format!("{:.0}%", 100.0 * score), (x_of(1.0) + 58, y), HPos::Right)
}

impl BalancePicture<'_> {
    fn openings(&self) -> usize {
        self.players.last().map_or(0, |player| player.openings.len().min(MAX_OPENINGS))
    }
}

impl Picture for BalancePicture<'_> {
    fn size(&self) -> (u32, u32) {
        ((LABELS + BAR + PLIES_BAR + 170) as u32, ROW as u32 * (self.players.len() + self.openings() + 5) as u32)
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>) -> Drawn<B> {
        area.fill(&WHITE)?;
        let title = format!(
            "{}: each player against itself. Dots are the first player's score, with its 95% interval.",
            self.game
        );
        write(area, &title, (20, ROW * 2 / 3), HPos::Left)?;
        let mut y = ROW * 7 / 4;
        for (share, colour, text) in
            [(0.0, FIRST, "first player wins"), (0.39, DRAWN, "drawn"), (0.61, SECOND, "second player wins")]
        {
            area.draw(&Rectangle::new([(x_of(share), y - 8), (x_of(share) + 16, y + 8)], colour.filled()))?;
            write(area, text, (x_of(share) + 22, y), HPos::Left)?;
        }
        let plies_left = x_of(1.0) + 90;
        write(area, "mean plies", (plies_left, y), HPos::Left)?;

        let longest = self.players.iter().map(|player| player.mean_plies).fold(1.0, f64::max);
        for player in self.players {
            y += ROW;
            let wins = player.first_player_score - player.draw_rate / 2.0;
            let not_lost = wins + player.draw_rate;
            for (from, to, colour) in [(0.0, wins, FIRST), (wins, not_lost, DRAWN), (not_lost, 1.0, SECOND)] {
                area.draw(&Rectangle::new([(x_of(from), y - 14), (x_of(to), y + 14)], colour.filled()))?;
            }
            draw_score(area, &player.agent, y, player.first_player_score, player.first_player_score_ci95)?;
            let end = plies_left + (f64::from(PLIES_BAR) * player.mean_plies / longest) as i32;
            area.draw(&Rectangle::new([(plies_left, y - 8), (end, y + 8)], BLACK.mix(0.45).filled()))?;
            write(area, &format!("{:.0}", player.mean_plies), (end + 8, y), HPos::Left)?;
        }

        let Some(last) = self.players.last() else { return area.present() };
        y += ROW * 3 / 2;
        write(
            area,
            &format!("First moves of {} with their scores, the most surely good first:", last.agent),
            (20, y),
            HPos::Left,
        )?;
        for opening in &last.openings[..self.openings()] {
            y += ROW;
            area.draw(&Rectangle::new([(x_of(0.0), y - 14), (x_of(1.0), y + 14)], BLACK.mix(0.06).filled()))?;
            draw_score(area, &opening.played, y, opening.score, opening.score_ci95)?;
            write(area, &format!("{} of {} games", opening.games, last.games), (plies_left, y), HPos::Left)?;
        }
        area.present()
    }
}
