//! The device and its queues, which carry out command buffers on the simulated GPU.

pub mod device;
pub mod execute;
pub mod queue;
