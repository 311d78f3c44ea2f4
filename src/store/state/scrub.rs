//! Taking text out of the log, and out of every part of the database that once held it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, Transaction, TransactionBehavior, params};
use serde_json::Value;

use super::database::State;
use crate::memory::forget::Unwanted;
use crate::store::disk::{reached, sync_folder_of};
use crate::store::error::{Doing, WriteError};
use crate::store::scrub::remove;
use crate::text::decode::with_stand_ins;

/// The fields of a report that name something, and quote nothing.
const NAMES: [&str; 5] = ["path", "archive", "outcome", "engine", "reason"];
/// Everything that is in use, as it is stored.
const IN_USE: &str = "
    SELECT concat(path, report) FROM passes UNION ALL SELECT concat(path, last_outcome, backoff) FROM files
    UNION ALL SELECT concat(name, backoff, detail) FROM engines
    UNION ALL SELECT concat('SQLite format 3 ', type, name, tbl_name, sql) FROM sqlite_schema";

/// Returns whether anything was changed. An item of a list goes whole, as a bullet does.
fn scrub(value: &mut Value, unwanted: &Unwanted) -> bool {
    match value {
        Value::String(text) => unwanted.blanked(text).map(|blanked| *text = blanked).is_some(),
        Value::Array(items) => {
            let count = items.len();
            let is_copy = |item: &Value| item["text"].as_str().is_some_and(|text| unwanted.is_partly_in(text));
            items.retain_mut(|item| !is_copy(item) && !scrub(item, unwanted));
            items.len() < count
        }
        Value::Object(fields) => {
            let quoting = fields.iter_mut().filter(|(name, _)| !NAMES.contains(&name.as_str()));
            quoting.map(|(_, field)| scrub(field, unwanted)).filter(|&is_changed| is_changed).count() > 0
        }
        _ => false,
    }
}

/// For each row that holds the text: the statement that changes it, its key, and what it becomes.
fn changes(db: &Connection, unwanted: &Unwanted) -> rusqlite::Result<Vec<(&'static str, String, String)>> {
    let rows = |sql| -> rusqlite::Result<Vec<(String, String)>> {
        db.prepare(sql)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    };
    let report = |(id, report): (String, String)| {
        let mut report = serde_json::from_str(&report).unwrap_or(Value::String(report));
        scrub(&mut report, unwanted).then(|| ("UPDATE passes SET report = ?2 WHERE id = ?1", id, report.to_string()))
    };
    let failure = |(name, detail): (String, String)| {
        Some(("UPDATE engines SET detail = ?2 WHERE name = ?1", name, unwanted.blanked(&detail)?))
    };
    let reports = rows("SELECT CAST(id AS TEXT), report FROM passes")?.into_iter().filter_map(report);
    let failures = rows("SELECT name, detail FROM engines WHERE detail IS NOT NULL")?.into_iter().filter_map(failure);
    Ok(reports.chain(failures).collect())
}

fn holds(path: &Path, unwanted: &Unwanted) -> bool {
    fs::read(path).is_ok_and(|bytes| unwanted.is_in(&with_stand_ins(&bytes)))
}

impl State {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// In a row, or in what was deleted. Opening the database first takes in and removes a write-ahead log.
    pub fn holds(&self, unwanted: &Unwanted) -> Result<bool, WriteError> {
        self.with_database("read the log", |db| {
            let is_anywhere = self.with_companions().any(|path| holds(&path, unwanted));
            let is_in_row = |row: &rusqlite::Row| Ok(unwanted.is_in(&with_stand_ins(row.get_ref(0)?.as_bytes()?)));
            let is_in_use = is_anywhere && db.prepare(IN_USE)?.query_map([], is_in_row)?.flatten().any(|is_in| is_in);
            Ok(is_anywhere && !is_in_use || !changes(db, unwanted)?.is_empty())
        })
    }

    /// The database is always written anew, since text in its unused space can be split between pages and not be found.
    pub fn scrub(&self, unwanted: &Unwanted) -> Result<(), WriteError> {
        self.with_database("write the log", |db| {
            db.execute_batch("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")?;
            let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
            for (sql, key, text) in changes(db, unwanted)? {
                db.execute(sql, params![key, text])?;
            }
            reached("log changed");
            transaction.commit()?;
            reached("log committed");
            db.execute_batch("VACUUM")
        })?;
        self.damaged_copy(unwanted).map_or(Ok(()), |path| remove(&path))?;
        // Or a power cut could bring back the rollback journal.
        sync_folder_of(&self.path).doing("write the log", &self.path)
    }

    /// A database that was set aside, if it holds the text.
    pub fn damaged_copy(&self, unwanted: &Unwanted) -> Option<PathBuf> {
        Some(self.path.with_extension("db.damaged")).filter(|path| holds(path, unwanted))
    }

    fn with_companions(&self) -> impl Iterator<Item = PathBuf> {
        ["db", "db-journal", "db-wal"].into_iter().map(|extension| self.path.with_extension(extension))
    }

    /// A pass can do without the database, but nothing is forgotten while that is out of reach.
    fn with_database<T: Default>(
        &self,
        action: &'static str,
        work: impl Fn(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, WriteError> {
        if !self.path.exists() {
            return Ok(T::default());
        }
        self.try_run(work).map_err(io::Error::other).doing(action, &self.path)
    }
}
