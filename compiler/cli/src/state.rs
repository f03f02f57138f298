//! The file of `--state`: the state of a graphics pipeline as JSON.

use crate::io::Outcome;
use crate::json::{self, Spelled};
use serde::Deserialize;
use shc::{Blending, ColorTarget, DomainOrigin, GraphicsState, InputRate, Primitive};
use shc::{ProvokingVertex, UnmatchedInputs, VertexAttribute};
use shc_format::{Format, VertexFormat};
use std::path::Path;
use std::str::FromStr;

/// A key that is left out has the default of [`GraphicsState`].
#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a pipeline's state, as a JSON object"
)]
struct File {
    version: Option<u32>,
    attributes: Option<Vec<Attribute>>,
    primitive: Option<Shape>,
    topology: Option<Shape>,
    provoking_vertex: Option<Provoking>,
    multiview: Option<bool>,
    #[serde(default)]
    passes_primitive_id: bool,
    samples: Option<u32>,
    #[serde(default)]
    sample_shading: bool,
    #[serde(default)]
    alpha_to_coverage: bool,
    /// `null` is a location without an attachment.
    colors: Option<Vec<Option<Color>>>,
    dual_source: Option<bool>,
    unmatched_inputs: Option<Unmatched>,
    patch_control_points: Option<u32>,
    domain_origin: Option<Origin>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an attribute, as a JSON object")]
struct Attribute {
    location: u32,
    #[serde(default)]
    binding: u32,
    format: Spelled<FormatNumber>,
    #[serde(default)]
    offset: u32,
    /// Only an attribute of each instance has one.
    divisor: Option<u32>,
    buffer_alignment: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an attachment, as a JSON object")]
struct Color {
    format: Spelled<FormatNumber>,
    write_mask: Option<Spelled<Channels>>,
    blending: Option<Blend>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Points,
    Lines,
    Triangles,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Provoking {
    First,
    Last,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Origin {
    UpperLeft,
    LowerLeft,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Unmatched {
    Refused,
    Undefined,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Blend {
    Off,
    On,
    WithSourceAlpha,
}

/// The number of a `VkFormat`, from its name.
struct FormatNumber(u32);

impl FromStr for FormatNumber {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.to_ascii_uppercase();
        let name = name.strip_prefix("VK_FORMAT_").unwrap_or(&name);
        let of_images = Format::from_name(name).map(Format::to_vulkan);
        let number = of_images.or(VertexFormat::from_name(name).map(VertexFormat::to_vulkan));
        let number = number.ok_or_else(|| {
            format!("`{name}` is no format that shc knows, such as `R8G8B8A8_UNORM`")
        })?;
        Ok(Self(number as u32))
    }
}

/// A mask, from letters such as `rgb`.
struct Channels(u8);

impl FromStr for Channels {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mask = text
            .chars()
            .try_fold(0, |mask, letter| Some(mask | 1 << "rgba".find(letter)?));
        mask.map(Self)
            .ok_or_else(|| format!("`{text}` has other letters than those of `rgba`"))
    }
}

impl Shape {
    fn meaning(self) -> Primitive {
        match self {
            Self::Points => Primitive::Points,
            Self::Lines => Primitive::Lines,
            Self::Triangles => Primitive::Triangles,
        }
    }
}

impl Attribute {
    fn meaning(&self) -> VertexAttribute {
        let Spelled(FormatNumber(format)) = self.format;
        let mut attribute = VertexAttribute::new(self.location, self.binding, format, self.offset);
        if let Some(divisor) = self.divisor {
            attribute.rate = InputRate::Instance { divisor };
        }
        attribute.buffer_alignment = self.buffer_alignment.unwrap_or(attribute.buffer_alignment);
        attribute
    }
}

impl Color {
    fn meaning(&self) -> ColorTarget {
        let Spelled(FormatNumber(format)) = self.format;
        let mut target = ColorTarget::new(format);
        if let Some(Spelled(Channels(mask))) = self.write_mask {
            target.write_mask = mask;
        }
        target.blending = match self.blending {
            None | Some(Blend::Off) => Blending::Off,
            Some(Blend::On) => Blending::On,
            Some(Blend::WithSourceAlpha) => Blending::WithSourceAlpha,
        };
        target
    }
}

impl File {
    fn meaning(self) -> Result<GraphicsState, String> {
        json::check_version(self.version)?;
        let mut state = GraphicsState::new();
        state.attributes = self
            .attributes
            .map(|all| all.iter().map(Attribute::meaning).collect());
        state.primitive = self.primitive.map(Shape::meaning);
        state.topology = self.topology.map(Shape::meaning);
        state.provoking_vertex = match self.provoking_vertex {
            None | Some(Provoking::First) => ProvokingVertex::First,
            Some(Provoking::Last) => ProvokingVertex::Last,
        };
        state.multiview = self.multiview;
        state.passes_primitive_id = self.passes_primitive_id;
        state.samples = self.samples.unwrap_or(state.samples);
        state.sample_shading = self.sample_shading;
        state.alpha_to_coverage = self.alpha_to_coverage;
        let target =
            |color: &Option<Color>| color.as_ref().map_or(ColorTarget::new(0), Color::meaning);
        state.colors = self.colors.map(|all| all.iter().map(target).collect());
        state.dual_source = self.dual_source;
        state.unmatched_inputs = match self.unmatched_inputs {
            None | Some(Unmatched::Refused) => UnmatchedInputs::Refused,
            Some(Unmatched::Undefined) => UnmatchedInputs::Undefined,
        };
        state.patch_control_points = self.patch_control_points;
        state.domain_origin = match self.domain_origin {
            None | Some(Origin::UpperLeft) => DomainOrigin::UpperLeft,
            Some(Origin::LowerLeft) => DomainOrigin::LowerLeft,
        };
        state.check()?;
        Ok(state)
    }
}

pub fn read(path: &Path) -> Outcome<GraphicsState> {
    json::read(path, File::meaning)
}
