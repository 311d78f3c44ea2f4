//! Writing the configuration, or adding to the one that is there.

use std::io;
use std::path::{Path, PathBuf};

use crate::cli::exit::Abort;
use crate::cli::output::{Voice, short_path};
use crate::config::{Config, variables};
use crate::ops::discover;
use crate::ops::setup::configuration;
use crate::ops::setup::offers::Offer;
use crate::ops::setup::table::WatchTable;
use crate::store::own_files;
use crate::text::decode::without_mark;
use crate::text::display::counted;

enum Change {
    None,
    Create(String),
    Amend {
        old: String,
        new: String,
    },
    /// Why only its owner can add to it.
    ByHand(&'static str),
}

pub struct Settings {
    /// As they will be.
    pub config: Config,
    file: PathBuf,
    change: Change,
    tables: String,
    engine: Option<&'static str>,
}

impl Settings {
    pub fn plan(file: &Path, current: &Config, watch: &WatchTable, model: Option<&Offer>) -> Result<Self, Abort> {
        let parse = |text: &str| Config::parse(without_mark(text), Some(file.to_owned()), current.folders.clone());
        let with_variables = |text: String| variables::recorded_in(&text, &current.unrecorded_variables());
        let tables = with_variables(configuration::tables(watch, model));
        let by_hand = |why| (Change::ByHand(why), current.clone());
        let is_writable = || file.is_file() && rustix::fs::access(file, rustix::fs::Access::WRITE_OK).is_ok();
        let (change, config) = if file.symlink_metadata().is_err() {
            let text = with_variables(configuration::fresh(watch, model));
            let config = parse(&text)?;
            (Change::Create(text), config)
        } else if tables.is_empty() {
            (Change::None, current.clone())
        } else if let Some(old) = is_writable().then(|| std::fs::read_to_string(file).ok()).flatten() {
            let new = with_variables(configuration::amended(&old, watch, model));
            match parse(&new) {
                Ok(config) => (Change::Amend { old, new }, config),
                Err(_) => by_hand("it has `watch = […]` or `engines = {…}`, which no table can follow"),
            }
        } else {
            by_hand("it cannot be written")
        };
        Ok(Self { config, file: file.to_owned(), change, tables, engine: model.map(|model| model.engine) })
    }

    pub fn will_write(&self) -> bool {
        matches!(self.change, Change::Create(_) | Change::Amend { .. })
    }

    pub fn tell_plan(&self, current: &Config, voice: Voice) -> io::Result<()> {
        let shown = short_path(&self.file, current);
        let count = |config| discover::survey(config).files.len();
        voice.tell(match &self.change {
            Change::None => return voice.tell(format_args!("\n{shown} lacks nothing, and stays as it is.")),
            Change::Create(text) => {
                return voice.tell(format_args!("\nTo write to {shown}:\n")).and_then(|()| voice.quote(text));
            }
            Change::Amend { .. } => match count(&self.config).saturating_sub(count(current)) {
                0 => format!("\nTo add at the end of {shown}:\n"),
                more => {
                    let files = counted(more, "file", "files");
                    format!("\nTo add at the end of {shown}, for {files} that it leaves out:\n")
                }
            },
            Change::ByHand(why) => format!("\n{shown} stays as it is, because {why}. Add this yourself:\n"),
        })?;
        voice.quote(&self.tables)?;
        let at_the_top = |engine| voice.tell(format_args!("\nAnd to set at its top: engine = \"{engine}\""));
        self.engine.map_or(Ok(()), at_the_top)
    }

    pub fn write(&self, voice: Voice) -> Result<(), Abort> {
        let done = match &self.change {
            Change::Create(text) => own_files::create(&self.file, text).map(|()| "Wrote"),
            Change::Amend { old, new } => {
                own_files::amend(&self.file, old.as_bytes(), new.as_bytes()).map(|()| "Added to")
            }
            Change::None | Change::ByHand(_) => return Ok(()),
        }?;
        Ok(voice.tell(format_args!("\n{done} {}.", short_path(&self.file, &self.config)))?)
    }
}
