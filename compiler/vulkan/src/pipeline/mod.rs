//! Where the driver calls the compiler. A pipeline is wholly compiled when it is created.

pub mod compile;
pub mod compute;
mod fixed_state;
pub mod graphics;
mod stage;
