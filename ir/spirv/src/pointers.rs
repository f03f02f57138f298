//! Pointers, which stay symbolic until memory is accessed: a space, and an offset with a constant
//! and a dynamic part.
//!
//! A pointer that goes through a phi, a select or memory is turned into scalars and back, and
//! forgets all but its address on the way.

use crate::binary::{self, Result, ensure, refuse};
use crate::decorations::Marks;
use crate::ids::Definition;
use crate::interface::{IndexedPointer, InputPointer};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use shc_nir::{Attrs, Flags, Op, Type, Value};
use shc_support::List;
use spirv::{BuiltIn, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descriptor {
    /// An element of one of the shader's bindings: `first`, plus `index` if there is one.
    Bound {
        binding: u32,
        first: u32,
        index: Option<Value>,
    },
    Handle(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// An array of buffers. The offset counts descriptors from `start`.
    Descriptors {
        start: Descriptor,
        is_uniform: bool,
    },
    /// Images or samplers. The offset counts the descriptors of the binding.
    Opaque {
        set: u32,
        binding: u32,
    },
    /// What `OpImageTexelPointer` gives: an index into the translator's texels.
    Texel(u32),
    /// A leaf of a local variable. The offset counts scalars.
    Local {
        leaf: u32,
    },
    /// The offset counts scalars.
    BuiltIn(BuiltIn),
    /// An input of a graphics stage.
    Input(InputPointer),
    /// An input or an output of each vertex of a patch or a primitive, or of the whole patch.
    Indexed(IndexedPointer),
    Buffer {
        descriptor: Descriptor,
        is_uniform: bool,
    },
    Push,
    Shared,
    /// What a mesh shader is given by its task.
    Payload,
    /// The shader's constant data.
    Table,
    /// The dynamic part is a 64-bit address.
    Global,
    /// An element of the cooperative matrix that one of the translator's pointers leads to.
    Element {
        matrix: u32,
        index: Value,
    },
}

/// How the matrices that a pointer leads to lie in memory, and then the components of their
/// columns.
#[derive(Clone, Copy, Debug, Default)]
pub struct MatrixLayout {
    stride: Option<u32>,
    is_row_major: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub space: Space,
    /// What it points to.
    pub ty: TypeId,
    pub dynamic: Option<Value>,
    pub constant: u64,
    /// The decorations of the variable and of the members on the way.
    pub marks: Marks,
    /// Whether the module lays this memory out.
    pub is_explicit: bool,
    /// An alignment that the module promises, and the constant part of the offset at which it
    /// holds.
    pub promise: (u32, u32),
    pub matrix: MatrixLayout,
}

#[derive(Clone, Copy)]
pub enum Index {
    Constant(u64),
    Dynamic(Value),
}

impl Pointer {
    pub fn new(space: Space, ty: TypeId, marks: Marks, is_explicit: bool) -> Self {
        Self {
            space,
            ty,
            dynamic: None,
            constant: 0,
            marks,
            is_explicit,
            promise: (0, 0),
            matrix: MatrixLayout::default(),
        }
    }

    pub fn marked(self, marks: Marks) -> Self {
        Self {
            marks: self.marks | marks,
            ..self
        }
    }

    /// The last element of an array here that ends below 4 GiB.
    fn last_unwrapped(&self, stride: u32) -> u32 {
        ((u32::MAX - self.constant as u32) / stride.max(1)).saturating_sub(1)
    }

    /// Whether it points to a column of a row-major matrix, whose components lie apart.
    pub fn is_scattered(&self) -> bool {
        self.matrix.is_row_major
    }
}

impl Translator {
    #[inline]
    pub fn pointer(&mut self, id: u32) -> Result<Pointer> {
        let entry = self.available(id)?;
        match entry.definition {
            Definition::Pointer(index) => Ok(self.pointers[index as usize]),
            Definition::Variable(global) => {
                let pointer = self.place_global(global)?;
                self.ids.entry(id)?.definition = self.keep(pointer);
                Ok(pointer)
            }
            _ => self.pointer_from_scalars(id),
        }
    }

    pub fn keep(&mut self, pointer: Pointer) -> Definition {
        self.pointers.push(pointer);
        Definition::Pointer(self.pointers.len() as u32 - 1)
    }

    fn pointer_from_scalars(&mut self, id: u32) -> Result<Pointer> {
        let (ty, list) = self.value(id)?;
        let (ty, scalars) = (&self.types[ty], &self.scalars[list]);
        // It may come from any variable, even one that shares its binding with another.
        let marks = self.decorations.seen & (Marks::COHERENT | Marks::VOLATILE) | Marks::ALIASED;
        let holds_buffers = || {
            let (innermost, _) = self.types.innermost(ty.element);
            innermost != ty.element && self.types[innermost].marks.contains(Marks::BLOCK)
        };
        let (space, marks, is_explicit) = match ty.form {
            Form::Pointer(StorageClass::StorageBuffer) if holds_buffers() => (
                Space::Descriptors {
                    start: Descriptor::Handle(scalars[0]),
                    is_uniform: false,
                },
                marks,
                true,
            ),
            Form::Pointer(StorageClass::StorageBuffer) => (
                Space::Buffer {
                    descriptor: Descriptor::Handle(scalars[0]),
                    is_uniform: false,
                },
                marks,
                true,
            ),
            Form::Pointer(StorageClass::Workgroup) if self.info.shader_stage.has_workgroups() => {
                (Space::Shared, marks, self.globals.has_shared_blocks)
            }
            Form::Pointer(StorageClass::PhysicalStorageBuffer) => {
                // An address is not traced to the variable that held it, so one `AliasedPointer`
                // counts for all.
                (Space::Global, self.decorations.seen & Marks::ALIASED, true)
            }
            _ => refuse!("%{id} has the wrong type: {ty}, where a pointer is needed"),
        };
        Ok(Pointer {
            dynamic: scalars.last().copied(),
            ..Pointer::new(space, ty.element, marks, is_explicit)
        })
    }

    pub fn pointer_to_scalars(&mut self, pointer: Pointer) -> Result<List> {
        let offset = self.whole_offset(pointer);
        Ok(match pointer.space {
            Space::Buffer { descriptor, .. }
            | Space::Descriptors {
                start: descriptor, ..
            } => {
                let handle = self.handle(descriptor);
                self.scalars.add([handle, offset])
            }
            Space::Shared | Space::Global => self.scalars.add([offset]),
            _ => refuse!("only a pointer into buffers or workgroup memory can be held as a value"),
        })
    }

    /// Both parts of the offset, added up.
    pub fn whole_offset(&mut self, pointer: Pointer) -> Value {
        match pointer.dynamic {
            Some(dynamic) if pointer.constant == 0 => dynamic,
            Some(dynamic) => self.with_constant(Op::Iadd, dynamic, pointer.constant),
            None => self.nir.constant(32, pointer.constant),
        }
    }

    pub fn handle(&mut self, descriptor: Descriptor) -> Value {
        let (binding, first, index) = match descriptor {
            Descriptor::Handle(handle) => return handle,
            Descriptor::Bound {
                binding,
                first,
                index,
            } => (self.info.bindings[binding as usize], first, index),
        };
        let attrs = Attrs::Resource {
            set: binding.set,
            binding: binding.binding,
        };
        let element = match index {
            Some(index) if first == 0 => index,
            Some(index) => self.with_constant(Op::Iadd, index, first.into()),
            None => self.nir.constant(32, first.into()),
        };
        self.nir
            .inst(Op::VulkanResourceIndex, Type::B32, &[element], attrs)
    }

    /// An index is signed, and as wide as the space's offsets. With robust access, one that is too
    /// wide for them saturates, since its low half alone might be in bounds.
    fn index(&mut self, id: u32, space: Space) -> Result<Index> {
        let value = self.scalar(id, Class::Int)?;
        let spare = 64 - self.nir.ty(value).bits;
        Ok(match self.nir.as_constant(value) {
            Some(bits) => Index::Constant(((bits << spare) as i64 >> spare) as u64),
            None if space == Space::Global => Index::Dynamic(self.resize(Op::I2i, 64, value)),
            None if self.is_robust && spare == 0 => {
                let not_above = self.with_constant(Op::Imin, value, i32::MAX as u64);
                let in_range = self.with_constant(Op::Imax, not_above, i32::MIN as u64);
                Index::Dynamic(self.resize(Op::I2i, 32, in_range))
            }
            None => Index::Dynamic(self.resize(Op::I2i, 32, value)),
        })
    }

    pub fn access_chain(
        &mut self,
        id: u32,
        ty: TypeId,
        operands: &[u32],
        has_element: bool,
    ) -> Result {
        let ([base], mut indices) = binary::split(operands)?;
        let mut pointer = self.pointer(base)?;
        let base_type = self.ids.get(base).ty;
        self.check_shape(base, base_type, ty)?;
        self.spend(indices.len() as u32 + 8)?;
        if has_element {
            let element;
            ([element], indices) = binary::split(indices)?;
            let element = self.index(element, pointer.space)?;
            self.step_sideways(&mut pointer, base_type, element)?;
        }
        for &index in indices {
            let index = self.index(index, pointer.space)?;
            match self.types[pointer.ty].form {
                Form::Cooperative(fragment) => {
                    pointer = self.point_to_element(pointer, fragment, index)?
                }
                _ => self.step(&mut pointer, index)?,
            }
        }
        let (found, declared) = (&self.types[pointer.ty], &self.types[self.types[ty].element]);
        ensure!(
            found.shape == declared.shape,
            "the result points to {declared}, but the indices lead to {found}"
        );
        let definition = self.keep(pointer);
        self.define(id, ty, definition)
    }

    /// The distance between neighbours, for a pointer of this type.
    fn element_stride(&self, pointer: &Pointer, pointer_type: TypeId) -> Result<u32> {
        let pointee = &self.types[pointer.ty];
        match (
            self.types[pointer_type].stride,
            pointee.form,
            pointee.stride,
        ) {
            _ if !pointer.is_explicit => Ok(pointee.natural_stride()),
            (Some(stride), ..) => Ok(stride),
            // `OpPtrDiff` does not demand the decoration: neighbours then lie side by side.
            (None, Form::Scalar(_) | Form::Vector(_), _) => Ok(pointee.natural_stride()),
            (None, Form::Array, Some(inner)) => Ok(inner.saturating_mul(pointee.length)),
            _ => refuse!("the pointer's type has no ArrayStride"),
        }
    }

    /// Moves a pointer along the array that it points into, in either direction.
    fn step_sideways(
        &mut self,
        pointer: &mut Pointer,
        pointer_type: TypeId,
        element: Index,
    ) -> Result {
        let is_block = self.types[pointer.ty].marks.contains(Marks::BLOCK)
            && self.types[pointer_type].stride.is_none();
        match (&mut pointer.space, element) {
            (_, Index::Constant(0)) => {}
            (
                Space::Buffer {
                    descriptor: Descriptor::Bound { index, .. },
                    ..
                },
                _,
            ) if is_block => {
                let step = self.scaled(element, 1, 32);
                *index = Some(index.map_or(step, |index| self.nir.alu(Op::Iadd, &[index, step])));
            }
            (
                Space::Buffer {
                    descriptor: Descriptor::Handle(handle),
                    ..
                },
                _,
            ) if is_block => {
                *handle = self.later_handle(*handle, element);
            }
            (Space::Buffer { .. }, _) if self.is_robust => {
                let stride = self.element_stride(pointer, pointer_type)?;
                let element = match element {
                    Index::Constant(index) => Index::Constant(
                        (index as i64).clamp(i32::MIN.into(), i32::MAX.into()) as u64,
                    ),
                    Index::Dynamic(index) => Index::Dynamic(self.resize(Op::I2i, 64, index)),
                };
                let step = self.scaled(element, stride, 64);
                self.advance_without_wrapping(pointer, step, stride.max(1));
            }
            (Space::Buffer { .. } | Space::Shared | Space::Global, _) => {
                // A constant part is added without wrapping, so it cannot wait behind a step that
                // may be negative.
                let (stride, start) = (
                    self.element_stride(pointer, pointer_type)?,
                    self.whole_offset(*pointer),
                );
                let step = self.scaled(element, stride, self.nir.ty(start).bits);
                (pointer.dynamic, pointer.constant) =
                    (Some(self.nir.alu(Op::Iadd, &[start, step])), 0);
            }
            _ => refuse!(
                "only pointers to storage buffers and workgroup memory can move between elements"
            ),
        }
        Ok(())
    }

    /// Adds a signed 64-bit step to a pointer into a buffer. An offset that 32 bits cannot hold
    /// becomes one past any buffer's end, with `room` bytes left before it would wrap round.
    pub fn advance_without_wrapping(&mut self, pointer: &mut Pointer, step: Value, room: u32) {
        let start = self.whole_offset(*pointer);
        let start = self.resize(Op::U2u, 64, start);
        let sum = self.nir.alu(Op::Iadd, &[start, step]);
        pointer.constant = 0;
        let clamped = self.with_constant(
            Op::Umin,
            sum,
            u64::from(pointer.last_unwrapped(room)) * u64::from(room),
        );
        pointer.dynamic = Some(self.resize(Op::U2u, 32, clamped));
    }

    fn later_handle(&mut self, handle: Value, elements: Index) -> Value {
        let elements = self.scaled(elements, 1, 32);
        self.nir.inst(
            Op::VulkanResourceReindex,
            Type::B32,
            &[handle, elements],
            Attrs::None,
        )
    }

    fn scaled(&mut self, index: Index, stride: u32, bits: u8) -> Value {
        match index {
            Index::Constant(index) => self.nir.constant(bits, index.wrapping_mul(stride.into())),
            Index::Dynamic(index) if stride == 1 => index,
            Index::Dynamic(index) => self.with_constant(Op::Imul, index, stride.into()),
        }
    }

    /// Moves a pointer to a member, an element, a column or a component of what it points to.
    pub fn step(&mut self, pointer: &mut Pointer, index: Index) -> Result {
        if let Space::Input(input) = pointer.space {
            return self.step_into_input(pointer, input, index);
        }
        if let Space::Indexed(indexed) = pointer.space {
            return self.step_into_indexed(pointer, indexed, index);
        }
        let whole = self.types[pointer.ty];
        match whole.form {
            Form::Struct => return self.step_to_member(pointer, index),
            Form::Array
            | Form::RuntimeArray
            | Form::Matrix
            | Form::Vector(_)
            | Form::Cooperative(_) => {}
            _ => refuse!("{whole} has no parts to index"),
        }
        let counts_elements = matches!(
            pointer.space,
            Space::Descriptors { .. }
                | Space::Opaque { .. }
                | Space::Local { .. }
                | Space::BuiltIn(_)
        );
        let stride = if counts_elements {
            1
        } else {
            self.stride(pointer)?
        };
        let is_checked_by_hardware = matches!(pointer.space, Space::Buffer { .. });
        let last = match whole.length {
            // The buffer's bounds catch any offset that has not wrapped round.
            _ if is_checked_by_hardware => pointer.last_unwrapped(stride),
            0 => u32::MAX,
            length => length - 1,
        };
        let index = match index {
            _ if pointer.space == Space::Global => index,
            // The dynamic part leaves room for the elements that the type has, and for no more.
            Index::Constant(index)
                if self.is_robust
                    && is_checked_by_hardware
                    && pointer.dynamic.is_some()
                    && index >= whole.length.into() =>
            {
                Index::Dynamic(self.nir.constant(32, index.min(last.into())))
            }
            Index::Constant(index) => Index::Constant(index.min(last.into())),
            Index::Dynamic(_) if last == 0 => Index::Constant(0),
            Index::Dynamic(index) if self.is_robust => {
                Index::Dynamic(self.with_constant(Op::Umin, index, last.into()))
            }
            index => index,
        };
        // An offset that wraps is out of bounds, which is undefined unless access is robust.
        let no_wrap = if self.is_robust || pointer.space == Space::Global {
            Flags::empty()
        } else {
            Flags::NO_UNSIGNED_WRAP
        };
        self.with_flags(no_wrap, |this| {
            this.advance(
                pointer,
                index,
                stride,
                if counts_elements { whole.length } else { 1 },
            )
        });
        pointer.ty = whole.element;
        self.settle(pointer)
    }

    /// `offset = offset * scale + index * stride`
    pub fn advance(&mut self, pointer: &mut Pointer, index: Index, stride: u32, scale: u32) {
        pointer.constant = pointer.constant.wrapping_mul(scale.into());
        pointer.dynamic = pointer
            .dynamic
            .map(|dynamic| self.scaled(Index::Dynamic(dynamic), scale, 32));
        match index {
            Index::Constant(index) => {
                pointer.constant = pointer
                    .constant
                    .wrapping_add(index.wrapping_mul(stride.into()))
            }
            Index::Dynamic(_) => {
                let step = self.scaled(index, stride, 32);
                pointer.dynamic = Some(match (pointer.dynamic, pointer.space) {
                    (None, _) => step,
                    (Some(dynamic), Space::Buffer { .. }) if self.is_robust => {
                        let sum = self.nir.alu(Op::UaddSat, &[dynamic, step]);
                        self.with_constant(
                            Op::Umin,
                            sum,
                            u64::from(pointer.last_unwrapped(stride)) * u64::from(stride),
                        )
                    }
                    (Some(dynamic), _) => self.nir.alu(Op::Iadd, &[dynamic, step]),
                });
            }
        }
    }

    /// Turns a pointer into an array of buffers into one to a buffer, once it has all its indices.
    pub fn settle(&mut self, pointer: &mut Pointer) -> Result {
        if let Space::Descriptors { start, is_uniform } = pointer.space
            && self.types[pointer.ty].form == Form::Struct
        {
            let most = shc_nir::MAX_DESCRIPTORS;
            ensure!(
                pointer.constant < most.into(),
                "a binding has at most {most} descriptors"
            );
            let descriptor = match start {
                Descriptor::Bound { binding, .. } => Descriptor::Bound {
                    binding,
                    first: pointer.constant as u32,
                    index: pointer.dynamic,
                },
                Descriptor::Handle(handle) => {
                    let elements = Index::Dynamic(self.whole_offset(*pointer));
                    Descriptor::Handle(self.later_handle(handle, elements))
                }
            };
            *pointer = Pointer::new(
                Space::Buffer {
                    descriptor,
                    is_uniform,
                },
                pointer.ty,
                pointer.marks,
                true,
            );
        }
        Ok(())
    }

    /// The bytes between the parts of the array, matrix or vector that a pointer points to.
    fn stride(&self, pointer: &Pointer) -> Result<u32> {
        let whole = &self.types[pointer.ty];
        let (
            part,
            MatrixLayout {
                stride,
                is_row_major,
            },
        ) = (&self.types[whole.element], pointer.matrix);
        Ok(match whole.form {
            _ if !pointer.is_explicit => part.natural_stride(),
            Form::Matrix | Form::Vector(_) if is_row_major == (whole.form == Form::Matrix) => {
                whole.scalar_bytes()
            }
            Form::Matrix | Form::Vector(_) => match stride {
                Some(stride) => stride,
                None => refuse!("a matrix in a buffer needs a MatrixStride"),
            },
            _ => match whole.stride {
                Some(stride) => stride,
                None => refuse!("an array in a buffer needs an ArrayStride"),
            },
        })
    }

    fn step_to_member(&mut self, pointer: &mut Pointer, index: Index) -> Result {
        let Index::Constant(index) = index else {
            refuse!("a struct must be indexed by a constant")
        };
        let Some(&member) = self.types.members(pointer.ty).get(index as usize) else {
            refuse!("{} has no member {index}", self.types[pointer.ty])
        };
        if let Space::Local { leaf } = &mut pointer.space {
            *leaf += member.first_leaf;
        } else if pointer.is_explicit {
            let Some(offset) = member.offset else {
                refuse!("member {index} of a struct in a buffer needs an Offset")
            };
            let is_row_major = member.marks.contains(Marks::ROW_MAJOR)
                && self.types[self.types.innermost(member.ty).0].form == Form::Matrix;
            pointer.constant = pointer.constant.wrapping_add(offset.into());
            pointer.matrix = MatrixLayout {
                stride: member.matrix_stride,
                is_row_major,
            };
        } else {
            pointer.constant = pointer.constant.wrapping_add(member.natural_offset.into());
        }
        (pointer.ty, pointer.marks) = (member.ty, pointer.marks | member.marks);
        Ok(())
    }

    pub fn array_length(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let [id, member] = binary::first(operands)?;
        let mut pointer = self.pointer(id)?;
        self.step(&mut pointer, Index::Constant(member.into()))?;
        let (Space::Buffer { descriptor, .. }, Form::RuntimeArray) =
            (pointer.space, self.types[pointer.ty].form)
        else {
            refuse!("member {member} of %{id} is not a run-time array in a buffer")
        };
        let (stride, handle, start) = (
            self.stride(&pointer)?,
            self.handle(descriptor),
            self.whole_offset(pointer),
        );
        let size = self
            .nir
            .inst(Op::GetSsboSize, Type::B32, &[handle], Attrs::None);
        let bytes = self.nir.alu(Op::UsubSat, &[size, start]);
        let length = self.with_constant(Op::Udiv, bytes, stride.into());
        self.integer_result(ty, length)
    }

    pub fn compare_pointers(
        &mut self,
        op: spirv::Op,
        ty: TypeId,
        operands: &[u32],
    ) -> Result<List> {
        let [first, second] = binary::first(operands)?;
        let (pointer, (pointer_type, a)) = (self.pointer(first)?, self.value(first)?);
        let b = self.value_of_type(second, pointer_type)?;
        let pair = |this: &Self, index: usize| [this.scalars[a][index], this.scalars[b][index]];
        let offsets = pair(self, a.len as usize - 1);
        if op == spirv::Op::PtrDiff {
            let (stride, bytes) = (
                self.element_stride(&pointer, pointer_type)?,
                self.nir.alu(Op::Isub, &offsets),
            );
            let elements = self.with_constant(Op::Idiv, bytes, stride.into());
            let elements = self.resize(Op::I2i, self.result_size(ty, Class::Int)?.bits, elements);
            return self.result(ty, Class::Int, &[elements]);
        }
        let same = [pair(self, 0), offsets].map(|pair| self.nir.alu(Op::Ieq, &pair));
        let equal = self.nir.alu(Op::Iand, &same);
        let value = if op == spirv::Op::PtrEqual {
            equal
        } else {
            self.nir.alu(Op::Inot, &[equal])
        };
        self.result(ty, Class::Bool, &[value])
    }
}
