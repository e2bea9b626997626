//! Reading YAML. This is the only module that touches a YAML parser.
//!
//! Parse a [`Document`], walk it from [`Document::root`], then call [`Document::finish`]. A getter that meets the wrong
//! thing records a finding and returns `None`, so a reader just carries on and one run reports every mistake.
//!
//! ```text
//! let document = Document::parse("team.yaml", text)?;
//! let team = document.root().mapping(&["name", "size"]);
//! let name = team.and_then(|team| team.required("name")?.text());
//! let size = team.and_then(|team| team.optional("size")?.integer(1..=50)).unwrap_or(5);
//! let diagnostics = document.finish();
//! ```

mod field;
mod locate;
mod parse;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};

pub use field::{Field, Mapping};
pub use parse::MAX_BYTES;

use crate::diagnostic::{Diagnostic, listed, nearest, one_line, quoted};

/// More than anyone reads. It also bounds the search for likely fixes.
pub const MAX_FINDINGS: usize = 200;

const NO_BREAK_SPACE: &str = "replace the no-break space (U+00A0) with an ordinary one";

/// A value's number in its document, counting keys and expanded aliases in the order they are written.
/// It stays valid for any later parse of the same text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(usize);

#[derive(Debug)]
enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Box<str>),
    List(Vec<Place>),
    /// Keys are `Text`, distinct, and include those merged in by `<<`.
    Mapping(Vec<(Place, Place)>),
}

/// How a value hangs in its parent.
#[derive(Clone, Copy, Debug)]
enum Step {
    Root,
    Item {
        list: Place,
        index: usize,
    },
    /// Both the key and its value.
    Entry {
        mapping: Place,
        key: Place,
    },
}

#[derive(Debug)]
pub struct Document {
    file: String,
    text: String,
    values: Vec<(Step, Value)>,
    findings: RefCell<Vec<(Place, Diagnostic)>>,
    errors: Cell<usize>,
}

impl Document {
    /// `file` is only the name that diagnostics show. An empty text is a document whose root is null.
    pub fn parse(file: &str, text: &str) -> Result<Self, Vec<Diagnostic>> {
        parse::document(file, text).map_err(|refusal| vec![*refusal])
    }

    pub fn root(&self) -> Field<'_> {
        self.at(Place(0))
    }

    /// The way back to a value that an earlier stage remembered with [`Field::place`].
    pub fn at(&self, place: Place) -> Field<'_> {
        Field::new(self, if place.0 < self.values.len() { place } else { Place(0) })
    }

    /// How many errors have been found so far. Comparing two counts tells whether a part was read cleanly.
    pub fn error_count(&self) -> usize {
        self.errors.get()
    }

    /// Errors and warnings in the order of the file. Lines and columns are only worked out if there are any.
    pub fn finish(self) -> Vec<Diagnostic> {
        let findings = self.findings.into_inner();
        let left_out = self.errors.get() - findings.iter().filter(|(_, found)| found.is_error()).count();
        let mut diagnostics = locate::all(&self.text, findings);
        // It looks like a space, but makes one text of a key and its value.
        for found in diagnostics.iter_mut().filter(|found| found.is_error() && found.message.contains(":\u{a0}")) {
            found.help = Some(NO_BREAK_SPACE.into());
        }
        diagnostics.sort_by(|a, b| a.location.cmp(&b.location));
        diagnostics.dedup();
        if left_out > 0 {
            diagnostics.push(Diagnostic::error("too-many-mistakes", &self.file, format!("{left_out} more not shown")));
        }
        diagnostics
    }

    fn record(&self, place: Place, diagnostic: Diagnostic) -> Finding<'_> {
        self.errors.set(self.errors.get() + usize::from(diagnostic.is_error()));
        let mut findings = self.findings.borrow_mut();
        // Warnings never take an error's place.
        let has_room =
            if diagnostic.is_error() { self.errors.get() <= MAX_FINDINGS } else { findings.len() < MAX_FINDINGS };
        let index = has_room.then_some(findings.len());
        if index.is_some() {
            findings.push((place, diagnostic));
        }
        Finding { document: self, index }
    }
}

/// A finding that has been recorded, and can still be given its likely fix.
pub struct Finding<'a> {
    document: &'a Document,
    index: Option<usize>,
}

impl Finding<'_> {
    pub fn help(self, help: impl AsRef<str>) {
        if let Some(index) = self.index {
            self.document.findings.borrow_mut()[index].1.help = Some(one_line(help.as_ref()));
        }
    }

    /// Helps with the candidate nearest to `word`, or else with all of them.
    pub fn suggest<'c>(self, word: &str, candidates: impl IntoIterator<Item = &'c str>) {
        if self.index.is_none() {
            return;
        }
        let candidates: Vec<_> = candidates.into_iter().collect();
        match nearest(word, candidates.iter().copied()) {
            Some(near) => self.help(did_you_mean(near)),
            None if candidates.is_empty() => {}
            None => self.help(format!("expected one of {}", listed(candidates))),
        }
    }
}

fn did_you_mean(word: &str) -> String {
    format!("did you mean {}?", quoted(word))
}
