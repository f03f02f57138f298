//! Seeded images, views and samplers that Vulkan allows.

use std::ops::Range;

use fastrand::Rng;
use shc_isa::Generation;
use shc_texture::{
    AddressMode, Border, Filter, Format, Image, ImageKind, Reduction, SamplerState, Select,
    Swizzle, View, ViewKind,
};

pub const VIEW_KINDS: [ViewKind; 7] = [
    ViewKind::D1,
    ViewKind::D2,
    ViewKind::D3,
    ViewKind::Cube,
    ViewKind::D1Array,
    ViewKind::D2Array,
    ViewKind::CubeArray,
];

pub fn one_of<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn part_of(rng: &mut Rng, count: u32) -> Range<u32> {
    let start = if rng.bool() { 0 } else { rng.u32(..count) };
    start..if rng.bool() {
        count
    } else {
        rng.u32(start + 1..=count)
    }
}

/// An image of up to `side` texels a side, and a view of part of it.
pub fn viewed_image(
    rng: &mut Rng,
    generation: Generation,
    format: Format,
    kind: ViewKind,
    side: u32,
) -> (Image, View) {
    let width = rng.u32(1..=side);
    let height = rng.u32(1..=side);
    let (dimensions, extent, viewed_layers) = match kind {
        ViewKind::D1 => (ImageKind::D1, [width, 1, 1], 1),
        ViewKind::D1Array => (ImageKind::D1, [width, 1, 1], rng.u32(1..4)),
        ViewKind::D2 => (ImageKind::D2, [width, height, 1], 1),
        ViewKind::D2Array => (ImageKind::D2, [width, height, 1], rng.u32(1..4)),
        ViewKind::Cube => (ImageKind::D2, [width, width, 1], 6),
        ViewKind::CubeArray => (ImageKind::D2, [width, width, 1], 6 * rng.u32(1..3)),
        ViewKind::D3 => (ImageKind::D3, [width, height, rng.u32(1..10)], 1),
    };
    let spare_layers = if kind == ViewKind::D3 {
        0
    } else {
        rng.u32(..3)
    };
    let image = Image {
        levels: rng.u32(1..=extent.iter().max().unwrap().ilog2() + 1),
        layers: viewed_layers + spare_layers,
        ..Image::new(generation, dimensions, format, extent)
    };
    let first_layer = rng.u32(..=spare_layers);
    let view = View {
        levels: part_of(rng, image.levels),
        layers: first_layer..first_layer + viewed_layers,
        ..image.view(kind)
    };
    (image, view)
}

pub fn swizzle(rng: &mut Rng) -> Swizzle {
    use Select::*;
    Swizzle([(); 4].map(|()| one_of(rng, &[Zero, One, X, Y, Z, W])))
}

pub fn filter(rng: &mut Rng) -> Filter {
    one_of(rng, &[Filter::Nearest, Filter::Linear])
}

/// It neither compares nor is anisotropic. Its LODs are eighths, and a custom border is entry 0.
pub fn sampler(rng: &mut Rng) -> SamplerState {
    use AddressMode::*;
    use Border::*;
    use Reduction::*;
    let modes = [
        Repeat,
        MirroredRepeat,
        ClampToEdge,
        MirrorClampToEdge,
        ClampToBorder,
    ];
    let address_modes = [(); 3].map(|()| one_of(rng, &modes));
    let min_lod = one_of(rng, &[0.0, 0.0, 0.0, 0.375, 1.25]);
    SamplerState {
        mag_filter: filter(rng),
        min_filter: filter(rng),
        mip_filter: filter(rng),
        address_modes,
        lod_bias: one_of(rng, &[0.0, 0.0, -1.125, 0.75]),
        min_lod,
        max_lod: min_lod + one_of(rng, &[1000.0, 1000.0, 0.0, 1.375]),
        border: match address_modes.contains(&ClampToBorder) {
            true => one_of(rng, &[TransparentBlack, OpaqueBlack, OpaqueWhite, Table(0)]),
            false => TransparentBlack,
        },
        reduction: one_of(
            rng,
            &[WeightedAverage, WeightedAverage, WeightedAverage, Min, Max],
        ),
        has_seamless_cubes: rng.u32(..4) != 0,
        ..SamplerState::default()
    }
}
