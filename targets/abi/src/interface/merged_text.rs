//! The keys of the `interface:` line that tessellation and geometry add.
//!
//! ```text
//! interface: control input_points=3 output_points=3 patches=16 buffers=1
//! interface: evaluation domain=quads spacing=equal winding=clockwise launch=legacy parameters=0
//! interface: geometry input=triangles output=lines max_vertices=6 invocations=1
//!            group_vertices=42 group_primitives=42 launch=ngg parameters=0
//! ```

use super::text::{Names, mask, name, named};
use super::{ControlInterface, GeometryInterface, NGG_GROUP_LANES};
use crate::Primitive;
use crate::modes::*;
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

const DOMAINS: Names<Domain> = &[
    (Domain::Triangles, "triangles"),
    (Domain::Quads, "quads"),
    (Domain::Isolines, "isolines"),
];

const SPACINGS: Names<Spacing> = &[
    (Spacing::Equal, "equal"),
    (Spacing::FractionalOdd, "fractional_odd"),
    (Spacing::FractionalEven, "fractional_even"),
];

const WINDINGS: Names<Winding> = &[
    (Winding::Clockwise, "clockwise"),
    (Winding::Anticlockwise, "anticlockwise"),
];

const INPUTS: Names<InputPrimitive> = &[
    (InputPrimitive::Points, "points"),
    (InputPrimitive::Lines, "lines"),
    (InputPrimitive::Triangles, "triangles"),
    (InputPrimitive::LinesAdjacency, "lines_adjacency"),
    (InputPrimitive::TrianglesAdjacency, "triangles_adjacency"),
];

const OUTPUTS: Names<Primitive> = &[
    (Primitive::Points, "points"),
    (Primitive::Lines, "lines"),
    (Primitive::Triangles, "triangles"),
];

fn count<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + fmt::Display,
{
    let number = text.parse().ok().filter(|number| range.contains(number));
    let (least, most) = range.into_inner();
    number.ok_or_else(|| format!("`{text}` is no count from {least} to {most}"))
}

fn write_buffers(f: &mut fmt::Formatter<'_>, buffers: u32) -> fmt::Result {
    match buffers {
        0 => Ok(()),
        _ => write!(f, " buffers={buffers:x}"),
    }
}

impl TessellationModes {
    pub(super) fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [
            ("domain", self.domain.map(|it| name(DOMAINS, it))),
            ("spacing", self.spacing.map(|it| name(SPACINGS, it))),
            ("winding", self.winding.map(|it| name(WINDINGS, it))),
            ("point_mode", self.point_mode.then_some("1")),
        ];
        for (key, word) in words {
            word.map_or(Ok(()), |word| write!(f, " {key}={word}"))?;
        }
        let points = self.output_points;
        points.map_or(Ok(()), |points| write!(f, " output_points={points}"))
    }

    /// Tells whether the key is one of its own.
    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<bool, String> {
        match key {
            "domain" => self.domain = Some(named(DOMAINS, value)?),
            "spacing" => self.spacing = Some(named(SPACINGS, value)?),
            "winding" => self.winding = Some(named(WINDINGS, value)?),
            "point_mode" => self.point_mode = count(value, 0..=1)? == 1,
            "output_points" => self.output_points = Some(count(value, 1..=MAX_PATCH_POINTS)?),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl ControlInterface {
    pub(super) fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "control input_points={} output_points={} patches={}",
            self.input_points, self.output_points, self.patches
        )?;
        write_buffers(f, self.vertex_buffers)
    }

    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "input_points" => self.input_points = count(value, 1..=MAX_PATCH_POINTS)?,
            "output_points" => self.output_points = count(value, 1..=MAX_PATCH_POINTS)?,
            "patches" => self.patches = count(value, 1..=u8::MAX)?,
            "buffers" => self.vertex_buffers = mask(value)?,
            _ => return Err(format!("the interface of a control shader has no `{key}`")),
        }
        Ok(())
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if self.input_points.min(self.output_points).min(self.patches) == 0 {
            return Err("it needs `input_points`, `output_points` and `patches`".into());
        }
        check_lanes(self.lanes())
    }
}

impl GeometryInterface {
    pub(super) fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let modes = self.modes;
        write!(
            f,
            " input={} output={} max_vertices={} invocations={} group_vertices={} group_primitives={}",
            name(INPUTS, modes.input),
            name(OUTPUTS, modes.output),
            modes.max_vertices,
            modes.invocations,
            self.group_vertices,
            self.group_primitives
        )?;
        self.tessellation.map_or(Ok(()), |modes| modes.write(f))?;
        if self.vertex_dwords > 0 {
            write!(f, " vertex_dwords={}", self.vertex_dwords)?;
        }
        write_buffers(f, self.vertex_buffers)
    }

    /// Tells whether the key is one that both kinds of group have.
    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<bool, String> {
        let lanes = 1..=NGG_GROUP_LANES as u16;
        let modes = &mut self.modes;
        match key {
            "input" => modes.input = named(INPUTS, value)?,
            "output" => modes.output = named(OUTPUTS, value)?,
            "max_vertices" => modes.max_vertices = count(value, 0..=MAX_EMITTED_VERTICES)?,
            "invocations" => modes.invocations = count(value, 1..=MAX_GEOMETRY_INVOCATIONS)?,
            "group_vertices" => self.group_vertices = count(value, lanes)?,
            "group_primitives" => self.group_primitives = count(value, lanes)?,
            _ => {
                let mut tessellation = self.tessellation.unwrap_or_default();
                if !tessellation.set(key, value)? {
                    return Ok(false);
                }
                self.tessellation = Some(tessellation);
            }
        }
        Ok(true)
    }

    pub(super) fn set_legacy(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "vertex_dwords" => self.vertex_dwords = count(value, 0..=u8::MAX.into())?,
            "buffers" => self.vertex_buffers = mask(value)?,
            _ if self.set(key, value)? => {}
            _ => return Err(format!("the interface of a geometry shader has no `{key}`")),
        }
        Ok(())
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if self.group_vertices.min(self.group_primitives) == 0 {
            return Err("it needs `group_vertices` and `group_primitives`".into());
        }
        check_lanes(self.legacy_lanes())
    }
}

fn check_lanes(lanes: u32) -> Result<(), String> {
    if lanes > NGG_GROUP_LANES {
        return Err(format!(
            "a group would have {lanes} lanes, but the most is {NGG_GROUP_LANES}"
        ));
    }
    Ok(())
}
