//! This program, as a host's settings name it.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::parts::Part;
use crate::config::hosts::Host;

/// In each entry that `init` may write again, and that `uninstall` takes out.
pub(super) const MARK: &str = "memcondense init";
/// Ends a hook's command line. Some hosts refuse the user's request if a hook fails, as it does once the program is gone.
pub(super) const HOOK_ENDING: &str = " || true # added by memcondense init";

pub struct Program {
    pub binary: PathBuf,
    /// If it is not the usual one.
    pub config_file: Option<PathBuf>,
}

impl Program {
    /// The part's entries, filled in. An error is in words that can follow "because".
    pub(super) fn entries(&self, part: &Part, host: &Host) -> Result<Map<String, Value>, String> {
        part.entries.iter().map(|(key, entry)| Ok((key.clone(), self.filled(entry, host)?))).collect()
    }

    fn filled(&self, template: &Value, host: &Host) -> Result<Value, String> {
        Ok(match template {
            Value::Object(table) => {
                let members = table.iter().map(|(key, inner)| Ok((key.clone(), self.filled(inner, host)?)));
                members.collect::<Result<Value, String>>()?
            }
            Value::Array(list) => {
                let mut all = Vec::new();
                for item in list {
                    match self.filled(item, host)? {
                        Value::Array(several) => all.extend(several),
                        one => all.push(one),
                    }
                }
                all.into()
            }
            _ => match template.as_str() {
                Some("{mark}") => MARK.into(),
                Some("{hook}") => self.hook(host)?.into(),
                Some("{program}") => argument(&self.binary)?,
                Some("{options}") => self.options().map(argument).collect::<Result<_, _>>()?,
                Some("{memory}") => host.usual_memory().iter().map(|file| argument(file)).collect::<Result<_, _>>()?,
                _ => template.clone(),
            },
        })
    }

    fn options(&self) -> impl Iterator<Item = &Path> {
        self.config_file.iter().flat_map(|file| [Path::new("--config"), file])
    }

    fn hook(&self, host: &Host) -> Result<String, String> {
        let words = [self.binary.as_path()].into_iter().chain(self.options()).map(|word| spelt(word).map(for_shell));
        Ok(format!("{} hook {}{HOOK_ENDING}", words.collect::<Result<Vec<_>, _>>()?.join(" "), host.name))
    }
}

fn spelt(path: &Path) -> Result<&str, String> {
    path.to_str().ok_or_else(|| format!("the path {} is not UTF-8", path.display()))
}

/// For a program that is started with no shell, where there is no way to quote.
fn argument(path: &Path) -> Result<Value, String> {
    match spelt(path)? {
        text if text.contains('$') => Err(format!("a host would take the `$` in {text} for a variable")),
        text => Ok(text.into()),
    }
}

/// Gemini fills in `$NAME` before any shell sees the quotes, so a `$` is parted from what follows it.
fn for_shell(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''").replace('$', "$''"))
}
