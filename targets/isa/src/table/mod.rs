//! The op table: one row for each op, in a file for each kind of op.
//!
//! A group starts with what its rows share: the format, the results and the sources. A row has the
//! op's name, its opcode in each family of encodings that has it, and what else sets it apart, in
//! the words that `row.rs` defines:
//!
//! ```text
//! v_xnor_b32 { gfx9: 0x13d if FMAC, gfx10 gfx11 gfx12: 0x11e } .commutes();
//! ```
//!
//! Where only some chips of a family have the op, `if` or `unless` names the [`Features`] flag that
//! tells them apart. No row names a chip. The opcode of a `Vop` op is its VOP3 number, whose range
//! tells whether there is a short encoding too.

/// Defines a macro that adds a file's rows to those gathered so far, and hands them to the next
/// macro in a list. That is how several files make one enum. A macro cannot write a `$`, so it is
/// passed in.
macro_rules! rows {
    ($d:tt $name:ident: $($rows:tt)*) => {
        macro_rules! $name {
            ($d next:ident $d($d later:ident)*; $d($d earlier:tt)*) => {
                $d next! { $d($d later)*; $d($d earlier)* $($rows)* }
            };
        }
    };
}

#[macro_use]
mod compare;
#[macro_use]
mod control;
#[macro_use]
mod float;
#[macro_use]
mod graphics;
#[macro_use]
mod image;
#[macro_use]
mod integer;
#[macro_use]
mod lds;
#[macro_use]
mod memory;
mod opcodes;
#[macro_use]
mod packed;
#[macro_use]
mod row;
#[macro_use]
mod scalar;
#[macro_use]
mod typed;

use crate::{Atomic::*, Condition::*, Half::*, Immediate::*};
use crate::{Domain, ExecNeed, Features, Flags, ImageKind, OpInfo, Place, RayNode, Timing, Type};
use Op::*;
pub(crate) use opcodes::{ABSENT, OPCODES};
use opcodes::{Opcode, family};
use row::*;

macro_rules! table {
    (; $($group:expr => { $(
        $name:ident
        { $($($family:ident)+: $number:literal $(if $with:ident)? $(unless $without:ident)?),+ }
        $(.$word:ident($($argument:expr),*))*;
    )* })*) => {
        /// An operation, whatever its encoding. It has the mnemonic of the first family that has
        /// it.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Op {
            $($(#[doc = concat!("The instruction `", stringify!($name), "`.")] $name,)*)*
        }

        impl Op {
            /// Every op, in the order of the table.
            pub const ALL: &[Self] = &[$($($name,)*)*];
        }

        pub(crate) static NAMES: [&str; Op::ALL.len()] = [$($(stringify!($name),)*)*];

        pub(crate) static INFO: [OpInfo; Op::ALL.len()] =
            link([$($($group$(.$word($($argument),*))*.finish($name),)*)*]);

        /// The opcodes of each row, as it spells them.
        const ROW_OPCODES: [&[Opcode]; Op::ALL.len()] = [$($(&[$(Opcode {
            families: &[$(family::$family),+],
            with: &[$(Features::$with)?],
            without: &[$(Features::$without)?],
            number: $number,
        }),+],)*)*];
    };
}

scalar_rows! { control_rows compare_rows integer_rows float_rows packed_rows lds_rows memory_rows typed_rows image_rows graphics_rows table; }
