//! Boxes along the axes, and the transforms that move them.

use std::array::from_fn;

/// x, y and z.
pub type Point = [f32; 3];

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// Its least corner.
    pub min: Point,
    /// Its greatest corner.
    pub max: Point,
}

impl Bounds {
    /// The box that holds nothing. No ray hits one with a NaN, and `min` and `max` pass a NaN over.
    pub const EMPTY: Self = Self::of_point([f32::NAN; 3]);

    pub(crate) const fn of_point(point: Point) -> Self {
        Self {
            min: point,
            max: point,
        }
    }

    pub(crate) fn around(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(Self::EMPTY, |all, part| Self {
            min: from_fn(|axis| all.min[axis].min(part.min[axis])),
            max: from_fn(|axis| all.max[axis].max(part.max[axis])),
        })
    }

    pub(crate) fn centre(&self) -> Point {
        from_fn(|axis| self.min[axis] / 2.0 + self.max[axis] / 2.0)
    }

    pub(crate) fn longest_axis(&self) -> usize {
        let length = |axis: usize| self.max[axis] - self.min[axis];
        let longest = (0..3).max_by(|&a, &b| length(a).total_cmp(&length(b)));
        longest.unwrap_or_default()
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = u32> {
        self.min.into_iter().chain(self.max).map(f32::to_bits)
    }

    /// A box around this one once it is moved. It has a margin, because a shader moves the ray the
    /// other way and rounds differently.
    pub(crate) fn transformed(&self, transform: &Transform) -> Self {
        const MARGIN: f32 = 8.0 * f32::EPSILON;
        let corner = |index: usize| from_fn(|axis| [self.min, self.max][index >> axis & 1][axis]);
        let Self { min, max } =
            Self::around((0..8).map(|index| Self::of_point(transform.apply(corner(index)))));
        let margin = |axis: usize| MARGIN * min[axis].abs().max(max[axis].abs());
        Self {
            min: from_fn(|axis| min[axis] - margin(axis)),
            max: from_fn(|axis| max[axis] + margin(axis)),
        }
    }
}

/// An affine transform, as three rows. The last column is the translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform(pub [[f32; 4]; 3]);

impl Transform {
    /// The transform that moves nothing.
    pub const IDENTITY: Self = Self([
        [1.0, 0.0, 0.0, 0.0],
        [0.0, 1.0, 0.0, 0.0],
        [0.0, 0.0, 1.0, 0.0],
    ]);

    /// Where a point goes.
    pub fn apply(&self, point: Point) -> Point {
        self.0.map(|row| {
            let products = (0..3).map(|axis| f64::from(row[axis]) * f64::from(point[axis]));
            (products.sum::<f64>() + f64::from(row[3])) as f32
        })
    }

    /// By Cramer's rule. That of a singular transform is not finite, and makes every ray miss.
    pub(crate) fn inverse(&self) -> Self {
        let at = |row: usize, column: usize| f64::from(self.0[row % 3][column % 3]);
        let cofactor = |row, column| {
            at(row + 1, column + 1) * at(row + 2, column + 2)
                - at(row + 1, column + 2) * at(row + 2, column + 1)
        };
        let determinant: f64 = (0..3).map(|index| at(0, index) * cofactor(0, index)).sum();
        Self(from_fn(|row| {
            let linear: [f64; 3] = from_fn(|column| cofactor(column, row) / determinant);
            let moved = (0..3).map(|axis| linear[axis] * f64::from(self.0[axis][3]));
            let [x, y, z] = linear;
            [x, y, z, -moved.sum::<f64>()].map(|entry| entry as f32)
        }))
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = u32> {
        self.0.into_iter().flatten().map(f32::to_bits)
    }
}
