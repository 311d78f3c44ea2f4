//! The time that a question names, and how near an entry's date is to it.

use crate::text::date::{self, Date, DayOrder};
use crate::text::words::{list, scan};

// The nearness of a day just outside the period, and how many days take 1 off it.
const BEFORE: (f32, f32) = (0.6, 16.0);
const AFTER: (f32, f32) = (0.85, 20.0);

/// A day, a month or a year, or the first two in any year.
#[derive(Clone, Copy, Debug)]
pub struct Period(Date);

impl Period {
    pub fn named_in(query: &str) -> Option<Self> {
        if let Some(found) = date::find(query, DayOrder::Unknown) {
            return Some(Self(found.stamp.date));
        }
        let mut date = Date::default();
        for (_, word) in scan(query).zip(scan(query).skip(1)).filter(|pair| list!("before-period").has(pair.0.text)) {
            date.month = date::month_named(word.text).unwrap_or(date.month);
            date.year = word.text.parse().ok().filter(|year| date::YEARS.contains(year)).unwrap_or(date.year);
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
        let ((edge, span), gap) = if early > 0.0 { (BEFORE, early) } else { (AFTER, late) };
        if gap > 0.0 { (edge - gap / span).max(0.0) } else { 1.0 }
    }
}
