//! What each NIR value has become, and how rules look at the instructions behind their operands.

use crate::Selection;
use shc_machine::{Class, Operand, Pseudo};
use shc_nir::{BlockId, ConstructKind, Op, Type, Value};

#[derive(Clone, Copy)]
pub struct Selected {
    pub operand: Operand,
    pub uses: u32,
    /// Those by a sum or a product of floats.
    pub arithmetic_uses: u32,
    pub feeds_phi: bool,
    block: BlockId,
    /// The bits that could be garbage are 0: those above a narrow value, or in a lane mask those of the lanes that
    /// were inactive in its block.
    pub is_clean: bool,
    /// It has swallowed an operand's instruction, so swallowing it in turn would save nothing.
    pub is_fused: bool,
}

pub fn dwords(ty: Type) -> u8 {
    ty.total_bits().div_ceil(32) as u8
}

impl<'a> Selection<'a> {
    pub fn count_uses(&mut self) {
        let unselected = Selected {
            operand: Operand::OFF,
            uses: 0,
            arithmetic_uses: 0,
            feeds_phi: false,
            block: BlockId(u32::MAX),
            is_clean: false,
            is_fused: false,
        };
        self.state.values.refill(self.nir.insts.len(), unselected);
        for user in self.nir.values() {
            let is_arithmetic = matches!(
                self.nir[user].op,
                Op::Fadd | Op::Fsub | Op::Fmul | Op::Ffma | Op::Fneg
            );
            for &operand in self.nir.args(user) {
                self.state.values[operand].uses += 1;
                self.state.values[operand].feeds_phi |= self.nir[user].op == Op::Phi;
                self.state.values[operand].arithmetic_uses += u32::from(is_arithmetic);
            }
        }
        for construct in self.nir.constructs.iter() {
            if let ConstructKind::If { condition, .. } = construct.kind {
                self.state.values[condition].uses += 1;
            }
        }
    }

    pub fn define(&mut self, value: Value, operand: Operand) {
        (
            self.state.values[value].operand,
            self.state.values[value].block,
        ) = (operand, self.nir_block);
    }

    pub fn clean(&mut self, value: Value, operand: Operand) -> Option<Operand> {
        self.state.values[value].is_clean = true;
        Some(operand)
    }

    pub fn args<const N: usize>(&self, value: Value) -> [Value; N] {
        std::array::from_fn(|index| self.nir.args(value)[index])
    }

    pub fn operands<const N: usize>(&mut self, value: Value) -> [Operand; N] {
        self.args(value).map(|arg| self.get(arg))
    }

    /// A boolean constant is 0 or 1. A narrow one is sign-extended, which keeps small negative numbers inline.
    /// An undefined value is 0.
    pub fn get(&mut self, value: Value) -> Operand {
        if !self.nir.is_floating(value) {
            return self.state.values[value].operand;
        }
        let bits = self.nir.constant(value).unwrap_or(0);
        match self.nir[value].ty.bits {
            8 => Operand::constant(bits as i8 as u32),
            16 => Operand::constant(bits as i16 as u32),
            64 => Operand::wide_constant(bits).unwrap_or_else(|| {
                self.collect(&[bits, bits >> 32].map(|half| Operand::constant(half as u32)))
            }),
            _ => Operand::constant(bits as u32),
        }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.uniformity.is_divergent(value)
    }

    /// Whether the value was made under the exec mask that holds now.
    pub fn is_local(&self, value: Value) -> bool {
        self.state.values[value].block == self.nir_block
    }

    /// The operands of a value that its user may swallow: it has this op, is nearby, and nothing else needs it.
    pub fn only_use_of(&self, value: Value, op: Op) -> Option<&'a [Value]> {
        let Selected { uses, is_fused, .. } = self.state.values[value];
        (self.nir[value].op == op && uses == 1 && !is_fused && self.is_local(value))
            .then(|| self.nir.args(value))
    }

    /// A tuple of these parts, in VGPRs if any of them is.
    pub fn collect(&mut self, parts: &[Operand]) -> Operand {
        let dwords = parts.iter().map(|part| part.dwords()).sum();
        let is_vector = parts.iter().any(|part| part.is_vector());
        self.collect_as(
            if is_vector {
                Class::vector(dwords)
            } else {
                Class::scalar(dwords)
            },
            parts,
        )
    }

    pub fn collect_as(&mut self, class: Class, parts: &[Operand]) -> Operand {
        // Parts that lie in order in one tuple are that part of it, if it is aligned as the class must be.
        let (first, size) = (parts[0].first(), class.dwords());
        if let Some(temp) = parts[0]
            .temp()
            .filter(|_| parts[0].file() == Some(class.file))
            && let tuple = self.program.operand(temp)
            && parts.len() == size.into()
            && first + size <= tuple.dwords()
            && first.is_multiple_of(class.alignment(self.config))
            && (first..)
                .zip(parts)
                .all(|(index, &part)| part == tuple.dword(index))
        {
            return tuple.part(first, size);
        }
        let tuple = self.program.new_temp(class);
        if size > 4 && tuple.is_vector() {
            self.push(Pseudo::CreateVector, &[tuple], &self.in_whole_tuples(parts));
        } else {
            self.push(Pseudo::CreateVector, &[tuple], parts);
        }
        tuple
    }

    /// The parts, with each run that makes up a smaller tuple as that tuple, which can then be loaded in its place.
    fn in_whole_tuples(&self, mut parts: &[Operand]) -> arrayvec::ArrayVec<Operand, 32> {
        let mut joined = arrayvec::ArrayVec::new();
        while let Some(&first) = parts.first() {
            let is_run = |tuple: &Operand| {
                (0..tuple.dwords()).all(|at| parts.get(usize::from(at)) == Some(&tuple.dword(at)))
            };
            let run = first
                .temp()
                .map(|temp| self.program.operand(temp))
                .filter(is_run);
            joined.push(run.unwrap_or(first));
            parts = &parts[run.map_or(1, |tuple| tuple.dwords().into())..];
        }
        joined
    }

    /// One dword of an operand, from where it was before it was collected.
    pub fn dword(&self, operand: Operand, index: u8) -> Operand {
        self.part(operand, index, 1)
    }

    pub fn part(&self, operand: Operand, first: u8, dwords: u8) -> Operand {
        let maker = operand
            .temp()
            .filter(|_| operand.dwords() > dwords)
            .and_then(|temp| self.state.definitions.get(temp.0 as usize));
        if let Some(&inst) = maker.filter(|&&inst| {
            self.program.op(inst) == Pseudo::CreateVector && self.program.defs(inst)[0] == operand
        }) {
            let mut skipped = 0;
            for source in self.program.srcs(inst) {
                if first >= skipped && first + dwords <= skipped + source.dwords() {
                    return source.part(first - skipped, dwords);
                }
                skipped += source.dwords();
            }
        }
        operand.part(first, dwords)
    }

    pub fn halves(&self, operand: Operand) -> [Operand; 2] {
        [0, 1].map(|half| self.dword(operand, half))
    }
}
