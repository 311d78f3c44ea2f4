//! A limit that a host's own settings can change.

use std::path::Path;

use serde::Deserialize;

use super::hosts::Host;
use crate::text::size::Size;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub host: String,
    /// The first that is set counts.
    pub keys: Vec<String>,
    #[serde(default)]
    pub only_lowers: bool,
}

impl Setting {
    /// For the files in the folder `memory`, in the unit of `usual`.
    pub fn applied_to(&self, usual: Size, hosts: &[Host], memory: &Path) -> Size {
        let set = hosts.iter().find(|host| host.name == self.host).and_then(|host| host.limit(&self.keys, memory));
        Size { amount: set.filter(|&set| !self.only_lowers || set < usual.amount).unwrap_or(usual.amount), ..usual }
    }
}
