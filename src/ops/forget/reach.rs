//! Where forgotten text may still be.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;

use crate::config::BUILTIN;
use crate::config::rules::Rules;
use crate::ops::context::Context;
use crate::store::archive::Archive;
use crate::store::git::{Repository, Tracking};

impl Context {
    /// Each stands as an item of a list.
    pub(super) fn out_of_reach(&self, rules: &Rules, archive: &Archive, topics: &[Rules]) -> Vec<String> {
        let files = || [&rules.path].into_iter().chain(archive.all()).chain(topics.iter().map(|topic| &topic.path));
        let is_tracked =
            |file| Repository::around(file).is_some_and(|git| git.tracking(file) == Some(Tracking::Tracked));
        let git = match files().any(|file| is_tracked(file)) {
            true => {
                "git history: git tracks this file or its archive, so commits, other branches and clones keep the text, \
                 and a checkout or a merge can bring it back; `git filter-repo --replace-text` rewrites them"
            }
            false => "git history, if the file was ever committed",
        };
        let mut places = vec![git.to_owned()];
        let engines = self.state.passes(0, Some(&rules.path)).into_iter().filter_map(|pass| pass.report.engine);
        let models: BTreeSet<String> = engines.chain([rules.engine.clone()]).filter(|name| name != BUILTIN).collect();
        let summarisers = match Vec::from_iter(models).join(", ") {
            names if names.is_empty() => names,
            names => format!(" or the summary's ({names}), which may also have reworded it"),
        };
        places.push(format!("any model that was sent it, such as your agent's{summarisers}"));
        let embedder = self.config.meaning.iter().map(|meaning| &meaning.engine);
        places.extend(embedder.map(|name| format!("the service of engine {name}, which was sent it for embeddings")));
        places.push("your agent's other files and transcripts, and a running session, which can write it back".into());
        places.push("backups, the systemd journal and the disk's free space".into());
        let is_linked = |path: &&std::path::PathBuf| path.metadata().is_ok_and(|found| found.nlink() > 1);
        places.extend(archive.all().filter(is_linked).map(|path| format!("other hard links to {}", path.display())));
        places.extend(archive.missing.iter().map(|path| format!("the archive {}, which is missing", path.display())));
        places
    }
}
