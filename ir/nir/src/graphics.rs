//! What only graphics shaders have: inputs, outputs, exports and fragment modes.
//!
//! There are two levels. Before lowering a shader names its inputs and outputs by [`Location`],
//! and stores each output at the top level of its entry point. After lowering it fetches from
//! buffers, interpolates numbered attributes and has [`Export`]s.

use crate::{Function, Op, TexelKind, Value};
use shc_abi::{MAX_COLOR_TARGETS, MAX_LOCATIONS, Varying};
use shc_format::VertexFormat;

/// The most clip and cull distances together.
pub const MAX_DISTANCES: u8 = 8;

/// Up to four components of 32 bits that a shader takes in or gives out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Location {
    /// A vertex shader's input.
    Attribute(u8),
    /// A vertex's place in clip space.
    Position,
    /// The size of a point, in x.
    PointSize,
    /// A vertex shader's output, or a fragment shader's input. Of [`Varying::Distances`] the first
    /// [`Info::clip_distances`](crate::Info::clip_distances) clip, and those after them cull.
    Varying(Varying),
    /// The first or the second four cull distances, for an op that indexes a location. For such an
    /// op [`Varying::Distances`] are only those that clip, since each stage has its own count.
    CullDistances(u8),
    /// A control shader's output for the whole patch.
    Patch(u8),
    /// The four outer tessellation levels.
    OuterLevels,
    /// The two inner ones.
    InnerLevels,
    /// The one to three vertices of a mesh shader's primitive.
    PrimitiveIndices,
    /// In x, anything but 0 if that primitive is not to be drawn.
    CullPrimitive,
    /// A fragment's colour for this attachment.
    Color(u8),
    /// The second colour for attachment 0, which dual-source blending takes.
    SecondColor,
    /// A fragment's depth, in x.
    Depth,
    /// Its stencil reference, in x.
    Stencil,
    /// The samples that it may cover, in x.
    SampleMask,
}

impl Location {
    /// What tells it from the others of its kind.
    pub(crate) fn number(self) -> u8 {
        match self {
            Self::CullDistances(number) | Self::Patch(number) => number,
            Self::Attribute(number) | Self::Color(number) => number,
            Self::Varying(Varying::Location(number) | Varying::Distances(number)) => number,
            _ => 0,
        }
    }

    /// The location so many further on in the same array, which need not exist.
    pub fn after(self, locations: u8) -> Option<Self> {
        let number = self.number().checked_add(locations)?;
        Some(match self {
            same if locations == 0 => same,
            Self::Attribute(_) => Self::Attribute(number),
            Self::Color(_) => Self::Color(number),
            Self::Patch(_) => Self::Patch(number),
            Self::CullDistances(_) => Self::CullDistances(number),
            Self::Varying(Varying::Location(_)) => Self::Varying(Varying::Location(number)),
            Self::Varying(Varying::Distances(_)) => Self::Varying(Varying::Distances(number)),
            _ => return None,
        })
    }

    /// Whether a patch has it once, and not for each of its points.
    pub fn is_of_patch(self) -> bool {
        matches!(self, Self::Patch(_) | Self::OuterLevels | Self::InnerLevels)
    }

    /// How many components it has. One whose number is out of range has none.
    pub fn components(self) -> u8 {
        let four_if = |exists: bool| if exists { 4 } else { 0 };
        match self {
            Self::Attribute(number)
            | Self::Patch(number)
            | Self::Varying(Varying::Location(number)) => {
                four_if(u32::from(number) < MAX_LOCATIONS)
            }
            Self::Color(number) => four_if(usize::from(number) < MAX_COLOR_TARGETS),
            Self::Varying(Varying::Distances(number)) | Self::CullDistances(number) => {
                four_if(number < MAX_DISTANCES / 4)
            }
            Self::Position | Self::SecondColor | Self::Varying(Varying::Unknown) => 4,
            Self::OuterLevels => 4,
            Self::PrimitiveIndices => 3,
            Self::CullPrimitive => 1,
            Self::Varying(Varying::PointCoord) | Self::InnerLevels => 2,
            Self::Varying(_) | Self::PointSize | Self::Depth | Self::Stencil | Self::SampleMask => {
                1
            }
        }
    }
}

/// The one scalar, of 16 or 32 bits, that an op on an input or an output reads or writes.
///
/// End a literal with `..Io::new(location, component, kind)`, since later releases add fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Io {
    /// The vector that holds it.
    pub location: Location,
    /// Which of that vector's components. A 16-bit value has a whole one too.
    pub component: u8,
    /// Whether a 16-bit value lies in the upper half of its component.
    pub high_half: bool,
    /// What its bits mean. Either half of a 64-bit value is an unsigned integer.
    pub kind: TexelKind,
    /// Once a fragment shader is lowered, the number of the attribute that holds the location.
    pub base: u8,
    /// Of an op that indexes a location: how many components, from this one on, its offset can reach.
    pub reach: u8,
}

impl Io {
    /// A whole component, or the lower half of one.
    pub fn new(location: Location, component: u8, kind: TexelKind) -> Self {
        Self {
            location,
            component,
            high_half: false,
            kind,
            base: 0,
            reach: 1,
        }
    }

    /// The one component that lies so many further on, four to a location.
    pub fn after(self, components: u32) -> Option<Self> {
        let place = u32::from(self.component).checked_add(components)?;
        Some(Self {
            location: self.location.after((place / 4).try_into().ok()?)?,
            component: (place % 4) as u8,
            reach: 1,
            ..self
        })
    }

    /// The component that it names, or names a half of.
    #[doc(hidden)]
    pub fn slot(self) -> IoSlot {
        IoSlot {
            location: self.location,
            component: self.component,
        }
    }

    /// Each component that an access can reach.
    pub fn reached(self) -> impl Iterator<Item = Self> {
        (0..self.reach).filter_map(move |offset| self.after(offset.into()))
    }
}

/// One component of a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(hidden)]
pub struct IoSlot {
    /// The vector that holds it.
    pub location: Location,
    /// Which of that vector's components.
    pub component: u8,
}

impl IoSlot {
    /// An access to all its bits.
    pub fn io(self) -> Io {
        Io::new(self.location, self.component, TexelKind::Uint)
    }
}

/// How the vertices of a primitive are weighted at a point within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Weighting {
    /// Linearly in clip space.
    Perspective,
    /// Linearly on the screen.
    Linear,
}

/// Where an export goes, and what it carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Export {
    /// The hardware's number, such as [`Export::POSITION`].
    pub target: u8,
    /// The channels that are written, from bit 0 for x. There may be none.
    pub write_mask: u8,
    /// The instruction's switches.
    pub flags: ExportFlags,
}

impl Export {
    /// The first of the eight colour targets.
    pub const COLOR: u8 = 0;
    /// The target of the depth, the stencil reference and the sample mask.
    pub const DEPTH: u8 = 8;
    /// The target of a fragment shader that has nothing to export.
    pub const NULL: u8 = 9;
    /// The first of the four position targets.
    pub const POSITION: u8 = 12;
    /// The target of an NGG group's primitives.
    pub const PRIMITIVE: u8 = 20;
    /// The first of the two targets of dual-source blending from gfx1100 on.
    pub const DUAL_SOURCE: u8 = 21;
    /// The first of the 32 parameter targets.
    pub const PARAMETER: u8 = 32;
}

bitflags::bitflags! {
    /// The switches of an export, with Mesa's bits.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ExportFlags: u8 {
        /// x and y each hold two channels of 16 bits, and have two bits of the write mask.
        const COMPRESSED = 1;
        /// It is the last of its kind.
        const DONE = 1 << 1;
        /// The active lanes are the pixels that survive.
        const VALID_MASK = 1 << 2;
    }
}

/// What a `load_typed_buffer_amd` reads. The channels arrive in their order in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Typed {
    /// The number of the format in `VkFormat`, which keeps an instruction small.
    format: u8,
    /// Added to the offset operands.
    pub base: u16,
    /// The address, `base` included, is `align_offset` past a multiple of 2 to this power.
    pub align_log2: u8,
    /// The bytes by which the address lies past such a multiple.
    pub align_offset: u8,
}

impl Typed {
    /// A load at an address that is a multiple of `alignment`.
    pub fn new(format: VertexFormat, base: u16, alignment: u32) -> Self {
        Self {
            format: u8::try_from(format.to_vulkan()).expect("a format of Vulkan 1.0"),
            base,
            align_log2: alignment.trailing_zeros().min(8) as u8,
            align_offset: 0,
        }
    }

    /// The format of the data in memory.
    pub fn format(self) -> VertexFormat {
        VertexFormat::from_vulkan(self.format.into()).expect("the number of a vertex format")
    }

    /// The largest power of two that is known to divide the address.
    pub fn alignment(self) -> u32 {
        let zeros = u32::from(self.align_offset).trailing_zeros();
        1 << zeros.min(self.align_log2.into())
    }
}

/// The part of one location that a variable of the shader takes, whether or not the code uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declared {
    /// The number of the attribute, the varying or the attachment.
    pub location: u8,
    /// The first component.
    pub component: u8,
    /// How many it takes. A 64-bit value takes two, and so a vector of them may fill two locations.
    pub components: u8,
    /// The size of the variable's scalars: 16, 32 or 64.
    pub bits: u8,
    /// What their bits mean.
    pub kind: TexelKind,
}

impl Declared {
    /// The components that it takes, from bit 0 for x.
    pub fn mask(self) -> u8 {
        ((1 << self.components) - 1) << self.component
    }
}

/// How large a driver makes the groups of a merged stage that it has lowered. The code depends on
/// these numbers, but does not show them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct GroupSizes {
    /// The patches of a group of the hull stage.
    pub patches: Option<u8>,
    /// The input vertices of a group that runs a geometry shader.
    pub vertices: Option<u16>,
    /// Its input primitives.
    pub primitives: Option<u16>,
}

/// What a fragment shader asks of the hardware around it.
///
/// End a literal with `..Default::default()`, since later releases add fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FragmentModes {
    /// The depth and stencil tests come before the shader.
    pub early_tests: bool,
    /// `load_sample_mask_in` gives the samples that have passed those tests.
    pub post_depth_coverage: bool,
    /// The shader runs for each sample, even if its code no longer shows a reason.
    pub sample_shading: bool,
    /// What it promises of the depth that it writes.
    pub depth_layout: DepthLayout,
}

/// How the depth that a fragment shader writes compares with the rasteriser's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DepthLayout {
    /// In any way.
    #[default]
    Any,
    /// It is no less.
    Greater,
    /// It is no greater.
    Less,
    /// It is the same.
    Unchanged,
}

impl Op {
    /// Whether it reads or writes an input or an output at an offset, which is its last operand.
    pub fn indexes_location(self) -> bool {
        use Op::*;
        matches!(
            self,
            LoadPerVertexInput
                | LoadPatchInput
                | LoadPerVertexOutput
                | LoadPatchOutput
                | StorePerVertexOutput
                | StorePatchOutput
                | StorePerPrimitiveOutput
        )
    }
}

impl Function {
    /// Takes instructions out of their blocks. Nothing may read their results.
    #[doc(hidden)]
    pub fn drop_effects(&mut self, is_dropped: impl Fn(&Self, Value) -> bool) {
        for block in self.blocks.ids() {
            let stays = |&value: &Value| !is_dropped(self, value);
            let insts = self.block_insts(block);
            if !insts.iter().all(stays) {
                let kept: Vec<_> = insts.iter().copied().filter(stays).collect();
                self.blocks[block].insts = self.order.add(kept);
            }
        }
    }
}
