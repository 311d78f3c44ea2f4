//! What holds for any conversation, in every format, through the library call.

use memcondense::transcript::{self, Format, Options, Trim};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::transcript_budgets::{follow, image};
use crate::transcript_fixtures::*;
use crate::transcript_keeping::{Event, call, error, refusal, says, user, written};

const HARMFUL: &[u8] = b"\"\\[]{},:\n0u\xff\xf0";

fn text(most_words: usize) -> impl Strategy<Value = String> {
    let words = prop::sample::select(
        &["queue ", "drains ", "é😀", "\"q\" ", "\\", "\n", "日本語", "never ", "]}, ", "42. "][..],
    );
    prop::collection::vec(words, 1..most_words).prop_map(|words| words.concat())
}

fn conversation() -> impl Strategy<Value = Vec<Step>> {
    let reply = (any::<bool>(), text(20), prop::collection::vec(text(150), 0..3));
    let step = prop_oneof![
        1 => text(20).prop_map(Step::User),
        4 => reply.prop_map(|(thinks, text, outputs)| Step::Reply { thinks, text, outputs }),
    ];
    prop::collection::vec(step, 0..16).prop_map(|steps| [vec![Step::User(GOAL.to_owned())], steps].concat())
}

/// Calls of every kind that is treated specially, after a refusal.
fn events(format: Format) -> impl Strategy<Value = Vec<Event>> {
    let event = (0..10_usize, text(150), 0..2_usize).prop_map(move |(kind, text, file)| {
        let file = json!({"file_path": format!("{file}.txt")});
        match kind {
            0 => user(&text),
            1 => says(&text),
            2 => error("sh", file, &format!("Error: {text}")),
            3 => call("Read", file, text),
            4 => call("Read", file, "File unchanged since last read."),
            5 => call("load_skill", file, text),
            6 => call("TodoWrite", json!({"todos": [{"content": text}]}), "ok"),
            7 => call("Write", json!({"content": text}), "ok"),
            8 if format != Format::Gemini => {
                call("shot", file, json!([{"type": "text", "text": text}, image(format, 0)]))
            }
            _ => call("sh", file, text),
        }
    });
    prop::collection::vec(event, 0..16).prop_map(|events| [vec![error("sh", json!({}), &refusal())], events].concat())
}

fn settings() -> impl Strategy<Value = Options> {
    let budget =
        prop::option::of((100..2500_usize, prop::sample::select(&["tokens", "tokens", "0 bytes", "0 chars"][..])));
    let keep = prop_oneof![2 => 0..900_usize, 1 => Just(Options::default().keep_tokens)];
    (any::<bool>(), 0..900_usize, 0..600_usize, budget, keep, any::<bool>()).prop_map(
        |(trims, protect, least, budget, keep, strips)| {
            let mut trim = Trim::default();
            (trim.over, trim.head, trim.tail) = (300, 101, 33);
            options(|options| {
                options.trim = trims.then_some(trim);
                options.budget = budget.map(|(amount, unit)| format!("{amount}{unit}").parse().unwrap());
                (options.protect_tokens, options.min_recovered, options.keep_tokens) = (protect, least, keep);
                options.strip_thinking = strips;
            })
        },
    )
}

fn format() -> impl Strategy<Value = Format> {
    prop::sample::select(&FORMATS[..])
}

fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn pairing_holds_and_a_second_run_changes_nothing(
        format in format(), steps in conversation(), options in settings(),
    ) {
        let (once, report) = shrink(&write(format, &steps), &options);
        prop_assert!(!report.refused || format == Format::Anthropic, "{:?}", report.detail);
        let messages = loaded(format, &once);
        prop_assert!(unpaired(&messages).is_empty());
        let (twice, again) = shrink(&once, &options);
        prop_assert_eq!(again.old_tokens, report.new_tokens);
        prop_assert_eq!(twice, once);
    }

    #[test]
    fn a_refusal_outlasts_pruning_and_a_second_run_changes_nothing(
        (format, events) in format().prop_flat_map(|format| (Just(format), events(format))), mut options in settings(),
    ) {
        options.trim_calls = options.trim;
        let (once, report) = shrink(&written(format, &events), &options);
        let messages = loaded(format, &once);
        prop_assert!(!report.refused && unpaired(&messages).is_empty());
        prop_assert!(report.first_kept_entry.is_some() || results(&messages)[0] == refusal());
        prop_assert_eq!(&shrink(&once, &options).0, &once);
    }

    #[test]
    fn advice_meets_the_budget(format in format(), steps in conversation(), mut options in settings()) {
        let before = write(format, &steps);
        let (_, report) = shrink(&before, &options);
        if report.over_budget && !report.refused {
            follow(&report.detail.unwrap(), &mut options);
            prop_assert!(!shrink(&before, &options).1.over_budget);
        }
    }

    #[test]
    fn the_tail_is_intact_after_a_summary(
        format in format(), mut steps in conversation(), budget in 100..1500_usize, keep in 0..600_usize,
    ) {
        if format == Format::Anthropic {
            steps.iter_mut().for_each(|step| if let Step::Reply { thinks, .. } = step { *thinks = false });
        }
        let before = write(format, &steps);
        let (after, report) = shrink(&before, &summarising(budget, keep));
        let Some(first_kept) = report.first_kept_entry else {
            prop_assert_eq!(after, before);
            return Ok(());
        };
        let tail = parse(format, &before).split_off(first_kept);
        let tail = tail.iter().filter(|record| record["type"] != "event_msg");
        let tail = tail.map(|record| record.get("message").or(record.get("payload")).unwrap_or(record));
        let tail = Vec::from_iter(tail.cloned());
        let messages = loaded(format, &after);
        prop_assert!(messages.ends_with(&tail) && messages.len() <= tail.len() + 2);
        prop_assert!(summary(&messages).starts_with(GOAL));
        prop_assert_eq!(after.contains(SYSTEM), before.contains(SYSTEM));
        prop_assert!(report.new_tokens < report.old_tokens);
        prop_assert_eq!(report.over_budget, report.new_tokens > budget);
    }

    #[test]
    fn pruning_shortens_old_results_and_nothing_else(
        format in format(), steps in conversation(), mut options in settings(),
    ) {
        (options.budget, options.strip_thinking) = (None, false);
        let before = write(format, &steps);
        let (after, report) = shrink(&before, &options);
        let (old, new) = (loaded(format, &before), loaded(format, &after));
        let pairs = Vec::from_iter(results(&old).into_iter().zip(results(&new)));
        prop_assert_eq!(results(&old).len(), results(&new).len());
        prop_assert_eq!(pairs.iter().filter(|(old, new)| old != new).count(), report.trimmed + report.emptied);
        prop_assert!(pairs.iter().all(|(old, new)| new.chars().count() <= old.chars().count()));
        prop_assert!(options.protect_tokens == 0 || pairs.last().is_none_or(|(old, new)| old == new));
        prop_assert!(signatures(&old).starts_with(&signatures(&new)), "thinking may go only from the end");
    }

    #[test]
    fn damaged_input_never_panics(
        format in format(),
        steps in conversation(),
        options in settings(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(HARMFUL)), 1..4),
    ) {
        let mut bytes = write(format, &steps).into_bytes();
        for (index, byte) in damage {
            *index.get_mut(&mut bytes) = byte;
        }
        if let Ok(shrunk) = transcript::shrink(&bytes, &options) {
            prop_assert_eq!(shrunk.changed(), shrunk.to_vec() != bytes);
        }
    }
}
