//! The registers of the hull stage, and of the tessellator after it.

use super::addresses::*;
use super::{GraphicsShader, Writes, when};
use crate::{ControlInterface, Domain, FIRST_NGG_USER_SGPR, Primitive, Spacing, Supplied};
use crate::{TessellationModes, Winding};
use shc_isa::Generation;

pub fn write_hull(shader: &GraphicsShader, control: &ControlInterface, writes: &mut Writes) {
    writes.add(SPI_SHADER_PGM_LO_LS, 0, Supplied::CodeLow);
    writes.add(SPI_SHADER_PGM_HI_LS, 0, Supplied::CodeHigh);
    writes.set(SPI_SHADER_PGM_RSRC1_HS, shader.rsrc[0]);
    writes.set(SPI_SHADER_PGM_RSRC2_HS, shader.rsrc[1]);
    writes.add_rings(
        [SPI_SHADER_USER_DATA_ADDR_LO_HS, SPI_SHADER_PGM_LO_HS],
        [SPI_SHADER_USER_DATA_ADDR_HI_HS, SPI_SHADER_PGM_HI_HS],
        shader.args,
    );
    writes.add_user_data(SPI_SHADER_USER_DATA_HS, shader.args, FIRST_NGG_USER_SGPR);

    const VERTEX_SHADER_FIRST: u32 = 1;
    const HULL: u32 = 1 << 2;
    const OFF_CHIP: u32 = 1 << 8;
    const WAVE32: u32 = 1 << 21;
    let is_gfx12 = writes.generation == Generation::Gfx12;
    let sources = match writes.generation {
        Generation::Gfx9 => VERTEX_SHADER_FIRST,
        Generation::Gfx10 | Generation::Gfx11 => VERTEX_SHADER_FIRST | OFF_CHIP,
        Generation::Gfx12 => 0,
    };
    let wave32 = when(shader.config.wave_size == 32, WAVE32);
    writes.set(VGT_SHADER_STAGES_EN, HULL | sources | wave32);

    // gfx12 has the input points beside the topology.
    const PATCHES: u32 = 9;
    let input_points = u32::from(control.input_points);
    writes.set(
        VGT_LS_HS_CONFIG,
        u32::from(control.patches)
            | when(!is_gfx12, input_points << 8)
            | u32::from(control.output_points) << 14,
    );
    if writes.generation == Generation::Gfx12 {
        writes.set(VGT_PRIMITIVE_TYPE, PATCHES | input_points << 6);
    }
}

pub fn write_tessellator(modes: TessellationModes, writes: &mut Writes) {
    /// How a large patch is shared among the shader engines.
    const IN_TRAPEZOIDS: u32 = 3 << 17;
    /// gfx12 drops the levels from its cache once it has read them.
    const LAST_USE: u32 = 3 << 15;
    let caching = when(writes.generation == Generation::Gfx12, LAST_USE);
    let domain = match modes.domain {
        Some(Domain::Isolines) => 0,
        Some(Domain::Triangles) | None => 1,
        Some(Domain::Quads) => 2,
    };
    let spacing = match modes.spacing {
        Some(Spacing::Equal) | None => 0,
        Some(Spacing::FractionalOdd) => 2,
        Some(Spacing::FractionalEven) => 3,
    };
    let output = match (modes.primitive(), modes.winding) {
        (Primitive::Points, _) => 0,
        (Primitive::Lines, _) => 1,
        (Primitive::Triangles, Some(Winding::Clockwise) | None) => 2,
        (Primitive::Triangles, Some(Winding::Anticlockwise)) => 3,
    };
    writes.set(
        VGT_TF_PARAM,
        domain | spacing << 2 | output << 5 | IN_TRAPEZOIDS | caching,
    );
}
