//! Keeps AI agents' markdown memory files within budget, and loses nothing.

mod config;
mod engine;
mod grounding;
mod rank;
mod summary;
mod text;
pub mod transcript;

pub use text::size::{Size, SizeError, Unit};
