//! The last step before a subject is only in the archive: its title, in one bullet at the end of the summary.

use rustc_hash::FxHashSet;

use super::fates::{self, Fate};
use crate::memory::layout::{Layout, Purpose, Region, RegionKind};
use crate::memory::summary::{Bullet, SUBJECT_JOINT, addresses_a_model};
use crate::text::display::clipped;
use crate::text::secrets;

/// The subject of the bullet that lists them.
const LABEL: &str = "Also archived";
const BETWEEN: &str = "; ";
const LONGEST_TITLE: usize = 48;
const MOST_WORDS_IN_NAME: usize = 3;
/// A shorter start of a title is too little to know it by.
const LEAST_TELLING_BYTES: usize = 12;

pub fn is_their_list(bullet: &Bullet) -> bool {
    bullet.subject == LABEL
}

/// The titles of the subjects that leave, the most needed first, then of those that left before.
pub fn titles(layout: &Layout, fates: &[Fate], earlier: &[Bullet]) -> Vec<String> {
    let has_left = |region: &&Region| region.level > 0 || region.holder.is_some_and(|at| fates[at] == Fate::Evicted);
    let is_subject = |region: &&Region| {
        region.kind != RegionKind::Entry && region.verdict().is_none_or(|verdict| verdict.purpose() != Purpose::History)
    };
    let evicted = fates::by_worth(layout).filter(|&at| fates[at] == Fate::Evicted).map(|at| &layout.regions[at]);
    let (subjects, entries): (Vec<&Region>, Vec<&Region>) = evicted.filter(has_left).partition(is_subject);
    let is_safe = |title: &&str| secrets::all(title).next().is_none() && !addresses_a_model(title);
    let listed = earlier.iter().filter(|bullet| is_their_list(bullet)).flat_map(|list| list.text.split(BETWEEN));
    let staying = layout.regions.iter().zip(fates).filter(|(region, fate)| region.level > 0 && **fate == Fate::Kept);
    let mut seen: FxHashSet<String> = staying.map(|(region, _)| plain(region.title)).collect();
    let mut titles: Vec<&str> = subjects.iter().map(|region| region.title).filter(is_safe).chain(listed).collect();
    // In a file of subjects, none is to vanish with its last fact, or for reading like an entry.
    if !titles.is_empty() {
        let undated = earlier.iter().filter(|bullet| bullet.date.is_none() && !is_their_list(bullet));
        titles.extend(undated.filter_map(|bullet| bullet.subject.split(SUBJECT_JOINT).next()));
        let alone = entries.iter().filter(|region| region.level > 0 && region.stamp.is_none());
        let is_a_name = |title: &&str| title.split_whitespace().count() <= MOST_WORDS_IN_NAME;
        titles.extend(alone.map(|region| region.title).filter(is_a_name).filter(is_safe));
    }
    titles.into_iter().map(plain).filter(|title| !title.is_empty() && seen.insert(title.clone())).collect()
}

/// A title that states a fact is a bullet by itself.
fn title_of(bullet: &Bullet) -> &str {
    if bullet.subject.is_empty() { &bullet.text } else { &bullet.subject }
}

fn plain(title: &str) -> String {
    let title = title.replace("**", "").replace(';', ",");
    clipped(title.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '`' && c != '[').trim_end(), LONGEST_TITLE)
}

/// The bullet that lists as many of the titles as fit in `room`, but for those that `bullets` stand under.
pub fn listed(titles: &[String], bullets: &[Bullet], room: usize) -> Option<Bullet> {
    let mut room = room.saturating_sub("- [] \\\r\n".len() + LABEL.len());
    let letters = |title: &str| {
        title.trim_start_matches(|c: char| !c.is_alphabetic()).replace(|c: char| !c.is_alphanumeric(), "")
    };
    let subjects: FxHashSet<String> =
        bullets.iter().map(title_of).flat_map(|title| title.split(SUBJECT_JOINT)).map(letters).collect();
    let is_named = |title: &str| {
        let title = letters(title);
        let is_start_of = |short: &str, long: &str| short.len() >= LEAST_TELLING_BYTES && long.starts_with(short);
        subjects.iter().any(|subject| *subject == title || is_start_of(subject, &title) || is_start_of(&title, subject))
    };
    let mut unnamed = Vec::new();
    for title in titles.iter().filter(|title| !is_named(title)) {
        let Some(left) = room.checked_sub(title.len() + BETWEEN.len()) else { break };
        room = left;
        unnamed.push(title.as_str());
    }
    let list =
        Bullet { subject: LABEL.to_owned(), text: unnamed.join(BETWEEN), position: usize::MAX, ..Bullet::default() };
    (!unnamed.is_empty()).then_some(list)
}
