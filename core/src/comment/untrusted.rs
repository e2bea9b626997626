//! Other people's text, made safe for each place that we write it to.

use pulldown_cmark::{CodeBlockKind, Event, Tag};

use crate::diagnostic::drives_a_terminal;
use crate::text::single_spaced;
use crate::{links, markdown};

/// A zero-width space. A reader does not see it, but it splits whatever GitHub would have acted on. An escape would
/// not do: GitHub looks for mentions after it has read the Markdown.
const BREAK: char = '\u{200b}';

/// A block quote. Its Markdown still renders, so prose wraps and a document reads as one, but it holds no HTML,
/// mention, image, link definition or closing keyword. Fenced code is left as it was, so that it can be copied.
/// Put a blank line after it.
pub fn quote(untrusted: &str) -> String {
    let text = printable(untrusted);
    let text = text.trim_end().trim_start_matches('\n');
    let quoted = |line: &str| if line.is_empty() { ">\n".to_owned() } else { format!("> {line}\n") };
    let defused: String = defuse(text).split('\n').map(quoted).collect();

    // Code is looked for after defusing, because HTML changes where a fence begins and ends.
    let mut fences = markdown::events(&defused)
        .filter(|(event, _, depth)| {
            *depth == 1 && matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))))
        })
        .map(|(_, range, _)| range)
        .peekable();
    let (mut block, mut at) = (String::with_capacity(defused.len()), 0);
    for (safe, original) in defused.split_inclusive('\n').zip(text.split('\n')) {
        while fences.next_if(|fence| fence.end <= at).is_some() {}
        if fences.peek().is_some_and(|fence| fence.start < at) && !original.contains("<!-- the-loop") {
            block.push_str(&quoted(original));
        } else {
            block.push_str(safe);
        }
        at += safe.len();
    }
    block.pop();
    block
}

/// One line that renders as exactly its text, in a sentence, a list, a link's label or a table cell.
/// It is escaped already, so it does not go between backticks.
pub fn inline(untrusted: &str) -> String {
    let line: Vec<char> = defuse(&one_line(untrusted)).chars().collect();
    let digits = line.iter().take_while(|c| c.is_ascii_digit()).count();
    let is_word = |at: usize| line.get(at).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::with_capacity(line.len());
    for (at, &c) in line.iter().enumerate() {
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '>' | '|' | '~' | '$' => true,
            '_' => at == 0 || !is_word(at - 1) || !is_word(at + 1),
            '#' | '-' | '+' | '=' => at == 0,
            '.' | ')' => at > 0 && at == digits && !is_word(at + 1),
            _ => false,
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// One line for the title of a pull request or a commit. No Markdown is read there, but a merge would close the
/// issues that it says it fixes.
pub fn headline(untrusted: &str) -> String {
    let line = one_line(untrusted);
    let mut keywords = links::closing_phrases(&line).map(|(at, _)| at).peekable();
    line.char_indices().flat_map(|(at, c)| [Some(c), keywords.next_if_eq(&at).map(|_| BREAK)]).flatten().collect()
}

/// A line of our own Markdown where nothing renders it, with what [`inline`] did undone. Code keeps its backticks.
pub fn plain(line: &str) -> String {
    let text = |(event, ..): (Event, _, _)| match event {
        Event::Text(text) => text.replace(BREAK, ""),
        Event::Code(code) => format!("`{code}`"),
        Event::SoftBreak | Event::HardBreak => " ".into(),
        _ => String::new(),
    };
    markdown::events(line).map(text).collect()
}

/// The text as it is, in a fence that nothing in it can close.
pub fn fenced(untrusted: &str) -> String {
    let text = printable(untrusted);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text.trim_end_matches('\n'))
}

/// Text for a Slack message. Other services that take Slack's format act on a bare `@channel`, so that is split too.
pub fn slack(untrusted: &str) -> String {
    let escaped = printable(untrusted).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    escaped.replace('@', &format!("@{BREAK}"))
}

fn one_line(text: &str) -> String {
    single_spaced(&printable(text))
}

/// Clean text in which the characters that drive a terminal or reorder a line show as `�`.
fn printable(text: &str) -> String {
    markdown::clean(text).replace(|c| drives_a_terminal(c) && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// Splits each mention, tag, entity, image, link definition and closing keyword. Lines stay as they are.
fn defuse(text: &str) -> String {
    let mut keywords = links::closing_phrases(text).map(|(at, _)| at).peekable();
    let mut defused = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        defused.push(c);
        let rest = &text[at + c.len_utf8()..];
        let splits = match c {
            '@' | '<' => true,
            '&' => rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#').starts_with(';'),
            '!' => rest.starts_with('['),
            ']' => rest.starts_with(':'),
            _ => keywords.next_if_eq(&at).is_some(),
        };
        if splits {
            defused.push(BREAK);
        }
    }
    defused
}
