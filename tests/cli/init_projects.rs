//! Projects that come after `init`, `init` run again, and paths that match nothing.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use insta::assert_snapshot;

use crate::init::{CONFIG, OPENCLAW, home_with_systemd, init};
use crate::support::daemon::Daemon;
use crate::support::diaries::diary;
use crate::support::terminal::WIDTHS;
use crate::support::{Home, wait_until};

const QUICK: &str = "[daemon]\nquiet = \"50ms\"\n";

#[track_caller]
fn set_up(home: &Home, arguments: &[&str]) -> String {
    let ran = init(home, &[&["--yes", "--no-service"], arguments].concat(), "");
    assert_eq!(ran.exit, 0, "{ran:?}");
    ran.out + &ran.err
}

fn watched(home: &Home) -> Vec<String> {
    let below_home = home.root.as_os_str().len() + 1;
    home.rows(&["status"]).iter().map(|row| row["path"].as_str().unwrap()[below_home..].to_owned()).collect()
}

#[track_caller]
fn is_condensed_when_written(home: &Home, name: &str) {
    home.write(name, diary(300));
    wait_until(&format!("{name} is condensed"), || home.read(name).contains("memcondense:1"));
}

#[test]
fn a_running_daemon_condenses_projects_that_are_made_later() {
    let home = Home::new();
    home.configure(QUICK);
    home.write("code/work/api/.git/HEAD", "");
    assert!(set_up(&home, &["code"]).contains("~/code matches no file yet"));
    let _daemon = Daemon::start(&home);
    for name in ["a/progress.txt", "b/.squad/agents/lead/history.md", "work/web/memory-bank/activeContext.md"] {
        is_condensed_when_written(&home, &format!("code/{name}"));
    }
    fs::remove_dir_all(home.root.join("code/work/api")).unwrap();
    is_condensed_when_written(&home, "code/work/api/scripts/ralph/progress.txt");
}

#[test]
fn later_files_are_watched_only_in_their_usual_places() {
    let home = Home::new();
    for repository in ["code/a", "code/a/third-party/lib", "code/.tools/plugins/x"] {
        home.write(format!("{repository}/.git/HEAD"), "");
    }
    set_up(&home, &["code"]);
    let wanted = ["code/MEMORY.md", "code/b/.claude/agent-memory/qa/MEMORY.md", "code/b/Learnings.md"];
    let others = "b/README.md b/docs/MEMORY.md .venv/MEMORY.md node_modules/MEMORY.md a/third-party/lib/MEMORY.md \
        .tools/plugins/x/MEMORY.md";
    for name in wanted.map(str::to_owned).into_iter().chain(others.split(' ').map(|name| format!("code/{name}"))) {
        home.write(name, diary(1));
    }
    assert_eq!(watched(&home), wanted);
    set_up(&home, &[]);
    assert!(watched(&home).contains(&"code/b/docs/MEMORY.md".to_owned()), "it searches `projects` unasked");
}

#[test]
fn run_again_it_adds_what_is_missing_and_keeps_every_byte() {
    let own =
        "# Mine, café\n[[watch]]  # small\npaths = ['~/code/a/progress.txt']\nexclude = ['old']\nbudget = 999 # end";
    for own in [own.to_owned(), format!("\u{feff}{}\r\n", own.replace('\n', "\r\n"))] {
        let home = Home::new();
        home.configure(&own);
        for name in ["code/a/progress.txt", "code/b/MEMORY.md", "code/old/MEMORY.md", ".claude/CLAUDE.md"] {
            home.write(name, diary(1));
        }
        assert_eq!((init(&home, &["code"], "n\n").exit, home.read(CONFIG)), (3, own.clone()));
        assert!(set_up(&home, &["code"]).contains("2 files that it leaves out"));
        let amended = home.read(CONFIG);
        assert!(amended.starts_with(&own) && amended.replace("\r\n", "").contains('\n') != own.contains('\r'));
        assert_eq!(watched(&home), [".claude/CLAUDE.md", "code/a/progress.txt", "code/b/MEMORY.md"]);
        assert_eq!(home.rows(&["status"])[1]["fill"]["limit"], 999);

        assert!(set_up(&home, &["code"]).contains("lacks nothing"));
        assert!(set_up(&home, &["code/old"]).contains("left out by an `exclude`"));
        assert_eq!(home.read(CONFIG), amended);
    }
}

#[test]
fn a_linked_private_configuration_stays_linked_and_private() {
    let home = home_with_systemd("");
    let target = home.write("dotfiles/memcondense.toml", "# Mine\n");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir_all(home.root.join(CONFIG).parent().unwrap()).unwrap();
    symlink(&target, home.root.join(CONFIG)).unwrap();
    set_up(&home, &[]);
    assert!(home.root.join(CONFIG).is_symlink() && watched(&home) == [OPENCLAW]);
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_configuration_that_no_table_can_follow_is_left_to_its_owner() {
    let (home, own) = (home_with_systemd(""), "watch = [{ paths = [\"~/notes.md\"] }]\n");
    home.configure(own);
    let said = set_up(&home, &[]);
    assert!(said.contains("Add this yourself") && said.contains("~/.openclaw/") && home.read(CONFIG) == own, "{said}");
}

#[test]
fn a_daemon_started_by_hand_is_reloaded_and_no_second_is_started() {
    let home = home_with_systemd("");
    home.configure(QUICK);
    let mut daemon = Daemon::start(&home);
    for (folder, flags) in [("code", &["--no-service"][..]), ("more", &[])] {
        fs::create_dir(home.root.join(folder)).unwrap();
        let ran = init(&home, &[&["--yes", folder], flags].concat(), "");
        assert!(ran.out.contains(&format!("already running (pid {})", daemon.child.id())), "{ran:?}");
        assert!(ran.exit == 0 && ran.out.contains("Told the daemon") && !ran.out.contains("start this"), "{ran:?}");
        daemon.hear("RELOADING=1");
        is_condensed_when_written(&home, &format!("{folder}/new/progress.txt"));
    }
    assert!(home.read("calls").ends_with("--user enable memcondense.service\n"));
}

#[test]
fn a_daemon_that_reads_another_configuration_is_not_said_to_have_reloaded() {
    let home = home_with_systemd("");
    home.write("other.toml", "");
    let daemon = Daemon::start_as(&home, &mut home.command(&["daemon", "--config", "other.toml"]));
    assert!(set_up(&home, &[]).contains("reads other.toml instead"));
    assert!(!daemon.stop().contains("reloaded"));
}

#[test]
fn a_number_in_the_lock_that_is_not_the_daemons_gets_no_signal() {
    let home = home_with_systemd("");
    let _daemon = Daemon::start(&home);
    let mut bystander = home.program("sleep").arg("600").spawn().unwrap();
    home.write(home.state_folder().join("daemon.lock"), bystander.id().to_string());
    let said = set_up(&home, &[]);
    let is_alive = bystander.try_wait().unwrap().is_none();
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
    assert!(is_alive && said.contains("send it SIGHUP"), "{said}");
}

#[test]
fn a_path_that_matches_nothing_is_reported_and_is_no_failure() {
    let home = Home::new();
    home.write("code/a/progress.txt", diary(1));
    let paths = r#"["~/code/*/progress.txt", "~/cod/*/a.md", "~/code/*/notes.md", "~/code/a"]"#;
    home.configure(&format!("{QUICK}[[watch]]\npaths = {paths}\nprojects = [\"~/wrok\"]\n"));
    let (status, daemon) = (home.run(&["status"]), Daemon::start(&home));
    assert_eq!(status.exit, 0);
    is_condensed_when_written(&home, "code/b/progress.txt");
    for said in [status.err, set_up(&home, &[]), daemon.stop()] {
        for part in [
            "~/cod/*/a.md matches no file: there is no folder ~/cod;",
            "~/code/*/notes.md matches no file;",
            "~/code/a matches no file: it is a folder",
            "~/wrok matches no file: there is no folder ~/wrok;",
        ] {
            assert!(said.contains(part), "{part}: {said}");
        }
        assert_eq!(said.matches("matches no file").count(), 4, "{said}");
    }
}

#[test]
fn a_host_that_is_in_use_is_not_reported_for_the_files_that_it_lacks() {
    let home = Home::new();
    home.write(".hermes/config.yaml", "");
    assert!(set_up(&home, &[]).contains("USER.md matches no file yet"));
    home.write(".hermes/memories/MEMORY.md", "A note.");
    assert_eq!(home.run(&["status"]).err, "");
}

#[test]
fn a_bad_item_of_projects_is_named() {
    let home = Home::new();
    for (item, problem) in
        [("", "is empty"), ("$HOME/a", "\"$HOME/a\" is not expanded"), ("a[", "\"a[\" is not a path")]
    {
        home.configure(&format!("[[watch]]\nprojects = [{item:?}]\n"));
        let ran = home.run(&["status"]);
        assert!(ran.exit == 78 && ran.err.contains(problem), "{ran:?}");
    }
}

#[test]
fn screens() {
    for columns in WIDTHS {
        let home = home_with_systemd("");
        home.write(OPENCLAW, diary(5));
        home.write("code/a-project-with-a-long-name/.squad/agents/reviewer/history.md", diary(5));
        home.write("clients/acme/notes/MEMORY.md", diary(2));
        let mut shown = home.screens(columns, &["init --yes code"]);
        home.append(CONFIG, "\n[[watch]]\npaths = [\"~/agnets/*/memory.md\"]\n");
        let daemon = Daemon::start(&home);
        shown += &home.screens(columns, &["init --yes --no-service clients", "init --dry-run"]);
        assert_snapshot!(format!("init-{columns}"), shown.replace(&format!("pid {}", daemon.child.id()), "pid [pid]"));
    }
}
