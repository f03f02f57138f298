//! Tests of NIR's text, validator and interpreter.

mod arithmetic;
mod dialects;
mod dumps;
mod execution;
mod refusals;
mod support;
mod validator;
