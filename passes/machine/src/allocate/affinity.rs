//! Groups the temps that had better share registers: a phi and its sources, a tuple and its parts, the two ends of a
//! copy, and a chain of accumulations.
//!
//! A group is a tree whose root is the value that the others flow into, and each member knows its offset in it.

use super::file::RegisterSet;
use shc_isa::Unit;
use shc_machine::{Bank, File, InstFlags, InstId, Op, Operand, Program, Pseudo, Temp};
use shc_support::IdVec;

#[derive(Clone, Copy)]
struct Member {
    parent: Temp,
    offset: u8,
    /// Whether a vector instruction reads it as a lane mask.
    selects: bool,
    feeds_valu: bool,
    // Of a root.
    dwords: u8,
    unsettled: u32,
    home: Option<u16>,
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
        // Phis go first, since a missed one costs a copy on every trip of a loop.
        for phis in [true, false] {
            for block in program.blocks.ids().rev() {
                let (head, rest) = program
                    .block_insts(block)
                    .split_at(program.phis(block).len());
                (if phis { head } else { rest })
                    .iter()
                    .rev()
                    .for_each(|&inst| self.link_sources(program, inst));
            }
        }
        for temp in self.members.ids() {
            let (root, _) = self.flatten(temp);
            self.members[root].unsettled += 1;
        }
    }

    fn link_sources(&mut self, program: &Program, inst: InstId) {
        let (defs, srcs) = program.operands(inst);
        let Some(&def) = defs.first() else { return };
        if def.is_vector()
            || program
                .op(inst)
                .hardware()
                .is_some_and(|op| op.info().unit() == Unit::Valu)
        {
            for (src, temp) in srcs
                .iter()
                .filter_map(|src| Some((src, src.temp_in(Bank::Sgpr)?)))
            {
                self.members[temp].feeds_valu = true;
                self.members[temp].selects |= src.file() == Some(File::Mask);
            }
        }
        match program.op(inst) {
            _ if program.insts[inst].flags.contains(InstFlags::TIED) => {
                self.link(program, srcs[srcs.len() - 1], def, 0)
            }
            Op::Pseudo(Pseudo::Phi | Pseudo::LinearPhi | Pseudo::ParallelCopy) => {
                srcs.iter().for_each(|&src| self.link(program, src, def, 0));
            }
            Op::Pseudo(Pseudo::CreateVector) => {
                let mut offset = 0;
                for &src in srcs {
                    self.link(program, src, def, offset);
                    offset += src.dwords();
                }
            }
            Op::Hardware(op) if op.info().accumulating.is_some() => {
                self.link(program, srcs[2], def, 0)
            }
            _ => {}
        }
    }

    fn link(&mut self, program: &Program, source: Operand, def: Operand, offset: u8) {
        let (Some((temp, bank)), Some((parent, parent_bank))) =
            (source.allocatable(), def.allocatable())
        else {
            return;
        };
        let unattached = self.members[temp].parent == temp;
        if source.dies()
            && bank == parent_bank
            && program.is_whole(source)
            && unattached
            && self.flatten(parent).0 != temp
        {
            (self.members[temp].parent, self.members[temp].offset) = (parent, offset);
        }
    }

    /// Finds the root, and hangs everything on the way directly below it.
    fn flatten(&mut self, temp: Temp) -> (Temp, u8) {
        let (mut root, mut total) = (temp, 0);
        while self.members[root].parent != root {
            (root, total) = (self.members[root].parent, total + self.members[root].offset);
        }
        let (mut at, mut remaining) = (temp, total);
        while at != root {
            let member = &mut self.members[at];
            at = std::mem::replace(&mut member.parent, root);
            remaining -= std::mem::replace(&mut member.offset, remaining);
        }
        (root, total)
    }

    pub fn root(&self, temp: Temp) -> (Temp, u8) {
        (self.members[temp].parent, self.members[temp].offset)
    }

    pub fn selects(&self, temp: Temp) -> bool {
        self.members[temp].selects
    }

    pub fn feeds_valu(&self, temp: Temp) -> bool {
        self.members[temp].feeds_valu
    }

    /// The register that would put the temp with the rest of its group.
    pub fn wish(&self, temp: Temp) -> Option<u16> {
        let (root, offset) = self.root(temp);
        Some(self.members[root].home? + u16::from(offset))
    }

    pub fn reserved(&self) -> RegisterSet {
        self.reserved
    }

    pub fn forget_reservations(&mut self) {
        self.reserved = RegisterSet::default();
    }

    /// Notes where a temp went. The first of a group gives it its home.
    #[inline]
    pub fn settle(&mut self, temp: Temp, register: u16) {
        let (root, offset) = self.root(temp);
        let group = &mut self.members[root];
        group.unsettled = group.unsettled.saturating_sub(1);
        if let Some(old) = group.home {
            self.reserved.remove(old, group.dwords);
        }
        // Later members should meet the phi or the tuple itself, wherever earlier ones were.
        if group.unsettled > 0 && (group.home.is_none() || temp == root) {
            group.home = register.checked_sub(offset.into());
        }
        if let Some(home) = group.home.filter(|_| group.unsettled > 0) {
            self.reserved.insert(home, group.dwords);
        }
    }
}
