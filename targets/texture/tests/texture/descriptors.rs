//! Layouts and descriptors, without the peers.

use pretty_assertions::assert_eq;
use shc_isa::Generation;
use shc_texture::{
    Aspect, Format, Gradients, Image, ImageKind, Lod, Lookup, Position, Sampler, Texture, Usage,
    View, ViewKind,
};

use crate::{Bytes, GENERATIONS, texture_of};

/// The figures are RADV 25.0.7's.
#[test]
fn a_linear_image_is_laid_out_and_described_as_by_radv() {
    let cases = [
        (
            Generation::Gfx9,
            [
                0x00a0_0080,
                0x400f_0080,
                0xd002_1fac,
                0x000d_6004,
                0x2000_0002,
            ],
            [0, 46848, 70656, 82944],
        ),
        (
            Generation::Gfx10,
            [
                0x0380_0080,
                0x800f_0020,
                0xd002_1fac,
                0x0002_0004,
                0x0040_0020,
            ],
            [19968, 4096, 0, 66816],
        ),
        (
            Generation::Gfx11,
            [
                0x02a2_0080,
                0x000f_0020,
                0xd002_1fac,
                0x0002_0004,
                0x0040_0000,
            ],
            [19968, 4096, 0, 66816],
        ),
    ];
    for (generation, words, [offsets @ .., layer_pitch]) in cases {
        let image = Image {
            address: 0xffff_8000_0000_0000,
            levels: 3,
            layers: 5,
            ..Image::new(
                generation,
                ImageKind::D2,
                Format::R8G8B8A8_UNORM,
                [129, 61, 1],
            )
        };
        let view = View {
            levels: 1..3,
            layers: 2..5,
            ..image.view(ViewKind::D2Array)
        };
        assert_eq!(image.descriptor(&view, Usage::Sampled)[1..6], words);
        assert_eq!(
            [0, 1, 2].map(|level| image.subresource(Aspect::Colour, level).offset),
            offsets
        );
        assert_eq!(image.size(), 5 * layer_pitch);
        let texture = texture_of(&image, &view, Usage::Sampled);
        assert_eq!(texture.resinfo(1), [32, 15, 3, 2]);
        let start = image.address + 2 * layer_pitch + offsets[1];
        assert_eq!(texture.address_of(Position::default()), Some(start));
    }
}

#[test]
fn every_kind_of_view_reaches_the_texels_that_it_names() {
    for generation in GENERATIONS {
        let volume = Image {
            levels: 3,
            ..Image::new(generation, ImageKind::D3, Format::R32_UINT, [129, 9, 13])
        };
        let blocks = Image {
            format: Format::BC1_RGBA_UNORM_BLOCK,
            extent: [513, 36, 13],
            ..volume
        };
        let planes = Image {
            layers: 4,
            samples: 4,
            ..Image::new(
                generation,
                ImageKind::D2,
                Format::D32_SFLOAT_S8_UINT,
                [70, 3, 1],
            )
        };
        let level_1 = View {
            levels: 1..2,
            ..volume.view(ViewKind::D3)
        };
        let slice = View {
            kind: ViewKind::D2,
            layers: 3..4,
            ..level_1.clone()
        };
        let slices = View {
            slices: Some(2..5),
            ..level_1.clone()
        };
        let texels = View {
            format: Format::R32G32_UINT,
            ..level_1.clone()
        };
        let stencil = View {
            aspect: Aspect::Stencil,
            layers: 1..3,
            ..planes.view(ViewKind::D2Array)
        };
        // The image, the view, its first layer or slice, and its size.
        let cases = [
            (volume, level_1, 0, [64, 4, 6]),
            (volume, slice, 3, [64, 4, 1]),
            (volume, slices, 2, [64, 4, 3]),
            (blocks, texels, 0, [64, 5, 6]),
            (planes, stencil, 1, [70, 3, 2]),
        ];
        for (image, view, first, [width, height, depth]) in cases {
            let texture = texture_of(&image, &view, Usage::Storage);
            let level = image.subresource(view.aspect, view.levels.start);
            let last = Position {
                x: width - 1,
                y: height - 1,
                z: depth - 1,
                level: 0,
                sample: image.samples - 1,
            };
            let offset = level.offset_of([last.x, last.y, first + last.z]) + u64::from(last.sample);
            assert_eq!(
                texture.address_of(last),
                Some(offset),
                "{generation:?} {view:?}"
            );
            assert!(offset < image.size());
            let beyond = [
                Position { x: width, ..last },
                Position { y: height, ..last },
                Position {
                    z: u32::MAX,
                    ..last
                },
                Position { level: 1, ..last },
                Position {
                    sample: image.samples,
                    ..last
                },
            ];
            assert_eq!(beyond.map(|at| texture.address_of(at)), [None; 5]);
        }
    }
}

#[test]
fn an_image_that_cannot_be_is_refused_with_the_reason() {
    let image = Image::new(
        Generation::Gfx10,
        ImageKind::D2,
        Format::R8_UNORM,
        [8, 4, 1],
    );
    let cases = [
        (
            Image {
                extent: [0, 4, 1],
                ..image
            },
            "width must be from 1 to 16384, not 0",
        ),
        (
            Image {
                kind: ImageKind::D1,
                ..image
            },
            "height must be 1, not 4",
        ),
        (
            Image { levels: 5, ..image },
            "levels must be from 1 to 4, not 5",
        ),
        (
            Image {
                samples: 3,
                ..image
            },
            "cannot have 3 samples",
        ),
    ];
    for (image, reason) in cases {
        let refusal = image.check().unwrap_err().to_string();
        assert!(refusal.ends_with(reason), "{refusal}");
    }
    let mut words = image.descriptor(&image.view(ViewKind::D2), Usage::Sampled);
    words[3] |= 27 << 20;
    let refusal = Texture::decode(image.generation, &words).unwrap_err();
    assert!(refusal.0.contains("tiling mode 27"), "{refusal}");
}

#[test]
fn no_descriptor_or_coordinate_makes_the_unit_panic() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut memory = Bytes::default();
    memory.add(&Vec::from_iter((0..1 << 16).map(|_| rng.u8(..))));
    let mut reads = 0;
    for round in 0..20_000 {
        let generation = GENERATIONS[round % 4];
        let format = Format::ALL[rng.usize(..Format::ALL.len())];
        let image = Image {
            levels: 2,
            layers: 6,
            ..Image::new(generation, ImageKind::D2, format, [5, 5, 1])
        };
        let mut words = image.descriptor(&image.view(ViewKind::Cube), Usage::Sampled);
        for _ in 0..rng.u32(..12) {
            words[rng.usize(1..8)] ^= 1 << rng.u32(..32);
        }
        let texture = Texture::decode(generation, &words);
        let sampler = Sampler::decode(generation, &[(); 4].map(|()| rng.u32(..) & rng.u32(..)));
        let (Ok(texture), Ok(sampler)) = (texture, sampler) else {
            continue;
        };
        let odd = [
            f32::NAN,
            f32::INFINITY,
            -1e30,
            3e9,
            0.0,
            1.0,
            2.0,
            1.3,
            -0.7,
        ];
        let mut number = || odd[rng.usize(..odd.len())];
        let [coords, dx, dy] = [(); 3].map(|()| [number(), number(), number()]);
        let lookup = Lookup {
            coords,
            lod: [
                Lod::Explicit(number()),
                Lod::Gradients(Gradients { dx, dy }),
            ][round / 4 % 2],
            bias: number(),
            min_lod: number(),
            offset: [-32, 31, 0].map(|most| most * (round % 3) as i32 / 2),
            reference: Some(number()).filter(|_| round % 5 == 0),
        };
        texture.query_lod(&sampler, texture.gradients_in_quad([coords, dx, dy]));
        texture.resinfo(rng.u32(..3));
        reads += usize::from(texture.sample(&memory, &sampler, &lookup).is_ok());
        reads += usize::from(texture.gather(&memory, &sampler, &lookup, 3).is_ok());
        reads += usize::from(texture.fetch(&memory, Position::default()).is_ok());
    }
    assert!(reads > 10_000, "{reads}");
}
