//! The bindings of a kernel, and the numbers that its buffers hold.

use crate::declarations::{Field, Kind, Module};
use shc_abi::Binding;
use spirv::{Capability, Op};
use std::collections::BTreeMap;

pub struct Interface {
    pub layout: Vec<Binding>,
    /// The fields of each descriptor of the layout, in its order.
    pub buffers: Vec<Vec<Field>>,
    pub computes_in_halves: bool,
}

impl Interface {
    pub fn of(module: &[u8]) -> Self {
        let module = Module::read(module);
        let mut bindings: BTreeMap<(u32, u32), Vec<Vec<Field>>> = BTreeMap::new();
        for &(id, pointer) in &module.variables {
            let Some(place) = module.binding(id) else {
                continue;
            };
            let pointee = module.definition(pointer).1[1];
            let elements = match module.definition(pointee) {
                (Op::TypeArray, &[block, length]) => {
                    vec![module.fields(block); module.constant(length)]
                }
                _ => vec![module.fields(pointee)],
            };
            // Of the variables that alias a binding, the first with floats knows best what it
            // holds.
            let known = bindings.entry(place).or_default();
            let is_integer = |field: &Field| matches!(field.kind, Kind::Count | Kind::Bits);
            if known.iter().flatten().all(is_integer) {
                *known = elements;
            }
        }
        let layout = bindings.iter().map(|(&(set, binding), all)| Binding {
            set,
            binding,
            count: all.len() as u32,
        });
        let layout = layout.collect();
        Self {
            layout,
            buffers: bindings.into_values().flatten().collect(),
            computes_in_halves: module.has(Capability::Float16),
        }
    }
}
