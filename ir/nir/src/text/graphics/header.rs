//! Reads and prints the header lines of a graphics shader.

use super::location::numbered_output;
use crate::text::attributes::switch;
use crate::text::cursor::{Cursor, Parsed};
use crate::text::image::texel_kind;
use crate::text::print::line;
use crate::text::spelling;
use crate::*;
use shc_abi::{Interface, ShaderStage};
use shc_support::Diagnostic;
use std::fmt::{self, Formatter};

/// By Mesa's numbers. It tells a depth that is not written from one without a promise.
const DEPTH_LAYOUTS: [(&str, DepthLayout); 5] = [
    ("0", DepthLayout::Any),
    ("1", DepthLayout::Any),
    ("2", DepthLayout::Greater),
    ("3", DepthLayout::Less),
    ("4", DepthLayout::Unchanged),
];

/// Reads what follows `key:`. A line that says nothing to a back end is skipped.
pub fn read_line(info: &mut Info, key: &[u8], cursor: &mut Cursor) -> Parsed<()> {
    let at = cursor.at;
    let here = |cause: String| Diagnostic::at(at, cause);
    match key {
        b"interface" => info.interface = cursor.line().parse().map_err(here)?,
        b"read_by_next" => info.read_by_next = Some(cursor.line().parse().map_err(here)?),
        b"early_fragment_tests" => info.fragment.early_tests = switch(cursor)?,
        b"post_depth_coverage" => info.fragment.post_depth_coverage = switch(cursor)?,
        b"uses_sample_shading" | b"uses_sample_qualifier" => {
            info.fragment.sample_shading |= switch(cursor)?
        }
        b"depth_layout" => {
            let unknown = cursor.expected("a depth layout from 0 to 4");
            let layout = spelling::find(&DEPTH_LAYOUTS, cursor.word());
            info.fragment.depth_layout = layout.ok_or(unknown)?;
        }
        b"clip_distance_array_size" => info.clip_distances = cursor.number()?,
        b"cull_distance_array_size" => info.cull_distances = cursor.number()?,
        b"declared_inputs" => info.inputs = declarations(cursor)?,
        b"declared_outputs" => info.outputs = declarations(cursor)?,
        b"outputs_written" => info.outputs_written = numbered_locations(info.shader_stage, cursor)?,
        _ if super::mesh::read_line(info, key, cursor)? => {}
        _ => super::modes::read_line(info, key, cursor)?,
    }
    Ok(())
}

/// `0,32-35`
pub fn numbered_locations(stage: ShaderStage, cursor: &mut Cursor) -> Parsed<Vec<Location>> {
    let mut locations = Vec::new();
    while cursor.peek().is_ascii_digit() {
        let first: u8 = cursor.number()?;
        let last = if cursor.eat(b'-') {
            cursor.number()?
        } else {
            first
        };
        locations.extend((first..=last).filter_map(|slot| numbered_output(stage, slot)));
        cursor.eat(b',');
    }
    locations.sort_unstable();
    locations.dedup();
    Ok(locations)
}

/// `0.xyz:float32 1.w:uint16`
fn declarations(cursor: &mut Cursor) -> Parsed<Vec<Declared>> {
    let mut list = Vec::new();
    while cursor.peek().is_ascii_digit() {
        let location = cursor.number()?;
        cursor.expect(b'.')?;
        let no_components = cursor.expected("components side by side, such as `yz`");
        let letters = cursor.word();
        let component = (0..4).find(|&first| b"xyzw"[first..].starts_with(letters));
        let component = component.filter(|_| !letters.is_empty());
        cursor.expect(b':')?;
        let no_type = cursor.expected("a type such as `float32`");
        let name = cursor.word();
        let mut sizes = [16, 32, 64].into_iter();
        let bits = sizes.find(|bits| name.ends_with(bits.to_string().as_bytes()));
        let (kind, bits) = texel_kind(name).zip(bits).ok_or(no_type)?;
        list.push(Declared {
            location,
            component: component.ok_or(no_components)? as u8,
            components: letters.len() as u8,
            bits,
            kind,
        });
    }
    list.sort_by_key(|entry| (entry.location, entry.component));
    Ok(list)
}

impl fmt::Display for Declared {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let letters = "xyzw".chars().skip(self.component.into());
        let letters: String = letters.take(self.components.into()).collect();
        let kind = self.kind.name();
        write!(f, "{}.{letters}:{kind}{}", self.location, self.bits)
    }
}

/// Prints the lines that differ from their defaults.
pub fn print(info: &Info, f: &mut Formatter<'_>) -> fmt::Result {
    super::modes::print(info, f)?;
    super::mesh::print(info, f)?;
    if info.interface != Interface::None {
        writeln!(f, "interface: {}", info.interface)?;
    }
    for (key, list) in [
        ("declared_inputs", &info.inputs),
        ("declared_outputs", &info.outputs),
    ] {
        if !list.is_empty() {
            line(f, key, list)?;
        }
    }
    if !info.outputs_written.is_empty() {
        let is_written = |&slot: &u8| {
            numbered_output(info.shader_stage, slot)
                .is_some_and(|output| info.outputs_written.contains(&output))
        };
        let slots = (0..=u8::MAX).filter(is_written);
        let slots: Vec<_> = slots.map(|slot| slot.to_string()).collect();
        writeln!(f, "outputs_written: {}", slots.join(","))?;
    }
    if let Some(read) = info.read_by_next {
        line(f, "read_by_next", read.iter())?;
    }
    for (key, count) in [
        ("clip_distance_array_size", info.clip_distances),
        ("cull_distance_array_size", info.cull_distances),
    ] {
        if count != 0 {
            writeln!(f, "{key}: {count}")?;
        }
    }
    let modes = info.fragment;
    for (key, is_on) in [
        ("early_fragment_tests", modes.early_tests),
        ("post_depth_coverage", modes.post_depth_coverage),
        ("uses_sample_shading", modes.sample_shading),
    ] {
        if is_on {
            writeln!(f, "{key}: true")?;
        }
    }
    match DEPTH_LAYOUTS.iter().find(|row| row.1 == modes.depth_layout) {
        Some((_, DepthLayout::Any)) | None => Ok(()),
        Some((number, _)) => writeln!(f, "depth_layout: {number}"),
    }
}
