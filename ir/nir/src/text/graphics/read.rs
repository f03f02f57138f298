//! Reads the attributes of an op that only a graphics stage has.
//!
//! Mesa's ops on inputs and outputs take vectors, and end in an operand that is added to the
//! location. They are read as one op for each scalar, without that operand. An op that keeps it
//! counts components with it, where Mesa counts locations.

use super::location;
use crate::text::attributes::{named, write_mask};
use crate::text::body::Body;
use crate::text::cursor::{Cursor, Parsed, shown};
use crate::text::image::texel_kind;
use crate::text::spelling;
use crate::*;
use arrayvec::ArrayVec;
use shc_abi::ShaderStage;
use shc_format::VertexFormat;
use shc_support::Diagnostic;

const WEIGHTINGS: [(&str, Weighting); 6] = [
    ("smooth", Weighting::Perspective),
    ("none", Weighting::Perspective),
    ("noperspective", Weighting::Linear),
    ("INTERP_MODE_SMOOTH", Weighting::Perspective),
    ("INTERP_MODE_NONE", Weighting::Perspective),
    ("INTERP_MODE_NOPERSPECTIVE", Weighting::Linear),
];

/// Whatever the text gave, before the op picks what it needs.
#[derive(Default)]
struct Given {
    base: u32,
    component: u8,
    kind: Option<TexelKind>,
    location: Option<Location>,
    high_half: bool,
    /// Only Mesa prints these.
    slots: Option<u8>,
    reach: Option<u8>,
    /// Mesa's mark for vertices that are in Vulkan's order.
    is_strict: bool,
    weighting: Option<Weighting>,
    write_mask: Option<u16>,
    flags: ExportFlags,
    format: Option<VertexFormat>,
    access: Access,
    align_mul: Option<u32>,
    align_offset: u32,
    /// Mesa's marks of the ring that an access is to.
    is_payload: bool,
    is_output: bool,
    is_swizzled: bool,
}

impl Given {
    fn parse(cursor: &mut Cursor) -> Parsed<Self> {
        let mut given = Self::default();
        if cursor.eat(b'(') && !cursor.eat(b')') {
            given.read(cursor)?;
            while cursor.eat(b',') {
                given.read(cursor)?;
            }
            cursor.expect(b')')?;
        }
        Ok(given)
    }

    fn read(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let start = *cursor;
        if cursor.eat_word(b"io") {
            return self.read_semantics(cursor);
        }
        let key = cursor.key();
        if matches!(key, b"xfb" | b"xfb2") {
            let is_empty = cursor.eat(b'(') && cursor.eat(b')');
            let refusal = || start.error("transform feedback is not supported");
            return is_empty.then_some(()).ok_or_else(refusal);
        }
        cursor.expect(b'=')?;
        match key {
            b"base" | b"target" => self.base = cursor.number()?,
            b"component" => self.component = cursor.number()?,
            b"dest_type" | b"src_type" if cursor.eat_word(b"invalid") => {}
            b"dest_type" | b"src_type" => self.kind = Some(named(cursor, "type", texel_kind)?),
            b"interp_mode" => {
                let find = |word: &[u8]| spelling::find(&WEIGHTINGS, word);
                self.weighting = Some(named(cursor, "interpolation", find)?);
            }
            b"wrmask" | b"write_mask" => self.write_mask = Some(write_mask(cursor)?),
            b"enabled_channels" => self.write_mask = Some(cursor.number()?),
            b"flags" => {
                let unknown = start.error("an export has the flags 1, 2 and 4");
                self.flags = ExportFlags::from_bits(cursor.number()?).ok_or(unknown)?;
            }
            b"format" => self.format = Some(named(cursor, "format", vertex_format)?),
            b"align_mul" => match cursor.number::<u32>()? {
                0 => {}
                multiple if multiple.is_power_of_two() => self.align_mul = Some(multiple),
                _ => return Err(start.error("`align_mul` must be a power of two")),
            },
            b"align_offset" => self.align_offset = cursor.number()?,
            b"access" => self.read_access(cursor)?,
            b"mem_modes" => {
                self.is_payload = cursor.eat_word(b"task_payload");
                self.is_output = cursor.eat_word(b"shader_out");
                if !self.is_payload && !self.is_output {
                    named(cursor, "memory mode", |word| {
                        matches!(word, b"0" | b"shader_in").then_some(())
                    })?
                }
            }
            b"stream_id" if cursor.number::<u32>()? == 0 => {}
            b"stream_id" => return Err(start.error("geometry streams are not supported")),
            // A hint, which changes no result.
            b"range" => drop(cursor.key()),
            _ => return Err(start.error(format!("unsupported attribute `{}`", shown(key)))),
        }
        Ok(())
    }

    fn read_access(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        loop {
            let mut ahead = *cursor;
            self.is_swizzled |= ahead.eat_text(b"is-swizzled-amd");
            self.access |= named(cursor, "access", |word| match word {
                // The descriptor says whether the buffer is swizzled.
                b"none" | b"is-swizzled-amd" | b"speculatable" => Some(Access::empty()),
                b"cp-ge-coherent-amd" => Some(Access::COHERENT | Access::VOLATILE),
                _ => spelling::find(&spelling::ACCESS, word),
            })?;
            if !cursor.eat(b'|') {
                return Ok(());
            }
        }
    }

    /// `location=VARYING_SLOT_VAR0 slots=1 high_16bits`
    fn read_semantics(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        while !matches!(cursor.peek(), b',' | b')') {
            let start = *cursor;
            match cursor.word() {
                b"location" => {
                    cursor.expect(b'=')?;
                    self.location = Some(named(cursor, "location", location::named)?);
                }
                b"slots" => {
                    cursor.expect(b'=')?;
                    self.slots = Some(cursor.number()?);
                }
                b"reach" => {
                    cursor.expect(b'=')?;
                    self.reach = Some(cursor.number()?);
                }
                b"explicit_strict" => self.is_strict = true,
                b"high_16bits" => self.high_half = true,
                b"dualsrc" if self.location == Some(Location::Color(0)) => {
                    self.location = Some(Location::SecondColor)
                }
                // Hints, and what the interface of a lowered shader says too.
                b"mediump" | b"no_varying" | b"no_sysval_output" | b"no_signed_zero" => {}
                _ => return Err(start.expected("a mark of an input or output that shc supports")),
            }
        }
        Ok(())
    }

    /// The address is `align_offset` past a multiple of this, which is at most 256.
    fn multiple(&self, natural: u32) -> u32 {
        self.align_mul.unwrap_or(natural).clamp(1, 256)
    }
}

/// By Vulkan's name or by Mesa's, which lists a packed format's channels from the low bits up.
fn vertex_format(word: &[u8]) -> Option<VertexFormat> {
    let name = str::from_utf8(word).ok()?;
    let name = name.strip_prefix("pipe_format_").unwrap_or(name);
    let name = match name.split_once('_')? {
        ("r11g11b10", "float") => "b10g11r11_ufloat_pack32".into(),
        ("r10g10b10a2", numeric) => format!("a2b10g10r10_{numeric}_pack32"),
        ("b10g10r10a2", numeric) => format!("a2r10g10b10_{numeric}_pack32"),
        (channels, "float") => format!("{channels}_sfloat"),
        _ => name.into(),
    };
    VertexFormat::from_name(&name)
}

impl Body<'_> {
    /// Reads what follows the operands.
    pub(in crate::text) fn graphics_intrinsic(&mut self, op: Op, ty: Type) -> Parsed<Value> {
        let start = self.cursor;
        let given = Given::parse(&mut self.cursor)?;
        let missing = |name| start.error(format!("`{}` needs the attribute `{name}`", op.name()));
        let too_large = |_| start.error(format!("a base of {} is out of range", given.base));
        let attrs = match op.attr_kind() {
            AttrKind::Io
                if op == Op::LoadInputVertex && given.slots.is_some() && !given.is_strict =>
            {
                return Err(start.error(
                    "vertices in the rasteriser's order, without `explicit_strict`, are not supported",
                ));
            }
            AttrKind::Io => {
                let location = given.location.ok_or_else(|| missing("io location"))?;
                let kind = given.kind.unwrap_or(TexelKind::Float);
                let mut io = Io {
                    reach: given.reach.unwrap_or(1),
                    high_half: given.high_half,
                    base: given.base.try_into().map_err(too_large)?,
                    ..Io::new(location, given.component, kind)
                };
                if let Some(slots) = given.slots.filter(|_| op.indexes_location()) {
                    io.reach = slots.saturating_sub(1).saturating_mul(4) | 1;
                    self.count_offset_in_components();
                }
                return self.scalar_accesses(start, op, ty, io, given.write_mask);
            }
            AttrKind::Barycentric => {
                Attrs::Barycentric(given.weighting.ok_or_else(|| missing("interp_mode"))?)
            }
            AttrKind::Export => {
                let mask = given.write_mask.ok_or_else(|| missing("wrmask"))?;
                self.pad_exported_vectors(op);
                Attrs::Export(Export {
                    target: match op {
                        Op::ExportDualSrcBlendAmd => Export::DUAL_SOURCE,
                        _ => given.base.try_into().map_err(too_large)?,
                    },
                    // The validator refuses a mask as wide as that.
                    write_mask: mask.try_into().unwrap_or(u8::MAX),
                    flags: given.flags,
                })
            }
            AttrKind::Typed => {
                let format = given.format.ok_or_else(|| missing("format"))?;
                let multiple = given.multiple(1);
                let mut typed =
                    Typed::new(format, given.base.try_into().map_err(too_large)?, multiple);
                typed.align_offset = (given.align_offset % multiple) as u8;
                Attrs::Typed(typed)
            }
            AttrKind::Memory => {
                let data = match self.operands.first() {
                    Some(&stored) if ty == Type::VOID => self.builder.ty(stored),
                    _ => ty,
                };
                let multiple = given.multiple(u32::from(data.bits / 8));
                Attrs::Memory(Memory {
                    base: given.base.try_into().map_err(too_large)?,
                    write_mask: given.write_mask.unwrap_or(u16::MAX),
                    align_offset: (given.align_offset % multiple) as u8,
                    access: given.access,
                    ..Memory::aligned(multiple)
                })
            }
            AttrKind::Index => Attrs::Index(given.base),
            _ => Attrs::None,
        };
        let is_plain_ring = given.is_payload
            || (self.stage == ShaderStage::Mesh && given.is_output && !given.is_swizzled);
        let op = if is_plain_ring {
            self.as_plain_access(op)
        } else {
            op
        };
        Ok(self.builder.inst(op, ty, &self.operands, attrs))
    }

    /// The rings of payloads and of a mesh shader's outputs are buffers without a stride, of which
    /// any type is read and written.
    fn as_plain_access(&mut self, op: Op) -> Op {
        let (plain, kept) = match (op, self.operands.len()) {
            (Op::LoadBufferAmd, 4) => (Op::LoadSsbo, 1),
            (Op::StoreBufferAmd, 5) => (Op::StoreSsbo, 2),
            _ => return op,
        };
        let offset = self.builder.inst(
            Op::Iadd,
            Type::B32,
            &self.operands[kept..kept + 2],
            Attrs::None,
        );
        self.operands.truncate(kept);
        self.operands.push(offset);
        plain
    }

    /// The last channels may be left out if they are not written.
    fn pad_exported_vectors(&mut self, op: Op) {
        let rows = usize::from(op == Op::ExportRowAmd);
        for index in 0..self.operands.len().saturating_sub(rows) {
            let data = self.operands[index];
            let Type { bits, components } = self.builder.ty(data);
            if components < 4 {
                let channels = [0, 1, 2, 3].map(|channel| match channel < components {
                    true => self.builder.channel(data, channel),
                    false => self.builder.undef(bits),
                });
                self.operands[index] = self.builder.vector(&channels);
            }
        }
    }

    fn count_offset_in_components(&mut self) {
        let Some(offset) = self.operands.last_mut() else {
            return;
        };
        *offset = match self.builder.function.constant(*offset) {
            Some(locations) => self
                .builder
                .constant(32, u64::from((locations as u32).wrapping_mul(4))),
            None => {
                let two = self.builder.constant(32, 2);
                self.builder
                    .inst(Op::Ishl, Type::B32, &[*offset, two], Attrs::None)
            }
        };
    }

    fn scalar_accesses(
        &mut self,
        start: Cursor,
        op: Op,
        ty: Type,
        mut io: Io,
        write_mask: Option<u16>,
    ) -> Parsed<Value> {
        if self.operands.len() == op.info().operands.len() + 1 {
            let offset = self.operands.pop();
            let offset = offset.and_then(|offset| self.builder.function.constant(offset));
            io = offset.and_then(|offset| moved(io, offset)).ok_or_else(|| {
                start.error("the offset of an input or output must be a constant within its array")
            })?;
        }
        let of_channel = |channel: u8| {
            Attrs::Io(Io {
                component: io.component.saturating_add(channel),
                ..io
            })
        };
        match self.operands[..] {
            [data, ..] if op.info().result == VOID => {
                let channels = 0..self.builder.ty(data).components;
                let mask = write_mask.unwrap_or(u16::MAX);
                let stores = channels.filter(|channel| mask >> channel & 1 != 0);
                let last = stores.fold(None, |_, channel| {
                    self.operands[0] = self.builder.channel(data, channel);
                    Some(
                        self.builder
                            .inst(op, ty, &self.operands, of_channel(channel)),
                    )
                });
                last.ok_or_else(|| Diagnostic::at(start.at, "the write mask names no component"))
            }
            _ if ty.components > 1 => {
                let scalar = Type::scalar(ty.bits);
                let load = |channel| {
                    self.builder
                        .inst(op, scalar, &self.operands, of_channel(channel))
                };
                let loads: ArrayVec<_, 16> = (0..ty.components).map(load).collect();
                Ok(self.builder.vector(&loads))
            }
            _ => Ok(self.builder.inst(op, ty, &self.operands, Attrs::Io(io))),
        }
    }
}

/// The same component so many locations further on.
fn moved(io: Io, offset: u64) -> Option<Io> {
    let offset = u8::try_from(offset).ok()?;
    Some(Io {
        location: io.location.after(offset)?,
        base: io.base.checked_add(offset)?,
        ..io
    })
}
