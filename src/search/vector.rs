//! A text's meaning as a model gives it: a direction, with one byte for each dimension.

use serde::{Deserialize, Serialize};

/// Twice as many as the largest models have. It keeps a sum of products within 32 bits.
const MOST_DIMENSIONS: usize = 16_384;

/// The default stands for a text that the model refused, and is like no other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Vector(Vec<i8>);

impl Vector {
    /// `None` if the numbers point nowhere.
    pub fn new(numbers: &[f32]) -> Option<Self> {
        let largest = numbers.iter().fold(0.0, |largest: f32, number| largest.max(number.abs()));
        let is_sound = largest > 0.0 && numbers.len() <= MOST_DIMENSIONS && numbers.iter().all(|n| n.is_finite());
        is_sound.then(|| Self(numbers.iter().map(|number| (number / largest * 127.0).round() as i8).collect()))
    }

    pub fn dimensions(&self) -> usize {
        self.0.len()
    }

    /// `None` if the two cannot be of one model.
    pub fn cosine(&self, other: &Self) -> Option<f32> {
        let dot = |a: &[i8], b: &[i8]| a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>() as f32;
        let (a, b) = (&self.0, &other.0);
        (a.len() == b.len()).then(|| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()).filter(|cosine| cosine.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_for_each_dimension_keeps_the_cosine_at_any_scale() {
        let mut random = fastrand::Rng::with_seed(5);
        for scale in [1e-20, 1.0, 1e20] {
            let a: Vec<f32> = (0..384).map(|_| random.f32() - 0.5).collect();
            let b: Vec<f32> = a.iter().map(|number| number + random.f32() - 0.5).collect();
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let exact = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
            let scaled = Vector::new(&Vec::from_iter(b.iter().map(|number| number * scale))).unwrap();
            assert!((Vector::new(&a).unwrap().cosine(&scaled).unwrap() - exact).abs() < 0.002);
        }
    }

    #[test]
    fn what_points_nowhere_is_like_nothing() {
        for numbers in [&[][..], &[0.0, 0.0], &[1.0, f32::NAN], &[1.0, f32::INFINITY]] {
            assert_eq!(Vector::new(numbers), None);
        }
        assert_eq!(Vector::default().cosine(&Vector::default()), None);
        assert_eq!(Vector::new(&[1.0]).unwrap().cosine(&Vector::new(&[1.0, 0.0]).unwrap()), None);
    }
}
