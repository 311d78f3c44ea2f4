//! A file's archive on the disk: which one it is, who may open it, adding to it and taking from it.

mod access;
mod append;
mod locate;
mod rewrite;

pub use access::{introduction, open_to_read};
pub use append::Receipt;
pub use locate::Archive;
