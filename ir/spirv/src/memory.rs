//! Loads and stores. An aggregate is split into its scalars and vectors, and each gets the
//! alignment and the access flags that can be proved for it.

use crate::binary::{self, Inst, Result, ensure, refuse};
use crate::decorations::Marks;
use crate::ids::Facts;
use crate::pointers::{Descriptor, Index, Pointer, Space};
use crate::translator::Translator;
use crate::types::{Form, TypeId};
use crate::values::Components;
use arrayvec::ArrayVec;
use shc_abi::MAX_PUSH_BYTES;
use shc_nir::{Access, Attrs, Memory, Op, Type, Value};
use shc_support::List;
use spirv::MemoryAccess;

/// Applies the memory operands at the start of `operands` to a pointer, and gives what follows
/// them.
pub fn apply_operands<'a>(pointer: &mut Pointer, operands: &'a [u32]) -> Result<&'a [u32]> {
    let Some((&mask, mut rest)) = operands.split_first() else {
        return Ok(operands);
    };
    let mask = MemoryAccess::from_bits_retain(mask);
    let scoped = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
    let meanings = [
        (MemoryAccess::VOLATILE, Marks::VOLATILE),
        (MemoryAccess::NONTEMPORAL, Marks::NON_TEMPORAL),
        // A barrier elsewhere may publish a non-private access, so none is left in a cache that
        // others cannot see.
        (scoped | MemoryAccess::NON_PRIVATE_POINTER, Marks::COHERENT),
    ];
    pointer.marks.extend(
        meanings
            .into_iter()
            .filter(|(bits, _)| mask.intersects(*bits))
            .map(|(_, mark)| mark),
    );
    if mask.contains(MemoryAccess::ALIGNED) {
        let alignment;
        ([alignment], rest) = binary::split(rest)?;
        ensure!(
            alignment.is_power_of_two(),
            "an alignment must be a power of two, not {alignment}"
        );
        pointer.promise = (alignment, pointer.constant as u32);
    }
    Ok(rest
        .get((mask & scoped).bits().count_ones() as usize..)
        .unwrap_or_default())
}

/// What the decorations of a buffer or an image say of an access to it.
pub fn qualifiers(marks: Marks, is_write: bool) -> Access {
    const MEANINGS: [(Marks, Access); 5] = [
        (Marks::COHERENT.union(Marks::VOLATILE), Access::COHERENT),
        (Marks::VOLATILE, Access::VOLATILE),
        (Marks::NON_TEMPORAL, Access::NON_TEMPORAL),
        (Marks::NON_READABLE, Access::WRITE_ONLY),
        (
            Marks::NON_WRITABLE.union(Marks::UNWRITTEN),
            Access::READ_ONLY,
        ),
    ];
    let mut access: Access = MEANINGS
        .iter()
        .filter(|(any, _)| marks.intersects(*any))
        .map(|&(_, flag)| flag)
        .collect();
    access.remove(if is_write {
        Access::READ_ONLY
    } else {
        Access::WRITE_ONLY
    });
    access.set(
        Access::RESTRICT,
        marks & (Marks::RESTRICT | Marks::ALIASED) == Marks::RESTRICT,
    );
    access
}

impl Translator {
    pub fn load_instruction(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let ([id], operands) = binary::split(operands)?;
        let mut pointer = self.pointer(id)?;
        let (pointee, ty) = (&self.types[pointer.ty], &self.types[ty]);
        ensure!(
            pointee.shape == ty.shape,
            "the result has the wrong type: {ty}, where %{id} points to {pointee}"
        );
        apply_operands(&mut pointer, operands)?;
        self.load(pointer)
    }

    pub fn store_instruction(&mut self, words: &[u32], inst: Inst) -> Result {
        let ([id, object], operands) = inst.split()?;
        let mut pointer = self.pointer(id)?;
        let scalars = self.value_of_type(object, pointer.ty)?;
        apply_operands(&mut pointer, operands)?;
        // A variable leaves no instruction, so its name goes to what it holds.
        if self.ids.get(id).facts.contains(Facts::NAMED | Facts::LOCAL)
            && let Some(&first) = self.scalars[scalars]
                .first()
                .filter(|&&first| !self.nir.function().is_floating(first))
        {
            self.name_instruction(words, self.nir.function()[first].source, id)?;
        }
        self.store(pointer, scalars)
    }

    pub fn copy_memory(&mut self, inst: Inst) -> Result {
        let (ids @ [_, _], operands) = inst.split()?;
        let (mut target, mut source) = (self.pointer(ids[0])?, self.pointer(ids[1])?);
        self.check_shape(ids[1], source.ty, target.ty)?;
        let rest = apply_operands(&mut target, operands)?;
        apply_operands(&mut source, if rest.is_empty() { operands } else { rest })?;
        let scalars = self.load(source)?;
        self.store(target, scalars)
    }

    /// Visits, in order, the parts of an object that one access each can move.
    #[inline]
    pub fn for_each_access(
        &mut self,
        pointer: Pointer,
        mut visit: impl FnMut(&mut Self, Pointer, Type) -> Result,
    ) -> Result {
        let size = |this: &Self, pointer: &Pointer| {
            let ty = &this.types[pointer.ty];
            let is_whole =
                ty.is_leaf() && !(pointer.is_scattered() && matches!(ty.form, Form::Vector(_)));
            is_whole.then_some(Type::vector(ty.bits, ty.scalars as u8))
        };
        self.spend(self.types.value_size(pointer.ty)?)?;
        if let Some(size) = size(self, &pointer) {
            return visit(self, pointer, size);
        }
        self.pointer_walk.clear();
        self.pointer_walk.push((pointer, 0));
        while let Some((mut pointer, next)) = self.pointer_walk.pop() {
            if let Some(size) = size(self, &pointer) {
                visit(self, pointer, size)?;
            } else if next < self.types[pointer.ty].length && self.types[pointer.ty].scalars != 0 {
                self.spend(1)?;
                self.pointer_walk.push((pointer, next + 1));
                self.step(&mut pointer, Index::Constant(next.into()))?;
                self.pointer_walk.push((pointer, 0));
            }
        }
        Ok(())
    }

    pub fn load(&mut self, pointer: Pointer) -> Result<List> {
        if let Space::Element { matrix, index } = pointer.space {
            return self.load_element(matrix, index);
        }
        let mut list = self.scalars.add([]);
        self.for_each_access(pointer, |this, pointer, size| {
            let values = match pointer.space {
                Space::Local { leaf } => this.load_local(leaf, pointer, size),
                Space::BuiltIn(builtin) => this.load_builtin(builtin, pointer, size)?,
                Space::Input(input) => this.load_input(input, pointer, size)?,
                Space::Indexed(indexed) => this.load_indexed(indexed, pointer, size)?,
                Space::Opaque { set, binding } => this.load_opaque(set, binding, pointer)?,
                Space::Texel(texel) => this.load_texel(texel, pointer),
                Space::Table if pointer.dynamic.is_none() => this.read_table(pointer, size),
                _ => this.load_memory(pointer, size)?,
            };
            values
                .iter()
                .for_each(|&value| this.scalars.append(&mut list, value));
            Ok(())
        })?;
        Ok(list)
    }

    pub fn store(&mut self, pointer: Pointer, mut scalars: List) -> Result {
        if let Space::Element { matrix, index } = pointer.space {
            return self.store_element(matrix, index, scalars);
        }
        if pointer.space == Space::Table {
            // A variable becomes a table only if all that is ever stored in it is that table.
            return Ok(());
        }
        self.for_each_access(pointer, |this, pointer, size| {
            let values =
                Components::of(size.bits, &this.scalars[scalars][..size.components.into()]);
            scalars = List {
                start: scalars.start + values.len() as u32,
                len: scalars.len - values.len() as u32,
            };
            match pointer.space {
                Space::Local { leaf } => this.store_local(leaf, pointer, &values),
                Space::Texel(texel) => this.store_texel(texel, pointer, values[0]),
                Space::Indexed(indexed) => this.store_indexed(indexed, pointer, &values)?,
                _ => this.store_memory(pointer, values)?,
            }
            Ok(())
        })
    }

    fn load_memory(&mut self, pointer: Pointer, size: Type) -> Result<Components> {
        let op = match pointer.space {
            Space::Buffer {
                is_uniform: true, ..
            } => Op::LoadUbo,
            Space::Buffer { .. } => Op::LoadSsbo,
            Space::Push => Op::LoadPushConstant,
            Space::Shared => Op::LoadShared,
            Space::Payload => Op::LoadTaskPayload,
            Space::Table => Op::LoadConstant,
            _ => Op::LoadGlobal,
        };
        let (address, memory) = self.address(pointer, false)?;
        let stored = if size.bits == 1 {
            Type { bits: 32, ..size }
        } else {
            size
        };
        let loaded = self.nir.inst(op, stored, &address, Attrs::Memory(memory));
        let values = self.channels(loaded);
        if size.bits == 1 {
            return Ok(Components::new(
                1,
                values
                    .iter()
                    .map(|&word| self.with_constant(Op::Ine, word, 0)),
            ));
        }
        Ok(values)
    }

    fn store_memory(&mut self, pointer: Pointer, mut values: Components) -> Result {
        let op = match pointer.space {
            Space::Buffer {
                is_uniform: false, ..
            } => Op::StoreSsbo,
            Space::Shared => Op::StoreShared,
            Space::Global => Op::StoreGlobal,
            Space::Payload => refuse!("a mesh shader cannot write its payload"),
            _ => {
                refuse!(
                    "uniform buffers, push constants, descriptors, inputs and built-in variables cannot be written"
                )
            }
        };
        if values.bits == 1 {
            values = Components::new(
                32,
                values
                    .iter()
                    .map(|&flag| self.nir.convert(Op::B2i, 32, flag)),
            );
        }
        let data = self.nir.vector(&values);
        let (address, memory) = self.address(pointer, true)?;
        let args: ArrayVec<Value, 3> = [data].into_iter().chain(address).collect();
        self.nir.inst(op, Type::VOID, &args, Attrs::Memory(memory));
        Ok(())
    }

    /// The operands and the attributes that name the memory of a scalar or a vector.
    pub fn address(
        &mut self,
        mut pointer: Pointer,
        is_write: bool,
    ) -> Result<(ArrayVec<Value, 2>, Memory)> {
        let mut memory = Memory {
            access: self.access(&pointer, is_write),
            ..self.alignment(&pointer)
        };
        let mut operands = ArrayVec::new();
        match pointer.space {
            Space::Buffer { descriptor, .. } => operands.push(self.handle(descriptor)),
            Space::Push => {
                let end = pointer
                    .constant
                    .saturating_add(self.types[pointer.ty].natural_size.into());
                ensure!(
                    end <= MAX_PUSH_BYTES.into(),
                    "push constants are limited to {MAX_PUSH_BYTES} bytes"
                );
            }
            // Only a null or an undefined pointer can get here without a variable.
            Space::Shared => self.info.shared_size = self.info.shared_size.max(4),
            Space::Table | Space::Global | Space::Payload => {}
            _ => refuse!("the pointer does not lead to memory"),
        }
        if let Ok(base) = i32::try_from(pointer.constant) {
            (memory.base, pointer.constant) = (base, 0);
        }
        operands.push(self.whole_offset(pointer));
        Ok((operands, memory))
    }

    /// The best of what the offset's low bits show, what the module promises and what Vulkan
    /// demands of a scalar.
    fn alignment(&self, pointer: &Pointer) -> Memory {
        let constant = pointer.constant as u32;
        let known = pointer
            .dynamic
            .map_or(8, |dynamic| self.nir.facts(dynamic).trailing_zeros().min(8));
        let (promised, origin) = pointer.promise;
        let claims = [
            (self.types[pointer.ty].scalar_bytes(), 0),
            (promised, constant.wrapping_sub(origin)),
            (1 << known, constant),
        ];
        let (multiple, offset) = claims
            .into_iter()
            .max_by_key(|&(multiple, _)| multiple)
            .expect("three claims");
        Memory {
            align_offset: (offset % multiple) as u8,
            ..Memory::aligned(multiple)
        }
    }

    fn access(&self, pointer: &Pointer, is_write: bool) -> Access {
        let marks = pointer.marks;
        let (is_uniform, may_diverge) = match pointer.space {
            Space::Buffer {
                descriptor: Descriptor::Bound { index, .. },
                is_uniform,
            } => (
                is_uniform,
                index.is_some() && self.entry.has_non_uniform_indices,
            ),
            Space::Buffer {
                descriptor: Descriptor::Handle(_),
                ..
            } => (false, true),
            Space::Global => (false, false),
            Space::Shared if marks.contains(Marks::VOLATILE) => return Access::VOLATILE,
            _ => return Access::empty(),
        };
        let mut access = qualifiers(marks, is_write);
        access.set(Access::NON_UNIFORM, may_diverge);
        let is_promised = match pointer.space {
            // Variables are apart unless they say otherwise, but any address may equal another.
            Space::Global => marks.contains(Marks::RESTRICT | Marks::NON_WRITABLE),
            _ => {
                marks.contains(Marks::NON_WRITABLE)
                    || marks.contains(Marks::RESTRICT | Marks::UNWRITTEN)
            }
        };
        let stays = !self.globals.writes_buffers || is_promised && !marks.contains(Marks::ALIASED);
        if is_uniform || stays && !is_write && !access.contains(Access::COHERENT) {
            access |= Access::REORDERABLE | Access::READ_ONLY;
        }
        access
    }
}
