//! The elements of a cooperative matrix, within the dwords that hold them.

use super::{Fragment, Scalars};
use crate::binary::{self, Result, ensure};
use crate::pointers::{Index, Pointer, Space};
use crate::translator::Translator;
use crate::types::{Form, TypeId};
use crate::values::Components;
use shc_nir::{Op, Type, Value};
use shc_support::List;

impl Translator {
    fn elements_of(&mut self, fragment: Fragment, dword: Value) -> Components {
        match fragment.elements_in_dword() {
            1 if fragment.is_widened() => {
                Components::new(16, [self.nir.convert(Op::F2f, 16, dword)])
            }
            1 if fragment.bits == 16 => {
                Components::new(16, [self.nir.alu(Op::Unpack32_2x16SplitX, &[dword])])
            }
            _ => self.split_bits(dword, fragment.bits),
        }
    }

    fn dword_of(&mut self, fragment: Fragment, elements: &[Value]) -> Value {
        match *elements {
            [half] if fragment.is_widened() => self.nir.convert(Op::F2f, 32, half),
            [only] => self.resize(Op::U2u, 32, only),
            _ => self.join_bits(elements),
        }
    }

    pub(super) fn unpack_elements(&mut self, fragment: Fragment, dwords: &[Value]) -> Scalars {
        let mut elements = Scalars::new();
        dwords
            .iter()
            .for_each(|&dword| elements.extend(self.elements_of(fragment, dword).iter().copied()));
        elements
    }

    pub(super) fn pack_elements(&mut self, fragment: Fragment, elements: &[Value]) -> Scalars {
        elements
            .chunks(fragment.elements_in_dword().into())
            .map(|own| self.dword_of(fragment, own))
            .collect()
    }

    fn element_operand(&mut self, id: u32, fragment: Fragment) -> Result<Value> {
        Ok(self.operand(id, fragment.class, Type::scalar(fragment.bits))?[0])
    }

    /// A matrix is made of one scalar, which all its elements are.
    pub fn fill_matrix(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let fragment = self.fragment(ty)?;
        ensure!(
            operands.len() == 1,
            "{fragment} cannot be made of {} parts",
            operands.len()
        );
        let element = self.element_operand(operands[0], fragment)?;
        let dword = self.dword_of(
            fragment,
            &[element; 4][..fragment.elements_in_dword().into()],
        );
        Ok(self.scalars.add((0..fragment.dwords()).map(|_| dword)))
    }

    /// If literal indices lead to an element of a matrix: the dword that has it, and its place
    /// there.
    fn locate_element(
        &self,
        ty: TypeId,
        whole: List,
        indices: &[u32],
    ) -> Result<Option<(Fragment, List, usize)>> {
        let Some((&index, outer)) = indices.split_last() else {
            return Ok(None);
        };
        let (ty, dwords) = self.locate(ty, whole, outer)?;
        let Form::Cooperative(fragment) = self.types[ty].form else {
            return Ok(None);
        };
        // A shader cannot know the length when it is written, so it may name an element that it
        // then never uses.
        let (index, step) = (
            index.min(u32::from(fragment.elements) - 1),
            u32::from(fragment.elements_in_dword()),
        );
        Ok(Some((
            fragment,
            List {
                start: dwords.start + index / step,
                len: 1,
            },
            (index % step) as usize,
        )))
    }

    pub(super) fn extract_element(&mut self, ty: TypeId, operands: &[u32]) -> Result<Option<List>> {
        let ([id], indices) = binary::split(operands)?;
        let (whole_type, whole) = self.value(id)?;
        let Some((fragment, dword, at)) = self.locate_element(whole_type, whole, indices)? else {
            return Ok(None);
        };
        let element = self.elements_of(fragment, self.scalars[dword][0])[at];
        self.result(ty, fragment.class, &[element]).map(Some)
    }

    pub(super) fn insert_element(&mut self, ty: TypeId, operands: &[u32]) -> Result<Option<List>> {
        let ([object, composite], indices) = binary::split(operands)?;
        let whole = self.value_of_type(composite, ty)?;
        let Some((fragment, dword, at)) = self.locate_element(ty, whole, indices)? else {
            return Ok(None);
        };
        let mut elements = self.unpack_elements(fragment, &[self.scalars[dword][0]]);
        elements[at] = self.element_operand(object, fragment)?;
        let (changed, mut list) = (self.dword_of(fragment, &elements), self.scalars.add([]));
        self.append_all(&mut list, whole)?;
        self.scalars[list][(dword.start - whole.start) as usize] = changed;
        Ok(Some(list))
    }

    pub fn point_to_element(
        &mut self,
        matrix: Pointer,
        fragment: Fragment,
        index: Index,
    ) -> Result<Pointer> {
        let index = match index {
            Index::Constant(index) => self.nir.constant(32, index),
            Index::Dynamic(index) => self.resize(Op::U2u, 32, index),
        };
        self.pointers.push(matrix);
        let space = Space::Element {
            matrix: self.pointers.len() as u32 - 1,
            index,
        };
        let ty = self
            .types
            .add_scalar(fragment.class, fragment.bits.into(), false)?;
        Ok(Pointer::new(space, ty, matrix.marks, false))
    }

    /// The dword that has an element, and the element's place in it.
    fn dword_pointer(&mut self, matrix: u32, index: Value) -> Result<(Fragment, Pointer, Value)> {
        let mut pointer = self.pointers[matrix as usize];
        let fragment = self.fragment(pointer.ty)?;
        let step = u64::from(fragment.elements_in_dword());
        let (dword, place) = match self.nir.as_constant(index) {
            Some(index) => (
                Index::Constant(index / step),
                self.nir.constant(32, index % step),
            ),
            None => (
                Index::Dynamic(self.with_constant(Op::Ushr, index, step.ilog2().into())),
                self.with_constant(Op::Iand, index, step - 1),
            ),
        };
        self.step(&mut pointer, dword)?;
        Ok((fragment, pointer, place))
    }

    pub fn load_element(&mut self, matrix: u32, index: Value) -> Result<List> {
        let (fragment, pointer, place) = self.dword_pointer(matrix, index)?;
        let dword = self.load(pointer)?;
        let elements = self.elements_of(fragment, self.scalars[dword][0]);
        let element = self.pick(&elements, place);
        Ok(self.scalars.add([element]))
    }

    pub fn store_element(&mut self, matrix: u32, index: Value, element: List) -> Result {
        let (fragment, pointer, place) = self.dword_pointer(matrix, index)?;
        let new = self.scalars[element][0];
        let mut elements = Scalars::from_iter([new]);
        if fragment.elements_in_dword() > 1 {
            let dword = self.load(pointer)?;
            elements = self.unpack_elements(fragment, &[self.scalars[dword][0]]);
            for (old, at) in elements.iter_mut().zip(0..) {
                let is_chosen = self.with_constant(Op::Ieq, place, at);
                *old = self.nir.alu(Op::Bcsel, &[is_chosen, new, *old]);
            }
        }
        let dword = self.dword_of(fragment, &elements);
        let dword = self.scalars.add([dword]);
        self.store(pointer, dword)
    }
}
