//! The token usage that a host stores. It decides by the last figure whether to compact, so that one must follow the
//! conversation down. All the others record what was paid, and stay.

use super::document::Document;
use super::json::{Edits, Json};
use crate::text::size::Unit;

/// The last record with a usage, and our own count of what that measured.
fn last(document: &Document) -> Option<(usize, usize)> {
    let Document { format, records, .. } = document;
    let at = records.iter().rposition(|record| format.usage(record).iter().any(|counts| sum(counts) > 0))?;
    // A host adds its own estimate for what follows the figure, unless a summary has come between.
    let measured = if records[at].live { &records[..=at] } else { records };
    Some((at, document.size_with(measured.iter().filter(|record| record.live), Unit::Tokens)))
}

fn sum(counts: &[Json]) -> u128 {
    counts.iter().filter_map(|count| count.as_u64()).map(u128::from).sum()
}

pub fn measured_tokens(document: &Document) -> usize {
    last(document).map_or(0, |(_, tokens)| tokens)
}

/// Lowers it in proportion, since the provider's tokens are not ours. `before` is what `measured_tokens` gave.
pub fn lower(document: &mut Document, before: usize) {
    let Some((at, now)) = last(document).filter(|&(_, now)| now < before) else { return };
    let (format, record) = (document.format, &mut document.records[at]);
    let mut edits = Edits::new(record.json());
    for counts in format.usage(record) {
        let mut excess = sum(&counts) * (before - now) as u128 / before as u128;
        for (count, old) in counts.into_iter().filter_map(|count| Some((count, u128::from(count.as_u64()?)))) {
            let less = excess.min(old);
            edits.replace(count, (old - less).to_string());
            excess -= less;
        }
    }
    if let Some(bytes) = edits.finish() {
        record.rewrite(format.reader(), &bytes);
    }
}
