//! The time that a question names, and how near an entry's date is to it.

use super::lexicon::MONTHS;
use crate::text::date::{self, Date, DayOrder};

/// A day, a month or a year, or the first two in any year.
#[derive(Clone, Copy, Debug)]
pub struct Period(Date);

impl Period {
    pub fn named_in(query: &str) -> Option<Self> {
        if let Some(found) = date::find(query, DayOrder::Unknown) {
            return Some(Self(found.stamp.date));
        }
        let words: Vec<&str> = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let mut date = Date::default();
        for pair in words.windows(2) {
            // Alone, "May" is a verb, "June" a person and "2048" a size.
            if ["in", "of", "during", "last", "early", "mid", "late", "summer", "winter", "spring", "autumn", "fall"]
                .contains(&pair[0].to_lowercase().as_str())
            {
                let month = MONTHS.split(' ').position(|name| name.eq_ignore_ascii_case(pair[1]));
                date.month = month.map_or(date.month, |index| index as u8 + 1);
                date.year = pair[1].parse().ok().filter(|year| (1970..2100).contains(year)).unwrap_or(date.year);
            }
        }
        (date != Date::default()).then_some(Self(date))
    }

    /// One inside the period. Things are written down after they happen, so it falls more slowly after than before.
    pub fn nearness(self, written: Date) -> f32 {
        let Self(named) = self;
        if named.month == 0 {
            return f32::from(named.year == written.year);
        }
        let year = if named.year == 0 { written.year } else { named.year };
        // Months of equal length are near enough here.
        let days = |year: u16, month: u8, day: u8| (f32::from(year) * 12.0 + f32::from(month)) * 31.0 + f32::from(day);
        let (first, last) = if named.day == 0 { (1, 31) } else { (named.day, named.day) };
        let day = days(written.year, written.month, if written.day == 0 { 15 } else { written.day });
        let (early, late) = (days(year, named.month, first) - day, day - days(year, named.month, last));
        if early > 0.0 {
            (0.6 - early / 16.0).max(0.0)
        } else if late > 0.0 {
            (0.85 - late / 20.0).max(0.0)
        } else {
            1.0
        }
    }
}
