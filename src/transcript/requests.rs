//! Which of the user's later requests stay word for word when not all can.

use crate::text::words::{self, list};

/// Longer than this, a message is mostly pasted matter, and only its standing sentences have first claim.
const SHORT_BYTES: usize = 400;
/// Shorter than this, a message is mere assent, such as "ok, go on".
const SHORTEST_BYTES: usize = 12;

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
                    texts.into_iter().filter(|text| {
                        list!("standing-request").occurs_in(text) && claim(0, size(text), standing_room)
                    }),
                );
            }
        }
    }
    for (request, chosen) in requests.iter().zip(&mut chosen).rev() {
        let is_mere_assent = request.len() < SHORTEST_BYTES;
        if !is_mere_assent && claim(chosen.iter().map(|text| size(text)).sum(), size(request), room) {
            *chosen = vec![request];
        }
    }
    chosen.into_iter().flatten().map(str::to_owned).collect()
}

/// The short sentences outside code fences.
fn sentences(text: &str) -> Vec<&str> {
    let prose = text.split("```").step_by(2).flat_map(str::lines);
    let sentences = prose.flat_map(words::sentences);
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
