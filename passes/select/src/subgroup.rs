//! Ops across the lanes of a wave.

use crate::Selection;
use crate::booleans::AND;
use shc_isa::Op::*;
use shc_isa::{AcrossHalves, Dpp16, DppControl, Mods, Variant};
use shc_machine::{
    Class, Combiner, InstFlags, Operand, PermuteWholeWaveOperands, Pseudo, ReduceOperands,
    Reduction, SavedExec, Span, SwapHalfWavesOperands,
};
use shc_nir::{Attrs, Op, Value};

/// The hardware hands out shared VGPRs in eights.
const SHARED_VGPR_GRANULE: u32 = 8;

fn combiner(op: Op) -> Option<Combiner> {
    Some(match op {
        Op::Iadd => Combiner::Iadd,
        Op::Imul => Combiner::Imul,
        Op::Imin => Combiner::Imin,
        Op::Imax => Combiner::Imax,
        Op::Umin => Combiner::Umin,
        Op::Umax => Combiner::Umax,
        Op::Iand => Combiner::Iand,
        Op::Ior => Combiner::Ior,
        Op::Ixor => Combiner::Ixor,
        Op::Fadd => Combiner::Fadd,
        Op::Fmul => Combiner::Fmul,
        Op::Fmin => Combiner::Fmin,
        Op::Fmax => Combiner::Fmax,
        _ => return None,
    })
}

impl Selection<'_> {
    pub fn subgroup(&mut self, value: Value) -> Option<Operand> {
        let (inst, args) = (&self.nir[value], self.nir.args(value));
        if let Some(result) = self.on_lane_masks(value) {
            return Some(result);
        }
        if let Attrs::Reduce { op, cluster_size } = inst.attrs {
            let span = match inst.op {
                Op::InclusiveScan => Span::Inclusive,
                Op::ExclusiveScan => Span::Exclusive,
                _ => Span::Cluster(if cluster_size == 0 {
                    self.config.wave_size as u8
                } else {
                    cluster_size
                }),
            };
            let reduction = Reduction {
                combiner: combiner(op)?,
                bits: inst.ty.bits,
                span,
            };
            return Some(
                self.reduce_uniform(args[0], reduction)
                    .unwrap_or_else(|| self.reduce(args[0], reduction)),
            );
        }
        let data = self.get(*args.first().filter(|_| inst.ty == shc_nir::Type::B32)?);
        Some(match (inst.op, inst.attrs) {
            (Op::ReadFirstInvocation, _) => self.as_scalar(data),
            (Op::ReadInvocation | Op::Shuffle, _) if !data.is_vector() => data,
            (Op::ReadInvocation | Op::Shuffle, _) => {
                let lane = self.get(args[1]);
                if inst.op == Op::Shuffle && !self.is_uniform(args[1]) {
                    return Some(self.shuffle(data, lane));
                }
                let lane = lane.bits().map_or(lane, |lane| {
                    Operand::constant(lane as u32 % self.config.wave_size)
                });
                self.valu(v_readlane_b32, [data, lane])
            }
            (Op::QuadSwizzleAmd, Attrs::Lanes { pattern, .. }) => {
                self.move_by_dpp(data, DppControl::QuadPerm(pattern as u8))
            }
            (Op::MaskedSwizzleAmd, Attrs::Lanes { pattern, .. }) => {
                self.masked_swizzle(data, pattern)
            }
            (
                Op::Dpp16ShiftAmd,
                Attrs::Lanes {
                    pattern: distance, ..
                },
            ) => match distance {
                0 => data,
                1..16 => self.move_by_dpp(data, DppControl::RowShl(distance as u8)),
                -15..0 => self.move_by_dpp(data, DppControl::RowShr(-distance as u8)),
                _ => Operand::ZERO,
            },
            (Op::LanePermute16Amd, _) if !self.has(v_permlane16_b32) => {
                let [_, low, high] = self.operands(value);
                let selectors = self.collect(&[low, high]);
                self.permute_in_rows(data, selectors)
            }
            (Op::LanePermute16Amd, _) => {
                let operands = self.operands::<3>(value);
                let zero_from_idle_lanes = Mods {
                    op_sel: 0b10,
                    ..Mods::default()
                };
                self.valu_with(v_permlane16_b32, &operands, zero_from_idle_lanes)[0]
            }
            (Op::WriteInvocationAmd, _) => {
                let [_, written, lane] = self.operands(value);
                let mask = self.one_lane(lane);
                self.valu(v_cndmask_b32, [data, written, mask])
            }
            _ => return None,
        })
    }

    fn on_lane_masks(&mut self, value: Value) -> Option<Operand> {
        let (args, exec) = (self.nir.args(value), Operand::exec(self.config));
        let first_lane = |this: &mut Self| match this.has_all_lanes() {
            true => Operand::ZERO,
            false => this.salu(
                if exec.dwords() == 1 {
                    s_ff1_i32_b32
                } else {
                    s_ff1_i32_b64
                },
                [exec],
            ),
        };
        Some(match self.nir[value].op {
            Op::VoteAny | Op::VoteAll => self.vote(value)?,
            Op::Ballot => {
                let mask = self.mask(args[0]);
                match mask.bits() {
                    _ if self.has_all_lanes()
                        || (self.is_local(args[0]) && self.state.values[args[0]].is_clean) =>
                    {
                        mask
                    }
                    Some(1..) => self.copy(Class::scalar(exec.dwords()), exec),
                    _ => self.mask_op(AND, &[mask, exec]).0,
                }
            }
            Op::InverseBallot => {
                let bits = self.get(args[0]);
                let bits = self.as_scalar(bits);
                match bits.dwords() {
                    1 => self.copy(self.mask_class(), bits),
                    _ => self.collect_as(self.mask_class(), &self.halves(bits)),
                }
            }
            Op::FirstInvocation => first_lane(self),
            Op::Elect => {
                let lane = first_lane(self);
                let mask = self.one_lane(lane);
                self.clean(value, mask)?
            }
            Op::MbcntAmd => {
                let [mask, addend] = self.operands(value);
                self.count_lanes_below(mask, addend)
            }
            _ => return None,
        })
    }

    fn count_lanes_below(&mut self, mask: Operand, addend: Operand) -> Operand {
        let low = self.valu(v_mbcnt_lo_u32_b32, [self.dword(mask, 0), addend]);
        if self.has_upper_half() {
            self.valu(v_mbcnt_hi_u32_b32, [self.dword(mask, 1), low])
        } else {
            low
        }
    }

    fn has_upper_half(&self) -> bool {
        self.program.stage.lanes_in_use(self.config.wave_size) > 32
    }

    fn one_lane(&mut self, lane: Operand) -> Operand {
        let one = Operand::signed(1, self.config.mask_dwords());
        match lane == Operand::ZERO {
            true => self.copy(self.mask_class(), one),
            false => self.mask_op([s_lshl_b32, s_lshl_b64], &[one, lane]).0,
        }
    }

    fn move_by_dpp(&mut self, data: Operand, control: DppControl) -> Operand {
        let (data, dpp) = (
            self.in_vgprs(data),
            Dpp16 {
                bound_ctrl: true,
                ..Dpp16::new(control)
            },
        );
        self.valu_with(
            v_mov_b32,
            &[data],
            Mods {
                variant: Variant::Dpp16(dpp),
                ..Mods::default()
            },
        )[0]
    }

    /// Within each 32, a lane reads `(lane & and | or) ^ xor`.
    fn masked_swizzle(&mut self, data: Operand, pattern: i32) -> Operand {
        let [and, or, xor] = [0, 5, 10].map(|shift| (pattern >> shift & 31) as u8);
        if and >= 0b11100 && (or | xor) < 4 {
            return self.move_by_dpp(
                data,
                DppControl::quad_perm([0, 1, 2, 3].map(|lane| (lane & and | or) ^ xor)),
            );
        }
        if (and, or) == (31, 0) && xor < 16 && self.config.info().dpp_row_share {
            return self.move_by_dpp(data, DppControl::RowXmask(xor));
        }
        let (data, moved) = (self.in_vgprs(data), self.program.new_temp(Class::V1));
        let inst = self.push(ds_swizzle_b32, &[moved], &[data]);
        self.program.insts[inst].modifiers = shc_machine::Modifiers::Immediate(pattern);
        moved
    }

    fn permute(&mut self, address: Operand, data: Operand) -> Operand {
        let fetched = self.program.new_temp(Class::V1);
        self.push(ds_bpermute_b32, &[fetched], &[address, data]);
        fetched
    }

    /// Each lane has four bits of `selectors`, which name a lane of its own row.
    fn permute_in_rows(&mut self, data: Operand, selectors: Operand) -> Operand {
        let (lane, two) = (
            self.count_lanes_below(Operand::lanes(true, self.config), Operand::ZERO),
            Operand::constant(2),
        );
        let shift = self.valu(v_lshlrev_b32, [two, lane]);
        let selector = self.valu(v_lshrrev_b64, [shift, selectors]).dword(0);
        let source = self.valu(v_bfi_b32, [Operand::constant(15), selector, lane]);
        let (address, data) = (self.valu(v_lshlrev_b32, [two, source]), self.in_vgprs(data));
        self.permute(address, data)
    }

    fn shuffle(&mut self, data: Operand, lane: Operand) -> Operand {
        let address = self.valu(v_lshlrev_b32, [Operand::constant(2), lane]);
        let near = self.permute(address, data);
        if !self.has_upper_half() || self.config.info().bpermute_reach == 64 {
            return near;
        }
        // The permute reaches only the lane's own half. So permute a copy whose halves are swapped as well, and take
        // that where the source lane is in the other half.
        let source_is_high = self.valu(v_cmp_le_u32, [Operand::constant(32), lane]);
        let is_high = self.salu(s_bfm_b64, [Operand::constant(32); 2]);
        let (crosses, _) = self.mask_op([s_xor_b32, s_xor_b64], &[source_is_high, is_high]);
        let far = self.permute_from_other_half(address, data);
        self.valu(v_cndmask_b32, [near, far, crosses])
    }

    fn permute_from_other_half(&mut self, address: Operand, data: Operand) -> Operand {
        if self.config.info().across_halves == AcrossHalves::SharedVgprs {
            self.program.resources.shared_vgprs = SHARED_VGPR_GRANULE;
        }
        if self.has_all_lanes() {
            let swapped = self.program.new_temp(Class::V1);
            let swap = SwapHalfWavesOperands {
                result: swapped,
                saved: None,
                source: data,
            };
            let swap = self.push(Pseudo::SwapHalfWaves, &swap.defs(), &swap.srcs());
            self.program.insts[swap].flags = InstFlags::EARLY_CLOBBER;
            return self.permute(address, swapped);
        }
        // The copy passes through idle lanes, whose ordinary VGPRs may hold values that they will need.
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

    fn new_saved_exec(&mut self) -> SavedExec {
        SavedExec {
            mask: self.program.new_temp(self.mask_class()),
            scc: self.new_scc(),
        }
    }

    fn linear_vgprs(&mut self, first: u8, dwords: u8) -> Operand {
        let reserved = &mut self.program.resources.linear_vgprs;
        *reserved = (*reserved).max((first + dwords).into());
        Operand::linear(first.into(), dwords)
    }

    /// The sum of equal values is a multiple of one, and most other results are that value itself.
    fn reduce_uniform(
        &mut self,
        arg: Value,
        Reduction {
            combiner,
            bits,
            span,
        }: Reduction,
    ) -> Option<Operand> {
        use Combiner::*;
        let (value, exec) = (
            Some(arg).filter(|&arg| self.is_uniform(arg))?,
            Operand::exec(self.config),
        );
        let is_whole = span == Span::Cluster(self.config.wave_size as u8);
        let count = match (combiner, span) {
            (Imin | Imax | Umin | Umax | Iand | Ior, Span::Cluster(_) | Span::Inclusive) => {
                return Some(self.get(value));
            }
            _ if combiner != Iadd || bits != 32 => return None,
            (_, Span::Inclusive | Span::Exclusive) => {
                let active = self.copy(Class::scalar(exec.dwords()), exec);
                self.count_lanes_below(active, Operand::constant((span == Span::Inclusive).into()))
            }
            _ if is_whole => self.salu(
                if exec.dwords() == 1 {
                    s_bcnt1_i32_b32
                } else {
                    s_bcnt1_i32_b64
                },
                [exec],
            ),
            _ => return None,
        };
        let value = self.get(value);
        Some(if value.bits() == Some(1) {
            count
        } else {
            self.word_op(Op::Imul, count, value)
        })
    }

    fn reduce(&mut self, arg: Value, reduction: Reduction) -> Operand {
        let source = self.get(arg);
        let source = self.in_vgprs(source);
        let (size, is_wide) = (source.dwords(), reduction.bits == 64);
        let moved_size = size + u8::from(is_wide && reduction.combiner == Combiner::Imul);
        let (total, moved, saved_exec) = if self.has_all_lanes() {
            (
                self.program.new_temp(Class::vector(size)),
                self.program.new_temp(Class::vector(moved_size)),
                None,
            )
        } else {
            (
                self.linear_vgprs(0, size),
                self.linear_vgprs(size, moved_size),
                Some(self.program.new_temp(self.mask_class())),
            )
        };
        let is_uniform = reduction.span == Span::Cluster(self.config.wave_size as u8);
        let result = self.program.new_temp(if is_uniform {
            Class::scalar(size)
        } else {
            Class::vector(size)
        });
        let scalar = self.program.new_temp(Class::scalar(size));
        let operands = ReduceOperands {
            result,
            total,
            moved,
            saved_exec,
            scalar,
            carry: is_wide.then(|| self.program.new_temp(self.mask_class())),
            scc: self.new_scc(),
            source,
        };
        let inst = self.push(
            Pseudo::Reduce(reduction),
            &operands.defs(),
            &operands.srcs(),
        );
        self.program.insts[inst].flags = InstFlags::EARLY_CLOBBER;
        result
    }
}
