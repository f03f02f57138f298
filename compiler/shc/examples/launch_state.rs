//! Compiles a SPIR-V module for every chip with one compiler, and prints what a driver would set up
//! to launch it.
//!
//! `cargo run -p shc --example launch_state shader.spv`

use shc::{Compiler, Config, Input, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = std::fs::read(
        std::env::args_os()
            .nth(1)
            .ok_or("give the path of a SPIR-V module")?,
    )?;
    let mut compiler = Compiler::new();
    for config in Config::ALL {
        let binary = compiler.compile(Input::Spirv(&module), &Options::new(config))?;
        let ([rsrc1, rsrc2, rsrc3], used) = (binary.rsrc, binary.statistics);
        println!(
            "{config}: upload {} words; {} VGPRs, {} waves a SIMD",
            binary.words.len(),
            used.vgprs,
            used.waves
        );
        println!("  RSRC1 {rsrc1:#010x}, RSRC2 {rsrc2:#010x}, RSRC3 {rsrc3:#010x}");
        for arg in binary.args.iter().filter(|arg| arg.kind.is_user()) {
            println!("  user data: {arg}");
        }
    }
    Ok(())
}
