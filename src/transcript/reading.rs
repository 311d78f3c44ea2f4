//! What a record means, in the same terms for every format.

use std::borrow::Cow;
use std::num::NonZeroU64;

use super::json::Json;
use super::marks;
use crate::text::tokens;
use crate::text::words::list;

/// A hash of an identifier, since a large transcript holds hundreds of thousands of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(NonZeroU64);

impl Id {
    pub fn of(value: Json) -> Option<Self> {
        value.is_set().then(|| Self::of_bytes(value.shown().as_bytes()))
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(NonZeroU64::new(xxhash_rust::xxh3::xxh3_64(bytes)).unwrap_or(NonZeroU64::MIN))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Author {
    /// Not a message: the host's bookkeeping, an unknown kind, or a line that does not parse.
    #[default]
    None,
    System,
    /// Tool results too.
    User,
    Assistant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    /// Outlasts a summary.
    System,
    /// A system prompt that each request restates, so that only the last one counts.
    Instructions,
    Request,
    /// Sent in the user's name by the host.
    Context,
    /// A skill or a file of instructions that the host loaded on the way.
    Guidance,
    /// An earlier summary, ours or the host's.
    Summary,
    Reply,
    Thinking {
        signed: bool,
    },
    Call {
        changes_files: bool,
    },
    Result(ResultBody),
    /// One image of a message or of a result. It counts for no tokens.
    Image {
        from_tool: bool,
    },
}

impl PartKind {
    pub const SIGNED: Self = Self::Thinking { signed: true };
}

/// What may be done to a tool result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultBody {
    /// A string, or text blocks alone.
    Plain,
    /// Plain, but its middle was cut, which spares it being emptied.
    Trimmed,
    /// Text blocks among others: only the text can be cut.
    Mixed,
    /// Structured, a provider's own, or emptied already.
    Fixed,
}

/// How a call ended, by the marks that the host puts beside a result. A tool's own output cannot forge those.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// The format does not say.
    #[default]
    Unmarked,
    Done,
    /// It either failed or was refused.
    Error,
    /// It was allowed to run, and failed.
    Failed,
    Refused,
    /// Refused, and the result is what the user typed.
    RefusedInWords,
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub kind: PartKind,
    pub ending: Ending,
    /// Pairs a call with its result.
    pub call: Option<Id>,
    tokens: u32,
    block: [u32; 2],
    value: [u32; 2],
    name: [u32; 2],
}

impl Part {
    pub fn tokens(&self) -> usize {
        self.tokens as usize
    }

    /// The block or item that this part is.
    pub fn block<'a>(&self, record: Json<'a>) -> Json<'a> {
        slice(record, self.block)
    }

    /// Its content: text, a call's arguments or a result's body.
    pub fn value<'a>(&self, record: Json<'a>) -> Json<'a> {
        slice(record, self.value)
    }

    /// The tool that a call names.
    pub fn name<'a>(&self, record: Json<'a>) -> Json<'a> {
        slice(record, self.name)
    }

    pub fn is_result(&self) -> bool {
        matches!(self.kind, PartKind::Result(_))
    }
}

fn slice(record: Json<'_>, [start, end]: [u32; 2]) -> Json<'_> {
    Json::parsed_before(&record.bytes()[start as usize..end as usize])
}

/// How a record of a host's log stands to the others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    pub id: Option<Id>,
    pub parent: Option<Id>,
    /// Shared by the records of one reply.
    pub reply: Option<Id>,
    /// Part of a subagent's conversation.
    pub aside: bool,
    /// The host compacted here.
    pub boundary: bool,
    /// It acts on the records before it, so no summary may come between.
    pub looks_back: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub author: Author,
    pub link: Link,
    pub parts: Box<[Part]>,
}

impl Reading {
    pub fn has(&self, kind: PartKind) -> bool {
        self.parts.iter().any(|part| part.kind == kind)
    }
}

/// Gathers the parts of one record, counting their tokens.
pub struct PartReader<'a> {
    record: Json<'a>,
    parts: Vec<Part>,
    pub link: Link,
}

impl<'a> PartReader<'a> {
    pub fn read(record: Json<'a>, with: fn(&mut Self, Json<'a>) -> Author) -> Reading {
        let mut reader = Self { record, parts: Vec::new(), link: Link::default() };
        let author = with(&mut reader, record);
        // A copy, since shrinking the list would leave a hole that the next record's does not fit.
        Reading { author, link: reader.link, parts: reader.parts.as_slice().into() }
    }

    pub fn add(&mut self, kind: PartKind, call: Option<Id>, block: Json<'a>, value: Json<'a>, tokens: usize) {
        let (block, value, ending) = (self.span(block), self.span(value), Ending::Unmarked);
        self.parts.push(Part { kind, ending, call, tokens: tokens as u32, block, value, name: [0; 2] });
    }

    /// The limit on a transcript's size keeps it within 32 bits.
    fn span(&self, value: Json) -> [u32; 2] {
        let span = value.span_in(self.record.bytes());
        [span.start as u32, span.end as u32]
    }

    /// Says how the call ended whose result was added last.
    pub fn ended(&mut self, ending: Ending) {
        if let Some(result) = self.parts.iter_mut().rfind(|part| part.is_result()) {
            result.ending = ending;
        }
    }

    /// For a host that marks a whole record: revises the ending of its one result.
    pub fn revise_ending(&mut self, revise: impl FnOnce(Ending) -> Ending) {
        let mut results = self.parts.iter_mut().filter(|part| part.is_result());
        if let (Some(result), None) = (results.next(), results.next()) {
            result.ending = revise(result.ending);
        }
    }

    /// `content` is a block, or a list of blocks of which only the images are read.
    pub fn images(&mut self, content: Json<'a>, from_tool: bool) {
        for block in std::iter::once(content).chain(content.items()).filter(|block| image_stand_in(*block).is_some()) {
            self.add(PartKind::Image { from_tool }, None, block, Json::default(), 0);
        }
    }

    /// `content` is a string, or a list of blocks of which only the text is read.
    pub fn text(&mut self, kind: PartKind, block: Json<'a>, content: Json<'a>) {
        let texts: Vec<Cow<str>> = texts(content).map(Json::text).collect();
        if !texts.is_empty() {
            let ours = kind == PartKind::Request && texts.iter().any(|text| marks::is_summary(text));
            let tokens = texts.iter().map(|text| tokens::count(text)).sum();
            self.add(if ours { PartKind::Summary } else { kind }, None, block, content, tokens);
        }
    }

    pub fn thinking(&mut self, block: Json<'a>, content: Json<'a>, signed: bool) {
        let tokens = texts(content).map(|text| tokens::count(&text.text())).sum();
        self.add(PartKind::Thinking { signed }, None, block, content, tokens);
    }

    pub fn call(&mut self, block: Json<'a>, id: Json, name: Json, arguments: Json<'a>) {
        let (span, name) = (self.span(name), name.text());
        let lower = name.to_lowercase();
        let changes_files = list!("tool-changes-files").items().iter().any(|verb| lower.contains(verb));
        let tokens = tokens::count(&name) + tokens::count(&arguments.shown());
        self.add(PartKind::Call { changes_files }, Id::of(id), block, arguments, tokens);
        if let Some(call) = self.parts.last_mut() {
            call.name = span;
        }
    }

    /// A result whose body may be a string or a list of blocks.
    pub fn result(&mut self, block: Json<'a>, id: Json, body: Json<'a>) {
        let (mut tokens, mut text_count, mut trimmed, mut emptied) = (0, 0, false, true);
        for text in texts(body).map(Json::text) {
            tokens += tokens::count(&text);
            text_count += 1;
            trimmed |= text.contains(marks::TRIMMED);
            emptied &= marks::is_emptied(&text);
        }
        let state = if text_count == 0 && !body.is_array() {
            return self.fixed_result(block, id, body);
        } else if emptied {
            ResultBody::Fixed
        } else if body.is_array() && !body.items().all(|item| block_text(item).is_some()) {
            ResultBody::Mixed
        } else if trimmed {
            ResultBody::Trimmed
        } else {
            ResultBody::Plain
        };
        self.add(PartKind::Result(state), Id::of(id), block, body, tokens);
        if matches!(state, ResultBody::Fixed | ResultBody::Mixed) {
            self.images(body, true);
        }
    }

    /// A result that is never edited.
    pub fn fixed_result(&mut self, block: Json<'a>, id: Json, body: Json<'a>) {
        self.add(PartKind::Result(ResultBody::Fixed), Id::of(id), block, body, tokens::count(&body.shown()));
    }
}

/// If this is an image, the block of text that its provider takes in the same place.
pub fn image_stand_in(block: Json) -> Option<String> {
    let [kind, own_kind, media, inline] = block.pick(["type", "kind", "media_type", "inlineData"]);
    let is_image = |media: Json| media.text().starts_with("image/");
    let (before, after) = match (kind.tag(), own_kind.tag()) {
        ("image" | "image_url", _) => (r#"{"type":"text","text":"#, "}"),
        ("input_image", _) => (r#"{"type":"input_text","text":"#, "}"),
        (_, "binary") if is_image(media) => ("", ""),
        _ if is_image(inline.get("mimeType")) => (r#"{"text":"#, "}"),
        _ => return None,
    };
    Some(format!("{before}\"{}\"{after}", marks::IMAGE_REMOVED))
}

/// What stands in for an image is still treated as one, so that a second run sees the same results as the first.
fn is_words(value: Json) -> bool {
    value.is_string() && value.escaped() != marks::IMAGE_REMOVED.as_bytes()
}

/// The string of a text block.
pub fn block_text(block: Json<'_>) -> Option<Json<'_>> {
    let [kind, text] = block.pick(["type", "text"]);
    let is_text = matches!(kind.tag(), "text" | "input_text" | "output_text" | "summary_text");
    (is_text && is_words(text)).then_some(text)
}

pub fn joined(content: Json) -> String {
    Vec::from_iter(texts(content).map(Json::text)).join("\n\n")
}

/// The strings of content that is one string, or a list of strings and blocks.
pub fn texts(content: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let listed = content.items().filter_map(|item| if is_words(item) { Some(item) } else { block_text(item) });
    is_words(content).then_some(content).into_iter().chain(listed)
}
