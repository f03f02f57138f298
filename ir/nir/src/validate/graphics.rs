//! The header of a vertex or a fragment shader, and the ops that only those stages have.

use super::types::{Checked, require};
use crate::*;
use shc_abi::{Interface, MAX_LOCATIONS, MAX_PARAMETERS, ShaderStage, Varying};

pub fn header(info: &Info) -> Checked {
    let stage = info.shader_stage;
    require!(
        info.interface == Interface::None || info.interface.shader_stage() == stage,
        "the `interface:` line is not that of a {stage} shader"
    );
    if stage == ShaderStage::Compute {
        return Ok(());
    }
    require!(
        info.workgroup_size == [1; 3] && info.derivative_group.is_none(),
        "a {stage} shader has no workgroups"
    );
    require!(
        info.clip_distances.saturating_add(info.cull_distances) <= MAX_DISTANCES,
        "there are at most {MAX_DISTANCES} clip and cull distances"
    );
    for entry in info.inputs.iter().chain(&info.outputs) {
        let fits = u32::from(entry.location) < MAX_LOCATIONS
            && entry.components > 0
            && entry.component.saturating_add(entry.components) <= 4
            && matches!(entry.bits, 16 | 32 | 64);
        require!(
            fits,
            "`{entry}` is not within {MAX_LOCATIONS} locations of four components"
        );
    }
    Ok(())
}

/// Whether the shader's stage has this op.
#[inline]
pub fn stage_has(info: &Info, op: Op) -> Checked {
    let stage = info.shader_stage;
    let own = match stage {
        ShaderStage::Vertex => Properties::OF_VERTICES,
        ShaderStage::Fragment => Properties::OF_FRAGMENTS,
        _ => Properties::OF_WORKGROUPS,
    };
    let is_foreign = op.is(Properties::GRAPHICS | Properties::OF_WORKGROUPS) && !op.is(own);
    let lacks_quads = op.takes_derivatives() && stage == ShaderStage::Vertex;
    require!(
        !is_foreign && !lacks_quads,
        "a {stage} shader has no such op"
    );
    require!(
        !op.takes_derivatives() || stage != ShaderStage::Compute || info.derivative_group.is_some(),
        "the shader has no `derivative_group:`"
    );
    Ok(())
}

/// `data` is the type of the result, or else of the first operand.
pub fn attributes(info: &Info, op: Op, attrs: Attrs, data: Type) -> Checked {
    match attrs {
        Attrs::Io(io) => access(info, op, io, data)?,
        Attrs::Export(export) => {
            let has_target = match info.shader_stage {
                _ if op == Op::ExportDualSrcBlendAmd => export.target == Export::DUAL_SOURCE,
                ShaderStage::Vertex => matches!(export.target, 12..=15 | 20 | 32..=63),
                _ => matches!(export.target, 0..=9 | 21 | 22),
            };
            require!(
                has_target,
                "a {} shader has no target {}",
                info.shader_stage,
                export.target
            );
            require!(export.write_mask < 16, "an export has four channels");
        }
        Attrs::Typed(typed) => {
            require!(
                matches!((data.bits, data.components), (16 | 32, 1..=4)),
                "it gives one to four components of 16 or 32 bits"
            );
            require!(
                typed.align_log2 <= 8 && u32::from(typed.align_offset) >> typed.align_log2 == 0,
                "a bad alignment"
            );
        }
        Attrs::Memory(memory) => require!(memory.base >= 0, "the base cannot be negative"),
        Attrs::Index(base) => {
            let limit = match op {
                Op::SendmsgAmd => 1 << 16,
                _ => 32,
            };
            require!(base < limit, "the base must be below {limit}");
        }
        _ => {}
    }
    Ok(())
}

fn access(info: &Info, op: Op, io: Io, data: Type) -> Checked {
    use Location::{
        Attribute, Color, Depth, PointSize, Position, SampleMask, SecondColor, Stencil,
    };
    let stage = info.shader_stage;
    let location = io.location;
    let is_output = op == Op::StoreOutput;
    let exists = match location {
        Attribute(_) => stage == ShaderStage::Vertex && !is_output,
        Position | PointSize => stage == ShaderStage::Vertex && is_output,
        Location::Varying(Varying::PointCoord | Varying::PrimitiveId | Varying::Unknown) => {
            stage == ShaderStage::Fragment && !is_output
        }
        Location::Varying(_) => (stage == ShaderStage::Vertex) == is_output,
        Color(_) | SecondColor | Depth | Stencil | SampleMask => {
            stage == ShaderStage::Fragment && is_output
        }
    };
    let is_varying = matches!(location, Location::Varying(_));
    require!(
        exists && (is_output || is_varying == (stage == ShaderStage::Fragment)),
        "a {stage} shader has no {} {location}",
        if is_output { "output" } else { "input" }
    );
    require!(
        io.component < location.components(),
        "{location} has no component {}",
        io.component
    );
    let is_users = matches!(
        location,
        Attribute(_) | Color(_) | SecondColor | Location::Varying(Varying::Location(_))
    );
    require!(
        data.bits == 32 || (data.bits == 16 && is_users),
        "{location} cannot have {} bits",
        data.bits
    );
    require!(
        !io.high_half || (data.bits == 16 && is_varying),
        "only a varying of 16 bits can lie in a high half"
    );
    require!(
        usize::from(io.base) < MAX_PARAMETERS || is_output || !is_varying,
        "there are {MAX_PARAMETERS} attributes"
    );
    if let Location::Varying(Varying::Distances(vector)) = location {
        let distances = info.clip_distances + info.cull_distances;
        require!(
            info.args.is_some() || info.is_from_driver || 4 * vector + io.component < distances,
            "the header counts only {distances} clip and cull distances"
        );
    }
    Ok(())
}

/// Linking and lowering take an output's value from its store, so that must always run.
pub fn check_stores(shader: &Shader) -> Result<(), shc_support::Diagnostic> {
    let nested = |function: &Function, is_entry: bool| {
        let blocks = function.blocks.enumerated();
        let blocks = blocks.filter(|(_, block)| !is_entry || block.parent.is_some());
        let mut values = blocks.flat_map(|(id, _)| function.block_insts(id));
        match values.find(|&&value| function[value].op == Op::StoreOutput) {
            Some(&store) => Err(super::fault(
                function,
                store,
                "it must stand in the entry point, outside every if, loop and scope",
            )),
            None => Ok(()),
        }
    };
    nested(&shader.main, true)?;
    let mut callees = shader.callees.iter();
    callees.try_for_each(|callee| nested(callee, false))
}
