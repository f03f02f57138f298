//! Building composites and taking them apart, which mostly moves scalars between lists and emits
//! nothing.

use crate::binary::{self, Result, ensure};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use crate::values::Components;
use arrayvec::ArrayVec;
use shc_nir::{Op, Type, Value};
use shc_support::List;
use spirv::StorageClass;

const ADDRESS: Form = Form::Pointer(StorageClass::PhysicalStorageBuffer);

impl Translator {
    /// The type and the scalars of the part of a value that literal indices name.
    pub fn locate(&self, mut ty: TypeId, whole: List, indices: &[u32]) -> Result<(TypeId, List)> {
        let mut start = whole.start;
        for &index in indices {
            let (part, offset) = self.types.part(ty, index)?;
            (ty, start) = (part, start + offset);
        }
        Ok((
            ty,
            List {
                start,
                len: self.types[ty].scalars,
            },
        ))
    }

    /// Adds the scalars of `source` to the newest list.
    pub fn append_all(&mut self, list: &mut List, source: List) -> Result {
        self.spend(source.len)?;
        for index in 0..source.len as usize {
            self.scalars.append(list, self.scalars[source][index]);
        }
        Ok(())
    }

    pub fn extract(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let ([id], indices) = binary::split(operands)?;
        let (whole_type, whole) = self.value(id)?;
        let (part_type, part) = self.locate(whole_type, whole, indices)?;
        self.spend(indices.len() as u32)?;
        let (part_type, ty) = (&self.types[part_type], &self.types[ty]);
        ensure!(
            part_type.shape == ty.shape,
            "the result has the wrong type: {ty}, where the part is {part_type}"
        );
        Ok(part)
    }

    pub fn insert(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let ([object, composite], indices) = binary::split(operands)?;
        let whole = self.value_of_type(composite, ty)?;
        let (part_type, part) = self.locate(ty, whole, indices)?;
        let object = self.value_of_type(object, part_type)?;
        self.spend(indices.len() as u32)?;
        let before = List {
            len: part.start - whole.start,
            ..whole
        };
        let after = List {
            start: part.start + part.len,
            len: whole.len - before.len - part.len,
        };
        let mut list = self.scalars.add([]);
        [before, object, after]
            .into_iter()
            .try_for_each(|piece| self.append_all(&mut list, piece))?;
        Ok(list)
    }

    pub fn construct(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let size = self.types.value_size(ty)?;
        let whole = self.types[ty];
        if let Form::Cooperative(_) = whole.form {
            return self.fill_matrix(ty, operands);
        }
        let is_vector = matches!(whole.form, Form::Vector(_));
        ensure!(is_vector || !whole.is_leaf(), "{whole} is not a composite");
        let fits = is_vector || operands.len() == whole.length as usize;
        ensure!(fits, "{whole} cannot be made of {} parts", operands.len());
        // Fetching an operand can add to the pool, so all are fetched before the result begins.
        self.pieces.clear();
        for (&id, index) in operands.iter().zip(0..) {
            let (given, piece) = self.value(id)?;
            let is_run = is_vector && matches!(self.types[given].form, Form::Vector(_));
            let given = if is_run {
                self.types[given].element
            } else {
                given
            };
            self.check_shape(
                id,
                given,
                self.types.part(ty, if is_vector { 0 } else { index })?.0,
            )?;
            self.pieces.push(piece);
        }
        self.spend(operands.len() as u32)?;
        let mut list = self.scalars.add([]);
        (0..operands.len()).try_for_each(|index| self.append_all(&mut list, self.pieces[index]))?;
        ensure!(
            list.len == size,
            "{whole} cannot be made of {} components",
            list.len
        );
        Ok(list)
    }

    pub fn replicate(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        self.types.value_size(ty)?;
        if let Form::Cooperative(_) = self.types[ty].form {
            return self.fill_matrix(ty, operands);
        }
        let [id] = binary::first(operands)?;
        let (part_type, part) = self.value(id)?;
        let count = self.types[ty].length.max(1);
        self.spend(count)?;
        let mut list = self.scalars.add([]);
        for index in 0..count {
            self.check_shape(id, part_type, self.types.part(ty, index)?.0)?;
            self.append_all(&mut list, part)?;
        }
        Ok(list)
    }

    /// The class of a result that must be a scalar or a vector.
    pub fn result_class(&self, ty: TypeId) -> Result<Class> {
        let class = self.types[ty].class();
        ensure!(
            class.is_some(),
            "the result has the wrong type: {}, where a scalar or vector is needed",
            self.types[ty]
        );
        Ok(class.unwrap_or(Class::Int))
    }

    pub fn shuffle(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let (class, ([a, b], picks)) = (self.result_class(ty)?, binary::split(operands)?);
        let (a, b) = (self.components(a, class)?, self.components(b, class)?);
        ensure!(
            a.bits == b.bits,
            "the two vectors have components of different widths"
        );
        ensure!(
            (1..=4).contains(&picks.len()),
            "a vector cannot have {} components",
            picks.len()
        );
        let mut values = ArrayVec::<Value, 4>::new();
        for &pick in picks {
            let value = a.iter().chain(&*b).nth(pick as usize).copied();
            ensure!(
                value.is_some() || pick == u32::MAX,
                "the two vectors have no component {pick}"
            );
            values.push(value.unwrap_or_else(|| self.nir.undef(a.bits)));
        }
        self.result(ty, class, &values)
    }

    pub fn extract_dynamic(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let (class, [vector, index]) = (self.result_class(ty)?, binary::first(operands)?);
        let (vector, index) = (self.components(vector, class)?, self.word(index)?);
        let value = self.pick(&vector, index);
        self.result(ty, class, &[value])
    }

    pub fn insert_dynamic(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let (class, [vector, component, index]) =
            (self.result_class(ty)?, binary::first(operands)?);
        let (vector, index) = (self.components(vector, class)?, self.word(index)?);
        let new = self.operand(component, class, Type::scalar(vector.bits))?[0];
        let values = vector.iter().zip(0..).map(|(&old, number)| {
            let is_chosen = self.with_constant(Op::Ieq, index, number);
            self.nir.alu(Op::Bcsel, &[is_chosen, new, old])
        });
        let values = Components::new(vector.bits, values);
        self.result(ty, class, &values)
    }

    pub fn select(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let [condition, yes, no] = binary::first(operands)?;
        let conditions = self.components(condition, Class::Bool)?;
        let (yes, no) = (self.value_of_type(yes, ty)?, self.value_of_type(no, ty)?);
        let fits = conditions.len() == 1
            || conditions.len() == yes.len as usize && self.types[ty].class().is_some();
        ensure!(
            fits,
            "{} conditions cannot choose {}",
            conditions.len(),
            self.types[ty]
        );
        self.spend(yes.len)?;
        let mut list = self.scalars.add([]);
        for (index, &condition) in (0..yes.len as usize).zip(conditions.iter().cycle()) {
            let (yes, no) = (self.scalars[yes][index], self.scalars[no][index]);
            let value = match self.nir.as_constant(condition) {
                Some(bits) => [no, yes][bits as usize],
                None => self.nir.alu(Op::Bcsel, &[condition, yes, no]),
            };
            self.scalars.append(&mut list, value);
        }
        Ok(list)
    }

    pub fn bitcast(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let (source_type, source) = self.value(binary::first::<1>(operands)?[0])?;
        let (from, to) = (self.types[source_type], self.types[ty]);
        let has_bits = |ty: &crate::types::Type| {
            ty.form == ADDRESS || ty.class().is_some_and(|class| class != Class::Bool)
        };
        let total = |ty: &crate::types::Type| u32::from(ty.bits) * ty.scalars;
        ensure!(
            has_bits(&from) && has_bits(&to) && total(&from) == total(&to),
            "{from} cannot be cast to {to}"
        );
        if from.bits == to.bits {
            return Ok(source);
        }
        let source = Components::of(from.bits, &self.scalars[source]);
        let mut values = ArrayVec::<Value, 4>::new();
        if from.bits < to.bits {
            values.extend(
                source
                    .chunks((to.bits / from.bits).into())
                    .map(|parts| self.join_bits(parts)),
            );
        } else {
            source
                .iter()
                .for_each(|&whole| values.extend(self.split_bits(whole, to.bits).iter().copied()));
        }
        Ok(self.scalars.add(values))
    }

    /// One scalar of these, from the low bits up.
    pub fn join_bits(&mut self, parts: &[Value]) -> Value {
        let op = match (self.nir.ty(parts[0]).bits, parts) {
            (_, &[whole]) => return whole,
            (8, &[low, high]) => {
                let [low, high] = [low, high].map(|byte| self.nir.convert(Op::U2u, 16, byte));
                let eight = self.nir.constant(32, 8);
                let raised = self.nir.alu(Op::Ishl, &[high, eight]);
                return self.nir.alu(Op::Ior, &[low, raised]);
            }
            (8, _) => Op::Pack32_4x8,
            (16, [_, _]) => Op::Pack32_2x16,
            (16, _) => Op::Pack64_4x16,
            _ => return self.nir.alu(Op::Pack64_2x32Split, parts),
        };
        let vector = self.nir.vector(parts);
        self.nir.alu(op, &[vector])
    }

    /// The parts of a scalar, from the low bits up. There are at most four.
    pub fn split_bits(&mut self, whole: Value, bits: u8) -> Components {
        let op = match (self.nir.ty(whole).bits, bits) {
            (64, 32) => Op::Unpack64_2x32,
            (64, 16) => Op::Unpack64_4x16,
            (32, 16) => Op::Unpack32_2x16,
            (32, 8) => Op::Unpack32_4x8,
            (16, 8) => {
                let eight = self.nir.constant(32, 8);
                let high = self.nir.alu(Op::Ushr, &[whole, eight]);
                return Components::new(
                    8,
                    [whole, high].map(|half| self.nir.convert(Op::U2u, 8, half)),
                );
            }
            _ => return Components::new(bits, [whole]),
        };
        let vector = self.nir.alu(op, &[whole]);
        self.channels(vector)
    }

    pub fn channels(&mut self, vector: Value) -> Components {
        let ty = self.nir.ty(vector);
        Components::new(
            ty.bits,
            (0..ty.components).map(|component| self.nir.channel(vector, component)),
        )
    }

    pub fn convert_address(&mut self, op: spirv::Op, ty: TypeId, operands: &[u32]) -> Result<List> {
        let (source_type, source) = self.value(binary::first::<1>(operands)?[0])?;
        let (from, to) = (self.types[source_type], self.types[ty]);
        let (pointer, integer) = if op == spirv::Op::ConvertPtrToU {
            (from, to)
        } else {
            (to, from)
        };
        ensure!(
            (pointer.form, integer.form) == (ADDRESS, Form::Scalar(Class::Int)),
            "{from} cannot be converted to {to}"
        );
        let value = self.resize(Op::U2u, to.bits, self.scalars[source][0]);
        Ok(self.scalars.add([value]))
    }
}
