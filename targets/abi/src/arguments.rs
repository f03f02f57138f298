//! Launch arguments: what a wave finds in its registers, and how the `args:` line spells that.

use crate::{MAX_SETS, PixelInput};
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// The high half of every address that is passed as 32 bits, by default and under RADV.
pub const ADDRESS_HIGH: u32 = 0xffff_8000;
/// The most bytes of push constants.
pub const MAX_PUSH_BYTES: u32 = 256;
/// The SGPRs that a driver can fill, from `COMPUTE_USER_DATA_0` on.
pub const MAX_USER_SGPRS: u32 = 16;
/// The same for a graphics stage.
pub const MAX_GRAPHICS_USER_SGPRS: u32 = 32;
/// The first of those in a merged stage, where the hardware's own come before them.
pub const FIRST_NGG_USER_SGPR: u8 = 8;
/// Arguments lie within this many registers of either file.
pub(crate) const REGISTERS: u8 = 64;

/// What an argument holds when a wave starts. Axes count from 0 for x.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArgKind {
    /// The scratch base: 48 address bits, with bit 63 set.
    Scratch,
    /// This descriptor set's address. Like that of every table, it is the low half in one SGPR, or
    /// the whole in two.
    Set(u8),
    /// The push constants' address.
    PushAddress,
    /// The push constant dword at this byte.
    Push(u16),
    /// The three workgroup counts.
    Grid,
    /// The address of the three workgroup counts.
    GridAddress,
    /// The workgroup id along an axis.
    Group(u8),
    /// Waves in the workgroup in bits 5:0; this wave's index in bits 24:20, or on gfx900 and
    /// gfx1010 in bits 11:6. In an NGG stage, the group's vertices in bits 20:12 and its primitives
    /// in bits 30:22.
    GroupInfo,
    /// This wave's byte offset from the scratch base.
    ScratchOffset,
    /// The local invocation id along an axis.
    Local(u8),
    /// The local invocation id, 10 bits an axis.
    LocalPacked,
    /// Under HSA, the address of the kernarg segment.
    KernargAddress,
    /// Under HSA, the preloaded dword at this byte of that segment.
    Kernarg(u16),
    /// Under HSA, the scratch base as a plain address.
    FlatScratchInit,
    /// An SGPR that a log lists without saying what it holds. The code is right for the driver that
    /// wrote the log.
    Unnamed,
    /// An argument of a dump that came without its `args` line. Code that has one cannot be
    /// launched.
    Unknown,
    /// The address of an array of the sets' addresses, which a set's number indexes.
    SetTable,
    /// The address of the dynamic buffers' descriptors.
    DynamicAddress,
    /// SGPRs of the driver's own, which only NIR can read.
    Own(ArgName),

    /// In a graphics stage, the address of a table of 16-byte entries. Entry 0 starts with what
    /// `scratch` would hold, 10 is the descriptor of the attribute ring, and the sample positions
    /// start at 11.
    Rings,
    /// The address of the vertex buffers' descriptors, which a binding's number indexes.
    VertexBuffers,
    /// The draw's first vertex, or for an indexed draw its vertex offset.
    BaseVertex,
    /// The draw's first instance.
    StartInstance,
    /// The draw's index among those of one indirect command.
    DrawId,
    /// The view that is being drawn.
    ViewIndex,
    /// A register of either file that holds nothing, and only keeps a place. It may repeat.
    Unused,
    /// In a merged stage, this wave's lanes of the first shader in bits 7:0, and in bits 15:8 those
    /// of the second, or its primitives. But for the hull stage, its index in bits 27:24 and the
    /// group's waves in bits 31:28. The legacy geometry stage has its id for messages in bits 23:16.
    WaveInfo,
    /// The group's offset in the ring of tessellation.
    OffchipOffset,
    /// The group's offset in the attribute ring, in units of 512 bytes, in bits 14:0.
    AttributeOffset,
    /// The vertex index, without the base vertex.
    VertexId,
    /// The instance index, without the first instance.
    InstanceId,
    /// In the legacy vertex stage, the id of the primitive that the vertex provokes.
    PrimitiveId,
    /// In an NGG stage, one of the three VGPRs that say which vertices of the group make the lane's
    /// primitive.
    GsVertices(u8),
    /// The id of that primitive.
    GsPrimitiveId,
    /// The invocation of a geometry shader.
    GsInvocationId,
    /// What interpolation needs in m0: where the wave's parameters lie in LDS, and which quads
    /// start a primitive. Bit 31 says that no centroid was computed.
    PrimMask,
    /// Two bits for each quad, which say which vertex of its primitive is the provoking one.
    ProvokingVertex,
    /// What the rasteriser gives each fragment.
    Pixel(PixelInput),
    /// In the hull stage, the group's offset in the ring of tessellation factors.
    FactorOffset,
    /// In the hull stage from gfx1100 on, the wave's index in its group, in bits 2:0.
    WaveId,
    /// In the hull stage, the primitive id of the lane's patch.
    PatchId,
    /// That patch's index in the group in bits 7:0, and the control shader's invocation in bits 12:8.
    RelativeIds,
    /// In the hull stage before gfx1100, the index in the group of the lane's input vertex.
    RelativeVertexId,
    /// The first coordinate of the vertex that an evaluation shader makes.
    TessU,
    /// Its second coordinate.
    TessV,
    /// The index that its patch had in its group of the hull stage.
    TessRelativePatchId,
    /// The primitive id of that patch.
    TessPatchId,
    /// In the legacy geometry stage, the wave's offset in the ring of emitted vertices.
    OutputRingOffset,
    /// In a task shader, the address of the table that `rings` points to in the other stages. Its
    /// entries 7 and 8 are the descriptors of the rings of grids and of payloads.
    TaskRings,
    /// An entry of those rings, counted on through their laps, which the command processor writes.
    /// A task shader gets that of its first workgroup, and a mesh shader that of its task.
    TaskRingEntry,
}

/// The name of an argument of the driver's own: up to 23 small letters, digits and underscores.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ArgName {
    length: u8,
    letters: [u8; 23],
}

impl ArgName {
    fn new(text: &str) -> Option<Self> {
        let is_letter = |byte: u8| byte.is_ascii_lowercase() || byte == b'_';
        let is_name = text.bytes().next().is_some_and(is_letter)
            && text
                .bytes()
                .all(|byte| is_letter(byte) || byte.is_ascii_digit());
        let mut letters = [0; _];
        letters
            .get_mut(..text.len())?
            .copy_from_slice(text.as_bytes());
        let length = text.len() as u8;
        is_name.then_some(Self { length, letters })
    }

    /// The name as text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.letters[..self.length.into()]).expect("a name is ASCII")
    }
}

impl fmt::Debug for ArgName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

const NAMES: &[(&str, ArgKind)] = &[
    ("set_table", ArgKind::SetTable),
    ("dynamic_address", ArgKind::DynamicAddress),
    ("scratch", ArgKind::Scratch),
    ("push_address", ArgKind::PushAddress),
    ("grid", ArgKind::Grid),
    ("grid_address", ArgKind::GridAddress),
    ("group_x", ArgKind::Group(0)),
    ("group_y", ArgKind::Group(1)),
    ("group_z", ArgKind::Group(2)),
    ("group_info", ArgKind::GroupInfo),
    ("scratch_offset", ArgKind::ScratchOffset),
    ("local_x", ArgKind::Local(0)),
    ("local_y", ArgKind::Local(1)),
    ("local_z", ArgKind::Local(2)),
    ("local_packed", ArgKind::LocalPacked),
    ("kernarg_address", ArgKind::KernargAddress),
    ("flat_scratch_init", ArgKind::FlatScratchInit),
    ("unnamed", ArgKind::Unnamed),
    ("unknown", ArgKind::Unknown),
    ("rings", ArgKind::Rings),
    ("vertex_buffers", ArgKind::VertexBuffers),
    ("base_vertex", ArgKind::BaseVertex),
    ("start_instance", ArgKind::StartInstance),
    ("draw_id", ArgKind::DrawId),
    ("view_index", ArgKind::ViewIndex),
    ("unused", ArgKind::Unused),
    ("wave_info", ArgKind::WaveInfo),
    ("offchip_offset", ArgKind::OffchipOffset),
    ("attribute_offset", ArgKind::AttributeOffset),
    ("vertex_id", ArgKind::VertexId),
    ("instance_id", ArgKind::InstanceId),
    ("primitive_id", ArgKind::PrimitiveId),
    ("gs_vertices0", ArgKind::GsVertices(0)),
    ("gs_vertices1", ArgKind::GsVertices(1)),
    ("gs_vertices2", ArgKind::GsVertices(2)),
    ("gs_primitive_id", ArgKind::GsPrimitiveId),
    ("gs_invocation_id", ArgKind::GsInvocationId),
    ("prim_mask", ArgKind::PrimMask),
    ("provoking_vertex", ArgKind::ProvokingVertex),
    ("factor_offset", ArgKind::FactorOffset),
    ("wave_id", ArgKind::WaveId),
    ("patch_id", ArgKind::PatchId),
    ("rel_ids", ArgKind::RelativeIds),
    ("rel_vertex_id", ArgKind::RelativeVertexId),
    ("tess_u", ArgKind::TessU),
    ("tess_v", ArgKind::TessV),
    ("tess_rel_patch_id", ArgKind::TessRelativePatchId),
    ("tess_patch_id", ArgKind::TessPatchId),
    ("output_ring_offset", ArgKind::OutputRingOffset),
    ("task_rings", ArgKind::TaskRings),
    ("task_ring_entry", ArgKind::TaskRingEntry),
];

impl ArgKind {
    /// Whether the driver writes it (a user SGPR), rather than the hardware.
    pub fn is_user(self) -> bool {
        use ArgKind::*;
        let is_system_sgpr = matches!(
            self,
            Group(_)
                | GroupInfo
                | ScratchOffset
                | Unused
                | WaveInfo
                | OffchipOffset
                | AttributeOffset
                | PrimMask
                | ProvokingVertex
                | FactorOffset
                | WaveId
                | OutputRingOffset
        );
        !is_system_sgpr && !self.is_in_vgprs()
    }

    /// A small number for a kind that has a name of its own, by which an instruction can hold it.
    #[doc(hidden)]
    pub fn code(self) -> Option<u32> {
        let place = NAMES.iter().position(|&(_, kind)| kind == self);
        place.map(|place| place as u32)
    }

    /// The kind that has this [`code`](Self::code).
    #[doc(hidden)]
    pub fn of_code(code: u32) -> Option<Self> {
        NAMES.get(code as usize).map(|&(_, kind)| kind)
    }

    /// Whether it says what the argument holds.
    pub fn is_named(self) -> bool {
        !matches!(self, Self::Unnamed | Self::Unknown)
    }

    /// Whether it is the address of a table, which may have 32 or 64 bits.
    pub fn is_table_address(self) -> bool {
        use ArgKind::*;
        matches!(
            self,
            Set(_) | SetTable | PushAddress | DynamicAddress | VertexBuffers
        )
    }

    /// Whether each lane has its own.
    pub fn is_in_vgprs(self) -> bool {
        use ArgKind::*;
        matches!(
            self,
            Local(_)
                | LocalPacked
                | VertexId
                | InstanceId
                | PrimitiveId
                | GsVertices(_)
                | GsPrimitiveId
                | GsInvocationId
                | Pixel(_)
                | PatchId
                | RelativeIds
                | RelativeVertexId
                | TessU
                | TessV
                | TessRelativePatchId
                | TessPatchId
        )
    }

    /// How many registers it may take.
    fn dwords(self) -> RangeInclusive<u8> {
        use ArgKind::*;
        match self {
            Unknown | Own(_) => 1..=REGISTERS,
            Scratch | Rings | TaskRings | GridAddress | KernargAddress | FlatScratchInit => 2..=2,
            Pixel(input) => input.dwords()..=input.dwords(),
            Grid => 3..=3,
            _ if self.is_table_address() => 1..=2,
            _ => 1..=1,
        }
    }
}

/// Any name that means nothing to the compiler is that of an argument of the driver's own.
impl FromStr for ArgKind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(&(_, kind)) = NAMES.iter().find(|(known, _)| *known == name) {
            return Ok(kind);
        }
        if let Some(input) = PixelInput::all().find(|input| input.name() == name) {
            return Ok(Self::Pixel(input));
        }
        let (stem, digits) =
            name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let number = digits.parse().unwrap_or(u32::MAX);
        let is_dword = number < MAX_PUSH_BYTES && number % 4 == 0;
        match stem {
            "set" if number < MAX_SETS => Ok(Self::Set(number as u8)),
            "set" => Err(format!("`{name}` must name one of the {MAX_SETS} sets")),
            "push" if is_dword => Ok(Self::Push(number as u16)),
            "kernarg" if is_dword => Ok(Self::Kernarg(number as u16)),
            "push" | "kernarg" => Err(format!(
                "`{name}` must name a byte below {MAX_PUSH_BYTES} that is a multiple of 4"
            )),
            _ => ArgName::new(name).map(Self::Own).ok_or_else(|| {
                format!("`{name}` is not a name of up to 23 small letters, digits and underscores")
            }),
        }
    }
}

impl fmt::Display for ArgKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Set(set) => write!(f, "set{set}"),
            Self::Push(byte) => write!(f, "push{byte}"),
            Self::Kernarg(byte) => write!(f, "kernarg{byte}"),
            Self::Pixel(input) => f.write_str(input.name()),
            Self::Own(name) => f.write_str(name.as_str()),
            _ => f.write_str(
                NAMES
                    .iter()
                    .find(|(_, kind)| kind == self)
                    .ok_or(fmt::Error)?
                    .0,
            ),
        }
    }
}

/// One entry of the `args` line, such as `grid_address=s[5:6]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arg {
    /// What it holds.
    pub kind: ArgKind,
    /// Whether each lane has its own, in VGPRs. Otherwise it lies in SGPRs.
    pub in_vgprs: bool,
    /// The number of its first register.
    pub register: u8,
    /// How many registers it takes. A fragment input that is listed but not enabled takes none.
    pub dwords: u8,
}

impl Arg {
    /// An argument that starts at `register`, and takes as few as its kind may.
    pub fn new(kind: ArgKind, register: u8) -> Self {
        Self {
            kind,
            in_vgprs: kind.is_in_vgprs(),
            register,
            dwords: *kind.dwords().start(),
        }
    }

    /// A fragment input that is not enabled, and only keeps its place in a list: `name=none`.
    pub fn disabled(input: PixelInput) -> Self {
        Self {
            dwords: 0,
            ..Self::new(ArgKind::Pixel(input), 0)
        }
    }

    /// Whether its registers suit its kind.
    pub(crate) fn check_shape(&self) -> Result<(), String> {
        let kind = self.kind;
        // A variant can hold a number that no name has.
        if matches!(
            kind,
            ArgKind::Set(_) | ArgKind::Push(_) | ArgKind::Kernarg(_)
        ) {
            kind.to_string().parse::<ArgKind>()?;
        }
        let dwords = kind.dwords();
        let suits_file = self.in_vgprs == kind.is_in_vgprs() || kind == ArgKind::Unused;
        let is_disabled = matches!(kind, ArgKind::Pixel(input) if *self == Self::disabled(input));
        let suits = is_disabled || (suits_file && dwords.contains(&self.dwords));
        match dwords.into_inner() {
            _ if suits || kind == ArgKind::Unknown => Ok(()),
            (1, _) if kind.is_in_vgprs() => Err(format!("`{kind}` takes 1 VGPR")),
            (dwords, _) if kind.is_in_vgprs() => Err(format!("`{kind}` takes {dwords} VGPRs")),
            (_, REGISTERS) => Err(format!(
                "`{kind}` is no argument that shc knows, and one of the driver's own takes SGPRs"
            )),
            (1, 2) => Err(format!("`{kind}` takes 1 or 2 SGPRs")),
            (dwords, _) => Err(format!("`{kind}` takes {dwords} SGPR(s)")),
        }
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        other.in_vgprs == self.in_vgprs
            && other.register < self.end()
            && self.register < other.end()
    }

    /// Reads what follows `args:`. The error is the entry at fault and its cause.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, (&str, String)> {
        let mut args: Vec<Self> = Vec::new();
        for entry in text.split_whitespace() {
            let arg: Self = entry.parse().map_err(|cause| (entry, cause))?;
            if let Some(other) = args.iter().find(|other| other.overlaps(&arg)) {
                return Err((entry, format!("`{arg}` shares a register with `{other}`")));
            }
            args.push(arg);
        }
        Ok(args)
    }

    /// The register after the last one.
    pub fn end(self) -> u8 {
        self.register + self.dwords
    }
}

impl FromStr for Arg {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_ascii_lowercase();
        let malformed =
            || format!("`{text}` is not an argument such as `set0=s2` or `scratch=s[0:1]`");
        let (name, place) = lower.split_once('=').ok_or_else(malformed)?;
        let kind: ArgKind = name.parse()?;
        if let (ArgKind::Pixel(input), "none") = (kind, place) {
            return Ok(Self::disabled(input));
        }
        let range = place
            .strip_prefix(['s', 'v'])
            .ok_or_else(malformed)?
            .trim_matches(['[', ']']);
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let (Ok(first), Ok(last)) = (first.parse::<u8>(), last.parse::<u8>()) else {
            return Err(malformed());
        };
        if last < first || last >= REGISTERS {
            return Err(format!(
                "`{text}` must name a rising range of the first {REGISTERS} registers"
            ));
        }
        let arg = Self {
            kind,
            in_vgprs: place.starts_with('v'),
            register: first,
            dwords: last - first + 1,
        };
        arg.check_shape().map(|()| arg)
    }
}

impl fmt::Display for Arg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.dwords == 0 && matches!(self.kind, ArgKind::Pixel(_)) {
            return write!(f, "{}=none", self.kind);
        }
        write!(f, "{}={}", self.kind, if self.in_vgprs { 'v' } else { 's' })?;
        match self.dwords {
            1 => write!(f, "{}", self.register),
            _ => write!(f, "[{}:{}]", self.register, self.end() - 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pretty_assertions::assert_eq;

    #[test]
    fn arguments_print_as_they_were_written() {
        let text = "scratch=s[0:1] set1=s2 push_address=s3 push8=s4 grid_address=s[5:6] table=s[7:10] set2=s[12:13] group_x=s14 local_packed=v0 unused=s15 unused=v1 persp_sample=none pull_model=v[2:4]";
        let printed: Vec<_> = Arg::parse_list(text)
            .unwrap()
            .iter()
            .map(Arg::to_string)
            .collect();
        assert_eq!(printed.join(" "), text);
    }

    #[test]
    fn impossible_arguments_are_refused() {
        for text in [
            "set0=v0",
            "grid=s[0:1]",
            "push3=s0",
            "set0=s1 scratch=s[0:1]",
            "set0=s255",
            "set0",
            "set32=s0",
            "set0=s[0:2]",
            "table=v0",
            "9lives=s0",
            "persp_center=v0",
            "set0=none",
        ] {
            assert!(Arg::parse_list(text).is_err(), "{text}");
        }
    }
}
