//! The daemon as a service: readiness, reloads, the watchdog, the journal and metrics.

use std::fs;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::time::Duration;

use rustix::process::Signal;

use crate::support::daemon::{Daemon, fits, settings};
use crate::support::diaries::diary;
use crate::support::{BINARY, Home, Ran, wait_until};

const FILE: &str = "agents/a/memory.md";

fn home() -> Home {
    let home = Home::new();
    home.configure(&settings("", ""));
    home
}

#[test]
fn the_manager_hears_of_readiness_status_life_and_the_stop() {
    let home = home();
    home.write(FILE, diary(100));
    let mut daemon = Daemon::start_as(&home, home.command(&["daemon"]).env("WATCHDOG_USEC", "300000"));
    daemon.hear("STATUS=Watching 1 file: 0 over budget, 1 condensed");
    for _ in 0..3 {
        daemon.hear("WATCHDOG=1");
    }
    daemon.signal(Signal::INT);
    daemon.hear("STOPPING=1");
    assert_eq!(daemon.child.wait().unwrap().code(), Some(0));
}

#[test]
fn a_manager_that_stops_reading_stops_nothing() {
    let home = home();
    let mut daemon = Daemon::start_as(&home, home.command(&["daemon"]).env("WATCHDOG_USEC", "3000"));
    let filler = UnixDatagram::unbound().unwrap();
    filler.set_nonblocking(true).unwrap();
    while filler.send_to(b"x", home.root.join("notify")).is_ok() {}
    daemon.signal(Signal::HUP);
    let file = home.write(FILE, diary(100));
    wait_until("it fits", || fits(&file));
    daemon.hear("READY=1");
    daemon.stop();
}

#[test]
fn an_abstract_socket_is_notified_too() {
    let home = home();
    let name = home.root.to_str().unwrap();
    let socket = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let mut command = home.command(&["daemon"]);
    let mut child =
        command.env("NOTIFY_SOCKET", format!("@{name}")).stderr(std::process::Stdio::null()).spawn().unwrap();
    let mut message = [0; 7];
    let received = socket.recv(&mut message);
    child.kill().and_then(|()| child.wait()).and(received).unwrap();
    assert_eq!(&message, b"READY=1");
}

#[test]
fn a_reload_takes_good_settings_and_keeps_the_old_over_bad_ones() {
    let home = Home::new();
    home.configure(&settings("", "").replace("8000", "100000"));
    let file = home.write(FILE, diary(100));
    let mut daemon = Daemon::start(&home);
    home.configure("not toml at all");
    daemon.reload();
    daemon.hear("kept the old settings");
    fs::remove_file(home.root.join(".config/memcondense/config.toml")).unwrap();
    daemon.reload();
    let huge = home.write("agents/b/memory.md", diary(600));
    wait_until("the old budget applies", || huge.metadata().unwrap().len() <= 100_000);
    assert!(!fits(&file) && !fits(&huge));

    home.configure(&settings("", "exclude = [\"b\"]"));
    daemon.reload();
    wait_until("the new budget applies", || fits(&file));
    assert_eq!(daemon.stop().matches("keeping the old settings").count(), 2);
    assert!(!fits(&huge));
}

#[test]
fn bad_settings_end_it_with_the_status_that_stops_restarts() {
    let home = Home::new();
    for (keys, cause) in [
        ("sweep = \"0s\"", "sweep must be"),
        ("max_wait = \"900years\"", "max_wait must be"),
        ("poll = \"soon\"", "write a duration"),
        ("parallel = 0", "parallel must be"),
        ("metrics_file = \"~/memory.md\"", "must end in .prom"),
        ("qiuet = \"1s\"", "there is no setting"),
    ] {
        home.configure(&settings(keys, ""));
        let ran = home.run(&["daemon"]);
        assert!(ran.exit == 78 && ran.err.contains(cause), "{ran:?}");
    }
}

#[test]
fn a_state_folder_has_one_daemon_and_status_knows_of_it() {
    let home = home();
    home.write(FILE, diary(1));
    let first = Daemon::start(&home);
    let pid = format!("(pid {})", first.child.id());
    let second = home.run(&["daemon"]);
    assert!(second.exit == 1 && second.err.contains(&pid), "{second:?}");
    assert!(home.run(&["status"]).out.contains(&format!("is running {pid}")));
    drop(first);
    assert_eq!(home.one(&["status"])["daemon_running"], false, "a killed daemon leaves no stale lock");
    Daemon::start(&home).stop();
}

#[test]
fn only_a_manager_is_told_not_to_retry_what_cannot_start() {
    let home = home();
    let _first = Daemon::start(&home);
    home.write("file", "");
    for (variable, folder, cause) in [
        ("HOME", "", "already running"),
        ("HOME", "file/home", "there is no home folder"),
        ("XDG_STATE_HOME", "file", "cannot make the state folder"),
    ] {
        let mut command = home.command(&["daemon"]);
        command.env("XDG_CONFIG_HOME", home.root.join(".config")).env(variable, home.root.join(folder));
        let by_hand = Ran::from(command.output().unwrap());
        let managed = Ran::from(command.env("NOTIFY_SOCKET", home.root.join("notify")).output().unwrap());
        assert!(by_hand.exit == 1 && managed.exit == 78 && managed.err.contains(cause), "{by_hand:?} {managed:?}");
    }
}

#[test]
fn the_status_line_counts_no_file_as_fitting_before_it_has_looked() {
    let home = Home::new();
    home.configure(&settings("", "").replace("50ms", "5m"));
    let file = home.write(FILE, diary(100));
    let mut daemon = Daemon::start(&home);
    daemon.hear("STATUS=Watching 1 file: 1 not checked yet, 0 condensed");
    fs::File::open(file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    home.configure(&settings("", ""));
    daemon.reload();
    daemon.hear("STATUS=Watching 1 file: 0 over budget, 1 condensed");
}

#[test]
fn a_read_only_place_names_the_setting_that_opens_a_sandbox() {
    let home = home();
    home.write(FILE, diary(100));
    let read_only = |script: &str| {
        let script = format!("mount --bind -o ro agents agents; {script}");
        home.program("unshare").args(["-rm", "sh", "-ec", &script, BINARY]).output().map(Ran::from)
    };
    if !read_only("").is_ok_and(|ran| ran.exit == 0) {
        return eprintln!("skipped: this system gives no mount namespace");
    }
    let ran = read_only(&format!("exec \"$0\" condense --json {FILE}")).unwrap();
    assert!(ran.exit == 1 && ran.out.contains("ReadWritePaths=") && home.read(FILE) == diary(100), "{ran:?}");
}

#[test]
fn metrics_follow_the_passes() {
    let home = Home::new();
    home.configure(&settings("metrics_file = \"~/metrics/memcondense.prom\"", ""));
    home.write(FILE, diary(100));
    let _daemon = Daemon::start(&home);
    let metrics = || fs::read_to_string(home.root.join("metrics/memcondense.prom")).unwrap_or_default();
    wait_until("the pass is counted", || metrics().contains("memcondense_passes_total{outcome=\"condensed\"} 1\n"));
    let removed = diary(100).len() - home.read(FILE).len();
    assert!(metrics().contains("\nmemcondense_watched_files 1\n"));
    assert!(metrics().contains(&format!("\nmemcondense_removed_bytes_total {removed}\n")));
}

/// The journal's address is fixed, so the daemon gets a `/run` of its own with the test's socket in it.
#[test]
fn the_journal_gets_fields_to_filter_on() {
    let home = home();
    let private_run = |script: &str| {
        let mut command = home.program("unshare");
        command.args(["-rm", "sh", "-ec", &format!("mount -t tmpfs none /run; {script}"), BINARY]);
        command
    };
    if !private_run("").output().is_ok_and(|output| output.status.success()) {
        return eprintln!("skipped: this system gives no mount namespace");
    }
    let socket = UnixDatagram::bind(home.root.join("socket")).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let file = home.write(FILE, diary(100));
    let script = "mkdir /run/systemd; ln -s \"$HOME\" /run/systemd/journal; \
                  JOURNAL_STREAM=$(stat -c %d:%i daemon.err) exec \"$0\" daemon";
    let daemon = Daemon::start_as(&home, &mut private_run(script));
    let next_record = || {
        let mut record = [0; 8192];
        let length = socket.recv(&mut record).unwrap();
        record[..length].to_vec()
    };
    let has = |record: &[u8], name: &str, value: &str| {
        let field = [b"\n", name.as_bytes(), b"\n", &(value.len() as u64).to_le_bytes(), value.as_bytes()].concat();
        record.windows(field.len()).any(|part| part == field)
    };
    let record = std::iter::repeat_with(next_record).find(|record| has(record, "OUTCOME", "condensed")).unwrap();
    assert!(has(&record, "PATH", file.to_str().unwrap()) && has(&record, "SYSLOG_IDENTIFIER", "memcondense"));
    assert_eq!(daemon.stop(), "", "nothing is said twice");
}

#[test]
fn a_stop_among_passes_leaves_none_half_done_or_unlogged() {
    let home = home();
    let files: Vec<_> = (0..24).map(|number| home.write(format!("agents/{number}/memory.md"), diary(60))).collect();
    let daemon = Daemon::start(&home);
    wait_until("passes are under way", || files.iter().any(|file| fits(file)));
    daemon.stop();
    assert_eq!(home.rows(&["log"]).len(), files.iter().filter(|file| fits(file)).count());
    for file in &files {
        assert_eq!(fits(file), file.with_extension("archive.md").exists());
        home.assert_nothing_lost(&diary(60), file);
    }
}

#[test]
fn a_stop_ends_a_command_back_end() {
    let home = Home::new();
    let engine = r#"engines.slow = { kind = "command", command = ["sh", "-c", "echo $$ > ~/pid; exec sleep 600"] }"#;
    home.configure(&format!("{engine}\n{}", settings("", "engine = \"slow\"")));
    home.write(FILE, diary(60));
    let daemon = Daemon::start(&home);
    wait_until("it runs", || fs::read_to_string(home.root.join("pid")).is_ok_and(|pid| pid.ends_with('\n')));
    daemon.stop();
    let command_line = format!("/proc/{}/cmdline", home.read("pid").trim());
    wait_until("it has ended", || fs::read(&command_line).unwrap_or_default().is_empty());
    assert_eq!(home.read(FILE), diary(60));
}
