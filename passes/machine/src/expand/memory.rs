//! Spill slots, and the set-up of scratch memory.

use super::{M0, SCC, Writer};
use crate::Usage;
use shc_abi::ArgKind;
use shc_isa::fields::Hwreg;
use shc_isa::{Op as Hw, Reg, ScratchSetup};
use shc_machine::{Bank, Operand, SlotPlace};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Store,
    Load,
}

const LOADS: [Hw; 4] = [
    Hw::scratch_load_dword,
    Hw::scratch_load_dwordx2,
    Hw::scratch_load_dwordx3,
    Hw::scratch_load_dwordx4,
];
const STORES: [Hw; 4] = [
    Hw::scratch_store_dword,
    Hw::scratch_store_dwordx2,
    Hw::scratch_store_dwordx3,
    Hw::scratch_store_dwordx4,
];

impl Writer<'_> {
    pub(super) fn access_slot(&mut self, value: Operand, place: SlotPlace, direction: Direction) {
        match place {
            SlotPlace::Agpr(index) => {
                let agprs = Operand::fixed(self.spare_agpr(index), value.dwords());
                match direction {
                    Direction::Store => self.mov(agprs, value),
                    Direction::Load => self.mov(value, agprs),
                }
            }
            SlotPlace::Scratch(offset) => {
                for first in (0..value.dwords()).step_by(4) {
                    let part = value.part(first, (value.dwords() - first).min(4));
                    self.access_scratch(part, offset as i32 + 4 * i32::from(first), direction);
                }
            }
            SlotPlace::Lane(first) => {
                let lanes = self.program.config.wave_size;
                for (dword, lane) in (0..value.dwords()).zip(first..) {
                    self.access_lane(
                        value.dword(dword),
                        self.linear_vgpr(lane / lanes, 1),
                        lane % lanes,
                        direction,
                    );
                }
            }
            SlotPlace::ScratchLane(first) => self.access_scratch_lanes(value, first, direction),
        }
    }

    /// These two instructions ignore exec.
    fn access_lane(&mut self, sgpr: Operand, vgpr: Operand, lane: u32, direction: Direction) {
        let lane = Operand::constant(lane);
        match direction {
            Direction::Store => self.emit(Hw::v_writelane_b32, &[vgpr], &[sgpr, lane]),
            Direction::Load => self.emit(Hw::v_readlane_b32, &[sgpr], &[vgpr, lane]),
        };
    }

    /// Only the vector unit reaches scratch memory. So each dword passes through a lane of the last linear VGPR, with
    /// just those lanes on: the other lanes of that dword of memory are other slots.
    fn access_scratch_lanes(&mut self, value: Operand, first: u32, direction: Direction) {
        let exec = self.exec();
        let lanes = self.program.config.wave_size;
        let carrier = self.linear_vgpr(self.program.resources.linear_vgprs - 1, 1);
        let saved_exec = Reg::sgpr(Usage::of(self.program).sgprs - u32::from(exec.dwords()));
        let saved_exec = Operand::fixed(saved_exec, exec.dwords());
        // Unlike a shift, this makes a run of bits without writing scc.
        let bit_field_mask = if lanes == 32 {
            Hw::s_bfm_b32
        } else {
            Hw::s_bfm_b64
        };

        self.mov(saved_exec, exec);
        let mut done = 0;
        while done < value.dwords() {
            let place = first + u32::from(done);
            let first_lane = place % lanes;
            let count = u32::from(value.dwords() - done).min(lanes - first_lane);
            let offset = 4 * (place / lanes) as i32;
            self.emit(
                bit_field_mask,
                &[exec],
                &[Operand::constant(count), Operand::constant(first_lane)],
            );
            if direction == Direction::Load {
                self.access_scratch(carrier, offset, direction);
            }
            for lane in first_lane..first_lane + count {
                self.access_lane(value.dword(done), carrier, lane, direction);
                done += 1;
            }
            if direction == Direction::Store {
                self.access_scratch(carrier, offset, direction);
            }
        }
        self.mov(exec, saved_exec);
    }

    fn access_scratch(&mut self, value: Operand, offset: i32, direction: Direction) {
        let info = self.program.config.info();
        let base = offset - offset % (info.global_offset.end() + 1);
        let mut address = Operand::OFF;
        if base != 0 || !info.scratch_without_address {
            address = self.point_spill_address_at(base);
        }
        let size = usize::from(value.dwords()) - 1;
        let mods = match direction {
            Direction::Store => self.emit(STORES[size], &[], &[Operand::OFF, address, value]),
            Direction::Load => self.emit(LOADS[size], &[value], &[Operand::OFF, address]),
        };
        mods.memory_mut().offset = offset - base;
    }

    /// Gives the SGPR that addresses spill slots, which lies just above the temps.
    fn point_spill_address_at(&mut self, base: i32) -> Operand {
        let address = Operand::fixed(Reg::sgpr(self.program.resources.registers[Bank::Sgpr]), 1);
        if self.spill_address.replace(base) != Some(base) {
            self.mov(address, Operand::constant(base as u32));
        }
        address
    }

    pub(super) fn init_scratch(&mut self, base: [Operand; 2], wave_offset: Operand) {
        if self.program.resources.scratch_bytes == 0 {
            return;
        }
        let info = self.program.config.info();
        let is_within_offsets =
            self.program.resources.scratch_bytes <= *info.global_offset.end() as u32;
        if self.program.resources.spill_address
            && !info.scratch_without_address
            && is_within_offsets
        {
            // No access will need another base, so this holds in every block.
            self.point_spill_address_at(0);
            self.lasting_spill_address = Some(0);
        }
        // Vulkan's base comes as a descriptor's first words, with bit 63 set. This addend sign-extends its 48 bits.
        let is_plain = self
            .program
            .args
            .iter()
            .any(|arg| arg.kind == ArgKind::FlatScratchInit);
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
                self.emit(Hw::s_setreg_b32, &[], &[M0]).modifiers =
                    shc_machine::Modifiers::Immediate(Hwreg::whole(hwreg).encode());
            }
        }
    }
}
