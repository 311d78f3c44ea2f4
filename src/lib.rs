//! Keeps AI agents' markdown memory files within budget, and loses nothing.

mod config;
mod engine;
mod grounding;
mod rank;
mod summary;
mod text;
