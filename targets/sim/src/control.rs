//! Branches, waits, barriers and hardware registers.

use shc_isa::Op::*;
use shc_isa::fields::{Depctr, Hwreg, Waitcnt};
use shc_isa::{Counter, Flags, Format, Generation, Inst, Interpolation, Operand, Reg, Target};

use crate::address::CODE_BASE;
use crate::fault::FaultKind;
use crate::kernel::Kernel;
use crate::pending::{Queue, Wait};
use crate::registers::{Registers, low_bits};

/// The message with which a wave gives up its VGPRs.
const DEALLOC_VGPRS: i32 = 3;
/// The id of a workgroup's own barrier on gfx12.
const WORKGROUP_BARRIER: i32 = -1;

/// What a control instruction asks of the wave's scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// To this byte of the code.
    Jump(u32),
    Barrier {
        signals: bool,
        waits: bool,
    },
    End,
}

/// The counts that an instruction waits for.
pub fn wait_of(inst: &Inst, target: Target) -> Wait {
    let imm = inst.mods.imm as u32 & 0xffff;
    let mut wait = Wait::default();
    let mut leave = |queue: Queue, count: u32| wait[queue as usize] = Some(count);
    // A register's contents would add to the count, so such a wait proves nothing that holds for
    // every run.
    let has_register =
        (inst.srcs[0].as_reg()).is_some_and(|reg| reg.is_scalar() && reg != Reg::NULL);
    match inst.op {
        _ if has_register => {}
        s_waitcnt => {
            let Waitcnt {
                vm,
                lgkm,
                exp: exports,
            } = Waitcnt::decode(inst.mods.imm, target);
            leave(Queue::Loads, vm.into());
            leave(Queue::Lds, lgkm.into());
            leave(Queue::Scalar, lgkm.into());
            return awaiting_exports(wait, exports.into(), target);
        }
        s_wait_idle => Queue::ALL.into_iter().for_each(|queue| leave(queue, 0)),
        s_waitcnt_vmcnt | s_wait_loadcnt => leave(Queue::Loads, imm),
        s_waitcnt_vscnt | s_wait_storecnt => leave(Queue::Stores, imm),
        s_waitcnt_expcnt | s_wait_expcnt => return awaiting_exports(wait, imm, target),
        _ if inst.op.info().format == Format::Vinterp => {
            let count = Interpolation::decode(inst.mods.imm).wait_exp;
            return awaiting_exports(wait, count.into(), target);
        }
        s_wait_samplecnt => leave(Queue::Samples, imm),
        s_wait_bvhcnt => leave(Queue::Rays, imm),
        s_wait_dscnt => leave(Queue::Lds, imm),
        s_wait_kmcnt => leave(Queue::Scalar, imm),
        s_waitcnt_lgkmcnt => [Queue::Lds, Queue::Scalar]
            .into_iter()
            .for_each(|queue| leave(queue, imm)),
        s_wait_loadcnt_dscnt | s_wait_storecnt_dscnt => {
            leave(
                if inst.op == s_wait_loadcnt_dscnt {
                    Queue::Loads
                } else {
                    Queue::Stores
                },
                imm >> 8 & 63,
            );
            leave(Queue::Lds, imm & 63);
        }
        _ => {}
    }
    wait
}

/// One counter holds all the queues of exports, so none of them has more left than it has.
fn awaiting_exports(mut wait: Wait, count: u32, target: Target) -> Wait {
    if count < target.info().counters.capacity(Counter::Export).into() {
        for queue in Queue::EXPORT_COUNTER {
            wait[queue as usize] = Some(count);
        }
    }
    wait
}

/// Whether the instruction waits until every LDS and vector memory access has read its sources.
/// From then on the compute unit serves them before any later access, by whichever wave.
pub fn awaits_sources(inst: &Inst) -> bool {
    inst.op == s_waitcnt_depctr && Depctr::decode(inst.mods.imm).vm_vsrc == 0
}

/// `next` is the byte offset of the following instruction.
pub fn run(
    inst: &Inst,
    next: u32,
    kernel: &Kernel,
    registers: &mut Registers,
) -> Result<Flow, FaultKind> {
    let target = kernel.config.target;
    let code_address = CODE_BASE + u64::from(kernel.origin);
    let imm = inst.mods.imm;
    let branch_if = |taken: bool| {
        if taken {
            Flow::Jump(next.wrapping_add_signed(4 * imm))
        } else {
            Flow::Next
        }
    };
    let source = registers.uniform(inst.srcs[0]);
    let flow = match inst.op {
        s_branch | s_call_b64 => branch_if(true),
        s_cbranch_scc0 => branch_if(!registers.scc()),
        s_cbranch_scc1 => branch_if(registers.scc()),
        s_cbranch_vccz => branch_if(registers.mask(Reg::VCC) == 0),
        s_cbranch_vccnz => branch_if(registers.mask(Reg::VCC) != 0),
        s_cbranch_execz => branch_if(registers.exec() == 0),
        s_cbranch_execnz => branch_if(registers.exec() != 0),
        s_getpc_b64 => Flow::Next,
        s_setpc_b64 | s_swappc_b64 => match u32::try_from(source.wrapping_sub(code_address)) {
            Ok(offset) => Flow::Jump(offset & !3),
            Err(_) => {
                return Err(FaultKind::Decode(format!(
                    "a jump to {source:#x} leaves the code"
                )));
            }
        },
        s_endpgm => Flow::End,
        s_code_end => {
            return Err(FaultKind::Decode(
                "execution has reached the padding after the code".into(),
            ));
        }
        s_trap => return Err(FaultKind::Trap),
        s_barrier => Flow::Barrier {
            signals: true,
            waits: true,
        },
        s_barrier_signal if source as i32 == WORKGROUP_BARRIER => Flow::Barrier {
            signals: true,
            waits: false,
        },
        s_barrier_wait if i32::from(imm as i16) == WORKGROUP_BARRIER => Flow::Barrier {
            signals: false,
            waits: true,
        },
        s_sendmsg if imm == DEALLOC_VGPRS && target.generation() >= Generation::Gfx11 => {
            registers.poison_vectors();
            Flow::Next
        }
        s_getreg_b32 | s_setreg_b32 | s_setreg_imm32_b32 => {
            return access_hardware_register(inst, Hwreg::decode(imm), source, target, registers);
        }
        s_round_mode | s_denorm_mode => {
            let field = Hwreg {
                id: Hwreg::MODE,
                offset: if inst.op == s_round_mode { 0 } else { 4 },
                size: 4,
            };
            return access_hardware_register(inst, field, imm as u64, target, registers);
        }
        _ if inst.op.is(Flags::RELATIVE) => {
            return move_relative(inst, registers).map(|()| Flow::Next);
        }
        op => return Err(FaultKind::Unsupported(format!("`{}`", op.mnemonic(target)))),
    };
    // The ops that have a result here give the address of the next instruction.
    registers.set_uniform(inst.defs[0], code_address + u64::from(next));
    Ok(flow)
}

/// Reads the field into the instruction's result if it has one, and otherwise writes `value` to it.
fn access_hardware_register(
    inst: &Inst,
    field: Hwreg,
    value: u64,
    target: Target,
    registers: &mut Registers,
) -> Result<Flow, FaultKind> {
    let names_scratch = matches!(target.generation(), Generation::Gfx10 | Generation::Gfx11);
    let half_of_scratch = match field.id {
        Hwreg::MODE => None,
        Hwreg::FLAT_SCRATCH_LO if names_scratch => Some(Reg::FLAT_SCRATCH),
        Hwreg::FLAT_SCRATCH_HI if names_scratch => Some(Reg::FLAT_SCRATCH_HI),
        id => return Err(FaultKind::Unsupported(format!("hardware register {id}"))),
    };
    let old = half_of_scratch.map_or(registers.mode.0.into(), |reg| registers.scalar(reg, 1));
    let mask = low_bits(field.size.into()) << field.offset;
    let new = old & !mask | value << field.offset & mask;
    match half_of_scratch {
        _ if !inst.defs[0].is_none() => {
            registers.set_uniform(inst.defs[0], (old & mask) >> field.offset)
        }
        Some(reg) => registers.set_scalar(reg, 1, new),
        None => registers.set_mode(new as u32, target),
    }
    Ok(Flow::Next)
}

/// The instruction with m0 added to the registers that it indexes, which must be declared.
pub fn indexed(inst: &Inst, registers: &Registers) -> Result<Inst, FaultKind> {
    let m0 = registers.scalar(Reg::M0, 1) as u32;
    let index = |operand: &mut Operand| -> Result<(), FaultKind> {
        if let Operand::Reg { reg, dwords } = operand {
            registers
                .declared
                .check(*reg, m0.saturating_add((*dwords).into()))?;
            *reg = reg.offset(m0);
        }
        Ok(())
    };
    let mut moved = *inst;
    if !matches!(inst.op, s_movreld_b32 | s_movreld_b64 | v_movreld_b32) {
        index(&mut moved.srcs[0])?;
    }
    if !matches!(inst.op, s_movrels_b32 | s_movrels_b64 | v_movrels_b32) {
        index(&mut moved.defs[0])?;
    }
    Ok(moved)
}

fn move_relative(inst: &Inst, registers: &mut Registers) -> Result<(), FaultKind> {
    let Inst {
        defs: [destination, _],
        srcs: [source, ..],
        ..
    } = indexed(inst, registers)?;
    match destination.as_reg() {
        Some(reg) if reg.is_vector() => {
            let values: [u32; 64] =
                std::array::from_fn(|lane| registers.in_lane(source, lane) as u32);
            registers.set_lanes(reg, registers.exec(), |lane| values[lane])?;
        }
        _ => registers.set_uniform(destination, registers.uniform(source)),
    }
    Ok(())
}
