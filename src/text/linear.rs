//! Linear scores over named features. The weights are data in `config/weights`, which `benches/judgement/run` fits.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// For each feature, what it adds to each of `N` scores.
pub struct Weights<const N: usize> {
    by_feature: FxHashMap<u64, [f32; N]>,
    #[cfg(feature = "fitting")]
    name: &'static str,
}

/// The `Weights` of the file of this name.
macro_rules! weights {
    ($name:literal) => {
        $crate::text::linear::Weights::read(
            $name,
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/config/weights/", $name, ".tsv")),
        )
    };
}
pub(crate) use weights;

impl<const N: usize> Weights<N> {
    /// Each line is `family:name` and `N` weights in hundredths, with tabs between.
    #[cfg_attr(not(feature = "fitting"), expect(unused_variables))]
    pub fn read(name: &'static str, table: &str) -> Self {
        #[cfg(feature = "fitting")]
        let table = fitting::REPLACED.get().and_then(|tables| tables.get(name)).map_or(table, String::as_str);
        let row = |line: &str| {
            let mut cells = line.split('\t');
            let (family, feature) = cells.next()?.split_once(':')?;
            let hundredths = |_| cells.next().and_then(|cell| cell.parse::<i16>().ok()).unwrap_or(0);
            Some((key(family, feature), std::array::from_fn(hundredths).map(|weight| f32::from(weight) / 100.0)))
        };
        let rows: Vec<_> = table.lines().filter(|line| !line.starts_with('#')).filter_map(row).collect();
        Self {
            by_feature: FxHashMap::from_iter(rows),
            #[cfg(feature = "fitting")]
            name,
        }
    }

    pub fn sums(&self) -> Sums<'_, N> {
        Sums {
            weights: self,
            totals: [0.0; N],
            #[cfg(feature = "fitting")]
            features: String::new(),
        }
    }
}

#[inline]
fn key(family: &str, name: &str) -> u64 {
    FxBuildHasher.hash_one((family, name))
}

/// The scores of one piece of text, as its features are added.
#[derive(Clone)]
pub struct Sums<'a, const N: usize> {
    weights: &'a Weights<N>,
    totals: [f32; N],
    #[cfg(feature = "fitting")]
    features: String,
}

impl<const N: usize> Sums<'_, N> {
    /// A feature with no weight adds nothing. Neither word may hold a tab or a line end.
    #[inline]
    pub fn add(&mut self, family: &str, name: &str, value: f32) {
        if value == 0.0 {
            return;
        }
        if let Some(weights) = self.weights.by_feature.get(&key(family, name)) {
            self.totals.iter_mut().zip(weights).for_each(|(total, weight)| *total += weight * value);
        }
        #[cfg(feature = "fitting")]
        self.features.push_str(&format!("\t{family}:{name}\t{value}"));
    }

    #[inline]
    pub fn add_if(&mut self, family: &str, name: &str, holds: bool) {
        self.add(family, name, f32::from(u8::from(holds)));
    }

    /// Adds every feature of `other`, at this share of its value.
    pub fn include(&mut self, other: &Self, share: f32) {
        self.totals.iter_mut().zip(other.totals).for_each(|(total, more)| *total += more * share);
        #[cfg(feature = "fitting")]
        for pair in other.features.split('\t').skip(1).collect::<Vec<_>>().chunks(2) {
            self.features.push_str(&format!("\t{}\t{}", pair[0], pair[1].parse::<f32>().unwrap_or(0.0) * share));
        }
    }

    /// `place` tells the fitting script which text this was. It is only called in a build for fitting.
    #[cfg_attr(not(feature = "fitting"), expect(unused_variables))]
    pub fn totals(&self, place: impl FnOnce() -> String) -> [f32; N] {
        #[cfg(feature = "fitting")]
        if let Some(mut record) = fitting::RECORD.get().and_then(|record| record.lock().ok()) {
            record.push_str(&format!("{}\t{}{}\n", self.weights.name, place(), self.features));
        }
        self.totals
    }
}

/// What the fitting script reads and replaces.
#[cfg(feature = "fitting")]
pub mod fitting {
    use std::collections::BTreeMap;
    use std::sync::{Mutex, OnceLock};

    /// Tables to use in place of those that were compiled in, by name.
    pub static REPLACED: OnceLock<BTreeMap<String, String>> = OnceLock::new();
    /// A line for each text that is scored: the table's name, the place, and each feature with its value.
    pub static RECORD: OnceLock<Mutex<String>> = OnceLock::new();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_features_add_their_weights_by_their_values() {
        let weights = Weights::<2>::read("test", "# feature:name\ta\tb\nword:rule\t150\t-50\nsize:a:b\t0\t200\n");
        let (mut parent, mut child) = (weights.sums(), weights.sums());
        parent.add("word", "rule", 2.0);
        parent.add("size", "rule", 1.0);
        child.add_if("size", "a:b", true);
        child.add_if("word", "rule", false);
        child.include(&parent, 0.5);
        assert_eq!([parent.totals(String::new), child.totals(String::new)], [[3.0, -1.0], [1.5, 1.5]]);
    }
}
