//! A list of BPE merges, its text form, and the segmentation that it gives. Both are subword-nmt's.

use std::fmt;
use std::str::FromStr;

use foldhash::HashMap;
use ot_std::ErrorKind;

use super::symbols::{Pair, Symbol, Symbols, spell};
use crate::error::{Error, Result};

const HEADER: &str = "#version: 0.2";
/// What ends each piece of a word but the last.
const JOINER: &str = "@@";

/// The most merges in a list.
pub const MAX_MERGES: usize = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Merge {
    pub pair: Pair,
    pub token: Symbol,
}

/// Merges, in the order in which they apply. It prints as a codes file of subword-nmt, and parses from one.
///
/// ```
/// let codes: ot_apps::vocab::Codes = "#version: 0.2\nl o\ne r</w>\n".parse()?;
/// assert_eq!(codes.segment("lower"), ["lo", "w", "er"]);
/// assert_eq!(codes.segment_line("lower era"), "lo@@ w@@ er e@@ r@@ a");
/// # Ok::<(), ot_apps::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Codes {
    pub(super) symbols: Symbols,
    pub(super) list: Vec<Merge>,
    /// The first place of each pair in the list.
    ranks: HashMap<Pair, usize>,
}

impl Codes {
    pub(super) fn new(symbols: Symbols, list: Vec<Merge>) -> Self {
        let ranks = list.iter().enumerate().rev().map(|(rank, merge)| (merge.pair, rank)).collect();
        Self { symbols, list, ranks }
    }

    /// The number of merges.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there are no merges.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The two parts of each merge. A part that ends a word ends in `</w>`.
    pub fn merges(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.list.iter().map(|merge| (&**self.symbols.text(merge.pair.0), &**self.symbols.text(merge.pair.1)))
    }

    /// The pieces of one word.
    pub fn segment<'w>(&self, word: &'w str) -> Vec<&'w str> {
        const UNKNOWN: Symbol = Symbol::MAX;
        let mut tokens = spell(word, |letter| self.symbols.find(letter).unwrap_or(UNKNOWN));
        self.apply(&mut tokens, |_| true, |_| {});
        let (mut pieces, mut rest) = (Vec::with_capacity(tokens.len()), word);
        for &token in tokens.iter().take(tokens.len().saturating_sub(1)) {
            let length = if token == UNKNOWN { rest.ceil_char_boundary(1) } else { self.symbols.text(token).len() };
            let (piece, after) = rest.split_at(length);
            pieces.push(piece);
            rest = after;
        }
        pieces.extend(tokens.last().map(|_| rest));
        pieces
    }

    /// A line as `subword-nmt apply-bpe` writes it: each piece but the last of a word ends in `@@`.
    pub fn segment_line(&self, line: &str) -> String {
        const SPACES: [char; 3] = [' ', '\r', '\n'];
        let (indent, rest) = line.split_at(line.len() - line.trim_start_matches(SPACES).len());
        let (body, ending) = rest.split_at(rest.trim_end_matches(SPACES).len());
        let joiner = format!("{JOINER} ");
        let words = body.split(SPACES).filter(|word| !word.is_empty());
        let words: Vec<String> = words.map(|word| self.segment(word).join(&joiner)).collect();
        [indent, &words.join(" "), ending].concat()
    }

    /// Applies the earliest kept merge that fits, from left to right, until none does. `merged` is
    /// told the rank each time.
    pub(super) fn apply(
        &self,
        tokens: &mut Vec<Symbol>,
        is_kept: impl Fn(usize) -> bool,
        mut merged: impl FnMut(usize),
    ) {
        const NONE: usize = usize::MAX;
        let rank_at = |tokens: &[Symbol], at: usize| {
            let rank = tokens.get(at + 1).and_then(|&next| self.ranks.get(&(tokens[at], next)));
            rank.copied().filter(|&rank| is_kept(rank)).unwrap_or(NONE)
        };
        // The rank of the pair that starts at each token.
        let mut ranks: Vec<usize> = (0..tokens.len()).map(|at| rank_at(tokens, at)).collect();
        let mut joined = Vec::new();
        while let Some(rank) = ranks.iter().copied().min().filter(|&rank| rank != NONE) {
            let (mut read, mut written) = (0, 0);
            while read < tokens.len() {
                (tokens[written], ranks[written]) = (tokens[read], ranks[read]);
                if ranks[read] == rank {
                    tokens[written] = self.list[rank].token;
                    joined.push(written);
                    merged(rank);
                    read += 1;
                }
                (read, written) = (read + 1, written + 1);
            }
            tokens.truncate(written);
            ranks.truncate(written);
            for at in joined.drain(..).flat_map(|at| at.saturating_sub(1)..=at) {
                ranks[at] = rank_at(tokens, at);
            }
        }
    }
}

impl PartialEq for Codes {
    fn eq(&self, other: &Self) -> bool {
        self.merges().eq(other.merges())
    }
}

impl Eq for Codes {}

impl fmt::Display for Codes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}")?;
        self.merges().try_for_each(|(left, right)| writeln!(f, "{left} {right}"))
    }
}

impl FromStr for Codes {
    type Err = Error;

    /// Reads version 0.2, which is what subword-nmt writes.
    fn from_str(text: &str) -> Result<Self> {
        let mut lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        if lines.next().is_none_or(|(first, _)| first.trim() != HEADER) {
            return Err(Error::new(ErrorKind::BadParameter, format!("line 1: a codes file starts with \"{HEADER}\"")));
        }
        let (mut symbols, mut list) = (Symbols::default(), Vec::new());
        for (line, number) in lines {
            let mut parts = line.split([' ', '\r']).filter(|part| !part.is_empty());
            let pair = match (parts.next(), parts.next(), parts.next()) {
                (None, ..) => continue,
                (Some(left), Some(right), None) => (symbols.intern(left), symbols.intern(right)),
                _ => {
                    return Err(Error::new(
                        ErrorKind::BadParameter,
                        format!("line {number}: a merge is two parts and a space"),
                    ));
                }
            };
            if list.len() == MAX_MERGES {
                return Err(Error::new(
                    ErrorKind::TooLarge,
                    format!("line {number}: the limit is {MAX_MERGES} merges"),
                ));
            }
            list.push(Merge { pair, token: symbols.join(pair) });
        }
        Ok(Self::new(symbols, list))
    }
}
