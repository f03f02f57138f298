//! What image and typed buffer instructions take: their columns of the op table, their modifiers,
//! and the layout of an image address.

use crate::{Access, Atomic, Counter, Features, Generation, Half, Op, Target, VgprList};
use arrayvec::ArrayVec;

/// The column of an image op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    /// What it does.
    pub kind: ImageKind,
    /// The suffixes of its mnemonic, which say what its address has besides the coordinates.
    pub form: ImageForm,
}

/// What an image op does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    /// Reads the texel at integer coordinates.
    Load,
    /// Writes it.
    Store,
    /// Changes its bits. `dmask` has a bit for each dword of the data.
    Atomic,
    /// Gives the width, height, depth and number of levels. Its whole address is a level.
    Size,
    /// Reads one channel of four samples of a texel.
    LoadFourSamples,
    /// gfx1030's forerunner of that, whose result has a register for each bit of `dmask`.
    LoadSamples,
    /// Filters through a sampler.
    Sample,
    /// Gives one channel of the four texels that a bilinear filter would blend.
    Gather,
    /// Gives one channel of four texels in a row.
    GatherRow,
    /// Gives the LOD that a sample would use: clamped, and then as it was computed.
    Lod,
    /// Tests a ray against a node of a bounding volume hierarchy.
    Ray(RayNode),
}

/// The nodes that a ray instruction takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RayNode {
    /// One of four children, by a pointer of 32 bits.
    Pointer32,
    /// The same by a pointer of 64 bits.
    Pointer64,
    /// Two such nodes. The op also overwrites the ray's origin and direction.
    Pair,
    /// One of eight children. It overwrites them too.
    Eight,
}

bitflags::bitflags! {
    /// The suffixes of an image mnemonic. Without `LOD`, `LOD_ZERO` or `GRADIENTS`, an op with a
    /// sampler works the LOD out from the coordinates of its quad.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ImageForm: u16 {
        /// `_o`: the address has texel offsets.
        const OFFSET = 1;
        /// `_b`: it has a bias for the LOD.
        const BIAS = 1 << 1;
        /// `_c`: it has a value with which each texel is compared.
        const COMPARE = 1 << 2;
        /// `_d`: it has the derivatives of the coordinates.
        const GRADIENTS = 1 << 3;
        /// `_l` and `_mip`: it has the LOD, or the level.
        const LOD = 1 << 4;
        /// `_cl`: it has the least LOD.
        const CLAMP = 1 << 5;
        /// `_lz`: the LOD is 0.
        const LOD_ZERO = 1 << 6;
        /// `_g16`: the derivatives have 16 bits.
        const G16 = 1 << 7;
        /// `_cd`: one lane's derivatives serve its whole quad.
        const COARSE = 1 << 8;
        /// `_pck`: the data is the texel's bits, without conversion.
        const PACKED = 1 << 9;
        /// `_sgn`: those bits are sign-extended.
        const SIGNED = 1 << 10;
    }

    /// The switches of an image instruction. [`Op::texel_flags`] says which an op takes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct TexelFlags: u8 {
        /// Coordinates count texels. Stores and atomics must have it, where it exists.
        const UNORM = 1;
        /// The descriptor has only its first four dwords.
        const R128 = 1 << 1;
        /// The address has 16-bit parts.
        const A16 = 1 << 2;
        /// The result has one more dword, which is set if a texel is not resident. All of the
        /// result must be zero beforehand. Typed buffer loads have this too.
        const TFE = 1 << 3;
        /// A LOD below the descriptor's warning level is reported.
        const LWE = 1 << 4;
        /// The data has 16-bit channels, two to a register. After an odd number of them, the
        /// last half keeps its value.
        const D16 = 1 << 5;
    }
}

/// The shape of an image, in the order of the `dim` field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dim {
    /// `s`
    #[default]
    D1,
    /// `s, t`
    D2,
    /// `s, t, r`
    D3,
    /// `s, t, face`
    Cube,
    /// `s, layer`
    D1Array,
    /// `s, t, layer`
    D2Array,
    /// `s, t, sample`
    D2Msaa,
    /// `s, t, layer, sample`
    D2MsaaArray,
}

impl Dim {
    /// In the order of their codes. A descriptor's type is 8 more.
    pub const ALL: [Self; 8] = [
        Self::D1,
        Self::D2,
        Self::D3,
        Self::Cube,
        Self::D1Array,
        Self::D2Array,
        Self::D2Msaa,
        Self::D2MsaaArray,
    ];

    /// As assembly spells it after `SQ_RSRC_IMG_`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::D1 => "1D",
            Self::D2 => "2D",
            Self::D3 => "3D",
            Self::Cube => "CUBE",
            Self::D1Array => "1D_ARRAY",
            Self::D2Array => "2D_ARRAY",
            Self::D2Msaa => "2D_MSAA",
            Self::D2MsaaArray => "2D_MSAA_ARRAY",
        }
    }

    /// The coordinates that run across texels, and so have derivatives and offsets.
    pub const fn axes(self) -> u8 {
        match self {
            Self::D1 | Self::D1Array => 1,
            Self::D3 => 3,
            _ => 2,
        }
    }

    /// Whether a layer or a face follows them. This is gfx9's `da` bit.
    pub const fn is_layered(self) -> bool {
        matches!(
            self,
            Self::Cube | Self::D1Array | Self::D2Array | Self::D2MsaaArray
        )
    }

    /// Whether the last coordinate is a sample.
    pub const fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Msaa | Self::D2MsaaArray)
    }

    /// All of its coordinates.
    pub const fn coordinates(self) -> u8 {
        self.axes() + self.is_layered() as u8 + self.is_multisampled() as u8
    }
}

/// The modifiers of image and typed buffer instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TexelMods {
    /// A bit for each channel of an image that is read or written. A gather has one.
    pub dmask: u8,
    /// gfx9 encodes only whether it is layered, and takes the rest from the descriptor. Its
    /// decoded instructions have `D1` or `D1Array`, and the shortest address of their op.
    pub dim: Dim,
    /// The switches.
    pub flags: TexelFlags,
    /// The format of a `tbuffer` op, by the chip's numbers. On gfx9, `data | number << 4`.
    pub format: u8,
}

impl TexelMods {
    /// Whether any of these switches is on.
    #[inline]
    pub const fn has(self, flags: TexelFlags) -> bool {
        self.flags.intersects(flags)
    }
}

/// The column of a buffer op that converts from or to a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Typed {
    /// How many channels it moves, from the first on.
    pub channels: u8,
    /// Each takes 16 bits of a register.
    pub d16: bool,
    /// A `tbuffer` op: the format is in the instruction, and the descriptor's selects do not apply.
    pub has_format: bool,
}

/// One value in an image address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressPart {
    /// Six signed bits for each axis, at bits 0, 8 and 16.
    Offset,
    /// What is added to the LOD.
    Bias,
    /// The value to compare with.
    Reference,
    /// The derivative of this coordinate by x.
    Ddx(u8),
    /// The derivative of this coordinate by y.
    Ddy(u8),
    /// One of those that [`Dim`] lists.
    Coordinate(u8),
    /// The LOD, or the level.
    Lod,
    /// The least LOD.
    Clamp,
}

/// Where a value lies in an image address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressSlot {
    /// The value.
    pub part: AddressPart,
    /// Its dword.
    pub dword: u8,
    /// Its half of that, if it has 16 bits.
    pub half: Option<Half>,
}

/// The values of an image address, in order.
pub type AddressLayout = ArrayVec<AddressSlot, { VgprList::CAPACITY }>;

/// The dwords in each operand of a scattered address.
pub type AddressGroups = ArrayVec<u8, { VgprList::CAPACITY }>;

impl Image {
    /// Whether `srcs[2]` is a sampler. Coordinates are then floats, and otherwise integers.
    pub const fn has_sampler(self) -> bool {
        use ImageKind::*;
        matches!(self.kind, Sample | Gather | GatherRow | Lod)
    }

    /// Whether it reads the coordinates of all four lanes of a quad, active or not.
    pub const fn has_implicit_lod(self) -> bool {
        let explicit = ImageForm::LOD
            .union(ImageForm::LOD_ZERO)
            .union(ImageForm::GRADIENTS);
        self.has_sampler() && !self.form.intersects(explicit)
    }

    /// Whether `dmask` picks one channel, of which the result has four values.
    pub const fn gathers(self) -> bool {
        use ImageKind::*;
        matches!(self.kind, Gather | GatherRow | LoadFourSamples)
    }

    /// The counter that its result is waited for by. Where a chip has one counter for all three,
    /// the results of different kinds are still written in any order.
    pub const fn counter(self) -> Counter {
        match self.kind {
            ImageKind::Ray(_) => Counter::Ray,
            ImageKind::LoadFourSamples | ImageKind::LoadSamples => Counter::Sample,
            _ if self.has_sampler() => Counter::Sample,
            _ => Counter::Load,
        }
    }

    /// The op that does this. An atomic is found by [`Op::image_atomic`].
    pub fn op(self) -> Option<Op> {
        Op::images().find(|op| op.info().image == Some(self))
    }

    /// Where each value of the address lies. A ray has none of these values.
    pub fn address(self, texel: TexelMods, target: Target) -> AddressLayout {
        use AddressPart::*;
        let a16 = texel.has(TexelFlags::A16);
        let g16 = self.form.contains(ImageForm::G16) || (a16 && target.info().a16_has_gradients);
        let when = |form, part| self.form.contains(form).then_some(part);
        let axes = if self.form.contains(ImageForm::GRADIENTS) {
            0..texel.dim.axes()
        } else {
            0..0
        };
        let coordinates = match self.kind {
            ImageKind::Size | ImageKind::Ray(_) => 0..0,
            _ => 0..texel.dim.coordinates(),
        };
        let body = coordinates
            .map(Coordinate)
            .chain(when(ImageForm::LOD, Lod))
            .chain(when(ImageForm::CLAMP, Clamp));

        let mut layout = AddressLayout::new();
        append(&mut layout, when(ImageForm::OFFSET, Offset), false);
        append(&mut layout, when(ImageForm::BIAS, Bias), a16);
        append(&mut layout, when(ImageForm::COMPARE, Reference), false);
        append(&mut layout, axes.clone().map(Ddx), g16);
        append(&mut layout, axes.map(Ddy), g16);
        append(&mut layout, body, a16);
        layout
    }

    /// The length of the address.
    pub fn address_dwords(self, texel: TexelMods, target: Target) -> u8 {
        match self.kind {
            ImageKind::Ray(node) => node.operands(texel).iter().sum(),
            _ => dwords_of(&self.address(texel, target)),
        }
    }

    /// The operands into which the address may be scattered. Those of several dwords are tuples,
    /// so a single one means that the whole address must be adjacent.
    pub fn address_groups(self, texel: TexelMods, target: Target) -> AddressGroups {
        let dwords = self.address_dwords(texel, target);
        if dwords <= target.info().scattered_addresses || target.info().scatters_in_part {
            self.encoded_groups(texel, target)
        } else {
            [dwords].into_iter().collect()
        }
    }

    /// The same as the encoding has room for, which on gfx1010 is more than works.
    pub(crate) fn encoded_groups(self, texel: TexelMods, target: Target) -> AddressGroups {
        let chip = target.info();
        let dwords = self.address_dwords(texel, target);
        let operands = match self.kind {
            _ if !chip.scatters_in_part => dwords,
            ImageKind::Ray(node) => return node.operands(texel).iter().copied().collect(),
            // The sampler's number takes the place of the last address.
            _ if self.is_vsample(target) => dwords.min(chip.scattered_addresses - 1),
            _ => dwords.min(chip.scattered_addresses),
        };
        let singles = std::iter::repeat_n(1, usize::from(operands) - 1);
        singles.chain([dwords + 1 - operands]).collect()
    }

    /// Whether it has gfx12's encoding VSAMPLE, and not VIMAGE.
    pub(crate) fn is_vsample(self, target: Target) -> bool {
        target.generation() >= Generation::Gfx12 && self.counter() == Counter::Sample
    }

    /// The registers of the channels, without the one that `tfe` adds.
    pub fn data_dwords(self, texel: TexelMods) -> u8 {
        let channels = match self.kind {
            ImageKind::Ray(RayNode::Pair | RayNode::Eight) => 10,
            ImageKind::Ray(_) => 4,
            _ if self.gathers() => 4,
            _ => texel.dmask.count_ones().max(1) as u8,
        };
        channels.div_ceil(1 + u8::from(texel.has(TexelFlags::D16)))
    }
}

/// Adds a group of values, which starts a dword. 16-bit values go in pairs.
fn append(layout: &mut AddressLayout, parts: impl IntoIterator<Item = AddressPart>, halves: bool) {
    let first = dwords_of(layout);
    for (index, part) in (0..).zip(parts) {
        layout.push(AddressSlot {
            part,
            dword: first + if halves { index / 2 } else { index },
            half: halves.then_some([Half::Low, Half::High][usize::from(index % 2)]),
        });
    }
}

fn dwords_of(layout: &AddressLayout) -> u8 {
    layout.last().map_or(0, |slot| slot.dword + 1)
}

impl RayNode {
    /// The dwords of the node, extent, origin, direction and inverse direction, of which the last
    /// two share three dwords with `a16`. gfx12's forms end in offsets of nodes instead.
    fn operands(self, texel: TexelMods) -> &'static [u8] {
        match (self, texel.has(TexelFlags::A16)) {
            (Self::Pointer32, false) => &[1, 1, 3, 3, 3],
            (Self::Pointer32, true) => &[1, 1, 3, 3],
            (Self::Pointer64, false) => &[2, 1, 3, 3, 3],
            (Self::Pointer64, true) => &[2, 1, 3, 3],
            (Self::Pair, _) => &[2, 2, 3, 3, 2],
            (Self::Eight, _) => &[2, 2, 3, 3, 1],
        }
    }
}

impl Op {
    /// The image ops, which are the last rows of the table.
    fn images() -> impl Iterator<Item = Self> {
        Self::ALL[Self::image_load as usize..].iter().copied()
    }

    /// The image op for an atomic, of either width.
    pub fn image_atomic(atomic: Atomic) -> Option<Self> {
        Self::images().find(|op| op.access() == Some(Access::Atomic(atomic)))
    }

    /// The typed buffer op that moves these channels, with 16-bit ones from the low half on.
    pub fn typed_buffer(access: Access, typed: Typed) -> Option<Self> {
        let mut rows = Self::ALL[Self::buffer_load_format_x as usize..].iter();
        rows.find(|op| op.info().typed == Some(typed) && op.access() == Some(access))
            .copied()
    }

    fn access(self) -> Option<Access> {
        self.info().memory.map(|memory| memory.access)
    }

    /// The switches that the op takes on this target.
    pub fn texel_flags(self, target: Target) -> TexelFlags {
        use ImageKind::*;
        let info = self.info();
        let is_load = self.access() == Some(Access::Load);
        let mut flags = TexelFlags::empty();
        let Some(image) = info.image else {
            let is_whole = info.memory.is_some_and(|memory| memory.d16.is_none());
            let is_by_descriptor = info.typed.is_some_and(|typed| !typed.has_format);
            let has_status = is_load && is_whole && is_by_descriptor;
            flags.set(
                TexelFlags::TFE,
                has_status && target.info().has(Features::IMAGES),
            );
            return flags;
        };
        match image.kind {
            Ray(RayNode::Pair | RayNode::Eight) => return flags,
            Ray(_) => return TexelFlags::A16,
            _ => flags |= TexelFlags::A16,
        }
        let converts =
            !matches!(image.kind, Atomic | Size | Lod) && !image.form.contains(ImageForm::PACKED);
        let is_vimage = target.generation() >= Generation::Gfx12 && !image.is_vsample(target);
        flags.set(TexelFlags::D16, converts);
        flags.set(TexelFlags::TFE, is_load);
        flags.set(TexelFlags::UNORM, !is_vimage);
        flags.set(TexelFlags::LWE, !is_vimage);
        flags.set(TexelFlags::R128, target.generation() > Generation::Gfx9);
        flags
    }

    /// The registers of the result of an image op or a typed load.
    pub fn texel_result_dwords(self, texel: TexelMods) -> u8 {
        let info = self.info();
        let data = match (info.image, info.typed) {
            (Some(image), _) => image.data_dwords(texel),
            (_, Some(typed)) => typed.channels.div_ceil(1 + u8::from(typed.d16)),
            _ => return 0,
        };
        match self.access() {
            Some(Access::Atomic(Atomic::CompareSwap | Atomic::FloatCompareSwap)) => {
                data.div_ceil(2)
            }
            _ => data + u8::from(texel.has(TexelFlags::TFE)),
        }
    }
}
