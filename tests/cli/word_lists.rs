//! The code and `config/words` name the same lists and files. A list that is missing would only be empty.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The name and the text of each file under one of the project's folders.
fn files(folder: &str) -> Vec<(String, String)> {
    let all = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).into_iter().flatten();
    let read =
        |file: walkdir::DirEntry| Some((file.file_name().to_str()?.into(), fs::read_to_string(file.path()).ok()?));
    all.filter_map(read).collect()
}

fn between<'a>(text: &'a str, opening: &'a str, closing: char) -> impl Iterator<Item = &'a str> {
    text.split(opening).skip(1).filter_map(move |rest| rest.split(closing).next())
}

#[test]
fn the_code_and_the_files_name_the_same_lists() {
    let (code, mut words) = (files("src"), files("config/words"));
    words.retain(|(name, _)| name.ends_with(".txt"));
    let named: BTreeSet<&str> = code.iter().flat_map(|(_, text)| between(text, "list!(\"", '"')).collect();
    let listed: BTreeSet<&str> = words.iter().flat_map(|(_, text)| between(text, "\n[", ']')).collect();
    assert_eq!(named.symmetric_difference(&listed).collect::<Vec<_>>(), [&""; 0]);

    let compiled = code.iter().flat_map(|(_, text)| between(text, "files!(\"", ')')).flat_map(str::split_whitespace);
    let compiled: BTreeSet<String> = compiled.map(|code| format!("{}.txt", code.trim_matches('"'))).collect();
    assert_eq!(compiled, words.into_iter().map(|(name, _)| name).collect());
}
