//! Puts the host's buffers, images and samplers on the device, and reads them back.
//!
//! The host keeps each buffer or image as a vector of bytes, which a [`Resource`] names by its
//! index. An image has no padding there: it runs by plane, then by level, layer or slice, row,
//! texel and sample. On the device it has the layout and the descriptors that RADV would give it.

use std::ops::Range;
use std::sync::Arc;

use shc_abi::{BindingLayout, DescriptorKind, lay_out_as_radv};
use shc_isa::{Generation, Target};
use shc_rays::Scene;
use shc_sim::{Fault, Memory};
use shc_texture::transfer::{Place, download, upload};
use shc_texture::{Aspect, Format, Image, SamplerState, Usage, View, texel_buffer_descriptor};

use crate::{BoundBuffer, Dispatch};

const TWO_LAYOUTS: &str = "one resource is bound as an image and as a buffer";

/// The memory behind a descriptor.
#[derive(Clone, Debug, PartialEq)]
pub enum Resource {
    /// Some bytes of a uniform or a storage buffer.
    Buffer {
        /// Which of the host's vectors holds it.
        index: usize,
        /// The bytes that the descriptor covers.
        range: Range<usize>,
    },
    /// The same, seen as texels.
    Texels {
        /// Which of the host's vectors holds it.
        index: usize,
        /// The bytes that the descriptor covers.
        range: Range<usize>,
        /// The format of each texel.
        format: Format,
    },
    /// A view of one plane of an image.
    Image {
        /// Which of the host's vectors holds it.
        index: usize,
        /// Its shape. The generation and the address are set when it is placed.
        image: Image,
        /// The part that the descriptor shows.
        view: View,
        /// If not, it is a sparse image with no memory behind it.
        is_resident: bool,
    },
}

impl Resource {
    /// Which of the host's vectors holds it.
    pub fn index(&self) -> usize {
        let (Self::Buffer { index, .. } | Self::Texels { index, .. } | Self::Image { index, .. }) =
            self;
        *index
    }
}

/// One element of a binding.
#[derive(Clone, Debug, PartialEq)]
pub struct Descriptor {
    /// The descriptor set.
    pub set: u32,
    /// The binding's number in that set.
    pub binding: u32,
    /// What the binding holds.
    pub kind: DescriptorKind,
    /// A null descriptor has none, and nor has a sampler or an acceleration structure.
    pub resource: Option<Resource>,
    /// Of a sampler, or of a combined image sampler.
    pub sampler: Option<SamplerState>,
    /// Of an acceleration structure that is not null.
    pub scene: Option<Arc<Scene>>,
}

/// The elements of each binding, of descriptors that are sorted by set and binding.
pub fn bindings_of(descriptors: &[Descriptor]) -> impl Iterator<Item = &[Descriptor]> {
    descriptors.chunk_by(|a, b| (a.set, a.binding) == (b.set, b.binding))
}

/// Where RADV would put such descriptors.
pub fn radv_layout(descriptors: &[Descriptor]) -> Vec<BindingLayout> {
    let entry = |elements: &[Descriptor]| {
        let first = &elements[0];
        BindingLayout::new(first.set, first.binding, first.kind, elements.len() as u32)
    };
    let mut layout: Vec<_> = bindings_of(descriptors).map(entry).collect();
    lay_out_as_radv(&mut layout);
    layout
}

/// One level of one plane, in the host's vector for an image.
#[derive(Clone, Debug)]
pub struct HostPart {
    /// The plane.
    pub aspect: Aspect,
    /// The level.
    pub level: u32,
    /// Where it lies.
    pub bytes: Range<usize>,
}

impl HostPart {
    fn place<'a>(&self, image: &'a Image) -> Place<'a> {
        Place {
            aspect: self.aspect,
            ..Place::level(image, self.level)
        }
    }
}

/// The parts of an image on the host, in their order.
pub fn host_parts(image: &Image) -> impl Iterator<Item = HostPart> {
    let aspects = image.format.aspects().iter();
    let levels = aspects.flat_map(|&aspect| (0..image.levels).map(move |level| (aspect, level)));
    levels.scan(0, |end, (aspect, level)| {
        let subresource = image.subresource(aspect, level);
        let [width, height, layers] = subresource.extent;
        let side = image.format.block_side();
        let blocks = width.div_ceil(side) as usize * height.div_ceil(side) as usize;
        let start = *end;
        *end += blocks * layers as usize * subresource.element_bytes as usize;
        Some(HostPart {
            aspect,
            level,
            bytes: start..*end,
        })
    })
}

/// The bytes that each of those parts takes.
pub fn host_level_sizes(image: &Image) -> impl Iterator<Item = usize> {
    host_parts(image).map(|part| part.bytes.len())
}

/// Where one of the host's vectors lies on the device.
#[derive(Clone, Copy, Debug)]
enum Home {
    Buffer(u64),
    Image(Image),
}

/// The host's resources, as they lie in a device's memory.
#[derive(Debug)]
pub struct Placement {
    homes: Vec<Option<Home>>,
}

impl Placement {
    /// Uploads what the descriptors reach of `contents`, and binds them in `dispatch`. The elements
    /// of an array come in their order.
    pub fn new(
        memory: &mut Memory,
        target: Target,
        descriptors: &[Descriptor],
        contents: &[Vec<u8>],
        dispatch: &mut Dispatch,
    ) -> Result<Self, Fault> {
        let generation = target.info().generation;
        let mut homes = vec![None; contents.len()];
        for descriptor in descriptors {
            let Descriptor {
                set, binding, kind, ..
            } = *descriptor;
            let mut placed = None;
            if let Some(resource) = &descriptor.resource {
                let index = resource.index();
                let home = match homes[index] {
                    Some(home) => home,
                    None => place(memory, generation, resource, &contents[index])?,
                };
                homes[index] = Some(home);
                placed = Some((resource, home));
            }
            let buffer = |address, bytes| BoundBuffer {
                set,
                binding,
                address,
                bytes,
            };
            let mut words = match placed {
                None if kind == DescriptorKind::Buffer => {
                    dispatch.buffers.push(buffer(0, 0));
                    continue;
                }
                None if let Some(scene) = &descriptor.scene => {
                    let upload = |bytes: Vec<u8>| memory.upload_high(&bytes);
                    let address = scene.build(&dispatch.instance_layout, upload)?;
                    vec![address as u32, (address >> 32) as u32]
                }
                None => vec![0; null_dwords(kind)],
                Some((Resource::Buffer { range, .. }, Home::Buffer(start))) => {
                    dispatch
                        .buffers
                        .push(buffer(start + range.start as u64, range.len() as u32));
                    continue;
                }
                Some((Resource::Texels { range, format, .. }, Home::Buffer(start))) => {
                    let address = start + range.start as u64;
                    texel_buffer_descriptor(generation, *format, address, range.len() as u64).into()
                }
                Some((Resource::Image { view, .. }, Home::Image(image))) => {
                    let usage = match kind {
                        DescriptorKind::StorageImage => Usage::Storage,
                        _ => Usage::Sampled,
                    };
                    image.descriptor(view, usage).into()
                }
                Some(_) => return Err(Fault::launch(TWO_LAYOUTS)),
            };
            words.extend(
                descriptor
                    .sampler
                    .iter()
                    .flat_map(|state| state.descriptor(generation)),
            );
            dispatch.bind(set, binding, kind, &words);
        }
        Ok(Self { homes })
    }

    /// Uploads an image that is drawn to, unless a descriptor has reached it already. Gives it with
    /// its address.
    pub fn attach(
        &mut self,
        memory: &mut Memory,
        target: Target,
        index: usize,
        image: Image,
        contents: &[Vec<u8>],
    ) -> Result<Image, Fault> {
        let placed = match self.homes[index] {
            Some(Home::Image(placed)) => placed,
            Some(Home::Buffer(_)) => return Err(Fault::launch(TWO_LAYOUTS)),
            None => place_image(memory, target.info().generation, image, &contents[index])?,
        };
        self.homes[index] = Some(Home::Image(placed));
        Ok(placed)
    }

    /// Replaces each of `contents` that was placed by what the device now holds.
    pub fn read_back(&self, memory: &Memory, contents: &mut [Vec<u8>]) -> Result<(), Fault> {
        for (bytes, home) in contents.iter_mut().zip(&self.homes) {
            match home {
                None => {}
                Some(Home::Buffer(address)) => *bytes = memory.read(*address, bytes.len())?,
                Some(Home::Image(image)) => {
                    bytes.clear();
                    for part in host_parts(image) {
                        bytes.extend(download(memory, part.place(image))?);
                    }
                }
            }
        }
        Ok(())
    }
}

fn place(
    memory: &mut Memory,
    generation: Generation,
    resource: &Resource,
    bytes: &[u8],
) -> Result<Home, Fault> {
    let Resource::Image {
        image, is_resident, ..
    } = *resource
    else {
        return memory.upload(bytes).map(Home::Buffer);
    };
    let image = place_image(memory, generation, image, bytes)?;
    if !is_resident {
        memory.evict(image.address, image.size());
    }
    Ok(Home::Image(image))
}

fn place_image(
    memory: &mut Memory,
    generation: Generation,
    mut image: Image,
    bytes: &[u8],
) -> Result<Image, Fault> {
    image.generation = generation;
    image.check().map_err(|cause| Fault::launch(cause.0))?;
    let size =
        u32::try_from(image.size()).map_err(|_| Fault::launch("an image must be under 4 GiB"))?;
    image.address = memory.allocate(size)?;
    for part in host_parts(&image) {
        let texels = bytes
            .get(part.bytes.clone())
            .ok_or_else(|| Fault::launch("an image has fewer bytes than its levels take"))?;
        upload(memory, part.place(&image), texels)?;
    }
    Ok(image)
}

/// The zeros that stand for an absent resource. A sampler's words follow them.
fn null_dwords(kind: DescriptorKind) -> usize {
    let bytes = match kind {
        DescriptorKind::Sampler => 0,
        DescriptorKind::CombinedImageSampler => DescriptorKind::SampledImage.bytes(),
        kind => kind.bytes(),
    };
    bytes as usize / 4
}
