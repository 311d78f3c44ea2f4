//! Recalling, unasked, what bears on a user's request.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::context::Context;
use crate::config::rules::Overrides;
use crate::search::{InView, Notes, Search};

impl Context {
    /// `already` has the marks of the notes that this conversation has been given.
    pub fn notes_for(&self, files: &[PathBuf], request: &str, already: &FxHashSet<u64>) -> Option<Notes> {
        let mut search = Search::new(request, 0)?;
        let rules_for = |file: &PathBuf| self.config.rules_for(file, &Overrides::default()).ok();
        let files: Vec<_> = files.iter().filter_map(rules_for).collect();
        let (mut count, mut loaded) = (0, Vec::new());
        self.read_sources(&files, |rules, path, reader| {
            if path == rules.path {
                search.begin_memory();
                loaded.push(count);
            }
            count += 1;
            search.read(count - 1, reader)
        });
        let contents: Vec<_> = files.iter().filter_map(|rules| self.read(&rules.path).ok()).collect();
        let texts: Vec<_> = contents.iter().map(|content| content.text()).collect();
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        search.notes(&InView { sources: &loaded, texts: &texts, marks: already })
    }
}
