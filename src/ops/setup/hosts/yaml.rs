//! Editing the tables of a YAML file.

use serde_json::Value;
use yaml_edit::{Document, YamlFile};

use super::edit::{Edit, nested};

pub fn read(text: &str) -> Result<Value, String> {
    yaml_serde::from_str(text).map_err(|error| error.to_string())
}

pub fn written(value: &Value) -> Option<String> {
    yaml_serde::to_string(value).ok()
}

pub fn edited(text: &str, edit: &Edit) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    let keys = edit.keys();
    let (last, above) = keys.split_last()?;
    let Some(root) = file.document().and_then(|document| document.as_mapping()) else {
        let Edit::Set(_, value) = edit else { return None };
        let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        return Some(format!("{text}{end}{}", written(&nested(keys, value.clone()))?));
    };
    let holder = above.iter().try_fold(root.clone(), |table, key| table.get_mapping(key.as_str()))?;
    match edit {
        Edit::Set(_, value) => {
            let new: Document = written(&nested(std::slice::from_ref(last), value.clone()))?.parse().ok()?;
            holder.set(last.as_str(), new.get(last.as_str())?);
        }
        Edit::Remove(_) => drop(holder.remove(last.as_str())?),
    }
    // A file that has lost its last key is written as `{}`, which no line could follow.
    Some(file.to_string().split_inclusive('\n').filter(|line| !(root.is_empty() && line.trim() == "{}")).collect())
}
