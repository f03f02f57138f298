//! The images, texel buffers and samplers of a program, and what they hold.

use crate::case::{Buffer, Place};
use crate::random::Features;
use crate::random::layout::{COUNTERS, REGION, REGIONS_BUFFER, edge_value};
use crate::textures::Texture;
use fastrand::Rng;
use shc_abi::{Binding, DescriptorKind};
use shc_nir::textures::*;
use shc_nir::*;

/// What a program may do with a binding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Sample, fetch and measure it.
    Sampled,
    /// Read and write the [`OWN_TEXELS`] that each invocation has to itself.
    Own,
    /// As that, but the texels are the words of the buffer of regions, which other ops reach too.
    Regions,
    /// Make this atomic from all invocations, whose outcome does not depend on their order.
    Contended(AtomicOp),
}

pub const OWN_TEXELS: u32 = 2;

pub struct Slot {
    pub texture: Texture,
    pub usage: Use,
    /// Every size is a power of two, so that a gradient that is one gives a whole level of detail.
    pub has_even_levels: bool,
}

impl Slot {
    pub fn format(&self) -> Format {
        self.texture.views[0].format
    }

    /// Whether its texels are small multiples of a quarter. Any blend of those is exact, and any
    /// one fits 16 bits.
    pub fn holds_quarters(&self) -> bool {
        holds_quarters(self.texture.format)
    }
}

fn holds_quarters(format: &str) -> bool {
    format.ends_with("SFLOAT")
}

const FORMATS: [&str; 14] = [
    "R32_SFLOAT",
    "R32_SFLOAT",
    "R32G32_SFLOAT",
    "R32G32B32A32_SFLOAT",
    "R16G16_SFLOAT",
    "R16G16B16A16_SFLOAT",
    "R8G8B8A8_UNORM",
    "R32_UINT",
    "R32_SINT",
    "R32G32B32A32_UINT",
    "R32G32_SINT",
    "R16G16_SINT",
    "R16G16B16A16_UINT",
    "R8G8B8A8_SINT",
];

/// Plans the bindings one after another, and adds their texels to the buffers.
pub struct Planner<'a> {
    pub rng: Rng,
    pub features: Features,
    /// In the whole dispatch.
    pub invocations: u32,
    /// Whether any may be written.
    pub has_stores: bool,
    pub first_buffer: usize,
    pub buffers: &'a mut Vec<Buffer>,
}

impl Planner<'_> {
    pub fn slots(&mut self) -> Vec<Slot> {
        use Dim::*;
        let mut dims = Vec::new();
        if self.features.contains(Features::IMAGES) {
            dims.extend([D1, D2, D2, D2, D3, Cube, Cube, Multisampled]);
        }
        if self.features.contains(Features::TEXEL_BUFFERS) {
            dims.push(Buffer);
        }
        if dims.is_empty() {
            return Vec::new();
        }
        (0..self.rng.u32(2..=6))
            .map(|index| {
                let dim = self.one_of(&dims);
                self.slot(8 + 2 * index, dim)
            })
            .collect()
    }

    fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn slot(&mut self, binding: u32, dim: Dim) -> Slot {
        let (usage, format) = self.usage_and_format(dim);
        let is_storage = usage != Use::Sampled;
        let has_sampler = !is_storage && dim.has_levels();
        let kind = match dim {
            Dim::Buffer => DescriptorKind::TexelBuffer,
            _ if is_storage => DescriptorKind::StorageImage,
            _ if has_sampler && self.rng.bool() => DescriptorKind::CombinedImageSampler,
            _ => DescriptorKind::SampledImage,
        };
        let count = if usage == Use::Regions {
            1
        } else {
            self.one_of(&[1, 1, 2, 4])
        };
        let mut slot = Slot {
            texture: Texture {
                binding: Binding {
                    set: self.rng.u32(..3),
                    binding,
                    count,
                },
                kind,
                is_storage,
                dim,
                is_array: !matches!(dim, Dim::D3 | Dim::Buffer) && self.rng.bool(),
                format,
                views: Vec::new(),
                samplers: Vec::new(),
                compares: has_sampler && dim != Dim::D3 && format == "R32_SFLOAT",
            },
            usage,
            has_even_levels: dim == Dim::Cube || self.rng.u8(..3) > 0,
        };
        let shared = self.shared_view(&slot);
        for _ in 0..count {
            let view = self.element(&slot, shared.clone());
            slot.texture.views.push(view);
        }
        let samplers = match kind {
            DescriptorKind::SampledImage if has_sampler => self.one_of(&[1, 2, 4]),
            _ => u32::from(has_sampler),
        };
        slot.texture.samplers = (0..samplers).map(|_| self.sampler(&slot)).collect();
        slot
    }

    fn usage_and_format(&mut self, dim: Dim) -> (Use, &'static str) {
        let has_atomics = self.features.contains(Features::ATOMICS);
        let is_wide = self.features.contains(Features::WIDE) && self.rng.u8(..3) == 0;
        let word = match is_wide {
            true => self.one_of(&["R64_UINT", "R64_SINT"]),
            false => self.one_of(&["R32_UINT", "R32_SINT"]),
        };
        let first = if self.has_stores { 0 } else { 8 };
        match self.rng.u8(first..12) {
            0..3 if dim == Dim::Buffer => (Use::Regions, "R32_UINT"),
            3 if has_atomics => match self.one_of(&COUNTERS).0 {
                op @ (AtomicOp::Fadd | AtomicOp::Fmin | AtomicOp::Fmax) => {
                    (Use::Contended(op), "R32_SFLOAT")
                }
                op => (Use::Contended(op), word),
            },
            4 | 5 => (Use::Own, word),
            6 | 7 => (Use::Own, self.one_of(&FORMATS)),
            // Only floats can be filtered.
            8 | 9 => (Use::Sampled, self.one_of(&FORMATS[..6])),
            _ => (Use::Sampled, self.one_of(&FORMATS)),
        }
    }

    /// What the elements of a binding have in common.
    fn shared_view(&mut self, slot: &Slot) -> View {
        let Texture {
            dim,
            is_storage,
            compares,
            ..
        } = slot.texture;
        let format = Format::named(slot.texture.format).expect("a plain format");
        let mut view = View::new(0, format, [1; 3]);
        if dim.has_levels() {
            let first = u32::from(self.rng.u8(..4) == 0);
            let count = if is_storage { 1 } else { self.rng.u32(1..=3) };
            view.levels = first..first + count;
        }
        if !matches!(dim, Dim::D3 | Dim::Buffer) {
            view.layers.start = self.one_of(&[0, 0, 1, 2]);
        }
        if dim == Dim::Multisampled {
            view.samples = self.one_of(&[2, 4, 8]);
        }
        if !is_storage && !compares && dim != Dim::Buffer && self.rng.u8(..4) == 0 {
            view.swizzle = [(); 4].map(|()| match self.rng.u8(..6) {
                4 => Select::Zero,
                5 => Select::One,
                channel => Select::Channel(channel),
            });
        }
        view
    }

    fn element(&mut self, slot: &Slot, mut view: View) -> View {
        if slot.usage == Use::Regions {
            let words = self.invocations * REGION / 4;
            return View::new(REGIONS_BUFFER, view.format, [words, 1, 1]);
        }
        let Texture { dim, is_array, .. } = slot.texture;
        let (extent, layers) = match slot.usage {
            Use::Sampled => self.sampled_size(slot, &view),
            Use::Contended(_) => storage_size(dim, is_array, 2),
            _ => storage_size(dim, is_array, OWN_TEXELS * self.invocations),
        };
        view.extent = std::array::from_fn(|axis| match axis < dim.axes().into() {
            true => extent[axis] << view.levels.start,
            false => 1,
        });
        view.image_layers = view.layers.start + layers;
        view.buffer = self.first_buffer + self.buffers.len();
        let texel_words = view.format.bytes() / 4;
        let mut words = Vec::new();
        while 4 * words.len() < view.level_start(view.levels.end) as usize {
            let texel = self.texel(slot.texture.format, view.format);
            words.extend((0..texel_words).map(|word| (texel >> (32 * word)) as u32));
        }
        self.buffers.push(Buffer {
            name: format!("texels{}", view.buffer),
            place: Place::Texels,
            is_written: slot.texture.is_storage,
            words,
            rows: Vec::new(),
        });
        view
    }

    /// The extent of the view's first level, and its layers.
    fn sampled_size(&mut self, slot: &Slot, view: &View) -> ([u32; 3], u32) {
        let Texture { dim, is_array, .. } = slot.texture;
        let layers = if is_array { self.rng.u32(1..=3) } else { 1 };
        // The smallest width that has so many levels.
        let least = 1 << (view.levels.len() - 1);
        if dim == Dim::Cube {
            // On a face of one texel, every linear filter would reach a corner.
            let side = (2 * least) << self.rng.u8(..=u8::from(least < 4));
            return ([side; 3], 6 * layers);
        }
        let mut extent = [(); 3].map(|()| match slot.has_even_levels {
            true => 1 << self.rng.u8(..=5 - dim.axes()),
            false => self.rng.u32(1..=20 / u32::from(dim.axes())),
        });
        let long_axis = self.rng.usize(..usize::from(dim.axes()));
        extent[long_axis] = extent[long_axis].max(least);
        (extent, layers)
    }

    fn texel(&mut self, name: &str, format: Format) -> u128 {
        if holds_quarters(name) {
            let colour =
                [(); 4].map(|()| (f32::from(self.rng.i8(-16..=16)) / 4.0).to_bits().into());
            return format.write(colour).expect("floats can be written");
        }
        let words = [0, 32, 64, 96]
            .map(|shift| u128::from(edge_value(&mut self.rng, Kind::Int, 32)) << shift);
        words.into_iter().sum()
    }

    fn sampler(&mut self, slot: &Slot) -> Sampler {
        use Address::*;
        let mut filter = || match slot.holds_quarters() && self.rng.u8(..3) > 0 {
            true => Filter::Linear,
            false => Filter::Nearest,
        };
        let [mag_filter, min_filter, mip_filter] = [(); 3].map(|()| filter());
        // Vulkan leaves open what a swizzle makes of opaque black.
        let borders = [[0.0; 4], [1.0; 4], [0.0, 0.0, 0.0, 1.0]];
        let is_swizzled = slot.texture.views[0].swizzle != [0, 1, 2, 3].map(Select::Channel);
        Sampler {
            mag_filter,
            min_filter,
            mip_filter,
            reduction: match self.rng.u8(..10) {
                0 if slot.holds_quarters() && !slot.texture.compares => {
                    self.one_of(&[Reduction::Min, Reduction::Max])
                }
                _ => Reduction::Average,
            },
            address: [(); 3].map(|()| self.one_of(&[Repeat, Mirror, Edge, Border, MirrorOnce])),
            border: self.one_of(&borders[..3 - usize::from(is_swizzled)]),
            // These are whole, so that no level of detail lies halfway between two levels.
            bias: self.one_of(&[0.0, 0.0, 0.0, 1.0, -1.0, 2.0]),
            min_lod: self.one_of(&[0.0, 0.0, 0.0, 1.0]),
            max_lod: self.one_of(&[1.0, 8.0, 8.0, 8.0]),
            compare: Compare::from_vulkan(self.rng.u32(..8)),
            ..Sampler::default()
        }
    }
}

/// An extent and a number of layers that hold so many texels. Of the coordinates, all but the last
/// count to a power of two.
fn storage_size(dim: Dim, is_array: bool, texels: u32) -> ([u32; 3], u32) {
    match (dim, is_array) {
        (Dim::D1 | Dim::Buffer, false) => ([texels, 1, 1], 1),
        (Dim::D1, true) => ([32, 1, 1], texels.div_ceil(32)),
        (Dim::D3, _) => ([8, 4, texels.div_ceil(32)], 1),
        (Dim::Cube, false) => ([(texels.div_ceil(6).isqrt() + 1).next_power_of_two(); 3], 6),
        (Dim::Cube, true) => ([4; 3], texels.div_ceil(16).next_multiple_of(6)),
        (_, false) => ([8, texels.div_ceil(8), 1], 1),
        (_, true) => ([4, 8, 1], texels.div_ceil(32)),
    }
}
