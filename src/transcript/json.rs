//! JSON as slices of its own bytes, so that an edit changes nothing around it.
//!
//! `serde_json` validates; after that a value is only walked. Neither recurses, so nesting has no limit. Lone
//! surrogates and bytes that are not UTF-8 are read as U+FFFD, and stay as they are wherever they are kept.

use std::borrow::Cow;
use std::ops::Range;

use crate::text::decode;

/// One valid value, or nothing, for a field that is missing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a>(&'a [u8]);

impl<'a> Json<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, serde_json::Error> {
        serde_json::from_slice::<serde::de::IgnoredAny>(bytes).map(|_| Self(bytes.trim_ascii()))
    }

    /// For bytes that `parse` has accepted, alone or as a value inside others.
    pub fn parsed_before(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn bytes(self) -> &'a [u8] {
        self.0
    }

    /// Where this value lies in `whole`, which it must be a slice of. A missing value is nowhere.
    pub fn span_in(self, whole: &[u8]) -> Range<usize> {
        let start = if self.0.is_empty() { 0 } else { self.0.as_ptr().addr() - whole.as_ptr().addr() };
        start..start + self.0.len()
    }

    /// Neither missing nor null.
    pub fn is_set(self) -> bool {
        !matches!(self.0, b"" | b"null")
    }

    pub fn is_true(self) -> bool {
        self.0 == b"true"
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with(b"\"")
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with(b"[")
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with(b"{")
    }

    /// What stands between a string's quotes, escapes and all. Empty for any other value.
    pub fn escaped(self) -> &'a [u8] {
        if let [b'"', inside @ .., b'"'] = self.0 { inside } else { b"" }
    }

    /// A string's text, if this is a string.
    pub fn as_text(self) -> Option<Cow<'a, str>> {
        self.is_string().then(|| self.text())
    }

    pub fn as_u64(self) -> Option<u64> {
        str::from_utf8(self.0).ok()?.parse().ok()
    }

    /// A string that names a kind, and so needs no escapes.
    pub fn tag(self) -> &'a str {
        str::from_utf8(self.escaped()).unwrap_or_default()
    }

    /// A string's text. Empty for any other value.
    pub fn text(self) -> Cow<'a, str> {
        let mut rest = self.escaped();
        if memchr::memchr(b'\\', rest).is_none() {
            return decode::lossy(rest);
        }
        let mut text = Vec::with_capacity(rest.len());
        while let Some(at) = memchr::memchr(b'\\', rest) {
            text.extend_from_slice(&rest[..at]);
            let (c, len) = escape(&rest[at..]);
            match u8::try_from(c) {
                Ok(byte) if byte.is_ascii() => text.push(byte),
                _ => text.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
            rest = &rest[at + len..];
        }
        text.extend_from_slice(rest);
        decode::lossy(text)
    }

    /// Where each code point of a string starts in `escaped`.
    pub fn code_points(self) -> impl Iterator<Item = usize> {
        let (escaped, mut next) = (self.escaped(), 0);
        std::iter::from_fn(move || {
            let start = next;
            next += match escaped.get(start)? {
                b'\\' => escape(&escaped[start..]).1,
                0xC0.. => 1 + escaped[start + 1..].iter().take(3).take_while(|&&byte| byte & 0xC0 == 0x80).count(),
                _ => 1,
            };
            Some(start)
        })
    }

    /// A value as a model is shown it: a string's text, and anything else as JSON however it was indented or escaped.
    pub fn shown(self) -> Cow<'a, str> {
        if self.is_string() || !self.is_set() {
            return self.text();
        }
        let (mut shown, mut done) = (Vec::with_capacity(self.0.len()), 0);
        let printing = |bytes: &'a [u8]| bytes.iter().filter(|byte| !byte.is_ascii_whitespace());
        for string in self.strings() {
            let span = string.span_in(self.0);
            shown.extend(printing(&self.0[done..span.start]));
            match memchr::memmem::find(string.0, b"\\u") {
                Some(_) => shown.extend_from_slice(quoted(&string.text()).as_bytes()),
                None => shown.extend_from_slice(string.0),
            }
            done = span.end;
        }
        shown.extend(printing(&self.0[done..]));
        decode::lossy(shown)
    }

    /// Every string at any depth, keys too, in order.
    pub fn strings(self) -> impl Iterator<Item = Self> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            rest = &rest[memchr::memchr(b'"', rest)?..];
            rest.split_off(..string_len(rest)).map(Self)
        })
    }

    /// Every string at any depth that is no key, with the last key before it.
    pub fn named_strings(self) -> impl Iterator<Item = (&'a str, Self)> {
        let mut key = "";
        self.strings().filter_map(move |string| {
            let is_key = self.0[string.span_in(self.0).end..].trim_ascii_start().starts_with(b":");
            key = if is_key { string.tag() } else { key };
            (!is_key).then_some((key, string))
        })
    }

    /// An object's keys and values. None for any other value.
    pub fn fields(self) -> impl Iterator<Item = (Self, Self)> {
        let mut members = members(if self.is_object() { self.0 } else { b"" });
        std::iter::from_fn(move || members.next().zip(members.next()))
    }

    /// An array's items. None for any other value.
    pub fn items(self) -> impl Iterator<Item = Self> {
        members(if self.is_array() { self.0 } else { b"" })
    }

    pub fn first(self) -> Self {
        self.items().next().unwrap_or_default()
    }

    /// The named fields of an object, in one walk. Of two with one name the later wins, as it does in the hosts.
    pub fn pick<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        let mut found = [Self::default(); N];
        for (key, value) in self.fields() {
            if let Some(index) = names.iter().position(|name| name.as_bytes() == key.escaped()) {
                found[index] = value;
            }
        }
        found
    }

    pub fn get(self, name: &str) -> Self {
        self.pick([name])[0]
    }
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The items of an array, or the keys and values of an object by turns.
fn members(container: &[u8]) -> impl Iterator<Item = Json<'_>> {
    let mut rest = if let [_, inside @ .., _] = container { inside } else { b"" };
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(|&byte| !separates(byte))?..];
        rest.split_off(..value_len(rest)).map(Json)
    })
}

fn separates(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b',' || byte == b':'
}

fn value_len(bytes: &[u8]) -> usize {
    match bytes[0] {
        b'"' => return string_len(bytes),
        b'[' | b'{' => {}
        _ => return bytes.iter().position(|&byte| separates(byte)).unwrap_or(bytes.len()),
    }
    let (mut at, mut depth) = (1, 1_usize);
    while depth > 0 && at < bytes.len() {
        match bytes[at] {
            b'"' => at += string_len(&bytes[at..]) - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    at
}

fn string_len(bytes: &[u8]) -> usize {
    let backslashes_before = |at: usize| bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
    let mut quotes = memchr::memchr_iter(b'"', &bytes[1..]).map(|at| at + 1);
    quotes.find(|&at| backslashes_before(at) % 2 == 0).map_or(bytes.len(), |at| at + 1)
}

/// The character that the escape at the start of `bytes` stands for, and its length. A surrogate pair is one escape.
fn escape(bytes: &[u8]) -> (char, usize) {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    match bytes.get(1) {
        Some(b'n') => ('\n', 2),
        Some(b't') => ('\t', 2),
        Some(b'r') => ('\r', 2),
        Some(b'b') => ('\u{8}', 2),
        Some(b'f') => ('\u{c}', 2),
        Some(b'u') => match char::decode_utf16([0, 6].into_iter().map_while(unit)).next() {
            Some(Ok(c)) => (c, 6 * c.len_utf16()),
            _ => (char::REPLACEMENT_CHARACTER, bytes.len().min(6)),
        },
        Some(&itself) => (char::from(itself), 2),
        None => (char::REPLACEMENT_CHARACTER, 1),
    }
}

/// Edits to one document, which must not overlap.
pub struct Edits<'a> {
    whole: &'a [u8],
    replacements: Vec<(Range<usize>, Vec<u8>)>,
}

impl<'a> Edits<'a> {
    pub fn new(whole: Json<'a>) -> Self {
        Self { whole: whole.0, replacements: Vec::new() }
    }

    pub fn replace(&mut self, value: Json<'a>, with: impl Into<Vec<u8>>) {
        self.replacements.push((value.span_in(self.whole), with.into()));
    }

    /// Takes items out of an array, each with one of its commas. Returns how many items are left.
    pub fn remove_items(&mut self, array: Json<'a>, mut goes: impl FnMut(usize, Json<'a>) -> bool) -> usize {
        let mut items = array.items().enumerate().peekable();
        let (mut left, mut previous_end) = (0, 0);
        while let Some((index, item)) = items.next() {
            let span = item.span_in(self.whole);
            if !goes(index, item) {
                left += 1;
            } else if left > 0 {
                self.replacements.push((previous_end..span.end, Vec::new()));
            } else {
                let end = items.peek().map_or(span.end, |(_, next)| next.span_in(self.whole).start);
                self.replacements.push((span.start..end, Vec::new()));
            }
            previous_end = span.end;
        }
        left
    }

    /// The edited document, unless nothing was edited.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        if self.replacements.is_empty() {
            return None;
        }
        self.replacements.sort_by_key(|(span, _)| span.start);
        let len = self.replacements.iter().fold(self.whole.len(), |len, (span, with)| len + with.len() - span.len());
        let (mut out, mut done) = (Vec::with_capacity(len), 0);
        for (span, with) in self.replacements {
            out.extend_from_slice(&self.whole[done..span.start]);
            out.extend(with);
            done = span.end;
        }
        out.extend_from_slice(&self.whole[done..]);
        Some(out)
    }
}

/// An object of the given keys and JSON values, leaving out the missing ones.
pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let present = fields.into_iter().filter(|(_, value)| !value.is_empty());
    let fields: Vec<_> = present.map(|(key, value)| [quoted(key).as_bytes(), b":", value].concat()).collect();
    [b"{", fields.join(&b',').as_slice(), b"}"].concat()
}

pub fn array(items: &[&[u8]]) -> Vec<u8> {
    [b"[", items.join(&b',').as_slice(), b"]"].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str) -> Json<'_> {
        Json::parse(text.as_bytes()).unwrap()
    }

    #[test]
    fn fields_are_found_past_brackets_and_quotes_in_strings() {
        let [a, b, c] =
            json(r#" { "x": ["]\\", {"a": "\"}"}], "a" : -1.5e3 ,"b":null, "a":true} "#).pick(["a", "b", "c"]);
        assert_eq!([a.bytes(), b.bytes(), c.bytes()], [b"true".as_slice(), b"null", b""]);
    }

    #[test]
    fn a_pair_is_one_code_point_and_a_lone_half_is_another() {
        let string = json(r#""é\ud83d\ude00\ud83d\u0041\n\ude00\/""#);
        assert_eq!(string.text(), "é😀\u{fffd}A\n\u{fffd}/");
        assert_eq!(Vec::from_iter(string.code_points()), [0, 2, 14, 20, 26, 28, 34]);
    }

    #[test]
    fn layout_and_escapes_do_not_change_what_is_shown() {
        assert_eq!(json("{\r\n \"a b\": [ \"\\u00e9\\n\", 1 ]\r\n}").shown(), r#"{"a b":["é\n",1]}"#);
    }

    #[test]
    fn any_items_can_be_removed() {
        let list = json("[ 0, 1 ,2,\n3 ]");
        for mask in 1..16 {
            let mut edits = Edits::new(list);
            edits.remove_items(list, |index, _| mask >> index & 1 == 1);
            let left: Vec<usize> = serde_json::from_slice(&edits.finish().unwrap()).unwrap();
            assert_eq!(left, Vec::from_iter((0..4).filter(|index| mask >> index & 1 == 0)));
        }
    }
}
