//! What the fitted weights make of a section or an item.

use std::sync::LazyLock;

use crate::text::linear::{self, Weights, weights};

/// The columns of the weights: one for each purpose, then one for being a part of the unit above.
const COLUMNS: usize = PURPOSES.len() + 1;
const PURPOSES: [Purpose; 5] = [Purpose::Rules, Purpose::Identity, Purpose::State, Purpose::Notes, Purpose::History];
/// From this need a unit stands.
const STANDS: f32 = 0.4;
/// From this need it might. In a series it takes more, or a log would fill up with odd entries that never leave.
const MIGHT_STAND: f32 = 0.03;
const MIGHT_STAND_IN_SERIES: f32 = 0.1;
/// From this need, rules or identity are not taken for a part of an entry on its file's form alone.
const STANDS_APART: f32 = 0.6;
/// Short of standing, since a file may hold hundreds.
const DECLARED: f32 = 0.35;
/// A file says who its user is only a few times.
const DECLARED_IDENTITY: f32 = 0.9;
const PART_BY_FORM: f32 = 0.95;
/// How far what is in a small section takes on its heading's need. It is less as the section fills the file.
const FOLLOWS_HEADING: f32 = 0.6;

pub type Sums = linear::Sums<'static, COLUMNS>;

pub fn sums() -> Sums {
    static WEIGHTS: LazyLock<Weights<COLUMNS>> = LazyLock::new(|| weights!("layout"));
    WEIGHTS.sums()
}

/// What a piece of text is there for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Rules,
    /// Who the user or the agent is, or what the project is.
    Identity,
    /// The present state, and open work.
    State,
    Notes,
    History,
}

/// Each number is a probability.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// That its owner needs it word for word: it is rules, identity or state.
    pub need: f32,
    pub history: f32,
    /// That it is a part of the unit above it.
    part: f32,
    /// The likeliest of the three that stand.
    standing_purpose: Purpose,
}

impl Verdict {
    /// `start` and `unit` tell the fitting script what was scored.
    pub(super) fn of(sums: &Sums, start: usize, unit: &str) -> Self {
        let [scores @ .., part] = sums.totals(|| format!("{unit} {start}"));
        let highest = scores.into_iter().fold(f32::MIN, f32::max);
        let odds @ [rules, identity, state, _, history] = scores.map(|score| (score - highest).exp());
        let (total, likeliest) = (odds.iter().sum::<f32>(), (0..3).max_by(|&a, &b| odds[a].total_cmp(&odds[b])));
        Self {
            need: (rules + identity + state) / total,
            history: history / total,
            part: 1.0 / (1.0 + (-part).exp()),
            standing_purpose: PURPOSES[likeliest.unwrap_or(0)],
        }
    }

    /// Where the file's form says that it is a part, a status or a to-do list is that entry's, and not the present one.
    pub(super) fn given_the_form(self, is_a_part: bool, is_named_for_rules: bool) -> Self {
        let stands_apart = is_named_for_rules && self.standing_purpose != Purpose::State && self.need > STANDS_APART;
        match is_a_part {
            true if stands_apart => self,
            true => Self { part: self.part.max(PART_BY_FORM), ..self },
            false => Self { part: 0.0, ..self },
        }
    }

    /// Taking a rule for a part of an old entry would do more harm than leaving a part behind.
    pub(super) fn is_a_part_of(self, owner: Self) -> bool {
        self.part > 0.5 && self.need * (1.0 - self.part) < owner.need.max(MIGHT_STAND_IN_SERIES)
    }

    pub(super) fn might_be_a_part(self) -> bool {
        self.part > 0.1
    }

    /// Raised towards the need of the section that it is in, which takes `share_of_file`: an owner keeps that whole.
    pub(super) fn within(self, section: Self, share_of_file: f32) -> Self {
        let way = FOLLOWS_HEADING * (1.0 - share_of_file).powi(2);
        let need = self.need + (section.need - self.need).max(0.0) * way;
        let standing_purpose = if need > 2.0 * self.need { section.standing_purpose } else { self.standing_purpose };
        Self { need, standing_purpose, ..self }
    }

    /// Lessons that pile up are all worded as rules, so only a plain case stands out.
    pub(super) fn among_lessons(self) -> Self {
        Self { need: self.need.powi(3), ..self }
    }

    /// The text says outright what it is: an open box, or a link to a file of the host's type for rules or the user.
    pub(super) fn declared(self, standing_purpose: Purpose) -> Self {
        let least = if standing_purpose == Purpose::Identity { DECLARED_IDENTITY } else { DECLARED };
        Self { need: self.need.max(least), history: self.history.min(1.0 - least), standing_purpose, ..self }
    }

    /// Its owner has said that it does not stand, or it is a line of the log that makes up the file.
    pub(super) fn released(self) -> Self {
        Self { need: 0.0, ..self }
    }

    pub fn stands(self) -> bool {
        self.need >= STANDS
    }

    pub fn might_stand(self) -> bool {
        self.need >= MIGHT_STAND
    }

    /// What it is if it stands, and otherwise what it most likely is.
    pub fn purpose(self) -> Purpose {
        match () {
            () if self.stands() => self.standing_purpose,
            () if self.history * 2.0 > 1.0 - self.need => Purpose::History,
            () => Purpose::Notes,
        }
    }

    /// Whether it leaves by age, as history does and as notes do in a series.
    pub(super) fn is_an_entry(self, setting: Setting) -> bool {
        match setting {
            Setting::Alone => !self.might_stand() && self.purpose() == Purpose::History,
            Setting::Series => self.need < MIGHT_STAND_IN_SERIES.max(self.history / 2.0),
            Setting::Log => !self.stands(),
        }
    }
}

/// What a unit is among.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Setting {
    #[default]
    Alone,
    /// Many like it, such as lessons or the lines of a long list.
    Series,
    /// Entries that open with their dates or numbers. An old one that stayed would outlive its own correction.
    Log,
}
