//! The address of an image op, in the terms of the hardware.

use super::{ImageOp, cube, halves};
use arrayvec::ArrayVec;
use shc_isa::Target;
use shc_nir::simplify::Simplifier;
use shc_nir::*;

pub type Scalars = ArrayVec<Value, 4>;

/// The parts of an address that may have 16 bits, as scalars. Those that an op lacks are empty.
pub struct Address {
    pub coord: Scalars,
    /// Of the sample, the level, the bias and the least level, those that the op has.
    pub levels: Scalars,
    /// Along x, and along y.
    pub gradients: [Scalars; 2],
}

fn levels_of(operands: &mut ImageOperands) -> impl Iterator<Item = &mut Value> {
    let ImageOperands {
        sample,
        lod,
        bias,
        min_lod,
        ..
    } = operands;
    [sample, lod, bias, min_lod].into_iter().flatten()
}

pub fn scalars(s: &mut Simplifier, vector: Value) -> Scalars {
    (0..s.ty(vector).components)
        .map(|index| s.channel(vector, index))
        .collect()
}

impl Address {
    /// Every part has 32 bits.
    fn of(s: &mut Simplifier, new: &mut ImageOp) -> Self {
        let widen = if new.op.samples() { Op::F2f } else { Op::I2i };
        let mut words = |vector: Value| {
            let mut parts = scalars(s, vector);
            if s.ty(vector).bits == 16 {
                parts
                    .iter_mut()
                    .for_each(|part| *part = s.convert(widen, 32, *part));
            }
            parts
        };
        let operands = &mut new.operands;
        Self {
            coord: operands.coord.map(&mut words).unwrap_or_default(),
            gradients: [operands.ddx, operands.ddy]
                .map(|gradient| gradient.map(&mut words).unwrap_or_default()),
            levels: levels_of(operands)
                .flat_map(|&mut part| words(part))
                .collect(),
        }
    }

    fn store_in(&self, s: &mut Simplifier, operands: &mut ImageOperands) {
        let mut vector = |parts: &Scalars| (!parts.is_empty()).then(|| s.vector(parts));
        operands.coord = vector(&self.coord);
        operands.ddx = vector(&self.gradients[0]);
        operands.ddy = vector(&self.gradients[1]);
        for (operand, &part) in levels_of(operands).zip(&self.levels) {
            *operand = part;
        }
    }
}

/// Only the instructions with a sampler take an offset.
pub fn add_offset_to_texel(s: &mut Simplifier, new: &mut ImageOp) {
    let Some(offset) = new.operands.offset.take_if(|_| !new.op.samples()) else {
        return;
    };
    let mut address = Address::of(s, new);
    for (coordinate, step) in address.coord.iter_mut().zip(scalars(s, offset)) {
        *coordinate = s.alu(Op::Iadd, &[*coordinate, step]);
    }
    address.store_in(s, &mut new.operands);
}

/// For an op on handles.
pub fn lower(s: &mut Simplifier, target: Target, new: &mut ImageOp) {
    if new.op.is_image_query() {
        return;
    }
    let mut address = Address::of(s, new);
    new.operands.offset.take_if(|&mut offset| {
        let steps = scalars(s, offset);
        steps.iter().all(|&step| s.as_constant(step) == Some(0))
    });
    let is_by_direction = new.op.samples() && new.image.dim == Dim::Cube;
    if !is_by_direction && new.image.dim != Dim::Buffer {
        halves::narrow_address(s, target, new.op, &mut address);
    }
    // Vulkan takes the nearest layer, where the hardware may truncate.
    if new.op.samples() && new.op != Op::Lod && new.image.is_array {
        let layer = address.coord.last_mut().expect("a layer");
        *layer = s.alu(Op::FroundEven, &[*layer]);
    }
    if is_by_direction {
        cube::project(s, &mut address);
    }
    address.store_in(s, &mut new.operands);
}
