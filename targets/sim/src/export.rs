//! Exports and messages, which a wave hands to its launcher.

use shc_abi::ShaderStage;
use shc_isa::{Export, ExportTarget, Generation, Inst, Operand, Reg};

use crate::fault::FaultKind;
use crate::kernel::Kernel;
use crate::launcher::Exported;
use crate::pending::{Arrival, Pending, Queue};
use crate::registers::Registers;

/// Only exports of one kind finish in order, so each kind has a queue.
pub fn queue_of_export(inst: &Inst) -> Queue {
    match Export::decode(inst.mods.imm).map(|export| export.target) {
        Some(ExportTarget::Position(_)) => Queue::Positions,
        Some(ExportTarget::Parameter(_) | ExportTarget::Primitive) => Queue::Parameters,
        _ => Queue::Colours,
    }
}

/// Issues the export at byte `offset` of the code. Its data is taken at once, but its VGPRs and
/// exec stay marked until a wait proves that hardware would have read them too.
pub fn issue<'r>(
    inst: &Inst,
    offset: u32,
    wave: u32,
    kernel: &Kernel,
    registers: &'r Registers,
    pending: &mut Pending,
) -> Result<Exported<'r>, FaultKind> {
    let is_known = |export: &Export| !export.row || kernel.stage == ShaderStage::Mesh;
    let export = Export::decode(inst.mods.imm).filter(is_known);
    let unknown = || FaultKind::Unsupported("an export by rows outside a mesh shader".into());
    let export = export.ok_or_else(unknown)?;
    let ends_positions = export.done && matches!(export.target, ExportTarget::Position(_));
    // RADV's mesh shaders do not wait for their stores, so a chip cannot need that of them.
    if ends_positions && !export.row && kernel.config.target.generation() == Generation::Gfx11 {
        pending.close_ring()?;
    }

    let queue = queue_of_export(inst);
    pending.issue(queue);
    let exec = Operand::reg(Reg::EXEC, kernel.config.mask_dwords());
    for source in inst.srcs.into_iter().chain([exec]) {
        if let Operand::Reg { reg: first, dwords } = source {
            pending.expect(Arrival {
                queue,
                first,
                dwords,
                lanes: u64::MAX,
                bits: u32::MAX,
                path: shc_isa::Counter::Load,
                load: offset,
            });
        }
    }
    Ok(Exported {
        wave,
        export,
        exec: registers.exec(),
        row: export.row.then(|| registers.scalar(Reg::M0, 1) as u32),
        sources: inst.srcs.map(|src| Some(registers.vector(src.as_reg()?))),
    })
}
