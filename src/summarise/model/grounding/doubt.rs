//! Why a bullet is not believed.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// This path, name, hash or number is not in the source, or not where the rest of the bullet comes from.
    Invented(String),
    /// It shares too little wording with any part of the source.
    Unsupported,
    /// It denies what the source affirms, or the reverse.
    Flipped,
    /// It states what the source rejects, warns of or passes over.
    Disowned,
    /// Two names, steps or options are in each other's places.
    Swapped,
    /// The source says this name or number of something else.
    Misplaced(String),
}
