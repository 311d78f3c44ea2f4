//! Taking every bullet or paragraph that holds some text out of a memory file, an archive or a copy of either.

mod cuts;
#[cfg(test)]
mod tests;
mod unwanted;

pub use cuts::{Cut, cuts, without};
pub use unwanted::Unwanted;
