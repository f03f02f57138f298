//! Copies, clears, resolves and blits.

use pretty_assertions::assert_eq;
use shc_isa::Generation;
use shc_texture::transfer::{self, BlitBox, BufferRows, Place};
use shc_texture::{Aspect, Filter, Format, Image, ImageKind};

use crate::{Bytes, bits, float_bytes};

fn flat(format: Format, width: u32, height: u32) -> Image {
    Image::new(Generation::Gfx11, ImageKind::D2, format, [width, height, 1])
}

fn corner(image: &Image, origin: [u32; 3]) -> Place<'_> {
    Place {
        origin,
        ..Place::level(image, 0)
    }
}

fn contents(memory: &Bytes, image: &Image) -> Vec<u8> {
    transfer::download(memory, Place::level(image, 0)).unwrap()
}

#[test]
fn a_box_goes_through_layers_slices_and_padded_buffers() {
    let mut memory = Bytes::default();
    let array = memory.place(
        Image {
            layers: 2,
            ..flat(Format::R8_UINT, 3, 2)
        },
        &[],
    );
    let volume = Image {
        kind: ImageKind::D3,
        extent: [2, 1, 3],
        ..flat(Format::R8_UNORM, 1, 1)
    };
    let volume = memory.place(volume, &[]);
    let address = memory.add(&Vec::from_iter(1..=24));
    let rows = BufferRows {
        address,
        row_length: 4,
        image_height: 3,
    };
    transfer::copy_buffer_to_image(&memory, rows, corner(&array, [1, 0, 0]), [2, 2, 2]).unwrap();
    assert_eq!(
        contents(&memory, &array),
        [0, 1, 2, 0, 5, 6, 0, 13, 14, 0, 17, 18]
    );
    transfer::copy_image(
        &memory,
        corner(&array, [1, 1, 0]),
        corner(&volume, [0, 0, 1]),
        [2, 1, 2],
    )
    .unwrap();
    assert_eq!(contents(&memory, &volume), [0, 0, 5, 6, 17, 18]);
    let tight = BufferRows {
        address,
        row_length: 0,
        image_height: 0,
    };
    transfer::copy_image_to_buffer(&memory, corner(&volume, [1, 0, 1]), tight, [1, 1, 2]).unwrap();
    assert_eq!(memory.bytes.borrow()[address as usize..][..3], [6, 18, 3]);
}

#[test]
fn a_compressed_block_is_copied_as_one_texel() {
    let mut memory = Bytes::default();
    let blocks = memory.place(
        flat(Format::BC4_UNORM_BLOCK, 7, 5),
        &[Vec::from_iter(0..32)],
    );
    let texels = memory.place(flat(Format::R32G32_UINT, 1, 2), &[]);
    transfer::copy_image(
        &memory,
        corner(&blocks, [4, 0, 0]),
        corner(&texels, [0; 3]),
        [3, 5, 1],
    )
    .unwrap();
    assert_eq!(
        contents(&memory, &texels),
        Vec::from_iter((8..16).chain(24..32))
    );
}

#[test]
fn a_clear_keeps_to_its_plane_and_its_level() {
    let mut memory = Bytes::default();
    let image = memory.place(
        Image {
            samples: 2,
            ..flat(Format::D16_UNORM_S8_UINT, 2, 1)
        },
        &[],
    );
    let stencil = |origin| Place {
        aspect: Aspect::Stencil,
        ..corner(&image, origin)
    };
    transfer::clear(&memory, corner(&image, [0; 3]), [1; 3], bits([1.0; 4])).unwrap();
    transfer::clear(&memory, stencil([1, 0, 0]), [u32::MAX; 3], [0x107, 0, 0, 0]).unwrap();
    assert_eq!(contents(&memory, &image), [255, 255, 255, 255, 0, 0, 0, 0]);
    assert_eq!(
        transfer::download(&memory, stencil([0; 3])).unwrap(),
        [0, 0, 7, 7]
    );
}

#[test]
fn a_resolve_averages_fractions_and_picks_among_integers() {
    for (format, expected) in [(Format::R8_UNORM, [25, 50]), (Format::R8_UINT, [10, 200])] {
        let mut memory = Bytes::default();
        let samples = [vec![10, 20, 30, 40, 200, 0, 0, 0]];
        let from = memory.place(
            Image {
                samples: 4,
                ..flat(format, 2, 1)
            },
            &samples,
        );
        let to = memory.place(flat(format, 2, 1), &[]);
        transfer::resolve(
            &memory,
            corner(&from, [0; 3]),
            corner(&to, [0; 3]),
            [2, 1, 1],
        )
        .unwrap();
        assert_eq!(contents(&memory, &to), expected);
    }
}

#[test]
fn a_blit_scales_mirrors_and_converts() {
    let cases = [
        (Filter::Nearest, [1.0, 1.0, 0.0, 0.0]),
        (Filter::Linear, [1.0, 0.75, 0.25, 0.0]),
    ];
    for (filter, expected) in cases {
        let mut memory = Bytes::default();
        let from = memory.place(
            Image {
                layers: 2,
                ..flat(Format::R8_UNORM, 2, 1)
            },
            &[vec![9, 9, 0, 255]],
        );
        let to = memory.place(flat(Format::R32_SFLOAT, 4, 1), &[]);
        let source = BlitBox {
            place: corner(&from, [0, 0, 1]),
            end: [2, 1, 2],
        };
        let backwards = BlitBox {
            place: corner(&to, [4, 0, 0]),
            end: [0, 1, 1],
        };
        transfer::blit(&memory, source, backwards, filter).unwrap();
        assert_eq!(contents(&memory, &to), float_bytes(expected));
    }
}
