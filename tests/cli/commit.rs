//! Other writers and failing disks: none may cost a line.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use crate::support::diaries::{diary, entries, entry};
use crate::support::{BINARY, Home, Ran, detail, is_root, wait_until};

pub const CONDENSE: [&str; 4] = ["condense", "memory.md", "--budget", "4000"];
pub const UNDO: [&str; 2] = ["undo", "memory.md"];
pub fn with_diary(count: usize) -> Home {
    let home = Home::new();
    home.write("memory.md", diary(count));
    home
}

pub fn records(home: &Home, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(home.state_folder().join("files")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().unwrap() == extension).collect()
}

/// Writes entries until five passes have committed under it.
fn race(write: impl Fn(&Path, &str) + Sync) {
    let (home, done) = (with_diary(60), AtomicBool::new(false));
    let written = std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let mut random = fastrand::Rng::with_seed(1);
            let numbers = (60..5000).take_while(|_| !done.load(Ordering::Relaxed));
            let each = |&number: &usize| {
                write(&home.root.join("memory.md"), &entry(number));
                std::thread::sleep(Duration::from_millis(random.u64(0..30)));
            };
            numbers.inspect(each).count()
        });
        let mut commits = 0;
        wait_until("five passes commit", || {
            commits += usize::from(home.one(&CONDENSE)["outcome"] == "condensed");
            commits == 5
        });
        done.store(true, Ordering::Relaxed);
        writer.join().unwrap()
    });
    home.assert_nothing_lost(&diary(60 + written), "memory.md");
}

fn append_after(pause: Duration) -> impl Fn(&Path, &str) + Sync {
    move |path, text| {
        let mut file = File::options().append(true).open(path).unwrap();
        std::thread::sleep(pause);
        file.write_all(text.as_bytes()).unwrap();
    }
}

#[test]
fn a_writer_that_appends_loses_nothing() {
    race(append_after(Duration::ZERO));
}

#[test]
fn a_writer_that_pauses_after_opening_loses_nothing() {
    race(append_after(Duration::from_millis(4)));
}

#[test]
fn a_writer_that_renames_loses_nothing() {
    race(|path, text| {
        fs::write(path.with_extension("tmp"), fs::read_to_string(path).unwrap() + text).unwrap();
        fs::rename(path.with_extension("tmp"), path).unwrap();
    });
}

#[test]
fn a_writer_that_truncates_loses_nothing() {
    race(|path, text| fs::write(path, fs::read_to_string(path).unwrap() + text).unwrap());
}

#[test]
fn a_file_held_open_is_busy_and_says_by_whom() {
    for settings in ["", "leases = false"] {
        let home = with_diary(100);
        home.configure(settings);
        let held = File::options().append(true).open(home.root.join("memory.md")).unwrap();
        let report = home.expect("busy", &CONDENSE);
        assert!(detail(&report).contains(&format!("(pid {})", std::process::id())), "{report}");
        assert_eq!(home.read("memory.md"), diary(100));
        assert!(records(&home, "journal").is_empty());
        assert_eq!(
            home.root.join("memory.archive.md").exists(),
            !settings.is_empty(),
            "a lease shows it before any write"
        );
        drop(held);
        home.expect("condensed", &CONDENSE);
    }
}

#[test]
fn one_pass_at_a_time_works_on_a_file() {
    let home = with_diary(100);
    home.expect("condensed", &CONDENSE);
    home.append("memory.md", &entries(100..200));
    let other_pass = File::open(&records(&home, "lock")[0]).unwrap();
    other_pass.lock().unwrap();
    assert!(detail(&home.expect("busy", &CONDENSE)).contains("another pass"));
}

#[test]
fn a_file_that_needs_nothing_costs_no_write() {
    let home = with_diary(5);
    home.expect("within-budget", &["condense", "memory.md", "--if-needed"]);
    assert!(!home.state_folder().exists());
}

#[test]
fn snapshots_are_bounded_and_the_oldest_go() {
    let home = with_diary(100);
    let old = home.write(home.state_folder().join("files/old.snapshot"), "");
    File::options()
        .write(true)
        .open(&old)
        .and_then(|file| file.set_len(256 << 20).and(file.set_modified(SystemTime::UNIX_EPOCH)))
        .unwrap();
    home.expect("condensed", &CONDENSE);
    home.write(
        "large.md",
        format!("## 2024-01-01 Dump\n```\n{}```\n{}", "0123456789abcde\n".repeat(70_000), entries(0..30)),
    );
    home.expect("condensed", &["condense", "large.md"]);
    assert!(!old.exists());
    home.expect("undone", &UNDO);
}

#[test]
fn the_inode_and_its_other_names_stay() {
    let home = with_diary(100);
    fs::hard_link(home.root.join("memory.md"), home.root.join("twin.md")).unwrap();
    assert!(!detail(&home.expect("condensed", &CONDENSE)).contains("rename"));
    assert_eq!(home.read("twin.md"), home.read("memory.md"));
}

/// No file may grow past the limit, which is how a full disk looks to a writer.
fn with_size_limit(home: &Home, kibibytes: usize, arguments: &[&str]) -> Ran {
    let script = format!("trap '' XFSZ; ulimit -f {kibibytes}; exec \"$@\"");
    home.program("bash").args(["-c", &script, "bash", BINARY]).args(arguments).output().unwrap().into()
}

#[test]
fn a_full_disk_costs_nothing_at_any_write() {
    let old = diary(1000);
    for (limit, what) in [(100, "archive"), (old.len() / 1024 + 1, "journal")] {
        let home = with_diary(1000);
        let ran = with_size_limit(&home, limit, &CONDENSE);
        assert!(
            ran.exit == 1
                && ran.out.contains(&format!("Cannot write the {what}"))
                && ran.out.contains("free some space"),
            "{ran:?}"
        );
        assert_eq!(home.read("memory.md"), old);
        assert!(records(&home, "unfinished").is_empty() && records(&home, "journal").is_empty());
        assert_eq!(home.read("memory.archive.md").is_empty(), what == "archive", "half a batch is taken back");
        home.expect("condensed", &CONDENSE);
        home.assert_nothing_lost(&old, "memory.md");
    }
}

/// Root ignores permissions, so under root the run is made as `nobody`, who is given everything in the home.
fn as_ordinary_user(home: &Home, arguments: &[&str]) -> Ran {
    if home.root.metadata().unwrap().uid() != 0 {
        return home.run(arguments);
    }
    home.give_to_nobody();
    home.run_as_nobody(arguments)
}

#[test]
fn what_is_read_only_is_named_and_nothing_changes() {
    for (locked, mode) in [("notes", 0o555), ("notes/memory.md", 0o444), (".local", 0o555)] {
        let home = Home::new();
        home.write("notes/memory.md", diary(100));
        fs::create_dir(home.root.join(".local")).unwrap();
        fs::set_permissions(home.root.join(locked), Permissions::from_mode(mode)).unwrap();
        let ran = as_ordinary_user(&home, &["condense", "notes/memory.md"]);
        assert!(ran.exit == 1 && ran.out.contains(locked) && ran.out.contains("make it writable"), "{ran:?}");
        assert_eq!(home.read("notes/memory.md"), diary(100));
        assert!(!home.root.join("notes/memory.archive.md").exists());
        fs::set_permissions(home.root.join(locked), Permissions::from_mode(0o755)).unwrap();
    }
}

#[test]
fn root_with_the_users_home_leaves_nothing_in_their_way() {
    if !is_root("a pass in another user's home") {
        return;
    }
    let home = with_diary(100);
    home.give_to_nobody();
    home.write("roots.md", diary(300));
    home.expect("condensed", &CONDENSE);
    home.expect("condensed", &["condense", "roots.md"]);
    let mut owners: Vec<u32> = records(&home, "snapshot").iter().map(|path| path.metadata().unwrap().uid()).collect();
    owners.sort_unstable();
    assert_eq!(owners, [0, 65534], "the text of root's own file stays root's");
    for is_lock_roots in [false, true] {
        if is_lock_roots {
            records(&home, "lock").iter().for_each(|lock| std::os::unix::fs::chown(lock, Some(0), Some(0)).unwrap());
        }
        let ran = home.run_as_nobody(&UNDO);
        assert!(ran.exit == 0 && ran.err.is_empty(), "{ran:?}");
    }
    assert_eq!(home.rows(&["log"]).len(), 4);
}

#[test]
fn a_damaged_state_database_is_set_aside() {
    let home = with_diary(100);
    home.write(home.state_folder().join("state.db"), "not a database, by a long way".repeat(200));
    let ran = home.run(&CONDENSE);
    assert!(ran.exit == 0 && ran.err.contains("state.db.damaged"), "{ran:?}");
    assert_eq!(home.one(&["log"])["outcome"], "condensed");
    home.expect("undone", &UNDO);
    assert_eq!(home.read("memory.md"), diary(100));
}

#[test]
fn the_archive_is_never_reached_through_a_planted_link() {
    for plant in [symlink::<PathBuf, PathBuf>, fs::hard_link] {
        let home = with_diary(100);
        plant(home.write("elsewhere", "untouched"), home.root.join("memory.archive.md")).unwrap();
        let report = home.expect("write-failed", &CONDENSE);
        assert!(detail(&report).contains("link") && !detail(&report).contains("remove"), "{report}");
        assert_eq!((home.read("elsewhere"), home.read("memory.md")), ("untouched".to_owned(), diary(100)));
    }
    let home = with_diary(100);
    fs::create_dir(home.root.join("elsewhere")).unwrap();
    symlink("elsewhere", home.root.join("memory")).unwrap();
    home.expect("write-failed", &[&CONDENSE[..], &["--profile", "openclaw"]].concat());
    home.configure("[[watch]]\npaths = [\"~/memory.md\"]\narchive = \"memory\"\n");
    home.expect("condensed", &CONDENSE);
    home.assert_nothing_lost_in(&diary(100), "memory.md", "elsewhere/memory.archive.md");
}

#[test]
fn nothing_that_holds_memory_is_more_readable_than_the_file() {
    let home = with_diary(100);
    let mode = |path: &Path| home.root.join(path).metadata().unwrap().mode() & 0o777;
    for (file_mode, archive_mode) in [(0o664, 0o664), (0o740, 0o640), (0o644, 0o640)] {
        home.append("memory.md", &entries(100..200));
        fs::set_permissions(home.root.join("memory.md"), Permissions::from_mode(file_mode)).unwrap();
        home.expect("condensed", &CONDENSE);
        assert_eq!(mode(Path::new("memory.archive.md")), archive_mode);
    }
    assert_eq!((mode(&home.state_folder()), mode(&records(&home, "snapshot")[0])), (0o700, 0o600));
}

#[test]
fn an_archive_cut_off_mid_line_is_continued_on_a_new_one() {
    let home = with_diary(100);
    home.write("memory.archive.md", "half a li\0\0\0");
    home.expect("condensed", &CONDENSE);
    assert!(home.read("memory.archive.md").starts_with("half a li\n\n<!-- memcondense:moved "));
}

#[test]
fn a_hosts_flock_is_respected() {
    let home = with_diary(100);
    home.configure("[profiles.generic]\nflock = \"{file}.lock\"");
    let lock = File::create(home.root.join("memory.md.lock")).unwrap();
    lock.lock().unwrap();
    assert!(detail(&home.expect("busy", &CONDENSE)).contains("memory.md.lock"));
    lock.unlock().unwrap();
    home.expect("condensed", &CONDENSE);
}

#[test]
fn a_hosts_pid_lock_is_waited_for_until_stale_and_never_touched() {
    let home = Home::new();
    let name = ".claude/projects/p/memory/MEMORY.md";
    let mut gone = home.program("true").spawn().unwrap();
    gone.wait().unwrap();
    for (pid, minutes, outcome) in
        [(std::process::id(), 59, "busy"), (std::process::id(), 61, "condensed"), (gone.id(), 1, "condensed")]
    {
        home.write(name, diary(200));
        let lock = home.write(".claude/projects/p/memory/.consolidate-lock", format!("{pid}\n"));
        let time = SystemTime::now() - Duration::from_secs(60 * minutes);
        File::open(&lock).unwrap().set_modified(time).unwrap();
        home.expect(outcome, &["condense", name]);
        assert_eq!(lock.metadata().unwrap().modified().unwrap(), time);
    }
}
