//! Cuts up a tuple that is only read in parts, so that each part gives its registers back as soon
//! as it is done with.
//!
//! ```text
//! v4: %t = buffer_load_dwordx4 ...      v4: %t = buffer_load_dwordx4 ...
//!                                       v1: %a, v1: %b, v2: %c = p_split_vector %t
//! ... = v_add %t[0], %t[1]              ... = v_add %a, %b
//! ds_write_b64 ..., %t[2-3]             ds_write_b64 ..., %c
//! ```
//!
//! The split costs nothing, as the allocator leaves each piece where it is.

use shc_machine::{Class, File, InstId, Operand, Program, Pseudo, Temp};
use shc_support::IdVec;

#[derive(Clone, Copy, Default)]
struct Tuple {
    /// Bit n says that some source covers both dword n and the one before it. So a clear bit starts
    /// a piece.
    joined: u32,
    /// The first of the consecutive temps that it was cut into.
    first_piece: Option<Temp>,
}

#[derive(Default)]
pub struct Tuples {
    tuples: IdVec<Temp, Tuple>,
    pieces: Vec<Operand>,
}

impl Tuples {
    pub fn reset(&mut self, temps: usize) {
        self.tuples.refill(temps, Tuple::default());
    }

    #[inline]
    pub fn note_read(&mut self, temp: Temp, source: Operand) {
        let all_but_the_first = (1u64 << source.dwords()) - 2;
        self.tuples[temp].joined |= (all_but_the_first << source.first()) as u32;
    }

    /// The `p_split_vector` that should follow the instruction, if its result can be cut.
    #[inline]
    pub fn cut_result(&mut self, program: &mut Program, inst: InstId) -> Option<InstId> {
        let whole = *program.defs(inst).first().filter(|def| def.dwords() > 1)?;
        // The result of a pseudo-op is a phi or a copy, which a cut would only complicate.
        program.op(inst).hardware()?;
        let temp = whole.temp()?;
        let joined = self.tuples[temp].joined;
        let file = program.temps[temp].file;
        let is_one_piece = joined.count_ones() + 1 == whole.dwords().into();
        if is_one_piece || file == File::Mask {
            return None;
        }
        self.pieces.clear();
        for start in (0..whole.dwords()).filter(|&dword| joined >> dword & 1 == 0) {
            let dwords = 1 + (joined >> start >> 1).trailing_ones();
            self.pieces
                .push(program.new_temp(Class::new(file, dwords as u8)));
        }
        self.tuples[temp].first_piece = self.pieces[0].temp();
        Some(program.new_inst(Pseudo::SplitVector, &self.pieces, &[whole]))
    }

    /// Points the instruction's sources at the pieces. A phi reads only whole temps, and so never
    /// one that is cut. Every other reader comes after the cut in layout order.
    #[inline]
    pub fn read_pieces(&self, program: &mut Program, inst: InstId) {
        for at in 0..program.srcs(inst).len() {
            let source = program.srcs(inst)[at];
            let Some(tuple) = source.temp().map(|temp| self.tuples[temp]) else {
                continue;
            };
            let Some(first_piece) = tuple.first_piece else {
                continue;
            };
            // The starts of the pieces up to the source's own, which is the last of them.
            let starts = !tuple.joined & (u32::MAX >> (31 - source.first()));
            let piece = program.operand(Temp(first_piece.0 + starts.count_ones() - 1));
            let offset_in_piece = source.first() - starts.ilog2() as u8;
            program.operands_mut(inst).1[at] = piece.part(offset_in_piece, source.dwords());
        }
    }
}
