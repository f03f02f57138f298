//! The registers that follow from several stages of a pipeline.

use super::addresses::*;
use super::{GraphicsShader, Writes, fragment, when};
use crate::{FragmentInput, Interpolation, RegisterWrite, ShaderStage, Supplied, Varying};
use crate::{FragmentInterface, UnmatchedInputs, VertexInterface};
use shc_isa::{Generation, TargetInfo};

/// Refuses a fragment input for which the vertex shader exports no parameter.
pub fn check_interfaces(
    vertex: &VertexInterface,
    fragment: &FragmentInterface,
    unmatched: UnmatchedInputs,
) -> Result<(), String> {
    let inputs = fragment.inputs.iter().map(|input| input.varying);
    if inputs
        .clone()
        .chain(vertex.parameters.iter().copied())
        .any(|varying| varying == Varying::Unknown)
    {
        return Err("a driver has lowered these shaders, and their NIR no longer says which location each parameter has".into());
    }
    // gfx1030 tells the two kinds of input apart by their order alone.
    let (of_vertices, of_primitives) = vertex.split_parameters();
    let mut last_inputs = inputs.clone().skip_while(|it| !of_primitives.contains(it));
    if last_inputs.any(|it| of_vertices.contains(&it)) {
        return Err(
            "the inputs that belong to a whole primitive must be the fragment shader's last".into(),
        );
    }
    let is_declared =
        |varying| vertex.parameters.contains(&varying) || vertex.unwritten.contains(varying);
    for varying in inputs.filter(|&varying| !is_declared(varying)) {
        match varying {
            Varying::Location(location) if unmatched == UnmatchedInputs::Refused => {
                return Err(format!(
                    "the fragment shader reads location {location}, for which the vertex shader has no output"
                ));
            }
            Varying::PrimitiveId => {
                return Err("the fragment shader reads the primitive id, which the vertex shader was not compiled to pass on".into());
            }
            // Vulkan has a layer or a viewport index that is not written read as 0.
            _ => {}
        }
    }
    Ok(())
}

/// Every write that the shaders of a draw need. Those before the rasteriser are in their order.
pub fn pipeline_writes(
    before_rasteriser: &[GraphicsShader],
    fragment: Option<&GraphicsShader>,
) -> Vec<RegisterWrite> {
    let Some(vertex) = before_rasteriser.last() else {
        return Vec::new();
    };
    let exporting = vertex.interface.shader_stage();
    let parameters = vertex.interface.vertex().map(|it| it.split_parameters());
    let (of_vertices, of_primitives) = parameters.unwrap_or_default();
    let inputs = fragment.and_then(|shader| shader.interface.fragment());
    let inputs = inputs.map_or(&[][..], |it| &it.inputs);

    let mut writes = Writes::new(vertex.config, exporting);
    for shader in before_rasteriser {
        writes.merge(shader.writes());
    }
    match fragment {
        Some(shader) => writes.list.extend(shader.writes()),
        None => fragment::write_absent(&mut writes),
    }
    writes.stage = ShaderStage::Fragment;
    for (number, &input) in (0..).zip(inputs) {
        let control = match of_primitives.iter().position(|&it| it == input.varying) {
            Some(place) => primitive_control(writes.generation, of_vertices.len(), place),
            None => input_control(vertex.config.info(), input, of_vertices),
        };
        writes.add_numbered(SPI_PS_INPUT_CNTL, number, control, Supplied::Nothing);
    }
    if let Some(shader) = fragment {
        let is_of_primitives = |input: &&FragmentInput| of_primitives.contains(&input.varying);
        // Those after the first of them that nothing writes are counted with them.
        let of_primitives = inputs.iter().skip_while(|it| !is_of_primitives(it)).count();
        fragment::write_counts(shader, inputs.len(), of_primitives, &mut writes);
    }

    writes.stage = exporting;
    const NO_PARAMETERS: u32 = 1 << 10;
    writes.set(
        SPI_SHADER_GS_OUT_CONFIG_PS,
        (of_vertices.len() as u32).saturating_sub(1)
            | (of_primitives.len() as u32) << 5
            | when(of_vertices.len() + of_primitives.len() == 0, NO_PARAMETERS)
            | (inputs.len() as u32) << 11,
    );

    // The waves of all stages share one scratch memory, in slots of one size.
    let shaders = before_rasteriser.iter().chain(fragment);
    let tmpring_size = shaders.map(|it| it.tmpring_size).max().unwrap_or(0);
    if tmpring_size == 0 {
        writes.set(SPI_TMPRING_SIZE, 0);
    } else {
        writes.add(SPI_TMPRING_SIZE, tmpring_size, Supplied::ScratchWaves);
        writes.add(SPI_GFX_SCRATCH_BASE_LO, 0, Supplied::ScratchLow);
        writes.add(SPI_GFX_SCRATCH_BASE_HI, 0, Supplied::ScratchHigh);
    }
    writes.list
}

/// `SPI_PS_INPUT_CNTL` for the parameter at a place among those of a primitive.
fn primitive_control(generation: Generation, of_vertices: usize, place: usize) -> u32 {
    const OF_PRIMITIVE: u32 = 1 << 12;
    match generation {
        Generation::Gfx9 | Generation::Gfx10 => (of_vertices + place) as u32,
        // In the attribute ring a vertex has room for at least one.
        Generation::Gfx11 | Generation::Gfx12 => (of_vertices.max(1) + place) as u32 | OF_PRIMITIVE,
    }
}

/// `SPI_PS_INPUT_CNTL`: the parameter that an input comes from, and how it is prepared.
fn input_control(chip: &TargetInfo, input: FragmentInput, parameters: &[Varying]) -> u32 {
    /// In place of a parameter's number it gives zeros. With `FLAT` it gives all three vertices.
    const NO_PARAMETER: u32 = 1 << 5;
    const FLAT: u32 = 1 << 10;
    /// Undoes the rasteriser's rotation of those three, as the shader does for its barycentrics.
    const VULKAN_ORDER: u32 = 1 << 11;
    const POINT_COORD: u32 = 1 << 17;
    const TWO_HALVES: u32 = 1 << 19 | 1 << 24 | 1 << 25;
    let Some(number) = parameters.iter().position(|&it| it == input.varying) else {
        return NO_PARAMETER | when(input.varying == Varying::PointCoord, POINT_COORD);
    };
    number as u32
        | match input.interpolation {
            Interpolation::Smooth => 0,
            Interpolation::Smooth16 => TWO_HALVES,
            Interpolation::Flat => FLAT,
            Interpolation::PerVertex => {
                FLAT | NO_PARAMETER | when(chip.has_rdna2_rasteriser(), VULKAN_ORDER)
            }
        }
}
