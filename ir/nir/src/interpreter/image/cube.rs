//! The faces of a cube.

/// One face: for each of s, t and the major coordinate, the axis of a direction that gives it and
/// its sign.
#[derive(Clone, Copy)]
pub struct Face(pub usize);

const AXES: [[(usize, f64); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

impl Face {
    /// The one that a direction points at. Ties go to z, and then to y.
    pub fn of(direction: [f64; 3]) -> Self {
        let [x, y, z] = direction.map(f64::abs);
        let axis = match () {
            () if z >= x && z >= y => 2,
            () if y >= x => 1,
            () => 0,
        };
        Self(2 * axis + usize::from(direction[axis] < 0.0))
    }

    /// The axis that it looks along.
    pub fn axis(self) -> usize {
        self.0 / 2
    }

    /// A vector along this face's s, its t, and outward.
    pub fn local(self, vector: [f64; 3]) -> [f64; 3] {
        AXES[self.0].map(|(axis, sign)| sign * vector[axis])
    }

    /// Where a direction meets the face, from 0 to 1.
    pub fn project(self, direction: [f64; 3]) -> [f64; 3] {
        let [s, t, out] = self.local(direction);
        [0.5 * s / out + 0.5, 0.5 * t / out + 0.5, 0.0]
    }

    /// How that place changes when the direction does, by the quotient rule.
    pub fn project_change(self, direction: [f64; 3], change: [f64; 3]) -> [f64; 3] {
        let [s, t, out] = self.local(direction);
        let [ds, dt, d_out] = self.local(change);
        let quotient = |top: f64, d_top: f64| 0.5 * (d_top * out - top * d_out) / (out * out);
        [quotient(s, ds), quotient(t, dt), 0.0]
    }

    /// The face and the texel that lie at a place up to one texel beyond an edge of this one.
    pub fn across_edge(self, place: [i64; 2], size: i64) -> (Self, [i64; 2]) {
        let [s, t] = place.map(|index| (2 * index + 1) as f64 / size as f64 - 1.0);
        let mut direction = [0.0; 3];
        for ((axis, sign), length) in AXES[self.0].into_iter().zip([s, t, 1.0]) {
            direction[axis] = sign * length;
        }
        let next = Self::of(direction);
        let [s, t, _] = next.project(direction);
        let texel = |at: f64| ((at * size as f64).floor() as i64).clamp(0, size - 1);
        (next, [texel(s), texel(t)])
    }
}
