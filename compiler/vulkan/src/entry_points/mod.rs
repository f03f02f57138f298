//! The functions that an application calls. Each reads its arguments, and hands the work to a lower
//! layer. `table` finds them by name.

mod bindings;
mod cache;
mod commands;
mod descriptors;
mod destroy;
mod device;
mod draws;
mod dynamic_state;
mod formats;
mod images;
mod inspect;
mod instance;
mod layouts;
mod memory;
mod names;
mod physical_device;
mod pipeline;
mod query;
mod queue;
mod render_pass;
mod sparse;
mod structures;
mod surfaces;
mod swapchains;
mod sync;
pub mod table;
mod transfers;
