//! The files that a host loads together when a conversation starts.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::pattern::Glob;
use super::setting::Setting;
use crate::text::size::Size;

/// Each key is explained in `config/profiles.toml`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StartUp {
    pub name: String,
    pub host: Option<String>,
    pub paths: Vec<Glob>,
    pub files: Vec<String>,
    pub home_files: Vec<String>,
    pub own_folder: Option<String>,
    pub above: Above,
    pub unless_declared: Option<String>,
    pub budget: Option<Size>,
    pub budget_setting: Option<Setting>,
    pub cut_at: BTreeMap<String, Size>,
    pub cut_at_setting: Option<Setting>,
    pub imports: Option<Imports>,
}

/// Which folders above a project's are searched too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Above {
    #[default]
    None,
    Repository,
    All,
}

/// How a host follows `@file`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Imports {
    pub depth: u8,
    #[serde(default)]
    pub in_comments: bool,
    #[serde(default)]
    pub repeats: bool,
    #[serde(default)]
    pub within_repository: bool,
}
