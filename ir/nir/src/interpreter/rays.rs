//! A ray against one node of an acceleration structure.
//!
//! This is plain geometry in doubles. It reads the nodes that shc's builder writes, and unlike the
//! simulator lets a ray through a shared edge hit both triangles.

use super::space::Space;
use super::wave::{Group, Wave, lanes};
use crate::*;
use shc_abi::bvh::{self, NO_NODE, NodeType};
use std::array::from_fn;

type Vector = [f64; 3];

fn minus(a: Vector, b: Vector) -> Vector {
    from_fn(|axis| a[axis] - b[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

fn cross(a: Vector, b: Vector) -> Vector {
    from_fn(|axis| a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3])
}

struct Ray {
    extent: f64,
    origin: Vector,
    direction: Vector,
    inverse_direction: Vector,
}

impl Ray {
    /// By the method of Möller and Trumbore.
    fn against_triangle(&self, [a, b, c]: [Vector; 3]) -> [f64; 4] {
        let (first_edge, second_edge) = (minus(b, a), minus(c, a));
        let from_corner = minus(self.origin, a);
        let p = cross(self.direction, second_edge);
        let q = cross(from_corner, first_edge);
        let determinant = dot(first_edge, p);
        let [distance, i, j] = [
            dot(second_edge, q),
            dot(from_corner, p),
            dot(self.direction, q),
        ]
        .map(|numerator| numerator / determinant);
        if i >= 0.0 && j >= 0.0 && i + j <= 1.0 && distance >= 0.0 {
            [distance, 1.0, i, j].map(|quotient| quotient * determinant.signum())
        } else {
            [f64::INFINITY, 1.0, 0.0, 0.0]
        }
    }

    /// The distance at which it enters the box.
    fn against_box(&self, corners: [Vector; 2]) -> Option<f64> {
        /// The reciprocals have been rounded to floats.
        const SLACK: f64 = 1.000_001;
        let [min, max] = corners.map(|corner| minus(corner, self.origin));
        let (mut enters, mut leaves) = (0f64, self.extent);
        for axis in 0..3 {
            let ends = [min[axis], max[axis]].map(|end| end * self.inverse_direction[axis]);
            // A ray that runs within a face gives a NaN, and is not limited by that axis.
            if !ends[0].is_nan() && !ends[1].is_nan() {
                enters = enters.max(ends[0].min(ends[1]));
                leaves = leaves.min(ends[0].max(ends[1]));
            }
        }
        (!min[0].is_nan() && enters.is_finite() && enters <= leaves * SLACK).then_some(enters)
    }

    fn against_node(&self, pointer: u64, space: &mut Space) -> Result<[u32; 4], String> {
        const TRIANGLE: u32 = NodeType::Triangle as u32;
        const BOX: u32 = NodeType::Box as u32;
        let node_type = pointer as u32 & bvh::TYPE_MASK;
        let address = (pointer - u64::from(node_type)) << bvh::POINTER_SHIFT;
        let bytes = match node_type {
            TRIANGLE => bvh::NODE_BYTES,
            BOX => bvh::LARGE_NODE_BYTES,
            _ if node_type > BOX => return Ok([NO_NODE; 4]),
            _ => return Err(format!("the interpreter has no node of type {node_type}")),
        };
        let node = space.bytes(address, bytes as usize);
        let node = node.ok_or_else(|| format!("address {address:#x} is outside every buffer"))?;
        let word = |index: usize| u32::from_le_bytes(node.as_chunks().0[index]);
        let point = |first: usize| from_fn(|axis| f32::from_bits(word(first + axis)).into());
        if node_type == TRIANGLE {
            let fractions = self.against_triangle([0, 3, 6].map(point));
            return Ok(fractions.map(|it| (it as f32).to_bits()));
        }
        let hit = |child| {
            let distance = self.against_box([4, 7].map(|first| point(first + 6 * child)))?;
            Some((distance, word(child)))
        };
        let mut hits: Vec<_> = (0..4).filter_map(hit).collect();
        hits.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(from_fn(|place| hits.get(place).map_or(NO_NODE, |it| it.1)))
    }
}

impl Wave<'_> {
    /// The descriptor is taken to cover all memory.
    pub fn intersect_ray(&mut self, value: Value, group: &mut Group) -> Result<(), String> {
        let args = self.function().args(value);
        for lane in lanes(self.active) {
            let float = |arg: usize, component| {
                f64::from(f32::from_bits(self.get(args[arg], component, lane) as u32))
            };
            let vector = |arg| [0, 1, 2].map(|axis| float(arg, axis));
            let ray = Ray {
                extent: float(2, 0),
                origin: vector(3),
                direction: vector(4),
                inverse_direction: vector(5),
            };
            let pointer = self.get(args[1], 1, lane) << 32 | self.get(args[1], 0, lane);
            let result = ray.against_node(pointer, &mut group.space)?;
            for (component, word) in (0..).zip(result) {
                self.set(value, component, lane, word.into());
            }
        }
        Ok(())
    }

    /// A structure is bound as a buffer, and a null one as a buffer of no bytes.
    pub fn structure_address(&mut self, value: Value, group: &mut Group) -> Result<(), String> {
        let handle = self.function().args(value)[0];
        for lane in lanes(self.active) {
            let (address, size) = self.buffer(handle, lane, &mut group.space)?;
            self.set(value, 0, lane, if size == 0 { 0 } else { address });
        }
        Ok(())
    }
}
