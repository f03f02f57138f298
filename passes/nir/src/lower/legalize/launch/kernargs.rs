//! Reads the kernarg segment of an HSA launch, and builds descriptors from what is in it.

use super::Launch;
use super::descriptors::{DESCRIPTOR_DWORDS, HIGH_ADDRESS_BITS};
use shc_abi::{ArgKind, DESCRIPTOR_BYTES, Kernargs};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};
use std::ops::Range;

/// The segment is loaded in aligned pieces of this many bytes, which never pass its end.
const PIECE_BYTES: u32 = Kernargs::ALIGNMENT;

#[derive(Default)]
pub struct Segment {
    /// Its 64-bit address, in the new function.
    pub address: Value,
    /// By the block that has loaded each, and its number. Value numbering would find them too, but
    /// is off in a compile that does not optimise.
    pieces: HashMap<(BlockId, u32), Value>,
}

/// A sum that leaves zeros out even if the simplifier is verbatim.
pub fn add(s: &mut Simplifier, a: Value, b: Value) -> Value {
    match (s.as_constant(a), s.as_constant(b)) {
        (Some(a), Some(b)) => s.constant(32, a + b),
        (_, Some(0)) => a,
        (Some(0), _) => b,
        _ => build!(s, (Iadd a b)),
    }
}

impl Launch {
    fn kernargs(&self) -> &Kernargs {
        self.abi
            .kernargs
            .as_ref()
            .expect("the launch has a kernarg segment")
    }

    /// Loads what Vulkan would have put into registers. What nothing uses is dropped later.
    pub(super) fn open_segment(&mut self, s: &mut Simplifier) {
        let Some(kernargs) = &self.abi.kernargs else {
            return;
        };
        let push = kernargs.push_offset();
        let grid = kernargs.has_grid.then(|| kernargs.grid_offset());
        self.segment.pieces.clear();
        let address = self.arguments.load(s, ArgKind::KernargAddress);
        let address = address.expect("valid NIR with a `kernargs:` line has the address");
        self.segment.address = build!(s, (Pack64_2x32 address));
        let pushed = self.push.inline_dwords().map(|dword| push + 4 * dword);
        let counts = grid.into_iter().flat_map(|grid| [grid, grid + 4, grid + 8]);
        for byte in pushed.chain(counts) {
            if byte < self.kernargs().bytes() && self.abi.preloaded(byte).is_none() {
                self.piece_with(s, byte);
            }
        }
    }

    /// The dword of the segment that holds this byte, or 0 past its end.
    pub(super) fn kernarg_dword(&mut self, s: &mut Simplifier, byte: u32) -> Value {
        if byte >= self.kernargs().bytes() {
            return s.constant(32, 0);
        }
        if let Some(kind) = self.abi.preloaded(byte & !3) {
            return self.arguments.load(s, kind).expect("the convention has it");
        }
        let piece = self.piece_with(s, byte);
        s.channel(piece, (byte % PIECE_BYTES / 4) as u8)
    }

    fn piece_with(&mut self, s: &mut Simplifier, byte: u32) -> Value {
        let number = byte / PIECE_BYTES;
        let here = s.current_block();
        let loaded_in = |block| self.segment.pieces.get(&(block, number)).copied();
        let piece = loaded_in(BlockId(0))
            .or(loaded_in(here))
            .unwrap_or_else(|| {
                let offset = s.constant(32, (number * PIECE_BYTES).into());
                self.scalar_load(s, self.segment.address, offset, PIECE_BYTES as u8 / 4, 4)
            });
        self.segment.pieces.insert((here, number), piece);
        piece
    }

    /// The handles of a set's buffers.
    pub(super) fn handles_of(&self, set: u8) -> Range<u32> {
        let start_of = |set| self.kernargs().buffers_before(set) * DESCRIPTOR_BYTES;
        start_of(set.into())..start_of(u32::from(set) + 1)
    }

    /// What these dwords of a set would be, if it lay in memory.
    pub(super) fn built_descriptor_dwords(
        &mut self,
        s: &mut Simplifier,
        set: u8,
        dwords: Range<u32>,
    ) -> Result<Value, Diagnostic> {
        let handles = self.handles_of(set);
        if dwords.end > handles.len() as u32 / 4 {
            return Err(unlisted(s, set));
        }
        let first = handles.start / 4 + dwords.start;
        Ok(s.vector_of(dwords.len() as u8, |s, index| {
            let dword = first + u32::from(index);
            let buffer = dword / DESCRIPTOR_DWORDS;
            let address_at = self.kernargs().address_offset(buffer);
            match dword % DESCRIPTOR_DWORDS {
                0 => self.kernarg_dword(s, address_at),
                1 => {
                    let high = self.kernarg_dword(s, address_at + 4);
                    build!(s, (Iand high HIGH_ADDRESS_BITS))
                }
                2 => self.kernarg_dword(s, self.kernargs().size_offset(buffer)),
                _ => self.format_word(s),
            }
        }))
    }

    /// The descriptor of a handle that is known only at run time.
    pub(super) fn build_descriptor(&self, s: &mut Simplifier, handle: Value) -> [Value; 4] {
        let kernargs = self.kernargs();
        let buffer = build!(s, (Ushr handle {DESCRIPTOR_BYTES.ilog2()}));
        let mut load_entry = |start: u32, dwords: u8| {
            let scaled = build!(s, (Ishl buffer {(4 * dwords).ilog2()}));
            let start = s.constant(32, start.into());
            let offset = add(s, scaled, start);
            self.scalar_load(s, self.segment.address, offset, dwords, 4)
        };
        let address = load_entry(kernargs.address_offset(0), 2);
        let size = load_entry(kernargs.size_offset(0), 1);
        let [low, high] = [0, 1].map(|half| s.channel(address, half));
        let high = build!(s, (Iand high HIGH_ADDRESS_BITS));
        [low, high, size, self.format_word(s)]
    }

    pub(super) fn format_word(&self, s: &mut Simplifier) -> Value {
        s.constant(32, self.abi.config.info().buffer_word3.into())
    }
}

pub fn unlisted(s: &Simplifier, set: u8) -> Diagnostic {
    let message = format!("a `bindings:` line must list what the shader reads of set {set}");
    Diagnostic::at(s.source as usize, message)
}
