//! The ray unit: it tests one ray against one node, and leaves the walk to the shader.
//!
//! AMD does not publish its rounding. Here a box test errs toward a hit, and a triangle test is
//! watertight: a ray through an edge or a vertex that triangles share hits exactly one of them.

use crate::Point;
use std::array::from_fn;

/// What the unit gives for a child that the ray misses.
const MISSED: u32 = u32::MAX;
/// A distance of infinity, over a denominator of one.
const MISSED_TRIANGLE: [f32; 4] = [f32::INFINITY, 1.0, 0.0, 0.0];

/// A ray, as the instruction takes it.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// The greatest distance that matters, in lengths of `direction`.
    pub extent: f32,
    /// Where it starts.
    pub origin: Point,
    /// Only triangles are tested with this.
    pub direction: Point,
    /// The reciprocal of each component. Only boxes are tested with this.
    pub inverse_direction: Point,
}

/// A part of the unit that is not simulated, by its name.
#[derive(Clone, Copy, Debug)]
pub struct Unmodelled(pub &'static str);

/// The unit, as a descriptor sets it up.
#[derive(Clone, Copy, Debug)]
pub struct RayUnit {
    /// The address from which pointers count.
    base: u64,
    /// The last of the 64-byte steps from there at which a node may start.
    last_node: u64,
    /// Whether a box's children come nearest first, with the missed ones last.
    sorts: bool,
    /// By how many units in the last place a box is further grown.
    growth: u8,
    /// Whether a triangle gives barycentrics, and not its id.
    gives_barycentrics: bool,
}

impl RayUnit {
    /// None unless the words are the descriptor of a hierarchy.
    pub fn decode(words: [u32; 4]) -> Option<Self> {
        const TYPE_OF_HIERARCHY: u64 = 8;
        let bits = (words.iter()).rfold(0, |above, &word| above << 32 | u128::from(word));
        let field = |first: u32, count: u32| (bits >> first) as u64 & ((1 << count) - 1);
        (field(124, 4) == TYPE_OF_HIERARCHY).then_some(Self {
            base: field(0, 40) << 8,
            growth: field(55, 8) as u8,
            sorts: field(63, 1) != 0,
            last_node: field(64, 42),
            gives_barycentrics: field(120, 1) != 0,
        })
    }

    /// For a box, the ids of the children that the ray hits. For a triangle, the distance and two
    /// barycentrics as fractions: `[distance, denominator, i, j]`. The denominator is positive if
    /// the ray meets the front.
    ///
    /// `load` fills in the dwords at an address.
    pub fn intersect<E: From<Unmodelled>>(
        &self,
        pointer: u64,
        ray: &Ray,
        load: impl FnOnce(u64, &mut [u32]) -> Result<(), E>,
    ) -> Result<[u32; 4], E> {
        if pointer >> 3 > self.last_node {
            return Err(Unmodelled("a node past the end of its descriptor's range").into());
        }
        let address = self.base.wrapping_add(pointer >> 3 << 6);
        // An address has 48 bits, and is sign-extended.
        let address = ((address << 16) as i64 >> 16) as u64;
        match pointer & 7 {
            0 if self.gives_barycentrics => {
                let mut node = [0; 16];
                load(address, &mut node)?;
                Ok(triangle_node(ray, &node).map(f32::to_bits))
            }
            0 => Err(Unmodelled("a ray test that gives a triangle's id").into()),
            1..=3 => Err(Unmodelled("a node of several triangles").into()),
            4 => {
                let mut node = [0; 16];
                load(address, &mut node)?;
                let half = |index: usize| (node[4 + index / 2] >> (16 * (index % 2))) as u16;
                let coordinate = |index| half::f16::from_bits(half(index)).to_f32();
                Ok(self.box_node(ray, &node, coordinate))
            }
            5 => {
                let mut node = [0; 28];
                load(address, &mut node)?;
                Ok(self.box_node(ray, &node, |index| f32::from_bits(node[4 + index])))
            }
            // The other types are software's.
            _ => Ok([MISSED; 4]),
        }
    }

    /// A node has four ids, and then six coordinates for each.
    fn box_node(&self, ray: &Ray, ids: &[u32], coordinate: impl Fn(usize) -> f32) -> [u32; 4] {
        let mut children: [_; 4] = from_fn(|child| {
            let [min, max] = [0, 3].map(|at| from_fn(|axis| coordinate(6 * child + at + axis)));
            let entry = self.entry(ray, min, max).filter(|_| ids[child] != MISSED);
            entry.map_or((f64::INFINITY, MISSED), |entry| (entry, ids[child]))
        });
        if self.sorts {
            children.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        children.map(|(_, id)| id)
    }

    /// The distance at which a ray enters a box, if it does: the slab test.
    fn entry(&self, ray: &Ray, min: Point, max: Point) -> Option<f64> {
        let (mut near, mut far) = (0f64, f64::from(ray.extent));
        if min[0].is_nan() || far.is_nan() {
            return None;
        }
        for axis in 0..3 {
            let inverse = f64::from(ray.inverse_direction[axis]);
            let [low, high] =
                [min, max].map(|at| f64::from(at[axis]) - f64::from(ray.origin[axis]));
            if inverse.is_finite() {
                near = near.max((low * inverse).min(high * inverse));
                far = far.min((low * inverse).max(high * inverse));
            } else if !(low..=high).contains(&0.0) {
                // The ray runs beside the slab.
                return None;
            }
        }
        // The shader's reciprocals are not exact.
        let slack = f64::from(f32::EPSILON) * (4.0 + f64::from(self.growth));
        (near.is_finite() && near <= far * (1.0 + slack)).then_some(near)
    }
}

fn triangle_node(ray: &Ray, node: &[u32; 16]) -> [f32; 4] {
    let vertices = from_fn(|vertex| from_fn(|axis| f32::from_bits(node[3 * vertex + axis])));
    let Some(Crossing {
        distance,
        weights,
        is_front,
    }) = crossing(ray, vertices)
    else {
        return MISSED_TRIANGLE;
    };
    // The node says which vertex each barycentric weighs.
    let weight = |shift: u32| weights.get(node[15] as usize >> shift & 3).copied();
    let [i, j] = [0, 2].map(|shift| weight(shift).unwrap_or_default());
    // Only the quotients are specified. This denominator loses no bits, yet cannot be left out.
    let denominator = if is_front { 0.5 } else { -0.5 };
    [distance, 1.0, i, j].map(|quotient| quotient as f32 * denominator)
}

struct Crossing {
    distance: f64,
    weights: [f64; 3],
    is_front: bool,
}

/// The test of Woop, Benthin and Wald (2013). A shear makes the ray the z axis, and the signs of
/// the three edge functions at the origin then say whether it is inside.
fn crossing(ray: &Ray, vertices: [Point; 3]) -> Option<Crossing> {
    let direction = ray.direction.map(f64::from);
    let z = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs()))?;
    // Looking down an axis from its other end mirrors the plane, which swapping x and y undoes.
    let across = if direction[z] < 0.0 { [2, 1] } else { [1, 2] }.map(|step| (z + step) % 3);
    let relative =
        |vertex: Point, axis: usize| f64::from(vertex[axis]) - f64::from(ray.origin[axis]);
    let depths = vertices.map(|vertex| relative(vertex, z) / direction[z]);
    // With 24 bits in each coordinate the products below are exact, and so are the signs.
    let sheared: [[f64; 2]; 3] = from_fn(|index| {
        let along = |axis| relative(vertices[index], axis) - direction[axis] * depths[index];
        across.map(|axis| f64::from(along(axis) as f32))
    });
    // The edge opposite each vertex: its function, and then what settles a tie. That is the sign
    // which it would have if the ray lay a little along x, and far less along y.
    let edges: [[f64; 3]; 3] = from_fn(|vertex| {
        let [[px, py], [qx, qy]] = [2, 1].map(|step| sheared[(vertex + step) % 3]);
        [px * qy - py * qx, py - qy, qx - px]
    });
    let [first, second, third] =
        edges.map(|terms| terms.into_iter().find(|&it| it != 0.0).map(|it| it > 0.0));
    let is_front = first.filter(|_| first == second && second == third)?;
    let area: f64 = edges.iter().map(|[function, ..]| function).sum();
    let weights = edges.map(|[function, ..]| function / area);
    let distance = (0..3).map(|index| weights[index] * depths[index]).sum();
    (distance >= 0.0).then_some(Crossing {
        distance,
        weights,
        is_front,
    })
}
