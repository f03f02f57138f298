//! Seeded instructions with varied operands and modifiers, for every row of the table.

use fastrand::Rng;
use shc_isa::*;

/// Up to `count` instances of each op on the target, and as many VOPD pairs for each op that can be
/// in one.
pub fn every_row(config: Config, count: usize) -> Vec<(Item, Vec<u32>)> {
    let mut maker = Maker {
        rng: Rng::with_seed(config.target as u64 * 64 + u64::from(config.wave_size)),
        config,
    };
    let mut samples = Vec::new();
    let mut add = |op: Op, make: &mut dyn FnMut() -> Item| {
        let encoded = |item: Item| {
            let mut words = Vec::new();
            encode_item(&item, config, &mut words)
                .ok()
                .map(|()| (item, words))
        };
        let before = samples.len();
        samples.extend(
            std::iter::repeat_with(make)
                .take(400 * count)
                .filter_map(encoded)
                .take(count),
        );
        assert!(
            samples.len() > before,
            "no instance of {op} encodes on {config}"
        );
    };
    let halves: Vec<Op> = Op::ALL
        .iter()
        .copied()
        .filter(|op| op.info().vopd.is_some())
        .collect();
    for &op in Op::ALL.iter().filter(|op| op.exists_on(config.target)) {
        add(op, &mut || maker.inst(op).into());
    }
    for &op in halves
        .iter()
        .filter(|_| config.info().vopd && config.wave_size == 32)
    {
        add(op, &mut || {
            let pair = [maker.pick(&halves), op];
            Item::Dual(pair.map(|op| maker.with_operands(Inst::new(op, &[], &[]))))
        });
    }
    samples
}

struct Maker {
    rng: Rng,
    config: Config,
}

impl Maker {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    fn some_bits(&mut self, allowed: u8) -> u8 {
        if self.one_in(3) {
            self.rng.u8(..) & allowed
        } else {
            0
        }
    }

    fn inst(&mut self, op: Op) -> Inst {
        let mut inst = Inst::new(op, &[], &[]);
        match op.info().unit() {
            Unit::Salu if op.info().immediate == Immediate::None => {}
            Unit::Salu => inst.mods.imm = self.immediate(op),
            Unit::Export => inst.mods.imm = self.export().encode(),
            _ if op.info().format.is_graphics() => {
                self.vector_modifiers(&mut inst);
                inst.mods.imm = self
                    .interpolation()
                    .kept_by(op, self.config.target)
                    .encode();
            }
            Unit::Valu => self.vector_modifiers(&mut inst),
            _ => self.memory_modifiers(&mut inst),
        }
        self.with_operands(inst)
    }

    fn immediate(&mut self, op: Op) -> i32 {
        let (target, bits) = (
            self.config.target,
            self.rng.u16(..) >> self.pick(&[0, 0, 5, 10, 14]),
        );
        match op.info().immediate {
            Immediate::Signed | Immediate::Branch => (bits as i16).into(),
            Immediate::Waitcnt if self.rng.bool() => {
                fields::Waitcnt::decode(bits.into(), target).encode(target)
            }
            Immediate::Depctr if self.rng.bool() => {
                fields::Depctr::decode(bits.into()).encode(target)
            }
            _ => bits.into(),
        }
    }

    fn export(&mut self) -> Export {
        // The parameters would otherwise crowd out the rest.
        let targets = ExportTarget::all().take(self.pick(&[18, 64]));
        Export {
            target: self.pick(&targets.collect::<Vec<_>>()),
            compressed: self.rng.bool(),
            done: self.rng.bool(),
            valid_mask: self.rng.bool(),
            row: self.rng.bool(),
        }
    }

    fn interpolation(&mut self) -> Interpolation {
        Interpolation {
            channel: self.rng.u8(..4),
            attribute: self.rng.u8(..=Interpolation::LAST_ATTRIBUTE),
            high: self.rng.bool(),
            coefficient: self.pick(&Coefficient::ALL),
            wait_exp: self.rng.u8(..8),
            wait_vdst: self.rng.u8(..16),
            skips_vm_vsrc: self.rng.bool(),
        }
    }

    fn memory_modifiers(&mut self, inst: &mut Inst) {
        let (info, mods) = (inst.op.info(), &mut inst.mods);
        if !info.is(Flags::CACHE_CONTROL) && !self.one_in(4) {
            mods.imm = self.rng.i32(..) >> self.rng.u32(7..28);
            (mods.offen, mods.idxen) = (self.rng.bool(), self.one_in(4));
        }
        if info.format != Format::Buffer {
            (mods.offen, mods.idxen) = (false, false);
        }
        if info.image.is_some() {
            mods.imm = 0;
        }
        mods.texel = self.texel_modifiers(inst.op);
        mods.cache = Cache::from_bits_retain(self.rng.u8(..64) & self.pick(&[0, 3, 7, 31, 35]));
        if info
            .memory
            .is_some_and(|memory| matches!(memory.access, Access::Atomic(_)))
        {
            mods.cache -= Cache::GLC;
        }
    }

    fn texel_modifiers(&mut self, op: Op) -> TexelMods {
        let target = self.config.target;
        let mut texel = TexelMods {
            flags: TexelFlags::from_bits_retain(self.rng.u8(..)) & op.texel_flags(target),
            ..TexelMods::default()
        };
        if op.info().typed.is_some_and(|typed| typed.has_format) {
            texel.format = self.rng.u8(..128);
        }
        if op
            .info()
            .image
            .is_some_and(|image| image.counter() != Counter::Ray)
        {
            texel.dmask = self.rng.u8(..16);
            texel.dim = match target.generation() {
                Generation::Gfx9 => self.pick(&[Dim::D1, Dim::D1Array]),
                _ => self.pick(&Dim::ALL),
            };
        }
        texel
    }

    /// An address of the form that the decoder gives.
    fn image_address(&mut self, image: Image, mut texel: TexelMods) -> Operand {
        let target = self.config.target;
        if target.generation() == Generation::Gfx9 {
            texel.dim = Dim::D1;
        }
        let groups = if self.one_in(3) {
            vec![image.address_dwords(texel, target)]
        } else {
            image.address_groups(texel, target).to_vec()
        };
        let tuples = groups.into_iter().map(|dwords| {
            let first = self.rng.u32(..=256 - u32::from(dwords));
            Operand::reg(Reg::vgpr(first), dwords)
        });
        Operand::gathered(&tuples.flat_map(Operand::regs).collect::<Vec<_>>()).unwrap()
    }

    fn vector_modifiers(&mut self, inst: &mut Inst) {
        let (op, target) = (inst.op, self.config.target);
        let takes = op.modifiers(target);
        let mods = &mut inst.mods;
        if op.is(Flags::MFMA) {
            mods.imm = self.rng.i32(0..1024);
        }
        if matches!(op.info().format, Format::Vop | Format::Interp) && self.one_in(4) {
            inst.encoding = Encoding::Vop3;
        }
        if self.one_in(4) {
            return;
        }
        mods.neg = self.some_bits(op.neg_sources());
        mods.op_sel = self.some_bits(op.op_sel_operands(target));
        mods.clamp = takes.contains(Modifiers::CLAMP) && self.one_in(4);
        if takes.contains(Modifiers::ABS) {
            mods.abs = self.some_bits(op.neg_sources());
        } else if op.info().format == Format::Vop3p {
            mods.neg_hi = self.some_bits(op.neg_sources());
        }
        if op.info().format == Format::Vop3p {
            mods.op_sel_hi ^= self.some_bits(op.op_sel_operands(target));
        }
        if takes.contains(Modifiers::OMOD) && self.one_in(4) {
            mods.omod = self.pick(&[Omod::Mul2, Omod::Mul4, Omod::Div2]);
        }
        mods.variant = match self.rng.u32(..6) {
            0 if takes.contains(Modifiers::DPP) => Variant::Dpp16(self.dpp16()),
            1 if takes.contains(Modifiers::DPP) => Variant::Dpp8(Dpp8::new(
                std::array::from_fn(|_| self.rng.u8(..8)),
                self.rng.bool(),
            )),
            2 | 3 if takes.contains(Modifiers::SDWA) => Variant::Sdwa(self.sdwa(op)),
            _ => Variant::Plain,
        };
    }

    fn dpp16(&mut self) -> Dpp16 {
        use DppControl::*;
        let (n, lanes) = (self.rng.u8(..16), self.rng.u8(..));
        let counted = [
            QuadPerm(lanes),
            RowShl(n),
            RowShr(n),
            RowRor(n),
            RowShare(n),
            RowXmask(n),
        ];
        let fixed = [
            WaveShl,
            WaveRol,
            WaveShr,
            WaveRor,
            RowMirror,
            RowHalfMirror,
            RowBcast15,
            RowBcast31,
        ];
        Dpp16 {
            control: if self.rng.bool() {
                self.pick(&counted)
            } else {
                self.pick(&fixed)
            },
            row_mask: self.rng.u8(..16),
            bank_mask: self.rng.u8(..16),
            bound_ctrl: self.rng.bool(),
            fetch_inactive: self.one_in(3),
        }
    }

    fn sdwa(&mut self, op: Op) -> Sdwa {
        let (mut sdwa, sources) = (Sdwa::default(), op.info().srcs.len().min(2));
        if op.info().compare.is_none() {
            sdwa.dst_sel = self.pick(&Select::ALL);
            sdwa.dst_unused = self.pick(&[Unused::Pad, Unused::SignExtend, Unused::Preserve]);
        }
        sdwa.src_sel[..sources].fill_with(|| self.pick(&Select::ALL));
        sdwa.sext = self.some_bits(((1 << sources) - 1) & !op.neg_sources());
        sdwa
    }

    fn with_operands(&mut self, mut inst: Inst) -> Inst {
        let (info, config) = (inst.op.info(), self.config);
        let agprs = config.info().agprs > 0 && self.one_in(3);
        let may_be_absent = matches!(info.unit(), Unit::Smem | Unit::Vmem);
        for (index, src) in info.srcs.iter().enumerate().rev() {
            let dwords = inst.src_dwords(index, config);
            let is_off = info.unit() == Unit::Export && self.rng.bool();
            if dwords > 0 && !is_off && !(may_be_absent && index < 2 && self.one_in(3)) {
                inst.srcs[index] = self.operand(src, inst.src_type(index, config), dwords, agprs);
            }
            let inline = inst.srcs[index]
                .as_const()
                .is_some_and(|bits| inst.src_type(index, config).is_inline(bits));
            inst.forced_literals |=
                u8::from(inline && src.place != Place::Literal && self.one_in(8)) << index;
        }
        if let Some(image) = info.image {
            inst.srcs[0] = self.image_address(image, inst.mods.texel);
        }
        for (index, def) in info.defs.iter().enumerate() {
            let optional = info.writes.contains(Implicit::EXEC) || info.unit() == Unit::Vmem;
            if !(optional && self.rng.bool()) {
                inst.defs[index] = self.operand(def, def.ty, inst.def_dwords(index, config), agprs);
            }
        }
        if let (Some(data), Operand::Reg { reg, .. }) = (inst.srcs[3].as_reg(), &mut inst.defs[0]) {
            *reg = data;
        }
        inst
    }

    fn operand(&mut self, wanted: &OperandInfo, ty: Type, dwords: u8, agprs: bool) -> Operand {
        let kind = match wanted.place {
            Place::Any => self.pick(&[Place::Vgpr, Place::Vgpr, Place::Sgpr, Place::Literal]),
            Place::Scalar => self.pick(&[Place::Sgpr, Place::Literal]),
            Place::Accumulator if self.one_in(4) => Place::Literal,
            Place::Vector | Place::Accumulator if agprs => Place::Agpr,
            place => place,
        };
        let number = self.rng.u32(..256) >> self.rng.u32(..2);
        let reg = match kind {
            Place::Literal => return Operand::Const(self.constant(ty)),
            Place::Sgpr if wanted.ty == Type::Mask && self.rng.bool() => Reg::VCC,
            Place::Sgpr if self.one_in(4) => self.pick(&[
                Reg::VCC,
                Reg::VCC_HI,
                Reg::EXEC,
                Reg::EXEC_HI,
                Reg::M0,
                Reg::NULL,
                Reg::SCC,
                Reg::ttmp(4),
                Reg::FLAT_SCRATCH,
                Reg::SHARED_BASE,
            ]),
            Place::Sgpr => {
                Reg::sgpr((number % 106) & !(u32::from(dwords).next_power_of_two().min(4) - 1))
            }
            Place::Agpr => Reg::agpr(number),
            _ => Reg::vgpr(number),
        };
        Operand::reg(reg, dwords)
    }

    fn constant(&mut self, ty: Type) -> u64 {
        let mask = u64::MAX >> (64 - ty.bits());
        let float = self.pick(&[0.5, -1.0, 2.0, -4.0, 1.0 / std::f64::consts::TAU]);
        match (self.rng.u32(..3), ty) {
            (0, _) => self.rng.i64(-18..=66) as u64 & mask,
            (1, Type::F16 | Type::PackedF16) => half::f16::from_f64(float).to_bits().into(),
            (1, Type::PackedBf16) => ((float as f32).to_bits() >> 16).into(),
            (1, _) if ty.bits() == 32 => (float as f32).to_bits().into(),
            (1, _) => float.to_bits() & mask,
            (_, Type::F64) => self.rng.u64(..) << 32,
            (_, Type::I64) => i64::from(self.rng.i32(..)) as u64,
            _ => u64::from(self.rng.u32(..)) & mask,
        }
    }
}
