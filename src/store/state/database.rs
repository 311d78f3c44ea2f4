//! The log of passes and the backoffs, in SQLite. Nothing here is needed to keep a file safe, so no trouble with the
//! database fails a pass: a damaged one is set aside, and one that cannot be opened is done without.
//!
//! Format 1, in `PRAGMA user_version`.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params};
use serde::de::DeserializeOwned;

use super::backoff::Backoff;
use super::report::{Outcome, Report};
use crate::config::rules::folder_of;
use crate::store::disk::{heir_of, make_private_folder};

const FORMAT: i64 = 1;
const FILE_NAME: &str = "state.db";
/// The log keeps this many passes.
const LOG_LENGTH: i64 = 10_000;
const LOCK_PAUSE: Duration = Duration::from_millis(5);
const MOST_LOCK_PAUSES: u32 = 300;

const SCHEMA: &str = "
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS passes (
        id INTEGER PRIMARY KEY, millisecond INTEGER NOT NULL, path BLOB NOT NULL, report TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, last_outcome TEXT, backoff TEXT) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS engines (
        name TEXT PRIMARY KEY, backoff TEXT, detail TEXT, day INTEGER, calls INTEGER) WITHOUT ROWID;
    PRAGMA user_version = 1;
    COMMIT;";

#[derive(Clone, Debug, serde::Serialize)]
pub struct Logged {
    /// Rises with each pass.
    #[serde(skip)]
    pub id: i64,
    #[serde(serialize_with = "to_the_second")]
    pub time: Timestamp,
    #[serde(flatten)]
    pub report: Report,
}

fn to_the_second<S: serde::Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{time:.0}"))
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FileState {
    /// Of the last pass that was tried.
    pub last_outcome: Option<Outcome>,
    pub backoff: Option<Backoff>,
}

/// Opens on first use. Reading never creates anything.
pub struct State {
    pub(super) path: PathBuf,
    connection: RefCell<Option<Connection>>,
    /// A wait for another program's lock was in vain, so there is no other until a write has got through.
    is_locked_out: Cell<bool>,
}

fn key(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

fn to_json(value: &impl serde::Serialize) -> Option<String> {
    serde_json::to_string(value).ok()
}

fn from_json<T: DeserializeOwned>(text: Option<String>) -> Option<T> {
    serde_json::from_str(&text?).ok()
}

/// Backoffs that the database would not take. With them a daemon still waits longer each time.
static UNSAVED: Mutex<BTreeMap<PathBuf, Option<Backoff>>> = Mutex::new(BTreeMap::new());
/// The owner has been told of the present trouble with the database.
static HAS_WARNED: AtomicBool = AtomicBool::new(false);

fn unsaved() -> MutexGuard<'static, BTreeMap<PathBuf, Option<Backoff>>> {
    UNSAVED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remember_unless(is_saved: bool, path: &Path, backoff: Option<Backoff>) {
    if is_saved {
        HAS_WARNED.store(false, Ordering::Relaxed);
        unsaved().remove(path);
    } else {
        unsaved().insert(path.to_owned(), backoff);
    }
}

impl State {
    pub fn in_folder(folder: &Path) -> Self {
        Self { path: folder.join(FILE_NAME), connection: RefCell::new(None), is_locked_out: Cell::new(false) }
    }

    pub fn file(&self, path: &Path) -> FileState {
        let stored = self.stored(path);
        FileState { backoff: unsaved().get(path).copied().unwrap_or(stored.backoff), ..stored }
    }

    fn stored(&self, path: &Path) -> FileState {
        self.read(|db| {
            let mut query = db.prepare_cached("SELECT last_outcome, backoff FROM files WHERE path = ?1")?;
            let state = |row: &rusqlite::Row| {
                Ok(FileState { last_outcome: from_json(row.get(0)?), backoff: from_json(row.get(1)?) })
            };
            Ok(query.query_row([key(path)], state).optional()?.unwrap_or_default())
        })
    }

    /// Logs the pass, and sets the file's backoff.
    pub fn record(&self, report: &Report, backoff: Option<Backoff>, now: Timestamp) {
        let tried = Some(report.outcome).filter(|&outcome| outcome != Outcome::BackingOff);
        let is_saved = self.write(|db| {
            let transaction = rusqlite::Transaction::new_unchecked(db, rusqlite::TransactionBehavior::Immediate)?;
            let pass = params![now.as_millisecond(), key(&report.path), to_json(report)];
            db.execute("INSERT INTO passes (millisecond, path, report) VALUES (?1, ?2, ?3)", pass)?;
            db.execute("DELETE FROM passes WHERE id <= ?1", [db.last_insert_rowid() - LOG_LENGTH])?;
            db.execute(
                "INSERT INTO files VALUES (?1, ?2, ?3)
                 ON CONFLICT DO UPDATE SET last_outcome = coalesce(?2, last_outcome), backoff = ?3",
                params![key(&report.path), tried.as_ref().and_then(to_json), backoff.as_ref().and_then(to_json)],
            )?;
            transaction.commit().map(|()| true)
        });
        remember_unless(is_saved, &report.path, backoff);
    }

    pub fn set_backoff(&self, path: &Path, backoff: Option<Backoff>) {
        let values = params![key(path), backoff.as_ref().and_then(to_json)];
        let sql = "INSERT INTO files (path, backoff) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET backoff = ?2";
        remember_unless(self.write(|db| db.execute(sql, values)) == 1, path, backoff);
    }

    /// Oldest first, from after the pass with this id.
    pub fn passes(&self, after_id: i64, file: Option<&Path>) -> Vec<Logged> {
        self.read(|db| {
            let sql =
                "SELECT id, millisecond, report FROM passes WHERE id > ?1 AND (?2 IS NULL OR path = ?2) ORDER BY id";
            let logged = |row: &rusqlite::Row| {
                let (id, time) = (row.get(0)?, Timestamp::from_millisecond(row.get(1)?).unwrap_or_default());
                Ok(from_json(row.get(2)?).map(|report| Logged { id, time, report }))
            };
            let mut query = db.prepare_cached(sql)?;
            query.query_map(params![after_id, file.map(key)], logged)?.filter_map(Result::transpose).collect()
        })
    }

    /// An engine's backoff, with the failure that started it.
    pub fn engine(&self, name: &str) -> Option<(Backoff, String)> {
        self.read(|db| {
            let found = |row: &rusqlite::Row| Ok(from_json(row.get(0)?).zip(row.get(1)?));
            Ok(db.query_row("SELECT backoff, detail FROM engines WHERE name = ?1", [name], found).optional()?.flatten())
        })
    }

    pub fn set_engine(&self, name: &str, wait: Option<(Backoff, &str)>) {
        let sql = "INSERT INTO engines (name, backoff, detail) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET backoff = ?2, detail = ?3";
        self.write(|db| {
            db.execute(sql, params![name, wait.and_then(|wait| to_json(&wait.0)), wait.map(|wait| wait.1)])
        });
    }

    /// Counts one call against the engine's cap for the day (UTC). False if the cap is spent or cannot be checked.
    pub fn count_call(&self, name: &str, cap: u32, now: Timestamp) -> bool {
        let sql = "INSERT INTO engines (name, day, calls) VALUES (?1, ?2, 1)
                   ON CONFLICT DO UPDATE SET calls = iif(day IS ?2, calls + 1, 1), day = ?2 WHERE day IS NOT ?2 OR calls < ?3";
        cap > 0 && self.write(|db| db.execute(sql, params![name, now.as_second().div_euclid(86_400), cap])) == 1
    }

    fn read<T: Default>(&self, work: impl Fn(&Connection) -> rusqlite::Result<T>) -> T {
        if self.connection.borrow().is_none() && !self.path.exists() { T::default() } else { self.run(work) }
    }

    fn write<T: Default>(&self, work: impl Fn(&Connection) -> rusqlite::Result<T>) -> T {
        self.run(|db| work(db).inspect(|_| self.is_locked_out.set(false)))
    }

    pub(super) fn try_run<T>(&self, work: impl Fn(&Connection) -> rusqlite::Result<T>) -> rusqlite::Result<T> {
        let mut connection = self.connection.borrow_mut();
        let attempt = |connection: &mut Option<Connection>| {
            self.when_unlocked(|| match connection {
                Some(open) => work(open),
                None => work(connection.insert(self.open()?)),
            })
        };
        let mut result = attempt(&mut connection);
        if result.as_ref().is_err_and(is_damage) {
            *connection = None;
            self.set_aside();
            result = attempt(&mut connection);
        }
        result
    }

    fn run<T: Default>(&self, work: impl Fn(&Connection) -> rusqlite::Result<T>) -> T {
        self.try_run(work).unwrap_or_else(|error| {
            if !HAS_WARNED.swap(true, Ordering::Relaxed) {
                let consequence =
                    "passes go on unlogged, and no model is called, since its daily cap cannot be counted";
                let remedy = if is_locked(&error) { " until the program that holds it lets go," } else { "" };
                tracing::warn!("cannot use {}: {error};{remedy} {consequence}", self.path.display());
            }
            T::default()
        })
    }

    /// SQLite's own wait starts afresh for each statement, and its growing pauses let other writers jump the queue.
    fn when_unlocked<T>(&self, mut attempt: impl FnMut() -> rusqlite::Result<T>) -> rusqlite::Result<T> {
        let mut pauses = 0;
        loop {
            match attempt() {
                Err(error) if is_locked(&error) && !self.is_locked_out.get() => std::thread::sleep(LOCK_PAUSE),
                result => return result,
            }
            pauses += 1;
            self.is_locked_out.set(pauses == MOST_LOCK_PAUSES);
        }
    }

    fn open(&self) -> rusqlite::Result<Connection> {
        let _ = make_private_folder(folder_of(&self.path));
        let (heir, db) = (heir_of(&self.path).filter(|_| !self.path.exists()), Connection::open(&self.path)?);
        let _ = heir.map(|heir| std::os::unix::fs::lchown(&self.path, Some(heir), None));
        prepare(db)
    }

    fn set_aside(&self) {
        let kept = self.path.with_extension("db.damaged");
        if std::fs::rename(&self.path, &kept).is_ok() {
            for companion in ["db-journal", "db-wal", "db-shm"] {
                let _ = std::fs::remove_file(self.path.with_extension(companion));
            }
            tracing::warn!(
                "the state database was damaged, so the log starts afresh; the old one is {}",
                kept.display()
            );
        }
    }
}

fn is_locked(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// WAL mode maps a file into memory, where a full disk is SIGBUS and not an error, so we use a rollback journal.
fn prepare(db: Connection) -> rusqlite::Result<Connection> {
    db.busy_timeout(Duration::ZERO)?;
    // Version 0.1 left the database in WAL mode, which maps nothing while the lock is exclusive.
    db.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    let format: i64 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if format > FORMAT {
        let message = format!("it is in format {format}, from a later version of memcondense");
        return Err(rusqlite::Error::SqliteFailure(
            rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_MISMATCH),
            Some(message),
        ));
    }
    // The lock is let go at the next read, which is the last statement here.
    db.execute_batch("PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; PRAGMA user_version")?;
    if format < FORMAT {
        // A new database has nothing to lose, so making it waits for no disk.
        db.execute_batch("PRAGMA synchronous = OFF")?;
        db.execute_batch(SCHEMA)?;
    }
    db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256")?;
    Ok(db)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_is_waited_for_once_until_a_write_gets_through() {
        let folder = tempfile::tempdir().unwrap();
        let state = State::in_folder(folder.path());
        let attempts_at_a_write = || {
            let attempts = Cell::new(0);
            state.write(|db| {
                attempts.set(attempts.get() + 1);
                db.execute("INSERT OR REPLACE INTO engines (name) VALUES ('a')", [])
            });
            attempts.get()
        };
        assert_eq!(attempts_at_a_write(), 1);
        let other = Connection::open(&state.path).unwrap();
        for lock in ["BEGIN IMMEDIATE", "BEGIN EXCLUSIVE"] {
            other.execute_batch(lock).unwrap();
            assert_eq!(attempts_at_a_write(), MOST_LOCK_PAUSES + 1);
            state.engine("a");
            assert_eq!(attempts_at_a_write(), 1);
            other.execute_batch("COMMIT").unwrap();
            assert!(state.count_call("a", 9, Timestamp::UNIX_EPOCH));
        }
        assert_eq!(state.read(|db| db.pragma_query_value(None, "busy_timeout", |row| row.get(0).map(Some))), Some(0));
    }

    #[test]
    fn a_backoff_outlives_a_database_that_cannot_be_written() {
        let folder = tempfile::tempdir().unwrap();
        let (database, file) = (folder.path().join(FILE_NAME), folder.path().join("memory.md"));
        std::fs::create_dir(&database).unwrap();
        let (report, wait) =
            (Report::new(&file, Outcome::Busy, ""), Backoff::of_engine(None, None, 0, Timestamp::UNIX_EPOCH));
        State::in_folder(folder.path()).record(&report, Some(wait), Timestamp::UNIX_EPOCH);
        let state = State::in_folder(folder.path());
        assert_eq!(state.file(&file).backoff, Some(wait));
        std::fs::remove_dir(&database).unwrap();
        state.set_backoff(&file, None);
        assert_eq!(state.file(&file).backoff, None);
    }
}
