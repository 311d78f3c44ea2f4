//! From the rows of an index that have each term, to their counts and the groups that are worth reading.
//!
//! The estimate here only has to put the best groups among the first few hundred. The score then ranks what they hold.

use super::keys::Rows;
use super::query::{Query, RELATED};
use super::score::{Counts, IN_HEADING, IN_PERIOD};

/// What a term is taken to be worth to a passage from anywhere in its group, and from the passage next to it.
const IN_GROUP: f32 = 0.2;
const BESIDE: f32 = 0.2;
/// How much less a passage's own words count for each mean length that it has.
const LENGTH_PENALTY: f32 = 0.3;
/// So many groups are read, and more for each result that is wanted.
const MOST_GROUPS: (usize, usize) = (240, 4);
/// Where groups are large, only so many are read past `MOST_BYTES`.
const FEWEST_GROUPS: (usize, usize) = (16, 2);
const MOST_BYTES: usize = 256 << 10;
/// Equal estimates may be copies of one text, so they get no more than one part in this many.
const PARTS_FOR_EQUALS: usize = 4;

/// The rows that have one term, in any order.
pub struct Postings {
    pub same: Vec<u32>,
    pub related: Vec<u32>,
}

pub struct Picks {
    /// The first row of each group, best first.
    pub groups: Vec<u32>,
    /// Of all that has been read, with all that is in the index.
    pub(super) counts: Counts,
    fewest: usize,
}

impl Picks {
    pub fn are_enough(&self, groups: usize, bytes: usize) -> bool {
        groups >= self.fewest && bytes >= MOST_BYTES
    }
}

struct Table {
    lengths: Vec<u8>,
    /// The first row of each group, and then the number of rows.
    starts: Vec<u32>,
    group_of: Vec<u32>,
}

impl Table {
    fn of(indexed: &[&Rows]) -> Self {
        let lengths = indexed.iter().map(|rows| rows.lengths.as_slice()).collect::<Vec<_>>().concat();
        let mut starts = Vec::new();
        let group_of = (0..).zip(&lengths).map(|(row, &length)| {
            starts.extend((length == 0).then_some(row));
            starts.len().saturating_sub(1) as u32
        });
        let group_of = group_of.collect();
        starts.push(lengths.len() as u32);
        Self { lengths, starts, group_of }
    }

    /// Each row once and in order, with the term's strength there. Rows that another process has just added are left out.
    fn strengths(&self, Postings { same, related }: Postings) -> Vec<(u32, f32)> {
        let both = same.into_iter().map(|row| (row, 1.0)).chain(related.into_iter().map(|row| (row, RELATED)));
        let mut rows: Vec<_> = both.filter(|&(row, _)| (row as usize) < self.lengths.len()).collect();
        rows.sort_by_key(|&(row, _)| row);
        rows.dedup_by_key(|&mut (row, _)| row);
        rows
    }

    /// For each group that has a term: its number, the term's worth from its headings, and the passages that have it.
    fn by_group<'a>(&'a self, rows: &'a [(u32, f32)]) -> impl Iterator<Item = (usize, f32, &'a [(u32, f32)])> {
        let group_of = |&(row, _): &(u32, f32)| self.group_of[row as usize] as usize;
        rows.chunk_by(move |a, b| group_of(a) == group_of(b)).map(move |rows| match rows[0] {
            (row, strength) if self.lengths[row as usize] == 0 => {
                (group_of(&rows[0]), strength * IN_HEADING, &rows[1..])
            }
            _ => (group_of(&rows[0]), 0.0, rows),
        })
    }

    fn passages_in(&self, group: usize) -> f32 {
        (self.starts[group + 1] - self.starts[group] - 1) as f32
    }

    /// As the score counts them.
    fn count(&self, rows: &[(u32, f32)]) -> f64 {
        let in_group = |(group, above, passages): (usize, f32, &[(u32, f32)])| {
            let own: f32 = passages.iter().map(|(_, strength)| (strength - above).max(0.0)).sum();
            f64::from(own + above * self.passages_in(group))
        };
        self.by_group(rows).map(in_group).sum()
    }
}

/// For each row. Empty if the query names no time.
fn nearness(query: &Query, indexed: &[&Rows], table: &Table) -> Vec<f32> {
    let Some(period) = query.period else { return Vec::new() };
    let runs = indexed.iter().flat_map(|rows| &rows.dates);
    let all =
        runs.flat_map(|&(date, run)| std::iter::repeat_n(date.map_or(0.0, |date| period.nearness(date)), run as _));
    all.zip(&table.lengths).map(|(nearness, &length)| if length == 0 { 0.0 } else { nearness }).collect()
}

/// `postings` are those of each term. `read` counts what has been read so far.
pub fn pick(query: &Query, read: &Counts, indexed: &[&Rows], postings: Vec<Postings>, limit: usize) -> Picks {
    let table = Table::of(indexed);
    let terms: Vec<_> = postings.into_iter().map(|postings| table.strengths(postings)).collect();
    let (nearness, group_count) = (nearness(query, indexed, &table), table.starts.len() - 1);
    let counts = read.with(
        (table.lengths.len() - group_count) as f64,
        indexed.iter().map(|rows| rows.words as f64).sum(),
        nearness.iter().copied().map(f64::from).sum(),
        terms.iter().map(|rows| table.count(rows)),
    );
    let scale = counts.scale(query);

    // `of_rows` has a spare place at the end, for the neighbour of the last.
    let (mut of_groups, mut of_rows) = (vec![0.0_f32; group_count], vec![0.0_f32; table.lengths.len() + 1]);
    for (rows, rarity) in terms.iter().zip(&scale.terms) {
        for (group, above, passages) in table.by_group(rows) {
            let spread = passages.len() as f32 / (passages.len() as f32 + table.passages_in(group) / 40.0);
            of_groups[group] += rarity * (above + IN_GROUP * spread);
            for &(row, strength) in passages {
                let (row, worth) = (row as usize, rarity * strength);
                let length = f32::from(table.lengths[row] - 1) / scale.mean_words;
                of_rows[row] += worth * (1.0 / (1.0 + LENGTH_PENALTY * (length - 1.0)) - above / 2.0).max(0.0);
                [row.saturating_sub(1), row + 1].into_iter().for_each(|beside| of_rows[beside] += worth * BESIDE);
            }
        }
    }
    let estimates = table.starts.windows(2).zip(of_groups).map(|(bounds, shared)| {
        let of_passage = |row: u32| {
            let nearness = nearness.get(row as usize).unwrap_or(&0.0);
            (shared + of_rows[row as usize] + nearness * scale.period) * (1.0 + IN_PERIOD * nearness)
        };
        ((bounds[0] + 1..bounds[1]).map(of_passage).fold(0.0, f32::max), bounds[0])
    });
    let allowance = |(base, each): (usize, usize)| limit.saturating_mul(each).saturating_add(base);
    let groups = best(estimates.filter(|&(estimate, _)| estimate > 0.0).collect(), allowance(MOST_GROUPS));
    Picks { groups, counts, fewest: allowance(FEWEST_GROUPS) }
}

/// Of equals, the later comes first, as among results.
fn best(mut estimates: Vec<(f32, u32)>, most: usize) -> Vec<u32> {
    // Positive numbers are ordered as their bits are.
    estimates.sort_unstable_by_key(|&(estimate, row)| std::cmp::Reverse((estimate.to_bits(), row)));
    let equals = if estimates.len() > most { most / PARTS_FOR_EQUALS } else { most };
    let varied = estimates.chunk_by(|a, b| a.0 == b.0).flat_map(|alike| alike.iter().take(equals));
    varied.take(most).map(|&(_, row)| row).collect()
}
