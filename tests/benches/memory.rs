//! Counts the allocations and the peak memory of a compile, with a new compiler and with a warm
//! one.
//!
//! `SHC_BENCH=PATH` names a shader or a folder of them, in place of corpora/compute.nir.

use shc::{Compiler, Input, Options};

fn main() {
    let path = std::env::var_os("SHC_BENCH")
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora/compute.nir").into());
    let entries = walkdir::WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.expect("a readable path"));
    let shaders = entries.filter(|entry| {
        entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "spv" || extension == "nir")
    });
    let inputs: Vec<Vec<u8>> = shaders
        .map(|entry| std::fs::read(entry.path()).expect("a readable file"))
        .collect();
    let compile = |compiler: &mut Compiler, bytes: &[u8]| {
        let input = if shc::is_spirv(bytes) {
            Input::Spirv(bytes)
        } else {
            Input::NirText(str::from_utf8(bytes).expect("text"))
        };
        let mut options = Options::default();
        options.allow_assumptions = true;
        compiler
            .compile(input, &options)
            .expect("a shader that compiles")
            .statistics
            .instructions
    };
    let mut warm = Compiler::new();
    let instructions: u32 = inputs.iter().map(|bytes| compile(&mut warm, bytes)).sum();
    println!(
        "{} shaders, {instructions} machine instructions",
        inputs.len()
    );
    for is_warm in [false, true] {
        let (mut allocations, mut peaks) = (0, 0);
        for bytes in &inputs {
            let mut new = Compiler::new();
            let counted = allocation_counter::measure(|| {
                _ = compile(if is_warm { &mut warm } else { &mut new }, bytes)
            });
            (allocations, peaks) = (allocations + counted.count_total, peaks + counted.bytes_max);
        }
        let each = |total: u64| total as f64 / f64::from(instructions);
        let kind = if is_warm { "warm" } else { "new" };
        println!(
            "{kind:>5}: {:.3} allocations and {:.0} bytes at the peak, for each instruction",
            each(allocations),
            each(peaks)
        );
    }
}
