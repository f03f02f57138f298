//! Spill slots, and the set-up of scratch memory.

use super::{M0, SCC, Writer};
use shc_base::launch::ArgKind;
use shc_isa::fields::Hwreg;
use shc_isa::{Op as Hw, Reg, ScratchSetup};
use shc_machine::{Bank, Operand};

const LOADS: [Hw; 4] =
    [Hw::scratch_load_dword, Hw::scratch_load_dwordx2, Hw::scratch_load_dwordx3, Hw::scratch_load_dwordx4];
const STORES: [Hw; 4] =
    [Hw::scratch_store_dword, Hw::scratch_store_dwordx2, Hw::scratch_store_dwordx3, Hw::scratch_store_dwordx4];

impl Writer<'_> {
    /// An SGPR's slot is a lane of the linear VGPRs, and a VGPR's a byte offset in scratch or, below 0, an AGPR.
    pub(super) fn access_slot(&mut self, value: Operand, slot: i32, stores: bool) {
        if slot < 0 {
            let agprs = Operand::fixed(self.spare_agpr(!slot as u32), value.dwords());
            return if stores { self.mov(agprs, value) } else { self.mov(value, agprs) };
        }
        if value.is_vector() {
            for first in (0..value.dwords()).step_by(4) {
                let part = value.part(first, (value.dwords() - first).min(4));
                self.access_scratch(part, slot + 4 * i32::from(first), stores);
            }
            return;
        }
        let lanes = self.program.config.wave_size;
        for (dword, slot) in (0..value.dwords()).zip(slot as u32..) {
            let (holder, lane) = (self.linear_vgpr(slot / lanes, 1), Operand::constant(slot % lanes));
            match stores {
                true => self.emit(Hw::v_writelane_b32, &[holder], &[value.dword(dword), lane]),
                false => self.emit(Hw::v_readlane_b32, &[value.dword(dword)], &[holder, lane]),
            };
        }
    }

    fn access_scratch(&mut self, value: Operand, offset: i32, stores: bool) {
        let info = self.program.config.info();
        let base = offset - offset % (info.global_offset.end() + 1);
        let mut address = Operand::OFF;
        if base != 0 || !info.scratch_without_address {
            address = Operand::fixed(Reg::sgpr(self.program.resources.registers[Bank::Sgpr]), 1);
            if self.spill_address.replace(base) != Some(base) {
                self.mov(address, Operand::constant(base as u32));
            }
        }
        let size = usize::from(value.dwords()) - 1;
        let mods = match stores {
            true => self.emit(STORES[size], &[], &[Operand::OFF, address, value]),
            false => self.emit(LOADS[size], &[value], &[Operand::OFF, address]),
        };
        mods.imm = offset - base;
    }

    pub(super) fn init_scratch(&mut self, base: [Operand; 2], wave_offset: Operand) {
        if self.program.resources.scratch_bytes == 0 {
            return;
        }
        // Vulkan's base comes as a descriptor's first words, with bit 63 set. This addend sign-extends its 48 bits.
        let is_plain = self.program.args.iter().any(|arg| arg.kind == ArgKind::FlatScratchInit);
        let high_addend = Operand::constant(if is_plain { 0 } else { 0x7fff_0000 });
        let halves = [
            (Hw::s_add_u32, wave_offset, Hwreg::FLAT_SCRATCH_LO),
            (Hw::s_addc_u32, high_addend, Hwreg::FLAT_SCRATCH_HI),
        ];
        for (dword, (op, addend, hwreg)) in (0..).zip(halves) {
            if self.program.config.info().scratch_setup == ScratchSetup::Register {
                self.emit(
                    op,
                    &[Operand::fixed(Reg::FLAT_SCRATCH, 2).dword(dword), SCC],
                    &[base[usize::from(dword)], addend],
                );
            } else {
                self.emit(op, &[M0, SCC], &[base[usize::from(dword)], addend]);
                self.emit(Hw::s_setreg_b32, &[], &[M0]).imm = Hwreg::whole(hwreg).encode();
            }
        }
    }
}
