//! The variables that an invocation shares: buffers, images, push constants, workgroup memory and
//! built-in inputs.
//!
//! Each is placed when it is first used. So a variable that specialization has ruled out takes no
//! workgroup memory, and an unsupported one is refused only if the entry point needs it.

use crate::binary::{Inst, Result, ensure, enumerant, refuse};
use crate::decorations::{Marks, Number};
use crate::ids::{Definition, Facts};
use crate::pointers::{Descriptor, Pointer, Space};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId, align_up};
use crate::values::Components;
use shc_abi::{Binding, MAX_PUSH_BYTES, MAX_SETS, ShaderStage};
use shc_nir::{Attrs, MAX_DESCRIPTORS, MAX_SHARED_SIZE, Memory, Op, Scope, Type};
use spirv::{BuiltIn, MemorySemantics, StorageClass};

/// The widest access to workgroup memory.
const SHARED_ALIGNMENT: u32 = 16;

#[derive(Clone, Copy)]
struct Global {
    at: u32,
    id: u32,
    class: StorageClass,
    /// What the variable holds.
    ty: TypeId,
    is_zeroed: bool,
}

#[derive(Default)]
pub struct Globals {
    /// Whether the module lays out workgroup memory itself, as blocks that all start at 0.
    pub has_shared_blocks: bool,
    /// Whether the entry point may write any buffer.
    pub writes_buffers: bool,
    /// Whether the survey is done, without which no variable can be placed.
    is_prepared: bool,
    variables: Vec<Global>,
    /// Each buffer variable's binding, and whether it is written. Sorted.
    views: Vec<(Binding, bool)>,
    /// Whether workgroup memory has room to align every variable for the widest access.
    pub is_roomy: bool,
}

impl Globals {
    pub fn clear(&mut self) {
        self.is_prepared = false;
        self.variables.clear();
        self.views.clear();
    }
}

impl Translator {
    pub fn declare_global(&mut self, inst: Inst) -> Result {
        let ([_, id, _], initializer) = inst.split()?;
        let (pointer_type, class) = self.variable_type(inst)?;
        // An output of the invocation's own is kept in a variable until the shader ends.
        let is_private = class == StorageClass::Private
            || (class == StorageClass::Output && !self.shares_outputs());
        if let (StorageClass::Output, false, &[value]) = (class, is_private, initializer) {
            self.interface.initializers.push((id, value));
        }
        let definition = if is_private {
            Definition::None
        } else {
            Definition::Variable(self.globals.variables.len() as u32)
        };
        let entry = self.ids.declare(id, pointer_type, definition)?;
        entry.root = id;
        if is_private {
            entry.facts |= Facts::LOCAL;
            self.survey.variables.push(inst.at);
            return Ok(());
        }
        let is_zeroed = class == StorageClass::Workgroup && !initializer.is_empty();
        self.globals.variables.push(Global {
            at: inst.at,
            id,
            class,
            ty: self.types[pointer_type].element,
            is_zeroed,
        });
        Ok(())
    }

    pub fn variable_type(&self, inst: Inst) -> Result<(TypeId, StorageClass)> {
        let [ty, _, class] = inst.first()?;
        let (ty, class) = (
            self.type_named(ty)?,
            enumerant(class, StorageClass::from_u32, "storage class")?,
        );
        let fits = self.types[ty].form == Form::Pointer(class);
        ensure!(
            fits,
            "a variable of class {class:?} cannot have as its type {}",
            self.types[ty]
        );
        Ok((ty, class))
    }

    /// Lists the bindings, and clears the workgroup memory that has an initializer.
    pub fn prepare_globals(&mut self) -> Result {
        (self.globals.is_prepared, self.globals.has_shared_blocks) = (true, false);
        let mut shared_bytes = 0u32;
        for index in 0..self.globals.variables.len() {
            let global = self.globals.variables[index];
            if global.class == StorageClass::Workgroup {
                self.globals.has_shared_blocks |=
                    self.types[global.ty].marks.contains(Marks::BLOCK);
                shared_bytes = shared_bytes.saturating_add(align_up(
                    self.types[global.ty].natural_size,
                    SHARED_ALIGNMENT,
                ));
            } else if global.class == StorageClass::UniformConstant {
                if let Ok(binding) = self.binding_of(global) {
                    self.note_opaque_variable(binding, global.ty);
                }
            } else if let Ok(binding) = self.binding_of(global) {
                self.globals.views.push((
                    binding,
                    self.ids.get(global.id).facts.contains(Facts::WRITTEN),
                ));
            }
        }
        self.images.sort_variables();
        let writes_texel_buffers = self.survey.writes_images && self.images.has_writable_buffers();
        let Globals {
            views,
            writes_buffers,
            is_roomy,
            ..
        } = &mut self.globals;
        views.sort_unstable();
        let same_binding = |(a, _): &(Binding, bool), (b, _): &(Binding, bool)| {
            (a.set, a.binding) == (b.set, b.binding)
        };
        let longest = |views: &[(Binding, bool)]| match views[0].0 {
            open @ Binding {
                count: Binding::UNSIZED,
                ..
            } => open,
            _ => views[views.len() - 1].0,
        };
        self.info
            .bindings
            .extend(views.chunk_by(same_binding).map(longest));
        *writes_buffers = writes_texel_buffers
            || self.survey.has_untraced_writes
            || views.iter().any(|&(_, is_written)| is_written);
        *is_roomy = shared_bytes <= MAX_SHARED_SIZE;
        self.clear_shared_memory()
    }

    fn binding_of(&self, global: Global) -> Result<Binding> {
        let (decorated, (block, count)) =
            (self.decorated(global.id), self.types.innermost(global.ty));
        let (what, contents, holds_them) = match global.class {
            StorageClass::Uniform | StorageClass::StorageBuffer => {
                ("buffer", "a struct", self.types[block].form == Form::Struct)
            }
            StorageClass::UniformConstant => (
                "variable",
                "an image, a sampler",
                self.types[block].is_opaque(),
            ),
            class => refuse!("a variable of class {class:?} has no Binding"),
        };
        let Some(binding) = decorated.number(Number::Binding) else {
            refuse!("{what} %{} has no Binding", global.id)
        };
        let set = decorated.number(Number::Set).unwrap_or(0);
        ensure!(
            holds_them,
            "{what} %{} is not {contents} or an array of them",
            global.id
        );
        ensure!(
            set < MAX_SETS,
            "descriptor set {set} is past the limit of {MAX_SETS} sets"
        );
        ensure!(
            count <= MAX_DESCRIPTORS,
            "a binding has at most {MAX_DESCRIPTORS} descriptors"
        );
        let count = if self.types[global.ty].form == Form::RuntimeArray {
            Binding::UNSIZED
        } else {
            count
        };
        Ok(Binding {
            set,
            binding,
            count,
        })
    }

    pub fn place_global(&mut self, index: u32) -> Result<Pointer> {
        let global = self.globals.variables[index as usize];
        ensure!(
            self.globals.is_prepared,
            "%{} is a variable, where a constant is needed",
            global.id
        );
        let user = std::mem::replace(&mut self.at, global.at);
        self.types.check_supported(global.ty)?;
        let decorated = self.decorated(global.id);
        let stage = self.info.shader_stage;
        let pointer = match global.class {
            StorageClass::Uniform | StorageClass::StorageBuffer => {
                self.place_buffer(global, decorated.marks)?
            }
            StorageClass::UniformConstant => {
                let binding = self.binding_of(global)?;
                self.place_opaque(binding, global.ty, decorated.marks)
            }
            StorageClass::PushConstant => {
                self.info.push_size = self.types.laid_out_size(global.ty).min(MAX_PUSH_BYTES);
                Pointer::new(Space::Push, global.ty, decorated.marks, true)
            }
            StorageClass::Workgroup if stage.has_workgroups() => {
                self.place_shared(global, decorated.marks)?
            }
            StorageClass::TaskPayloadWorkgroupEXT
                if matches!(stage, ShaderStage::Task | ShaderStage::Mesh) =>
            {
                self.place_shared_blocks()?;
                self.place_payload(global.ty, decorated.marks)?
            }
            StorageClass::Input | StorageClass::Output
                if self.info.shader_stage != ShaderStage::Compute =>
            {
                let space = self.interface.space_of(global.id)?;
                Pointer::new(space, global.ty, decorated.marks, false)
            }
            StorageClass::Input => {
                let Some(number) = decorated.number(Number::BuiltIn) else {
                    refuse!("an input must be a built-in")
                };
                let builtin = enumerant(number, BuiltIn::from_u32, "built-in")?;
                ensure!(
                    self.types[global.ty].class() == Some(Class::Int),
                    "built-in {builtin:?} is not supported as {}",
                    self.types[global.ty]
                );
                Pointer::new(Space::BuiltIn(builtin), global.ty, decorated.marks, false)
            }
            class => refuse!(
                "variables of class {class:?} are not supported in a {} shader",
                self.info.shader_stage
            ),
        };
        self.at = user;
        Ok(pointer)
    }

    fn place_buffer(&mut self, global: Global, mut marks: Marks) -> Result<Pointer> {
        let key = |binding: &Binding| (binding.set, binding.binding);
        let wanted = key(&self.binding_of(global)?);
        let block = self.types[self.types.innermost(global.ty).0].marks;
        marks |= block & (Marks::NON_WRITABLE | Marks::RESTRICT);
        let is_written = self.ids.get(global.id).facts.contains(Facts::WRITTEN);
        marks.set(
            Marks::UNWRITTEN,
            !is_written && !self.survey.has_untraced_writes,
        );
        // Two variables with one binding alias, whatever they declare.
        let views = &self.globals.views;
        let views = &views[views.partition_point(|(view, _)| key(view) < wanted)..];
        let views = &views[..views.partition_point(|(view, _)| key(view) == wanted)];
        if views.len() > 1
            && (self.survey.has_untraced_writes || views.iter().any(|&(_, is_written)| is_written))
        {
            marks |= Marks::ALIASED;
        }
        self.spend(views.len() as u32)?;
        let binding = self
            .info
            .bindings
            .partition_point(|binding| key(binding) < wanted) as u32;
        let is_uniform =
            global.class == StorageClass::Uniform && !block.contains(Marks::BUFFER_BLOCK);
        let start = Descriptor::Bound {
            binding,
            first: 0,
            index: None,
        };
        let mut pointer = Pointer::new(
            Space::Descriptors { start, is_uniform },
            global.ty,
            marks,
            true,
        );
        self.settle(&mut pointer)?;
        Ok(pointer)
    }

    fn place_shared(&mut self, global: Global, marks: Marks) -> Result<Pointer> {
        let ty = self.types[global.ty];
        let is_block = ty.marks.contains(Marks::BLOCK);
        let is_sized = ty.scalars != u32::MAX;
        let (start, size) = if is_block {
            (0, self.explicit_size(global.ty)?)
        } else {
            let is_wide = self.globals.is_roomy && ty.natural_size >= SHARED_ALIGNMENT;
            (
                align_up(
                    self.info.shared_size,
                    if is_wide {
                        SHARED_ALIGNMENT
                    } else {
                        ty.natural_alignment
                    },
                ),
                ty.natural_size,
            )
        };
        let end = start.saturating_add(size);
        ensure!(
            is_sized && end <= MAX_SHARED_SIZE,
            "workgroup memory exceeds the limit of {MAX_SHARED_SIZE} bytes"
        );
        self.info.shared_size = self.info.shared_size.max(end);
        Ok(Pointer {
            constant: start.into(),
            ..Pointer::new(Space::Shared, global.ty, marks, is_block)
        })
    }

    /// Blocks of workgroup memory all start at 0, so whatever else lies there must come after them.
    fn place_shared_blocks(&mut self) -> Result {
        for index in 0..self.globals.variables.len() {
            let global = self.globals.variables[index];
            let is_block = self.types[global.ty].marks.contains(Marks::BLOCK);
            if global.class == StorageClass::Workgroup && is_block {
                self.pointer(global.id)?;
            }
        }
        Ok(())
    }

    /// Where the last scalar of an explicitly laid-out type ends.
    fn explicit_size(&mut self, ty: TypeId) -> Result<u32> {
        let mut end = 0;
        self.pointer_walk.clear();
        self.pointer_walk
            .push((Pointer::new(Space::Shared, ty, Marks::empty(), true), 0));
        while let Some((pointer, _)) = self.pointer_walk.pop() {
            let ty = self.types[pointer.ty];
            end = end.max(pointer.constant.saturating_add(if ty.length == 0 {
                ty.natural_size.into()
            } else {
                0
            }));
            for index in if ty.form == Form::Struct {
                0
            } else {
                ty.length.saturating_sub(1)
            }..ty.length
            {
                let mut part = pointer;
                self.step(&mut part, crate::pointers::Index::Constant(index.into()))?;
                self.pointer_walk.push((part, 0));
                self.spend(8)?;
            }
        }
        Ok(end.try_into().unwrap_or(u32::MAX))
    }

    /// Places the variables that start as zero first, and has the whole workgroup clear them.
    fn clear_shared_memory(&mut self) -> Result {
        for index in 0..self.globals.variables.len() {
            let global = self.globals.variables[index];
            if global.is_zeroed && self.info.shader_stage.has_workgroups() {
                self.move_to(global.at);
                self.pointer(global.id)?;
            }
        }
        if self.info.shared_size == 0 {
            return Ok(());
        }
        let chunk = if self.globals.is_roomy && self.info.shared_size >= SHARED_ALIGNMENT {
            SHARED_ALIGNMENT
        } else {
            4
        };
        self.info.shared_size = align_up(self.info.shared_size, chunk);
        let first = self
            .nir
            .inst(Op::LoadLocalInvocationIndex, Type::B32, &[], Attrs::None);
        self.count_up(
            first,
            self.info.stage().invocations_in_group(),
            self.info.shared_size / chunk,
            |this, index| {
                let zeros = this
                    .nir
                    .vector_of(chunk as u8 / 4, |nir, _| nir.constant(32, 0));
                let offset = this.with_constant(Op::Imul, index, chunk.into());
                this.nir.inst(
                    Op::StoreShared,
                    Type::VOID,
                    &[zeros, offset],
                    Attrs::Memory(Memory::aligned(chunk)),
                );
            },
        )?;
        let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        self.emit_barrier(Scope::Workgroup, Scope::Workgroup, semantics);
        Ok(())
    }

    pub fn load_builtin(
        &mut self,
        builtin: BuiltIn,
        pointer: Pointer,
        size: Type,
    ) -> Result<Components> {
        let values = self.builtin(builtin)?;
        let first = pointer.constant as usize;
        let Some(wanted) = values.get(first..first + usize::from(size.components)) else {
            refuse!("built-in {builtin:?} has only {} components", values.len())
        };
        let picked = pointer.dynamic.map(|index| self.pick(&values, index));
        Ok(Components::new(
            size.bits,
            wanted
                .iter()
                .map(|&value| self.resize(Op::U2u, size.bits, picked.unwrap_or(value))),
        ))
    }

    /// A built-in of compute shaders, or one that every stage has.
    pub fn builtin(&mut self, builtin: BuiltIn) -> Result<Components> {
        let stage = self.info.shader_stage;
        let mut constants = |numbers: &[u32]| {
            Ok(Components::new(
                32,
                numbers
                    .iter()
                    .map(|&number| self.nir.constant(32, number.into())),
            ))
        };
        let op = match builtin {
            BuiltIn::SubgroupSize => return constants(&[self.wave_size.into()]),
            BuiltIn::DeviceIndex => return constants(&[0]),
            BuiltIn::SubgroupLocalInvocationId => Op::LoadSubgroupInvocation,
            BuiltIn::SubgroupEqMask => Op::LoadSubgroupEqMask,
            BuiltIn::SubgroupGeMask => Op::LoadSubgroupGeMask,
            BuiltIn::SubgroupGtMask => Op::LoadSubgroupGtMask,
            BuiltIn::SubgroupLeMask => Op::LoadSubgroupLeMask,
            BuiltIn::SubgroupLtMask => Op::LoadSubgroupLtMask,
            _ if !stage.has_workgroups() => {
                refuse!("built-in {builtin:?} is not supported in a {stage} shader")
            }
            BuiltIn::WorkgroupSize => return constants(&self.info.workgroup_size),
            BuiltIn::NumSubgroups => {
                return constants(&[self.info.stage().waves_in_group(self.wave_size.into())]);
            }
            BuiltIn::NumWorkgroups => Op::LoadNumWorkgroups,
            BuiltIn::WorkgroupId => Op::LoadWorkgroupId,
            BuiltIn::LocalInvocationId => Op::LoadLocalInvocationId,
            BuiltIn::GlobalInvocationId => Op::LoadGlobalInvocationId,
            BuiltIn::LocalInvocationIndex => Op::LoadLocalInvocationIndex,
            BuiltIn::SubgroupId => Op::LoadSubgroupId,
            _ => refuse!("built-in {builtin:?} is not supported in a {stage} shader"),
        };
        let result = op.info().result;
        let is_mask = result == shc_nir::LANES;
        let ty = if is_mask {
            Type::scalar(self.wave_size)
        } else {
            Type::vector(32, result.components)
        };
        let value = self.nir.inst(op, ty, &[], Attrs::None);
        Ok(if is_mask {
            self.mask_words(value)
        } else {
            self.channels(value)
        })
    }
}
