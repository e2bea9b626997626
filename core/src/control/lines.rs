//! As much Markdown as it takes to tell a command from a code sample.

use std::collections::HashMap;
use std::ops::Range;

use memchr::{memchr_iter, memchr2_iter};

/// The body from its first visible character, unless that line is an indented code block.
pub fn opening(body: &str) -> Option<&str> {
    let text = body.trim_start();
    let indent = body[..body.len() - text.len()].rsplit(['\n', '\r']).next()?;
    unindented(indent).map(|_| text)
}

/// None for a line indented far enough to be code.
fn unindented(line: &str) -> Option<&str> {
    let spaces = line.bytes().take(4).take_while(|&byte| byte == b' ').count();
    Some(&line[spaces..]).filter(|rest| spaces < 4 && !rest.starts_with('\t'))
}

/// Every line, with its offset. A CRLF gives an empty one too.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]).map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        (start, &text[start..end])
    })
}

/// What the lines read so far have left open.
#[derive(Clone, Copy, PartialEq)]
pub enum Block {
    Text,
    Fence { mark: u8, length: usize },
    HtmlComment,
}

impl Block {
    pub fn after(self, line: &str) -> Self {
        let start = unindented(line).unwrap_or_default();
        let run = |mark: u8| start.bytes().take_while(|&byte| byte == mark).count();
        match (self, start.bytes().next()) {
            (Self::Text, Some(mark @ (b'`' | b'~'))) => {
                let length = run(mark);
                let is_inline_code = mark == b'`' && start[length..].contains('`');
                if length >= 3 && !is_inline_code { Self::Fence { mark, length } } else { self }
            }
            (Self::Text, Some(b'<')) if start.starts_with("<!--") => Self::HtmlComment.after(line),
            (Self::Fence { mark, length }, _) if run(mark) >= length && start[run(mark)..].trim().is_empty() => {
                Self::Text
            }
            (Self::HtmlComment, _) if line.contains("-->") => Self::Text,
            _ => self,
        }
    }
}

/// The inline code of a line, in order. A run of backticks is closed by the next run of the same length;
/// without one it is plain text.
pub fn code_spans(line: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in memchr_iter(b'`', line.as_bytes()) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    // Knowing the last run of each length keeps unclosed runs from each searching the rest of the line.
    let last_of_length: HashMap<usize, usize> = runs.iter().map(|run| (run.len(), run.start)).collect();
    let (mut spans, mut runs) = (Vec::new(), runs.iter());
    while let Some(open) = runs.next() {
        if last_of_length[&open.len()] > open.start {
            spans.extend(runs.find(|run| run.len() == open.len()).map(|close| open.start..close.end));
        }
    }
    spans
}
