//! Ops that compute: each lane's result depends only on that lane's operands.
//!
//! | File           | Ops                                                               |
//! |----------------|-------------------------------------------------------------------|
//! | `boolean`      | The three forms of a boolean, logic on them, and selects          |
//! | `compare`      | Compares and votes, which make booleans                           |
//! | `integer`      | Integer ops of up to 32 bits                                      |
//! | `wide`         | Carries, and 64-bit integers as pairs of dwords                   |
//! | `float`        | Float ops and conversions on the vector unit                      |
//! | `modifiers`    | Negation, absolute value, scale and clamp, as parts of other ops  |
//! | `scalar_float` | Floats on the scalar unit, where it has them                      |
//! | `mixed`        | Multiply-adds that also convert from or to f16                    |
//! | `packed`       | Two 16-bit values in one dword                                    |
//! | `moves`        | Vectors, components and changes of integer size                   |
//! | `fuse`         | Two ops as one instruction                                        |
//! | `matrix`       | Matrix products                                                   |

mod boolean;
mod compare;
mod float;
mod fuse;
mod integer;
mod matrix;
mod mixed;
mod modifiers;
mod moves;
mod packed;
mod scalar_float;
mod wide;

pub use boolean::{Condition, MaskOp};
pub use packed::{Half, Side};
pub use wide::Direction;

use crate::Selection;
use shc_isa::Op as Hw;
use shc_machine::Operand;
use shc_nir::{Kind, Type, Value};

const ONE: Operand = Operand::constant(1);

/// The unit that runs an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Scalar,
    Vector,
}

impl Unit {
    /// The unit that can read these operands where they are. That is the scalar one if none of them
    /// is in VGPRs.
    pub fn of(operands: &[Operand]) -> Self {
        if operands.iter().any(|operand| operand.is_vector()) {
            Self::Vector
        } else {
            Self::Scalar
        }
    }
}

/// What fills the bits above a field that is widened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extension {
    Zero,
    Sign,
}

/// The forms of a vector instruction for each size of its operands.
#[derive(Clone, Copy)]
struct BySize {
    b16: Hw,
    b32: Hw,
    b64: Option<Hw>,
}

impl BySize {
    const fn all(b16: Hw, b32: Hw, b64: Hw) -> Self {
        let b64 = Some(b64);
        Self { b16, b32, b64 }
    }

    const fn up_to_32(b16: Hw, b32: Hw) -> Self {
        let b64 = None;
        Self { b16, b32, b64 }
    }

    fn for_bits(self, bits: u8) -> Option<Hw> {
        match bits {
            16 => Some(self.b16),
            32 => Some(self.b32),
            64 => self.b64,
            _ => None,
        }
    }
}

impl Selection<'_> {
    /// Hands an ALU op to the rules for its kind.
    pub fn alu(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.nir[value];
        if inst.ty == Type::BOOL {
            return self.boolean(value);
        }
        let first_slot = inst.op.info().operands.first();
        if first_slot.is_some_and(|slot| slot.kind == Kind::Float) {
            return self.float(value);
        }
        // What is left for the float rules are the conversions from integers.
        self.integer(value)
            .or_else(|| self.movement(value))
            .or_else(|| self.float(value))
    }
}
