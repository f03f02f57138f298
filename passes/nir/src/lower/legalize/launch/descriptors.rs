//! From a binding to a handle, and from a handle to a buffer's descriptor.
//!
//! A handle is a 32-bit number, so that a shader can select among handles and step through an
//! array of them. For a stored descriptor it is the low half of its address. For one that is built,
//! it is where the descriptor would lie if all the sets lay end to end from 0.

use super::Launch;
use super::tables::Table;
use shc_abi::{ArgKind, BindingKind, DESCRIPTOR_BYTES};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

pub const DESCRIPTOR_DWORDS: u32 = DESCRIPTOR_BYTES / 4;
/// The dword of a descriptor that holds the buffer's size in bytes.
pub const SIZE_WORD: u8 = 2;

/// What is known of a handle that comes straight from a binding.
#[derive(Clone, Copy)]
pub struct Handle {
    set: u8,
    /// Bytes from the start of the set, in the new function.
    pub offset: Value,
    /// The index into the binding, in the new function.
    pub element: Value,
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

    /// The handle of an element of a binding, and what is known of it.
    pub fn handle_at(
        &mut self,
        s: &mut Simplifier,
        BindingKind { set, binding, kind }: BindingKind,
        element: Value,
    ) -> Result<(Value, Handle), Diagnostic> {
        let layout = self.abi.binding(set, binding).ok_or_else(|| {
            let message = format!("the layout has no binding {binding} in set {set}");
            Diagnostic::at(s.source as usize, message)
        })?;
        let within = layout.offset_of(kind).ok_or_else(|| {
            let message = format!("binding {binding} of set {set} holds no {kind} in the layout");
            Diagnostic::at(s.source as usize, message)
        })?;
        let layout = layout.at(layout.offset + within);
        let set = set as u8;
        let start = match self.abi.kernargs {
            None => self.arguments.load(s, ArgKind::Set(set))?,
            Some(_) => s.constant(32, self.handles_of(set).start.into()),
        };
        let stride = layout.stride;
        let offset = match s.as_constant(element) {
            Some(element) => s.constant(32, element * u64::from(stride) + u64::from(layout.offset)),
            None if stride.is_power_of_two() => {
                build!(s, (Iadd (Ishl element {stride.ilog2()}) {layout.offset}))
            }
            None => build!(s, (Iadd (Imul element stride) {layout.offset})),
        };
        let value = match self.abi.kernargs {
            None => build!(s, (Iadd start offset)),
            Some(_) => super::kernargs::add(s, offset, start),
        };
        Ok((
            value,
            Handle {
                set,
                offset,
                element,
            },
        ))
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

    /// The descriptor of so many dwords that an operand names.
    pub fn descriptor_of(
        &mut self,
        s: &mut Simplifier,
        buffer: Value,
        handle: Option<Handle>,
        dwords: u8,
    ) -> Result<Value, Diagnostic> {
        // NIR from a driver has loaded it already.
        if s.ty(buffer).components == dwords {
            return Ok(buffer);
        }
        if let Some(Handle { set, offset, .. }) = handle
            && let Some(offset) = s.as_constant(offset)
        {
            let first = offset as u32 / 4;
            return self.read_table(s, Table::Set(set), first..first + u32::from(dwords));
        }
        if self.abi.kernargs.is_some() {
            let words = self.build_descriptor(s, buffer);
            return Ok(s.vector(&words));
        }
        // A scalar load adds an offset for nothing, so the set's address is kept apart if it can
        // be.
        let (address, offset) = match handle {
            Some(Handle { set, offset, .. }) => {
                (self.arguments.load(s, ArgKind::Set(set))?, offset)
            }
            None => (buffer, s.constant(32, 0)),
        };
        Ok(self.scalar_load(s, address, offset, dwords, DESCRIPTOR_BYTES))
    }
}
