//! The facts of exports, interpolation and direct loads.

use super::counters::Wait;
use super::facts::{Facts, Kinds, Roles};
use super::survey::Survey;
use crate::{
    Counter, Export, ExportTarget, Format, Generation, Implicit, Inst, Interpolation, OpInfo,
};

impl Survey {
    #[cold]
    pub(super) fn add_graphics(&mut self, facts: &mut Facts, inst: &Inst, info: &OpInfo) {
        let target = self.config().target;
        let fields = Interpolation::decode(inst.mods.imm);
        if info.reads.contains(Implicit::M0) || inst.exports_row() {
            facts.kinds |= Kinds::EARLY_M0_READER;
            self.add_implicit(facts, Implicit::M0, Roles::READS, Roles::empty());
        }
        match info.format {
            Format::Export => self.add_export(facts, inst),
            Format::LdsDirect => {
                self.add_operand(facts, inst.defs[0], Roles::WRITES, Roles::empty());
                self.add_implicit(facts, Implicit::EXEC, Roles::empty(), Roles::OBEYS_EXEC);
                facts.counter = Some(Counter::Export);
                facts.unfinished_valu = fields.wait_vdst;
                facts.kinds |= Kinds::DIRECT_LOAD;
                facts.kinds.set(Kinds::VA_VDST, fields.wait_vdst == 0);
                facts.kinds.set(
                    Kinds::VM_VSRC,
                    target.generation() >= Generation::Gfx12 && !fields.skips_vm_vsrc,
                );
            }
            _ => self.add_vector(facts, inst, info),
        }
        if info.format == Format::Vinterp && fields.wait_exp < Counter::Export.capacity(target) {
            facts.kinds |= Kinds::WAITS_FIRST;
            facts.wait = Wait::until(Counter::Export, fields.wait_exp);
        }
    }

    /// An access to the global data share reads its VGPRs and exec as late as an export does. It
    /// counts on lgkmcnt too, which can only make a wait for something else longer.
    pub(super) fn add_global_share(&mut self, facts: &mut Facts, inst: &Inst) {
        for src in inst.srcs {
            self.add_operand(facts, src, Roles::READS, Roles::READ_LATE);
        }
        let exec = Roles::OBEYS_EXEC | Roles::READ_LATE;
        self.add_implicit(facts, Implicit::EXEC, Roles::empty(), exec);
        self.add_implicit(facts, Implicit::M0, Roles::READS, Roles::empty());
        facts.counter = Some(Counter::Export);
        facts.kinds |= Kinds::EXPORT | Kinds::DS | Kinds::EARLY_M0_READER;
    }

    fn add_export(&mut self, facts: &mut Facts, inst: &Inst) {
        for src in inst.srcs {
            self.add_operand(facts, src, Roles::READS, Roles::READ_LATE);
        }
        let exec = Roles::OBEYS_EXEC | Roles::READ_LATE;
        self.add_implicit(facts, Implicit::EXEC, Roles::empty(), exec);
        facts.counter = Some(Counter::Export);
        facts.kinds |= Kinds::EXPORT;
        facts.kinds |= match Export::decode(inst.mods.imm).map(|export| export.target) {
            Some(ExportTarget::Position(_)) => Kinds::POSITION_EXPORT,
            // ACO counts a primitive in order with the parameters.
            Some(ExportTarget::Parameter(_) | ExportTarget::Primitive) => Kinds::PARAMETER_EXPORT,
            _ => Kinds::empty(),
        };
    }
}
