//! Lowers NIR to what instruction selection takes, in one sweep. The result is still NIR that the interpreter runs.
//!
//! Requires: valid NIR without calls.
//! Ensures, as [`check_lowered`] tests:
//! - Control flow. No register, `continue` or dead instruction, and no scope that nothing leaves. Where exactly one
//!   arm of an if never reaches the join, it is the then arm, and the else arm is empty.
//! - Arguments. `Info::args` is set, and system values are `load_*_arg_amd` and arithmetic. `load_workgroup_id` and
//!   `load_subgroup_id` stay only on a target that has them in trap registers.
//! - Buffers. A buffer operand is a descriptor. An access marked non-uniform sits in a loop that peels one descriptor
//!   at a time; in any other, the first lane's counts. Uniform buffers are reorderable storage buffers, push
//!   constants are arguments or `load_smem_amd`, and global ops have their `_amd` forms.
//! - Data. An access moves one 8- or 16-bit scalar or 1 to 4 dwords (a reorderable `load_ssbo` or a `load_smem_amd`
//!   also 8 or 16), naturally aligned up to 4 bytes, or in shared memory up to 16. Stores write every component. The
//!   target has every float atomic that is left. `Memory::base` holds only what the hardware may add.
//! - Arithmetic. Ops, phis and subgroup ops are scalar, but for packed pairs of halves; only `vec` and `mov` touch
//!   other vectors. The ops are those of [`alu::is_native`]. `frcp`, `frsq`, `fsqrt`, `fexp2` and `flog2` are the
//!   hardware's, which flush 32-bit denormals and give only half of a double's digits.
//! - Subgroups. Lane masks have the wave's width, and data crosses lanes 32 bits at a time. Reductions and scans are
//!   of floats, or of integers of 32 or 64 bits; a cluster is the wave (0) or a smaller power of two, and never 1.
//! - Matrices. A product has the target's layout and types, and its operands are dwords.

pub(crate) mod alu;
pub(crate) mod arguments;
mod atomics;
mod bindings;
mod contract;
mod division;
pub(crate) mod float;
mod matrix;
mod memory;
mod runs;
pub(crate) mod subgroup;
mod tables;

pub use contract::check_lowered;
pub use matrix::matrix_layout;

use crate::optimize::atomics::UniformAtomics;
use crate::optimize::pack::Packing;
use crate::optimize::place::Placer;
use crate::registers::Registers;
use crate::replay::{Liveness, Pass, Plain, Replay};
use crate::{Context, Options};
use arguments::Arguments;
use runs::Runs;
use shc_abi::{ADDRESS_HIGH, ArgKind, Binding, DESCRIPTOR_BYTES, descriptor_offset};
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};
use tables::Tables;

const DESCRIPTOR_DWORDS: u32 = DESCRIPTOR_BYTES / 4;

#[derive(Default)]
pub struct Buffers {
    arguments: Arguments,
    tables: Tables,
    runs: Runs,
    atomics: UniformAtomics,
    packing: Packing,
    placer: Placer,
    layout: Vec<Binding>,
    /// For each old `vulkan_resource_index`: its set, and the offset in the set.
    handles: HashMap<Value, (ArgKind, Value)>,
}

struct Lowering<'a> {
    config: Config,
    buffers: &'a mut Buffers,
    registers: &'a mut Registers,
}

pub fn lower(
    context: &mut Context,
    shader: &mut Shader,
    options: &Options,
) -> Result<(), Diagnostic> {
    let Context {
        replay,
        registers,
        lowering: buffers,
        ..
    } = context;
    replay.live.compute(&shader.main);
    bindings::size_arrays(shader, &replay.live, options.layout)?;
    registers.plan(shader, &replay.live, true)?;
    buffers.plan(shader, &replay.live, options)?;
    (replay.s.verbatim, replay.only_tidies) = (!options.optimize, false);
    replay.s.expansion = Some(alu::expand);
    replay.run(
        shader,
        &mut Lowering {
            config: options.config,
            buffers,
            registers,
        },
    )?;
    tidy(replay, shader)?;
    if !options.optimize {
        remove_dead(&mut shader.main, replay);
    } else if buffers
        .placer
        .run(&mut shader.main, &replay.live, &replay.s)
    {
        tidy(replay, shader)?;
        remove_dead(&mut shader.main, replay);
    }
    buffers.arguments.finish(shader)
}

impl Buffers {
    fn plan(
        &mut self,
        shader: &Shader,
        live: &Liveness,
        options: &Options,
    ) -> Result<(), Diagnostic> {
        self.arguments.plan(shader, live, options.config)?;
        self.handles.clear();
        self.layout.clear();
        self.layout
            .extend(options.layout.unwrap_or(&shader.info.bindings));
        self.tables.clear();
        if options.optimize {
            self.plan_tables(&shader.main, live);
            self.runs.merging.plan(&shader.main, live);
            self.packing.plan(&shader.main, live, &self.runs.merging);
            self.atomics.plan(shader, live);
        } else {
            self.runs.merging.clear();
            self.packing.clear();
            self.atomics.clear();
        }
        self.runs.restart();
        Ok(())
    }

    fn plan_tables(&mut self, function: &Function, live: &Liveness) {
        for dword in self.arguments.loaded_push_dwords() {
            self.tables.want(ArgKind::PushAddress, dword..dword + 1);
        }
        for value in function.values().filter(|&value| live.is_live(value)) {
            if let Attrs::Resource { set, binding } = function[value].attrs
                && let Some(element @ ..16) = function.constant(function.args(value)[0])
                && let Some(start) = descriptor_offset(&self.layout, set, binding)
            {
                let first = start / 4 + element as u32 * DESCRIPTOR_DWORDS;
                self.tables
                    .want(ArgKind::Set(set as u8), first..first + DESCRIPTOR_DWORDS);
            } else if let Some((table, dwords)) = self.arguments.table_read_by(function, value) {
                self.tables.want(table, dwords);
            }
        }
    }
}

/// Rarely, what lowering has folded leaves a construct or a phi with nothing to do.
pub fn tidy(replay: &mut Replay, shader: &mut Shader) -> Result<(), Diagnostic> {
    (replay.s.verbatim, replay.only_tidies) = (true, true);
    loop {
        replay.live.compute(&shader.main);
        if replay.is_tidy(&shader.main) {
            return Ok(());
        }
        replay.run(shader, &mut Plain)?;
    }
}

pub fn remove_dead(function: &mut Function, replay: &Replay) {
    for block in function.blocks.iter_mut() {
        let insts = &mut function.order[block.insts];
        let mut kept = 0;
        for index in 0..insts.len() {
            insts[kept] = insts[index];
            kept += usize::from(replay.live.is_live(insts[index]));
        }
        block.insts.len = kept as u32;
    }
}

impl Pass for Lowering<'_> {
    fn begin(&mut self, s: &mut Simplifier) {
        self.buffers
            .tables
            .load_resident(s, &mut self.buffers.arguments);
        self.buffers.arguments.preload(s);
    }

    fn rewrite(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        let Inst { op, ty, attrs, .. } = old[value];
        let config = self.config;
        if ty == Type::B16
            && let Some(half) = self.buffers.packing.rewrite(s, value, op, args)
        {
            return Ok(half);
        }
        if op.is_alu() {
            return Ok(alu::for_target(s, config.target, op, ty, args)
                .unwrap_or_else(|| s.inst(op, ty, args, attrs)));
        }
        if op.is(Properties::IN_REGISTERS) {
            let scratch = |s: &mut Simplifier, op, ty, args: &[Value], attrs| {
                memory::access(s, config, op, ty, args, attrs)
            };
            return Ok(self.registers.rewrite(s, old, value, args, scratch));
        }
        let Buffers {
            arguments, tables, ..
        } = self.buffers;
        Ok(match (op, attrs) {
            (Op::VulkanResourceIndex, Attrs::Resource { set, binding }) => {
                self.handle(s, value, set, binding, args[0])?
            }
            (_, Attrs::Product(product)) => matrix::lower(s, config, args, product)?,
            (Op::GetSsboSize, _) => {
                let descriptor = self.descriptor(s, old.args(value)[0], args[0])?;
                s.channel(descriptor, 2)
            }
            (Op::LoadPushConstant, Attrs::Memory(memory)) => {
                arguments.push_constant(s, tables, ty, args[0], memory)?
            }
            (Op::LoadSmemAmd, _)
                if let Some((table, dwords)) = arguments.table_read_by(old, value)
                    && tables.is_resident(table, dwords.clone()) =>
            {
                tables.read(s, arguments, table, dwords.start, ty.components)?
            }
            (_, Attrs::Memory(memory)) => {
                match op.info().operands.iter().position(|&slot| slot == BUFFER) {
                    Some(at) => self.buffer_access(s, old, value, args, at, memory)?,
                    None => self.access(s, value, (op, ty), args, memory),
                }
            }
            _ => match arguments.system_value(s, value, op)? {
                Some(lowered) => lowered,
                None => subgroup::lower(s, op, ty, args, attrs),
            },
        })
    }
}

/// Dwords from the part of the address space that 32-bit addresses name.
fn load_near(
    s: &mut Simplifier,
    address: Value,
    offset: Value,
    dwords: u8,
    alignment: u32,
) -> Value {
    let address = build!(s, (Pack64_2x32Split address ADDRESS_HIGH));
    s.inst(
        Op::LoadSmemAmd,
        Type::vector(32, dwords),
        &[address, offset],
        Attrs::Memory(Memory::aligned(alignment)),
    )
}

impl Lowering<'_> {
    fn handle(
        &mut self,
        s: &mut Simplifier,
        old: Value,
        set: u32,
        binding: u32,
        element: Value,
    ) -> Result<Value, Diagnostic> {
        let start = descriptor_offset(&self.buffers.layout, set, binding).ok_or_else(|| {
            Diagnostic::at(
                s.source as usize,
                format!("the layout has no binding {binding} in set {set}"),
            )
        })?;
        let address = self.buffers.arguments.load(s, ArgKind::Set(set as u8), 0)?;
        let offset = match s.as_constant(element) {
            Some(element) => {
                s.constant(32, element * u64::from(DESCRIPTOR_BYTES) + u64::from(start))
            }
            None => build!(s, (Iadd (Ishl element {DESCRIPTOR_BYTES.ilog2()}) start)),
        };
        self.buffers
            .handles
            .insert(old, (ArgKind::Set(set as u8), offset));
        Ok(build!(s, (Iadd address offset)))
    }

    fn descriptor(
        &mut self,
        s: &mut Simplifier,
        old: Value,
        buffer: Value,
    ) -> Result<Value, Diagnostic> {
        if s.ty(buffer).components == 4 {
            return Ok(buffer);
        }
        let Buffers {
            arguments,
            tables,
            handles,
            ..
        } = self.buffers;
        let (address, offset) = match handles.get(&old) {
            Some(&(set, offset)) if let Some(offset) = s.as_constant(offset) => {
                return tables.read(
                    s,
                    arguments,
                    set,
                    offset as u32 / 4,
                    DESCRIPTOR_DWORDS as u8,
                );
            }
            Some(&(set, offset)) => (arguments.load(s, set, 0)?, offset),
            None => (buffer, s.constant(32, 0)),
        };
        Ok(load_near(
            s,
            address,
            offset,
            DESCRIPTOR_DWORDS as u8,
            DESCRIPTOR_BYTES,
        ))
    }

    /// A buffer operand is a descriptor.
    fn access(
        &mut self,
        s: &mut Simplifier,
        old: Value,
        (op, ty): (Op, Type),
        args: &[Value],
        memory: Memory,
    ) -> Value {
        let config = self.config;
        let alone =
            |s: &mut Simplifier, args: &[Value]| memory::access(s, config, op, ty, args, memory);
        if op.is_atomic()
            && let Some(combining) = self.buffers.atomics.find(old)
        {
            return combining.emit(s, args, alone);
        }
        self.buffers
            .runs
            .access(s, config, old, (op, ty), args, memory)
            .unwrap_or_else(|| alone(s, args))
    }

    /// Operand `at` is the buffer.
    fn buffer_access(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        args: &[Value],
        at: usize,
        mut memory: Memory,
    ) -> Result<Value, Diagnostic> {
        let Inst { mut op, ty, .. } = old[value];
        if op == Op::LoadUbo {
            op = Op::LoadSsbo;
            memory.access |= Access::REORDERABLE | Access::READ_ONLY;
        }
        let (old_buffer, buffer) = (old.args(value)[at], args[at]);
        let mut args: arrayvec::ArrayVec<Value, 4> = args.iter().copied().collect();
        if self
            .buffers
            .handles
            .get(&old_buffer)
            .is_some_and(|&(_, offset)| s.as_constant(offset).is_some())
        {
            memory.access -= Access::NON_UNIFORM;
        }
        if !memory.access.contains(Access::NON_UNIFORM) {
            args[at] = self.descriptor(s, old_buffer, buffer)?;
            return Ok(self.access(s, value, (op, ty), &args, memory));
        }
        let peeling = s.begin_loop();
        let mut is_chosen = None;
        let chosen = s.vector_of(s.ty(buffer).components, |s, index| {
            let word = s.channel(buffer, index);
            let first = s.inst(Op::ReadFirstInvocation, Type::B32, &[word], Attrs::None);
            let same = build!(s, (Ieq word first));
            is_chosen = Some(is_chosen.map_or(same, |others: Value| build!(s, (Iand others same))));
            first
        });
        s.begin_if(is_chosen.expect("a buffer has a word"));
        // The access itself has no entry among the handles.
        args[at] = self.descriptor(s, value, chosen)?;
        let result = memory::access(s, self.config, op, ty, &args, memory);
        s.jump(Jump::Break(peeling));
        s.begin_else();
        s.end();
        s.end();
        Ok(result)
    }
}
