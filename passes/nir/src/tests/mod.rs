//! Tests that need the private rule tables.

mod rules;
