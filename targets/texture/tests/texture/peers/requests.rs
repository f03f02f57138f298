//! Descriptions in Vulkan's own numbers, as `host.h` reads them.

use shc_texture::{
    AddressMode, Aspect, Border, Compare, Image, ImageKind, SamplerState, Select, Texel, Usage,
    View, ViewKind,
};

use crate::bytes_of;

#[derive(Default)]
pub struct Requests(pub Vec<u8>);

pub fn aspect_bit(aspect: Aspect) -> u32 {
    1 << aspect as u32
}

impl Requests {
    pub fn words(&mut self, words: &[u32]) {
        self.0.extend(bytes_of(words));
    }

    pub fn counted(&mut self, bytes: &[u8]) {
        self.words(&[bytes.len() as u32]);
        self.0.extend(bytes);
        self.0.resize(self.0.len().next_multiple_of(4), 0);
    }

    /// An image with the flags that the view needs.
    pub fn image(&mut self, image: &Image, view: &View, usage: Usage) {
        const MUTABLE_FORMAT: u32 = 0x8;
        const CUBE_COMPATIBLE: u32 = 0x10;
        const VIEW_2D_COMPATIBLE: u32 = 0x2_0000;
        const SAMPLED: u32 = 0x4;
        const STORAGE: u32 = 0x8;
        let mut flags = match (image.kind, view.kind) {
            (_, ViewKind::Cube | ViewKind::CubeArray) => CUBE_COMPATIBLE,
            (ImageKind::D3, ViewKind::D2) => VIEW_2D_COMPATIBLE,
            _ => 0,
        };
        if view.format != image.format {
            flags |= MUTABLE_FORMAT;
        }
        let usage = if usage == Usage::Storage {
            STORAGE
        } else {
            SAMPLED
        };
        self.words(&[image.kind as u32, image.format as u32]);
        self.words(&image.extent);
        self.words(&[image.levels, image.layers, flags, usage]);
    }

    pub fn view(&mut self, view: &View) {
        self.words(&[view.kind as u32, view.format as u32]);
        self.words(&view.swizzle.0.map(|select| match select {
            Select::Zero => 1,
            Select::One => 2,
            Select::X => 3,
            Select::Y => 4,
            Select::Z => 5,
            Select::W => 6,
        }));
        let counted = |range: &std::ops::Range<u32>| [range.start, range.len() as u32];
        self.words(&[aspect_bit(view.aspect)]);
        self.words(&counted(&view.levels));
        self.words(&counted(&view.layers));
        self.words(&[view.min_lod.to_bits()]);
        self.words(&view.slices.as_ref().map_or([0, 0], counted));
    }

    /// `custom` is the colour of a border from the table.
    pub fn sampler(&mut self, state: &SamplerState, is_integer: bool, custom: Texel) {
        const NON_SEAMLESS: u32 = 0x4;
        const FLOAT_CUSTOM: u32 = 1_000_287_003;
        self.words(&[if state.has_seamless_cubes {
            0
        } else {
            NON_SEAMLESS
        }]);
        self.words(&[state.mag_filter, state.min_filter, state.mip_filter].map(|it| it as u32));
        self.words(&state.address_modes.map(|mode| match mode {
            AddressMode::Repeat => 0,
            AddressMode::MirroredRepeat => 1,
            AddressMode::ClampToEdge => 2,
            AddressMode::ClampToBorder => 3,
            AddressMode::MirrorClampToEdge => 4,
        }));
        let float_border = match state.border {
            Border::TransparentBlack => 0,
            Border::OpaqueBlack => 2,
            Border::OpaqueWhite => 4,
            Border::Table(_) => FLOAT_CUSTOM,
        };
        self.words(&[
            state.lod_bias.to_bits(),
            (state.max_anisotropy > 1).into(),
            (state.max_anisotropy as f32).to_bits(),
            (state.compare != Compare::Never).into(),
            state.compare as u32,
            state.min_lod.to_bits(),
            state.max_lod.to_bits(),
            float_border + u32::from(is_integer),
            state.is_unnormalised.into(),
            state.reduction as u32,
        ]);
        self.words(&custom);
    }
}
