//! The start of the program, and the values that a wave is launched with.
//!
//! The hardware and the driver put a wave's arguments in its first SGPRs and VGPRs. `p_startpgm`
//! defines a temp in each of those registers, and from then on they are values like any other: the
//! allocator may move them, and reuses the register of one that is dead. Lowering has turned most
//! system values into reads of such arguments.
//!
//! | File            | Job                                                        |
//! |-----------------|------------------------------------------------------------|
//! | this one        | The arguments                                              |
//! | `interpolation` | A fragment shader's inputs                                 |
//! | `exports`       | What a graphics stage sends to the hardware that follows   |

mod exports;
mod interpolation;

use crate::Selection;
use crate::alu::Extension;
use crate::values::require;
use shc_abi::{ArgKind, Linkage, Stage, delivered_args};
use shc_isa::Op::{s_barrier, s_lshl_b32, s_or_b32};
use shc_isa::{Reg, ScratchSetup, WaveIndex};
use shc_machine::{BlockKind, Class, InitScratchOperands, Operand, Pseudo};
use shc_nir::{Attrs, Op, Value};
use smallvec::SmallVec;

/// The bits that each axis has in a VGPR of packed local ids.
const LOCAL_ID_BITS: u32 = 10;

/// One of the trap handler's SGPRs, which a shader may read. From gfx1200 on ids arrive there.
fn ttmp(number: u32) -> Operand {
    Operand::fixed(Reg::ttmp(number), 1)
}

impl Selection<'_> {
    /// Gives the program the shader's facts, and opens its first block.
    pub fn start_program(&mut self) {
        let info = self.info;
        let program = &mut *self.program;
        program.stage = info.stage();
        program.interface.clone_from(&info.interface);
        program.bindings.extend(&info.bindings);
        program.kinds.extend(&info.kinds);
        program.linkage = info.linkage;
        program.constant_data.extend(&info.constant_data);
        program.resources.lds_bytes = info.shared_size;
        program.resources.scratch_bytes = info.scratch_size;
        program.args = delivered_args(self.config, info.args.as_deref().unwrap_or_default());

        self.open_block(BlockKind::empty());
        self.define_arguments();
        self.init_scratch();
        self.start_helpers();
        self.mark(Pseudo::LogicalStart);
        // Wave 0 is about to ask for room for the exports, and must not before all have started.
        // A geometry shader has a barrier of its own before it asks.
        if matches!(self.program.stage, Stage::Ngg { .. })
            && self.config.info().early_allocation_bug
            && self.program.interface.geometry().is_none()
        {
            self.push(s_barrier, &[], &[]);
        }
    }

    /// An argument need not be aligned as a tuple is, so each of its dwords is a temp.
    fn define_arguments(&mut self) {
        self.state.launch_dwords.clear();
        let mut defs = SmallVec::<[Operand; 24]>::new();
        for index in 0..self.program.args.len() {
            let arg = self.program.args[index];
            for number in (arg.register..arg.end()).map(u32::from) {
                let (class, reg) = if arg.in_vgprs {
                    (Class::V1, Reg::vgpr(number))
                } else {
                    (Class::S1, Reg::sgpr(number))
                };
                let temp = self.program.new_temp(class);
                self.state.launch_dwords.push(temp);
                defs.push(temp.at(reg));
            }
        }
        self.push(Pseudo::StartProgram, &defs, &[]);
    }

    /// Before gfx1100 a wave must point the hardware at its own scratch memory. Whether it needs
    /// any is not known until after spilling, so the op is there whenever its arguments are.
    fn init_scratch(&mut self) {
        if self.config.info().scratch_setup == ScratchSetup::Preset {
            return;
        }
        let base = if self.info.linkage.contains(Linkage::RELOCATED_SCRATCH) {
            Some(&[Operand::ZERO; 2][..])
        } else {
            self.argument_of_kind(ArgKind::Scratch)
                .or_else(|| self.argument_of_kind(ArgKind::FlatScratchInit))
                .or_else(|| self.argument_of_kind(ArgKind::Rings))
        };
        if let Some(&[base_low, base_high]) = base
            && let Some(&[wave_offset]) = self.argument_of_kind(ArgKind::ScratchOffset)
        {
            let operands = InitScratchOperands {
                scc: self.new_scc(),
                base_low,
                base_high,
                wave_offset,
            };
            self.push(Pseudo::InitScratch, &operands.defs(), &operands.srcs());
        }
    }

    /// The temps of the program's argument with this index.
    fn argument(&self, index: usize) -> &[Operand] {
        let args = &self.program.args;
        let first: usize = args[..index]
            .iter()
            .map(|arg| usize::from(arg.dwords))
            .sum();
        &self.state.launch_dwords[first..][..args[index].dwords.into()]
    }

    fn argument_of_kind(&self, kind: ArgKind) -> Option<&[Operand]> {
        let index = self.program.args.iter().position(|arg| arg.kind == kind)?;
        Some(self.argument(index))
    }

    fn is_compute(&self) -> bool {
        matches!(self.program.stage, Stage::Compute { .. })
    }

    /// An intrinsic that reads something that the wave was launched with.
    pub fn launch_value(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.nir[value];
        let ids_in_ttmp = self.config.info().ids_in_ttmp && self.is_compute();
        match (inst.op, inst.attrs) {
            (Op::LoadScalarArgAmd | Op::LoadVectorArgAmd, Attrs::Arg { index, .. }) => {
                self.load_argument(index as usize, inst.ty.components)
            }
            (Op::LoadWorkgroupId, _) if ids_in_ttmp => {
                let y = self.extract(ttmp(7), 0..16, Extension::Zero);
                let z = self.extract(ttmp(7), 16..32, Extension::Zero);
                Some(self.collect(&[ttmp(9), y, z]))
            }
            (Op::LoadSubgroupId, _) if ids_in_ttmp => Some(self.wave_index_in_ttmp()),
            _ => None,
        }
    }

    /// The first dwords of the argument that has this index in the shader's list. That list may
    /// differ from what the chip delivers.
    fn load_argument(&mut self, index: usize, dwords: u8) -> Option<Operand> {
        let listed = self.info.args.as_ref()?[index];
        let Some(delivered) = self.program.args.iter().position(|&arg| arg == listed) else {
            return match listed.kind {
                ArgKind::Local(axis) => self.unpack_local_id(axis),
                _ => None,
            };
        };
        let temps = self.argument(delivered);
        require(usize::from(dwords) <= temps.len())?;
        let temps = SmallVec::<[Operand; 4]>::from(&temps[..dwords.into()]);
        Some(match temps[..] {
            [info] if listed.kind == ArgKind::GroupInfo && self.is_compute() => {
                self.with_wave_index(info)
            }
            [only] => only,
            _ => self.collect(&temps),
        })
    }

    /// Some chips deliver the three local ids in one VGPR.
    fn unpack_local_id(&mut self, axis: u8) -> Option<Operand> {
        let packed = self.argument_of_kind(ArgKind::LocalPacked)?[0];
        // In a workgroup of one row the other two are 0, so there is nothing to mask.
        let [_, height, depth] = self.program.stage.workgroup_size();
        if axis == 0 && height == 1 && depth == 1 {
            return Some(packed);
        }
        let start = LOCAL_ID_BITS * u32::from(axis);
        Some(self.extract(packed, start..start + LOCAL_ID_BITS, Extension::Zero))
    }

    fn wave_index_in_ttmp(&mut self) -> Operand {
        self.extract(ttmp(8), 25..30, Extension::Zero)
    }

    /// The group info, with the wave's index where NIR looks for it. As in RADV, that is bits 11:6
    /// on gfx942, and bits 24:20 from gfx1030 on. But gfx942 has it only in bits 24:20, and gfx1200
    /// only in a trap register.
    fn with_wave_index(&mut self, info: Operand) -> Operand {
        let (index, expected_at) = match self.config.info().wave_index {
            WaveIndex::Disputed => (self.extract(info, 20..25, Extension::Zero), 6),
            WaveIndex::Ttmp => (self.wave_index_in_ttmp(), 20),
            WaveIndex::OrderedAppend | WaveIndex::GroupInfo => return info,
        };
        let placed = self.salu(s_lshl_b32, [index, Operand::constant(expected_at)]);
        self.salu(s_or_b32, [info, placed])
    }
}
