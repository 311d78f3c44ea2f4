//! The one reading of a markdown file, shared by layout, the built-in engine, grounding and search.

mod block;
mod habits;
pub mod lead;
mod line;
mod mask;
mod outline;
mod parse;
#[cfg(test)]
mod tests;

pub use block::{Block, Shape};
pub use habits::{RECENT_TITLE, SUMMARY_SIGN, front_matter};
pub use line::{is_rule, lines_from, list_item};
pub use outline::{Outline, is_notes};
