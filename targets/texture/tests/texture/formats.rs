//! Texels between their bits and their values. The expected ones follow from Vulkan's formulas.

use pretty_assertions::assert_eq;
use shc_isa::Generation;
use shc_texture::{Encoding, Format, Numeric, TexelFormat, texel_buffer_descriptor};

use crate::{GENERATIONS, bits, floats};

#[test]
fn channels_lie_where_their_names_say() {
    let cases = [
        (Format::R8G8B8A8_UNORM, 0x33ff_0066, [0.4, 0.0, 1.0, 0.2]),
        (Format::B8G8R8A8_UNORM, 0x33ff_0066, [1.0, 0.0, 0.4, 0.2]),
        (Format::R8G8_SNORM, 0x817f, [1.0, -1.0, 0.0, 1.0]),
        (Format::R5G6B5_UNORM_PACK16, 0xf800, [1.0, 0.0, 0.0, 1.0]),
        (Format::B4G4R4A4_UNORM_PACK16, 0xf063, [0.4, 0.0, 1.0, 0.2]),
        (Format::A1R5G5B5_UNORM_PACK16, 0x801f, [0.0, 0.0, 1.0, 1.0]),
        (
            Format::A2R10G10B10_UNORM_PACK32,
            0x3ff0_0000,
            [1.0, 0.0, 0.0, 0.0],
        ),
        (Format::R16G16_SFLOAT, 0xc000_3800, [0.5, -2.0, 0.0, 1.0]),
        (Format::R8G8_SSCALED, 0x05fe, [-2.0, 5.0, 0.0, 1.0]),
        (Format::A8_UNORM, 0x33, [0.0, 0.0, 0.0, 0.2]),
        (
            Format::B10G11R11_UFLOAT_PACK32,
            0x7020_03c0,
            [1.0, 2.0, 0.5, 1.0],
        ),
        (
            Format::E5B9G9R9_UFLOAT_PACK32,
            0x8101_0100,
            [1.0, 0.5, 0.25, 1.0],
        ),
    ];
    for (format, texel, values) in cases {
        assert_eq!(floats(format.unpack(texel)), values, "{format}");
        assert_eq!(format.pack(bits(values)), texel, "{format}");
    }
}

#[test]
fn a_store_rounds_and_clamps() {
    let nan = f32::NAN;
    let cases = [
        (
            Format::R8G8B8A8_UNORM,
            bits([-1.0, 2.0, nan, 0.5]),
            0x8000_ff00,
        ),
        (
            Format::R8G8B8A8_SNORM,
            bits([-3.0, 3.0, nan, -0.25]),
            0xe000_7f81,
        ),
        (
            Format::R8G8B8A8_SRGB,
            bits([0.5, 0.002, 9.0, 0.5]),
            0x80ff_07bc,
        ),
        (Format::R8G8B8A8_UINT, [256, 255, u32::MAX, 1], 0x01ff_ffff),
        (
            Format::R8G8B8A8_SINT,
            [128, -129i32 as u32, u32::MAX, 1],
            0x01ff_807f,
        ),
        (
            Format::B10G11R11_UFLOAT_PACK32,
            bits([1e9, -1.0, f32::INFINITY, 0.0]),
            0xf800_07bf,
        ),
        (
            Format::B10G11R11_UFLOAT_PACK32,
            bits([1.999, 2f32.powi(-20), 0.0, 0.0]),
            0xc00,
        ),
        (
            Format::E5B9G9R9_UFLOAT_PACK32,
            bits([1e9, nan, -1.0, 0.0]),
            0xf800_01ff,
        ),
        (
            Format::E5B9G9R9_UFLOAT_PACK32,
            bits([1.999, 0.0, 0.0, 0.0]),
            0x8800_0100,
        ),
    ];
    for (format, texel, packed) in cases {
        assert_eq!(format.pack(texel), packed, "{format} {texel:x?}");
    }
    assert_eq!(floats(Format::R8_SNORM.unpack(0x80))[0], -1.0);
}

#[test]
fn what_is_read_can_be_stored_and_read_again() {
    let mut rng = fastrand::Rng::with_seed(1);
    for &format in Format::ALL.iter().filter(|it| !it.is_compressed()) {
        for _ in 0..200 {
            let texel = format.unpack(rng.u128(..));
            let has_nan =
                format.numeric() == Numeric::Float && floats(texel).iter().any(|it| it.is_nan());
            if !has_nan {
                assert_eq!(format.unpack(format.pack(texel)), texel, "{format}");
            }
        }
    }
}

#[test]
fn every_format_is_found_by_its_name_and_by_each_number() {
    for &format in Format::ALL {
        assert_eq!(
            Format::from_name(&format!("vk_format_{format}")),
            Some(format)
        );
        assert_eq!(Format::from_vulkan(format.to_vulkan()), Some(format));
        let encoding = format.texel_format().encoding;
        for generation in GENERATIONS {
            let number = encoding.number(generation).unwrap();
            assert_eq!(Encoding::from_number(generation, number), Some(encoding));
            let word3 = texel_buffer_descriptor(generation, format, 0, 64)[3];
            let expected = format.suits_buffers().then_some(format.texel_format());
            assert_eq!(TexelFormat::of_buffer(generation, word3), Ok(expected));
        }
    }
}

#[test]
fn an_instruction_names_its_format_as_llvm_numbers_it() {
    let numbers = [
        (Generation::Gfx9, 0x75),
        (Generation::Gfx10, 29),
        (Generation::Gfx12, 29),
    ];
    for (generation, number) in numbers {
        let found = TexelFormat::of_instruction(generation, number);
        assert_eq!(found, Ok(Format::R16G16_SFLOAT.texel_format()));
    }
    assert!(TexelFormat::of_instruction(Generation::Gfx11, 0).is_err());
}
