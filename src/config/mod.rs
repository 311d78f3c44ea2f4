//! The configuration file and the host profiles.

pub mod engines;
