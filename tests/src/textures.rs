//! The images, texel buffers and samplers of a case: for the interpreter, and as lines of a script.

use shc_abi::{Binding, DescriptorKind};
use shc_nir::textures::*;
use shc_nir::{Dim, Dispatch};
use std::fmt::{self, Formatter};

/// One binding of images or texel buffers, with the samplers that go with it.
#[derive(Clone, Debug)]
pub struct Texture {
    pub binding: Binding,
    /// Any kind that holds texels.
    pub kind: DescriptorKind,
    pub is_storage: bool,
    pub dim: Dim,
    pub is_array: bool,
    /// Vulkan's name of the views' format, whose texels have 4, 8 or 16 bytes.
    pub format: &'static str,
    /// One for each element. They differ in their buffers and extents alone.
    pub views: Vec<View>,
    /// A combined image sampler has one for all its elements, and a sampled image any number.
    pub samplers: Vec<Sampler>,
    /// Whether they are for ops with a comparator.
    pub compares: bool,
}

impl Texture {
    /// Where its samplers are: with the images, or at the next binding.
    pub fn sampler_binding(&self) -> Binding {
        match self.kind {
            DescriptorKind::CombinedImageSampler => self.binding,
            _ => Binding {
                binding: self.binding.binding + 1,
                count: self.samplers.len() as u32,
                ..self.binding
            },
        }
    }

    pub fn bind(&self, dispatch: &mut Dispatch) {
        let Binding { set, binding, .. } = self.binding;
        let views = self.views.iter().cloned().map(Some);
        dispatch
            .images
            .extend(views.map(|view| BoundImage { set, binding, view }));
        let Binding { binding, count, .. } = self.sampler_binding();
        let samplers = self.samplers.iter().cycle().take(count as usize);
        dispatch
            .samplers
            .extend(samplers.map(|&sampler| BoundSampler {
                set,
                binding,
                sampler,
            }));
    }

    /// The start of the line that declares the image in a buffer, if it is one of these. The image
    /// itself holds words, and only its view has the format.
    pub fn image_declaration(&self, buffer: usize, name: &str) -> Option<String> {
        let view = self.views.iter().find(|view| view.buffer == buffer)?;
        let [width, height, depth] = view.extent;
        let extent = match self.dim {
            Dim::Buffer => return None,
            Dim::D1 => format!("DIM_1D WIDTH {width}"),
            Dim::D3 => format!("DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth}"),
            _ => format!("DIM_2D WIDTH {width} HEIGHT {height}"),
        };
        let words = &"R32G32B32A32"[..3 * view.format.bytes() / 4];
        Some(format!(
            "IMAGE {name} FORMAT {words}_UINT MIP_LEVELS {} LAYERS {} SAMPLES {} {extent}",
            view.levels.end, view.image_layers, view.samples
        ))
    }

    fn sampler_name(&self, index: usize) -> String {
        format!("sampler{}_{index}", self.binding.binding)
    }

    pub fn write_samplers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let filter = |filter| match filter {
            Filter::Nearest => "nearest",
            Filter::Linear => "linear",
        };
        for (index, sampler) in self.samplers.iter().enumerate() {
            write!(
                f,
                "SAMPLER {} MAG_FILTER {} MIN_FILTER {} MIP_FILTER {} MIN_LOD {} MAX_LOD {} LOD_BIAS {}",
                self.sampler_name(index),
                filter(sampler.mag_filter),
                filter(sampler.min_filter),
                filter(sampler.mip_filter),
                sampler.min_lod,
                sampler.max_lod,
                sampler.bias
            )?;
            for (axis, address) in ["U", "V", "W"].into_iter().zip(sampler.address) {
                let mode = match address {
                    Address::Repeat => "repeat",
                    Address::Mirror => "mirrored_repeat",
                    Address::Edge => "clamp_to_edge",
                    Address::Border => "clamp_to_border",
                    Address::MirrorOnce => "mirror_clamp_to_edge",
                };
                write!(f, " ADDRESS_MODE_{axis} {mode}")?;
            }
            let number = match self.views[0].format.kind() {
                shc_nir::TexelKind::Float => "float",
                _ => "int",
            };
            let colour = match sampler.border {
                [_, _, _, 0.0] => "transparent_black",
                [0.0, ..] => "opaque_black",
                _ => "opaque_white",
            };
            write!(f, " BORDER_COLOR {number}_{colour}")?;
            match sampler.reduction {
                Reduction::Average => {}
                Reduction::Min => f.write_str(" REDUCTION min")?,
                Reduction::Max => f.write_str(" REDUCTION max")?,
            }
            let mut comparisons = (0..).zip(COMPARISONS).filter(|_| self.compares);
            if let Some((_, name)) =
                comparisons.find(|row| Compare::from_vulkan(row.0) == sampler.compare)
            {
                write!(f, " COMPARE on COMPARE_OP {name}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    /// `name` gives that of a buffer.
    pub fn write_binds<'a>(
        &self,
        f: &mut Formatter<'_>,
        name: impl Fn(usize) -> &'a str,
    ) -> fmt::Result {
        let Binding { set, binding, .. } = self.binding;
        let array = |length: usize| if length == 1 { "" } else { "_ARRAY" };
        write!(f, "  BIND BUFFER{}", array(self.views.len()))?;
        self.views
            .iter()
            .try_for_each(|view| write!(f, " {}", name(view.buffer)))?;
        let kind = match self.kind {
            DescriptorKind::CombinedImageSampler => {
                format!("combined_image_sampler SAMPLER {}", self.sampler_name(0))
            }
            DescriptorKind::SampledImage => "sampled_image".into(),
            DescriptorKind::StorageImage => "storage_image".into(),
            _ if self.is_storage => "storage_texel_buffer".into(),
            _ => "uniform_texel_buffer".into(),
        };
        write!(
            f,
            " AS {kind} DESCRIPTOR_SET {set} BINDING {binding} FORMAT {}",
            self.format
        )?;
        if self.dim != Dim::Buffer {
            self.write_view(f)?;
        }
        writeln!(f)?;
        if self.kind == DescriptorKind::SampledImage && !self.samplers.is_empty() {
            write!(f, "  BIND SAMPLER{}", array(self.samplers.len()))?;
            (0..self.samplers.len())
                .try_for_each(|index| write!(f, " {}", self.sampler_name(index)))?;
            writeln!(
                f,
                " DESCRIPTOR_SET {set} BINDING {}",
                self.sampler_binding().binding
            )?;
        }
        Ok(())
    }

    fn write_view(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let view = &self.views[0];
        let shape = match self.dim {
            Dim::D1 => "1d",
            Dim::D3 => "3d",
            Dim::Cube => "cube",
            _ => "2d",
        };
        let array = if self.is_array { "_array" } else { "" };
        write!(
            f,
            " VIEW {shape}{array} BASE_MIP_LEVEL {} MIP_LEVELS {}",
            view.levels.start,
            view.levels.len()
        )?;
        if self.dim != Dim::D3 {
            write!(f, " BASE_LAYER {}", view.layers.start)?;
        }
        if self.is_storage {
            return Ok(());
        }
        let letters = view.swizzle.map(|select| match select {
            Select::Zero => '0',
            Select::One => '1',
            Select::Channel(channel) => ['r', 'g', 'b', 'a'][usize::from(channel)],
        });
        write!(f, " SWIZZLE {}", String::from_iter(letters))
    }
}

/// In the order of their numbers in Vulkan.
const COMPARISONS: [&str; 8] = [
    "never",
    "less",
    "equal",
    "less_or_equal",
    "greater",
    "not_equal",
    "greater_or_equal",
    "always",
];
