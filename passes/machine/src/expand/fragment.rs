//! What only a fragment shader has: instructions that helper lanes must not run, the m0 of
//! interpolation, and the export of two colours.
//!
//! ```text
//! before                                        after
//! buffer_store_dword ... exact                  saved = s_and_saveexec live
//!                                               buffer_store_dword ...
//!                                               exec = s_mov saved
//!
//! %x = v_interp_mov_f32 %prim:s[3] attr:0       m0 = s_mov_b32 s[3]
//! %y = v_interp_mov_f32 %prim:s[3] attr:1       v[0] = v_interp_mov_f32 m0 attr:0
//!                                               v[1] = v_interp_mov_f32 m0 attr:1
//! ```
//!
//! An interpolation names what m0 must hold as a temp, so the scheduler is free to move it. Only
//! here is m0 written, wherever it may hold something else.

use super::writer::{SCC, Writer};
use shc_isa::{Dpp16, DppControl, Export, ExportTarget, Op as Hw};
use shc_machine::{
    BlockId, DualSourceOperands, Graph, InstFlags, InstId, Modifiers, Operand, Temp,
};
use shc_support::IdVec;

/// The reserved masks.
const LIVE: u32 = 0;
const SAVED_EXEC: u32 = 1;

/// The even lanes of 32.
const EVEN_LANES: u32 = 0x5555_5555;

/// One dword of a temp, wherever the allocator has put it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Dword(Temp, u8);

/// What the expansion of a fragment shader carries from one instruction to the next.
#[derive(Default)]
pub struct FragmentState {
    /// What m0 holds at the end of each block so far. The last is the block at hand.
    m0_at_end: IdVec<BlockId, Option<Dword>>,
    /// How many of the block's new instructions have been searched for a write to m0.
    searched: usize,
    /// The instruction that last turned the helpers on again.
    last_restore: Option<InstId>,
}

impl FragmentState {
    pub fn start_block(&mut self, writer: &Writer, block: BlockId) {
        if block == BlockId(0) {
            self.m0_at_end.clear();
        }
        // A back edge comes from a block that is not expanded yet, and may bring anything.
        let preds = writer.program.preds(block, Graph::Linear).iter();
        let arriving = preds.map(|pred| *self.m0_at_end.get(pred.0 as usize)?);
        let agreed = arriving.reduce(|held, other| held.filter(|_| held == other));
        self.m0_at_end.push(agreed.flatten());
        self.searched = 0;
        self.last_restore = None;
    }

    /// Writes what must precede an instruction, which still has its temps.
    pub fn before(&mut self, writer: &mut Writer, inst: InstId) {
        if let Some(op) = writer.program.op(inst).hardware()
            && op.names_attribute()
        {
            self.provide_m0(writer, inst, op.info().srcs.len());
        }
        if !writer.program.insts[inst].flags.contains(InstFlags::EXACT) {
            return;
        }
        if writer.written().last().copied() == self.last_restore && self.last_restore.is_some() {
            // Between two such instructions the helpers can stay off.
            writer.take_back();
            self.searched -= 1;
        } else {
            let op = writer.for_masks(Hw::s_and_saveexec_b32, Hw::s_and_saveexec_b64);
            let defs = [writer.reserved_mask(SAVED_EXEC), writer.exec(), SCC];
            writer.emit(op, &defs, &[writer.reserved_mask(LIVE)]);
        }
    }

    /// Writes what must follow it.
    pub fn after(&mut self, writer: &mut Writer, inst: InstId) {
        if writer.program.insts[inst].flags.contains(InstFlags::EXACT) {
            writer.program.insts[inst].flags -= InstFlags::EXACT;
            writer.restore_exec(writer.reserved_mask(SAVED_EXEC));
            self.last_restore = writer.written().last().copied();
        }
        // A copy may have borrowed m0.
        let writes_m0 = |&inst: &InstId| writer.program.defs(inst).iter().any(|def| def.is_m0());
        if writer.written()[self.searched..].iter().any(writes_m0) {
            *self.m0() = None;
        }
        self.searched = writer.written().len();
    }

    fn m0(&mut self) -> &mut Option<Dword> {
        self.m0_at_end.last_mut().expect("a block at hand")
    }

    /// Puts m0 in the place of this source, and the source in m0.
    fn provide_m0(&mut self, writer: &mut Writer, inst: InstId, index: usize) {
        let source = &mut writer.program.operands_mut(inst).1[index];
        let (Some(temp), Some(reg)) = (source.temp(), source.reg()) else {
            return;
        };
        let wanted = Dword(temp, source.first());
        *source = Operand::M0;
        if self.m0().replace(wanted) != Some(wanted) {
            writer.mov(Operand::M0, Operand::fixed(reg, 1));
            self.searched = writer.written().len();
        }
    }
}

impl Writer<'_> {
    /// From gfx11 on the blender takes both colours of a pixel from one export, in a pair of lanes:
    ///
    /// ```text
    ///                    even lane               odd lane
    /// dual_src_blend0    its first colour        the even lane's second colour
    /// dual_src_blend1    the odd lane's first    its second colour
    /// ```
    ///
    /// A pixel needs its neighbour's lane even if that is dead, so the exchange runs on whole
    /// quads. The exports do not, as their exec says which pixels live.
    pub(super) fn export_dual_source(&mut self, export: DualSourceOperands) {
        let exec = self.exec();
        let lanes = export.lanes.dying(false);
        let saved = export.saved.mask.dying(false);
        self.mov(saved, exec);
        self.emit(
            self.for_masks(Hw::s_wqm_b32, Hw::s_wqm_b64),
            &[exec, SCC],
            &[exec],
        );

        let neighbour = Dpp16::new(DppControl::quad_perm([1, 0, 3, 2]));
        let mut channels = [[Operand::OFF; 4]; 2];
        for (side, own_lanes) in [EVEN_LANES, !EVEN_LANES].into_iter().enumerate() {
            for dword in 0..lanes.dwords() {
                self.mov(lanes.dword(dword), Operand::constant(own_lanes));
            }
            for (dword, channel) in (0..).zip(export.channels()) {
                let own = export.colors[side][channel].dying(false);
                let other = export.colors[1 - side][channel].dying(false);
                let result = export.swapped[side].dword(dword).dying(false);
                self.emit_dpp(Hw::v_cndmask_b32, result, &[other, own, lanes], neighbour);
                channels[side][channel] = result;
            }
        }
        self.restore_exec(saved);

        for (side, channels) in (0..).zip(channels) {
            self.emit(Hw::exp, &[], &channels).modifiers = Modifiers::Export(Export {
                done: side == 1,
                ..Export::to(ExportTarget::DualSource(side))
            });
        }
    }
}
