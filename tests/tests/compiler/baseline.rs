//! The totals of corpora/kernels may not get worse than corpora/baseline.txt. `SHC_BLESS=1` writes
//! that afresh.

use crate::machine_text::{corpora, shaders};
use rayon::prelude::*;
use shc::{Compiler, Config, Input, Options};
use shc_amber::{Script, SourceLanguage, to_spirv};

const BASELINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora/baseline.txt");
const COLUMNS: [&str; 4] = ["instructions", "vgprs", "spilled", "modelled_cycles"];

/// For each configuration.
fn measure(text: &str) -> [[u64; 4]; 10] {
    let modules: Vec<_> = shaders(text, "GLSL")
        .iter()
        .map(|glsl| to_spirv(SourceLanguage::Glsl, glsl, "vulkan1.3").unwrap())
        .collect();
    let (script, mut compiler, mut running) = (
        Script::parse(text).unwrap(),
        Compiler::new(),
        shc_amber::Options::default(),
    );
    running.simulator.timing = true;
    Config::ALL.map(|config| {
        let report = script.run(config, &running);
        assert!(report.passed(), "{config}: {:?}", report.failures);
        let mut totals = [0, 0, 0, report.cycles];
        for module in &modules {
            let used = compiler
                .compile(Input::Spirv(module), &Options::new(config))
                .unwrap()
                .statistics;
            totals = add(
                totals,
                [
                    used.instructions,
                    used.vgprs,
                    used.spilled_sgprs + used.spilled_vgprs,
                    0,
                ]
                .map(u64::from),
            );
        }
        totals
    })
}

fn add(a: [u64; 4], b: [u64; 4]) -> [u64; 4] {
    std::array::from_fn(|column| a[column] + b[column])
}

#[test]
#[ignore = "needs glslang-tools"]
fn the_kernels_are_no_worse_than_the_baseline() {
    let kernels: Vec<_> = corpora()
        .filter(|(path, _)| path.contains("corpora/kernels/"))
        .collect();
    let totals = kernels
        .par_iter()
        .map(|(_, text)| measure(text))
        .reduce_with(|a, b| std::array::from_fn(|row| add(a[row], b[row])))
        .unwrap();
    if std::env::var_os("SHC_BLESS").is_some() {
        let row = |name: String, cells: [String; 4]| {
            format!(
                "{name:12}{}\n",
                cells.map(|cell| format!("{cell:>16}")).concat()
            )
        };
        let rows = Config::ALL
            .iter()
            .zip(totals)
            .map(|(config, totals)| row(config.to_string(), totals.map(|total| total.to_string())));
        std::fs::write(
            BASELINE,
            row("config".into(), COLUMNS.map(String::from)) + &rows.collect::<String>(),
        )
        .unwrap();
    }
    let (baseline, mut worse) = (std::fs::read_to_string(BASELINE).unwrap(), Vec::new());
    for (config, totals) in Config::ALL.iter().zip(totals) {
        let row = baseline
            .lines()
            .find_map(|line| line.strip_prefix(&config.to_string()))
            .unwrap();
        let allowed: [u64; 4] = row
            .split_whitespace()
            .map(|cell| cell.parse().unwrap())
            .collect::<Vec<_>>()
            .try_into()
            .unwrap();
        let grown = (0..4).filter(|&column| totals[column] > allowed[column]);
        worse.extend(grown.map(|column| {
            format!(
                "{config}: {} rose from {} to {}",
                COLUMNS[column], allowed[column], totals[column]
            )
        }));
    }
    assert!(worse.is_empty(), "{}", worse.join("\n"));
}
