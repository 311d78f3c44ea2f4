//! Where the configuration, the state and the cache live.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::host_data;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Folders {
    pub home: Option<PathBuf>,
    /// `$XDG_CONFIG_HOME`.
    pub config_home: Option<PathBuf>,
    /// `$XDG_STATE_HOME`.
    pub state_home: Option<PathBuf>,
    /// `$XDG_CACHE_HOME`.
    pub cache_home: Option<PathBuf>,
    /// The variables that are set and that move some host's files.
    pub host_variables: BTreeMap<String, String>,
}

impl Folders {
    /// The path as `~/…`, if it is in the home folder.
    pub fn with_tilde(&self, path: &Path) -> Option<PathBuf> {
        Some(Path::new("~").join(path.strip_prefix(self.home.as_ref()?).ok()?))
    }

    pub fn from_environment() -> Self {
        // The XDG specification says to ignore a relative path.
        let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = std::env::home_dir().filter(|home| home.is_absolute());
        let or_home = |name, below| absolute(name).or_else(|| Some(home.as_ref()?.join(below)));
        let set = |name: &str| Some((name.to_owned(), std::env::var(name).ok().filter(|value| !value.is_empty())?));
        Self {
            host_variables: host_data::variable_names().into_iter().filter_map(set).collect(),
            config_home: or_home("XDG_CONFIG_HOME", ".config"),
            state_home: or_home("XDG_STATE_HOME", ".local/state"),
            cache_home: or_home("XDG_CACHE_HOME", ".cache"),
            home,
        }
    }

    pub fn config_file(&self) -> Option<PathBuf> {
        Some(self.config_home.as_ref()?.join("memcondense/config.toml"))
    }

    /// For what can be deleted at any time.
    pub fn cache(&self) -> Option<PathBuf> {
        Some(self.cache_home.as_ref()?.join("memcondense"))
    }

    pub fn state(&self) -> Option<PathBuf> {
        Some(self.state_home.as_ref()?.join("memcondense"))
    }
}
