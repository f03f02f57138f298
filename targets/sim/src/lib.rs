//! A simulator of AMD GPU machine code.
