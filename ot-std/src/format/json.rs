//! Reads JSON as Python writes it: with bare `Infinity`, `-Infinity` and `NaN`.

use std::borrow::Cow;

use serde::de::DeserializeOwned;

use super::VERSION;

/// Why a text is not a problem file or a solution file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ParseError {
    /// It is not JSON, or a key holds the wrong type. The message has the line and the column.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// It is in a version of the format that this release does not know.
    #[error("the file is version {0}, and this release reads version {VERSION}")]
    Version(u64),
}

/// Reads any type from JSON that may hold Python's bare `Infinity`, `-Infinity` and `NaN`, or start
/// with a byte order mark.
///
/// ```
/// use ot_std::format::{ProblemFile, from_json};
///
/// let cases: Vec<ProblemFile> = from_json(r#"[{"cost": [[Infinity]]}, {"a": [NaN]}]"#)?;
/// assert_eq!(cases[0].cost, Some(vec![vec![f64::INFINITY]]));
/// # Ok::<(), ot_std::format::ParseError>(())
/// ```
///
/// # Errors
/// If the text is not JSON of that type, or is nested 128 levels deep.
pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, ParseError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    Ok(serde_json::from_str(&quote_bare_words(text))?)
}

pub(super) fn check_version(version: Option<u64>) -> Result<(), ParseError> {
    match version {
        None | Some(VERSION) => Ok(()),
        Some(other) => Err(ParseError::Version(other)),
    }
}

/// Puts quotes around the bare words, and leaves strings alone. Lines keep their numbers.
fn quote_bare_words(text: &str) -> Cow<'_, str> {
    const WORDS: [(&str, &str); 3] = [("Infinity", r#""inf"   "#), ("-Infinity", r#""-inf"   "#), ("NaN", r#""nan""#)];
    if !text.contains("Infinity") && !text.contains("NaN") {
        return Cow::Borrowed(text);
    }
    let bytes = text.as_bytes();
    let mut quoted = String::with_capacity(text.len());
    let (mut copied, mut at, mut in_string) = (0, 0, false);
    while at < bytes.len() {
        match bytes[at] {
            b'"' => in_string = !in_string,
            b'\\' if in_string => at += 1,
            b'I' | b'-' | b'N' if !in_string => {
                let found = WORDS.iter().find(|(word, _)| text[at..].starts_with(word));
                if let Some((word, replacement)) = found {
                    quoted.push_str(&text[copied..at]);
                    quoted.push_str(replacement);
                    copied = at + word.len();
                    at = copied - 1;
                }
            }
            _ => {}
        }
        at += 1;
    }
    quoted.push_str(&text[copied..]);
    Cow::Owned(quoted)
}
