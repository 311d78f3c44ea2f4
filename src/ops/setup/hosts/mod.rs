//! Our hooks and MCP server in the hosts' own settings: putting them there, and taking them out again.

mod edit;
mod entries;
pub mod install;
mod json;
pub mod parts;
mod program;
mod receipt;
pub mod remove;
mod settings_file;
mod syntax;
mod toml;
mod yaml;

pub use program::Program;
