//! The start of the program, and the values that a wave is launched with.

use crate::Selection;
use shc_abi::ArgKind;
use shc_abi::delivered_args;
use shc_isa::{Op as Hw, Reg, ScratchSetup};
use shc_machine::{BlockKind, Class, InitScratchOperands, Operand, Pseudo};
use shc_nir::{Attrs, Op, Value};
use smallvec::SmallVec;

impl Selection<'_> {
    pub fn start_program(&mut self) {
        self.program.stage = shc_abi::Stage::compute(self.info.workgroup_size);
        self.program.bindings.extend(&self.info.bindings);
        self.program.constant_data.extend(&self.info.constant_data);
        (
            self.program.resources.lds_bytes,
            self.program.resources.scratch_bytes,
        ) = (self.info.shared_size, self.info.scratch_size);
        self.program.args =
            delivered_args(self.config, self.info.args.as_deref().unwrap_or_default());
        self.open_block(BlockKind::empty());

        // An argument need not be aligned as a tuple is, so each of its dwords is a temp.
        self.state.args.clear();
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
                self.state.args.push(temp);
                defs.push(temp.at(reg));
            }
        }
        self.push(Pseudo::StartProgram, &defs, &[]);

        let find = |kind| {
            Some(self.arg_dwords(self.program.args.iter().position(|arg| arg.kind == kind)?))
        };
        if self.config.info().scratch_setup != ScratchSetup::Preset
            && let (Some(&[low, high]), Some(&[wave_offset])) = (
                find(ArgKind::Scratch).or(find(ArgKind::FlatScratchInit)),
                find(ArgKind::ScratchOffset),
            )
        {
            let operands = InitScratchOperands {
                scc: self.new_scc(),
                base_low: low,
                base_high: high,
                wave_offset,
            };
            self.push(Pseudo::InitScratch, &operands.defs(), &operands.srcs());
        }
        self.mark(Pseudo::LogicalStart);
    }

    fn arg_dwords(&self, index: usize) -> &[Operand] {
        let first: usize = self.program.args[..index]
            .iter()
            .map(|arg| usize::from(arg.dwords))
            .sum();
        &self.state.args[first..][..self.program.args[index].dwords.into()]
    }

    /// NIR finds the wave's index in bits 11:6 of the group info on gfx942, as RADV has it, and in bits 24:20 from
    /// gfx1030 on. But gfx942 has it only in bits 24:20, and gfx1200 only in a trap register.
    fn complete_group_info(&mut self, info: Operand) -> Operand {
        let (index, position) = match self.config.info().wave_index {
            shc_isa::WaveIndex::Disputed => (self.field(info, 20, 5, false), 6),
            shc_isa::WaveIndex::Ttmp => (
                self.field(Operand::fixed(Reg::ttmp(8), 1), 25, 5, false),
                20,
            ),
            _ => return info,
        };
        let placed = self.salu(Hw::s_lshl_b32, [index, Operand::constant(position)]);
        self.salu(Hw::s_or_b32, [info, placed])
    }

    fn unpack_local_id(&mut self, axis: u8) -> Option<Operand> {
        let index = self
            .program
            .args
            .iter()
            .position(|arg| arg.kind == ArgKind::LocalPacked)?;
        let packed = self.arg_dwords(index)[0];
        let [_, height, depth] = self.info.workgroup_size;
        let is_alone = axis == 0 && height == 1 && depth == 1;
        Some(if is_alone {
            packed
        } else {
            self.field(packed, 10 * u32::from(axis), 10, false)
        })
    }

    pub fn launch_value(&mut self, value: Value) -> Option<Operand> {
        let ttmp = |number| Operand::fixed(Reg::ttmp(number), 1);
        let inst = &self.nir[value];
        Some(match (inst.op, inst.attrs) {
            (Op::LoadScalarArgAmd | Op::LoadVectorArgAmd, Attrs::Arg { index, .. }) => {
                let listed = self.info.args.as_ref()?[index as usize];
                let Some(index) = self.program.args.iter().position(|&arg| arg == listed) else {
                    let ArgKind::Local(axis) = listed.kind else {
                        return None;
                    };
                    return self.unpack_local_id(axis);
                };
                let dwords = self.arg_dwords(index).get(..inst.ty.components.into())?;
                match SmallVec::<[Operand; 4]>::from(dwords)[..] {
                    [info] if listed.kind == ArgKind::GroupInfo => self.complete_group_info(info),
                    [only] => only,
                    ref several => self.collect(several),
                }
            }
            (Op::LoadWorkgroupId, _) if self.config.info().ids_in_ttmp => {
                let y = self.salu(Hw::s_and_b32, [ttmp(7), Operand::constant(0xffff)]);
                let z = self.salu(Hw::s_lshr_b32, [ttmp(7), Operand::constant(16)]);
                self.collect(&[ttmp(9), y, z])
            }
            (Op::LoadSubgroupId, _) if self.config.info().ids_in_ttmp => {
                self.field(ttmp(8), 25, 5, false)
            }
            _ => return None,
        })
    }
}
