//! The way across the halves of a wave64, on chips whose `ds_bpermute_b32` reaches only 32 lanes.
//!
//! A shuffle there permutes twice: the data itself, and a copy whose halves are swapped. Each lane
//! then takes the result that came from the right half. The swapped copy of an active lane's value
//! may land in an idle lane, so both steps run with every lane on.

use super::writer::Writer;
use shc_isa::{AcrossHalves, Dpp16, DppControl, Op as Hw};
use shc_machine::{Operand, PermuteWholeWaveOperands, SwapHalfWavesOperands};

/// DPP's row masks for lanes 0 to 31 and 32 to 63. A row is 16 lanes.
const LOW_HALF: u8 = 0b0011;
const HIGH_HALF: u8 = 0b1100;

impl Writer<'_> {
    pub(super) fn swap_half_waves(&mut self, operands: SwapHalfWavesOperands) {
        let SwapHalfWavesOperands {
            result,
            saved,
            source,
        } = operands;
        if let Some(saved) = saved {
            self.enter_whole_wave(saved.mask);
        }
        if self.program.config.info().across_halves == AcrossHalves::Permlane64 {
            self.emit(Hw::v_permlane64_b32, &[result], &[source]);
        } else {
            // Lanes n and n + 32 of a shared VGPR are the same storage, so what one half writes
            // the other reads.
            let shared = self.shared_vgpr();
            for (sender, receiver) in [(LOW_HALF, HIGH_HALF), (HIGH_HALF, LOW_HALF)] {
                self.move_in_rows(shared, source, sender);
                self.move_in_rows(result, shared, receiver);
            }
        }
        if let Some(saved) = saved {
            self.restore_exec(saved.mask);
        }
    }

    /// A DPP move in which each lane reads itself. Its row mask spares a write to exec.
    fn move_in_rows(&mut self, to: Operand, from: Operand, row_mask: u8) {
        let straight = Dpp16::new(DppControl::quad_perm([0, 1, 2, 3]));
        self.emit_dpp(
            Hw::v_mov_b32,
            to,
            &[from],
            Dpp16 {
                row_mask,
                ..straight
            },
        );
    }

    pub(super) fn permute_whole_wave(&mut self, operands: PermuteWholeWaveOperands) {
        let PermuteWholeWaveOperands {
            result,
            saved,
            address,
            data,
        } = operands;
        // The permute reads 0 from a lane that is off.
        self.enter_whole_wave(saved.mask);
        self.emit(Hw::ds_bpermute_b32, &[result], &[address, data]);
        self.restore_exec(saved.mask);
    }
}
