//! Which of the user's later requests stay word for word when not all can.

use std::sync::LazyLock;

use regex::Regex;

/// Longer than this, a message is mostly pasted matter, and only its standing sentences have first claim.
const SHORT_BYTES: usize = 400;

/// Words that make a request outlast its turn.
static STANDING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i)(?-u:\b)(?:always|never|must|do not|don['’]?t|avoid|only|prefer|remember|make sure|from now on",
        r"|going forward|every time|whenever|no longer|instead|stop|keep|siempre|nunca|sempre|toujours|jamais",
        r"|immer|niemals)(?-u:\b)|всегда|никогда|必须|不要|始终|永远|禁止|必ず|常に|しないで|항상|절대",
    ))
    .expect("the pattern is valid")
});

/// The chosen texts, oldest first. Standing requests may use `standing_room`; others, newest first, stop at `room`.
pub fn choose(requests: &[String], standing_room: usize, room: usize, size: impl Fn(&str) -> usize) -> Vec<String> {
    let mut chosen: Vec<Vec<&str>> = vec![Vec::new(); requests.len()];
    let mut used = 0;
    let mut claim = |old: usize, new: usize, room: usize| {
        let granted = used - old + new <= room;
        used = if granted { used - old + new } else { used };
        granted
    };
    // Short messages first: an order in a pasted log must not crowd out one that the user typed.
    for wants_short in [true, false] {
        for (request, chosen) in requests.iter().zip(&mut chosen).rev() {
            if (request.len() <= SHORT_BYTES) == wants_short {
                let texts = if wants_short { vec![request.as_str()] } else { sentences(request) };
                chosen.extend(
                    texts.into_iter().filter(|text| STANDING.is_match(text) && claim(0, size(text), standing_room)),
                );
            }
        }
    }
    for (request, chosen) in requests.iter().zip(&mut chosen).rev() {
        let is_mere_assent = request.len() < 12;
        if !is_mere_assent && claim(chosen.iter().map(|text| size(text)).sum(), size(request), room) {
            *chosen = vec![request];
        }
    }
    chosen.into_iter().flatten().map(str::to_owned).collect()
}

/// The short sentences outside code fences.
fn sentences(text: &str) -> Vec<&str> {
    let prose = text.split("```").step_by(2).flat_map(str::lines);
    let sentences = prose.flat_map(crate::rank::split_sentences);
    sentences.map(str::trim).filter(|sentence| sentence.len() <= SHORT_BYTES).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn standing_requests_come_first_and_then_the_newest() {
        let long =
            format!("Here is the log. Never edit the lock file. {}\n```\nmust retry\n```", "It ran. ".repeat(60));
        let requests =
            ["Always ask before a deploy.", &long, "Rename the queue.", "ok", "Now add a timeout."].map(String::from);
        let chosen = choose(&requests, 80, 75, str::len);
        assert_eq!(chosen, ["Always ask before a deploy.", "Never edit the lock file.", "Now add a timeout."]);
        assert_eq!(choose(&requests, 9000, 9000, str::len).len(), 4);
    }
}
