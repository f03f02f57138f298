//! Scalar integer instructions.

use shc_isa::Op::{self, *};
use shc_isa::{Compare, Domain, Format, Implicit, Inst, Operand, Reg};

use crate::registers::{Registers, low_bits, whole_quads};

/// What a formula may read. Values are zero-extended.
#[derive(Clone, Copy)]
struct Inputs {
    a: u64,
    b: u64,
    /// What the destination held.
    old: u64,
    scc: bool,
    /// The width of the wider of the result and the first source.
    bits: u32,
}

impl Inputs {
    fn signed(self, value: u64) -> i64 {
        (value << (64 - self.bits)) as i64 >> (64 - self.bits)
    }

    fn signed_a(self) -> i64 {
        self.signed(self.a)
    }

    fn signed_b(self) -> i64 {
        self.signed(self.b)
    }

    /// A value as a bit position.
    fn position(self, value: u64) -> u32 {
        value as u32 % self.bits
    }

    /// The width of `s_bfe`'s field.
    fn field_width(self) -> u32 {
        (self.b >> 16) as u32 & 0x7f
    }

    fn leading_zeros(self, value: u64) -> u64 {
        if value == 0 {
            u64::MAX
        } else {
            (value.leading_zeros() + self.bits - 64).into()
        }
    }
}

/// The result may have more bits than its register.
type Formula = fn(Inputs) -> u64;

/// What an op that writes scc puts there.
#[derive(Clone, Copy)]
enum Flag {
    Nonzero,
    /// The formula's result has bits beyond the register.
    Carry,
    /// It does not fit as a signed number.
    Overflow,
    Test(fn(Inputs) -> bool),
    Compare(Compare),
}

/// Where the result goes.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Destination,
    /// Into exec, whose old value goes to the destination.
    SaveExec,
    /// Into both.
    WriteExec,
}

pub struct Scalar {
    formula: Formula,
    flag: Option<Flag>,
    effect: Effect,
    sources: [Operand; 2],
    destination: Operand,
    bits: u32,
}

impl Scalar {
    pub fn new(inst: &Inst) -> Option<Self> {
        let info = inst.op.info();
        let destination = inst.defs[0];
        let dwords = info
            .defs
            .iter()
            .chain(info.srcs.first())
            .map(|operand| operand.dwords)
            .max()?;
        let immediate = Operand::Const((inst.mods.imm as u32).into());
        let (op, effect) = on_exec(inst.op).unwrap_or((inst.op, Effect::Destination));
        let sources = match info.format {
            Format::Sopk if info.compare.is_some() => [inst.srcs[0], immediate],
            Format::Sopk => [immediate, destination],
            _ if effect != Effect::Destination => [inst.srcs[0], Operand::reg(Reg::EXEC, dwords)],
            _ => [inst.srcs[0], inst.srcs[1]],
        };
        let (formula, flag) = match info.compare {
            Some(compare) => ((|_| 0) as Formula, Flag::Compare(compare)),
            None => arithmetic(op).or_else(|| Some((logic(op)?, Flag::Nonzero)))?,
        };
        let flag = info.writes.contains(Implicit::SCC).then_some(flag);
        Some(Self {
            formula,
            flag,
            effect,
            sources,
            destination,
            bits: 32 * u32::from(dwords),
        })
    }

    pub fn run(&self, registers: &mut Registers) {
        let a = registers.uniform(self.sources[0]);
        let b = registers.uniform(self.sources[1]);
        let old = registers.uniform(self.destination);
        let inputs = Inputs {
            a,
            b,
            old,
            scc: registers.scc(),
            bits: self.bits,
        };
        let whole = (self.formula)(inputs);
        let result = whole & low_bits(self.bits);
        if let Some(flag) = self.flag {
            registers.set_scc(match flag {
                Flag::Nonzero => result != 0,
                Flag::Carry => whole != result,
                Flag::Overflow => whole as i64 != inputs.signed(result),
                Flag::Test(test) => test(inputs),
                Flag::Compare(Compare {
                    condition, domain, ..
                }) => {
                    let order = if domain == Domain::Signed {
                        inputs.signed_a().cmp(&inputs.signed_b())
                    } else {
                        a.cmp(&b)
                    };
                    condition as u8 >> (order as i8 + 1) & 1 != 0
                }
            });
        }
        registers.set_uniform(
            self.destination,
            if self.effect == Effect::SaveExec {
                b
            } else {
                result
            },
        );
        if self.effect != Effect::Destination {
            registers.set_uniform(self.sources[1], result);
        }
    }
}

/// The op whose formula an exec-writing op applies to its source and exec.
fn on_exec(op: Op) -> Option<(Op, Effect)> {
    let saving = match op {
        s_and_saveexec_b32 | s_and_saveexec_b64 => s_and_b32,
        s_or_saveexec_b32 | s_or_saveexec_b64 => s_or_b32,
        s_xor_saveexec_b32 | s_xor_saveexec_b64 => s_xor_b32,
        s_nand_saveexec_b32 | s_nand_saveexec_b64 => s_nand_b32,
        s_nor_saveexec_b32 | s_nor_saveexec_b64 => s_nor_b32,
        s_xnor_saveexec_b32 | s_xnor_saveexec_b64 => s_xnor_b32,
        s_andn2_saveexec_b32 | s_andn2_saveexec_b64 => s_andn2_b32,
        s_orn2_saveexec_b32 | s_orn2_saveexec_b64 => s_orn2_b32,
        s_andn1_saveexec_b32 | s_andn1_saveexec_b64 => s_andn1_saveexec_b32,
        s_orn1_saveexec_b32 | s_orn1_saveexec_b64 => s_orn1_saveexec_b32,
        s_andn1_wrexec_b32 | s_andn1_wrexec_b64 => {
            return Some((s_andn1_saveexec_b32, Effect::WriteExec));
        }
        s_andn2_wrexec_b32 | s_andn2_wrexec_b64 => return Some((s_andn2_b32, Effect::WriteExec)),
        _ => return None,
    };
    Some((saving, Effect::SaveExec))
}

/// The ops for which scc says something other than that the result is not zero.
fn arithmetic(op: Op) -> Option<(Formula, Flag)> {
    Some(match op {
        s_add_u32 => (|x| x.a + x.b, Flag::Carry),
        s_addc_u32 => (|x| x.a + x.b + u64::from(x.scc), Flag::Carry),
        s_sub_u32 => (|x| x.a.wrapping_sub(x.b), Flag::Carry),
        s_subb_u32 => (|x| x.a.wrapping_sub(x.b + u64::from(x.scc)), Flag::Carry),
        s_add_i32 | s_addk_i32 => (|x| (x.signed_a() + x.signed_b()) as u64, Flag::Overflow),
        s_sub_i32 => (|x| (x.signed_a() - x.signed_b()) as u64, Flag::Overflow),
        s_lshl1_add_u32 => (|x| (x.a << 1) + x.b, Flag::Carry),
        s_lshl2_add_u32 => (|x| (x.a << 2) + x.b, Flag::Carry),
        s_lshl3_add_u32 => (|x| (x.a << 3) + x.b, Flag::Carry),
        s_lshl4_add_u32 => (|x| (x.a << 4) + x.b, Flag::Carry),
        s_min_u32 => (|x| x.a.min(x.b), Flag::Test(|x| x.a < x.b)),
        s_max_u32 => (|x| x.a.max(x.b), Flag::Test(|x| x.a >= x.b)),
        s_min_i32 => (
            |x| x.signed_a().min(x.signed_b()) as u64,
            Flag::Test(|x| x.signed_a() < x.signed_b()),
        ),
        s_max_i32 => (
            |x| x.signed_a().max(x.signed_b()) as u64,
            Flag::Test(|x| x.signed_a() >= x.signed_b()),
        ),
        s_bitcmp0_b32 | s_bitcmp0_b64 => (|_| 0, Flag::Test(|x| x.a >> x.position(x.b) & 1 == 0)),
        s_bitcmp1_b32 | s_bitcmp1_b64 => (|_| 0, Flag::Test(|x| x.a >> x.position(x.b) & 1 == 1)),
        _ => return None,
    })
}

fn logic(op: Op) -> Option<Formula> {
    Some(match op {
        s_mov_b32 | s_mov_b64 | s_movk_i32 => |x| x.a,
        s_cmov_b32 | s_cmov_b64 | s_cmovk_i32 => |x| if x.scc { x.a } else { x.old },
        s_cselect_b32 | s_cselect_b64 => |x| if x.scc { x.a } else { x.b },

        s_add_nc_u64 => |x| x.a.wrapping_add(x.b),
        s_sub_nc_u64 => |x| x.a.wrapping_sub(x.b),
        s_mul_i32 | s_mulk_i32 | s_mul_u64 => |x| x.a.wrapping_mul(x.b),
        s_mul_hi_u32 => |x| (x.a * x.b) >> 32,
        s_mul_hi_i32 => |x| ((x.signed_a() * x.signed_b()) >> 32) as u64,
        s_abs_i32 => |x| x.signed_a().unsigned_abs(),
        s_absdiff_i32 => |x| x.signed(x.a.wrapping_sub(x.b)).unsigned_abs(),
        s_sext_i32_i8 => |x| x.a as i8 as u64,
        s_sext_i32_i16 => |x| x.a as i16 as u64,

        s_not_b32 | s_not_b64 => |x| !x.a,
        s_and_b32 | s_and_b64 => |x| x.a & x.b,
        s_or_b32 | s_or_b64 => |x| x.a | x.b,
        s_xor_b32 | s_xor_b64 => |x| x.a ^ x.b,
        s_nand_b32 | s_nand_b64 => |x| !(x.a & x.b),
        s_nor_b32 | s_nor_b64 => |x| !(x.a | x.b),
        s_xnor_b32 | s_xnor_b64 => |x| !(x.a ^ x.b),
        s_andn2_b32 | s_andn2_b64 => |x| x.a & !x.b,
        s_orn2_b32 | s_orn2_b64 => |x| x.a | !x.b,
        s_andn1_saveexec_b32 => |x| !x.a & x.b,
        s_orn1_saveexec_b32 => |x| !x.a | x.b,

        s_lshl_b32 | s_lshl_b64 => |x| x.a << x.position(x.b),
        s_lshr_b32 | s_lshr_b64 => |x| x.a >> x.position(x.b),
        s_ashr_i32 | s_ashr_i64 => |x| (x.signed_a() >> x.position(x.b)) as u64,
        s_bfe_u32 | s_bfe_u64 => |x| x.a >> x.position(x.b) & low_bits(x.field_width()),
        s_bfe_i32 | s_bfe_i64 => |x| {
            let spare = 64u32.saturating_sub(x.field_width());
            (x.signed_a() >> x.position(x.b))
                .unbounded_shl(spare)
                .unbounded_shr(spare) as u64
        },
        s_bfm_b32 | s_bfm_b64 => |x| low_bits(x.position(x.a)) << x.position(x.b),
        s_bitset0_b32 | s_bitset0_b64 => |x| x.old & !(1 << x.position(x.a)),
        s_bitset1_b32 | s_bitset1_b64 => |x| x.old | 1 << x.position(x.a),
        s_brev_b32 | s_brev_b64 => |x| x.a.reverse_bits() >> (64 - x.bits),
        s_pack_ll_b32_b16 => |x| x.a & 0xffff | x.b << 16,
        s_pack_lh_b32_b16 => |x| x.a & 0xffff | x.b >> 16 << 16,
        s_pack_hl_b32_b16 => |x| x.a >> 16 | x.b << 16,
        s_pack_hh_b32_b16 => |x| x.a >> 16 | x.b >> 16 << 16,

        s_bcnt0_i32_b32 | s_bcnt0_i32_b64 => |x| (x.bits - x.a.count_ones()).into(),
        s_bcnt1_i32_b32 | s_bcnt1_i32_b64 => |x| x.a.count_ones().into(),
        s_ff0_i32_b32 | s_ff0_i32_b64 => |x| {
            if x.signed_a() == -1 {
                u64::MAX
            } else {
                x.a.trailing_ones().into()
            }
        },
        s_ff1_i32_b32 | s_ff1_i32_b64 => |x| {
            if x.a == 0 {
                u64::MAX
            } else {
                x.a.trailing_zeros().into()
            }
        },
        s_flbit_i32_b32 | s_flbit_i32_b64 => |x| x.leading_zeros(x.a),
        s_flbit_i32 | s_flbit_i32_i64 => {
            |x| x.leading_zeros((x.signed_a() ^ x.signed_a() >> 63) as u64)
        }
        s_wqm_b32 | s_wqm_b64 => |x| whole_quads(x.a),
        s_quadmask_b32 | s_quadmask_b64 => |x| busy_quads(x.a).map(|quad| 1_u64 << quad).sum(),
        s_bitreplicate_b64_b32 => |x| (0..32).map(|bit| ((x.a >> bit & 1) * 3) << (2 * bit)).sum(),
        _ => return None,
    })
}

fn busy_quads(mask: u64) -> impl Iterator<Item = u32> {
    (0..16).filter(move |quad| mask >> (4 * quad) & 0xf != 0)
}
