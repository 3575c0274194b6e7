//! Tokens as small numbers. As in subword-nmt, a token is its text, with `</w>` after it if it ends a word.

use std::sync::Arc;

use foldhash::HashMap;

pub(super) const WORD_END: &str = "</w>";

pub(super) type Symbol = u32;
pub(super) type Pair = (Symbol, Symbol);

#[derive(Clone, Debug, Default)]
pub(super) struct Symbols {
    texts: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, Symbol>,
}

impl Symbols {
    pub fn len(&self) -> usize {
        self.texts.len()
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.numbers.get(text).copied()
    }

    pub fn intern(&mut self, text: &str) -> Symbol {
        self.find(text).unwrap_or_else(|| {
            let (text, symbol) = (Arc::<str>::from(text), self.texts.len() as Symbol);
            self.texts.push(text.clone());
            self.numbers.insert(text, symbol);
            symbol
        })
    }

    pub fn join(&mut self, (left, right): Pair) -> Symbol {
        self.intern(&[&**self.text(left), self.text(right)].concat())
    }

    pub fn text(&self, symbol: Symbol) -> &Arc<str> {
        &self.texts[symbol as usize]
    }

    /// The characters of a token, without the mark of a word's end.
    pub fn letters(&self, symbol: Symbol) -> &str {
        let text = self.text(symbol);
        text.strip_suffix(WORD_END).filter(|letters| !letters.is_empty()).unwrap_or(text)
    }
}

/// A word before any merge: what `symbol` makes of each character, the last with its mark.
pub(super) fn spell(word: &str, mut symbol: impl FnMut(&str) -> Symbol) -> Vec<Symbol> {
    let spelled = |(at, letter): (usize, char)| match word[at..].split_at(letter.len_utf8()) {
        (last, "") => symbol(&[last, WORD_END].concat()),
        (inner, _) => symbol(inner),
    };
    word.char_indices().map(spelled).collect()
}
