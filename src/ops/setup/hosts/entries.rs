//! Finding our entries in a settings file's text, and adding, mending and removing them.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::edit::{Edit, Keys, below, get, is_empty, nested};
use super::parts::{Kind, NAME, Part};
use super::program::{HOOK_ENDING, MARK};

/// What says where the program is. The rest of an entry is the user's to tune.
const MENDED: [&str; 2] = ["command", "args"];

/// A hook or a server that runs memcondense.
pub struct Found {
    /// Its event, or its name.
    name: String,
    keys: Keys,
    /// What goes with it: a hook's group, unless the group has others.
    whole: Keys,
    pub is_ours: bool,
}

pub fn find(part: &Part, settings: &Value) -> Vec<Found> {
    let mut all = Vec::new();
    for (name, value) in get(settings, &part.at).and_then(Value::as_object).into_iter().flatten() {
        let keys = below(&part.at, name);
        match part.kind {
            Kind::Hooks => all.extend(hooks(name, &keys, value)),
            Kind::Mcp if name == NAME || runs_us(value) => {
                let is_ours = name == NAME && value["env"]["ADDED_BY"] == MARK;
                all.push(Found { name: NAME.to_owned(), whole: keys.clone(), keys, is_ours });
            }
            Kind::Mcp => {}
        }
    }
    all
}

fn runs_us(server: &Value) -> bool {
    server["command"].as_str().and_then(|command| command.rsplit('/').next()) == Some(NAME)
}

fn hooks(event: &str, keys: &[String], groups: &Value) -> Vec<Found> {
    let mut all = Vec::new();
    for (at, group) in groups.as_array().into_iter().flatten().enumerate() {
        let (hooks, group) = (group["hooks"].as_array().map_or(&[][..], Vec::as_slice), below(keys, at));
        for (at, command) in hooks.iter().map(|hook| hook["command"].as_str().unwrap_or_default()).enumerate() {
            let is_ours = command.ends_with(HOOK_ENDING);
            if is_ours || is_hook_by_hand(command) {
                let keys = below(&below(&group, "hooks"), at);
                let whole = if hooks.len() == 1 { group.clone() } else { keys.clone() };
                all.push(Found { name: event.to_owned(), keys, whole, is_ours });
            }
        }
    }
    all
}

fn is_hook_by_hand(command: &str) -> bool {
    let mut words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    words.any(|word| word.rsplit('/').next() == Some(NAME)) && words.any(|word| word == "hook")
}

/// With each of `wanted` that it lacks. Here and below, an error is in words that can follow "because".
pub fn added(part: &Part, text: &str, wanted: &Map<String, Value>) -> Result<String, String> {
    let mut text = text.to_owned();
    for (name, entry) in wanted {
        let settings = part.syntax.read(&text)?;
        if !find(part, &settings).iter().any(|found| found.name == *name) {
            text = part.syntax.edited(&text, &addition(&settings, &below(&part.at, name), alone(part, entry))?)?;
        }
    }
    Ok(text)
}

/// Makes the tables on the way that are missing, and adds to a list that is there.
fn addition(settings: &Value, keys: &[String], value: Value) -> Result<Edit, String> {
    for depth in 1..=keys.len() {
        let (here, rest) = keys.split_at(depth);
        match get(settings, here) {
            None | Some(Value::Null) => return Ok(Edit::Set(here.to_vec(), nested(rest, value))),
            Some(Value::Object(_)) if !rest.is_empty() => {}
            Some(Value::Array(list)) if rest.is_empty() => {
                return Ok(Edit::Set(below(here, list.len()), value[0].clone()));
            }
            Some(_) if rest.is_empty() => break,
            Some(_) => return Err(format!("its `{}` is not a table", here.join("."))),
        }
    }
    Err(format!("its `{}` is not a list", keys.join(".")))
}

fn alone(part: &Part, entry: &Value) -> Value {
    if part.kind == Kind::Hooks { json!([entry]) } else { entry.clone() }
}

/// A file that has nothing else.
pub fn written(part: &Part, wanted: &Map<String, Value>) -> String {
    let table = wanted.iter().map(|(name, entry)| (name.clone(), alone(part, entry))).collect();
    part.syntax.written(&nested(&part.at, table))
}

/// With ours starting the program as those of `wanted` do.
pub fn mended(part: &Part, text: &str, wanted: &Map<String, Value>) -> Result<String, String> {
    let (settings, mut text) = (part.syntax.read(text)?, text.to_owned());
    let Some(entry) = wanted.values().next() else { return Ok(text) };
    let model = if part.kind == Kind::Hooks { &entry["hooks"][0] } else { entry };
    for found in find(part, &settings).iter().filter(|found| found.is_ours) {
        for (keys, value) in MENDED.iter().filter_map(|key| Some((below(&found.keys, key), model.get(key)?))) {
            if get(&settings, &keys) != Some(value) {
                text = part.syntax.edited(&text, &Edit::Set(keys, value.clone()))?;
            }
        }
    }
    Ok(text)
}

/// Without ours. A table or list that this empties goes too, or is put back as `kept` has it.
pub fn removed(parts: &[&Part], text: &str, kept: &[(Keys, Value)]) -> Result<String, String> {
    let mut text = text.to_owned();
    for part in parts {
        while let Some(found) = find(part, &part.syntax.read(&text)?).into_iter().find(|found| found.is_ours) {
            text = part.syntax.edited(&text, &Edit::Remove(found.whole.clone()))?;
            for holder in (1..found.whole.len()).rev().map(|depth| found.whole[..depth].to_vec()) {
                let settings = part.syntax.read(&text)?;
                let edit = match (get(&settings, &holder), kept.iter().find(|(keys, _)| *keys == holder)) {
                    (Some(now), None) if is_empty(now) => Edit::Remove(holder),
                    (Some(now), Some((_, before))) if is_empty(now) && now != before => {
                        Edit::Set(holder, before.clone())
                    }
                    _ => continue,
                };
                text = part.syntax.edited(&text, &edit)?;
            }
        }
    }
    Ok(text)
}

/// The tables and lists that hold nothing, among those that the parts go into.
pub fn empty_holders(parts: &[&Part], settings: &Value) -> Vec<(Keys, Value)> {
    let places = parts.iter().flat_map(|part| part.entries.keys().map(|name| below(&part.at, name)));
    let holders: BTreeSet<Keys> =
        places.flat_map(|keys| (1..=keys.len()).map(move |depth| keys[..depth].to_vec())).collect();
    let if_empty = |keys: Keys| get(settings, &keys).filter(|it| is_empty(it)).map(|it| (keys, it.clone()));
    holders.into_iter().filter_map(if_empty).collect()
}
