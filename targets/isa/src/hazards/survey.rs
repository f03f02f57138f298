//! Works out the facts of each instruction, once, from its operands and its row of the op table.

use super::counters::Wait;
use super::facts::{Facts, Kinds, Roles, Span, Use};
use crate::fields::{Depctr, Hwreg};
use crate::{
    Access, Atomic, Config, Counter, Flags, Format, Image, ImageKind, Immediate, Implicit, Inst,
    Mods, Op, OpInfo, Operand, Place, RayNode, Reg, Select, Space, Timing, Type, Variant, VgprList,
};

/// The facts of a sequence of instructions, by their index.
#[derive(Default)]
pub struct Survey {
    config: Config,
    facts: Vec<Facts>,
    uses: Vec<Use>,
    kinds: Kinds,
}

/// The message with which a wave gives its VGPRs back, from gfx11 on.
pub const DEALLOC_VGPRS: i32 = 3;
const VSKIP_BIT: u8 = 28;

impl Survey {
    /// Forgets all instructions, and keeps the buffers for a program of this configuration.
    pub fn reset(&mut self, config: Config) {
        self.config = config;
        self.facts.clear();
        self.uses.clear();
        self.kinds = Kinds::empty();
    }

    /// The configuration of the program.
    #[inline]
    pub fn config(&self) -> Config {
        self.config
    }

    /// Every kind that some instruction has.
    pub fn kinds(&self) -> Kinds {
        self.kinds
    }

    /// How many VGPRs the instructions reach.
    pub fn vgprs(&self) -> u32 {
        let ends = self.uses.iter().map(|used| {
            if used.span.start < Reg::AGPR0.0 {
                used.span.end
            } else {
                0
            }
        });
        ends.max().unwrap_or(0).saturating_sub(Reg::VGPR0.0).into()
    }

    /// The facts of the instruction to which [`Survey::push`] gave this index.
    #[inline]
    pub fn facts(&self, index: u32) -> &Facts {
        &self.facts[index as usize]
    }

    /// The registers that the instruction touches.
    #[inline]
    pub fn uses(&self, facts: &Facts) -> &[Use] {
        &self.uses[facts.first_use as usize..][..facts.use_count.into()]
    }

    /// The registers that play any of these roles.
    #[inline]
    pub fn spans(&self, facts: &Facts, roles: Roles) -> impl Iterator<Item = Span> {
        self.uses(facts)
            .iter()
            .filter(move |used| used.roles.intersects(roles))
            .map(|used| used.span)
    }

    /// Adds an instruction, or the two halves of a VOPD, and returns its index.
    pub fn push(&mut self, halves: &[Inst]) -> u32 {
        let mut facts = Facts {
            kinds: Kinds::empty(),
            roles: Roles::ITSELF,
            footprint: 0,
            op: halves[0].op,
            wait: Wait::NONE,
            states: 1,
            passes: 0,
            unfinished_valu: 0,
            counter: None,
            unordered: false,
            use_count: 0,
            first_use: self.uses.len() as u32,
        };
        for inst in halves {
            let info = inst.op.info();
            match info.format {
                Format::Vop | Format::Vop3p => self.add_vector(&mut facts, inst, info),
                Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => {
                    self.add_scalar(&mut facts, inst, info)
                }
                Format::Export | Format::Interp | Format::Vinterp | Format::LdsDirect => {
                    self.add_graphics(&mut facts, inst, info)
                }
                _ if inst.op == Op::ds_add_u32_gds => self.add_global_share(&mut facts, inst),
                _ => self.add_memory(&mut facts, inst, info),
            }
        }
        self.kinds |= facts.kinds;
        self.facts.push(facts);
        self.facts.len() as u32 - 1
    }

    #[inline]
    fn add(&mut self, facts: &mut Facts, span: Span, roles: Roles) {
        facts.roles |= roles;
        facts.footprint |= span.footprint();
        facts.use_count += 1;
        self.uses.push(Use { span, roles });
    }

    /// `access` is `READS`, `WRITES` or both, of which the register's file picks its own.
    #[inline]
    pub(super) fn add_operand(
        &mut self,
        facts: &mut Facts,
        operand: Operand,
        access: Roles,
        special: Roles,
    ) {
        let (reg, dwords) = match operand {
            Operand::Reg { reg, dwords } => (reg, dwords),
            Operand::List(list) => return self.add_list(facts, list, access, special),
            Operand::None | Operand::Const(_) => return,
        };
        let file = match reg {
            _ if reg.is_vector() => Roles::READS_VECTOR.union(Roles::WRITES_VECTOR),
            Reg::VCC | Reg::VCC_HI => Roles::READS_VCC.union(Roles::WRITES_VCC),
            Reg::EXEC | Reg::EXEC_HI => Roles::READS_EXEC.union(Roles::WRITES_EXEC),
            Reg::M0 => Roles::READS_M0.union(Roles::WRITES_M0),
            _ if reg.is_widthless() => return,
            _ => Roles::READS_SGPR.union(Roles::WRITES_SGPR),
        };
        self.add(facts, Span::new(reg.0, dwords), file & access | special);
    }

    #[cold]
    fn add_list(&mut self, facts: &mut Facts, list: VgprList, access: Roles, special: Roles) {
        for reg in list.regs() {
            self.add_operand(facts, reg.into(), access, special);
        }
    }

    pub(super) fn add_implicit(
        &mut self,
        facts: &mut Facts,
        set: Implicit,
        access: Roles,
        special: Roles,
    ) {
        let mask = self.config.mask_dwords();
        for (flag, reg, dwords) in [
            (Implicit::EXEC, Reg::EXEC, mask),
            (Implicit::VCC, Reg::VCC, mask),
            (Implicit::M0, Reg::M0, 1),
        ] {
            if set.contains(flag) {
                self.add_operand(facts, Operand::reg(reg, dwords), access, special);
            }
        }
    }

    #[inline]
    fn add_results(&mut self, facts: &mut Facts, inst: &Inst, info: &OpInfo, first: Roles) {
        let access = if info.is(Flags::READS_DEF) {
            Roles::WRITES | Roles::READS
        } else {
            Roles::WRITES
        };
        self.add_operand(facts, inst.defs[0], access, first);
        self.add_operand(facts, inst.defs[1], Roles::WRITES, Roles::empty());
        if !(info.writes - Implicit::SCC).is_empty() {
            self.add_implicit(facts, info.writes, Roles::WRITES, Roles::empty());
        }
    }

    pub(super) fn add_vector(&mut self, facts: &mut Facts, inst: &Inst, info: &OpInfo) {
        const UNUSUAL: Flags = Flags::LANE_ACCESS
            .union(Flags::DOT)
            .union(Flags::WMMA)
            .union(Flags::MFMA);
        let mut kinds = Kinds::VALU;
        let mut special = [Roles::empty(); 4];
        let dpp = inst.mods.variant.is_dpp();
        if dpp {
            special[inst.op.dpp_source(self.config.target)] = Roles::DPP_SOURCE;
        }
        if info.is(UNUSUAL) {
            kinds |= unusual_vector(facts, info, &mut special);
        }
        for ((&src, shape), mut roles) in inst.srcs.iter().zip(info.srcs).zip(special) {
            roles.set(Roles::LANE_MASK, shape.ty == Type::Mask);
            self.add_operand(facts, src, Roles::READS, roles);
        }
        if info.is(Flags::SWAPS) {
            self.add_operand(facts, inst.srcs[0], Roles::WRITES, Roles::empty());
        }
        if info.reads.contains(Implicit::VCC) {
            kinds |= Kinds::DIV_FMAS;
            self.add_implicit(facts, Implicit::VCC, Roles::READS, Roles::LANE_MASK);
        }
        self.add_results(
            facts,
            inst,
            info,
            if dpp {
                Roles::OLD_VALUE
            } else {
                Roles::empty()
            },
        );

        let partial = match inst.mods.variant {
            Variant::Sdwa(sdwa) => sdwa.dst_sel != Select::Dword && info.compare.is_none(),
            _ => {
                inst.mods.op_sel & Mods::OP_SEL_DEF != 0
                    || inst.op == Op::v_mad_mixhi_f16
                    || inst.op == Op::v_fma_mixhi_f16
            }
        };
        kinds.set(Kinds::PARTIAL_WRITE, partial);
        kinds.set(Kinds::DPP, dpp);
        kinds.set(Kinds::CARRY_OUT, !inst.defs[1].is_none());
        kinds.set(Kinds::WORKING_VALU, inst.op != Op::v_nop);
        kinds.set(Kinds::TRANS, info.is(Flags::TRANS));
        kinds.set(Kinds::PERMLANE, info.is(Flags::PERMLANE));
        kinds.set(Kinds::COMPARE, info.compare.is_some());
        kinds.set(
            Kinds::VALU_READING_SCALAR,
            facts
                .roles
                .intersects(Roles::READS_SCALAR - Roles::READS_EXEC),
        );
        kinds.set(
            Kinds::VALU_WRITING_SCALAR,
            facts.roles.intersects(Roles::WRITES_SCALAR),
        );
        kinds.set(
            Kinds::VALU_WRITING_MASK,
            kinds.contains(Kinds::VALU_WRITING_SCALAR) && !kinds.contains(Kinds::LANE_READ),
        );
        facts.kinds |= kinds;
    }

    fn add_scalar(&mut self, facts: &mut Facts, inst: &Inst, info: &OpInfo) {
        let mut kinds = Kinds::SALU;
        for &src in &inst.srcs[..info.srcs.len()] {
            self.add_operand(facts, src, Roles::READS, Roles::empty());
        }
        let mut implicit = info.reads - Implicit::SCC;
        if info.is(Flags::BRANCH | Flags::INDIRECT_JUMP) {
            kinds |= Kinds::BRANCH;
            kinds.set(
                Kinds::BRANCH_ON_SCC_OR_VCC,
                info.reads.intersects(Implicit::SCC | Implicit::VCC),
            );
            self.add_implicit(
                facts,
                implicit & Implicit::EXEC,
                Roles::empty(),
                Roles::OBEYS_EXEC,
            );
            implicit -= Implicit::EXEC;
        }
        if !implicit.is_empty() {
            self.add_implicit(facts, implicit, Roles::READS, Roles::empty());
        }
        self.add_results(facts, inst, info, Roles::NAMED_SCALAR_RESULT);

        if info.format != Format::Sopp && !info.is(Flags::WAIT) {
            kinds |= Kinds::WORKING_SALU;
            kinds.set(
                Kinds::SALU_WITH_RESULT,
                !info.defs.is_empty() || !info.writes.is_empty(),
            );
            kinds.set(
                Kinds::SALU_USING_SGPR,
                facts
                    .roles
                    .intersects(Roles::READS_SGPR | Roles::WRITES_SGPR),
            );
            kinds.set(
                Kinds::SALU_WRITING_EXEC,
                facts.roles.contains(Roles::WRITES_EXEC),
            );
        }
        kinds.set(
            Kinds::SALU_USING_VCC,
            facts.roles.intersects(Roles::READS_VCC | Roles::WRITES_VCC),
        );
        kinds.set(
            Kinds::EARLY_M0_READER,
            info.is(Flags::RELATIVE | Flags::MESSAGE),
        );
        facts.kinds |= kinds;
        if info.is(Flags::BARRIER | Flags::MESSAGE) || info.immediate != Immediate::None {
            self.add_control(facts, inst, info);
        }
    }

    /// Waits, barriers, messages and the hardware registers.
    fn add_control(&mut self, facts: &mut Facts, inst: &Inst, info: &OpInfo) {
        let imm = inst.mods.imm;
        if let Some(wait) = Wait::of(inst, self.config.target) {
            facts.wait = wait;
            facts.kinds |= Kinds::COUNTER_WAIT;
            facts
                .kinds
                .set(Kinds::DRAINS_LOADS, wait.count(Counter::Load) == 0);
            facts
                .kinds
                .set(Kinds::DRAINS_STORES, wait.count(Counter::Store) == 0);
            facts
                .kinds
                .set(Kinds::DRAINS_LDS, wait.count(Counter::Lds) == 0);
            facts
                .kinds
                .set(Kinds::WAITCNT_ZERO, inst.op == Op::s_waitcnt && imm == 0);
        } else if info.immediate == Immediate::Depctr {
            let fields = Depctr::decode(imm);
            facts.kinds.set(Kinds::VA_VDST, fields.va_vdst == 0);
            facts.kinds.set(Kinds::VA_SDST, fields.va_sdst == 0);
            facts.kinds.set(Kinds::VA_VCC, fields.va_vcc == 0);
            facts.kinds.set(Kinds::VM_VSRC, fields.vm_vsrc == 0);
            facts.kinds.set(Kinds::SA_SDST, fields.sa_sdst == 0);
        } else if info.immediate == Immediate::Hwreg {
            let field = Hwreg::decode(imm);
            let sets = info.defs.is_empty();
            let span = Span::new(Span::FIRST_HWREG + u16::from(field.id), 1);
            self.add(
                facts,
                span,
                if sets {
                    Roles::SETS_HWREG
                } else {
                    Roles::GETS_HWREG
                },
            );
            let has_vskip = field.id == Hwreg::MODE
                && (field.offset..field.offset + field.size).contains(&VSKIP_BIT);
            facts.kinds.set(Kinds::SETS_VSKIP, sets && has_vskip);
        } else if inst.op == Op::s_nop {
            facts.kinds |= Kinds::NOP;
            facts.states += imm as u8 & 0xf;
        } else if inst.op == Op::s_denorm_mode {
            facts.kinds |= Kinds::SETS_DENORM_MODE;
        } else if info.is(Flags::BARRIER) {
            self.add(facts, Span::LDS, Roles::AWAITS_MEMORY);
        } else if inst.op == Op::s_sendmsg
            && imm == DEALLOC_VGPRS
            && self.config.info().frees_vgprs_early
        {
            facts.kinds |= Kinds::FREES_VGPRS;
            self.add(facts, Span::SCRATCH, Roles::AWAITS_MEMORY);
        } else if info.is(Flags::MESSAGE) {
            facts.counter = Some(Counter::Smem.on(self.config.target));
            facts.unordered = true;
        }
    }

    fn add_memory(&mut self, facts: &mut Facts, inst: &Inst, info: &OpInfo) {
        for &src in &inst.srcs {
            self.add_operand(facts, src, Roles::READS, Roles::empty());
        }
        let mut kinds = match info.format {
            Format::Smem => Kinds::SMEM,
            Format::Ds => Kinds::DS,
            Format::Buffer if inst.mods.imm & 6 != 0 => Kinds::BUFFER | Kinds::ODD_BUFFER_OFFSET,
            Format::Buffer | Format::Image => Kinds::BUFFER,
            Format::Flat => Kinds::FLAT,
            _ => Kinds::GLOBAL,
        };
        if let Operand::Reg { reg, dwords } = inst.defs[0] {
            kinds |= Kinds::LOAD;
            let overlaps = self
                .uses(facts)
                .iter()
                .any(|used| used.span.overlaps(Span::new(reg.0, dwords)));
            kinds.set(Kinds::OVERWRITES_SOURCE, overlaps);
            // A d16 load merges its half when the data arrives, so it reads nothing when it is
            // issued.
            let named = if reg.is_scalar() {
                Roles::NAMED_SCALAR_RESULT
            } else {
                Roles::empty()
            };
            self.add_operand(facts, inst.defs[0], Roles::WRITES, named);
        }
        if let Some(image) = info.image {
            kinds |= self.add_image(facts, inst, image);
        }
        if info.reads.contains(Implicit::M0) {
            kinds |= Kinds::EARLY_M0_READER;
            self.add_implicit(facts, Implicit::M0, Roles::READS, Roles::empty());
        }
        if info.format != Format::Smem {
            self.add_implicit(facts, Implicit::EXEC, Roles::empty(), Roles::OBEYS_EXEC);
        }
        if let Some(memory) = info.memory.filter(|memory| memory.access != Access::Load) {
            use Atomic::{FloatAdd, FloatCompareSwap, FloatMax, FloatMin};
            kinds |= Kinds::STORE;
            let float = matches!(
                memory.access,
                Access::Atomic(FloatAdd | FloatMin | FloatMax | FloatCompareSwap)
            );
            kinds.set(Kinds::FLOAT_ATOMIC, float && memory.space != Space::Lds);
            kinds.set(
                Kinds::SCALAR_OFFSET,
                info.format == Format::Buffer && inst.srcs[2].as_reg().is_some(),
            );
            match memory.space {
                Space::Lds => self.add(facts, Span::LDS, Roles::CHANGES_MEMORY),
                Space::Scratch => self.add(facts, Span::SCRATCH, Roles::CHANGES_MEMORY),
                _ => {}
            }
            // An image store reads its data in time, as its descriptor has eight dwords.
            if inst.memory_data().dwords() > 2 && info.format != Format::Image {
                self.add_operand(facts, inst.memory_data(), Roles::empty(), Roles::WIDE_DATA);
            }
        }

        let counter = match info.format {
            Format::Smem => Counter::Smem,
            Format::Ds => Counter::Lds,
            _ if kinds.contains(Kinds::SAMPLE) => Counter::Sample,
            _ if kinds.contains(Kinds::RAY) => Counter::Ray,
            _ if kinds.contains(Kinds::LOAD) || inst.op == Op::global_inv => Counter::Load,
            _ => Counter::Store,
        };
        facts.counter = Some(counter.on(self.config.target));
        facts.unordered = info.format == Format::Smem
            || (info.is(Flags::CACHE_CONTROL) && inst.op != Op::global_inv);
        facts.kinds |= kinds;
    }

    fn add_image(&mut self, facts: &mut Facts, inst: &Inst, image: Image) -> Kinds {
        /// Where the ray's origin and direction lie in the address of gfx12's wide forms.
        const RAY_DWORDS: std::ops::Range<usize> = 4..10;
        let address = inst.srcs[0];
        if let ImageKind::Ray(RayNode::Pair | RayNode::Eight) = image.kind {
            for reg in address.regs().take(RAY_DWORDS.end).skip(RAY_DWORDS.start) {
                self.add_operand(facts, reg.into(), Roles::WRITES, Roles::empty());
            }
        }
        let is_scattered = matches!(address, Operand::List(_));
        let mut kinds = Kinds::empty();
        kinds.set(Kinds::SCATTERED, is_scattered);
        kinds.set(Kinds::LONG_SCATTERED, is_scattered && address.dwords() > 5);
        kinds.set(Kinds::SAMPLE, image.counter() == Counter::Sample);
        kinds.set(Kinds::RAY, image.counter() == Counter::Ray);
        kinds
    }
}

/// The kinds of a lane access or a product, and the roles of its sources.
fn unusual_vector(facts: &mut Facts, info: &OpInfo, sources: &mut [Roles; 4]) -> Kinds {
    let mut kinds = Kinds::empty();
    if info.is(Flags::LANE_ACCESS) {
        sources[1] = Roles::LANE_NUMBER;
        kinds |= Kinds::LANE_ACCESS;
        kinds.set(Kinds::LANE_READ, info.defs[0].place == Place::Sgpr);
        kinds.set(Kinds::LANE_WRITE, info.defs[0].place != Place::Sgpr);
        return kinds;
    }
    for (index, (roles, shape)) in sources.iter_mut().zip(info.srcs).enumerate() {
        let addend = if info.is(Flags::DOT) {
            index == 2
        } else {
            shape.place == Place::Accumulator
        };
        *roles |= if addend { Roles::ADDEND } else { Roles::FACTOR };
    }
    kinds.set(Kinds::DOT, info.is(Flags::DOT));
    kinds.set(Kinds::WMMA, info.is(Flags::WMMA));
    if let Timing::Mfma { passes, f32_inputs } = info.timing {
        facts.passes = passes;
        kinds |= Kinds::MFMA;
        kinds.set(Kinds::F32_MFMA, f32_inputs);
        kinds.set(Kinds::TWO_PASS_MFMA, passes == 2);
    }
    kinds
}
