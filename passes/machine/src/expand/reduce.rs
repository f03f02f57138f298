//! Reductions and scans: a logarithmic number of steps across lanes, with every lane on.
//!
//! Idle lanes take part with the operation's identity. Within a row of 16 lanes DPP moves the data; between rows gfx9
//! has DPP broadcasts, and later chips have `v_permlanex16_b32` and then `v_readlane_b32` between the halves.

use super::Writer;
use shc_isa::{Dpp16, DppControl, Modifiers, Op as Hw, Type, Variant};
use shc_machine::{Combiner, Operand, Reduction, Span};

const ALL_ROWS: u8 = 0b1111;

struct Reducer<'a, 'b> {
    writer: &'a mut Writer<'b>,
    reduction: Reduction,
    /// The running result, and room for a moved copy of it.
    total: Operand,
    moved: Operand,
    /// A third dword of `moved`, for the 64-bit product.
    spare: Option<Operand>,
    scalar: Operand,
    carry: Operand,
}

/// `defs` are as [`shc_machine::Pseudo::Reduce`] lists them. The saved exec is `OFF` where every lane is on anyway.
pub(super) fn expand(writer: &mut Writer, reduction: Reduction, defs: &[Operand], source: Operand) {
    let &[result, total, moved, saved, scalar, carry, _] = defs else {
        unreachable!("seven definitions")
    };
    let spare = (moved.dwords() > total.dwords()).then(|| moved.dword(total.dwords()));
    let mut reducer = Reducer {
        writer,
        reduction,
        total,
        moved: moved.part(0, total.dwords()),
        spare,
        scalar,
        carry,
    };
    // The first step of a reduction writes every lane, and so can read the source where it is.
    let is_direct =
        saved.is_off() && matches!(reduction.span, Span::Cluster(_)) && reducer.dpp_op().is_some();
    if !is_direct {
        reducer.load(source, saved);
    }
    match reduction.span {
        Span::Cluster(size) => reducer.reduce(if is_direct { source } else { total }, size.into()),
        Span::Inclusive => reducer.scan(),
        Span::Exclusive => {
            reducer.shift_up();
            reducer.scan();
        }
    }
    let Reducer { writer, total, .. } = reducer;
    if !saved.is_off() {
        writer.mov(writer.exec(), saved);
    }
    if result.is_vector() {
        writer.mov(result, total);
    } else {
        read_lane(writer, result, total, writer.program.config.wave_size - 1);
    }
}

fn read_lane(writer: &mut Writer, to: Operand, from: Operand, lane: u32) {
    for dword in 0..to.dwords() {
        writer.emit(
            Hw::v_readlane_b32,
            &[to.dword(dword)],
            &[from.dword(dword), Operand::constant(lane)],
        );
    }
}

impl Reducer<'_, '_> {
    fn identity(&self, dword: u8) -> Operand {
        let Reduction {
            combiner,
            bits,
            span,
        } = self.reduction;
        let sign = 1u64 << (bits - 1);
        let by_size = |values: [u64; 3]| values[usize::from(bits / 32)];
        let infinity = by_size([0x7c00, 0x7f80_0000, 0x7ff0 << 48]);
        let value = match combiner {
            Combiner::Iadd | Combiner::Umax | Combiner::Ior | Combiner::Ixor => 0,
            Combiner::Imul => 1,
            Combiner::Imin => sign - 1,
            Combiner::Imax => sign,
            Combiner::Umin | Combiner::Iand => u64::MAX,
            // Only -0 leaves every sum alone, but the first lane of an exclusive scan must see +0.
            Combiner::Fadd if span == Span::Exclusive => 0,
            Combiner::Fadd => sign,
            Combiner::Fmul => by_size([0x3c00, 0x3f80_0000, 0x3ff0 << 48]),
            Combiner::Fmin => infinity,
            Combiner::Fmax => infinity | sign,
        };
        Operand::constant((value >> (32 * dword)) as u32)
    }

    fn fill_with_identity(&mut self, to: Operand) {
        (0..to.dwords()).for_each(|dword| self.writer.mov(to.dword(dword), self.identity(dword)));
    }

    fn load(&mut self, source: Operand, saved: Operand) {
        if saved.is_off() {
            return self.writer.mov(self.total, source);
        }
        self.writer.enter_whole_wave(saved);
        for dword in 0..source.dwords() {
            let (total, mut identity) = (self.total.dword(dword), self.identity(dword));
            let is_inline = identity
                .bits()
                .is_some_and(|bits| Type::B32.is_inline(bits));
            if !is_inline && !self.writer.program.config.info().vop3_literal {
                self.writer.mov(total, identity);
                identity = total;
            }
            self.writer.emit(
                Hw::v_cndmask_b32,
                &[total],
                &[identity, source.dword(dword), saved],
            );
        }
    }

    /// Afterwards every lane has its cluster's result; or, for the whole wave, at least the last lane has.
    fn reduce(&mut self, mut source: Operand, cluster: u32) {
        use DppControl::{RowHalfMirror, RowMirror};
        let butterflies = [
            DppControl::quad_perm([1, 0, 3, 2]),
            DppControl::quad_perm([2, 3, 0, 1]),
            RowHalfMirror,
            RowMirror,
        ];
        for control in butterflies.into_iter().take(cluster.ilog2() as usize) {
            self.step(
                std::mem::replace(&mut source, self.total),
                control,
                ALL_ROWS,
                false,
            );
        }
        match (cluster, self.writer.program.config.info().dpp_across_rows) {
            (..32, _) => {}
            (32, true) => {
                /// In each 32 lanes: keep all five bits of the lane number, then flip bit 4.
                const OTHER_ROW: i32 = 0x1f | 0x10 << 10;
                for dword in 0..self.total.dwords() {
                    self.writer
                        .emit(
                            Hw::ds_swizzle_b32,
                            &[self.moved.dword(dword)],
                            &[self.total.dword(dword)],
                        )
                        .modifiers = shc_machine::Modifiers::Immediate(OTHER_ROW);
                }
                self.combine(self.moved);
            }
            (_, true) => self.broadcast_rows(),
            (_, false) => {
                self.fetch_end_of_other_row();
                self.combine(self.moved);
                if cluster == 64 {
                    read_lane(self.writer, self.scalar, self.total, 31);
                    self.combine(self.scalar);
                }
            }
        }
    }

    fn scan(&mut self) {
        for distance in [1, 2, 4, 8] {
            self.step(self.total, DppControl::RowShr(distance), ALL_ROWS, true);
        }
        let (config, exec) = (self.writer.program.config, self.writer.exec());
        if config.info().dpp_across_rows {
            return self.broadcast_rows();
        }
        self.fetch_end_of_other_row();
        let sixteen = Operand::constant(16);
        (0..exec.dwords()).for_each(|half| {
            _ = self
                .writer
                .emit(Hw::s_bfm_b32, &[exec.dword(half)], &[sixteen, sixteen])
        });
        self.combine(self.moved);
        if config.wave_size == 64 {
            read_lane(self.writer, self.scalar, self.total, 31);
            self.writer
                .emit(Hw::s_bfm_b64, &[exec], &[Operand::constant(32); 2]);
            self.combine(self.scalar);
        }
        self.writer.mov(exec, Operand::lanes(true, config));
    }

    /// Each lane takes the value of the lane before it, and the first takes the identity.
    fn shift_up(&mut self) {
        let config = self.writer.program.config;
        self.fill_with_identity(self.moved);
        if config.info().dpp_across_rows {
            self.move_across(Dpp16::new(DppControl::WaveShr));
        } else {
            self.move_across(Dpp16::new(DppControl::RowShr(1)));
            for row_start in (16..config.wave_size).step_by(16) {
                read_lane(self.writer, self.scalar, self.total, row_start - 1);
                for dword in 0..self.total.dwords() {
                    let sources = [self.scalar.dword(dword), Operand::constant(row_start)];
                    self.writer
                        .emit(Hw::v_writelane_b32, &[self.moved.dword(dword)], &sources);
                }
            }
        }
        std::mem::swap(&mut self.total, &mut self.moved);
    }

    fn broadcast_rows(&mut self) {
        self.step(self.total, DppControl::RowBcast15, 0b1010, true);
        self.step(self.total, DppControl::RowBcast31, 0b1100, true);
    }

    fn fetch_end_of_other_row(&mut self) {
        let last = Operand::constant(u32::MAX);
        for dword in 0..self.total.dwords() {
            self.writer.emit(
                Hw::v_permlanex16_b32,
                &[self.moved.dword(dword)],
                &[self.total.dword(dword), last, last],
            );
        }
    }

    fn move_across(&mut self, dpp: Dpp16) {
        for dword in 0..self.total.dwords() {
            let mods = self.writer.emit(
                Hw::v_mov_b32,
                &[self.moved.dword(dword)],
                &[self.total.dword(dword)],
            );
            mods.alu_mut().variant = Variant::Dpp16(dpp);
        }
    }

    /// Combines each lane with another. A lane that has no other stays as it is.
    fn step(
        &mut self,
        source: Operand,
        control: DppControl,
        row_mask: u8,
        some_have_no_other: bool,
    ) {
        let dpp = Dpp16 {
            row_mask,
            ..Dpp16::new(control)
        };
        match self.dpp_op() {
            Some(op) => {
                self.writer
                    .emit(op, &[self.total], &[source; 2])
                    .alu_mut()
                    .variant = Variant::Dpp16(dpp)
            }
            None => {
                if some_have_no_other {
                    self.fill_with_identity(self.moved);
                }
                self.move_across(dpp);
                self.combine(self.moved);
            }
        }
    }

    fn dpp_op(&self) -> Option<Hw> {
        let target = self.writer.program.config.target;
        self.single_op()
            .filter(|op| self.total.dwords() == 1 && op.modifiers(target).contains(Modifiers::DPP))
    }

    /// The instruction that does the operation, on each dword for the bitwise ones.
    fn single_op(&self) -> Option<Hw> {
        let by_size = |ops: [Hw; 3]| Some(ops[usize::from(self.reduction.bits / 32)]);
        let narrow = |op| (self.reduction.bits == 32).then_some(op);
        match self.reduction.combiner {
            Combiner::Iadd => narrow(Hw::v_add_u32),
            Combiner::Imul => narrow(Hw::v_mul_lo_u32),
            Combiner::Imin => narrow(Hw::v_min_i32),
            Combiner::Imax => narrow(Hw::v_max_i32),
            Combiner::Umin => narrow(Hw::v_min_u32),
            Combiner::Umax => narrow(Hw::v_max_u32),
            Combiner::Iand => Some(Hw::v_and_b32),
            Combiner::Ior => Some(Hw::v_or_b32),
            Combiner::Ixor => Some(Hw::v_xor_b32),
            Combiner::Fadd => by_size([Hw::v_add_f16, Hw::v_add_f32, Hw::v_add_f64]),
            Combiner::Fmul => by_size([Hw::v_mul_f16, Hw::v_mul_f32, Hw::v_mul_f64]),
            Combiner::Fmin => by_size([Hw::v_min_f16, Hw::v_min_f32, Hw::v_min_f64]),
            Combiner::Fmax => by_size([Hw::v_max_f16, Hw::v_max_f32, Hw::v_max_f64]),
        }
    }

    /// `total = other op total`
    fn combine(&mut self, other: Operand) {
        let (total, carry) = (self.total, self.carry);
        if let Some(op) = self.single_op() {
            let dwords = op.info().defs[0].dwords;
            for first in (0..total.dwords()).step_by(dwords.into()) {
                let total = total.part(first, dwords);
                self.writer
                    .emit(op, &[total], &[other.part(first, dwords), total]);
            }
            return;
        }
        let ([low, high], [other_low, other_high]) = (
            [0, 1].map(|half| total.dword(half)),
            [0, 1].map(|half| other.dword(half)),
        );
        let keeps_total = match self.reduction.combiner {
            Combiner::Iadd => {
                self.writer
                    .emit(Hw::v_add_co_u32, &[low, carry], &[other_low, low]);
                self.writer.emit(
                    Hw::v_addc_co_u32,
                    &[high, carry],
                    &[other_high, high, carry],
                );
                return;
            }
            Combiner::Imul => {
                let spare = self.spare.expect("a third dword");
                self.writer
                    .emit(Hw::v_mul_lo_u32, &[high], &[other_low, high]);
                for (op, factor) in [
                    (Hw::v_mul_lo_u32, other_high),
                    (Hw::v_mul_hi_u32, other_low),
                ] {
                    self.writer.emit(op, &[spare], &[factor, low]);
                    self.writer.emit(Hw::v_add_u32, &[high], &[spare, high]);
                }
                self.writer
                    .emit(Hw::v_mul_lo_u32, &[low], &[other_low, low]);
                return;
            }
            Combiner::Imin => Hw::v_cmp_gt_i64,
            Combiner::Imax => Hw::v_cmp_lt_i64,
            Combiner::Umin => Hw::v_cmp_gt_u64,
            _ => Hw::v_cmp_lt_u64,
        };
        self.writer.emit(keeps_total, &[carry], &[other, total]);
        self.writer
            .emit(Hw::v_cndmask_b32, &[low], &[other_low, low, carry]);
        self.writer
            .emit(Hw::v_cndmask_b32, &[high], &[other_high, high, carry]);
    }
}
