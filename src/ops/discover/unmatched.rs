//! Paths in the configuration that lead to no file, which is how a typing mistake shows.

use crate::config::watch::Place;
use crate::config::{Config, places};

/// A sentence for each of `empty`. An installed host makes only some of its files, so its usual places are not
/// mentioned once one of them is in use.
pub(super) fn explain(empty: &[&Place], config: &Config) -> Vec<String> {
    let usual: Vec<(&str, String)> = places::in_home(&config.profiles).collect();
    let host_of = |place: &Place| usual.iter().find(|(_, pattern)| *pattern == place.written).map(|(host, _)| *host);
    let in_use = config.watch.iter().flat_map(|watch| &watch.places).filter(|place| !empty.contains(place));
    let hosts_in_use: Vec<&str> = in_use.filter_map(host_of).collect();
    let is_news = |place: &&&Place| host_of(place).is_none_or(|host| !hosts_in_use.contains(&host));
    empty.iter().filter(is_news).map(|place| sentence(place, host_of(place).is_some(), config)).collect()
}

fn sentence(place: &Place, is_a_hosts: bool, config: &Config) -> String {
    let (written, first) = (&place.written, place.patterns.first());
    let missing = first.and_then(|pattern| pattern.root.ancestors().take_while(|folder| !folder.is_dir()).last());
    let names_a_folder = first.is_some_and(|pattern| pattern.root.join(pattern.below.as_str()).is_dir());
    let why = match missing.filter(|_| !is_a_hosts) {
        Some(folder) => {
            let short = config.folders.with_tilde(folder);
            let folder = short.as_deref().unwrap_or(folder).display();
            format!(": there is no folder {folder}; correct the configuration, unless it is yet to come")
        }
        None if names_a_folder => ": it is a folder; end it with a file's name, or list it under `projects`".to_owned(),
        None if place.holds_projects || is_a_hosts => " yet; memory files are watched as they appear".to_owned(),
        None => "; correct the configuration, unless the file is yet to come".to_owned(),
    };
    format!("{written} matches no file{why}")
}
