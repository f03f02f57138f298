//! Assembly text in LLVM's syntax.

mod argument;
mod assemble;
mod assignment;
mod cursor;
mod declared;
mod expand;
mod expression;
mod gaps;
mod graphics;
mod immediate;
mod listing;
mod modifiers;
mod names;
mod parse;
mod print;
mod texel;

pub use assemble::{
    Assembly, DirectiveBlock, SourceLine, assemble, assemble_linked, assemble_padding_branches,
};
pub use assignment::Assignment;
pub use declared::{declared_config, require_known_target};
pub use expand::{Expansion, FindFile, SourceFile, expand};
pub use listing::{Listing, disassemble};
