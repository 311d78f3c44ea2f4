//! A git repository in a test's home, at `repo`.

use super::{Home, Ran};

pub const FILE: &str = "repo/memory.md";
pub const ARCHIVE: &str = "repo/memory.archive.md";

impl Home {
    /// With `FILE` watched, written and committed. `options` are for `git init`.
    pub fn with_repository(text: &str, options: &str) -> Self {
        let home = Self::new();
        home.write(".gitconfig", "[user]\nname = test\nemail = test@example.invalid\n");
        home.configure("[daemon]\nquiet = \"50ms\"\n[[watch]]\npaths = [\"~/*/memory.md\"]\nbudget = 8000\n");
        home.write(FILE, text);
        home.git(&format!("init -b main {options}"));
        home.commit();
        home
    }

    /// The words may name another folder with `-C`.
    pub fn try_git(&self, words: &str) -> Ran {
        self.program("git").args(["-C", "repo"]).args(words.split_whitespace()).output().unwrap().into()
    }

    #[track_caller]
    pub fn git(&self, words: &str) -> String {
        let ran = self.try_git(words);
        assert_eq!(ran.exit, 0, "git {words}: {ran:?}");
        ran.out
    }

    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -m work");
    }
}
