//! What a pass would do, with no engine called and nothing written.

use super::context::Context;
use super::protection::protection;
use super::stop::Stop;
use super::topics;
use crate::config::rules::Rules;
use crate::memory::layout::Layout;
use crate::memory::plan::Plan;
use crate::store::archive::Archive;

impl Context {
    /// `show` is also told why the file is never rewritten, if that is so.
    pub fn plan<T>(&self, rules: &Rules, show: impl FnOnce(&Plan, Option<String>) -> T) -> Result<T, Stop> {
        let content = self.read(&rules.path)?;
        let text = content.text();
        let (protected, mut hints) = (protection(&text, rules), topics::hints(rules, &text));
        hints.only_marked |= protected.is_some();
        let terms = rules.terms(&Archive::of(rules, &content.bytes).path, false);
        Ok(show(&Plan::new(Layout::of(&text, &hints), &terms), protected))
    }
}
