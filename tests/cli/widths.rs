//! What each command shows on a narrow and on a wide terminal.

use crate::support::Home;
use crate::support::terminal::WIDTHS;

const FILE: &str = "code/配送状況を追跡するサービス/a-project-with-a-long-name/.squad/agents/reviewer/history.md";

#[test]
fn a_long_path_fits() {
    for columns in WIDTHS {
        let home = Home::new();
        home.write(FILE, include_str!("../../docs/sample/MEMORY.md"));
        home.configure(&format!("[[watch]]\npaths = [\"~/{FILE}\"]\nbudget = 3500\n"));
        let shown = home.screens(columns, &["status", &format!("condense {FILE}"), "log"]);
        assert_eq!(shown.matches("[exit 0]").count(), 3, "{shown}");
    }
}
