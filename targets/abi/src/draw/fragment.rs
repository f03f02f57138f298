//! The registers of a fragment shader.

use super::addresses::*;
use super::{GraphicsShader, Writes, has, when};
use crate::{ArgKind, ExportFormat, FragmentEffects, FragmentInterface, PixelInput, Supplied};
use shc_isa::Generation;

pub fn write(shader: &GraphicsShader, fragment: &FragmentInterface, writes: &mut Writes) {
    writes.add(SPI_SHADER_PGM_LO_PS, 0, Supplied::CodeLow);
    writes.add(SPI_SHADER_PGM_HI_PS, 0, Supplied::CodeHigh);
    writes.set(SPI_SHADER_PGM_RSRC1_PS, shader.rsrc[0]);
    writes.set(SPI_SHADER_PGM_RSRC2_PS, shader.rsrc[1]);
    writes.add_user_data(SPI_SHADER_USER_DATA_PS, shader.args, 0);

    // The first says which inputs are filled, and the second which have VGPRs.
    let enabled = PixelInput::all().filter(|&input| has(shader.args, ArgKind::Pixel(input)));
    let enabled = enabled.map(|input| 1 << input as u32).sum();
    writes.set(SPI_PS_INPUT_ENA, enabled);
    writes.set(SPI_PS_INPUT_ADDR, enabled);

    const POSITION_AT_SAMPLE: u32 = 2 << 16;
    let is_per_sample = fragment.effects.contains(FragmentEffects::PER_SAMPLE);
    writes.set(SPI_BARYC_CNTL, when(is_per_sample, POSITION_AT_SAMPLE));

    write_counts(shader, fragment.inputs.len(), 0, writes);
    writes.set(SPI_SHADER_Z_FORMAT, fragment.depth as u32);
    writes.set(
        SPI_SHADER_COL_FORMAT,
        color_formats(fragment, writes.generation),
    );
    writes.set(
        CB_SHADER_MASK,
        nibbles(
            fragment
                .colors
                .iter()
                .map(|format| format.channels().into()),
        ),
    );
    writes.set(DB_SHADER_CONTROL, depth_control(fragment.effects));
}

/// `SPI_PS_IN_CONTROL`, in place of an earlier write. Only the vertex shader says how many of the
/// inputs belong to a whole primitive.
pub fn write_counts(
    shader: &GraphicsShader,
    inputs: usize,
    of_primitives: usize,
    writes: &mut Writes,
) {
    const WAVE32: u32 = 1 << 15;
    let counts = match writes.generation {
        Generation::Gfx9 | Generation::Gfx10 => (inputs - of_primitives) | of_primitives << 9,
        Generation::Gfx11 => inputs,
        // It has the count beside that of the parameters.
        Generation::Gfx12 => 0,
    };
    let bits = counts as u32 | when(shader.config.wave_size == 32, WAVE32);
    match writes
        .list
        .iter_mut()
        .find(|it| it.name == SPI_PS_IN_CONTROL.name)
    {
        Some(earlier) => earlier.bits = bits,
        None => writes.set(SPI_PS_IN_CONTROL, bits),
    }
}

/// With nothing to export and nothing to write, the hardware starts no fragment wave.
pub fn write_absent(writes: &mut Writes) {
    for register in [
        SPI_PS_IN_CONTROL,
        SPI_SHADER_Z_FORMAT,
        SPI_SHADER_COL_FORMAT,
        CB_SHADER_MASK,
    ] {
        writes.set(register, 0);
    }
    writes.set(DB_SHADER_CONTROL, depth_control(FragmentEffects::empty()));
}

fn nibbles(values: impl Iterator<Item = u32>) -> u32 {
    values
        .zip(0..)
        .map(|(value, index)| value << (4 * index))
        .sum()
}

/// `SPI_SHADER_COL_FORMAT`, which counts export targets and so has no gaps.
fn color_formats(fragment: &FragmentInterface, generation: Generation) -> u32 {
    let exported = fragment
        .colors
        .iter()
        .filter(|&&format| format != ExportFormat::None);
    let formats = nibbles(exported.map(|&format| format as u32));
    // The null export needs room in the export memory, or its exec mask is ignored.
    let has_null_export =
        generation == Generation::Gfx9 || fragment.effects.contains(FragmentEffects::KILLS);
    if formats == 0 && fragment.depth == ExportFormat::None && has_null_export {
        ExportFormat::R32 as u32
    } else {
        formats
    }
}

/// `DB_SHADER_CONTROL`: when the depth and stencil tests run, and what they take from the shader.
fn depth_control(effects: FragmentEffects) -> u32 {
    use FragmentEffects as Effects;
    const EARLY_IF_POSSIBLE: u32 = 1 << 4;
    // The chips that export the alpha for coverage beside the depth need no bit for it.
    const BITS: [(Effects, u32); 7] = [
        (Effects::WRITES_DEPTH, 1),
        (Effects::WRITES_STENCIL, 1 << 1),
        (Effects::KILLS, 1 << 6),
        (Effects::WRITES_SAMPLE_MASK, 1 << 8),
        // It runs though a coarse test has failed, and though it changes no attachment.
        (Effects::WRITES_MEMORY, 1 << 9 | 1 << 10),
        (Effects::EARLY_TESTS, 1 << 12),
        (Effects::POST_DEPTH_COVERAGE, 1 << 23),
    ];
    let must_test_late =
        effects.contains(Effects::WRITES_MEMORY) && !effects.contains(Effects::EARLY_TESTS);
    let bits = BITS
        .iter()
        .map(|&(effect, bits)| when(effects.contains(effect), bits));
    bits.sum::<u32>() | when(!must_test_late, EARLY_IF_POSSIBLE)
}
