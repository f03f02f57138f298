//! Draws of mesh tasks. The default chip has none, so the test runs itself again for another.

use crate::scene::*;
use ash::vk::{self, ShaderStageFlags as Stages};
use pretty_assertions::assert_eq;
use std::process::Command;

/// A task launches as many mesh groups along x as its draw's index, and one more.
const TASK: &str = r#"
    OpCapability MeshShadingEXT
    OpCapability DrawParameters
    OpMemoryModel Logical GLSL450
    OpEntryPoint TaskEXT %main "main" %draw
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %draw BuiltIn DrawIndex
    TYPES
    %one = OpConstant %uint 1
    %draw = OpVariable %in_uint Input
    %main = OpFunction %void None %function
    %start = OpLabel
    %index = OpLoad %uint %draw
    %width = OpIAdd %uint %index %one
    OpEmitMeshTasksEXT %width %one %one
    OpFunctionEnd"#;

/// A group draws the pixel of its x, in the colour of its grid's width.
const MESH: &str = r#"
    OpCapability MeshShadingEXT
    OpMemoryModel Logical GLSL450
    OpEntryPoint MeshEXT %main "main" %group %grid %positions %sizes %indices %values
    OpExecutionMode %main LocalSize 1 1 1
    OpExecutionMode %main OutputPoints
    OpExecutionMode %main OutputVertices 1
    OpExecutionMode %main OutputPrimitivesEXT 1
    OpDecorate %group BuiltIn WorkgroupId
    OpDecorate %grid BuiltIn NumWorkgroups
    OpDecorate %positions BuiltIn Position
    OpDecorate %sizes BuiltIn PointSize
    OpDecorate %indices BuiltIn PrimitivePointIndicesEXT
    OpDecorate %values Location 3
    TYPES
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %naught = OpConstant %float 0.0
    %unit = OpConstant %float 1.0
    %step = OpConstant %float 0.25
    %left = OpConstant %float -0.875
    %uvec3 = OpTypeVector %uint 3
    %in_uvec3 = OpTypePointer Input %uvec3
    %vec4s = OpTypeArray %vec4 %one
    %floats = OpTypeArray %float %one
    %uints = OpTypeArray %uint %one
    %out_vec4s = OpTypePointer Output %vec4s
    %out_floats = OpTypePointer Output %floats
    %out_uints = OpTypePointer Output %uints
    %all_zero = OpConstantComposite %uints %zero
    %all_unit = OpConstantComposite %floats %unit
    %group = OpVariable %in_uvec3 Input
    %grid = OpVariable %in_uvec3 Input
    %positions = OpVariable %out_vec4s Output
    %sizes = OpVariable %out_floats Output
    %indices = OpVariable %out_uints Output
    %values = OpVariable %out_uints Output
    %main = OpFunction %void None %function
    %start = OpLabel
    OpSetMeshOutputsEXT %one %one
    %id = OpLoad %uvec3 %group
    %pixel = OpCompositeExtract %uint %id 0
    %real = OpConvertUToF %float %pixel
    %scaled = OpFMul %float %real %step
    %x = OpFAdd %float %scaled %left
    %position = OpCompositeConstruct %vec4 %x %naught %naught %unit
    %all_positions = OpCompositeConstruct %vec4s %position
    OpStore %positions %all_positions
    OpStore %sizes %all_unit
    OpStore %indices %all_zero
    %counts = OpLoad %uvec3 %grid
    %width = OpCompositeExtract %uint %counts 0
    %all_values = OpCompositeConstruct %uints %width
    OpStore %values %all_values
    OpReturn
    OpFunctionEnd"#;

const B: u32 = BLANK;

#[test]
fn each_kind_of_draw_has_its_grids() {
    if std::env::var_os("SHC_TARGET").is_none() {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "meshes::each_kind_of_draw_has_its_grids"]);
        let run = shc_testing::Run::of(command.env("SHC_TARGET", "gfx1030"));
        assert!(
            run.text().contains("1 passed"),
            "{}{}",
            run.text(),
            run.stderr
        );
        return;
    }
    unsafe {
        let scene = Scene::new();
        let meshes = ash::ext::mesh_shader::Device::new(&scene.host.instance, &scene.host.device);
        // A count, an empty grid, and two more, each padded to 16 bytes.
        let words = [[2, 0, 0, 0], [8, 0, 1, 0], [5, 1, 1, 0], [3, 2, 1, 0]];
        let grids = scene.host.buffer(&words.concat()).handle;
        let mut plan = Plan {
            first_stages: &[(Stages::MESH_EXT, MESH)],
            // It counts for nothing.
            topology: vk::PrimitiveTopology::PATCH_LIST,
            ..Plan::default()
        };
        let drawn = scene.drawn(&plan, |commands| {
            meshes.cmd_draw_mesh_tasks(commands, 7, 1, 1);
            meshes.cmd_draw_mesh_tasks_indirect_count(commands, grids, 16, grids, 0, 3, 16);
        });
        assert_eq!(drawn, [5, 5, 5, 5, 5, 7, 7, B]);

        plan.first_stages = &[(Stages::TASK_EXT, TASK), (Stages::MESH_EXT, MESH)];
        let drawn = scene.drawn(&plan, |commands| {
            meshes.cmd_draw_mesh_tasks_indirect(commands, grids, 16, 3, 16);
        });
        assert_eq!(drawn, [3, 3, 3, B, B, B, B, B]);
    }
}
