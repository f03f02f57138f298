//! What is fixed before any code is written: the shape of the dispatch, the float modes and the
//! buffers.

use super::graphics::scene::Scene;
use super::images::plan::{Planner, Slot};
use super::{Features, Recipe};
use crate::case::{Buffer, Place};
use fastrand::Rng;
use shc_abi::{Arg, ArgKind, Binding, DescriptorKind, ShaderStage};
use shc_isa::{Config, ScratchSetup};
use shc_nir::*;

/// A row for each observed value, with a word for each invocation.
pub const OUTPUT: Binding = Binding {
    set: 0,
    binding: 0,
    count: 1,
};
/// A section for each of `SECTIONS`.
pub const INPUT: Binding = Binding {
    set: 0,
    binding: 1,
    count: 1,
};
/// `REGION` bytes for each invocation.
pub const REGIONS: Binding = Binding {
    set: 0,
    binding: 3,
    count: 1,
};
/// `COUNTER_BYTES` for each of `COUNTERS`, which all invocations update.
pub const COUNTS: Binding = Binding {
    set: 0,
    binding: 4,
    count: 1,
};
pub const ARRAY: Binding = Binding {
    set: 1,
    binding: 2,
    count: 2,
};
pub const UNIFORMS: Binding = Binding {
    set: 1,
    binding: 5,
    count: 1,
};

/// The size of the array's buffers, the uniform buffer, the push constants and the constant data.
pub const TABLE_BYTES: u32 = 128;
/// The bytes that an invocation has to itself, in a buffer, in shared memory and in scratch.
pub const REGION: u32 = 32;

/// Each holds `SECTION_LENGTH` edge values of one type, eight bytes apart.
pub const SECTIONS: [(Kind, u8); 7] = {
    use Kind::*;
    [
        (Int, 32),
        (Int, 8),
        (Int, 16),
        (Int, 64),
        (Float, 16),
        (Float, 32),
        (Float, 64),
    ]
};
pub const SECTION_LENGTH: u32 = 96;
pub const INPUT_BYTES: u32 = SECTIONS.len() as u32 * SECTION_LENGTH * 8;

/// The atomics whose outcome does not depend on their order. Each has two cells to itself.
pub const COUNTERS: [(AtomicOp, u8); 22] = {
    use AtomicOp::*;
    let ops = [
        Iadd, Imin, Umin, Imax, Umax, Iand, Ior, Ixor, Fadd, Fmin, Fmax,
    ];
    let mut counters = [(Iadd, 0); 22];
    let mut index = 0;
    while index < counters.len() {
        counters[index] = (ops[index / 2], 32 << (index % 2));
        index += 1;
    }
    counters
};
pub const COUNTER_BYTES: u32 = 16;

const SHAPES: [[u32; 3]; 20] = [
    [64, 1, 1],
    [64, 1, 1],
    [64, 1, 1],
    [8, 8, 1],
    [4, 4, 4],
    [32, 1, 1],
    [1, 1, 1],
    [5, 1, 1],
    [3, 3, 3],
    [33, 1, 1],
    [47, 1, 1],
    [1, 7, 9],
    [65, 1, 1],
    [10, 7, 1],
    [96, 1, 1],
    [25, 1, 4],
    [128, 1, 1],
    [32, 4, 1],
    [16, 1, 1],
    [64, 3, 1],
];

/// Workgroups that make whole quads.
const QUAD_SHAPES: [([u32; 3], DerivativeGroup); 10] = {
    use DerivativeGroup::*;
    [
        ([8, 8, 1], Quads),
        ([2, 2, 1], Quads),
        ([6, 2, 3], Quads),
        ([4, 4, 4], Quads),
        ([10, 6, 1], Quads),
        ([16, 6, 1], Quads),
        ([64, 1, 1], Linear),
        ([36, 1, 1], Linear),
        ([3, 4, 5], Linear),
        ([100, 1, 1], Linear),
    ]
};

/// The places among [`Plan::buffers`] of the regions, and of the first buffer of texels.
pub const REGIONS_BUFFER: usize = 2;
const FIRST_TEXELS: usize = 8;

const ONLY_OF_FRAGMENTS: Features = Features::from_bits_truncate(!(Features::DEMOTES.bits() - 1));

/// The part of the allowed features that a program uses.
pub fn choose_features(rng: &mut Rng, recipe: Recipe) -> Features {
    use Features as F;
    let is_fragment = recipe.shader_stage == ShaderStage::Fragment;
    let seldom = F::PRESSURE | F::UNALIGNED | F::LOWERED | F::FLOAT_MODES | F::TEXEL_BUFFERS;
    let sometimes = F::IMAGES | F::DERIVATIVES;
    let often = F::IFS | F::LOOPS | F::NESTS;
    let percent = |feature| match feature {
        F::DERIVATIVES if is_fragment => 85,
        F::IMAGES | F::PRESSURE if is_fragment => 55,
        F::RETURNS | F::NESTS | F::SAMPLES if is_fragment => 30,
        _ if seldom.contains(feature) => 25,
        _ if sometimes.contains(feature) => 40,
        _ if often.contains(feature) => 85,
        _ => 55,
    };
    let of_stage = match is_fragment {
        true => F::all() - F::SHARED - F::BARRIERS - F::LOWERED,
        false => F::all() - ONLY_OF_FRAGMENTS,
    };
    let chosen: Features = of_stage
        .iter()
        .filter(|&feature| rng.u32(..100) < percent(feature))
        .collect();
    let mut features = recipe.features & chosen;
    if is_fragment && !features.contains(F::STORES) {
        features -= F::ATOMICS;
    }
    // The interpreter takes no descriptor of an image, and launch arguments know no quads.
    if features.contains(F::LOWERED) {
        features - F::IMAGES - F::TEXEL_BUFFERS - F::DERIVATIVES
    } else {
        features
    }
}

pub struct Plan {
    pub features: Features,
    pub info: Info,
    pub groups: [u32; 3],
    /// The most values in the pool.
    pub pressure: usize,
    /// The bindings of images and texel buffers.
    pub slots: Vec<Slot>,
    texels: Vec<Buffer>,
    /// What is drawn, in place of a dispatch.
    pub scene: Option<Scene>,
}

impl Plan {
    /// Draws the same numbers whatever the size and the features, so that shrinking a failure keeps
    /// its shape.
    pub fn new(rng: &mut Rng, recipe: Recipe, config: Config) -> Self {
        let mut features = choose_features(rng, recipe);
        if !config.info().features.contains(shc_isa::Features::IMAGES) {
            features -= Features::IMAGES;
        }

        let (shape, grid) = (SHAPES[rng.usize(..SHAPES.len())], rng.usize(..10));
        let (workgroup_size, groups) = match rng.u32(..100) {
            0 => ([16, 16, 4], [1; 3]),
            1 => ([300, 1, 1], [1; 3]),
            _ if shape.iter().product::<u32>() > 100 => (shape, [1; 3]),
            _ => (
                shape,
                *[[2, 1, 1], [1, 2, 1], [1, 1, 2], [2, 1, 2]]
                    .get(grid)
                    .unwrap_or(&[1; 3]),
            ),
        };
        let [single, others] = [(); 2].map(|()| FloatMode {
            denormals: [Denormals::Preserve, Denormals::Flush, Denormals::Any][rng.usize(..3)],
            rounding: [Rounding::NearestEven, Rounding::TowardZero, Rounding::Any][rng.usize(..3)],
            preserve: Flags::empty(),
        });
        let plain = |mode: FloatMode| {
            let denormals = if mode.denormals == Denormals::Any {
                Denormals::Any
            } else {
                Denormals::Preserve
            };
            FloatMode {
                denormals,
                ..FloatMode::default()
            }
        };
        let mut info = Info::compute(workgroup_size);
        let (quad_shape, group) = QUAD_SHAPES[rng.usize(..QUAD_SHAPES.len())];
        let is_fragment = recipe.shader_stage == ShaderStage::Fragment;
        let scene = is_fragment.then(|| Scene::new(rng.fork(), features));
        if let Some(scene) = &scene {
            info = Info::graphics(ShaderStage::Fragment);
            info.inputs = scene.links.iter().map(|link| link.declared).collect();
            info.inputs.sort_by_key(|input| input.location);
        } else if features.contains(Features::DERIVATIVES) {
            info.workgroup_size = quad_shape;
            info.derivative_group = Some(group);
        }
        if features.contains(Features::FLOATS) {
            let modes = [others, single, others];
            info.float_modes = if features.contains(Features::FLOAT_MODES) {
                modes
            } else {
                modes.map(plain)
            };
        }
        let constant_data = words(rng, TABLE_BYTES)
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .collect();
        if features.contains(Features::BUFFERS) {
            info.constant_data = constant_data;
        }
        if features.contains(Features::SHARED) {
            info.shared_size = info.stage().invocations_in_group() * REGION
                + COUNTERS.len() as u32 * COUNTER_BYTES;
        }
        if features.contains(Features::SCRATCH) {
            info.scratch_size = REGION;
        }
        info.bindings = vec![OUTPUT, INPUT, REGIONS, COUNTS, ARRAY, UNIFORMS];
        info.args = features
            .contains(Features::LOWERED)
            .then(|| launch_arguments(config));
        let many = [30, 60, 120, 300][rng.usize(..if is_fragment { 2 } else { 4 })];
        let mut plan = Self {
            features,
            info,
            groups,
            slots: Vec::new(),
            texels: Vec::new(),
            scene,
            pressure: if features.contains(Features::PRESSURE) {
                many
            } else {
                14
            },
        };
        plan.add_textures(rng.fork());
        plan
    }

    fn add_textures(&mut self, rng: Rng) {
        let mut planner = Planner {
            rng,
            features: self.features,
            invocations: self.invocations(),
            has_stores: self.has_stores(),
            first_buffer: FIRST_TEXELS,
            buffers: &mut self.texels,
        };
        self.slots = planner.slots();
        for Slot { texture, .. } in &self.slots {
            let mut declared = vec![(texture.binding, texture.kind)];
            if texture.kind == DescriptorKind::SampledImage && !texture.samplers.is_empty() {
                declared.push((texture.sampler_binding(), DescriptorKind::Sampler));
            }
            for (entry, kind) in declared {
                self.info.bindings.push(entry);
                self.info.declare_kind(entry.set, entry.binding, kind);
            }
        }
        self.info
            .bindings
            .sort_by_key(|entry| (entry.set, entry.binding));
    }

    /// In the whole dispatch, or the pixels of the framebuffer.
    pub fn invocations(&self) -> u32 {
        match &self.scene {
            Some(scene) => scene.pixels(),
            None => self.info.stage().invocations_in_group() * self.groups.iter().product::<u32>(),
        }
    }

    /// Whether the program may write buffers and images.
    pub fn has_stores(&self) -> bool {
        self.scene.is_none() || self.features.contains(Features::STORES)
    }

    /// The output comes first, and is sized once the code is written.
    pub fn buffers(&self, rng: &mut Rng) -> Vec<Buffer> {
        let sections = SECTIONS
            .into_iter()
            .flat_map(|section| [section; SECTION_LENGTH as usize]);
        let input = sections.map(|(kind, bits)| {
            edge_value(rng, kind, bits) | rng.u64(..).unbounded_shl(bits.into())
        });
        let input = input.flat_map(halves).collect();
        let counts = COUNTERS
            .into_iter()
            .flat_map(|(op, bits)| [counter_start(op, bits); 2])
            .flat_map(halves)
            .collect();
        let buffer = |name: &str, place, is_written, words| Buffer {
            name: name.into(),
            place,
            is_written,
            words,
            rows: Vec::new(),
        };
        let storage = |Binding { set, binding, .. }| Place::Storage { set, binding };
        let plain: [_; FIRST_TEXELS] = [
            buffer("output", storage(OUTPUT), true, Vec::new()),
            buffer("input", storage(INPUT), false, input),
            buffer(
                "regions",
                storage(REGIONS),
                true,
                words(rng, self.invocations() * REGION),
            ),
            buffer("counts", storage(COUNTS), true, counts),
            buffer("element0", storage(ARRAY), false, words(rng, TABLE_BYTES)),
            buffer("element1", storage(ARRAY), false, words(rng, TABLE_BYTES)),
            buffer(
                "uniforms",
                Place::Uniform {
                    set: UNIFORMS.set,
                    binding: UNIFORMS.binding,
                },
                false,
                words(rng, TABLE_BYTES),
            ),
            buffer("push", Place::PushConstants, false, words(rng, TABLE_BYTES)),
        ];
        let drawn = self.scene.as_ref().map_or(&[][..], |scene| &scene.buffers);
        [&plain[..], &self.texels, drawn].concat()
    }
}

fn halves(bits: u64) -> [u32; 2] {
    [bits as u32, (bits >> 32) as u32]
}

fn words(rng: &mut Rng, bytes: u32) -> Vec<u32> {
    (0..bytes / 4)
        .map(|_| {
            if rng.u8(..4) == 0 {
                edge_value(rng, Kind::Int, 32) as u32
            } else {
                rng.u32(..)
            }
        })
        .collect()
}

/// Every argument that RADV can ask for on this target. Set N is argument N + 1.
fn launch_arguments(config: Config) -> Vec<Arg> {
    use ArgKind::*;
    let target = config.info();
    let mut scalar = vec![Scratch, Set(0), Set(1), PushAddress, GridAddress];
    if !target.ids_in_ttmp {
        scalar.extend([Group(0), Group(1), Group(2), GroupInfo]);
    }
    if target.scratch_setup != ScratchSetup::Preset {
        scalar.push(ScratchOffset);
    }
    let vector = if target.packed_local_ids {
        vec![LocalPacked]
    } else {
        vec![Local(0), Local(1), Local(2)]
    };
    let packed = |kinds: Vec<ArgKind>| {
        kinds.into_iter().scan(0, |register, kind| {
            let arg = Arg::new(kind, *register);
            *register = arg.end();
            Some(arg)
        })
    };
    packed(scalar).chain(packed(vector)).collect()
}

/// A value from which the op can move a counter either way.
pub fn counter_start(op: AtomicOp, bits: u8) -> u64 {
    let mask = Type::scalar(bits).mask();
    match op {
        AtomicOp::Umin | AtomicOp::Iand => mask,
        AtomicOp::Imin => mask >> 1,
        AtomicOp::Imax => mask ^ mask >> 1,
        AtomicOp::Fadd | AtomicOp::Fmin | AtomicOp::Fmax => float_bits(bits, 0.5),
        _ => 0,
    }
}

pub fn float_bits(bits: u8, number: f64) -> u64 {
    match bits {
        16 => half::f16::from_f64(number).to_bits().into(),
        32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

pub fn fraction_bits(bits: u8) -> u8 {
    match bits {
        16 => 10,
        32 => 23,
        _ => 52,
    }
}

/// Often a value at which arithmetic, or the encoding of a constant, changes its behaviour.
pub fn edge_value(rng: &mut Rng, kind: Kind, bits: u8) -> u64 {
    let mask = Type::scalar(bits).mask();
    let sign = mask ^ mask >> 1;
    if kind != Kind::Float {
        let near = rng.i64(-1..=1) as u64;
        return mask
            & match rng.u8(..12) {
                0 => near,
                1 => sign.wrapping_add(near),
                2 | 3 => (1u64 << rng.u8(..bits)).wrapping_add(near),
                4 => rng.i64(-17..=65) as u64,
                5 => [
                    0xff,
                    0xff00,
                    0xffff,
                    0xffff_0000,
                    0xff_ffff,
                    0xffff_ffff,
                    8,
                    16,
                    24,
                    31,
                    32,
                ][rng.usize(..11)],
                6 => rng.u64(..) >> rng.u8(..64),
                7 => !(rng.u64(..) >> rng.u8(..64)),
                8 => float_bits(
                    [16, 32, 64][rng.usize(..3)],
                    [0.5, 1.0, -2.0, 4.0][rng.usize(..4)],
                ),
                _ => rng.u64(..),
            };
    }
    let least_normal = 1 << fraction_bits(bits);
    let infinity = sign - least_normal;
    let magnitude = match rng.u8(..16) {
        0 => 0,
        1 => [
            infinity,
            infinity | least_normal >> 1,
            infinity + 1,
            infinity - 1,
        ][rng.usize(..4)],
        2 => [1, least_normal - 1, least_normal, rng.u64(..least_normal)][rng.usize(..4)],
        3 | 4 => float_bits(
            bits,
            [0.5, 1.0, 2.0, 4.0, 0.5 / std::f64::consts::PI][rng.usize(..5)],
        ),
        5 | 6 => float_bits(bits, f64::from(rng.u16(..40)) / 4.0),
        7 => float_bits(bits, 2f64.powi(rng.i32(-26..66))).wrapping_add_signed(rng.i64(-1..=1)),
        8 => rng.u64(..),
        _ => float_bits(bits, rng.f64() * 2f64.powi(rng.i32(-4..10))),
    };
    magnitude & (sign - 1) | if rng.bool() { sign } else { 0 }
}
