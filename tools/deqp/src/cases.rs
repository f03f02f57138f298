//! Which of the suite's cases count, and the order in which a sample takes them.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The shaders whose cases a table counts.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Stages {
    /// Compute shaders
    Compute,
    /// Vertex and fragment shaders
    Graphics,
}

const COMPUTE_GROUPS: [&str; 23] = [
    "subgroups",
    "compute.pipeline",
    "compute.pipeline.cooperative_matrix",
    "ssbo",
    "spirv_assembly",
    "reconvergence",
    "glsl.builtin",
    "memory_model",
    "image.store",
    "image.load_store",
    "image.load_store_lod",
    "image.load_store_multisample",
    "image.atomic_operations",
    "image.format_reinterpret",
    "image.image_size",
    "image.qualifiers",
    "image.mismatched_formats",
    "image.mismatched_write_op",
    "binding_model.shader_access",
    "binding_model.buffer_device_address",
    "binding_model.descriptorset_random",
    "glsl.opaque_type_indexing",
    "robustness",
];

const GRAPHICS_GROUPS: [&str; 20] = [
    "glsl",
    "ubo",
    "descriptor_indexing",
    "spirv_assembly",
    "subgroups",
    "texture",
    "draw",
    "clipping",
    "renderpass",
    "renderpass2",
    "dynamic_rendering",
    "dynamic_state.monolithic",
    "query_pool",
    "multiview",
    "rasterization",
    "fragment_operations",
    "conditional_rendering",
    "wsi.headless",
    "wsi.xcb",
    "wsi.xlib",
];

/// A case with one of these words in its name needs a graphics stage, or an extension of NVIDIA's.
const FOREIGN_WORDS: &str =
    "graphics framebuffer vert vertex tess tessc tesse geom geometry frag fragment discard mesh
    task ray attachment nv partitioned raw";

/// The same for whole parts of a name, between its dots. Most are the stages of ray tracing.
const FOREIGN_PARTS: &str = "rgen rgnv sect ahit chit miss call no_access out_of_bounds_stride
    out_of_bounds_stride_dynamic_stride";

/// Whether a case's name has this word between its dots and underscores.
pub fn has_word(case: &str, word: &str) -> bool {
    case.split(['.', '_']).any(|own| own == word)
}

/// A case with one of these anywhere in its name needs a stage besides vertex and fragment, or an
/// extension of NVIDIA's.
const OTHER_STAGES: &str = "tess .tesc _tesc .tese _tese geom mesh task ray_tracing partitioned";

/// These hold compute cases whose names do not say so. Those of their cases that draw name a stage.
const SILENT_COMPUTE: &str = "glsl.builtin.precision spirv_assembly.instruction.spirv1p4
    spirv_assembly.instruction.amd_trinary_minmax spirv_assembly.instruction.function_params
    spirv_assembly.instruction.image_query subgroups.subgroup_uniform_control_flow
    subgroups.multiple_dispatches descriptor_indexing.storage_image";

fn has_any_word(path: &str, words: &str) -> bool {
    words.split_whitespace().any(|word| has_word(path, word))
}

fn only_computes(path: &str) -> bool {
    let has_part = |part| path.split('.').any(|own| own == part);
    !has_any_word(path, FOREIGN_WORDS) && !FOREIGN_PARTS.split_whitespace().any(has_part)
}

fn only_draws(path: &str) -> bool {
    let starts_with = |starts: &str| starts.split_whitespace().any(|it| path.starts_with(it));
    let computes = match starts_with(SILENT_COMPUTE) {
        true => !has_any_word(path, "vert frag discard"),
        // In these two groups the words mean a component, and the source of a draw's data.
        false => has_any_word(path, "comp compute") && !starts_with("ubo. draw."),
    };
    !computes && !OTHER_STAGES.split_whitespace().any(|it| path.contains(it))
}

fn is_below(path: &str, group: &str) -> bool {
    (path.strip_prefix(group)).is_some_and(|rest| rest.starts_with('.'))
}

impl Stages {
    /// The rows of the table. A case belongs to the last that its name starts with.
    pub fn groups(self) -> &'static [&'static str] {
        match self {
            Self::Compute => &COMPUTE_GROUPS,
            Self::Graphics => &GRAPHICS_GROUPS,
        }
    }

    /// The rows that a name on the command line stands for: itself, or else all below it.
    pub fn groups_named(self, name: &str) -> Result<Vec<&'static str>, String> {
        let all = self.groups().iter().copied();
        let groups: Vec<_> = match all.clone().find(|&group| group == name) {
            Some(group) => vec![group],
            None => all.filter(|group| is_below(group, name)).collect(),
        };
        if groups.is_empty() {
            let known = self.groups().join(", ");
            return Err(format!("`{name}` is no group; the groups are {known}"));
        }
        Ok(groups)
    }

    /// None for a case of other stages.
    pub fn group_of(self, case: &str) -> Option<&'static str> {
        let path = case.strip_prefix("dEQP-VK.")?;
        let counts = match self {
            Self::Compute => only_computes(path),
            Self::Graphics => only_draws(path),
        };
        let mut groups = self.groups().iter().copied();
        groups
            .rfind(|group| is_below(path, group))
            .filter(|_| counts)
    }
}

/// Shuffles the cases, so that a larger sample starts with a smaller one.
pub fn shuffle(cases: &mut [&str], seed: u64) {
    cases.sort_by_cached_key(|case| xxh3_64_with_seed(case.as_bytes(), seed));
}
