//! What each NIR value has become, and what a rule may assume of its operands.

use crate::Selection;
use shc_machine::{File, Operand};
use shc_nir::{Attrs, ConstructKind, Op, Type, Value};

/// What selection knows of a NIR value.
#[derive(Clone, Copy)]
pub struct Selected {
    /// Where the value is. It is `OFF` until the sweep gets there, and for constants.
    pub operand: Operand,
    pub uses: u32,
    /// The uses by a sum, a product or a negation of floats.
    pub arithmetic_uses: u32,
    pub feeds_phi: bool,
    /// A bit for each of its first eight components that something reads.
    pub read_components: u8,
    /// The components that `operand` leaves out. Those after them have moved down.
    pub skipped_components: u8,
    /// The stretch of code that it was selected in.
    stretch: u32,
    /// The bits that could be garbage are 0. Those are the bits above a narrow value or, in a lane
    /// mask, the bits of the lanes that were inactive when it was made.
    pub is_clean: bool,
    /// Its instruction does the work of an operand's too, so fusing it in turn would save nothing.
    pub is_fused: bool,
}

impl Selected {
    const NOT_YET: Self = Self {
        operand: Operand::OFF,
        uses: 0,
        arithmetic_uses: 0,
        feeds_phi: false,
        read_components: 0,
        skipped_components: 0,
        stretch: u32::MAX,
        is_clean: false,
        is_fused: false,
    };
}

/// The registers that a value of this type takes.
pub fn dwords(ty: Type) -> u8 {
    ty.total_bits().div_ceil(32) as u8
}

impl<'a> Selection<'a> {
    /// The sweep goes forward, but fusing pays only if no later op needs the inner value. So the
    /// uses are counted beforehand.
    pub fn count_uses(&mut self) {
        let values = &mut self.state.values;
        values.refill(self.nir.insts.len(), Selected::NOT_YET);
        for user in self.nir.values() {
            let inst = &self.nir[user];
            let op = inst.op;
            let read_components = match inst.attrs {
                Attrs::Swizzle(swizzle) if inst.ty.components == 1 => {
                    1u8.unbounded_shl(swizzle.get(0).into())
                }
                _ => u8::MAX,
            };
            let is_arithmetic = matches!(op, Op::Fadd | Op::Fsub | Op::Fmul | Op::Ffma | Op::Fneg);
            for &arg in self.nir.args(user) {
                let used = &mut values[arg];
                used.uses += 1;
                used.arithmetic_uses += u32::from(is_arithmetic);
                used.feeds_phi |= op == Op::Phi;
                used.read_components |= read_components;
            }
        }
        for construct in self.nir.constructs.iter() {
            if let ConstructKind::If { condition, .. } = construct.kind {
                values[condition].uses += 1;
            }
        }
    }

    pub fn selected(&self, value: Value) -> &Selected {
        &self.state.values[value]
    }

    pub fn define(&mut self, value: Value, operand: Operand) {
        let selected = &mut self.state.values[value];
        selected.operand = operand;
        selected.stretch = self.stretch;
    }

    /// See [`Selected::is_clean`].
    pub fn note_clean(&mut self, value: Value) {
        self.state.values[value].is_clean = true;
    }

    /// See [`Selected::is_fused`].
    pub fn note_fused(&mut self, value: Value) {
        self.state.values[value].is_fused = true;
    }

    /// See [`Selected::skipped_components`].
    pub fn note_skipped(&mut self, value: Value, components: u8) {
        self.state.values[value].skipped_components = components;
    }

    /// Where a component stands among those that the vector's operand holds.
    pub fn position_of(&self, vector: Value, component: u8) -> u8 {
        let earlier = !u8::MAX.unbounded_shl(component.into());
        component - (self.selected(vector).skipped_components & earlier).count_ones() as u8
    }

    /// The first `N` NIR operands of an instruction.
    pub fn args<const N: usize>(&self, value: Value) -> [Value; N] {
        std::array::from_fn(|index| self.nir.args(value)[index])
    }

    /// What the first `N` NIR operands of an instruction have become.
    pub fn sources<const N: usize>(&mut self, value: Value) -> [Operand; N] {
        self.args(value).map(|arg| self.operand(arg))
    }

    /// What a value has become. Constants belong to no block, so they are made here, at each use.
    /// An undefined value is 0, and a boolean constant is a flag.
    pub fn operand(&mut self, value: Value) -> Operand {
        if !self.nir.is_floating(value) {
            return self.selected(value).operand;
        }
        let bits = self.nir.constant(value).unwrap_or(0);
        match self.nir[value].ty.bits {
            // Any bits may lie above a narrow value. Its sign keeps -1 to -16 inline constants.
            8 => Operand::constant(bits as i8 as u32),
            16 => Operand::constant(bits as i16 as u32),
            // A literal has 32 bits, so a constant that needs more is built in a pair of SGPRs.
            64 => Operand::wide_constant(bits).unwrap_or_else(|| {
                let low = Operand::constant(bits as u32);
                let high = Operand::constant((bits >> 32) as u32);
                self.collect(&[low, high])
            }),
            _ => Operand::constant(bits as u32),
        }
    }

    /// One component of a vector of dwords, unless it is undefined.
    pub fn defined_component(&mut self, vector: Value, index: u8) -> Option<Operand> {
        let scalar = match self.nir[vector].op {
            Op::Vec => self.nir.args(vector)[usize::from(index)],
            _ => vector,
        };
        (self.nir[scalar].op != Op::Undef).then(|| self.component(vector, index, 32))
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.uniformity.is_divergent(value)
    }

    pub fn is_in_vgprs(&self, value: Value) -> bool {
        self.selected(value).operand.is_vector()
    }

    /// Whether a boolean has the form of a lane mask. Even a uniform one has, if the vector unit
    /// made it.
    pub fn is_mask(&self, value: Value) -> bool {
        self.selected(value).operand.file() == Some(File::Mask)
    }

    /// Whether the value was made in this block, and under the exec mask that holds now.
    pub fn is_local(&self, value: Value) -> bool {
        self.selected(value).stretch == self.stretch
    }

    /// Whether a lane mask is 0 in every lane that is inactive now.
    pub fn is_within_exec(&self, mask: Value) -> bool {
        self.is_local(mask) && self.selected(mask).is_clean
    }

    /// Whether fusing a value into its user makes its own instruction needless. It must also be of
    /// this block, or fusing could move work into a loop and keep its operands alive for long.
    pub fn is_fusible(&self, value: Value) -> bool {
        let selected = self.selected(value);
        selected.uses == 1 && !selected.is_fused && self.is_local(value)
    }

    /// The operands of a value, if it has this op and is fusible.
    pub fn only_use_of(&self, value: Value, op: Op) -> Option<&'a [Value]> {
        (self.nir[value].op == op && self.is_fusible(value)).then(|| self.nir.args(value))
    }
}

/// Lets a rule give up with `?` when one of its conditions does not hold.
#[inline]
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
