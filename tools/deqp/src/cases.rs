//! Which of the suite's cases count, and the order in which a sample takes them.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The rows of the table. A case belongs to the last that its name starts with.
pub const GROUPS: [&str; 8] = [
    "subgroups",
    "compute.pipeline",
    "compute.pipeline.cooperative_matrix",
    "ssbo",
    "spirv_assembly",
    "reconvergence",
    "glsl.builtin",
    "memory_model",
];

/// A case with one of these words in its name needs a graphics stage, an image, or an extension of
/// NVIDIA's.
const FOREIGN_WORDS: &str =
    "graphics framebuffer vert vertex tess tessc tesse geom geometry frag fragment discard mesh
    task ray derivatives image sampler texel attachment nv partitioned raw";

pub fn group_of(case: &str) -> Option<&'static str> {
    let path = case.strip_prefix("dEQP-VK.")?;
    let is_foreign = path.split(['.', '_']).any(|word| {
        FOREIGN_WORDS
            .split_whitespace()
            .any(|foreign| foreign == word)
    });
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
