//! Texel buffers. A typed buffer instruction converts by the format in the descriptor, and takes
//! the texel's number as its index. It has no `dmask`: there is an op for each number of channels,
//! from the first on. Atomics need no format, and are those of any buffer.

use super::ImageAccess;
use super::channels::Channels;
use crate::Selection;
use crate::memory::Location;
use crate::values::require;
use arrayvec::ArrayVec;
use shc_isa::{Access, Op as Hw, Space, TexelFlags, TexelMods, Typed};
use shc_machine::{Class, InstFlags, Operand};
use shc_nir::Value;

impl Selection<'_> {
    pub(super) fn texel_buffer_access(&mut self, access: &ImageAccess) -> Option<Operand> {
        let operands = &access.operands;
        require(!self.is_half(operands.coord))?;
        let location = Location {
            space: Space::Buffer,
            resource: self.descriptor(operands.image),
            index: Some(self.operand(operands.coord?)),
            offset: Operand::ZERO,
            constant: 0,
            access: access.qualifiers(),
        };
        match (access.image.atomic, operands.data) {
            (Some(op), data) => {
                let data: ArrayVec<Value, 2> = operands.expected.into_iter().chain(data).collect();
                self.atomic(access.value, op, location, &data)
            }
            (None, Some(data)) => self.typed_store(location, data),
            (None, None) => self.typed_load(access, location),
        }
    }

    /// The op that moves these channels of a value.
    fn typed_op(&self, direction: Access, channels: Channels, value: Value) -> Option<Hw> {
        let typed = Typed {
            channels: channels.count(),
            d16: self.nir[value].ty.bits == 16,
            has_format: false,
        };
        Hw::typed_buffer(direction, typed)
    }

    fn typed_store(&mut self, location: Location, data: Value) -> Option<Operand> {
        let sent = self.channels_defined(data).without_gaps();
        let op = self.typed_op(Access::Store, sent, data)?;
        let data = self.store_data(data, sent);
        self.vector_access(op, location, None, &[data]);
        Some(Operand::OFF)
    }

    fn typed_load(&mut self, access: &ImageAccess, location: Location) -> Option<Operand> {
        let fetched = self.channels_read(access).without_gaps();
        let op = self.typed_op(Access::Load, fetched, access.value)?;
        let mut texel = TexelMods::default();
        texel.flags.set(TexelFlags::TFE, access.image.is_sparse);
        require(op.texel_flags(self.config.target).contains(texel.flags))?;

        let class = Class::vector(op.texel_result_dwords(texel));
        let result = self.program.new_temp(class);
        let zeros = self.zeros_for_residency(access, result);
        let tied = Some(zeros).filter(|zeros| !zeros.is_off());
        let inst = self.vector_access(op, location, Some(result), tied.as_slice());
        self.program.insts[inst].memory_mut().texel = texel;
        if tied.is_some() {
            self.program.insts[inst].flags |= InstFlags::TIED;
        }
        Some(self.texel_of(access, result, fetched))
    }
}
