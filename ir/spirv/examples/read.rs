//! Reads and validates modules, and reports how long a warm reader takes. Given one module, it
//! prints its NIR too.
//!
//! `cargo run --release -p shc-spirv --example read -- MODULE.spv...`

use shc_nir::Shader;
use shc_spirv::{Options, Reader};
use std::error::Error;
use std::time::{Duration, Instant};

const ROUNDS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = std::env::args().skip(1).collect();
    let (mut reader, mut shader) = (Reader::default(), Shader::default());
    reader.keep_source_map(false);
    let (mut times, mut instructions) = (Vec::new(), 0);
    for path in &paths {
        let bytes = std::fs::read(path).map_err(|cause| format!("{path}: {cause}"))?;
        let mut best = Duration::MAX;
        for _ in 0..ROUNDS {
            let start = Instant::now();
            reader
                .read_into(&bytes, &Options::default(), &mut shader)
                .map_err(|cause| format!("{path}: {cause}"))?;
            best = best.min(start.elapsed());
        }
        shc_nir::validate(&shader).map_err(|cause| format!("{path}: invalid NIR: {cause}"))?;
        instructions += shader.main.values().count();
        times.push(best);
    }
    if paths.len() == 1 {
        print!("{shader}");
    }
    times.sort();
    let (median, longest) = (
        times
            .get(times.len() / 2)
            .ok_or("name at least one module")?,
        times[times.len() - 1],
    );
    let total: Duration = times.iter().sum();
    eprintln!(
        "{} modules, {instructions} instructions: median {median:?}, longest {longest:?}, total {total:?}",
        paths.len()
    );
    Ok(())
}
