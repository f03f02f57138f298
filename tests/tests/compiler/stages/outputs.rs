//! What a fragment shader exports for each kind of attachment.

use super::*;
use pretty_assertions::assert_eq;
use shc::{Blending, ColorTarget};
use shc_texture::{Format, Numeric};

/// It copies the four components of location 0 to each of these outputs.
fn copying(outputs: &[String], ty: &str) -> Text {
    let mut fragment = Text::new("FRAGMENT");
    for component in 0..4 {
        let value = fragment.load("VARYING_SLOT_VAR0", component, ty);
        for output in outputs {
            fragment.store(output, component, ty, &value);
        }
    }
    fragment
}

fn colours(count: usize) -> Vec<String> {
    Vec::from_iter((0..count).map(|index| format!("FRAG_RESULT_DATA{index}")))
}

/// The bits of red, green, blue and alpha, by the format's name.
fn widths(format: Format) -> [Option<u32>; 4] {
    let channels = format.name().split('_').next().unwrap();
    ['R', 'G', 'B', 'A'].map(|letter| {
        let (_, rest) = channels.split_once(letter)?;
        rest.split(char::is_alphabetic).next()?.parse().ok()
    })
}

/// Exports `values` to every attachment of these kinds, eight at a time. `check` gets each channel
/// that is needed: its format, its bits there, the value and what was exported.
fn export_to_all(
    kinds: &[Numeric],
    ty: &str,
    values: [u32; 4],
    check: impl Fn(Format, u32, u32, u32) -> bool,
) {
    let is_attachment = |it: &&Format| it.is_colour() && !it.is_compressed() && !it.is_64_bit();
    let formats = Format::ALL
        .iter()
        .filter(is_attachment)
        .filter(|it| kinds.contains(&it.numeric()));
    let formats = Vec::from_iter(formats.copied());
    let mut configs = chips().into_iter().cycle();
    for blending in [Blending::Off, Blending::On, Blending::WithSourceAlpha] {
        for (formats, config) in formats.chunks(8).zip(&mut configs) {
            let target = |format: &Format| {
                let mut target = ColorTarget::new(format.to_vulkan() as u32);
                target.blending = blending;
                target
            };
            let mut state = GraphicsState::new();
            state.colors = Some(formats.iter().map(target).collect());
            let fragment = copying(&colours(formats.len()), ty);
            let [pixel, ..] =
                Trial::new(config, state).shade_quad(&fragment, values, facet(), quad());
            for (&format, colour) in formats.iter().zip(pixel.colours) {
                let mut widths = widths(format);
                if blending == Blending::WithSourceAlpha && !format.is_integer() {
                    widths[3].get_or_insert(8);
                }
                for channel in 0..4 {
                    assert!(
                        widths[channel].is_none_or(|bits| check(
                            format,
                            bits,
                            values[channel],
                            colour[channel]
                        )),
                        "{config}: {format}, {blending:?}: {values:x?} became {colour:x?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_float_keeps_the_precision_of_its_attachment() {
    use Numeric::*;
    let values = [0.123_456_7, 0.987_654_3, 0.555_555_5, 0.314_159_27].map(f32::to_bits);
    export_to_all(
        &[Unorm, Snorm, Srgb, Float],
        "float32",
        values,
        |format, bits, value, found| {
            let [value, found] = [value, found].map(|bits| f64::from(f32::from_bits(bits)));
            let step = match (format.numeric(), bits) {
                (Float, 32) => 0.0,
                (Float, _) => value / 1024.0,
                _ => 1.0 / f64::from(1 << bits),
            };
            (found - value).abs() <= step
        },
    );
}

#[test]
fn an_integer_is_clamped_to_its_attachment() {
    export_to_all(
        &[Numeric::Uint],
        "uint32",
        [1, 0x1_0001, 0x8000_0000, 300],
        |_, bits, value, found| found == value.min(u32::MAX >> (32 - bits)),
    );
    let values = [-1, -40_000, 40_000, -300].map(i32::cast_unsigned);
    export_to_all(
        &[Numeric::Sint],
        "int32",
        values,
        |_, bits, value, found| {
            let most = i32::MAX >> (32 - bits);
            found as i32 == (value as i32).clamp(!most, most)
        },
    );
}

#[test]
fn a_16_bit_colour_is_widened_by_its_type() {
    // As halves, these are 0.25, 0.5, 0.75 and 1.
    let halves = [0x3400, 0x3800, 0x3a00, 0x3c00];
    export_to_all(
        &[Numeric::Float],
        "float16",
        halves,
        |_, _, value, found| f32::from_bits(found) == half::f16::from_bits(value as u16).to_f32(),
    );
    export_to_all(
        &[Numeric::Sint],
        "int16",
        [0xffff, 1, 0xfffe, 0],
        |_, _, value, found| found as i32 == i32::from(value as i16),
    );
}

#[test]
fn attachments_that_get_nothing_leave_no_gap() {
    let integers = ColorTarget::new(Format::R32G32_UINT.to_vulkan() as u32);
    let mut masked = integers;
    masked.write_mask = 0b1100;
    let mut state = GraphicsState::new();
    state.colors = Some(vec![ColorTarget::new(0), masked, integers, integers]);
    let fragment = copying(&colours(3), "uint32");
    for config in chips() {
        let trial = Trial::new(config, state.clone());
        let pipeline = trial.compile(&[&Text::new("VERTEX"), &copying(&[], "uint32")]);
        assert!(pipeline.is_ok(), "{config}: {pipeline:?}");
        let [pixel, ..] = trial.shade_quad(&fragment, [5, 6, 7, 8], facet(), quad());
        assert_eq!(pixel.colours[2][..2], [5, 6], "{config}");
    }
}

#[test]
fn depth_stencil_mask_and_coverage_alpha_come_in_any_company() {
    let outputs = ["DEPTH", "STENCIL", "SAMPLE_MASK", "DATA0"];
    let values = [0.25f32.to_bits(), 0x5a, 0b1011, 0.75f32.to_bits()];
    for company in 1..16 {
        let has = |output: usize| company >> output & 1 != 0;
        let mut fragment = Text::new("FRAGMENT");
        for output in (0..4).filter(|&output| has(output)) {
            let ty = ["float32", "uint32", "uint32", "float32"][output];
            let value = fragment.load("VARYING_SLOT_VAR0", output, ty);
            fragment.store(
                &format!("FRAG_RESULT_{}", outputs[output]),
                output / 3 * 3,
                ty,
                &value,
            );
        }
        let mut state = GraphicsState::new();
        state.alpha_to_coverage = has(3);
        state.colors = Some(Vec::new());
        for config in chips() {
            let [pixel, ..] =
                Trial::new(config, state.clone()).shade_quad(&fragment, values, facet(), quad());
            let alpha = pixel
                .coverage_alpha
                .unwrap_or(f32::from_bits(pixel.colours[0][3]));
            assert_eq!(
                (
                    pixel.depth,
                    pixel.stencil,
                    pixel.sample_mask,
                    has(3).then_some(alpha)
                ),
                (
                    has(0).then_some(0.25),
                    has(1).then_some(0x5a),
                    has(2).then_some(0b1011),
                    has(3).then_some(0.75)
                ),
                "{config}: {company:04b}"
            );
        }
    }
}

#[test]
fn each_pixel_has_its_own_two_sources() {
    let mut fragment = Text::new("FRAGMENT");
    let position = fragment.value("32x4", "@load_frag_coord");
    let [x, y] = ["x", "y"].map(|axis| fragment.value("32", &format!("mov {position}.{axis}")));
    fragment.store("FRAG_RESULT_DATA0", 0, "float32", &x);
    fragment.store("FRAG_RESULT_DUAL_SRC_BLEND", 0, "float32", &y);
    fragment.store("FRAG_RESULT_DUAL_SRC_BLEND", 3, "float32", &x);
    for format in [Format::R8G8B8A8_UNORM, Format::R32_SFLOAT] {
        let mut state = GraphicsState::new();
        state.colors = Some(vec![ColorTarget::new(format.to_vulkan() as u32)]);
        for config in chips() {
            let pixels =
                Trial::new(config, state.clone()).shade_quad(&fragment, [0; 4], facet(), quad());
            let found = pixels.map(|it| {
                [it.colours[0][0], it.colours[1][0], it.colours[1][3]].map(f32::from_bits)
            });
            let expected = [[0.5, 0.5], [1.5, 0.5], [0.5, 1.5], [1.5, 1.5]].map(|[x, y]| [x, y, x]);
            assert_eq!(found, expected, "{config}: {format}");
        }
    }
}

#[test]
fn a_format_that_is_no_attachment_is_named() {
    let mut state = GraphicsState::new();
    state.colors = Some(vec![ColorTarget::new(
        Format::BC7_UNORM_BLOCK.to_vulkan() as u32
    )]);
    let refusal = Trial::new(Config::default(), state).refusal(&copying(&colours(1), "float32"));
    assert!(
        refusal.contains("attachment 0 has format BC7_UNORM_BLOCK"),
        "{refusal}"
    );
}
