//! The shape of the code, as `docs/architecture.md` gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// Each may import only those before it. The first five are pure.
const LAYERS: [&str; 12] = [
    "text",
    "memory",
    "summarise",
    "search",
    "transcript",
    "config",
    "backend",
    "store",
    "ops",
    "daemon",
    "mcp",
    "cli",
];
const PURE: usize = 5;

/// The code of each module, without its tests, its comments and what its macros expand to, by a path such as `store/archive`.
fn modules() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).min_depth(2).into_iter().map(|entry| entry.unwrap().into_path());
    let module = |file: std::path::PathBuf| {
        let name = file.strip_prefix(&root).ok()?.to_str()?.strip_suffix(".rs")?.trim_end_matches("/mod").to_owned();
        let source = std::fs::read_to_string(&file).unwrap();
        let code = source
            .split("#[cfg(test)]\nmod tests {")
            .next()?
            .lines()
            .filter(|line| !line.trim().starts_with("//") && !line.contains("$crate"));
        (!name.ends_with("/tests")).then(|| (name, code.collect()))
    };
    files.filter_map(module).collect()
}

fn imports(name: &str, modules: &BTreeMap<String, String>) -> BTreeSet<String> {
    let path = Regex::new(r"\b((?:[a-z_]+::)+)(?:\{([^}]*)\}|(\w+))").unwrap();
    let mut found = BTreeSet::new();
    for used in path.captures_iter(&modules[name]) {
        for leaf in used.get(2).or(used.get(3)).unwrap().as_str().split(',') {
            let mut parts: Vec<&str> = name.split('/').collect();
            for part in used[1].split("::").chain(leaf.trim().split("::")).filter(|part| !part.is_empty()) {
                match part {
                    "crate" => parts.clear(),
                    "super" => drop(parts.pop()),
                    _ => parts.push(part),
                }
            }
            found.extend((1..=parts.len()).rev().map(|end| parts[..end].join("/")).find(|to| modules.contains_key(to)));
        }
    }
    found.remove(name);
    found
}

#[test]
fn imports_point_one_way_and_make_no_circle() {
    let modules = modules();
    let layer = |name: &str| LAYERS.iter().position(|layer| name.split('/').next() == Some(layer)).expect(name);
    let mut graph: BTreeMap<&String, _> = modules.keys().map(|name| (name, imports(name, &modules))).collect();
    assert!(graph[&"ops/condense".to_owned()].contains("store/commit"), "imports are found");
    for (name, imported) in &graph {
        assert_eq!(imported.iter().find(|to| layer(to) > layer(name)), None, "{name}");
        let does_io = ["std::fs", "tokio", "Timestamp::now"].iter().any(|word| modules[*name].contains(word));
        assert!(!(does_io && layer(name) < PURE), "{name} is not pure");
    }
    // What imports nothing that is left is in no circle, and from what then remains every path leads into one.
    while let Some(end) = graph.keys().copied().find(|name| !graph[name].iter().any(|to| graph.contains_key(to))) {
        graph.remove(end);
    }
    let first = graph.keys().copied().next();
    let path = std::iter::successors(first, |name| graph[name].iter().find(|to| graph.contains_key(to)));
    let path: Vec<&String> = path.skip(graph.len()).take(6).collect();
    assert!(path.is_empty(), "a circle: {path:?}");
}

#[test]
fn the_architecture_page_names_every_folder() {
    let (page, modules) = (include_str!("../docs/architecture.md"), modules());
    let folders: BTreeSet<&str> = modules.keys().filter_map(|name| Some(name.rsplit_once('/')?.0)).collect();
    assert_eq!(Vec::from_iter(folders.iter().filter(|folder| !page.contains(&format!("`{folder}`")))), [&""; 0]);
}
