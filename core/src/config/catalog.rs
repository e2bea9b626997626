//! The operator's graphs, and the words bound to them.

use std::collections::{BTreeMap, BTreeSet};

use super::formats::NAME;
use super::loops::{OUTER_LOOPS, PR_LOOP};
use super::shape::Setting;
use crate::control::{Command, PREFIX, Vocabulary, Word, fold_keyword, is_reserved};
use crate::diagnostic::{nearest, quoted};
use crate::text::single_spaced;
use crate::yaml::{Field, MAX_FINDINGS, Place};

const MAX_GRAPHS: usize = 2000;
const MAX_KEYWORD_CHARS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct DeclaredGraph {
    pub name: String,
    /// As written: absolute, under `~`, or relative to the config's folder.
    pub path: String,
    pub guest: bool,
    /// Where the config has its `path`.
    pub place: Place,
}

/// The names that a binding or an attachment may give.
pub struct LoopNames<'a>(BTreeSet<&'a str>);

impl LoopNames<'_> {
    /// Refuses a name that is neither a shipped outer loop nor declared.
    pub fn check(&self, name: &str, field: Field) {
        if self.0.contains(name) {
            return;
        }
        let message = format!("{} names {}, which is neither shipped nor declared", field.subject(), quoted(name));
        let is_worth_a_search = field.document().error_count() < MAX_FINDINGS;
        let finding = field.error("unknown-loop", message);
        match is_worth_a_search.then(|| nearest(name, self.0.iter().copied())).flatten() {
            Some(near) => finding.suggest(name, [near]),
            None => finding.help("declare it under `graphs`"),
        }
    }
}

pub fn graphs<'a>(list: &Setting<'a>) -> (Vec<DeclaredGraph>, LoopNames<'a>) {
    if list.items().len() > MAX_GRAPHS {
        list.field.error("too-large", format!("`graphs` has more than the limit of {MAX_GRAPHS} entries"));
    }
    let (mut graphs, mut names) = (Vec::new(), BTreeSet::from(OUTER_LOOPS));
    for entry in list.items() {
        let (field, path) = (entry.get("name").field, entry.get("path"));
        // A refused name still counts as declared, so that one mistake is reported once.
        let Some(name) = field.as_text().map(str::trim) else { continue };
        let is_new = names.insert(name);
        if name.starts_with("pdlc-") {
            let message = format!("{} cannot be {}: `pdlc-` is kept for shipped loops", field.subject(), quoted(name));
            field
                .error("reserved-name", message)
                .help("rename it; to replace a shipped loop, bind its command under `routing.control.commands`");
        } else if !is_new {
            field.error("duplicate-name", format!("{} declares {} a second time", field.subject(), quoted(name)));
        }
        graphs.extend(path.text().map(|text| DeclaredGraph {
            name: name.into(),
            path: text.into(),
            guest: entry.get("guest").read(),
            place: path.field.place(),
        }));
    }
    (graphs, LoopNames(names))
}

pub fn vocabulary(control: &Setting, loops: &LoopNames) -> Vocabulary {
    // Each word, and where its keyword is written if it is.
    let mut words: Vec<(Word, Option<Field>)> = Vec::new();
    for command in Command::ALL {
        let (name, written) = (command.as_str(), control.get("keywords").get(command.as_str()));
        let keyword =
            if written.is_written { written.text().map(single_spaced) } else { Some(format!("{PREFIX} {name}")) };
        let word = Word { name: name.into(), command, keyword, loop_name: String::new() };
        words.push((word, written.is_written.then_some(written.field)));
    }

    let mut bound = BTreeSet::new();
    for (name, binding) in control.get("commands").entries() {
        let (name, key, keyword) = (name.trim(), binding.field.key(), binding.get("keyword"));
        let loop_name = bound_loop(binding.get("graph"), loops);
        if !bound.insert(name) {
            key.error("duplicate-key", format!("`routing.control.commands` binds {} twice", quoted(name)));
        } else if !is_bindable(name, key) {
            continue;
        } else if let Some(index) = Command::ALL.iter().position(|command| command.as_str() == name) {
            words[index].0.loop_name = loop_name;
            if keyword.is_written {
                let message = format!("{} is for new words, and `{name}` is built in", keyword.field.subject());
                let help = format!("set `routing.control.keywords.{name}` instead");
                keyword.field.key().error("misplaced-key", message).help(help);
            }
        } else {
            let text = keyword.text().map_or_else(|| format!("{PREFIX} {name}"), single_spaced);
            if fold_keyword(&text).split_once(' ').is_some_and(|(first, rest)| first == PREFIX && is_reserved(rest)) {
                refuse_reserved(keyword.field, &text);
                continue;
            }
            let word = Word { name: name.into(), command: Command::Start, keyword: Some(text), loop_name };
            words.push((word, Some(keyword.field)));
        }
    }

    check_keywords(&words);
    let is_enabled: bool = control.get("enabled").read();
    let in_force = |(word, _): (Word, _)| Word { keyword: word.keyword.filter(|_| is_enabled), ..word };
    Vocabulary::new(words.into_iter().map(in_force).collect())
}

fn bound_loop(graph: &Setting, loops: &LoopNames) -> String {
    match graph.text() {
        Some(PR_LOOP) => {
            let message = format!("{} cannot be `{PR_LOOP}`, which only pull requests walk", graph.field.subject());
            graph.field.error("inner-loop", message);
        }
        Some(name) => loops.check(name, graph.field),
        None => {}
    }
    graph.text().unwrap_or_default().into()
}

fn is_bindable(word: &str, key: Field) -> bool {
    if !(NAME.accepts)(word) {
        key.error("bad-value", format!("the word of {} must be {}", key.subject(), NAME.expected))
            .help("what people type can be anything: set it as the word's `keyword`");
    } else if is_reserved(word) {
        refuse_reserved(key, &format!("{PREFIX} {word}"));
    } else if Command::named(word).is_some_and(|command| !command.is_spawn()) {
        key.error("not-bindable", format!("{} cannot be bound: `{word}` selects no loop", key.subject()))
            .help("bind `start`, `contribute`, `do`, `review` or a new word");
    } else {
        return true;
    }
    false
}

fn refuse_reserved(field: Field, keyword: &str) {
    let message = format!("{} is reserved: {} already means something else", field.subject(), quoted(keyword));
    field.error("reserved-word", message).help("choose another word");
}

/// Two words with one keyword would make every use of it ambiguous.
fn check_keywords(words: &[(Word, Option<Field>)]) {
    // Defaults first, so that the blame falls on something that is written.
    let (defaults, written): (Vec<_>, Vec<_>) = words.iter().partition(|(_, field)| field.is_none());
    let mut owners = BTreeMap::new();
    for (word, field) in defaults.into_iter().chain(written) {
        let Some(keyword) = &word.keyword else { continue };
        let owner = *owners.entry(fold_keyword(keyword)).or_insert(&word.name);
        let Some(field) = field else { continue };
        if keyword.chars().count() > MAX_KEYWORD_CHARS {
            let message = format!("{} makes a keyword of more than {MAX_KEYWORD_CHARS} characters", field.subject());
            field.error("too-large", message);
        } else if *owner != word.name {
            let message = format!("{} takes {}, the keyword of {}", field.subject(), quoted(keyword), quoted(owner));
            field
                .error("keyword-clash", message)
                .help("change one of the two; case and spacing do not tell them apart");
        }
    }
}
