//! Image and typed buffer instructions, whose modifiers decide the sizes of their operands.

use super::{Verdict, require};
use crate::{ImageSources, InstFlags, InstId, Operand, Program, texel_result_dwords};
use shc_isa::{self as isa, Access, Image, ImageKind, RayNode, Reg, Target, TexelFlags, TexelMods};

const DESCRIPTOR_DWORDS: u8 = 8;
/// Of a sampler, of a hierarchy for rays, and of an image with `r128`.
const SHORT_DESCRIPTOR_DWORDS: u8 = 4;

/// The rules for an image op that hold in every phase.
pub fn check_operands(program: &Program, inst: InstId, op: isa::Op, image: Image) -> Verdict {
    let target = program.config.target;
    let texel = program.insts[inst].memory().texel;
    let (defs, srcs) = program.operands(inst);
    let sources = ImageSources::of(srcs).ok_or(
        "an image op reads an address, a descriptor, a sampler or `off`, and data or `off`",
    )?;
    require(
        !matches!(image.kind, ImageKind::Ray(RayNode::Pair | RayNode::Eight)),
        "ray instructions that overwrite their address are not supported",
    )?;
    require(texel.dmask <= 0xf, "`dmask` has four bits")?;
    check_address(sources.address, image, texel, target)?;

    let is_in_sgprs = |operand: Operand, dwords| operand.is_scalar() && operand.dwords() == dwords;
    let is_ray = matches!(image.kind, ImageKind::Ray(_));
    require(
        !is_ray || texel.dmask == 0 && texel.dim == isa::Dim::D1,
        "a ray instruction takes no `dmask` or `dim`",
    )?;
    let descriptor_dwords = if is_ray || texel.has(TexelFlags::R128) {
        SHORT_DESCRIPTOR_DWORDS
    } else {
        DESCRIPTOR_DWORDS
    };
    require(
        is_in_sgprs(sources.descriptor, descriptor_dwords),
        "the descriptor is not in SGPRs, or has the wrong size",
    )?;
    if image.has_sampler() {
        require(
            is_in_sgprs(sources.sampler, SHORT_DESCRIPTOR_DWORDS),
            "the sampler is not four SGPRs",
        )?;
    } else {
        require(sources.sampler.is_off(), "the op takes no sampler")?;
    }

    let is_in_vgprs = |operand: Operand, dwords| operand.is_vector() && operand.dwords() == dwords;
    let result_dwords = match image.kind {
        // A compare-and-swap defines all of its data, though it returns only into the first half.
        ImageKind::Atomic => image.data_dwords(texel),
        _ => texel_result_dwords(op, texel, target),
    };
    let has_right_results = match (image.kind, defs) {
        (ImageKind::Store, _) => defs.is_empty(),
        (ImageKind::Atomic, []) => true,
        (_, &[result]) => is_in_vgprs(result, result_dwords),
        _ => false,
    };
    require(
        has_right_results,
        "the result is not the VGPRs that the modifiers ask for",
    )?;
    let has_right_data = match image.kind {
        ImageKind::Store | ImageKind::Atomic => is_in_vgprs(sources.data, image.data_dwords(texel)),
        _ if texel.has(TexelFlags::TFE) => is_in_vgprs(sources.data, result_dwords),
        _ => sources.data.is_off(),
    };
    require(
        has_right_data,
        "the data is not the VGPRs that the modifiers ask for",
    )
}

/// An address may be cut only between the groups that the encoding has an operand for.
fn check_address(parts: &[Operand], image: Image, texel: TexelMods, target: Target) -> Verdict {
    let is_in_vgprs = |part: &Operand| {
        let last = part
            .reg()
            .map(|first| first.offset((part.dwords() - 1).into()));
        part.is_vector() && last.is_none_or(Reg::is_vgpr)
    };
    require(parts.iter().all(is_in_vgprs), "an address is in VGPRs")?;
    let dwords: usize = parts.iter().map(|part| usize::from(part.dwords())).sum();
    require(
        dwords == image.address_dwords(texel, target).into(),
        "the address has not the dwords that the op and `dim` ask for",
    )?;
    let mut groups = image.address_groups(texel, target).into_iter();
    for part in parts {
        let mut covered = 0;
        while covered < part.dwords() {
            covered += groups.next().expect("as many dwords as the parts have");
        }
        require(
            covered == part.dwords(),
            "the address is cut where the target needs adjacent registers",
        )?;
    }
    Ok(())
}

/// The rules for any memory op while the program has temps.
pub fn check_modifiers(program: &Program, inst: InstId, op: isa::Op) -> Verdict {
    let target = program.config.target;
    let info = op.info();
    let texel = program.insts[inst].memory().texel;
    if info.image.is_none() && info.typed.is_none() {
        return require(
            texel == TexelMods::default(),
            "only image and typed buffer ops take that modifier",
        );
    }
    require(
        op.texel_flags(target).contains(texel.flags),
        "the op lacks that modifier on the target",
    )?;
    let defs = program.defs(inst);
    let access = info.memory.map(|memory| memory.access);
    let returns_over_data = matches!(access, Some(Access::Atomic(_))) && !defs.is_empty();
    let keeps_zeros = texel.has(TexelFlags::TFE);
    require(
        program.insts[inst].flags.contains(InstFlags::TIED) || !(returns_over_data || keeps_zeros),
        "its result lies over its last source, so it must be `tied`",
    )?;
    let is_typed_load = info.typed.is_some() && access == Some(Access::Load);
    require(
        !is_typed_load
            || matches!(defs, [def] if def.dwords() == texel_result_dwords(op, texel, target)),
        "the result is not the VGPRs that the modifiers ask for",
    )
}
