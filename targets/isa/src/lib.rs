//! AMD GPU instruction sets: op table, codec, assembly text and hazard rules.

pub mod fields;
pub mod hazards;
mod info;
mod inst;
mod mods;
mod occupancy;
mod op;
mod operand;
mod reg;
mod table;
mod target;

pub use info::*;
pub use inst::{Encoding, Inst, Item};
pub use mods::*;
pub use occupancy::{RegisterBudget, Resources};
pub use op::ShortForm;
pub use operand::{Operand, Type};
pub use reg::Reg;
pub use table::Op;
pub use target::*;
