//! The coordinates of an image instruction, and the optional operands that its mask announces.
//!
//! All become 32 bits wide. Lowering narrows again those that were 16.

use super::{ImageType, Resource};
use crate::binary::{self, Result, ensure, refuse};
use crate::decorations::Marks;
use crate::translator::Translator;
use crate::types::{Class, Form};
use crate::values::Components;
use shc_nir::{Dim, ImageOperands, Op, TexelKind, Through, Value};
use spirv::ImageOperands as Mask;

/// The operands that any instruction may have.
const QUALIFIERS: Mask = Mask::MAKE_TEXEL_AVAILABLE
    .union(Mask::MAKE_TEXEL_VISIBLE)
    .union(Mask::NON_PRIVATE_TEXEL)
    .union(Mask::VOLATILE_TEXEL)
    .union(Mask::SIGN_EXTEND)
    .union(Mask::ZERO_EXTEND)
    .union(Mask::NONTEMPORAL);
pub const ONE_OFFSET: Mask = Mask::CONST_OFFSET.union(Mask::OFFSET);
pub const FOUR_OFFSETS: Mask = Mask::CONST_OFFSETS.union(Mask::OFFSETS);

/// An access while its operands are gathered.
pub struct Request {
    pub resource: Resource,
    pub operands: ImageOperands,
    /// Of a gather that has an offset for each of its texels.
    pub offsets: Option<[Value; 4]>,
}

/// The operands that an image of this shape can have at all.
fn operands_for(dim: Dim) -> Mask {
    match dim {
        Dim::Buffer => Mask::empty(),
        Dim::Multisampled => Mask::SAMPLE | ONE_OFFSET,
        Dim::Cube => Mask::all() - Mask::SAMPLE - ONE_OFFSET - FOUR_OFFSETS,
        _ => Mask::all() - Mask::SAMPLE,
    }
}

impl Translator {
    /// The first `count` components of an operand, which may have more.
    pub(super) fn leading(&mut self, id: u32, class: Class, count: u8) -> Result<Components> {
        let given = self.components(id, class)?;
        let Some(wanted) = given.get(..count.into()) else {
            refuse!(
                "%{id} has {} component(s), where {count} are needed",
                given.len()
            )
        };
        let convert = if class == Class::Float {
            Op::F2f
        } else {
            Op::I2i
        };
        let words = wanted.iter().map(|&value| self.resize(convert, 32, value));
        Ok(Components::new(32, words))
    }

    pub(super) fn leading_vector(&mut self, id: u32, class: Class, count: u8) -> Result<Value> {
        let components = self.leading(id, class, count)?;
        Ok(self.nir.vector(&components))
    }

    /// Integer coordinates, which name a texel.
    pub(super) fn texel_coordinates(&mut self, id: u32, resource: &Resource) -> Result<Value> {
        let count = self
            .attributes(resource)
            .coordinates(Op::BindlessImageLoad, Through::Handle);
        self.leading_vector(id, Class::Int, count)
    }

    /// Reads a mask and its operands, of which the instruction takes those in `allowed`.
    pub(super) fn request(
        &mut self,
        resource: Resource,
        words: &[u32],
        allowed: Mask,
    ) -> Result<Request> {
        let (&mask, mut rest) = words.split_first().unwrap_or((&0, &[]));
        let mask = Mask::from_bits_retain(mask);
        let ImageType { dim, .. } = resource.ty;
        // Front ends give a level of 0 to what has no levels.
        let ignored = if dim.has_levels() {
            Mask::empty()
        } else {
            Mask::LOD
        };
        let foreign = mask - (allowed & (operands_for(dim) | ignored)) - QUALIFIERS;
        ensure!(
            foreign.is_empty(),
            "{foreign:?} is not supported by this instruction on {}",
            resource.ty
        );
        ensure!(
            dim != Dim::Multisampled || mask.contains(Mask::SAMPLE),
            "a multisampled image needs the operand Sample"
        );
        let mut request = Request {
            resource,
            operands: ImageOperands::new(resource.handle),
            offsets: None,
        };
        request.operands.sampler = resource.sampler;
        // The operands come in the order of their bits.
        for operand in mask.iter() {
            let count = match operand {
                Mask::GRAD => 2,
                Mask::MAKE_TEXEL_AVAILABLE | Mask::MAKE_TEXEL_VISIBLE => 1,
                _ if QUALIFIERS.contains(operand) => 0,
                _ => 1,
            };
            let Some(ids) = rest.split_off(..count) else {
                refuse!("an operand is missing")
            };
            match operand {
                _ if QUALIFIERS.contains(operand) => qualify(&mut request.resource, operand),
                _ if operand == ignored => {}
                _ => self.read_operand(&mut request, operand, ids)?,
            }
        }
        Ok(request)
    }

    fn read_operand(&mut self, request: &mut Request, operand: Mask, ids: &[u32]) -> Result {
        let [id] = binary::first(ids)?;
        let dim = request.resource.ty.dim;
        let operands = &mut request.operands;
        match operand {
            Mask::BIAS => operands.bias = Some(self.leading_vector(id, Class::Float, 1)?),
            Mask::MIN_LOD => operands.min_lod = Some(self.leading_vector(id, Class::Float, 1)?),
            Mask::SAMPLE => operands.sample = Some(self.leading_vector(id, Class::Int, 1)?),
            Mask::LOD => {
                let class = operands.sampler.map_or(Class::Int, |_| Class::Float);
                operands.lod = Some(self.leading_vector(id, class, 1)?);
            }
            Mask::GRAD => {
                let count = self
                    .attributes(&request.resource)
                    .gradients(Through::Handle);
                operands.ddx = Some(self.leading_vector(id, Class::Float, count)?);
                operands.ddy = Some(self.leading_vector(ids[1], Class::Float, count)?);
            }
            Mask::CONST_OFFSET | Mask::OFFSET => {
                operands.offset = Some(self.leading_vector(id, Class::Int, dim.axes())?);
            }
            _ => request.offsets = Some(self.four_offsets(id)?),
        }
        Ok(())
    }

    fn four_offsets(&mut self, id: u32) -> Result<[Value; 4]> {
        let (ty, scalars) = self.value(id)?;
        let array = &self.types[ty];
        let fits = (array.form, array.length, array.scalars) == (Form::Array, 4, 8)
            && self.types[array.element].form == Form::Vector(Class::Int);
        ensure!(
            fits,
            "%{id} has the wrong type: {array}, where four pairs of integers are needed"
        );
        Ok([0, 2, 4, 6].map(|first| {
            let pair =
                [first, first + 1].map(|at| self.resize(Op::I2i, 32, self.scalars[scalars][at]));
            self.nir.vector(&pair)
        }))
    }
}

fn qualify(resource: &mut Resource, operand: Mask) {
    let is_integer = resource.ty.kind != TexelKind::Float;
    match operand {
        Mask::SIGN_EXTEND if is_integer => resource.ty.kind = TexelKind::Int,
        Mask::ZERO_EXTEND if is_integer => resource.ty.kind = TexelKind::Uint,
        Mask::SIGN_EXTEND | Mask::ZERO_EXTEND => {}
        Mask::VOLATILE_TEXEL => resource.marks |= Marks::VOLATILE,
        Mask::NONTEMPORAL => resource.marks |= Marks::NON_TEMPORAL,
        // A barrier elsewhere may publish a non-private access, as it may one to a buffer.
        _ => resource.marks |= Marks::COHERENT,
    }
}
