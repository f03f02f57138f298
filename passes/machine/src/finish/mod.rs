//! The passes over hardware instructions: waits, hazards, hints and layout.
