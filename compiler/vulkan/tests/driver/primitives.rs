//! Pipelines with tessellation and geometry shaders.

use crate::scene::*;
use ash::vk::{self, QueryPipelineStatisticFlags as Statistics, ShaderStageFlags as Stages};
use pretty_assertions::assert_eq;

/// Every level is 1. The patch's value is its number of points.
const CONTROL: &str = r#"
    OpCapability Tessellation
    OpMemoryModel Logical GLSL450
    OpEntryPoint TessellationControl %main "main" %points %outer %inner %value
    OpExecutionMode %main OutputVertices 1
    OpDecorate %points BuiltIn PatchVertices
    OpDecorate %outer BuiltIn TessLevelOuter
    OpDecorate %inner BuiltIn TessLevelInner
    OpDecorate %value Location 0
    OpDecorate %value Patch
    OpDecorate %outer Patch
    OpDecorate %inner Patch
    TYPES
    %two = OpConstant %uint 2
    %four = OpConstant %uint 4
    %one = OpConstant %float 1.0
    %Outer = OpTypeArray %float %four
    %Inner = OpTypeArray %float %two
    %out_outer = OpTypePointer Output %Outer
    %out_inner = OpTypePointer Output %Inner
    %four_ones = OpConstantComposite %Outer %one %one %one %one
    %two_ones = OpConstantComposite %Inner %one %one
    %points = OpVariable %in_uint Input
    %outer = OpVariable %out_outer Output
    %inner = OpVariable %out_inner Output
    %value = OpVariable %out_uint Output
    %main = OpFunction %void None %function
    %start = OpLabel
    OpStore %outer %four_ones
    OpStore %inner %two_ones
    %count = OpLoad %uint %points
    OpStore %value %count
    OpReturn
    OpFunctionEnd"#;

/// A clockwise triangle over the picture, with the patch's value.
const EVALUATION: &str = r#"
    OpCapability Tessellation
    OpMemoryModel Logical GLSL450
    OpEntryPoint TessellationEvaluation %main "main" %at %given %position %value
    OpExecutionMode %main Triangles
    OpExecutionMode %main SpacingEqual
    OpExecutionMode %main VertexOrderCw
    OpDecorate %at BuiltIn TessCoord
    OpDecorate %given Location 0
    OpDecorate %given Patch
    OpDecorate %position BuiltIn Position
    OpDecorate %value Location 3
    TYPES
    %vec3 = OpTypeVector %float 3
    %in_vec3 = OpTypePointer Input %vec3
    %out_vec4 = OpTypePointer Output %vec4
    %zero = OpConstant %float 0.0
    %one = OpConstant %float 1.0
    %less = OpConstant %float -1.0
    %four = OpConstant %float 4.0
    %scale = OpConstantComposite %vec4 %four %four %zero %zero
    %corner = OpConstantComposite %vec4 %less %less %zero %one
    %at = OpVariable %in_vec3 Input
    %given = OpVariable %in_uint Input
    %position = OpVariable %out_vec4 Output
    %value = OpVariable %out_uint Output
    %main = OpFunction %void None %function
    %start = OpLabel
    %uvw = OpLoad %vec3 %at
    %wide = OpCompositeConstruct %vec4 %uvw %zero
    %scaled = OpFMul %vec4 %wide %scale
    %place = OpFAdd %vec4 %scaled %corner
    OpStore %position %place
    %passed = OpLoad %uint %given
    OpStore %value %passed
    OpReturn
    OpFunctionEnd"#;

/// Each of two invocations emits a point in the middle of the sixth pixel, with the value of the
/// triangle's last vertex.
const GEOMETRY: &str = r#"
    OpCapability Geometry
    OpMemoryModel Logical GLSL450
    OpEntryPoint Geometry %main "main" %given %position %size %value
    OpExecutionMode %main Triangles
    OpExecutionMode %main Invocations 2
    OpExecutionMode %main OutputPoints
    OpExecutionMode %main OutputVertices 1
    OpDecorate %given Location 3
    OpDecorate %position BuiltIn Position
    OpDecorate %size BuiltIn PointSize
    OpDecorate %value Location 3
    TYPES
    %three = OpConstant %uint 3
    %uints = OpTypeArray %uint %three
    %in_uints = OpTypePointer Input %uints
    %out_vec4 = OpTypePointer Output %vec4
    %out_float = OpTypePointer Output %float
    %zero = OpConstant %float 0.0
    %one = OpConstant %float 1.0
    %x = OpConstant %float 0.375
    %place = OpConstantComposite %vec4 %x %zero %zero %one
    %given = OpVariable %in_uints Input
    %position = OpVariable %out_vec4 Output
    %size = OpVariable %out_float Output
    %value = OpVariable %out_uint Output
    %main = OpFunction %void None %function
    %start = OpLabel
    %all = OpLoad %uints %given
    %last = OpCompositeExtract %uint %all 2
    OpStore %position %place
    OpStore %size %one
    OpStore %value %last
    OpEmitVertex
    OpReturn
    OpFunctionEnd"#;

const ALL_FOUR: [(Stages, &str); 4] = [
    (Stages::VERTEX, VERTEX),
    (Stages::TESSELLATION_CONTROL, CONTROL),
    (Stages::TESSELLATION_EVALUATION, EVALUATION),
    (Stages::GEOMETRY, GEOMETRY),
];

#[test]
fn the_origin_of_the_domain_decides_which_way_a_patch_faces() {
    use vk::TessellationDomainOrigin as Origin;
    for (origin, expected) in [(Origin::UPPER_LEFT, BLANK), (Origin::LOWER_LEFT, 5)] {
        let plan = Plan {
            first_stages: &ALL_FOUR[..3],
            topology: vk::PrimitiveTopology::PATCH_LIST,
            origin,
            dynamic: &[vk::DynamicState::CULL_MODE],
            ..Plan::default()
        };
        unsafe {
            let scene = Scene::new();
            let device = &scene.host.device;
            let drawn = scene.drawn(&plan, |commands| {
                device.cmd_set_cull_mode(commands, vk::CullModeFlags::BACK);
                device.cmd_draw(commands, PATCH_POINTS, 1, 0, 0);
            });
            assert_eq!(drawn, [expected; 8]);
        }
    }
}

#[test]
fn the_statistics_count_each_stage() {
    let plan = Plan {
        first_stages: &ALL_FOUR,
        topology: vk::PrimitiveTopology::PATCH_LIST,
        ..Plan::default()
    };
    let counted = Statistics::INPUT_ASSEMBLY_PRIMITIVES
        | Statistics::VERTEX_SHADER_INVOCATIONS
        | Statistics::GEOMETRY_SHADER_INVOCATIONS
        | Statistics::GEOMETRY_SHADER_PRIMITIVES
        | Statistics::CLIPPING_INVOCATIONS
        | Statistics::TESSELLATION_CONTROL_SHADER_PATCHES
        | Statistics::TESSELLATION_EVALUATION_SHADER_INVOCATIONS;
    let info = vk::QueryPoolCreateInfo::default()
        .query_type(vk::QueryType::PIPELINE_STATISTICS)
        .query_count(1)
        .pipeline_statistics(counted);
    unsafe {
        let scene = Scene::new();
        let device = &scene.host.device;
        let pool = device.create_query_pool(&info, None).unwrap();
        let drawn = scene.drawn(&plan, |commands| {
            device.cmd_begin_query(commands, pool, 0, Default::default());
            device.cmd_draw(commands, 2 * PATCH_POINTS + 1, 1, 0, 0);
            device.cmd_end_query(commands, pool, 0);
        });
        assert_eq!(drawn[4..7], [BLANK, 5, BLANK]);
        let mut counts = [[0u32; 7]];
        (device.get_query_pool_results(pool, 0, &mut counts, Default::default())).unwrap();
        assert_eq!(counts, [[2, 10, 4, 4, 4, 2, 6]]);
    }
}
