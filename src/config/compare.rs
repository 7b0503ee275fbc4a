//! Whether two configs train the same weights, which decides what can be resumed and what reused.

use toml::{Table, Value};

use super::{Config, UserParts, requirements, tree};
use crate::rules::key_of;

impl Config {
    /// A line for each setting with an effect on the weights that `new` has otherwise.
    pub fn differences(&self, new: &Self) -> Vec<String> {
        if self.stage_names() != new.stage_names() {
            return vec![format!("the stages were [{}] and are now [{}]", self.stage_names(), new.stage_names())];
        }
        // Where only one of them ignores a key, the setting that makes it so differs too.
        let ignored = [self.ignored_keys(), new.ignored_keys()].concat();
        let mut lines = Vec::new();
        add_differences("", &self.table_without(&ignored), &new.table_without(&ignored), &mut lines);
        lines
    }

    /// For each stage, a hash that curricula share if they are the same up to its end.
    /// There are none where stages are never reused: with a parent, or in a user's game.
    pub fn prefix_keys(&self) -> Vec<u128> {
        if self.from.is_some() || !self.game.is_built_in() {
            return Vec::new();
        }
        let hash = |prefix: Self| key_of(&prefix.table_without(&prefix.ignored_keys()).to_string());
        (0..self.stages.len()).map(|index| hash(self.through(index))).collect()
    }

    fn stage_names(&self) -> String {
        self.stages.iter().map(|stage| stage.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// The keys that the weights do not depend on. A parent counts by its weights, not by its path.
    fn ignored_keys(&self) -> Vec<String> {
        let mut keys = vec!["smoke".to_owned(), "from".to_owned()];
        keys.extend(self.stages.iter().map(|stage| format!("stages.{}.output", stage.name)));
        let unread = requirements::unmet(self, &UserParts::default()).into_iter().filter(|unmet| !unmet.is_still_read);
        keys.extend(unread.map(|unmet| unmet.key));
        keys
    }

    fn table_without(&self, keys: &[String]) -> Table {
        let mut table = self.to_table();
        for key in keys {
            tree::remove(&mut table, &key.split('.').collect::<Vec<_>>());
        }
        table
    }
}

fn add_differences(path: &str, old: &Table, new: &Table, lines: &mut Vec<String>) {
    let show = |value: Option<&Value>| value.map_or("unset".to_owned(), Value::to_string);
    let added = new.keys().filter(|name| !old.contains_key(*name));
    for name in old.keys().chain(added) {
        let key = tree::join(path, name);
        match (old.get(name), new.get(name)) {
            (Some(Value::Table(old)), Some(Value::Table(new))) => add_differences(&key, old, new, lines),
            (old, new) if old != new => lines.push(format!("{key} was {} and is now {}", show(old), show(new))),
            _ => {}
        }
    }
}
