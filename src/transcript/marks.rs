//! The words left where text was taken out. Later runs recognise them, so they can never change.

pub const TRIMMED: &str = "\n\n[... tool result middle pruned ...]\n\n";
pub const ARGUMENT_TRIMMED: &str = "\n\n[... sent whole; pruned later ...]\n\n";
pub const EMPTIED: &str = "[Old tool result removed to save space. Run the tool again if you need it.]";
pub const IMAGE_REMOVED: &str = "[Old image removed to save space.]";
pub const THINKING_REMOVED: &str = "[Thinking removed.]";

/// Each format of a summary, oldest first.
pub const SUMMARY_OPENINGS: [&str; 2] =
    ["<conversation-summary format=\"1\">\n", "<conversation-summary format=\"2\">\n"];
pub const SUMMARY_CLOSING: &str = "</conversation-summary>";

const EMPTIED_AND_KEPT: &str = "[Old tool result removed to save space. It is kept; ";

/// How to find what was taken out. `kept_in` is that file, as a word of a command.
pub fn how_to_search(kept_in: &str) -> String {
    format!("search it with `memcondense recall {kept_in} WORDS`.")
}

pub fn trimmed(kept_in: Option<&str>) -> String {
    kept_in.map_or(TRIMMED.to_owned(), |file| format!("{TRIMMED}[The middle is kept; {}]\n\n", how_to_search(file)))
}

pub fn emptied(kept_in: Option<&str>) -> String {
    kept_in.map_or(EMPTIED.to_owned(), |file| format!("{EMPTIED_AND_KEPT}{}]", how_to_search(file)))
}

pub fn is_summary(text: &str) -> bool {
    text.ends_with(SUMMARY_CLOSING) && SUMMARY_OPENINGS.iter().any(|opening| text.contains(opening))
}

pub fn is_emptied(text: &str) -> bool {
    text == EMPTIED
        || text.strip_prefix(EMPTIED_AND_KEPT).is_some_and(|rest| rest.ends_with(']') && !rest.contains('\n'))
}
