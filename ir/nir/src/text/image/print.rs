//! Writes an image op. Unlike Mesa, it always says the dimension, and pads no operand.

use super::{SPARSE_LOAD, TEXEL_KINDS, positions};
use crate::image::Role;
use crate::text::print::access_words;
use crate::text::spelling::ATOMICS;
use crate::*;
use std::fmt::{self, Display, Formatter};

/// Writes what follows the `=`. `name` gives the text of an operand.
pub fn image_op<T: Display>(
    function: &Function,
    value: Value,
    name: impl Fn(Value) -> T,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let Inst { op, ty, .. } = function[value];
    let (image, operands) = function.image_op(value).expect("an image op");
    let texel = operands.data.map_or(ty, |data| function[data].ty);
    let texel = format!("{}{}", TEXEL_KINDS[image.kind as usize].0, texel.bits);
    let Some(roles) = positions(op) else {
        write!(
            f,
            "({texel}){} {} (texture_handle)",
            op.name(),
            name(operands.image)
        )?;
        for &(label, role) in Role::ALL {
            if let Some(operand) = operands.get(role) {
                write!(f, ", {} ({label})", name(operand))?;
            }
        }
        return marks(op, image, f);
    };
    let spelled = if image.is_sparse {
        SPARSE_LOAD
    } else {
        op.name()
    };
    write!(f, "@{spelled} ({}", name(operands.image))?;
    for &role in roles {
        match operands.get(role) {
            Some(operand) => write!(f, ", {}", name(operand))?,
            None => f.write_str(", none")?,
        }
    }
    write!(
        f,
        ") (image_dim={}, image_array={}, access={}",
        image.dim.name(),
        image.is_array,
        access_words(image.access)
    )?;
    if let Some((atomic, ..)) = ATOMICS.iter().find(|row| Some(row.2) == image.atomic) {
        write!(f, ", atomic_op={atomic}")?;
    }
    let key = if ty == Type::VOID { "src" } else { "dest" };
    write!(f, ", {key}_type={texel})")
}

/// What follows the operands of a `tex` instruction.
fn marks(op: Op, image: Image, f: &mut Formatter<'_>) -> fmt::Result {
    if op == Op::Tg4 {
        write!(f, ", {} (gather_component)", image.component)?;
    }
    if image.access.contains(Access::NON_UNIFORM) {
        f.write_str(", texture non-uniform")?;
    }
    if image.is_sparse {
        f.write_str(", sparse")?;
    }
    write!(f, ", {}", image.dim.name())?;
    if image.is_array {
        f.write_str(", array")?;
    }
    Ok(())
}
