//! Groups the temps that had better share registers, because a copy between them then vanishes.
//!
//! This is coalescing as a wish and not as a promise, so it can never make the allocation fail
//! (Braun, Mallon and Hack, "Preference-Guided Register Assignment", 2010). A group is a tree whose
//! root is the value that the others flow into, and each member knows its offset in the root:
//!
//! ```text
//! %x = v_add ...                        %x: offset 0 in %sum
//! %y = v_add ...                        %y: offset 1 in %sum
//! %pair = p_create_vector %x, %y        %pair: offset 0 in %sum
//! ...
//! %sum = p_phi %pair, %other            the root
//! ```
//!
//! The first member to get a register gives the group its *home*. Later members wish for their
//! places in the home, and other temps keep out of it if they can.
//!
//! Two kinds of temps had better lie side by side, although they flow into no common tuple. They
//! make a group too, whose root is the first of them. The parts of an image's scattered address
//! then have a shorter encoding. And the phis that the pieces of one load flow into can then be
//! loaded in place.

use super::file::{Register, RegisterSet};
use arrayvec::ArrayVec;
use shc_isa::Unit;
use shc_machine::{
    Bank, File, ImageSources, InstFlags, InstId, Op, Operand, Program, Pseudo, Temp,
};
use shc_support::IdVec;

/// A temp, and a dword in it.
#[derive(Clone, Copy)]
pub struct Within {
    pub temp: Temp,
    pub offset: u8,
}

#[derive(Clone, Copy)]
struct Member {
    /// A root is its own parent. Once all groups are found, every parent is a root.
    parent: Temp,
    offset: u8,
    /// Whether a vector instruction reads it as a lane mask.
    selects: bool,
    /// Whether it is an SGPR that a vector instruction reads.
    feeds_valu: bool,
    /// Its size, with that of any temps which are to lie beside it.
    dwords: u8,
    /// Of a root: how many members have no register yet.
    unsettled: u32,
    /// Of a root: where the group lies.
    home: Option<Register>,
}

#[derive(Default)]
pub struct Affinities {
    members: IdVec<Temp, Member>,
    /// The homes of groups that have members still to come.
    reserved: RegisterSet,
}

impl Affinities {
    /// Needs the `dies` flags: only a value that ends at an instruction can hand its registers on.
    pub fn find(&mut self, program: &Program) {
        self.members.clear();
        self.members
            .extend(program.temps.enumerated().map(|(temp, class)| Member {
                parent: temp,
                offset: 0,
                selects: false,
                feeds_valu: false,
                dwords: class.dwords(),
                unsettled: 0,
                home: None,
            }));
        // A temp joins one group at most. Phis go first, since a missed one costs a copy on every
        // trip of a loop.
        for block in program.blocks.ids().rev() {
            for &phi in program.phis(block).iter().rev() {
                self.link_sources(program, phi);
            }
        }
        for block in program.blocks.ids().rev() {
            for &inst in program.block_insts(block)[program.phis(block).len()..]
                .iter()
                .rev()
            {
                self.link_sources(program, inst);
            }
        }
        for temp in self.members.ids() {
            let root = self.flatten(temp);
            self.members[root].unsettled += 1;
        }
    }

    fn link_sources(&mut self, program: &Program, inst: InstId) {
        let (defs, srcs) = program.operands(inst);
        let info = program.op(inst).hardware().map(|op| op.info());
        if info.is_some_and(|info| info.image.is_some()) {
            self.link_address(program, srcs);
        }
        let Some(&def) = defs.first() else { return };
        let is_valu = info.is_some_and(|info| info.unit() == Unit::Valu);
        if def.is_vector() || is_valu {
            self.note_reads_by_valu(srcs);
        }
        if program.insts[inst].flags.contains(InstFlags::TIED) {
            return self.link(program, srcs[srcs.len() - 1], def, 0);
        }
        match program.op(inst) {
            Op::Pseudo(Pseudo::Phi | Pseudo::LinearPhi | Pseudo::ParallelCopy) => {
                for &src in srcs {
                    self.link(program, src, def, 0);
                }
            }
            Op::Pseudo(Pseudo::CreateVector) => {
                let mut offset = 0;
                for &part in srcs {
                    self.link(program, part, def, offset);
                    offset += part.dwords();
                }
            }
            Op::Pseudo(Pseudo::SplitVector) => self.link_pieces(program, srcs[0], defs),
            // A multiply-add whose result takes its addend's register has an encoding of half the
            // size.
            Op::Hardware(op) if op.info().accumulating.is_some() => {
                let addend = srcs[2];
                self.link(program, addend, def, 0);
            }
            _ => {}
        }
    }

    fn note_reads_by_valu(&mut self, srcs: &[Operand]) {
        for src in srcs {
            if let Some(temp) = src.temp_in(Bank::Sgpr) {
                self.members[temp].feeds_valu = true;
                self.members[temp].selects |= src.file() == Some(File::Mask);
            }
        }
    }

    /// Hangs the source below the result that it flows into.
    fn link(&mut self, program: &Program, source: Operand, def: Operand, offset: u8) {
        let Some((parent, bank)) = def.allocatable() else {
            return;
        };
        let Some(temp) = source.temp_in(bank) else {
            return;
        };
        let can_hand_on = source.dies() && program.is_whole(source);
        // Round a loop the result may flow into the source already, and a tree has no cycle.
        if can_hand_on && self.can_join(temp, source.dwords()) && self.flatten(parent) != temp {
            self.members[temp].parent = parent;
            self.members[temp].offset = offset;
        }
    }

    /// Whether a temp of this size is in no other's group, and has none beside it.
    fn can_join(&self, temp: Temp, dwords: u8) -> bool {
        let member = self.members[temp];
        member.parent == temp && member.dwords == dwords
    }

    /// Only an address whose parts all end here is worth a group. Others are shared with another
    /// address, or would hold a long gap open.
    #[cold]
    fn link_address(&mut self, program: &Program, srcs: &[Operand]) {
        let address = ImageSources::of(srcs).expect("an image op").address;
        let is_free = |(index, part): (usize, &Operand)| {
            part.dies()
                && program.is_whole(*part)
                && part
                    .temp()
                    .is_some_and(|temp| self.can_join(temp, part.dwords()))
                && !address[..index].contains(part)
        };
        let is_longer = program.config.info().scattering_takes_words;
        if !is_longer || !address.iter().enumerate().all(is_free) {
            return;
        }
        let mut temps = address.iter().filter_map(|part| part.temp());
        let Some(root) = temps.next() else { return };
        temps.for_each(|temp| self.put_beside(root, temp));
    }

    /// Joins two groups, so that the second lies just after the first.
    fn put_beside(&mut self, root: Temp, next: Temp) {
        self.members[next].parent = root;
        self.members[next].offset = self.members[root].dwords;
        self.members[root].dwords += self.members[next].dwords;
    }

    /// Lets a tuple be made where its pieces are going. A copy of a loaded value would cost more
    /// than its instruction: the wave would wait there for the load.
    fn link_pieces(&mut self, program: &Program, tuple: Operand, pieces: &[Operand]) {
        let Some(whole) = tuple.temp_in(Bank::Vgpr) else {
            return;
        };
        let has_group = |piece: &Operand| {
            let temp = piece.temp_in(Bank::Vgpr);
            temp.is_some_and(|temp| self.members[temp].parent != temp)
        };
        let can_hand_on = tuple.dies() && program.is_whole(tuple);
        if !can_hand_on || !self.can_join(whole, tuple.dwords()) || !pieces.iter().any(has_group) {
            return;
        }
        // Where each piece wishes to be.
        let mut wishes = ArrayVec::<Within, 32>::new();
        for temp in pieces.iter().filter_map(|piece| piece.temp_in(Bank::Vgpr)) {
            self.flatten(temp);
            wishes.push(self.root(temp));
        }
        if wishes.len() < pieces.len() || wishes.iter().any(|wish| wish.temp == whole) {
            return;
        }
        let first = wishes[0];
        let sized = || wishes.iter().zip(pieces).enumerate();
        let are_apart = sized().all(|(index, (wish, piece))| {
            let is_new = wishes[..index].iter().all(|other| other.temp != wish.temp);
            is_new && self.can_join(wish.temp, piece.dwords())
        });
        let mut next_offset = first.offset;
        let lie_in_order = sized().all(|(_, (wish, piece))| {
            let offset = std::mem::replace(&mut next_offset, wish.offset + piece.dwords());
            wish.temp == first.temp && wish.offset == offset
        });
        if are_apart {
            for wish in &wishes[1..] {
                self.put_beside(first.temp, wish.temp);
            }
        }
        if are_apart || lie_in_order {
            self.members[whole].parent = first.temp;
            self.members[whole].offset = first.offset;
        }
    }

    /// Finds the root, and hangs everything on the way directly below it, as union-find does.
    fn flatten(&mut self, temp: Temp) -> Temp {
        let mut root = temp;
        let mut offset_in_root = 0;
        while self.members[root].parent != root {
            offset_in_root += self.members[root].offset;
            root = self.members[root].parent;
        }
        let mut next = temp;
        while next != root {
            let member = &mut self.members[next];
            let offset_in_parent = member.offset;
            next = member.parent;
            member.parent = root;
            member.offset = offset_in_root;
            offset_in_root -= offset_in_parent;
        }
        root
    }

    /// The root of the temp's group, and the temp's offset in it.
    pub fn root(&self, temp: Temp) -> Within {
        let Member { parent, offset, .. } = self.members[temp];
        Within {
            temp: parent,
            offset,
        }
    }

    /// The registers of the group that this temp is the root of.
    pub fn extent(&self, root: Temp) -> u8 {
        self.members[root].dwords
    }

    /// Whether a vector instruction reads the temp as a lane mask.
    pub fn selects(&self, temp: Temp) -> bool {
        self.members[temp].selects
    }

    /// Whether the temp is in SGPRs that a vector instruction reads.
    pub fn feeds_valu(&self, temp: Temp) -> bool {
        self.members[temp].feeds_valu
    }

    /// The register that would put the temp with the rest of its group.
    pub fn wish(&self, temp: Temp) -> Option<Register> {
        let root = self.root(temp);
        Some(self.members[root.temp].home? + Register::from(root.offset))
    }

    /// The homes of groups that have members still to come.
    pub fn reserved(&self) -> RegisterSet {
        self.reserved
    }

    pub fn forget_reservations(&mut self) {
        self.reserved = RegisterSet::default();
    }

    /// Notes where a temp went.
    #[inline]
    pub fn settle(&mut self, temp: Temp, register: Register) {
        let root = self.root(temp);
        let group = &mut self.members[root.temp];
        // A temp that the spiller reloads is settled more than once.
        group.unsettled = group.unsettled.saturating_sub(1);
        if let Some(old_home) = group.home {
            self.reserved.remove(old_home, group.dwords);
        }
        if group.unsettled == 0 {
            return;
        }
        // The root moves the home: later members must meet the phi itself, wherever earlier ones
        // were.
        if group.home.is_none() || temp == root.temp {
            group.home = register.checked_sub(root.offset.into());
        }
        if let Some(home) = group.home {
            self.reserved.insert(home, group.dwords);
        }
    }
}
