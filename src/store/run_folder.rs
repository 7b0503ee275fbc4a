//! Where the files of a run are.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::text::hexadecimal;
use crate::{Error, Result};

const LOCK_RETRIES: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct RunFolder {
    pub path: PathBuf,
}

impl RunFolder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// The runs in `runs`, the most recently saved first.
    pub fn all(runs: &Path) -> Vec<Self> {
        let folders = fs::read_dir(runs).into_iter().flatten().flatten().map(|entry| Self::new(entry.path()));
        let mut dated: Vec<_> =
            folders.filter_map(|folder| Some((folder.latest().metadata().ok()?.modified().ok()?, folder))).collect();
        dated.sort_by(|a, b| b.0.cmp(&a.0).then_with(|| a.1.path.cmp(&b.1.path)));
        dated.into_iter().map(|(_, folder)| folder).collect()
    }

    pub fn name(&self) -> String {
        let real = self.path.file_name().is_none().then(|| self.path.canonicalize().ok()).flatten();
        real.as_ref().unwrap_or(&self.path).file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn lock_file(&self) -> PathBuf {
        self.path.join("lock")
    }

    /// Whether a trainer is at work here.
    pub fn is_locked(&self) -> bool {
        File::open(self.lock_file()).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn config(&self) -> PathBuf {
        self.path.join("config.toml")
    }

    pub fn metrics(&self) -> PathBuf {
        self.path.join("metrics.jsonl")
    }

    pub fn latest(&self) -> PathBuf {
        self.path.join("latest.ckpt")
    }

    /// The checkpoint before the latest.
    pub fn previous(&self) -> PathBuf {
        self.path.join("previous.ckpt")
    }

    pub fn best(&self) -> PathBuf {
        self.path.join("best.ckpt")
    }

    /// Whether training has begun here.
    pub fn has_checkpoint(&self) -> bool {
        self.latest().exists() || self.previous().exists()
    }

    /// The run's copy of an opponent that its config names by this path.
    pub fn opponent(&self, path: &Path) -> PathBuf {
        let hash = Sha256::digest(path.to_string_lossy().as_bytes());
        let name = hexadecimal(&hash[..8]);
        self.path.join("opponents").join(name + ".ckpt")
    }

    /// The final state of a stage.
    pub fn stage(&self, name: &str) -> PathBuf {
        self.stages().join(format!("{name}.ckpt"))
    }

    pub fn stages(&self) -> PathBuf {
        self.path.join("stages")
    }

    /// The run that keeps a file of its own at `path`, or may come to.
    pub fn that_owns(path: &Path) -> Option<Self> {
        let parent = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
        let path = parent.join(path.file_name()?);
        let is_in_a_subfolder = parent.ends_with("stages") || parent.ends_with("opponents");
        let run = Self::new(if is_in_a_subfolder { parent.parent()? } else { &parent });
        let files = [run.config(), run.metrics(), run.latest(), run.previous(), run.best(), run.lock_file()];
        let is_a_run = run.has_checkpoint() || run.metrics().exists();
        (is_a_run && (is_in_a_subfolder || files.contains(&path))).then_some(run)
    }

    /// Creates the folder and keeps other trainers out until the file is dropped.
    /// The system releases the lock when the process dies, so none goes stale.
    pub fn lock(&self) -> Result<File> {
        let path = self.lock_file();
        fs::create_dir_all(&self.path).map_err(|cause| Error::writing(&self.path, cause))?;
        let file = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(&path)
            .map_err(|cause| Error::writing(&path, cause))?;
        let mut attempt = file.try_lock();
        // `is_locked` holds the lock for an instant.
        for _ in 0..LOCK_RETRIES {
            if matches!(attempt, Err(TryLockError::WouldBlock)) {
                std::thread::sleep(Duration::from_millis(10));
                attempt = file.try_lock();
            }
        }
        match attempt {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => {
                Err(Error::input(format!("another trainer is training {}", self.path.display())))
            }
            Err(TryLockError::Error(cause)) => {
                tracing::warn!("cannot lock {} ({cause}), so nothing keeps a second trainer out", path.display());
                Ok(file)
            }
        }
    }

    /// Renames the folder to the first free `NAME.old-N`.
    pub fn move_aside(&self) -> Result<Self> {
        let mut names = (1..).map(|number| self.path.with_added_extension(format!("old-{number}")));
        let free = names.find(|path| !path.exists()).expect("there is no end to the numbers");
        fs::rename(&self.path, &free).map_err(|cause| Error::writing(&free, cause))?;
        Ok(Self::new(free))
    }
}
