//! `uninstall`, with a stand-in for `systemctl`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use insta::assert_snapshot;
use memcondense::{Options, RemovalOutcome};

use crate::init::{CONFIG, OPENCLAW, UNIT, home_with_systemd, init, is_untouched};
use crate::support::Home;
use crate::support::daemon::Daemon;
use crate::support::diaries::diary;
use crate::support::terminal::WIDTHS;

const ENABLING: &str = ".config/systemd/user/default.target.wants/memcondense.service";
const ENVIRONMENT: &str = ".config/memcondense/environment";
const COPIED: &str = "\n# Added by `memcondense init`, for the model.\nOPENAI_API_KEY=\"made-up\"\n";

/// After `init` and one pass. `systemctl` fails if its command is `refused`.
fn installed(refused: &str) -> Home {
    let home = home_with_systemd(refused);
    assert_eq!(init(&home, &["--yes"], "").exit, 0);
    home.expect("condensed", &["condense", OPENCLAW]);
    fs::create_dir(home.root.join(ENABLING).parent().unwrap()).unwrap();
    symlink(home.root.join(UNIT), home.root.join(ENABLING)).unwrap();
    home.write(ENVIRONMENT, COPIED);
    home.write("calls", "");
    home
}

fn everything(home: &Home) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = walkdir::WalkDir::new(&home.root).into_iter().map(|entry| entry.unwrap().into_path());
    files.filter(|path| !path.is_dir()).map(|path| (path.clone(), fs::read(path).unwrap_or_default())).collect()
}

/// Each as `outcome kind`, and the exit status.
fn uninstall(home: &Home, flags: &[&str]) -> (String, i64) {
    let rows = home.rows(&[&["uninstall"], flags].concat());
    let words = rows.iter().map(|row| format!("{} {}", row["outcome"], row["kind"]).replace('"', ""));
    (Vec::from_iter(words).join(", "), rows[0]["exit"].as_i64().unwrap())
}

const STAYING: &str = "left configuration, left state, left archive";

#[test]
fn it_takes_away_just_what_init_set_up_and_can_be_run_again() {
    let home = installed("");
    let mut wanted = everything(&home);
    assert_eq!(
        uninstall(&home, &["--dry-run"]),
        (format!("would-remove service, would-remove variables, {STAYING}"), 0)
    );
    assert!(everything(&home) == wanted);

    wanted.retain(|path, _| ![UNIT, ENABLING, ENVIRONMENT].iter().any(|name| path.ends_with(name)));
    wanted.insert(home.root.join("calls"), "--user disable --now memcondense.service\n--user daemon-reload\n".into());
    for said in [format!("removed service, removed variables, {STAYING}"), STAYING.to_owned()] {
        assert_eq!(uninstall(&home, &[]), (said, 0));
        assert!(everything(&home) == wanted);
    }
    assert!(init(&home, &["--yes"], "").exit == 0 && home.root.join(UNIT).exists());
}

#[test]
fn with_nothing_installed_it_makes_nothing() {
    let home = home_with_systemd("");
    let ran = home.run(&["uninstall"]);
    assert!(ran.exit == 0 && ran.out.contains("nothing to remove") && is_untouched(&home), "{ran:?}");
}

#[test]
fn a_unit_that_is_not_ours_is_neither_stopped_nor_removed() {
    let written = |home: &Home| drop(home.write(UNIT, "[Service]\nExecStart=/opt/mine\n"));
    let linked = |home: &Home| {
        fs::rename(home.root.join(UNIT), home.root.join("kept.service")).unwrap();
        symlink(home.root.join("kept.service"), home.root.join(UNIT)).unwrap();
    };
    for make in [written, linked] {
        let home = installed("");
        make(&home);
        let before = everything(&home);
        assert_eq!(uninstall(&home, &[]), (format!("left variables, left service, {STAYING}"), 0));
        assert!(everything(&home) == before);
    }
}

#[test]
fn our_unit_is_known_after_an_editor_has_saved_it_and_with_a_bad_configuration() {
    let home = installed("");
    home.write(UNIT, format!("\u{feff}{}", home.read(UNIT).replace('\n', "\r\n")));
    home.configure("not = = toml");
    let ran = home.run(&["uninstall"]);
    assert!(ran.exit == 0 && ran.err.contains("line 1") && !home.root.join(UNIT).exists(), "{ran:?}");
    assert_eq!(home.read(CONFIG), "not = = toml");
}

#[test]
fn a_daemon_that_goes_on_is_named_and_is_a_failure_if_systemd_refused() {
    for (refused, outcome, exit) in [("", "left", 0), ("disable", "failed", 1)] {
        let home = installed(refused);
        let daemon = Daemon::start(&home);
        let said = format!("removed service, removed variables, {outcome} daemon, {STAYING}");
        assert_eq!(uninstall(&home, &[]), (said, exit));
        assert!(home.run(&["uninstall"]).out.contains(&format!("`kill {}`", daemon.child.id())));
        daemon.stop();
    }
    let no_bus = installed("disable");
    assert!(uninstall(&no_bus, &[]).1 == 0 && !no_bus.root.join(ENABLING).is_symlink());
}

/// The call reads its process's environment, so it is made in a copy of this test that has a home of its own.
#[test]
fn the_library_does_the_same() {
    const INSIDE: &str = "IS_IN_A_HOME_OF_ITS_OWN";
    if std::env::var_os(INSIDE).is_some() {
        let first = memcondense::uninstall(&Options::default()).unwrap().remove(0);
        return assert_eq!((first.kind, first.outcome), ("service", RemovalOutcome::Removed));
    }
    let home = installed("");
    let mut copy = home.program(std::env::current_exe().unwrap());
    copy.args(["--exact", "uninstall::the_library_does_the_same"]).env(INSIDE, "1").env("PATH", home.root.join("bin"));
    assert!(copy.output().unwrap().status.success() && !home.root.join(UNIT).exists());
}

#[test]
fn screens() {
    for columns in WIDTHS {
        let home = installed("");
        home.write(format!("{UNIT}.d/override.conf"), "[Service]\nNice=19\n");
        home.append(ENVIRONMENT, "MINE=1\n");
        home.append(CONFIG, "[[watch]]\nprojects = [\"~/code\"]\n");
        home.write("code/shop/progress.txt", diary(1));
        for command in [&["git", "init", "-q"][..], &[crate::support::BINARY, "git-setup"]] {
            let ran = home.program(command[0]).args(&command[1..]).current_dir(home.root.join("code/shop")).output();
            assert!(ran.unwrap().status.success());
        }
        let commands = ["uninstall --dry-run", "uninstall", "uninstall"];
        assert_snapshot!(format!("uninstall-{columns}"), home.screens(columns, &commands));
    }
}
