//! The execution modes of tessellation and geometry, and the instructions that emit primitives.

use crate::binary::{self, Inst, Result, ensure};
use crate::translator::Translator;
use shc_abi::{
    Domain, InputPrimitive, Primitive, ShaderStage, Spacing, TessellationModes, Winding,
};
use shc_abi::{MAX_EMITTED_VERTICES, MAX_GEOMETRY_INVOCATIONS, MAX_PATCH_POINTS};
use shc_nir::{Attrs, Op, Type};
use spirv::{ExecutionMode, Op as Spv};

/// The modes that a geometry shader must have.
#[derive(Default)]
pub struct DeclaredModes {
    input: bool,
    output: bool,
    vertices: bool,
}

/// Tells whether it is a mode of the two tessellation stages.
fn read_tessellation_mode(
    modes: &mut TessellationModes,
    mode: ExecutionMode,
    operands: &[u32],
) -> Result<bool> {
    use ExecutionMode::*;
    match mode {
        Triangles => modes.domain = Some(Domain::Triangles),
        Quads => modes.domain = Some(Domain::Quads),
        Isolines => modes.domain = Some(Domain::Isolines),
        SpacingEqual => modes.spacing = Some(Spacing::Equal),
        SpacingFractionalOdd => modes.spacing = Some(Spacing::FractionalOdd),
        SpacingFractionalEven => modes.spacing = Some(Spacing::FractionalEven),
        VertexOrderCw => modes.winding = Some(Winding::Clockwise),
        VertexOrderCcw => modes.winding = Some(Winding::Anticlockwise),
        PointMode => modes.point_mode = true,
        OutputVertices => {
            let [points] = binary::first(operands)?;
            ensure!(
                (1..=MAX_PATCH_POINTS.into()).contains(&points),
                "a patch has 1 to {MAX_PATCH_POINTS} points, not {points}"
            );
            modes.output_points = Some(points as u8);
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn input_primitive(mode: ExecutionMode) -> Option<InputPrimitive> {
    Some(match mode {
        ExecutionMode::InputPoints => InputPrimitive::Points,
        ExecutionMode::InputLines => InputPrimitive::Lines,
        ExecutionMode::Triangles => InputPrimitive::Triangles,
        ExecutionMode::InputLinesAdjacency => InputPrimitive::LinesAdjacency,
        ExecutionMode::InputTrianglesAdjacency => InputPrimitive::TrianglesAdjacency,
        _ => return None,
    })
}

fn output_primitive(mode: ExecutionMode) -> Option<Primitive> {
    Some(match mode {
        ExecutionMode::OutputPoints => Primitive::Points,
        ExecutionMode::OutputLineStrip => Primitive::Lines,
        ExecutionMode::OutputTriangleStrip => Primitive::Triangles,
        _ => return None,
    })
}

impl Translator {
    /// Tells whether it is a mode that this stage has for its patches or its primitives.
    pub fn read_primitive_mode(&mut self, mode: ExecutionMode, operands: &[u32]) -> Result<bool> {
        match self.info.shader_stage {
            ShaderStage::TessellationControl | ShaderStage::TessellationEvaluation => {
                read_tessellation_mode(&mut self.info.tessellation, mode, operands)
            }
            ShaderStage::Geometry => self.read_geometry_mode(mode, operands),
            ShaderStage::Mesh => self.read_mesh_mode(mode, operands),
            _ => Ok(false),
        }
    }

    fn read_geometry_mode(&mut self, mode: ExecutionMode, operands: &[u32]) -> Result<bool> {
        let modes = &mut self.info.geometry;
        let declared = &mut self.entry.geometry_modes;
        if let Some(input) = input_primitive(mode) {
            modes.input = input;
            declared.input = true;
        } else if let Some(output) = output_primitive(mode) {
            modes.output = output;
            declared.output = true;
        } else if mode == ExecutionMode::OutputVertices {
            let [vertices] = binary::first(operands)?;
            ensure!(
                vertices <= MAX_EMITTED_VERTICES.into(),
                "a geometry shader emits at most {MAX_EMITTED_VERTICES} vertices, not {vertices}"
            );
            modes.max_vertices = vertices as u16;
            declared.vertices = true;
        } else if mode == ExecutionMode::Invocations {
            let [invocations] = binary::first(operands)?;
            ensure!(
                invocations <= MAX_GEOMETRY_INVOCATIONS.into(),
                "a geometry shader has 1 to {MAX_GEOMETRY_INVOCATIONS} invocations, not {invocations}"
            );
            modes.invocations = invocations.max(1) as u8;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub fn check_geometry_modes(&self) -> Result {
        let declared = &self.entry.geometry_modes;
        ensure!(
            self.info.shader_stage != ShaderStage::Geometry
                || (declared.input && declared.output && declared.vertices),
            "a geometry shader must declare its input primitive, its output primitive and OutputVertices"
        );
        Ok(())
    }

    /// `OpEmitVertex` and `OpEndPrimitive`, and their forms that name stream 0.
    pub fn emit_or_end(&mut self, inst: Inst) -> Result {
        let stage = self.info.shader_stage;
        ensure!(
            stage == ShaderStage::Geometry,
            "this instruction belongs to geometry shaders, and this is a {stage} shader"
        );
        if matches!(inst.op, Spv::EmitStreamVertex | Spv::EndStreamPrimitive) {
            let [stream] = inst.first()?;
            let stream = self.constant_word(stream)?;
            ensure!(
                stream == 0,
                "geometry streams are not supported, and this is stream {stream}"
            );
        }
        let op = match inst.op {
            Spv::EmitVertex | Spv::EmitStreamVertex => {
                self.store_output_variables()?;
                Op::EmitVertex
            }
            _ => Op::EndPrimitive,
        };
        self.nir.inst(op, Type::VOID, &[], Attrs::None);
        Ok(())
    }
}
