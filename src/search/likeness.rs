//! How like the query each passage is in meaning, and what that adds to its score.
//!
//! Models differ in the cosines that they give, so likeness is counted in standard deviations above the memory's mean.

use rustc_hash::FxHashMap;

use super::piece::Piece;
use crate::memory::archive::Group;

/// Of one standard deviation, on the scale of the words' score, where a rare word is worth about five.
const WORTH: f32 = 2.0;
/// A passage is found without any of the query's words if it is this alike, and among so many that are most alike.
const LEAST_ALONE: f32 = 0.9;
const MOST_ALONE: usize = 100;
/// What likeness usually adds to a good match. One that has no vector yet gets it too, and so keeps its place.
const USUAL_GAIN: f32 = 1.4;
/// What one standard deviation adds to the logarithm of the odds that a passage is needed.
const LOG_ODDS: f32 = 1.0;
/// That of a good match, which one that has no vector yet is taken to have.
const USUAL_LIKENESS: f32 = 2.0;
/// It keeps the odds finite.
const MOST_LIKENESS: f32 = 10.0;

pub struct Likeness {
    /// By each piece's key.
    pieces: FxHashMap<u64, f32>,
    least_alone: f32,
}

impl Likeness {
    /// From each piece's cosine with the query. `None` if they tell no piece from another.
    pub fn new(mut pieces: FxHashMap<u64, f32>) -> Option<Self> {
        let mean_of = |of: &dyn Fn(f64) -> f64| {
            pieces.values().map(|&cosine| of(cosine.into())).sum::<f64>() / pieces.len() as f64
        };
        let mean = mean_of(&|cosine| cosine);
        let deviation = Some(mean_of(&|cosine| (cosine - mean).powi(2)).sqrt()).filter(|&found| found > 1e-6)?;
        pieces.values_mut().for_each(|own| *own = ((f64::from(*own) - mean) / deviation) as f32);
        let mut alike = Vec::from_iter(pieces.values().copied().filter(|&own| own >= LEAST_ALONE));
        alike.sort_by(|a, b| b.total_cmp(a));
        Some(Self { least_alone: alike.get(MOST_ALONE - 1).copied().unwrap_or(LEAST_ALONE), pieces })
    }

    /// For each passage, that of its best piece. `None` where no piece has a vector.
    pub(super) fn of(&self, group: &Group) -> Vec<Option<f32>> {
        let of_piece = |piece: &Piece| self.pieces.get(&piece.key).copied();
        let of_passage = |index| Piece::all_of(group, index).iter().filter_map(of_piece).reduce(f32::max);
        (0..group.passages.len()).map(of_passage).collect()
    }

    pub(super) fn is_enough_alone(&self, likeness: Option<f32>) -> bool {
        likeness.is_some_and(|likeness| likeness >= self.least_alone)
    }
}

/// Unlikeness takes nothing away, since a model makes little of the names and numbers that words match best.
pub fn fused(words: f32, likeness: Option<f32>) -> f32 {
    likeness.map_or(words * USUAL_GAIN, |likeness| words + WORTH * likeness.max(0.0))
}

/// What the odds that a passage is needed are multiplied by.
pub fn odds_ratio(likeness: Option<f32>) -> f32 {
    likeness.map_or(1.0, |likeness| (LOG_ODDS * (likeness.clamp(0.0, MOST_LIKENESS) - USUAL_LIKENESS)).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_models_own_scale_of_cosines_makes_no_difference() {
        let mut random = fastrand::Rng::with_seed(9);
        for count in [2, 7, 5000] {
            let wide: FxHashMap<u64, f32> = (0..count).map(|key| (key, random.f32())).collect();
            let narrow = wide.iter().map(|(&key, cosine)| (key, 0.8 + cosine / 10.0)).collect();
            let (wide, narrow) = (Likeness::new(wide).unwrap(), Likeness::new(narrow).unwrap());
            assert!(wide.pieces.iter().all(|(key, own)| (own - narrow.pieces[key]).abs() < 0.01));
            let alone = wide.pieces.values().filter(|&&own| wide.is_enough_alone(Some(own))).count();
            assert!((1..=MOST_ALONE).contains(&alone), "{alone} of {count}");
        }
    }

    #[test]
    fn cosines_that_are_all_the_same_say_nothing() {
        for count in [0, 1, 1000] {
            assert!(Likeness::new((0..count).map(|key| (key, 0.3)).collect()).is_none());
        }
    }
}
