//! The words left where text was taken out. Later runs recognise them, so they can never change.

pub const TRIMMED: &str = "\n\n[... tool result middle pruned ...]\n\n";
pub const EMPTIED: &str = "[Old tool result removed to save space. Run the tool again if you need it.]";
pub const THINKING_REMOVED: &str = "[Thinking removed.]";
