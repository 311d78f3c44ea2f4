//! Reading and editing a settings file's text, whatever its syntax.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::edit::{Edit, without_empty};
use super::{json, toml, yaml};
use crate::text::decode::{mark_length, without_mark};
use crate::text::surrogates::{hide_halves, with_halves_hidden};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    Jsonc,
    Json5,
    Toml,
    Yaml,
}

impl Syntax {
    /// Always a table. An error is in words that can follow "because".
    pub fn read(self, text: &str) -> Result<Value, String> {
        let text = without_mark(text);
        let (name, read) = match self {
            Self::Jsonc => ("JSON", json::read(&hide_halves(text), false)),
            Self::Json5 => ("JSON5", json::read(&hide_halves(text), true)),
            Self::Toml => ("TOML", toml::read(text)),
            Self::Yaml => ("YAML", yaml::read(text)),
        };
        match read.map_err(|problem| format!("it is not valid {name} ({problem})"))? {
            Value::Null => Ok(Map::new().into()),
            table @ Value::Object(_) => Ok(table),
            _ => Err("it is not a table of settings".to_owned()),
        }
    }

    /// The result is read again, so that no way of writing a file can make an edit mean anything else.
    pub fn edited(self, text: &str, edit: &Edit) -> Result<String, String> {
        let mut meant = self.read(text)?;
        let (mark, body) = text.split_at(mark_length(text.as_bytes()));
        let is_windows = body.contains('\n') && body.matches('\n').count() == body.matches("\r\n").count();
        let end = if is_windows { "\r\n" } else { "\n" };
        let body = body.replace(end, "\n");
        let new = edit.apply(&mut meant).and_then(|()| match self {
            Self::Jsonc | Self::Json5 => with_halves_hidden(&body, |body| json::edited(body, edit)),
            Self::Toml => toml::edited(&body, edit),
            Self::Yaml => yaml::edited(&body, edit),
        });
        let meant = without_empty(meant);
        let new = new.map(|new| format!("{mark}{}", new.replace('\n', end)));
        new.filter(|new| self.read(new).is_ok_and(|found| without_empty(found) == meant))
            .ok_or_else(|| format!("`{}` is written twice, or in a way that an edit would disturb", edit.keys()[0]))
    }

    /// For a person to copy.
    pub fn written(self, value: &Value) -> String {
        let text = match self {
            Self::Jsonc | Self::Json5 => Some(format!("{value:#}\n")),
            Self::Toml => toml::written(value),
            Self::Yaml => yaml::written(value),
        };
        text.unwrap_or_default()
    }
}
