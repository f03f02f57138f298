//! Assembly text in LLVM's syntax.

mod listing;
mod names;
mod print;

pub use listing::{Listing, disassemble};
