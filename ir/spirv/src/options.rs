//! What the caller chooses about a module.

use shc_abi::ShaderStage;
use std::str::FromStr;

/// What the caller chooses about a module.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The entry point. Without a name it is the only one of its stage, or else the one called
    /// `main`.
    pub entry: Option<&'a str>,
    /// The entry point's stage. Without one, a compute entry point comes before the others.
    pub stage: Option<ShaderStage>,
    /// Where an id comes twice, the later value counts.
    pub specialization: &'a [Specialization],
    /// The subgroup size, 32 or 64, which becomes a constant of the shader.
    pub wave_size: u32,
    /// Clamps every dynamic index, so that no access reaches outside its variable or wraps round
    /// into its buffer.
    pub robust_buffer_access: bool,
    /// Whether instructions are folded, rewritten and value-numbered as they are read.
    pub simplify: bool,
    /// How the target holds cooperative matrices. Without a layout they are refused.
    pub matrix_layout: Option<shc_nir::MatrixLayout>,
    /// Where the driver puts the fields of an instance. Without a layout ray queries are refused.
    pub instance_layout: Option<shc_abi::bvh::InstanceLayout>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            entry: None,
            stage: None,
            specialization: &[],
            wave_size: 64,
            robust_buffer_access: false,
            simplify: true,
            matrix_layout: None,
            instance_layout: None,
        }
    }
}

/// A value for the constants that are decorated with this `SpecId`. It parses from `ID=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specialization {
    /// The `SpecId`, which GLSL calls `constant_id`.
    pub id: u32,
    /// What takes the place of the constant's default.
    pub value: SpecValue,
}

/// The value of a specialization constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpecValue {
    /// As Vulkan gives it: cut to the constant's size, and ignored if the module lacks the id.
    Bits(u64),
    /// As a person gives it: read by the constant's type, and refused if the module lacks the id.
    Text(String),
}

impl FromStr for Specialization {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split_once('=')
            .and_then(|(id, value)| Some((id.trim().parse().ok()?, value.trim())));
        let (id, value) =
            parts.ok_or_else(|| format!("`{text}` is not ID=VALUE, such as `0=64`"))?;
        Ok(Self {
            id,
            value: SpecValue::Text(value.to_owned()),
        })
    }
}
