//! Outputs that an invocation keeps in registers until it writes them out together.

use shc_nir::simplify::{Simplifier, Variable};
use shc_nir::*;
use std::collections::BTreeMap;

/// The components that a shader stores to, and a variable for each.
#[derive(Default)]
pub struct Held(BTreeMap<IoSlot, Component>);

struct Component {
    /// What every store gives it, if that is one constant. It then needs no memory.
    constant: Option<u64>,
    shape: Shape,
    /// That of the whole dword or of its lower half, and that of the upper half.
    variables: [Option<Variable>; 2],
}

/// What a component's stores fill of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    LowerHalf,
    BothHalves,
    Whole,
}

impl Component {
    fn variable(&mut self, s: &mut Simplifier, half: usize) -> Variable {
        let ty = match self.shape {
            Shape::Whole => Type::B32,
            Shape::LowerHalf | Shape::BothHalves => Type::B16,
        };
        *self.variables[half].get_or_insert_with(|| s.declare(ty))
    }

    fn read(&mut self, s: &mut Simplifier, half: usize) -> Value {
        let variable = self.variable(s, half);
        s.read(variable)
    }
}

impl Held {
    /// Takes account of a store in the old function. All are noted before the sweep.
    pub fn note_store(&mut self, function: &Function, io: Io, data: Value) {
        if function[data].op == Op::Undef {
            return;
        }
        let shape = match function[data].ty.bits {
            32 => Shape::Whole,
            _ if io.high_half => Shape::BothHalves,
            _ => Shape::LowerHalf,
        };
        let constant = (function.constant(data)).filter(|_| shape == Shape::Whole && io.reach == 1);
        for reached in io.reached() {
            let component = self.0.entry(reached.slot()).or_insert(Component {
                constant,
                shape,
                variables: [None; 2],
            });
            component.shape = component.shape.max(shape);
            component.constant = component.constant.filter(|&known| constant == Some(known));
        }
    }

    /// The components that are stored to, in order, each with its value if that is a constant.
    pub fn slots(&self) -> impl Iterator<Item = (IoSlot, Option<u64>)> {
        self.0
            .iter()
            .map(|(&slot, component)| (slot, component.constant))
    }

    /// Whether a component is stored to, and not always with one constant.
    pub fn varies(&self, slot: IoSlot) -> bool {
        self.0.get(&slot).is_some_and(|it| it.constant.is_none())
    }

    pub fn write(&mut self, s: &mut Simplifier, io: Io, mut data: Value) {
        let Some(component) = self.0.get_mut(&io.slot()) else {
            return;
        };
        let mut half = usize::from(io.high_half);
        match (component.shape, s.ty(data).bits) {
            // Vulkan does not let variables of two sizes share a component.
            (Shape::Whole, 16) => (half, data) = (0, build!(s, (U2u 32 data))),
            // Such a store is of an undefined value, or it would have been noted.
            (Shape::LowerHalf | Shape::BothHalves, 32) => return,
            _ => {}
        }
        let variable = component.variable(s, half);
        s.write(variable, data);
    }

    /// What a component holds here. None if nothing is ever stored to it.
    pub fn dword(&mut self, s: &mut Simplifier, slot: IoSlot) -> Option<Value> {
        let component = self.0.get_mut(&slot)?;
        if let Some(bits) = component.constant {
            return Some(s.constant(32, bits));
        }
        let first = component.read(s, 0);
        Some(match component.shape {
            Shape::Whole => first,
            Shape::LowerHalf => build!(s, (U2u 32 first)),
            Shape::BothHalves => build!(s, (Pack32_2x16Split first {component.read(s, 1)})),
        })
    }
}

/// What a load of this type takes from the dword of its component. Without one it reads 0.
pub fn part_of(s: &mut Simplifier, dword: Option<Value>, io: Io, ty: Type) -> Value {
    match dword {
        None => s.constant(ty.bits, 0),
        Some(dword) if ty.bits == 32 => dword,
        Some(dword) if io.high_half => build!(s, (Unpack32_2x16SplitY dword)),
        Some(dword) => build!(s, (Unpack32_2x16SplitX dword)),
    }
}
