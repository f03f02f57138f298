//! The loads from a vertex buffer that the hardware can make.
//!
//! A typed load converts one, two or four narrow channels, or a packed dword. From gfx10 on its
//! address must be a multiple of its whole size, or the chip may hang; on gfx9, of one channel's.
//! So an attribute may take several loads:
//!
//! ```text
//! R16G16B16A16 at 8n + 2      R16 at 2, R16G16 at 4, R16 at 8
//! R8G8B8 at 4n                R8G8 at 0, R8 at 2
//! R32 at 4n + 1               four of R8_UINT, which the shader puts together
//! ```

use super::decode;
use crate::lower::legalize::graphics::Channels;
use crate::lower::legalize::pieces::Pieces;
use shc_format::{Numeric, VertexFormat, VertexLayout};
use shc_isa::{Config, Generation};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use std::ops::Range;

/// The offsets that every chip's instruction can hold are below this.
const OFFSET_LIMIT: u32 = 4096;

/// A place within an element, and what is known of its address.
#[derive(Clone, Copy)]
pub struct Address {
    pub offset: u32,
    /// The address is `remainder` past a multiple of this power of two.
    pub modulus: u32,
    pub remainder: u32,
}

impl Address {
    /// The largest power of two that is known to divide it.
    pub fn alignment(self) -> u32 {
        1 << (self.modulus | self.remainder).trailing_zeros()
    }

    fn advanced(self, bytes: u32) -> Self {
        Self {
            offset: self.offset.wrapping_add(bytes),
            remainder: self.remainder.wrapping_add(bytes) % self.modulus,
            ..self
        }
    }
}

/// The element of a buffer that each lane reads.
pub struct Element {
    pub config: Config,
    pub descriptor: Value,
    pub lane_offset: Value,
    pub wave_offset: Value,
    pub index: Value,
}

/// Whether one instruction can load a format from an address with this alignment.
pub fn is_legal_typed_load(config: Config, format: VertexFormat, alignment: u32) -> bool {
    match format.layout {
        VertexLayout::Packed(_) => alignment >= 4,
        VertexLayout::Array {
            channel_bytes,
            channels,
        } => {
            let needed = match config.info().generation {
                Generation::Gfx9 => channel_bytes,
                _ => format.bytes(),
            };
            channel_bytes <= 2 && channels != 3 && alignment >= needed
        }
    }
}

impl Element {
    /// The operands of a load at an offset, and the part of that which is left for the instruction.
    fn operands(&self, s: &mut Simplifier, offset: u32) -> ([Value; 4], u32) {
        let near = offset % OFFSET_LIMIT;
        let wave_offset = match offset - near {
            0 => self.wave_offset,
            far => build!(s, (Iadd {self.wave_offset} far)),
        };
        (
            [self.descriptor, self.lane_offset, wave_offset, self.index],
            near,
        )
    }

    /// One to four dwords from an aligned address.
    pub fn load_dwords(&self, s: &mut Simplifier, offset: u32, count: u8) -> Value {
        let (args, base) = self.operands(s, offset);
        let memory = Memory {
            base: base as i32,
            access: Access::REORDERABLE,
            ..Memory::aligned(4)
        };
        s.inst(
            Op::LoadBufferAmd,
            Type::vector(32, count),
            &args,
            Attrs::Memory(memory),
        )
    }

    /// The first channels of a format that one instruction can load.
    fn load_typed(
        &self,
        s: &mut Simplifier,
        format: VertexFormat,
        address: Address,
        count: u32,
    ) -> Value {
        let (args, base) = self.operands(s, address.offset);
        let attrs = Attrs::Typed(Typed::new(format, base as u16, address.alignment()));
        s.inst(
            Op::LoadTypedBufferAmd,
            Type::vector(32, count as u8),
            &args,
            attrs,
        )
    }

    /// Those of a format's channels that have a bit in `wanted`, as 32-bit values in the order of
    /// memory. A channel has at most 32 bits.
    pub fn load_channels(
        &self,
        s: &mut Simplifier,
        format: VertexFormat,
        address: Address,
        wanted: u8,
    ) -> Channels {
        let mut wanted = wanted & ((1 << format.channels()) - 1);
        let mut channels = Channels::default();
        while wanted != 0 {
            let (first, loaded) = match format.layout {
                VertexLayout::Packed(_) if address.alignment() >= 4 => {
                    (0, self.load_typed(s, format, address, wanted.ilog2() + 1))
                }
                VertexLayout::Packed(packing) => {
                    let word = self.load_bits(s, address, 4);
                    (0, decode::packed(s, packing, format.numeric, word))
                }
                VertexLayout::Array { channel_bytes, .. } => {
                    self.load_next_channels(s, format, channel_bytes, address, wanted)
                }
            };
            for index in 0..s.ty(loaded).components {
                let channel = first as usize + usize::from(index);
                channels[channel] = Some(s.channel(loaded, index));
                wanted &= !(1 << channel);
            }
        }
        channels
    }

    /// Makes the load that has the first wanted channel and the most others. Gives the channel at
    /// which it starts, and its value.
    fn load_next_channels(
        &self,
        s: &mut Simplifier,
        format: VertexFormat,
        channel_bytes: u32,
        address: Address,
        wanted: u8,
    ) -> (u32, Value) {
        let next = wanted.trailing_zeros();
        let at = |channel: u32| address.advanced(channel * channel_bytes);
        if channel_bytes == 4 && address.alignment() >= 4 {
            let count = wanted.ilog2() + 1 - next;
            return (next, self.load_dwords(s, at(next).offset, count as u8));
        }
        let part = |run: &Range<u32>| {
            VertexFormat::array(channel_bytes, run.len() as u32, format.numeric)
                .filter(|&part| is_legal_typed_load(self.config, part, at(run.start).alignment()))
        };
        let wanted_in = |run: &Range<u32>| u32::from(wanted) & ((1 << run.end) - 1);
        // Of equally good runs the last counts, which is the shortest and the latest.
        let best = [4, 2, 1]
            .into_iter()
            .flat_map(|count| (0..=next).map(move |first| first..first + count))
            .filter(|run| run.contains(&next) && run.end <= format.channels())
            .filter_map(|run| Some((part(&run)?, run)))
            .max_by_key(|(_, run)| wanted_in(run).count_ones());
        match best {
            Some((part, run)) => {
                let count = wanted_in(&run).ilog2() + 1 - run.start;
                (run.start, self.load_typed(s, part, at(run.start), count))
            }
            None => {
                let bits = self.load_bits(s, at(next), channel_bytes);
                (
                    next,
                    decode::channel(s, format.numeric, bits, 0..8 * channel_bytes),
                )
            }
        }
    }

    /// Two or four bytes from an address that is not a multiple of their number.
    fn load_bits(&self, s: &mut Simplifier, address: Address, bytes: u32) -> Value {
        let piece_bytes = address.alignment().min(2);
        let format = VertexFormat::array(piece_bytes, bytes / piece_bytes, Numeric::Uint);
        let pieces = self.load_channels(s, format.expect("bytes or halves"), address, 0xf);
        let from_the_top = pieces.into_iter().flatten().rev();
        from_the_top
            .reduce(|above, piece| build!(s, (Ior (Ishl above {8 * piece_bytes}) piece)))
            .expect("a piece")
    }
}

/// The new form of a `load_buffer_amd` or a `load_typed_buffer_amd` that a driver has made. RADV
/// leaves it to the back end to split those.
pub fn legal_loads(
    s: &mut Simplifier,
    config: Config,
    old: &Inst,
    args: &[Value],
) -> Result<Value, Diagnostic> {
    let ty = old.ty;
    let element = Element {
        config,
        descriptor: args[0],
        lane_offset: args[1],
        wave_offset: args[2],
        index: args[3],
    };
    match old.attrs {
        Attrs::Memory(memory) if ty.bits >= 32 => {
            let mut pieces = Pieces::default();
            while let left @ 1.. = (ty.total_bits() / 8 - pieces.bytes) / 4 {
                let offset = (memory.base as u32).wrapping_add(pieces.bytes);
                let loaded = element.load_dwords(s, offset, left.min(4) as u8);
                pieces.push(s, loaded);
            }
            Ok(pieces.take(s, 0, ty))
        }
        Attrs::Typed(typed)
            if matches!(ty.bits, 16 | 32)
                && u32::from(ty.components) <= typed.format().channels()
                && typed.format().bytes() <= 4 * typed.format().channels() =>
        {
            let format = typed.format();
            let modulus = 1 << typed.align_log2;
            let mut address = Address {
                offset: typed.base.into(),
                modulus,
                remainder: u32::from(typed.align_offset) % modulus,
            };
            // RADV says nothing where only Vulkan's promise holds.
            if modulus < format.alignment() && address.remainder == 0 {
                address.modulus = format.alignment();
            }
            let channels = element.load_channels(s, format, address, (1 << ty.components) - 1);
            let narrow = if format.numeric.is_integer() {
                Op::U2u
            } else {
                Op::F2f
            };
            Ok(s.vector_of(ty.components, |s, index| {
                let word = channels[usize::from(index)].expect("it is wanted");
                match ty.bits {
                    32 => word,
                    bits => s.convert(narrow, bits, word),
                }
            }))
        }
        _ => Err(Diagnostic::at(
            s.source as usize,
            format!("this `{}` of type {ty} is not supported", old.op.name()),
        )),
    }
}
