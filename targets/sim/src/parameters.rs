//! What a fragment wave reads of the LDS by m0: the coefficients of its attributes.
//!
//! Bits 15:0 of m0 say where they start, and bit 15 + q that quad q has another primitive than the
//! quad before it. An attribute has twelve dwords for each primitive: P0, P10 and P20 of each
//! channel.

use shc_isa::{Inst, Interpolation, Op, Reg};

use crate::fault::{FaultKind, Space};
use crate::memory::Region;
use crate::registers::{Registers, whole_quads};

/// P0, P10 and P20 of one channel, for each quad of a wave.
pub type Coefficients = [[u32; 3]; 16];

/// Reads the channel that an instruction names, for each quad that has an active lane.
pub fn fetch(
    inst: &Inst,
    registers: &Registers,
    lds: &Region,
    coefficients: &mut Coefficients,
) -> Result<(), FaultKind> {
    let fields = Interpolation::decode(inst.mods.imm);
    let m0 = registers.scalar(Reg::M0, 1);
    let new_primitives = (m0 >> 16 & 0x7fff) << 1;
    let primitives = u64::from(new_primitives.count_ones()) + 1;
    let first_dword = 12 * u64::from(fields.attribute) * primitives + 3 * u64::from(fields.channel);
    let mut address = (m0 & 0xffff) + 4 * first_dword;
    let mut of_primitive = None;
    let exec = registers.exec();
    for (quad, of_quad) in coefficients.iter_mut().enumerate() {
        if new_primitives >> quad & 1 != 0 {
            address += 4 * 12;
            of_primitive = None;
        }
        if exec >> (4 * quad) & 0xf == 0 {
            continue;
        }
        *of_quad = match of_primitive {
            Some(known) => known,
            None => {
                let start = lds.reach_or_fault(Space::Lds, address, 12)?;
                *of_primitive.insert([0, 4, 8].map(|skip| lds.load(start + skip, 4) as u32))
            }
        };
    }
    Ok(())
}

/// Executes `lds_param_load` or `lds_direct_load`, and gives the lanes that it has written.
pub fn load(inst: &Inst, registers: &mut Registers, lds: &Region) -> Result<u64, FaultKind> {
    let lanes = whole_quads(registers.exec());
    let Some(result) = inst.defs[0].as_reg().filter(|_| lanes != 0) else {
        return Ok(0);
    };
    if inst.op == Op::lds_param_load {
        let mut coefficients = Coefficients::default();
        fetch(inst, registers, lds, &mut coefficients)?;
        let in_lane = |lane: usize| coefficients[lane / 4].get(lane % 4).copied().unwrap_or(0);
        registers.set_lanes(result, lanes, in_lane)?;
    } else {
        let value = direct_value(registers.scalar(Reg::M0, 1), lds)?;
        registers.set_lanes(result, lanes, |_| value)?;
    }
    Ok(lanes)
}

/// For a direct load, bits 15:0 of m0 are the address and bits 18:16 the type.
fn direct_value(m0: u64, lds: &Region) -> Result<u32, FaultKind> {
    let (bytes, is_signed) = match m0 >> 16 & 7 {
        0 => (1, false),
        1 => (2, false),
        2 => (4, false),
        4 => (1, true),
        5 => (2, true),
        code => {
            return Err(FaultKind::Unsupported(format!(
                "a direct load of type {code}"
            )));
        }
    };
    let start = lds.reach_or_fault(Space::Lds, m0 & 0xffff, bytes)?;
    let value = lds.load(start, bytes) as u32;
    let spare = 32 - 8 * bytes;
    Ok(match is_signed {
        true => ((value << spare) as i32 >> spare) as u32,
        false => value,
    })
}
