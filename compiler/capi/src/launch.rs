//! What a binary tells a driver of its launch: the registers to write, and the words to patch.

use crate::c_string;
use shc::{Binary, RegisterWrite, Relocation, Supplied, Symbol};
use std::ffi::{CString, c_char};

/// The part of a register that only the driver knows: one of the `SHC_SUPPLIED_` constants.
pub type ShcSupplied = u32;
/// There is none.
pub const SHC_SUPPLIED_NOTHING: ShcSupplied = 0;
/// Bits 39:8 of the code's address.
pub const SHC_SUPPLIED_CODE_LOW: ShcSupplied = 1;
/// Its bits 47:40.
pub const SHC_SUPPLIED_CODE_HIGH: ShcSupplied = 2;
/// The number of waves for which there is scratch memory, at most 4095. From gfx1100 on it is that
/// of one shader engine, and the memory must hold as many for each.
pub const SHC_SUPPLIED_SCRATCH_WAVES: ShcSupplied = 3;
/// Bits 39:8 of the address of that memory.
pub const SHC_SUPPLIED_SCRATCH_LOW: ShcSupplied = 4;
/// Its bits 47:40.
pub const SHC_SUPPLIED_SCRATCH_HIGH: ShcSupplied = 5;
/// Dword `dword` of the binary's `args[index]`.
pub const SHC_SUPPLIED_ARGUMENT: ShcSupplied = 6;
/// The id of the first workgroup along axis `index`.
pub const SHC_SUPPLIED_FIRST_GROUP: ShcSupplied = 7;
/// The id after the last workgroup along axis `index`.
pub const SHC_SUPPLIED_END_GROUP: ShcSupplied = 8;

/// One register of a dispatch or a draw. Its value is `bits`, ORed with what the driver supplies.
#[repr(C)]
pub struct ShcRegister {
    /// AMD's name, such as "COMPUTE_PGM_RSRC1".
    pub name: *const c_char,
    /// Its byte address, such as 0xb848. A SET_SH_REG packet takes (address - 0xb000) / 4.
    /// Context registers start at 0x28000, and user configuration registers at 0x30000.
    pub address: u32,
    /// The part that follows from the shader.
    pub bits: u32,
    /// The part that only the driver knows.
    pub supplied: ShcSupplied,
    /// The argument or the axis, where `supplied` has one.
    pub index: u16,
    /// Which of the argument's dwords, from 0.
    pub dword: u16,
}

/// Half of an address that only the driver knows: one of the `SHC_SYMBOL_` constants.
pub type ShcSymbol = u32;
/// The low half of the address of all waves' scratch memory.
pub const SHC_SYMBOL_SCRATCH_LOW: ShcSymbol = 0;
/// Its high half.
pub const SHC_SYMBOL_SCRATCH_HIGH: ShcSymbol = 1;
/// The low half of the address of the constant data.
pub const SHC_SYMBOL_CONSTANT_DATA_LOW: ShcSymbol = 2;
/// Its high half.
pub const SHC_SYMBOL_CONSTANT_DATA_HIGH: ShcSymbol = 3;

/// A word of the code that the driver must overwrite before it uploads it.
#[repr(C)]
pub struct ShcRelocation {
    /// Its index among the binary's `words`.
    pub word: u32,
    /// What to write there.
    pub symbol: ShcSymbol,
}

/// The arrays that a `ShcBinary` points to.
pub(crate) struct Launch {
    pub registers: Vec<ShcRegister>,
    pub relocations: Vec<ShcRelocation>,
    /// The registers point into these.
    _names: Vec<CString>,
}

impl Launch {
    pub fn of(binary: &Binary, writes: &[RegisterWrite]) -> Self {
        let names: Vec<_> = writes.iter().map(|write| c_string(&write.name)).collect();
        let register = |(write, name): (&RegisterWrite, &CString)| {
            let (supplied, index, dword) = match write.supplied {
                Supplied::Nothing => (SHC_SUPPLIED_NOTHING, 0, 0),
                Supplied::CodeLow => (SHC_SUPPLIED_CODE_LOW, 0, 0),
                Supplied::CodeHigh => (SHC_SUPPLIED_CODE_HIGH, 0, 0),
                Supplied::ScratchWaves => (SHC_SUPPLIED_SCRATCH_WAVES, 0, 0),
                Supplied::ScratchLow => (SHC_SUPPLIED_SCRATCH_LOW, 0, 0),
                Supplied::ScratchHigh => (SHC_SUPPLIED_SCRATCH_HIGH, 0, 0),
                Supplied::Argument { kind, dword } => {
                    let index = binary.args.iter().position(|arg| arg.kind == kind);
                    (
                        SHC_SUPPLIED_ARGUMENT,
                        index.expect("it is one of the binary's") as u16,
                        dword.into(),
                    )
                }
                Supplied::FirstGroup(axis) => (SHC_SUPPLIED_FIRST_GROUP, axis.into(), 0),
                Supplied::EndGroup(axis) => (SHC_SUPPLIED_END_GROUP, axis.into(), 0),
                other => unreachable!("the header has no constant for {other:?}"),
            };
            ShcRegister {
                name: name.as_ptr(),
                address: write.address,
                bits: write.bits,
                supplied,
                index,
                dword,
            }
        };
        let relocation = |&Relocation { word, symbol }: &Relocation| {
            let symbol = match symbol {
                Symbol::ScratchLow => SHC_SYMBOL_SCRATCH_LOW,
                Symbol::ScratchHigh => SHC_SYMBOL_SCRATCH_HIGH,
                Symbol::ConstantDataLow => SHC_SYMBOL_CONSTANT_DATA_LOW,
                Symbol::ConstantDataHigh => SHC_SYMBOL_CONSTANT_DATA_HIGH,
                other => unreachable!("the header has no constant for {other:?}"),
            };
            ShcRelocation { word, symbol }
        };
        Self {
            registers: writes.iter().zip(&names).map(register).collect(),
            relocations: binary.relocations.iter().map(relocation).collect(),
            _names: names,
        }
    }
}
