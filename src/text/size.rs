//! Sizes and budgets, in each unit that a host may count in.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::display::{counted, grouped};
use super::tokens;

/// What a size counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Unit {
    /// Bytes on disk.
    Bytes,
    /// Unicode code points.
    Chars,
    /// UTF-16 code units, which is what hosts written in JavaScript call characters.
    Utf16,
    /// Tokens in o200k_base.
    Tokens,
    /// Lines.
    Lines,
}

impl Unit {
    pub(crate) fn measure(self, text: &str) -> usize {
        match self {
            Self::Bytes => text.len(),
            Self::Chars => text.chars().count(),
            Self::Utf16 => text.chars().count() + text.bytes().filter(|&byte| byte >= 0xF0).count(),
            Self::Tokens => tokens::count(text),
            Self::Lines => text.lines().count(),
        }
    }

    /// Tokens past the first megabyte are estimated, since this is only for showing.
    pub(crate) fn measure_to_show(self, text: &str) -> usize {
        let sample = if self == Self::Tokens { &text[..text.floor_char_boundary(1 << 20)] } else { text };
        in_proportion(text.len(), self.measure(sample), sample.len())
    }

    /// For people, like `1 line` or `20,000 characters`.
    pub(crate) fn counted(self, amount: usize) -> String {
        let many = self.in_words();
        counted(amount, many.trim_end_matches('s'), many)
    }

    /// For an amount that was worked out in bytes.
    pub(crate) fn estimated(self, amount: usize) -> String {
        format!("{}{}", if self == Self::Bytes { "" } else { "about " }, self.counted(amount))
    }

    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Chars | Self::Utf16 => "characters",
            other => other.name(),
        }
    }

    /// As the configuration and JSON spell it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::Chars => "chars",
            Self::Utf16 => "utf16",
            Self::Tokens => "tokens",
            Self::Lines => "lines",
        }
    }
}

fn in_proportion(bytes: usize, amount: usize, of_bytes: usize) -> usize {
    (bytes as u128 * amount as u128).checked_div(of_bytes as u128).map_or(0, |amount| amount as usize)
}

/// Puts a number of bytes into a file's own unit, as for more text like the file's.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub size: Size,
    pub bytes: usize,
}

impl Scale {
    pub const BYTES: Self = Self { size: Size::bytes(1), bytes: 1 };

    pub fn size_of(self, bytes: usize) -> Size {
        Size { amount: in_proportion(bytes, self.size.amount, self.bytes), ..self.size }
    }

    pub fn in_words(self, bytes: usize) -> String {
        self.size.unit.estimated(self.size_of(bytes).amount)
    }
}

/// A file's size before and after a pass, where its own unit is not bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Measured {
    pub old: usize,
    pub new: Option<usize>,
    pub unit: Unit,
}

impl Measured {
    pub fn of(text: &str, budget: Budget) -> Option<Self> {
        let unit = budget.tightest(text).unit;
        (unit != Unit::Bytes).then(|| Self { old: unit.measure_to_show(text), new: None, unit })
    }

    /// For a file that grew, in the unit that it now has.
    pub fn between(old: &str, new: &str, budget: Budget) -> Option<Self> {
        Self::of(new, budget).map(|now| Self { old: now.unit.measure_to_show(old), new: Some(now.old), ..now })
    }

    pub fn rewritten_as(self, text: &str) -> Self {
        Self { new: Some(self.unit.measure_to_show(text)), ..self }
    }
}

/// An amount of text. It parses from `25000`, `32KiB`, `20000 chars`, `25000 utf16` or `8000 tokens`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// How many.
    pub amount: usize,
    /// Of what.
    pub unit: Unit,
}

impl Size {
    pub(crate) const fn bytes(amount: usize) -> Self {
        Self { amount, unit: Unit::Bytes }
    }

    pub(crate) const fn lines(amount: usize) -> Self {
        Self { amount, unit: Unit::Lines }
    }

    pub(crate) fn in_words(self) -> String {
        self.unit.counted(self.amount)
    }

    pub(crate) fn holds(self, text: &str) -> bool {
        // No unit counts more than one a byte, which spares small files the tokenizer.
        text.len() <= self.amount || self.measure_up_to_double(text) <= self.amount
    }

    /// Exact up to twice this size. Past that it may stop counting, which spares huge texts the tokenizer.
    pub(crate) fn measure_up_to_double(self, text: &str) -> usize {
        const STEP_BYTES: usize = 1 << 17;
        if self.unit != Unit::Tokens {
            return self.unit.measure(text);
        }
        let mut end = STEP_BYTES;
        loop {
            let counted = tokens::count(&text[..text.floor_char_boundary(end)]);
            if end >= text.len() || counted > self.amount * 2 {
                return counted;
            }
            end *= 4;
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", grouped(self.amount), self.unit.name())
    }
}

/// Text that does not spell a [`Size`].
#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not a size: {problem}; write one like 25000, 32KiB, \"20000 chars\" or \"8000 tokens\"")]
pub struct SizeError {
    text: String,
    problem: &'static str,
}

/// Far above any real budget, and low enough that percentages of it cannot overflow.
const LARGEST_AMOUNT: f64 = (usize::MAX >> 16) as f64;

impl FromStr for Size {
    type Err = SizeError;

    fn from_str(text: &str) -> Result<Self, SizeError> {
        let error = |problem| SizeError { text: text.to_owned(), problem };
        let lower = text.trim().to_lowercase();
        let number_end = lower.find(|c: char| !c.is_ascii_digit() && !".,_".contains(c)).unwrap_or(lower.len());
        let (number, suffix) = lower.split_at(number_end);
        let (scale, unit) = scale_and_unit(suffix.trim()).ok_or_else(|| error("its unit is unknown"))?;
        if number.split(',').skip(1).any(|group| group.len() != 3) || (scale == 1.0 && number.contains('.')) {
            return Err(error("its separator could be read two ways"));
        }
        let number: f64 = number.replace([',', '_'], "").parse().map_err(|_| error("it has no number"))?;
        match number * scale {
            amount if amount < 1.0 => Err(error("it must be above zero")),
            amount if amount > LARGEST_AMOUNT => Err(error("it is too large")),
            amount => Ok(Self { amount: amount as usize, unit }),
        }
    }
}

fn scale_and_unit(suffix: &str) -> Option<(f64, Unit)> {
    const SCALES: [(&str, f64); 7] =
        [("", 1.0), ("ki", 1024.0), ("mi", 1_048_576.0), ("gi", 1_073_741_824.0), ("k", 1e3), ("m", 1e6), ("g", 1e9)];
    SCALES.iter().find_map(|&(prefix, scale)| {
        let unit = match suffix.strip_prefix(prefix)?.trim_start() {
            "" | "b" | "byte" | "bytes" => Unit::Bytes,
            "char" | "chars" | "character" | "characters" => Unit::Chars,
            "utf16" | "utf-16" => Unit::Utf16,
            "token" | "tokens" => Unit::Tokens,
            "line" | "lines" => Unit::Lines,
            _ => return None,
        };
        Some((scale, unit))
    })
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a size like 25000, \"32KiB\" or \"8000 tokens\"")]
        enum Written {
            Number(i64),
            Text(String),
        }
        match Written::deserialize(deserializer)? {
            Written::Number(number) => number.to_string().parse(),
            Written::Text(text) => text.parse(),
        }
        .map_err(serde::de::Error::custom)
    }
}

/// The limits that one file must meet, all at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub size: Size,
    pub max_lines: Option<usize>,
}

impl Budget {
    pub fn limits(self) -> impl Iterator<Item = Size> {
        std::iter::once(self.size).chain(self.max_lines.map(Size::lines))
    }

    pub fn holds(self, text: &str) -> bool {
        self.limits().all(|limit| limit.holds(text))
    }

    pub fn is_in_bytes(self) -> bool {
        self.limits().all(|limit| limit.unit == Unit::Bytes)
    }

    /// The limit that the text fills most. People are told every size of the file in its unit.
    pub fn tightest(self, text: &str) -> Size {
        let share = |limit: Size| limit.unit.measure_to_show(text) as f64 / limit.amount as f64;
        self.max_lines.map(Size::lines).filter(|&lines| share(lines) >= share(self.size)).unwrap_or(self.size)
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.limits().map(Size::in_words)).join(" and "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings() {
        for (text, amount, unit) in [
            ("25000", 25_000, Unit::Bytes),
            ("25,000 B", 25_000, Unit::Bytes),
            ("32KiB", 32_768, Unit::Bytes),
            ("1.5 mb", 1_500_000, Unit::Bytes),
            ("20000 chars", 20_000, Unit::Chars),
            ("8k Tokens", 8000, Unit::Tokens),
            ("25_000 utf16", 25_000, Unit::Utf16),
        ] {
            assert_eq!(text.parse::<Size>().unwrap(), Size { amount, unit }, "{text}");
        }
    }

    #[test]
    fn nonsense_and_ambiguity_are_refused() {
        for text in ["", "0", "-5", "KiB", "12 parsecs", "25.000", "1,5 MB", "99999999999999999999"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }

    #[test]
    fn units_count_differently() {
        let counts = [Unit::Bytes, Unit::Chars, Unit::Utf16, Unit::Lines].map(|unit| unit.measure("é😀\nx"));
        assert_eq!(counts, [8, 4, 5, 2]);
    }
}
