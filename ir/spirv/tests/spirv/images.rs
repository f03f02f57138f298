//! Images in the forms that GLSL cannot express, what is known of each access, and the refusals.

use crate::assembler::{assemble, bytes};
use crate::kernel::{Kernel, LANES, assert_refused, read};
use shc_isa::{Config, Features};
use shc_nir::{Access, Op};
use shc_spirv::Options;

const ANNOTATIONS: &str = "OpDecorate %planes Binding 1
    OpDecorate %sharp Binding 2
    OpDecorate %depths Binding 3
    OpDecorate %counters Binding 4
    OpDecorate %sums Binding 5";

const GLOBALS: &str = "%v2u16 = OpTypeVector %u16 2
    %v2u32 = OpTypeVector %u32 2
    %v2f32 = OpTypeVector %f32 2
    %v4f32 = OpTypeVector %f32 4
    %u32_4 = OpConstant %u32 4
    %u32_100 = OpConstant %u32 100
    %u16_0 = OpConstant %u16 0
    %ordering = OpConstant %u32 0x808
    %Bytes = OpTypeVector %u8 4
    %zero = OpConstant %f32 0
    %half = OpConstant %f32 0.5
    %sixteen = OpConstant %f32 16
    %centre = OpConstantComposite %v2f32 %half %half
    %origin = OpConstantComposite %v2u32 %u32_0 %u32_0
    %right = OpConstantComposite %v2u32 %u32_2 %u32_0
    %down = OpConstantComposite %v2u32 %u32_0 %u32_1
    %Offsets = OpTypeArray %v2u32 %u32_4
    %Sparse = OpTypeStruct %u32 %v4u32
    %Plane = OpTypeImage %u32 Dim2D 0 0 0 1 Unknown
    %SampledPlane = OpTypeSampledImage %Plane
    %Pair = OpTypeArray %Plane %u32_2
    %Planes = OpTypeArray %Pair %u32_2
    %Sampler = OpTypeSampler
    %Depths = OpTypeImage %f32 Dim2D 1 0 0 1 Unknown
    %SampledDepths = OpTypeSampledImage %Depths
    %Counters = OpTypeImage %u32 Dim2D 0 0 0 2 R32i
    %Sums = OpTypeImage %f32 Dim1D 0 0 0 2 R32f
    %to_plane = OpTypePointer UniformConstant %Plane
    %to_planes = OpTypePointer UniformConstant %Planes
    %to_sampler = OpTypePointer UniformConstant %Sampler
    %to_depths = OpTypePointer UniformConstant %SampledDepths
    %to_counters = OpTypePointer UniformConstant %Counters
    %to_sums = OpTypePointer UniformConstant %Sums
    %to_counter = OpTypePointer Image %u32
    %to_sum = OpTypePointer Image %f32
    %to_held = OpTypePointer Function %Plane
    %fetcher = OpTypeFunction %u32 %Plane
    %planes = OpVariable %to_planes UniformConstant
    %sharp = OpVariable %to_sampler UniformConstant
    %depths = OpVariable %to_depths UniformConstant
    %counters = OpVariable %to_counters UniformConstant
    %sums = OpVariable %to_sums UniformConstant";

/// Gives the texel at 2, 0.
const FETCH: &str = "%fetch = OpFunction %u32 None %fetcher
    %given = OpFunctionParameter %Plane
    %fetch_entry = OpLabel
    %fetched = OpImageFetch %v4u32 %given %origin ConstOffset %right
    %red = OpCompositeExtract %u32 %fetched 0
    OpReturnValue %red
    OpFunctionEnd";

/// Plane `k` has `100 * k + 8 * y + x` at `x`, `y`. The depth at `x` is `x / 8`.
const RESOURCES: &str = "IMAGE p0 DATA_TYPE uint32 DIM_2D WIDTH 8 HEIGHT 4 SERIES_FROM 0 INC_BY 1
    IMAGE p1 DATA_TYPE uint32 DIM_2D WIDTH 8 HEIGHT 4 SERIES_FROM 100 INC_BY 1
    IMAGE p2 DATA_TYPE uint32 DIM_2D WIDTH 8 HEIGHT 4 SERIES_FROM 200 INC_BY 1
    IMAGE p3 DATA_TYPE uint32 DIM_2D WIDTH 8 HEIGHT 4 SERIES_FROM 300 INC_BY 1
    IMAGE depths DATA_TYPE float DIM_2D WIDTH 8 HEIGHT 1 SERIES_FROM 0 INC_BY 0.125
    IMAGE counters DATA_TYPE int32 DIM_2D WIDTH 32 HEIGHT 1 SERIES_FROM 0 INC_BY 10
    IMAGE sums DATA_TYPE float DIM_1D WIDTH 32 SERIES_FROM 0 INC_BY 1
    SAMPLER sharp
    SAMPLER shadow COMPARE on COMPARE_OP less";

const BINDS: &str = "BIND BUFFER_ARRAY p0 p1 p2 p3 AS sampled_image DESCRIPTOR_SET 0 BINDING 1
    BIND SAMPLER sharp DESCRIPTOR_SET 0 BINDING 2
    BIND BUFFER depths AS combined_image_sampler SAMPLER shadow DESCRIPTOR_SET 0 BINDING 3
    BIND BUFFER counters AS storage_image DESCRIPTOR_SET 0 BINDING 4
    BIND BUFFER sums AS storage_image DESCRIPTOR_SET 0 BINDING 5";

const FRAME: Kernel = Kernel {
    modes: "OpExecutionMode %main DerivativeGroupLinearKHR",
    annotations: ANNOTATIONS,
    globals: GLOBALS,
    variables: "%held = OpVariable %to_held Function
        %first_place = OpAccessChain %to_plane %planes %u32_0 %u32_0
        %last_place = OpAccessChain %to_plane %planes %u32_1 %u32_1
        %first = OpLoad %Plane %first_place
        %last = OpLoad %Plane %last_place
        %sampler = OpLoad %Sampler %sharp",
    functions: FETCH,
    resources: RESOURCES,
    binds: BINDS,
    ..Kernel::PLAIN
};

pub struct Case {
    body: &'static str,
    /// By the lane.
    result: fn(u64) -> u64,
}

impl Case {
    pub fn kernel(&self) -> Kernel<'static> {
        Kernel {
            body: self.body,
            ..FRAME
        }
    }
}

pub const CASES: [Case; 8] = [
    // A select, a phi, a variable and a parameter.
    Case {
        body: "%bit = OpBitwiseAnd %u32 %id %u32_1
            %is_odd = OpINotEqual %bool %bit %u32_0
            %selected = OpSelect %Plane %is_odd %last %first
            %is_early = OpULessThan %bool %id %u32_4
            OpSelectionMerge %join None
            OpBranchConditional %is_early %early %join
            %early = OpLabel
            %third_place = OpAccessChain %to_plane %planes %u32_1 %u32_0
            %third = OpLoad %Plane %third_place
            OpBranch %join
            %join = OpLabel
            %joined = OpPhi %Plane %third %early %selected %entry
            OpStore %held %joined
            %kept = OpLoad %Plane %held
            %word = OpFunctionCall %u32 %fetch %kept
            %result = OpUConvert %u64 %word",
        result: |lane| if lane < 4 { 202 } else { 300 * (lane % 2) + 2 },
    },
    // Two dimensions, indexed by the lane without `NonUniform`, and a neighbour in the same loop.
    Case {
        body: "%bit = OpBitwiseAnd %u32 %id %u32_1
            %left_place = OpAccessChain %to_plane %planes %bit %u32_0
            %right_place = OpAccessChain %to_plane %planes %bit %u32_1
            %left_plane = OpLoad %Plane %left_place
            %right_plane = OpLoad %Plane %right_place
            %one = OpFunctionCall %u32 %fetch %right_plane
            %scaled = OpIMul %u32 %one %id
            %other = OpFunctionCall %u32 %fetch %left_plane
            %word = OpIAdd %u32 %scaled %other
            %result = OpUConvert %u64 %word",
        result: |lane| (200 * (lane % 2) + 102) * lane + 200 * (lane % 2) + 2,
    },
    // Projection divides the coordinates and the reference: is 0.25 less than the depth?
    Case {
        body: "%number = OpConvertUToF %f32 %id
            %middle = OpFAdd %f32 %number %half
            %u = OpFMul %f32 %middle %half
            %coordinates = OpCompositeConstruct %v3f32 %u %half %sixteen
            %four = OpConvertUToF %f32 %u32_4
            %both = OpLoad %SampledDepths %depths
            %lit = OpImageSampleProjDrefExplicitLod %f32 %both %coordinates %four Lod %zero
            %result = OpConvertFToU %u64 %lit",
        result: |lane| u64::from(lane / 4 > 2),
    },
    // Four offsets, one of which differs between lanes. The upper left texel of the centre is 3, 1.
    Case {
        body: "%step = OpBitwiseAnd %u32 %id %u32_3
            %own = OpCompositeConstruct %v2u32 %step %u32_2
            %offsets = OpCompositeConstruct %Offsets %origin %right %down %own
            %both = OpSampledImage %SampledPlane %first %sampler
            %sparse = OpImageSparseGather %Sparse %both %centre %u32_0 Offsets %offsets
            %code = OpCompositeExtract %u32 %sparse 0
            %texels = OpCompositeExtract %v4u32 %sparse 1
            %narrow = OpUConvert %Bytes %texels
            %packed = OpBitcast %u32 %narrow
            %is_resident = OpImageSparseTexelsResident %bool %code
            %word = OpSelect %u32 %is_resident %packed %u32_0
            %result = OpUConvert %u64 %word",
        result: |lane| 11 | 13 << 8 | 19 << 16 | (27 + lane % 4) << 24,
    },
    // Atomic stores and loads of a texel.
    Case {
        body: "%at = OpCompositeConstruct %v2u32 %id %u32_0
            %counter = OpImageTexelPointer %to_counter %counters %at %u32_0
            %before = OpAtomicLoad %u32 %counter %u32_1 %u32_0
            %more = OpIAdd %u32 %before %u32_100
            OpAtomicStore %counter %u32_1 %u32_0 %more
            %old = OpAtomicIDecrement %u32 %counter %u32_1 %u32_0
            %after = OpAtomicLoad %u32 %counter %u32_1 %u32_0
            %word = OpIAdd %u32 %old %after
            %result = OpUConvert %u64 %word",
        result: |lane| 20 * lane + 199,
    },
    // Float atomics, which most chips lack. Four lanes add to each texel, and then raise it.
    Case {
        body: "%quad = OpShiftRightLogical %u32 %id %u32_2
            %sum = OpImageTexelPointer %to_sum %sums %quad %u32_0
            %added = OpAtomicFAddEXT %f32 %sum %u32_1 %u32_0 %half
            OpControlBarrier %u32_2 %u32_2 %ordering
            %four = OpConvertUToF %f32 %u32_4
            %raised = OpAtomicFMaxEXT %f32 %sum %u32_1 %u32_0 %four
            %total = OpAtomicLoad %f32 %sum %u32_1 %u32_0
            %result = OpConvertFToU %u64 %total",
        result: |lane| (lane / 4 + 2).max(4),
    },
    // Coordinates and data of 16 bits. `SignExtend` overrides the type, and -1 lies outside.
    Case {
        body: "%before = OpISub %u32 %id %u32_1
            %x = OpUConvert %u16 %before
            %at = OpCompositeConstruct %v2u16 %x %u16_0
            %negative = OpNot %u16 %x
            %image = OpLoad %Counters %counters
            OpImageWrite %image %at %negative SignExtend
            %word = OpImageRead %u32 %image %at SignExtend
            %result = OpUConvert %u64 %word",
        result: |lane| u64::from((lane as u32).wrapping_neg()),
    },
    // The squares of a quad's ids differ by `2 * id + 1` along x, and by `4 * id + 4` along y.
    Case {
        body: "%number = OpConvertUToF %f32 %id
            %square = OpFMul %f32 %number %number
            %fine = OpFwidthFine %f32 %square
            %coarse = OpDPdyCoarse %f32 %square
            %sum = OpFAdd %f32 %fine %coarse
            %result = OpConvertFToU %u64 %sum",
        result: |lane| 2 * (lane & !1) + 1 + 4 * (lane & !2) + 4 + 4 * (lane & !3) + 4,
    },
];

#[test]
fn each_case_gives_its_results() {
    let has_images = |&turn: &usize| Config::ALL[turn].info().features.contains(Features::IMAGES);
    for (index, case) in CASES.iter().enumerate() {
        let expected: Vec<u64> = (0..LANES as u64).map(case.result).collect();
        let turns = (index % 2..Config::ALL.len()).step_by(2).filter(has_images);
        for turn in turns {
            for (engine, results) in case.kernel().run(&[[0; 3]; LANES], turn) {
                assert_eq!(results, expected, "case {index}, {engine}");
            }
        }
    }
}

#[test]
fn only_a_shader_that_uses_an_image_has_images_in_its_layout() {
    let bindings = |kernel: Kernel| {
        let info = read(&kernel.words(), &Options::default()).unwrap().info;
        let counts = info
            .bindings
            .iter()
            .map(|entry| (entry.binding, entry.count));
        counts.collect::<Vec<_>>()
    };
    assert_eq!(
        bindings(Kernel {
            variables: "",
            ..FRAME
        }),
        [(0, 1)]
    );
    assert_eq!(
        bindings(FRAME),
        [(0, 1), (1, 4), (2, 1), (3, 1), (4, 1), (5, 1)]
    );
}

#[test]
fn a_read_is_constant_only_if_nothing_can_write_its_image() {
    const CONSTANT: Access = Access::REORDERABLE.union(Access::READ_ONLY);
    const WRITE: &str = "%other = OpLoad %Sums %sums
        OpImageWrite %other %id %half";
    const OWN_WRITE: &str = "%same = OpLoad %Counters %counters
        OpImageWrite %same %right %id";
    let shared = "OpDecorate %counters NonWritable
        OpDecorate %sums Binding 4";
    for (decoration, operands, write, access) in [
        ("", "", "", CONSTANT),
        ("", "", WRITE, Access::empty()),
        ("OpDecorate %counters NonWritable", "", WRITE, CONSTANT),
        (
            "OpDecorate %counters Restrict",
            "",
            WRITE,
            CONSTANT | Access::RESTRICT,
        ),
        (
            "OpDecorate %counters Restrict",
            "",
            OWN_WRITE,
            Access::RESTRICT,
        ),
        (shared, "", WRITE, Access::READ_ONLY),
        ("OpDecorate %counters Coherent", "", "", Access::COHERENT),
        (
            "",
            "MakeTexelVisible|NonPrivateTexel %u32_1",
            "",
            Access::COHERENT,
        ),
        ("", "VolatileTexel", "", Access::COHERENT | Access::VOLATILE),
    ] {
        let kernel = Kernel {
            annotations: &format!("{ANNOTATIONS}\n{decoration}"),
            body: &format!(
                "{write}
                %image = OpLoad %Counters %counters
                %word = OpImageRead %u32 %image %origin {operands}
                %result = OpUConvert %u64 %word"
            ),
            ..FRAME
        };
        let main = read(&kernel.words(), &Options::default()).unwrap().main;
        let load = main
            .values()
            .find(|&value| main[value].op == Op::BindlessImageLoad);
        assert_eq!(
            main[load.unwrap()].attrs.access(),
            access,
            "{decoration} {operands}"
        );
    }
}

#[test]
fn an_unused_variable_does_not_decide_the_kind_of_a_binding_in_use() {
    let kernel = Kernel {
        annotations: &format!(
            "{ANNOTATIONS}
            OpDecorate %over_buffer Binding 0
            OpDecorate %over_sampler Binding 2"
        ),
        globals: &GLOBALS.replace(
            "%planes =",
            "%over_buffer = OpVariable %to_depths UniformConstant
            %over_sampler = OpVariable %to_counters UniformConstant
            %planes =",
        ),
        ..FRAME
    };
    let info = read(&kernel.words(), &Options::default()).unwrap().info;
    let kind_at = |binding| info.kinds.iter().find(|it| it.binding == binding);
    assert_eq!(kind_at(0), None);
    assert_eq!(kind_at(2).unwrap().kind.to_string(), "sampler");
}

#[test]
fn a_gather_with_an_implicit_level_is_refused() {
    let kernel = Kernel {
        body: "%both = OpSampledImage %SampledPlane %first %sampler
            %four = OpImageGather %v4u32 %both %centre %u32_0
            %result = OpCopyObject %u64 %a",
        ..FRAME
    };
    let words = assemble(&format!(
        "OpCapability ImageGatherBiasLodAMD\n{}",
        kernel.text()
    ));
    assert_refused(&bytes(&words), &Options::default(), "implicit level");
}

#[test]
fn misused_images_are_refused_with_the_cause() {
    let refused = |kernel: Kernel, cause| {
        assert_refused(&bytes(&kernel.words()), &Options::default(), cause);
    };
    for (instruction, cause) in [
        ("OpImageWrite %first %origin %id", "cannot be written"),
        ("%x = OpImageRead %u32 %first %origin", "cannot read"),
        ("%x = OpImageFetch %v4u32 %first %id", "where 2 are needed"),
        ("%x = OpImageFetch %v4f32 %first %origin", "wrong type"),
        (
            "%x = OpImageFetch %v4u32 %first %origin Sample %id",
            "SAMPLE",
        ),
        (
            "%x = OpImageFetch %v4u32 %first %origin Lod",
            "operand is missing",
        ),
        (
            "%x = OpImageGather %v4u32 %first %centre %u32_0",
            "has no sampler",
        ),
        (
            "%x = OpImageGather %v4u32 %both %centre %u32_4",
            "no component 4",
        ),
        (
            "%x = OpImageGather %v4u32 %both %centre %u32_0 Lod %zero",
            "LOD",
        ),
        (
            "%x = OpImageSampleExplicitLod %v4u32 %both %centre",
            "needs either Lod",
        ),
        ("%x = OpImageQuerySamples %u32 %first", "has no samples"),
        (
            "%x = OpImageSampleImplicitLod %v4u32 %both %centre",
            "DerivativeGroup",
        ),
        ("%x = OpDPdx %f32 %half", "DerivativeGroup"),
    ] {
        let body = &format!("%both = OpSampledImage %SampledPlane %first %sampler\n{instruction}");
        refused(
            Kernel {
                modes: "",
                body,
                ..FRAME
            },
            cause,
        );
    }
    let modes = "OpExecutionMode %main DerivativeGroupQuadsKHR";
    refused(Kernel { modes, ..FRAME }, "an even width and height");
}
