//! The short way through the commonest instructions: whole VGPRs or uniform values in, and one VGPR out.

use super::operands::{Field, Origin, Source};
use super::{Column, Destination, Function, Inputs, Pass, ZEROS, quick};
use crate::registers::{Declared, Lanes, Registers};

impl Pass {
    /// Whether `compute_directly` may be tried.
    pub(super) fn is_direct(&self, declared: Declared) -> bool {
        let is_plain = |source: &Source| match source.origin {
            _ if source.number.bits() != 32 => false,
            Origin::Vector(_) => source.field == Field::WHOLE && source.flipped == 0,
            origin => matches!(origin, Origin::Uniform(_)),
        };
        let has_loop = match self.function {
            Function::Float(function) => function.quick.is_some(),
            function => matches!(function, Function::Words(_)),
        };
        let fills_one_vgpr =
            matches!(self.destination, Destination::Dwords { reg, count: 1 } if !declared.is_shared(reg));
        has_loop && fills_one_vgpr && self.sources.iter().all(is_plain)
    }

    /// Computes the first `WIDTH` lanes. Returns false if the mode or some lane needs the long way.
    #[inline(always)]
    pub(super) fn compute_directly<const WIDTH: usize>(
        &self,
        registers: &Registers,
        room: &mut [Column],
        inexact: bool,
        result: &mut Lanes,
    ) -> bool {
        let mut inputs = Inputs { words: [&ZEROS; 3], uniform: self.uniform_sources, flushed_bits: 0 };
        for ((source, [room, _]), words) in self.sources.iter().zip(room).zip(&mut inputs.words) {
            match source.origin {
                Origin::Vector(reg) => *words = registers.vector(reg),
                Origin::Uniform(operand) => {
                    room[..WIDTH].fill(source.field.apply(registers.uniform(operand) as u32) ^ source.flipped);
                    *words = room;
                }
                _ => return false,
            }
        }
        let result = &mut result[..WIDTH];
        match &self.function {
            Function::Words(lane_loop) => {
                lane_loop(inputs, result);
                true
            }
            Function::Float(function) => {
                function.quick_form(registers.mode, inexact).is_some_and(|(lane_loop, flushed_bits)| {
                    lane_loop(Inputs { flushed_bits, ..inputs }, result);
                    !self.result.is_float() || !quick::any_nan(result)
                })
            }
            _ => false,
        }
    }
}
