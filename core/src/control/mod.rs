//! Commands typed in comments: which there are, and how a comment is searched for them.

mod command;
mod lines;
mod parse;
mod record;
mod suggest;
#[cfg(test)]
mod tests;
mod trie;
mod vocabulary;

pub use command::{CLI_VERBS, Command, PREFIX, is_reserved};
pub use parse::Parsed;
pub use record::ControlRecord;
pub use trie::fold_keyword;
pub use vocabulary::{Vocabulary, Word};
