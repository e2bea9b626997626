//! A comment as sentences, clauses and words. Phrases here are lower case, and have no apostrophes.

use std::iter::successors;

use crate::markdown::{self, remove_spans};

/// Words that may come before a verdict without changing it.
#[rustfmt::skip]
const LEAD_INS: &[&str] = &[
    "i", "this", "it", "its", "that", "is", "all", "the", "ok", "yes", "now", "overall", "otherwise", "everything",
    "design", "plan", "spec", "requirements", "pr",
];
#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "if", "once", "when", "after", "until", "unless", "provided", "assuming", "pending", "as long as", "subject to",
    "so long as", "as soon as", "on condition", "on the condition", "on one condition", "contingent on",
    "conditional on", "providing that", "modulo", "till", "before merging", "before you merge", "before we merge",
];
/// Words that may come before a condition without making it one for something else.
#[rustfmt::skip]
const BEFORE_CONDITIONS: &[&str] = &[
    "and", "but", "course", "ie", "is", "just", "not", "of", "only", "that", "thats", "this", "though", "well",
];
/// A line that ends in one of these was wrapped, as mail programs do: `This is not` / `approved`.
#[rustfmt::skip]
const UNFINISHED: &[&str] = &[
    "not", "never", "cannot", "cant", "wont", "dont", "doesnt", "isnt", "hasnt", "havent", "be", "been", "get", "to",
    "will", "would", "before",
];

const ENDS: [char; 3] = ['.', '!', '?'];

pub type Clause = Vec<String>;

pub struct Sentence {
    /// None is empty.
    pub clauses: Vec<Clause>,
    pub is_question: bool,
    /// It may be the rest of the line before, which had no full stop.
    pub runs_on: bool,
}

impl Sentence {
    pub fn has(&self, phrases: &[&str]) -> bool {
        self.clauses.iter().any(|clause| find(clause, phrases).is_some())
    }

    pub fn is_conditional(&self) -> bool {
        self.has(CONDITIONS)
    }

    /// Whether it has a condition that is no part of one of these phrases.
    pub fn has_condition_besides(&self, phrases: &[&str]) -> bool {
        self.clauses.iter().any(|clause| {
            let mut tails = successors(Some(&clause[..]), |rest| strip(rest, phrases).or(rest.get(1..)));
            tails.any(|rest| strip(rest, phrases).is_none() && strip(rest, CONDITIONS).is_some())
        })
    }

    /// As in `Only if CI passes.`, which can only be about what was said around it.
    pub fn opens_with_condition(&self) -> bool {
        let words = self.clauses.concat();
        condition(&words).is_some_and(|at| words[..at].iter().all(|it| BEFORE_CONDITIONS.contains(&it.as_str())))
    }
}

/// The words after the one of `phrases` that `words` begin with.
pub fn strip<'a>(words: &'a [String], phrases: &[&str]) -> Option<&'a [String]> {
    let first = words.first()?.as_str();
    phrases.iter().filter(|phrase| phrase.starts_with(first)).find_map(|phrase| {
        phrase.split(' ').try_fold(words, |rest, word| rest.split_first().filter(|it| it.0 == word).map(|it| it.1))
    })
}

/// Where the first of any of `phrases` begins.
pub fn find(words: &[String], phrases: &[&str]) -> Option<usize> {
    (0..words.len()).find(|at| strip(&words[*at..], phrases).is_some())
}

/// Where the first condition begins.
pub fn condition(words: &[String]) -> Option<usize> {
    find(words, CONDITIONS)
}

/// The words after a verdict, if only lead-in words come before it.
pub fn after_verdict<'a>(clause: &'a [String], verdicts: &[&str]) -> Option<&'a [String]> {
    let lead_ins = clause.iter().take_while(|word| LEAD_INS.contains(&word.as_str())).count();
    (0..=lead_ins).find_map(|at| strip(&clause[at..], verdicts))
}

/// What the writer says, leaving out whatever they only show, quote or strike out.
pub fn read(body: &str) -> Vec<Sentence> {
    let prose = remove_spans(&markdown::prose(body), "<blockquote", "</blockquote>");
    let is_said = |line: &str| !line.starts_with('>') && !is_unticked_task(line);
    let lines: Vec<_> = prose.lines().map(str::trim).map(|line| if is_said(line) { line } else { "" }).collect();
    let mut sentences: Vec<Sentence> = Vec::new();
    // A stray quotation mark must not reach into another paragraph and hide an objection there.
    for paragraph in lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty()) {
        let text = paragraph.join("\n").replace(['“', '”', '„'], "\"");
        let text = remove_spans(&remove_spans(&text, "~~", "~~"), "\"", "\"");
        let text = text.replace(['*', '_', '\'', '’', '‘'], "");
        let mut is_open = false;
        for line in unwrapped(&text).lines() {
            let (first, lower) = (sentences.len(), line.to_lowercase());
            let chunks: Vec<_> = lower.split_whitespace().collect();
            sentences.extend(chunks.split_inclusive(|chunk| chunk.ends_with(ENDS)).filter_map(sentence));
            if let Some(sentence) = sentences.get_mut(first) {
                sentence.runs_on = is_open && line.chars().find(|c| c.is_alphabetic()).is_some_and(char::is_lowercase);
            }
            is_open = !line.ends_with(ENDS);
        }
    }
    sentences
}

fn unwrapped(text: &str) -> String {
    let is_unfinished = |word: &str| UNFINISHED.iter().any(|it| it.eq_ignore_ascii_case(word));
    let ending = |line: &str| if line.split_whitespace().next_back().is_some_and(is_unfinished) { " " } else { "\n" };
    text.lines().flat_map(|line| [line.trim_end(), ending(line)]).collect()
}

fn is_unticked_task(line: &str) -> bool {
    let after_number = || line.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')']);
    line.strip_prefix(['-', '*', '+']).or_else(after_number).is_some_and(|rest| rest.trim_start().starts_with("[ ]"))
}

/// `chunks` are what whitespace separates. None if they hold no word.
fn sentence(chunks: &[&str]) -> Option<Sentence> {
    let is_dash = |chunk: &str| chunk.chars().all(|c| matches!(c, '-' | '–' | '—'));
    let text = chunks.iter().map(|chunk| if is_dash(chunk) { "," } else { chunk }).collect::<Vec<_>>().join(" ");
    let words = |clause: &str| -> Clause {
        let words = clause.split(|c: char| !c.is_alphanumeric() && c != '-');
        words.filter(|word| !is_dash(word)).map(String::from).collect()
    };
    let clauses: Vec<_> = text.split([',', ';', ':']).map(words).filter(|clause| !clause.is_empty()).collect();
    // `LGTM?!` and `(approved?)` are questions too.
    let is_question = text.chars().rev().take_while(|c| !c.is_alphanumeric()).any(|c| matches!(c, '?' | '？'));
    (!clauses.is_empty()).then_some(Sentence { clauses, is_question, runs_on: false })
}
