//! Reading hosts' own settings files. Each is parsed when something is asked of it, and again only if it changes.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use super::file;
use crate::text::display::inert;
use crate::text::surrogates::hide_halves;

const LARGEST_FILE: u64 = 64 << 20;
/// The JSON5 reader has no limit of its own, and would run out of stack.
const DEEPEST: usize = 100;

#[derive(Debug, Default)]
pub struct SettingsFiles(Mutex<BTreeMap<PathBuf, Parsed>>);

#[derive(Debug, Default)]
struct Parsed {
    /// The file's inode, size and time of change, if it exists.
    version: Option<(u64, u64, i64, i64)>,
    /// Null for a file that is missing or broken.
    document: Value,
    /// Each key that was asked for, and that our behaviour may now rest on.
    asked: Vec<String>,
    /// One of them has had another value since. Hosts rewrite their files often for other reasons.
    has_changed: bool,
}

impl SettingsFiles {
    /// The values at `a.b`, where `*` is each member of a table or a list, and `#` each member's name.
    pub fn values(&self, file: &Path, key: &str) -> Vec<Value> {
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let parsed = files.entry(file.to_owned()).or_default();
        parsed.refresh(file);
        if !parsed.asked.iter().any(|asked| asked == key) {
            parsed.asked.push(key.to_owned());
        }
        at(&parsed.document, key)
    }

    /// Whether any answer that was given is out of date.
    pub fn have_changed(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter_mut().any(|(file, parsed)| {
            parsed.refresh(file);
            parsed.has_changed
        })
    }
}

impl Parsed {
    fn refresh(&mut self, file: &Path) {
        let found = file.metadata().ok();
        let version = found.as_ref().map(|found| (found.ino(), found.len(), found.ctime(), found.ctime_nsec()));
        if version == self.version {
            return;
        }
        let parsed = match found {
            None => Ok(Value::Null),
            Some(found) if found.is_file() => parse(file),
            Some(_) => Err("it is not a regular file".to_owned()),
        };
        let document = parsed.unwrap_or_else(|why| {
            let (file, why) = (inert(&file.to_string_lossy()), inert(&why));
            tracing::warn!("cannot use {file}: {why}; until it is mended, its host's defaults apply");
            Value::Null
        });
        self.has_changed |= self.asked.iter().any(|key| at(&document, key) != at(&self.document, key));
        (self.version, self.document) = (version, document);
    }
}

fn at(document: &Value, key: &str) -> Vec<Value> {
    let mut found = vec![document];
    for step in key.split('.') {
        if step == "#" {
            let names = found.iter().filter_map(|value| value.as_object()).flat_map(serde_json::Map::keys);
            return names.map(|name| name.as_str().into()).collect();
        }
        let members = found.iter().flat_map(|&value| match value {
            Value::Object(table) if step == "*" => table.values().collect(),
            Value::Array(list) if step == "*" => list.iter().collect(),
            _ => Vec::from_iter(value.get(step)),
        });
        found = members.collect();
    }
    found.into_iter().filter(|value| !value.is_null()).cloned().collect()
}

/// The error gives a place but never the text there, which may be a key.
fn parse(path: &Path) -> Result<Value, String> {
    let text = file::read(path, LARGEST_FILE).map_err(|error| error.to_string())?;
    let invalid = |format: &str, line: Option<usize>| {
        format!("it is not valid {format}{}", line.map(|line| format!(" at line {line}")).unwrap_or_default())
    };
    match path.extension().and_then(|extension| extension.to_str()) {
        _ if text.trim().is_empty() => Ok(Value::Null),
        Some("yaml") => yaml_serde::from_str(&text).map_err(|it| invalid("YAML", it.location().map(|at| at.line()))),
        Some("toml") => {
            toml::from_str(&text).map_err(|error| invalid("TOML", super::messages::in_file(&error, &text).0))
        }
        _ if depth(&text) > DEEPEST => Err("its brackets are nested too deeply".to_owned()),
        _ => json5::from_str(&hide_halves(&text))
            .map_err(|error| invalid("JSON", error.position().map(|at| at.line + 1))),
    }
}

/// Of the brackets outside strings in double quotes.
fn depth(text: &str) -> usize {
    let (mut bytes, mut is_quoted, mut depth, mut deepest) = (text.bytes(), false, 0_usize, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => is_quoted = !is_quoted,
            b'\n' => is_quoted = false,
            b'[' | b'{' if !is_quoted => (depth, deepest) = (depth + 1, deepest.max(depth + 1)),
            b']' | b'}' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}
