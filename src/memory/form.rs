//! The forms that a memory file takes.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    #[default]
    Markdown,
    /// One link a line.
    Index,
    /// Plain notes with `§` between them.
    Notes,
}
