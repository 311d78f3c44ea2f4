//! Editing TOML at the ranges that its parser gives. `toml_edit` would write the whole file again, without its carriage
//! returns and with its dotted keys in another order.

use std::ops::Range;

use ::toml::Spanned;
use ::toml::de::{DeTable, DeValue};
use serde_json::Value;

use super::edit::{Edit, nested};

pub fn read(text: &str) -> Result<Value, String> {
    ::toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("{} on line {}", error.message(), before.split('\n').count())
    })
}

pub fn written(value: &Value) -> Option<String> {
    ::toml::to_string(value).ok()
}

pub fn edited(text: &str, edit: &Edit) -> Option<String> {
    let root = DeTable::parse(text).ok()?.into_inner();
    let keys = edit.keys();
    let (first, rest) = keys.split_first()?;
    let found =
        root.get(first.as_str()).and_then(|top| rest.iter().try_fold(top, |it, key| it.get_ref().get(key.as_str())));
    match (edit, found) {
        (Edit::Set(_, value), Some(old)) => {
            let new = ::toml::Value::try_from(value).ok()?;
            Some(format!("{}{new}{}", &text[..old.span().start], &text[old.span().end..]))
        }
        (Edit::Set(_, value), None) => {
            let gap = match text {
                "" => "",
                _ if text.ends_with('\n') => "\n",
                _ => "\n\n",
            };
            Some(format!("{text}{gap}{}", written(&nested(keys, value.clone()))?))
        }
        (Edit::Remove(_), found) => Some(without_lines(text, &ranges(found?))),
    }
}

/// A table's own range is its header.
fn ranges(value: &Spanned<DeValue>) -> Vec<Range<usize>> {
    let inner = value.get_ref().as_table().into_iter().flat_map(DeTable::values);
    inner.flat_map(ranges).chain([value.span()]).collect()
}

/// The blank line above a header goes with it.
fn without_lines(text: &str, ranges: &[Range<usize>]) -> String {
    let (mut kept, mut start) = (Vec::<&str>::new(), 0);
    for line in text.split_inclusive('\n') {
        let end = start + line.len();
        if !ranges.iter().any(|range| range.start < end && start < range.end) {
            kept.push(line);
        } else if line.starts_with('[') {
            kept.pop_if(|above| above.trim().is_empty());
        }
        start = end;
    }
    kept.concat()
}
