//! Vector ALU instructions, and the scalar ones on floats.
//!
//! Decoding turns an instruction into one or two passes. A pass fetches its sources for the whole
//! wave, applies one function to every lane and has one destination. Packed ops, carries, swaps and
//! VOPD are two passes, both of which read before either writes.
//!
//! Most passes have a loop over all lanes, which `direct` runs. The others, and the lanes that a
//! loop leaves undecided, take the long way, one lane at a time.

mod direct;
mod dpp;
mod float_loops;
mod floating;
mod integer;
mod operands;
mod plan;
mod quick;
mod series;

use arrayvec::ArrayVec;
use shc_isa::{Operand, Reg};

use crate::fault::FaultKind;
use crate::parameters::Coefficients;
use crate::registers::{Lanes, Registers, lanes_of, low_bits};
use crate::rows::{blend, mask_where, vectorised, width_of};
use direct::Direct;
pub use dpp::Shuffle;
use floating::FloatFunction;
use operands::{Field, Number, Source};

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
    /// The same for a result.
    flushed_result_bits: u32,
}

/// Computes every lane, active or not, in a loop that vectorises. Returns false if it left a NaN to
/// be decided.
type LaneLoop = fn(&Inputs, &mut [u32]) -> bool;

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
    result: Number,
    destination: Destination,
}

pub struct Alu {
    passes: Vec<Pass>,
    /// The short way through each.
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
    /// Sources that are halves, as f32s.
    widened: [Lanes; 3],
    results: [Column; 2],
    /// What the interpolation that runs next has read from the LDS.
    pub coefficients: Coefficients,
    inexact_transcendentals: bool,
}

impl Workspace {
    pub fn new(inexact_transcendentals: bool) -> Self {
        Self {
            sources: [[[0; 64]; 2]; MAX_SOURCES],
            widened: [[0; 64]; 3],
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

impl Alu {
    #[inline]
    pub fn shuffle(&self) -> Option<&Shuffle> {
        self.shuffle.as_deref()
    }

    /// It is meant to be inlined into [`vectorised`] code.
    #[inline(always)]
    pub fn run(
        &self,
        registers: &mut Registers,
        workspace: &mut Workspace,
    ) -> Result<(), FaultKind> {
        let exec = if self.is_scalar { 1 } else { registers.exec() };
        match width_of(exec) {
            32 => self.run_on::<32>(exec, registers, workspace),
            _ => self.run_on::<64>(exec, registers, workspace),
        }
    }

    #[inline(always)]
    fn run_on<const WIDTH: usize>(
        &self,
        exec: u64,
        registers: &mut Registers,
        workspace: &mut Workspace,
    ) -> Result<(), FaultKind> {
        let shuffle = self.shuffle();
        let extent = Extent {
            exec,
            written: shuffle.map_or(exec, |shuffle| shuffle.written(exec)),
            width: WIDTH,
            shuffle,
            coefficients: &workspace.coefficients,
        };
        let inexact = workspace.inexact_transcendentals;
        for (index, direct) in self.direct.iter().enumerate() {
            let pass = &self.passes[index];
            let result = &mut workspace.results[index];
            let room = &mut workspace.sources;
            let mut inputs = direct.inputs::<WIDTH>(pass, registers, &extent, room);
            let words = &mut result[0][..WIDTH];
            let undecided = direct.run(
                &mut inputs,
                registers.mode,
                inexact,
                &mut workspace.widened,
                words,
            );
            if undecided & extent.written != 0 {
                let written = undecided & extent.written;
                pass.compute(
                    registers,
                    &Extent { written, ..extent },
                    room,
                    inexact,
                    result,
                );
            }
        }
        for (index, direct) in self.direct.iter().enumerate() {
            let result = &workspace.results[index];
            match direct.vgpr {
                Some(number) => {
                    let row = registers.vector_mut(Reg::vgpr(number.into()));
                    if extent.written == low_bits(WIDTH as u32) {
                        row[..WIDTH].copy_from_slice(&result[0][..WIDTH]);
                    } else {
                        blend(row, &result[0][..WIDTH], extent.written, |_, new| new);
                    }
                }
                None => self.passes[index]
                    .destination
                    .write(registers, &extent, result)?,
            }
        }
        Ok(())
    }
}

impl Pass {
    fn new(function: Function, sources: Sources, result: Number, destination: Destination) -> Self {
        Self {
            function,
            sources,
            result,
            destination,
        }
    }

    /// The long way, for the lanes that `extent` writes.
    #[inline(never)]
    fn compute(
        &self,
        registers: &Registers,
        extent: &Extent,
        room: &mut [Column],
        inexact: bool,
        result: &mut Column,
    ) {
        let mut fetched = [[&ZEROS; 2]; MAX_SOURCES];
        for ((source, room), column) in self.sources.iter().zip(room).zip(&mut fetched) {
            *column = source.fetch(registers, extent, room);
        }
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
            Function::Words(_) => unreachable!("a loop over integers decides every lane"),
            Function::Wrapping(function) => {
                fill(result, extent.written, |lane| exact(function, lane) as u64)
            }
            Function::Saturating(function) => {
                fill(result, extent.written, |lane| {
                    self.result.saturate(exact(function, lane))
                });
            }
            Function::Float(function) => {
                let evaluator =
                    function.evaluator(&self.sources, self.result, registers.mode, inexact);
                fill(result, extent.written, |lane| {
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

impl Destination {
    #[inline(never)]
    fn write(
        &self,
        registers: &mut Registers,
        extent: &Extent,
        result: &Column,
    ) -> Result<(), FaultKind> {
        vectorised(
            #[inline(always)]
            || self.write_lanes(registers, extent, result),
        )
    }

    #[inline(always)]
    fn write_lanes(
        self,
        registers: &mut Registers,
        extent: &Extent,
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
