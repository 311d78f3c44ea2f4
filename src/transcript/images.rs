//! Taking images out, oldest first. They count for no tokens, but are most of a transcript's bytes.

use super::document::Document;
use super::json::{Edits, Json};
use super::reading::{Author, Part, PartKind, image_stand_in};
use super::record::Record;

/// An agent that works from screenshots compares the last few.
const NEWEST_SPARED: usize = 3;
/// A shorter string is not an image's data.
const SHORTEST_DATA_BYTES: usize = 256;

/// A record's position, and an image's among its parts.
pub type Place = (usize, usize);

fn is_image(part: &Part) -> bool {
    matches!(part.kind, PartKind::Image { .. })
}

fn live<'d>(document: &'d Document) -> impl Iterator<Item = (Place, &'d Record<'d>, &'d Part)> {
    let records = document.records.iter().enumerate().filter(|(_, record)| record.live);
    records.flat_map(|(at, record)| {
        let images = record.reading.parts.iter().enumerate().filter(|(_, part)| is_image(part));
        images.map(move |(index, part)| ((at, index), record, part))
    })
}

/// The model has not seen what comes after its last reply.
fn last_reply(document: &Document) -> usize {
    document.records.iter().rposition(|record| record.live && record.reading.author == Author::Assistant).unwrap_or(0)
}

/// Those that tools returned, but for the newest. The user's own cannot be had again.
pub fn old(document: &Document) -> Vec<Place> {
    let from_tools = live(document).filter(|(.., part)| part.kind == PartKind::Image { from_tool: true });
    let mut places = Vec::from_iter(from_tools.map(|(place, ..)| place));
    places.truncate(places.len().saturating_sub(NEWEST_SPARED));
    let last_reply = last_reply(document);
    places.retain(|(at, _)| *at < last_reply);
    places
}

/// The fewest that hold `bytes`, those of tools first, and whether they do hold that many.
pub fn holding(document: &Document, bytes: usize, unseen_too: bool) -> (Vec<Place>, bool) {
    let (last_reply, from_tool) =
        (last_reply(document), |part: &Part| part.kind == PartKind::Image { from_tool: true });
    let may_go = live(document).filter(|((at, _), _, part)| *at < last_reply || unseen_too && from_tool(part));
    let mut images = Vec::from_iter(may_go);
    images.sort_by_key(|((at, _), _, part)| (*at >= last_reply, !from_tool(part)));
    let (mut places, mut held) = (Vec::new(), 0);
    for (place, record, part) in images {
        if held < bytes {
            let image = part.block(record.json());
            let freed = image.bytes().len() + copies(record, image).map(|copy| copy.bytes().len()).sum::<usize>();
            held += freed.saturating_sub(image_stand_in(image).map_or(0, |text| text.len()));
            places.push(place);
        }
    }
    places.sort_unstable();
    (places, held >= bytes)
}

/// `places` are in order.
pub fn remove(document: &mut Document, places: &[Place]) {
    for places in places.chunk_by(|a, b| a.0 == b.0) {
        let record = &mut document.records[places[0].0];
        let (mut edits, mut blanked) = (Edits::new(record.json()), Vec::new());
        for image in places.iter().map(|&(_, index)| record.reading.parts[index].block(record.json())) {
            edits.replace(image, image_stand_in(image).unwrap_or_default());
            blanked.extend(copies(record, image));
        }
        blanked.sort_by_key(|copy| copy.bytes().as_ptr());
        blanked.dedup_by_key(|copy| copy.bytes().as_ptr());
        blanked.into_iter().for_each(|copy| edits.replace(copy, "\"\""));
        if let Some(bytes) = edits.finish() {
            record.rewrite(document.format.reader(), &bytes);
        }
    }
}

/// The host's own copies of an image's data, outside all that the model sees.
fn copies<'r>(record: &'r Record, image: Json<'r>) -> impl Iterator<Item = Json<'r>> {
    let data = image.strings().map(Json::bytes).find(|data| data.len() >= SHORTEST_DATA_BYTES);
    let is_sent = move |string: &Json| {
        let mut blocks = record.reading.parts.iter().map(|part| part.block(record.json()).bytes());
        blocks.any(|block| block.as_ptr_range().contains(&string.bytes().as_ptr()))
    };
    record.json().strings().filter(move |string| Some(string.bytes()) == data && !is_sent(string))
}
