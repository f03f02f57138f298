//! SPIR-V: names and lines from GLSL, and real kernels that have neither.

use crate::*;
use shc_amber::SourceLanguage;
use std::path::PathBuf;

const GLSL: &str = "#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[]; };
void main() {
    uint lane = gl_LocalInvocationID.x;
    uint start = gl_WorkGroupID.x * 64;
    vec4 total = vec4(0);
    for (uint step = 0; step < lane; step++)
        total = total * data[start + step] + vec4(1, 2, 3, 4);
    data[start + lane] = dot(total, total);
}
";

#[test]
#[ignore = "needs glslangValidator"]
fn values_have_the_names_and_lines_of_the_glsl() {
    for environment in ["vulkan1.0", "vulkan1.3"] {
        let module = shc_amber::to_spirv(SourceLanguage::GlslWithLines, GLSL, environment).unwrap();
        let explanation = Explanation::new(Input::Spirv(&module), "", &Options::default()).unwrap();
        assert_says(
            &explanation.report("shader", usize::MAX),
            &["total line 9", "total = total * data[start + step]"],
        );
        assert_says(&explanation.why("start").unwrap(), &["`start` is uniform"]);
        assert_says(
            &explanation.why("total").unwrap(),
            &["if it branches on for (uint step", "argument local_x"],
        );
        assert_says(
            &explanation.why("totl").unwrap_err().message,
            &["did you mean `total`?"],
        );
    }
}

#[test]
#[ignore = "needs the ggml kernels in SHC_PEER_DATA"]
fn real_kernels_are_explained_in_full() {
    const KERNELS: usize = 6;
    let data = PathBuf::from(std::env::var_os("SHC_PEER_DATA").expect("SHC_PEER_DATA is set"));
    for (folder, extension, options) in [
        ("ggml-spirv", "spv", options(Target::Gfx1100, 32)),
        ("ggml/gfx900-64", "nir", options(Target::Gfx900, 64)),
    ] {
        let paths = data
            .join(folder)
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let mut paths: Vec<_> = paths
            .filter(|path| path.extension().is_some_and(|own| own == extension))
            .collect();
        paths.sort();
        assert!(!paths.is_empty());
        let stride = if std::env::var_os("SHC_FULL").is_some() {
            1
        } else {
            paths.len().div_ceil(KERNELS)
        };
        for path in paths.iter().step_by(stride) {
            println!("{}", path.display());
            let bytes = std::fs::read(path).unwrap();
            let text = String::from_utf8_lossy(&bytes);
            let input = if extension == "spv" {
                Input::Spirv(&bytes)
            } else {
                Input::NirText(&text)
            };
            let explanation = Explanation::new(input, &text, &options).unwrap();
            assert_live_values_add_up(&explanation.report("kernel", usize::MAX));
            page::assert_vector_code_is_linked(&explanation.page("kernel"));
        }
    }
}
