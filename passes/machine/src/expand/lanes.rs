//! The way across the halves of a wave64, on chips whose `ds_bpermute_b32` reaches only its own 32 lanes.

use super::Writer;
use shc_isa::{AcrossHalves, Dpp16, DppControl, Op as Hw, Variant};
use shc_machine::Operand;

const LOW_ROWS: u8 = 0b0011;
const HIGH_ROWS: u8 = 0b1100;

impl Writer<'_> {
    /// An active lane's value must reach its mirror lane even if that is idle, so every lane is on meanwhile.
    /// `saved` is absent where they all are anyway.
    pub(super) fn swap_half_waves(&mut self, to: Operand, from: Operand, saved: Option<Operand>) {
        if let Some(saved) = saved {
            self.enter_whole_wave(saved);
        }
        if self.program.config.info().across_halves == AcrossHalves::Permlane64 {
            self.emit(Hw::v_permlane64_b32, &[to], &[from]);
        } else {
            // Lanes n and n + 32 of a shared VGPR are the same storage: one half writes it and the other reads it.
            let shared = self.shared_vgpr();
            for (sender, receiver) in [(LOW_ROWS, HIGH_ROWS), (HIGH_ROWS, LOW_ROWS)] {
                self.move_rows(shared, from, sender);
                self.move_rows(to, shared, receiver);
            }
        }
        if let Some(saved) = saved {
            self.mov(self.exec(), saved);
        }
    }

    /// DPP's row mask picks half of the wave without a write to exec.
    fn move_rows(&mut self, to: Operand, from: Operand, row_mask: u8) {
        let straight = Dpp16::new(DppControl::quad_perm([0, 1, 2, 3]));
        self.emit(Hw::v_mov_b32, &[to], &[from]).alu_mut().variant = Variant::Dpp16(Dpp16 {
            row_mask,
            ..straight
        });
    }

    pub(super) fn permute_whole_wave(
        &mut self,
        to: Operand,
        address: Operand,
        data: Operand,
        saved: Operand,
    ) {
        self.enter_whole_wave(saved);
        self.emit(Hw::ds_bpermute_b32, &[to], &[address, data]);
        self.mov(self.exec(), saved);
    }
}
