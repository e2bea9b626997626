//! The comments that we post: how they are marked, and how other people's text is kept harmless inside them.

mod untrusted;

pub use untrusted::{fenced, headline, inline, plain, quote, slack};

use crate::ids::Digest;
use crate::markdown;

/// Tells our comments from a person's, since both may be posted under one login.
pub const MARKER: &str = "<!-- the-loop:agent-comment -->";
/// The longest comment that GitHub accepts.
pub const MAX_CHARS: usize = 65_536;

const ATTRIBUTION: &str = "🤖 _the-loop, autonomous comment_";
pub(crate) const KEY_PREFIX: &str = "<!-- the-loop:key ";
const CUT_NOTE: &str = "_The rest was cut: it does not fit in a GitHub comment._";
/// The room kept for the line that closes a block which the cut leaves open.
const CLOSER_ROOM: usize = 64;

/// Whether we wrote this. A person who quotes one of our comments has not.
pub fn is_own(body: &str) -> bool {
    let is_quoted = |line: &str| line.trim_start_matches([markdown::BOM, ' ', '\t']).starts_with('>');
    body.contains(MARKER) && body.split(['\n', '\r']).any(|line| line.contains(MARKER) && !is_quoted(line))
}

/// The hidden line by which a comment is found again when we cannot tell whether posting it worked.
pub fn key_marker(key: &str) -> String {
    let is_plain = key.len() <= 200 && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.:/#~".contains(&b));
    if is_plain { format!("{KEY_PREFIX}{key} -->") } else { format!("{KEY_PREFIX}sha256={} -->", Digest::of(key)) }
}

/// The complete body of a comment that says `text`, cut to fit if it must be.
pub fn finish(text: &str, key: &str) -> String {
    let trailer = format!("\n\n{ATTRIBUTION}\n{}\n{MARKER}", key_marker(key));
    let room = MAX_CHARS - trailer.chars().count();
    let text = markdown::clean(visible(text));
    if head(&text, room).len() == text.len() {
        let whole = match markdown::open_block(&text) {
            Some((_, closer)) => format!("{text}\n{closer}"),
            None => text.to_string(),
        };
        if whole.chars().count() <= room {
            return whole + trailer.as_str();
        }
    }
    let kept = head(&text, room - CUT_NOTE.len() - CLOSER_ROOM - "\n\n\n".len());
    let (kept, closer) = match markdown::open_block(kept) {
        Some((start, closer)) if closer.len() > CLOSER_ROOM => (&kept[..start], String::new()),
        Some((_, closer)) => (kept, format!("\n{closer}")),
        None => (kept, String::new()),
    };
    format!("{kept}{closer}\n\n{CUT_NOTE}{trailer}")
}

/// Whether `body` ends in the trailer that [`finish`] writes for `key`. Anybody can type that: check the author too.
pub fn has_key(body: &str, key: &str) -> bool {
    split_trailer(body).is_some_and(|(_, marker)| marker == key_marker(key))
}

/// One of our comments without its trailer.
pub fn visible(body: &str) -> &str {
    split_trailer(body).map_or(body, |(text, _)| text).trim_end()
}

/// The text before our trailer, and the trailer's key marker.
fn split_trailer(body: &str) -> Option<(&str, &str)> {
    fn last_line(text: &str) -> (&str, &str) {
        let text = text.trim_end();
        text.rsplit_once('\n').unwrap_or(("", text))
    }
    let (rest, marker) = last_line(body);
    let (rest, key) = last_line(rest);
    let (text, attribution) = last_line(rest);
    (marker == MARKER && key.starts_with(KEY_PREFIX) && attribution == ATTRIBUTION).then_some((text, key))
}

/// Whoever starts an item has read what GitHub shows of it, and not its HTML comments.
pub(crate) fn as_shown(text: &str, max_chars: usize) -> String {
    cut(&crate::markdown::without_comments(text), max_chars)
}

/// At most `max_chars` characters, of which the last is `…` if any were dropped.
pub fn cut(text: &str, max_chars: usize) -> String {
    match head(text, max_chars) {
        kept if kept.len() == text.len() || max_chars == 0 => kept.into(),
        _ => format!("{}…", head(text, max_chars - 1)),
    }
}

fn head(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

#[cfg(test)]
mod tests;
