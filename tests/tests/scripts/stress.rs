//! Large generated shaders, each of which strains one part of the compiler, give what lavapipe or
//! the host gives.
//!
//! `SHC_SCALE=10` makes them ten times their usual size.

use crate::{Setting, failures_of, folder, is_wanted};
use rayon::prelude::*;
use shc_testing::output_of;
use std::path::Path;
use std::process::Command;

/// Past their usual size the host is the witness of these. lavapipe crashes on the first, and takes
/// over two minutes on the next five; the last three have as many live values as those.
const TOO_MUCH_FOR_LAVAPIPE: [&str; 9] = [
    "nest",
    "diamonds",
    "loads",
    "phis",
    "pressure",
    "scalar-pressure",
    "else-if",
    "interpreter",
    "booleans",
];

fn tool(name: &str, arguments: &[&str]) -> String {
    output_of(Command::new(folder("SHC_SHARED").join("tools").join(name)).args(arguments))
}

/// A script that runs the shape on random words, and expects a witness's results.
fn script(shape: &str, size: u32, on_host: bool) -> String {
    let shader = tool("stress-shader", &[shape, &size.to_string()]);
    let mut rng = fastrand::Rng::with_seed(1);
    let words: String = (0..4096).map(|_| format!("{}\n", rng.u32(..))).collect();
    let script = format!(
        "SHADER compute main GLSL\n{shader}END
        BUFFER words DATA_TYPE uint32 DATA\n{words}END
        BUFFER results DATA_TYPE uint32 SIZE 192 FILL 0
        PIPELINE compute main
          ATTACH main
          BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 1
        END
        RUN main 3 1 1\n"
    );
    let script = script.replace("\n        ", "\n");
    let expected = if on_host {
        by_host(&shader, &words)
    } else {
        by_lavapipe(&script)
    };
    format!("{script}{expected}END\nEXPECT results EQ_BUFFER expected_results\n")
}

fn by_lavapipe(script: &str) -> String {
    let file = tempfile::Builder::new()
        .suffix(".amber")
        .tempfile()
        .unwrap();
    std::fs::write(&file, script).unwrap();
    let recorded = tool(
        "peer",
        &["run", "--record", "results", file.path().to_str().unwrap()],
    );
    recorded.split_once("END").unwrap().0.into()
}

/// Without their declarations, the shapes are C as well.
fn by_host(shader: &str, words: &str) -> String {
    let code: Vec<_> = shader
        .lines()
        .filter(|line| !line.starts_with("#version") && !line.starts_with("layout"))
        .collect();
    let program = format!(
        "#include <stdio.h>
        #include <stdbool.h>
        typedef unsigned uint;
        struct {{ uint x; }} gl_WorkGroupID, gl_GlobalInvocationID;
        uint src[] = {{ {} }}, dst[192];
        {}
        int main(void) {{
            for (uint id = 0; id < 192; id++) {{
                gl_WorkGroupID.x = id / 64, gl_GlobalInvocationID.x = id;
                invocation();
                printf(\"%u\\n\", dst[id]);
            }}
        }}",
        words.replace('\n', "u,"),
        code.join("\n").replace("void main()", "void invocation()")
    );
    let folder = tempfile::tempdir().unwrap();
    let [source, executable] = ["shape.c", "shape"].map(|name| folder.path().join(name));
    std::fs::write(&source, program).unwrap();
    output_of(
        Command::new("clang-22")
            .arg(source)
            .args(["-fbracket-depth=2000", "-o"])
            .arg(&executable),
    );
    format!(
        "BUFFER expected_results DATA_TYPE uint32 DATA\n{}",
        output_of(&mut Command::new(executable))
    )
}

#[test]
#[ignore = "needs SHC_SHARED, lavapipe, glslangValidator and clang-22"]
fn shapes_agree_with_lavapipe() {
    let scale: u32 = std::env::var("SHC_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let list = tool("stress-shader", &["--list"]);
    let shapes: Vec<Vec<&str>> = list
        .lines()
        .map(|line| line.split_whitespace().collect())
        .collect();
    assert!(!shapes.is_empty());
    let run = |(index, row): (usize, &Vec<&str>)| {
        // This shape is about one threshold, which its usual size passes.
        let size = row[1].parse::<u32>().unwrap() * if row[0] == "far-branch" { 1 } else { scale };
        // The script stays, so that a failure can be run again.
        let path =
            Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("stress-{}-{size}.amber", row[0]));
        if !is_wanted(&path) {
            return Vec::new();
        }
        let text = script(
            row[0],
            size,
            scale > 1 && TOO_MUCH_FOR_LAVAPIPE.contains(&row[0]),
        );
        std::fs::write(&path, &text).unwrap();
        let settings = Setting::spread(index, 2);
        failures_of(&path.to_string_lossy(), &text, &settings)
    };
    let failures: Vec<_> = shapes.par_iter().enumerate().flat_map(run).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
