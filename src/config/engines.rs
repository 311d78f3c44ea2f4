//! The `[engines.NAME]` tables.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fallback {
    #[default]
    Builtin,
    None,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    #[serde(default)]
    pub fallback: Fallback,
    pub max_calls_per_day: Option<u32>,
}

impl ModelSettings {
    /// Checks what parsing cannot, and resolves paths against the folder of the configuration file.
    pub fn check(&mut self, _folder: &std::path::Path) -> Result<(), String> {
        Ok(())
    }
}
