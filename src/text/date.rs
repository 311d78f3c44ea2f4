//! Dates as agents and people spell them.

use std::fmt;
use std::ops::Range;

use super::words::{ByteSet, list};

/// A part that the text leaves out, or leaves ambiguous, is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Date {
    pub year: u16,
    pub month: u8,
    pub day: u8,
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { year, month: 0, .. } => write!(f, "{year}"),
            Self { year, month, day: 0 } => write!(f, "{year}-{month:02}"),
            Self { year, month, day } => write!(f, "{year}-{month:02}-{day:02}"),
        }
    }
}

/// A date with its time of day as written. Zones are ignored: agents mix them within one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub date: Date,
    pub seconds: Option<u32>,
}

impl Stamp {
    /// The date, if enough of it is known to be worth showing.
    pub fn known_date(self) -> Option<Date> {
        (self.date.year != 0 && self.date.month != 0).then_some(self.date)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub stamp: Stamp,
    pub span: Range<usize>,
}

/// How a file writes `01/02/2026`. Where it never shows, only the year is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DayOrder {
    #[default]
    Unknown,
    DayFirst,
    MonthFirst,
}

impl DayOrder {
    /// The order shown by the first date that can be read only one way.
    pub fn shown_by<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let shown = |line: &str| {
            let searched = &line.as_bytes()[..line.len().min(SEARCHED_BYTES)];
            let ends_in_year = |&zero: &usize| matches!(searched[..zero], [.., b'0'..=b'9', b'/' | b'-', b'2']);
            memchr::memchr_iter(b'0', searched).find(ends_in_year)?;
            let found = find(line, Self::Unknown)?;
            let first: u8 = line[found.span].split(['/', '-']).next()?.parse().ok()?;
            let date = found.stamp.date;
            (date.day > 12).then_some(if first == date.day { Self::DayFirst } else { Self::MonthFirst })
        };
        lines.into_iter().find_map(shown).unwrap_or_default()
    }
}

/// A date further into a line than this is something the line talks about, not when it was written.
const SEARCHED_BYTES: usize = 240;

/// The first date in a line.
pub fn find(line: &str, order: DayOrder) -> Option<Found> {
    let bytes = line.as_bytes();
    let searched = &bytes[..bytes.len().min(SEARCHED_BYTES)];
    static DIGITS: ByteSet = ByteSet::of(b"0123456789");
    let earliest = DIGITS.first_in(searched)?.saturating_sub(LONGEST_RUN + NAME_TO_NUMBER);
    let mut places = earliest..searched.iter().rposition(u8::is_ascii_digit)? + 1;
    let starts_word = |at: usize| {
        let within_number = || matches!(bytes[..at], [.., b'0'..=b'9', b'.']);
        (at == 0 || !bytes[at - 1].is_ascii_alphanumeric()) && bytes[at].is_ascii_alphanumeric() && !within_number()
    };
    // Not `filter`, which is compiled into one costly call for every byte.
    std::iter::from_fn(|| places.find(|&at| starts_word(at))).find_map(|start| {
        let mut reader = Reader { bytes, at: start };
        let mut date = if bytes[start].is_ascii_digit() {
            (reader.optional(Reader::year_first))
                .or_else(|| reader.optional(Reader::compact))
                .or_else(|| reader.optional(|reader| reader.year_last(order)))
                .or_else(|| reader.optional(Reader::day_then_name))
                .or_else(|| reader.optional(Reader::month_and_day_signs))?
        } else {
            reader.name_first()?
        };
        // Without its day, a time would order entries wrongly.
        let seconds = reader.optional(Reader::time).filter(|_| date.month != 0);
        if date.year == 0 {
            date.year = reader.optional(Reader::zone_then_year).unwrap_or(0);
        }
        Some(Found { stamp: Stamp { date, seconds }, span: start..reader.at })
    })
}

/// Any other number is a port or a size.
pub const YEARS: Range<u16> = 1970..2100;

pub fn month_named(word: &str) -> Option<u8> {
    list!("month").head_of(word).filter(|&number| number != word)?.parse().ok()
}

/// In bytes: longer than any month's name or any number in a date.
const LONGEST_RUN: usize = 16;
/// A month's name has a digit within this many bytes after it.
const NAME_TO_NUMBER: usize = ". de 2".len();

#[derive(Clone, Copy)]
struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

fn date(year: u32, month: u32, day: u32) -> Option<Date> {
    ((1..=12).contains(&month) && day <= 31).then_some(Date { year: year as u16, month: month as u8, day: day as u8 })
}

fn in_name(byte: &u8) -> bool {
    byte.is_ascii_alphabetic() || !byte.is_ascii()
}

impl Reader<'_> {
    /// Moves on only if `read` finds something.
    fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    fn take(&mut self, options: &[&'static str]) -> Option<&'static str> {
        let rest = &self.bytes[self.at..];
        let starts = |option: &str| rest.get(..option.len()).is_some_and(|s| s.eq_ignore_ascii_case(option.as_bytes()));
        let option = options.iter().find(|option| starts(option))?;
        self.at += option.len();
        Some(option)
    }

    fn run(&self, belongs: impl Fn(&u8) -> bool) -> &[u8] {
        let rest = &self.bytes[self.at..];
        &rest[..rest.iter().take(LONGEST_RUN).take_while(|byte| belongs(byte)).count()]
    }

    fn number(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let digits = self.run(u8::is_ascii_digit);
        let length = Some(digits.len()).filter(|length| (fewest..=most).contains(length))?;
        let value = digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
        self.at += length;
        Some(value)
    }

    fn year(&mut self) -> Option<u32> {
        self.number(4, 4).filter(|year| YEARS.contains(&(*year as u16)))
    }

    fn month_name(&mut self) -> Option<u32> {
        let word = self.run(in_name);
        let month = month_named(str::from_utf8(word).ok().filter(|word| word.chars().all(char::is_alphabetic))?)?;
        self.at += word.len();
        self.take(&["."]);
        Some(month.into())
    }

    /// `2026-03-01`, `2026/3/1`, `2026-03-XX`, `2026-03`, `2026年3月1日`, `2026-Mar-01`.
    fn year_first(&mut self) -> Option<Date> {
        let year = self.year()?;
        let separator = self.take(&["-", "/", ". ", ".", "_", "\u{2011}", "–", " 年 ", "年", "년 ", "년"])?;
        let month_start = self.at;
        let month = self.number(1, 2).or_else(|| self.month_name())?;
        let padded = self.at - month_start >= 2;
        if self.take(&[" 月", "月", "월"]).is_some() {
            let day = self.optional(|r| {
                r.take(&[" "]);
                r.number(1, 2).filter(|_| r.take(&[" 日", "日", "号", "일"]).is_some())
            });
            return date(year, month, day.unwrap_or(0));
        }
        let day = self.optional(|r| {
            r.take(&[separator])?;
            r.number(1, 2).or_else(|| r.take(&["xx", "??"]).map(|_| 0))
        });
        date(year, month, day.or((separator == "-" && padded).then_some(0))?)
    }

    /// `3月1日`, `3월 1일`.
    fn month_and_day_signs(&mut self) -> Option<Date> {
        let month = self.number(1, 2)?;
        self.take(&["月", "월 ", "월"])?;
        let day = self.number(1, 2)?;
        self.take(&["日", "号", "일"])?;
        date(0, month, day)
    }

    /// `20260301`.
    fn compact(&mut self) -> Option<Date> {
        let number = self.number(8, 8).filter(|number| (2000..2100).contains(&(number / 10_000)))?;
        date(number / 10_000, number / 100 % 100, number % 100).filter(|date| date.day > 0)
    }

    /// `31/01/2026`, `1/31/2026`, `31.01.2026`.
    fn year_last(&mut self, order: DayOrder) -> Option<Date> {
        let first = self.number(1, 2)?;
        let separator = self.take(&["/", ".", "-"])?;
        let second = self.number(1, 2)?;
        self.take(&[separator])?;
        let year = self.year()?;
        if first > 12 || first == second || (second <= 12 && (separator == "." || order == DayOrder::DayFirst)) {
            date(year, second, first)
        } else if second > 12 || order == DayOrder::MonthFirst {
            date(year, first, second)
        } else {
            Some(Date { year: year as u16, month: 0, day: 0 })
        }
    }

    fn day(&mut self) -> Option<u32> {
        let day = self.number(1, 2).filter(|&day| day > 0)?;
        self.take(&["st", "nd", "rd", "th", "er"]);
        Some(day)
    }

    fn trailing_year(&mut self) -> Option<u32> {
        self.optional(|r| r.take(&[", ", " de ", " ", ",", "-"]).and_then(|_| r.year()))
    }

    /// `1 March 2026`, `8 May, 2023`, `01-Mar-2026`, `3. März 2026`.
    fn day_then_name(&mut self) -> Option<Date> {
        let day = self.day()?;
        self.take(&[" of ", " de ", ". ", " ", "-"])?;
        let month = self.month_name()?;
        date(self.trailing_year()?, month, day)
    }

    /// `March 1, 2026`, `July 2026`, `Mar 1`.
    fn name_first(&mut self) -> Option<Date> {
        let capital = self.bytes[self.at].is_ascii_uppercase();
        // Most words have no number after them, which is quicker to see than that they are no month.
        let after = &self.bytes[self.at + self.run(in_name).len()..];
        after.iter().take(NAME_TO_NUMBER).find(|byte| byte.is_ascii_digit())?;
        let month = self.month_name()?;
        if let Some(year) = self.trailing_year() {
            return date(year, month, 0);
        }
        self.take(&["  ", " "])?;
        let day = self.day()?;
        date(self.trailing_year().or(capital.then_some(0))?, month, day)
    }

    /// `T10:03Z`, ` 22:12`, `T20-24-57Z`, `-051330`, `, 4:05 PM`.
    fn time(&mut self) -> Option<u32> {
        let joint = self.take(&["T", ", ", " at ", " - ", " @ ", " (", "] [", " ", "-", "_"])?;
        let attached = matches!(joint, "T" | "-" | "_");
        if let Some(packed) =
            self.optional(|r| r.number(6, 6).or_else(|| Some(r.number(4, 4)? * 100)).filter(|_| attached))
        {
            return seconds(packed / 10_000, packed / 100 % 100, packed % 100);
        }
        let mut hour = self.number(1, 2)?;
        let separator = self.take(if attached { &[":", "-"] } else { &[":"] })?;
        let minute = self.number(2, 2)?;
        let second = self.optional(|r| r.take(&[separator]).and_then(|_| r.number(2, 2))).unwrap_or(0);
        let half = self
            .optional(|r| r.take(&[" am", "am", " pm", "pm"]).filter(|_| r.run(u8::is_ascii_alphabetic).is_empty()));
        if let Some(half) = half {
            hour = hour % 12 + if half.ends_with("pm") { 12 } else { 0 };
        }
        self.take(&["Z"]);
        seconds(hour, minute, second)
    }

    /// The end of what `date` prints: ` PDT 2026`.
    fn zone_then_year(&mut self) -> Option<u16> {
        self.take(&[" "])?;
        self.at += self.run(u8::is_ascii_uppercase).len();
        self.take(&[" "]);
        self.year().map(|year| year as u16)
    }
}

fn seconds(hour: u32, minute: u32, second: u32) -> Option<u32> {
    (hour < 24 && minute < 60 && second <= 60).then_some(hour * 3600 + minute * 60 + second)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<String> {
        let stamp = find(line, DayOrder::Unknown)?.stamp;
        let time = stamp.seconds.map(|s| format!(" {:02}:{:02}", s / 3600, s / 60 % 60));
        Some(format!("{}{}", stamp.date, time.unwrap_or_default()))
    }

    #[test]
    fn spellings() {
        for (line, expected) in [
            ("## 2026-03-01 - US-004", "2026-03-01"),
            ("[2026-06-02-051330] Keys", "2026-06-02 05:13"),
            ("Update (2026-03-01T20-24-57Z):", "2026-03-01 20:24"),
            ("2026-02-22T041800Z", "2026-02-22 04:18"),
            ("2026/3/1 4:05 PM", "2026-03-01 16:05"),
            ("Phase 1 (2026-04-XX)", "2026-04"),
            ("2025-07: shim", "2025-07"),
            ("[LRN-20260301-001] retry", "2026-03-01"),
            ("记录2026年3月1日", "2026-03-01"),
            ("2026년 3월 1일", "2026-03-01"),
            ("MARCH 1st, 2026", "2026-03-01"),
            ("1:56 pm on 8 May, 2023", "2023-05-08"),
            ("3. März 2026", "2026-03-03"),
            ("Review — July 2026", "2026-07"),
            ("Tue Mar 17 10:00:00 PDT 2026", "2026-03-17 10:00"),
            ("5 марта 2026", "2026-03-05"),
            ("12 de outubro de 2026", "2026-10-12"),
            ("2026. 3. 1.", "2026-03-01"),
            ("31/01/2026", "2026-01-31"),
            ("1/31/2026", "2026-01-31"),
            ("01.02.2026", "2026-02-01"),
        ] {
            assert_eq!(read(line).as_deref(), Some(expected), "{line}");
        }
    }

    #[test]
    fn numbers_that_are_not_dates() {
        for line in ["v1.2026.3.1", "port 2024", "2024-2025", "it may 3 times", "2026-13-01", "12345678", "2000-5"] {
            assert_eq!(read(line), None, "{line}");
        }
    }

    #[test]
    fn an_ambiguous_date_is_settled_by_its_neighbours_or_not_at_all() {
        assert_eq!(find("01/02/2026", DayOrder::Unknown).unwrap().stamp.known_date(), None);
        let order = DayOrder::shown_by(["01/02/2026", "2026/03/20", "14/02/2026"]);
        assert_eq!(find("01/02/2026", order).unwrap().stamp.date.to_string(), "2026-02-01");
        assert_eq!(DayOrder::shown_by(["[04-06-2025 16:55:00]", "[04-17-2025 09:00:00]"]), DayOrder::MonthFirst);
    }
}
