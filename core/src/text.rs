//! Plain text, wherever it is going.

/// The words of `text`, with one space between them.
pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
