//! Large generated shaders, each of which strains one part of the compiler, give what lavapipe gives.
//!
//! `SHC_SCALE=10` makes them ten times their usual size.

use crate::{Setting, failures_of, folder, is_wanted};
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;

fn tool(name: &str, arguments: &[&str]) -> String {
    let done = Command::new(folder("SHC_SHARED").join("tools").join(name)).args(arguments).output().unwrap();
    let output = String::from_utf8_lossy(&done.stdout).into_owned();
    assert!(done.status.success(), "{name} {arguments:?}: {output}{}", String::from_utf8_lossy(&done.stderr));
    output
}

/// A script that runs the shape on random words, and expects lavapipe's results.
fn script(shape: &str, size: u32) -> String {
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
    // lavapipe crashes on ifs that are nested this deep.
    let expected = if shape == "nest" && size > 64 { by_aco(&script) } else { by_lavapipe(&script) };
    format!("{script}{expected}END\nEXPECT results EQ_BUFFER expected_results\n")
}

fn by_lavapipe(script: &str) -> String {
    let file = tempfile::Builder::new().suffix(".amber").tempfile().unwrap();
    std::fs::write(&file, script).unwrap();
    let recorded = tool("peer", &["run", "--record", "results", file.path().to_str().unwrap()]);
    recorded.split_once("END").unwrap().0.into()
}

/// From ACO's code on the simulator.
fn by_aco(script: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let [source, out] = ["in.amber", "out"].map(|name| folder.path().join(name));
    std::fs::write(&source, format!("{script}EXPECT words EQ_BUFFER words\n")).unwrap();
    tool("peer", &["convert", "--to", "aco", "--out", out.to_str().unwrap(), source.to_str().unwrap()]);
    let converted = std::fs::read_to_string(out.join("in.amber")).unwrap();
    let report = shc_amber::Script::parse(&converted).unwrap().run(Default::default(), &Default::default());
    assert!(report.passed(), "{:?}", report.failures);
    let words: String =
        report.buffers[1].as_chunks().0.iter().map(|&word| format!("{}\n", u32::from_le_bytes(word))).collect();
    format!("BUFFER expected_results DATA_TYPE uint32 DATA\n{words}")
}

#[test]
#[ignore = "needs SHC_SHARED, lavapipe and glslangValidator"]
fn shapes_agree_with_lavapipe() {
    let scale: u32 = std::env::var("SHC_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let list = tool("stress-shader", &["--list"]);
    let shapes: Vec<Vec<&str>> = list.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(!shapes.is_empty());
    let run = |(index, row): (usize, &Vec<&str>)| {
        // This shape is about one threshold, which its usual size passes.
        let size = row[1].parse::<u32>().unwrap() * if row[0] == "far-branch" { 1 } else { scale };
        // The script stays, so that a failure can be run again.
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("stress-{}-{size}.amber", row[0]));
        if !is_wanted(&path) {
            return Vec::new();
        }
        let text = script(row[0], size);
        std::fs::write(&path, &text).unwrap();
        failures_of(&path.to_string_lossy(), &text, &Setting::spread(index, 2))
    };
    let failures: Vec<_> = shapes.par_iter().enumerate().flat_map(run).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
