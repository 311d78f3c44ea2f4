//! The real binary, on real files, in a home folder of its own.

mod condense;
mod models;
mod status;
mod support;
