//! Which loop an item walks. A stored name is only ever a key of the catalog, never a path,
//! and one that is not in the catalog today means the default loop.

use super::{Config, DeclaredGraph};
use crate::control::{Command, ControlRecord};

/// The default loop.
pub const WORK_ITEM_LOOP: &str = "pdlc-work-item-loop";
pub const CONTRIBUTION_LOOP: &str = "pdlc-contribution-loop";
pub const ADHOC_LOOP: &str = "pdlc-adhoc-loop";
pub const REVIEW_LOOP: &str = "pdlc-review-loop";
/// The inner loop of a pull request. No command selects it.
pub const PR_LOOP: &str = "pdlc-pr-loop";

/// The shipped loops that a command can select.
pub const OUTER_LOOPS: [&str; 4] = [WORK_ITEM_LOOP, CONTRIBUTION_LOOP, ADHOC_LOOP, REVIEW_LOOP];
pub const SHIPPED_LOOPS: [&str; 5] = [WORK_ITEM_LOOP, CONTRIBUTION_LOOP, ADHOC_LOOP, REVIEW_LOOP, PR_LOOP];

fn shipped_loop(command: Command) -> &'static str {
    match command {
        Command::Contribute => CONTRIBUTION_LOOP,
        Command::Do => ADHOC_LOOP,
        Command::Review => REVIEW_LOOP,
        _ => WORK_ITEM_LOOP,
    }
}

impl Config {
    pub fn declared(&self, name: &str) -> Option<&DeclaredGraph> {
        self.graphs.iter().find(|graph| graph.name == name)
    }

    /// The loop that a stored name stands for: itself if it is a shipped outer loop or is declared, else the default.
    pub fn resolve_loop(&self, stored: &str) -> &str {
        self.usable(stored).unwrap_or(WORK_ITEM_LOOP)
    }

    /// The loop for a new walk: the one that the last command pinned, else the one that command selects today.
    pub fn select_loop(&self, record: Option<&ControlRecord>) -> &str {
        let (command, pinned) = record
            .and_then(|record| Some((Command::named(&record.command)?, record.loop_name.as_str())))
            .unwrap_or((Command::Start, ""));
        self.usable(pinned)
            .or_else(|| self.usable(self.vocabulary.word(command.as_str())?.1))
            .unwrap_or(shipped_loop(command))
    }

    /// A guest works on somebody else's item, and commits none of its artifacts.
    pub fn is_guest(&self, name: &str) -> bool {
        matches!(name, CONTRIBUTION_LOOP | REVIEW_LOOP) || self.declared(name).is_some_and(|graph| graph.guest)
    }

    /// The keywords that select this loop.
    pub fn keywords_of(&self, loop_name: &str) -> Vec<&str> {
        let spawning = self.vocabulary.words().iter().filter(|word| word.command.is_spawn());
        spawning
            .filter(|word| match word.loop_name.as_str() {
                "" => shipped_loop(word.command) == loop_name,
                bound => bound == loop_name,
            })
            .filter_map(|word| word.keyword.as_deref())
            .collect()
    }

    fn usable(&self, name: &str) -> Option<&str> {
        OUTER_LOOPS.into_iter().find(|&shipped| shipped == name).or_else(|| Some(&self.declared(name)?.name))
    }
}
