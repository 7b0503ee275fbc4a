//! The crate's one error type.

use std::{fmt::Display, io, path::Path};

/// What went wrong, in words meant for the user.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A name, move, setting or file that cannot be used.
    Input,
    /// Anything else, such as a full disk.
    Failure,
    /// An agent cannot go on. In a match, one that [plays whole games](crate::Agent::plays_whole_games) loses the game.
    Forfeit,
    /// The user asked to stop.
    Interrupted,
}

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error in what the user gave.
    pub fn input(message: impl Display) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    /// An error that is not the user's.
    pub fn failure(message: impl Display) -> Self {
        Self::new(ErrorKind::Failure, message)
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self { kind, message }
    }

    pub(crate) fn reading(path: &Path, cause: io::Error) -> Self {
        Self::input(format!("cannot read {}: {cause}", path.display()))
    }

    pub(crate) fn writing(path: &Path, cause: io::Error) -> Self {
        Self::failure(format!("cannot write {}: {cause}", path.display()))
    }

    /// Puts `place` before the message.
    pub(crate) fn at(self, place: impl Display) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }
}

/// Says that `name` is no known `noun`, and suggests the nearest that is.
pub(crate) fn unknown<'a>(noun: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let known: Vec<&str> = known.into_iter().collect();
    let nearest = known
        .iter()
        .map(|candidate| (strsim::jaro_winkler(name, candidate), candidate))
        .filter(|(likeness, candidate)| *likeness > 0.8 || strsim::osa_distance(name, candidate) == 1)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    Error::input(match nearest {
        Some((_, nearest)) => format!("unknown {noun} `{name}`; did you mean `{nearest}`?"),
        None => format!("unknown {noun} `{name}`; the choices are {}", known.join(", ")),
    })
}
