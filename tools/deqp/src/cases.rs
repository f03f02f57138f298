//! Which of the suite's cases count, and the order in which a sample takes them.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The rows of the table. A case belongs to the last that its name starts with.
pub const GROUPS: [&str; 23] = [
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

/// The rows that a name on the command line stands for: itself, or else all below it.
pub fn groups_named(name: &str) -> Result<Vec<&'static str>, String> {
    let is_below = |group: &str| {
        group
            .strip_prefix(name)
            .is_some_and(|rest| rest.starts_with('.'))
    };
    let groups = match GROUPS.into_iter().find(|&group| group == name) {
        Some(group) => vec![group],
        None => GROUPS.into_iter().filter(|group| is_below(group)).collect(),
    };
    if groups.is_empty() {
        return Err(format!("the groups are {}", GROUPS.join(", ")));
    }
    Ok(groups)
}

pub fn group_of(case: &str) -> Option<&'static str> {
    let path = case.strip_prefix("dEQP-VK.")?;
    let has_part = |part| path.split('.').any(|own| own == part);
    let is_foreign = (FOREIGN_WORDS.split_whitespace()).any(|word| has_word(path, word))
        || FOREIGN_PARTS.split_whitespace().any(has_part);
    GROUPS
        .into_iter()
        .rfind(|group| {
            path.strip_prefix(group)
                .is_some_and(|rest| rest.starts_with('.'))
        })
        .filter(|_| !is_foreign)
}

/// Shuffles the cases, so that a larger sample starts with a smaller one.
pub fn shuffle(cases: &mut [&str], seed: u64) {
    cases.sort_by_cached_key(|case| xxh3_64_with_seed(case.as_bytes(), seed));
}
