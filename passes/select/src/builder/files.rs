//! Moves values between the register files.
//!
//! Any value can go from SGPRs to VGPRs, by a copy to every lane. Only a uniform one can go back,
//! by `v_readfirstlane_b32`.

use crate::Selection;
use arrayvec::ArrayVec;
use shc_isa::Op::v_readfirstlane_b32;
use shc_machine::{Class, Operand, Pseudo};

/// A value that the open block has already brought into another class.
#[derive(Clone, Copy)]
pub struct Conversion {
    from: Operand,
    class: Class,
    to: Operand,
}

/// A conversion is shared only while it is among this many latest ones. Sharing an older one would
/// keep its register busy for long, to save a single instruction.
const RECENT_CONVERSIONS: usize = 12;

impl Selection<'_> {
    /// The result of a recent conversion of `from` to `class`, or else what `convert` makes now.
    pub fn convert_once(
        &mut self,
        from: Operand,
        class: Class,
        convert: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let mut recent = self.state.conversions.iter().rev().take(RECENT_CONVERSIONS);
        if let Some(earlier) = recent.find(|made| made.from == from && made.class == class) {
            return earlier.to;
        }
        let to = convert(self);
        self.state.conversions.push(Conversion { from, class, to });
        to
    }

    /// Copies an operand to a temp that nothing else shares.
    pub fn copy(&mut self, class: Class, from: Operand) -> Operand {
        let to = self.program.new_temp(class);
        if from.dwords() > 2 && from.is_scalar() && to.is_vector() {
            // Dword by dword, so that constants skip the SGPRs that they were collected in.
            let dwords: ArrayVec<_, 16> = (0..from.dwords())
                .map(|index| self.dword(from, index))
                .collect();
            self.push(Pseudo::CreateVector, &[to], &dwords);
        } else {
            self.push(Pseudo::ParallelCopy, &[to], &[from]);
        }
        to
    }

    /// The operand in VGPRs.
    pub fn in_vgprs(&mut self, operand: Operand) -> Operand {
        if operand.is_vector() {
            return operand;
        }
        let class = Class::vector(operand.dwords());
        self.convert_once(operand, class, |this| this.copy(class, operand))
    }

    /// A uniform operand in SGPRs, or as the constant that it is.
    pub fn as_scalar(&mut self, operand: Operand) -> Operand {
        if !operand.is_vector() {
            return operand;
        }
        self.convert_once(operand, Class::scalar(operand.dwords()), |this| {
            if operand.dwords() == 1 {
                return this.valu(v_readfirstlane_b32, [operand]);
            }
            let dwords: ArrayVec<_, 16> = (0..operand.dwords())
                .map(|index| this.as_scalar(this.dword(operand, index)))
                .collect();
            this.collect(&dwords)
        })
    }

    /// A uniform operand in SGPRs, even if it is a constant.
    pub fn in_sgprs(&mut self, operand: Operand) -> Operand {
        if operand.bits().is_none() {
            return self.as_scalar(operand);
        }
        let class = Class::scalar(operand.dwords());
        self.convert_once(operand, class, |this| this.copy(class, operand))
    }
}
