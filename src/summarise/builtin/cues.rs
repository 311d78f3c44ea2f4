//! Words that show what kind of sentence they stand in. `config/words/en.txt` says what each list means.

use std::ops::{BitOr, BitOrAssign};
use std::sync::LazyLock;

use crate::text::words::{ListIndex, list};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cues(pub u32);

macro_rules! cues {
    ($($name:ident = $list:expr,)*) => {
        #[expect(clippy::upper_case_acronyms, reason = "they number the constants of the same names")]
        enum Bit { $($name),* }

        impl Cues {
            $(pub const $name: Self = Self(1 << Bit::$name as u32);)*
        }

        pub static INDEX: LazyLock<ListIndex> = LazyLock::new(|| {
            let lists = [$($list),*];
            let mut index = ListIndex::of(lists);
            for (_, last) in lists.iter().flat_map(|list| list.items()).filter_map(|item| item.split_once(' ')) {
                index.add(last, Cues::ENDS_PHRASE.0);
            }
            index
        });
    };
}

cues! {
    RULE = list!("cue-rule"),
    CAUSE = list!("cue-cause"),
    TRAP = list!("cue-trap"),
    DECISION = list!("cue-decision"),
    CORRECTION = list!("cue-correction"),
    CHANGE = list!("cue-change"),
    STATUS = list!("cue-status"),
    PLEASANTRY = list!("cue-pleasantry"),
    TIME = list!("cue-time"),
    SPEAKER = list!("cue-speaker"),
    LISTENER = list!("cue-listener"),
    LIFE = list!("cue-life"),
    VERB = list!("cue-verb"),
    LEANS = list!("cue-leans"),
    ORDER = list!("cue-order"),
    WORK = list!("cue-work"),
    GENERAL = list!("cue-general"),
    QUANTITY = list!("cue-quantity"),
    POINTS = list!("cue-points"),
    NEGATION = list!("negation"),
}

impl Cues {
    /// The second word of a listed phrase.
    pub const ENDS_PHRASE: Self = Self(1 << 31);

    /// Of a word or a phrase.
    pub fn of(word: &str) -> Self {
        Self(INDEX.get(word))
    }

    /// Those of unspaced scripts in a text, each with its offset.
    pub fn within(text: &str) -> impl Iterator<Item = (usize, Self)> {
        INDEX.within(text).map(|(at, bits)| (at, Self(bits)))
    }

    pub fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }
}

impl BitOr for Cues {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Cues {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
