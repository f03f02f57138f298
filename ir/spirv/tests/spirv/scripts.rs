//! The scripts of corpora/spirv, with their shaders assembled here.

use crate::assembler::{assemble, hexadecimal};
use crate::kernel::run_script;
use std::path::PathBuf;

pub struct Source {
    path: PathBuf,
    text: String,
}

impl Source {
    pub fn all() -> Vec<Self> {
        let folder =
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpora/spirv")).unwrap();
        let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        assert!(!paths.is_empty());
        paths
            .into_iter()
            .map(|path| Self {
                text: std::fs::read_to_string(&path).unwrap(),
                path,
            })
            .collect()
    }

    /// The text before a shader in assembly, its module, and the text after it.
    pub fn split(&self) -> Option<(&str, Vec<u32>, &str)> {
        let (before, rest) = self.text.split_once("SPIRV-ASM")?;
        let (shader, after) = rest.split_once('\n')?.1.split_once("\nEND")?;
        Some((before, assemble(shader), after))
    }
}

#[test]
fn every_script_passes() {
    let mut failures = Vec::new();
    for (turn, source) in Source::all().iter().enumerate() {
        let text = match source.split() {
            Some((before, words, after)) => {
                format!("{before}SPIRV-HEX\n{}END{after}", hexadecimal(&words))
            }
            None => source.text.clone(),
        };
        for (engine, report) in run_script(&text, turn)
            .iter()
            .filter(|(_, report)| !report.passed())
        {
            failures.push(format!(
                "{}, {engine}: {:?}",
                source.path.display(),
                report.failures
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
