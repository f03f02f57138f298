//! The registers that follow from both stages of a pipeline.

use super::addresses::*;
use super::{GraphicsShader, Writes, fragment, when};
use crate::{FragmentInput, Interpolation, RegisterWrite, ShaderStage, Supplied, Varying};
use crate::{FragmentInterface, UnmatchedInputs, VertexInterface};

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
    for varying in inputs.filter(|varying| !vertex.parameters.contains(varying)) {
        match varying {
            Varying::Location(location) if unmatched == UnmatchedInputs::Refused => {
                return Err(format!(
                    "the fragment shader reads location {location}, which the vertex shader does not write"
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

/// Every write that the shaders of a draw need.
pub fn pipeline_writes(
    vertex: &GraphicsShader,
    fragment: Option<&GraphicsShader>,
) -> Vec<RegisterWrite> {
    let parameters = vertex
        .interface
        .vertex()
        .map_or(&[][..], |it| &it.parameters);
    let inputs = fragment.and_then(|shader| shader.interface.fragment());
    let inputs = inputs.map_or(&[][..], |it| &it.inputs);

    let mut writes = Writes::new(vertex.config, ShaderStage::Vertex);
    writes.list = vertex.writes();
    match fragment {
        Some(shader) => writes.list.extend(shader.writes()),
        None => fragment::write_absent(&mut writes),
    }
    writes.stage = ShaderStage::Fragment;
    for (number, &input) in (0..).zip(inputs) {
        let control = input_control(input, parameters);
        writes.add_numbered(SPI_PS_INPUT_CNTL, number, control, Supplied::Nothing);
    }

    writes.stage = ShaderStage::Vertex;
    const NO_PARAMETERS: u32 = 1 << 10;
    let count = parameters.len() as u32;
    writes.set(
        SPI_SHADER_GS_OUT_CONFIG_PS,
        count.saturating_sub(1) | when(count == 0, NO_PARAMETERS) | (inputs.len() as u32) << 11,
    );

    // The waves of all stages share one scratch memory, in slots of one size.
    let tmpring_size = vertex
        .tmpring_size
        .max(fragment.map_or(0, |shader| shader.tmpring_size));
    if tmpring_size == 0 {
        writes.set(SPI_TMPRING_SIZE, 0);
    } else {
        writes.add(SPI_TMPRING_SIZE, tmpring_size, Supplied::ScratchWaves);
        writes.add(SPI_GFX_SCRATCH_BASE_LO, 0, Supplied::ScratchLow);
        writes.add(SPI_GFX_SCRATCH_BASE_HI, 0, Supplied::ScratchHigh);
    }
    writes.list
}

/// `SPI_PS_INPUT_CNTL`: the parameter that an input comes from, and how it is prepared.
fn input_control(input: FragmentInput, parameters: &[Varying]) -> u32 {
    /// In place of a parameter's number it gives zeros. With `FLAT` it gives all three vertices.
    const NO_PARAMETER: u32 = 1 << 5;
    const FLAT: u32 = 1 << 10;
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
            Interpolation::PerVertex => FLAT | NO_PARAMETER,
        }
}
