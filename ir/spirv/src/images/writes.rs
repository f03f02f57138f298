//! Writes to storage images, and the pointers to texels through which atomics reach them.

use super::reads::conversion;
use super::{Direction, Resource};
use crate::binary::{self, Result, ensure};
use crate::decorations::Marks;
use crate::pointers::{Pointer, Space};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use crate::values::Components;
use shc_nir::{AtomicOp, Dim, Image, ImageOperands, Op, Type, Value};
use spirv::{ImageOperands as Mask, StorageClass};

/// What a pointer to a texel stands for.
#[derive(Clone, Copy)]
pub struct Texel {
    resource: Resource,
    coord: Value,
    sample: Option<Value>,
}

fn check_storage(id: u32, resource: &Resource) -> Result {
    ensure!(
        resource.ty.is_storage,
        "%{id} cannot be written: it is {}",
        resource.ty
    );
    Ok(())
}

impl Translator {
    pub fn write_image(&mut self, words: &[u32]) -> Result {
        let ([id, coordinates, texel], words) = binary::split(words)?;
        let resource = self.image_operand(id)?;
        check_storage(id, &resource)?;
        self.images.written.push(resource.handle);
        let mut request = self.request(resource, words, Mask::LOD | Mask::SAMPLE)?;
        request.operands.coord = Some(self.texel_coordinates(coordinates, &resource)?);
        let ty = request.resource.ty;
        let given = self.components(texel, ty.class())?;
        // What the format lacks is neither computed nor sent. Formats of 64 bits have one channel.
        let channels = if ty.bits == 64 { 1 } else { ty.channels };
        let stored = given.iter().take(channels.into());
        let stored = stored.map(|&channel| self.resize(conversion(ty.kind), ty.bits, channel));
        let stored = Components::new(ty.bits, stored);
        request.operands.data = Some(self.nir.vector(&stored));
        let image = self.storage_attributes(&request.resource, Direction::Write);
        self.nir
            .image(Op::BindlessImageStore, Type::VOID, image, &request.operands);
        Ok(())
    }

    /// `OpImageTexelPointer`
    pub fn point_to_texel(&mut self, id: u32, ty: TypeId, words: &[u32]) -> Result {
        let [variable, coordinates, sample] = binary::first(words)?;
        let pointer = self.pointer(variable)?;
        let scalars = self.load(pointer)?;
        let resource = self.resource(variable, pointer.ty, scalars)?;
        check_storage(variable, &resource)?;
        self.images.written.push(resource.handle);
        let pointee = self.types[ty].element;
        let channel = &self.types[pointee];
        let fits = self.types[ty].form == Form::Pointer(StorageClass::Image)
            && channel.form == Form::Scalar(resource.ty.class())
            && channel.bits == resource.ty.bits;
        ensure!(
            fits,
            "the result must be an Image pointer to one channel of %{variable}, of 32 or 64 bits"
        );
        let texel = Texel {
            resource,
            coord: self.texel_coordinates(coordinates, &resource)?,
            sample: match resource.ty.dim {
                Dim::Multisampled => Some(self.leading_vector(sample, Class::Int, 1)?),
                _ => None,
            },
        };
        let space = Space::Texel(self.images.texels.len() as u32);
        self.images.texels.push(texel);
        let definition = self.keep(Pointer::new(space, pointee, Marks::empty(), false));
        self.define(id, ty, definition)
    }

    fn texel_access(
        &self,
        texel: u32,
        marks: Marks,
        direction: Direction,
    ) -> (Image, ImageOperands) {
        let Texel {
            mut resource,
            coord,
            sample,
        } = self.images.texels[texel as usize];
        resource.marks |= marks;
        let operands = ImageOperands {
            coord: Some(coord),
            sample,
            ..ImageOperands::new(resource.handle)
        };
        (self.storage_attributes(&resource, direction), operands)
    }

    pub fn load_texel(&mut self, texel: u32, pointer: Pointer) -> Components {
        let (image, operands) = self.texel_access(texel, pointer.marks, Direction::Read);
        let ty = Type::scalar(self.types[pointer.ty].bits);
        let channel = self.nir.image(Op::BindlessImageLoad, ty, image, &operands);
        Components::new(ty.bits, [channel])
    }

    pub fn store_texel(&mut self, texel: u32, pointer: Pointer, channel: Value) {
        let (image, mut operands) = self.texel_access(texel, pointer.marks, Direction::Write);
        operands.data = Some(channel);
        self.nir
            .image(Op::BindlessImageStore, Type::VOID, image, &operands);
    }

    /// `data` is the atomic's operand, after the expected value of a compare-and-swap.
    pub fn update_texel(
        &mut self,
        texel: u32,
        pointer: Pointer,
        update: AtomicOp,
        data: &[Value],
    ) -> Value {
        let (mut image, mut operands) = self.texel_access(texel, pointer.marks, Direction::Write);
        image.atomic = Some(update);
        operands.data = data.last().copied();
        let mut op = Op::BindlessImageAtomic;
        if let [expected, _] = *data {
            operands.expected = Some(expected);
            op = Op::BindlessImageAtomicSwap;
        }
        self.nir.image(op, self.nir.ty(data[0]), image, &operands)
    }
}
