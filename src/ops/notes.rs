//! Recalling, unasked, what bears on a user's request.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::context::Context;
use super::sources::SourceKind;
use crate::search::{InView, Notes, Search, only_steers};

impl Context {
    /// `already` has the marks of the notes that this conversation has been given.
    pub fn notes_for(&self, files: &[PathBuf], request: &str, already: &FxHashSet<u64>) -> Option<Notes> {
        let mut search = Search::new(request, 0).filter(|_| !only_steers(request))?;
        let files = self.config.rules_for_each(files);
        search.likeness = self.compare_meaning_quickly(&files, request);
        let (sources, _) = self.search_sources(&mut search, &files);
        let loaded: Vec<_> = (0..sources.len()).filter(|&at| sources[at].kind == SourceKind::File).collect();
        let contents: Vec<_> = files.iter().filter_map(|rules| self.read(&rules.path).ok()).collect();
        let texts: Vec<_> = contents.iter().map(|content| content.text()).collect();
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let view = InView { sources: &loaded, texts: &texts, marks: already };
        search.notes(&view, |again| drop(self.search_sources(again, &files)))
    }
}
