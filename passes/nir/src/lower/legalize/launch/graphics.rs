//! What the lowering of the graphics stages takes from the launch.

use super::Launch;
use super::descriptors::DESCRIPTOR_DWORDS;
use super::tables::Table;
use shc_abi::{ArgKind, Location};
use shc_nir::Value;
use shc_nir::simplify::Simplifier;
use shc_support::Diagnostic;
use std::ops::Range;

fn dwords_of(descriptor: u32) -> Range<u32> {
    descriptor * DESCRIPTOR_DWORDS..(descriptor + 1) * DESCRIPTOR_DWORDS
}

impl Launch {
    /// The value of an argument. It fails if the convention does not pass it.
    pub fn argument(&mut self, s: &mut Simplifier, kind: ArgKind) -> Result<Value, Diagnostic> {
        match self.stand_ins.iter().find(|stand_in| stand_in.0 == kind) {
            Some(&(_, value)) => Ok(value),
            None => self.arguments.load(s, kind),
        }
    }

    /// Notes the descriptors of vertex buffers that are read, each by a bit.
    pub(super) fn want_vertex_buffers(&mut self, mut descriptors: u32) {
        while descriptors != 0 {
            let dwords = dwords_of(descriptors.trailing_zeros());
            self.windows.want(Table::VertexBuffers, dwords);
            descriptors &= descriptors - 1;
        }
    }

    /// A descriptor from the table of vertex buffers.
    pub fn vertex_buffer(&mut self, s: &mut Simplifier, index: u32) -> Result<Value, Diagnostic> {
        self.read_table(s, Table::VertexBuffers, dwords_of(index))
    }

    /// Dwords of the table of rings, in a task shader.
    pub fn task_ring_dwords(
        &mut self,
        s: &mut Simplifier,
        dwords: Range<u32>,
    ) -> Result<Value, Diagnostic> {
        self.load_dwords(s, Location::at(ArgKind::TaskRings), dwords)
    }

    /// Dwords of the table that `rings` points to.
    pub fn ring_dwords(
        &mut self,
        s: &mut Simplifier,
        dwords: Range<u32>,
    ) -> Result<Value, Diagnostic> {
        self.load_dwords(s, Location::at(ArgKind::Rings), dwords)
    }
}
