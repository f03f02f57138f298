//! NIR that a driver has lowered already: it reads RADV's arguments by index, and loads descriptors
//! and push constants from the addresses in them.
//!
//! For Vulkan that stays as it is, and its loads only join the windows. For HSA each argument is
//! mapped to what holds its value there, and each load of a table to the kernarg segment:
//!
//! ```text
//! %a = @load_scalar_arg_amd   // set1          the first handle of set 1, a constant
//! %d = @load_smem_amd (%a:0xffff8000, 16)      a descriptor built for the set's second buffer
//! ```

use super::Launch;
use super::descriptors::DESCRIPTOR_DWORDS;
use super::kernargs::{add, unlisted};
use super::push_constants::dwords_of;
use super::system_values::{ORDERED_APPEND_SHIFT, WAVE_INDEX_SHIFT};
use super::tables::Table;
use crate::lower::legalize::memory::{self, MemoryOp};
use shc_abi::{ADDRESS_HIGH, Arg, ArgKind, DESCRIPTOR_BYTES, Grid, MAX_PUSH_BYTES};
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use std::ops::Range;

const ONLY_SCALAR_LOADS: &str =
    "under HSA, only `load_smem_amd` can read a descriptor set or the push constants";

/// The scalar that a `mov` only passes on, or else the value itself.
fn source_of(function: &Function, mut value: Value) -> Value {
    while let (Attrs::Swizzle(swizzle), &[whole]) = (function[value].attrs, function.args(value)) {
        value = match function[whole].op {
            _ if function[value].ty.components > 1 => break,
            Op::Vec => function.args(whole)[usize::from(swizzle.get(0))],
            _ if function[whole].ty.components == 1 => whole,
            _ => break,
        };
    }
    value
}

/// What a value holds, if it is one of the `given` arguments.
pub fn argument_kind(function: &Function, given: &[Arg], value: Value) -> Option<ArgKind> {
    let Attrs::Arg { index, .. } = function[value].attrs else {
        return None;
    };
    Some(
        given
            .get(index as usize)
            .map_or(ArgKind::Unknown, |arg| arg.kind),
    )
}

/// The low half of an address that RADV would pass as 32 bits.
fn low_half(function: &Function, address: Value) -> Option<Value> {
    let halves = match (function[address].op, function.args(address)) {
        (Op::Pack64_2x32Split, halves) => halves,
        (Op::Pack64_2x32, &[pair]) if function[pair].op == Op::Vec => function.args(pair),
        _ => return None,
    };
    let high = function.constant(source_of(function, halves[1]))?;
    (high == ADDRESS_HIGH.into()).then(|| source_of(function, halves[0]))
}

/// A 32-bit address as the argument that points to a table, and what is added to that.
struct TableAddress {
    table: Table,
    addend: Option<Value>,
}

impl TableAddress {
    fn of(function: &Function, given: &[Arg], low: Value) -> Option<Self> {
        let start_at = |start, addend| {
            let table = match argument_kind(function, given, source_of(function, start))? {
                ArgKind::PushAddress => Table::PushConstants,
                ArgKind::Set(set) => Table::Set(set),
                ArgKind::VertexBuffers => Table::VertexBuffers,
                _ => return None,
            };
            Some(Self { table, addend })
        };
        match (function[low].op, function.args(low)) {
            (Op::Iadd, &[a, b]) => start_at(a, Some(b)).or(start_at(b, Some(a))),
            _ => start_at(low, None),
        }
    }
}

/// What a `load_smem_amd` from a 32-bit address reads.
pub struct TableRead {
    /// None for a descriptor that may be from any set.
    pub table: Option<Table>,
    /// In that table, if they are constant.
    pub bytes: Option<Range<u32>>,
    /// Whether the address is the argument itself, and the offsets are whole dwords.
    is_plain: bool,
}

impl TableRead {
    pub fn of(function: &Function, given: &[Arg], load: Value) -> Option<Self> {
        let Inst {
            op: Op::LoadSmemAmd,
            ty,
            attrs: Attrs::Memory(memory),
            ..
        } = function[load]
        else {
            return None;
        };
        let &[address, offset] = function.args(load) else {
            return None;
        };
        let Some(start) = TableAddress::of(function, given, low_half(function, address)?) else {
            return Some(Self {
                table: None,
                bytes: None,
                is_plain: false,
            });
        };
        let constant = |value| Some(function.constant(source_of(function, value))? as u32);
        let terms = constant(offset).zip(start.addend.map_or(Some(0), constant));
        let first = terms.map(|(a, b)| a.wrapping_add(b).wrapping_add_signed(memory.base));
        let is_aligned = |offset: u32| (offset | memory.base as u32).is_multiple_of(4);
        Some(Self {
            table: Some(start.table),
            bytes: first.map(|first| first..first.saturating_add(ty.total_bits() / 8)),
            is_plain: start.addend.is_none() && constant(offset).is_some_and(is_aligned),
        })
    }

    /// The dwords that it reads, if a window can hold them.
    pub fn window(&self) -> Option<(Table, Range<u32>)> {
        let fits = |bytes: &&Range<u32>| self.is_plain && bytes.end <= MAX_PUSH_BYTES;
        Some((self.table?, dwords_of(self.bytes.as_ref().filter(fits)?)))
    }
}

/// A bit for each descriptor that these instructions read from the table of vertex buffers.
pub fn given_vertex_buffers(
    info: &Info,
    function: &Function,
    values: impl Iterator<Item = Value>,
) -> u32 {
    let given = info.args.as_deref().unwrap_or_default();
    values
        .filter_map(|value| TableRead::of(function, given, value))
        .filter(|read| read.table == Some(Table::VertexBuffers))
        .filter_map(|read| read.bytes)
        .flat_map(|bytes| bytes.start / DESCRIPTOR_BYTES..bytes.end.div_ceil(DESCRIPTOR_BYTES))
        .fold(0, |mask, index| mask | 1u32.unbounded_shl(index))
}

/// Whether an instruction can be mapped to HSA. The error is why not.
pub fn check_mappable(
    function: &Function,
    given: &[Arg],
    value: Value,
    config: Config,
) -> Result<(), String> {
    use ArgKind::*;
    match argument_kind(function, given, value) {
        None | Some(Set(_) | PushAddress | Push(_) | Grid | GridAddress) => {}
        Some(Group(_) | GroupInfo | Local(_)) => {}
        Some(LocalPacked) if config.info().packed_local_ids => {}
        Some(KernargAddress) => {
            return Err("this dump does not say what its kernel arguments are; use one from before `lower`, or add a `kernargs:` line".into());
        }
        Some(Unnamed | Unknown) => return Err("an `args:` line must say what this is".into()),
        Some(kind) => {
            return Err(format!(
                "an HSA launch on {} does not give `{kind}`",
                config.target
            ));
        }
    }
    let op = function[value].op;
    // One on a handle is refused with its binding.
    if op.is(Properties::IMAGE)
        && Through::of(function[function.args(value)[0]].ty) == Through::Descriptor
    {
        return Err("an HSA launch passes only buffers, and no images or texel buffers".into());
    }
    let table_at = |low| TableAddress::of(function, given, low);
    let is_wide = |arg: &Arg| arg.kind.is_table_address() && arg.dwords > 1;
    let has_other_high_half = op == Op::Pack64_2x32Split
        && table_at(source_of(function, function.args(value)[0])).is_some()
        && low_half(function, value).is_none();
    let reads_wide = matches!(function[value].attrs, Attrs::Arg { index, .. } if given.get(index as usize).is_some_and(is_wide));
    if has_other_high_half || reads_wide {
        return Err(format!(
            "under HSA, the address of a table must have the high half {ADDRESS_HIGH:#x}"
        ));
    }
    let misuses = |&operand: &Value| {
        if let Some(low) = low_half(function, operand) {
            return op != Op::LoadSmemAmd && table_at(low).is_some();
        }
        // A read that cannot be traced to its table is taken for that of a descriptor. So the
        // address of the push constants must not go anywhere that would lose the trace.
        match table_at(source_of(function, operand)) {
            Some(TableAddress {
                table: Table::PushConstants,
                addend,
            }) => {
                let keeps_trace = matches!(op, Op::Mov | Op::Vec | Op::Pack64_2x32Split);
                !(keeps_trace || op == Op::Iadd && addend.is_none())
            }
            _ => false,
        }
    };
    if !given.is_empty() && function.args(value).iter().any(misuses) {
        return Err(ONLY_SCALAR_LOADS.into());
    }
    Ok(())
}

impl Launch {
    /// The ids that the driver's launch would enable. HSA's enables them too, read or not.
    pub(super) fn given_ids(&self) -> impl Iterator<Item = ArgKind> {
        let chip = self.abi.config.info();
        self.given
            .iter()
            .map(|arg| arg.kind)
            .filter(|kind| match kind {
                ArgKind::Group(_) => true,
                ArgKind::GroupInfo => chip.wave_index.is_reliable(),
                ArgKind::Local(_) => !chip.packed_local_ids,
                ArgKind::LocalPacked => chip.packed_local_ids,
                _ => false,
            })
    }

    /// What the first components of one of RADV's arguments are under HSA.
    pub(super) fn given_argument(
        &mut self,
        s: &mut Simplifier,
        kind: ArgKind,
        ty: Type,
        upper_bound: u32,
    ) -> Result<Value, Diagnostic> {
        let chip = self.abi.config.info();
        match (kind, self.abi.grid) {
            (ArgKind::Set(set), _) if self.handles_of(set).is_empty() => Err(unlisted(s, set)),
            (ArgKind::Set(set), _) => Ok(s.constant(32, self.handles_of(set).start.into())),
            // The loads from it add where the push constants start.
            (ArgKind::PushAddress, _) => Ok(s.constant(32, 0)),
            (ArgKind::Push(byte), _) => self.push_dword(s, u32::from(byte) / 4),
            (ArgKind::Grid, Grid::InMemory(grid)) => {
                self.load_dwords(s, grid, 0..ty.components.into())
            }
            (ArgKind::GridAddress, Grid::InMemory(grid)) => {
                let start = self.address_in(s, grid.address)?;
                let offset = s.constant(64, grid.offset.into());
                let address = build!(s, (Iadd start offset));
                let halves = [Op::Unpack64_2x32SplitX, Op::Unpack64_2x32SplitY]
                    .map(|op| s.alu(op, &[address]));
                Ok(s.vector(&halves[..ty.components.into()]))
            }
            // HSA does not promise to leave the wave's index in the ordered-append term.
            (ArgKind::GroupInfo, _) if !chip.wave_index.is_reliable() => {
                let index = self.wave_index_from_ids(s)?;
                let waves = s.info().stage().waves_in_group(self.abi.config.wave_size);
                Ok(
                    build!(s, (Ior (Ior (Ishl index WAVE_INDEX_SHIFT) (Ishl index ORDERED_APPEND_SHIFT)) waves)),
                )
            }
            (ArgKind::Local(axis), _) if chip.packed_local_ids => self.local_id(s, axis),
            _ => self.arguments.load_bounded(s, kind, upper_bound),
        }
    }

    /// The new form of a `load_smem_amd`. None if it is to be lowered like any other access.
    pub(super) fn given_table_read(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        load: Value,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        let read = TableRead::of(old, &self.given, load);
        if self.abi.kernargs.is_none() {
            let high = self.abi.address_high;
            if high != ADDRESS_HIGH && read.as_ref().is_some_and(|read| read.table.is_some()) {
                let message = format!(
                    "this reads a table with the high address bits {ADDRESS_HIGH:#x}, but the convention's are {high:#x}"
                );
                return Err(Diagnostic::at(s.source as usize, message));
            }
            let window = read.and_then(|read| read.window());
            let resident =
                window.filter(|(table, dwords)| self.windows.are_resident(*table, dwords.clone()));
            return resident
                .map(|(table, dwords)| self.read_table(s, table, dwords))
                .transpose();
        }
        let Inst {
            ty,
            attrs: Attrs::Memory(memory),
            ..
        } = old[load]
        else {
            return Ok(None);
        };
        let &[address, offset] = args else {
            return Ok(None);
        };
        match read {
            Some(TableRead {
                table: Some(table),
                bytes: Some(bytes),
                ..
            }) => {
                let first = bytes.start / 4;
                self.read_table(s, table, first..first + u32::from(ty.components))
                    .map(Some)
            }
            Some(TableRead { table, .. }) => {
                let low = match s.operands(Op::Pack64_2x32Split, address) {
                    Some([low, _]) => low,
                    None => build!(s, (Unpack64_2x32SplitX address)),
                };
                let base = s.constant(32, memory.base as u64);
                let offset = [low, base]
                    .into_iter()
                    .fold(offset, |sum, term| add(s, sum, term));
                Ok(Some(match table {
                    Some(Table::PushConstants) => self.indexed_push_dwords(s, offset, ty),
                    _ => self.indexed_descriptor_dwords(s, offset, ty, memory),
                }))
            }
            // Only folding has shown what the address is, and by now its table is not known.
            None if has_high_half(s, address, ADDRESS_HIGH) => Err(Diagnostic::at(
                s.source as usize,
                "under HSA, the address of a descriptor set or of the push constants must be packed from its halves",
            )),
            None => Ok(None),
        }
    }

    fn indexed_push_dwords(&self, s: &mut Simplifier, offset: Value, ty: Type) -> Value {
        let start = s.constant(32, self.abi.push_constants.offset.into());
        let args = &[self.segment.address, add(s, offset, start)];
        let load = MemoryOp {
            op: Op::LoadSmemAmd,
            ty,
            args,
            memory: Memory::aligned(4),
        };
        memory::access(s, self.abi.config, load)
    }

    /// `offset` counts as a handle does, but may point into the middle of a descriptor.
    fn indexed_descriptor_dwords(
        &self,
        s: &mut Simplifier,
        offset: Value,
        ty: Type,
        memory: Memory,
    ) -> Value {
        if u32::from(ty.components) == DESCRIPTOR_DWORDS && memory.alignment() >= DESCRIPTOR_BYTES {
            let words = self.build_descriptor(s, offset);
            return s.vector(&words);
        }
        s.vector_of(ty.components, |s, index| {
            let step = s.constant(32, 4 * u64::from(index));
            let offset = add(s, offset, step);
            let [a, b, c, d] = self.build_descriptor(s, offset);
            let is_even = build!(s, (Ieq (Iand offset 4) 0));
            build!(s, (Bcsel (Ieq (Iand offset 8) 0) (Bcsel is_even a b) (Bcsel is_even c d)))
        })
    }
}

fn has_high_half(s: &Simplifier, address: Value, high: u32) -> bool {
    let known = match s.operands(Op::Pack64_2x32Split, address) {
        Some([_, half]) => s.as_constant(half),
        None => s.as_constant(address).map(|bits| bits >> 32),
    };
    known == Some(high.into())
}
