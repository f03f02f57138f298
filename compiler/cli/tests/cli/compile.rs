//! `shc INPUT...`

use crate::Folder;
use pretty_assertions::assert_eq;
use std::process::{Command, Stdio};

const EXAMPLE: &str = include_str!("../../../../corpora/compute.nir");

fn with_example() -> Folder {
    let folder = Folder::new();
    folder.write("a.nir", EXAMPLE);
    folder
}

#[test]
fn the_listing_assembles_to_the_code() {
    let folder = with_example();
    for target in ["gfx900 --wave 64", "gfx1100 --wave 32"] {
        folder.write(
            "a.s",
            folder.shc(&format!("a.nir --target {target}")).stdout,
        );
        assert_eq!(
            folder
                .shc(&format!("a.nir --target {target} --emit code -o direct"))
                .stdout,
            ""
        );
        assert_eq!(
            folder
                .shc(&format!(
                    "as a.s --target {target} --emit code -o assembled"
                ))
                .status,
            0
        );
        assert_eq!(folder.read("assembled"), folder.read("direct"));
    }
    folder.shc("a.nir --target gfx1100 --wave 32 -o upload");
    assert!(
        folder.read("upload").starts_with(&folder.read("direct"))
            && folder.read("upload").len().is_multiple_of(128)
    );
    folder.shc("a.nir --target gfx1100 --wave 32 -o b.s");
    assert_eq!(folder.read("b.s"), folder.read("a.s"));
}

#[test]
fn dumps_replace_the_listing() {
    let folder = with_example();
    let allocated = folder.shc("--dump-ra a.nir").stdout;
    assert!(
        allocated.starts_with("After RA:\nBB0\n/* logical preds: / linear preds: / kind: "),
        "{allocated}"
    );
    assert!(allocated.contains("p_swap_half_waves") && !allocated.contains("s_waitcnt"));
    assert!(
        folder
            .shc("--dump-isel a.nir")
            .stdout
            .contains("p_linear_phi")
    );
    assert!(
        folder
            .shc("--dump-asm a.nir")
            .stdout
            .contains("// 000000: ")
    );
    assert!(
        folder
            .shc("--dump-after exec a.nir")
            .stdout
            .starts_with("After exec:\n")
    );
    assert_eq!(folder.shc("--dump-after nothing a.nir").status, 2);
}

#[test]
fn dumped_nir_compiles_again() {
    let folder = with_example();
    folder.write("b.nir", folder.shc("--dump-nir a.nir").stdout);
    let again = folder.shc("b.nir --validate --stats");
    assert_eq!((again.status, again.stderr.as_str()), (0, ""));
}

#[test]
fn passes_run_alone_or_are_left_out() {
    let folder = with_example();
    folder.write("a.mir", folder.shc("--dump-after dead-code a.nir").stdout);
    assert_eq!(folder.shc("a.mir").stdout, folder.shc("a.nir").stdout);
    let allocated = folder
        .shc("opt --passes schedule,spill,allocate a.mir")
        .stdout;
    assert_eq!(
        format!("After RA:\n{allocated}\n"),
        folder.shc("--dump-ra a.nir").stdout
    );

    assert!(
        folder
            .shc("opt --passes allocate a.nir")
            .stderr
            .contains("needs `exec` to have run")
    );
    assert!(
        folder
            .shc("opt --passes alocate a.mir")
            .stderr
            .contains("similar value exists: 'allocate'")
    );
    assert_eq!(
        folder.shc("opt --list").stdout.lines().count(),
        shc::all_passes().count()
    );
    assert_ne!(
        folder.shc("a.nir --skip branches,peephole").stdout,
        folder.shc("a.nir").stdout
    );
    assert_eq!(folder.shc("a.nir --skip allocate").status, 2);
}

#[test]
fn statistics_are_one_object_a_shader() {
    let folder = with_example();
    folder.write(
        "two.nir",
        format!(
            "$ run\n{EXAMPLE}\nsome output\n{}",
            EXAMPLE.replace("64, 1, 1", "16, 2, 1")
        ),
    );
    let run = folder.shc("--stats --json --time-passes two.nir a.nir");
    let objects: Vec<serde_json::Value> = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let names: Vec<_> = objects
        .iter()
        .map(|object| {
            format!(
                "{} {} {}",
                object["path"], object["shader"], object["workgroup_size"]
            )
        })
        .collect();
    assert_eq!(
        names,
        [
            "\"two.nir\" 1 [64,1,1]",
            "\"two.nir\" 2 [16,2,1]",
            "\"a.nir\" 1 [64,1,1]"
        ]
    );
    for key in "instructions code_size sgprs vgprs spilled_sgprs spilled_vgprs lds scratch waves"
        .split(' ')
    {
        assert!(objects[0][key].is_u64(), "{key}");
    }
    assert_eq!(run.stderr.matches("allocate").count(), 3);
}

#[test]
fn the_header_picks_the_target_unless_an_option_does() {
    let folder = Folder::new();
    folder.write(
        "a.nir",
        EXAMPLE.replace(
            "workgroup_size",
            "target: gfx1200\nwave_size: 32\nworkgroup_size",
        ),
    );
    assert!(
        folder
            .shc("a.nir --stats")
            .stdout
            .contains("for gfx1200-32")
    );
    assert!(
        folder
            .shc("a.nir --stats --target gfx900")
            .stdout
            .contains("for gfx900-64")
    );
    assert_eq!(folder.shc("a.nir --target gfx900 --wave 32").status, 2);
}

#[test]
fn bad_input_is_placed_and_leaves_the_output_alone() {
    let folder = with_example();
    folder.write("out", "old");
    folder.write("bad.nir", EXAMPLE.replace("bit_count", "bit_cont"));
    let run = folder.shc("a.nir bad.nir -o out --emit asm");
    let line = EXAMPLE
        .lines()
        .position(|line| line.contains("bit_count"))
        .unwrap()
        + 1;
    assert!(
        run.stderr
            .starts_with(&format!("bad.nir:{line}:14: error: "))
            && run.stderr.contains("`bit_cont`"),
        "{run:?}"
    );
    assert_eq!(
        (run.status, folder.read("out"), folder.file_count()),
        (1, b"old".to_vec(), 3)
    );

    for (name, bytes) in [
        ("empty", &b""[..]),
        ("noise", &[0xff, 0, 0x80]),
        ("short.spv", &[3, 2, 0x23, 7]),
    ] {
        folder.write(name, bytes);
        let run = folder.shc(name);
        assert!(run.status == 1 && run.stderr.starts_with(name), "{run:?}");
    }
    assert_eq!(folder.shc("missing").status, 1);
}

#[test]
fn a_binary_holds_one_shader() {
    let folder = Folder::new();
    folder.write("two.nir", EXAMPLE.repeat(2));
    assert_eq!(
        (folder.shc("two.nir -o out").status, folder.file_count()),
        (2, 1)
    );
    assert_eq!(folder.shc("two.nir --shader 3 -o out").status, 1);
    assert_eq!(
        (
            folder.shc("two.nir --shader 2 -o out").status,
            folder.file_count()
        ),
        (0, 2)
    );
}

#[test]
fn many_inputs_come_out_in_order_whatever_the_threads() {
    let folder = Folder::new();
    for index in 0..9 {
        let text = if index == 4 {
            "not a shader".into()
        } else {
            EXAMPLE.replace("64, 1, 1", &format!("{}, 1, 1", 10 * index + 1))
        };
        folder.write(&format!("{index}.nir"), text);
    }
    let [one, four] = ["1", "4"].map(|jobs| folder.shc(&format!(". --dump-asm --json -j {jobs}")));
    assert_eq!(
        (
            one.status,
            one.stdout.matches("s_endpgm").count(),
            one.stderr.matches("error").count()
        ),
        (1, 8, 1)
    );
    assert_eq!((one.stdout, one.stderr), (four.stdout, four.stderr));

    let whole = folder.shc(". --json").stdout;
    let shards = ["1/3", "2/3", "3/3"]
        .map(|shard| folder.shc(&format!(". --json --shard {shard}")).stdout)
        .concat();
    let mut lines: Vec<_> = shards.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, whole.lines().collect::<Vec<_>>());
    assert_eq!(folder.shc(". --shard 0/3").status, 2);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shc"));
    let mut child = command
        .arg("-")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), EXAMPLE.as_bytes()).unwrap();
    let done = child.wait_with_output().unwrap();
    assert_eq!((done.status.code(), done.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_closed_pipe_changes_neither_files_nor_the_status() {
    let folder = with_example();
    folder.write("bad.amber", "no script");
    for (arguments, status) in [
        ("a.nir --stats -o a.bin", 0),
        ("run bad.amber", 1),
        ("a.nir missing.nir", 1),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(
            folder
                .run(
                    Command::new(crate::SHC)
                        .args(arguments.split(' '))
                        .stdout(closed)
                )
                .status,
            status
        );
    }
    assert!(!folder.read("a.bin").is_empty());
}

#[test]
fn no_command_writes_over_its_input() {
    let folder = with_example();
    for arguments in [
        "a.nir -o ./a.nir",
        ". -o a.nir",
        "explain a.nir -o a.nir",
        "reduce a.nir -o a.nir -- false {}",
    ] {
        assert_eq!(
            (folder.shc(arguments).status, folder.read("a.nir")),
            (2, EXAMPLE.into()),
            "{arguments}"
        );
    }
}

#[test]
fn a_dump_of_nir_remembers_its_configuration() {
    let folder = with_example();
    folder.write(
        "b.nir",
        folder
            .shc("a.nir --target gfx1100 --wave 32 --dump-nir")
            .stdout,
    );
    assert_eq!(
        folder.shc("b.nir").stdout,
        folder.shc("a.nir --target gfx1100 --wave 32").stdout
    );
    assert!(
        folder
            .shc("b.nir --target gfx900")
            .stderr
            .contains("cannot be launched: the NIR was made for gfx1100")
    );
}

#[test]
fn code_that_rests_on_an_assumption_is_listed_but_not_written_for_upload() {
    let folder = with_example();
    let dump = folder.shc("a.nir --dump-after lower").stdout;
    folder.write("b.nir", &dump);
    folder.write("c.nir", dump.replace("args:", "was:"));
    for (input, assumed) in [
        ("b.nir --target gfx1030", "made for gfx1010"),
        ("c.nir", "no `args:` line"),
    ] {
        for output in ["-o x.bin", "-o x.hsaco", "--emit bin"] {
            assert_eq!(
                folder.shc(&format!("{input} {output}")).status,
                1,
                "{input} {output}"
            );
        }
        for output in ["--emit asm", "--dump-ra", "--json", "--emit code -o x.code"] {
            let done = folder.shc(&format!("{input} {output}"));
            assert!(
                done.status == 0 && done.stderr.contains(assumed),
                "{input} {output}: {}",
                done.stderr
            );
        }
        assert!(folder.shc(input).stdout.contains("; Not for launching: "));
    }
}

#[test]
fn an_option_without_effect_is_named() {
    let folder = with_example();
    folder.write("a.mir", folder.shc("a.nir --dump-ra").stdout);
    for (input, option) in [
        ("a.mir", "--max-vgprs=8"),
        ("a.mir", "--dump-nir"),
        ("a.nir", "--entry=main"),
    ] {
        let wanted = format!(
            "{input}: warning: `{}` has no effect on this input\n",
            option.split('=').next().unwrap()
        );
        assert_eq!(folder.shc(&format!("{input} {option}")).stderr, wanted);
    }
    assert_eq!(folder.shc("a.nir --max-vgprs=8 --dump-nir").stderr, "");
}

#[test]
fn the_target_may_stand_before_the_command() {
    let folder = Folder::new();
    folder.write("a.s", "s_endpgm");
    assert_eq!(
        folder
            .shc("--target gfx1100 --wave=32 as a.s -o a.bin")
            .stderr,
        ""
    );
    assert_eq!(folder.read("a.bin"), 0xbfb0_0000_u32.to_le_bytes());
}

#[test]
fn a_pasted_listing_gives_the_same_code_object() {
    let folder = with_example();
    let clean = folder.shc("a.nir --target gfx942 --hsa").stdout;
    let clean = clean.replace(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942",
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942:xnack+",
    );
    let object = |text: &str| {
        folder.write("a.s", text);
        assert_eq!(folder.shc("as a.s -o a.hsaco").stderr, "");
        folder.read("a.hsaco")
    };
    let numbered: String = clean
        .lines()
        .zip(1..)
        .map(|(line, number)| format!("{number:6}\t{line}\n"))
        .collect();
    assert!(object(&clean) != object(&clean.replace(":xnack+", "")));
    for pasted in [
        numbered,
        format!("$ cat a.s\n{clean}$"),
        clean.replace(".amdgcn_target", "\u{feff}.AMDGCN_TARGET"),
    ] {
        assert!(object(&pasted) == object(&clean), "{pasted}");
    }
}

#[test]
fn utf_16_is_read_too() {
    let folder = with_example();
    folder.write(
        "b.nir",
        format!("\u{feff}{EXAMPLE}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    assert_eq!(folder.shc("b.nir").stdout, folder.shc("a.nir").stdout);
}

#[test]
#[ignore = "needs glslang-tools"]
fn glsl_includes_what_lies_beside_it() {
    let folder = Folder::new();
    folder.write("size.glsl", "layout(local_size_x = 96) in;\n");
    folder.write(
        "a.comp",
        "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"size.glsl\"\nvoid main() {}",
    );
    assert!(folder.shc("a.comp --stats").stdout.contains("96, 1, 1"));
}

#[test]
#[ignore = "needs glslang-tools"]
fn glsl_takes_specialization() {
    let folder = Folder::new();
    folder.write("a.comp", "#version 450\nlayout(local_size_x_id = 3) in;\nlayout(set = 1, binding = 4) buffer B { uint b; };\nvoid main() { b = 1; }");
    let stats = folder.shc("a.comp --spec 3=96 --stats").stdout;
    assert!(
        stats.contains("96, 1, 1") && stats.contains("set 1, binding 4, count 1"),
        "{stats}"
    );
    assert!(
        folder
            .shc("a.comp --entry other")
            .stderr
            .contains("`other`")
    );
}
