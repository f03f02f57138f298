//! The time from parsed NIR to a binary, and of parsing, with a warm compiler.
//!
//! `SHC_BENCH=FILE` adds the shader in that file.

use criterion::Criterion;
use shc::{Compiler, Input, Options};

fn compile(criterion: &mut Criterion) {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora/compute.nir").into();
    for path in [own]
        .into_iter()
        .chain(std::env::var_os("SHC_BENCH"))
        .map(std::path::PathBuf::from)
    {
        let text = std::fs::read_to_string(&path).expect("a file of NIR text");
        let shaders = shc::parse_nir(&text).expect("valid NIR");
        let mut options = Options::default();
        options.allow_assumptions = true;
        let mut compiler = Compiler::new();
        let mut group =
            criterion.benchmark_group(path.file_name().unwrap_or_default().to_string_lossy());
        group.bench_function("parse", |bencher| bencher.iter(|| shc::parse_nir(&text)));
        group.bench_function("compile", |bencher| {
            bencher.iter(|| compiler.compile(Input::Nir(&shaders[0]), &options).unwrap())
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    compile(&mut criterion);
    criterion.final_summary();
}
