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
//!
//! A phi reads only whole temps, so selection has copied any part that one reads. Once that part is
//! a piece, the copy can go.

use shc_machine::{Bank, Class, File, InstId, Op, Operand, Program, Pseudo, Temp};
use shc_support::{Id, IdVec};

#[derive(Clone, Copy, Default)]
struct Tuple {
    /// Bit n says that some source covers both dword n and the one before it. So a clear bit starts
    /// a piece.
    joined: u32,
    /// The first of the consecutive temps that it was cut into, or the piece that it is a copy of.
    first_piece: Option<Temp>,
    /// Some reader could not take another temp in its place: it may be tied to this one, or the
    /// sweep has passed it already.
    is_pinned: bool,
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
    pub fn note_read(&mut self, temp: Temp, source: Operand, reader: Op) {
        self.tuples[temp].is_pinned |= !reader.is_phi();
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

    /// Whether the instruction copies a piece for later phis, which will now read the piece itself.
    #[inline]
    pub fn forwards_copy(&mut self, program: &Program, inst: InstId) -> bool {
        if program.op(inst) != Pseudo::ParallelCopy {
            return false;
        }
        let (&[to], &[from]) = program.operands(inst) else {
            return false;
        };
        let (Some(copy), Some(piece)) = (to.temp_in(Bank::Vgpr), from.temp()) else {
            return false;
        };
        let is_piece = piece.index() >= self.tuples.len();
        let is_alike = program.is_whole(from) && program.temps[copy] == program.temps[piece];
        let forwards = is_piece && is_alike && !self.tuples[copy].is_pinned;
        if forwards {
            self.tuples[copy].first_piece = Some(piece);
        }
        forwards
    }

    /// Points the instruction's sources at the pieces. A phi reads only whole temps, and so never
    /// one that is cut. Every other reader comes after the cut in layout order.
    #[inline]
    pub fn read_pieces(&mut self, program: &mut Program, inst: InstId) {
        for at in 0..program.srcs(inst).len() {
            let source = program.srcs(inst)[at];
            let Some(temp) = source.temp() else { continue };
            let tuple = &mut self.tuples[temp];
            tuple.is_pinned = true;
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
