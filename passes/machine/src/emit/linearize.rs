//! Lists the program as hardware instructions, block after block.
//!
//! A few pseudo-ops outlive `expand`, because the passes in between must know them. A fence becomes
//! waits here, and the address of the constant data becomes arithmetic on the program counter. A
//! fragment shader's quit becomes a branch to a new last block. A block's edges become branches,
//! except where the wave can just fall through:
//!
//! ```text
//! BB1: p_cbranch_z scc BB2, BB3     =>     BB1: s_cbranch_scc1 BB3
//! BB2: ...                                 BB2: ...
//! ```
//!
//! Requires: only hardware instructions, fences, constant addresses, quits and branches remain.
//! Ensures:  no unconditional branch leads to the next block that has code.

use super::{Code, Line};
use arrayvec::ArrayVec;
use shc_isa::hazards::{Traffic, wait_for};
use shc_isa::{self as isa, Export, ExportTarget, Flags, Op as Hw, Reg};
use shc_machine::{
    BlockId, Graph, ImageSources, InstId, Modifiers, Op, Operand, Pending, Program, Pseudo,
};

/// The most results, or sources, that an encoding implies: such as exec and scc.
const MAX_IMPLIED: usize = 2;

/// Replaces `code` with the program's.
pub fn linearize(program: &Program, code: &mut Code) {
    code.reset(program.config);
    let mut quit = None;
    for block in program.blocks.ids() {
        code.start_block();
        for &inst in program.block_insts(block) {
            match program.op(inst) {
                Op::Hardware(op) => code.push(as_hardware(program, inst, op)),
                Op::Pseudo(Pseudo::Fence(pending)) => fence(pending, code),
                Op::Pseudo(Pseudo::ConstantAddress) => {
                    constant_address(program.defs(inst)[0], code)
                }
                Op::Pseudo(Pseudo::Relocation(symbol)) => {
                    code.push(Line::relocation(operand(program.defs(inst)[0]), symbol))
                }
                Op::Pseudo(Pseudo::QuitIfZero) => {
                    let tested = program.srcs(inst)[0];
                    let op = branch_op(tested.reg(), When::Zero);
                    code.push(Line::branch(op, program.blocks.next_id()));
                    quit = quit.max(Some(Quit::after_test_of(tested)));
                }
                Op::Pseudo(_) => branch(program, block, inst, code),
            }
        }
    }
    if let Some(quit) = quit {
        quit_block(program, quit, code);
    }
}

/// What exec holds when a wave quits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Quit {
    WithoutLanes,
    WithHelpers,
}

impl Quit {
    fn after_test_of(tested: Operand) -> Self {
        if tested.is_exec() {
            Self::WithoutLanes
        } else {
            Self::WithHelpers
        }
    }
}

/// Ends a wave in which no pixel lives. The hardware still waits for an export with `done`, whose
/// exec tells it so.
fn quit_block(program: &Program, quit: Quit, code: &mut Code) {
    code.start_block();
    let config = program.config;
    if quit == Quit::WithHelpers {
        let exec = Operand::exec(config);
        let op = match config.wave_size {
            32 => Hw::s_mov_b32,
            _ => Hw::s_mov_b64,
        };
        let none = isa::Operand::Const(0);
        code.push(isa::Inst::new(op, &[operand(exec)], &[none]));
    }
    let export = Export {
        done: true,
        valid_mask: true,
        ..Export::to(empty_export_target(program))
    };
    let fields = export.kept_by(config.target).encode();
    code.push(isa::Inst::immediate(Hw::exp, fields));
    code.push(isa::Inst::new(Hw::s_endpgm, &[], &[]));
}

/// A chip without a null target takes one for which the shader has room: a colour, unless it
/// exports only a depth.
fn empty_export_target(program: &Program) -> ExportTarget {
    if ExportTarget::Null.exists_on(program.config.target) {
        return ExportTarget::Null;
    }
    let targets = program
        .insts
        .iter()
        .filter_map(|inst| match inst.modifiers {
            Modifiers::Export(export) => Some(export.target),
            _ => None,
        });
    let mut targets = targets.peekable();
    if targets.peek().is_some() && targets.all(|target| target == ExportTarget::Depth) {
        ExportTarget::Depth
    } else {
        ExportTarget::Color(0)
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

/// An instruction as the encoder takes it. Operands past those of the op table are left out, since
/// the encoding implies them.
pub fn as_hardware(program: &Program, inst: InstId, op: Hw) -> isa::Inst {
    let (defs, srcs) = program.operands(inst);
    let row = op.info();
    if row.image.is_some() {
        return image_as_hardware(program, inst, op);
    }
    assert!(
        defs.len() <= row.defs.len() + MAX_IMPLIED && srcs.len() <= row.srcs.len() + MAX_IMPLIED,
        "{op} has operands that its encoding would lose"
    );
    let mut hardware = isa::Inst {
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
        hardware.defs[index] = operand(if (1..def.dwords()).contains(&dwords) {
            def.part(0, dwords)
        } else {
            def
        });
    }
    for (index, &src) in srcs.iter().take(row.srcs.len()).enumerate() {
        hardware.srcs[index] = operand(src);
    }
    if row.is(Flags::GRAPHICS) {
        // The pass `waits` fills in those that the instruction needs.
        hardware = hardware.without_own_waits(program.config.target);
    }
    hardware
}

/// The encoder takes the address as one operand. Parts that the allocator has put side by side
/// become a tuple, which has the shorter encoding.
fn image_as_hardware(program: &Program, inst: InstId, op: Hw) -> isa::Inst {
    let (defs, srcs) = program.operands(inst);
    let sources = ImageSources::of(srcs).expect("the sources of an image op");
    let regs = sources
        .address
        .iter()
        .flat_map(|&part| operand(part).regs());
    let regs: ArrayVec<Reg, { isa::VgprList::CAPACITY }> = regs.collect();
    let srcs = [
        isa::Operand::gathered(&regs).expect("an address in VGPRs"),
        operand(sources.descriptor),
        operand(sources.sampler),
        operand(sources.data),
    ];
    // That leaves out the zeros below a result with `tfe`, which the encoding implies.
    let mut hardware = isa::Inst::new(op, &[], &srcs[..op.info().srcs.len()]);
    hardware.mods = program.insts[inst].mods();
    if let Some(result) = defs.first() {
        // A compare-and-swap and some gathers take more registers than they write.
        let written = op.texel_result_dwords(hardware.mods.texel);
        hardware.defs[0] = operand(result.part(0, written));
    }
    hardware
}

/// Asks for all that the fence orders. `waits` drops the part that has nothing to wait for.
fn fence(pending: Pending, code: &mut Code) {
    let mut traffic = Traffic::empty();
    traffic.set(Traffic::LOADS, pending.contains(Pending::LOADS));
    traffic.set(Traffic::STORES, pending.contains(Pending::STORES));
    traffic.set(Traffic::LDS, pending.contains(Pending::SHARED));
    wait_for(traffic, code.config.target).for_each(|wait| code.push(wait));
}

/// The data lies after the code, so its address is the program counter plus a distance.
fn constant_address(address: Operand, code: &mut Code) {
    let [low, high] = [0, 1].map(|half| operand(address.dword(half)));
    let zero = isa::Operand::Const(0);
    code.push(isa::Inst::new(Hw::s_getpc_b64, &[operand(address)], &[]));
    if code.config.info().getpc_drops_sign {
        // It gives the 48 bits of the address without their sign.
        code.push(isa::Inst::new(Hw::s_sext_i32_i16, &[high], &[high]));
    }
    let add = isa::Inst::new(Hw::s_add_u32, &[low], &[low, zero]);
    code.push(Line::constant_data(add));
    code.push(isa::Inst::new(Hw::s_addc_u32, &[high], &[high, zero]));
}

/// What the register that a branch tests must be for the branch to be taken.
#[derive(Clone, Copy)]
enum When {
    Zero,
    NonZero,
}

fn branch_op(tested: Option<Reg>, when: When) -> Hw {
    match (tested, when) {
        (Some(Reg::EXEC), When::Zero) => Hw::s_cbranch_execz,
        (Some(Reg::EXEC), When::NonZero) => Hw::s_cbranch_execnz,
        (Some(Reg::VCC), When::Zero) => Hw::s_cbranch_vccz,
        (Some(Reg::VCC), When::NonZero) => Hw::s_cbranch_vccnz,
        (_, When::Zero) => Hw::s_cbranch_scc0,
        (_, When::NonZero) => Hw::s_cbranch_scc1,
    }
}

fn branch(program: &Program, block: BlockId, inst: InstId, code: &mut Code) {
    let next = (block.0 + 1..program.blocks.len() as u32)
        .map(BlockId)
        .find(|&later| program.blocks[later].insts.len > 0);
    let remaining = match *program.succs(block, Graph::Linear) {
        [only] => only,
        [otherwise, taken] => {
            let tested = program.srcs(inst)[0].reg();
            let (when, unless) = if program.op(inst) == Pseudo::BranchIfZero {
                (When::Zero, When::NonZero)
            } else {
                (When::NonZero, When::Zero)
            };
            // The opposite test saves the second branch if `taken` comes next. And a back edge is
            // the likely way, so it gets the first branch, which is the only one that then runs.
            if Some(taken) == next || otherwise <= block {
                code.push(Line::branch(branch_op(tested, unless), otherwise));
                taken
            } else {
                code.push(Line::branch(branch_op(tested, when), taken));
                otherwise
            }
        }
        _ => unreachable!("a branch has one or two targets"),
    };
    if Some(remaining) != next {
        code.push(Line::branch(Hw::s_branch, remaining));
    }
}
