//! The crate's one error type.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{any::Any, fmt::Display, io, path::Path, sync::Arc};

/// A message may quote what it refuses, which may be of any length. A longer word or message loses its middle.
const MAX_WORD_CHARS: usize = 400;
const MAX_MESSAGE_CHARS: usize = 8000;

/// What went wrong, in words meant for the user.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    has_position: bool,
    payload: Option<Arc<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>>,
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

    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        let words = shortened(&message, MAX_MESSAGE_CHARS);
        let message = words.split_inclusive(char::is_whitespace).map(|word| shortened(word, MAX_WORD_CHARS)).collect();
        Self { kind, message, has_position: false, payload: None }
    }

    /// Lets a value of yours, such as the error that caused this one, travel with it through the library.
    pub fn with_payload(self, payload: impl Any + Send + Sync) -> Self {
        Self { payload: Some(Arc::new(AssertUnwindSafe(Box::new(payload)))), ..self }
    }

    /// What [`Self::with_payload`] was given, if it has this type.
    pub fn payload<T: Any>(&self) -> Option<&T> {
        self.payload.as_ref()?.0.downcast_ref()
    }

    /// Says that the message gives the position in which the error arose, so that the library adds none.
    pub fn with_position_given(self) -> Self {
        Self { has_position: true, ..self }
    }

    /// Runs `work`, and turns a panic in it into an error. A game's code has no other way to fail.
    #[inline]
    pub fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Self::from_panic(payload)))
    }

    /// Like [`Self::catch`], for work that cannot fail otherwise. It costs nothing until there is a panic.
    #[inline(always)]
    pub(crate) fn catch_value<T>(work: impl FnOnce() -> T) -> Result<T> {
        catch_unwind(AssertUnwindSafe(work)).map_err(Self::from_panic)
    }

    #[cold]
    fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        if let Some(error) = payload.downcast_ref::<Self>() {
            return error.clone();
        }
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let literal = payload.downcast_ref::<&str>().copied();
        Self::failure(format!("panic: {}", formatted.or(literal).unwrap_or("no message")))
    }

    /// Unwinds to the nearest [`Self::catch`], without the noise of a panic.
    pub fn raise(self) -> ! {
        resume_unwind(Box::new(self))
    }

    pub(crate) fn reading(path: &Path, cause: io::Error) -> Self {
        Self::input(format!("cannot read {}: {cause}", path.display()))
    }

    pub(crate) fn writing(path: &Path, cause: io::Error) -> Self {
        Self::failure(format!("cannot write {}: {cause}", path.display()))
    }

    /// Rewords the message to say in which position the error arose. The innermost caller knows that best.
    pub(crate) fn in_position(self, reword: impl FnOnce(&str) -> String) -> Self {
        if self.has_position { self } else { Self { has_position: true, ..self.reworded(reword) } }
    }

    fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { message: Self::new(self.kind, reword(&self.message)).message, ..self }
    }

    /// Puts `place` before the message.
    pub(crate) fn at(self, place: impl Display) -> Self {
        self.reworded(|message| format!("{place}: {message}"))
    }
}

fn shortened(text: &str, most_chars: usize) -> String {
    let head = text.char_indices().nth(most_chars / 4).map_or(0, |(at, _)| at);
    let tail = text.char_indices().nth_back(most_chars / 4).map_or(0, |(at, _)| at);
    if text.chars().nth(most_chars).is_some() {
        format!("{}…{}", &text[..head], &text[tail..])
    } else {
        text.to_owned()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_word_is_quoted_by_its_ends_and_the_cause_survives() {
        let message = Error::input(format!("`{}` is no cell", "é".repeat(1 << 20))).at("f:1").to_string();
        assert!(message.starts_with("f:1: `éé") && message.ends_with("é` is no cell") && message.len() < 1000);
    }
}
