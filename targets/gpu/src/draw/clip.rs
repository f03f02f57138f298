//! Clipping and culling, in clip space.
//!
//! A point of a primitive is kept as the weights of its vertices. Whatever is linear in clip space,
//! such as a position or a distance from a plane, is then a weighted sum.

use super::stages::{Controls, Vertex};

/// How much each of a primitive's three vertices counts at some point. They add up to 1.
pub type Weights = [f64; 3];

/// The vertices themselves.
pub const WHOLE: [Weights; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// The value at a point of what has `values` at the vertices.
pub fn weighted(weights: Weights, values: [f64; 3]) -> f64 {
    weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2]
}

/// The part of clip space that is drawn.
pub struct Volume<'a> {
    /// The greatest size of x/w and of y/w. Above 1, the rest is a guard band, which the rasteriser
    /// leaves out.
    pub reach: [f64; 2],
    /// Whether the near and the far plane bound it.
    pub clips_depth: bool,
    /// They say which distances clip and cull.
    pub controls: &'a Controls,
}

impl Volume<'_> {
    /// Leaves in `outline` the corners of what is inside, of a primitive that has so many.
    pub fn clip(&self, vertices: [&Vertex; 3], corners: usize, outline: &mut Vec<Weights>) {
        outline.clear();
        let is_finite = |vertex: &&Vertex| vertex.position.iter().all(|it| it.is_finite());
        let is_behind = |distances: [f64; 3]| distances.iter().all(|&distance| distance < 0.0);
        if !vertices.iter().all(is_finite)
            || distances(vertices, self.controls.cull_mask).any(is_behind)
        {
            return;
        }
        outline.extend(&WHOLE[..corners]);
        let planes = if self.clips_depth { 6 } else { 4 };
        let [first, second, third] = vertices.map(|vertex| self.plane_distances(vertex));
        for plane in 0..planes {
            cut(
                outline,
                corners,
                [first[plane], second[plane], third[plane]],
            );
        }
        for distances in distances(vertices, self.controls.clip_mask) {
            cut(outline, corners, distances);
        }
    }

    /// How far inside each plane a vertex lies. The near and the far plane come last.
    fn plane_distances(&self, vertex: &Vertex) -> [f64; 6] {
        let [x, y, z, w] = vertex.position.map(f64::from);
        let [width, height] = self.reach.map(|reach| reach * w);
        [width + x, width - x, height + y, height - y, z, w - z]
    }
}

/// The shader's distances that `mask` names, each at the three vertices.
fn distances(vertices: [&Vertex; 3], mask: u8) -> impl Iterator<Item = [f64; 3]> {
    // An infinite distance would make a NaN wherever its weight is 0.
    let finite = |distance: f32| f64::from(distance.clamp(f32::MIN, f32::MAX));
    (0..8)
        .filter(move |index| mask >> index & 1 != 0)
        .map(move |index| vertices.map(|vertex| finite(vertex.distances[index])))
}

/// Keeps the part of an outline in which a distance is not negative, as Sutherland and Hodgman do.
fn cut(outline: &mut Vec<Weights>, corners: usize, distances: [f64; 3]) {
    if distances.iter().all(|&distance| distance >= 0.0) {
        return;
    }
    let before = std::mem::take(outline);
    for (place, &corner) in before.iter().enumerate() {
        let is_inside = weighted(corner, distances) >= 0.0;
        if is_inside {
            outline.push(corner);
        }
        // Only a polygon has an edge from its last corner back to its first.
        let closing = before.first().filter(|_| corners == 3);
        let Some(&next) = before.get(place + 1).or(closing) else {
            continue;
        };
        match (is_inside, weighted(next, distances) >= 0.0) {
            (true, false) => outline.push(crossing(corner, next, distances)),
            (false, true) => outline.push(crossing(next, corner, distances)),
            (true, true) | (false, false) => {}
        }
    }
}

/// Where an edge meets the plane. It is always worked out from the inside, so that two triangles
/// which share the edge get the very same point.
fn crossing(inside: Weights, outside: Weights, distances: [f64; 3]) -> Weights {
    let depth_inside = weighted(inside, distances);
    let depth_outside = -weighted(outside, distances);
    std::array::from_fn(|vertex| {
        (inside[vertex] * depth_outside + outside[vertex] * depth_inside)
            / (depth_inside + depth_outside)
    })
}
