//! Code objects, and their launch. Expected values come from loops on the host, and from LLVM's
//! tools.

mod arguments;
mod damage;
mod llvm;
mod matrices;
mod samples;
mod shaders;

use shc_gpu::{Argument, Launch, Memory, Options};
use shc_hsa::CodeObject;
use shc_isa::{Config, Target, hazards};
use shc_support::Diagnostic;
use shc_testing::Run;
use std::path::Path;
use std::process::Command;

const GFX942: Config = Config {
    target: Target::Gfx942,
    wave_size: 64,
};

fn try_assemble(text: &str, config: Config) -> Result<Vec<u8>, Diagnostic> {
    shc_hsa::from_assembly(text, &shc_isa::assemble_linked(text, config)?, config, &[])
}

#[track_caller]
fn assemble(text: &str, config: Config) -> Vec<u8> {
    try_assemble(text, config)
        .unwrap_or_else(|error| panic!("{config}: {}", error.render("listing", text)))
}

fn listing_of(file: &[u8]) -> String {
    CodeObject::read(file)
        .unwrap()
        .listing(&shc_isa::Listing::new(Config::default()))
}

/// What the hazard checker says of a code object.
fn findings(file: &[u8]) -> Vec<String> {
    let object = CodeObject::read(file).unwrap();
    let config = object.kernels()[0].config();
    let options = hazards::CheckOptions {
        instructions: object.entries(config.wave_size),
        ..Default::default()
    };
    hazards::check(&object.code(), config, &options)
        .unwrap()
        .iter()
        .map(ToString::to_string)
        .collect()
}

/// A launch that is being put together.
struct Trial {
    memory: Memory,
    launch: Launch,
}

impl Trial {
    fn new(groups: [u32; 3], group_size: [u32; 3]) -> Self {
        Self {
            memory: Memory::new(),
            launch: Launch::new(groups, group_size),
        }
    }

    fn buffer(mut self, contents: &[u8]) -> Self {
        let address = self.memory.upload(contents).unwrap();
        self.with(Argument::Buffer {
            address,
            bytes: contents.len() as u32,
        })
    }

    fn value(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.with(Argument::Value(bytes.into()))
    }

    fn with(mut self, argument: Argument) -> Self {
        self.launch.arguments.push(argument);
        self
    }

    fn run(&mut self, file: &[u8], name: Option<&str>) -> Result<&Self, String> {
        let object = CodeObject::read(file).map_err(|error| error.message)?;
        let kernel = object.kernel(name).map_err(|error| error.message)?;
        let mut options = Options::default();
        options.step_limit = 1_000_000;
        shc_gpu::launch(&object, kernel, &mut self.memory, &self.launch, &options)
            .map_err(|fault| fault.to_string())?;
        Ok(self)
    }

    fn bytes(&self, argument: usize) -> Vec<u8> {
        let Argument::Buffer { address, bytes } = self.launch.arguments[argument] else {
            panic!("not a buffer")
        };
        self.memory.read(address, bytes as usize).unwrap()
    }

    fn integers(&self, argument: usize) -> Vec<i32> {
        self.bytes(argument)
            .as_chunks()
            .0
            .iter()
            .map(|&word| i32::from_le_bytes(word))
            .collect()
    }
}

fn bytes_of(integers: &[i32]) -> Vec<u8> {
    integers
        .iter()
        .flat_map(|integer| integer.to_le_bytes())
        .collect()
}

/// What clang makes of a source file.
fn clang(source: &Path, config: Config, flags: &[&str]) -> Vec<u8> {
    let output = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let mut clang = Command::new("clang-22");
    clang.args(["-w", "-O2", "--target=amdgcn-amd-amdhsa", "-nogpulib"]);
    clang.args([
        format!("-mcpu={}", config.target),
        format!("-DWAVE={}", config.wave_size),
    ]);
    clang.arg(if config.wave_size == 64 {
        "-mwavefrontsize64"
    } else {
        "-mno-wavefrontsize64"
    });
    Run::of(
        clang
            .args(flags)
            .arg(
                Path::new(env!("CARGO_MANIFEST_DIR"))
                    .join("tests/hsa")
                    .join(source),
            )
            .arg("-o")
            .arg(&output),
    )
    .expect_quiet_success();
    std::fs::read(output).unwrap()
}
