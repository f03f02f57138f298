//! Moves a shader from Vulkan's launch convention to HSA's, in which all that it is given lies in the kernarg segment.
//!
//! A load from a descriptor set becomes a descriptor that is put together from a buffer's address and size. The address
//! of a set becomes a constant: where it would start if all the sets lay end to end from 0.
//!
//! Requires: lowered NIR.
//! Ensures:  lowered NIR whose `Info::args` are in the order in which an HSA launch fills registers.

use crate::lower::arguments::{trusts_group_info, wave_index};
use crate::replay::{Pass, Replay};
use crate::{Context, Options};
use shc_abi::Kernargs;
use shc_abi::{ADDRESS_HIGH, Arg, ArgKind, DESCRIPTOR_BYTES, MAX_PUSH_BYTES, MAX_USER_SGPRS};
use shc_isa::{Config, ScratchSetup};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};

const MAX_BUFFERS: u32 = 1024;
/// The segment is loaded in aligned pieces of this many dwords, which never pass its end.
const PIECE_DWORDS: u32 = Kernargs::ALIGNMENT / 4;

impl Context {
    /// With `preload`, as many arguments as fit arrive in SGPRs.
    pub fn adopt_hsa(
        &mut self,
        shader: &mut Shader,
        options: &Options,
        preload: bool,
    ) -> Result<Kernargs, Diagnostic> {
        let (config, replay) = (options.config, &mut self.replay);
        if preload && !config.info().kernarg_preload {
            return Err(Diagnostic::new(format!(
                "{} cannot preload kernel arguments; gfx942 can",
                config.target
            )));
        }
        let old_args = shader.info.args.clone().unwrap_or_default();
        let layout = plan(shader, &old_args, options)?;
        let preloaded = if preload {
            (layout.explicit_bytes() / 4).min(MAX_USER_SGPRS - 2)
        } else {
            0
        };
        let args = registers(&old_args, config, preloaded);
        let mut pass = Adoption {
            config,
            old_args: &old_args,
            args: &args,
            layout: &layout,
            has_given_grid: old_args.iter().any(|arg| arg.kind == ArgKind::Grid),
            segment: Value(0),
            pieces: HashMap::default(),
        };
        (replay.s.verbatim, replay.only_tidies) = (true, true);
        sweep(replay, shader, &mut pass)?;
        shader.info.args = Some(args);
        Ok(layout)
    }
}

fn sweep(replay: &mut Replay, shader: &mut Shader, pass: &mut Adoption) -> Result<(), Diagnostic> {
    replay.live.compute(&shader.main);
    replay.run(shader, pass)?;
    crate::lower::tidy(replay, shader)?;
    crate::lower::remove_dead(&mut shader.main, replay);
    Ok(())
}

/// What a `load_smem_amd` from a 32-bit address reads.
struct TableRead {
    /// `PushAddress`, or the set. It is absent if the descriptor may be from any set.
    table: Option<ArgKind>,
    /// In that table, if it is constant.
    offset: Option<u32>,
}

fn kind_of(function: &Function, args: &[Arg], value: Value) -> Option<ArgKind> {
    if let Attrs::Arg { index, .. } = function[value].attrs {
        Some(args[index as usize].kind)
    } else {
        None
    }
}

/// The table that a 64-bit address lies in, and how far in.
fn table_address(function: &Function, args: &[Arg], address: Value) -> Option<TableRead> {
    let (Op::Pack64_2x32Split, &[low, high]) = (function[address].op, function.args(address))
    else {
        return None;
    };
    function
        .constant(high)
        .filter(|&high| high == ADDRESS_HIGH.into())?;
    let (root, offset) = match (function[low].op, function.args(low)) {
        (Op::Iadd, &[a, b]) if kind_of(function, args, a).is_some_and(is_table) => {
            (a, function.constant(b))
        }
        (Op::Iadd, &[a, b]) => (b, function.constant(a)),
        _ => (low, Some(0)),
    };
    let table = kind_of(function, args, root).filter(|&kind| is_table(kind));
    Some(TableRead {
        table,
        offset: offset
            .filter(|_| table.is_some())
            .map(|offset| offset as u32),
    })
}

fn is_table(kind: ArgKind) -> bool {
    matches!(kind, ArgKind::PushAddress | ArgKind::Set(_))
}

fn table_read(function: &Function, args: &[Arg], load: Value) -> Option<TableRead> {
    let Inst {
        op: Op::LoadSmemAmd,
        attrs: Attrs::Memory(memory),
        ..
    } = function[load]
    else {
        return None;
    };
    let &[address, offset] = function.args(load) else {
        return None;
    };
    let start = table_address(function, args, address)?;
    let sum = |(a, b): (u32, u64)| a.wrapping_add(b as u32).wrapping_add_signed(memory.base);
    Some(TableRead {
        offset: start.offset.zip(function.constant(offset)).map(sum),
        ..start
    })
}

fn plan(shader: &Shader, args: &[Arg], options: &Options) -> Result<Kernargs, Diagnostic> {
    let (function, chip, mut layout) = (&shader.main, options.config.info(), Kernargs::default());
    layout.bindings = options.layout.unwrap_or(&shader.info.bindings).to_vec();
    layout.bindings.sort_unstable();
    if layout.buffers() > MAX_BUFFERS {
        return Err(Diagnostic::new(format!(
            "a kernel can have at most {MAX_BUFFERS} buffers as arguments"
        )));
    }
    let (mut push_end, mut has_grid) = (shader.info.push_size, false);
    for value in function.values() {
        let refuse = |cause: String| Err(Diagnostic::at(function[value].source as usize, cause));
        let unlisted = |set| {
            refuse(format!(
                "a `bindings:` line must list what the shader reads of set {set}"
            ))
        };
        let set_bytes = |set: u8| {
            let [start, end] = [0, 1].map(|next| layout.buffers_before(u32::from(set) + next));
            (end - start) * DESCRIPTOR_BYTES
        };
        match kind_of(function, args, value) {
            None | Some(ArgKind::PushAddress | ArgKind::Group(_) | ArgKind::GroupInfo) => {}
            Some(ArgKind::Set(set)) if set_bytes(set) == 0 => return unlisted(set),
            Some(ArgKind::Set(_)) => {}
            Some(ArgKind::Push(byte)) => push_end = push_end.max(u32::from(byte) + 4),
            Some(ArgKind::Grid | ArgKind::GridAddress) => has_grid = true,
            Some(ArgKind::Local(_)) if !chip.packed_local_ids => {}
            Some(ArgKind::LocalPacked) if chip.packed_local_ids => {}
            Some(ArgKind::KernargAddress) => {
                return refuse(
                    "this dump no longer says what its kernel arguments are; use one from before `lower`".into(),
                );
            }
            Some(ArgKind::Unnamed | ArgKind::Unknown) => {
                return refuse("an `args:` line must say what this is".into());
            }
            Some(kind) => {
                return refuse(format!(
                    "an HSA launch on {} does not give `{kind}`",
                    chip.name
                ));
            }
        }
        if let Some(TableRead { table, offset }) = table_read(function, args, value) {
            let end =
                offset.map(|offset| offset.saturating_add(function[value].ty.total_bits() / 8));
            match (table, end) {
                (Some(ArgKind::PushAddress), Some(end)) => push_end = push_end.max(end),
                (Some(ArgKind::PushAddress), None) if shader.info.push_size == 0 => {
                    push_end = MAX_PUSH_BYTES
                }
                (Some(ArgKind::Set(set)), Some(end)) if end > set_bytes(set) => {
                    return unlisted(set);
                }
                _ => {}
            }
        } else if function
            .args(value)
            .iter()
            .any(|&it| table_address(function, args, it).is_some_and(|it| it.table.is_some()))
        {
            return refuse(
                "under HSA, only `load_smem_amd` can read a descriptor set or the push constants"
                    .into(),
            );
        }
    }
    (layout.push_bytes, layout.has_grid) =
        (push_end.min(MAX_PUSH_BYTES).next_multiple_of(4), has_grid);
    Ok(layout)
}

fn registers(old: &[Arg], config: Config, preloaded: u32) -> Vec<Arg> {
    let sets_up_scratch = config.info().scratch_setup != ScratchSetup::Preset;
    let mut user = vec![ArgKind::KernargAddress];
    user.extend(sets_up_scratch.then_some(ArgKind::FlatScratchInit));
    user.extend((0..preloaded).map(|dword| ArgKind::Kernarg(4 * dword as u16)));

    // In wave32, gfx1100 sets up a wave's SGPRs wrongly unless there are at least 16 to set up.
    let must_fill = config.info().sgpr_init_bug && config.wave_size == 32;
    let mut system = vec![
        ArgKind::Group(0),
        ArgKind::Group(1),
        ArgKind::Group(2),
        ArgKind::GroupInfo,
    ];
    system.retain(|&kind| {
        old.iter().any(|arg| arg.kind == kind) || (must_fill && kind == ArgKind::Group(0))
    });
    let makes_group_info = !trusts_group_info(config) && system.contains(&ArgKind::GroupInfo);
    system.retain(|&kind| kind != ArgKind::GroupInfo || !makes_group_info);
    system.extend(sets_up_scratch.then_some(ArgKind::ScratchOffset));

    let mut args: Vec<Arg> = Vec::new();
    for kind in user {
        args.push(Arg::new(kind, args.last().map_or(0, |last| last.end())));
    }
    let first = if must_fill {
        (MAX_USER_SGPRS as usize - system.len()) as u8
    } else {
        args[args.len() - 1].end()
    };
    args.extend(
        system
            .into_iter()
            .zip(first..)
            .map(|(kind, register)| Arg::new(kind, register)),
    );
    let local_ids: &[Arg] = match config.info().packed_local_ids {
        true => &[Arg::new(ArgKind::LocalPacked, 0)],
        false => &[0, 1, 2].map(|axis| Arg::new(ArgKind::Local(axis), axis)),
    };
    args.extend(
        local_ids
            .iter()
            .filter(|id| makes_group_info || old.iter().any(|arg| arg.kind == id.kind)),
    );
    args
}

struct Adoption<'a> {
    config: Config,
    old_args: &'a [Arg],
    args: &'a [Arg],
    layout: &'a Kernargs,
    has_given_grid: bool,
    /// The address of the segment.
    segment: Value,
    /// By the block that loaded each, and its number.
    pieces: HashMap<(BlockId, u32), Value>,
}

impl Pass for Adoption<'_> {
    /// What was in registers is loaded here, once. Those of the loads that nothing uses are dropped afterwards.
    fn begin(&mut self, s: &mut Simplifier) {
        let address = self
            .argument(s, ArgKind::KernargAddress, 0)
            .expect("every kernel has it");
        self.segment = build!(s, (Pack64_2x32 address));
        for arg in self.old_args {
            if let ArgKind::Push(byte) = arg.kind {
                self.dword(s, self.layout.push_offset() + u32::from(byte));
            }
        }
        if self.has_given_grid && self.layout.has_grid {
            self.dwords(s, self.layout.grid_offset(), 3);
        }
    }

    fn rewrite(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        let (Inst { op, ty, attrs, .. }, layout) = (old[value], self.layout);
        Ok(match attrs {
            Attrs::Arg { index, upper_bound } => match self.old_args[index as usize].kind {
                ArgKind::Set(set) => s.constant(32, self.set_start(set).into()),
                ArgKind::PushAddress => s.constant(32, 0),
                ArgKind::Push(byte) => self.dword(s, layout.push_offset() + u32::from(byte)),
                ArgKind::Grid => self.dwords(s, layout.grid_offset(), ty.components),
                ArgKind::GridAddress => {
                    let (segment, offset) =
                        (self.segment, s.constant(64, layout.grid_offset().into()));
                    let address = build!(s, (Iadd segment offset));
                    let halves = [Op::Unpack64_2x32SplitX, Op::Unpack64_2x32SplitY]
                        .map(|op| s.alu(op, &[address]));
                    s.vector(&halves[..ty.components.into()])
                }
                ArgKind::GroupInfo if !trusts_group_info(self.config) => self.group_info(s),
                kind => self.argument(s, kind, upper_bound).expect("ids are kept"),
            },
            Attrs::Memory(memory) if let Some(read) = table_read(old, self.old_args, value) => {
                match (read.table, read.offset) {
                    (Some(ArgKind::Set(set)), Some(offset)) => {
                        self.descriptor_dwords(s, self.set_start(set) + offset, ty.components)
                    }
                    (_, Some(offset)) => self.dwords(
                        s,
                        layout.push_offset() + offset.min(MAX_PUSH_BYTES),
                        ty.components,
                    ),
                    (table, None) => {
                        let [low, _] = s
                            .operands(Op::Pack64_2x32Split, args[0])
                            .expect("the copy is verbatim");
                        let offset = sum(s, [low, args[1]], memory.base as u32);
                        if table == Some(ArgKind::PushAddress) {
                            self.load(s, offset, layout.push_offset(), ty.components)
                        } else {
                            self.indexed_descriptor(s, offset, ty.components, memory)
                        }
                    }
                }
            }
            _ => s.inst(op, ty, args, attrs),
        })
    }
}

/// The sweep is verbatim, so zeros must be left out here.
fn sum<const N: usize>(s: &mut Simplifier, terms: [Value; N], constant: u32) -> Value {
    let constant = terms
        .iter()
        .filter_map(|&term| s.as_constant(term))
        .fold(constant, |sum, it| sum.wrapping_add(it as u32));
    let start = (constant != 0).then(|| s.constant(32, constant.into()));
    let total = terms.into_iter().fold(start, |total, term| match total {
        _ if s.as_constant(term).is_some() => total,
        Some(total) => Some(build!(s, (Iadd term total))),
        None => Some(term),
    });
    total.unwrap_or_else(|| s.constant(32, 0))
}

impl Adoption<'_> {
    fn set_start(&self, set: u8) -> u32 {
        self.layout.buffers_before(set.into()) * DESCRIPTOR_BYTES
    }

    fn argument(&self, s: &mut Simplifier, kind: ArgKind, upper_bound: u32) -> Option<Value> {
        let index = self.args.iter().position(|arg| arg.kind == kind)?;
        let Arg {
            in_vgprs, dwords, ..
        } = self.args[index];
        let op = if in_vgprs {
            Op::LoadVectorArgAmd
        } else {
            Op::LoadScalarArgAmd
        };
        Some(s.inst(
            op,
            Type::vector(32, dwords),
            &[],
            Attrs::Arg {
                index: index as u32,
                upper_bound,
            },
        ))
    }

    /// What Vulkan's launch would give. HSA's does not promise to leave the wave's index in bits 11:6.
    fn group_info(&self, s: &mut Simplifier) -> Value {
        let ids = [0u8, 1, 2].map(|axis| match self.argument(s, ArgKind::LocalPacked, 0) {
            Some(packed) => build!(s, (Ubfe packed {10 * axis} 10)),
            None => self
                .argument(s, ArgKind::Local(axis), 0)
                .expect("all the local ids are there"),
        });
        let index = wave_index(s, ids, self.config);
        let waves = self.config.waves_per_workgroup(s.info().invocations());
        build!(s, (Ior (Ior (Ishl index 20) (Ishl index 6)) waves))
    }

    fn load(&self, s: &mut Simplifier, offset: Value, start: u32, dwords: u8) -> Value {
        let operands = [self.segment, sum(s, [offset], start)];
        s.inst(
            Op::LoadSmemAmd,
            Type::vector(32, dwords),
            &operands,
            Attrs::Memory(Memory::aligned(4)),
        )
    }

    fn dword(&mut self, s: &mut Simplifier, offset: u32) -> Value {
        if let Some(preloaded) = self.argument(s, ArgKind::Kernarg(offset as u16 & !3), 0) {
            return preloaded;
        }
        let (number, block) = (offset / Kernargs::ALIGNMENT, s.current_block());
        let known = [BlockId(0), block]
            .into_iter()
            .find_map(|block| self.pieces.get(&(block, number)).copied());
        let piece = known.unwrap_or_else(|| {
            let zero = s.constant(32, 0);
            self.load(s, zero, number * Kernargs::ALIGNMENT, PIECE_DWORDS as u8)
        });
        self.pieces.insert((block, number), piece);
        s.channel(piece, (offset / 4 % PIECE_DWORDS) as u8)
    }

    fn dwords(&mut self, s: &mut Simplifier, offset: u32, count: u8) -> Value {
        s.vector_of(count, |s, index| {
            self.dword(s, offset + 4 * u32::from(index))
        })
    }

    fn descriptor_dwords(&mut self, s: &mut Simplifier, offset: u32, count: u8) -> Value {
        s.vector_of(count, |s, index| {
            let offset = offset + 4 * u32::from(index);
            let buffer = offset / DESCRIPTOR_BYTES;
            match offset / 4 % 4 {
                0 => self.dword(s, self.layout.address_offset(buffer)),
                1 => {
                    let high = self.dword(s, self.layout.address_offset(buffer) + 4);
                    build!(s, (Iand high 0xffff))
                }
                2 => self.dword(s, self.layout.size_offset(buffer)),
                _ => s.constant(32, self.config.info().buffer_word3.into()),
            }
        })
    }

    /// The descriptor that holds the byte at `offset`.
    fn descriptor_at(&self, s: &mut Simplifier, offset: Value) -> [Value; 4] {
        let buffer = build!(s, (Ushr offset {DESCRIPTOR_BYTES.ilog2()}));
        let (of_address, of_size) = (build!(s, (Ishl buffer 3)), build!(s, (Ishl buffer 2)));
        let address = self.load(s, of_address, self.layout.address_offset(0), 2);
        let (low, high) = (s.channel(address, 0), s.channel(address, 1));
        let size = self.load(s, of_size, self.layout.size_offset(0), 1);
        [
            low,
            build!(s, (Iand high 0xffff)),
            size,
            s.constant(32, self.config.info().buffer_word3.into()),
        ]
    }

    fn indexed_descriptor(
        &self,
        s: &mut Simplifier,
        offset: Value,
        count: u8,
        memory: Memory,
    ) -> Value {
        if count == 4 && memory.alignment() >= DESCRIPTOR_BYTES {
            let words = self.descriptor_at(s, offset);
            return s.vector(&words);
        }
        s.vector_of(count, |s, index| {
            let offset = sum(s, [offset], 4 * u32::from(index));
            let [a, b, c, d] = self.descriptor_at(s, offset);
            let is_even = build!(s, (Ieq (Iand offset 4) 0));
            build!(s, (Bcsel (Ieq (Iand offset 8) 0) (Bcsel is_even a b) (Bcsel is_even c d)))
        })
    }
}
