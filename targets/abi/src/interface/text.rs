//! The `interface:` line.
//!
//! ```text
//! interface: vertex launch=ngg_passthrough parameters=0,1,layer built_ins=layer clip=3 buffers=1
//! interface: fragment inputs=0,1:flat colors=float16,none,r32 depth=r32 effects=writes_depth,kills
//! ```
//!
//! A key that is left out has its default.

use super::*;
use bitflags::Flags;
use std::fmt;
use std::str::FromStr;

pub(super) type Names<T> = &'static [(T, &'static str)];

const LAUNCHES: Names<VertexLaunch> = &[
    (VertexLaunch::Legacy, "legacy"),
    (VertexLaunch::Ngg, "ngg"),
    (VertexLaunch::NggPassthrough, "ngg_passthrough"),
];

const INTERPOLATIONS: Names<Interpolation> = &[
    (Interpolation::Smooth, "smooth"),
    (Interpolation::Smooth16, "smooth16"),
    (Interpolation::Flat, "flat"),
    (Interpolation::PerVertex, "per_vertex"),
];

const FORMATS: Names<ExportFormat> = &[
    (ExportFormat::None, "none"),
    (ExportFormat::R32, "r32"),
    (ExportFormat::Rg32, "rg32"),
    (ExportFormat::Ra32, "ra32"),
    (ExportFormat::Float16, "float16"),
    (ExportFormat::Unorm16, "unorm16"),
    (ExportFormat::Snorm16, "snorm16"),
    (ExportFormat::Uint16, "uint16"),
    (ExportFormat::Sint16, "sint16"),
    (ExportFormat::Rgba32, "rgba32"),
];

pub(super) fn name<T: PartialEq>(names: Names<T>, value: T) -> &'static str {
    let row = names.iter().find(|row| row.0 == value);
    row.expect("every value has a name").1
}

pub(super) fn named<T: Copy>(names: Names<T>, word: &str) -> Result<T, String> {
    let row = names.iter().find(|row| row.1 == word);
    row.map(|row| row.0).ok_or_else(|| {
        let known: Vec<_> = names.iter().map(|row| row.1).collect();
        format!("`{word}` is not among {}", known.join(", "))
    })
}

fn flag_names(flags: impl Flags) -> impl Iterator<Item = String> {
    flags.iter_names().map(|(name, _)| name.to_lowercase())
}

fn flags<T: Flags>(text: &str) -> Result<T, String> {
    text.split(',').try_fold(T::empty(), |all, word| {
        let flag = T::from_name(&word.to_uppercase()).ok_or_else(|| {
            let known: Vec<_> = flag_names(T::all()).collect();
            format!("`{word}` is not among {}", known.join(", "))
        })?;
        Ok(all.union(flag))
    })
}

fn write_list(
    f: &mut fmt::Formatter<'_>,
    key: &str,
    items: impl IntoIterator<Item: fmt::Display>,
) -> fmt::Result {
    for (index, item) in items.into_iter().enumerate() {
        match index {
            0 => write!(f, " {key}={item}")?,
            _ => write!(f, ",{item}")?,
        }
    }
    Ok(())
}

fn list<T>(
    text: &str,
    most: usize,
    item: impl Fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    if text.split(',').count() > most {
        return Err(format!("a list here has at most {most} entries"));
    }
    text.split(',').map(item).collect()
}

pub(super) fn mask<T: TryFrom<u32>>(text: &str) -> Result<T, String> {
    let bits = u32::from_str_radix(text, 16).ok();
    bits.and_then(|bits| bits.try_into().ok()).ok_or_else(|| {
        format!(
            "`{text}` is not a hexadecimal mask of {} bits",
            8 * size_of::<T>()
        )
    })
}

impl fmt::Display for ExportFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(name(FORMATS, *self))
    }
}

impl fmt::Display for FragmentInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.interpolation {
            Interpolation::Smooth => self.varying.fmt(f),
            other => write!(f, "{}:{}", self.varying, name(INTERPOLATIONS, other)),
        }
    }
}

impl FromStr for FragmentInput {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (varying, interpolation) = text.split_once(':').unwrap_or((text, "smooth"));
        Ok(Self {
            varying: varying.parse()?,
            interpolation: named(INTERPOLATIONS, interpolation)?,
        })
    }
}

impl VertexInterface {
    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.producer {
            Producer::Vertex => f.write_str("vertex")?,
            Producer::Evaluation(modes) => f.write_str("evaluation").and(modes.write(f))?,
            Producer::Geometry(geometry) => f.write_str("geometry").and(geometry.write(f))?,
            Producer::Copy => f.write_str("copy")?,
            Producer::Mesh(mesh) => f.write_str("mesh").and(mesh.write(f))?,
        }
        write!(f, " launch={}", name(LAUNCHES, self.launch))?;
        write_list(f, "parameters", &self.parameters)?;
        write_list(f, "unwritten", self.unwritten.iter())?;
        write_list(f, "built_ins", flag_names(self.built_ins))?;
        if self.primitive_parameters > 0 {
            write!(f, " of_primitives={}", self.primitive_parameters)?;
        }
        let masks = [
            ("clip", self.clip_mask.into()),
            ("cull", self.cull_mask.into()),
            ("buffers", self.vertex_buffers),
        ];
        for (key, mask) in masks.into_iter().filter(|&(_, mask)| mask != 0) {
            write!(f, " {key}={mask:x}")?;
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let is_of_producer = match &mut self.producer {
            Producer::Evaluation(modes) => modes.set(key, value)?,
            Producer::Geometry(geometry) => geometry.set(key, value)?,
            Producer::Mesh(mesh) => mesh.set(key, value)?,
            Producer::Vertex | Producer::Copy => false,
        };
        match key {
            _ if is_of_producer => {}
            "launch" => self.launch = named(LAUNCHES, value)?,
            "parameters" => self.parameters = list(value, MAX_PARAMETERS, str::parse)?,
            "of_primitives" => {
                let count = value.parse();
                self.primitive_parameters = count.map_err(|_| format!("`{value}` is no count"))?
            }
            "unwritten" => self.unwritten = value.parse()?,
            "built_ins" => self.built_ins = flags(value)?,
            "clip" => self.clip_mask = mask(value)?,
            "cull" => self.cull_mask = mask(value)?,
            "buffers" => self.vertex_buffers = mask(value)?,
            _ => return Err(format!("the interface of a vertex shader has no `{key}`")),
        }
        Ok(())
    }
}

impl FragmentInterface {
    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_exported = |format: &ExportFormat| *format != ExportFormat::None;
        let last = self.colors.iter().rposition(is_exported);
        let colors = &self.colors[..last.map_or(0, |last| last + 1)];
        f.write_str("fragment")?;
        write_list(f, "inputs", &self.inputs)?;
        write_list(f, "colors", colors)?;
        write_list(f, "depth", Some(self.depth).filter(is_exported))?;
        write_list(f, "effects", flag_names(self.effects))
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "inputs" => self.inputs = list(value, MAX_PARAMETERS, str::parse)?,
            "colors" => {
                let colors = list(value, MAX_COLOR_TARGETS, |word| named(FORMATS, word))?;
                self.colors[..colors.len()].copy_from_slice(&colors);
            }
            "depth" => self.depth = named(FORMATS, value)?,
            "effects" => self.effects = flags(value)?,
            _ => return Err(format!("the interface of a fragment shader has no `{key}`")),
        }
        Ok(())
    }
}

impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Task => f.write_str("task"),
            Self::Vertex(vertex) => vertex.write(f),
            Self::Control(control) => control.write(f),
            Self::Geometry(geometry) => f.write_str("legacy_geometry").and(geometry.write(f)),
            Self::Fragment(fragment) => fragment.write(f),
        }
    }
}

impl FromStr for Interface {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let mut words = text.split_whitespace();
        let exports_of = |producer| {
            Self::Vertex(VertexInterface {
                producer,
                ..VertexInterface::default()
            })
        };
        let mut interface = match words.next() {
            Some("none") => Self::None,
            Some("vertex") => exports_of(Producer::Vertex),
            Some("control") => Self::Control(ControlInterface::default()),
            Some("evaluation") => exports_of(Producer::Evaluation(Default::default())),
            Some("geometry") => exports_of(Producer::Geometry(Default::default())),
            Some("legacy_geometry") => Self::Geometry(GeometryInterface::default()),
            Some("copy") => exports_of(Producer::Copy),
            Some("task") => Self::Task,
            Some("mesh") => exports_of(Producer::Mesh(Default::default())),
            Some("fragment") => Self::Fragment(FragmentInterface::default()),
            _ => {
                return Err(
                    "an interface starts with its stage, such as `vertex` or `fragment`".into(),
                );
            }
        };
        for word in words {
            match (&mut interface, word.split_once('=')) {
                (Self::Vertex(vertex), Some((key, value))) => vertex.set(key, value)?,
                (Self::Control(control), Some((key, value))) => control.set(key, value)?,
                (Self::Geometry(geometry), Some((key, value))) => {
                    geometry.set_legacy(key, value)?
                }
                (Self::Fragment(fragment), Some((key, value))) => fragment.set(key, value)?,
                _ => {
                    return Err(format!(
                        "`{word}` is not an entry such as `inputs=0,1:flat`"
                    ));
                }
            }
        }
        interface.mesh().map_or(Ok(()), MeshInterface::check)?;
        interface
            .control()
            .map_or(Ok(()), ControlInterface::check)?;
        interface
            .geometry()
            .map_or(Ok(()), GeometryInterface::check)?;
        Ok(interface)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn an_interface_prints_as_it_was_written() {
        for text in [
            "vertex launch=legacy",
            "vertex launch=ngg parameters=3,primitive_id unwritten=4,5 built_ins=point_size,layer clip=3 cull=1c buffers=80000001",
            "control input_points=3 output_points=4 patches=16 buffers=1",
            "evaluation domain=quads spacing=fractional_odd winding=clockwise point_mode=1 launch=ngg",
            "geometry input=lines_adjacency output=lines max_vertices=6 invocations=2 group_vertices=42 group_primitives=21 launch=ngg buffers=3",
            "legacy_geometry input=lines output=points max_vertices=1 invocations=1 group_vertices=128 group_primitives=64 domain=isolines vertex_dwords=4",
            "copy launch=legacy parameters=0",
            "task",
            "mesh output=lines max_vertices=9 max_primitives=70 size=4,2,1 lanes=70 destinations=1 scratch_ring=1 launch=ngg parameters=1,0 of_primitives=1",
            "fragment",
            "fragment inputs=0,31:flat,distances1 colors=float16,none,ra32 depth=uint16 effects=writes_sample_mask,kills",
        ] {
            assert_eq!(text.parse::<Interface>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_wrong_entry_is_named() {
        for (text, named) in [
            ("vertex parameters=32", "`32`"),
            ("vertex clip=100", "`100`"),
            ("fragment launch=ngg", "`launch`"),
            ("fragment inputs=0:linear", "`linear`"),
            (
                "fragment colors=r32,r32,r32,r32,r32,r32,r32,r32,r32",
                "at most 8",
            ),
        ] {
            let message = text.parse::<Interface>().unwrap_err();
            assert!(message.contains(named), "{message}");
        }
    }
}
