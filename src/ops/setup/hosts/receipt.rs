//! What is needed to give a settings file back byte for byte, and cannot be told from the file. Settings hold keys, so
//! it is no copy: only the spacing and the like that our entries do not take with them when they go.

use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use similar::{Algorithm, DiffTag};
use xxhash_rust::xxh3::xxh3_64;

use super::edit::Keys;
use super::entries;
use super::parts::Part;
use super::settings_file;
use super::syntax::Syntax;
use crate::store::{WriteError, own_files};
use crate::text::diff;

const FOLDER: &str = "receipts";
const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
pub struct Receipt {
    version: u32,
    pub host: String,
    pub file: PathBuf,
    pub syntax: Syntax,
    /// The user's own tables and lists that were empty.
    empty: Vec<(Keys, Value)>,
    /// The hash of the text with our entries taken out, which shows that nothing else has changed.
    rest: u64,
    /// From that text to the one that was there, by ranges of characters. `None` if there was no file.
    changes: Option<Vec<(Range<usize>, String)>>,
}

impl Receipt {
    /// For a file that has nothing on record.
    pub fn blank(host: &str, file: &Path, syntax: Syntax) -> Self {
        let (host, file) = (host.to_owned(), file.to_owned());
        Self { version: VERSION, host, file, syntax, empty: Vec::new(), rest: 0, changes: Some(Vec::new()) }
    }

    pub fn is_stored(&self) -> bool {
        self.rest != 0
    }

    pub fn or_stored(self, state_folder: &Path) -> Self {
        Self::read(&self.place(state_folder)).unwrap_or(self)
    }

    pub fn all_stored(state_folder: &Path) -> impl Iterator<Item = Self> + use<> {
        let files = state_folder.join(FOLDER).read_dir().into_iter().flatten().flatten();
        files.filter_map(|file| Self::read(&file.path()))
    }

    fn read(place: &Path) -> Option<Self> {
        serde_json::from_str(&settings_file::read(place).ok()??).ok().filter(|it: &Self| it.version == VERSION)
    }

    fn place(&self, state_folder: &Path) -> PathBuf {
        state_folder.join(FOLDER).join(format!("{:016x}.json", xxh3_64(self.file.as_os_str().as_bytes())))
    }

    /// A file whose name JSON cannot spell gets none.
    pub fn store(&self, state_folder: &Path) -> Result<(), WriteError> {
        serde_json::to_string(self)
            .map_or(Ok(()), |json| own_files::replace_privately(&self.place(state_folder), &json))
    }

    pub fn discard(&self, state_folder: &Path) -> Result<(), WriteError> {
        Some(self.place(state_folder)).filter(|place| place.exists()).map_or(Ok(()), |place| own_files::remove(&place))
    }

    pub fn parts(&self) -> Vec<&'static Part> {
        Part::all_in(&self.host, self.syntax)
    }

    /// Without these of our parts, and otherwise as it is.
    pub fn without(&self, parts: &[&Part], text: &str) -> Result<String, String> {
        entries::removed(parts, text, &self.empty)
    }

    /// As it would be had `init` never run. `None` is no file.
    pub fn original(&self, text: &str) -> Result<Option<String>, String> {
        let rest = self.without(&self.parts(), text)?;
        if rest == text || xxh3_64(rest.as_bytes()) != self.rest {
            return Ok(Some(rest));
        }
        let Some(changes) = &self.changes else { return Ok(None) };
        let mut letters = Vec::from_iter(rest.chars());
        for (range, text) in changes.iter().rev() {
            if letters.get(range.clone()).is_none() {
                return Ok(Some(rest));
            }
            letters.splice(range.clone(), text.chars());
        }
        Ok(Some(String::from_iter(letters)))
    }

    /// The one for when `new` has taken the place of `old`.
    pub fn after(self, old: Option<&str>, new: &str) -> Result<Self, String> {
        let original = old.map(|old| self.original(old)).transpose()?.flatten();
        let empty = entries::empty_holders(&self.parts(), &self.syntax.read(original.as_deref().unwrap_or_default())?);
        let rest = entries::removed(&self.parts(), new, &empty)?;
        let changes = original.map(|original| changes(&rest, &original));
        Ok(Self { empty, rest: xxh3_64(rest.as_bytes()), changes, ..self })
    }
}

fn changes(from: &str, to: &str) -> Vec<(Range<usize>, String)> {
    let [from, to] = [from, to].map(|text| Vec::from_iter(text.matches(|_| true).map(str::as_bytes)));
    let steps = diff::steps(Algorithm::Myers, &from, &to, None).into_iter().filter(|step| step.tag() != DiffTag::Equal);
    steps.map(|step| (step.old_range(), String::from_utf8_lossy(&to[step.new_range()].concat()).into_owned())).collect()
}
