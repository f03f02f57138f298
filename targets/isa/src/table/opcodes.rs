//! Each chip's opcodes, worked out from the rows' families and features when the crate is built.

use super::{Op, ROW_OPCODES};
use crate::{Features, Generation, Target, TargetInfo};

/// The names that rows give the families.
#[allow(non_upper_case_globals)]
pub mod family {
    use crate::Generation;

    pub const gfx9: Generation = Generation::Gfx9;
    pub const gfx10: Generation = Generation::Gfx10;
    pub const gfx11: Generation = Generation::Gfx11;
    pub const gfx12: Generation = Generation::Gfx12;
}

/// One entry of a row: an opcode, and the chips on which the op has it.
pub struct Opcode {
    pub families: &'static [Generation],
    pub with: &'static [Features],
    pub without: &'static [Features],
    pub number: u16,
}

impl Opcode {
    const fn holds_on(&self, chip: &TargetInfo) -> bool {
        if matches!(self.with, [feature] if !chip.has(*feature))
            || matches!(self.without, [feature] if chip.has(*feature))
        {
            return false;
        }
        let mut families = self.families;
        while let [family, later @ ..] = families {
            if *family as u8 == chip.generation as u8 {
                return true;
            }
            families = later;
        }
        false
    }
}

/// In [`OPCODES`], an op that the chip lacks.
pub const ABSENT: u16 = u16::MAX;

/// By target, then by op, so that asking for an opcode is one load.
pub static OPCODES: [[u16; Op::ALL.len()]; Target::COUNT] = {
    let mut table = [[ABSENT; Op::ALL.len()]; Target::COUNT];
    let mut target = 0;
    while target < Target::COUNT {
        table[target] = opcodes_of(Target::ALL[target].info());
        target += 1;
    }
    table
};

const fn opcodes_of(chip: &TargetInfo) -> [u16; Op::ALL.len()] {
    let rows = &ROW_OPCODES;
    let mut opcodes = [ABSENT; Op::ALL.len()];
    let mut op = 0;
    while op < rows.len() {
        let mut entries = rows[op];
        while let [entry, later @ ..] = entries {
            if entry.holds_on(chip) {
                assert!(opcodes[op] == ABSENT, "a row gives a chip two opcodes");
                opcodes[op] = entry.number;
            }
            entries = later;
        }
        op += 1;
    }
    opcodes
}
