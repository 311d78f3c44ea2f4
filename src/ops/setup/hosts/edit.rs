//! One change to a settings file, in terms that all their syntaxes share.

use serde_json::Value;

/// The keys that lead to a value. In a list, the key is its place as a number.
pub type Keys = Vec<String>;

pub enum Edit {
    /// What holds it is there already. The place after a list's last adds to the list.
    Set(Keys, Value),
    Remove(Keys),
}

impl Edit {
    pub fn keys(&self) -> &[String] {
        let (Self::Set(keys, _) | Self::Remove(keys)) = self;
        keys
    }

    /// What it does to the file's meaning.
    pub fn apply(&self, root: &mut Value) -> Option<()> {
        let (last, above) = self.keys().split_last()?;
        match (root.pointer_mut(&pointer(above))?, self) {
            (Value::Object(table), Self::Set(_, value)) => drop(table.insert(last.clone(), value.clone())),
            (Value::Object(table), Self::Remove(_)) => drop(table.remove(last)),
            (Value::Array(list), Self::Set(_, value)) => list.push(value.clone()),
            (Value::Array(list), Self::Remove(_)) => {
                drop(list.remove(last.parse().ok().filter(|&at| at < list.len())?))
            }
            _ => return None,
        }
        Some(())
    }
}

pub fn get<'a>(root: &'a Value, keys: &[String]) -> Option<&'a Value> {
    root.pointer(&pointer(keys))
}

fn pointer(keys: &[String]) -> String {
    keys.iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect()
}

pub fn below(keys: &[String], key: impl ToString) -> Keys {
    [keys, &[key.to_string()]].concat()
}

/// `value` in one table for each key.
pub fn nested(keys: &[String], value: Value) -> Value {
    keys.iter().rfold(value, |inner, key| Value::from_iter([(key.clone(), inner)]))
}

/// YAML makes a null of a table that has lost its last key.
pub fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(|it| it.is_empty()) || value.as_array().is_some_and(Vec::is_empty)
}

/// Two files that differ only in such values mean the same.
pub fn without_empty(mut value: Value) -> Value {
    if let Value::Object(table) = &mut value {
        table.values_mut().for_each(|inner| *inner = without_empty(inner.take()));
        table.retain(|_, inner| !is_empty(inner));
    }
    value
}
