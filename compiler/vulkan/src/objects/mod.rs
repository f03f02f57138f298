//! What the handles of a device stand for. An object holds state, and starts no work of its own.

pub mod borders;
pub mod buffers;
pub mod cache;
pub mod capture;
pub mod commands;
pub mod descriptors;
pub mod drawing;
pub mod fixed_state;
pub mod gpu;
pub mod images;
pub mod instance;
pub mod layouts;
pub mod memory;
pub mod pipeline;
pub mod private_data;
pub mod query;
pub mod render_pass;
pub mod rendering;
pub mod samplers;
pub mod sparse;
pub mod surface;
pub mod swapchain;
pub mod sync;
pub mod transfers;
pub mod updates;
pub mod x11;
