//! Primitive setup: clips and culls what the vertex shader has exported, and leaves shapes to
//! rasterise, with the planes of what is interpolated over them.

use super::clip::{Volume, WHOLE, Weights};
use super::coverage::{Bounds, PIXEL, Point, Shape, twice_area};
use super::pipeline::Pipeline;
use super::stages::{Facet, Geometry, Plane, Vertex};
use super::state::{CullMode, FrontFace, LineMode, PolygonMode, ProvokingVertex, Rasterization};
use super::viewport::{Basis, Corner, Window, snap};

/// The least and the greatest size of a point, and width of a line, in pixels. Others are clamped.
pub const WIDTH_RANGE: [f32; 2] = [1.0, 2048.0];

/// Some primitives of a draw, ready for the rasteriser.
pub struct Batch {
    pub geometry: Geometry,
    pub facets: Vec<Facet>,
    /// For each facet, the least and the greatest depth that its viewport lets through.
    pub depth_ranges: Vec<[f32; 2]>,
    /// In the order of drawing.
    pub pieces: Vec<Piece>,
    /// It holds all the pieces.
    pub bounds: Bounds,
    /// How many primitives clipping has left something of.
    pub clipped_primitives: u64,
}

/// A point, a line or a triangle. A clipped triangle is a fan of them, with one facet.
pub struct Piece {
    /// The pixels that may be drawn of it.
    pub bounds: Bounds,
    pub shape: Shape,
    /// An index into [`Batch::facets`].
    pub facet: u32,
}

impl Batch {
    pub fn without_pieces(geometry: Geometry) -> Self {
        Self {
            geometry,
            facets: Vec::new(),
            depth_ranges: Vec::new(),
            pieces: Vec::new(),
            bounds: Bounds::NOTHING,
            clipped_primitives: 0,
        }
    }

    pub fn set_up(pipeline: &Pipeline, geometry: Geometry) -> Self {
        let mut batch = Self::without_pieces(Geometry::default());
        let mut outline = Vec::new();
        let mut corners = Vec::new();
        for (primitive, indices) in (0..).zip(&geometry.primitives) {
            let vertices = indices.map(|index| &geometry.vertices[index as usize]);
            let own = geometry.destinations.get(primitive as usize);
            let own = own.copied().unwrap_or_default();
            let layer = own.layer.or(vertices[0].layer).unwrap_or(0);
            let viewport = own.viewport.or(vertices[0].viewport).unwrap_or(0) as usize;
            let windows = &pipeline.windows;
            let window = windows.get(viewport).unwrap_or(&windows[0]);
            if layer >= pipeline.layers || window.bounds.is_empty() {
                continue;
            }
            let mut setup = Setup {
                pipeline,
                state: &pipeline.state.rasterization,
                window,
                vertices,
                count: geometry.corners,
                facet: Facet {
                    primitive,
                    is_front_facing: true,
                    layer,
                    ..Facet::default()
                },
                depth_bias: 0.0,
                batch: &mut batch,
            };
            setup.clip(&mut outline, &mut corners);
            setup.primitive(&corners);
            batch.clipped_primitives += u64::from(!corners.is_empty());
        }
        Self { geometry, ..batch }
    }
}

/// The setting up of one primitive.
struct Setup<'a> {
    pipeline: &'a Pipeline<'a>,
    state: &'a Rasterization,
    window: &'a Window,
    vertices: [&'a Vertex; 3],
    /// How many of those the primitive has.
    count: usize,
    /// All but the planes.
    facet: Facet,
    depth_bias: f64,
    batch: &'a mut Batch,
}

impl Setup<'_> {
    /// Leaves in `corners` what clipping does of the primitive, in the framebuffer.
    fn clip(&self, outline: &mut Vec<Weights>, corners: &mut Vec<Corner>) {
        let count = self.count;
        let volume = Volume {
            reach: match count {
                3 => self.window.triangle_reach,
                _ => [1.0; 2],
            },
            clips_depth: self.state.depth_clip,
            controls: self.pipeline.controls,
        };
        volume.clip(self.vertices, count, outline);
        corners.clear();
        let project = |&weights: &Weights| self.window.project(self.vertices, weights);
        corners.extend(outline.iter().filter_map(project));
        if corners.len() < outline.len() {
            corners.clear();
        }
        // What clipping leaves may be too thin to give its planes from the grid.
        if outline[..] == WHOLE[..count] {
            corners.iter_mut().for_each(Corner::move_to_grid);
        }
    }

    fn primitive(&mut self, corners: &[Corner]) {
        let is_reversed = self.state.provoking_vertex == ProvokingVertex::Last;
        match (self.count, corners) {
            (1, [corner]) => self.sprite(corner),
            (2, [end, start]) if is_reversed => self.line(start, end),
            (2, [start, end]) => self.line(start, end),
            (3, [_, _, _, ..]) => self.polygon(corners),
            _ => {}
        }
    }

    /// A point, whose barycentrics run from 0 to 1 across it.
    fn sprite(&mut self, corner: &Corner) {
        let size = width_of(corner.point_size);
        let mut facet = Basis::point(corner).fill(self.facet);
        let [x, y] = corner.at;
        let coordinates = |scale: f64| {
            let across = Plane {
                origin: (0.5 - x / size) * scale,
                along_x: scale / size,
                along_y: 0.0,
            };
            let down = Plane {
                origin: (0.5 - y / size) * scale,
                along_x: 0.0,
                along_y: scale / size,
            };
            [across, down]
        };
        facet.linear = coordinates(1.0);
        facet.perspective = coordinates(facet.reciprocal_w.origin);
        self.square(facet, corner);
    }

    fn square(&mut self, facet: Facet, centre: &Corner) {
        let [x, y] = centre.snapped;
        let half = snap(width_of(centre.point_size) / 2.0);
        let corners = [[-half, -half], [half, -half], [half, half], [-half, half]];
        self.add_facet(facet);
        self.add_convex(&corners.map(|[right, down]| [x + right, y + down]));
    }

    fn line(&mut self, start: &Corner, end: &Corner) {
        let ends = [start.snapped, end.snapped];
        if ends[0] == ends[1] {
            return;
        }
        let width = width_of(self.state.line_width.into());
        let is_rectangular = match self.state.line_mode {
            LineMode::Default => self.pipeline.sample_positions.len() > 1,
            LineMode::Rectangular => true,
            LineMode::Bresenham => false,
        };
        // A default line that is no rectangle stands for Vulkan's parallelogram, whose short sides
        // lie on the minor axis and have the values of the line's ends.
        let basis = match self.state.line_mode {
            LineMode::Default if !is_rectangular => Basis::line_on_major_axis(start, end),
            _ => Basis::line(start, end),
        };
        self.add_facet(basis.fill(self.facet));
        if is_rectangular {
            let [dx, dy] = [0, 1].map(|axis| (ends[1][axis] - ends[0][axis]) as f64);
            let normal = [-dy, dx].map(|along| snap(along / dx.hypot(dy) * width / 2.0));
            let beside = |[x, y]: Point, side: i64| [x + side * normal[0], y + side * normal[1]];
            let sides = [(0, 1), (1, 1), (1, -1), (0, -1)];
            self.add_convex(&sides.map(|(end, side)| beside(ends[end], side)));
        } else {
            let width = width.round() as i64;
            let margin = (width / 2 + 1) * PIXEL;
            let widened = ends.map(|end| [-margin, margin].map(|by| end.map(|at| at + by)));
            let bounds = Bounds::around(widened.as_flattened());
            self.add_piece(bounds, |bounds| Shape::bresenham(ends, width, bounds));
        }
    }

    fn polygon(&mut self, corners: &[Corner]) {
        let area = area_of(corners.iter());
        let is_front_facing = match self.state.front_face {
            FrontFace::CounterClockwise => area < 0,
            FrontFace::Clockwise => area > 0,
        };
        let is_culled = match self.state.cull_mode {
            CullMode::None => false,
            CullMode::Front => is_front_facing,
            CullMode::Back => !is_front_facing,
            CullMode::FrontAndBack => true,
        };
        if is_culled {
            return;
        }
        self.facet.is_front_facing = is_front_facing;
        let fan = (corners[1..].windows(2)).map(|side| [&corners[0], &side[0], &side[1]]);
        // All of the fan lies in the same planes, and its largest triangle gives them best.
        let largest = (fan.clone()).max_by_key(|triangle| area_of(triangle.iter().copied()).abs());
        let basis = Basis::triangle(largest.expect("a polygon has three corners"));
        self.depth_bias = self.bias_of(&basis, corners);
        match self.state.polygon_mode {
            PolygonMode::Fill => {
                self.add_facet(basis.fill(self.facet));
                for triangle in fan {
                    // Snapping can flatten a sliver, or turn it over.
                    if area_of(triangle.into_iter()).signum() * area.signum() > 0 {
                        self.add_convex(&triangle.map(|corner| corner.snapped));
                    }
                }
            }
            PolygonMode::Line => {
                for (start, end) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                    self.line(start, end);
                }
            }
            PolygonMode::Point => {
                for corner in corners {
                    self.square(Basis::point(corner).fill(self.facet), corner);
                }
            }
        }
    }

    fn bias_of(&self, basis: &Basis, corners: &[Corner]) -> f64 {
        let Some(bias) = self.state.depth_bias else {
            return 0.0;
        };
        let depth = basis.plane(|corner| corner.depth);
        let slope = depth.along_x.abs().max(depth.along_y.abs());
        let depths = corners.iter().map(|corner| corner.depth.abs());
        let unit = self.pipeline.tests.depth_unit(depths.fold(0.0, f64::max));
        let sum = slope * f64::from(bias.slope) + unit * f64::from(bias.constant);
        match f64::from(bias.clamp) {
            most if most > 0.0 => sum.min(most),
            least if least < 0.0 => sum.max(least),
            _ => sum,
        }
    }

    /// The pieces that follow belong to it.
    fn add_facet(&mut self, mut facet: Facet) {
        facet.depth.origin += self.depth_bias;
        self.batch.facets.push(facet);
        self.batch.depth_ranges.push(self.window.depth_range);
    }

    fn add_convex(&mut self, corners: &[Point]) {
        self.add_piece(Bounds::around(corners), |_| Shape::convex(corners));
    }

    fn add_piece(&mut self, bounds: Bounds, shape: impl FnOnce(Bounds) -> Shape) {
        let bounds = bounds.intersection(self.window.bounds);
        if !bounds.is_empty() {
            self.batch.bounds = self.batch.bounds.union(bounds);
            self.batch.pieces.push(Piece {
                bounds,
                shape: shape(bounds),
                facet: self.batch.facets.len() as u32 - 1,
            });
        }
    }
}

fn area_of<'a>(corners: impl Iterator<Item = &'a Corner> + Clone) -> i64 {
    twice_area(corners.map(|corner| corner.snapped))
}

/// The size of a point or the width of a line, within the range. A NaN gives the least.
fn width_of(asked: f64) -> f64 {
    let [least, most] = WIDTH_RANGE.map(f64::from);
    asked.max(least).min(most)
}
