//! Seeded buffers, images and push constants for whatever a module declares.

use crate::declarations::{BUFFER_BYTES, Field, Kind, Module};
use fastrand::Rng;
use shc_abi::{DescriptorKind, MAX_PUSH_BYTES};
use shc_gpu::{Descriptor, Resource, host_level_sizes};
use shc_isa::Generation;
use shc_texture::{AddressMode, Compare, Filter, Format, Image, ImageKind, SamplerState, ViewKind};
use spirv::{Capability, Dim, ImageFormat, Op, StorageClass};
use std::collections::BTreeMap;
use std::ops::Range;

/// The length that `peer` gives an array of descriptors which has no fixed one.
const UNSIZED_COUNT: usize = 16;
const SIDE: u32 = 16;
pub const FRACTIONS: Range<f32> = 0.125..0.875;

/// The values of one launch's inputs.
pub struct Seeding {
    /// Those of the blocks' integers.
    pub integers: Range<u32>,
    /// Those of the blocks' floats. Texels are always fractions.
    pub floats: Range<f32>,
}

/// How the bytes of one resource are read as numbers.
pub enum Contents {
    Fields(Vec<Field>),
    Texels {
        format: Format,
        bytes: usize,
    },
    /// One channel of what a stage exports, a dword for each vertex or pixel. It starts as zeros.
    Exports {
        name: String,
        count: usize,
        precision: Precision,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Exact,
    /// Floats, or integers that are small enough to be told from them.
    Single,
    Half,
}

/// What a pipeline binds. The last of `contents` is the push constants.
pub struct Interface {
    pub descriptors: Vec<Descriptor>,
    pub contents: Vec<Contents>,
    pub computes_in_halves: bool,
}

/// The types of the variables at one binding.
#[derive(Clone, Default)]
struct Declared<'a> {
    count: usize,
    /// Each stage may declare another part of a block.
    resources: Vec<(&'a Module, u32)>,
    has_sampler: bool,
}

/// The operands of an `OpTypeImage`.
struct ImageType {
    dim: Dim,
    is_array: bool,
    is_multisampled: bool,
    is_storage: bool,
    format: Format,
}

impl ImageType {
    fn read(module: &Module, operands: &[u32]) -> Self {
        let declared = ImageFormat::from_u32(operands[6]).unwrap();
        let any_format = match module.definition(operands[0]) {
            (Op::TypeFloat, _) => Format::R32G32B32A32_SFLOAT,
            (_, [_, 0]) => Format::R32G32B32A32_UINT,
            _ => Format::R32G32B32A32_SINT,
        };
        let dim = Dim::from_u32(operands[1]).unwrap();
        Self {
            dim,
            is_array: operands[3] == 1,
            is_multisampled: operands[4] == 1,
            is_storage: operands[5] == 2 && dim != Dim::DimSubpassData,
            format: vulkan_format(declared).unwrap_or(any_format),
        }
    }

    fn resource(&self, index: usize) -> (Resource, usize) {
        let layers = if self.is_array { 4 } else { 1 };
        let (kind, extent, layers, views) = match self.dim {
            Dim::DimBuffer => {
                let range = 0..BUFFER_BYTES;
                let format = self.format;
                return (
                    Resource::Texels {
                        index,
                        range,
                        format,
                    },
                    BUFFER_BYTES,
                );
            }
            Dim::Dim1D => (
                ImageKind::D1,
                [SIDE, 1, 1],
                layers,
                [ViewKind::D1, ViewKind::D1Array],
            ),
            Dim::Dim3D => (ImageKind::D3, [SIDE, SIDE, SIDE / 2], 1, [ViewKind::D3; 2]),
            Dim::DimCube => (
                ImageKind::D2,
                [SIDE, SIDE, 1],
                6 * layers,
                [ViewKind::Cube, ViewKind::CubeArray],
            ),
            _ => (
                ImageKind::D2,
                [SIDE, SIDE, 1],
                layers,
                [ViewKind::D2, ViewKind::D2Array],
            ),
        };
        let mut image = Image::new(Generation::Gfx9, kind, self.format, extent);
        image.layers = layers;
        if self.is_multisampled {
            image.samples = Image::MAX_SAMPLES;
        } else if !self.is_storage {
            image.levels = 3;
        }
        let view = image.view(views[usize::from(self.is_array)]);
        let bytes = host_level_sizes(&image).sum();
        (
            Resource::Image {
                index,
                image,
                view,
                is_resident: true,
            },
            bytes,
        )
    }
}

/// SPIR-V's `Rg16f` is Vulkan's `R16G16_SFLOAT`.
fn vulkan_format(declared: ImageFormat) -> Option<Format> {
    match declared {
        ImageFormat::Unknown => return None,
        ImageFormat::R11fG11fB10f => return Some(Format::B10G11R11_UFLOAT_PACK32),
        ImageFormat::Rgb10A2 => return Some(Format::A2B10G10R10_UNORM_PACK32),
        ImageFormat::Rgb10a2ui => return Some(Format::A2B10G10R10_UINT_PACK32),
        _ => {}
    }
    let name = format!("{declared:?}");
    let (letters, suffix) = name.split_once(char::is_numeric).unwrap();
    let bits = name.trim_matches(char::is_alphabetic);
    let channels: String = letters
        .chars()
        .map(|letter| format!("{letter}{bits}"))
        .collect();
    let numeric = match suffix.trim_start_matches(char::is_numeric) {
        "" => "UNORM",
        "f" => "SFLOAT",
        "i" => "SINT",
        "ui" => "UINT",
        _ => "SNORM",
    };
    Some(Format::from_name(&format!("{channels}_{numeric}")).unwrap())
}

fn sampler(filter: Filter) -> SamplerState {
    SamplerState {
        mag_filter: filter,
        min_filter: filter,
        mip_filter: filter,
        address_modes: [AddressMode::MirroredRepeat; 3],
        compare: Compare::Less,
        ..SamplerState::default()
    }
}

/// The module, the id and the pointer type of each.
fn variables_of(modules: &[Module]) -> impl Iterator<Item = (&Module, u32, u32)> {
    (modules.iter()).flat_map(|module| module.variables.iter().map(move |it| (module, it.0, it.1)))
}

/// By set and binding. HLSL declares the image and the sampler of a combined one apart.
fn declared_bindings(modules: &[Module]) -> BTreeMap<(u32, u32), Declared<'_>> {
    let mut bindings: BTreeMap<_, Declared> = BTreeMap::new();
    for (module, id, pointer) in variables_of(modules) {
        let Some(place) = module.binding(id) else {
            continue;
        };
        let pointee = module.definition(pointer).1[1];
        let (element, count) = match module.definition(pointee) {
            (Op::TypeArray, &[element, length]) => match module.definition(length).0 {
                Op::Constant => (element, module.constant(length)),
                _ => (element, module.constant(length).max(UNSIZED_COUNT)),
            },
            (Op::TypeRuntimeArray, &[element]) => (element, UNSIZED_COUNT),
            _ => (pointee, 1),
        };
        let declared = bindings.entry(place).or_default();
        declared.count = declared.count.max(count);
        match module.definition(element) {
            (Op::TypeSampler, _) => declared.has_sampler = true,
            (Op::TypeSampledImage, &[image]) => {
                declared.has_sampler = true;
                declared.resources.push((module, image));
            }
            _ => declared.resources.push((module, element)),
        }
    }
    bindings
}

impl Interface {
    pub fn of(modules: &[&[u8]]) -> Self {
        let modules: Vec<_> = modules.iter().map(|bytes| Module::read(bytes)).collect();
        let mut interface = Self {
            descriptors: Vec::new(),
            contents: Vec::new(),
            computes_in_halves: modules.iter().any(|it| it.has(Capability::Float16)),
        };
        for ((set, binding), declared) in declared_bindings(&modules) {
            for _ in 0..declared.count {
                let mut descriptor = Descriptor {
                    scene: None,
                    set,
                    binding,
                    kind: DescriptorKind::Sampler,
                    resource: None,
                    sampler: declared.has_sampler.then(|| sampler(Filter::Linear)),
                };
                if !declared.resources.is_empty() {
                    interface.add_resource(&declared.resources, &mut descriptor);
                }
                interface.descriptors.push(descriptor);
            }
        }
        let fields = variables_of(&modules).flat_map(|(module, _, pointer)| {
            match *module.definition(pointer).1 {
                [class, block] if class == StorageClass::PushConstant as u32 => {
                    module.fields(block)
                }
                _ => Vec::new(),
            }
        });
        interface.contents.push(Contents::Fields(fields.collect()));
        interface
    }

    fn add_resource(&mut self, types: &[(&Module, u32)], descriptor: &mut Descriptor) {
        let (module, id) = types[types.len() - 1];
        let index = self.contents.len();
        let (Op::TypeImage, operands) = module.definition(id) else {
            let mut fields: Vec<_> = types
                .iter()
                .rev()
                .flat_map(|it| it.0.fields(it.1))
                .collect();
            fields.retain(|field| field.offset + field.bytes <= BUFFER_BYTES);
            fields.sort_by_key(|field| field.offset);
            fields.dedup_by_key(|field| field.offset);
            self.contents.push(Contents::Fields(fields));
            let range = 0..BUFFER_BYTES;
            descriptor.kind = DescriptorKind::Buffer;
            descriptor.resource = Some(Resource::Buffer { index, range });
            return;
        };
        let image = ImageType::read(module, operands);
        let format = image.format;
        let (resource, bytes) = image.resource(index);
        self.contents.push(Contents::Texels { format, bytes });
        descriptor.resource = Some(resource);
        descriptor.kind = match descriptor.sampler {
            _ if image.dim == Dim::DimBuffer => DescriptorKind::TexelBuffer,
            _ if image.is_storage => DescriptorKind::StorageImage,
            Some(_) => DescriptorKind::CombinedImageSampler,
            None => DescriptorKind::SampledImage,
        };
        if descriptor.kind != DescriptorKind::CombinedImageSampler {
            descriptor.sampler = None;
        } else if format.is_integer() {
            descriptor.sampler = Some(sampler(Filter::Nearest));
        }
    }

    /// Adds something that no descriptor reaches, and gives its index.
    pub fn add(&mut self, contents: Contents) -> usize {
        let index = self.contents.len() - 1;
        self.contents.insert(index, contents);
        index
    }

    pub fn name_of(&self, index: usize) -> String {
        if let Contents::Exports { name, .. } = &self.contents[index] {
            return name.clone();
        }
        let holds = |it: &&Descriptor| it.resource.as_ref().is_some_and(|it| it.index() == index);
        let holder = self.descriptors.iter().find(holds).unwrap();
        format!("binding {}:{}", holder.set, holder.binding)
    }

    /// The bytes of each of `contents`. `nudge` changes each float.
    pub fn seeded(
        &self,
        seed: u64,
        seeding: &Seeding,
        mut nudge: impl FnMut(f32) -> f32,
    ) -> Vec<Vec<u8>> {
        let mut rng = Rng::with_seed(seed);
        let mut float = |rng: &mut Rng, range: &Range<f32>| {
            nudge(range.start + (range.end - range.start) * rng.f32())
        };
        let mut all = Vec::new();
        for contents in &self.contents {
            let mut data = Vec::new();
            match contents {
                Contents::Fields(fields) => {
                    data.resize(BUFFER_BYTES, 0);
                    for field in fields {
                        let bits = match field.kind {
                            Kind::Float | Kind::Scale => {
                                field.bits_of(float(&mut rng, &seeding.floats))
                            }
                            _ => rng.u32(seeding.integers.clone()).into(),
                        };
                        field.write(&mut data, bits);
                    }
                }
                Contents::Exports { count, .. } => data.resize(4 * count, 0),
                &Contents::Texels { format, bytes } => {
                    while data.len() < bytes {
                        let texel = [(); 4].map(|()| match format.is_integer() {
                            true => rng.u32(..SIDE),
                            false => float(&mut rng, &FRACTIONS).to_bits(),
                        });
                        data.extend(&format.pack(texel).to_le_bytes()[..format.bytes() as usize]);
                    }
                }
            }
            all.push(data);
        }
        all.last_mut().unwrap().truncate(MAX_PUSH_BYTES as usize);
        all
    }
}
