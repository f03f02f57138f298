//! Tells the reference interpreter what a pipeline binds. It has its own model of images and
//! samplers, and so its own types for them.

pub mod draw;

use crate::run::Options;
use crate::script::Pipeline;
use shc_abi::DescriptorKind;
use shc_gpu::{Descriptor, Resource};
use shc_nir::textures as model;
use shc_support::Diagnostic;
use shc_texture::{
    AddressMode, Border, Filter, ImageKind, Reduction, SamplerState, Select, ViewKind,
};

/// The interpreter's dispatch, with all that a pipeline binds. Its acceleration structures are added
/// to `contents`, from which the caller is to drop them afterwards.
pub fn dispatch_of(
    pipeline: &Pipeline,
    contents: &mut Vec<Vec<u8>>,
    options: &Options,
) -> Result<shc_nir::Dispatch, Diagnostic> {
    let mut dispatch = options.interpreter.clone();
    dispatch.push_constants = pipeline.push_bytes(contents);
    for descriptor in &pipeline.descriptors {
        if descriptor.kind == DescriptorKind::AccelerationStructure {
            let bound = structure(descriptor, contents, &options.convention);
            dispatch.bindings.push(bound);
        } else {
            bind(descriptor, &mut dispatch).map_err(Diagnostic::new)?;
        }
    }
    Ok(dispatch)
}

/// The interpreter takes a structure as a buffer, and a null one as a buffer of no bytes.
fn structure(
    descriptor: &Descriptor,
    contents: &mut Vec<Vec<u8>>,
    convention: &shc::Convention,
) -> shc_nir::BoundBuffer {
    match &descriptor.scene {
        None => contents.push(Vec::new()),
        Some(scene) => {
            let Ok(_) = scene.build(&convention.instances, |bytes| {
                contents.push(bytes);
                Ok::<_, std::convert::Infallible>(shc_nir::buffer_address(contents.len() - 1))
            });
        }
    }
    shc_nir::BoundBuffer {
        set: descriptor.set,
        binding: descriptor.binding,
        // The top level is built last.
        buffer: contents.len() - 1,
        offset: 0,
        size: u32::MAX,
    }
}

fn bind(descriptor: &Descriptor, dispatch: &mut shc_nir::Dispatch) -> Result<(), String> {
    let Descriptor { set, binding, .. } = *descriptor;
    if let Some(state) = &descriptor.sampler {
        dispatch.samplers.push(model::BoundSampler {
            set,
            binding,
            sampler: sampler(state),
        });
    }
    match (descriptor.kind, &descriptor.resource) {
        (DescriptorKind::Sampler, _) => {}
        (DescriptorKind::Buffer, resource) => {
            let (buffer, range) = match resource {
                Some(Resource::Buffer { index, range }) => (*index, range.clone()),
                _ => (0, 0..0),
            };
            dispatch.bindings.push(shc_nir::BoundBuffer {
                set,
                binding,
                buffer,
                offset: range.start as u32,
                size: range.len() as u32,
            });
        }
        (_, resource) => dispatch.images.push(model::BoundImage {
            set,
            binding,
            view: resource.as_ref().map(view).transpose()?,
        }),
    }
    Ok(())
}

fn format(format: shc_texture::Format) -> Result<model::Format, String> {
    model::Format::named(format.name())
        .ok_or_else(|| format!("the interpreter has no model of the format {format}"))
}

fn view(resource: &Resource) -> Result<model::View, String> {
    match resource {
        Resource::Buffer { .. } => Err("a plain buffer has no texels".into()),
        Resource::Texels {
            index,
            range,
            format: texels,
        } => {
            let width = range.len() as u32 / texels.bytes();
            let mut row = model::View::new(*index, format(*texels)?, [width, 1, 1]);
            row.offset = range.start as u32;
            Ok(row)
        }
        Resource::Image {
            is_resident: false, ..
        } => Err("on the interpreter all memory is resident".into()),
        Resource::Image {
            index, image, view, ..
        } => {
            let mut seen = model::View::new(*index, format(view.format)?, image.extent);
            seen.image_layers = image.layers;
            seen.samples = image.samples;
            seen.levels = view.levels.clone();
            seen.layers = match (image.kind, view.kind) {
                (ImageKind::D3, ViewKind::D3) => view.slices.clone().unwrap_or(seen.layers),
                _ => view.layers.clone(),
            };
            seen.swizzle = view.swizzle.0.map(|select| match select {
                Select::Zero => model::Select::Zero,
                Select::One => model::Select::One,
                channel => model::Select::Channel(channel as u8 - Select::X as u8),
            });
            Ok(seen)
        }
    }
}

fn sampler(state: &SamplerState) -> model::Sampler {
    let filter = |filter| match filter {
        Filter::Nearest => model::Filter::Nearest,
        Filter::Linear => model::Filter::Linear,
    };
    model::Sampler {
        mag_filter: filter(state.mag_filter),
        min_filter: filter(state.min_filter),
        mip_filter: filter(state.mip_filter),
        reduction: match state.reduction {
            Reduction::WeightedAverage => model::Reduction::Average,
            Reduction::Min => model::Reduction::Min,
            Reduction::Max => model::Reduction::Max,
        },
        address: state.address_modes.map(|mode| match mode {
            AddressMode::Repeat => model::Address::Repeat,
            AddressMode::MirroredRepeat => model::Address::Mirror,
            AddressMode::ClampToEdge => model::Address::Edge,
            AddressMode::MirrorClampToEdge => model::Address::MirrorOnce,
            AddressMode::ClampToBorder => model::Address::Border,
        }),
        border: match state.border {
            Border::TransparentBlack => [0.0; 4],
            Border::OpaqueBlack => [0.0, 0.0, 0.0, 1.0],
            Border::OpaqueWhite => [1.0; 4],
            Border::Table(_) => unreachable!("a script cannot name a custom border"),
        },
        bias: state.lod_bias,
        min_lod: state.min_lod,
        max_lod: state.max_lod,
        compare: model::Compare::from_vulkan(state.compare as u32),
        is_unnormalized: state.is_unnormalised,
        is_seamless: state.has_seamless_cubes,
    }
}
