//! The real binary, on real files, in a home folder of its own.

mod commit;
mod commit_steps;
mod condense;
mod config;
mod daemon;
mod daemon_service;
mod formats;
mod hosts;
mod init;
mod inputs;
mod mcp;
mod models;
mod properties;
mod recall;
mod retention;
mod shapes;
mod shapes_marked;
mod shapes_odd;
mod snapshots;
mod status;
mod support;
mod transcript;
mod transcript_fixtures;
mod transcript_properties;
mod transcript_pruning;
mod transcript_summaries;
