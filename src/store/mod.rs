//! What is kept on disk. `docs/runs.md` describes the format.

mod atomic;
mod container;
mod outputs;
mod pretrained;
mod run_folder;
mod saved_agent;
pub mod upgrade;

pub use atomic::{link_atomically, make_folder_of, unless_unsupported, write_atomically};
pub use container::Container;
pub use outputs::{first_free_name, require_replaceable, write_output, write_unnamed};
pub use pretrained::{has_pretrained, pretrained};
pub use run_folder::RunFolder;
pub use saved_agent::SavedAgent;
