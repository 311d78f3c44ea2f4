//! Finding credentials in text, so that they are neither sent to a model nor copied into a summary.
//!
//! One quick scan: the built-in engine asks about every sentence it picks. A secret is known by
//! its issuer's prefix or by what introduces it, never by looking random, since hashes and identifiers do too.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use super::words::{ByteSet, WordList, list};

/// What stands in for a secret.
pub const MASK: &str = "[REDACTED]";

/// Issuers' prefixes, each with the fewest characters that follow it.
#[rustfmt::skip]
const ISSUED: &[(&str, usize)] = &[
    ("sk-", 20), ("sk_", 20), ("rk_live_", 16), ("whsec_", 20), ("gsk_", 30), ("xai-", 30), ("pplx-", 30),
    ("hf_", 30), ("r8_", 30), ("nvapi-", 30), ("tvly-", 20), ("ghp_", 20), ("gho_", 20), ("ghu_", 20), ("ghs_", 20),
    ("ghr_", 20), ("github_pat_", 20), ("glpat-", 18), ("xoxb-", 16), ("xoxp-", 16), ("xoxa-", 16), ("xoxs-", 16),
    ("xapp-", 16), ("AIza", 30), ("GOCSPX-", 20), ("npm_", 30), ("pypi-", 40), ("dop_v1_", 30), ("dckr_pat_", 20),
    ("shpat_", 30), ("lin_api_", 30), ("ntn_", 30), ("sbp_", 30), ("sb_secret_", 20), ("tskey-", 20),
    ("AGE-SECRET-KEY-", 40),
];

/// Prefixes of tokens that have dots in them.
const ISSUED_WITH_DOTS: &[&str] = &["eyJ", "SG.", "ya29.", "hvs."];

/// Addresses whose path is the credential.
const WEBHOOKS: &[&str] = &["hooks.slack.com/services/", "discord.com/api/webhooks/"];

static PASSWORD_NAMES: &WordList = list!("password-name");
static KEY_NAMES: &WordList = list!("key-name");

/// Longer than any credential but a private key. It bounds the look-ahead, which keeps the scan linear.
const LONGEST_VALUE: usize = 256;

pub fn contains(text: &str) -> bool {
    find(text, 0).is_some()
}

/// The text with [`MASK`] in place of each secret.
pub fn mask(text: &str) -> Cow<'_, str> {
    let (mut masked, mut done) = (String::new(), 0);
    while let Some(secret) = find(text, done) {
        masked.extend([&text[done..secret.start], MASK]);
        done = secret.end;
    }
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[done..]) }
}

/// The secrets themselves, in order.
pub fn all(text: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(find(text, 0), |last| find(text, last.end)).map(|secret| &text[secret])
}

fn find(text: &str, mut at: usize) -> Option<Range<usize>> {
    loop {
        let end;
        (at, end) = next_unusual_word(text.as_bytes(), at)?;
        let (word, rest) = (&text[at..end], &text[end..]);
        if let Some(length) = issued(word, &text[at..]).or_else(|| private_key(word, &text[at..])) {
            return Some(at..at + length);
        }
        let introduced = in_address(rest).or_else(|| webhook(&text[at..], word.len())).or_else(|| named(word, rest));
        if let Some(value) = introduced {
            return Some(end + value.start..end + value.end);
        }
        at = end;
    }
}

/// Its start and end. Inlined, this loop loses its registers to the rare cases and takes twice as long.
#[inline(never)]
fn next_unusual_word(text: &[u8], mut start: usize) -> Option<(usize, usize)> {
    loop {
        let onwards = text.get(start..)?;
        let (word, rest) = onwards.split_at(onwards.iter().position(|&byte| !in_word(byte)).unwrap_or(onwards.len()));
        if !word.is_empty() && !is_plain_word(word, rest) {
            return Some((start, start + word.len()));
        }
        start += word.len() + 1;
    }
}

/// The quick way past most of any text: too short for a token, in no address, and not ending as any name does.
fn is_plain_word(word: &[u8], rest: &[u8]) -> bool {
    static NAME_ENDINGS: LazyLock<[u32; 1024]> = LazyLock::new(|| {
        let mut endings = [0; 1024];
        let names = PASSWORD_NAMES.items().iter().chain(KEY_NAMES.items()).chain(&["bearer", "Basic", "BEGIN"]);
        names.filter_map(|name| ending(name.as_bytes())).for_each(|(row, bit)| endings[row] |= bit);
        endings
    });
    let may_go_on = matches!(rest, [b':', b'/' | b'A', ..] | [b'.', b'!'..=u8::MAX, ..]);
    word.len() < 20 && !may_go_on && ending(word).is_none_or(|(row, bit)| NAME_ENDINGS[row] & bit == 0)
}

/// The last three letters, in either case, as a row and a bit.
fn ending(word: &[u8]) -> Option<(usize, u32)> {
    word.last_chunk().map(|&[a, b, c]| (usize::from(a & 31) << 5 | usize::from(b & 31), 1 << (c & 31)))
}

fn in_word(byte: u8) -> bool {
    static IN_WORD: ByteSet = ByteSet::of(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    IN_WORD.has(byte)
}

/// The length of the leading bytes that `accepts`, which must take ASCII only.
fn run(text: &str, accepts: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|&byte| accepts(byte)).count()
}

fn short_run(text: &str, accepts: impl Fn(u8) -> bool) -> usize {
    run(&text[..text.floor_char_boundary(LONGEST_VALUE)], accepts)
}

/// The length of a token that its prefix gives away. `onwards` starts with `word`.
fn issued(word: &str, onwards: &str) -> Option<usize> {
    if word.len() >= 20 {
        let bare = word.trim_start_matches(['_', '-']);
        let has_prefix = |&(prefix, least): &(&str, usize)| {
            bare.strip_prefix(prefix).is_some_and(|tail| tail.len() >= least && has_long_piece(tail))
        };
        let amazon = (bare.starts_with("AKIA") || bare.starts_with("ASIA"))
            && bare.len() == 20
            && bare.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
        if amazon || ISSUED.iter().any(has_prefix) {
            return Some(word.len());
        }
    }
    if ISSUED_WITH_DOTS.iter().any(|prefix| onwards.starts_with(prefix)) {
        let in_token = |byte| in_word(byte) || byte == b'.';
        let start = &onwards[..short_run(onwards, in_token)];
        if start.len() >= 40 && (start.contains('.') || start.len() == LONGEST_VALUE) && has_long_piece(start) {
            return Some(onwards[..run(onwards, in_token)].trim_end_matches('.').len());
        }
    }
    // A Telegram bot's token is its number, a colon and 35 characters.
    let tail = onwards[word.len()..].strip_prefix(":AA").map(|tail| short_run(tail, in_word))?;
    (word.len() >= 8 && tail >= 30 && word.ends_with(|c: char| c.is_ascii_digit())).then_some(word.len() + 3 + tail)
}

/// Tells `sk-learn-pipeline-for-the-nightly-job` from a key.
fn has_long_piece(tail: &str) -> bool {
    let mixed = |piece: &str| {
        piece.bytes().any(|b| b.is_ascii_digit()) && piece.bytes().filter(u8::is_ascii_uppercase).count() >= 2
    };
    tail.split(['_', '-', '.']).any(|piece| piece.len() >= 16 || (piece.len() >= 8 && mixed(piece)))
}

/// The length of a PEM private key, to its closing line or as far as its data goes.
fn private_key(word: &str, onwards: &str) -> Option<usize> {
    if word != "-----BEGIN" {
        return None;
    }
    let end_of_label = |start: usize| {
        let end = start + short_run(&onwards[start..], |byte| byte.is_ascii_uppercase() || byte == b' ');
        end + run(&onwards[end..], |byte| byte == b'-')
    };
    let mut end = Some(end_of_label(word.len())).filter(|&end| onwards[..end].contains("PRIVATE KEY"))?;
    let header = end;
    let in_data = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\\:,-".contains(&byte);
    let (mut at, mut short_pieces) = (end, 0);
    while short_pieces < 8 {
        at += run(&onwards[at..], |byte| byte.is_ascii_whitespace() || byte == b'>');
        let piece = &onwards[at..at + run(&onwards[at..], in_data)];
        if let Some(closing) = piece.find("-----END") {
            return Some(end_of_label(at + closing + "-----END".len()));
        }
        at += piece.len();
        if piece.len() >= 24 { (end, short_pieces) = (at, 0) } else { short_pieces += 1 }
    }
    (end > header).then_some(end)
}

/// The password of `scheme://user:password@host`, within what follows the scheme.
fn in_address(rest: &str) -> Option<Range<usize>> {
    let authority = rest.strip_prefix("://")?;
    let authority = &authority[..short_run(authority, |byte| byte.is_ascii_graphic() && !b"/\"'`".contains(&byte))];
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let start = "://".len() + user.len() + 1;
    (!stands_in(password) && !password.contains(['[', ']'])).then_some(start..start + password.len())
}

fn webhook(onwards: &str, word_length: usize) -> Option<Range<usize>> {
    let prefix = WEBHOOKS.iter().find(|&prefix| onwards.starts_with(prefix))?;
    let length = short_run(&onwards[prefix.len()..], |byte| in_word(byte) || byte == b'/');
    let start = prefix.len() - word_length;
    (length >= 24).then_some(start..start + length)
}

/// The value of `API_KEY=value`, `"password": "value"`, `--token value`, `the password is value` or `Bearer value`.
fn named(word: &str, rest: &str) -> Option<Range<usize>> {
    let ends_with =
        |name: &&str| word.len().checked_sub(name.len()).is_some_and(|start| word[start..].eq_ignore_ascii_case(name));
    let is_password = PASSWORD_NAMES.items().iter().any(ends_with);
    let is_scheme = word.eq_ignore_ascii_case("bearer") || word == "Basic";
    if !is_password && !is_scheme && !KEY_NAMES.items().iter().any(ends_with) {
        return None;
    }
    let decoration = [' ', '\t', '"', '\'', '`', '*', '\\'];
    let after_name = rest.trim_start_matches(decoration);
    let sign = ["=>", ":=", "=", ":", "：", "is ", "was "].iter().find_map(|sign| after_name.strip_prefix(sign));
    let onwards = sign.unwrap_or(after_name).trim_start_matches(decoration);
    let start = rest.len() - onwards.len();
    let in_value = |byte: u8| byte.is_ascii_graphic() && !b"\"'`,;\\|".contains(&byte);
    let value = &onwards[..short_run(onwards, in_value)];
    let value = if is_password { value } else { value.split('&').next()? };
    let cut_short = value.len() == LONGEST_VALUE;
    let value = value.trim_end_matches(['.', ')', ']', '}', '*', ':']);
    if start == 0 || stands_in(value) {
        return None;
    }
    let is_secret = if is_password {
        let assigned = rest.starts_with('=');
        value.len() >= 6 && !value.contains(['(', '/']) && (assigned || looks_like_password(value))
    } else {
        looks_like_key(value, word.eq_ignore_ascii_case("key") || (sign.is_none() && !is_scheme))
    };
    is_secret.then(|| start..start + if cut_short { run(onwards, in_value) } else { value.len() })
}

/// A reference to a secret, or a gap left for one.
fn stands_in(value: &str) -> bool {
    let starts_with = |prefix: &str| value.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(prefix));
    value.is_empty()
        || value.starts_with(['$', '<', '{', '[', '%', '(', '*', '~', '/', '.'])
        || list!("placeholder-opening").items().iter().copied().any(starts_with)
        || list!("placeholder").items().iter().any(|word| value.eq_ignore_ascii_case(word))
        || (value.contains('_') && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_'))
}

fn looks_like_password(value: &str) -> bool {
    let is_date = value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') && value.contains('-');
    let inner = value.trim_end_matches(['!', '?']);
    !is_date && inner.bytes().any(|byte| byte.is_ascii_digit() || b"!@#$%^&*+".contains(&byte))
}

/// With `weakly_named`, as in `cache key 3f2a…`, a hash or a UUID is more likely than a credential.
fn looks_like_key(value: &str, weakly_named: bool) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let plain = value.bytes().all(|byte| in_word(byte) || b"+/=.".contains(&byte));
    let hexadecimal = value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let digit_then_letter = |pair: &[u8]| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic();
    let random = |piece: &str| piece.len() >= 12 && piece.as_bytes().windows(2).any(digit_then_letter);
    plain
        && value.len() >= 16
        && has(u8::is_ascii_alphabetic)
        && !(weakly_named && (hexadecimal || !has(u8::is_ascii_uppercase) || value.len() < 24))
        && (value.split(['_', '-', '.', '/']).any(random) || (hexadecimal && value.len() >= 32))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Put together at run time, so that scanners do not take this file for a leak.
    fn made_up(prefix: &str, length: usize) -> String {
        prefix.chars().chain("q7Zp2Lm9Xw4Rt8Vb".chars().cycle().take(length)).collect()
    }

    #[test]
    fn issued_tokens_are_masked_whole() {
        let jwt = [made_up("eyJ", 20), made_up("eyJ", 40), made_up("", 30)].join(".");
        let amazon = made_up("AKIA", 16).to_uppercase();
        let others = [made_up("sk-ant-api03-", 60), made_up("ghp_", 36), made_up("123456789:AA", 33)];
        for token in others.into_iter().chain([jwt, amazon]) {
            assert_eq!(
                mask(&format!("Deploy with `{token}`. Or {token}.")),
                "Deploy with `[REDACTED]`. Or [REDACTED]."
            );
        }
    }

    #[test]
    fn values_are_known_by_what_introduces_them() {
        let value = made_up("", 28);
        for shape in [
            "export BILLING_API_KEY=@@ first",
            "{\"client_secret\": \"@@\"}",
            "**Token:** `@@`",
            "-H 'Authorization: Bearer @@'",
            "postgres://app:@@@db.internal/main",
            "the staging password is @@.",
            "run --token @@ again",
            "https://hooks.slack.com/services/@@",
            "GET /v1?access_token=@@&page=2",
        ] {
            assert_eq!(mask(&shape.replacen("@@", &value, 1)), shape.replacen("@@", MASK, 1));
        }
    }

    #[test]
    fn a_private_key_goes_whole_closed_or_not() {
        let open = format!("-----BEGIN RSA {0} KEY-----\n{1}\n{1}", "PRIVATE", made_up("", 64));
        assert_eq!(mask(&format!("a\n{open}\nAb==\n-----END RSA PRIVATE KEY-----\nb")), "a\n[REDACTED]\nb");
        assert_eq!(mask(&format!("{open}\n\nThe rest stays.")), "[REDACTED]\n\nThe rest stays.");
    }

    #[test]
    fn prose_identifiers_and_hashes_are_left_alone() {
        for text in [
            "Reverted 9fceb02d0ae598e95dc970b74767f19372d61af8 on the sk-learn-pipeline-for-nightly-jobs branch.",
            "The token is refreshed hourly; password: required. Key: never retry a 400.",
            "cache key: 0a1b2c3d4e5f60718293a4b5c6d7e8f9, max_tokens=4096, token: $GITHUB_TOKEN",
            "Set api_key = os.environ['KEY'] and DB_PASSWORD=${DB_PASSWORD}; see https://user:password@host/",
            "secret: config/secrets/production2024.yaml, password rotated 2031-04-02, http://localhost:8080/a@b",
            "The task-scheduler-refactoring-notes say Basic authentication is off. パスワード：なし",
        ] {
            assert!(!contains(text), "{}", mask(text));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn any_text_is_scanned_and_both_answers_agree(
            text in "(token|password|sk-|eyJ|-----BEGIN PRIVATE KEY|-----END|://|:AA|[=:@ .\"é日]|[a-zA-Z0-9]{1,30}){0,30}"
        ) {
            prop_assert_eq!(contains(&text), mask(&text) != text);
        }
    }
}
