//! The attributes and the operands of the ops that sample, read, write or measure an image.
//!
//! All of them, Mesa's `tex` instructions and its `bindless_image` intrinsics alike, have
//! [`Attrs::Image`]. Their operands are those of the [`ImageOperands`] that they have, in the
//! order of its fields.
//!
//! An op on a *handle* means what Vulkan says. One on a *descriptor* has been lowered, and means
//! what the hardware does: its layer has been rounded, and its cube is addressed by face.

use crate::*;
use arrayvec::ArrayVec;
use std::ops::Deref;

/// How the texels of one layer are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dim {
    /// A row.
    D1,
    /// A rectangle.
    D2,
    /// A volume. It has no layers.
    D3,
    /// Six square faces, in the order +x, -x, +y, -y, +z, -z.
    Cube,
    /// A texel buffer: a row without levels, layers or a sampler.
    Buffer,
    /// A rectangle with several samples for each texel, and without levels or a sampler.
    Multisampled,
}

impl Dim {
    /// The axes of one layer, or of one face. An offset and a size have a component for each.
    pub fn axes(self) -> u8 {
        match self {
            Self::D1 | Self::Buffer => 1,
            Self::D2 | Self::Cube | Self::Multisampled => 2,
            Self::D3 => 3,
        }
    }

    /// Whether such an image can have more than one level.
    pub fn has_levels(self) -> bool {
        !matches!(self, Self::Buffer | Self::Multisampled)
    }
}

/// What the channels of a texel are to the shader. It decides how they are cut or widened between
/// 16 and 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TexelKind {
    /// Floats, as which normalised formats are read too.
    Float,
    /// Signed integers.
    Int,
    /// Unsigned integers.
    Uint,
}

/// What an image op knows of its image, and how it reaches it.
///
/// End a literal with `..Image::new(dim, kind)`, since later releases add fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    /// The shape of a layer.
    pub dim: Dim,
    /// Whether the last coordinate chooses a layer. A cube that is addressed by face has the layer
    /// in the face's coordinate, whatever this says.
    pub is_array: bool,
    /// Of the texels that are read or written.
    pub kind: TexelKind,
    /// The channel that `tg4` gathers.
    pub component: u8,
    /// The result has one more component, a residency code: 0 if every texel was resident.
    pub is_sparse: bool,
    /// As for a buffer. [`Access::NON_UNIFORM`] covers the image and the sampler.
    pub access: Access,
    /// What an atomic does. Other ops have none.
    pub atomic: Option<AtomicOp>,
    /// The operands that the instruction has. [`ImageOperands::encode`] sets them.
    #[doc(hidden)]
    pub present: Roles,
}

/// A set of the optional fields of [`ImageOperands`]. As bytes it needs no alignment, which keeps
/// an instruction small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Roles([u8; 2]);

impl Roles {
    fn insert(&mut self, role: Role) {
        self.0 = (u16::from_le_bytes(self.0) | 1 << role as u8).to_le_bytes();
    }

    /// In the order of the operands.
    pub(crate) fn iter(self) -> impl Iterator<Item = Role> {
        let all = Role::ALL.iter().map(|&(_, role)| role);
        all.filter(move |&role| u16::from_le_bytes(self.0) >> role as u8 & 1 != 0)
    }
}

impl Image {
    /// A plain access to an image that has no layers.
    pub fn new(dim: Dim, kind: TexelKind) -> Self {
        Self {
            dim,
            is_array: false,
            kind,
            component: 0,
            is_sparse: false,
            access: Access::empty(),
            atomic: None,
            present: Roles::default(),
        }
    }

    /// The components of [`ImageOperands::coord`] for this op.
    pub fn coordinates(self, op: Op, through: Through) -> u8 {
        // The level of detail does not depend on the layer.
        let layer = u8::from(self.is_array && op != Op::Lod);
        match self.dim {
            Dim::Cube if op.samples() && through == Through::Handle => 3 + layer,
            Dim::Cube => 3,
            dim => dim.axes() + layer,
        }
    }

    /// The components of [`ImageOperands::ddx`] and of [`ImageOperands::ddy`].
    pub fn gradients(self, through: Through) -> u8 {
        match self.dim {
            Dim::Cube if through == Through::Handle => 3,
            dim => dim.axes(),
        }
    }
}

/// How an op names its image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Through {
    /// By 32 bits from `vulkan_resource_index`.
    Handle,
    /// By the hardware's 32x8, or 32x4 for a texel buffer.
    Descriptor,
}

impl Through {
    /// What an operand of this type is.
    pub fn of(image: Type) -> Self {
        match image.components {
            1 => Self::Handle,
            _ => Self::Descriptor,
        }
    }
}

macro_rules! image_operands {
    ($($(#[$doc:meta])* $field:ident: $role:ident $label:literal,)*) => {
        /// The operands of an image op, by name. The op's description says which it takes.
        ///
        /// `coord`, `sample`, `lod`, `bias` and `min_lod` all have 32 bits, or all 16.
        /// End a literal with `..ImageOperands::new(image)`, since later releases add fields.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct ImageOperands {
            /// A handle or a descriptor.
            pub image: Value,
            $($(#[$doc])* pub $field: Option<Value>,)*
        }

        /// One of the [`ImageOperands`] that an op may lack.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Role {
            $($role,)*
        }

        impl Role {
            /// Each with the label that it has in text, in the order of the operands.
            pub const ALL: &[(&str, Role)] = &[$(($label, Role::$role),)*];
        }

        impl ImageOperands {
            /// No operand but the image.
            pub fn new(image: Value) -> Self {
                Self { image, $($field: None,)* }
            }

            pub(crate) fn get(&self, role: Role) -> Option<Value> {
                match role {
                    $(Role::$role => self.$field,)*
                }
            }

            pub(crate) fn get_mut(&mut self, role: Role) -> &mut Option<Value> {
                match role {
                    $(Role::$role => &mut self.$field,)*
                }
            }
        }
    };
}

image_operands! {
    /// A handle if the image is one, or else a descriptor of 32x4.
    sampler: Sampler "sampler_handle",
    /// Floats with a sampler and integers without: one for each axis, and then the layer.
    ///
    /// A cube differs. Without a sampler it takes x, y and `face + 6 * layer`. With one, a handle
    /// takes a direction and the layer, and a descriptor takes s and t from 1 to 2 and
    /// `face + 8 * layer`.
    coord: Coord "coord",
    /// Which sample of a multisampled texel.
    sample: Sample "ms_index",
    /// The level: a float with a sampler and an integer without. Where it may be left out, it is 0.
    lod: Lod "lod",
    /// Added to the implicit level of detail.
    bias: Bias "bias",
    /// The least level of detail.
    min_lod: MinLod "min_lod",
    /// A 32-bit float. Each texel becomes 1 or 0, by the sampler's comparison of this with it.
    comparator: Comparator "comparator",
    /// 32-bit integers, one for each axis, that are added to the place in texels.
    offset: Offset "offset",
    /// How the coordinates but the layer change along x.
    ddx: Ddx "ddx",
    /// The same along y.
    ddy: Ddy "ddy",
    /// What the texel must hold for a compare-and-swap to write it.
    expected: Expected "expected",
    /// What a store or an atomic writes. A store may leave out the last channels, which become
    /// unspecified if the format has them.
    data: Data "data",
}

impl ImageOperands {
    /// Names the operands of a valid instruction that has these attributes.
    pub fn decode(args: &[Value], image: Image) -> Self {
        let mut operands = Self::new(args[0]);
        for (role, &arg) in image.present.iter().zip(&args[1..]) {
            *operands.get_mut(role) = Some(arg);
        }
        operands
    }

    /// The operands and the attributes of an instruction.
    pub fn encode(&self, mut image: Image) -> (impl Deref<Target = [Value]> + use<>, Attrs) {
        let mut args = ArrayVec::<Value, { 1 + Role::ALL.len() }>::new();
        args.push(self.image);
        image.present = Roles::default();
        for &(_, role) in Role::ALL {
            if let Some(arg) = self.get(role) {
                args.push(arg);
                image.present.insert(role);
            }
        }
        (args, Attrs::Image(image))
    }
}

impl Op {
    /// Whether it is an image op that takes a sampler.
    pub fn samples(self) -> bool {
        use Op::*;
        matches!(self, Tex | Txb | Txl | Txd | Tg4 | Lod)
    }

    /// Whether it is an image op that reads only the descriptor.
    pub fn is_image_query(self) -> bool {
        use Op::*;
        matches!(
            self,
            Txs | QueryLevels | TextureSamples | BindlessImageSize | BindlessImageSamples
        )
    }

    /// Whether it takes differences between the lanes of a quad, all four of which must be active.
    pub fn takes_derivatives(self) -> bool {
        self.is(Properties::DERIVATIVE)
    }
}

impl Function {
    /// The attributes and the operands of a value, if an image op makes it.
    #[inline]
    pub fn image_op(&self, value: Value) -> Option<(Image, ImageOperands)> {
        match self[value].attrs {
            Attrs::Image(image) => Some((image, ImageOperands::decode(self.args(value), image))),
            _ => None,
        }
    }
}

impl Builder {
    /// Appends an op that samples, reads, writes or measures an image.
    pub fn image(&mut self, op: Op, ty: Type, image: Image, operands: &ImageOperands) -> Value {
        let (args, attrs) = operands.encode(image);
        self.inst(op, ty, &args, attrs)
    }
}

impl simplify::Simplifier {
    /// Makes an op that samples, reads, writes or measures an image.
    pub fn image(&mut self, op: Op, ty: Type, image: Image, operands: &ImageOperands) -> Value {
        let (args, attrs) = operands.encode(image);
        self.inst(op, ty, &args, attrs)
    }
}
