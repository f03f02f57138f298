//! LLVM's tools as witnesses of the compiler's output.

use crate::samples::{SHADERS, sample};
use crate::{COLLATZ, compile, folder, options, words};
use pretty_assertions::assert_eq;
use rayon::prelude::*;
use shc::{ArgKind, Binary, Compiler, Config, Input, Options};
use shc_isa::Generation;
use shc_testing::Run;
use shc_tests::Recipe;
use std::process::Command;

/// One section of the object that LLVM makes of a listing.
fn assemble(listing: &str, config: Config, section: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let succeed =
        |command: &mut Command| Run::of(command.current_dir(&folder)).expect_quiet_success();
    std::fs::write(folder.path().join("in.s"), listing).unwrap();
    let halves = if config.info().true16 {
        ",+real-true16"
    } else {
        ""
    };
    let chip = [
        format!("-mcpu={}", config.target),
        format!("-mattr=+wavefrontsize{}{halves}", config.wave_size),
    ];
    succeed(
        Command::new("llvm-mc-22")
            .args([
                "-triple=amdgcn-amd-amdhsa",
                "-filetype=obj",
                "in.s",
                "-o",
                "in.o",
            ])
            .args(chip),
    );
    succeed(Command::new("llvm-objcopy-22").args(["-O", "binary", "-j", section, "in.o", "out"]));
    words(&std::fs::read(folder.path().join("out")).unwrap())
}

/// Assembles the listings as one file.
fn assert_same_bytes(binaries: &[Binary], config: Config) {
    let relabel =
        |(index, binary): (usize, &Binary)| binary.assembly().replace("BB", &format!("S{index}_"));
    let listing: String = binaries.iter().enumerate().map(relabel).collect();
    assert!(
        !listing.contains(".long"),
        "{config}: a word has no spelling"
    );
    let ours: Vec<u32> = binaries.iter().flat_map(Binary::code).copied().collect();
    let theirs = assemble(&listing, config, ".text");
    assert_eq!(
        (
            ours.iter().zip(&theirs).position(|(a, b)| a != b),
            ours.len()
        ),
        (None, theirs.len()),
        "{config}"
    );
}

#[test]
#[ignore = "needs llvm-22 and SHC_SHARED"]
fn llvm_assembles_our_listings_to_our_bytes() {
    Config::ALL.into_par_iter().for_each(|config| {
        let mut binaries = vec![compile(COLLATZ, config)];
        binaries.extend(
            SHADERS
                .iter()
                .filter(|_| config.wave_size == 64)
                .map(|(name, _)| compile(&sample(name), config)),
        );
        for seed in 0..60 {
            let (shader, mut options) = (
                Recipe::new(seed).generate(config).shader,
                Options::new(config),
            );
            (options.max_vgprs, options.max_sgprs) = if seed % 4 == 0 {
                (Some(16), Some(40))
            } else {
                (None, None)
            };
            binaries.push(
                Compiler::new()
                    .compile(Input::Nir(&shader), &options)
                    .unwrap(),
            );
        }
        assert_same_bytes(&binaries, config);
    });
}

/// Every kernel of the peer's data, from RADV's NIR and from SPIR-V, with all checks on.
#[test]
#[ignore = "needs llvm-22 and SHC_PEER_DATA"]
fn real_kernels_validate_and_llvm_reads_them() {
    let workload = std::env::var("SHC_KERNELS").unwrap_or("ggml".into());
    let files = |name: String, extension: &str| {
        let paths = walkdir::WalkDir::new(folder("SHC_PEER_DATA").join(name))
            .sort_by_file_name()
            .into_iter()
            .flatten();
        paths
            .map(|entry| entry.into_path())
            .filter(|path| path.extension().is_some_and(|own| own == extension))
            .collect::<Vec<_>>()
    };
    let counts = Config::ALL.into_par_iter().map(|config| {
        let mut paths = files(format!("{workload}/{config}"), "nir");
        if paths.is_empty() {
            return 0;
        }
        paths.extend(files(format!("{workload}-spirv"), "spv"));
        paths.extend(
            files(format!("{workload}-old"), "nir")
                .into_iter()
                .filter(|_| config == Config::default()),
        );
        let mut compiler = Compiler::new();
        let mut compile_file = |path: &std::path::PathBuf| {
            let bytes = std::fs::read(path).unwrap();
            let input = if shc::is_spirv(&bytes) {
                Input::Spirv(&bytes)
            } else {
                Input::NirText(str::from_utf8(&bytes).unwrap())
            };
            let mut options = options(config);
            // The dumps of Mesa 22.3 have no `args:` line.
            options.allow_assumptions = path.parent().unwrap().ends_with(format!("{workload}-old"));
            compiler
                .compile(input, &options)
                .unwrap_or_else(|error| panic!("{} for {config}: {error}", path.display()))
        };
        assert_same_bytes(
            &paths.iter().map(&mut compile_file).collect::<Vec<_>>(),
            config,
        );
        println!("{config}: {} shaders", paths.len());
        paths.len()
    });
    assert!(counts.sum::<usize>() > 0, "the peer's data has no kernels");
}

#[test]
#[ignore = "needs llvm-22"]
fn llvm_encodes_the_same_register_settings() {
    let needs_many_sgprs = include_str!("../../releases/8224bec/dumps/spills.nir");
    for config in Config::ALL {
        assert_same_settings(&compile(COLLATZ, config));
        // gfx9 counts SGPRs in eights, with its reserved ones. A limit for each remainder crosses
        // the step from one eight to the next.
        let mut limited = options(config);
        for limit in 18..26 {
            limited.max_sgprs = Some(limit);
            let compiled = Compiler::new().compile(Input::NirText(needs_many_sgprs), &limited);
            assert_same_settings(&compiled.unwrap());
        }
    }
}

/// A kernel descriptor holds the same three registers, which LLVM fills in from directives. It has
/// no size of LDS in RSRC2, so the shader must use none.
fn assert_same_settings(binary: &Binary) {
    let config = binary.config;
    let (used, generation) = (binary.statistics, config.info().generation);
    let has = |kind| {
        u32::from(binary.args.iter().any(|arg| arg.kind == kind) || config.info().ids_in_ttmp)
    };
    let user_sgprs = binary
        .args
        .iter()
        .filter(|arg| arg.kind.is_user())
        .map(|arg| u32::from(arg.dwords))
        .sum();
    let mut fields = vec![
        ("next_free_vgpr", config.round_vgprs(used.vgprs)),
        ("next_free_sgpr", used.sgprs),
        ("user_sgpr_count", user_sgprs),
        ("system_sgpr_workgroup_id_x", has(ArgKind::Group(0))),
        ("system_sgpr_workgroup_id_y", has(ArgKind::Group(1))),
        ("system_sgpr_workgroup_id_z", has(ArgKind::Group(2))),
        ("float_denorm_mode_32", 0),
        ("float_denorm_mode_16_64", 3),
    ];
    fields.extend((generation < Generation::Gfx12).then_some(("ieee_mode", 0)));
    fields.extend(
        (config.info().agprs > 0).then_some(("accum_offset", used.vgprs.next_multiple_of(4))),
    );
    fields.extend((used.shared_vgprs > 0).then_some(("shared_vgpr_count", used.shared_vgprs / 8)));
    if generation > Generation::Gfx9 {
        fields.extend([("workgroup_processor_mode", 0), ("forward_progress", 0)]);
    }
    let directives: String = fields
        .iter()
        .map(|(name, value)| format!(".amdhsa_{name} {value}\n"))
        .collect();
    let listing = format!(
        "k: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n{directives}.end_amdhsa_kernel\n"
    );
    let descriptor = assemble(&listing, config, ".rodata");
    let theirs = [descriptor[12], descriptor[13], descriptor[11]];
    assert_eq!(
        binary.rsrc.map(|word| format!("{word:#x}")),
        theirs.map(|word| format!("{word:#x}")),
        "{config} with {} SGPRs",
        used.sgprs
    );
}

#[test]
#[ignore = "needs llvm-22"]
fn a_workgroup_barrier_empties_the_caches_that_llvm_does_in_either_mode() {
    const FENCED: &str = r#"define amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
        store i32 1, ptr addrspace(1) %p
        fence syncscope("workgroup") acq_rel
        %v = load i32, ptr addrspace(1) %q
        store i32 %v, ptr addrspace(1) %p
        ret void
    }"#;
    let barrier = "@barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=ssbo)";
    let text = crate::storing(
        "workgroup_size: 256, 1, 1",
        &format!("{barrier}\n32 %9 = iadd %2, %4"),
    );
    let cache_ops = |assembly: &str| -> Vec<String> {
        let is_cache_op = |line: &&str| line.contains("_inv") || line.contains("_wb");
        assembly
            .lines()
            .filter(is_cache_op)
            .map(|line| line.trim().into())
            .collect()
    };
    for config in Config::ALL
        .into_iter()
        .filter(|config| config.info().has_wgps())
    {
        for (mode, feature, count) in [
            (shc::WorkgroupMode::Cu, "+cumode", 0),
            (shc::WorkgroupMode::Wgp, "-cumode", 1),
        ] {
            let mut llc = Command::new("llc-22");
            llc.args([
                "-mtriple=amdgcn-amd-amdpal",
                &format!("-mcpu={}", config.target),
                &format!("-mattr={feature}"),
            ]);
            let llvms = cache_ops(
                &Run::with_input(&mut llc, FENCED.as_bytes())
                    .expect_success()
                    .text(),
            );
            let mut options = options(config);
            options.convention.mode = mode;
            let ours = Compiler::new()
                .compile(Input::NirText(&text), &options)
                .unwrap();
            assert_eq!(
                (cache_ops(&ours.assembly()), llvms.len()),
                (llvms, count),
                "{config}"
            );
        }
    }
}
