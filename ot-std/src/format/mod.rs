//! The JSON files for problems and solutions.
