//! Which files a server serves. They are looked for anew at each call.

use std::path::{Path, PathBuf};

use crate::config::rules::real_path;
use crate::ops::{Context, discover};

#[derive(Clone)]
pub struct Served {
    pub named: PathBuf,
    pub real: PathBuf,
}

pub enum Offer {
    Watched,
    /// With their links as they stood at the start.
    Named(Vec<Served>),
    /// Without a `host`, the client's name says whose own memory is served.
    Project {
        folder: PathBuf,
        host: Option<String>,
    },
}

impl Offer {
    pub fn named(files: &[PathBuf]) -> Self {
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Self::Named(files.iter().map(|file| Served { named: absolute(file), real: real_path(file) }).collect())
    }

    /// `client` is the name that the caller gave itself. Never empty: that is an error for the agent to read.
    pub(super) fn files(&self, context: &Context, client: &str) -> Result<Vec<Served>, String> {
        let config = &context.config;
        let files: Vec<Served> = match self {
            Self::Watched => {
                let files = discover::survey(config).files.into_iter();
                files.map(|(real, found)| Served { named: found.named, real }).collect()
            }
            // An agent can make links where it keeps its memory, so a named file must still be the one that it was.
            Self::Named(files) => files.iter().filter(|file| real_path(&file.named) == file.real).cloned().collect(),
            Self::Project { folder, host } => {
                let host = config.hosts().iter().find(|known| match host {
                    Some(name) => known.name == *name,
                    None => known.hooks().is_some_and(|hooks| hooks.mcp_client == client),
                });
                let files = context.memory_of_project(folder, host, None).files.into_iter();
                files.map(|file| Served { named: file.named, real: file.real }).collect()
            }
        };
        match self {
            _ if !files.is_empty() => Ok(files),
            Self::Project { folder, .. } => Err(format!("there is no memory file for {} yet", folder.display())),
            _ => Err("there is no memory file to read; the user can run `memcondense init`, or start this server as \
                `memcondense mcp FILE`"
                .to_owned()),
        }
    }
}
