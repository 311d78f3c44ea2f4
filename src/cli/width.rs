//! Making text fit a number of columns. Colours take none, and wide characters take two.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Code in backticks that starts with one of these is there to be copied into a shell.
const PROGRAMS: [&str; 7] = ["memcondense ", "git ", "systemctl ", "journalctl ", "loginctl ", "chmod ", "ollama "];

/// Between the columns of a table.
const GAP: usize = 2;

/// Each character as it is seen, or colour code, with its columns.
fn cells(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let colour = rest.starts_with('\x1b').then(|| rest.find('m')).flatten().map(|end| (&rest[..=end], 0));
        let cell = colour.or_else(|| rest.graphemes(true).next().map(|seen| (seen, seen.width())))?;
        rest = &rest[cell.0.len()..];
        Some(cell)
    })
}

pub fn columns(text: &str) -> usize {
    cells(text).map(|(_, columns)| columns).sum()
}

/// The longest start that fits.
fn head(text: &str, room: usize) -> &str {
    let mut used = 0;
    let fitting = cells(text).take_while(|(_, columns)| {
        used += columns;
        used <= room
    });
    &text[..fitting.map(|(cell, _)| cell.len()).sum()]
}

/// With spaces after it.
pub fn padded(text: &str, room: usize) -> String {
    text.to_owned() + &" ".repeat(room.saturating_sub(columns(text)))
}

/// Ends in `…` if it did not fit. Paint it afterwards.
pub fn cut(text: &str, room: usize) -> String {
    match head(text, room) {
        whole if whole == text => text.to_owned(),
        _ => format!("{}…", head(text, room.saturating_sub(1)).trim_end()),
    }
}

/// Never shortened. Where it must be split, a backslash has a shell join the lines again.
pub fn folded_path(path: &str, indent: usize, width: usize) -> String {
    let (mut out, mut rest) = (" ".repeat(indent.min(width.saturating_sub(columns(path)))), path);
    while head(rest, width) != rest {
        let fitting = head(rest, width.saturating_sub(1));
        let (first, after) = rest.split_at(fitting.rfind('/').map_or(at_least_one(fitting, rest), |at| at + 1));
        out.extend([first, "\\\n"]);
        rest = after;
    }
    out + rest
}

/// The length of `fitting`, or else of the first character of `text`.
fn at_least_one(fitting: &str, text: &str) -> usize {
    fitting.len().max(text.ceil_char_boundary(1))
}

/// The pieces between which a line may end, each with the spaces after it. Code in backticks is one piece.
fn words(text: &str) -> Vec<&str> {
    let (mut words, mut start, mut at, mut code_end, mut may_end) = (Vec::new(), 0, 0, 0, false);
    for (cell, columns) in cells(text) {
        if at >= code_end {
            if may_end && !cell.starts_with([' ', '、', '。', '，', '）', '」']) {
                words.push(&text[std::mem::replace(&mut start, at)..at]);
            }
            // Chinese and Japanese have no spaces. A path that holds them is still one word.
            may_end = cell == " " || columns > 1 && !text[start..at].contains('/');
            if cell == "`" {
                code_end = text[at + 1..].find('`').map_or(0, |length| at + length + 2);
            }
        }
        at += cell.len();
    }
    words.push(&text[start..]);
    words
}

/// One line as several, each after the first indented by `indent`.
pub fn folded(text: &str, indent: usize, width: usize) -> String {
    if text.len() <= width || columns(text) <= width {
        return text.to_owned();
    }
    let indent = " ".repeat(indent.min(width / 2));
    let (mut done, mut line) = (String::new(), String::new());
    let mut end_line = |line: &mut String| done.extend([std::mem::replace(line, indent.clone()).trim_end(), "\n"]);
    for mut word in words(text) {
        let is_too_long = |line: &str, word: &str| {
            let word = word.trim_end();
            head(word, width.saturating_sub(columns(line))) != word
        };
        let is_command = word.split_once('`').is_some_and(|(_, code)| PROGRAMS.iter().any(|to| code.starts_with(to)));
        let is_copied = is_command || word.contains('/') && !word.trim_end().contains(' ');
        if is_too_long(&line, word) && !line.trim().is_empty() && (is_copied || !is_too_long(&indent, word)) {
            end_line(&mut line);
        }
        if is_copied && is_too_long(&line, word) {
            let (bare, spaces) = word.split_at(word.trim_end().len());
            let lines =
                if is_command { folded_command(bare, &indent, width) } else { folded_path(bare, indent.len(), width) };
            for (at, part) in (lines + spaces).split('\n').enumerate() {
                if at > 0 {
                    end_line(&mut line);
                }
                part.clone_into(&mut line);
            }
            continue;
        }
        while is_too_long(&line, word) {
            let fitting = head(word, width.saturating_sub(columns(&line)));
            let forced = if columns(&line) <= indent.len() { at_least_one(fitting, word) } else { 0 };
            let (first, rest) = word.split_at(fitting.rfind(' ').map_or(forced, |at| at + 1));
            line += first;
            end_line(&mut line);
            word = rest.trim_start_matches(' ');
        }
        line += word;
    }
    done + line.trim_end()
}

/// Lines that end in a backslash, which a shell joins into the same command again.
pub fn folded_command(command: &str, indent: &str, width: usize) -> String {
    let (mut out, mut used) = (indent.to_owned(), indent.len());
    if used + columns(command) <= width {
        return out + command;
    }
    let (mut quote, mut is_escaped, mut at) = (None, false, 0);
    // After the last character come at most an escaped one, a closing quote and the backslash.
    let room = width.saturating_sub(3);
    for (cell, cell_columns) in cells(command) {
        at += cell.len();
        if cell == " " && quote.is_none() && !is_escaped {
            let next = command[at..].split(' ').next().unwrap_or_default();
            if used + 1 + columns(next) > room {
                out.extend([" \\\n", indent, "  "]);
                used = indent.len() + 2;
                continue;
            }
        } else if used + cell_columns > room && !is_escaped {
            // An indent would split the word, and in single quotes a backslash is only a backslash.
            out += if quote == Some("'") { "'\\\n'" } else { "\\\n" };
            used = usize::from(quote == Some("'"));
        }
        out += cell;
        used += cell_columns;
        match cell {
            _ if is_escaped => is_escaped = false,
            "\\" => is_escaped = quote != Some("'"),
            "'" | "\"" if quote.is_none_or(|open| open == cell) => quote = quote.xor(Some(cell)),
            _ => {}
        }
    }
    out
}

fn column_widths<const N: usize>(rows: &[[String; N]]) -> [usize; N] {
    std::array::from_fn(|at| rows.iter().map(|row| columns(&row[at])).max().unwrap_or(0))
}

/// What a table takes if nothing is folded.
pub fn table_columns<const N: usize>(rows: &[[String; N]]) -> usize {
    column_widths(rows).iter().sum::<usize>() + GAP * N.saturating_sub(1)
}

/// Lines of aligned cells. The last column is folded, and a first cell that leaves too little room gets a line of its own.
pub fn table<const N: usize>(rows: &[[String; N]], width: usize) -> Vec<String> {
    const NARROWEST_FOLD: usize = 24;
    let mut widths = column_widths(rows);
    let start_of_last = |widths: &[usize]| widths[..N - 1].iter().map(|column| column + GAP).sum::<usize>();
    let room =
        width.saturating_sub(start_of_last(&widths).saturating_sub(widths[0]) + NARROWEST_FOLD.min(widths[N - 1]));
    widths[0] = rows.iter().map(|row| columns(&row[0])).filter(|&first| first <= room).max().unwrap_or(0);
    let lines = |row: &[String; N]| {
        let is_apart = columns(&row[0]) > room;
        let cells: String =
            (0..N).map(|at| padded(if at == 0 && is_apart { "" } else { &row[at] }, widths[at] + GAP)).collect();
        let rest = folded(cells.trim_end(), start_of_last(&widths), width);
        is_apart.then(|| folded_path(&row[0], 0, width)).into_iter().chain([rest]).filter(|line| !line.is_empty())
    };
    rows.iter().flat_map(lines).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn prose_is_folded_around_a_command() {
        let text =
            "  Start it with `memcondense daemon --config a.toml`, then look at ~/code/日本語/memory/MEMORY.md again.";
        let lines = [
            "  Start it with",
            "  `memcondense daemon --config a.toml`,",
            "  then look at",
            "  ~/code/日本語/memory/MEMORY.md again.",
        ];
        assert_eq!(folded(text, 2, 40), lines.join("\n"));
    }

    #[test]
    fn cuts_count_columns() {
        assert_eq!([cut("日本語です", 10), cut("日本語です", 6)], ["日本語です", "日本…"]);
    }

    #[test]
    fn a_path_gives_up_its_indent_before_it_is_split() {
        let lines = [32, 29, 20].map(|width| folded_path("~/code/a-long-name/MEMORY.md", 4, width));
        let split = "~/code/a-long-name/\\\nMEMORY.md";
        assert_eq!(lines, ["    ~/code/a-long-name/MEMORY.md", " ~/code/a-long-name/MEMORY.md", split]);
    }

    #[test]
    fn a_shell_reads_a_folded_command_as_it_was() {
        let read = |command: &str| std::process::Command::new("sh").args(["-c", command]).output().unwrap().stdout;
        let long = "a/日本 語/".repeat(9);
        let command = format!(r#"printf '[%s]' '{long}'\''s' "{long}\"" {} --back 2"#, long.replace(' ', "\\ "));
        for width in 20..60 {
            let lines = folded_command(&command, "  ", width);
            assert!(lines.lines().all(|line| columns(line) <= width), "{lines}");
            assert!(read(&lines) == read(&command) && read(&lines).ends_with(b"[2]"), "{lines}");
        }
    }

    proptest! {
        #[test]
        fn what_is_fitted_fits_and_folding_loses_nothing(text in "([a-z/`é日。😀]{1,50} {0,3}){0,12}", width in 8..90usize) {
            let lines = folded(&text, 4, width);
            prop_assert_eq!(lines.replace([' ', '\n', '\\'], ""), text.replace(' ', ""));
            let cells = table(&[[text.clone(), "12".to_owned(), text.clone()]], width).join("\n");
            for fitted in [lines, cells, cut(&text, width), folded_path(&text, 4, width)] {
                prop_assert!(fitted.lines().all(|line| line.width() <= width), "{}", fitted);
            }
        }
    }
}
