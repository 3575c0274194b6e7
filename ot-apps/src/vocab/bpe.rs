//! Learns byte-pair encoding (Sennrich, Haddow and Birch 2016): merge the commonest pair of
//! neighbours, again and again. Ties go to the pair that sorts last, as in subword-nmt.
//!
//! Invariant: `pairs` holds the true count of each pair, and the queue holds each pair at no less
//! than its count, so the first entry that is up to date is the best.

use std::collections::BinaryHeap;
use std::sync::Arc;

use foldhash::HashMap;
use ot_std::Monitor;

use super::codes::{Codes, Merge};
use super::corpus::Corpus;
use super::symbols::{Pair, Symbol, Symbols, spell};
use crate::error::{Result, report};

/// A pair that occurs once is not worth a token. This is also subword-nmt's default.
const MIN_COUNT: u64 = 2;
const MERGES_PER_REPORT: usize = 256;

#[derive(Default)]
struct Occurrences {
    count: u64,
    /// Every word that has the pair, and some that no longer do.
    words: Vec<u32>,
}

#[derive(Default)]
struct Learner {
    symbols: Symbols,
    pairs: HashMap<Pair, Occurrences>,
    queue: BinaryHeap<(u64, Arc<str>, Arc<str>, Pair)>,
    /// The pairs whose count has risen since they were queued.
    risen: Vec<Pair>,
}

pub(super) fn learn(corpus: &Corpus, merges: usize, monitor: Monitor<'_>) -> Result<Codes> {
    let mut learner = Learner::default();
    let mut words = Vec::with_capacity(corpus.distinct_words());
    for ((word, count), index) in corpus.counts().iter().zip(0..) {
        let tokens = spell(word, |letter| learner.symbols.intern(letter));
        tokens.array_windows().for_each(|&[left, right]| learner.add((left, right), index, *count));
        learner.risen.clear();
        words.push(tokens);
    }
    learner.risen = learner.pairs.keys().copied().collect();
    let mut list = Vec::new();
    while list.len() < merges
        && let Some(pair) = learner.commonest()
    {
        if list.len().is_multiple_of(MERGES_PER_REPORT) {
            report(monitor, "merges", list.len(), merges)?;
        }
        let merge = Merge { pair, token: learner.symbols.join(pair) };
        for index in std::mem::take(&mut learner.pairs.entry(pair).or_default().words) {
            learner.merge(merge, &mut words[index as usize], index, corpus.counts()[index as usize].1);
        }
        list.push(merge);
    }
    Ok(Codes::new(learner.symbols, list))
}

impl Learner {
    fn commonest(&mut self) -> Option<Pair> {
        let mut risen = std::mem::take(&mut self.risen);
        risen.sort_unstable();
        risen.dedup();
        risen.into_iter().for_each(|pair| self.enqueue(pair));
        loop {
            let (count, _, _, pair) = self.queue.pop()?;
            if count == self.count(pair) {
                return Some(pair);
            }
            self.enqueue(pair);
        }
    }

    fn count(&self, pair: Pair) -> u64 {
        self.pairs.get(&pair).map_or(0, |found| found.count)
    }

    fn enqueue(&mut self, pair: Pair) {
        let count = self.count(pair);
        if count >= MIN_COUNT {
            self.queue.push((count, self.symbols.text(pair.0).clone(), self.symbols.text(pair.1).clone(), pair));
        }
    }

    /// Merges from left to right in one word, and recounts only the pairs beside each merge.
    fn merge(&mut self, Merge { pair, token }: Merge, tokens: &mut Vec<Symbol>, word: u32, count: u64) {
        let (mut read, mut written) = (0, 0);
        while read < tokens.len() {
            tokens[written] = tokens[read];
            if tokens[read] == pair.0 && tokens.get(read + 1) == Some(&pair.1) {
                self.remove(pair, count);
                if let Some(&before) = tokens[..written].last() {
                    self.remove((before, pair.0), count);
                    self.add((before, token), word, count);
                }
                if let Some(&after) = tokens.get(read + 2) {
                    self.remove((pair.1, after), count);
                    self.add((token, after), word, count);
                }
                tokens[written] = token;
                read += 1;
            }
            (read, written) = (read + 1, written + 1);
        }
        tokens.truncate(written);
    }

    fn add(&mut self, pair: Pair, word: u32, count: u64) {
        let found = self.pairs.entry(pair).or_default();
        found.count += count;
        if found.words.last() != Some(&word) {
            found.words.push(word);
        }
        self.risen.push(pair);
    }

    fn remove(&mut self, pair: Pair, count: u64) {
        let found = self.pairs.get_mut(&pair).expect("each pair in a word is counted");
        found.count -= count;
        if found.count == 0 {
            self.pairs.remove(&pair);
        }
    }
}
