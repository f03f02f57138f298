//! From clip space to the framebuffer: the viewport's transform, and the planes of what is
//! interpolated.

use std::array::from_fn;

use shc_sim::Fault;

use super::clip::{Weights, weighted};
use super::coverage::{Bounds, PIXEL, Point};
use super::stages::{Facet, Plane, Vertex};
use super::state::{Rasterization, Rect, Viewport};

/// No number of a viewport is larger than this.
const MAX_VIEWPORT: f32 = 65536.0;
/// A triangle is clipped only if it reaches this many pixels from the viewport's centre. Within
/// that, its edge functions fit into 64 bits.
const GUARD_BAND: f64 = (1 << 18) as f64;

/// A viewport with its scissor.
pub struct Window {
    centre: [f64; 2],
    half_extent: [f64; 2],
    depths: [f64; 2],
    /// The pixels that can be drawn through it.
    pub bounds: Bounds,
    /// The size of x/w and of y/w at which a triangle is clipped.
    pub triangle_reach: [f64; 2],
    /// The least and the greatest depth that is tested or stored.
    pub depth_range: [f32; 2],
}

impl Window {
    /// `drawable` is what the framebuffer has room for.
    pub fn new(
        viewport: &Viewport,
        scissor: Rect,
        drawable: Bounds,
        state: &Rasterization,
    ) -> Result<Self, Fault> {
        let numbers = [viewport.origin, viewport.extent, viewport.depths];
        let [origin, extent, depths] = numbers.map(|pair| pair.map(f64::from));
        let mut all = numbers.as_flattened().iter();
        if let Some(number) = all.find(|it| !(-MAX_VIEWPORT..=MAX_VIEWPORT).contains(*it)) {
            return Err(Fault::launch(format!(
                "a viewport's numbers must be within {MAX_VIEWPORT} of 0, and one is {number}"
            )));
        }
        let half_extent = extent.map(|size| size / 2.0);
        let centre: [f64; 2] = from_fn(|axis| origin[axis] + half_extent[axis]);
        let touched = Bounds {
            start: from_fn(|axis| (centre[axis] - half_extent[axis].abs()).floor() as i64),
            end: from_fn(|axis| (centre[axis] + half_extent[axis].abs()).ceil() as i64),
        };
        // The rasteriser can only leave out whole pixels, so a side within one must be clipped at.
        let triangle_reach = from_fn(|axis| {
            let is_whole = origin[axis].fract() == 0.0 && extent[axis].fract() == 0.0;
            match is_whole {
                true => GUARD_BAND / half_extent[axis].abs(),
                false => 1.0,
            }
        });
        let [near, far] = viewport.depths;
        let depth_range = match state.depth_clamp {
            true => [near.min(far), near.max(far)],
            false => [near.min(far).min(0.0), near.max(far).max(1.0)],
        };
        Ok(Self {
            centre,
            half_extent,
            depths,
            bounds: touched
                .intersection(Bounds::of(scissor))
                .intersection(drawable),
            triangle_reach,
            depth_range,
        })
    }

    /// Where a point of a primitive falls. One that lies in the eye falls nowhere.
    pub fn project(&self, vertices: [&Vertex; 3], weights: Weights) -> Option<Corner> {
        let of_vertices = |axis: usize| vertices.map(|vertex| f64::from(vertex.position[axis]));
        let position: [f64; 4] = from_fn(|axis| weighted(weights, of_vertices(axis)));
        let [.., z, w] = position;
        let at = from_fn(|axis| self.centre[axis] + self.half_extent[axis] * (position[axis] / w));
        let [near, far] = self.depths;
        let point_size =
            |vertex: &Vertex| f64::from(vertex.point_size.unwrap_or(1.0).min(f32::MAX));
        let corner = Corner {
            at,
            snapped: at.map(snap),
            point_size: weighted(weights, vertices.map(point_size)),
            depth: near + (far - near) * (z / w),
            reciprocal_w: 1.0 / w,
            perspective: [1, 2].map(|vertex| weights[vertex] / w),
            linear: [1, 2].map(|vertex| weights[vertex] * of_vertices(3)[vertex] / w),
        };
        (w > 0.0).then_some(corner)
    }
}

/// The nearest subpixel. Rounding in the clipper cannot take it far out of the guard band.
pub fn snap(pixels: f64) -> i64 {
    let limited = pixels.clamp(-2.0 * GUARD_BAND, 2.0 * GUARD_BAND);
    (limited * PIXEL as f64).round_ties_even() as i64
}

/// A corner of a clipped primitive, with the values there of each plane of a [`Facet`].
#[derive(Clone, Copy, Debug)]
pub struct Corner {
    /// Where the planes take it to be, in pixels.
    pub at: [f64; 2],
    /// Where the edges take it to be.
    pub snapped: Point,
    /// The size of a point that is drawn here.
    pub point_size: f64,
    pub depth: f64,
    reciprocal_w: f64,
    perspective: [f64; 2],
    linear: [f64; 2],
}

impl Corner {
    /// Makes the planes agree with the edges, so that no covered sample lies beyond the vertices.
    pub fn move_to_grid(&mut self) {
        self.at = self.snapped.map(|at| at as f64 / PIXEL as f64);
    }
}

/// Three corners, and how the weights of the second and the third change over the framebuffer.
pub struct Basis<'a> {
    corners: [&'a Corner; 3],
    /// For each of those two, what a step along x and one along y add.
    gradients: [[f64; 2]; 2],
}

impl<'a> Basis<'a> {
    /// Nothing changes.
    pub fn point(corner: &'a Corner) -> Self {
        Self {
            corners: [corner; 3],
            gradients: [[0.0; 2]; 2],
        }
    }

    /// Values change along the line, and not across it.
    pub fn line(start: &'a Corner, end: &'a Corner) -> Self {
        let [dx, dy] = [0, 1].map(|axis| end.at[axis] - start.at[axis]);
        let squared_length = dx * dx + dy * dy;
        Self {
            corners: [start, end, start],
            gradients: [[dx / squared_length, dy / squared_length], [0.0; 2]],
        }
        .or_level()
    }

    /// Values change along the line's major axis, and not along the other.
    pub fn line_on_major_axis(start: &'a Corner, end: &'a Corner) -> Self {
        let [dx, dy] = [0, 1].map(|axis| end.at[axis] - start.at[axis]);
        let gradient = match dy.abs() > dx.abs() {
            true => [0.0, 1.0 / dy],
            false => [1.0 / dx, 0.0],
        };
        Self {
            corners: [start, end, start],
            gradients: [gradient, [0.0; 2]],
        }
        .or_level()
    }

    pub fn triangle(corners: [&'a Corner; 3]) -> Self {
        let side = |to: usize| [0, 1].map(|axis| corners[to].at[axis] - corners[0].at[axis]);
        let [x1, y1] = side(1);
        let [x2, y2] = side(2);
        let area = x1 * y2 - x2 * y1;
        Self {
            corners,
            gradients: [[y2 / area, -x2 / area], [-y1 / area, x1 / area]],
        }
        .or_level()
    }

    /// What has no length or no area has the first corner's values everywhere.
    fn or_level(self) -> Self {
        match self
            .gradients
            .as_flattened()
            .iter()
            .all(|it| it.is_finite())
        {
            true => self,
            false => Self::point(self.corners[0]),
        }
    }

    /// The plane that has `value` at each corner.
    pub fn plane(&self, value: impl Fn(&Corner) -> f64) -> Plane {
        let [first, second, third] = self.corners.map(value);
        let [along_x, along_y] = [0, 1].map(|axis| {
            (second - first) * self.gradients[0][axis] + (third - first) * self.gradients[1][axis]
        });
        let [x, y] = self.corners[0].at;
        Plane {
            origin: first - along_x * x - along_y * y,
            along_x,
            along_y,
        }
    }

    /// `facet` with these planes.
    pub fn fill(&self, facet: Facet) -> Facet {
        Facet {
            perspective: [0, 1].map(|index| self.plane(|corner| corner.perspective[index])),
            reciprocal_w: self.plane(|corner| corner.reciprocal_w),
            linear: [0, 1].map(|index| self.plane(|corner| corner.linear[index])),
            depth: self.plane(|corner| corner.depth),
            ..facet
        }
    }
}
