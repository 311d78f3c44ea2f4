//! The real binary, on real files, in a home folder of its own.

mod condense;
mod status;
mod support;
