//! NIR: a structured SSA IR, with its text form, validator, builder and reference interpreter.

mod attributes;
mod builder;
mod cfg;
mod function;
mod graphics;
mod image;
mod interpreter;
mod matrix;
mod op;
mod reduce;
mod shader;
pub mod simplify;
mod text;
mod validate;

pub use attributes::*;
pub use builder::Builder;
pub use cfg::Cfg;
pub use function::*;
pub use graphics::*;
pub use image::{Dim, Image, ImageOperands, TexelKind, Through};
pub use interpreter::graphics as shading;
pub use interpreter::{BoundBuffer, Dispatch, UNSPECIFIED, buffer_address, interpret, textures};
pub use matrix::*;
pub use op::*;
pub use reduce::reduce;
pub use shader::*;
pub use text::{Parser, parse};
pub use validate::validate;
