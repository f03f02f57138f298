//! From a binding to a handle, and from a handle to a descriptor.
//!
//! A handle is a 32-bit number, so that a shader can select among handles and step through an
//! array of them. An access that takes one straight from its binding needs none of it, since the
//! table and the offset are known. Any other must find them in the number:
//!
//! | Convention | A handle is |
//! |---|---|
//! | 32-bit addresses | The low half of the descriptor's address |
//! | 64-bit addresses | The table's place among those in use, in the top bits, and the offset |
//! | HSA | Where the descriptor would lie if all the sets lay end to end from 0 |

use super::Launch;
use super::kernargs::add;
use super::tables::Table;
use crate::analysis::Liveness;
use crate::lower::contract::ALWAYS_READABLE;
use shc_abi::{AddressSize, Binding, BindingKind, BindingLayout, DESCRIPTOR_BYTES, DescriptorKind};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

pub const DESCRIPTOR_DWORDS: u32 = DESCRIPTOR_BYTES / 4;
/// The dword of a descriptor that holds the buffer's size in bytes.
pub const SIZE_WORD: u8 = 2;
/// An address has 48 bits. Above them, a descriptor's second dword has the stride, which is 0.
pub const HIGH_ADDRESS_BITS: u32 = 0xffff;

/// What is known of a handle that comes straight from a binding.
#[derive(Clone, Copy)]
pub struct Handle {
    layout: BindingLayout,
    /// The index into the binding's array, in the new function.
    pub element: Value,
    /// Bytes from the start of the table, in the new function.
    pub offset: Value,
}

fn refusal(s: &Simplifier, message: String) -> Diagnostic {
    Diagnostic::at(s.source as usize, message)
}

impl Launch {
    /// The new form of the `vulkan_resource_index` that is `old`.
    pub(super) fn handle(
        &mut self,
        s: &mut Simplifier,
        old: Value,
        resource: BindingKind,
        element: Value,
    ) -> Result<Value, Diagnostic> {
        let (value, handle) = self.handle_at(s, resource, element)?;
        self.handles.insert(old, handle);
        Ok(value)
    }

    /// The handle of one element of a binding, and what is known of it.
    pub fn handle_at(
        &mut self,
        s: &mut Simplifier,
        BindingKind { set, binding, kind }: BindingKind,
        mut element: Value,
    ) -> Result<(Value, Handle), Diagnostic> {
        if self.abi.kernargs.is_some() && kind != DescriptorKind::Buffer {
            let message = format!(
                "binding {binding} of set {set} is a `{kind}`, but an HSA launch passes only buffers"
            );
            return Err(refusal(s, message));
        }
        let layout = self.abi.binding(set, binding).ok_or_else(|| {
            refusal(
                s,
                format!("the layout has no binding {binding} in set {set}"),
            )
        })?;
        let within = layout.offset_of(kind).ok_or_else(|| {
            let message = format!(
                "the shader takes binding {binding} of set {set} for a `{kind}`, but in the layout it is a `{}`",
                layout.kind
            );
            refusal(s, message)
        })?;
        if layout.kind == DescriptorKind::InlineUniformBlock {
            // It is never an array: its count is its size.
            element = s.constant(32, 0);
        }
        let start = self.first_handle(s, Table::of(&layout))?;
        let first = layout.offset.wrapping_add(within);
        let stride = layout.stride;
        let offset = match s.as_constant(element) {
            Some(element) => s.constant(32, element * u64::from(stride) + u64::from(first)),
            None if stride.is_power_of_two() => {
                build!(s, (Iadd (Ishl element {stride.ilog2()}) first))
            }
            None => build!(s, (Iadd (Imul element stride) first)),
        };
        let value = match self.abi.kernargs {
            None => build!(s, (Iadd start offset)),
            Some(_) => add(s, offset, start),
        };
        Ok((
            value,
            Handle {
                layout,
                element,
                offset,
            },
        ))
    }

    /// The handle of a table's first byte.
    fn first_handle(&mut self, s: &mut Simplifier, table: Table) -> Result<Value, Diagnostic> {
        match (table, self.abi.address_size) {
            (Table::Set(set), _) if self.abi.kernargs.is_some() => {
                Ok(s.constant(32, self.handles_of(set).start.into()))
            }
            (_, AddressSize::Bits32) => {
                let (address, offset) = self.start_of(s, table)?;
                let offset = s.constant(32, offset.into());
                Ok(add(s, address, offset))
            }
            (_, AddressSize::Bits64) => {
                let place = self.tables.in_use().position(|used| used == table);
                let place = place.expect("the survey has seen every binding");
                Ok(s.constant(32, (place as u64) << self.offset_bits()))
            }
        }
    }

    /// With 64-bit addresses, the bits of a handle that are left for the offset.
    fn offset_bits(&self) -> u32 {
        let tables = self.tables.in_use().count().max(2) as u32;
        u32::BITS - tables.next_power_of_two().ilog2()
    }

    /// The bindings that lie in the tables in use.
    fn reachable_bindings(&self) -> impl Iterator<Item = BindingLayout> {
        let bindings = self.abi.bindings.iter().copied();
        bindings.filter(|layout| self.tables.is_in_use(Table::of(layout)))
    }

    /// The new form of a `vulkan_resource_reindex`. Which array the handle is in may be known only
    /// at run time. If their strides differ, it is the one that starts the least way before it.
    pub(super) fn later_handle(
        &mut self,
        s: &mut Simplifier,
        handle: Value,
        known: Option<Handle>,
        elements: Value,
    ) -> Result<Value, Diagnostic> {
        const MOST_UNLIKE_ARRAYS: usize = 64;
        let is_buffer = |kind| {
            matches!(
                kind,
                DescriptorKind::Buffer | DescriptorKind::DynamicBuffer | DescriptorKind::Mutable
            )
        };
        if let Some(Handle { layout, .. }) = known {
            if !is_buffer(layout.kind) {
                let message = format!(
                    "`vulkan_resource_reindex` steps only through buffers, but binding {} of set {} is a `{}`",
                    layout.binding, layout.set, layout.kind
                );
                return Err(refusal(s, message));
            }
            return Ok(build!(s, (Iadd handle (Imul elements {layout.stride}))));
        }
        let is_array = |layout: &BindingLayout| is_buffer(layout.kind) && layout.count != 1;
        let mut arrays: Vec<_> = self.reachable_bindings().filter(is_array).collect();
        let first = arrays
            .first()
            .map_or(DESCRIPTOR_BYTES, |array| array.stride);
        if arrays.iter().all(|array| array.stride == first) {
            arrays.clear();
        }
        if arrays.len() > MOST_UNLIKE_ARRAYS {
            let message = format!(
                "a variable pointer steps through an array of buffers, so the layout's arrays must have one stride, or be at most {MOST_UNLIKE_ARRAYS}"
            );
            return Err(refusal(s, message));
        }
        let mut stride = s.constant(32, first.into());
        let mut least = s.constant(32, u32::MAX.into());
        for array in arrays {
            let table = self.first_handle(s, Table::of(&array))?;
            let distance = build!(s, (Isub handle (Iadd table {array.offset})));
            let own = s.constant(32, array.stride.into());
            stride = build!(s, (Bcsel (Ult distance least) own stride));
            least = build!(s, (Umin distance least));
        }
        Ok(build!(s, (Iadd handle (Imul elements stride))))
    }

    /// None if the old value has come through a phi or a select, or is a descriptor already.
    pub fn handle_of(&self, old: Value) -> Option<Handle> {
        self.handles.get(&old).copied()
    }

    /// The descriptor for the buffer operand of an access.
    pub fn descriptor(
        &mut self,
        s: &mut Simplifier,
        buffer: Value,
        handle: Option<Handle>,
    ) -> Result<Value, Diagnostic> {
        self.descriptor_of(s, buffer, handle, DESCRIPTOR_DWORDS as u8)
    }

    /// The descriptor of so many dwords for a resource operand of any kind.
    pub fn descriptor_of(
        &mut self,
        s: &mut Simplifier,
        resource: Value,
        handle: Option<Handle>,
        dwords: u8,
    ) -> Result<Value, Diagnostic> {
        // NIR from a driver has loaded it already.
        if s.ty(resource).components > 1 {
            return Ok(resource);
        }
        if let Some(Handle {
            layout,
            offset,
            element,
        }) = handle
        {
            if layout.kind == DescriptorKind::InlineUniformBlock {
                return self.inline_block_descriptor(s, layout);
            }
            if let Some(offset) = s.as_constant(offset) {
                let is_buffer = matches!(
                    layout.kind,
                    DescriptorKind::Buffer | DescriptorKind::DynamicBuffer
                );
                let exists = s
                    .as_constant(element)
                    .is_some_and(|element| element < layout.count.into());
                if exists && !is_buffer {
                    return self.movable_load(s, Table::of(&layout), offset, dwords);
                }
                let first = offset as u32 / 4;
                return self.read_table(s, Table::of(&layout), first..first + u32::from(dwords));
            }
        }
        if self.abi.kernargs.is_some() {
            let words = self.build_descriptor(s, resource);
            return Ok(s.vector(&words));
        }
        // A scalar load adds an offset for nothing, so the table's address is kept apart if it can
        // be.
        let (address, offset) = match (handle, self.abi.address_size) {
            (Some(Handle { layout, offset, .. }), _) => {
                let (address, start) = self.start_of(s, Table::of(&layout))?;
                let start = s.constant(32, start.into());
                (address, add(s, offset, start))
            }
            (None, AddressSize::Bits32) => (resource, s.constant(32, 0)),
            (None, AddressSize::Bits64) => self.take_apart(s, resource)?,
        };
        Ok(self.scalar_load(s, address, offset, dwords, self.tables.alignment))
    }

    /// Descriptors of images are too large to keep all at the top of the shader, as those of
    /// buffers are. Code motion may lift this load out of loops and above branches instead.
    fn movable_load(
        &mut self,
        s: &mut Simplifier,
        table: Table,
        offset: u64,
        dwords: u8,
    ) -> Result<Value, Diagnostic> {
        let (address, start) = self.start_of(s, table)?;
        let args = [
            self.widened(s, address),
            s.constant(32, offset + u64::from(start)),
        ];
        let memory = Memory {
            access: ALWAYS_READABLE,
            ..Memory::aligned(4)
        };
        Ok(s.inst(
            Op::LoadSmemAmd,
            Type::vector(32, dwords),
            &args,
            Attrs::Memory(memory),
        ))
    }

    /// The 64-bit address of a handle's table, and its offset there.
    fn take_apart(
        &mut self,
        s: &mut Simplifier,
        handle: Value,
    ) -> Result<(Value, Value), Diagnostic> {
        let bits = self.offset_bits();
        if let Some(far) = self
            .reachable_bindings()
            .find(|layout| layout.end() > 1 << bits)
        {
            let message = format!(
                "the shader chooses among descriptors at run time, so with 64-bit addresses binding {} of set {} must end within 2^{bits} bytes",
                far.binding, far.set
            );
            return Err(refusal(s, message));
        }
        let place = build!(s, (Ushr handle bits));
        let mut chosen = s.undef(64);
        for (index, table) in (0u32..).zip(self.tables.in_use()) {
            let address = self.whole_address(s, table, 0)?;
            chosen = match index {
                0 => address,
                _ => build!(s, (Bcsel (Ieq place index) address chosen)),
            };
        }
        Ok((chosen, build!(s, (Iand handle {(1u32 << bits) - 1}))))
    }

    /// The block is data in the set itself, so its descriptor is made and not loaded.
    fn inline_block_descriptor(
        &mut self,
        s: &mut Simplifier,
        block: BindingLayout,
    ) -> Result<Value, Diagnostic> {
        let address = self.whole_address(s, Table::of(&block), block.offset)?;
        let low = build!(s, (Unpack64_2x32SplitX address));
        let high = build!(s, (Iand (Unpack64_2x32SplitY address) HIGH_ADDRESS_BITS));
        let size = s.constant(32, block.count.into());
        let format = self.format_word(s);
        Ok(s.vector(&[low, high, size, format]))
    }

    /// Refuses a `vulkan_resource_index` of an element that the shader's array has and the layout's
    /// lacks. One past the shader's own array may well be in code that never runs.
    pub(super) fn check_element(
        &self,
        shader: &Shader,
        index: Value,
        BindingKind { set, binding, .. }: BindingKind,
    ) -> Result<(), Diagnostic> {
        let function = &shader.main;
        let element = function.constant(function.args(index)[0]);
        let Some((element, BindingLayout { count, .. })) =
            element.zip(self.abi.binding(set, binding))
        else {
            return Ok(());
        };
        let declares =
            |it: &Binding| (it.set, it.binding) == (set, binding) && element < it.count.into();
        if count == Binding::UNSIZED
            || element < count.into()
            || !shader.info.bindings.iter().any(declares)
        {
            return Ok(());
        }
        let message = format!(
            "the shader uses element {element} of binding {binding} of set {set}, but in the layout its count is {count}"
        );
        Err(Diagnostic::at(function[index].source as usize, message))
    }

    /// No descriptor lies where the handle of an inline uniform block points, so only a load that
    /// is known to have that handle can use it.
    pub(super) fn check_inline_blocks(
        &self,
        function: &Function,
        live: &Liveness,
    ) -> Result<(), Diagnostic> {
        let is_block = |layout: &BindingLayout| layout.kind == DescriptorKind::InlineUniformBlock;
        if !self.abi.bindings.iter().any(is_block) {
            return Ok(());
        }
        let block_of = |&operand: &Value| {
            let resource = function[operand].attrs.as_resource()?;
            self.abi
                .binding(resource.set, resource.binding)
                .filter(is_block)
        };
        for user in function.values().filter(|&value| live.is_live(value)) {
            let operands = match function[user].op {
                Op::LoadUbo | Op::LoadSsbo | Op::GetSsboSize => &function.args(user)[1..],
                _ => function.args(user),
            };
            if let Some(BindingLayout { set, binding, .. }) = operands.iter().find_map(block_of) {
                let message = format!(
                    "binding {binding} of set {set} is an inline uniform block, which a shader can neither write nor choose at run time"
                );
                return Err(Diagnostic::at(function[user].source as usize, message));
            }
        }
        Ok(())
    }
}
