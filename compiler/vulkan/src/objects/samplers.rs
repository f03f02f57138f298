//! Samplers. A sampler is its descriptor, and perhaps an entry in the table of border colours.

use crate::abi::{self, Result};
use crate::handle::Handle;
use crate::objects::borders::{BorderEntry, BorderTable};
use ash::vk::{self, BorderColor, SamplerAddressMode, SamplerReductionMode};
use shc_isa::Generation;
use shc_texture::{AddressMode, Border, Compare, Filter, Reduction, SamplerState};
use std::sync::Arc;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sampler(pub [u32; 4]);

/// What a handle owns. Layouts and sets copy only the descriptor.
pub struct SamplerObject {
    pub descriptor: Sampler,
    _custom_border: Option<BorderEntry>,
}

pub fn filter(filter: vk::Filter) -> Filter {
    match filter {
        vk::Filter::NEAREST => Filter::Nearest,
        _ => Filter::Linear,
    }
}

pub fn compare(op: vk::CompareOp) -> Compare {
    Compare::ALL[op.as_raw() as usize % Compare::ALL.len()]
}

fn address_mode(mode: SamplerAddressMode) -> AddressMode {
    match mode {
        SamplerAddressMode::REPEAT => AddressMode::Repeat,
        SamplerAddressMode::MIRRORED_REPEAT => AddressMode::MirroredRepeat,
        SamplerAddressMode::CLAMP_TO_EDGE => AddressMode::ClampToEdge,
        SamplerAddressMode::CLAMP_TO_BORDER => AddressMode::ClampToBorder,
        _ => AddressMode::MirrorClampToEdge,
    }
}

/// The hardware makes integers or floats of a border, as the image has them.
fn fixed_border(colour: BorderColor) -> Border {
    match colour {
        BorderColor::FLOAT_OPAQUE_BLACK | BorderColor::INT_OPAQUE_BLACK => Border::OpaqueBlack,
        BorderColor::FLOAT_OPAQUE_WHITE | BorderColor::INT_OPAQUE_WHITE => Border::OpaqueWhite,
        _ => Border::TransparentBlack,
    }
}

impl SamplerObject {
    pub unsafe fn new(
        generation: Generation,
        borders: &Arc<BorderTable>,
        info: &vk::SamplerCreateInfo,
    ) -> Result<Self> {
        let is_custom = matches!(
            info.border_color,
            BorderColor::FLOAT_CUSTOM_EXT | BorderColor::INT_CUSTOM_EXT
        );
        let entry = abi::find::<vk::SamplerCustomBorderColorCreateInfoEXT>(info.p_next)
            .filter(|_| is_custom)
            .map(|given| borders.add(given.custom_border_color.uint32))
            .transpose()?;
        let border = match &entry {
            Some(entry) => Border::Table(entry.index),
            None => fixed_border(info.border_color),
        };
        Ok(Self {
            descriptor: Sampler::new(generation, info, border),
            _custom_border: entry,
        })
    }
}

impl Sampler {
    unsafe fn new(generation: Generation, info: &vk::SamplerCreateInfo, border: Border) -> Self {
        let reduction = abi::find::<vk::SamplerReductionModeCreateInfo>(info.p_next);
        let address_modes = [
            info.address_mode_u,
            info.address_mode_v,
            info.address_mode_w,
        ];
        let state = SamplerState {
            mag_filter: filter(info.mag_filter),
            min_filter: filter(info.min_filter),
            mip_filter: match info.mipmap_mode {
                vk::SamplerMipmapMode::NEAREST => Filter::Nearest,
                _ => Filter::Linear,
            },
            address_modes: address_modes.map(address_mode),
            lod_bias: info.mip_lod_bias,
            min_lod: info.min_lod,
            max_lod: info.max_lod,
            max_anisotropy: match info.anisotropy_enable {
                vk::FALSE => 1,
                _ => info.max_anisotropy as u32,
            },
            compare: match info.compare_enable {
                vk::FALSE => Compare::Never,
                _ => compare(info.compare_op),
            },
            border,
            reduction: match reduction.map(|given| given.reduction_mode) {
                Some(SamplerReductionMode::MIN) => Reduction::Min,
                Some(SamplerReductionMode::MAX) => Reduction::Max,
                _ => Reduction::WeightedAverage,
            },
            is_unnormalised: info.unnormalized_coordinates != vk::FALSE,
            has_seamless_cubes: !info
                .flags
                .contains(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT),
        };
        Self(state.descriptor(generation))
    }
}

impl Handle for vk::Sampler {
    type Body = SamplerObject;
}
