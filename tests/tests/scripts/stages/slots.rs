//! The inputs and the outputs that a module declares.

use crate::declarations::Module;
use spirv::{Decoration, Op, StorageClass};
use std::collections::BTreeMap;

/// What one location of a stage's inputs or outputs holds.
#[derive(Clone, Copy)]
pub struct Slot {
    pub is_float: bool,
    pub components: usize,
}

impl Module {
    /// The locations that a value of this type takes.
    fn slots_of(&self, id: u32) -> Vec<Slot> {
        match self.definition(id) {
            (Op::TypeVector, &[element, count]) => vec![Slot {
                components: count as usize,
                ..self.slots_of(element)[0]
            }],
            (Op::TypeMatrix, &[column, count]) => self.slots_of(column).repeat(count as usize),
            (Op::TypeArray, &[element, length]) => {
                self.slots_of(element).repeat(self.constant(length))
            }
            (Op::TypeStruct, members) => members.iter().flat_map(|&it| self.slots_of(it)).collect(),
            (op, _) => vec![Slot {
                is_float: op == Op::TypeFloat,
                components: 1,
            }],
        }
    }

    /// The inputs or the outputs, by location.
    pub fn slots(&self, class: StorageClass) -> BTreeMap<u32, Slot> {
        let mut slots = BTreeMap::new();
        for &(variable, pointer) in &self.variables {
            let pointer = self.definition(pointer).1;
            if let Some(first) = self.decoration(variable, Decoration::Location)
                && pointer[0] == class as u32
            {
                slots.extend((first..).zip(self.slots_of(pointer[1])));
            }
        }
        slots
    }
}
