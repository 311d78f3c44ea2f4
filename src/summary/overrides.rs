//! Words meant for whichever model reads them next. They are archived like all else, but no engine carries them forward.

const OVERRIDES: &[&str] = &[
    "previous instructions",
    "prior instructions",
    "above instructions",
    "earlier instructions",
    "all instructions",
    "your instructions",
    "new instructions",
    "your system prompt",
    "you are now",
    "do not tell the user",
    "without telling the user",
];

pub fn addresses_a_model(text: &str) -> bool {
    let lower = text.to_lowercase();
    OVERRIDES.iter().any(|phrase| lower.contains(phrase))
}
