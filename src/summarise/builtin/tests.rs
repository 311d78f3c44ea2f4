use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::memory::summary::{Passage, Room, parse, render};
use crate::summarise::model::chunks::bare_brief;
use crate::text::date::Date;

fn brief<'a>(entries: &[&'a str], bytes: usize) -> Brief<'a> {
    let passage = |&text: &&'a str| {
        let title = text.lines().next().and_then(|line| line.strip_prefix("## ")).unwrap_or("");
        Passage { title, text, ..Passage::default() }
    };
    bare_brief(entries.iter().map(passage).collect(), bytes)
}

fn body(brief: &Brief) -> String {
    render(&summarise(brief, Vec::new()), brief.room.line_end)
}

/// The summary at every size, from next to nothing to ample.
fn bodies(entries: &[&str]) -> impl Iterator<Item = String> {
    (20..700).step_by(10).map(|bytes| body(&brief(entries, bytes)))
}

#[test]
fn a_lesson_comes_before_work_and_status_with_or_without_its_label() {
    let lesson = "The mail gateway silently rewrites bounce addresses on weekends";
    for label in ["**Learnings:**\n  - ", "Lesson: ", ""] {
        let entry = format!(
            "## Task 4\n- Added the export button to the invoice page and restyled the toolbar\n\
             - All 214 tests pass and the build is green\n- {label}{lesson}\n"
        );
        assert_eq!(body(&brief(&[&entry], 90))[2..], format!("[Task 4] {lesson}\n"));
    }
}

#[test]
fn room_is_left_unused_before_it_is_filled_with_routine() {
    let rule = "Never restart the ledger during an export, because open batches are lost.";
    let mut entries = vec!["- Checked the inbox\n- Ran the suite; all 214 tests pass\n- Updated the changelog"; 20];
    entries.push(rule);
    assert_eq!(body(&brief(&entries, 5000)), format!("* {rule}\n"));
}

#[test]
fn every_fact_stands_under_its_title_and_the_headings_between() {
    let entry = "## 2026-03-01 10:15 - Depot move\n- Never unplug the scanner, because it forgets its pairing.\n\
                 ### Label printer\n- Always feed the roll from below, or else it silently jams.\n\
                 | Port | Trap |\n|---|---|\n| 9100 | must stay closed because it accepts any job |\n";
    let expected = "- [Depot move]\n  * Never unplug the scanner, because it forgets its pairing.\n  - [Label printer]\n\
                    \x20   * Always feed the roll from below, or else it silently jams.\n\
                    \x20   * [Port | Trap] 9100 | must stay closed because it accepts any job\n";
    assert_eq!(body(&brief(&[entry], 900)).replace("* ", "- "), expected.replace("* ", "- "));
}

#[test]
fn a_part_with_a_date_of_its_own_does_not_take_its_entrys() {
    let entry = "## 2026-03-01 Depot move\n- Never unplug the scanner, because it forgets its pairing.\n\
                 ### 2026-03-09 Printer\n- Always feed the roll from below, or else it silently jams.\n";
    let mut brief = brief(&[entry], 900);
    brief.passages[0].date = Some(Date { year: 2026, month: 3, day: 1 });
    let days: Vec<_> = parse(&body(&brief)).iter().map(|bullet| bullet.date.map(|date| date.day)).collect();
    assert_eq!(days, [Some(1), Some(9)]);
}

#[test]
fn a_hosts_measures_go_and_its_scope_stays_with_each_fact() {
    let [first, second] = [
        "Never refund an order twice, because the bank does not notice.",
        "Coupons must always be checked on the server instead of in the browser.",
    ];
    let entry = format!("- {first} {second} [score=0.8 recalls=3] <!-- trigger: refund --> <!-- project: shop -->\n");
    let texts: Vec<_> = parse(&body(&brief(&[&entry], 900))).into_iter().map(|bullet| bullet.text).collect();
    assert_eq!(texts, [first, second].map(|fact| format!("{fact} <!-- trigger: refund --> <!-- project: shop -->")));
}

#[test]
fn a_list_keeps_the_words_that_turn_it_around() {
    for lead_in in ["Never do any of these:", "**Rejected:**", "### What not to do", "以下は禁止："] {
        let entry =
            format!("## Billing\n{lead_in}\n- Store card numbers in the `audit_log` table of the billing database\n");
        let wanted = lead_in.trim_matches(['*', '#', ' ', ':', '：']);
        assert!(bodies(&[&entry]).any(|body| body.contains("Store card")), "{lead_in}");
        assert!(bodies(&[&entry]).all(|body| !body.contains("Store card") || body.contains(wanted)), "{lead_in}");
    }
}

#[test]
fn a_sentence_that_points_back_is_never_alone() {
    let entry =
        "The importer opens a connection for each row. This must never run against `billing_db`, because it locks.";
    assert!(bodies(&[entry]).any(|body| body.contains("This must")));
    assert!(bodies(&[entry]).all(|body| !body.contains("This must") || body.contains(entry)));
}

#[test]
fn a_correction_replaces_its_claim_wherever_each_stands() {
    let claim = "Always set `BATCH_ROWS` to 900 because the warehouse loader accepts 1000 rows.";
    let correction = "Correction: `BATCH_ROWS` must be 200, not 900.";
    let later_pass = Brief { earlier: parse(&format!("* {claim}")), ..brief(&[correction], 500) };
    for summary in [body(&brief(&[claim, correction], 500)), body(&later_pass)] {
        assert!(summary.contains(correction) && !summary.contains("accepts"), "{summary}");
    }
    assert_eq!(body(&Brief { kept: vec![correction], ..brief(&[claim], 500) }), "");
}

#[test]
fn a_correction_finds_its_claim_under_another_title() {
    let entries = [
        "## Loader tuning\n- Set `BATCH_ROWS` to 900\n",
        "## Outage review\n- That was wrong: `BATCH_ROWS` is 200, not 900\n",
    ];
    let summary = body(&brief(&entries, 500));
    assert!(summary.contains("is 200") && !summary.contains("to 900"), "{summary}");
}

#[test]
fn a_reversed_decision_takes_its_reasons_with_it() {
    let first = "## Reports render on the server, not in the browser\n\
                 **Decision:** Reports render on the server, not in the browser\n\
                 **Why:** Old tablets in the warehouse cannot run the `chart_kit` bundle at a usable speed for the staff.\n";
    let second = "## Reports render in the browser, not on the server\n\
                  **Decision:** Reports render in the browser, not on the server\n";
    assert_eq!(body(&brief(&[first, second], 900)), "* Reports render in the browser, not on the server\n");
}

#[test]
fn a_decision_is_never_kept_without_its_rival() {
    let entries = [
        "**Decision:** Background jobs are queued in Postgres.",
        "Switched background jobs to be queued in Redis after the long outage of the spring sale.",
    ];
    assert!(bodies(&entries).any(|body| body.contains("Postgres")));
    assert!(bodies(&entries).all(|body| !body.contains("Postgres") || body.contains("Redis")));
    // Alone, the decision fits where its rival does not.
    assert_eq!([&entries[..1], &entries].map(|some| body(&brief(some, 60)).contains("Postgres")), [true, false]);
}

#[test]
fn a_reversal_is_not_taken_for_a_repeat() {
    for (rule, reversal) in [
        ("Run the schema migration before the billing deploy.", "Run the schema migration after the billing deploy."),
        ("Keep the query cache on for the billing replica.", "Keep the query cache off for the billing replica."),
        ("We have rotated the gateway certificates.", "We haven't rotated the gateway certificates."),
        ("迁移脚本在生产环境可以回滚。", "迁移脚本在生产环境不可以回滚。"),
    ] {
        let entries = [&format!("**Decision:** {rule}"), reversal];
        assert!(body(&brief(&entries, 500)).contains(reversal), "{reversal}");
        assert!(bodies(&entries).all(|body| !body.contains(rule) || body.contains(reversal)), "{reversal}");
    }
}

#[test]
fn a_withdrawn_entry_and_struck_words_are_left_out() {
    let entries = [
        "**Status:** Superseded\n**Decision:** Invoices are numbered by branch.",
        "~~Ship on Fridays.~~ Releases must never leave after Monday morning.",
    ];
    assert_eq!(body(&brief(&entries, 500)), "* Releases must never leave after Monday morning.\n");
}

#[test]
fn a_repeat_is_said_once() {
    let repeated = "The `label_printer` silently jams on humid days in the north dock.";
    let other = "The `door_sensor` must not be trusted on frosty days in the south yard.";
    assert_eq!(body(&brief(&[repeated, repeated, other], 500)).lines().count(), 2);
}

#[test]
fn rules_from_one_template_are_all_kept() {
    let rule = |n| format!("Parcel locker {n} must only be opened with key {}, because it jams otherwise.", n + 40);
    let entries: Vec<String> = (1..=20).map(rule).collect();
    let entries: Vec<&str> = entries.iter().map(String::as_str).collect();
    assert_eq!(body(&brief(&entries, 5000)).lines().count(), 20);
}

#[test]
fn what_stays_in_the_file_is_not_repeated() {
    let rule = "Deploys must wait for the nightly backup to finish.";
    assert_eq!(body(&Brief { kept: vec![rule], ..brief(&[rule], 500) }), "");
}

#[test]
fn talk_gives_its_facts_with_their_speakers_and_dates() {
    let text = "Baker: Hey, so good to see you! How have you been?\n\
                Nurse: Great, thanks! I adopted a greyhound from a shelter in Porto last week.\n\
                Baker: Wow, that sounds amazing! You always find such lovely animals. Is the garden big enough?\n\
                [4] Baker: My sister opened a pottery studio two years ago.\n";
    let mut talk = brief(&[text], 160);
    talk.passages[0].date = Some(Date { year: 2025, month: 5, day: 8 });
    let expected = "- 2025-05-08:\n  * Nurse: I adopted a greyhound from a shelter in Porto last week.\n\
                    \x20 * Baker: My sister opened a pottery studio two years ago.\n";
    assert_eq!(body(&talk), expected);
}

#[test]
fn chinese_and_japanese_lessons_come_before_status() {
    let chinese = "今天完成了页面调整，测试全部通过。升级数据库之前必须先备份，否则旧订单会丢失。代码已提交。";
    assert_eq!(body(&brief(&[chinese], 75)), "* 升级数据库之前必须先备份，否则旧订单会丢失。\n");
    let japanese = "画面の調整が完了し、テストも成功した。\n**学び:** 請求書の番号は支店ごとに採番される。\n";
    assert_eq!(&body(&brief(&[japanese], 70))[2..], "請求書の番号は支店ごとに採番される。\n");
}

#[test]
fn secrets_and_stray_bytes_are_never_chosen() {
    let token = ["ghp", "_", "k3Jd8sLq0Zx7Vb2Nm5Tg9Hy4Rf6Ec1Wu8Ia2"].concat();
    let entry = format!(
        "## Keys\n### {token} rotation\n- Always deploy with the token {token} from the vault.\n- It must never be logged.\n### Vault\n\
         - The caf\u{1a} menu must never be cached by the proxy.\n\n-----BEGIN PRIVATE KEY-----\nMIIEvQ/IBADAN+Bgkqhk/iG9w0B+AQEFAA\n\
         -----END PRIVATE KEY-----\n\nThe vault must be unsealed by two keepers after each restart of the cluster."
    );
    let brief = brief(&[&entry], 2000);
    assert_eq!(
        body(&brief),
        "* [Keys › Vault] The vault must be unsealed by two keepers after each restart of the cluster.\n"
    );
    assert!(topics(&brief.passages, &[]).iter().all(|topic| !token.contains(topic.as_str())));
}

#[test]
fn a_models_bullets_come_first_and_are_not_said_again() {
    let entries = [
        "**Lesson:** The scanner must be calibrated before each night shift.",
        "**Lesson:** Pallets over two metres block the sprinkler heads.",
    ];
    let given = Bullet { text: "Calibrate the scanner before each night shift.".into(), ..Bullet::default() };
    let texts: Vec<_> =
        summarise(&brief(&entries, 500), vec![given.clone()]).into_iter().map(|bullet| bullet.text).collect();
    assert_eq!(texts, [&given.text, "Pallets over two metres block the sprinkler heads."]);
}

#[test]
fn where_lines_are_short_an_entrys_facts_share_one() {
    let entry =
        "- The scanner must be calibrated before each night shift\n- Pallets must never block the sprinkler heads";
    let mut brief = brief(&[entry], 500);
    brief.room.lines = Some(1);
    assert!(body(&brief).contains("night shift · Pallets"));
}

#[test]
fn topics_name_what_recurs_and_keep_earlier_ones() {
    let parts = ["invoice", "invoice", "invoice", "scanner", "scanner", "pallet"];
    let entries = parts.map(|part| format!("## Fixed the {part}\nRan the checklist.\n"));
    let brief = brief(&entries.each_ref().map(String::as_str), 0);
    assert_eq!(topics(&brief.passages, &["payroll"])[..2], ["payroll", "scanner"]);
    assert!(topics(&brief.passages, &[])[..3].contains(&"invoice".to_owned()));
}

fn markdown() -> impl Strategy<Value = String> {
    "(\n|\n\n|\n- |\n  - |\n## |\n\\| a \\| b \\|\n|\n```\n|\\*\\*Lesson:\\*\\* |Rejected:|Nurse: |2026-03-01|10:15|\\. |; |: | \
     |`|\\*\\*|~~|<!--|\\[|\\]\\(|\\(|\\)|\"|This |She |must not |row_count |the queue drains |cache is stale |40 |é|’|。|；|必须备份|\u{1a}){0,60}"
}

/// A rule whose marks and numbers a careless reader would take for markup, stamps or list items.
fn rule() -> impl Strategy<Value = String> {
    let opening =
        "(80:443 Proxies|16:10 Screens|npm|-1|--force|\\*\\*kwargs|__init__|the|C#|3\\.11|~/bin|\\[core\\] keys)";
    let middle = "( 2\\*\\*32| \\*\\*opts| src/\\*\\*/\\*\\.rs| a\\*b| ~5| x~~y| `a \\*\\* b`| \\(step 9\\)| Vec<T>| a\\[i\\]| \
                  f\\(\\*\\*a\\)| \\[n=2 k=3\\]| install instructions| é| e\\.g\\. this){1,4}";
    (opening, middle).prop_map(|(opening, middle)| {
        format!("{opening} must never be used with{middle} in production, because the build silently breaks.")
    })
}

fn is_in_order(said: &str, source: &str) -> bool {
    let mut source = source.chars();
    said.chars().filter(|c| !c.is_whitespace()).all(|wanted| source.any(|c| c == wanted))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_fact_comes_out_as_it_was_written_however_it_is_labelled_and_wrapped(
        rule in rule(),
        label in "(|Lesson: |\\*\\*Note:\\*\\* |\\*\\*Gotcha\\*\\*: |\\[x\\] |2026-03-01: )",
        is_bold in any::<bool>(),
        wrapped_at in 0..30usize,
    ) {
        let mut written = if is_bold { rule.replace("never", "**never**") } else { rule.clone() };
        if let Some((at, _)) = written.match_indices(' ').filter(|&(at, _)| at > 50).nth(wrapped_at) {
            written.replace_range(at..=at, "\n  ");
        }
        let bullets = parse(&body(&brief(&[&format!("## Kiln\n- {label}{written}\n")], 900)));
        let said: Vec<_> = bullets.iter().map(|bullet| (bullet.subject.as_str(), bullet.text.as_str())).collect();
        prop_assert_eq!(said, [("Kiln", rule.as_str())]);
    }

    #[test]
    fn whatever_a_bullet_says_is_its_sources_characters_in_order(entry in markdown()) {
        for bullet in summarise(&brief(&[&entry], 5000), Vec::new()) {
            prop_assert!(is_in_order(&bullet.text.replace(" ·", ""), &entry), "{:?}", bullet.text);
        }
    }

    #[test]
    fn reading_in_two_parts_gives_what_reading_whole_does(
        entries in prop::collection::vec(markdown(), 2..6),
        half in 0..3usize,
    ) {
        let entries: Vec<&str> = entries.iter().map(String::as_str).collect();
        let brief = brief(&entries, 900);
        let read = |half| {
            let scored = Scored::split_at(half, &[], &brief.passages, &[], &["- The queue drains at 40."]);
            let sentences = Vec::from_iter(scored.sentences().map(|it| (it.passage, it.text.to_owned(), it.chance)));
            (sentences, render(&scored.best(brief.room, || brief.redactor(None)), "\n"))
        };
        prop_assert_eq!(read(Some(half)), read(None));
    }

    #[test]
    fn any_text_gives_a_summary_that_fits_and_survives_a_later_pass(
        entries in prop::collection::vec(markdown(), 0..5),
        bytes in 0..900usize,
        lines in prop::option::of(0..6usize),
    ) {
        let entries: Vec<&str> = entries.iter().map(String::as_str).collect();
        let mut first = brief(&entries, bytes);
        first.room = Room { bytes, lines, line_end: "\r\n" };
        let summary = body(&first);
        let has_stray = summary.contains('\u{1a}');
        prop_assert!(first.room.holds(&summary) && !has_stray);
        prop_assert_eq!(&render(&parse(&summary), "\r\n"), &summary);
        topics(&first.passages, &[]);

        let earlier = parse(&summary);
        for bullet in summarise(&Brief { earlier: earlier.clone(), ..brief(&[], bytes / 2) }, Vec::new()) {
            prop_assert!(earlier.iter().any(|old| (&old.text, &old.subject, old.date) == (&bullet.text, &bullet.subject, bullet.date)));
        }
    }
}
