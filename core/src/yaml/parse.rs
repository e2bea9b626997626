//! Text to values, within limits.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, Visitor};

use super::{Document, NO_BREAK_SPACE, Place, Step, Value};
use crate::diagnostic::{Diagnostic, Location, quoted};

pub const MAX_BYTES: usize = 2 << 20;
const MAX_DEPTH: usize = 64;
/// Keys and values, with aliases expanded.
const MAX_VALUES: usize = 400_000;
const MAX_EXPANDED_BYTES: usize = 4 * MAX_BYTES;

pub(super) fn document(file: &str, text: &str) -> Result<Document, Box<Diagnostic>> {
    if text.len() > MAX_BYTES {
        let message = format!("the file is larger than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(Diagnostic::error("too-large", file, message).into());
    }
    let text = tidied(text);
    if is_bracket_flood(&text) {
        return Err(Limit::Depth.refusal(file).into());
    }
    let mut tree = Tree::default();
    let seed = Seed { tree: &mut tree, step: Step::Root, depth: 0 };
    if let Err(error) = seed.deserialize(serde_yaml::Deserializer::from_str(&text)) {
        let refusal = tree.exceeded.map_or_else(|| syntax_error(file, &error), |limit| limit.refusal(file));
        let location = error.location().map(|at| Location::point(&text, at.line(), at.column()));
        let help = refusal.help.clone().or_else(|| Some(slip(&text, error.location()?.line())?.into()));
        return Err(Diagnostic { location, help, ..refusal }.into());
    }
    let mut document =
        Document { file: file.into(), text, values: tree.values, findings: <_>::default(), errors: 0.into() };
    // Backwards, so that a mapping is settled before the one that merges it.
    for index in (0..document.values.len()).rev() {
        if let Value::Mapping(written) = &document.values[index].1 {
            document.values[index].1 = Value::Mapping(settled(&document, written));
        }
    }
    Ok(document)
}

/// Drops what an editor adds unseen: a byte-order mark, carriage returns and trailing blanks. No position changes.
fn tidied(text: &str) -> String {
    let mut tidy = String::with_capacity(text.len() + 1);
    for line in text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.trim_end_matches('\r').split('\r')) {
        tidy.push_str(line.trim_end_matches([' ', '\t']));
        tidy.push('\n');
    }
    tidy
}

/// The parser scans the whole text before any depth limit applies, and is slow over a long run of open brackets.
fn is_bracket_flood(text: &str) -> bool {
    let mut open = 0_usize;
    text.bytes().any(|byte| {
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
        open > 2000
    })
}

fn syntax_error(file: &str, error: &serde_yaml::Error) -> Diagnostic {
    let detail = error.to_string();
    if detail.contains("more than one document") {
        return Diagnostic::error("invalid-yaml", file, "the file holds more than one YAML document")
            .with_help("remove the `---` line between them");
    }
    if detail.contains("repetition limit") {
        return Limit::Expansion.refusal(file);
    }
    let detail: String = detail.chars().take(300).collect();
    Diagnostic::error("invalid-yaml", file, format!("not valid YAML: {detail}"))
}

/// The usual causes of a syntax error, which the parser does not name. It may notice one a line late.
fn slip(text: &str, line: usize) -> Option<&'static str> {
    let cause = |line: &str| {
        let content = line.trim_start_matches([' ', '-']);
        if content.starts_with('\t') {
            Some("indent with spaces, not tabs")
        } else if content.starts_with("```") {
            Some("remove the Markdown fence")
        } else if content.contains('\u{a0}') {
            Some(NO_BREAK_SPACE)
        } else if content.matches(": ").count() > 1 && !content.contains(['{', '"', '\'']) {
            Some("put text that has `: ` in quotes")
        } else {
            None
        }
    };
    let is_filled = |line: &&str| !line.is_empty() && !line.trim_start().starts_with('#');
    let so_far: Vec<_> = text.lines().take(line).filter(is_filled).collect();
    so_far.into_iter().rev().take(2).find_map(cause)
}

/// A mapping's entries with `<<` merged in. A key that is written out beats a merged one.
fn settled(document: &Document, written: &[(Place, Place)]) -> Vec<(Place, Place)> {
    let name = |key: Place| document.at(key).as_text().unwrap_or_default();
    let (mut seen, mut entries, mut merged) = (BTreeSet::new(), Vec::with_capacity(written.len()), None);
    for &(key, value) in written {
        if !seen.insert(name(key)) {
            let key = document.at(key);
            key.error("duplicate-key", format!("{} is written twice", quoted(&key.path()))).help("keep one of the two");
        } else if name(key) == "<<" {
            merged = Some(value);
        } else {
            entries.push((key, value));
        }
    }
    let sources = match merged.map(|place| &document.values[place.0].1) {
        Some(Value::List(sources)) => sources.as_slice(),
        _ => merged.as_slice(),
    };
    for &source in sources {
        match &document.values[source.0].1 {
            Value::Mapping(more) => entries.extend(more.iter().filter(|(key, _)| seen.insert(name(*key)))),
            _ => document.at(source).error("wrong-type", "`<<` merges mappings only").help("write `<<: *anchor`"),
        }
    }
    entries
}

#[derive(Clone, Copy)]
enum Limit {
    Depth,
    Expansion,
}

impl Limit {
    fn refusal(self, file: &str) -> Diagnostic {
        match self {
            Self::Depth => Diagnostic::error("too-deep", file, format!("nested more than {MAX_DEPTH} levels deep")),
            Self::Expansion => {
                let size = MAX_EXPANDED_BYTES >> 20;
                let message = format!("with aliases expanded, the file passes {MAX_VALUES} values or {size} MiB");
                Diagnostic::error("too-large", file, message)
            }
        }
    }
}

#[derive(Default)]
struct Tree {
    values: Vec<(Step, Value)>,
    text_bytes: usize,
    exceeded: Option<Limit>,
}

/// Appends one value, and all that it holds, to the tree.
struct Seed<'a> {
    tree: &'a mut Tree,
    step: Step,
    depth: usize,
}

impl Seed<'_> {
    fn push<E: de::Error>(&mut self, value: Value) -> Result<Place, E> {
        let place = Place(self.tree.values.len());
        let is_key = matches!(self.step, Step::Entry { key, .. } if key == place);
        let value = match value {
            Value::Bool(key) if is_key => Value::Text(key.to_string().into()),
            Value::Integer(key) if is_key => Value::Text(key.to_string().into()),
            Value::Float(key) if is_key => Value::Text(key.to_string().into()),
            Value::Null | Value::List(_) | Value::Mapping(_) if is_key => return Err(E::custom("a key must be text")),
            value => value,
        };
        if let Value::Text(text) = &value {
            self.tree.text_bytes += text.len();
        }
        if self.depth > MAX_DEPTH {
            self.tree.exceeded = Some(Limit::Depth);
        } else if place.0 >= MAX_VALUES || self.tree.text_bytes > MAX_EXPANDED_BYTES {
            self.tree.exceeded = Some(Limit::Expansion);
        } else {
            self.tree.values.push((self.step, value));
            return Ok(place);
        }
        Err(E::custom("over the limit"))
    }

    fn child(&mut self, step: Step) -> Seed<'_> {
        Seed { tree: self.tree, step, depth: self.depth + 1 }
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Place;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Place, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Place;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value of ordinary size")
    }

    fn visit_unit<E: de::Error>(mut self) -> Result<Place, E> {
        self.push(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Place, E> {
        self.visit_unit()
    }

    fn visit_bool<E: de::Error>(mut self, value: bool) -> Result<Place, E> {
        self.push(Value::Bool(value))
    }

    fn visit_i64<E: de::Error>(mut self, value: i64) -> Result<Place, E> {
        self.push(Value::Integer(value))
    }

    fn visit_u64<E: de::Error>(mut self, value: u64) -> Result<Place, E> {
        self.push(value.try_into().map_or(Value::Float(value as f64), Value::Integer))
    }

    fn visit_f64<E: de::Error>(mut self, value: f64) -> Result<Place, E> {
        self.push(Value::Float(value))
    }

    fn visit_str<E: de::Error>(mut self, value: &str) -> Result<Place, E> {
        self.push(Value::Text(value.into()))
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, _tagged: A) -> Result<Place, A::Error> {
        Err(de::Error::custom("tags are not supported; quote text that starts with `!`"))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut access: A) -> Result<Place, A::Error> {
        let (list, mut items) = (self.push(Value::List(Vec::new()))?, Vec::new());
        while let Some(item) = access.next_element_seed(self.child(Step::Item { list, index: items.len() }))? {
            items.push(item);
        }
        self.tree.values[list.0].1 = Value::List(items);
        Ok(list)
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut access: A) -> Result<Place, A::Error> {
        let (mapping, mut entries) = (self.push(Value::Mapping(Vec::new()))?, Vec::new());
        loop {
            let step = Step::Entry { mapping, key: Place(self.tree.values.len()) };
            let Some(key) = access.next_key_seed(self.child(step))? else { break };
            entries.push((key, access.next_value_seed(self.child(step))?));
        }
        self.tree.values[mapping.0].1 = Value::Mapping(entries);
        Ok(mapping)
    }
}
