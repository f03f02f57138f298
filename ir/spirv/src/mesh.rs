//! The execution modes and the instructions of mesh and task shaders, and the payload.
//!
//! A task shader can read its payload, and update it with atomics. So the payload is part of its
//! workgroup memory, and is copied out when the shader ends. `OpEmitMeshTasksEXT` ends the shader
//! from any depth of calls, as a break from a scope around all of it.

use crate::binary::{self, Inst, Result, ensure};
use crate::decorations::Marks;
use crate::pointers::{Pointer, Space};
use crate::translator::Translator;
use crate::types::{TypeId, align_up};
use shc_abi::{MAX_TASK_PAYLOAD_BYTES, Primitive, ShaderStage};
use shc_nir::simplify::Variable;
use shc_nir::{Attrs, ConstructId, Flags, MAX_SHARED_SIZE, Memory, Op, Scope, Type};
use spirv::{ExecutionMode, MemorySemantics};

/// The payload is copied in pieces of this size.
const PIECE_BYTES: u32 = 16;

#[derive(Default)]
pub struct Mesh {
    /// The modes that a mesh shader has declared.
    output: Option<Primitive>,
    max_vertices: Option<u32>,
    max_primitives: Option<u32>,
    /// The bytes of the payload, once it has been used. Only a task's lies in workgroup memory.
    payload: Option<std::ops::Range<u32>>,
    task: Option<Task>,
}

#[derive(Clone, Copy)]
struct Task {
    whole_shader: ConstructId,
    grid: Variable,
}

impl Translator {
    /// Tells whether it is a mode that only a mesh shader has.
    pub fn read_mesh_mode(&mut self, mode: ExecutionMode, operands: &[u32]) -> Result<bool> {
        let mesh = &mut self.mesh;
        let count = || binary::first(operands).map(|[count]| Some(count));
        match mode {
            ExecutionMode::OutputPoints => mesh.output = Some(Primitive::Points),
            ExecutionMode::OutputLinesEXT => mesh.output = Some(Primitive::Lines),
            ExecutionMode::OutputTrianglesEXT => mesh.output = Some(Primitive::Triangles),
            ExecutionMode::OutputVertices => mesh.max_vertices = count()?,
            ExecutionMode::OutputPrimitivesEXT => mesh.max_primitives = count()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Gives the header the modes of a mesh shader, whose workgroup size is known.
    pub fn check_mesh_modes(&mut self) -> Result {
        if self.info.shader_stage != ShaderStage::Mesh {
            return Ok(());
        }
        let mesh = &self.mesh;
        let (Some(output), Some(vertices), Some(primitives)) =
            (mesh.output, mesh.max_vertices, mesh.max_primitives)
        else {
            binary::refuse!(
                "a mesh shader must declare its primitive, OutputVertices and OutputPrimitivesEXT"
            )
        };
        // A shader that declares none can put out none, but a group has room for one.
        let narrow = |count: u32| count.max(1).try_into().unwrap_or(u16::MAX);
        self.info.mesh = shc_abi::MeshModes {
            output,
            max_vertices: narrow(vertices),
            max_primitives: narrow(primitives),
        };
        if let Err(cause) = self.info.mesh.check(self.info.workgroup_size) {
            binary::refuse!("{cause}")
        }
        Ok(())
    }

    /// Both stages lay a payload out as they would workgroup memory.
    pub fn place_payload(&mut self, ty: TypeId, marks: Marks) -> Result<Pointer> {
        ensure!(self.mesh.payload.is_none(), "a shader has only one payload");
        let bytes = self.types[ty].natural_size;
        ensure!(
            self.types[ty].scalars != u32::MAX && bytes <= MAX_TASK_PAYLOAD_BYTES,
            "the payload exceeds the limit of {MAX_TASK_PAYLOAD_BYTES} bytes"
        );
        if self.info.shader_stage == ShaderStage::Mesh {
            self.mesh.payload = Some(0..bytes);
            return Ok(Pointer::new(Space::Payload, ty, marks, false));
        }
        let start = align_up(self.info.shared_size, PIECE_BYTES);
        self.info.shared_size = start + align_up(bytes, PIECE_BYTES);
        ensure!(
            self.info.shared_size <= MAX_SHARED_SIZE,
            "workgroup memory and the payload exceed the limit of {MAX_SHARED_SIZE} bytes"
        );
        self.mesh.payload = Some(start..self.info.shared_size);
        Ok(Pointer {
            constant: start.into(),
            ..Pointer::new(Space::Shared, ty, marks, false)
        })
    }

    fn check_stage_is(&self, own: ShaderStage) -> Result {
        let stage = self.info.shader_stage;
        ensure!(
            stage == own,
            "this instruction belongs to {own} shaders, and this is a {stage} shader"
        );
        Ok(())
    }

    /// `OpSetMeshOutputsEXT`
    pub fn set_mesh_outputs(&mut self, inst: Inst) -> Result {
        self.check_stage_is(ShaderStage::Mesh)?;
        let [vertices, primitives] = inst.first()?;
        let counts = [self.word(vertices)?, self.word(primitives)?];
        let op = Op::SetVertexAndPrimitiveCount;
        self.nir.inst(op, Type::VOID, &counts, Attrs::None);
        Ok(())
    }

    /// Opens the scope around a task shader. One that returns launches nothing.
    pub fn begin_task(&mut self) -> Result {
        if self.info.shader_stage == ShaderStage::Task {
            let grid = self.nir.declare(Type::vector(32, 3));
            let empty = self.nir.vector_of(3, |nir, _| nir.constant(32, 0));
            self.nir.write(grid, empty);
            let whole_shader = self.begin(|nir| nir.begin_scope())?;
            self.mesh.task = Some(Task { whole_shader, grid });
        }
        Ok(())
    }

    /// `OpEmitMeshTasksEXT`
    pub fn emit_mesh_tasks(&mut self, inst: Inst) -> Result {
        self.check_stage_is(ShaderStage::Task)?;
        let task = self.mesh.task.expect("the task has begun");
        let [x, y, z] = inst.first()?;
        let counts = [self.word(x)?, self.word(y)?, self.word(z)?];
        let grid = self.nir.vector(&counts);
        self.nir.write(task.grid, grid);
        self.break_from(task.whole_shader);
        Ok(())
    }

    /// Closes that scope, and launches the mesh workgroups.
    pub fn end_task(&mut self) -> Result {
        let Some(task) = self.mesh.task else {
            return Ok(());
        };
        self.end(task.whole_shader);
        if !self.nir.is_reachable() {
            return Ok(());
        }
        self.move_to(self.entry.at);
        self.nir.flags = Flags::empty();
        if let Some(payload) = self.mesh.payload.clone() {
            self.copy_payload_out(payload)?;
        }
        let grid = self.nir.read(task.grid);
        (self.nir).inst(Op::LaunchMeshWorkgroups, Type::VOID, &[grid], Attrs::None);
        Ok(())
    }

    fn copy_payload_out(&mut self, payload: std::ops::Range<u32>) -> Result {
        let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        self.emit_barrier(Scope::Workgroup, Scope::Workgroup, semantics);
        let piece = Memory::aligned(PIECE_BYTES);
        let copy = |this: &mut Self, index| {
            let offset = this.with_constant(Op::Imul, index, PIECE_BYTES.into());
            let in_shared = Attrs::Memory(Memory {
                base: payload.start as i32,
                ..piece
            });
            let ty = Type::vector(32, PIECE_BYTES as u8 / 4);
            let data = this.nir.inst(Op::LoadShared, ty, &[offset], in_shared);
            let op = Op::StoreTaskPayload;
            (this.nir).inst(op, Type::VOID, &[data, offset], Attrs::Memory(piece));
        };
        let own = self.system_value(Op::LoadLocalInvocationIndex, &[]);
        let invocations = self.info.stage().invocations_in_group();
        let pieces = payload.len() as u32 / PIECE_BYTES;
        if pieces > invocations {
            return self.count_up(own, invocations, pieces, copy);
        }
        let has_piece = self.with_constant(Op::Ult, own, pieces.into());
        let guard = self.begin(|nir| nir.begin_if(has_piece))?;
        copy(self, own);
        self.begin_else(guard);
        self.end(guard);
        Ok(())
    }
}
