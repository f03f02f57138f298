//! The instructions that ask about an image: its size, its levels, its samples and a level of
//! detail.

use crate::binary::{self, Result, ensure, refuse};
use crate::translator::Translator;
use crate::types::{Class, TypeId};
use crate::values::Components;
use shc_nir::{Dim, ImageOperands, Op, Through, Type};
use shc_support::List;
use spirv::Op as Spv;

impl Translator {
    pub(super) fn query_image(&mut self, query: Spv, ty: TypeId, words: &[u32]) -> Result<List> {
        let [id] = binary::first(words)?;
        let mut resource = self.image_operand(id)?;
        if query != Spv::ImageQueryLod {
            resource.sampler = None;
        }
        let image = self.attributes(&resource);
        let mut operands = ImageOperands::new(resource.handle);
        let is_storage = resource.ty.is_storage;
        let (op, class, components) = match query {
            Spv::ImageQuerySize | Spv::ImageQuerySizeLod => {
                if query == Spv::ImageQuerySizeLod && image.dim.has_levels() {
                    let [_, lod] = binary::first(words)?;
                    operands.lod = Some(self.leading_vector(lod, Class::Int, 1)?);
                }
                let op = if is_storage {
                    Op::BindlessImageSize
                } else {
                    Op::Txs
                };
                (op, Class::Int, image.dim.axes() + u8::from(image.is_array))
            }
            Spv::ImageQueryLevels => {
                ensure!(image.dim.has_levels(), "{} has no levels", resource.ty);
                (Op::QueryLevels, Class::Int, 1)
            }
            Spv::ImageQuerySamples => {
                ensure!(
                    image.dim == Dim::Multisampled,
                    "{} has no samples",
                    resource.ty
                );
                let op = if is_storage {
                    Op::BindlessImageSamples
                } else {
                    Op::TextureSamples
                };
                (op, Class::Int, 1)
            }
            Spv::ImageQueryLod => {
                let [_, coordinates] = binary::first(words)?;
                self.check_filterable(id, &resource)?;
                self.check_derivative_group()?;
                let count = image.coordinates(Op::Lod, Through::Handle);
                operands.sampler = resource.sampler;
                operands.coord = Some(self.leading_vector(coordinates, Class::Float, count)?);
                (Op::Lod, Class::Float, 2)
            }
            _ => refuse!("Op{query:?} is not supported"),
        };
        let answer = self
            .nir
            .image(op, Type::vector(32, components), image, &operands);
        let bits = self.result_size(ty, class)?.bits;
        let convert = if class == Class::Float {
            Op::F2f
        } else {
            Op::U2u
        };
        let answer = self.channels(answer);
        let answer = Components::new(
            bits,
            answer.iter().map(|&part| self.resize(convert, bits, part)),
        );
        self.result(ty, class, &answer)
    }
}
