//! The command in the line that points to the archive.

use std::fs;

use crate::support::diaries::{diary, entries};
use crate::support::{BINARY, Home, Ran};

#[test]
fn it_works_in_a_shell_where_the_agent_is() {
    for (repository, file, agents_folder, name) in [
        ("shop", "shop/.squad/decisions.md", "shop", ".squad/decisions.md"),
        ("shop", "shop/my $notes/log.md", "shop", "'./my $notes/log.md'"),
        (".codex/worktrees/a", ".codex/worktrees/a/docs/log.md", ".codex/worktrees/a", "docs/log.md"),
        ("", "shop/log.md", "shop", "log.md"),
        ("", "shop/memory-bank/progress.md", "shop", "~/shop/memory-bank/progress.md"),
        (".claude", ".claude/projects/a b/memory/MEMORY.md", "shop", "~/'.claude/projects/a b/memory/MEMORY.md'"),
    ] {
        let home = Home::new();
        home.write(home.root.join(repository).join(".git/config"), "");
        fs::create_dir_all(home.root.join("shop")).unwrap();
        home.write(file, diary(100));
        home.expect("condensed", &["condense", file, "--budget", "6000"]);
        assert!(home.read(file).contains(&format!("`memcondense recall {name} QUERY`")), "{}", home.read(file));
        let mut shell = home.program("sh");
        shell.args(["-c", &format!("\"$0\" recall {name} checkout_flag_2"), BINARY]);
        let ran = Ran::from(shell.current_dir(home.root.join(agents_folder)).output().unwrap());
        assert!(ran.out.contains("`checkout_flag_2`"), "{ran:?}");
    }
}

#[test]
fn one_with_a_bare_name_is_brought_up_to_date_and_is_no_edit() {
    let (home, file) = (Home::new(), "shop/docs/log.md");
    home.write(file, diary(100));
    home.expect("condensed", &["condense", file, "--budget", "6000"]);
    assert!(home.read(file).contains("recall log.md QUERY"));
    home.write("shop/.git/config", "");
    home.append(file, &entries(100..200));
    home.expect("condensed", &["condense", file, "--budget", "6000"]);
    assert!(home.read(file).contains("recall docs/log.md QUERY"));
    assert!(!home.read("shop/docs/log.archive.md").contains("Condensed history"));
}
