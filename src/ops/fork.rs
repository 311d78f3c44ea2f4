//! Writing a shrunk session beside the original, as a new one that its host can resume.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::context::Context;
use super::stop::Stop;
use super::transcript::{Forked, Shrinking, check_size, shell_word};
use crate::config::rules::Rules;
use crate::store::state::Outcome;
use crate::store::{copy, read};
use crate::transcript::{self, Fork, Options, Resumable};

const LONGEST_PATH_BYTES: usize = 4096;

impl Context {
    /// The original is only read, so its session may still be open.
    pub fn fork_transcript(&self, rules: &Rules, options: &Options) -> Result<Shrinking, Stop> {
        check_size(&rules.path)?;
        let input = read::read(&rules.path, transcript::LARGEST_BYTES)?;
        let format = transcript::format_of(&input, options)?;
        let host = Resumable::of(format).ok_or_else(|| {
            let why = format!(
                "--fork is for the sessions of Claude Code, Codex and Gemini, and this is in the {format} format; \
                 write a copy with --out"
            );
            Stop(Outcome::Protected, why)
        })?;
        let options = &self.keeping(rules, options);
        let (shrunk, mut shrinking) = self.shrink_transcript(&input, options, &rules.engine)?;
        shrinking.kept_in = self.keep_removed(rules, options, &shrunk)?.map(|kept| kept.path);

        // Of a link and its target, either may be the one in the host's folder.
        let is_found = |file: &&PathBuf| host.looks_elsewhere_than(file).is_none();
        let original = [&rules.path, &rules.named].into_iter().find(is_found).unwrap_or(&rules.named);
        let output = shrunk.to_vec();
        let fork = Fork::of(host, &output, uuid::Uuid::new_v4().to_string())?;
        let path = original.with_file_name(fork.file_name(original, Timestamp::now()));
        copy::create(&path, fork.chunks())?;
        let elsewhere = host.looks_elsewhere_than(&path);
        shrinking
            .report
            .warnings
            .extend(elsewhere.map(|place| format!("its host will find the copy only in {place}; move it there")));

        let folder = fork.working_folder.clone().or_else(|| project_root(&path)).map(PathBuf::from);
        let go_there =
            folder.filter(|folder| folder.is_absolute() && folder.is_dir()).and_then(|folder| shell_word(&folder));
        let go_there = go_there.map(|folder| format!("cd {folder} && ")).unwrap_or_default();
        let command = format!("{go_there}{} {}", host.command(), fork.id);
        Ok(Shrinking { fork: Some(Forked { path, id: fork.id, command }), ..shrinking })
    }
}

/// Gemini notes it beside the folder of chats.
fn project_root(chat: &Path) -> Option<String> {
    let noted = read::read(&chat.parent()?.with_file_name(".project_root"), LONGEST_PATH_BYTES).ok()?;
    Some(str::from_utf8(&noted).ok()?.trim_end_matches(['\r', '\n']).to_owned())
}
