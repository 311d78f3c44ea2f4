//! Finding credentials in text, so that they are neither sent to a model nor copied into a summary.
//!
//! One quick scan: the built-in engine asks about every sentence it picks. A secret is known by
//! its issuer's prefix or by what introduces it, never by looking random, since hashes and identifiers do too.

mod issued;
mod named;
mod runs;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use issued::{private_key, token, webhook};
use named::{KEY_NAMES, PASSWORD_NAMES, in_address, is_word, value_after};
use runs::in_word;

/// What stands in for a secret.
pub const MASK: &str = "[REDACTED]";

/// A shorter value could be a word that other sentences need.
const SHORTEST_DISTINCTIVE: usize = 8;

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
    spans(text).map(|secret| &text[secret])
}

/// Those that are a secret wherever else they stand, as a common word or the name in `Password: Bitwarden` is not.
pub fn distinctive(text: &str) -> impl Iterator<Item = &str> {
    spans(text).filter_map(|span| {
        let (is_bare, value) = (text[..span.start].ends_with(char::is_whitespace), &text[span]);
        let is_like_a_name = value.starts_with(char::is_uppercase)
            && value.chars().all(char::is_alphabetic)
            && value.matches(char::is_uppercase).count() <= 2;
        (value.len() >= SHORTEST_DISTINCTIVE && !(is_word(value) || is_bare && is_like_a_name)).then_some(value)
    })
}

pub(super) fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    std::iter::successors(find(text, 0), |last| find(text, last.end))
}

fn find(text: &str, mut at: usize) -> Option<Range<usize>> {
    loop {
        let end;
        (at, end) = next_unusual_word(text.as_bytes(), at)?;
        let (word, rest) = (&text[at..end], &text[end..]);
        if let Some(length) = token(word, &text[at..]).or_else(|| private_key(word, &text[at..])) {
            return Some(at..at + length);
        }
        let introduced = in_address(rest)
            .or_else(|| webhook(&text[at..], word.len()))
            .or_else(|| value_after(&text[..at], word, rest));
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
    let may_go_on = matches!(rest, [b':' | b'.' | b'/' | b'+' | b'~', b'!'..=u8::MAX, ..]);
    word.len() < 20 && !may_go_on && ending(word).is_none_or(|(row, bit)| NAME_ENDINGS[row] & bit == 0)
}

/// The last three letters, in either case, as a row and a bit.
fn ending(word: &[u8]) -> Option<(usize, u32)> {
    word.last_chunk().map(|&[a, b, c]| (usize::from(a & 31) << 5 | usize::from(b & 31), 1 << (c & 31)))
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
        let with_marks = [made_up("glc_a+b/", 40), made_up("sha256~", 43), made_up("dp.pt.", 43)];
        for token in others.into_iter().chain(with_marks).chain([jwt, amazon]) {
            assert_eq!(
                mask(&format!("Deploy with `{token}`. Or {token}.")),
                "Deploy with `[REDACTED]`. Or [REDACTED]."
            );
        }
    }

    #[test]
    fn short_tokens_and_those_with_marks_are_masked() {
        let short = ["gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "sb_secret_", "dckr_pat_"]
            .map(|prefix| made_up(prefix, 22));
        for token in short.into_iter().chain(["r8_a-", "hf_a_"].map(|prefix| made_up(prefix, 30))) {
            assert_eq!(mask(&format!("Use {token} here")), "Use [REDACTED] here", "{token}");
        }
    }

    #[test]
    fn a_bare_name_is_not_a_secret_elsewhere() {
        let text = "The secret: Vaultwarden holds it.\nPassword: Bitwarden\npassword: `Quokkajam`\npassword: quokkatea";
        assert_eq!(distinctive(text).collect::<Vec<_>>(), ["Quokkajam", "quokkatea"]);
    }

    #[test]
    fn every_prefix_in_the_table_is_reached() {
        for line in include_str!("../../../config/token-prefixes.txt").lines().filter(|line| !line.starts_with('#')) {
            let [prefix, least, ..] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
            assert_eq!(mask(&format!("Use {}.", made_up(prefix, least.parse().unwrap()))), "Use [REDACTED].", "{line}");
        }
    }

    #[test]
    fn letters_alone_are_a_secret_when_introduced_as_one() {
        for marked in [
            "Log in with password: «gooseberryteapot» every time.",
            "The wifi password is «swordfish», as before.",
            "The password for the `ops` account is «quokkajam».",
            "API key for staging: «gooseberryteapot»",
            "secret_key = «qZpL/mXwRt+VbKdH/nBsWcyJf»",
            "**Password:** «sunshine»",
            "The admin password was `«monkey»` until May.",
            "DB_PASSWORD=«admin» make seed",
            "psql --password «quokkajam» next",
            "sign in as ops with password «gooseberryteapot» first",
            "password: «BlueElephant»",
            "Set the password to «Hunter2031x» before it is used",
            "Reset the password for staging to «Hunter2031x».",
            "The password is now «quokkajam»",
            "The password was changed to «Hunter2031x».",
            "**Password** (staging): «Hunter2031x»",
            "API key (prod): «a7Zp2Lm9Xw4Rt8Vb»",
            "token for ci: «a7Zp2Lm9Xw4Rt8Vb»",
            "Password - «Hunter2031x»",
            "| Password | «quokkajam» |",
            "The password is “«sunshine»”",
            "Password for staging: «sunshine»",
            "password: «superSecret»",
            "password: «quokka.jam»",
            "password: «Zx9/qT4mmK»",
            "passphrase: «correct horse battery-staple». Next",
            "password: \"«blue horse battery, staple77»\"",
            "password = \"«correct horse battery staple»\"",
            "Passphrase: «correct horse battery staple».",
            "the passphrase is «correct-horse-battery»",
            "The API key is «gooseberryteapot».",
            "export MAPS_API_KEY=«changeling» first",
            "{\"clientSecret\": \"«quokkajam»\"}",
            "apiKey: «ab12cd34ef»",
            "token: «qZpLmXwRtVbKdHnB»",
            "key: «gooseberryquokkateapot»",
            "Authorization: Bearer «gooseberryquokkateapot»",
        ] {
            let (before, after) = (marked.split_once('«').unwrap().0, marked.split_once('»').unwrap().1);
            assert_eq!(mask(&marked.replace(['«', '»'], "")), format!("{before}{MASK}{after}"));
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
            "The password is required. The password was rehashed, and a password is case-sensitive or unguessable.",
            "Password: stored in the vault. Password: see the runbook. Password: hashed. Passphrase: ask the team lead.",
            "password: string; password = None; password: hashedPassword, password: user.password, apiKey: config.apiKey",
            "The `password` field, the password `input`, --password instead, password: \"Password is too short\"",
            "The API key is missing. API key: optional. The secret is consistency. Client(api_key=api_key)",
            "Key: idempotency. The key is reproducibility. sort_key=createdAt, cache key: userProfileSettings",
            "The password for the replica is stored in the vault. Secret of the day: patience. Password to use: see below",
            "The API key is OpenRouter's. Set the password to expire. The password is now required.",
            "| User | Password | Notes |\necho $password | sha256sum\npassword: secrets.yaml\npassword: vault/prod/db2",
            "Kein Key konfiguriert. Use password authentication. ext_modules/native/someVeryLongIdentifierName.py is built first.",
        ] {
            assert!(!contains(text), "{}", mask(text));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn any_text_is_scanned_and_both_answers_agree(
            text in "(token|password|passphrase|api key| for | is | to |set | - | [(|)“”]|sk-|glc_|eyJ|-----BEGIN PRIVATE KEY|-----END|://|:AA|[=:@ .\"é日]|[a-zA-Z0-9]{1,30}){0,30}"
        ) {
            prop_assert_eq!(contains(&text), mask(&text) != text);
        }
    }
}
