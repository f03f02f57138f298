//! WMMA and MFMA: `D = A * B + C`, on matrices that are spread over the lanes of a wave.
//!
//! These instructions work on every lane, whatever exec holds. The order of a chip's float sums is
//! not published, so a sum is formed in an `f64`, which is exact for integers, and rounded once to
//! nearest.

use shc_isa::{Config, Flags, Generation, Inst, Op, Operand, Reg, Timing, Type};

use crate::fault::FaultKind;
use crate::float::{F16, F32, Format, Rounding, settle_nan};
use crate::registers::{Registers, low_bits, register_name};

const BF16: Format = Format {
    exponent_bits: 8,
    fraction_bits: 7,
};
/// The most elements in a factor, and in a row of the result.
const MAX_FACTOR: usize = 512;
const MAX_SIDE: usize = 32;

#[derive(Clone, Copy)]
enum Element {
    Float(Format),
    Integer { bits: usize, signed: bool },
}

impl Element {
    fn of(ty: Type, integer: Self) -> Self {
        match ty {
            Type::F32 => Self::Float(F32),
            Type::PackedF16 => Self::Float(F16),
            Type::PackedBf16 => Self::Float(BF16),
            _ => integer,
        }
    }

    fn bits(self) -> usize {
        match self {
            Self::Float(format) => 1 + (format.exponent_bits + format.fraction_bits) as usize,
            Self::Integer { bits, .. } => bits,
        }
    }

    /// Of the low bits of a dword.
    #[inline]
    fn value(self, dword: u32, flushes: bool) -> f64 {
        let unused = 32 - self.bits();
        let bits = dword << unused >> unused;
        match self {
            Self::Float(format) => format.widen(if flushes {
                format.flush(bits.into())
            } else {
                bits.into()
            }),
            Self::Integer { signed: true, .. } => ((dword << unused) as i32 >> unused).into(),
            Self::Integer { .. } => bits.into(),
        }
    }
}

/// Where an element lies: its lane, and its first bit in that lane's part of the tuple.
#[derive(Clone, Copy)]
struct Place {
    lane: u8,
    bit: u16,
}

impl Place {
    fn new(lane: usize, bit: usize) -> Self {
        Self {
            lane: lane as u8,
            bit: bit as u16,
        }
    }

    #[inline]
    fn read(self, registers: &Registers, first: Reg) -> u32 {
        registers.vector(first.offset(u32::from(self.bit / 32)))[usize::from(self.lane)]
            >> (self.bit % 32)
    }
}

/// An instruction multiplies `blocks` pairs of matrices, of `side` by `depth` and of `depth` by
/// `side`.
#[derive(Clone, Copy)]
struct Shape {
    side: usize,
    depth: usize,
    blocks: usize,
}

impl Shape {
    fn of(op: Op, factor_bits: usize) -> Self {
        let info = op.info();
        if info.is(Flags::WMMA) {
            return Self {
                side: 16,
                depth: 16,
                blocks: 1,
            };
        }
        // The operands of an MFMA fill their registers in all 64 lanes.
        let (side, blocks) = match info.defs[0].dwords {
            _ if op == Op::v_mfma_f32_4x4x4_16b_f16 => (4, 16),
            4 => (16, 1),
            _ => (32, 1),
        };
        Self {
            side,
            depth: 64 * 32 * usize::from(info.srcs[0].dwords) / (factor_bits * side * blocks),
            blocks,
        }
    }

    /// Of `A[i][k]` and of `B[k][i]`, where `i` goes on counting through the blocks.
    fn factor_place(self, config: Config, bits: usize, i: usize, k: usize) -> Place {
        let (lane_group, index) = match (config.target.generation(), config.wave_size, bits) {
            (Generation::Gfx11, ..) => (0, k),
            (Generation::Gfx12, 32, 16) => (k / 4 % 2, 4 * (k / 8) + k % 4),
            (Generation::Gfx12, 64, 8) => (2 * (k / 4 % 2) + k / 8, k % 4),
            (Generation::Gfx12, 64, 16) => (k / 4, k % 4),
            (Generation::Gfx12, ..) => (k / 8, k % 8),
            _ => {
                let in_lane = self.depth * self.side * self.blocks / 64;
                (k / in_lane, k % in_lane)
            }
        };
        Place::new(lane_group * self.side * self.blocks + i, index * bits)
    }

    /// Of `C[i][j]` and of `D[i][j]`, where `j` goes on counting through the blocks.
    fn sum_place(self, config: Config, bits: usize, i: usize, j: usize) -> Place {
        let columns = self.side * self.blocks;
        let groups = config.wave_size as usize / columns;
        let (lane_group, bit) = match (config.target.generation(), config.wave_size) {
            (Generation::Gfx11, _) => (i % groups, i / groups * 32),
            (Generation::Gfx12, 32) => (i / 8, i % 8 * bits),
            (Generation::Gfx12, _) => (2 * (i / 4 % 2) + i / 8, i % 4 * bits),
            _ => (i / 4 % groups, (4 * (i / 4 / groups) + i % 4) * bits),
        };
        Place::new(lane_group * columns + j, bit)
    }
}

pub struct Matrix {
    shape: Shape,
    /// Of A, of B, and of C and D.
    elements: [Element; 3],
    /// By `k`, then as `Shape::factor_place` counts.
    factor_places: Vec<Place>,
    /// By row, then as `Shape::sum_place` counts.
    sum_places: Vec<Place>,
    /// The program must repeat the factors in every 16 lanes.
    has_copies: bool,
}

impl Matrix {
    /// Nothing for an MFMA that broadcasts its factors, with `cbsz`, `abid` or `blgp`.
    pub fn new(inst: &Inst, config: Config) -> Option<Box<Self>> {
        let info = inst.op.info();
        if inst.mods.imm != 0 {
            return None;
        }
        let factor = |index: usize| {
            let signed = info.is(Flags::MFMA) || inst.mods.neg >> index & 1 != 0;
            let bits = if info.timing == Timing::Wmma4 { 4 } else { 8 };
            Element::of(info.srcs[index].ty, Element::Integer { bits, signed })
        };
        let sum = Element::of(
            info.defs[0].ty,
            Element::Integer {
                bits: 32,
                signed: true,
            },
        );
        let shape = Shape::of(inst.op, factor(0).bits());
        let is_gfx11 = config.target.generation() == Generation::Gfx11;
        let grid = |rows| {
            (0..rows)
                .flat_map(|row| (0..shape.side * shape.blocks).map(move |column| (row, column)))
        };
        let half = if is_gfx11 && sum.bits() == 16 && inst.mods.op_sel & 4 != 0 {
            16
        } else {
            0
        };
        let sum_places = grid(shape.side).map(|(i, j)| shape.sum_place(config, sum.bits(), i, j));
        Some(Box::new(Self {
            shape,
            elements: [factor(0), factor(1), sum],
            factor_places: grid(shape.depth)
                .map(|(k, i)| shape.factor_place(config, factor(0).bits(), i, k))
                .collect(),
            sum_places: sum_places
                .map(|place| Place {
                    bit: place.bit + half,
                    ..place
                })
                .collect(),
            has_copies: is_gfx11,
        }))
    }

    pub fn run(&self, inst: &Inst, registers: &mut Registers) -> Result<(), FaultKind> {
        let Shape {
            side,
            depth,
            blocks,
        } = self.shape;
        // Only products of f32s heed the denormal mode.
        let heeds_mode = self.elements[0].bits() == 32;
        let flushes_inputs = heeds_mode && !registers.mode.keeps_input_denormals(F32);
        let flushes_results = heeds_mode && !registers.mode.keeps_output_denormals(F32);
        let a = self.factor(inst, 0, registers, flushes_inputs)?;
        let b = self.factor(inst, 1, registers, flushes_inputs)?;

        let mut sums = [0.0; MAX_SIDE * MAX_SIDE];
        for (sum, &place) in sums.iter_mut().zip(&self.sum_places) {
            *sum = self.addend(inst, place, registers, flushes_inputs);
        }
        let columns = side * blocks;
        for (i, first) in (0..side).flat_map(|i| (0..blocks).map(move |block| (i, block * side))) {
            let row = &mut sums[i * columns + first..][..side];
            for at in (0..depth).map(|k| k * columns + first) {
                let left = a[at + i];
                row.iter_mut()
                    .zip(&b[at..])
                    .for_each(|(sum, right)| *sum += left * right);
            }
        }

        let Some(result) = inst.defs[0].as_reg() else {
            return Ok(());
        };
        let mask = low_bits(self.elements[2].bits() as u32) as u32;
        for (&sum, &Place { lane, bit }) in sums.iter().zip(&self.sum_places) {
            let bits = match self.elements[2] {
                Element::Float(format) => {
                    let rounded = format.narrow(settle_nan(sum, &[]), Rounding::NearestEven);
                    (if flushes_results {
                        format.flush(rounded)
                    } else {
                        rounded
                    }) as u32
                }
                Element::Integer { .. } if inst.mods.clamp => sum as i32 as u32,
                Element::Integer { .. } => sum as i64 as u32,
            };
            let dword =
                &mut registers.vector_mut(result.offset(u32::from(bit / 32)))[usize::from(lane)];
            *dword = *dword & !(mask << (bit % 32)) | bits << (bit % 32);
        }
        Ok(())
    }

    /// A float factor's `neg_lo` and `neg_hi` negate the low and the high half of each of its
    /// registers.
    fn factor(
        &self,
        inst: &Inst,
        index: usize,
        registers: &Registers,
        flushes: bool,
    ) -> Result<[f64; MAX_FACTOR], FaultKind> {
        let Operand::Reg { reg: first, dwords } = inst.srcs[index] else {
            return Err(FaultKind::Unsupported("a constant as a factor".into()));
        };
        for reg in (0..dwords.into())
            .map(|dword| first.offset(dword))
            .filter(|_| self.has_copies)
        {
            let lanes = registers.vector(reg);
            if let Some(lane) = (16..registers.wave_size)
                .find(|&lane| lanes[lane as usize] != lanes[lane as usize % 16])
            {
                return Err(FaultKind::UnequalCopies {
                    register: register_name(reg),
                    lane,
                });
            }
        }
        let element = self.elements[index];
        let mut values = [0.0; MAX_FACTOR];
        let negates = [inst.mods.neg, inst.mods.neg_hi]
            .map(|mask| mask >> index & 1 != 0 && matches!(element, Element::Float(_)));
        for (value, place) in values.iter_mut().zip(&self.factor_places) {
            let plain = element.value(place.read(registers, first), flushes);
            *value = if negates[usize::from(place.bit / 16 % 2)] {
                -plain
            } else {
                plain
            };
        }
        Ok(values)
    }

    /// A constant stands for every element. A float addend's `neg_hi` takes its magnitude, and
    /// `neg_lo` negates that.
    fn addend(&self, inst: &Inst, place: Place, registers: &Registers, flushes: bool) -> f64 {
        let bits = match inst.srcs[2] {
            Operand::Reg { reg, .. } if reg.is_vector() => place.read(registers, reg),
            constant => registers.uniform(constant) as u32,
        };
        let has = |mask: u8| mask & 4 != 0 && matches!(self.elements[2], Element::Float(_));
        let plain = self.elements[2].value(bits, flushes);
        let magnitude = if has(inst.mods.neg_hi) {
            plain.abs()
        } else {
            plain
        };
        if has(inst.mods.neg) {
            -magnitude
        } else {
            magnitude
        }
    }
}
