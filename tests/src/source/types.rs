//! The types of source programs. A value is a run of 32-bit words, without padding.

use std::fmt;

/// A GLSL type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Uint,
    Vector(u32),
    Array(&'static Type, u32),
    /// Its members are named `m0`, `m1` and so on.
    Struct(&'static str, &'static [Type]),
}

const PAIR: Type = Type::Struct("Pair", &[Type::Vector(2), Type::Uint, Type::Uint]);
const ROW: Type = Type::Struct("Row", &[Type::Uint, Type::Array(&Type::Uint, 3)]);
const RECORD: Type = Type::Struct("Record", &[PAIR, Type::Bool, Type::Array(&ROW, 2)]);

/// Each comes after those that it holds.
pub const STRUCTS: [Type; 3] = [PAIR, ROW, RECORD];

/// The composite types of variables and parameters.
pub const COMPOSITES: [Type; 9] = [
    Type::Vector(3),
    Type::Vector(4),
    Type::Array(&Type::Uint, 3),
    Type::Array(&Type::Uint, 5),
    Type::Array(&Type::Array(&Type::Uint, 3), 2),
    Type::Array(&PAIR, 2),
    PAIR,
    ROW,
    RECORD,
];

/// The elements of buffers. Each has four words under std430, so any can be laid over another.
pub const CELLS: [Type; 4] = [Type::Vector(4), Type::Array(&Type::Uint, 4), PAIR, ROW];
pub const CELL_WORDS: u32 = 4;

impl Type {
    /// The size in words.
    pub fn words(self) -> usize {
        match self {
            Self::Bool | Self::Uint => 1,
            Self::Vector(length) => length as usize,
            Self::Array(element, length) => element.words() * length as usize,
            Self::Struct(_, members) => members.iter().map(|member| member.words()).sum(),
        }
    }

    /// The types of the components, elements or members. A scalar has none.
    pub fn parts(self) -> Vec<Type> {
        match self {
            Self::Bool | Self::Uint => Vec::new(),
            Self::Vector(length) => vec![Self::Uint; length as usize],
            Self::Array(&element, length) => vec![element; length as usize],
            Self::Struct(_, members) => members.to_vec(),
        }
    }

    /// Whether `wanted` is this type, or that of a part at any depth.
    pub fn holds(self, wanted: Type) -> bool {
        self == wanted || self.parts().iter().any(|part| part.holds(wanted))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool => write!(f, "bool"),
            Self::Uint => write!(f, "uint"),
            Self::Vector(length) => write!(f, "uvec{length}"),
            Self::Array(Self::Array(element, inner), outer) => {
                write!(f, "{element}[{outer}][{inner}]")
            }
            Self::Array(element, length) => write!(f, "{element}[{length}]"),
            Self::Struct(name, _) => write!(f, "{name}"),
        }
    }
}
