//! The fixed-function state of a draw, as Vulkan describes it. Each default is the state that
//! changes least: nothing is culled, tested or blended.

use shc_texture::Compare;

/// Declares an enum whose variants have Vulkan's numbers, from 0 on. The first is the default.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident {
        $(#[$first_doc:meta])* $first:ident,
        $($(#[$variant_doc:meta])* $variant:ident,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name {
            $(#[$first_doc])* #[default] $first,
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// All of them, by Vulkan's number.
            pub const ALL: &[Self] = &[Self::$first, $(Self::$variant),*];

            /// The one with this number in Vulkan's enum.
            pub fn from_vulkan(number: i32) -> Option<Self> {
                Self::ALL.get(usize::try_from(number).ok()?).copied()
            }
        }
    };
}

/// All that the fixed-function hardware needs to know, but for the attachments and the vertices.
#[derive(Clone, Debug, PartialEq)]
pub struct DrawState {
    /// How vertices make primitives.
    pub topology: Topology,
    /// Whether an index of all ones starts a new strip or fan.
    pub primitive_restart: bool,
    /// A primitive that names a viewport past the last gets the first.
    pub viewports: Vec<Viewport>,
    /// One for each viewport.
    pub scissors: Vec<Rect>,
    /// How primitives become fragments.
    pub rasterization: Rasterization,
    /// The samples of a pixel.
    pub multisample: Multisample,
    /// The tests against the depth and stencil attachments.
    pub depth_stencil: DepthStencil,
    /// How colours reach the attachments.
    pub blend: Blend,
}

impl DrawState {
    /// Draws a list of triangles through one viewport and scissor of this width and height.
    pub fn new(extent: [u32; 2]) -> Self {
        Self {
            topology: Topology::TriangleList,
            primitive_restart: false,
            viewports: vec![Viewport::new(extent)],
            scissors: vec![Rect::new(extent)],
            rasterization: Rasterization::default(),
            multisample: Multisample::default(),
            depth_stencil: DepthStencil::default(),
            blend: Blend::default(),
        }
    }
}

numbered! {
    /// `VkPrimitiveTopology`. Only a geometry shader sees adjacent vertices.
    Topology {
        /// A point for each vertex.
        PointList,
        /// A line for each two.
        LineList,
        /// A line from each vertex to the next.
        LineStrip,
        /// A triangle for each three.
        TriangleList,
        /// A triangle of each vertex and the next two.
        TriangleStrip,
        /// Triangles around the first vertex.
        TriangleFan,
        /// A line between the inner two of each four.
        LineListWithAdjacency,
        /// A strip of all but the first and the last.
        LineStripWithAdjacency,
        /// A list of every other vertex.
        TriangleListWithAdjacency,
        /// A strip of every other vertex.
        TriangleStripWithAdjacency,
        /// A patch for each so many as the registers of the tessellation stages say.
        PatchList,
    }
}

impl Topology {
    /// The vertices of one primitive: 1, 2 or 3. A patch counts as a triangle.
    pub fn corners(self) -> usize {
        use Topology::*;
        match self {
            PointList => 1,
            LineList | LineStrip | LineListWithAdjacency | LineStripWithAdjacency => 2,
            TriangleList | TriangleStrip | TriangleFan => 3,
            TriangleListWithAdjacency | TriangleStripWithAdjacency | PatchList => 3,
        }
    }

    /// The same with the adjacent vertices: 1, 2, 3, 4 or 6.
    pub fn corners_with_adjacency(self) -> usize {
        use Topology::*;
        match self {
            LineListWithAdjacency | LineStripWithAdjacency => 4,
            TriangleListWithAdjacency | TriangleStripWithAdjacency => 6,
            _ => self.corners(),
        }
    }
}

/// `VkViewport`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// The pixel coordinates of clip space's corner (-1, -1).
    pub origin: [f32; 2],
    /// The width and the height. A negative height turns the picture over.
    pub extent: [f32; 2],
    /// The depths of the near and the far plane, in either order of size.
    pub depths: [f32; 2],
}

impl Viewport {
    /// From the framebuffer's corner, with depths from 0 to 1.
    pub fn new(extent: [u32; 2]) -> Self {
        Self {
            origin: [0.0; 2],
            extent: extent.map(|size| size as f32),
            depths: [0.0, 1.0],
        }
    }
}

/// `VkRect2D`: a rectangle of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    /// The first column and row.
    pub origin: [i32; 2],
    /// The width and the height.
    pub extent: [u32; 2],
}

impl Rect {
    /// From the framebuffer's corner.
    pub fn new(extent: [u32; 2]) -> Self {
        Self {
            origin: [0; 2],
            extent,
        }
    }
}

/// `VkPipelineRasterizationStateCreateInfo`, and what extends it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rasterization {
    /// Drops every primitive once its vertices are shaded.
    pub discard: bool,
    /// Clips at the near and the far plane. Plain Vulkan has this on unless `depth_clamp` is.
    pub depth_clip: bool,
    /// Clamps a fragment's depth to the viewport's range.
    pub depth_clamp: bool,
    /// What is drawn of a triangle.
    pub polygon_mode: PolygonMode,
    /// Which triangles are dropped.
    pub cull_mode: CullMode,
    /// Which triangles face the front.
    pub front_face: FrontFace,
    /// What is added to the depth of a triangle.
    pub depth_bias: Option<DepthBias>,
    /// In pixels.
    pub line_width: f32,
    /// The shape of a line.
    pub line_mode: LineMode,
    /// The vertex that gives a primitive its flat inputs, layer and viewport.
    pub provoking_vertex: ProvokingVertex,
}

impl Default for Rasterization {
    fn default() -> Self {
        Self {
            discard: false,
            depth_clip: true,
            depth_clamp: false,
            polygon_mode: PolygonMode::Fill,
            cull_mode: CullMode::None,
            front_face: FrontFace::CounterClockwise,
            depth_bias: None,
            line_width: 1.0,
            line_mode: LineMode::Default,
            provoking_vertex: ProvokingVertex::First,
        }
    }
}

numbered! {
    /// `VkPolygonMode`.
    PolygonMode {
        /// The inside.
        Fill,
        /// The edges.
        Line,
        /// The corners.
        Point,
    }
}

numbered! {
    /// `VkCullModeFlags`.
    CullMode {
        /// None.
        None,
        /// Those that face the front.
        Front,
        /// Those that face the back.
        Back,
        /// All.
        FrontAndBack,
    }
}

numbered! {
    /// `VkFrontFace`: the way in which the corners of a front face run, as the picture is seen.
    FrontFace {
        /// Against the clock.
        CounterClockwise,
        /// With the clock.
        Clockwise,
    }
}

numbered! {
    /// `VkLineRasterizationMode`, but for smooth lines.
    LineMode {
        /// Bresenham's with one sample, and rectangular with more.
        Default,
        /// A rectangle around the segment.
        Rectangular,
        /// One run of pixels for each column or row that the segment crosses.
        Bresenham,
    }
}

numbered! {
    /// `VkProvokingVertexModeEXT`.
    ProvokingVertex {
        /// The first, which is plain Vulkan's.
        First,
        /// The last.
        Last,
    }
}

/// The terms of a depth bias.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DepthBias {
    /// Times the least difference that the depth attachment keeps.
    pub constant: f32,
    /// Times the triangle's greatest change of depth over a pixel.
    pub slope: f32,
    /// The greatest bias, or if negative the least. 0 sets no limit.
    pub clamp: f32,
}

/// `VkPipelineMultisampleStateCreateInfo`. Whether a shader runs for each sample is in its
/// registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multisample {
    /// 1, 2, 4 or 8, at Vulkan's standard positions. Every attachment must have as many.
    pub samples: u32,
    /// The samples that can be covered.
    pub sample_mask: u32,
    /// Keeps a share of the samples that is the first colour's alpha.
    pub alpha_to_coverage: bool,
    /// Then makes the alpha of each colour 1.
    pub alpha_to_one: bool,
}

impl Default for Multisample {
    fn default() -> Self {
        Self {
            samples: 1,
            sample_mask: u32::MAX,
            alpha_to_coverage: false,
            alpha_to_one: false,
        }
    }
}

/// `VkPipelineDepthStencilStateCreateInfo`. A test whose attachment is absent passes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DepthStencil {
    /// When a fragment's depth passes against the attachment's. `None` turns the test off.
    pub depth_test: Option<Compare>,
    /// Stores the depth that passes. It does nothing without the test.
    pub depth_write: bool,
    /// The least and the greatest depth that the attachment may hold where a fragment falls.
    pub depth_bounds: Option<[f32; 2]>,
    /// `None` turns the test off.
    pub stencil_test: Option<StencilTest>,
}

/// The stencil test of each face. Points and lines face the front.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StencilTest {
    /// For front faces.
    pub front: StencilFace,
    /// For back faces.
    pub back: StencilFace,
}

/// `VkStencilOpState`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StencilFace {
    /// What a sample that fails this test does.
    pub fail: StencilOp,
    /// What one that passes this and the depth test does.
    pub pass: StencilOp,
    /// What one that passes this test alone does.
    pub depth_fail: StencilOp,
    /// When the reference passes against the attachment's value.
    pub compare: Compare,
    /// The bits that are compared.
    pub compare_mask: u8,
    /// The bits that are written.
    pub write_mask: u8,
    /// The reference, unless the shader exports one.
    pub reference: u8,
}

numbered! {
    /// `VkStencilOp`: what becomes of a stencil value.
    StencilOp {
        /// It stays.
        Keep,
        /// 0.
        Zero,
        /// The reference.
        Replace,
        /// One more, up to 255.
        IncrementAndClamp,
        /// One less, down to 0.
        DecrementAndClamp,
        /// Its complement.
        Invert,
        /// One more, modulo 256.
        IncrementAndWrap,
        /// One less, modulo 256.
        DecrementAndWrap,
    }
}

/// `VkPipelineColorBlendStateCreateInfo`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Blend {
    /// One for each colour attachment. Those past the last have the default.
    pub attachments: Vec<AttachmentBlend>,
    /// Turns blending off, and combines the bits of integer and normalised formats.
    pub logic_op: Option<LogicOp>,
    /// The colour of the constant factors.
    pub constants: [f32; 4],
}

/// `VkPipelineColorBlendAttachmentState`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttachmentBlend {
    /// `None` turns blending off. Integer formats never blend.
    pub equations: Option<BlendEquations>,
    /// Bits 0 to 3 let red, green, blue and alpha be written.
    pub write_mask: u8,
}

impl Default for AttachmentBlend {
    fn default() -> Self {
        Self {
            equations: None,
            write_mask: 0xf,
        }
    }
}

/// How an attachment blends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlendEquations {
    /// For red, green and blue.
    pub colour: BlendEquation,
    /// For alpha.
    pub alpha: BlendEquation,
}

/// Combines the source, which is the shader's colour, with the destination, the attachment's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlendEquation {
    /// What the source is multiplied by.
    pub source: BlendFactor,
    /// What the destination is multiplied by.
    pub destination: BlendFactor,
    /// What is done with the products.
    pub op: BlendOp,
}

numbered! {
    /// `VkBlendFactor`.
    BlendFactor {
        /// 0.
        Zero,
        /// 1.
        One,
        /// The source's channel.
        SourceColour,
        /// 1 less that.
        OneMinusSourceColour,
        /// The destination's channel.
        DestinationColour,
        /// 1 less that.
        OneMinusDestinationColour,
        /// The source's alpha.
        SourceAlpha,
        /// 1 less that.
        OneMinusSourceAlpha,
        /// The destination's alpha.
        DestinationAlpha,
        /// 1 less that.
        OneMinusDestinationAlpha,
        /// The constant's channel.
        ConstantColour,
        /// 1 less that.
        OneMinusConstantColour,
        /// The constant's alpha.
        ConstantAlpha,
        /// 1 less that.
        OneMinusConstantAlpha,
        /// The less of the source's alpha and 1 less the destination's. For alpha it is 1.
        SourceAlphaSaturate,
        /// The second source's channel.
        Source1Colour,
        /// 1 less that.
        OneMinusSource1Colour,
        /// The second source's alpha.
        Source1Alpha,
        /// 1 less that.
        OneMinusSource1Alpha,
    }
}

numbered! {
    /// `VkBlendOp`.
    BlendOp {
        /// The sum of the products.
        Add,
        /// The source's less the destination's.
        Subtract,
        /// The destination's less the source's.
        ReverseSubtract,
        /// The less of source and destination, without factors.
        Min,
        /// The greater.
        Max,
    }
}

numbered! {
    /// `VkLogicOp`, of the source `s` and the destination `d`.
    LogicOp {
        /// `0`
        Clear,
        /// `s & d`
        And,
        /// `s & !d`
        AndReverse,
        /// `s`
        Copy,
        /// `!s & d`
        AndInverted,
        /// `d`
        NoOp,
        /// `s ^ d`
        Xor,
        /// `s | d`
        Or,
        /// `!(s | d)`
        Nor,
        /// `!(s ^ d)`
        Equivalent,
        /// `!d`
        Invert,
        /// `s | !d`
        OrReverse,
        /// `!s`
        CopyInverted,
        /// `!s | d`
        OrInverted,
        /// `!(s & d)`
        Nand,
        /// `!0`
        Set,
    }
}
