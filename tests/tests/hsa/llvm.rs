//! LLVM's tools read our code objects, and we run LLVM's.

use crate::*;
use pretty_assertions::assert_eq;
use shc::ArgKind;

/// What a tool prints of a file, with single spaces between the words.
fn inspect(tool: &str, flags: &[&str], file: &[u8]) -> String {
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, file).unwrap();
    let printed = Run::of(Command::new(tool).args(flags).arg(input.path()))
        .expect_quiet_success()
        .text();
    printed
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .replace(input.path().to_str().unwrap(), "")
        + " "
}

fn descriptor(file: &[u8], kernel: &str) -> String {
    let text = inspect(
        "llvm-objdump-22",
        &["-D", &format!("--disassemble-symbols={kernel}.kd")],
        file,
    );
    text[text.find(".amdhsa_kernel").expect(&text)..].into()
}

fn notes(file: &[u8]) -> String {
    let text = inspect("llvm-readelf-22", &["--notes"], file);
    text[text.find("amdhsa.kernels").expect(&text)..].into()
}

#[test]
#[ignore = "needs llvm-22, clang-22 and lld-22"]
fn llvm_reads_what_we_meant() {
    for (binary, file) in shaders::compiled() {
        let config = binary.config;
        let chip = binary.config.info();
        let used = binary.statistics;
        let headers = inspect("llvm-readelf-22", &["--all"], &file);
        for expected in [
            "AMDGPU - HSA ABI Version: 3 Type: DYN",
            &format!(", {}", config.target),
            ".name: 'set1.binding0[1]' .offset: 16 .size: 8 .value_kind: global_buffer",
            ".name: push_constants .offset: 24 .size: 8 .value_kind: by_value",
            ".name: set0.binding3.bytes .offset: 32 .size: 4",
            ".offset: 52 .size: 4 .value_kind: hidden_block_count_y",
            ".reqd_workgroup_size: - 2 - 3 - 1",
        ] {
            assert!(
                headers.contains(expected) && !headers.contains("Invalid"),
                "{config}: {expected}: {headers}"
            );
        }
        let code = inspect(
            "llvm-objdump-22",
            &["-d", "--mattr=+real-true16"][..1 + usize::from(chip.true16)],
            &file,
        );
        assert!(
            code.contains("<main>: s_") && code.contains("s_endpgm"),
            "{config}: {code}"
        );

        let decoded = descriptor(&file, "main");
        let field = |name: &str| {
            decoded
                .split(&format!(".amdhsa_{name} "))
                .nth(1)?
                .split(' ')
                .next()?
                .parse::<u32>()
                .ok()
        };
        let preloaded = if binary
            .args
            .iter()
            .any(|arg| arg.kind == ArgKind::Kernarg(0))
        {
            11
        } else {
            0
        };
        let own_scratch = !matches!(
            config.target,
            Target::Gfx942 | Target::Gfx1100 | Target::Gfx1200
        );
        for (name, value) in [
            ("group_segment_fixed_size", 24),
            ("private_segment_fixed_size", used.scratch),
            ("kernarg_size", 64),
            ("user_sgpr_kernarg_segment_ptr", 1),
            ("user_sgpr_dispatch_ptr", 0),
            ("user_sgpr_flat_scratch_init", own_scratch.into()),
            ("user_sgpr_kernarg_preload_length", preloaded),
            (
                if own_scratch {
                    "system_sgpr_private_segment_wavefront_offset"
                } else {
                    "enable_private_segment"
                },
                1,
            ),
            ("system_sgpr_workgroup_id_z", chip.ids_in_ttmp.into()),
            ("wavefront_size32", (config.wave_size == 32).into()),
            ("workgroup_processor_mode", 0),
            ("float_denorm_mode_32", 0),
            ("float_denorm_mode_16_64", 3),
            ("ieee_mode", 0),
        ] {
            assert_eq!(
                field(name).unwrap_or(0),
                value,
                "{name} on {config}: {decoded}"
            );
        }
        let vgprs = used.vgprs..=config.round_vgprs(used.vgprs);
        assert!(
            used.scratch >= 24 && vgprs.contains(&field("next_free_vgpr").unwrap()),
            "{config}: {decoded}"
        );
        assert!(
            chip.wave32 || field("next_free_sgpr").unwrap() >= used.sgprs + 6,
            "{config}: {decoded}"
        );

        // LLVM makes the same object of our listing.
        let listing = tempfile::Builder::new().suffix(".s").tempfile().unwrap();
        std::fs::write(&listing, listing_of(&file)).unwrap();
        let cpu = format!(
            "-mcpu={}{}",
            config.target,
            if matches!(
                config.target,
                Target::Gfx900 | Target::Gfx942 | Target::Gfx1010
            ) {
                ":xnack-"
            } else {
                ""
            }
        );
        let theirs = clang(listing.path(), config, &[&cpu, "-mcode-object-version=5"]);
        assert_eq!(
            (descriptor(&theirs, "main"), notes(&theirs)),
            (decoded, notes(&file)),
            "{config}"
        );
        shaders::assert_runs(&theirs);
    }
}

fn assert_reports(file: &[u8], form: &str) {
    let groups = [2, 3, 2];
    let count = 4 * 3 * 6;
    let trial = Trial::new(groups, [4, 3, 6])
        .buffer(&vec![0; 40 * 12 * count as usize])
        .value((-5i8).to_le_bytes());
    let trial = trial
        .value((6i64 << 32).to_le_bytes())
        .with(Argument::Lds(4 * count as u32));
    let mut trial = trial
        .value(bytes_of(&[100, 20, 0, 3]))
        .value(2.5f32.to_le_bytes());
    let found = trial
        .run(file, Some("report"))
        .unwrap_or_else(|fault| panic!("{form}: {fault}"))
        .integers(0);
    let row = |index: i32| {
        let prime = [2, 3, 5, 7, 11, 13, 17, 19][index as usize % 8];
        [
            -5,
            6,
            123,
            10,
            count - 1 - index,
            -(index % 4),
            index % 8 * index,
            prime,
            9,
            2,
        ]
    };
    assert_eq!(
        found,
        (0..12)
            .flat_map(|_| 0..count)
            .flat_map(row)
            .collect::<Vec<_>>(),
        "{form}"
    );
}

#[test]
#[ignore = "needs llvm-22, clang-22 and lld-22"]
fn llvm_kernels_run_linked_unlinked_and_from_their_listings() {
    for config in Config::ALL {
        let text = String::from_utf8(clang(
            "launch.cl".as_ref(),
            config,
            &["-S", "-mllvm", "-amdgpu-kernarg-preload-count=3"],
        ))
        .unwrap();
        let listing = tempfile::Builder::new().suffix(".s").tempfile().unwrap();
        std::fs::write(&listing, &text).unwrap();
        let ours = assemble(&text, config);
        let theirs = clang(listing.path(), config, &[]);
        assert_eq!(
            (descriptor(&ours, "report"), notes(&ours)),
            (descriptor(&theirs, "report"), notes(&theirs))
        );
        assert_reports(&ours, &format!("the listing for {config}"));
        assert_reports(&theirs, &format!("the code object for {config}"));
        // The fault of LLVM 22 that docs/checker.md describes.
        let mut found = findings(&theirs);
        found.retain(|finding| !finding.contains("[vopd-overwrite]"));
        assert_eq!(found, [""; 0], "{config}");
        if config == GFX942 {
            assert!(text.contains("kernarg_preload_length 6"));
            assert_reports(
                &clang("launch.cl".as_ref(), config, &["-c", "-ffunction-sections"]),
                "the unlinked object",
            );
        }
    }
}

#[test]
#[ignore = "needs llvm-22, clang-22 and lld-22"]
fn directives_have_the_defaults_of_llvm() {
    for config in Config::ALL {
        let agprs = if config == GFX942 {
            ".amdhsa_accum_offset 8"
        } else {
            ""
        };
        let text = format!(
            ".text\n.globl k\n.protected k\n.p2align 8\nk: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n{agprs}
            .amdhsa_next_free_vgpr 17\n.amdhsa_next_free_sgpr 19\n.end_amdhsa_kernel\n"
        );
        let listing = tempfile::Builder::new().suffix(".s").tempfile().unwrap();
        std::fs::write(&listing, &text).unwrap();
        let theirs = clang(listing.path(), config, &[]);
        assert_eq!(
            descriptor(&assemble(&text, config), "k"),
            descriptor(&theirs, "k"),
            "{config}"
        );
    }
}
