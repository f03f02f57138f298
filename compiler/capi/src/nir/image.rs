//! The ops that sample, read, write or measure an image, whose operands go by name.

use super::attributes::{access_of, atomic_of};
use super::{ShcAtomic, ShcOp, ShcShader, ShcValue, op_of, type_of};
use crate::Failure;
use crate::sized::{chosen, copy_known_fields, known_flags};
use shc::nir::{Dim, Image, ImageOperands, TexelKind};

/// The shape of an image: one of the `SHC_DIM_` constants.
pub type ShcDim = u32;
/// A row.
pub const SHC_DIM_1D: ShcDim = 0;
/// A plane.
pub const SHC_DIM_2D: ShcDim = 1;
/// A volume.
pub const SHC_DIM_3D: ShcDim = 2;
/// Six faces.
pub const SHC_DIM_CUBE: ShcDim = 3;
/// A texel buffer.
pub const SHC_DIM_BUFFER: ShcDim = 4;
/// A plane with several samples for each texel.
pub const SHC_DIM_MULTISAMPLED: ShcDim = 5;

/// What a shader takes texels for: one of the `SHC_TEXELS_` constants.
pub type ShcTexelKind = u32;
/// Floats.
pub const SHC_TEXELS_FLOAT: ShcTexelKind = 0;
/// Signed integers.
pub const SHC_TEXELS_INT: ShcTexelKind = 1;
/// Unsigned integers.
pub const SHC_TEXELS_UINT: ShcTexelKind = 2;

pub(super) fn texel_kind_of(kind: ShcTexelKind, field: &str) -> Result<TexelKind, Failure> {
    chosen(
        &[TexelKind::Float, TexelKind::Int, TexelKind::Uint],
        kind,
        field,
    )
}

/// The image has layers.
pub const SHC_IMAGE_ARRAY: u32 = 1;
/// The result has one more component, which is the residency code.
pub const SHC_IMAGE_SPARSE: u32 = 2;

/// An op on an image. Each operand has the meaning of its namesake in NIR, and is 0 if the op lacks
/// it. It grows as `ShcOptions` does.
#[repr(C)]
pub struct ShcImageOp {
    /// `sizeof(ShcImageOp)`.
    pub size: usize,
    /// Such as "txl" or "bindless_image_store".
    pub op: ShcOp,
    /// The image's shape.
    pub dim: ShcDim,
    /// What its texels are taken for.
    pub texels: ShcTexelKind,
    /// Any of the `SHC_IMAGE_` constants.
    pub flags: u32,
    /// The channel that a gather takes.
    pub component: u32,
    /// Any of the `SHC_ACCESS_` constants.
    pub access: u32,
    /// What an atomic does.
    pub atomic: ShcAtomic,
    /// The image's handle or descriptor.
    pub image: ShcValue,
    /// The sampler's.
    pub sampler: ShcValue,
    /// The coordinates, with the layer last.
    pub coord: ShcValue,
    /// The index of a sample.
    pub sample: ShcValue,
    /// The level of detail.
    pub lod: ShcValue,
    /// What is added to an implicit one.
    pub bias: ShcValue,
    /// The least that it may be.
    pub min_lod: ShcValue,
    /// What a depth is compared with.
    pub comparator: ShcValue,
    /// Texels that are added to the coordinates.
    pub offset: ShcValue,
    /// The coordinates' derivatives along x.
    pub ddx: ShcValue,
    /// Those along y.
    pub ddy: ShcValue,
    /// What an atomic swap expects.
    pub expected: ShcValue,
    /// What is stored, or combined with the texel.
    pub data: ShcValue,
}

/// Appends an op on an image, whose result has so many components of so many bits. Both are 0 if it
/// has no result.
///
/// # Safety
/// `shader` must be null or valid, and `given` null or valid for its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_image(
    shader: *mut ShcShader,
    bits: u32,
    components: u32,
    given: *const ShcImageOp,
) -> ShcValue {
    let make = |shader: &mut ShcShader| {
        if given.is_null() {
            return Err(Failure::argument("the image op is null"));
        }
        let given = unsafe { copy_known_fields(given, "ShcImageOp") }?;
        known_flags(given.flags, SHC_IMAGE_ARRAY | SHC_IMAGE_SPARSE)?;
        let dims = [
            Dim::D1,
            Dim::D2,
            Dim::D3,
            Dim::Cube,
            Dim::Buffer,
            Dim::Multisampled,
        ];
        let mut image = Image::new(
            chosen(&dims, given.dim, "dim")?,
            texel_kind_of(given.texels, "texels")?,
        );
        image.is_array = given.flags & SHC_IMAGE_ARRAY != 0;
        image.is_sparse = given.flags & SHC_IMAGE_SPARSE != 0;
        image.component = chosen(&[0, 1, 2, 3], given.component, "component")?;
        image.access = access_of(given.access)?;
        image.atomic = atomic_of(given.atomic)?;

        let optional = |value: ShcValue| (value != 0).then(|| shader.value(value)).transpose();
        let operands = ImageOperands {
            image: shader.value(given.image)?,
            sampler: optional(given.sampler)?,
            coord: optional(given.coord)?,
            sample: optional(given.sample)?,
            lod: optional(given.lod)?,
            bias: optional(given.bias)?,
            min_lod: optional(given.min_lod)?,
            comparator: optional(given.comparator)?,
            offset: optional(given.offset)?,
            ddx: optional(given.ddx)?,
            ddy: optional(given.ddy)?,
            expected: optional(given.expected)?,
            data: optional(given.data)?,
        };
        Ok(shader.builder.image(
            op_of(given.op)?,
            type_of(bits, components)?,
            image,
            &operands,
        ))
    };
    unsafe { ShcShader::append(shader, make) }
}
