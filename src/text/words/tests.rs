use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use unicode_normalization::UnicodeNormalization;

use super::*;

#[test]
fn every_file_of_lists_parses() {
    let english: Vec<&str> = lists::parse(lists::FILES[0].1).map(|(name, _)| name).collect();
    for &(code, file) in lists::FILES {
        let content = |text: &'static str| text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let (mut names, mut lines) = (Vec::new(), 0);
        for (name, text) in lists::parse(file) {
            assert!(english.contains(&name) && !names.contains(&name), "{code}: [{name}] is unknown or repeated");
            assert!(text.starts_with('\n') && content(text).next().is_some(), "{code}: [{name}] has no lines");
            for line in content(text) {
                let [first, second] = sides(line).map(|side| side.collect::<Vec<_>>().join(", "));
                let written = if second.is_empty() { first } else { format!("{first} / {second}") };
                assert!(written == line && composed(line) == line && !line.contains(['[', '#']), "{code}: {line}");
                lines += 1;
            }
            names.push(name);
        }
        assert_eq!(content(file).count(), names.len() + lines, "{code} has a line outside any list");
    }
}

#[test]
fn a_list_is_searched_by_whole_words() {
    let list = list!("standing-request");
    assert!(["Don’t push.", "so, from now on", "请始终备份", "항상은"].iter().all(|text| list.occurs_in(text)));
    assert!(!["The keeper", "keep_alive", "commonly"].iter().any(|text| list.occurs_in(text)));
    assert_eq!(["Unless it", "Exceptional"].map(|text| list!("qualifier").opens(text)), [true, false]);
}

#[test]
fn sentences_end_where_a_reader_would_stop() {
    let whole = [
        "Dr. Vet uses v1.2, e.g. Friday (see `a. B`).",
        "She said \"Stop. Now.\"",
        "Retry twice. Unless it is a write.",
        "row_count is cached!",
        "先备份。",
        "再升级",
    ];
    assert_eq!(sentences(&whole.join(" ")).collect::<Vec<_>>(), whole);
    assert_eq!(["One. Ask Dr. Vet to", "Ask Dr. Vet to", "Ask"].map(last_break), [Some(5), Some(12), None]);
}

#[test]
fn identifiers_are_whole_and_split_and_unspaced_text_is_paired() {
    let mut found = Vec::new();
    scan_with_parts("`parseHTTPReply_v2` _v1_ 1.25, 1,200 3,4 DON'T l'agent 用Rust备份", |word| {
        found.push(word.text)
    });
    let wanted = "parseHTTPReply_v2 parse HTTP Reply v2 v1 1.25 1,200 1 200 3 4 DON'T l agent 用 Rust 备 备份 份";
    assert_eq!(found.join(" "), wanted);
}

#[test]
fn forms_of_a_word_share_a_stem_in_the_language_of_their_text() {
    for (text, forms) in [
        ("It is in the way", "Bought buying,children child’s,Cafés cafe,rowCount ROW_COUNT,Łódź ｌｏｄｚ"),
        ("It is in the way", "серверы сервера,αρχεία αρχείων"),
        ("Die Sicherung ist fertig", "Häuser Haus,Straße Strassen"),
        ("Le serveur est dans la cave", "déployées déployer"),
        ("El servidor está en la nube", "configuración configuraciones"),
        ("O servidor está na nuvem com os dados", "atualizado atualizar"),
    ] {
        let language = Language::of(text).unwrap();
        for pair in forms.split(',') {
            let (one, other) = pair.split_once(' ').unwrap();
            assert_eq!(language.stem(one), language.stem(other), "{pair}");
        }
    }
    assert_eq!(Language::default().stem("1,200"), "1200");
    assert_eq!(Language::of("cd /usr/bin/de; ls -la -o os.com"), None);
}

fn conflict_of(one: &str, other: &str) -> Option<Conflict> {
    let mut vocabulary = Vocabulary::new(Language::default(), None);
    let [one, other] = [one, other].map(|text| tokens(text, &mut vocabulary));
    conflict(&one, &[&other], &[&other])
}

#[test]
fn negations_and_opposites_conflict_and_a_paraphrase_does_not() {
    for (one, other, expected) in [
        ("Drain the queue before a restart.", "Drain the queue after a restart.", Some(Conflict::Opposite)),
        ("The proxy caches replies.", "The proxy DOESN'T cache replies.", Some(Conflict::Denial)),
        ("The proxy is used.", "The proxy is not used.", Some(Conflict::Denial)),
        ("Indent with tabs, not spaces.", "Indent with spaces, not tabs.", Some(Conflict::Swap)),
        ("Never call the parser.", "Calling the parser is slow.", None),
        ("It parses not only tables.", "It parses tables.", None),
    ] {
        assert_eq!([conflict_of(one, other), conflict_of(other, one)], [expected; 2], "{other}");
    }
}

fn prose() -> impl Strategy<Value = String> {
    "(not |before |after |The |cache |rowCount|e\\.g|1,200|é|ế|İ|ß|が|배포|不能|ない|。|；|\\. |\n|[ _'’`(\"),.;?-]|[a-zA-Z0-9]|\\PC){0,40}"
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn sentences_are_the_whole_text_and_cut_no_word(text in prose(), times in 1..8usize) {
        let text = text.repeat(times);
        prop_assert_eq!(&sentence_spans(&text).collect::<String>(), &text);
        let in_sentences: Vec<&str> = sentences(&text).flat_map(scan).map(|word| word.text).collect();
        prop_assert_eq!(in_sentences, scan(&text).map(|word| word.text).collect::<Vec<_>>());
    }

    #[test]
    fn words_are_in_order_and_leave_out_no_letter(text in prose()) {
        let mut end = 0;
        for word in scan(&text) {
            prop_assert!(!text[end..word.start].contains(char::is_alphanumeric));
            prop_assert_eq!(&text[word.start..word.end()], word.text);
            let parts: String = word.parts().map(|part| part.text).collect();
            prop_assert_eq!(parts.replace('_', ""), word.text.replace('_', ""));
            end = word.end();
        }
        prop_assert!(!text[end..].contains(char::is_alphanumeric));
    }

    #[test]
    fn case_and_normal_form_change_no_stem_in_any_language(
        word in "[a-zäçéêñõšțű]{1,14}|[а-яё]{1,12}|[α-ωάέήίόύώ]{1,12}|[ء-ي]{1,9}|[அஇகடதநனபமரலளாிுை்]{1,9}",
        text in prop::sample::select(list!("stop").lines().map(|line| line.1.replace(',', "")).collect::<Vec<_>>()),
    ) {
        let language = Language::of(&text).unwrap_or_default();
        let capitalised: String = word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
        prop_assert_eq!(language.stem(&capitalised.nfd().collect::<String>()), language.stem(&word));
    }

    #[test]
    fn the_shortcut_past_the_english_stemmer_changes_nothing(
        word in "zorbat[a-z]{0,2}(|ator|ism|ful|ement|ation|ic|al|ant|ll|ed|ing|li|er|ness)",
    ) {
        let stemmer = rust_stemmers::Stemmer::create(rust_stemmers::Algorithm::English);
        prop_assert_eq!(Language::default().stem(&word), stemmer.stem(&word));
    }

    #[test]
    fn a_text_has_the_same_terms_in_any_normal_form(text in prose()) {
        let mut vocabulary = Vocabulary::new(Language::default(), None);
        let [one, other] = [text.nfc().collect(), text.nfd().collect()].map(|text: String| tokens(&text, &mut vocabulary));
        prop_assert!(terms(&one).eq(terms(&other)));
    }

    #[test]
    fn no_text_conflicts_with_itself(text in prose()) {
        prop_assert_eq!(conflict_of(&text, &text), None);
    }
}
