//! The scripts of corpora/mesh, which have task and mesh stages. They have the witnesses of those in
//! `drawing`, but for the interpreter.

use crate::corpora::scripts;
use crate::drawing::{assert_by_way_of_radv_on, failures_of_aco, failures_of_nir};
use crate::host::assert_lavapipe_agrees;
use crate::images::{settings, some_of};
use crate::{Setting, assert_all_pass, configs_with_images, failures_of, sample};
use shc_isa::{Config, Target};
use std::path::PathBuf;

fn all_scripts() -> Vec<PathBuf> {
    sample([scripts("mesh", false), scripts("mesh", true)].concat(), 1)
}

/// RADV cannot compile a launch that is not a task's last instruction.
fn scripts_for_radv() -> Vec<PathBuf> {
    let mut paths = all_scripts();
    paths.retain(|path| !path.ends_with("glsl-early-launch.amber"));
    paths
}

fn has_meshes(config: &Config) -> bool {
    config.info().has_rdna2_rasteriser()
}

fn configs() -> Vec<Config> {
    configs_with_images()
        .into_iter()
        .filter(has_meshes)
        .collect()
}

fn assert_draw(paths: &[PathBuf]) {
    let mut settings = settings();
    settings.retain(|setting| has_meshes(&setting.config));
    assert_all_pass(paths, |index| some_of(&settings, index, 4));
}

#[test]
fn from_spirv() {
    assert_draw(&sample(scripts("mesh", false), 1));
}

#[test]
#[ignore = "needs glslangValidator"]
fn from_source() {
    assert_draw(&sample(scripts("mesh", true), 1));
}

#[test]
#[ignore = "needs SHC_SHARED, glslangValidator and a C compiler"]
fn on_lavapipe() {
    assert_lavapipe_agrees(all_scripts());
}

#[test]
#[ignore = "needs SHC_SHARED, SHC_PEER_DATA, glslangValidator and a C compiler"]
fn as_the_code_of_aco() {
    assert_by_way_of_radv_on(configs(), &scripts_for_radv(), 5, failures_of_aco);
}

#[test]
#[ignore = "needs SHC_SHARED, SHC_PEER_DATA, glslangValidator and a C compiler"]
fn from_the_nir_of_radv() {
    assert_by_way_of_radv_on(configs(), &scripts_for_radv(), 7, |script, config| {
        // Their pipelines are refused where parameters go through the attribute ring.
        let has_layers =
            ["glsl-layers-and-viewports", "glsl-multiview"].contains(&script.name.as_str());
        if has_layers && config.target != Target::Gfx1030 {
            return Vec::new();
        }
        failures_of_nir(script, config)
    });
}

/// Draws one point.
const POINT: &str = "SHADER mesh mesh NIR
shader: MESA_SHADER_MESH
workgroup_size: 1, 1, 1
shared_size: 0
max_vertices_out: 1
max_primitives_out: 1
primitive_type: POINTS
impl main {
    block b0:
    32 %0 = load_const (0x00000000)
    32 %1 = load_const (0x00000001)
    32 %2 = load_const (0x3f800000)
    @set_vertex_and_primitive_count (%1, %1)
    @store_per_vertex_output (%2, %0, %0) (component=3, src_type=float32, io location=VARYING_SLOT_POS)
    @store_per_primitive_output (%0, %0, %0) (component=0, src_type=int32, io location=VARYING_SLOT_PRIMITIVE_INDICES)
}
END
SHADER fragment frag NIR
shader: MESA_SHADER_FRAGMENT
impl main {
    block b0:
}
END
IMAGE colour FORMAT R32_SINT DIM_2D WIDTH 1 HEIGHT 1 FILL 0
PIPELINE graphics main
  ATTACH mesh
  ATTACH frag
  FRAMEBUFFER_SIZE 1 1
  BIND BUFFER colour AS color LOCATION 0
END
RUN main DRAW_MESH_TASKS 1 1 1
";

#[test]
fn broken_limits_and_rules_are_named() {
    let cases = [
        (
            "size: 1, 1, 1",
            "size: 16, 17, 1",
            "256 invocations, not 272",
        ),
        (
            "vertices_out: 1",
            "vertices_out: 257",
            "256 vertices, not 257",
        ),
        (
            "primitives_out: 1",
            "primitives_out: 257",
            "256 primitives, not 257",
        ),
        (
            "shared_size: 0",
            "shared_size: 32768",
            "workgroup memory exceeds",
        ),
        ("TASKS 1 1 1", "TASKS 1 65536 1", "at most 65535"),
        ("TASKS 1 1 1", "TASKS 4096 1025 1", "at most 4194304"),
    ];
    for target in [Target::Gfx1030, Target::Gfx1200] {
        let settings = [Setting::plain(Config::new(target, 64).unwrap())];
        assert_eq!(failures_of("point", POINT, &settings), [""; 0]);
        for (old, new, cause) in cases {
            let failure = failures_of("point", &POINT.replace(old, new), &settings).concat();
            assert!(failure.contains(cause), "`{new}` on {target}: {failure}");
        }
    }
}
