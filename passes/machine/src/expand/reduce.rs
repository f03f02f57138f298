//! Reductions and scans: a logarithmic number of steps across lanes, with every lane on.
//!
//! Idle lanes take part with the operation's *identity*, the value that changes no result. In each
//! step, a lane combines its running total with that of one other lane. A reduction pairs lanes off
//! as a butterfly does. A scan looks back twice as far each time (Hillis and Steele, "Data Parallel
//! Algorithms", 1986):
//!
//! ```text
//! reduction      a      b      c      d         scan        a    b     c      d
//! lane ^ 1       ab     ab     cd     cd        lane - 1    a    ab    bc     cd
//! lane ^ 2       abcd   abcd   abcd   abcd      lane - 2    a    ab    abc    abcd
//! ```
//!
//! Within a *row* of 16 lanes, DPP lets an instruction read another lane for free. Between rows,
//! gfx9 has DPP broadcasts. Later chips have `v_permlanex16_b32` between the two rows of 32 lanes,
//! and `v_readlane_b32` between the halves of a wave64.

use super::writer::Writer;
use shc_isa::{Dpp16, DppControl, Modifiers, Op as Hw, Type};
use shc_machine::{Combiner, Operand, ReduceOperands, Reduction, Span};

/// Row masks of DPP: the rows of 16 lanes that an instruction writes.
const ALL_ROWS: u8 = 0b1111;
const ODD_ROWS: u8 = 0b1010;
const HIGH_ROWS: u8 = 0b1100;

/// Which lanes of a step have another lane to combine with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Partners {
    All,
    /// The rest keep their total.
    Some,
}

struct Reducer<'a, 'b> {
    writer: &'a mut Writer<'b>,
    reduction: Reduction,
    /// Each lane's running result.
    total: Operand,
    /// Room for another lane's total.
    moved: Operand,
    /// A third dword of `moved`, for the 64-bit product.
    spare: Option<Operand>,
    /// Room for one lane's total, on its way to all lanes.
    scalar: Operand,
    carry: Option<Operand>,
}

pub(super) fn expand(writer: &mut Writer, reduction: Reduction, operands: ReduceOperands) {
    let ReduceOperands {
        result,
        total,
        moved,
        saved_exec,
        scalar,
        carry,
        source,
        ..
    } = operands;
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
    // The first step of a reduction writes every lane, so it can read the source where that is.
    let is_direct = saved_exec.is_none()
        && matches!(reduction.span, Span::Cluster(_))
        && reducer.dpp_op().is_some();
    if !is_direct {
        reducer.load(source, saved_exec);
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
    // Only the active lanes of the result may be written.
    if let Some(saved) = saved_exec {
        writer.restore_exec(saved);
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

    /// Turns every lane on, and starts each total as the source, or the identity in an idle lane.
    fn load(&mut self, source: Operand, saved_exec: Option<Operand>) {
        let Some(saved) = saved_exec else {
            return self.writer.mov(self.total, source);
        };
        self.writer.enter_whole_wave(saved);
        for dword in 0..source.dwords() {
            let total = self.total.dword(dword);
            let mut identity = self.identity(dword);
            let is_inline = identity
                .bits()
                .is_some_and(|bits| Type::B32.is_inline(bits));
            // The select needs the long encoding, which on gfx9 has no room for a literal.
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

    /// Gives every lane its cluster's result. For the whole wave, only the last lane need have it.
    fn reduce(&mut self, mut source: Operand, cluster: u32) {
        use DppControl::{RowHalfMirror, RowMirror};
        // All lanes of a group agree after a step, so mirroring reaches the next group as well as
        // an xor of the lane number would.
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
                Partners::All,
            );
        }
        if cluster <= 16 {
            return;
        }
        if !self.writer.program.config.info().dpp_across_rows {
            self.fetch_end_of_other_row();
            self.combine(self.moved);
            if cluster == 64 {
                self.add_low_half();
            }
        } else if cluster == 64 {
            self.broadcast_rows();
        } else {
            // A broadcast only goes upward, but both rows need this result.
            self.swizzle_rows();
            self.combine(self.moved);
        }
    }

    /// Combines the active lanes with the total of lanes 0 to 31.
    fn add_low_half(&mut self) {
        read_lane(self.writer, self.scalar, self.total, 31);
        self.combine(self.scalar);
    }

    /// Gives each lane the total of the lane 16 away.
    fn swizzle_rows(&mut self) {
        /// In each 32 lanes: keep all five bits of the lane number, then flip bit 4.
        const OTHER_ROW: i32 = 0x1f | 0x10 << 10;
        for dword in 0..self.total.dwords() {
            let moved = self.moved.dword(dword);
            let total = self.total.dword(dword);
            let swizzle = self.writer.emit(Hw::ds_swizzle_b32, &[moved], &[total]);
            swizzle.modifiers = shc_machine::Modifiers::Immediate(OTHER_ROW);
        }
    }

    /// Gives each lane the total of itself and all lanes below it.
    fn scan(&mut self) {
        for distance in [1, 2, 4, 8] {
            self.step(
                self.total,
                DppControl::RowShr(distance),
                ALL_ROWS,
                Partners::Some,
            );
        }
        let config = self.writer.program.config;
        let exec = self.writer.exec();
        if config.info().dpp_across_rows {
            return self.broadcast_rows();
        }
        self.fetch_end_of_other_row();
        // Only the upper row of each 32 lanes takes in the other.
        let sixteen = Operand::constant(16);
        for half in 0..exec.dwords() {
            self.writer
                .emit(Hw::s_bfm_b32, &[exec.dword(half)], &[sixteen, sixteen]);
        }
        self.combine(self.moved);
        if config.wave_size == 64 {
            read_lane(self.writer, self.scalar, self.total, 31);
            // Only the upper 32 lanes take in the lower.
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
            // That shift stops at the end of each row, so those values are carried over singly.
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

    /// Adds the last lane of rows 0 and 2 to the next row, and then lane 31 to the upper half.
    fn broadcast_rows(&mut self) {
        self.step(self.total, DppControl::RowBcast15, ODD_ROWS, Partners::Some);
        self.step(
            self.total,
            DppControl::RowBcast31,
            HIGH_ROWS,
            Partners::Some,
        );
    }

    /// Gives each lane the total of the last lane in the other row of its 32 lanes.
    fn fetch_end_of_other_row(&mut self) {
        // Each lane has four bits of selector, and all of them say 15.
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
            let moved = self.moved.dword(dword);
            let total = self.total.dword(dword);
            self.writer.emit_dpp(Hw::v_mov_b32, moved, &[total], dpp);
        }
    }

    /// Combines each lane with another. A lane that has no other stays as it is.
    fn step(&mut self, source: Operand, control: DppControl, row_mask: u8, partners: Partners) {
        let dpp = Dpp16 {
            row_mask,
            ..Dpp16::new(control)
        };
        match self.dpp_op() {
            Some(op) => self.writer.emit_dpp(op, self.total, &[source; 2], dpp),
            None => {
                // DPP leaves a lane without a partner unwritten, but the combining does not.
                if partners == Partners::Some {
                    self.fill_with_identity(self.moved);
                }
                self.move_across(dpp);
                self.combine(self.moved);
            }
        }
    }

    /// The instruction that both fetches from another lane and combines, if there is one.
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
        let total = self.total;
        if let Some(op) = self.single_op() {
            let dwords = op.info().defs[0].dwords;
            for first in (0..total.dwords()).step_by(dwords.into()) {
                let total = total.part(first, dwords);
                self.writer
                    .emit(op, &[total], &[other.part(first, dwords), total]);
            }
            return;
        }
        self.combine_wide_integers(other);
    }

    /// The hardware has no single instruction for these.
    fn combine_wide_integers(&mut self, other: Operand) {
        let total = self.total;
        let carry = self.carry.expect("a lane mask for 64 bits");
        let [low, high] = [0, 1].map(|half| total.dword(half));
        let [other_low, other_high] = [0, 1].map(|half| other.dword(half));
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
                // high = other_low * high + other_high * low + the carry of other_low * low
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
