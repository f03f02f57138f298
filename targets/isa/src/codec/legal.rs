//! What operands must satisfy in every encoding.

use super::{Checked, Slot, image, require};
use crate::{
    Access, Config, Flags, Format, Generation, Implicit, Inst, Mods, Operand, OperandInfo, Place,
    Reg,
};
use crate::{TexelMods, Type, Unit};
use arrayvec::ArrayVec;

/// Each operand is of the kind and size that the table asks for, and names registers that exist.
pub fn operands(inst: &Inst, config: Config) -> Checked {
    let info = inst.op.info();
    for (index, &def) in inst.defs.iter().enumerate() {
        let slot = Slot::Def(index);
        match info.defs.get(index).filter(|_| !hides_def(inst, config)) {
            Some(_) if def.is_none() && is_optional(inst, slot) => {}
            Some(wanted) => operand(def, wanted, inst.dwords(wanted, true, config), config)
                .map_err(|why| slot.fault(why))?,
            None if def.is_none() => {}
            None => return Err(slot.fault("is one too many")),
        }
    }
    for (index, &src) in inst.srcs.iter().enumerate() {
        let slot = Slot::Src(index);
        match info.srcs.get(index) {
            Some(_) if src.is_none() && is_optional(inst, slot) => {}
            Some(wanted) if index == 0 && info.format == Format::Image => {
                image_address(inst, wanted, config).map_err(|why| slot.fault(why))?
            }
            Some(wanted) => operand(src, wanted, inst.dwords(wanted, index == 2, config), config)
                .map_err(|why| slot.fault(why))?,
            None if src.is_none() => {}
            None => return Err(slot.fault("is one too many")),
        }
    }
    Ok(())
}

fn image_address(inst: &Inst, wanted: &OperandInfo, config: Config) -> Result<(), &'static str> {
    let size = inst.op.info().image.map_or(0, |image| {
        image::wanted_address_dwords(inst, image, config.target)
    });
    match inst.srcs[0] {
        address if address.is_vector() && address.dwords() != size => {
            Err("does not have the length that the op, dim and a16 give its address")
        }
        Operand::List(_) => Ok(()),
        address => operand(address, wanted, size, config),
    }
}

/// The modifiers of images and typed buffers fit the op. The sizes of operands depend on them.
#[inline]
pub fn texel_modifiers(inst: &Inst, config: Config) -> Checked {
    let info = inst.op.info();
    let texel = inst.mods.texel;
    if texel == TexelMods::default() && info.format != Format::Image {
        return Ok(());
    }
    let has_format = info.typed.is_some_and(|typed| typed.has_format);
    let none = TexelMods::default();
    let kept = TexelMods {
        flags: texel.flags & inst.op.texel_flags(config.target),
        format: if has_format { texel.format & 0x7f } else { 0 },
        ..if info.image.is_some() { texel } else { none }
    };
    require(kept == texel, "it does not take these modifiers")?;
    info.image
        .map_or(Ok(()), |image| image::check_modifiers(inst, image))
}

/// The hardware takes a constant for a lane mask, though the assembly syntax does not.
pub fn decoded_operands(inst: &Inst, config: Config) -> Checked {
    let mut inst = *inst;
    for (src, wanted) in inst.srcs.iter_mut().zip(inst.op.info().srcs) {
        if wanted.ty == Type::Mask && src.as_const().is_some() {
            *src = Operand::reg(Reg::VCC, config.mask_dwords());
        }
    }
    texel_modifiers(&inst, config)?;
    operands(&inst, config)
}

/// From gfx10 on `v_cmpx` writes exec alone.
#[inline]
pub fn hides_def(inst: &Inst, config: Config) -> bool {
    let info = inst.op.info();
    info.compare.is_some()
        && info.writes.contains(Implicit::EXEC)
        && !config.info().cmpx_writes_mask
}

fn is_optional(inst: &Inst, slot: Slot) -> bool {
    let info = inst.op.info();
    match (info.format, slot) {
        (Format::Smem | Format::Global, Slot::Src(1)) | (Format::Scratch, Slot::Src(0 | 1)) => true,
        (Format::Export, _) => true,
        (Format::Buffer, Slot::Src(0)) => !inst.mods.offen && !inst.mods.idxen,
        (_, Slot::Def(_)) => {
            info.unit() == Unit::Vmem && info.memory.is_some_and(|it| it.access != Access::Load)
        }
        _ => false,
    }
}

#[inline]
fn operand(
    operand: Operand,
    wanted: &OperandInfo,
    size: u8,
    config: Config,
) -> Result<(), &'static str> {
    use Place::*;
    let fits = match operand {
        Operand::None => wanted.place == Unused,
        Operand::List(_) => return Err("cannot be a list of registers"),
        Operand::Const(_) => matches!(wanted.place, Scalar | Any | Literal | Accumulator),
        Operand::Reg { reg, .. } if reg.is_vgpr() => {
            matches!(wanted.place, Vgpr | Vector | Any | Accumulator)
        }
        Operand::Reg { reg, .. } if reg.is_agpr() => {
            matches!(wanted.place, Agpr | Vector | Accumulator)
        }
        Operand::Reg { reg, .. } => {
            matches!(wanted.place, Scalar | Any) || (wanted.place == Sgpr && is_storage(reg))
        }
    };
    match operand {
        _ if !fits => Err(match wanted.place {
            Unused => "must be absent",
            Sgpr => "must be a scalar register",
            Scalar => "must be a scalar register or a constant",
            Vgpr | Vector => "must be a VGPR",
            Agpr => "must be an AGPR",
            Accumulator => "must be a vector register or an inline constant",
            Any => "must be a VGPR, a scalar register or a constant",
            Literal => "must be a constant",
        }),
        Operand::Reg { reg, dwords } if dwords != size && !reg.is_widthless() => Err(match size {
            0 => "must be `off` without offen or idxen",
            1 => "must be one register",
            2 => "must be a pair of registers",
            _ => "has the wrong number of registers",
        }),
        Operand::Reg { reg, dwords } => registers(reg, dwords.into(), config),
        _ => Ok(()),
    }
}

fn is_storage(reg: Reg) -> bool {
    reg < Reg::SHARED_BASE
}

#[inline]
fn registers(reg: Reg, dwords: u32, config: Config) -> Result<(), &'static str> {
    let chip = config.info();
    let scalar_alignment = dwords.next_power_of_two().min(4);
    let (end, alignment) = match reg {
        _ if reg.is_vgpr() => (chip.vgprs, chip.vgpr_alignment.min(dwords)),
        _ if reg.is_sgpr() => (chip.sgprs, scalar_alignment),
        _ if reg.is_agpr() => (
            if reg.index() < Reg::COUNT {
                chip.agprs
            } else {
                0
            },
            chip.vgpr_alignment.min(dwords),
        ),
        _ if reg.is_ttmp() => (Reg::M0.number(), scalar_alignment),
        Reg::VCC | Reg::VCC_HI | Reg::EXEC | Reg::EXEC_HI => ((reg.number() | 1) + 1, dwords),
        Reg::M0 => (Reg::M0.number() + 1, 1),
        Reg::NULL if chip.null => return Ok(()),
        Reg::SCC
        | Reg::SHARED_BASE
        | Reg::SHARED_LIMIT
        | Reg::PRIVATE_BASE
        | Reg::PRIVATE_LIMIT => return Ok(()),
        Reg::VCCZ | Reg::EXECZ if chip.generation <= Generation::Gfx10 => return Ok(()),
        _ if (Reg::FLAT_SCRATCH..=Reg::XNACK_MASK_HI).contains(&reg)
            && chip.generation == Generation::Gfx9 =>
        {
            ((reg.number() | 1) + 1, dwords)
        }
        _ => (0, 1),
    };
    match reg.number() {
        first if first + dwords > end => Err("names a register that the target does not have"),
        first if first & alignment.wrapping_sub(1) != 0 => Err("is not aligned"),
        _ => Ok(()),
    }
}

/// No modifier is set that the op's format has no room for, since dropping it would change the
/// meaning.
#[inline]
pub fn unused_modifiers(inst: &Inst) -> Checked {
    let (info, mods) = (inst.op.info(), inst.mods);
    let Mods {
        imm,
        cache,
        offen,
        idxen,
        texel,
        ..
    } = mods;
    let none = Mods::default();
    let kept = match info.format {
        Format::Vop | Format::Vop3p if info.is(Flags::MFMA) => Mods { imm, ..none },
        Format::Vop | Format::Vop3p => Mods {
            imm: 0,
            cache: none.cache,
            offen: false,
            idxen: false,
            ..mods
        },
        Format::Interp | Format::Vinterp => Mods {
            cache: none.cache,
            offen: false,
            idxen: false,
            ..mods
        },
        Format::Export | Format::LdsDirect => Mods { imm, ..none },
        Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp | Format::Ds => {
            Mods { imm, ..none }
        }
        _ if info.memory.is_none() => Mods { cache, ..none },
        Format::Buffer => Mods {
            imm,
            cache,
            offen,
            idxen,
            texel,
            ..none
        },
        Format::Image => Mods {
            cache,
            texel,
            ..none
        },
        Format::Smem | Format::Flat | Format::Global | Format::Scratch => {
            Mods { imm, cache, ..none }
        }
    };
    require(kept == mods, "it does not take these modifiers")
}

/// The distinct scalar registers that VALU instructions read through the constant bus.
#[derive(Default)]
pub struct ConstantBus(ArrayVec<Operand, 10>);

impl ConstantBus {
    #[inline]
    pub fn add(&mut self, inst: &Inst, config: Config) {
        let info = inst.op.info();
        let vcc = info
            .reads
            .contains(Implicit::VCC)
            .then(|| Operand::reg(Reg::VCC, config.mask_dwords()));
        for (index, src) in inst.srcs.into_iter().chain(vcc).enumerate() {
            let Some(reg) = src.as_reg().filter(|reg| reg.is_scalar()) else {
                continue;
            };
            // `v_writelane_b32` gets a lane number in m0 by another way.
            let free =
                reg == Reg::NULL || (reg == Reg::M0 && index == 1 && info.is(Flags::LANE_ACCESS));
            if !free && !self.0.contains(&src) {
                self.0.push(src);
            }
        }
    }

    pub fn check(&self, has_literal: bool, limit: u32) -> Checked {
        let fits = self.0.len() + usize::from(has_literal) <= limit as usize;
        require(
            fits,
            "it reads more SGPRs and literals than the constant bus carries",
        )
    }
}
