//! Turns a decoded ALU instruction into passes.

use arrayvec::ArrayVec;
use shc_isa::{Coefficient, Interpolation, Sdwa, Type, Unit, Unused, Variant};
use shc_isa::{
    Compare, Condition, Config, Domain, Flags, Format, Generation, Implicit, Inst, Mods, Op,
    Operand, Reg,
};

use super::floating::{self, FloatFunction};
use super::operands::{Field, Number, Origin, Source};
use super::{
    Alu, Destination, Direct, Function, Pass, Shuffle, Sources, float_loops, integer, quick,
};
use crate::float::{F16, F32, F64};
use crate::registers::{Declared, low_bits};

impl Alu {
    /// From one instruction or a VOPD pair. Nothing, if the simulator has no meaning for it.
    pub fn new(insts: &[Inst], config: Config, declared: Declared) -> Option<Self> {
        let mut passes = Vec::with_capacity(2);
        for inst in insts {
            passes.extend(Planner::new(inst, config).passes()?);
        }
        if passes.len() > 2 {
            return None;
        }
        let is_scalar = matches!(
            passes.first(),
            Some(Pass {
                destination: Destination::Scalar { .. } | Destination::Scc,
                ..
            })
        );
        let shuffle = Shuffle::of(insts[0].mods.variant).map(Box::new);
        let direct = passes
            .iter()
            .map(|pass| Direct::of(pass, declared))
            .collect();
        Some(Self {
            passes,
            direct,
            shuffle,
            is_scalar,
        })
    }
}

struct Planner<'a> {
    inst: &'a Inst,
    mods: Mods,
    sdwa: Option<Sdwa>,
    config: Config,
    signed: bool,
    factor_bits: u32,
}

impl<'a> Planner<'a> {
    fn new(inst: &'a Inst, config: Config) -> Self {
        let mut mods = inst.mods;
        if inst.op.info().format != Format::Vop3p {
            // The other encodings take the halves of a packed source as they lie.
            mods.op_sel_hi = 0b111;
            mods.neg_hi = mods.neg;
        }
        let is_inline = inst.srcs[0]
            .as_const()
            .is_some_and(|bits| Type::PackedF16.is_inline(bits));
        let repeats_constant =
            inst.op == Op::v_pk_fmac_f16 && config.target.generation() >= Generation::Gfx11;
        if repeats_constant && is_inline && inst.forced_literals & 1 == 0 {
            // Every other packed op finds an inline constant in the low half alone.
            mods.op_sel_hi = 0b110;
        }
        let sdwa = if let Variant::Sdwa(sdwa) = mods.variant {
            Some(sdwa)
        } else {
            None
        };
        Self {
            inst,
            mods,
            sdwa,
            config,
            signed: false,
            factor_bits: 64,
        }
    }

    fn passes(mut self) -> Option<ArrayVec<Pass, 2>> {
        let op = self.inst.op;
        let info = self.inst.op.info();
        if let Some(compare) = info.compare {
            return Some([self.comparison(compare)].into_iter().collect());
        }
        let function = self.function()?;
        let result = Number::of(info.defs[0].ty, self.signed);
        let pass = |sources, result, destination| Pass::new(function, sources, result, destination);
        let only = |source| [source].into_iter().collect::<Sources>();
        let halves = [false, true];
        Some(match floating::packs_into(op) {
            Some(half) => halves
                .map(|high| pass(only(self.source(high.into())), half, self.half(high)))
                .into(),
            None if op == Op::v_pk_mov_b32 => halves
                .map(|high| {
                    pass(
                        only(self.element(high.into(), false)),
                        result,
                        self.half(high),
                    )
                })
                .into(),
            None if info.is(Flags::PACKED) => {
                let elements = |high| {
                    (0..self.source_count())
                        .map(|index| self.element(index, high))
                        .collect()
                };
                halves
                    .map(|high| pass(elements(high), result, self.half(high)))
                    .into()
            }
            None if info.is(Flags::SWAPS) => {
                let back =
                    self.destination_in(self.inst.srcs[0], result, self.mods.op_sel & 1 != 0);
                [
                    pass(only(self.source(0)), result, self.destination(result)),
                    pass(only(self.source(1)), result, back),
                ]
                .into()
            }
            None => {
                let value = pass(self.sources(function)?, result, self.destination(result));
                let flag = self.flag(&value);
                [value].into_iter().chain(flag).collect()
            }
        })
    }

    fn function(&mut self) -> Option<Function> {
        let op = self.inst.op;
        if let Some(function) = FloatFunction::of(op) {
            self.signed = floating::is_signed(op);
            return Some(Function::Float(FloatFunction {
                omod: self.mods.omod,
                clamp: self.mods.clamp,
                ..function
            }));
        }
        let meaning = integer::meaning(op, self.mods.neg)?;
        self.signed = meaning.signed;
        self.factor_bits = meaning.factor_bits;
        meaning.function(self.mods.clamp)
    }

    /// The pass for a carry or for the flag of `v_div_scale`.
    fn flag(&self, value: &Pass) -> Option<Pass> {
        let reg = self.inst.defs[1].as_reg().filter(|&reg| reg != Reg::NULL)?;
        let is_lopsided =
            FloatFunction::new(|unit, [a, b, c, ..]| unit.div_scale(a, b, c).1.into());
        let function = integer::carry(self.inst.op).unwrap_or(Function::Float(is_lopsided));
        let destination = Destination::Mask {
            reg,
            is_new_exec: false,
        };
        Some(Pass::new(
            function,
            value.sources.clone(),
            Number::WORD,
            destination,
        ))
    }

    fn comparison(&mut self, compare: Compare) -> Pass {
        self.signed = compare.domain == Domain::Signed;
        let condition = Source::word(Origin::Uniform(Operand::Const(compare.condition as u64)));
        let sources: Sources = [self.source(0), self.source(1), condition]
            .into_iter()
            .collect();
        let function = match (sources[0].number, compare.condition) {
            (Number::Float(F16), Condition::Class) => {
                Function::Wrapping(|a, set, _| set >> F16.class(a as u64) & 1)
            }
            (Number::Float(F32), Condition::Class) => {
                Function::Wrapping(|a, set, _| set >> F32.class(a as u64) & 1)
            }
            (_, Condition::Class) => Function::Wrapping(|a, set, _| set >> F64.class(a as u64) & 1),
            (Number::Float(format), _) => Function::Float(FloatFunction {
                quick: (format != F64).then_some(float_loops::COMPARE),
                ..FloatFunction::new(|_, [a, b, passes, ..]| {
                    (quick::outcome(a, b) & passes as u32).into()
                })
            }),
            (Number::Integer { bits, signed }, _) => integer::comparison(bits, signed),
        };
        let info = self.inst.op.info();
        let reg = self.inst.defs[0].as_reg().unwrap_or(Reg::NULL);
        let destination = match info.unit() {
            Unit::Salu => Destination::Scc,
            _ => Destination::Mask {
                reg,
                is_new_exec: info.writes.contains(Implicit::EXEC),
            },
        };
        Pass::new(function, sources, Number::WORD, destination)
    }

    /// The destination counts as one more source if the op accumulates into it.
    fn source_count(&self) -> usize {
        let info = self.inst.op.info();
        info.srcs.len() + usize::from(info.is(Flags::READS_DEF) && info.srcs.len() < 3)
    }

    fn sources(&self, function: Function) -> Option<Sources> {
        let op = self.inst.op;
        let info = self.inst.op.info();
        if info.is(Flags::DOT) {
            return self.dot_sources(function);
        }
        if info.format == Format::Interp {
            return Some(self.interpolation_sources());
        }
        let mut sources: Sources = (0..self.source_count())
            .map(|index| self.source(index))
            .collect();
        match op {
            Op::s_cvt_hi_f32_f16 => {
                sources[0] = Source::part(sources[0].origin, Number::Float(F16), (16, 16), false)
            }
            Op::v_mbcnt_lo_u32_b32 | Op::v_mbcnt_hi_u32_b32 => {
                sources.push(Source::word(Origin::LaneNumber))
            }
            _ if info.reads.contains(Implicit::VCC) => {
                sources.push(Source::word(Origin::MaskBit(Operand::reg(
                    Reg::VCC,
                    self.config.mask_dwords(),
                ))));
            }
            _ => {}
        }
        Some(sources)
    }

    /// Before gfx11: a coefficient, the barycentric that it multiplies, and an addend.
    fn interpolation_sources(&self) -> Sources {
        use Coefficient::{P0, P10, P20};
        let fields = Interpolation::decode(self.mods.imm);
        let origin = |coefficient| match coefficient {
            P0 => Origin::Coefficient(0),
            P10 => Origin::Coefficient(1),
            P20 => Origin::Coefficient(2),
        };
        let single = |it| Source::part(origin(it), Number::Float(F32), (0, 32), false);
        let first_bit = 16 * u32::from(fields.high);
        let half = |origin| Source::part(origin, Number::Float(F16), (first_bit, 16), false);
        let sources = match self.inst.op {
            Op::v_interp_mov_f32 => return [single(fields.coefficient)].into_iter().collect(),
            Op::v_interp_p1_f32 => [single(P10), self.source(0), single(P0)],
            Op::v_interp_p2_f32 => [single(P20), self.source(0), self.source(1)],
            Op::v_interp_p1ll_f16 => [half(origin(P10)), self.source(0), half(origin(P0))],
            Op::v_interp_p1lv_f16 => {
                let has = |bits: u8| bits & 2 != 0;
                let addend =
                    half(self.origin(1)).with_signs(has(self.mods.abs), has(self.mods.neg));
                [half(origin(P10)), self.source(0), addend]
            }
            _ => [half(origin(P20)), self.source(0), self.source(1)],
        };
        sources.into_iter().collect()
    }

    /// From gfx11 on, lanes 0, 1 and 2 of a quad hold P0, P10 and P20. This is the one that a
    /// source comes from, unless it is the lane's own.
    fn lane_in_quad(&self, index: usize) -> Option<u8> {
        let op = self.inst.op;
        let is_first_step = matches!(
            op,
            Op::v_interp_p10_f32 | Op::v_interp_p10_f16_f32 | Op::v_interp_p10_rtz_f16_f32
        );
        match index {
            _ if op.info().format != Format::Vinterp => None,
            0 if is_first_step => Some(1),
            2 if is_first_step => Some(0),
            0 => Some(2),
            _ => None,
        }
    }

    /// Floats come as four elements and the addend; integers as whole dwords.
    fn dot_sources(&self, function: Function) -> Option<Sources> {
        if let Function::Float(_) = function {
            let factors = [(0, false), (1, false), (0, true), (1, true)]
                .map(|(index, high)| self.element(index, high));
            return Some(factors.into_iter().chain([self.source(2)]).collect());
        }
        let number = Number::Integer {
            bits: 32,
            signed: self.signed,
        };
        let takes_halves_as_they_lie = self.mods.op_sel == 0 && self.mods.op_sel_hi & 3 == 3;
        takes_halves_as_they_lie.then(|| {
            (0..3)
                .map(|index| Source {
                    number,
                    ..Source::word(self.origin(index))
                })
                .collect()
        })
    }

    /// A source and its type. The one after the last is the destination.
    fn operand(&self, index: usize) -> (Operand, Type) {
        let info = self.inst.op.info();
        match info.srcs.get(index) {
            Some(src) if src.ty == Type::Mask => (self.inst.srcs[index], Type::Mask),
            Some(_) => (
                self.inst.srcs[index],
                self.inst.src_type(index, self.config),
            ),
            None => (self.inst.defs[0], info.defs[0].ty),
        }
    }

    fn origin(&self, index: usize) -> Origin {
        let is_shuffled =
            self.mods.variant.is_dpp() && index == self.inst.op.dpp_source(self.config.target);
        match self.operand(index) {
            (operand, Type::Mask) => Origin::MaskBit(operand),
            (Operand::Reg { reg, .. }, _) if reg.is_vector() && is_shuffled => {
                Origin::Shuffled(reg)
            }
            (Operand::Reg { reg, .. }, _) if reg.is_vector() => match self.lane_in_quad(index) {
                Some(lane) => Origin::InQuad(reg, lane),
                None => Origin::Vector(reg),
            },
            (operand, _) => Origin::Uniform(operand),
        }
    }

    fn source(&self, index: usize) -> Source {
        let origin = self.origin(index);
        let has = |bits: u8| bits >> index & 1 != 0;
        let number = match Number::of(self.operand(index).1, self.signed) {
            _ if matches!(origin, Origin::MaskBit(_)) => return Source::word(origin),
            Number::Integer { bits, signed } if index < 2 => Number::Integer {
                bits: bits.min(self.factor_bits),
                signed,
            },
            number => number,
        };
        let is_destination = index == self.inst.op.info().srcs.len();
        let is_high = if is_destination {
            self.mods.op_sel & Mods::OP_SEL_DEF != 0
        } else {
            has(self.mods.op_sel)
        };
        let source = match self.sdwa {
            Some(sdwa) if index < 2 => {
                Source::part(origin, number, sdwa.src_sel[index].field(), has(sdwa.sext))
            }
            _ if is_high && number.bits() == 16 => Source::part(origin, number, (16, 16), false),
            _ => Source::part(origin, number, (0, 32), false),
        };
        source.with_signs(has(self.mods.abs), has(self.mods.neg))
    }

    /// The element of a packed source that goes into the low or the high result.
    fn element(&self, index: usize, high: bool) -> Source {
        let has = |bits: u8| bits >> index & 1 != 0;
        let (picks, negated) = if high {
            (self.mods.op_sel_hi, self.mods.neg_hi)
        } else {
            (self.mods.op_sel, self.mods.neg)
        };
        let number = Number::of(self.operand(index).1, self.signed);
        let second = u32::from(has(picks));
        let source = match self.origin(index) {
            origin if number.bits() == 16 => Source::part(origin, number, (16 * second, 16), false),
            Origin::Vector(reg) => Source {
                number,
                ..Source::word(Origin::Vector(reg.offset(second)))
            },
            _ => Source {
                number,
                ..Source::word(Origin::Uniform(dword_of(self.operand(index).0, second)))
            },
        };
        source.with_signs(has(self.mods.abs), has(negated))
    }

    /// Where the low or the high element of a packed result goes.
    fn half(&self, high: bool) -> Destination {
        let def = self.inst.defs[0];
        match def.as_reg() {
            Some(reg) if def.dwords() == 2 => Destination::Dwords {
                reg: reg.offset(high.into()),
                count: 1,
            },
            _ => part_of(def, (if high { 16 } else { 0 }, 16), Unused::Preserve),
        }
    }

    fn destination(&self, result: Number) -> Destination {
        let is_mixhi = matches!(self.inst.op, Op::v_fma_mixhi_f16 | Op::v_mad_mixhi_f16);
        self.destination_in(
            self.inst.defs[0],
            result,
            is_mixhi || self.mods.op_sel & Mods::OP_SEL_DEF != 0,
        )
    }

    fn destination_in(&self, operand: Operand, result: Number, is_high: bool) -> Destination {
        let (first, bits, unused) = match self
            .sdwa
            .map(|sdwa| (sdwa.dst_sel.field(), sdwa.dst_unused))
        {
            Some(((_, 32), _)) => (0, result.bits(), Unused::Pad),
            Some(((first, bits), unused)) => (first, bits, unused),
            None if result.bits() != 16 => (0, result.bits(), Unused::Pad),
            None if is_high => (16, 16, Unused::Preserve),
            None if self.inst.op.keeps_other_half(self.config.target) => (0, 16, Unused::Preserve),
            None => (0, 16, Unused::Pad),
        };
        match operand {
            Operand::Reg { reg, dwords } if reg.is_vector() && bits >= 32 => {
                Destination::Dwords { reg, count: dwords }
            }
            _ => part_of(operand, (first, bits), unused),
        }
    }
}

fn part_of(operand: Operand, (first, bits): (u32, u32), unused: Unused) -> Destination {
    let own = (low_bits(bits) << first) as u32;
    let mask = if unused == Unused::SignExtend {
        u32::MAX << first
    } else {
        own
    };
    let field = Field {
        up: 32 - bits,
        down: 32 - bits - first,
        mask,
    };
    let kept = if unused == Unused::Preserve { !own } else { 0 };
    match operand {
        Operand::Reg { reg, .. } if reg.is_vector() => Destination::Part { reg, field, kept },
        _ => Destination::Scalar {
            operand,
            field,
            kept,
        },
    }
}

/// One dword of a scalar pair or of a constant.
fn dword_of(operand: Operand, index: u32) -> Operand {
    match operand {
        Operand::Reg { reg, .. } if !reg.is_widthless() => reg.offset(index).into(),
        Operand::Const(bits) => Operand::Const(bits >> (32 * index)),
        _ => operand,
    }
}
