//! Tests of NIR's text, validator and interpreter.

mod arithmetic;
mod dialects;
mod dumps;
mod execution;
mod image_text;
mod images;
mod mesa_26;
mod quads;
mod refusals;
mod stages;
mod support;
mod validator;
