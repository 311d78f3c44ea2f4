use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn search(text: &str, query: &str, limit: usize) -> Vec<Found> {
    let Some(mut search) = Search::new(query, limit) else { return Vec::new() };
    search.read_from(0, text.as_bytes(), Place::default()).unwrap();
    search.finish()
}

fn texts(text: &str, query: &str) -> Vec<String> {
    search(text, query, 5).into_iter().map(|found| found.text).collect()
}

/// The best result's line, date and heading.
fn place(text: &str, query: &str) -> (usize, String, String) {
    let best = search(text, query, 1).remove(0);
    (best.line, best.date.map(|date| date.to_string()).unwrap_or_default(), best.heading)
}

#[test]
fn a_wrapped_bullet_and_a_fence_come_back_whole() {
    let text = "# T\r\n- The cache is\r\n  cold at dawn.\r\n- Other.\r\n\r\n```sh\r\n# warm\r\n\r\nrun\r\n```\r\n";
    assert_eq!(texts(text, "cold caches"), ["- The cache is\r\n  cold at dawn."]);
    assert_eq!(texts(text, "warm"), ["```sh\r\n# warm\r\n\r\nrun\r\n```"]);
}

#[test]
fn a_dated_heading_counts_where_a_pass_would_not_cut() {
    for text in [
        "## 2026-01-01 Auth\n- alpha\n\n  ## 2026-01-02 Billing\n- beta\n",
        "## 2026-01-01 Auth\n\n<details>\n## 2026-01-02 Billing\n- beta\n</details>\n",
        "## 2026-01-01 Auth\n<!-- oops\n\n## 2026-01-02 Billing\n- beta\n- gamma\n",
    ] {
        assert_eq!(place(text, "beta"), (5, "2026-01-02".to_owned(), "2026-01-02 Billing".to_owned()), "{text}");
    }
}

#[test]
fn terms_are_found_after_another_language_in_a_list_of_numbers_and_after_an_article() {
    let text = "## A\n- Locales: en de fr es\n## B\n- Fixed flaky retries\n- Ports 80,443\n- Nous utilisons l'IA.\n";
    for (query, line) in [("retry", 4), ("443", 5), ("80443", 5), ("IA", 6)] {
        assert_eq!(place(text, query).0, line, "{query}");
    }
}

#[test]
fn dates_come_from_headings_fields_parents_and_timestamp_lines() {
    let text = "## 2026-03-01 Import\n### Learnings\n- alpha\n## Mailer\n**Date:** 2026-03-02\n### Why\nbeta\n\
        ## Log\n- 2026-03-03:\n  - gamma\n- delta\n\n3:07 pm on 4 March, 2026\nepsilon\n§\nzeta\n";
    let wanted = [
        ("alpha", 3, "2026-03-01", "2026-03-01 Import > Learnings"),
        ("beta", 7, "2026-03-02", "Mailer > Why"),
        ("gamma", 10, "2026-03-03", "Log"),
        ("delta", 11, "", "Log"),
        ("epsilon", 14, "2026-03-04", "Log"),
        ("zeta", 16, "", "Log"),
    ];
    for (query, line, date, heading) in wanted {
        assert_eq!(place(text, query), (line, date.into(), heading.into()), "{query}");
    }
}

#[test]
fn a_heading_answers_for_what_is_under_it_or_for_itself() {
    let text = "## Drop the relay\n## Use one queue\n- Two were hard to drain.\n## Other\n- Nothing.\n";
    assert_eq!(texts(text, "relay"), ["## Drop the relay"]);
    assert_eq!(texts(text, "queue"), ["- Two were hard to drain."]);
}

#[test]
fn an_identifier_matches_whole_first_and_then_in_parts() {
    let text = "- The retry limit is high.\n- Set `topRetryLimit` to nine here.\n- Nothing else.\n";
    assert_eq!(texts(text, "top_retry_limit"), ["- Set `topRetryLimit` to nine here.", "- The retry limit is high."]);
    assert_eq!(texts(text, "top"), ["- Set `topRetryLimit` to nine here."]);
}

#[test]
fn unspaced_scripts_are_searched() {
    let text = "- 部署之前必须先备份数据库。\n- 今天修复了登录页面。\n- キャッシュの設定を変更した。\n- 배포는 금요일에 하지 않는다\n";
    for (query, line) in [("什么时候备份数据库？", 1), ("キャッシュはどうした", 3), ("배포", 4), ("登", 2)]
    {
        assert_eq!(place(text, query).0, line, "{query}");
    }
}

#[test]
fn accents_are_optional_and_each_entry_is_stemmed_in_its_own_language() {
    let text = "## A\n- Le re\u{301}sume\u{301} est pre\u{302}t.\n## B\n- The office is in Košice.\n\
        ## C\n- Die Häuser sind alt.\n## D\n- La configuración de los servidores.\n## E\n- Сервер перезапустили.\n\
        ## F\n- \u{1107}\u{1162}\u{1111}\u{1169}\n";
    let queries =
        [("résumé", 2), ("Kosice", 4), ("offices", 4), ("Haus", 6), ("configuraciones", 8), ("configuracion", 8)];
    for (query, line) in queries.into_iter().chain([("серверы", 10), ("배포", 12)]) {
        assert_eq!(place(text, query).0, line, "{query}");
    }
}

const TALK: &str = "\
## 2 May 2025
Baker: Hello, Pilot! Did you adopt anything from the shelter?
Pilot: Yes, a greyhound with one white ear, and she sleeps all day long.
Baker: Lovely. I bought a kayak so that I can get out on the lake.
Pilot: A kayak, Baker? Good for you, and I hope the weather holds.
## 9 August 2025
Baker: We had a picnic by the weir and the wasps ate most of it.
Pilot: What a shame, though that does sound like a fine afternoon.
Baker: It was, apart from the stings and the long walk home.
Pilot: Come round for supper soon and tell me all about it.
## 20 November 2025
Baker: We had a picnic in the van, since the rain would not stop.
";

#[test]
fn a_conversation_is_read_by_speaker_reply_and_date() {
    let wanted = [
        ("What did Pilot adopt from the shelter?", 3),
        ("Why did Baker buy a kayak?", 4),
        ("Where did Baker picnic in August?", 7),
        ("Where was the picnic on November 18, 2025?", 12),
    ];
    for (query, line) in wanted {
        assert_eq!(place(TALK, query).0, line, "{query}");
    }
}

#[test]
fn a_summary_bullet_gives_way_to_its_source_and_otherwise_stands() {
    let text = "## 🗜 Condensed history\n- 2026-03-01: [Relay]\n  * Drain the relay before a restart.\n  \
        - The relay has nine ports.\n\n> Older entries: grep the relay archive. <!-- memcondense:1 -->\n\n\
        ## 2026-03-01 Relay\n- It hung twice today. Drain the relay before a restart.\n";
    let mut found = texts(text, "relay restart");
    found.sort();
    assert_eq!(found, ["- It hung twice today. Drain the relay before a restart.", "- The relay has nine ports."]);
}

#[test]
fn an_early_answer_outlasts_any_number_of_weaker_ones() {
    let filler: String = (0..5 * SPARE).map(|number| format!("- The queue took job {number}.\n")).collect();
    let text = format!("- The queue stalls on Sundays.\n{filler}- Another queue stalls, as this longer line says.\n");
    let lines: Vec<usize> = search(&text, "queue stalls", 2).iter().map(|found| found.line).collect();
    assert_eq!(lines, [1, 5 * SPARE + 2]);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn results_are_verbatim_distinct_and_in_order(
        text in "(\n|\n|\r\n|## |- |  |```|§|A: |B: |\\(|\\[|\\]|<|> |\\? |。|é_|2026-03-01|🗜 |語|cat |dogs |row_count ){0,60}",
        query in "(cat |dog |語|é|rowCount |in March |2026-03-01 |A |when did |\\PC){1,5}",
    ) {
        let found = search(&text, &query, 50);
        for (index, one) in found.iter().enumerate() {
            let from_its_line: String = text.split_inclusive('\n').skip(one.line - 1).collect();
            prop_assert!(!one.text.is_empty() && from_its_line.trim_start().starts_with(&one.text), "{one:?}");
            prop_assert!(found[..index].iter().all(|other| other.text != one.text && other.score >= one.score));
        }
    }
}
