//! Appends instructions to the open block. A rule names an op and its sources; the builder makes
//! the temps for its results, and brings the sources to where the op can read them.
//!
//! | File       | Job                                                          |
//! |------------|--------------------------------------------------------------|
//! | `files`    | Moves values between SGPRs and VGPRs                         |
//! | `legalise` | Fits sources to the limits of an encoding                    |
//! | `tuples`   | Puts values of several dwords together, and takes them apart |
//! | `subdword` | Reads and writes bytes and halves in place                   |

mod files;
mod legalise;
mod subdword;
mod tuples;

pub use files::Conversion;
pub use tuples::Pair;

use crate::Selection;
use arrayvec::ArrayVec;
use shc_isa::{Implicit, Op as Hw, OperandInfo, Place, Reg, Type};
use shc_machine::{AluModifiers, Class, InstFlags, InstId, Modifiers, Op, Operand, Pseudo};

/// The sources of an ALU instruction, while they are made legal.
pub type Sources = ArrayVec<Operand, 4>;

/// The two results of an op that has a carry.
#[derive(Clone, Copy)]
pub struct WithCarry {
    pub result: Operand,
    /// scc on the scalar unit, and a lane mask on the vector unit.
    pub carry: Operand,
}

/// The bit that stands for a source in `neg`, `abs` and `op_sel`.
pub const fn source_bit(index: usize) -> u8 {
    1 << index
}

/// The modifiers that change nothing. For a packed op they are not all 0.
pub fn plain_modifiers(op: Hw) -> AluModifiers {
    AluModifiers {
        op_sel_hi: shc_isa::Mods::of(op).op_sel_hi,
        ..AluModifiers::default()
    }
}

impl Selection<'_> {
    /// Appends an instruction just as it is given.
    pub fn push(&mut self, op: impl Into<Op>, defs: &[Operand], srcs: &[Operand]) -> InstId {
        let inst = self.program.new_inst(op, defs, srcs);
        // The sweep reports this with the NIR op's name, so no rule need check for its own ops.
        if let Some(op) = self.program.op(inst).hardware()
            && !self.has(op)
        {
            self.missing_op.get_or_insert(op);
        }
        let definitions = &mut self.state.definitions;
        definitions.resize(self.program.temps.len(), inst);
        for temp in defs.iter().filter_map(|def| def.temp()) {
            definitions[temp] = inst;
        }
        self.state.block_insts.push(inst);
        inst
    }

    /// Appends a pseudo-op that has no operands.
    pub fn mark(&mut self, op: Pseudo) {
        self.push(op, &[], &[]);
    }

    /// The instruction that defines a temp, if that is a hardware instruction of the open block.
    pub fn local_definition(&self, operand: Operand) -> Option<(InstId, Hw)> {
        let inst = self.definition(operand)?;
        let op = self.program.op(inst).hardware()?;
        (inst >= self.block_start).then_some((inst, op))
    }

    fn definition(&self, operand: Operand) -> Option<InstId> {
        let temp = operand.temp()?;
        self.state.definitions.get(temp.0 as usize).copied()
    }

    /// Whether the target has an op.
    pub fn has(&self, op: Hw) -> bool {
        op.exists_on(self.config.target)
    }

    pub fn exec(&self) -> Operand {
        Operand::exec(self.config)
    }

    pub fn mask_class(&self) -> Class {
        Class::mask(self.config)
    }

    pub fn new_mask(&mut self) -> Operand {
        self.program.new_temp(self.mask_class())
    }

    pub fn new_scc(&mut self) -> Operand {
        self.program.new_temp(Class::SCC).at(Reg::SCC)
    }

    /// A temp for a result, as the op table describes it.
    fn new_result(&mut self, slot: &OperandInfo) -> Operand {
        let class = match (slot.place, slot.ty) {
            (_, Type::Mask) => self.mask_class(),
            (Place::Sgpr, _) => Class::scalar(slot.dwords),
            (_, Type::B16 | Type::F16) => Class::V_HALF,
            _ => Class::vector(slot.dwords),
        };
        self.program.new_temp(class)
    }

    /// A scalar ALU instruction. Its sources must be uniform. If it reads scc, that comes last.
    pub fn salu<const N: usize>(&mut self, op: Hw, srcs: [Operand; N]) -> Operand {
        let result = self.new_result(&op.info().defs[0]);
        self.salu_into(op, Some(result), &srcs);
        result
    }

    /// The same with a result of the caller's, or none. Gives the scc that it writes, or `OFF`.
    pub fn salu_into(&mut self, op: Hw, result: Option<Operand>, srcs: &[Operand]) -> Operand {
        let mut srcs: Sources = srcs.iter().copied().collect();
        self.legalise_salu(op, &mut srcs);
        let writes_scc = op.info().writes.contains(Implicit::SCC);
        let scc = writes_scc.then(|| self.new_scc());
        let defs: ArrayVec<_, 2> = result.into_iter().chain(scc).collect();
        self.push(op, &defs, &srcs);
        scc.unwrap_or(Operand::OFF)
    }

    /// A vector ALU instruction without modifiers.
    pub fn valu<const N: usize>(&mut self, op: Hw, srcs: [Operand; N]) -> Operand {
        self.valu_with(op, &srcs, plain_modifiers(op))
    }

    /// A vector ALU instruction with modifiers.
    pub fn valu_with(&mut self, op: Hw, srcs: &[Operand], mods: AluModifiers) -> Operand {
        self.valu_with_carry(op, srcs, mods).result
    }

    /// The same, with the carry too. That is `OFF` if the op has none.
    pub fn valu_with_carry(
        &mut self,
        op: Hw,
        srcs: &[Operand],
        mut mods: AluModifiers,
    ) -> WithCarry {
        let mut srcs: Sources = srcs.iter().copied().collect();
        // The first three steps look for a cheaper form. The last makes whatever they leave legal.
        let op = self.commute_scalar_first(op, &mut srcs, &mut mods);
        self.read_subdwords_in_place(op, &mut srcs, &mut mods);
        let op = self.literal_form(op, &mut srcs, mods).unwrap_or(op);
        self.legalise_valu(op, &mut srcs, mods);

        let slots = op.info().defs.iter();
        let mut defs: ArrayVec<_, 2> = slots.map(|slot| self.new_result(slot)).collect();
        // No rule reads the carry of a wide multiply-add, so it need take no SGPRs.
        let is_wide_product = matches!(op, Hw::v_mad_u64_u32 | Hw::v_mad_i64_i32);
        if is_wide_product && self.config.info().null {
            defs[1] = Operand::fixed(Reg::NULL, defs[1].dwords());
        }
        let inst = self.push(op, &defs, &srcs);
        self.program.insts[inst].modifiers = Modifiers::Alu(mods);
        if is_wide_product && self.config.info().mad64_overlap_bug {
            self.program.insts[inst].flags |= InstFlags::EARLY_CLOBBER;
        }
        WithCarry {
            result: defs[0],
            carry: defs.get(1).copied().unwrap_or(Operand::OFF),
        }
    }
}
