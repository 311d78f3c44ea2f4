//! What a model is sent, and what is made of its reply, which is never trusted.

pub mod chunks;
mod cover;
mod dropped;
mod grounding;
pub mod prompt;
pub mod reply;
pub mod review;
mod tally;

pub use dropped::DroppedBullet;
pub use tally::Tally;
