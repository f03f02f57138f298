//! The short way through the commonest instructions: whole VGPRs or uniform values in, and one VGPR
//! out.

use shc_isa::{Operand, Reg};

use super::floating::FloatFunction;
use super::operands::{Field, Origin, Source};
use super::{Destination, Function, Inputs, LaneLoop, Pass, Workspace, ZEROS, blend};
use crate::registers::{Declared, Registers, low_bits};

#[derive(Clone, Copy)]
enum Input {
    Absent,
    Vgpr(u8),
    Scalar(Reg),
    Constant(u32),
}

impl Input {
    fn of(source: &Source) -> Option<Self> {
        let is_unmodified = source.field == Field::WHOLE && source.flipped == 0;
        match source.origin {
            _ if source.number.bits() != 32 => None,
            Origin::Uniform(Operand::Const(bits)) => {
                Some(Self::Constant(source.modified(bits as u32)))
            }
            Origin::Uniform(Operand::Reg { reg, .. }) if is_unmodified => Some(Self::Scalar(reg)),
            Origin::Vector(reg) if is_unmodified && reg.is_vgpr() => {
                Some(Self::Vgpr(reg.number() as u8))
            }
            _ => None,
        }
    }
}

/// A pass, reduced to the little that it needs.
pub struct Direct {
    lane_loop: LaneLoop,
    float: Option<FloatFunction>,
    inputs: [Input; 3],
    uniform: u8,
    vgpr: u8,
}

impl Direct {
    pub(super) fn of(pass: &Pass, declared: Declared) -> Option<Self> {
        let (lane_loop, float) = match pass.function {
            Function::Words(lane_loop) => (lane_loop, None),
            Function::Float(function) if !function.clamp => (function.quick?, Some(function)),
            _ => return None,
        };
        let Destination::Dwords { reg, count: 1 } = pass.destination else {
            return None;
        };
        let input = |index| {
            pass.sources
                .get(index)
                .map_or(Some(Input::Absent), Input::of)
        };
        let inputs = [input(0)?, input(1)?, input(2)?];
        let vgpr = reg.number() as u8;
        let is_private = reg.is_vgpr() && !declared.is_shared(reg);
        is_private.then_some(Self {
            lane_loop,
            float,
            inputs,
            uniform: pass.uniform_sources,
            vgpr,
        })
    }

    /// Runs passes on the first `WIDTH` lanes. Returns false, having changed nothing, if the mode
    /// or some lane needs the long way.
    #[inline(always)]
    pub fn run<const WIDTH: usize, const PASSES: usize>(
        passes: [&Self; PASSES],
        exec: u64,
        registers: &mut Registers,
        workspace: &mut Workspace,
    ) -> bool {
        for (pass, [result, _]) in passes.into_iter().zip(&mut workspace.results) {
            let mut inputs = Inputs {
                words: [&ZEROS; 3],
                uniform: pass.uniform,
                flushed_bits: 0,
            };
            if let Some(float) = &pass.float {
                let Some(quick) =
                    float.quick_form(registers.mode, workspace.inexact_transcendentals)
                else {
                    return false;
                };
                inputs.flushed_bits = quick.1;
            }
            for ((input, [room, _]), words) in pass
                .inputs
                .iter()
                .zip(&mut workspace.sources)
                .zip(&mut inputs.words)
            {
                let value = match *input {
                    Input::Absent => continue,
                    Input::Vgpr(number) => {
                        *words = registers.vector(Reg::vgpr(number.into()));
                        continue;
                    }
                    Input::Scalar(reg) => registers.scalar(reg, 1) as u32,
                    Input::Constant(value) => value,
                };
                room[..WIDTH].fill(value);
                *words = room;
            }
            if !(pass.lane_loop)(inputs, &mut result[..WIDTH]) {
                return false;
            }
        }
        for (pass, [result, _]) in passes.into_iter().zip(&workspace.results) {
            let row = registers.vector_mut(Reg::vgpr(pass.vgpr.into()));
            if exec == low_bits(WIDTH as u32) {
                row[..WIDTH].copy_from_slice(&result[..WIDTH]);
            } else {
                blend(row, &result[..WIDTH], exec, |_, new| new);
            }
        }
        true
    }
}
