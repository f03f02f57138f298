//! Writes the program out as hardware instructions in layout order.
//!
//! Requires: pseudo-ops are lowered and jumps threaded.
//! Ensures:  a branch is made only where the wave does not just go on to the next block with code.

use crate::finish::{Code, Traffic, wait_for};
use shc_isa::{self as isa, Op as Hw, Reg};
use shc_machine::{BlockId, Graph, InstId, Op, Operand, Pending, Program, Pseudo};

pub fn emit(program: &Program, code: &mut Code) {
    code.clear();
    code.constant_data.extend(&program.constant_data);
    for block in program.blocks.ids() {
        code.start_block();
        for &inst in program.block_insts(block) {
            match program.op(inst) {
                Op::Hardware(op) => code.insts.push(hardware(program, inst, op)),
                Op::Pseudo(Pseudo::Fence(pending)) => code
                    .insts
                    .extend(wait_for(traffic(pending), program.config.target)),
                Op::Pseudo(Pseudo::ConstantAddress) => {
                    constant_address(program, program.defs(inst)[0], code)
                }
                Op::Pseudo(_) => branch(program, block, inst, code),
            }
        }
    }
}

fn operand(operand: Operand) -> isa::Operand {
    let in_registers = operand
        .reg()
        .map(|reg| isa::Operand::reg(reg, operand.dwords()));
    in_registers
        .or(operand.bits().map(isa::Operand::Const))
        .unwrap_or_default()
}

/// The most results, or sources, that an encoding implies: such as exec and scc.
const MAX_IMPLIED: usize = 2;

/// The operands past those of the op table are ones that the encoding implies.
pub fn hardware(program: &Program, inst: InstId, op: Hw) -> isa::Inst {
    let (defs, srcs) = program.operands(inst);
    let row = op.info();
    assert!(
        defs.len() <= row.defs.len() + MAX_IMPLIED && srcs.len() <= row.srcs.len() + MAX_IMPLIED,
        "{op} has operands that its encoding would lose"
    );
    let mut encoded = isa::Inst {
        op,
        encoding: isa::Encoding::Auto,
        forced_literals: 0,
        defs: Default::default(),
        srcs: Default::default(),
        mods: program.insts[inst].mods(),
    };
    for (index, &def) in defs.iter().take(row.defs.len()).enumerate() {
        // A compare-and-swap returns into only the first half of its data.
        let dwords = row.defs[index].dwords;
        encoded.defs[index] = operand(if (1..def.dwords()).contains(&dwords) {
            def.part(0, dwords)
        } else {
            def
        });
    }
    for (index, &src) in srcs.iter().take(row.srcs.len()).enumerate() {
        encoded.srcs[index] = operand(src);
    }
    encoded
}

fn traffic(pending: Pending) -> Traffic {
    let kinds = [
        (Pending::LOADS, Traffic::LOADS),
        (Pending::STORES, Traffic::STORES),
        (Pending::SHARED, Traffic::LDS),
    ];
    kinds
        .into_iter()
        .filter(|&(kind, _)| pending.contains(kind))
        .map(|(_, traffic)| traffic)
        .collect()
}

fn constant_address(program: &Program, address: Operand, code: &mut Code) {
    let ([low, high], zero) = (
        [0, 1].map(|half| operand(address.dword(half))),
        isa::Operand::Const(0),
    );
    code.insts
        .push(isa::Inst::new(Hw::s_getpc_b64, &[operand(address)], &[]));
    if program.config.info().getpc_drops_sign {
        // It gives the 48 bits of the address without their sign.
        code.insts
            .push(isa::Inst::new(Hw::s_sext_i32_i16, &[high], &[high]));
    }
    code.insts.push(Code::address_data(isa::Inst::new(
        Hw::s_add_u32,
        &[low],
        &[low, zero],
    )));
    code.insts
        .push(isa::Inst::new(Hw::s_addc_u32, &[high], &[high, zero]));
}

fn branch(program: &Program, block: BlockId, inst: InstId, code: &mut Code) {
    let next = (block.0 + 1..program.blocks.len() as u32)
        .map(BlockId)
        .find(|&later| program.blocks[later].insts.len > 0);
    let mut jump = |op, target: BlockId| code.insts.push(isa::Inst::immediate(op, target.0 as i32));
    let otherwise = match *program.succs(block, Graph::Linear) {
        [only] => only,
        [mut otherwise, mut taken] => {
            let mut if_zero = program.op(inst) == Pseudo::BranchIfZero;
            // A back edge is the likely way, so it gets the one branch that the wave then runs.
            if Some(taken) == next || otherwise <= block {
                (otherwise, taken, if_zero) = (taken, otherwise, !if_zero);
            }
            let ops = match program.srcs(inst)[0].reg() {
                Some(Reg::EXEC) => [Hw::s_cbranch_execnz, Hw::s_cbranch_execz],
                Some(Reg::VCC) => [Hw::s_cbranch_vccnz, Hw::s_cbranch_vccz],
                _ => [Hw::s_cbranch_scc1, Hw::s_cbranch_scc0],
            };
            jump(ops[usize::from(if_zero)], taken);
            otherwise
        }
        _ => unreachable!("a branch has one or two targets"),
    };
    if Some(otherwise) != next {
        jump(Hw::s_branch, otherwise);
    }
}
