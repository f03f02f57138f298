//! Instructions that move values between lanes, other than by DPP.

use shc_isa::Op::*;
use shc_isa::{Config, Inst, Operand};

use crate::alu::Shuffle;
use crate::fault::FaultKind;
use crate::registers::{Lanes, Registers, lanes_of};

/// The one lane that a `v_readlane`, `v_writelane` or `v_readfirstlane` touches.
pub fn accessed_lane(inst: &Inst, registers: &Registers) -> usize {
    let lane = match inst.op {
        v_readfirstlane_b32 => registers.exec().trailing_zeros(),
        _ => registers.uniform(inst.srcs[1]) as u32,
    };
    (lane % registers.wave_size) as usize
}

pub fn run(inst: &Inst, config: Config, registers: &mut Registers) -> Result<(), FaultKind> {
    let exec = registers.exec();
    let word =
        |registers: &Registers, operand: Operand, lane| registers.in_lane(operand, lane) as u32;
    let [first, second, third, _] = inst.srcs;
    let Some(result) = inst.defs[0].as_reg() else {
        return Ok(());
    };
    // The lane that a permute's address names, among those that the crossbar reaches.
    let addressed = |lane: usize| {
        let reach = config.info().bpermute_reach.min(config.wave_size) as usize;
        lane & !(reach - 1)
            | (word(registers, first, lane).wrapping_add(inst.mods.imm as u32) as usize / 4 % reach)
    };
    let permlane = |pick: &dyn Fn(usize) -> usize| {
        let other_row = if matches!(inst.op, v_permlanex16_b32 | v_permlanex16_var_b32) {
            16
        } else {
            0
        };
        let fetches_inactive = inst.mods.op_sel & 1 != 0;
        let reads_zero = inst.mods.op_sel & 2 != 0;
        Shuffle {
            fetches_inactive,
            reads_zero,
            ..Shuffle::new(|lane| Some((lane & !15 ^ other_row) | (pick(lane) % 16)))
        }
    };
    let (data, shuffle) = match inst.op {
        v_readlane_b32 | v_readfirstlane_b32 => {
            registers.set_scalar(
                result,
                1,
                word(registers, first, accessed_lane(inst, registers)).into(),
            );
            return Ok(());
        }
        v_writelane_b32 => {
            let value = word(registers, first, 0);
            return registers.set_lanes(result, 1 << accessed_lane(inst, registers), |_| value);
        }
        v_permlane16_b32 | v_permlanex16_b32 => {
            let picks = registers.uniform(second) | registers.uniform(third) << 32;
            (
                first,
                permlane(&|lane| (picks >> (4 * (lane % 16))) as usize),
            )
        }
        v_permlane16_var_b32 | v_permlanex16_var_b32 => (
            first,
            permlane(&|lane| word(registers, second, lane) as usize),
        ),
        v_permlane64_b32 if config.wave_size == 32 => return Ok(()),
        v_permlane64_b32 => (
            first,
            Shuffle {
                fetches_inactive: true,
                ..Shuffle::new(|lane| Some(lane ^ 32))
            },
        ),
        ds_swizzle_b32 => (
            first,
            Shuffle::new(|lane| {
                Some(lane & 32 | (swizzled(inst.mods.imm as usize, lane % 32) % 32))
            }),
        ),
        ds_bpermute_b32 | ds_bpermute_fi_b32 => {
            let fetches_inactive = inst.op == ds_bpermute_fi_b32;
            (
                second,
                Shuffle {
                    fetches_inactive,
                    ..Shuffle::new(|lane| Some(addressed(lane)))
                },
            )
        }
        ds_permute_b32 => {
            let mut senders = [None; 64];
            lanes_of(exec).for_each(|lane| senders[addressed(lane)] = Some(lane));
            (second, Shuffle::new(|lane| senders[lane]))
        }
        op => {
            return Err(FaultKind::Unsupported(format!(
                "`{}`",
                op.mnemonic(config.target)
            )));
        }
    };
    let values: Lanes = std::array::from_fn(|lane| {
        shuffle
            .source(lane, exec)
            .map_or(0, |from| word(registers, data, from))
    });
    registers.set_lanes(result, shuffle.written(exec), |lane| values[lane])
}

/// The source of a lane among 32, under the pattern in `ds_swizzle_b32`'s offset.
fn swizzled(pattern: usize, lane: usize) -> usize {
    let [low, middle, high] = [0, 5, 10].map(|first| pattern >> first & 31);
    match pattern & 0xffff {
        0xe000.. => usize::from((lane as u8).reverse_bits() >> 3) >> low.count_ones() | lane & low,
        0xc000.. => {
            lane & low
                | (if high & 1 == 0 {
                    lane + middle
                } else {
                    lane + 32 - middle
                }) & !low
        }
        0x8000.. => lane & !3 | pattern >> (2 * (lane % 4)) & 3,
        _ => (lane & low | middle) ^ high,
    }
}
