//! shc's machine passes: exec masks, scheduling, spilling, register allocation and emission.

pub mod finish;
