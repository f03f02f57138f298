//! Writes the instructions of a block, and knows which registers an expansion may use.

use shc_isa::{Op as Hw, Reg, Variant};
use shc_machine::{Bank, BlockId, Inst, InstId, Operand, Program};

pub const SCC: Operand = Operand::fixed(Reg::SCC, 1);

pub struct Writer<'a> {
    pub program: &'a mut Program,
    /// The block's new instructions. The program has the old ones until the block is finished.
    insts: &'a mut Vec<InstId>,
    block: BlockId,
    /// The place of the instruction at hand among the old ones.
    pub at: usize,
    /// The place of the last instruction that reads what m0 holds now, or 0 if none does.
    last_read_of_m0: usize,
    /// The number of the first linear VGPR. They are the last of the private ones.
    first_linear: u32,
    /// Where the reserved lane masks start. They are the last of the SGPRs.
    pub first_reserved_mask: Reg,
    /// What the SGPR that addresses spill slots is known to hold.
    pub spill_address: Option<i32>,
    /// What it holds all through the program, if it never changes.
    pub lasting_spill_address: Option<i32>,
}

impl<'a> Writer<'a> {
    pub fn new(program: &'a mut Program, insts: &'a mut Vec<InstId>, first_linear: u32) -> Self {
        let resources = &program.resources;
        let below_masks = resources.registers[Bank::Sgpr] + u32::from(resources.spill_address);
        let mask_dwords = program.config.mask_dwords().into();
        Self {
            first_reserved_mask: Reg::sgpr(below_masks.next_multiple_of(mask_dwords)),
            program,
            insts,
            block: BlockId(0),
            at: 0,
            last_read_of_m0: 0,
            first_linear,
            spill_address: None,
            lasting_spill_address: None,
        }
    }

    pub fn start_block(&mut self, block: BlockId) {
        self.insts.clear();
        self.block = block;
        // m0 is never live into a block.
        self.last_read_of_m0 = 0;
        // The predecessors may have left different addresses.
        self.spill_address = self.lasting_spill_address;
    }

    pub fn finish_block(&mut self) {
        self.program.set_insts(self.block, self.insts);
    }

    /// Passes on an instruction as it is.
    pub fn keep(&mut self, inst: InstId) {
        self.insts.push(inst);
    }

    /// The block's new instructions so far.
    pub fn written(&self) -> &[InstId] {
        self.insts
    }

    /// Takes the last of those away again.
    pub fn take_back(&mut self) {
        self.insts.pop();
    }

    /// Appends a new instruction, and gives it so that the caller can add modifiers.
    pub fn emit(
        &mut self,
        op: impl Into<shc_machine::Op>,
        defs: &[Operand],
        srcs: &[Operand],
    ) -> &mut Inst {
        let inst = self.program.new_inst(op, defs, srcs);
        self.insts.push(inst);
        &mut self.program.insts[inst]
    }

    /// Appends a vector instruction that takes its first source from another lane.
    pub fn emit_dpp(&mut self, op: Hw, result: Operand, srcs: &[Operand], dpp: shc_isa::Dpp16) {
        self.emit(op, &[result], srcs).alu_mut().variant = Variant::Dpp16(dpp);
    }

    /// Moves one or two SGPRs, or any number of vector registers that do not overlap their source.
    pub fn mov(&mut self, to: Operand, from: Operand) {
        if to.is_vector() {
            for dword in 0..to.dwords() {
                self.mov_vector_dword(to.dword(dword), from.dword(dword));
            }
        } else if to.dwords() == 1 {
            self.emit(Hw::s_mov_b32, &[to], &[from]);
        } else {
            self.emit(Hw::s_mov_b64, &[to], &[from]);
        }
    }

    fn mov_vector_dword(&mut self, to: Operand, from: Operand) {
        let is_agpr = |operand: Operand| operand.reg().is_some_and(Reg::is_agpr);
        let op = if is_agpr(to) && is_agpr(from) {
            Hw::v_accvgpr_mov_b32
        } else if is_agpr(to) {
            Hw::v_accvgpr_write_b32
        } else if is_agpr(from) {
            Hw::v_accvgpr_read_b32
        } else {
            Hw::v_mov_b32
        };
        self.emit(op, &[to], &[from]);
    }

    /// Turns every lane on, and keeps the old exec in `saved`. This overwrites scc.
    pub fn enter_whole_wave(&mut self, saved: Operand) {
        let op = self.for_masks(Hw::s_or_saveexec_b32, Hw::s_or_saveexec_b64);
        let all_lanes = Operand::lanes(true, self.program.config);
        self.emit(op, &[saved, self.exec(), SCC], &[all_lanes]);
    }

    /// The form of a scalar op that has the width of the wave.
    pub fn for_masks(&self, in_wave32: Hw, in_wave64: Hw) -> Hw {
        match self.program.config.wave_size {
            32 => in_wave32,
            _ => in_wave64,
        }
    }

    /// One of the lane masks above the SGPRs that hold temps.
    pub fn reserved_mask(&self, index: u32) -> Operand {
        let dwords = self.program.config.mask_dwords();
        let reg = self.first_reserved_mask.offset(index * u32::from(dwords));
        Operand::fixed(reg, dwords)
    }

    pub fn restore_exec(&mut self, saved: Operand) {
        self.mov(self.exec(), saved);
    }

    pub fn exec(&self) -> Operand {
        Operand::exec(self.program.config)
    }

    /// One of the AGPRs above those that hold temps.
    pub fn spare_agpr(&self, index: u32) -> Reg {
        Reg::agpr(self.program.resources.registers[Bank::Agpr] + index)
    }

    pub fn linear_vgpr(&self, index: u32) -> Operand {
        Operand::fixed(Reg::vgpr(self.first_linear + index), 1)
    }

    /// Shared VGPRs are numbered from the end of the private ones that the hardware sets aside.
    pub fn shared_vgpr(&self) -> Operand {
        let private = self.first_linear + self.program.resources.linear_vgprs;
        Operand::fixed(Reg::vgpr(self.program.config.round_vgprs(private)), 1)
    }

    /// If the instruction at hand writes m0, finds out how long that value is needed.
    #[inline]
    pub fn note_write_to_m0(&mut self, inst: InstId) {
        if self
            .program
            .defs(inst)
            .first()
            .is_some_and(|def| def.is_m0())
        {
            self.last_read_of_m0 = self.later_reads(Reg::M0).last().unwrap_or(0);
        }
    }

    /// m0, if nothing from the instruction at hand onward reads what it holds.
    pub fn borrow_m0(&self) -> Option<Operand> {
        let is_live = self.last_read_of_m0 >= self.at && self.last_read_of_m0 > 0;
        (!is_live).then_some(Operand::M0)
    }

    /// Whether a later instruction reads what scc holds. It is never live out of a block.
    pub fn is_scc_live(&self) -> bool {
        self.later_reads(Reg::SCC).next().is_some()
    }

    /// The places of the later instructions that read the register before it is written again.
    fn later_reads(&self, reg: Reg) -> impl Iterator<Item = usize> {
        let names_it = move |operands: &[Operand]| operands.iter().any(|it| it.reg() == Some(reg));
        let later = self.program.block_insts(self.block).iter().enumerate();
        let mut is_overwritten = false;
        later
            .skip(self.at + 1)
            // The instruction that overwrites it may still read it first.
            .take_while(move |&(_, &inst)| {
                !std::mem::replace(&mut is_overwritten, names_it(self.program.defs(inst)))
            })
            .filter(move |&(_, &inst)| names_it(self.program.srcs(inst)))
            .map(|(at, _)| at)
    }
}
