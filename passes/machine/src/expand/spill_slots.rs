//! Spills and reloads, and the set-up of the scratch memory that they may use.
//!
//! The spiller has chosen each slot's place, and the place decides the instructions:
//!
//! | Value | Place                    | Spill                                     |
//! |-------|--------------------------|-------------------------------------------|
//! | SGPR  | A lane of a linear VGPR  | `v_writelane_b32`                         |
//! | SGPR  | A lane of scratch memory | `v_writelane_b32`, then a store of that lane |
//! | VGPR  | An AGPR                  | `v_accvgpr_write_b32`                     |
//! | VGPR  | Scratch memory           | `scratch_store_dword`, up to four at once |
//!
//! A reload is the reverse. None of them touches scc, since it may be live around them.

use super::writer::{SCC, Writer};
use shc_abi::{ArgKind, Linkage, Symbol};
use shc_isa::fields::Hwreg;
use shc_isa::{Op as Hw, Reg, ScratchSetup};
use shc_machine::{Bank, InitScratchOperands, Modifiers, Operand, Pseudo, SlotPlace};

/// Whether a value goes to its slot or comes from it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Store,
    Load,
}

/// By the number of dwords, less one.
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
                        self.linear_vgpr(lane / lanes),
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

    /// Only the vector unit reaches scratch memory. So each dword passes through a lane of the last
    /// linear VGPR, with just those lanes on: the other lanes of that dword of memory are other
    /// slots.
    fn access_scratch_lanes(&mut self, value: Operand, first: u32, direction: Direction) {
        let exec = self.exec();
        let lanes = self.program.config.wave_size;
        let carrier = self.linear_vgpr(self.program.resources.linear_vgprs - 1);
        // The spiller has reserved the last SGPRs for this.
        let saved_exec = self.reserved_mask(self.program.resources.helper_masks);
        // Unlike a shift, this makes a run of bits without writing scc.
        let bit_field_mask = self.for_masks(Hw::s_bfm_b32, Hw::s_bfm_b64);

        self.mov(saved_exec, exec);
        // A tuple takes a second round if it runs past the last lane.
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
        self.restore_exec(saved_exec);
    }

    fn access_scratch(&mut self, value: Operand, offset: i32, direction: Direction) {
        let info = self.program.config.info();
        // What the instruction's offset field cannot hold goes into a register.
        let base = offset - offset % (info.global_offset.end() + 1);
        let mut address = Operand::OFF;
        if base != 0 || !info.scratch_without_address {
            address = self.point_spill_address_at(base);
        }
        let size = usize::from(value.dwords()) - 1;
        let access = match direction {
            Direction::Store => self.emit(STORES[size], &[], &[Operand::OFF, address, value]),
            Direction::Load => self.emit(LOADS[size], &[value], &[Operand::OFF, address]),
        };
        access.memory_mut().offset = offset - base;
    }

    /// Gives the SGPR that addresses spill slots, which lies just above the temps.
    fn point_spill_address_at(&mut self, base: i32) -> Operand {
        let address = Operand::fixed(Reg::sgpr(self.program.resources.registers[Bank::Sgpr]), 1);
        if self.spill_address.replace(base) != Some(base) {
            self.mov(address, Operand::constant(base as u32));
        }
        address
    }

    /// Gives the hardware the 64-bit sum of the base and the wave's offset. Selection asks for this
    /// in every program, since only the spiller finds out whether scratch memory is used.
    pub(super) fn init_scratch(&mut self, mut operands: InitScratchOperands) {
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
        let is_register = info.scratch_setup == ScratchSetup::Register;
        // Only `s_setreg_b32` reaches the register on the other chips. The validator ensures that
        // m0 is not live.
        let sum_of = |dword| match is_register {
            true => Operand::fixed(Reg::FLAT_SCRATCH, 2).dword(dword),
            false => Operand::M0,
        };
        let is_relocated = self.program.linkage.contains(Linkage::RELOCATED_SCRATCH);
        let has_arg = |kind| self.program.args.iter().any(|arg| arg.kind == kind);
        let has_rings = has_arg(ArgKind::Rings);
        let has_descriptor = has_rings || has_arg(ArgKind::Scratch);
        if has_rings && !is_relocated {
            let base = self.load_first_ring(operands.base_low, operands.base_high);
            operands.base_low = base.dword(0);
            operands.base_high = base.dword(1);
        }
        // The argument `scratch` is a descriptor's first words, with bit 63 set. This addend
        // sign-extends its 48 bits.
        let high_addend = Operand::constant(if has_descriptor && !is_relocated {
            0x7fff_0000
        } else {
            0
        });
        let halves = [
            ScratchHalf {
                add: Hw::s_add_u32,
                base: operands.base_low,
                addend: operands.wave_offset,
                symbol: Symbol::ScratchLow,
                hwreg: Hwreg::FLAT_SCRATCH_LO,
            },
            ScratchHalf {
                add: Hw::s_addc_u32,
                base: operands.base_high,
                addend: high_addend,
                symbol: Symbol::ScratchHigh,
                hwreg: Hwreg::FLAT_SCRATCH_HI,
            },
        ];
        for (dword, mut half) in (0..).zip(halves) {
            let sum = sum_of(dword);
            if is_relocated {
                // This is a move, which leaves the carry in scc.
                self.emit(Pseudo::Relocation(half.symbol), &[sum], &[]);
                half.base = sum;
            }
            self.emit(half.add, &[sum, SCC], &[half.base, half.addend]);
            if !is_register {
                self.emit(Hw::s_setreg_b32, &[], &[sum]).modifiers =
                    Modifiers::Immediate(Hwreg::whole(half.hwreg).encode());
            }
        }
    }

    /// Loads the start of the ring table, which is what the argument `scratch` would hold. It goes
    /// to vcc, which no temp has at the start of the program.
    fn load_first_ring(&mut self, low: Operand, high: Operand) -> Operand {
        let vcc = Operand::fixed(Reg::VCC, 2);
        let table = match (low.reg(), high.reg()) {
            (Some(low), Some(high)) if low.0 % 2 == 0 && high == low.offset(1) => {
                Operand::fixed(low, 2)
            }
            _ => {
                self.mov(vcc.dword(0), low);
                self.mov(vcc.dword(1), high);
                vcc
            }
        };
        self.emit(Hw::s_load_dwordx2, &[vcc], &[table, Operand::OFF]);
        vcc
    }
}

/// One dword of the sum that gives a wave the address of its scratch memory.
struct ScratchHalf {
    add: Hw,
    base: Operand,
    addend: Operand,
    /// What stands for `base` if the driver patches it in.
    symbol: Symbol,
    hwreg: u8,
}
