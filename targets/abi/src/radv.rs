//! RADV's convention, as of Mesa 25.0. Its layout is also the default one.

use crate::{BindingLayout, Convention, DescriptorKind, DynamicBuffers, ScratchBase};

/// RADV keeps the 32-byte descriptor of a multisampled image's mask after that of any sampled image.
const SAMPLED_IMAGE_BYTES: u32 = 64;
const COMBINED_BYTES: u32 = 96;
const COMBINED_SAMPLER_OFFSET: u32 = 80;
const IMAGE_ALIGNMENT: u32 = 32;
/// That of every other descriptor, and of the end of the push constants.
const ALIGNMENT: u32 = 16;

impl Convention {
    /// RADV's convention for a pipeline layout with these bindings and so many bytes of push
    /// constants. It gives the bindings their offsets and strides.
    pub fn radv(bindings: &[BindingLayout], push_bytes: u32) -> Self {
        let mut bindings = bindings.to_vec();
        lay_out_as_radv(&mut bindings);
        Self {
            bindings: Some(bindings),
            dynamic_buffers: DynamicBuffers::AfterPushConstants {
                offset: push_bytes
                    .checked_next_multiple_of(ALIGNMENT)
                    .unwrap_or(u32::MAX),
            },
            scratch: ScratchBase::Always,
            ..Self::new()
        }
    }
}

fn is_image(kind: DescriptorKind) -> bool {
    use DescriptorKind::*;
    matches!(
        kind,
        SampledImage | StorageImage | CombinedImageSampler | Mutable
    )
}

/// Sorts the bindings, and gives each its offset and stride.
///
/// A set holds its images in one group and its other descriptors in another, so that alignment
/// wastes little. The group with the set's last binding comes second, since that binding may be a
/// run-time array. The dynamic buffers of all sets lie end to end in their own table.
#[doc(hidden)]
pub fn lay_out_as_radv(bindings: &mut [BindingLayout]) {
    bindings.sort_unstable_by_key(|entry| (entry.set, entry.binding));
    let mut dynamic_end = 0;
    for set in bindings.chunk_by_mut(|a, b| a.set == b.set) {
        let images_are_last = is_image(set[set.len() - 1].kind);
        let mut set_end = 0;
        for images in [!images_are_last, images_are_last] {
            for entry in set
                .iter_mut()
                .filter(|entry| is_image(entry.kind) == images)
            {
                match entry.kind {
                    DescriptorKind::DynamicBuffer => place(entry, &mut dynamic_end),
                    _ => place(entry, &mut set_end),
                }
            }
        }
    }
}

/// Puts a binding at the end of its table. Sums saturate, and a check refuses what lies that far.
fn place(entry: &mut BindingLayout, end: &mut u32) {
    entry.stride = match entry.kind {
        DescriptorKind::SampledImage | DescriptorKind::Mutable => SAMPLED_IMAGE_BYTES,
        DescriptorKind::CombinedImageSampler => COMBINED_BYTES,
        DescriptorKind::AccelerationStructure => ALIGNMENT,
        kind => kind.bytes(),
    };
    if entry.kind == DescriptorKind::CombinedImageSampler {
        entry.sampler_offset = COMBINED_SAMPLER_OFFSET;
    }
    let alignment = if is_image(entry.kind) {
        IMAGE_ALIGNMENT
    } else {
        ALIGNMENT
    };
    entry.offset = end.saturating_add(alignment - 1) / alignment * alignment;
    *end = entry
        .offset
        .saturating_add(entry.count.saturating_mul(entry.stride));
}
