//! Image instructions: MIMG, and gfx12's VIMAGE and VSAMPLE.

use super::words::{Field, Reader, Writer};
use super::{Checked, Slot, UNKNOWN, find_op, require};
use crate::{
    Access, Atomic, Cache, Dim, Format, Generation, Image, ImageForm, ImageKind, Inst, Operand,
    Reg, Target, TexelFlags, TexelMods, VgprList,
};
use arrayvec::ArrayVec;

const NO: Field = Field::ABSENT;

const fn bit(at: u8) -> Field {
    Field::bit(at)
}

struct Layout {
    /// The top six bits of the first word.
    pattern: u32,
    /// The length with an address that is not scattered.
    words: usize,
    opcode: Field,
    /// Bit 7 of the opcode.
    opcode_high: Field,
    dmask: Field,
    dim: Field,
    /// gfx9's `da`.
    layered: Field,
    /// One for each bit of `TexelFlags`.
    flags: [Field; 6],
    /// One for each bit of `Cache`.
    cache: [Field; 5],
    data: Field,
    /// Without the low two bits of the register's number, as is the sampler.
    descriptor: Field,
    sampler: Field,
    /// How many more words a scattered address takes.
    extra_words: Field,
    /// The first bit of the byte of each operand of the address.
    addresses: &'static [u8],
}

const GFX9: Layout = Layout {
    pattern: 0x3c,
    words: 2,
    opcode: Field(18, 7),
    opcode_high: bit(0),
    dmask: Field(8, 4),
    dim: NO,
    layered: bit(14),
    flags: [bit(12), NO, bit(15), bit(16), bit(17), bit(63)],
    cache: [bit(13), bit(25), NO, NO, NO],
    data: Field(40, 8),
    descriptor: Field(48, 5),
    sampler: Field(53, 5),
    extra_words: NO,
    addresses: &[32],
};
const GFX10: Layout = Layout {
    dim: Field(3, 3),
    layered: NO,
    flags: [bit(12), bit(15), bit(62), bit(16), bit(17), bit(63)],
    cache: [bit(13), bit(25), bit(7), NO, NO],
    extra_words: Field(1, 2),
    addresses: &[32, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152],
    ..GFX9
};
const GFX11: Layout = Layout {
    opcode: Field(18, 8),
    opcode_high: NO,
    dim: Field(2, 3),
    flags: [bit(7), bit(15), bit(16), bit(53), bit(54), bit(17)],
    cache: [bit(14), bit(12), bit(13), NO, NO],
    sampler: Field(58, 5),
    extra_words: bit(0),
    addresses: &[32, 64, 72, 80, 88],
    ..GFX10
};
const VIMAGE: Layout = Layout {
    pattern: 0x34,
    words: 3,
    opcode: Field(14, 8),
    dmask: Field(22, 4),
    dim: Field(0, 3),
    flags: [NO, bit(4), bit(6), bit(55), NO, bit(5)],
    cache: [bit(52), bit(53), bit(54), bit(50), bit(51)],
    data: Field(32, 8),
    descriptor: Field(43, 5),
    sampler: NO,
    extra_words: NO,
    addresses: &[64, 72, 80, 88, 56],
    ..GFX11
};
const VSAMPLE: Layout = Layout {
    pattern: 0x39,
    flags: [bit(13), bit(4), bit(6), bit(3), bit(40), bit(5)],
    sampler: Field(57, 5),
    addresses: &[64, 72, 80, 88],
    ..VIMAGE
};

fn layout(target: Target, is_vsample: bool) -> &'static Layout {
    match target.generation() {
        Generation::Gfx9 => &GFX9,
        Generation::Gfx10 => &GFX10,
        Generation::Gfx11 => &GFX11,
        Generation::Gfx12 if is_vsample => &VSAMPLE,
        Generation::Gfx12 => &VIMAGE,
    }
}

/// The most registers that gfx9's assembly names as an address.
const LONGEST_ADDRESS: u8 = 16;

/// The length that the address must have. gfx9 does not encode the image's shape, so there any
/// length passes.
pub fn wanted_address_dwords(inst: &Inst, image: Image, target: Target) -> u8 {
    match target.generation() {
        Generation::Gfx9 => inst.srcs[0].dwords().clamp(1, LONGEST_ADDRESS),
        _ => image.address_dwords(inst.mods.texel, target),
    }
}

/// The modifiers fit the op.
pub fn check_modifiers(inst: &Inst, image: Image) -> Checked {
    let texel = inst.mods.texel;
    require(texel.dmask < 16, "dmask has four bits")?;
    require(
        !image.gathers() || texel.dmask.is_power_of_two(),
        "dmask must pick one channel",
    )?;
    let has_level = image.form.contains(ImageForm::LOD) && image.kind != ImageKind::Size;
    require(
        !texel.dim.is_multisampled() || !(image.has_sampler() || has_level),
        "a multisampled image has no levels and takes no sampler",
    )?;
    match (image.kind, inst.op.info().memory.map(|it| it.access)) {
        (ImageKind::Ray(_), _) => require(
            texel.dmask == 0 && texel.dim == Dim::D1 && inst.mods.cache.is_empty(),
            "a ray instruction takes no modifier but a16",
        ),
        (ImageKind::LoadFourSamples | ImageKind::LoadSamples, _) => {
            require(texel.dim.is_multisampled(), "dim must be multisampled")
        }
        (_, Some(Access::Atomic(Atomic::CompareSwap | Atomic::FloatCompareSwap))) => {
            require(matches!(texel.dmask, 3 | 15), "dmask must be 0x3 or 0xf")
        }
        (ImageKind::Atomic, _) => require(matches!(texel.dmask, 1 | 3), "dmask must be 0x1 or 0x3"),
        _ => Ok(()),
    }
}

pub fn write(inst: &Inst, image: Image, opcode: u32, out: &mut Writer) -> Checked {
    let target = out.config.target;
    let layout = layout(target, image.is_vsample(target));
    let mut texel = inst.mods.texel;
    if let ImageKind::Ray(_) = image.kind {
        // The syntax leaves out what every ray instruction has.
        texel.dmask = 0xf;
        texel.flags |= TexelFlags::UNORM | TexelFlags::R128;
    }
    out.start(layout.pattern << 26, layout.words);
    out.put(layout.opcode, opcode);
    out.put(layout.opcode_high, opcode >> 7);
    out.put(layout.dmask, texel.dmask);
    out.put(layout.dim, texel.dim as u8);
    out.put(layout.layered, texel.dim.is_layered());
    out.put_bits(&layout.flags, texel.flags.bits());

    let cache = inst.cache_bits().bits();
    require(
        cache & !Field::present(&layout.cache) == 0,
        "it has no such cache control",
    )?;
    out.put_bits(&layout.cache, cache);

    let [address, descriptor, sampler, data] = inst.srcs;
    let result = inst.defs[0];
    require(
        data.is_none() || result.is_none() || result.as_reg() == data.as_reg(),
        "an image atomic's result must start at its data",
    )?;
    out.put(layout.data, out.register(data) | out.register(result));
    for index in [1, 2] {
        super::memory::require_base(inst, index)?;
    }
    out.put(layout.descriptor, out.register(descriptor) >> 2);
    out.put(layout.sampler, out.register(sampler) >> 2);

    let starts = address_starts(address, image, texel, target)?;
    for (&at, start) in layout.addresses.iter().zip(&starts) {
        out.put(Field(at, 8), start.number());
    }
    if layout.extra_words.1 > 0 {
        let extra_words = (starts.len() - 1).div_ceil(4);
        out.put(layout.extra_words, extra_words as u32);
        out.start(0, layout.words + extra_words);
    }
    Ok(())
}

type Registers = ArrayVec<Reg, { VgprList::CAPACITY }>;

/// The first register of each operand that the encoding makes of the address.
fn address_starts(
    address: Operand,
    image: Image,
    texel: TexelMods,
    target: Target,
) -> Checked<Registers> {
    match (address, target.generation()) {
        (Operand::List(_), Generation::Gfx9) => {
            return Err(Slot::Src(0).fault("must be adjacent registers on this target"));
        }
        (Operand::Reg { reg, .. }, family) if family < Generation::Gfx12 => {
            return Ok([reg].into_iter().collect());
        }
        _ => {}
    }
    let mut starts = Registers::new();
    let mut dwords = address.regs();
    for size in image.encoded_groups(texel, target) {
        let group: Registers = dwords.by_ref().take(size.into()).collect();
        if !matches!(Operand::gathered(&group), Some(Operand::Reg { .. })) {
            return Err(Slot::Src(0).fault("has more separate parts than the encoding holds"));
        }
        starts.push(group[0]);
    }
    Ok(starts)
}

pub fn read(input: &mut Reader) -> Checked<Inst> {
    let target = input.config.target;
    let is_vsample = input.get(Field(26, 6)) == VSAMPLE.pattern;
    let layout = layout(target, is_vsample);
    let opcode = input.get(layout.opcode) | input.get(layout.opcode_high) << 7;
    let op = find_op(target, Format::Image, opcode)?;
    let image = op.info().image;
    let image = image.filter(|image| image.is_vsample(target) == is_vsample);
    let image = image.ok_or(UNKNOWN)?;
    let extra_words = input.get(layout.extra_words) as usize;
    input.count = layout.words + extra_words;

    let mut inst = Inst::new(op, &[], &[]);
    let flags = TexelFlags::from_bits_retain(input.bits(&layout.flags));
    if let ImageKind::Ray(_) = image.kind {
        inst.mods.texel.flags = flags & TexelFlags::A16;
    } else {
        inst.mods.cache = Cache::from_bits_retain(input.bits(&layout.cache));
        inst.mods.texel = TexelMods {
            dmask: input.byte(layout.dmask),
            dim: if input.flag(layout.layered) {
                Dim::D1Array
            } else {
                Dim::ALL[input.get(layout.dim) as usize]
            },
            flags,
            format: 0,
        };
    }

    let mut has_result = !op.info().defs.is_empty();
    if op.is_vector_atomic() {
        has_result = inst.mods.cache.contains(Cache::GLC);
        inst.mods.cache -= Cache::GLC;
    }
    if has_result {
        input.def(&mut inst, 0, input.get(layout.data))?;
    }
    if let Some(data) = op.info().srcs.get(3) {
        let dwords = inst.dwords(data, false, input.config);
        inst.srcs[3] = Operand::reg(Reg::vgpr(input.get(layout.data)), dwords);
    }
    input.source(&mut inst, 1, input.get(layout.descriptor) << 2)?;
    if image.has_sampler() {
        input.source(&mut inst, 2, input.get(layout.sampler) << 2)?;
    }
    inst.srcs[0] = read_address(image, inst.mods.texel, layout, extra_words, input)?;
    Ok(inst)
}

fn read_address(
    image: Image,
    mut texel: TexelMods,
    layout: &Layout,
    extra_words: usize,
    input: &Reader,
) -> Checked<Operand> {
    let target = input.config.target;
    let start = |at: u8| Reg::vgpr(input.get(Field(at, 8)));
    let is_gfx12 = target.generation() >= Generation::Gfx12;
    if target.generation() == Generation::Gfx9 {
        texel.dim = Dim::D1;
    }
    if !is_gfx12 && extra_words == 0 {
        let dwords = image.address_dwords(texel, target);
        return Ok(Operand::reg(start(layout.addresses[0]), dwords));
    }
    let groups = image.encoded_groups(texel, target);
    require(
        is_gfx12 || groups.len() <= 1 + 4 * extra_words,
        "it has too few words for its address",
    )?;
    let mut regs = Registers::new();
    for (&at, size) in layout.addresses.iter().zip(groups) {
        regs.extend((0..size).map(|dword| start(at).offset(dword.into())));
    }
    // Before gfx12 adjacent registers can be scattered too, which is another encoding.
    let address = if is_gfx12 || regs.len() == 1 {
        Operand::gathered(&regs)
    } else {
        VgprList::new(&regs).map(Operand::List)
    };
    address.ok_or(Slot::Src(0).fault("names a register that the target does not have"))
}
