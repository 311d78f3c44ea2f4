//! Values that only a caller of the library can give.

use memcondense::transcript::{self, Format, Trim};
use memcondense::{Options, Size, Unit};

use crate::support::Home;
use crate::support::diaries::diary;
use crate::transcript_fixtures::{options, session, write};

const UNITS: [Unit; 5] = [Unit::Bytes, Unit::Chars, Unit::Utf16, Unit::Tokens, Unit::Lines];

#[test]
fn a_budget_of_nothing_or_of_too_much_is_an_error() {
    let home = Home::new();
    let file = home.write("memory.md", diary(100));
    let mut options = Options::default();
    (options.config_file, options.state_home) = (Some("/dev/null".into()), Some(home.root.clone()));
    for unit in UNITS {
        for (amount, problem) in [(0, "it must be above zero"), (usize::MAX, "it is too large")] {
            options.budget = Some(Size { amount, unit });
            for result in [memcondense::condense(&file, &options), memcondense::undo(&file, &options)] {
                assert!(result.unwrap_err().to_string().contains(problem), "{amount} {unit:?}");
            }
        }
    }
    assert_eq!(home.read(&file), diary(100));
    options.keep = Some(usize::MAX);
    for unit in UNITS {
        options.budget = Some(Size { amount: 1, unit });
        assert!(memcondense::condense(home.write(&file, diary(100)), &options).is_ok());
    }
}

#[test]
fn a_transcript_takes_any_numbers() {
    let text = write(Format::OpenAi, &session(8, 200, false));
    for choice in 0..1 << 7 {
        let extreme = |bit: usize| if choice >> bit & 1 == 0 { 0 } else { usize::MAX };
        let mut trim = Trim::default();
        (trim.over, trim.head, trim.tail) = (extreme(0), extreme(1), extreme(2));
        for unit in [Unit::Bytes, Unit::Tokens] {
            let options = options(|options| {
                (options.protect_tokens, options.min_recovered) = (extreme(3), extreme(4));
                (options.trim, options.keep_tokens) = (Some(trim), extreme(5));
                options.budget = Some(Size { amount: extreme(6), unit });
            });
            let shrunk = transcript::shrink(text.as_bytes(), &options).unwrap();
            assert_eq!(shrunk.report().over_budget, extreme(6) == 0);
        }
    }
}
