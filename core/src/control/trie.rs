//! Finds keywords in text, at a cost that does not depend on how many there are.

use crate::text::single_spaced;

/// How many leading bytes of a keyword the sieve looks at.
const SIEVE_DEPTH: usize = 4;

/// The form in which keywords are compared: case folded, with one space between words.
pub fn fold_keyword(keyword: &str) -> String {
    single_spaced(keyword).chars().map(fold).collect()
}

/// No other letter folds into ASCII, so a look-alike such as the Kelvin sign never spells a default keyword.
fn fold(c: char) -> char {
    if c.is_ascii() {
        return c.to_ascii_lowercase();
    }
    // By way of upper case, which unites the two lower-case forms of sigma.
    c.to_uppercase().flat_map(char::to_lowercase).next().filter(|folded| !folded.is_ascii()).unwrap_or(c)
}

/// What may stand between the words of a keyword.
pub fn is_gap(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\u{a0}')
}

/// Next to a keyword, this makes it part of some other word.
pub fn is_wordlike(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | ':')
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// Sorted by character.
    edges: Vec<(char, usize)>,
    word: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Trie {
    nodes: Vec<Node>,
    /// Bit `n` of entry `b` is clear if some keyword can have the byte `b` at offset `n`.
    sieve: Box<[u32; 256]>,
}

impl Default for Trie {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], sieve: Box::new([(1 << SIEVE_DEPTH) - 1; 256]) }
    }
}

impl Trie {
    pub fn insert(&mut self, keyword: &str, word: usize) {
        let keyword = fold_keyword(keyword);
        let mut at = 0;
        for c in keyword.chars() {
            let fresh = self.nodes.len();
            let edges = &mut self.nodes[at].edges;
            at = match edges.binary_search_by_key(&c, |edge| edge.0) {
                Ok(found) => edges[found].1,
                Err(place) => {
                    edges.insert(place, (c, fresh));
                    self.nodes.push(Node::default());
                    fresh
                }
            };
        }
        self.nodes[at].word = Some(word);

        // Past a gap or a letter outside ASCII the bytes of a match vary, so the sieve lets any through.
        let mut known = keyword.bytes().take_while(u8::is_ascii_graphic).fuse();
        for offset in 0..SIEVE_DEPTH {
            let mut admit = |byte: u8| self.sieve[usize::from(byte)] &= !(1 << offset);
            match known.next() {
                Some(byte) => [byte, byte.to_ascii_uppercase()].into_iter().for_each(&mut admit),
                None => (0..=u8::MAX).for_each(&mut admit),
            }
        }
    }

    /// The longest keyword that `text` opens with: its word, and its length in `text`.
    pub fn longest(&self, text: &str) -> Option<(usize, usize)> {
        let (mut node, mut rest, mut found) = (&self.nodes[0], text, None);
        while let Some(c) = rest.chars().next() {
            let step = if is_gap(c) { ' ' } else { fold(c) };
            let Ok(edge) = node.edges.binary_search_by_key(&step, |edge| edge.0) else { break };
            node = &self.nodes[node.edges[edge].1];
            rest = if step == ' ' { rest.trim_start_matches(is_gap) } else { &rest[c.len_utf8()..] };
            if let Some(word) = node.word
                && !rest.starts_with(is_wordlike)
            {
                found = Some((word, text.len() - rest.len()));
            }
        }
        found
    }

    /// The first offset at which a keyword might begin. It may lie inside a character.
    pub fn candidate(&self, text: &[u8]) -> Option<usize> {
        // Shift-or: bit `n` is clear while the last `n + 1` bytes could open a keyword.
        let mut state = u32::MAX;
        let mut completes = |byte: &u8| {
            state = (state << 1) | self.sieve[usize::from(*byte)];
            state & (1 << (SIEVE_DEPTH - 1)) == 0
        };
        // The padding lets a short keyword end the text.
        let last = text.iter().position(&mut completes);
        let last = last.or_else(|| Some(text.len() + [0; SIEVE_DEPTH - 1].iter().position(&mut completes)?))?;
        Some(last + 1 - SIEVE_DEPTH)
    }
}
