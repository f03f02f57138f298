//! The op table: one row for each op, in a file for each family.
//!
//! A group starts with what its rows share: the format, the results and the sources. A row has the op's name, its
//! opcodes on gfx900, gfx942, gfx1010, gfx1030, gfx1100 and gfx1200 (`_` where it is absent), and what else sets it
//! apart, in the words that `row.rs` defines.

/// Defines a macro that adds a family's rows to those gathered so far, and hands them to the next macro in a list.
/// That is how several files make one enum. A macro cannot write a `$`, so it is passed in.
macro_rules! family {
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
mod integer;
#[macro_use]
mod lds;
#[macro_use]
mod memory;
#[macro_use]
mod packed;
#[macro_use]
mod row;
#[macro_use]
mod scalar;

use crate::{Atomic::*, Condition::*, Half::*, Immediate::*};
use crate::{Domain, Flags, OpInfo, Place, Timing, Type};
use Op::*;
use row::*;

pub(crate) const ABSENT: u16 = u16::MAX;

macro_rules! opcode {
    (_) => {
        ABSENT
    };
    ($number:literal) => {
        $number
    };
}

macro_rules! table {
    (; $($group:expr => { $($name:ident [$($opcode:tt)*] $(.$word:ident($($argument:expr),*))*;)* })*) => {
        /// An operation, whatever its encoding. It has the mnemonic of the first generation that has it.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Op {
            $($($name,)*)*
        }

        impl Op {
            pub const ALL: &[Self] = &[$($($name,)*)*];
        }

        pub(crate) static NAMES: [&str; Op::ALL.len()] = [$($(stringify!($name),)*)*];

        pub(crate) static INFO: [OpInfo; Op::ALL.len()] =
            link([$($($group.opcodes([$(opcode!($opcode)),*])$(.$word($($argument),*))*.finish($name),)*)*]);
    };
}

scalar_rows! { control_rows compare_rows integer_rows float_rows packed_rows lds_rows memory_rows table; }
