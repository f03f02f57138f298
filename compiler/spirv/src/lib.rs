//! shc's SPIR-V reader.
