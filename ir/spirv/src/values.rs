//! Operands and results. A value is a list of scalars, and is checked here for its type and its
//! dominance.

use crate::binary::{Result, ensure, refuse};
use crate::ids::{Definition, Entry, Facts};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use shc_nir::{Op, Type, Value};
use shc_support::List;

/// A scalar or a vector.
#[derive(Clone, Copy)]
pub struct Components {
    values: [Value; 4],
    count: u8,
    pub bits: u8,
}

impl Components {
    #[inline]
    pub fn new(bits: u8, values: impl IntoIterator<Item = Value>) -> Self {
        let mut components = Self {
            values: [Value(0); 4],
            count: 0,
            bits,
        };
        for value in values {
            components.values[usize::from(components.count)] = value;
            components.count += 1;
        }
        components
    }

    /// Copies one to four values without a loop, whose length the processor would often guess
    /// wrong.
    #[inline]
    pub fn of(bits: u8, values: &[Value]) -> Self {
        Self {
            values: std::array::from_fn(|at| values[at.min(values.len() - 1)]),
            count: values.len() as u8,
            bits,
        }
    }
}

impl std::ops::Deref for Components {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        &self.values[..self.count.into()]
    }
}

impl Translator {
    /// What an id stands for, if its definition dominates this place.
    #[inline(always)]
    pub fn available(&mut self, id: u32) -> Result<Entry> {
        let entry = *self.ids.get(id);
        let dominates = self
            .control
            .dominance
            .holds(entry.block, self.nir.current_block());
        ensure!(
            dominates,
            "%{id} is used where its definition does not dominate"
        );
        Ok(entry)
    }

    #[inline]
    pub fn value(&mut self, id: u32) -> Result<(TypeId, List)> {
        let entry = self.available(id)?;
        match entry.definition {
            Definition::Scalars(list) => Ok((entry.ty, list)),
            _ => Ok((entry.ty, self.make_scalars(id, entry)?)),
        }
    }

    #[inline(never)]
    fn make_scalars(&mut self, id: u32, entry: Entry) -> Result<List> {
        match entry.definition {
            Definition::Null | Definition::Undefined => {
                let list = self.blank(entry.ty, entry.definition == Definition::Null)?;
                if self.types[entry.ty].is_leaf() {
                    self.ids.entry(id)?.definition = Definition::Scalars(list);
                }
                Ok(list)
            }
            Definition::Pointer(_) | Definition::Variable(_) => {
                let pointer = self.pointer(id)?;
                self.types.value_size(entry.ty)?;
                self.pointer_to_scalars(pointer)
            }
            Definition::None => refuse!("%{id} is not defined here"),
            _ => refuse!("%{id} is not a value"),
        }
    }

    /// A value that has the shape of a type.
    #[inline]
    pub fn value_of_type(&mut self, id: u32, wanted: TypeId) -> Result<List> {
        let (ty, list) = self.value(id)?;
        self.check_shape(id, ty, wanted)?;
        Ok(list)
    }

    #[inline]
    pub fn check_shape(&self, id: u32, ty: TypeId, wanted: TypeId) -> Result {
        let (ty, wanted) = (&self.types[ty], &self.types[wanted]);
        ensure!(
            ty.shape == wanted.shape,
            "%{id} has the wrong type: {ty}, where {wanted} is needed"
        );
        Ok(())
    }

    #[inline]
    pub fn components(&mut self, id: u32, class: Class) -> Result<Components> {
        let (ty, list) = self.value(id)?;
        let ty = &self.types[ty];
        ensure!(
            ty.class() == Some(class),
            "%{id} has the wrong type: {ty}, where {class:?} components are needed"
        );
        Ok(Components::of(ty.bits, &self.scalars[list]))
    }

    /// An operand of this class and this size. A size of 0 bits stands for any.
    #[inline]
    pub fn operand(&mut self, id: u32, class: Class, size: Type) -> Result<Components> {
        let operand = self.components(id, class)?;
        let fits =
            operand.count == size.components && (size.bits == 0 || size.bits == operand.bits);
        ensure!(
            fits,
            "%{id} has the wrong size for this instruction: {}",
            self.types[self.ids.get(id).ty]
        );
        Ok(operand)
    }

    #[inline]
    pub fn scalar(&mut self, id: u32, class: Class) -> Result<Value> {
        Ok(self.operand(id, class, Type::scalar(0))?[0])
    }

    /// An unsigned integer of any width, as 32 bits.
    pub fn word(&mut self, id: u32) -> Result<Value> {
        let value = self.scalar(id, Class::Int)?;
        Ok(self.resize(Op::U2u, 32, value))
    }

    /// The size of a result type that must be a scalar or a vector of this class.
    #[inline]
    pub fn result_size(&self, ty: TypeId, class: Class) -> Result<Type> {
        let ty = &self.types[ty];
        ensure!(
            ty.class() == Some(class),
            "the result has the wrong type: {ty}, where {class:?} components are needed"
        );
        Ok(Type::vector(ty.bits, ty.scalars as u8))
    }

    /// The scalars of a result, which must be what its type says.
    pub fn result(&mut self, ty: TypeId, class: Class, values: &[Value]) -> Result<List> {
        let fits = self.result_size(ty, class)?
            == Type::vector(self.nir.ty(values[0]).bits, values.len() as u8);
        ensure!(
            fits,
            "the result has the wrong size for this instruction: {}",
            self.types[ty]
        );
        Ok(self.scalars.add(values.iter().copied()))
    }

    #[inline]
    pub fn define(&mut self, id: u32, ty: TypeId, definition: Definition) -> Result {
        use Definition::*;
        let block = self.nir.current_block();
        let entry = self.ids.entry(id)?;
        let is_of_earlier_call =
            matches!(entry.definition, Scalars(_) | Pointer(_) | Null | Undefined)
                && !entry.facts.intersects(Facts::CONSTANT | Facts::LOCAL);
        ensure!(
            entry.definition == None || is_of_earlier_call,
            "%{id} is defined twice"
        );
        (entry.definition, entry.ty, entry.block) = (definition, ty, block);
        Ok(())
    }

    /// A conversion, unless the value has that size already.
    #[inline]
    pub fn resize(&mut self, op: Op, bits: u8, value: Value) -> Value {
        if self.nir.ty(value).bits == bits {
            value
        } else {
            self.nir.convert(op, bits, value)
        }
    }

    /// An op on a value and a constant of its size.
    #[inline]
    pub fn with_constant(&mut self, op: Op, value: Value, constant: u64) -> Value {
        let constant = self.nir.constant(self.nir.ty(value).bits, constant);
        self.nir.alu(op, &[value, constant])
    }

    /// Visits the scalars, vectors and pointers of a value of this type.
    pub fn for_each_leaf(
        &mut self,
        ty: TypeId,
        mut visit: impl FnMut(&mut Self, Form, Type),
    ) -> Result {
        self.spend(self.types.value_size(ty)?)?;
        self.type_walk.clear();
        self.type_walk.push((ty, 0));
        while let Some((id, next)) = self.type_walk.pop() {
            let ty = self.types[id];
            if ty.is_leaf() {
                visit(self, ty.form, Type::vector(ty.bits, ty.scalars as u8));
            } else if next < ty.length && ty.scalars != 0 {
                self.spend(1)?;
                self.type_walk
                    .extend([(id, next + 1), (self.types.part(id, next)?.0, 0)]);
            }
        }
        Ok(())
    }

    /// The null or the undefined value of a type.
    pub fn blank(&mut self, ty: TypeId, is_null: bool) -> Result<List> {
        let mut list = self.scalars.add([]);
        self.for_each_leaf(ty, |this, form, size| {
            // No object lies at the last offset, whereas one may well lie at 0.
            let bits = if matches!(form, Form::Pointer(_)) && size.bits == 32 {
                u64::MAX
            } else {
                0
            };
            let scalar = if is_null {
                this.nir.constant(size.bits, bits)
            } else {
                this.nir.undef(size.bits)
            };
            (0..size.components).for_each(|_| this.scalars.append(&mut list, scalar));
        })?;
        Ok(list)
    }

    /// One of several scalars, by a 32-bit index. An index that is out of range gives the first.
    pub fn pick(&mut self, choices: &[Value], index: Value) -> Value {
        choices
            .iter()
            .zip(0..)
            .skip(1)
            .fold(choices[0], |others, (&choice, number)| {
                let is_chosen = self.with_constant(Op::Ieq, index, number);
                self.nir.alu(Op::Bcsel, &[is_chosen, choice, others])
            })
    }
}
