//! AMD GPU instruction sets: op table, codec, assembly text and hazard rules.

pub mod hazards;
