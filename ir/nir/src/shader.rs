//! A shader: its code, and what a launch must know of it.

use crate::{Declared, FragmentModes, Function, GroupSizes, IoSlot, Location};
pub use shc_abi::MAX_DESCRIPTORS;
use shc_abi::{
    Arg, Binding, BindingKind, DescriptorKind, GeometryModes, Interface, Kernargs, Linkage,
    ShaderStage, Stage, TessellationModes, VaryingSet,
};
use shc_support::HashMap;

/// The deepest nest of ifs, loops and scopes that a reader accepts.
pub const MAX_NESTING: usize = 1023;
/// The deepest chain of calls.
pub const MAX_CALL_DEPTH: usize = 1024;
/// The most instructions in a function, after inlining and unrolling.
pub const MAX_INSTRUCTIONS: usize = 4_000_000;
/// The most operands in a function. Phis make this a limit of its own: each has an operand for
/// every edge.
pub const MAX_OPERANDS: usize = 4 * MAX_INSTRUCTIONS;
/// The most invocations in a workgroup.
pub const MAX_INVOCATIONS: u32 = 1024;
/// The most bytes of shared memory for a workgroup.
pub const MAX_SHARED_SIZE: u32 = 64 << 10;
/// The most bytes of scratch memory for an invocation, or of one register array.
pub const MAX_SCRATCH_SIZE: u32 = 1 << 20;

/// A shader in NIR. Get one from the parser, or fill in a default one from a builder.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Shader {
    /// What holds for the shader as a whole.
    pub info: Info,
    /// The entry point, as [`Builder::finish`](crate::Builder::finish) gives it.
    pub main: Function,
    /// The functions that `call` names by index. Inlining leaves none.
    #[doc(hidden)]
    pub callees: Vec<Function>,
    /// Where in the author's source the instructions come from.
    #[doc(hidden)]
    pub source_map: SourceMap,
}

impl Shader {
    /// A shader whose entry point calls no other function.
    pub fn new(info: Info, main: Function) -> Self {
        Self {
            info,
            main,
            ..Self::default()
        }
    }

    /// Becomes a copy of `source`, and keeps the memory of its entry point's tables.
    #[doc(hidden)]
    pub fn copy_from(&mut self, source: &Self) {
        let Self {
            info,
            main,
            callees,
            source_map,
        } = source;
        self.info.clone_from(info);
        self.main.copy_from(main);
        self.callees.clone_from(callees);
        self.source_map.clone_from(source_map);
    }
}

/// What holds for a shader as a whole. In text it is the header.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Info {
    /// The stage that the shader was written for; of two that are merged, the later.
    pub shader_stage: ShaderStage,
    /// The `merged_with:` line: the stage of the shader that runs first in the same waves.
    #[doc(hidden)]
    pub merged_with: Option<ShaderStage>,
    /// The `name:` line, which only dumps and messages show.
    pub name: Option<String>,
    /// The `target:` line, which only a back end can interpret.
    pub target: Option<std::borrow::Cow<'static, str>>,
    /// The `wave_size:` line: the one wave size for which the shader is right.
    pub wave_size: Option<u32>,
    /// The `after_pass:` line of a dump, from which a compile goes on.
    #[doc(hidden)]
    pub after_pass: Option<std::borrow::Cow<'static, str>>,
    /// The `args:` line, which `load_scalar_arg_amd` and `load_vector_arg_amd` index.
    pub args: Option<Vec<Arg>>,
    /// The `kernargs:` line, which lowering for HSA adds: what the kernarg segment holds.
    pub kernargs: Option<Kernargs>,
    /// The `linkage:` line of a dump: what the passes must know of the convention.
    #[doc(hidden)]
    pub linkage: Linkage,
    /// Whether a driver has lowered it for one chip and wave size, whether or not the header says
    /// which.
    #[doc(hidden)]
    pub is_from_driver: bool,
    /// Invocations along x, y and z. A stage without workgroups has one.
    pub workgroup_size: [u32; 3],
    /// Which invocations make a quad. A compute shader's derivatives need one.
    pub derivative_group: Option<DerivativeGroup>,
    /// Bytes of shared memory for a workgroup.
    pub shared_size: u32,
    /// Bytes of scratch memory for an invocation.
    pub scratch_size: u32,
    /// Bytes of push constants that the shader declares; 0 if its input does not say.
    pub push_size: u32,
    /// The bytes that `load_constant` reads. They are uploaded after the code.
    pub constant_data: Vec<u8>,
    /// The bindings that the shader declares or uses, sorted. They are its layout unless the caller
    /// gives one.
    pub bindings: Vec<Binding>,
    /// The kinds of those that are not buffers, sorted. [`Info::declare_kind`] adds one.
    pub kinds: Vec<BindingKind>,
    /// The float modes of 16-, 32- and 64-bit arithmetic.
    pub float_modes: [FloatMode; 3],
    /// What a graphics shader's input variables take of each location, sorted. Built-in ones are
    /// not listed.
    pub inputs: Vec<Declared>,
    /// The same for its outputs.
    pub outputs: Vec<Declared>,
    /// The `outputs_written:` line, sorted: what the exports of a driver's NIR were made from.
    #[doc(hidden)]
    pub outputs_written: Vec<Location>,
    /// The varyings that the next stage reads, once linking has found them.
    pub read_by_next: Option<VaryingSet>,
    /// How many of the distances clip.
    pub clip_distances: u8,
    /// How many distances after those cull.
    pub cull_distances: u8,
    /// What a fragment shader asks of the hardware around it.
    pub fragment: FragmentModes,
    /// What a control or an evaluation shader asks of the tessellator.
    pub tessellation: TessellationModes,
    /// The `patch_record:` line, which joining adds: the components that a control shader passes
    /// to its evaluation shader.
    #[doc(hidden)]
    pub patch_record: Option<Vec<IoSlot>>,
    /// What a geometry shader takes and emits.
    pub geometry: GeometryModes,
    /// The `group_` lines of a driver's NIR.
    #[doc(hidden)]
    pub group: GroupSizes,
    /// What each workgroup of a mesh shader makes.
    pub mesh: shc_abi::MeshModes,
    /// The inputs of a fragment shader that a mesh shader gives for a whole primitive. Of a mesh
    /// shader that a driver has lowered, those outputs.
    pub per_primitive: VaryingSet,
    /// The `interface:` line, which lowering adds to a graphics shader.
    pub interface: Interface,
    /// The byte offset in the input at which the shader starts.
    #[doc(hidden)]
    pub source: u32,
}

impl Info {
    /// The stage with its facts, which passes ask about waves and groups.
    #[inline]
    #[doc(hidden)]
    pub fn stage(&self) -> Stage {
        // Until lowering has decided, a merged stage has as many lanes as it can.
        let lanes = shc_abi::NGG_GROUP_LANES;
        self.interface.stage().unwrap_or(match self.shader_stage {
            ShaderStage::Mesh if self.is_from_driver || self.args.is_some() => Stage::Ngg { lanes },
            stage if stage.has_workgroups() => Stage::compute(self.workgroup_size),
            ShaderStage::TessellationControl => Stage::Hull { lanes },
            _ if self.merged_with.is_some() => Stage::Geometry { lanes },
            ShaderStage::Fragment => Stage::Fragment,
            _ => Stage::Vertex,
        })
    }

    /// The header of a compute shader with this workgroup size, which uses no memory yet.
    pub fn compute(workgroup_size: [u32; 3]) -> Self {
        Self {
            workgroup_size,
            ..Self::default()
        }
    }

    /// The header of a graphics shader, which uses no memory yet.
    pub fn graphics(shader_stage: ShaderStage) -> Self {
        Self {
            shader_stage,
            ..Self::compute([1; 3])
        }
    }

    /// What the shader declares a binding to hold.
    pub fn kind_of(&self, set: u32, binding: u32) -> DescriptorKind {
        shc_abi::kind_among(&self.kinds, set, binding)
    }

    /// Notes what a binding holds. An image and a sampler at one binding make a combined image
    /// sampler; of any other two kinds the first stays.
    pub fn declare_kind(&mut self, set: u32, binding: u32, kind: DescriptorKind) {
        use DescriptorKind::*;
        match self
            .kinds
            .binary_search_by_key(&(set, binding), |entry| (entry.set, entry.binding))
        {
            Ok(index) => {
                let known = &mut self.kinds[index].kind;
                let is_part = |kind| matches!(kind, SampledImage | Sampler | CombinedImageSampler);
                if *known != kind && is_part(*known) && is_part(kind) {
                    *known = CombinedImageSampler;
                }
            }
            Err(_) if kind == Buffer => {}
            Err(index) => self.kinds.insert(index, BindingKind { set, binding, kind }),
        }
    }

    /// The mode of floats that have 16, 32 or 64 `bits`.
    pub fn float_mode(&self, bits: u8) -> FloatMode {
        self.float_modes[usize::from(bits / 32)]
    }

    /// Whether denormals survive. Where the shader leaves it open, 32-bit ones are flushed and the
    /// others kept; the hardware has one switch for 16 and 64 bits.
    pub fn keeps_denormals(&self, bits: u8) -> bool {
        let asked = |bits| self.float_mode(bits).denormals;
        if bits == 32 {
            return asked(32) == Denormals::Preserve;
        }
        let both = [asked(16), asked(64)];
        both.contains(&Denormals::Preserve) || !both.contains(&Denormals::Flush)
    }
}

/// Which four invocations of a workgroup make a quad. Either way they run in four lanes side by
/// side: top left, top right, bottom left, bottom right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DerivativeGroup {
    /// Two by two along x and y. The quads fill the lanes along x, then y, then z, so an
    /// invocation's index is not that of its lane. The width and the height are even.
    Quads,
    /// Four in order of their indices. The number of invocations is a multiple of four.
    Linear,
}

/// What the shader asks of all float arithmetic of one width.
///
/// End a literal with `..Default::default()`, since later releases add fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode {
    /// What becomes of denormal operands and results.
    pub denormals: Denormals,
    /// How an inexact result is rounded.
    pub rounding: Rounding,
    /// The `PRESERVE_` flags that hold for every instruction, besides its own.
    pub preserve: crate::Flags,
}

/// What float arithmetic does with numbers below the least normal one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Denormals {
    /// The compiler chooses, as [`Info::keeps_denormals`] tells.
    #[default]
    Any,
    /// They keep their values.
    Preserve,
    /// They become zero.
    Flush,
}

/// How float arithmetic rounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rounding {
    /// Compiled as nearest-even.
    #[default]
    Any,
    /// To the nearest float, and from a tie to the even one.
    NearestEven,
    /// To the nearest float that is no greater in magnitude.
    TowardZero,
}

/// Names and lines of the source that a binary input was made from, by the `source` offset of an
/// instruction.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    /// The paths that [`SourceLine::file`] indexes.
    pub files: Vec<String>,
    /// Sorted by offset. Each entry holds until the next.
    pub lines: Vec<SourceLine>,
    /// What the author called the value that is defined at an offset.
    pub names: HashMap<u32, String>,
}

/// The place in the source that a stretch of the binary input was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The byte of the input at which the stretch starts.
    pub offset: u32,
    /// An index into [`SourceMap::files`].
    pub file: u32,
    /// From 1; 0 where the input has no line.
    pub line: u32,
    /// As the input gives it.
    pub column: u32,
}
