//! Words that show what kind of sentence they stand in. `config/words/en.txt` says what each list means.

use std::sync::LazyLock;

use crate::text::words::{ListIndex, list};

macro_rules! cues {
    ($($name:ident = $list:expr,)*) => {
        #[expect(clippy::upper_case_acronyms, reason = "they number the constants of the same names")]
        enum Bit { $($name),* }

        bitflags::bitflags! {
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct Cues: u32 {
                $(const $name = 1 << Bit::$name as u32;)*
                /// The second word of a listed phrase.
                const ENDS_PHRASE = 1 << 31;
            }
        }

        pub static INDEX: LazyLock<ListIndex> = LazyLock::new(|| {
            let lists = [$($list),*];
            let mut index = ListIndex::of(lists);
            for (_, last) in lists.iter().flat_map(|list| list.items()).filter_map(|item| item.split_once(' ')) {
                index.add(last, Cues::ENDS_PHRASE.bits());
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
    LIFE = list!("cue-life"),
    VERB = list!("cue-verb"),
    LEANS = list!("cue-leans"),
    POINTS = list!("cue-points"),
    NEGATION = list!("negation"),
}

impl Cues {
    /// Of a word or a phrase.
    pub fn of(word: &str) -> Self {
        Self::from_bits_retain(INDEX.get(word))
    }

    /// Those of unspaced scripts in a text, each with its offset.
    pub fn within(text: &str) -> impl Iterator<Item = (usize, Self)> {
        INDEX.within(text).map(|(at, bits)| (at, Self::from_bits_retain(bits)))
    }

    /// Those of a short text's first word, of its last two, and of its unspaced scripts.
    pub fn in_label(label: &str) -> Self {
        let last_two = label.rmatch_indices(' ').nth(1).map_or(label, |(at, _)| &label[at + 1..]);
        let spaced = Self::of(label.split(' ').next().unwrap_or(label)) | Self::of(last_two);
        Self::within(label).fold(spaced, |all, (_, cues)| all | cues)
    }

    /// What each is called as a feature.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.difference(Self::ENDS_PHRASE).iter_names().map(|(name, _)| name)
    }

    pub fn any(self, of: Self) -> bool {
        self.intersects(of)
    }
}
