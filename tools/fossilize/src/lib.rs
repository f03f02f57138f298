//! Reads Fossilize archives (`.foz`), in which Steam and Mesa's developers keep the pipelines of
//! games.
//!
//! An archive is a stream of entries. Each holds the create info of one Vulkan object, which names
//! other objects by their hashes. One game may have many archives, and a pipeline in one may have
//! its modules in another. So [`Archives`] indexes them all together, and reads an entry only when
//! a pipeline needs it.

mod graphics;
mod infos;
mod objects;
mod store;
mod stream;

pub use store::{Archives, Pipeline};
pub use stream::{Flaw, MAGIC};
