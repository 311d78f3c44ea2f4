//! What goes where, as `config/host-setup.toml` gives it.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::edit::{Keys, get};
use super::settings_file;
use super::syntax::Syntax;
use crate::config::hosts::Host;

/// Of the program, the plugin and the server.
pub(super) const NAME: &str = "memcondense";

static DATA: LazyLock<Data> =
    LazyLock::new(|| toml::from_str(include_str!("../../../../config/host-setup.toml")).expect("it is a constant"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Data {
    part: Vec<Part>,
    plugin: Vec<Plugin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Hooks,
    Mcp,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hooks => "hooks",
            Self::Mcp => "mcp",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Hooks => "hooks",
            Self::Mcp => "MCP server",
        }
    }
}

/// One host's hooks, or its server.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Part {
    host: String,
    pub kind: Kind,
    pub file: Vec<String>,
    pub syntax: Syntax,
    pub at: Keys,
    pub entries: Map<String, Value>,
    pub caution: Option<String>,
    pub to_do: Option<String>,
}

impl Part {
    pub fn all_of(host: &str) -> impl Iterator<Item = &'static Self> {
        DATA.part.iter().filter(move |part| part.host == host)
    }

    /// With the others that may be in the same file.
    pub fn all_in(host: &str, syntax: Syntax) -> Vec<&'static Self> {
        Self::all_of(host).filter(|part| part.syntax == syntax).collect()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Plugin {
    host: String,
    file: Vec<String>,
    /// Without one, it is enough that `file` exists.
    switch: Option<Switch>,
    /// The host's command that takes it away.
    pub removal: String,
}

/// A setting `at` in the member of the table `under` that is named `memcondense@MARKETPLACE`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Switch {
    syntax: Syntax,
    under: String,
    at: Keys,
}

impl Plugin {
    /// With the file that shows it.
    pub fn installed_in(host: &Host) -> Option<(&'static Self, PathBuf)> {
        let plugin = DATA.plugin.iter().find(|plugin| plugin.host == host.name)?;
        let file = host.path(&plugin.file).filter(|file| file.exists())?;
        let Some(switch) = &plugin.switch else { return Some((plugin, file)) };
        let settings = switch.syntax.read(&settings_file::read(&file).ok()??).ok()?;
        let is_on = |(name, value): (&String, &Value)| {
            name.split('@').next() == Some(NAME) && get(value, &switch.at) == Some(&Value::Bool(true))
        };
        settings.get(&switch.under)?.as_object()?.iter().any(is_on).then_some((plugin, file))
    }
}
