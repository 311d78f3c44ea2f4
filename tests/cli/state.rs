//! The state database, when others have used it or are using it.

use std::fs;

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use crate::support::daemon::{Daemon, fits, settings};
use crate::support::diaries::diary;
use crate::support::{Home, wait_until};

fn condense(home: &Home, name: &str) {
    home.write(name, diary(100));
    home.expect("condensed", &["condense", name, "--budget", "8000"]);
}

fn database(home: &Home) -> Connection {
    Connection::open(home.state_folder().join("state.db")).unwrap()
}

#[test]
fn a_database_left_in_wal_mode_is_read_whole_and_nothing_is_mapped() {
    let home = Home::new();
    condense(&home, "a.md");
    let earlier = database(&home);
    earlier.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    let again = "INSERT INTO passes (millisecond, path, report) SELECT millisecond, path, report FROM passes";
    earlier.execute_batch(&format!("PRAGMA journal_mode = WAL; {again}")).unwrap();
    drop(earlier);
    assert!(home.state_folder().join("state.db-wal").metadata().unwrap().len() > 0);
    // SQLite maps only this file, and cannot open a folder in its place.
    let mapped = home.state_folder().join("state.db-shm");
    fs::remove_file(&mapped).unwrap();
    fs::create_dir(&mapped).unwrap();

    assert_eq!(home.rows(&["log"]).len(), 2);
    condense(&home, "b.md");
    assert_eq!(home.rows(&["log"]).len(), 3);
}

#[test]
fn a_daemon_does_without_a_locked_database_and_uses_it_again_once_it_is_free() {
    let home = Home::new();
    home.configure(&settings("", ""));
    condense(&home, "a.md");
    let other = database(&home);
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let daemon = Daemon::start(&home);
    let first = home.write("agents/first/memory.md", diary(100));
    wait_until("its pass has ended", || daemon.said().contains("condensed "));
    assert!(fits(&first) && daemon.said().contains("database is locked; until"), "{}", daemon.said());

    drop(other);
    home.write("agents/second/memory.md", diary(100));
    wait_until("a pass is logged", || home.rows(&["log", "--file", "agents/second/memory.md"]).len() == 1);
    daemon.stop();
}
