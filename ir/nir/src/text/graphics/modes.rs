//! Reads and prints a shader's stage, and the header lines of tessellation and geometry, in Mesa's
//! words.

use super::location;
use crate::text::attributes::{named, switch};
use crate::text::cursor::{Cursor, Parsed};
use crate::text::spelling;
use crate::{Info, IoSlot};
use shc_abi::{Domain, InputPrimitive, Primitive, ShaderStage, Spacing, Winding};
use std::fmt::{self, Formatter};

/// What follows `MESA_SHADER_`. Mesa itself calls a copy shader a vertex shader.
const STAGES: [(&str, ShaderStage); 9] = [
    ("COMPUTE", ShaderStage::Compute),
    ("VERTEX", ShaderStage::Vertex),
    ("TESS_CTRL", ShaderStage::TessellationControl),
    ("TESS_EVAL", ShaderStage::TessellationEvaluation),
    ("GEOMETRY", ShaderStage::Geometry),
    ("GEOMETRY_COPY", ShaderStage::GeometryCopy),
    ("TASK", ShaderStage::Task),
    ("MESH", ShaderStage::Mesh),
    ("FRAGMENT", ShaderStage::Fragment),
];

const DOMAINS: [(&str, Option<Domain>); 4] = [
    ("0", None),
    ("1", Some(Domain::Triangles)),
    ("2", Some(Domain::Quads)),
    ("3", Some(Domain::Isolines)),
];

const SPACINGS: [(&str, Option<Spacing>); 4] = [
    ("0", None),
    ("1", Some(Spacing::Equal)),
    ("2", Some(Spacing::FractionalOdd)),
    ("3", Some(Spacing::FractionalEven)),
];

const INPUTS: [(&str, InputPrimitive); 5] = [
    ("POINTS", InputPrimitive::Points),
    ("LINES", InputPrimitive::Lines),
    ("TRIANGLES", InputPrimitive::Triangles),
    ("LINES_ADJACENCY", InputPrimitive::LinesAdjacency),
    ("TRIANGLES_ADJACENCY", InputPrimitive::TrianglesAdjacency),
];

const OUTPUTS: [(&str, Primitive); 3] = [
    ("POINTS", Primitive::Points),
    ("LINE_STRIP", Primitive::Lines),
    ("TRIANGLE_STRIP", Primitive::Triangles),
];

const COMPONENTS: &str = "xyzw";

fn word_for<T: PartialEq>(words: &[(&'static str, T)], value: T) -> &'static str {
    let row = words.iter().find(|row| row.1 == value);
    row.expect("each value has a word").0
}

pub fn stage_named(word: &[u8]) -> Option<ShaderStage> {
    spelling::find(&STAGES, word)
}

pub fn stage_word(stage: ShaderStage) -> &'static str {
    word_for(&STAGES, stage)
}

/// Reads what follows `key:`. A line that says nothing to a back end is skipped.
pub fn read_line(info: &mut Info, key: &[u8], cursor: &mut Cursor) -> Parsed<()> {
    let tessellation = &mut info.tessellation;
    let geometry = &mut info.geometry;
    match key {
        b"merged_with" => {
            cursor.eat_text(b"mesa_shader_");
            info.merged_with = Some(named(cursor, "stage", stage_named)?);
        }
        b"primitive_mode" => {
            tessellation.domain = named(cursor, "domain", |word| spelling::find(&DOMAINS, word))?;
        }
        b"spacing" => {
            tessellation.spacing =
                named(cursor, "spacing", |word| spelling::find(&SPACINGS, word))?;
        }
        b"ccw" => {
            tessellation.winding = Some(match switch(cursor)? {
                true => Winding::Anticlockwise,
                false => Winding::Clockwise,
            });
        }
        b"point_mode" => tessellation.point_mode = switch(cursor)?,
        b"tcs_vertices_out" => {
            tessellation.output_points = Some(cursor.number()?).filter(|&points| points > 0);
        }
        b"patch_record" => info.patch_record = Some(slots(cursor)?),
        b"input_primitive" => {
            geometry.input = named(cursor, "primitive", |word| spelling::find(&INPUTS, word))?;
        }
        b"output_primitive" => {
            geometry.output = named(cursor, "primitive", |word| spelling::find(&OUTPUTS, word))?;
        }
        b"vertices_out" => geometry.max_vertices = cursor.number()?,
        b"invocations" => geometry.invocations = cursor.number()?,
        b"group_patches" => info.group.patches = Some(cursor.number()?),
        b"group_vertices" => info.group.vertices = Some(cursor.number()?),
        b"group_primitives" => info.group.primitives = Some(cursor.number()?),
        b"active_stream_mask" => {
            let refusal = cursor.error("geometry streams are not supported");
            if cursor.number::<u32>()? > 1 {
                return Err(refusal);
            }
        }
        _ => cursor.skip_line(),
    }
    Ok(())
}

/// `VARYING_SLOT_POS.xyzw VARYING_SLOT_VAR0.xz`
fn slots(cursor: &mut Cursor) -> Parsed<Vec<IoSlot>> {
    let mut slots = Vec::new();
    while cursor.peek().is_ascii_alphabetic() {
        let no_location = cursor.expected("a location");
        let location = location::named(cursor.word()).ok_or(no_location)?;
        cursor.expect(b'.')?;
        let no_components = cursor.expected("components, such as `xz`");
        let component = |letter: &u8| COMPONENTS.bytes().position(|known| known == *letter);
        let components: Option<Vec<_>> = cursor.word().iter().map(component).collect();
        for component in components
            .filter(|it| !it.is_empty())
            .ok_or(no_components)?
        {
            let component = component as u8;
            slots.push(IoSlot {
                location,
                component,
            });
        }
    }
    Ok(slots)
}

fn print_patch_record(slots: &[IoSlot], f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str("patch_record:")?;
    for vector in slots.chunk_by(|a, b| a.location == b.location) {
        let letter = |slot: &IoSlot| COMPONENTS.chars().nth(slot.component.into());
        let letters: String = vector.iter().filter_map(letter).collect();
        write!(f, " {}.{letters}", vector[0].location)?;
    }
    writeln!(f)
}

/// Prints the lines that the shader's stages have.
pub fn print(info: &Info, f: &mut Formatter<'_>) -> fmt::Result {
    if let Some(first) = info.merged_with {
        writeln!(f, "merged_with: MESA_SHADER_{}", stage_word(first))?;
    }
    for (key, count) in [
        ("group_patches", info.group.patches.map(u16::from)),
        ("group_vertices", info.group.vertices),
        ("group_primitives", info.group.primitives),
    ] {
        count.map_or(Ok(()), |count| writeln!(f, "{key}: {count}"))?;
    }
    let modes = info.tessellation;
    if modes.domain.is_some() {
        writeln!(f, "primitive_mode: {}", word_for(&DOMAINS, modes.domain))?;
    }
    if let Some(points) = modes.output_points {
        writeln!(f, "tcs_vertices_out: {points}")?;
    }
    if modes.spacing.is_some() {
        writeln!(f, "spacing: {}", word_for(&SPACINGS, modes.spacing))?;
    }
    if let Some(winding) = modes.winding {
        writeln!(f, "ccw: {}", winding == Winding::Anticlockwise)?;
    }
    if modes.point_mode {
        writeln!(f, "point_mode: true")?;
    }
    if let Some(slots) = &info.patch_record {
        print_patch_record(slots, f)?;
    }
    if matches!(
        info.shader_stage,
        ShaderStage::Geometry | ShaderStage::GeometryCopy
    ) {
        let modes = info.geometry;
        writeln!(f, "output_primitive: {}", word_for(&OUTPUTS, modes.output))?;
        writeln!(f, "input_primitive: {}", word_for(&INPUTS, modes.input))?;
        writeln!(f, "vertices_out: {}", modes.max_vertices)?;
        writeln!(f, "invocations: {}", modes.invocations)?;
    }
    Ok(())
}
