//! Pure helpers for text of any kind: decoding, measuring, dates, and showing it safely.

pub mod date;
pub mod decode;
pub mod diff;
pub mod display;
pub mod linear;
pub mod markdown;
pub mod parallel;
pub mod redact;
pub mod secrets;
pub mod size;
pub mod speaker;
pub mod surrogates;
pub mod tokens;
pub mod words;
