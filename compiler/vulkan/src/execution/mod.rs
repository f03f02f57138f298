//! The device and its queues, which carry out command buffers on the simulated GPU.

mod bindings;
pub mod device;
pub mod drawing;
pub mod execute;
pub mod queue;
pub mod structures;
mod transfers;
