//! Where the configuration and the state live.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Folders {
    pub home: Option<PathBuf>,
    /// `$XDG_CONFIG_HOME`.
    pub config_home: Option<PathBuf>,
    /// `$XDG_STATE_HOME`.
    pub state_home: Option<PathBuf>,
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
        Self {
            config_home: or_home("XDG_CONFIG_HOME", ".config"),
            state_home: or_home("XDG_STATE_HOME", ".local/state"),
            home,
        }
    }

    pub fn config_file(&self) -> Option<PathBuf> {
        Some(self.config_home.as_ref()?.join("memcondense/config.toml"))
    }

    pub fn state(&self) -> Option<PathBuf> {
        Some(self.state_home.as_ref()?.join("memcondense"))
    }
}
