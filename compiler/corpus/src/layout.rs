//! Where the driver keeps descriptors.
//!
//! A set holds its descriptors and inline uniform blocks in the order of their bindings, each
//! binding aligned to 16 bytes. The sampler of a combined descriptor follows its image. Dynamic
//! buffers lie apart, in one array for all the sets of a pipeline.

use crate::recipe::{Binding, Layout};
use shc::{BindingLayout, DescriptorKind as Kind};

/// Each binding starts at a multiple of this many bytes.
pub const BINDING_ALIGNMENT: u32 = 16;

/// What a `VkDescriptorType` is to the compiler. None for one that it does not know.
pub fn kind_of(descriptor_type: u32) -> Option<Kind> {
    Some(match descriptor_type {
        0 => Kind::Sampler,
        1 => Kind::CombinedImageSampler,
        // An input attachment is read as a sampled image is.
        2 | 10 => Kind::SampledImage,
        3 => Kind::StorageImage,
        // Each of these has a uniform type and a storage type.
        4 | 5 => Kind::TexelBuffer,
        6 | 7 => Kind::Buffer,
        8 | 9 => Kind::DynamicBuffer,
        1_000_138_000 => Kind::InlineUniformBlock,
        1_000_150_000 => Kind::AccelerationStructure,
        1_000_351_000 => Kind::Mutable,
        _ => return None,
    })
}

/// The places of one set's bindings.
pub struct SetPlaces {
    /// In order of their numbers, and as if the set were set 0, which has the first dynamic
    /// buffers. A binding that is empty or of an unknown type has no place.
    pub bindings: Vec<(Binding, BindingLayout)>,
    /// The size of the descriptors of its dynamic buffers.
    pub dynamic_bytes: u32,
}

impl SetPlaces {
    /// The bindings may come in any order.
    pub fn new(given: &[Binding]) -> Self {
        let with_place = |&given: &Binding| {
            let kind = kind_of(given.descriptor_type).filter(|_| given.count > 0)?;
            Some((
                given,
                BindingLayout::new(0, given.binding, kind, given.count),
            ))
        };
        let mut bindings: Vec<_> = given.iter().filter_map(with_place).collect();
        bindings.sort_by_key(|(given, _)| given.binding);

        let mut stored_bytes = 0;
        let mut dynamic_bytes = 0;
        for (_, place) in &mut bindings {
            let end: &mut u32 = match place.kind {
                Kind::DynamicBuffer => &mut dynamic_bytes,
                _ => &mut stored_bytes,
            };
            place.offset = *end;
            // It saturates only in a layout that the driver and the compiler both refuse.
            *end = (place.count.saturating_mul(place.stride))
                .saturating_add(*end + (BINDING_ALIGNMENT - 1))
                & !(BINDING_ALIGNMENT - 1);
        }
        Self {
            bindings,
            dynamic_bytes,
        }
    }
}

impl Binding {
    /// Whether a set may hold fewer descriptors than `count`, so that no shader may load one before
    /// it needs it. An inline block always takes its greatest size.
    pub fn is_run_time_array(&self) -> bool {
        self.variable && kind_of(self.descriptor_type) != Some(Kind::InlineUniformBlock)
    }
}

impl Layout {
    /// Where each binding lies, as the compiler is told.
    pub fn places(&self) -> Vec<BindingLayout> {
        let mut places = Vec::new();
        let mut earlier_dynamic_bytes = 0;
        for (set, number) in self.sets.iter().zip(0..) {
            let set = SetPlaces::new(set);
            for (given, mut place) in set.bindings {
                if given.is_run_time_array() {
                    place.count = shc::Binding::UNSIZED;
                }
                place.set = number;
                if place.kind == Kind::DynamicBuffer {
                    place.offset = place.offset.saturating_add(earlier_dynamic_bytes);
                }
                places.push(place);
            }
            earlier_dynamic_bytes = set.dynamic_bytes.saturating_add(earlier_dynamic_bytes);
        }
        places
    }
}
