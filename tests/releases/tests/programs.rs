//! Programs that follow the manual of 8224bec build against today's library, and work.

use shc::{Binding, Compiler, Config, Input, Options, Target};
use shc_testing::output_of;
use std::process::Command;

/// The least compute shader: `void main() {}` for one invocation.
const MODULE: &[&[u32]] = &[
    &[0x0723_0203, 0x0001_0000, 0, 5, 0],
    &[2 << 16 | 17, 1],                    // OpCapability Shader
    &[3 << 16 | 14, 0, 1],                 // OpMemoryModel Logical GLSL450
    &[5 << 16 | 15, 5, 1, 0x6e69_616d, 0], // OpEntryPoint GLCompute %1 "main"
    &[6 << 16 | 16, 1, 17, 1, 1, 1],       // OpExecutionMode %1 LocalSize 1 1 1
    &[2 << 16 | 19, 2],                    // %2 = OpTypeVoid
    &[3 << 16 | 33, 3, 2],                 // %3 = OpTypeFunction %2
    &[5 << 16 | 54, 2, 1, 0, 3],           // %1 = OpFunction %2 None %3
    &[2 << 16 | 248, 4],                   // %4 = OpLabel
    &[1 << 16 | 253],                      // OpReturn
    &[1 << 16 | 56],                       // OpFunctionEnd
];

fn module() -> Vec<u8> {
    MODULE
        .concat()
        .into_iter()
        .flat_map(u32::to_le_bytes)
        .collect()
}

#[test]
fn launch_state_describes_every_configuration() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, module()).unwrap();
    let printed =
        output_of(Command::new(env!("CARGO_BIN_EXE_launch-state-8224bec")).arg(file.path()));
    for config in Config::ALL {
        assert!(printed.contains(&format!("{config}: upload ")), "{printed}");
    }
    // The module does nothing, so it has no user SGPRs, not even for scratch memory.
    let without_user_sgprs =
        printed.matches("RSRC2 0x00000000").count() + printed.matches("RSRC2 0x00000380").count();
    assert_eq!(without_user_sgprs, Config::ALL.len(), "{printed}");
}

#[test]
fn own_scheduler_compiles_with_its_own_pass() {
    let program = env!("CARGO_BIN_EXE_own-scheduler-8224bec");
    let printed = output_of(Command::new(program).arg("8224bec/dumps/lanes.nir"));
    for part in ["ds_append", "s_endpgm", "; ours:     Statistics"] {
        assert!(printed.contains(part), "no `{part}` in:\n{printed}");
    }
}

#[test]
fn the_lines_of_the_manual_work() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::new(Config::new(Target::Gfx1100, 32)?);
    options.layout = Some(vec![Binding {
        set: 0,
        binding: 0,
        count: 1,
    }]);
    let binary = Compiler::new().compile(Input::Spirv(&module()), &options)?;
    assert_eq!(binary.workgroup_size, [1, 1, 1]);
    Ok(())
}

/// It builds a shader with the names that the crate's reference showed.
#[test]
fn the_builder_of_the_reference_works() -> Result<(), Box<dyn std::error::Error>> {
    use shc::nir::{Attrs, Builder, Memory, Op, Type};

    let mut code = Builder::new();
    let zero = code.constant(32, 0);
    let seven = code.constant(32, 7);
    let square = code.alu(Op::Imul, &[seven, seven]);
    let resource = Attrs::Resource { set: 0, binding: 2 };
    let buffer = code.inst(Op::VulkanResourceIndex, Type::scalar(32), &[zero], resource);
    let aligned = Attrs::Memory(Memory::aligned(4));
    code.inst(Op::StoreSsbo, Type::VOID, &[square, buffer, zero], aligned);

    let mut shader = shc::Shader::default();
    shader.main = code.finish();
    shader.info.workgroup_size = [1, 1, 1];
    shader.info.bindings.push(Binding {
        set: 0,
        binding: 2,
        count: 1,
    });
    shc::nir::validate(&shader)?;
    let listing = Compiler::new()
        .compile(Input::Nir(&shader), &Options::default())?
        .assembly();
    assert!(listing.contains(", 49\n"), "{listing}");
    Ok(())
}

const OLD_HEADER: &str = include_str!("../8224bec/programs/shc.h");
const HEADER: &str = include_str!("../../../compiler/capi/include/shc.h");

/// A header's lines, without comments and blank ones.
fn declarations(header: &str) -> impl Iterator<Item = &str> {
    let lines = header.lines().map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with(['/', '*']))
}

fn fields<'a>(header: &'a str, name: &str) -> Vec<&'a str> {
    let (_, rest) = header
        .split_once(&format!("typedef struct {name} {{"))
        .unwrap();
    declarations(rest)
        .take_while(|line| !line.starts_with('}'))
        .collect()
}

/// The C interface's own tests hold today's header to the library.
#[test]
fn the_header_keeps_every_constant_function_and_field() {
    for line in declarations(OLD_HEADER) {
        assert!(
            declarations(HEADER).any(|kept| kept == line),
            "`{line}` is gone"
        );
    }
    for name in ["ShcOptions", "ShcBinary"] {
        let is_kept = fields(HEADER, name).starts_with(&fields(OLD_HEADER, name));
        assert!(is_kept, "{name} may grow only at its end");
    }
    // These lie in arrays, where a new field would move every element after the first.
    for name in ["ShcArg", "ShcBinding", "ShcSpecialization"] {
        assert_eq!(fields(HEADER, name), fields(OLD_HEADER, name));
    }
}
