//! Strict coordinates: those that a sample under divergence finds in idle lanes of its quad too.
//!
//! For its level of detail the sampler reads the coordinates of all four lanes, active or not. But
//! in a lane that is idle, an ordinary VGPR may hold anything. So RADV copies the coordinates while
//! whole quads are still active, with `strict_wqm_coord_amd`, and the copy lies in linear VGPRs:
//!
//! ```text
//! linear[1] = v_mov_b32 %s             outside the branch
//! linear[2] = v_mov_b32 %t
//! ...
//! linear[0] = v_mov_b32 %bias          in it: what precedes the coordinates is each lane's own
//! %texel = image_sample_b linear[0-2], %image, %sampler, off
//! ```

use super::address::MIDDLE_OF_ROW;
use crate::Selection;
use crate::values::require;
use shc_isa::Op::v_mov_b32;
use shc_machine::Operand;
use shc_nir::{Attrs, Op, Value};

/// The dwords that can precede the coordinates: offsets, a bias and a value to compare with.
const MOST_IN_FRONT: u8 = 3;

/// The linear VGPRs that strict coordinates take. Those are the lowest.
#[derive(Default)]
pub struct StrictCoordinates {
    in_use: u32,
    /// How many uses of those the sweep has yet to come to.
    uses_left: u32,
}

impl Selection<'_> {
    /// How many linear VGPRs hold coordinates that may still be read.
    pub fn linear_vgprs_in_use(&mut self) -> u32 {
        let coordinates = &mut self.state.strict_coordinates;
        // Within a construct, a loop could come back to a use.
        if coordinates.uses_left == 0 && self.state.open_constructs.is_empty() {
            coordinates.in_use = 0;
        }
        coordinates.in_use
    }

    /// `strict_wqm_coord_amd`.
    pub fn strict_coordinates(&mut self, value: Value) -> Option<Operand> {
        let in_front = self.dwords_in_front(value)?;
        let components = self.nir[value].ty.components;
        // Only a 1D image has one coordinate, and some chips want a second for it.
        let has_row = components == 1 && self.config.info().lacks_1d_images;
        let size = in_front + components + u8::from(has_row);
        let address = self.linear_vgprs(0, size);
        self.state.strict_coordinates.in_use += u32::from(size);
        self.state.strict_coordinates.uses_left += self.selected(value).uses;

        let [coordinates] = self.args(value);
        for index in 0..components {
            if let Some(coordinate) = self.defined_component(coordinates, index) {
                self.push(v_mov_b32, &[address.dword(in_front + index)], &[coordinate]);
            }
        }
        if has_row {
            self.push(v_mov_b32, &[address.dword(size - 1)], &[MIDDLE_OF_ROW]);
        }
        Some(address.part(in_front, components))
    }

    fn dwords_in_front(&self, coordinates: Value) -> Option<u8> {
        let Attrs::Index(bytes) = self.nir[coordinates].attrs else {
            return None;
        };
        u8::try_from(bytes / 4)
            .ok()
            .filter(|&dwords| dwords <= MOST_IN_FRONT)
    }

    /// Whether an op is a sample whose coordinates are strict.
    pub fn has_strict_coordinates(&self, sample: Value) -> bool {
        self.info.stage().has_helper_lanes()
            && (self.nir.image_op(sample))
                .and_then(|(_, operands)| operands.coord)
                .is_some_and(|coord| self.nir[coord].op == Op::StrictWqmCoordAmd)
    }

    /// Completes an address around its coordinates. `None` if they have not the room or the order
    /// that these dwords need.
    pub(super) fn strict_address(&mut self, coord: Value, dwords: &[Operand]) -> Option<Operand> {
        let coordinates = self.operand(coord);
        let in_front = dwords.iter().position(|&it| it == coordinates.dword(0))? as u8;
        require(in_front <= self.dwords_in_front(coord)?)?;
        let first = coordinates.linear_index()? - u32::from(in_front);
        let address = Operand::linear(first, dwords.len() as u8);
        for (index, &dword) in (0..).zip(dwords) {
            if index < in_front {
                self.push(v_mov_b32, &[address.dword(index)], &[dword]);
            } else {
                let is_row =
                    dword == MIDDLE_OF_ROW && coordinates.dwords() == 1 && index == in_front + 1;
                require(dword == address.dword(index) || is_row || dword.is_undefined())?;
            }
        }
        // A query of the LOD names one register more than it reads.
        let reserved = &mut self.program.resources.linear_vgprs;
        *reserved = (*reserved).max(first + u32::from(address.dwords()));
        self.state.strict_coordinates.uses_left -= 1;
        Some(address)
    }
}
