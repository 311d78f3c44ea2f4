//! Turning evicted entries into bullets, with no I/O: the built-in engine, and all that is done around a model's call.

pub mod builtin;
pub mod model;
