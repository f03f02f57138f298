//! The short way through a pass: whole rows in, one loop over all lanes, and mostly one VGPR out.
//!
//! It keeps the little that a common instruction needs in a few bytes, and reads the pass itself
//! only for a source with modifiers, or a destination of another kind.

use shc_isa::{Operand, Reg};

use super::operands::{Field, Origin, Source};
use super::quick::Quick;
use super::{Column, Destination, Extent, Function, Inputs, LaneLoop, MAX_SOURCES, Pass, ZEROS};
use crate::float::Mode;
use crate::registers::{Declared, Lanes, Registers};

#[derive(Clone, Copy)]
enum Input {
    Absent,
    Vgpr(u8),
    Scalar(Reg),
    Constant(u32),
    /// The pass's source knows.
    Other,
}

impl Input {
    fn of(source: &Source) -> Self {
        let is_unmodified = source.field == Field::WHOLE && source.flipped == 0;
        match source.origin {
            Origin::Uniform(Operand::Const(bits)) => Self::Constant(source.modified(bits as u32)),
            Origin::Uniform(Operand::Reg { reg, .. }) if is_unmodified => Self::Scalar(reg),
            Origin::Vector(reg) if is_unmodified && reg.is_vgpr() => Self::Vgpr(reg.number() as u8),
            _ => Self::Other,
        }
    }
}

enum Loop {
    None,
    Words(LaneLoop),
    Floats(Quick),
}

pub struct Direct {
    lane_loop: Loop,
    inputs: [Input; 3],
    /// As `Inputs::uniform`.
    uniform: u8,
    /// The destination, if it is all of one VGPR that is not shared.
    pub vgpr: Option<u8>,
}

impl Direct {
    pub(super) fn of(pass: &Pass, declared: Declared) -> Self {
        let lane_loop = match &pass.function {
            Function::Words(lane_loop) => Loop::Words(*lane_loop),
            Function::Float(function) => {
                Quick::of(function, &pass.sources, pass.result).map_or(Loop::None, Loop::Floats)
            }
            Function::Wrapping(_) | Function::Saturating(_) => Loop::None,
        };
        let sources = match lane_loop {
            Loop::None => &[][..],
            _ => &pass.sources,
        };
        let is_uniform = |source: &Source| u8::from(matches!(source.origin, Origin::Uniform(_)));
        Self {
            lane_loop,
            inputs: [0, 1, 2].map(|index| sources.get(index).map_or(Input::Absent, Input::of)),
            uniform: (sources.iter().rev()).fold(0, |mask, it| mask << 1 | is_uniform(it)),
            vgpr: match pass.destination {
                Destination::Dwords { reg, count: 1 }
                    if reg.is_vgpr() && !declared.is_shared(reg) =>
                {
                    Some(reg.number() as u8)
                }
                _ => None,
            },
        }
    }

    /// The first `WIDTH` lanes of the loop's sources.
    #[inline(always)]
    pub(super) fn inputs<'a, const WIDTH: usize>(
        &self,
        pass: &Pass,
        registers: &'a Registers,
        extent: &Extent,
        [[first, _], [second, _], [third, _], ..]: &'a mut [Column; MAX_SOURCES],
    ) -> Inputs<'a> {
        Inputs {
            words: [
                self.input::<WIDTH>(0, pass, registers, extent, first),
                self.input::<WIDTH>(1, pass, registers, extent, second),
                self.input::<WIDTH>(2, pass, registers, extent, third),
            ],
            uniform: self.uniform,
            flushed_bits: 0,
            flushed_result_bits: 0,
        }
    }

    #[inline(always)]
    fn input<'a, const WIDTH: usize>(
        &self,
        index: usize,
        pass: &Pass,
        registers: &'a Registers,
        extent: &Extent,
        room: &'a mut Lanes,
    ) -> &'a Lanes {
        let value = match self.inputs[index] {
            Input::Absent => return &ZEROS,
            Input::Vgpr(number) => return registers.vector(Reg::vgpr(number.into())),
            Input::Other => return pass.sources[index].dword(0, registers, extent, room),
            Input::Scalar(reg) => registers.scalar(reg, 1) as u32,
            Input::Constant(value) => value,
        };
        room[..WIDTH].copy_from_slice(&[value; WIDTH]);
        room
    }

    /// Gives the lanes that are left to the long way.
    #[inline(always)]
    pub(super) fn run<'a>(
        &self,
        inputs: &mut Inputs<'a>,
        mode: Mode,
        inexact: bool,
        room: &'a mut [Lanes; 3],
        results: &mut [u32],
    ) -> u64 {
        match &self.lane_loop {
            Loop::None => u64::MAX,
            Loop::Words(lane_loop) => {
                lane_loop(inputs, results);
                0
            }
            Loop::Floats(quick) => quick.run(inputs, mode, inexact, room, results),
        }
    }
}
