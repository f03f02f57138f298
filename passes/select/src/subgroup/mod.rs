//! Ops across the lanes of a wave, which is the subgroup of Vulkan.
//!
//! | File      | Ops                                                             |
//! |-----------|-----------------------------------------------------------------|
//! | this one  | Votes, ballots and elections: scalar work on lane masks         |
//! | `permute` | Those that read another lane's value                            |
//! | `reduce`  | Reductions and scans                                            |
//!
//! Some of them must run with every lane switched on. An idle lane may still need what it has in
//! any ordinary VGPR, so under divergence such code works in *linear* VGPRs, which are set apart.

mod permute;
mod reduce;

pub use permute::IdleLanes;

use crate::Selection;
use crate::alu::MaskOp;
use crate::values::require;
use shc_isa::Op::{v_mbcnt_hi_u32_b32, v_mbcnt_lo_u32_b32};
use shc_machine::{Class, Operand};
use shc_nir::{Attrs, Op, Value};

impl Selection<'_> {
    pub fn subgroup(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.nir[value];
        let args = self.nir.args(value);
        Some(match (inst.op, inst.attrs) {
            (Op::VoteAny | Op::VoteAll, _) => self.scalar_test_as_flag(value)?,
            (Op::Ballot, _) => self.ballot(args[0]),
            (Op::InverseBallot, _) => self.inverse_ballot(args[0]),
            (Op::FirstInvocation, _) => self.first_active_lane(),
            (Op::Elect, _) => {
                self.note_clean(value);
                let lane = self.first_active_lane();
                self.mask_of_lane(lane)
            }
            (Op::MbcntAmd, _) => {
                let [mask, addend] = self.sources(value);
                self.count_lanes_below(mask, addend)
            }
            (_, Attrs::Reduce { op, cluster_size }) => self.reduction(value, op, cluster_size)?,
            _ => self.permutation(value)?,
        })
    }

    /// A ballot is the boolean's lane mask, with the bits of inactive lanes cleared.
    pub fn ballot(&mut self, boolean: Value) -> Operand {
        let mask = self.as_mask(boolean);
        if self.has_all_lanes() || self.is_within_exec(boolean) {
            return mask;
        }
        match mask.bits() {
            Some(1..) => self.copy_of_exec(),
            _ => self.mask_op(MaskOp::AND, &[mask, self.exec()]),
        }
    }

    /// The bits are a lane mask as they are, and only need that class.
    fn inverse_ballot(&mut self, ballot: Value) -> Operand {
        let bits = self.operand(ballot);
        let bits = self.as_scalar(bits);
        if bits.dwords() == 1 {
            return self.copy(self.mask_class(), bits);
        }
        let dwords = self.pair(bits);
        self.collect_as(self.mask_class(), &[dwords.low, dwords.high])
    }

    /// The lanes whose number is below a count. An NGG shader learns so which have a vertex, and
    /// which a primitive.
    pub fn lanes_below_count(&mut self, value: Value) -> Option<Operand> {
        /// `s_bfe` takes the field's width from the seven bits from here up, and its offset from
        /// the lowest six.
        const WIDTH_AT: u32 = 16;
        const OFFSET_BITS: u32 = 6;
        let Attrs::Index(mut count_at) = self.nir[value].attrs else {
            return None;
        };
        require(self.is_uniform(self.nir.args(value)[0]))?;
        let [counts] = self.sources(value);
        let mut counts = self.as_scalar(counts);
        if count_at > WIDTH_AT - OFFSET_BITS {
            counts = self.word_op(Op::Ushr, counts, Operand::constant(count_at));
            count_at = 0;
        }
        let field = self.word_op(Op::Ishl, counts, Operand::constant(WIDTH_AT - count_at));
        Some(self.mask_op(MaskOp::EXTRACT, &[self.all_lanes(), field]))
    }

    /// The lanes that are active now, as a value that later changes of exec leave alone.
    fn copy_of_exec(&mut self) -> Operand {
        let exec = self.exec();
        self.copy(Class::scalar(exec.dwords()), exec)
    }

    fn first_active_lane(&mut self) -> Operand {
        if self.has_all_lanes() {
            return Operand::ZERO;
        }
        let op = MaskOp::FIRST_LANE.in_wave(self.config.wave_size);
        self.salu(op, [self.exec()])
    }

    /// The mask in which only this lane is set.
    fn mask_of_lane(&mut self, lane: Operand) -> Operand {
        let one = Operand::signed(1, self.config.mask_dwords());
        if lane == Operand::ZERO {
            self.copy(self.mask_class(), one)
        } else {
            self.mask_op(MaskOp::SHIFT_LEFT, &[one, lane])
        }
    }

    /// For each lane, `addend` plus the number of lanes below it that are set in the mask. One
    /// instruction counts in 32 of them.
    fn count_lanes_below(&mut self, mask: Operand, addend: Operand) -> Operand {
        let in_low = self.valu(v_mbcnt_lo_u32_b32, [self.dword(mask, 0), addend]);
        if !self.has_upper_half() {
            return in_low;
        }
        self.valu(v_mbcnt_hi_u32_b32, [self.dword(mask, 1), in_low])
    }

    /// Whether any lane from 32 up can be active.
    fn has_upper_half(&self) -> bool {
        self.program.stage.lanes_in_use(self.config.wave_size) > 32
    }

    /// Some of the linear VGPRs, which the program then reserves. Each op that needs them counts
    /// from 0, since none keeps anything there for long. Strict coordinates do, and lie below.
    pub fn linear_vgprs(&mut self, first: u8, dwords: u8) -> Operand {
        let first = self.linear_vgprs_in_use() + u32::from(first);
        let reserved = &mut self.program.resources.linear_vgprs;
        *reserved = (*reserved).max(first + u32::from(dwords));
        Operand::linear(first, dwords)
    }
}
