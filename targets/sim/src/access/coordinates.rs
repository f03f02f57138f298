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

    /// Each part in one lane: its bits, and whether there are only 16.
    fn in_lane(
        &self,
        registers: &Registers,
        lane: usize,
    ) -> impl Iterator<Item = (AddressPart, u32, bool)> {
        self.parts.iter().map(move |&(part, reg, half)| {
            let word = registers.vector(reg)[lane];
            match half {
                None => (part, word, false),
                Some(Half::Low) => (part, word & 0xffff, true),
                Some(Half::High) => (part, word >> 16, true),
            }
        })
    }

    /// The texture unit takes a layer third, whatever the axes, and a sample fourth.
    fn place_of(&self, coordinate: u8) -> usize {
        match coordinate {
            _ if coordinate < self.dim.axes() => coordinate.into(),
            _ if coordinate == self.dim.axes() && self.dim.is_layered() => 2,
            _ => 3,
        }
    }

    /// The address of an op without a sampler.
    pub fn position(&self, registers: &Registers, lane: usize) -> Position {
        let mut coordinates = [0; 4];
        let mut level = 0;
        for (part, bits, _) in self.in_lane(registers, lane) {
            match part {
                AddressPart::Coordinate(index) => coordinates[self.place_of(index)] = bits,
                _ => level = bits,
            }
        }
        let [x, y, z, sample] = coordinates;
        Position {
            x,
            y,
            z,
            level,
            sample,
        }
    }

    /// The LOD of the quad that starts at this lane, if the op has one for all four lanes.
    pub fn lod_of_quad(
        &self,
        registers: &Registers,
        texture: &Texture,
        first: usize,
    ) -> Option<Lod> {
        let in_quad = |index: usize| self.lookup(registers, first + index);
        if self.image.has_implicit_lod() {
            let corners = [0, 1, 2].map(|index| in_quad(index).coords);
            return Some(Lod::Gradients(texture.gradients_in_quad(corners)));
        }
        let is_coarse = self.image.form.contains(ImageForm::COARSE);
        is_coarse.then(|| in_quad(0).lod)
    }

    /// A lane's own address, for an op with a sampler.
    pub fn lookup(&self, registers: &Registers, lane: usize) -> Lookup {
        let mut lookup = Lookup::default();
        let mut gradients = Gradients::default();
        for (part, bits, is_half) in self.in_lane(registers, lane) {
            let value = if is_half {
                widen_half(bits as u16)
            } else {
                f32::from_bits(bits)
            };
            match part {
                AddressPart::Offset => {
                    for axis in 0..usize::from(self.dim.axes()) {
                        lookup.offset[axis] = ((bits >> (8 * axis)) as i32) << 26 >> 26;
                    }
                }
                AddressPart::Bias => lookup.bias = value,
                AddressPart::Reference => lookup.reference = Some(value),
                AddressPart::Ddx(axis) => gradients.dx[usize::from(axis)] = value,
                AddressPart::Ddy(axis) => gradients.dy[usize::from(axis)] = value,
                AddressPart::Coordinate(index) => lookup.coords[self.place_of(index)] = value,
                AddressPart::Lod => lookup.lod = Lod::Explicit(value),
                AddressPart::Clamp => lookup.min_lod = value,
            }
        }
        if self.image.form.contains(ImageForm::GRADIENTS) {
            lookup.lod = Lod::Gradients(gradients);
        }
        lookup
    }
}
