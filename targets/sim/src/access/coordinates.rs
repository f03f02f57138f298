//! What the address of an image instruction says, lane by lane.

use shc_isa::{AddressPart, Dim, Generation, Half, Image, ImageForm, ImageKind, Inst, Operand};
use shc_isa::{Reg, Target, VgprList};
use shc_texture::{Gradients, Lod, Lookup, Position, Texture};

use super::channels::widen_half;
use crate::registers::Registers;

/// gfx9 takes the shape of an image from its descriptor, and with that the length of the address.
/// This is such an instruction with both filled in.
pub fn with_whole_address(inst: &Inst, registers: &Registers, target: Target) -> Option<Inst> {
    let image = inst.op.info().image;
    let image = image.filter(|_| target.generation() == Generation::Gfx9)?;
    let [.., word3] = registers.tuple::<4>(inst.srcs[1]);
    let described = (word3 as usize >> 28).checked_sub(8);
    // The LOD does not depend on the layer, which compilers leave out of that address.
    let is_layered = inst.mods.texel.dim.is_layered() && image.kind != ImageKind::Lod;
    let either = |plain, layered| if is_layered { layered } else { plain };
    let mut whole = *inst;
    whole.mods.texel.dim = match described.map(|code| Dim::ALL[code]) {
        Some(Dim::D1 | Dim::D1Array) => either(Dim::D1, Dim::D1Array),
        Some(Dim::D2 | Dim::D2Array) => either(Dim::D2, Dim::D2Array),
        Some(Dim::D2Msaa | Dim::D2MsaaArray) => either(Dim::D2Msaa, Dim::D2MsaaArray),
        Some(dim @ (Dim::D3 | Dim::Cube)) => dim,
        None => Dim::D1,
    };
    let dwords = image.address_dwords(whole.mods.texel, target);
    whole.srcs[0] = Operand::reg(inst.srcs[0].as_reg()?, dwords);
    Some(whole)
}

/// Whether an op reads the address of lanes that are off, in quads that have an active one.
pub fn reads_whole_quads(image: Image) -> bool {
    image.has_implicit_lod() || image.form.contains(ImageForm::COARSE)
}

/// The parts of one instruction's address, and where they are.
pub struct Coordinates {
    image: Image,
    dim: Dim,
    parts: arrayvec::ArrayVec<(AddressPart, Reg, Option<Half>), { VgprList::CAPACITY }>,
}

impl Coordinates {
    pub fn new(inst: &Inst, image: Image, target: Target) -> Self {
        let reg = |dword: u8| inst.srcs[0].regs().nth(dword.into()).unwrap_or_default();
        let slots = image.address(inst.mods.texel, target).into_iter();
        Self {
            image,
            dim: inst.mods.texel.dim,
            parts: slots
                .map(|slot| (slot.part, reg(slot.dword), slot.half))
                .collect(),
        }
    }

    /// The texture unit takes a layer third, whatever the axes, and a sample fourth.
    fn place_of(&self, coordinate: u8) -> usize {
        match coordinate {
            _ if coordinate < self.dim.axes() => coordinate.into(),
            _ if coordinate == self.dim.axes() && self.dim.is_layered() => 2,
            _ => 3,
        }
    }

    /// The addresses of the first lanes, for an op without a sampler.
    pub fn read_positions(&self, registers: &Registers, positions: &mut [Position]) {
        for &(part, reg, half) in &self.parts {
            let row = registers.vector(reg);
            let mut fill = |field: fn(&mut Position) -> &mut u32| {
                for (position, &word) in positions.iter_mut().zip(row) {
                    *field(position) = bits_of(word, half);
                }
            };
            match part {
                AddressPart::Coordinate(index) => match self.place_of(index) {
                    0 => fill(|it| &mut it.x),
                    1 => fill(|it| &mut it.y),
                    2 => fill(|it| &mut it.z),
                    _ => fill(|it| &mut it.sample),
                },
                _ => fill(|it| &mut it.level),
            }
        }
    }

    /// The LOD of a quad, if the op has one for all four lanes.
    pub fn lod_of_quad(&self, texture: &Texture, quad: &[Lookup; 4]) -> Option<Lod> {
        if self.image.has_implicit_lod() {
            let corners = [quad[0].coords, quad[1].coords, quad[2].coords];
            return Some(Lod::Gradients(texture.gradients_in_quad(corners)));
        }
        let is_coarse = self.image.form.contains(ImageForm::COARSE);
        is_coarse.then_some(quad[0].lod)
    }

    /// The own addresses of the first lanes, for an op with a sampler.
    pub fn read_lookups(&self, registers: &Registers, lookups: &mut [Lookup]) {
        for &(part, reg, half) in &self.parts {
            let lanes = lookups.iter_mut().zip(registers.vector(reg));
            let lanes = lanes.map(|(lookup, &word)| (lookup, bits_of(word, half)));
            if part == AddressPart::Offset {
                for (lookup, bits) in lanes {
                    for axis in 0..usize::from(self.dim.axes()) {
                        lookup.offset[axis] = ((bits >> (8 * axis)) as i32) << 26 >> 26;
                    }
                }
                continue;
            }
            let lanes = lanes.map(|(lookup, bits)| match half {
                Some(_) => (lookup, widen_half(bits as u16)),
                None => (lookup, f32::from_bits(bits)),
            });
            match part {
                AddressPart::Bias => lanes.for_each(|(it, value)| it.bias = value),
                AddressPart::Reference => lanes.for_each(|(it, value)| it.reference = Some(value)),
                AddressPart::Ddx(axis) => lanes.for_each(|(it, value)| {
                    change_gradients(it, |it| it.dx[usize::from(axis)] = value)
                }),
                AddressPart::Ddy(axis) => lanes.for_each(|(it, value)| {
                    change_gradients(it, |it| it.dy[usize::from(axis)] = value)
                }),
                AddressPart::Coordinate(index) => {
                    let place = self.place_of(index);
                    lanes.for_each(|(it, value)| it.coords[place] = value);
                }
                AddressPart::Lod => lanes.for_each(|(it, value)| it.lod = Lod::Explicit(value)),
                AddressPart::Clamp => lanes.for_each(|(it, value)| it.min_lod = value),
                AddressPart::Offset => unreachable!("an offset is no float"),
            }
        }
    }
}

fn bits_of(word: u32, half: Option<Half>) -> u32 {
    match half {
        None => word,
        Some(Half::Low) => word & 0xffff,
        Some(Half::High) => word >> 16,
    }
}

fn change_gradients(lookup: &mut Lookup, change: impl FnOnce(&mut Gradients)) {
    let mut gradients = match lookup.lod {
        Lod::Gradients(gradients) => gradients,
        _ => Gradients::default(),
    };
    change(&mut gradients);
    lookup.lod = Lod::Gradients(gradients);
}
