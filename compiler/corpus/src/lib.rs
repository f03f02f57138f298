//! Vulkan pipelines as plain data.
//!
//! A [`Recipe`] is what an application asked for, and names no chip. The driver makes one from
//! Vulkan's structures, a [capture] stores it, and a Fossilize archive gives one too. All three
//! reach the compiler through [`Recipe::options`], so they get the same code.

pub mod capture;
mod id;
pub mod layout;
mod naming;
pub mod recipe;
mod translate;

pub use id::Id;
pub use recipe::Recipe;
