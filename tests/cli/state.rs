//! The state database, when others have used it or are using it.

use std::fs;

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use crate::support::Home;
use crate::support::journals::journal;

fn condense(home: &Home, name: &str) {
    home.write(name, journal(100));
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
