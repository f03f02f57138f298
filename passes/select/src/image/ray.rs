//! The test of a ray against a node, which the texture unit makes too.

use crate::Selection;
use arrayvec::ArrayVec;
use shc_isa::Op::image_bvh64_intersect_ray;
use shc_isa::{Space, TexelMods, VgprList};
use shc_machine::{Class, ImageSources, Operand};
use shc_nir::{Access, Value};

impl Selection<'_> {
    /// The address is all operands but the descriptor, in their order.
    pub fn intersect_ray(&mut self, value: Value) -> Option<Operand> {
        let op = image_bvh64_intersect_ray;
        let (&descriptor, operands) = self.nir.args(value).split_first()?;
        let mut dwords = ArrayVec::<Operand, { VgprList::CAPACITY }>::new();
        for &operand in operands {
            for index in 0..self.nir[operand].ty.components {
                dwords.push(self.component(operand, index, 32));
            }
        }
        let column = op.info().image?;
        let mut address = ArrayVec::<Operand, { VgprList::CAPACITY }>::new();
        let mut rest = &dwords[..];
        for size in column.address_groups(TexelMods::default(), self.config.target) {
            address.push(match *rest.split_off(..size.into())? {
                [dword] => self.in_vgprs(dword),
                ref group => self.collect_as(Class::vector(size), group),
            });
        }
        let sources = ImageSources {
            address: &address,
            descriptor: self.descriptor(descriptor),
            sampler: Operand::OFF,
            data: Operand::OFF,
        };
        let result = self.program.new_temp(Class::vector(4));
        self.program.has_images = true;
        let inst = self.push(op, &[result], &sources.srcs());
        // No shader writes an acceleration structure.
        self.qualify(inst, Space::Image, Access::REORDERABLE);
        Some(result)
    }
}
