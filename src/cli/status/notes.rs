//! What `status` says under its table.

use std::io;
use std::path::Path;

use crate::cli::output::{BAD, FAINT, STRONG, painted, say, say_after, say_indented, say_path, short_path};
use crate::config::Config;
use crate::config::rules::folder_of;
use crate::ops::status::{FileStatus, Import, Loaded, Total};
use crate::text::display::{counted, grouped, inert};

pub struct Notes<'a> {
    pub config: &'a Config,
    /// Of each list.
    pub most_listed: usize,
}

/// A sentence, and the list under it.
struct Note {
    sentence: String,
    /// Each is a label, such as a size, and what it is of.
    items: Vec<(String, String)>,
}

impl Note {
    fn plain(sentence: &str) -> Self {
        Self { sentence: sentence.to_owned(), items: Vec::new() }
    }

    fn listing(sentence: &str, items: impl IntoIterator<Item = (String, String)>) -> Option<Self> {
        Some(Self { items: items.into_iter().collect(), ..Self::plain(sentence) }).filter(|note| !note.items.is_empty())
    }
}

impl Notes<'_> {
    /// `wait` is what ends the file's wait, if the table had no room for that.
    pub fn say_of_file(&self, file: &FileStatus, wait: Option<String>) -> io::Result<()> {
        let protected = file.protected.as_ref().filter(|_| file.over_budget == Some(true) || file.host_cut.is_some());
        let cause = file.unreadable.as_ref().or(protected).or(file.last_detail.as_ref());
        let wait = wait.filter(|_| !cause.is_some_and(|cause| cause.contains("passes wait until")));
        let wait = wait.map(|until| format!("Automatic passes wait until {until}."));
        let sentences = cause.into_iter().chain(&wait).chain(&file.archive_warnings);
        let cut = file.host_cut.as_ref().map(|cut| Note {
            items: cut.unseen.iter().map(|entry| (format!("line {}: ", entry.line), entry.title.clone())).collect(),
            ..Note::plain(&cut.detail)
        });
        let names =
            |sentence, list: &[String]| Note::listing(sentence, list.iter().map(|name| (String::new(), name.clone())));
        let lists = [
            cut,
            names("Links that point nowhere:", &file.dead_links),
            names("Topic files that nothing links to:", &file.unlinked),
            oversized(file),
            self.imported(file),
            self.not_imported(file),
        ];
        let notes: Vec<Note> = sentences.map(|text| Note::plain(text)).chain(lists.into_iter().flatten()).collect();
        if !notes.is_empty() {
            say("")?;
            say_path(0, &painted(STRONG, short_path(&file.path, self.config)))?;
        }
        notes.iter().try_for_each(|note| say_indented(&note.sentence).and_then(|()| self.say_list(&note.items)))
    }

    pub fn say_total(&self, total: &Total) -> io::Result<()> {
        let folder = short_path(&total.folder, self.config);
        say(format_args!("\n{} in {folder}", painted(STRONG, inert(&total.title))))?;
        let limit = match total.limit {
            Some(limit) if total.used > limit => {
                painted(BAD, format_args!(", but the host loads only {}; shorten the largest", grouped(limit)))
            }
            Some(limit) => format!(", of the {} that the host loads", grouped(limit)),
            None => String::new(),
        };
        let files = counted(total.files.len(), "file", "files");
        say_after("  ", format_args!("{} in {files}{limit}:", total.unit.counted(total.used)))?;
        let item = |file: &Loaded| {
            let cut = file.cut_at.map(|loaded| format!(" (the host loads only {} of it)", grouped(loaded)));
            sized(file.size, self.name(&file.path, &total.folder) + &cut.unwrap_or_default())
        };
        let (cut, whole): (Vec<_>, Vec<_>) = total.files.iter().partition(|file| file.cut_at.is_some());
        self.say_list(&Vec::from_iter(cut.into_iter().chain(whole).map(item)))
    }

    fn imported(&self, file: &FileStatus) -> Option<Note> {
        let (used, fill) = file.with_imports.zip(file.fill)?;
        let over = (used > fill.limit).then(|| format!(", over its budget of {},", grouped(fill.limit)));
        let item = |import: &Import| Some(sized(import.size?, self.name(&import.path, folder_of(&file.path))));
        let sentence =
            format!("It comes to {}{} with these imports:", fill.unit.counted(used), over.unwrap_or_default());
        Note::listing(&sentence, file.imports.iter().filter_map(item))
    }

    fn not_imported(&self, file: &FileStatus) -> Option<Note> {
        let item = |import: &Import| {
            let why = import.not_loaded.as_ref()?;
            Some((String::new(), format!("{} ({why})", self.name(&import.path, folder_of(&file.path)))))
        };
        Note::listing("Imports that its host does not load:", file.imports.iter().filter_map(item))
    }

    /// From `folder`, if it is in there.
    fn name(&self, file: &Path, folder: &Path) -> String {
        let short = file.strip_prefix(folder).ok().map(Path::to_owned).or_else(|| self.config.folders.with_tilde(file));
        short.as_deref().unwrap_or(file).to_string_lossy().into_owned()
    }

    fn say_list(&self, items: &[(String, String)]) -> io::Result<()> {
        let mut listed = items.iter().take(self.most_listed);
        listed.try_for_each(|(label, text)| say_after(&format!("    {label}"), inert(text)))?;
        let more = items.len().saturating_sub(self.most_listed);
        if more > 0 {
            say(painted(FAINT, format_args!("    and {} more; `memcondense status FILE` lists all", grouped(more))))?;
        }
        Ok(())
    }
}

fn oversized(file: &FileStatus) -> Option<Note> {
    let limit = file.oversized_topics.first().map(|topic| topic.unit.counted(topic.limit))?;
    let sentence = format!("Topic files of over {limit}, which are worth splitting:");
    Note::listing(&sentence, file.oversized_topics.iter().map(|topic| sized(topic.size, topic.path.clone())))
}

fn sized(size: usize, name: String) -> (String, String) {
    (format!("{:>7}  ", grouped(size)), name)
}
