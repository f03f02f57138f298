//! Seeded accesses to images, for which Vulkan allows only one result.
//!
//! Coordinates are odd multiples of 1/128 and LODs of 1/16. So no point lies on the edge of a texel
//! or between two levels, where Vulkan allows either, and every weight is exact in 8 bits.

use std::array::from_fn;

use fastrand::Rng;
use shc_texture::{
    AddressMode, Aspect, Compare, Filter, Format, Gradients, Image, Lod, Lookup, Numeric, Position,
    Reduction, SamplerState, Texel, Usage, View, ViewKind,
};

use super::random::{self, VIEW_KINDS, one_of};
use crate::{GENERATIONS, bits};

const RECORDS: usize = 200;
pub const OFFSET: [i32; 3] = [-3, 2, 7];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Fetch,
    Lod,
    LodWithOffset,
    Gradients,
    Gather(usize),
    Compare,
    GatherCompare,
    Store,
}

/// One invocation's operands.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// As GLSL has them: a direction for a cube, and the layer after the rest.
    pub coords: [f32; 4],
    pub dx: [f32; 4],
    pub dy: [f32; 4],
    /// The same, as the unit has them.
    pub lookup: Lookup,
    pub position: Position,
    pub stored: Texel,
}

pub struct Case {
    pub op: Op,
    pub image: Image,
    pub levels: Vec<Vec<u8>>,
    pub view: View,
    pub state: SamplerState,
    pub border: Texel,
    pub records: Vec<Record>,
}

fn is_cube(kind: ViewKind) -> bool {
    matches!(kind, ViewKind::Cube | ViewKind::CubeArray)
}

pub fn is_array(kind: ViewKind) -> bool {
    matches!(
        kind,
        ViewKind::D1Array | ViewKind::D2Array | ViewKind::CubeArray
    )
}

/// GLSL's coordinates, without the layer.
pub fn axes(kind: ViewKind) -> usize {
    match kind {
        ViewKind::D1 | ViewKind::D1Array => 1,
        ViewKind::D2 | ViewKind::D2Array => 2,
        _ => 3,
    }
}

/// Within the range of the format.
fn random_texel(rng: &mut Rng, format: Format) -> Texel {
    let narrowest = format.texel_format().encoding.packing.bits().iter().min();
    from_fn(|_| match format.numeric() {
        Numeric::Uint => rng.u32(..) >> (32 - narrowest.unwrap()),
        Numeric::Sint => (rng.i32(..) >> (32 - narrowest.unwrap())) as u32,
        // Sixty-fourths, which every float format holds exactly.
        Numeric::Float if format.is_colour() => (rng.i32(-60..=60) as f32 / 64.0).to_bits(),
        Numeric::Snorm => (2.0 * rng.f32() - 1.0).to_bits(),
        _ => rng.f32().to_bits(),
    })
}

pub fn random_levels(rng: &mut Rng, image: &Image, aspect: Aspect) -> Vec<Vec<u8>> {
    let format = image.format.plane(aspect);
    let level = |level| {
        let [width, height, depth] = image.subresource(aspect, level).extent;
        let side = format.block_side();
        let blocks = 0..width.div_ceil(side) * height.div_ceil(side) * depth;
        let block = |_| {
            let bits = match format.numeric() {
                Numeric::Float => format.pack(random_texel(rng, format)),
                _ => rng.u128(..),
            };
            bits.to_le_bytes().into_iter().take(format.bytes() as usize)
        };
        blocks.flat_map(block).collect()
    };
    (0..image.levels).map(level).collect()
}

/// A face's s and t and its outward axis as a direction, by the table in Vulkan's specification.
fn direction(face: u32, s: f32, t: f32, major: f32) -> [f32; 4] {
    match face {
        0 => [major, -t, -s, 0.0],
        1 => [-major, -t, s, 0.0],
        2 => [s, major, t, 0.0],
        3 => [s, -major, -t, 0.0],
        4 => [s, -t, major, 0.0],
        _ => [-s, -t, -major, 0.0],
    }
}

impl Case {
    pub fn random(rng: &mut Rng, (format, most): (Format, Usage)) -> Self {
        let aspect = one_of(rng, format.aspects());
        let plane = format.plane(aspect);
        let (op, kind) = loop {
            let gather = Op::Gather(rng.usize(..4));
            let ops = [
                Op::Fetch,
                Op::Lod,
                Op::Lod,
                Op::LodWithOffset,
                Op::Gradients,
                gather,
                Op::Store,
            ];
            let op = match aspect {
                Aspect::Depth if rng.u32(..4) != 0 => {
                    one_of(rng, &[Op::Compare, Op::GatherCompare])
                }
                _ => one_of(rng, &ops),
            };
            let kind = one_of(rng, &VIEW_KINDS);
            let is_flat = axes(kind) == 2 || is_cube(kind);
            let is_allowed = match op {
                Op::Fetch | Op::LodWithOffset => !is_cube(kind),
                Op::Store => !is_cube(kind) && most == Usage::Storage,
                // lavapipe gathers across a cube's edges only under a linear filter.
                Op::Gather(_) if plane.is_integer() => axes(kind) == 2,
                Op::Gather(_) | Op::GatherCompare => is_flat,
                Op::Gradients => !plane.is_integer(),
                Op::Compare => kind != ViewKind::CubeArray,
                Op::Lod => true,
            };
            if is_allowed && (is_flat || format.is_colour() && !format.is_compressed()) {
                break (op, kind);
            }
        };
        let generation = one_of(rng, &GENERATIONS);
        let (mut image, mut view) = random::viewed_image(rng, generation, format, kind, 19);
        view.aspect = aspect;
        let mut state = random::sampler(rng);
        if op == Op::Store {
            image.levels = 1;
            view.levels = 0..1;
        } else if rng.u32(..3) == 0 && aspect == Aspect::Colour {
            view.swizzle = random::swizzle(rng);
        }
        match op {
            // Vulkan lets the LOD be approximate, so nothing may depend on it by a step.
            Op::Gradients => {
                state.mip_filter = Filter::Linear;
                state.mag_filter = state.min_filter;
                state.reduction = Reduction::WeightedAverage;
            }
            Op::Gather(_) | Op::GatherCompare => {
                state.reduction = Reduction::WeightedAverage;
                state.mag_filter = Filter::Linear;
                state.min_filter = Filter::Linear;
            }
            _ => {}
        }
        if matches!(op, Op::Compare | Op::GatherCompare) {
            state.compare = one_of(rng, &Compare::ALL[1..]);
            state.reduction = Reduction::WeightedAverage;
        }
        // lavapipe averages two levels where Vulkan takes their least or greatest, and with unlike
        // filters it counts texels that have no weight.
        if state.reduction != Reduction::WeightedAverage {
            state.mip_filter = Filter::Nearest;
            state.mag_filter = state.min_filter;
        }
        // lavapipe clamps at a cube's seams, whatever the address mode.
        if is_cube(kind) && !state.has_seamless_cubes {
            state.address_modes = [AddressMode::ClampToEdge; 3];
        }
        if plane.is_integer() {
            state.mag_filter = Filter::Nearest;
            state.min_filter = Filter::Nearest;
            state.mip_filter = Filter::Nearest;
            state.reduction = Reduction::WeightedAverage;
        }
        if op == Op::Lod && matches!(kind, ViewKind::D1 | ViewKind::D2) && rng.u32(..3) == 0 {
            let clamps = [AddressMode::ClampToEdge, AddressMode::ClampToBorder];
            image.levels = 1;
            view.levels = 0..1;
            state = SamplerState {
                mag_filter: state.min_filter,
                min_filter: state.min_filter,
                address_modes: from_fn(|_| one_of(rng, &clamps)),
                max_lod: 0.0,
                border: state.border,
                is_unnormalised: true,
                ..SamplerState::default()
            };
        }
        let mut case = Self {
            op,
            image,
            levels: random_levels(rng, &image, aspect),
            view,
            state,
            border: plane.unpack(plane.pack(random_texel(rng, plane))),
            records: Vec::new(),
        };
        if plane.is_compressed() {
            case.border = bits([0.25, 0.5, 0.75, 1.0]);
        }
        while case.records.len() < RECORDS {
            let record = case.random_record(rng);
            // Two stores to one texel would race.
            if op != Op::Store || case.records.iter().all(|it| it.position != record.position) {
                case.records.push(record);
            } else if rng.u32(..50) == 0 {
                break;
            }
        }
        case
    }

    fn random_record(&self, rng: &mut Rng) -> Record {
        let kind = self.view.kind;
        let count = axes(kind);
        let reach = if is_cube(kind) { 0..64 } else { -100..164 };
        let scale = if self.state.is_unnormalised { 9.0 } else { 1.0 };
        let point: [f32; 3] = from_fn(|_| scale * (2 * rng.i32(reach.clone()) + 1) as f32 / 128.0);
        let layer = if is_array(kind) {
            rng.i32(-1..5) as f32
        } else {
            0.0
        };
        let steepness = if self.op == Op::Gradients {
            2f32.powi(rng.i32(-5..1))
        } else {
            0.0
        };
        let [dx, dy] = from_fn(|_| from_fn(|_| steepness * (rng.f32() - 0.5)));
        let level = match self.op {
            Op::Store => 0,
            _ => rng.u32(..=self.view.levels.len() as u32),
        };
        let extent = self
            .image
            .subresource(self.view.aspect, self.view.levels.start + level)
            .extent;
        let [x, y, z] = extent.map(|size| rng.i32(-1..=size as i32) as u32);
        // lavapipe takes a single layer or slice for a rectangle, and so does not check z.
        let has_z = self.view.layers.len() > 1 || self.image.extent[2] > 1;
        let mut record = Record {
            coords: [point[0], point[1], point[2], 0.0],
            dx: [dx[0], dx[1], dx[2], 0.0],
            dy: [dy[0], dy[1], dy[2], 0.0],
            lookup: Lookup {
                coords: [
                    point[0],
                    point[1],
                    if kind == ViewKind::D3 {
                        point[2]
                    } else {
                        layer
                    },
                ],
                lod: match self.op {
                    Op::Gradients | Op::Compare => Lod::Gradients(Gradients { dx, dy }),
                    Op::Gather(_) | Op::GatherCompare => Lod::Zero,
                    _ if self.state.is_unnormalised => Lod::Zero,
                    _ => Lod::Explicit((2 * rng.i32(-10..36) + 1) as f32 / 16.0),
                },
                offset: if self.op == Op::LodWithOffset {
                    OFFSET
                } else {
                    [0; 3]
                },
                reference: (self.state.compare != Compare::Never).then(|| 1.2 * rng.f32() - 0.1),
                ..Lookup::default()
            },
            position: Position {
                x,
                y: if count > 1 { y } else { 0 },
                z: if has_z { z } else { 0 },
                level,
                sample: 0,
            },
            stored: random_texel(rng, self.view.format),
        };
        if is_cube(kind) {
            let face = rng.u32(..6);
            record.coords = direction(face, point[0] - 0.5, point[1] - 0.5, 0.5);
            record.dx = direction(face, dx[0], dx[1], 0.0);
            record.dy = direction(face, dy[0], dy[1], 0.0);
            record.lookup.coords = [point[0] + 1.0, point[1] + 1.0, face as f32 + 8.0 * layer];
        }
        // gfx9 keeps a row as a rectangle, so a shader must aim at its middle.
        if count == 1 {
            record.lookup.coords[1] = 0.5;
            record.lookup.offset[1] = 0;
            if let Lod::Gradients(gradients) = &mut record.lookup.lod {
                gradients.dx[1] = 0.0;
                gradients.dy[1] = 0.0;
            }
        }
        record.coords[count] = layer;
        record
    }
}
