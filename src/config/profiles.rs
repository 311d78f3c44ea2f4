//! Host profiles: the bundled ones, with the user's overrides laid over them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::messages;
use super::pattern::Glob;
use super::setting::Setting;
use super::start_up::StartUp;
use crate::memory::counting::Counting;
use crate::memory::room::Ratio;
use crate::text::size::{Budget, Size};

const BUNDLED: &str = include_str!("../../config/profiles.toml");

/// What a host does with a file that is over its budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cut {
    /// Loads it whole.
    #[default]
    None,
    /// Loads the start and drops the rest.
    End,
    /// Loads the first three quarters of its allowance and the last quarter.
    Middle,
    /// Refuses further entries.
    Refuses,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct MaxSections {
    pub count: usize,
    pub over_bytes: usize,
}

/// A size under the budget at which a host starts dropping text, or adds no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SoftLimit {
    /// A share of each of the profile's limits.
    pub share: Option<Ratio>,
    pub size: Option<Size>,
    /// The host would drop rules too, so it is better that they go to the archive.
    #[serde(default)]
    pub binds_standing: bool,
    /// In place of the defaults of `[room]`.
    pub trigger: Option<Ratio>,
    pub goal: Option<Ratio>,
    pub second_goal: Option<Ratio>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    #[default("generic".to_owned())]
    pub name: String,
    pub paths: Vec<Glob>,
    #[default(Size::bytes(32 * 1024))]
    pub budget: Size,
    pub budget_setting: Option<Setting>,
    pub counts: Counting,
    pub soft_limit: Option<SoftLimit>,
    pub max_lines: Option<std::num::NonZeroU32>,
    pub max_sections: Option<MaxSections>,
    pub cut: Cut,
    /// What the file is, if that is a reason never to rewrite it. Empty lifts a bundled profile's protection.
    pub protected: String,
    /// Its files give the agent orders, so even `--profile` does not lift their protection.
    pub instructions: bool,
    pub standing: Vec<String>,
    pub history_mark: Option<String>,
    pub notes: bool,
    /// The file is an index of the topic files in its folder.
    pub index: bool,
    /// The size past which `status` flags one of its topic files, if not that of `budget`.
    pub topic_budget: Option<Size>,
    /// The host loads the first of these names that each folder has, from the repository's root down, under one budget.
    pub chained: Vec<String>,
    pub often_newest_first: bool,
    pub archive: Option<String>,
    /// A file beside this one that the host holds an `flock` on while it writes.
    pub flock: Option<String>,
    /// A file beside this one that holds the id of a process that is rewriting it.
    pub pid_lock: Option<String>,
}

impl Profile {
    /// What its host allows, whatever budget the owner has chosen.
    pub fn limit(&self) -> Budget {
        Budget { size: self.budget, max_lines: self.max_lines.map(|lines| lines.get() as usize) }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profiles {
    /// In the order in which they are tried: the user's new ones first.
    pub all: Vec<Profile>,
    pub loaded_folders: Arc<[String]>,
    start_ups: Vec<StartUp>,
}

impl Profiles {
    pub fn with_overrides(profiles: &toml::Table, start_ups: &toml::Table) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Bundled {
            loaded_folders: Vec<String>,
            profile: Vec<toml::Table>,
            start_up: Vec<toml::Table>,
        }
        let Bundled { loaded_folders, profile, start_up } =
            toml::from_str(BUNDLED).map_err(|error| error.to_string())?;
        let (all, start_ups) =
            (overridden(profile, profiles, "profiles")?, overridden(start_up, start_ups, "start_up")?);
        Ok(Self { all, loaded_folders: loaded_folders.into(), start_ups })
    }

    /// The host that loads a file of these names when a conversation starts.
    pub fn start_up_of(&self, names: &[PathBuf]) -> Option<&StartUp> {
        self.start_ups.iter().find(|host| matches(&host.paths, names))
    }

    /// The folder around this file that some tool loads whole.
    pub fn loaded_folder_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        let above = file.ancestors().skip(1).take(4);
        above.filter(|above| self.loaded_folders.iter().any(|name| above.ends_with(name))).last()
    }

    pub fn named(&self, name: &str) -> Result<&Profile, String> {
        self.all.iter().find(|profile| profile.name == name).ok_or_else(|| {
            let names: Vec<&str> = self.all.iter().map(|profile| profile.name.as_str()).collect();
            format!("there is no profile {name:?}; choose one of {}", names.join(", "))
        })
    }

    /// The first that matches any of a file's names.
    pub fn matching(&self, names: &[impl AsRef<Path>]) -> Option<&Profile> {
        self.all.iter().find(|profile| matches(&profile.paths, names))
    }
}

fn matches(paths: &[Glob], names: &[impl AsRef<Path>]) -> bool {
    names.iter().any(|name| paths.iter().any(|glob| glob.matches_any_case(name.as_ref())))
}

/// The bundled tables with the user's keys laid over them, after the user's new tables.
fn overridden<T: DeserializeOwned>(
    mut tables: Vec<toml::Table>,
    overrides: &toml::Table,
    section: &str,
) -> Result<Vec<T>, String> {
    for (name, keys) in overrides {
        let keys =
            keys.as_table().ok_or_else(|| format!("{section}.{name} must be a table, like [{section}.{name}]"))?;
        let known = tables.iter().position(|table| table.get("name").and_then(toml::Value::as_str) == Some(name));
        if known.is_none() {
            tables.insert(0, toml::Table::new());
        }
        let table = &mut tables[known.unwrap_or(0)];
        // The user's own limits outrank the host's settings.
        for (own, setting) in [("budget", "budget_setting"), ("cut_at", "cut_at_setting")] {
            table.retain(|key, _| key != setting || !keys.contains_key(own));
        }
        table.extend(keys.clone());
        table.insert("name".to_owned(), name.as_str().into());
    }
    let parse = |table: toml::Table| {
        let name = table.get("name").and_then(toml::Value::as_str).unwrap_or_default().to_owned();
        table.try_into().map_err(|error| format!("in [{section}.{name}]: {}", messages::in_table(&error)))
    };
    tables.into_iter().map(parse).collect()
}
