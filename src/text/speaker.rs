//! Who says a line of a conversation.

const LONGEST_SPEAKER: usize = 48;
const MOST_WORDS_IN_NAME: usize = 3;

/// The short label that a text opens with, past any marker or timestamp: `Guest: `, `**Guest:** `, `[10:02] <guest> `.
pub fn speaker(text: &str) -> Option<&str> {
    let mut rest = text.trim_start_matches(|c: char| !c.is_alphabetic() && !matches!(c, '<' | '[' | '('));
    if let Some((_, after)) = rest.strip_prefix(['[', '(']).and_then(|inside| inside.split_once([']', ')'])) {
        rest = after.trim_start_matches([' ', '*']);
    }
    let head = &rest[..rest.floor_char_boundary(LONGEST_SPEAKER)];
    if let Some((name, _)) = head.strip_prefix('<').and_then(|inside| inside.split_once("> ")) {
        return Some(name);
    }
    let quoted = head.split_once(',').filter(|(_, words)| words.starts_with(' '));
    if let Some(name) = quoted.and_then(|(before, _)| before.strip_suffix(" said")).filter(|name| is_name(name)) {
        return Some(name);
    }
    let (label, after) = head.split_once([':', '：', '('])?;
    let is_set_apart = match head[label.len()..].chars().next() {
        Some(':') => after.starts_with([' ', '*']),
        Some('(') => after.contains("):"),
        _ => true,
    };
    let name = label.trim_end_matches(['*', ' ']);
    (is_set_apart && is_name(name)).then_some(name)
}

fn is_name(label: &str) -> bool {
    let most_words = if label.starts_with(char::is_lowercase) { 1 } else { MOST_WORDS_IN_NAME };
    !label.is_empty()
        && label.chars().all(|c| c.is_alphanumeric() || " -_'".contains(c))
        && label.split(' ').count() <= most_words
}
