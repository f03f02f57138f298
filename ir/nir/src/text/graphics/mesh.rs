//! Reads and prints the header lines of a mesh shader, and of a fragment shader that follows one,
//! in Mesa's words.

use super::header::numbered_locations;
use super::location::numbered_output;
use crate::text::attributes::named;
use crate::text::cursor::{Cursor, Parsed};
use crate::text::spelling;
use crate::{Info, Location};
use shc_abi::{Primitive, ShaderStage};
use std::fmt::{self, Formatter};

const PRIMITIVES: [(&str, Primitive); 3] = [
    ("POINTS", Primitive::Points),
    ("LINES", Primitive::Lines),
    ("TRIANGLES", Primitive::Triangles),
];

/// Reads what follows `key:`, and tells whether it is one of these lines.
pub fn read_line(info: &mut Info, key: &[u8], cursor: &mut Cursor) -> Parsed<bool> {
    match key {
        b"max_vertices_out" => info.mesh.max_vertices = cursor.number()?,
        b"max_primitives_out" => info.mesh.max_primitives = cursor.number()?,
        b"primitive_type" => {
            let find = |word: &[u8]| spelling::find(&PRIMITIVES, word);
            info.mesh.output = named(cursor, "primitive", find)?;
        }
        b"per_primitive_inputs" | b"per_primitive_outputs" => {
            for location in numbered_locations(ShaderStage::Mesh, cursor)? {
                if let Location::Varying(varying) = location {
                    info.per_primitive.insert(varying);
                }
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}

pub fn print(info: &Info, f: &mut Formatter<'_>) -> fmt::Result {
    let is_listed = |&number: &u8| {
        matches!(numbered_output(ShaderStage::Mesh, number),
            Some(Location::Varying(varying)) if info.per_primitive.contains(varying))
    };
    let is_mesh = info.shader_stage == ShaderStage::Mesh;
    if info.per_primitive != Default::default() {
        let numbers = (0..=u8::MAX).filter(is_listed).map(|it| it.to_string());
        let side = if is_mesh { "outputs" } else { "inputs" };
        writeln!(
            f,
            "per_primitive_{side}: {}",
            Vec::from_iter(numbers).join(",")
        )?;
    }
    if is_mesh {
        let modes = info.mesh;
        let primitive = PRIMITIVES.iter().find(|row| row.1 == modes.output);
        writeln!(f, "max_vertices_out: {}", modes.max_vertices)?;
        writeln!(f, "max_primitives_out: {}", modes.max_primitives)?;
        writeln!(f, "primitive_type: {}", primitive.ok_or(fmt::Error)?.0)?;
    }
    Ok(())
}
