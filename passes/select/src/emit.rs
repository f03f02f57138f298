//! Appends instructions, and makes their operands legal so that no rule has to.

use crate::Selection;
use arrayvec::ArrayVec;
use shc_isa::{Flags, Implicit, Mods, Op as Hw, OperandInfo, Place, Reg, Type};
use shc_machine::{Class, InstFlags, InstId, Op, Operand, Pseudo};

/// A value that this block has already brought into another file.
#[derive(Clone, Copy)]
pub struct Copy {
    from: Operand,
    class: Class,
    to: Operand,
}

/// A copy is found again only while it is recent, so that reuse does not keep it in a register for long.
const REMEMBERED_COPIES: usize = 12;

pub type Sources = ArrayVec<Operand, 4>;

impl Selection<'_> {
    pub fn push(&mut self, op: impl Into<Op>, defs: &[Operand], srcs: &[Operand]) -> InstId {
        let inst = self.program.new_inst(op, defs, srcs);
        self.missing =
            self.missing
                .or(self.program.op(inst).hardware().filter(|op| !self.has(*op)));
        self.state
            .definitions
            .resize(self.program.temps.len(), inst);
        for temp in defs.iter().filter_map(|def| def.temp()) {
            self.state.definitions[temp] = inst;
        }
        self.state.insts.push(inst);
        inst
    }

    pub fn has(&self, op: Hw) -> bool {
        op.exists_on(self.config.target)
    }

    pub fn mask_class(&self) -> Class {
        Class::mask(self.config)
    }

    pub fn new_scc(&mut self) -> Operand {
        self.program.new_temp(Class::SCC).at(Reg::SCC)
    }

    /// What `make` gave for the same operand and class a moment ago, or else gives now.
    pub fn remembered(
        &mut self,
        from: Operand,
        class: Class,
        make: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let mut recent = self.state.copies.iter().rev().take(REMEMBERED_COPIES);
        if let Some(copy) = recent.find(|copy| copy.from == from && copy.class == class) {
            return copy.to;
        }
        let to = make(self);
        self.state.copies.push(Copy { from, class, to });
        to
    }

    /// Always a new temp.
    pub fn copy(&mut self, class: Class, from: Operand) -> Operand {
        let to = self.program.new_temp(class);
        if from.dwords() > 2 && from.is_scalar() && to.is_vector() {
            // Constants need not pass through the SGPRs that they were collected in.
            let dwords: ArrayVec<_, 16> = (0..from.dwords())
                .map(|index| self.dword(from, index))
                .collect();
            self.push(Pseudo::CreateVector, &[to], &dwords);
        } else {
            self.push(Pseudo::ParallelCopy, &[to], &[from]);
        }
        to
    }

    pub fn in_vgprs(&mut self, operand: Operand) -> Operand {
        let class = Class::vector(operand.dwords());
        if operand.is_vector() {
            operand
        } else {
            self.remembered(operand, class, |this| this.copy(class, operand))
        }
    }

    /// The operand must be uniform. A constant stays one.
    pub fn as_scalar(&mut self, operand: Operand) -> Operand {
        if !operand.is_vector() {
            return operand;
        }
        self.remembered(operand, Class::scalar(operand.dwords()), |this| {
            if operand.dwords() == 1 {
                return this.valu(Hw::v_readfirstlane_b32, [operand]);
            }
            let parts: ArrayVec<_, 16> = (0..operand.dwords())
                .map(|index| this.as_scalar(this.dword(operand, index)))
                .collect();
            this.collect(&parts)
        })
    }

    pub fn in_sgprs(&mut self, operand: Operand) -> Operand {
        let class = Class::scalar(operand.dwords());
        match operand.bits() {
            Some(_) => self.remembered(operand, class, |this| this.copy(class, operand)),
            None => self.as_scalar(operand),
        }
    }

    fn result_for(&mut self, slot: &OperandInfo) -> Operand {
        self.program.new_temp(match (slot.place, slot.ty) {
            (_, Type::Mask) => self.mask_class(),
            (Place::Sgpr, _) => Class::scalar(slot.dwords),
            (_, Type::B16 | Type::F16) => Class::V_HALF,
            _ => Class::vector(slot.dwords),
        })
    }

    /// The operand with a constant cut to the slot's width, and whether that constant needs a literal.
    pub fn read_as(&self, operand: Operand, slot: &OperandInfo) -> (Operand, bool) {
        let ty = slot.ty.in_wave(self.config.wave_size);
        match operand.bits() {
            Some(bits) if ty.bits() == 16 => (
                Operand::constant(bits as u16 as u32),
                !ty.is_inline(bits & 0xffff),
            ),
            bits => (operand, bits.is_some_and(|bits| !ty.is_inline(bits))),
        }
    }

    pub fn salu<const N: usize>(&mut self, op: Hw, srcs: [Operand; N]) -> Operand {
        let def = self.result_for(&op.info().defs[0]);
        self.salu_into(op, Some(def), &srcs);
        def
    }

    /// Gives the scc that the op writes, if it writes one. A source past those of the op table is the scc that it reads.
    pub fn salu_into(&mut self, op: Hw, def: Option<Operand>, srcs: &[Operand]) -> Operand {
        let mut srcs: Sources = srcs.iter().copied().collect();
        let mut literal = None;
        for (src, slot) in srcs.iter_mut().zip(op.info().srcs) {
            let is_literal;
            (*src, is_literal) = self.read_as(*src, slot);
            let fits = !is_literal || (src.dwords() == 1 && *literal.get_or_insert(*src) == *src);
            *src = if fits && slot.place != Place::Sgpr {
                self.as_scalar(*src)
            } else {
                self.in_sgprs(*src)
            };
        }
        let scc = op
            .info()
            .writes
            .contains(Implicit::SCC)
            .then(|| self.new_scc());
        self.push(
            op,
            &def.into_iter().chain(scc).collect::<ArrayVec<_, 2>>(),
            &srcs,
        );
        scc.unwrap_or(Operand::OFF)
    }

    pub fn valu<const N: usize>(&mut self, op: Hw, srcs: [Operand; N]) -> Operand {
        self.valu_with(op, &srcs, Mods::of(op))[0]
    }

    /// Gives the result, and the carry or `OFF`.
    pub fn valu_with(&mut self, mut op: Hw, srcs: &[Operand], mut mods: Mods) -> [Operand; 2] {
        let mut srcs: Sources = srcs.iter().copied().collect();
        // Only the first source of a short encoding can be scalar.
        if let [first, second, ..] = &mut srcs[..]
            && first.is_vector()
            && !second.is_vector()
            && op.short_form(self.config.target).is_some()
            && let Some(commuted) = op.info().commuted.filter(|&commuted| self.has(commuted))
        {
            std::mem::swap(first, second);
            let swap = |bits: u8| bits & !3 | (bits & 1) << 1 | (bits & 2) >> 1;
            (op, mods.neg, mods.abs, mods.op_sel) =
                (commuted, swap(mods.neg), swap(mods.abs), swap(mods.op_sel));
        }
        self.read_parts(op, &mut srcs, &mut mods);
        op = self.literal_form(op, &mut srcs, mods).unwrap_or(op);
        self.legalize(op, &mut srcs, mods);
        let mut defs: ArrayVec<_, 2> = op
            .info()
            .defs
            .iter()
            .map(|slot| self.result_for(slot))
            .collect();
        let is_wide_product = matches!(op, Hw::v_mad_u64_u32 | Hw::v_mad_i64_i32);
        if is_wide_product && self.config.info().null {
            defs[1] = Operand::fixed(Reg::NULL, defs[1].dwords());
        }
        let inst = self.push(op, &defs, &srcs);
        self.program.insts[inst].set_mods(mods);
        if is_wide_product && self.config.info().mad64_overlap_bug {
            self.program.insts[inst].flags |= InstFlags::EARLY_CLOBBER;
        }
        [defs[0], defs.get(1).copied().unwrap_or(Operand::OFF)]
    }

    /// A multiply-add with one literal has a short form, which is also the only one that takes a literal on gfx9.
    fn literal_form(&self, op: Hw, srcs: &mut Sources, mods: Mods) -> Option<Hw> {
        let (info, [a, b, c]) = (op.info(), &mut srcs[..]) else {
            return None;
        };
        let is_literal = |&mut src: &mut Operand| self.read_as(src, &info.srcs[0]).1;
        let is_free =
            |src: &mut Operand| src.is_vector() || (src.bits().is_some() && !is_literal(src));
        let (form, swaps) = match (is_literal(a), is_literal(b), is_literal(c)) {
            (false, false, true)
                if is_free(a) && is_free(b) && (a.is_vector() || b.is_vector()) =>
            {
                (info.literal_addend, !b.is_vector())
            }
            (false, true, false) if is_free(a) && c.is_vector() => (info.literal_factor, false),
            (true, false, false) if is_free(b) && c.is_vector() => (info.literal_factor, true),
            _ => return None,
        };
        // With true16 the short form reaches only the halves of v0 to v127, and it has no long one.
        let has_reach = !(self.config.info().true16 && info.srcs[0].ty == Type::F16);
        let form = form.filter(|&form| self.has(form) && has_reach && mods == Mods::default())?;
        if swaps {
            std::mem::swap(a, b);
        }
        for (src, slot) in srcs.iter_mut().zip(info.srcs) {
            *src = self.read_as(*src, slot).0;
        }
        Some(form)
    }

    fn bus_width(&self, op: Hw) -> usize {
        if op.is(Flags::NARROW_BUS) {
            1
        } else {
            self.config.info().constant_bus as usize
        }
    }

    /// Whether a long encoding can read these without a copy.
    pub fn reads_directly(&self, op: Hw, srcs: &[Operand]) -> bool {
        let (mut scalars, mut literals) = (0, 0);
        for (index, (&src, slot)) in srcs.iter().zip(op.info().srcs).enumerate() {
            let is_new = !srcs[..index].contains(&src);
            scalars += usize::from(is_new && src.is_scalar());
            literals += usize::from(is_new && self.read_as(src, slot).1);
        }
        scalars + literals <= self.bus_width(op)
            && literals <= self.config.info().vop3_literal.into()
    }

    fn legalize(&mut self, op: Hw, srcs: &mut Sources, mods: Mods) {
        let info = op.info();
        let mut bus: Sources = Sources::new();
        for (src, slot) in srcs.iter_mut().zip(info.srcs) {
            match slot.place {
                Place::Vgpr | Place::Vector => *src = self.in_vgprs(*src),
                Place::Sgpr => *src = self.in_sgprs(*src),
                Place::Scalar if self.read_as(*src, slot).1 => *src = self.in_sgprs(*src),
                Place::Scalar => *src = self.as_scalar(*src),
                _ => continue,
            }
            bus.extend(Some(*src).filter(|src| src.is_scalar()));
        }
        // Before gfx10 only a short encoding has a literal, and one with a mask is short only if that lands in vcc.
        let has_mask = info
            .defs
            .iter()
            .chain(info.srcs)
            .any(|slot| slot.ty == Type::Mask);
        let is_short =
            op.short_form(self.config.target).is_some() && !has_mask && mods == Mods::default();
        let is_short = is_short && srcs.get(1).is_none_or(|second| second.bits().is_none());
        for (index, (src, slot)) in srcs
            .iter_mut()
            .zip(info.srcs)
            .enumerate()
            .filter(|(_, (_, slot))| slot.place == Place::Any)
        {
            let is_literal;
            (*src, is_literal) = self.read_as(*src, slot);
            if !(src.is_scalar() || is_literal) || bus.contains(src) {
                continue;
            }
            if bus.len() >= self.bus_width(op) {
                *src = self.in_vgprs(*src);
                continue;
            }
            let has_room = self.config.info().vop3_literal || (is_short && index == 0);
            if is_literal
                && !(has_room
                    && src.dwords() == 1
                    && bus.iter().all(|other| other.bits().is_none()))
            {
                *src = self.in_sgprs(*src);
            }
            bus.push(*src);
        }
    }
}
