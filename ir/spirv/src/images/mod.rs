//! Images, samplers and texel buffers: their types, their variables and their values.
//!
//! A value of an opaque type is one or two scalars, so it passes through parameters, variables,
//! selects and phis as any other does.
//!
//! | Type | First scalar | Second |
//! |---|---|---|
//! | A sampler, or an image for sampling | Its handle | |
//! | A sampled image | The image's handle | The sampler's |
//! | A storage image | Its handle | The [`Marks`] of its variable, as a constant |
//!
//! Where a select or a phi has made the marks unknown, an access assumes the worst.

mod operands;
mod queries;
mod reads;
mod writes;

pub use reads::is_image_op;

use crate::binary::{self, Result, ensure, enumerant, refuse};
use crate::decorations::Marks;
use crate::memory::qualifiers;
use crate::pointers::{Pointer, Space};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use crate::values::Components;
use shc_abi::{Binding, DescriptorKind};
use shc_nir::{Access, Attrs, Dim, Function, Image, MAX_DESCRIPTORS, Op, TexelKind, Type, Value};
use shc_support::{HashMap, List};
use spirv::{ImageFormat, Op as Spv};
use std::fmt;

/// What `OpTypeImage` says that matters to the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    dim: Dim,
    is_array: bool,
    is_storage: bool,
    /// An input attachment, which is read as a sampled array.
    is_attachment: bool,
    kind: TexelKind,
    /// Of a channel in NIR: 32 or 64.
    bits: u8,
    /// Those of its format, or all four if that is unknown.
    channels: u8,
}

impl ImageType {
    fn descriptor_kind(self) -> DescriptorKind {
        match self.dim {
            Dim::Buffer => DescriptorKind::TexelBuffer,
            _ if self.is_storage => DescriptorKind::StorageImage,
            _ => DescriptorKind::SampledImage,
        }
    }

    fn class(self) -> Class {
        match self.kind {
            TexelKind::Float => Class::Float,
            TexelKind::Int | TexelKind::Uint => Class::Int,
        }
    }

    /// Front ends pass an image to a parameter that declares another format.
    fn without_format(self) -> Self {
        Self {
            channels: 4,
            ..self
        }
    }
}

impl fmt::Display for ImageType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_attachment {
            return f.write_str("an input attachment");
        }
        let shape = match self.dim {
            Dim::D1 => "1D image",
            Dim::D2 => "2D image",
            Dim::D3 => "3D image",
            Dim::Cube => "cube image",
            Dim::Buffer => "texel buffer",
            _ => "multisampled image",
        };
        let layers = if self.is_array { " array" } else { "" };
        let usage = if self.is_storage {
            "storage"
        } else {
            "sampling"
        };
        write!(f, "a {shape}{layers} for {usage}")
    }
}

fn channels_of(format: ImageFormat) -> u8 {
    use ImageFormat::*;
    match format {
        R32f | R16f | R16 | R8 | R16Snorm | R8Snorm => 1,
        R32i | R16i | R8i | R32ui | R16ui | R8ui | R64ui | R64i => 1,
        Rg32f | Rg16f | Rg16 | Rg8 | Rg16Snorm | Rg8Snorm => 2,
        Rg32i | Rg16i | Rg8i | Rg32ui | Rg16ui | Rg8ui => 2,
        R11fG11fB10f => 3,
        _ => 4,
    }
}

/// An image as an instruction's operand.
#[derive(Clone, Copy)]
struct Resource {
    ty: ImageType,
    handle: Value,
    sampler: Option<Value>,
    marks: Marks,
}

/// Whether an access changes the image.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Read,
    Write,
}

#[derive(Default)]
pub struct Images {
    /// The binding of each opaque variable, and what it holds. Sorted.
    variables: Vec<(Binding, Form)>,
    /// Whether the entry point has used any of them.
    is_any_placed: bool,
    texels: Vec<writes::Texel>,
    /// The handles through which an image is written, and the reads of `Restrict` images.
    written: Vec<Value>,
    restricted_reads: Vec<Value>,
}

fn place_of(binding: &Binding) -> (u32, u32) {
    (binding.set, binding.binding)
}

/// The kind of descriptor that can serve for this one, and for any that may share its binding.
fn whole_of(kind: DescriptorKind) -> DescriptorKind {
    match kind {
        DescriptorKind::SampledImage | DescriptorKind::Sampler => {
            DescriptorKind::CombinedImageSampler
        }
        _ => kind,
    }
}

impl Images {
    pub fn clear(&mut self) {
        self.variables.clear();
        self.is_any_placed = false;
        self.texels.clear();
        self.written.clear();
        self.restricted_reads.clear();
    }

    /// Marks as constant each read of a `Restrict` image whose binding is never written. Only the
    /// finished code shows that, since a handle may reach a write by any path.
    pub fn mark_unwritten(&mut self, function: &mut Function) {
        let binding_of = |function: &Function, handle: Value| {
            let resource = function[handle].attrs.as_resource()?;
            Some((resource.set, resource.binding))
        };
        // One that is not traced sorts first.
        self.written
            .sort_unstable_by_key(|&handle| binding_of(function, handle));
        let is_untraced = |&handle: &Value| binding_of(function, handle).is_none();
        if self.written.first().is_some_and(is_untraced) {
            return;
        }
        for &read in &self.restricted_reads {
            let own = binding_of(function, function.args(read)[0]);
            let write = self
                .written
                .binary_search_by_key(&own, |&handle| binding_of(function, handle));
            if let (Some(_), Err(_), Attrs::Image(image)) =
                (own, write, &mut function.insts[read].attrs)
            {
                image.access |= Access::REORDERABLE | Access::READ_ONLY;
            }
        }
    }

    pub fn sort_variables(&mut self) {
        self.variables.sort_by_key(|&(binding, _)| binding);
    }

    /// Whether the module declares a storage texel buffer, whose memory a buffer may share.
    pub fn has_writable_buffers(&self) -> bool {
        self.variables.iter().any(|(_, form)| {
            matches!(form, Form::Image(image) if image.is_storage && image.dim == Dim::Buffer)
        })
    }

    fn is_shared(&self, binding: Binding) -> bool {
        let first = self
            .variables
            .partition_point(|(other, _)| place_of(other) < place_of(&binding));
        let second = self.variables.get(first + 1);
        second.is_some_and(|(other, _)| place_of(other) == place_of(&binding))
    }
}

impl Translator {
    pub fn declare_opaque_type(&mut self, op: Spv, operands: &[u32]) -> Result<TypeId> {
        if op == Spv::TypeSampler {
            return Ok(self.types.add_opaque(Form::Sampler, Form::Sampler, 1));
        }
        let inner = self.type_named(binary::first::<1>(operands)?[0])?;
        if op == Spv::TypeImage {
            return self.declare_image_type(inner, operands);
        }
        match self.types[inner].form {
            Form::Image(image) if !image.is_storage => {
                let shape = Form::SampledImage(image.without_format());
                Ok(self.types.add_opaque(Form::SampledImage(image), shape, 2))
            }
            Form::Unsupported(_) => Ok(inner),
            _ => refuse!("{} cannot have a sampler", self.types[inner]),
        }
    }

    fn declare_image_type(&mut self, channel: TypeId, operands: &[u32]) -> Result<TypeId> {
        let [_, dim, _depth, arrayed, multisampled, sampled, format] = binary::first(operands)?;
        let dim = enumerant(dim, spirv::Dim::from_u32, "dimension")?;
        let format = enumerant(format, ImageFormat::from_u32, "image format")?;
        let channel = self.types[channel];
        let is_attachment = dim == spirv::Dim::DimSubpassData;
        let is_array = arrayed != 0 || is_attachment;
        let shape = match (dim, multisampled != 0) {
            (spirv::Dim::Dim1D, false) => Some(Dim::D1),
            (spirv::Dim::Dim2D | spirv::Dim::DimSubpassData, false) => Some(Dim::D2),
            (spirv::Dim::Dim2D | spirv::Dim::DimSubpassData, true) => Some(Dim::Multisampled),
            (spirv::Dim::Dim3D, false) if !is_array => Some(Dim::D3),
            (spirv::Dim::DimCube, false) => Some(Dim::Cube),
            (spirv::Dim::DimBuffer, false) if !is_array => Some(Dim::Buffer),
            _ => None,
        };
        let kind = match channel.form {
            Form::Scalar(Class::Float) if channel.bits < 64 => Some(TexelKind::Float),
            Form::Scalar(Class::Int) if channel.signed => Some(TexelKind::Int),
            Form::Scalar(Class::Int) => Some(TexelKind::Uint),
            _ => None,
        };
        let cause = match (shape, kind, sampled) {
            (Some(dim), Some(kind), 1 | 2) => {
                let image = ImageType {
                    dim,
                    is_array,
                    is_storage: sampled == 2 && !is_attachment,
                    is_attachment,
                    kind,
                    bits: channel.bits.max(32),
                    channels: channels_of(format),
                };
                let shape = Form::Image(image.without_format());
                let scalars = 1 + u32::from(image.is_storage);
                return Ok(self.types.add_opaque(Form::Image(image), shape, scalars));
            }
            (None, ..) => format!(
                "images with {dim:?}, Arrayed {arrayed} and MS {multisampled} are not supported"
            ),
            (_, None, _) => format!("images of {channel} are not supported"),
            _ => "an image must say whether it is for sampling or for storage".to_owned(),
        };
        let ty = self.types.add_unsupported(Spv::TypeImage);
        self.types.refusals.push((ty, cause));
        Ok(ty)
    }

    pub fn note_opaque_variable(&mut self, binding: Binding, ty: TypeId) {
        let form = self.types[self.types.innermost(ty).0].form;
        self.images.variables.push((binding, form));
    }

    pub fn place_opaque(&mut self, binding: Binding, ty: TypeId, mut marks: Marks) -> Pointer {
        self.images.is_any_placed = true;
        // Two variables with one binding alias, whatever they declare.
        if self.images.is_shared(binding) {
            marks |= Marks::ALIASED;
        }
        let Binding { set, binding, .. } = binding;
        Pointer::new(Space::Opaque { set, binding }, ty, marks, false)
    }

    /// Adds the opaque variables to the shader's bindings, unless it uses none of them. A shader
    /// that needs only buffers can so run where there are no images.
    pub fn list_opaque_bindings(&mut self) {
        if !self.images.is_any_placed {
            return;
        }
        let insts = self.nir.function().insts.iter();
        let used: HashMap<_, _> = insts
            .filter_map(|inst| inst.attrs.as_resource())
            .map(|used| ((used.set, used.binding), used.kind))
            .collect();
        for &(binding, form) in &self.images.variables {
            let kind = match form {
                Form::SampledImage(image) if image.dim != Dim::Buffer => {
                    DescriptorKind::CombinedImageSampler
                }
                Form::Image(image) | Form::SampledImage(image) => image.descriptor_kind(),
                Form::AccelerationStructure => DescriptorKind::AccelerationStructure,
                _ => DescriptorKind::Sampler,
            };
            // Another entry point may have something else at a binding that this one uses.
            let own = used.get(&place_of(&binding));
            if own.is_some_and(|&own| whole_of(own) != whole_of(kind)) {
                continue;
            }
            self.info.declare_kind(binding.set, binding.binding, kind);
            self.info.bindings.push(binding);
        }
        // Of the variables at one binding, the longest counts.
        let bindings = &mut self.info.bindings;
        bindings.sort_unstable();
        bindings.dedup_by(|later, kept| {
            let is_same = place_of(later) == place_of(kept);
            if is_same && kept.count != Binding::UNSIZED {
                kept.count = later.count;
            }
            is_same
        });
    }

    /// The value of the image, the sampler or the acceleration structure that a pointer leads to.
    pub fn load_opaque(&mut self, set: u32, binding: u32, pointer: Pointer) -> Result<Components> {
        ensure!(
            pointer.constant < MAX_DESCRIPTORS.into(),
            "a binding has at most {MAX_DESCRIPTORS} descriptors"
        );
        let element = self.whole_offset(pointer);
        let handle = |this: &mut Self, kind| {
            let attrs = Attrs::resource(set, binding, kind);
            this.nir
                .inst(Op::VulkanResourceIndex, Type::B32, &[element], attrs)
        };
        Ok(match self.types[pointer.ty].form {
            Form::Image(image) if image.is_storage => {
                let marks = self.nir.constant(32, pointer.marks.bits().into());
                Components::new(32, [handle(self, image.descriptor_kind()), marks])
            }
            Form::Image(image) => Components::new(32, [handle(self, image.descriptor_kind())]),
            Form::SampledImage(image) => {
                let first = handle(self, image.descriptor_kind());
                let sampler = match image.dim {
                    Dim::Buffer => self.nir.undef(32),
                    _ => handle(self, DescriptorKind::Sampler),
                };
                Components::new(32, [first, sampler])
            }
            Form::AccelerationStructure => {
                let handle = handle(self, DescriptorKind::AccelerationStructure);
                let op = Op::LoadAccelerationStructure;
                Components::new(64, [self.nir.inst(op, Type::B64, &[handle], Attrs::None)])
            }
            _ => Components::new(32, [handle(self, DescriptorKind::Sampler)]),
        })
    }

    /// `OpSampledImage`
    fn join_sampler(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let [image, sampler] = binary::first(operands)?;
        let resource = self.image_operand(image)?;
        let (sampler_type, handle) = self.value(sampler)?;
        ensure!(
            self.types[sampler_type].form == Form::Sampler,
            "%{sampler} has the wrong type: {}, where a sampler is needed",
            self.types[sampler_type]
        );
        let fits = matches!(self.types[ty].form, Form::SampledImage(declared)
            if declared.without_format() == resource.ty.without_format());
        ensure!(
            fits,
            "the result has the wrong type: {}, where %{image} is {}",
            self.types[ty],
            resource.ty
        );
        Ok(self.scalars.add([resource.handle, self.scalars[handle][0]]))
    }

    /// `OpImage`
    fn drop_sampler(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let [id] = binary::first(operands)?;
        let resource = self.image_operand(id)?;
        let fits = matches!(self.types[ty].form, Form::Image(declared)
            if declared.without_format() == resource.ty.without_format());
        ensure!(
            fits && resource.sampler.is_some(),
            "the result has the wrong type: {}, or %{id} has no sampler",
            self.types[ty]
        );
        Ok(self.scalars.add([resource.handle]))
    }

    /// An operand that is an image, with a sampler or without.
    fn image_operand(&mut self, id: u32) -> Result<Resource> {
        let (ty, scalars) = self.value(id)?;
        self.resource(id, ty, scalars)
    }

    fn resource(&self, id: u32, ty: TypeId, scalars: List) -> Result<Resource> {
        let scalars = &self.scalars[scalars];
        let (image, sampler) = match self.types[ty].form {
            Form::Image(image) => (image, None),
            Form::SampledImage(image) => (image, Some(scalars[1])),
            _ => refuse!(
                "%{id} has the wrong type: {}, where an image is needed",
                self.types[ty]
            ),
        };
        let marks = match scalars {
            &[_, marks] if image.is_storage => match self.nir.as_constant(marks) {
                Some(bits) => Marks::from_bits_truncate(bits as u16),
                None => {
                    self.decorations.seen & (Marks::COHERENT | Marks::VOLATILE) | Marks::ALIASED
                }
            },
            _ => Marks::empty(),
        };
        Ok(Resource {
            ty: image,
            handle: scalars[0],
            sampler,
            marks,
        })
    }

    /// The attributes of an op that reads only descriptors, or what nothing writes.
    ///
    /// The `NonUniform` decoration is not needed, and so is not read: any handle that is not fixed
    /// may differ between lanes, and lowering finds out which do.
    fn attributes(&self, resource: &Resource) -> Image {
        let function = self.nir.function();
        let is_fixed = |handle: Value| {
            function[handle].op == Op::VulkanResourceIndex
                && function.is_floating(function.args(handle)[0])
        };
        let mut image = Image::new(resource.ty.dim, resource.ty.kind);
        image.is_array = resource.ty.is_array;
        let are_fixed = is_fixed(resource.handle) && resource.sampler.is_none_or(is_fixed);
        image.access.set(Access::NON_UNIFORM, !are_fixed);
        image
    }

    /// The attributes of an access to the texels of a storage image.
    fn storage_attributes(&self, resource: &Resource, direction: Direction) -> Image {
        let marks = resource.marks;
        let mut image = self.attributes(resource);
        image.access |= qualifiers(marks, direction == Direction::Write);
        let may_change = self.survey.writes_images
            || resource.ty.dim == Dim::Buffer && self.globals.writes_buffers;
        let is_promised = marks & (Marks::NON_WRITABLE | Marks::ALIASED) == Marks::NON_WRITABLE;
        let stays = (!may_change || is_promised) && !image.access.contains(Access::COHERENT);
        if stays && direction == Direction::Read {
            image.access |= Access::REORDERABLE | Access::READ_ONLY;
        }
        image
    }
}
