//! A file's archive on the disk: which one it is, who may open it, and adding to it.

mod access;
mod append;
mod locate;

pub use access::{introduction, open_to_read};
pub use append::Receipt;
pub use locate::Archive;
