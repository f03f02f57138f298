//! Takes the arguments for scratch memory from a shader that has turned out to use none.
//!
//! Lowering has to list them, since only the spiller knows whether it needs them. The hardware
//! fills SGPRs without gaps, so those after the base move down:
//!
//! ```text
//! scratch=s[0:1] set0=s2 group_x=s3 scratch_offset=s4     becomes     set0=s0 group_x=s1
//! ```
//!
//! Requires: liveness is current. No temp has a register, but for the definitions of `p_startpgm`.
//! Ensures:  liveness is current, and the arguments are final.

use crate::Liveness;
use shc_abi::{ArgKind, Linkage};
use shc_isa::Reg;
use shc_machine::{BlockId, InstId, Operand, Program, Pseudo};
use smallvec::SmallVec;

pub(super) fn drop_unused_scratch(program: &mut Program, liveness: &mut Liveness) {
    let is_optional = program.linkage.contains(Linkage::OPTIONAL_SCRATCH);
    program.linkage -= Linkage::OPTIONAL_SCRATCH;
    if !is_optional || program.resources.scratch_bytes > 0 {
        return;
    }
    let goes = |kind| {
        matches!(
            kind,
            ArgKind::Scratch | ArgKind::Rings | ArgKind::ScratchOffset
        )
    };
    let going: SmallVec<[u8; 4]> = (program.args.iter())
        .filter(|arg| goes(arg.kind))
        .flat_map(|arg| arg.register..arg.end())
        .collect();
    let moved = |sgpr: u8| sgpr - going.iter().filter(|&&gone| gone < sgpr).count() as u8;
    let sgpr_of = |def: &Operand| {
        def.reg()
            .filter(|reg| reg.is_sgpr())
            .map(|reg| reg.number() as u8)
    };

    let is_going = |def: &Operand| sgpr_of(def).is_some_and(|sgpr| going.contains(&sgpr));
    let mut insts: Vec<InstId> = program.block_insts(BlockId(0)).into();
    let is_at = |at: usize, op: Pseudo| insts.get(at).is_some_and(|&inst| program.op(inst) == op);
    if !is_at(0, Pseudo::StartProgram) {
        return;
    }
    let set_up = is_at(1, Pseudo::InitScratch).then(|| insts.remove(1));
    // A program that was edited as text may read them for a purpose of its own.
    let is_done_with = |def: &Operand| {
        let mut srcs = set_up.iter().flat_map(|&inst| program.srcs(inst));
        def.dwords() == 1 && (def.dies() || srcs.any(|src| src.temp() == def.temp() && src.dies()))
    };
    let start = insts[0];
    if !program
        .defs(start)
        .iter()
        .filter(|def| is_going(def))
        .all(is_done_with)
    {
        return;
    }

    let renumbered =
        |def: &Operand| sgpr_of(def).map_or(*def, |sgpr| def.at(Reg::sgpr(moved(sgpr).into())));
    let staying = program.defs(start).iter().filter(|def| !is_going(def));
    let defs: SmallVec<[Operand; 24]> = staying.map(renumbered).collect();
    program.keep_defs(start, &defs);
    program.set_insts(BlockId(0), &insts);
    liveness.update(program, [BlockId(0)].into_iter());

    program.args.retain(|arg| !goes(arg.kind));
    for arg in program.args.iter_mut().filter(|arg| !arg.in_vgprs) {
        arg.register = moved(arg.register);
    }
}
