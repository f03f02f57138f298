//! `shc as` and `shc disasm`.

use crate::Folder;
use pretty_assertions::assert_eq;

const LISTING: &str = "BB1:\n\tv_cmp_gt_u32_e32 vcc_lo, 7, v4\n\ts_cbranch_vccnz BB1\n\ts_endpgm\n";
/// From `llvm-mc -mcpu=gfx1100`.
const CODE: [u8; 12] = [
    0x87, 0x08, 0x98, 0x7c, 0xfe, 0xff, 0xa4, 0xbf, 0x00, 0x00, 0xb0, 0xbf,
];

#[test]
fn a_listing_assembles_and_disassembles() {
    let folder = Folder::new();
    folder.write(
        "a.s",
        format!("; target: gfx1100\n; wave_size: 32\n{LISTING}"),
    );
    assert_eq!(folder.shc("as a.s --emit code -o a.bin").status, 0);
    assert_eq!(folder.read("a.bin"), CODE);
    let run = folder.shc("disasm --target gfx1100 --wave 32 a.bin");
    assert_eq!((run.status, &*run.stdout, &*run.stderr), (0, LISTING, ""));
    assert!(
        folder
            .shc("disasm --target gfx1100 --encodings a.bin")
            .stdout
            .ends_with("// 000008: bfb00000\n")
    );
    assert!(
        folder
            .shc("disasm --target gfx900 a.bin")
            .stderr
            .contains("another target than gfx900")
    );
}

#[test]
fn a_relocation_is_warned_of() {
    let folder = Folder::new();
    folder.write(
        "a.s",
        "s_getpc_b64 s[0:1]\n s_add_u32 s0, s0, table@rel32@lo+4",
    );
    let run = folder.shc("as a.s -o a.bin");
    assert!(
        run.status == 0 && run.stderr.starts_with("a.s:2:2: warning: 1 relocation"),
        "{run:?}"
    );
}

#[test]
fn a_refusal_names_its_cause_and_leaves_the_files_alone() {
    let folder = Folder::new();
    folder.write("a.s", LISTING);
    folder.write("code", CODE);
    folder.write("cut", &CODE[..10]);
    folder.write("elf", b"\x7fELF\0\0\0\0");
    folder.write("empty", "");
    folder.write("out", "before");
    for (arguments, status, cause) in [
        (
            "as a.s --target gfx1100 -o out",
            1,
            "a.s:2:19: error: this lane mask",
        ),
        ("as a.s --target gfx1100 -o new", 1, "--wave 32"),
        ("as a.s -o out", 1, "gfx1010 is assumed"),
        ("as a.s --wave 32 -o nowhere/out", 1, "nowhere/out: error"),
        ("as a.s --wave 32 -o ./a.s", 2, "would replace the input"),
        ("as a.s --target gfx900 --wave 32 -o out", 2, "gfx900"),
        ("as missing.s -o out", 1, "missing.s: error"),
        ("as code -o out", 1, "not assembly text"),
        ("as empty -o out", 1, "no instructions"),
        ("disasm a.s -o out", 1, "this is text"),
        ("disasm cut -o out", 1, "10 bytes"),
        ("disasm elf -o out", 1, "the ELF file is damaged"),
        ("disasm empty -o out", 1, "is empty"),
        ("disasm code -o code", 2, "would replace the input"),
    ] {
        let run = folder.shc(arguments);
        assert!(
            run.status == status && run.stderr.contains(cause) && run.stdout.is_empty(),
            "{arguments}: {run:?}"
        );
    }
    assert_eq!(
        [folder.read("out"), folder.read("a.s"), folder.read("code")],
        [b"before", LISTING.as_bytes(), &CODE]
    );
    assert_eq!(folder.file_count(), 6);
}

#[test]
fn every_command_expands_macros_from_included_files() {
    let folder = Folder::new();
    std::fs::create_dir(folder.0.path().join("lib")).unwrap();
    folder.write("lib/all.inc", "; target: gfx1030\n.include \"store.inc\"");
    let store = ".macro store value, wait=1
        s_load_dwordx2 s[4:5], s[0:1], 0
        v_mov_b32 v1, \\value
        v_mov_b32 v0, 0
        .rept \\wait
        s_waitcnt lgkmcnt(0)
        .endr
        global_store_dword v0, v1, s[4:5]
        .endm";
    folder.write("lib/store.inc", store);
    folder.write(
        "a.s",
        ".include \"all.inc\"\nstore .amdgcn.gfx_generation_minor + 40, WAIT\ns_endpgm",
    );
    let launch = "launch a.s -I lib --groups 1 --group-size 1 --arg out:out.bin:4";
    assert_eq!(folder.shc(&format!("{launch} --defsym WAIT=1")).status, 0);
    assert_eq!(folder.read("out.bin"), [43, 0, 0, 0]);
    for command in [launch, "check a.s -Ilib"] {
        let run = folder.shc(&format!("{command} --defsym WAIT=0"));
        assert!(
            run.stderr.contains("store.inc:8:9: error") && run.stderr.contains("a.s:2:1: note"),
            "{run:?}"
        );
    }
    assert!(
        folder
            .shc("as a.s -o a.bin")
            .stderr
            .starts_with("a.s:1:10: error: there is no file `all.inc`")
    );
    assert_eq!(
        folder
            .shc("as a.s -I lib --defsym WAIT=1 -o lib/store.inc")
            .status,
        1
    );
    assert_eq!(folder.read("lib/store.inc"), store.as_bytes());
}

#[test]
fn a_descriptor_says_whether_a_wait_for_sources_orders_the_lds() {
    let folder = Folder::new();
    for wgp_mode in [0, 1] {
        let listing = format!(
            "k: ds_write_b32 v0, v0\ns_waitcnt_depctr depctr_vm_vsrc(0)\ns_barrier\ns_endpgm\n.amdhsa_kernel k
            .amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.amdhsa_workgroup_processor_mode {wgp_mode}
            .end_amdhsa_kernel"
        );
        folder.write("a.s", listing);
        assert_eq!(folder.shc("as a.s -o a.hsaco").status, 0);
        for file in ["a.s", "a.hsaco"] {
            assert_eq!(
                folder
                    .shc(&format!("check {file}"))
                    .stderr
                    .contains("barrier-wait"),
                wgp_mode == 1,
                "{file}"
            );
        }
    }
}
