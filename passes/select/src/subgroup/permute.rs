//! Ops that read a 32-bit value from another lane. The means, cheapest first:
//!
//! | Means             | The lane that is read                                     |
//! |-------------------|-----------------------------------------------------------|
//! | `v_readlane_b32`  | One for the whole wave. The result is scalar              |
//! | DPP               | By a fixed pattern, within a *row* of 16 lanes            |
//! | `v_permlane16`    | By a uniform table, within a row                          |
//! | `ds_swizzle_b32`  | By a fixed pattern, within 32 lanes                       |
//! | `ds_bpermute_b32` | Any, and another for each lane                            |
//!
//! The last two go through the crossbar of LDS. They use none of its memory, but need a wait.

use crate::Selection;
use crate::alu::MaskOp;
use crate::values::require;
use shc_isa::Op::*;
use shc_isa::{AcrossHalves, Dpp16, DppControl, Variant};
use shc_machine::{
    AluModifiers, Class, InstFlags, Modifiers, Operand, PermuteWholeWaveOperands, Pseudo,
    SavedExec, SwapHalfWavesOperands,
};
use shc_nir::{Attrs, Op, Type, Value};

/// The hardware hands out shared VGPRs in eights.
const SHARED_VGPR_GRANULE: u32 = 8;

/// The `op_sel` bit that has `v_permlane16_b32` read 0 from an idle lane.
const PERMLANE_BOUND_CTRL: u8 = 0b10;

/// What DPP gets from a lane that is not active.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IdleLanes {
    GiveZero,
    AreRead,
}

fn dpp_modifiers(control: DppControl, idle: IdleLanes) -> AluModifiers {
    // A lane whose source is missing gets 0. Otherwise it would keep what its register held.
    let dpp = Dpp16 {
        bound_ctrl: true,
        fetch_inactive: idle == IdleLanes::AreRead,
        ..Dpp16::new(control)
    };
    AluModifiers {
        variant: Variant::Dpp16(dpp),
        ..AluModifiers::default()
    }
}

impl Selection<'_> {
    pub(super) fn permutation(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.nir[value];
        let args = self.nir.args(value);
        // Lowering has cut other sizes into dwords.
        require(inst.ty == Type::B32)?;
        let data = self.operand(*args.first()?);
        Some(match (inst.op, inst.attrs) {
            (Op::ReadFirstInvocation, _) => self.as_scalar(data),
            // What is not in VGPRs is the same in every lane.
            (Op::ReadInvocation | Op::Shuffle, _) if !data.is_vector() => data,
            (Op::Shuffle, _) if !self.is_uniform(args[1]) => {
                let lane = self.operand(args[1]);
                self.shuffle(data, lane)
            }
            (Op::ReadInvocation | Op::Shuffle, _) => self.read_lane(data, args[1]),
            (Op::QuadSwizzleAmd, Attrs::Lanes { pattern, .. }) => {
                let control = DppControl::QuadPerm(pattern as u8);
                self.move_by_dpp(data, control, self.idle_lanes_of(value))
            }
            (Op::MaskedSwizzleAmd, Attrs::Lanes { pattern, .. }) => {
                self.masked_swizzle(data, pattern)
            }
            (Op::Dpp16ShiftAmd, Attrs::Lanes { pattern, .. }) => self.shift_in_rows(data, pattern),
            (Op::LanePermute16Amd, _) => self.permute_in_rows(value),
            (Op::WriteInvocationAmd, _) => {
                let [_, written, lane] = self.sources(value);
                let mask = self.mask_of_lane(lane);
                self.valu(v_cndmask_b32, [data, written, mask])
            }
            _ => return None,
        })
    }

    fn read_lane(&mut self, data: Operand, lane: Value) -> Operand {
        let mut lane = self.operand(lane);
        // The hardware reads only these bits, and without the others a constant is inline.
        if let Some(index) = lane.bits() {
            lane = Operand::constant(index as u32 % self.config.wave_size);
        }
        self.valu(v_readlane_b32, [data, lane])
    }

    pub fn move_by_dpp(&mut self, data: Operand, control: DppControl, idle: IdleLanes) -> Operand {
        let data = self.in_vgprs(data);
        self.valu_with(v_mov_b32, &[data], dpp_modifiers(control, idle))
    }

    /// What a quad swizzle gets of an idle lane. A derivative under divergence is undefined, but
    /// fragment shaders have them, and what the neighbour has in the register is mostly right.
    fn idle_lanes_of(&self, swizzle: Value) -> IdleLanes {
        let can_read = self.program.stage.has_helper_lanes() && self.config.info().dpp_row_share;
        match self.nir[swizzle].attrs {
            Attrs::Lanes { fetch_inactive, .. } if fetch_inactive && can_read => IdleLanes::AreRead,
            _ => IdleLanes::GiveZero,
        }
    }

    /// A fragment shader's derivative: the difference of two lanes of a quad. The subtraction can
    /// fetch one of them itself.
    pub fn derivative(&mut self, difference: Value) -> Option<Operand> {
        let inst = &self.nir[difference];
        require(self.program.stage.has_helper_lanes() && inst.ty == Type::B32)?;
        let (Op::Fsub, &[to, from]) = (inst.op, self.nir.args(difference)) else {
            return None;
        };
        let can_fetch = |&(_, fetched, other): &(_, Value, Value)| {
            self.only_use_of(fetched, Op::QuadSwizzleAmd).is_some() && self.is_in_vgprs(other)
        };
        let forms = [(v_sub_f32, to, from), (v_subrev_f32, from, to)];
        let (op, fetched, other) = forms.into_iter().find(can_fetch)?;
        let Attrs::Lanes { pattern, .. } = self.nir[fetched].attrs else {
            return None;
        };
        let [data] = self.sources(fetched);
        let srcs = [self.in_vgprs(data), self.operand(other)];
        self.note_fused(difference);
        let mods = dpp_modifiers(
            DppControl::QuadPerm(pattern as u8),
            self.idle_lanes_of(fetched),
        );
        Some(self.valu_with(op, &srcs, mods))
    }

    /// Each lane reads the one `distance` above it in its row, or gets 0.
    fn shift_in_rows(&mut self, data: Operand, distance: i32) -> Operand {
        match distance {
            0 => data,
            1..16 => self.move_by_dpp(
                data,
                DppControl::RowShl(distance as u8),
                IdleLanes::GiveZero,
            ),
            -15..0 => self.move_by_dpp(
                data,
                DppControl::RowShr(-distance as u8),
                IdleLanes::GiveZero,
            ),
            _ => Operand::ZERO,
        }
    }

    /// Within each 32, a lane reads `(lane & and | or) ^ xor`. The pattern has five bits for each.
    fn masked_swizzle(&mut self, data: Operand, pattern: i32) -> Operand {
        const ALL: u8 = 0b11111;
        const IN_QUAD: u8 = 0b00011;
        let and = pattern as u8 & ALL;
        let or = (pattern >> 5) as u8 & ALL;
        let xor = (pattern >> 10) as u8 & ALL;

        let stays_in_quad = and | IN_QUAD == ALL && (or | xor) & !IN_QUAD == 0;
        if stays_in_quad {
            let sources = [0, 1, 2, 3].map(|lane| (lane & and | or) ^ xor);
            return self.move_by_dpp(data, DppControl::quad_perm(sources), IdleLanes::GiveZero);
        }
        let is_xor_in_row = and == ALL && or == 0 && xor < 16;
        if is_xor_in_row && self.config.info().dpp_row_share {
            return self.move_by_dpp(data, DppControl::RowXmask(xor), IdleLanes::GiveZero);
        }
        let data = self.in_vgprs(data);
        let moved = self.program.new_temp(Class::V1);
        let inst = self.push(ds_swizzle_b32, &[moved], &[data]);
        self.program.insts[inst].modifiers = Modifiers::Immediate(pattern);
        moved
    }

    /// Two uniform dwords have four bits for each lane of a row, which name the lane that it reads.
    fn permute_in_rows(&mut self, value: Value) -> Operand {
        let [data, low, high] = self.sources(value);
        if self.has(v_permlane16_b32) {
            let mods = AluModifiers {
                op_sel: PERMLANE_BOUND_CTRL,
                ..AluModifiers::default()
            };
            return self.valu_with(v_permlane16_b32, &[data, low, high], mods);
        }
        let selectors = self.collect(&[low, high]);
        let lane = self.count_lanes_below(self.all_lanes(), Operand::ZERO);
        // A shift counts modulo 64, so every row finds the same selectors.
        let position = self.times_four(lane);
        let selector = self.valu(v_lshrrev_b64, [position, selectors]).dword(0);
        // The low four bits come from the selector, and the row is the lane's own.
        let source = self.valu(v_bfi_b32, [Operand::constant(15), selector, lane]);
        let address = self.times_four(source);
        let data = self.in_vgprs(data);
        self.bpermute(address, data)
    }

    fn times_four(&mut self, number: Operand) -> Operand {
        self.valu(v_lshlrev_b32, [Operand::constant(2), number])
    }

    /// Each lane reads the lane `address / 4`. Both operands must be in VGPRs.
    fn bpermute(&mut self, address: Operand, data: Operand) -> Operand {
        let fetched = self.program.new_temp(Class::V1);
        self.push(ds_bpermute_b32, &[fetched], &[address, data]);
        fetched
    }

    /// Each lane reads the lane that it names.
    fn shuffle(&mut self, data: Operand, lane: Operand) -> Operand {
        let address = self.times_four(lane);
        let near = self.bpermute(address, data);
        if !self.has_upper_half() || self.config.info().bpermute_reach == 64 {
            return near;
        }
        // The permute reaches only the lane's own half. So permute a copy whose halves are swapped
        // as well, and take that where the source lane is in the other half.
        let half = Operand::constant(32);
        let source_is_high = self.valu(v_cmp_le_u32, [half, lane]);
        let is_high = self.salu(s_bfm_b64, [half, half]);
        let crosses = self.mask_op(MaskOp::XOR, &[source_is_high, is_high]);
        let far = self.bpermute_from_other_half(address, data);
        self.valu(v_cndmask_b32, [near, far, crosses])
    }

    fn bpermute_from_other_half(&mut self, address: Operand, data: Operand) -> Operand {
        if self.config.info().across_halves == AcrossHalves::SharedVgprs {
            self.program.resources.shared_vgprs = SHARED_VGPR_GRANULE;
        }
        if self.has_all_lanes() {
            let swap = SwapHalfWavesOperands {
                result: self.program.new_temp(Class::V1),
                saved: None,
                source: data,
            };
            // One half is written before the other is read.
            let inst = self.push(Pseudo::SwapHalfWaves, &swap.defs(), &swap.srcs());
            self.program.insts[inst].flags = InstFlags::EARLY_CLOBBER;
            return self.bpermute(address, swap.result);
        }
        // The mirror of an active lane may be idle. So both steps run with every lane on, and the
        // copy lies in a linear VGPR.
        let swapped = self.linear_vgprs(0, 1);
        let swap = SwapHalfWavesOperands {
            result: swapped,
            saved: Some(self.new_saved_exec()),
            source: data,
        };
        self.push(Pseudo::SwapHalfWaves, &swap.defs(), &swap.srcs());
        let permute = PermuteWholeWaveOperands {
            result: swapped,
            saved: self.new_saved_exec(),
            address,
            data: swapped,
        };
        self.push(Pseudo::PermuteWholeWave, &permute.defs(), &permute.srcs());
        swapped
    }

    pub fn new_saved_exec(&mut self) -> SavedExec {
        SavedExec {
            mask: self.new_mask(),
            scc: self.new_scc(),
        }
    }
}
