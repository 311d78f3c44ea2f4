//! What git is doing in a file's repository, and what it knows of the file.
//!
//! A repository's configuration can name commands. Only plumbing that runs no filter and no hook is used here, with the
//! file monitor and every transport switched off.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use super::read;
use crate::memory::merge::with_line_ends;

/// What git keeps in its folder while an operation waits to be continued.
const OPERATIONS: [(&str, &str); 7] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
    ("BISECT_LOG", "bisect"),
];
/// A script commits this soon after it writes.
const AT_ONCE: Duration = Duration::from_secs(2);
const IDLE_TRIES: u32 = 100;
const IDLE_PAUSE: Duration = Duration::from_millis(20);
/// A lock on the index that is older than this was left by a crash, or waits for an editor.
const INDEX_LOCK_LIFETIME: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    Tracked,
    Untracked,
    Ignored,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repository {
    /// The top of the working tree.
    pub root: PathBuf,
    /// What git keeps for this working tree alone.
    own_folder: PathBuf,
}

/// The path that a one-line file of git's holds after `prefix`.
fn path_in(file: &Path, prefix: &[u8]) -> Option<PathBuf> {
    let line = read::read(file, 4096).ok()?;
    Some(file.parent()?.join(OsStr::from_bytes(line.strip_prefix(prefix)?.trim_ascii())))
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|found| found.modified()).ok()
}

impl Repository {
    /// The innermost one. `path` has had its links followed.
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find_map(|root| {
            let own_folder = path_in(&root.join(".git"), b"gitdir:").unwrap_or_else(|| root.join(".git"));
            own_folder.join("HEAD").exists().then(|| Self { root: root.to_owned(), own_folder })
        })
    }

    /// What all of its working trees share.
    pub fn common_folder(&self) -> PathBuf {
        path_in(&self.own_folder.join("commondir"), b"").unwrap_or_else(|| self.own_folder.clone())
    }

    /// The one that has been started and not finished, such as `rebase`.
    pub fn operation(&self) -> Option<&'static str> {
        let has = |name: &str| self.own_folder.join(name).exists();
        let named = OPERATIONS.iter().find(|(mark, _)| has(mark)).map(|(_, name)| *name);
        // Where references are kept in a table, a single cherry-pick leaves only its message as a file.
        named.or_else(|| (has("reftable") && has("MERGE_MSG")).then_some("cherry-pick"))
    }

    /// Gives a command that is changing the working tree a moment to finish. One that runs us as its hook never would.
    pub fn wait_until_idle(&self) {
        let age = || modified(&self.own_folder.join("index.lock"))?.elapsed().ok();
        let is_at_work = |_: &u32| age().is_some_and(|age| age < INDEX_LOCK_LIFETIME);
        if std::env::var_os("GIT_INDEX_FILE").is_none() {
            (0..IDLE_TRIES).take_while(is_at_work).for_each(|_| std::thread::sleep(IDLE_PAUSE));
        }
    }

    /// Whether git put `content` in the file. It did if it had that content before the file was written; an agent that
    /// commits at once writes the file first.
    pub fn wrote(&self, file: &Path, content: &[u8]) -> bool {
        let with_line_feeds = || Some(with_line_ends(content, "\n")).filter(|converted| converted != content);
        let stored = self.stored_id(content).or_else(|| self.stored_id(&with_line_feeds()?));
        let Some((id, written)) = stored.zip(modified(file)) else { return false };
        // Git touches an object when it meets the content again, so the time of its birth is the better one.
        let born = |path: &Path| path.metadata().and_then(|found| found.created().or_else(|_| found.modified())).ok();
        let object =
            id.split_at_checked(2).map(|(fan, rest)| self.common_folder().join("objects").join(fan).join(rest));
        let is_agents = match object.and_then(|object| born(&object)) {
            // The clock is too coarse to tell. Git makes a file anew, though, and does not commit it straight away.
            Some(stored) if stored == written => {
                let committed = modified(&self.own_folder.join("COMMIT_EDITMSG"))
                    .and_then(|time| time.duration_since(written).ok());
                born(file) < Some(written) || committed.is_some_and(|later| later < AT_ONCE)
            }
            // One that has been packed is not new.
            stored => stored > Some(written),
        };
        !is_agents && !self.has_replayed(file, &id, written)
    }

    /// Whether a rebase has just taken the file's own commits away and put them back, as `git pull --rebase` does.
    fn has_replayed(&self, file: &Path, id: &str, written: SystemTime) -> bool {
        let (start, log) = (self.own_folder.join("ORIG_HEAD"), self.own_folder.join("logs/HEAD"));
        let is_finished = |log: Vec<u8>| {
            String::from_utf8_lossy(&log).lines().last().is_some_and(|last| last.contains(" (finish): "))
        };
        modified(&start).zip(modified(&log)).is_some_and(|(start, end)| (start..=end).contains(&written))
            && read::read(&log, usize::MAX).is_ok_and(is_finished)
            && self
                .content_at("ORIG_HEAD", file)
                .and_then(|before| self.stored_id(&before))
                .is_some_and(|before| before == id)
    }

    /// Whether another branch has been checked out since the file was written, if only for a while.
    pub fn has_switched_since(&self, file: &Path) -> bool {
        modified(&self.own_folder.join("HEAD")) >= modified(file)
    }

    pub fn is_unmerged(&self, file: &Path) -> bool {
        let words = ["ls-files", "--unmerged", "--"].map(OsStr::new).into_iter().chain([file.as_os_str()]);
        self.run(words, b"").is_ok_and(|listed| !listed.is_empty())
    }

    fn stored_id(&self, content: &[u8]) -> Option<String> {
        let id = self.run(["hash-object", "--no-filters", "--stdin"], content).ok()?;
        let id = String::from_utf8(id.trim_ascii().to_vec()).ok()?;
        self.run(["cat-file", "-e", &id], b"").ok().map(|_| id)
    }

    /// Of a file that exists. `None` if git cannot say, as for a file outside the working tree.
    pub fn tracking(&self, file: &Path) -> Option<Tracking> {
        let words = ["ls-files", "-t", "--cached", "--others", "--exclude-standard", "--"].map(OsStr::new);
        let listed = self.run(words.into_iter().chain([file.strip_prefix(&self.root).ok()?.as_os_str()]), b"").ok()?;
        Some(match listed.first() {
            None => Tracking::Ignored,
            Some(b'?') => Tracking::Untracked,
            Some(_) => Tracking::Tracked,
        })
    }

    /// The commits that the file's last merge or rebase is likely to have started from.
    pub fn recent_commits(&self, file: &Path) -> Vec<String> {
        let listed = |words: &[&OsStr]| String::from_utf8(self.run(words, b"").unwrap_or_default()).unwrap_or_default();
        let merge = listed(&["rev-list", "-1", "--merges", "--parents", "HEAD", "--"].map(OsStr::new));
        let changes = listed(&[&["rev-list", "-4", "HEAD", "--"].map(OsStr::new)[..], &[file.as_os_str()]].concat());
        let mut commits: Vec<String> =
            [&merge, " ORIG_HEAD ", &changes].concat().split_whitespace().map(str::to_owned).collect();
        commits.sort();
        commits.dedup();
        commits
    }

    pub fn content_at(&self, commit: &str, file: &Path) -> Option<Vec<u8>> {
        let mut name = OsString::from(format!("{commit}:"));
        name.push(file.strip_prefix(&self.root).ok()?);
        self.run([OsStr::new("cat-file"), OsStr::new("blob"), &name], b"").ok()
    }

    /// The tracked files under a folder of the working tree.
    pub fn files_under(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let listed = self.run(["ls-files", "-z"], b"")?;
        let paths = listed.split(|&byte| byte == 0).map(|name| self.root.join(OsStr::from_bytes(name)));
        Ok(paths.filter(|path| path.starts_with(folder) && *path != self.root).collect())
    }

    /// The name of the file's merge driver, if its attributes say anything of merging.
    pub fn merge_attribute(&self, file: &Path) -> io::Result<Option<String>> {
        let said =
            self.run(["check-attr", "-z", "merge", "--"].map(OsStr::new).into_iter().chain([file.as_os_str()]), b"")?;
        let value = said.split(|&byte| byte == 0).nth(2).filter(|value| *value != b"unspecified");
        Ok(value.map(|value| String::from_utf8_lossy(value).into_owned()))
    }

    pub fn set(&self, key: &str, value: &OsStr) -> io::Result<()> {
        self.run(["config", "--local", "--replace-all", key].map(OsStr::new).into_iter().chain([value]), b"").map(drop)
    }

    /// Returns what it printed. On failure the error is what it complained of.
    fn run(&self, words: impl IntoIterator<Item = impl AsRef<OsStr>>, input: &[u8]) -> io::Result<Vec<u8>> {
        let mut git = Command::new("git");
        // A hook that runs us has variables that name its own repository and index.
        for (name, _) in std::env::vars_os() {
            if name.as_bytes().starts_with(b"GIT_") && !name.as_bytes().starts_with(b"GIT_CONFIG_") {
                git.env_remove(name);
            }
        }
        git.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")]);
        git.args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "--literal-pathspecs", "-C"]);
        git.arg(&self.root).args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = git.spawn().map_err(|error| io::Error::other(format!("git cannot be run ({error})")))?;
        // If it does not take its input it has failed, and will say why.
        let _ = child.stdin.take().map(|mut pipe| pipe.write_all(input));
        let output = child.wait_with_output()?;
        let complaint =
            || io::Error::other(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("git failed"));
        if output.status.success() { Ok(output.stdout) } else { Err(complaint()) }
    }
}
