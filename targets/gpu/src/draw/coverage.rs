//! Which samples a shape covers. All of it is exact, in fixed point.

use std::ops::Range;

use super::state::Rect;

/// The bits after the point of a coordinate, once it is snapped to the grid.
pub const SUBPIXEL_BITS: u32 = 8;
/// The side of a pixel, in subpixels.
pub const PIXEL: i64 = 1 << SUBPIXEL_BITS;
/// The most samples of a pixel.
pub const MAX_SAMPLES: usize = 8;

/// A place in the framebuffer, in subpixels.
pub type Point = [i64; 2];

/// Vulkan's standard position of each sample in its pixel, if a pixel can have so many.
pub fn sample_positions(samples: u32) -> Option<&'static [[f32; 2]]> {
    Some(match samples {
        1 => &[[0.5, 0.5]],
        2 => &[[0.75, 0.75], [0.25, 0.25]],
        4 => &[
            [0.375, 0.125],
            [0.875, 0.375],
            [0.125, 0.625],
            [0.625, 0.875],
        ],
        8 => &[
            [0.5625, 0.3125],
            [0.4375, 0.6875],
            [0.8125, 0.5625],
            [0.3125, 0.1875],
            [0.1875, 0.8125],
            [0.0625, 0.4375],
            [0.6875, 0.9375],
            [0.9375, 0.0625],
        ],
        _ => return None,
    })
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The first column and row.
    pub start: [i64; 2],
    /// Those after the last.
    pub end: [i64; 2],
}

impl Bounds {
    /// No pixel. Its union with any other is that other.
    pub const NOTHING: Self = Self {
        start: [i32::MAX as i64; 2],
        end: [i32::MIN as i64; 2],
    };

    pub fn of(rect: Rect) -> Self {
        let start = rect.origin.map(i64::from);
        let end = [0, 1].map(|axis| start[axis] + i64::from(rect.extent[axis]));
        Self { start, end }
    }

    /// The pixels in which a polygon with these corners may cover something.
    pub fn around(corners: &[Point]) -> Self {
        let each = corners.iter().map(|corner| Self {
            start: corner.map(|at| at >> SUBPIXEL_BITS),
            end: corner.map(|at| (at + PIXEL - 1) >> SUBPIXEL_BITS),
        });
        each.fold(Self::NOTHING, Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            start: [0, 1].map(|axis| self.start[axis].min(other.start[axis])),
            end: [0, 1].map(|axis| self.end[axis].max(other.end[axis])),
        }
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self {
            start: [0, 1].map(|axis| self.start[axis].max(other.start[axis])),
            end: [0, 1].map(|axis| self.end[axis].min(other.end[axis])),
        }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start[0] >= self.end[0] || self.start[1] >= self.end[1]
    }

    /// The columns for axis 0, and the rows for axis 1.
    pub fn along(self, axis: usize) -> Range<i64> {
        self.start[axis]..self.end[axis]
    }

    pub fn pixels(self) -> usize {
        self.along(0).count().saturating_mul(self.along(1).count())
    }
}

/// Twice the area of a polygon. It is positive if the corners run with the clock, as y runs down.
pub fn twice_area(corners: impl Iterator<Item = Point> + Clone) -> i64 {
    let edges = corners.clone().zip(corners.cycle().skip(1));
    edges.map(|(a, b)| a[0] * b[1] - b[0] * a[1]).sum()
}

/// The half plane in which `along_x * x + along_y * y + origin` is not negative. The default is the
/// whole plane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    along_x: i64,
    along_y: i64,
    origin: i64,
}

impl Edge {
    /// An edge of a polygon whose corners run with the clock.
    fn between(from: Point, to: Point) -> Self {
        let along_x = from[1] - to[1];
        let along_y = to[0] - from[0];
        // The top-left rule: of two polygons that share an edge, a sample just on it belongs to the
        // one that lies to the right of it, or below it if it is level.
        let is_left = along_x > 0;
        let is_top = along_x == 0 && along_y > 0;
        let bias = i64::from(!is_left && !is_top);
        Self {
            along_x,
            along_y,
            origin: -(along_x * from[0] + along_y * from[1]) - bias,
        }
    }

    /// Those of `columns` in which a sample is inside, given where it lies in column 0.
    #[inline]
    fn narrow(&self, columns: Range<i64>, [x, y]: Point) -> Range<i64> {
        let Range { start, end } = columns;
        let value = self.along_x * x + self.along_y * y + self.origin;
        let step = self.along_x * PIXEL;
        match step {
            1.. => start.max(-value.div_euclid(step))..end,
            ..0 => start..end.min(value.div_euclid(-step) + 1),
            0 if value >= 0 => start..end,
            0 => start..start,
        }
    }
}

/// What a point, a line or a triangle covers. In each row that is one run of pixels.
#[derive(Clone, Debug)]
pub enum Shape {
    /// The samples inside a triangle or a parallelogram.
    Convex([Edge; 4]),
    /// Whole pixels.
    Runs {
        /// The row of the first run.
        first_row: i64,
        /// The columns in each row.
        runs: Vec<Range<i64>>,
    },
}

impl Shape {
    /// A triangle or a parallelogram, whose corners run in either direction.
    pub fn convex(corners: &[Point]) -> Self {
        let is_clockwise = twice_area(corners.iter().copied()) > 0;
        let mut edges = [Edge::default(); 4];
        for (place, &corner) in corners.iter().enumerate() {
            let next = corners[(place + 1) % corners.len()];
            edges[place] = match is_clockwise {
                true => Edge::between(corner, next),
                false => Edge::between(next, corner),
            };
        }
        Self::Convex(edges)
    }

    /// The part within `bounds` of a line by Bresenham's rule: the pixels whose diamonds the
    /// segment leaves, each repeated `width` times across the line's major axis.
    pub fn bresenham(mut ends: [Point; 2], width: i64, bounds: Bounds) -> Self {
        let [dx, dy] = [0, 1].map(|axis| ends[1][axis] - ends[0][axis]);
        let major = usize::from(dy.abs() > dx.abs());
        let minor = 1 - major;
        for end in &mut ends {
            end[minor] -= (width - 1) * PIXEL / 2;
        }
        let first_row = bounds.start[1];
        let mut runs = vec![Bounds::NOTHING.along(0); bounds.along(1).count()];
        for along in bounds.along(major) {
            let Some(across) = exited_pixel(ends, major, along) else {
                continue;
            };
            let mut block = bounds;
            block.start[major] = along;
            block.end[major] = along + 1;
            block.start[minor] = across;
            block.end[minor] = across + width;
            for row in block.intersection(bounds).along(1) {
                let run = &mut runs[(row - first_row) as usize];
                *run = run.start.min(block.start[0])..run.end.max(block.end[0]);
            }
        }
        Self::Runs { first_row, runs }
    }

    /// Those of `columns` in which it covers one sample of a row, given where the sample lies in
    /// its pixel.
    #[inline]
    pub fn run(&self, row: i64, columns: Range<i64>, [x, y]: Point) -> Range<i64> {
        match self {
            Self::Convex(edges) => {
                let sample = [x, row * PIXEL + y];
                let narrow = |columns, edge: &Edge| edge.narrow(columns, sample);
                edges.iter().fold(columns, narrow)
            }
            Self::Runs { first_row, runs } => {
                let run = &runs[(row - first_row) as usize];
                run.start.max(columns.start)..run.end.min(columns.end)
            }
        }
    }
}

/// Of the pixels that are at `along` on the major axis, the one whose diamond a segment leaves.
///
/// Vulkan breaks ties by moving the segment left by a tiny amount, and up by the square of that.
fn exited_pixel([start, end]: [Point; 2], major: usize, along: i64) -> Option<i64> {
    let minor = 1 - major;
    let direction = (end[major] - start[major]).signum();
    let length = (end[major] - start[major]).abs();
    if length == 0 {
        return None;
    }
    let rise = (end[minor] - start[minor]) * direction;
    let mut centre = [0; 2];
    centre[major] = along * PIXEL + PIXEL / 2;

    // The line meets the one diamond whose diagonal it crosses.
    let crossing = start[minor] * length + (centre[major] - start[major]) * rise;
    let tie_goes_up = major == 0 && rise > 0;
    let across = (crossing - i64::from(!tie_goes_up)).div_euclid(length * PIXEL);
    centre[minor] = across * PIXEL + PIXEL / 2;

    let has_left = |point: Point| {
        let offset = [0, 1].map(|axis| point[axis] - centre[axis]);
        let distance = offset[0].abs() + offset[1].abs();
        let is_inside = distance < PIXEL / 2 || distance == PIXEL / 2 && offset[0] > 0;
        let is_past_centre = (offset[major] > 0) == (direction > 0);
        is_past_centre && !is_inside
    };
    (has_left(end) && !has_left(start)).then_some(across)
}
