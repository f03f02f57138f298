//! Tests of NIR's text, validator and interpreter.

mod dumps;
