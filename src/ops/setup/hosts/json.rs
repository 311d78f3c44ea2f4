//! Editing JSON with comments, and JSON5.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

use super::edit::Edit;

fn parse(text: &str, is_json5: bool) -> Result<CstRootNode, String> {
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_loose_object_property_names: is_json5,
        allow_single_quoted_strings: is_json5,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options).map_err(|error| error.to_string())
}

pub fn read(text: &str, is_json5: bool) -> Result<Value, String> {
    Ok(parse(text, is_json5)?.to_serde_value().unwrap_or_default())
}

pub fn edited(text: &str, edit: &Edit) -> Option<String> {
    let root = parse(text, true).ok()?;
    let (last, above) = edit.keys().split_last()?;
    let holder = above.iter().try_fold(CstNode::from(root.object_value_or_create()?), |node, key| child(&node, key))?;
    match (edit, holder.as_object()) {
        (Edit::Set(_, value), Some(table)) => match table.get(last) {
            Some(property) => property.set_value(input(value)),
            None => drop(table.append(last, input(value))),
        },
        (Edit::Set(_, value), None) => drop(holder.as_array()?.append(input(value))),
        (Edit::Remove(_), _) if holds_only_comments(&child(&holder, last)?) => {}
        (Edit::Remove(_), Some(table)) => table.get(last)?.remove(),
        (Edit::Remove(_), None) => child(&holder, last)?.remove(),
    }
    Some(root.to_string())
}

fn child(node: &CstNode, key: &str) -> Option<CstNode> {
    match node.as_object() {
        Some(table) => table.get(key)?.value(),
        None => node.as_array()?.elements().into_iter().nth(key.parse().ok()?),
    }
}

fn holds_only_comments(node: &CstNode) -> bool {
    node.children_exclude_trivia_and_tokens().is_empty() && node.children().iter().any(CstNode::is_comment)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(is_set) => CstInputValue::Bool(*is_set),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(list) => CstInputValue::Array(list.iter().map(input).collect()),
        Value::Object(table) => CstInputValue::Object(table.iter().map(|(key, it)| (key.clone(), input(it))).collect()),
    }
}
