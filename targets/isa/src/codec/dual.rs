//! VOPD: two VALU instructions of a wave32, issued as one.

use super::legal::{self, ConstantBus};
use super::vector::second_source;
use super::words::{FIRST_VGPR, Field, LITERAL, Reader, Writer};
use super::{Checked, Slot, UNKNOWN, require};
use crate::{Config, Generation, Inst, Mods, Op, Operand, Place, Reg, Type};
use std::sync::LazyLock;

const OPCODES: [Field; 2] = [Field(22, 4), Field(17, 5)];
const SOURCES: [[Field; 2]; 2] = [[Field(0, 9), Field(9, 8)], [Field(32, 9), Field(41, 8)]];
const RESULT_X: Field = Field(56, 8);
/// Without its lowest bit, which is the opposite of the other result's.
const RESULT_Y: Field = Field(49, 7);

/// Whether the two can be the first and the second half of a VOPD instruction. Whether one needs
/// the other's result is not looked at.
pub fn can_pair(x: &Inst, y: &Inst, config: Config) -> bool {
    write(x, y, config).is_ok()
}

pub fn write(x: &Inst, y: &Inst, config: Config) -> Checked<Writer> {
    require(
        config.info().vopd && config.wave_size == 32,
        "VOPD needs wave32 on gfx1100 or later",
    )?;
    let (mut out, mut bus) = (Writer::new(config), ConstantBus::default());
    out.start(0xc800_0000, 2);
    for ((inst, opcode_field), fields) in [x, y].into_iter().zip(OPCODES).zip(SOURCES) {
        let opcode = inst
            .op
            .info()
            .vopd
            .filter(|&opcode| u32::from(opcode) <= opcode_field.max());
        out.put(
            opcode_field,
            opcode.ok_or("the op cannot be this half of a VOPD pair")?,
        );
        require(inst.mods == Mods::default(), "VOPD takes no modifiers")?;
        legal::operands(inst, config)?;
        for (index, src) in inst.op.info().srcs.iter().enumerate() {
            let code = out.source(inst, index)?;
            match index {
                0 => out.put(fields[0], code),
                _ if src.place == Place::Literal => {}
                _ if src.ty == Type::Mask => {
                    require(code == Reg::VCC.0.into(), "VOPD's mask must be vcc_lo")?
                }
                _ if code < FIRST_VGPR => {
                    return Err(Slot::Src(index).fault("must be a VGPR in VOPD"));
                }
                _ => out.put(fields[1], code),
            }
        }
        bus.add(inst, config);
    }
    bus.check(out.literal.is_some(), config.info().constant_bus)?;
    let [result_x, result_y] = [x, y].map(|inst| out.register(inst.defs[0]));
    require(
        (result_x ^ result_y) & 1 == 1,
        "one result of VOPD must be even and the other odd",
    )?;
    out.put(RESULT_X, result_x);
    out.put(RESULT_Y, result_y >> 1);
    require(
        !banks_conflict(x, y, config),
        "the halves of VOPD read two VGPRs from one bank",
    )?;
    Ok(out)
}

/// Each of the three source ports reads one VGPR from a bank. The first two see four banks, the
/// third two. As in LLVM, one VGPR that both halves name counts twice.
fn banks_conflict(x: &Inst, y: &Inst, config: Config) -> bool {
    let gfx12 = config.target.generation() >= Generation::Gfx12;
    // There a second move reads through the third port.
    if gfx12 && x.op == Op::v_mov_b32 && y.op == Op::v_mov_b32 {
        return false;
    }
    let vgpr = |inst: &Inst, port: usize| {
        let accumulates = port == 2 && inst.op.is(crate::Flags::READS_DEF);
        let operand: Operand = if accumulates {
            inst.defs[0]
        } else {
            inst.srcs[port]
        };
        operand
            .as_reg()
            .filter(|reg| reg.is_vgpr())
            .map(Reg::number)
    };
    [4, 4, 2]
        .into_iter()
        .enumerate()
        .any(|(port, banks)| match (vgpr(x, port), vgpr(y, port)) {
            (Some(a), Some(b)) => a % banks == b % banks,
            _ => false,
        })
}

pub fn read(input: &mut Reader) -> Checked<[Inst; 2]> {
    static OPS: LazyLock<[Option<Op>; 32]> = LazyLock::new(|| {
        std::array::from_fn(|opcode| {
            Op::ALL
                .iter()
                .copied()
                .find(|op| op.info().vopd == Some(opcode as u8))
        })
    });
    require(input.config.wave_size == 32, "VOPD needs wave32")?;
    input.count = 2;
    let results = [
        input.get(RESULT_X),
        input.get(RESULT_Y) << 1 | !input.get(RESULT_X) & 1,
    ];
    let mut half = |half: usize| -> Checked<Inst> {
        let mut inst = Inst::new(
            OPS[input.get(OPCODES[half]) as usize].ok_or(UNKNOWN)?,
            &[],
            &[],
        );
        input.def(&mut inst, 0, results[half])?;
        for (index, src) in inst.op.info().srcs.iter().enumerate() {
            let code = match index {
                0 => input.get(SOURCES[half][0]),
                _ if Some(index) == second_source(&inst) => {
                    FIRST_VGPR + input.get(SOURCES[half][1])
                }
                _ if src.ty == Type::Mask => Reg::VCC.0.into(),
                _ => LITERAL,
            };
            input.source(&mut inst, index, code)?;
        }
        Ok(inst)
    };
    Ok([half(0)?, half(1)?])
}
