//! Finding the records in the input: the items of a list, bare or in a request body, or lines.

use super::error::{Error, LARGEST_BYTES, MOST_RECORDS, UNMARKED};
use super::formats::Format;
use super::json::Json;
use super::record::Record;
use crate::text::decode::{self, NotText};

/// Enough to show the encoding. A NUL further on spoils only its own line of a log.
const OPENING_BYTES: usize = 8;

pub struct Framing<'a> {
    pub records: Vec<Record<'a>>,
    /// What stands before the first record and after the last.
    pub ends: [&'a [u8]; 2],
    /// The request body around the list, if there is one.
    pub body: Json<'a>,
    is_list: bool,
    /// Why the input, which began as JSON does, is not one JSON value.
    syntax: Option<serde_json::Error>,
}

impl<'a> Framing<'a> {
    pub fn of(input: &'a [u8]) -> Result<Self, Error> {
        if input.len() > LARGEST_BYTES {
            return Err(Error::TooLarge);
        }
        match decode::decode(&input[..input.len().min(OPENING_BYTES)]) {
            Err(NotText::Wide(encoding)) => return Err(Error::Encoding(encoding)),
            Err(NotText::Nul(_)) => return Err(Error::Encoding(UNMARKED)),
            _ => {}
        }
        let text = &input[decode::mark_length(input)..];
        let whole = Json::parse(text);
        let body = whole.as_ref().copied().unwrap_or_default();
        let mut lists = std::iter::once(body).chain(body.pick(["messages", "input", "history"]));
        if let Some(list) = lists.find(|value| value.is_array()) {
            let (records, ends) = split(input, list.items().enumerate(), b",")?;
            return Ok(Self { records, ends, body, is_list: true, syntax: None });
        }
        let mut line_start = 0;
        let lines = memchr::memchr_iter(b'\n', text).chain([text.len()]).map(|end| {
            let line = text[line_start..end].trim_ascii();
            line_start = end + 1;
            Json::parsed_before(line)
        });
        let (records, ends) = split(input, lines.enumerate().filter(|(_, line)| !line.bytes().is_empty()), b"\n")?;
        let syntax = whole.err().filter(|_| matches!(text.trim_ascii_start(), [b'[' | b'{', ..]));
        Ok(Self { records, ends, body: Json::default(), is_list: false, syntax })
    }

    /// The format that was named, if the records bear it out, or else the one that they show.
    pub fn format(&self, named: Option<Format>) -> Result<Format, Error> {
        let parsed = |record: &'_ Record| Json::parse(record.bytes()).is_ok();
        let values = self.records.iter().filter_map(|record| Json::parse(record.bytes()).ok());
        let found = Format::detect(values, self.body);
        // A broken list may have lines that parse alone. Only the hosts' logs are read past a bad first line.
        let is_log = found.is_some_and(|found| found.format.is_log());
        if let Some(syntax) = self.syntax.as_ref().filter(|_| !is_log && !self.records.first().is_some_and(parsed)) {
            return Err(Error::Syntax(syntax.to_string()));
        }
        match (named, found) {
            (Some(named), Some(found)) if found.rules_out(named) => {
                Err(Error::OtherFormat { named, found: found.format })
            }
            (Some(named), Some(_)) => Ok(named),
            (None, Some(found)) => Ok(found.format),
            (Some(named), None) if self.records.is_empty() || self.records.iter().any(parsed) => Ok(named),
            (None, None) if self.records.is_empty() && self.is_list => Ok(Format::OpenAi),
            (None, None) if self.records.is_empty() => Err(Error::Empty),
            _ => Err(Error::UnknownFormat),
        }
    }
}

type Split<'a> = (Vec<Record<'a>>, [&'a [u8]; 2]);

fn split<'a>(
    input: &'a [u8],
    values: impl Iterator<Item = (usize, Json<'a>)>,
    separator: &'a [u8],
) -> Result<Split<'a>, Error> {
    let (mut records, mut done) = (Vec::new(), 0);
    for (index, value) in values {
        if records.len() == MOST_RECORDS {
            return Err(Error::TooManyRecords);
        }
        let span = value.span_in(input);
        records.push(Record::unread(&input[done..span.start], value.bytes(), index as u32));
        done = span.end;
    }
    // The first record needs a gap of its own, should another be put before it.
    let usual_gap = records.get(1).map_or(separator, |second| second.gap);
    let head = records.first_mut().map(|first| std::mem::replace(&mut first.gap, usual_gap));
    Ok((records, [head.unwrap_or_default(), &input[done..]]))
}
