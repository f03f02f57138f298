//! The texture unit on small images, whose right values can be worked out on paper.

use pretty_assertions::assert_eq;
use shc_isa::Generation;
use shc_texture::{
    AddressMode, Border, Compare, Filter, Format, Gradients, Image, ImageKind, Lod, Lookup,
    Position, Reduction, SamplerState, Texture, Usage, View, ViewKind,
};

use crate::{Bytes, bits, float_bytes, floats, sampler_of, texture_of};

const CHIP: Generation = Generation::Gfx10;

struct Scene {
    memory: Bytes,
    image: Image,
    view: View,
}

impl Scene {
    /// An image of floats. Its texel in column x and row y is x + 10 y + 100 layer + 1000 level.
    fn new(kind: ViewKind, [width, height, layers]: [u32; 3], levels: u32) -> Self {
        let image = Image {
            levels,
            layers,
            ..Image::new(CHIP, ImageKind::D2, Format::R32_SFLOAT, [width, height, 1])
        };
        let level = |level: u32| {
            let [width, height] = [width, height].map(|size| (size >> level).max(1));
            let value = |i| i % width + i / width % height * 10 + i / width / height * 100;
            float_bytes((0..width * height * layers).map(|i| (value(i) + 1000 * level) as f32))
        };
        let mut memory = Bytes::default();
        let image = memory.place(image, &Vec::from_iter((0..levels).map(level)));
        let view = image.view(kind);
        Self {
            memory,
            image,
            view,
        }
    }

    fn texture(&self) -> Texture {
        texture_of(&self.image, &self.view, Usage::Sampled)
    }

    fn sample(&self, state: SamplerState, lookup: Lookup) -> f32 {
        let sampler = sampler_of(CHIP, state);
        floats(
            self.texture()
                .sample(&self.memory, &sampler, &lookup)
                .unwrap()
                .texel,
        )[0]
    }

    fn gather(&self, state: SamplerState, lookup: Lookup) -> [f32; 4] {
        let sampler = sampler_of(CHIP, state);
        floats(
            self.texture()
                .gather(&self.memory, &sampler, &lookup, 0)
                .unwrap()
                .texel,
        )
    }
}

fn at(s: f32, t: f32, r: f32) -> Lookup {
    Lookup {
        coords: [s, t, r],
        ..Lookup::default()
    }
}

fn linear() -> SamplerState {
    SamplerState {
        mag_filter: Filter::Linear,
        min_filter: Filter::Linear,
        mip_filter: Filter::Linear,
        ..SamplerState::default()
    }
}

#[test]
fn each_address_mode_continues_the_row_in_its_own_way() {
    let mut scene = Scene::new(ViewKind::D2, [3, 1, 1], 1);
    scene.memory.set_border(5, bits([9.0; 4]));
    let cases = [
        (AddressMode::Repeat, [2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0]),
        (
            AddressMode::MirroredRepeat,
            [2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0],
        ),
        (AddressMode::ClampToEdge, [0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2]),
        (
            AddressMode::MirrorClampToEdge,
            [2, 2, 1, 0, 0, 1, 2, 2, 2, 2, 2],
        ),
        (
            AddressMode::ClampToBorder,
            [9, 9, 9, 9, 0, 1, 2, 9, 9, 9, 9],
        ),
    ];
    for (mode, expected) in cases {
        let state = SamplerState {
            address_modes: [mode; 3],
            border: Border::Table(5),
            ..SamplerState::default()
        };
        let shifted = |by| Lookup {
            offset: [by, 0, 0],
            ..at(0.1, 0.5, 0.0)
        };
        let found = Vec::from_iter((-4..7).map(|by| scene.sample(state, shifted(by)) as i32));
        assert_eq!(found, expected, "{mode:?}");
    }
}

#[test]
fn four_texels_are_blended_reduced_compared_or_gathered() {
    let scene = Scene::new(ViewKind::D2, [4, 4, 1], 1);
    let point = at(1.75 / 4.0, 3.0 / 4.0, 0.0);
    assert_eq!(scene.sample(linear(), point), 26.25);
    assert_eq!(scene.gather(linear(), point), [31.0, 32.0, 22.0, 21.0]);
    let reducing = |reduction| SamplerState {
        reduction,
        ..linear()
    };
    assert_eq!(scene.sample(reducing(Reduction::Min), point), 21.0);
    assert_eq!(scene.sample(reducing(Reduction::Max), point), 32.0);
    // A texel without weight is no candidate.
    assert_eq!(
        scene.sample(reducing(Reduction::Max), at(1.5 / 4.0, 0.75, 0.0)),
        31.0
    );
    let comparing = SamplerState {
        compare: Compare::Less,
        ..linear()
    };
    let against = Lookup {
        reference: Some(21.0),
        ..point
    };
    assert_eq!(scene.sample(comparing, against), 0.625);
    assert_eq!(scene.gather(comparing, against), [1.0, 1.0, 1.0, 0.0]);
    let in_texels = SamplerState {
        is_unnormalised: true,
        ..linear()
    };
    assert_eq!(scene.sample(in_texels, at(1.75, 3.0, 0.0)), 26.25);
}

#[test]
fn the_level_follows_from_derivatives_biases_and_clamps() {
    let mut scene = Scene::new(ViewKind::D2, [8, 8, 1], 4);
    let state = SamplerState {
        mip_filter: Filter::Linear,
        ..SamplerState::default()
    };
    let quad = [[0.0; 3], [0.25, 0.0, 0.0], [0.0, 0.125, 0.0]];
    let gradients = scene.texture().gradients_in_quad(quad);
    let lookup = Lookup {
        lod: Lod::Gradients(gradients),
        ..at(0.0, 0.0, 0.0)
    };
    assert_eq!(scene.sample(state, lookup), 1000.0);
    let biased = SamplerState {
        lod_bias: -0.5,
        max_lod: 2.25,
        ..state
    };
    assert_eq!(
        scene.sample(
            biased,
            Lookup {
                bias: 1.25,
                ..lookup
            }
        ),
        1750.0
    );
    assert_eq!(
        scene.sample(
            biased,
            Lookup {
                min_lod: 3.0,
                ..lookup
            }
        ),
        2250.0
    );
    let limited = sampler_of(
        CHIP,
        SamplerState {
            max_lod: 0.25,
            ..biased
        },
    );
    assert_eq!(scene.texture().query_lod(&limited, gradients), [0.25, 0.5]);
    let halfway = Lookup {
        lod: Lod::Explicit(1.5),
        ..lookup
    };
    assert_eq!(scene.sample(SamplerState::default(), halfway), 1000.0);

    scene.view.levels = 1..4;
    assert_eq!(scene.sample(state, lookup), 1000.0);
    scene.view.min_lod = 2.5;
    assert_eq!(scene.sample(state, lookup), 2500.0);
    let fetch = |level| {
        scene.texture().fetch(
            &scene.memory,
            Position {
                level,
                ..Position::default()
            },
        )
    };
    assert_eq!(
        [0, 1].map(|level| floats(fetch(level).unwrap().texel)[0]),
        [0.0, 2000.0]
    );
}

#[test]
fn anisotropy_averages_along_the_longer_axis_in_a_larger_level() {
    let scene = Scene::new(ViewKind::D2, [8, 8, 1], 4);
    let gradients = Gradients {
        dx: [0.125, 0.0, 0.0],
        dy: [0.0, 0.5, 0.0],
    };
    let lookup = Lookup {
        lod: Lod::Gradients(gradients),
        ..at(0.0, 0.5, 0.0)
    };
    let with = |max_anisotropy| SamplerState {
        max_anisotropy,
        ..SamplerState::default()
    };
    assert_eq!(
        [1, 2, 16].map(|most| scene.sample(with(most), lookup)),
        [2010.0, 1015.0, 35.0]
    );
}

#[test]
fn a_filter_reaches_over_a_cubes_edges_and_corners() {
    let scene = Scene::new(ViewKind::CubeArray, [2, 2, 12], 1);
    // To the right of +z lies the first column of +x, and above it the last row of +y.
    assert_eq!(
        scene.gather(linear(), at(1.99, 1.5, 4.0)),
        [411.0, 10.0, 0.0, 401.0]
    );
    assert_eq!(
        scene.gather(linear(), at(1.99, 1.01, 12.0)),
        [1001.0, 600.0, 804.0, 811.0]
    );
    // Above -z lies the first row of +y, backwards.
    assert_eq!(
        scene.gather(linear(), at(1.5, 1.01, 5.0)),
        [500.0, 501.0, 200.0, 201.0]
    );
    assert_eq!(
        scene.sample(SamplerState::default(), at(2.0, 2.0, 4.0)),
        411.0
    );
    let seamed = SamplerState {
        has_seamless_cubes: false,
        ..linear()
    };
    assert_eq!(
        scene.gather(seamed, at(1.99, 1.5, 4.0)),
        [411.0, 410.0, 400.0, 401.0]
    );

    let quad = [[2.0, 1.5, 4.0], [1.25, 1.5, 0.0], [2.0, 1.75, 4.0]];
    let expected = Gradients {
        dx: [0.5, 0.0, 0.0],
        dy: [0.0, 0.25, 0.0],
    };
    assert_eq!(scene.texture().gradients_in_quad(quad), expected);
}

#[test]
fn a_layer_is_clamped_and_only_a_nearest_sampler_cuts_it_off() {
    let scene = Scene::new(ViewKind::D2Array, [1, 1, 3], 1);
    let layers =
        |state| [-4.0, 0.5, 1.75, 9.0].map(|layer| scene.sample(state, at(0.5, 0.5, layer)));
    assert_eq!(layers(linear()), [0.0, 0.0, 200.0, 200.0]);
    assert_eq!(layers(SamplerState::default()), [0.0, 0.0, 100.0, 200.0]);
}

#[test]
fn what_is_out_of_range_null_or_not_resident_reads_as_zero() {
    let mut scene = Scene::new(ViewKind::D2, [4, 4, 1], 1);
    let texture = scene.texture();
    let texel = |x| Position {
        x,
        y: 1,
        ..Position::default()
    };
    let address = texture.address_of(texel(2)).unwrap();
    scene.memory.evicted = address..address + 4;
    let memory = &scene.memory;
    let before = memory.bytes.borrow().clone();
    let null = Texture::decode(CHIP, &[0; 8]).unwrap();
    let cases = [
        (&texture, 4, 1.0, true),
        (&texture, 2, 1.0, false),
        (&null, 0, 0.0, true),
    ];
    for (texture, x, alpha, is_resident) in cases {
        let fetched = texture.fetch(memory, texel(x)).unwrap();
        assert_eq!(
            (floats(fetched.texel), fetched.is_resident),
            ([0.0, 0.0, 0.0, alpha], is_resident)
        );
        texture.store(memory, texel(x), [7; 4]).unwrap();
    }
    assert!(*memory.bytes.borrow() == before);
    let sampler = sampler_of(CHIP, linear());
    let is_resident = |s| {
        texture
            .sample(memory, &sampler, &at(s, 0.5, 0.0))
            .unwrap()
            .is_resident
    };
    assert_eq!([0.25, 0.5].map(is_resident), [true, false]);
    assert_eq!(
        null.sample(memory, &sampler, &at(0.5, 0.5, 0.0))
            .unwrap()
            .texel,
        [0; 4]
    );
    assert_eq!(null.resinfo(0), [0; 4]);
}

#[test]
fn a_compressed_block_gives_each_texel_its_own_colour() {
    let mut memory = Bytes::default();
    // Red and blue, and only the texel in column 1 of row 2 takes the second.
    let block = vec![0x00, 0xf8, 0x1f, 0x00, 0, 0, 0b0100, 0];
    let image = Image::new(CHIP, ImageKind::D2, Format::BC1_RGB_UNORM_BLOCK, [7, 3, 1]);
    let image = memory.place(image, &[[vec![0; 8], block].concat()]);
    let texture = texture_of(&image, &image.view(ViewKind::D2), Usage::Sampled);
    let colour = |x, y| {
        floats(
            texture
                .fetch(
                    &memory,
                    Position {
                        x,
                        y,
                        ..Position::default()
                    },
                )
                .unwrap()
                .texel,
        )
    };
    assert_eq!(colour(5, 2), [0.0, 0.0, 1.0, 1.0]);
    assert_eq!(colour(6, 1), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(colour(1, 2), [0.0, 0.0, 0.0, 1.0]);
}
