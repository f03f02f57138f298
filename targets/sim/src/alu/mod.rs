//! Vector ALU instructions, and the scalar ones on floats.
//!
//! Decoding turns an instruction into one or two passes. A pass fetches its sources for the whole
//! wave, applies one function to every lane and has one destination. Packed ops, carries, swaps and
//! VOPD are two passes, both of which read before either writes.

mod direct;
mod dpp;
mod floating;
mod integer;
mod operands;
mod plan;
mod quick;

use arrayvec::ArrayVec;
use shc_isa::{Operand, Reg};

use crate::fault::FaultKind;
use crate::float::F32;
use crate::parameters::Coefficients;
use crate::registers::{Lanes, Registers, lanes_of, low_bits};
use direct::Direct;
pub use dpp::Shuffle;
use floating::FloatFunction;
use operands::{Field, Number, Origin, Source};

/// `v_dot2_f32_f16` has the most: four halves and an addend.
const MAX_SOURCES: usize = 5;

type Sources = ArrayVec<Source, MAX_SOURCES>;

/// The first three sources of a pass.
#[derive(Clone, Copy)]
struct Inputs<'a> {
    words: [&'a Lanes; 3],
    /// A bit for each that is known to be the same in all lanes.
    uniform: u8,
    /// The bits to clear in an f32 denormal: none if denormals are kept.
    flushed_bits: u32,
}

/// Computes every lane, active or not, in a loop that vectorises. Returns false if it left a NaN to
/// be decided.
type LaneLoop = fn(Inputs, &mut [u32]) -> bool;

/// On numbers of any width, extended as the op's signedness says.
type ExactFunction = fn(i128, i128, i128) -> i128;

#[derive(Clone, Copy)]
enum Function {
    Words(LaneLoop),
    Wrapping(ExactFunction),
    Saturating(ExactFunction),
    Float(FloatFunction),
}

#[derive(Clone, Copy)]
enum Destination {
    /// `kept` are the old bits that survive.
    Part {
        reg: Reg,
        field: Field,
        kept: u32,
    },
    Dwords {
        reg: Reg,
        count: u8,
    },
    /// A bit for each lane whose result is not zero.
    Mask {
        reg: Reg,
        is_new_exec: bool,
    },
    Scalar {
        operand: Operand,
        field: Field,
        kept: u32,
    },
    Scc,
}

#[derive(Clone)]
struct Pass {
    function: Function,
    sources: Sources,
    /// As `Inputs::uniform`.
    uniform_sources: u8,
    result: Number,
    destination: Destination,
}

pub struct Alu {
    passes: Vec<Pass>,
    /// The same passes, if all have a short way.
    direct: ArrayVec<Direct, 2>,
    shuffle: Option<Box<Shuffle>>,
    /// It computes one value, whatever exec holds.
    is_scalar: bool,
}

/// The low and the high dwords of a value in each lane.
type Column = [Lanes; 2];

/// Room for what an instruction fetches and computes.
#[repr(C, align(64))]
pub struct Workspace {
    sources: [Column; MAX_SOURCES],
    results: [Column; 2],
    /// What the interpolation that runs next has read from the LDS.
    pub coefficients: Coefficients,
    inexact_transcendentals: bool,
}

impl Workspace {
    pub fn new(inexact_transcendentals: bool) -> Self {
        Self {
            sources: [[[0; 64]; 2]; MAX_SOURCES],
            results: [[[0; 64]; 2]; 2],
            coefficients: Coefficients::default(),
            inexact_transcendentals,
        }
    }
}

/// The lanes of one execution.
#[derive(Clone, Copy)]
struct Extent<'a> {
    exec: u64,
    /// The lanes that get a result.
    written: u64,
    /// Loops over all lanes stop here.
    width: usize,
    shuffle: Option<&'a Shuffle>,
    coefficients: &'a Coefficients,
}

static ZEROS: Lanes = [0; 64];

/// Testing a mask against these vectorises, where shifting it by the lane does not.
const LANE_BITS: [u32; 32] = {
    let mut bits = [0; 32];
    let mut lane = 0;
    while lane < 32 {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

impl Alu {
    pub fn shuffle(&self) -> Option<&Shuffle> {
        self.shuffle.as_deref()
    }

    #[inline(always)]
    pub fn run(
        &self,
        registers: &mut Registers,
        workspace: &mut Workspace,
    ) -> Result<(), FaultKind> {
        let exec = registers.exec();
        let is_done = match (&self.direct[..], exec >> 32) {
            ([only], 0) => Direct::run::<32, 1>([only], exec, registers, workspace),
            ([only], _) => Direct::run::<64, 1>([only], exec, registers, workspace),
            ([first, second], 0) => {
                Direct::run::<32, 2>([first, second], exec, registers, workspace)
            }
            _ => false,
        };
        if is_done {
            Ok(())
        } else {
            self.run_in_full(registers, workspace)
        }
    }

    #[inline(never)]
    pub fn run_in_full(
        &self,
        registers: &mut Registers,
        workspace: &mut Workspace,
    ) -> Result<(), FaultKind> {
        let exec = if self.is_scalar { 1 } else { registers.exec() };
        let width = match exec {
            _ if self.is_scalar => 1,
            0..0x1_0000_0000 => 32,
            _ => 64,
        };
        let shuffle = self.shuffle();
        let extent = Extent {
            exec,
            written: shuffle.map_or(exec, |shuffle| shuffle.written(exec)),
            width,
            shuffle,
            coefficients: &workspace.coefficients,
        };
        for (pass, result) in self.passes.iter().zip(&mut workspace.results) {
            pass.compute(
                registers,
                extent,
                &mut workspace.sources,
                workspace.inexact_transcendentals,
                result,
            );
        }
        let mut finished = self.passes.iter().zip(&workspace.results);
        finished.try_for_each(|(pass, result)| pass.destination.write(registers, extent, result))
    }
}

impl Pass {
    fn new(function: Function, sources: Sources, result: Number, destination: Destination) -> Self {
        let is_uniform = |source: &Source| u8::from(matches!(source.origin, Origin::Uniform(_)));
        let uniform_sources = sources
            .iter()
            .rev()
            .fold(0, |mask, source| mask << 1 | is_uniform(source));
        Self {
            function,
            sources,
            uniform_sources,
            result,
            destination,
        }
    }

    fn compute(
        &self,
        registers: &Registers,
        extent: Extent,
        room: &mut [Column],
        inexact: bool,
        result: &mut Column,
    ) {
        let mut fetched = [[&ZEROS; 2]; MAX_SOURCES];
        for ((source, room), column) in self.sources.iter().zip(room).zip(&mut fetched) {
            *column = source.fetch(registers, extent, room);
        }
        let words = [fetched[0][0], fetched[1][0], fetched[2][0]];
        let inputs = |flushed_bits| Inputs {
            words,
            uniform: self.uniform_sources,
            flushed_bits,
        };
        let bits = |index: usize, lane: usize| fetched[index].map(|dword| u64::from(dword[lane]));
        let bits = |index, lane| bits(index, lane)[0] | bits(index, lane)[1] << 32;
        let exact = |function: ExactFunction, lane| {
            let value = |index| {
                self.sources
                    .get(index)
                    .map_or(0, |it: &Source| it.number.integer(bits(index, lane)))
            };
            function(value(0), value(1), value(2))
        };
        match self.function {
            Function::Words(lane_loop) => _ = lane_loop(inputs(0), &mut result[0][..extent.width]),
            Function::Wrapping(function) => {
                fill(result, extent.written, |lane| exact(function, lane) as u64)
            }
            Function::Saturating(function) => {
                fill(result, extent.written, |lane| {
                    self.result.saturate(exact(function, lane))
                });
            }
            Function::Float(function) => {
                let mut undecided = extent.written;
                if let Some((lane_loop, flushed_bits)) =
                    function.quick_form(registers.mode, inexact)
                    && (!function.clamp || self.result == Number::Float(F32))
                {
                    let words = &mut result[0][..extent.width];
                    let is_decided = lane_loop(inputs(flushed_bits), words);
                    if function.clamp {
                        quick::clamp(words);
                    }
                    if is_decided {
                        return;
                    }
                    undecided &= mask_where(words, |word| f32::from_bits(word).is_nan());
                }
                let evaluator =
                    function.evaluator(&self.sources, self.result, registers.mode, inexact);
                fill(result, undecided, |lane| {
                    evaluator.evaluate(|index| bits(index, lane))
                });
            }
        }
    }
}

fn fill(result: &mut Column, lanes: u64, value: impl Fn(usize) -> u64) {
    for lane in lanes_of(lanes) {
        let value = value(lane);
        result[0][lane] = value as u32;
        result[1][lane] = (value >> 32) as u32;
    }
}

fn mask_where(words: &[u32], test: impl Fn(u32) -> bool) -> u64 {
    let half = |words: &[u32]| {
        words.iter().zip(LANE_BITS).fold(0, |mask, (&word, bit)| {
            mask | if test(word) { bit } else { 0 }
        })
    };
    words
        .chunks(32)
        .rev()
        .fold(0, |mask, words| mask << 32 | u64::from(half(words)))
}

/// Sets each of `lanes` in `row` to `merge(old, new)`.
#[inline(never)]
fn blend(row: &mut Lanes, new: &[u32], lanes: u64, merge: impl Fn(u32, u32) -> u32) {
    if lanes == low_bits(new.len() as u32) {
        return row
            .iter_mut()
            .zip(new)
            .for_each(|(old, &new)| *old = merge(*old, new));
    }
    for ((row, new), mask) in row
        .chunks_mut(32)
        .zip(new.chunks(32))
        .zip([lanes as u32, (lanes >> 32) as u32])
    {
        for ((old, &new), bit) in row.iter_mut().zip(new).zip(LANE_BITS) {
            let taken = if mask & bit != 0 { u32::MAX } else { 0 };
            *old ^= (*old ^ merge(*old, new)) & taken;
        }
    }
}

impl Destination {
    fn write(
        self,
        registers: &mut Registers,
        extent: Extent,
        result: &Column,
    ) -> Result<(), FaultKind> {
        let low = &result[0][..extent.width];
        match self {
            Self::Dwords { reg, count } => {
                for (index, dword) in (0..count.into()).zip(result) {
                    blend(
                        registers.vector_mut(reg.offset(index)),
                        &dword[..extent.width],
                        extent.written,
                        |_, new| new,
                    );
                    registers.share(reg.offset(index), extent.written)?;
                }
            }
            Self::Part { reg, field, kept } => {
                blend(
                    registers.vector_mut(reg),
                    low,
                    extent.written,
                    |old, new| old & kept | field.apply(new),
                );
                registers.share(reg, extent.written)?;
            }
            Self::Mask { reg, is_new_exec } => {
                let mask = mask_where(low, |word| word != 0) & extent.written;
                registers.set_mask(reg, mask);
                if is_new_exec {
                    registers.set_mask(Reg::EXEC, mask);
                }
            }
            Self::Scalar {
                operand,
                field,
                kept,
            } => {
                registers.set_uniform(
                    operand,
                    (registers.uniform(operand) as u32 & kept | field.apply(low[0])).into(),
                );
            }
            Self::Scc => registers.set_scc(low[0] != 0),
        }
        Ok(())
    }
}
