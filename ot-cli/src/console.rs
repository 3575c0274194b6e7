//! Everything that reaches stdout and stderr. Nothing here panics when a pipe has closed, and no
//! control character from a user's file reaches the terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ot_std::format::SolutionFile;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::failure::Failure;

/// How often progress is redrawn.
const TICK: Duration = Duration::from_millis(100);

/// The terminal, or whatever stands in for it.
#[derive(Debug)]
pub struct Console {
    json: bool,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { json }
    }

    /// Whether stdout is to hold one JSON object, and nothing else.
    pub fn json(&self) -> bool {
        self.json
    }

    /// Prints text on stdout, and ends its last line.
    pub fn print(&self, text: impl Display) -> Result<(), Failure> {
        let text = text.to_string();
        let text = printable(text.trim_end_matches('\n'));
        self.stream(|out| writeln!(out, "{text}"))
    }

    /// Prints a value as one line of JSON on stdout.
    pub fn print_json(&self, value: &impl Serialize) -> Result<(), Failure> {
        self.stream(|out| {
            serde_json::to_writer(&mut *out, value)?;
            writeln!(out)
        })
    }

    /// Lends out a buffered stdout, and flushes it. A reader that has gone away, as `head` does, is
    /// no error: the command still writes its files and exits with its own status.
    pub fn stream(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        let mut out = io::BufWriter::new(io::stdout().lock());
        match write(&mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Failure::io(format!("cannot write to stdout: {error}")))
            }
            _ => Ok(()),
        }
    }

    pub fn warn(&self, message: impl Display) {
        to_stderr("warning", &message.to_string());
    }

    /// Reports bad input: on stderr, or as the JSON object.
    pub fn reject(&self, failure: &Failure) -> ExitCode {
        let rejection = SolutionFile::rejected(failure.kind, &failure.message);
        if !self.json || self.print_json(&rejection).is_err() {
            to_stderr(&format!("error ({})", failure.kind), &failure.message);
        }
        ExitCode::from(Failure::EXIT_STATUS)
    }

    /// A bar of `steps` steps, or a spinner without them. It shows on stderr if that is a terminal,
    /// and clears itself when it is dropped.
    pub fn progress(&self, label: &str, steps: Option<u64>) -> ProgressBar {
        let (bar, template) = match steps {
            Some(steps) => (ProgressBar::new(steps), "{prefix} {bar:30} {pos}/{len} {elapsed} {wide_msg}"),
            None => (ProgressBar::new_spinner(), "{prefix} {spinner} {elapsed} {wide_msg}"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = bar.with_style(style).with_prefix(label.to_owned());
        if !bar.is_hidden() {
            bar.enable_steady_tick(TICK);
        }
        bar.with_finish(ProgressFinish::AndClear)
    }
}

fn to_stderr(label: &str, message: &str) {
    // There is nowhere left to report a failure of stderr.
    let _ = writeln!(io::stderr(), "{label}: {}", printable(message));
}

/// Replaces what a terminal would act on, or XML would refuse. Line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unsafe_char = |c: char| (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}');
    if text.contains(unsafe_char) { text.replace(unsafe_char, "\u{fffd}").into() } else { text.into() }
}

/// A user's text on one line, cut to at most `limit` characters.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut short: String = text.chars().take(limit).collect();
    if short.len() < text.len() {
        short.pop();
        short.push('…');
    }
    printable(&short.replace(['\n', '\r', '\t'], " ")).into_owned()
}

/// "1 row", "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Rows of cells in columns: the first `left` of them flush left, and the others flush right.
pub fn columns(rows: &[Vec<String>], left: usize) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max();
    let widths: Vec<_> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            let padding = " ".repeat(width - cell.width());
            if column < left { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        });
        format!("{}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
