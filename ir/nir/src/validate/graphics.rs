//! The header of a graphics shader, and the ops that only those stages have.

use super::types::{Checked, require};
use crate::*;
use shc_abi::{Interface, MAX_LOCATIONS, MAX_PARAMETERS, ShaderStage, Varying};
use shc_abi::{MAX_EMITTED_VERTICES, MAX_GEOMETRY_INVOCATIONS, MAX_PATCH_POINTS};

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
        stage.has_workgroups()
            || (info.workgroup_size == [1; 3] && info.derivative_group.is_none()),
        "a {stage} shader has no workgroups"
    );
    modes(info)?;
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

fn modes(info: &Info) -> Checked {
    use ShaderStage::*;
    let stage = info.shader_stage;
    if let Some(first) = info.merged_with {
        require!(
            matches!(
                (first, stage),
                (Vertex, TessellationControl) | (Vertex | TessellationEvaluation, Geometry)
            ),
            "a {stage} shader cannot be merged with a {first} shader"
        );
    }
    if stage == Mesh {
        info.mesh.check(info.workgroup_size)?;
    }
    let points = info.tessellation.output_points.unwrap_or(1);
    require!(
        (1..=MAX_PATCH_POINTS).contains(&points),
        "a patch has 1 to {MAX_PATCH_POINTS} points, not {points}"
    );
    for &IoSlot {
        location,
        component,
    } in info.patch_record.iter().flatten()
    {
        require!(
            (location.is_of_patch() || has_location(info, Op::LoadPerVertexInput, location))
                && component < location.components(),
            "a patch has no component {component} of {location}"
        );
    }
    let geometry = info.geometry;
    require!(
        geometry.max_vertices <= MAX_EMITTED_VERTICES,
        "a geometry shader emits at most {MAX_EMITTED_VERTICES} vertices, not {}",
        geometry.max_vertices
    );
    require!(
        (1..=MAX_GEOMETRY_INVOCATIONS).contains(&geometry.invocations),
        "a geometry shader has 1 to {MAX_GEOMETRY_INVOCATIONS} invocations, not {}",
        geometry.invocations
    );
    Ok(())
}

/// The mark of the ops that a stage has.
fn own_ops(stage: ShaderStage) -> Properties {
    match stage {
        ShaderStage::Vertex | ShaderStage::GeometryCopy => Properties::OF_VERTICES,
        ShaderStage::TessellationControl => Properties::OF_CONTROL,
        ShaderStage::TessellationEvaluation => Properties::OF_EVALUATION,
        ShaderStage::Geometry => Properties::OF_GEOMETRY,
        ShaderStage::Task => Properties::OF_TASKS | Properties::OF_WORKGROUPS,
        ShaderStage::Mesh => Properties::OF_MESHES | Properties::OF_WORKGROUPS,
        ShaderStage::Fragment => Properties::OF_FRAGMENTS,
        _ => Properties::OF_WORKGROUPS,
    }
}

/// Whether the shader's stage has this op.
#[inline]
pub fn stage_has(info: &Info, op: Op) -> Checked {
    let stage = info.shader_stage;
    let own = own_ops(stage) | info.merged_with.map_or(Properties::empty(), own_ops);
    let is_foreign = op.is(Properties::GRAPHICS | Properties::OF_WORKGROUPS) && !op.is(own);
    let lacks_quads =
        op.takes_derivatives() && stage != ShaderStage::Fragment && !stage.has_workgroups();
    require!(
        !is_foreign && !lacks_quads,
        "a {stage} shader has no such op"
    );
    require!(
        !op.takes_derivatives() || !stage.has_workgroups() || info.derivative_group.is_some(),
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
                ShaderStage::Fragment => matches!(export.target, 0..=9 | 21 | 22),
                ShaderStage::TessellationControl | ShaderStage::Task => false,
                _ => matches!(export.target, 12..=15 | 20 | 32..=63),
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

/// Whether the op can name the location in this stage.
fn has_location(info: &Info, op: Op, location: Location) -> bool {
    use Location::*;
    use ShaderStage::{Fragment, Geometry, Mesh, Task, TessellationControl, Vertex};
    use shc_abi::Varying::{Distances, Layer, PointCoord, PrimitiveId, Unknown, Viewport};
    let stage = info.shader_stage;
    let is_of_vertex = matches!(
        location,
        Position | PointSize | Varying(shc_abi::Varying::Location(_) | Distances(_))
    );
    match op {
        Op::LoadPatchInput | Op::LoadPatchOutput | Op::StorePatchOutput => location.is_of_patch(),
        Op::StorePerPrimitiveOutput => matches!(
            location,
            PrimitiveIndices
                | CullPrimitive
                | Varying(shc_abi::Varying::Location(_) | PrimitiveId | Layer | Viewport)
        ),
        _ if op.indexes_location() => is_of_vertex || matches!(location, CullDistances(_)),
        Op::LoadInput if stage == ShaderStage::GeometryCopy => {
            has_location(info, Op::StoreOutput, location)
        }
        Op::StoreOutput => match location {
            // The first of two merged shaders stores what the second loads.
            _ if info.merged_with.is_some()
                && has_location(info, Op::LoadPerVertexInput, location) =>
            {
                true
            }
            Color(_) | SecondColor | Depth | Stencil | SampleMask => stage == Fragment,
            _ if matches!(stage, Fragment | TessellationControl | Task | Mesh) => false,
            Varying(PrimitiveId) => stage >= Geometry,
            Varying(PointCoord | Unknown) => false,
            Varying(Layer | Viewport) => true,
            _ => is_of_vertex,
        },
        _ => match location {
            Attribute(_) => info.merged_with.unwrap_or(stage) == Vertex,
            Varying(_) => stage == Fragment,
            _ => false,
        },
    }
}

fn access(info: &Info, op: Op, io: Io, data: Type) -> Checked {
    use Location::{Attribute, Color, Patch, SecondColor};
    let stage = info.shader_stage;
    let location = io.location;
    let is_output = op.is(Properties::EFFECT);
    let is_varying = matches!(location, Location::Varying(_) | Patch(_));
    require!(
        has_location(info, op, location),
        "a {stage} shader has no {} {location}",
        if is_output { "output" } else { "input" }
    );
    require!(
        io.component < location.components(),
        "{location} has no component {}",
        io.component
    );
    let last = io
        .reach
        .checked_sub(1)
        .and_then(|last| io.after(last.into()));
    require!(
        last.is_some_and(|last| last.component < last.location.components())
            && (io.reach == 1 || op.indexes_location()),
        "it cannot reach {} components from {location}",
        io.reach
    );
    let is_users = matches!(
        location,
        Attribute(_) | Color(_) | SecondColor | Patch(_) | Location::Varying(Varying::Location(_))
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
    if let Location::Varying(Varying::Distances(vector)) = location
        && !op.indexes_location()
    {
        let distances = info.clip_distances + info.cull_distances;
        require!(
            info.args.is_some()
                || info.is_from_driver
                || info.merged_with.is_some()
                || 4 * vector + io.component < distances,
            "the header counts only {distances} clip and cull distances"
        );
    }
    Ok(())
}

/// Linking and lowering take an output's value from its store, so that must always run.
pub fn check_stores(shader: &Shader) -> Result<(), shc_support::Diagnostic> {
    if shader.info.shader_stage == ShaderStage::Geometry || shader.info.merged_with.is_some() {
        return Ok(());
    }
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
