//! Reductions and scans.
//!
//! One of a divergent value is a sequence of DPP steps with every lane on. It stays a single
//! pseudo-op until `expand`, so that nothing is scheduled or spilled into the middle of it. The
//! pseudo-op lists the temporaries of the sequence, for the allocator to find registers for.

use crate::Selection;
use crate::alu::MaskOp;
use crate::values::require;
use shc_machine::{Class, Combiner, InstFlags, Operand, Pseudo, ReduceOperands, Reduction, Span};
use shc_nir::{Op, Value};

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
    /// A reduction or a scan by `op`. A cluster size of 0 stands for the whole wave.
    pub(super) fn reduction(&mut self, value: Value, op: Op, cluster_size: u8) -> Option<Operand> {
        let inst = &self.nir[value];
        let span = match (inst.op, cluster_size) {
            (Op::InclusiveScan, _) => Span::Inclusive,
            (Op::ExclusiveScan, _) => Span::Exclusive,
            (_, 0) => self.whole_wave(),
            (_, lanes) => Span::Cluster(lanes),
        };
        let reduction = Reduction {
            combiner: combiner(op)?,
            bits: inst.ty.bits,
            span,
        };
        let [arg] = self.args(value);
        let shortcut = self.reduce_uniform(arg, reduction);
        Some(shortcut.unwrap_or_else(|| self.reduce_across_lanes(arg, reduction)))
    }

    fn whole_wave(&self) -> Span {
        Span::Cluster(self.config.wave_size as u8)
    }

    /// Where all lanes have the same value, most results follow without looking at another lane.
    fn reduce_uniform(&mut self, arg: Value, reduction: Reduction) -> Option<Operand> {
        use Combiner::*;
        require(self.is_uniform(arg))?;
        // Combining a value with itself changes nothing. But an exclusive scan starts with none.
        let is_idempotent = matches!(reduction.combiner, Imin | Imax | Umin | Umax | Iand | Ior);
        if is_idempotent && reduction.span != Span::Exclusive {
            return Some(self.operand(arg));
        }

        // A sum is the value times the number of lanes that take part.
        require(reduction.combiner == Iadd && reduction.bits == 32)?;
        let lanes = match reduction.span {
            Span::Inclusive | Span::Exclusive => {
                let own_lane = u32::from(reduction.span == Span::Inclusive);
                let active = self.copy_of_exec();
                self.count_lanes_below(active, Operand::constant(own_lane))
            }
            span if span == self.whole_wave() => {
                let op = MaskOp::COUNT_LANES.in_wave(self.config.wave_size);
                self.salu(op, [self.exec()])
            }
            Span::Cluster(_) => return None,
        };
        let term = self.operand(arg);
        Some(match term.bits() {
            Some(1) => lanes,
            _ => self.word_op(Op::Imul, lanes, term),
        })
    }

    fn reduce_across_lanes(&mut self, arg: Value, reduction: Reduction) -> Operand {
        let source = self.operand(arg);
        let source = self.in_vgprs(source);
        let size = source.dwords();
        let is_wide = reduction.bits == 64;
        // A 64-bit product needs one more register, for a partial product.
        let moved_size = size + u8::from(is_wide && reduction.combiner == Combiner::Imul);

        let total;
        let moved;
        let saved_exec;
        if self.has_all_lanes() {
            total = self.program.new_temp(Class::vector(size));
            moved = self.program.new_temp(Class::vector(moved_size));
            saved_exec = None;
        } else {
            // Idle lanes are switched on, and take part with the combiner's identity.
            total = self.linear_vgprs(0, size);
            moved = self.linear_vgprs(size, moved_size);
            saved_exec = Some(self.new_mask());
        }
        let result_class = if reduction.span == self.whole_wave() {
            Class::scalar(size)
        } else {
            Class::vector(size)
        };
        let operands = ReduceOperands {
            result: self.program.new_temp(result_class),
            total,
            moved,
            saved_exec,
            scalar: self.program.new_temp(Class::scalar(size)),
            carry: is_wide.then(|| self.new_mask()),
            scc: self.new_scc(),
            source,
        };
        let op = Pseudo::Reduce(reduction);
        let inst = self.push(op, &operands.defs(), &operands.srcs());
        // The temporaries are written while the source is still needed.
        self.program.insts[inst].flags = InstFlags::EARLY_CLOBBER;
        operands.result
    }
}
