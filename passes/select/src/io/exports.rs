//! Exports and messages: what a graphics stage sends to the hardware that follows it.
//!
//! An export reads its VGPRs long after it has issued, and whatever overwrites one must wait for
//! that. So exports are *held* while the operands of the next ones are made, and then go together.

use crate::Selection;
use crate::values::require;
use arrayvec::ArrayVec;
use shc_abi::Stage;
use shc_isa::Op::{exp, s_mov_b32, s_sendmsg};
use shc_isa::{Export, ExportTarget};
use shc_machine::{Class, DualSourceOperands, InstFlags, Modifiers, Operand, Pseudo};
use shc_nir::{Attrs, ExportFlags, Value};

impl Selection<'_> {
    pub fn export(&mut self, value: Value) -> Option<Operand> {
        let Attrs::Export(attrs) = self.nir[value].attrs else {
            return None;
        };
        let (&data, row) = self.nir.args(value).split_first()?;
        let export = Export {
            row: !row.is_empty(),
            compressed: attrs.flags.contains(ExportFlags::COMPRESSED),
            done: attrs.flags.contains(ExportFlags::DONE),
            valid_mask: attrs.flags.contains(ExportFlags::VALID_MASK),
            ..Export::to(ExportTarget::from_code(attrs.target)?)
        };
        require(export.target.exists_on(self.config.target))?;
        require(export.target.takes_pixels() == (self.program.stage == Stage::Fragment))?;
        let has_any = |channels: u8| u8::from(attrs.write_mask & channels != 0);
        let sources = if export.compressed {
            has_any(0b0011) | has_any(0b1100) << 1
        } else {
            attrs.write_mask
        };
        let mut srcs = ArrayVec::<_, 5>::from_iter(self.export_sources(data, sources));
        if let &[row] = row {
            require(export.kept_by(self.config.target).row)?;
            let row = self.operand(row);
            let row = self.in_sgprs(row);
            self.salu_into(s_mov_b32, Some(Operand::M0), &[row]);
            srcs.push(Operand::M0);
        }

        let inst = self.push(exp, &[], &srcs);
        self.program.insts[inst].modifiers = Modifiers::Export(export.kept_by(self.config.target));
        // Whatever came between could change m0.
        if !export.row {
            self.state.held_exports.extend(self.state.block_insts.pop());
        }
        Some(Operand::OFF)
    }

    /// Appends the exports that have been held.
    #[inline]
    pub fn release_exports(&mut self) {
        if !self.state.held_exports.is_empty() {
            self.state.block_insts.append(&mut self.state.held_exports);
        }
    }

    /// A VGPR for each component that has a bit, and `OFF` for the others.
    fn export_sources(&mut self, data: Value, components: u8) -> [Operand; 4] {
        let is_sent = |index: u8| components >> index & 1 != 0;
        let defined = [0, 1, 2, 3].map(|index| {
            let component = is_sent(index).then(|| self.defined_component(data, index));
            Some(self.in_vgprs(component??))
        });
        // Any register will do for an undefined one, and one that is sent anyway costs nothing.
        let any = defined.into_iter().flatten().next();
        [0, 1, 2, 3].map(|index| match defined[usize::from(index)].or(any) {
            _ if !is_sent(index) => Operand::OFF,
            Some(source) => source,
            None => self.in_vgprs(Operand::ZERO),
        })
    }

    /// The exchange between neighbours that gfx11 wants writes idle lanes, which no copy would
    /// keep. So it and the two exports are one op until `expand`.
    pub fn export_dual_source(&mut self, value: Value) -> Option<Operand> {
        let Attrs::Export(attrs) = self.nir[value].attrs else {
            return None;
        };
        require(ExportTarget::DualSource(0).exists_on(self.config.target))?;
        // An idle lane that waits at a join would lose what it has in the temporaries.
        require(self.state.waiting_joins.is_empty())?;
        // The blender waits for a channel, even if the shader wrote none.
        let channels = (attrs.write_mask & 0xf).max(1);
        let colors = self
            .args(value)
            .map(|color| self.export_sources(color, channels));
        let class = Class::vector(channels.count_ones() as u8);
        let operands = DualSourceOperands {
            swapped: [class; 2].map(|class| self.program.new_temp(class)),
            saved: self.new_saved_exec(),
            lanes: self.new_mask(),
            colors,
        };
        let inst = self.push(Pseudo::ExportDualSource, &operands.defs(), operands.srcs());
        self.program.insts[inst].flags = InstFlags::EARLY_CLOBBER;
        Some(Operand::OFF)
    }

    /// A message, whose payload is in m0.
    pub fn message(&mut self, value: Value) -> Option<Operand> {
        let Attrs::Index(message) = self.nir[value].attrs else {
            return None;
        };
        let message = u16::try_from(message).ok()?;
        let [payload] = self.sources(value);
        self.salu_into(s_mov_b32, Some(Operand::M0), &[payload]);
        let inst = self.push(s_sendmsg, &[], &[Operand::M0]);
        self.program.insts[inst].modifiers = Modifiers::Immediate(message.into());
        Some(Operand::OFF)
    }
}
