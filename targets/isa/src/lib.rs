//! AMD GPU instruction sets: op table, codec, assembly text and hazard rules.

mod codec;
mod dispatch;
pub mod fields;
mod graphics;
pub mod hazards;
mod image;
mod info;
mod inst;
mod mods;
mod occupancy;
mod op;
mod operand;
mod reg;
mod table;
mod target;
mod text;

pub use codec::{can_pair, decode, encode, encode_item, encoded_words};
pub use graphics::{Coefficient, Export, ExportTarget, GS_ALLOC_REQ, Interpolation};
pub use image::*;
pub use info::*;
pub use inst::{Encoding, Inst, Item};
pub use mods::*;
pub use occupancy::{RegisterBudget, Resources, WorkgroupMode};
pub use op::ShortForm;
pub use operand::{Operand, Type, VgprList};
pub use reg::Reg;
pub use table::Op;
pub use target::*;
pub use text::*;
