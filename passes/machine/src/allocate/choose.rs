//! Which of the free registers a result gets. Any would be right; a good one saves a copy, a wait
//! or some bytes.
//!
//! This is *biased colouring*: a list of wishes, of which the first that fits is taken.

use super::file::{Register, RegisterSet};
use super::{Colouring, register_of};
use shc_isa::{Reg, Unit};
use shc_machine::{Bank, Class, File, InstFlags, InstId, Op, Operand, Pseudo, Temp};

/// The most low SGPRs that are kept clear of values which the vector unit reads.
const MOST_SCALAR_ONLY_SGPRS: Register = 20;

impl Colouring<'_> {
    /// Whether the result's register is given: by the launch, or by the source that it is tied to.
    pub(super) fn is_precoloured(&self, inst: InstId) -> bool {
        self.program.op(inst) == Pseudo::StartProgram
            || self.program.insts[inst].flags.contains(InstFlags::TIED)
    }

    /// Registers for a result that are free as things lie. `freed` are those of the sources that
    /// die here.
    pub(super) fn choose(
        &self,
        inst: InstId,
        index: usize,
        freed: RegisterSet,
    ) -> Option<Register> {
        let (defs, srcs) = self.program.operands(inst);
        if self.is_precoloured(inst) {
            // A tied source comes last. `p_startpgm` has no sources, and its results name their
            // registers.
            return Some(register_of(*srcs.last().unwrap_or(&defs[index])));
        }
        let temp = defs[index].temp()?;
        let mut taken = self.state.file.taken();
        if self.program.insts[inst]
            .flags
            .contains(InstFlags::EARLY_CLOBBER)
        {
            taken |= freed;
        }
        self.in_place(inst, index, temp, taken)
            .or_else(|| self.with_its_group(temp, taken))
            .or_else(|| self.in_vcc(inst, temp, taken))
            .or_else(|| match self.bank {
                Bank::Sgpr => self.clear_of_valu_reads(inst, temp, taken),
                Bank::Vgpr | Bank::Agpr => self.fit_for_dual_issue(inst, temp, taken),
            })
            .or_else(|| self.first_fit(temp, taken))
    }

    /// Whether the temp could start at this register.
    pub(super) fn fits(&self, temp: Temp, register: Register, taken: RegisterSet) -> bool {
        let class = self.class(temp);
        let is_vcc = class.file == File::Mask && register == Reg::VCC.0;
        let is_in_range = register + Register::from(class.dwords()) <= self.bound || is_vcc;
        let is_aligned = register & Register::from(class.alignment(self.program.config) - 1) == 0;
        is_in_range && is_aligned && taken.is_clear(register, class.dwords())
    }

    /// For a copy, the registers that its source is in already, so that it expands to nothing.
    fn in_place(
        &self,
        inst: InstId,
        index: usize,
        temp: Temp,
        taken: RegisterSet,
    ) -> Option<Register> {
        let (defs, srcs) = self.program.operands(inst);
        let register = |src: &Operand| src.temp_in(self.bank).map(|_| register_of(*src));
        let fits = |&register: &Register| self.fits(temp, register, taken);
        match self.program.op(inst) {
            Op::Pseudo(Pseudo::ParallelCopy) => register(&srcs[index]).filter(fits),
            Op::Pseudo(Pseudo::SplitVector) => {
                let offset: u8 = defs[..index].iter().map(|earlier| earlier.dwords()).sum();
                Some(register(&srcs[0])? + Register::from(offset)).filter(fits)
            }
            // The tuple forms around the first of its parts that has room on both sides.
            Op::Pseudo(Pseudo::CreateVector) => {
                let mut offset = 0;
                srcs.iter().find_map(|part| {
                    let start = register(part).and_then(|register| register.checked_sub(offset));
                    offset += Register::from(part.dwords());
                    start.filter(fits)
                })
            }
            _ => None,
        }
    }

    /// Where the phi or the tuple that the temp flows into lies, or is going to.
    pub(super) fn with_its_group(&self, temp: Temp, taken: RegisterSet) -> Option<Register> {
        self.state
            .affinities
            .wish(temp)
            .filter(|&register| self.fits(temp, register, taken))
    }

    /// The short encodings of compares, selects and carries can only name vcc. There is one vcc, so
    /// it goes only to masks that are soon done with.
    fn in_vcc(&self, inst: InstId, temp: Temp, taken: RegisterSet) -> Option<Register> {
        let vcc = Reg::VCC.0;
        if self.class(temp).file != File::Mask || self.liveness.crosses_blocks(temp) {
            return None;
        }
        let is_written_by_valu = self.program.op(inst).hardware()?.info().unit() == Unit::Valu;
        let is_read_by_valu = self.state.affinities.selects(temp);
        // The bytes that are saved are not worth a wait between the write and the read.
        let would_wait = is_read_by_valu && !self.state.read_by_valu.is_clear(vcc, 1);
        ((is_written_by_valu || is_read_by_valu) && !would_wait && self.fits(temp, vcc, taken))
            .then_some(vcc)
    }

    /// On some chips, once the vector unit has read a pair of SGPRs, each later write to that pair
    /// must be waited for.
    fn clear_of_valu_reads(
        &self,
        inst: InstId,
        temp: Temp,
        taken: RegisterSet,
    ) -> Option<Register> {
        if !self.program.config.info().tracks_valu_sgpr_reads {
            return None;
        }
        let mut unwanted = taken;
        // What the vector unit reads goes to the upper registers, and so leaves the lower ones free
        // of waits.
        if self.state.affinities.feeds_valu(temp) {
            let scalar_only = (self.bound / 4).min(MOST_SCALAR_ONLY_SGPRS) & !1;
            unwanted.insert(0, scalar_only as u8);
        }
        // A load is waited for anyway, so it may as well use up a pair that has been read.
        let is_load = self
            .program
            .op(inst)
            .hardware()
            .is_some_and(|op| op.info().unit() == Unit::Smem);
        if !is_load {
            unwanted |= self.state.read_by_valu;
        }
        self.first_fit(temp, unwanted)
    }

    /// The two halves of a VOPD pair must write one even and one odd VGPR, so results take turns.
    fn fit_for_dual_issue(&self, inst: InstId, temp: Temp, taken: RegisterSet) -> Option<Register> {
        let config = self.program.config;
        let has_dual_issue = config.info().vopd && config.wave_size == 32;
        if !has_dual_issue || self.program.op(inst).hardware()?.info().vopd.is_none() {
            return None;
        }
        // To save a copy into a phi or a tuple is worth more.
        let affinities = &self.state.affinities;
        if affinities.root(temp).temp != temp || affinities.extent(temp) > 1 {
            return None;
        }
        let unwanted = taken
            | affinities.reserved()
            | RegisterSet::with_parity_of(self.state.last_dual_result);
        unwanted.find_clear(self.class(temp), config, self.bound)
    }

    /// The lowest free registers, with an eye to what comes later.
    pub(super) fn first_fit(&self, temp: Temp, taken: RegisterSet) -> Option<Register> {
        let class = self.class(temp);
        let config = self.program.config;
        let unwanted = taken | self.state.affinities.reserved();

        // The first part of a tuple looks for room for all of it.
        let root = self.state.affinities.root(temp);
        let whole = Class::new(class.file, self.state.affinities.extent(root.temp));
        if whole.dwords() > class.dwords()
            && let Some(start) = unwanted.find_clear(whole, config, self.bound)
            && let register = start + Register::from(root.offset)
            && self.fits(temp, register, taken)
        {
            return Some(register);
        }
        // Registers that other groups hope for are spared, unless that would raise the program's
        // count of VGPRs.
        let needed_anyway =
            (self.liveness.demand[self.bank] as Register).max(self.state.file.high_water());
        let sparing_bound = match self.bank {
            Bank::Sgpr => self.bound,
            Bank::Vgpr | Bank::Agpr => needed_anyway.min(self.bound),
        };
        unwanted
            .find_clear(class, config, sparing_bound)
            .or_else(|| taken.find_clear(class, config, self.bound))
    }
}
