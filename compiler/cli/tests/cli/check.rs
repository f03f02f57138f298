//! `shc check`

use crate::Folder;
use pretty_assertions::assert_eq;

const UNWAITED: &str =
    "; a title\n\tglobal_load_dword v1, v0, s[0:1]\nuse: v_mov_b32 v2, v1\n\ts_endpgm\n";

#[test]
fn a_finding_is_placed_in_the_source() {
    let folder = Folder::new();
    let expected = "\
a.s:3:6: error: v1 is read before its load has been waited for [wait]
    v_mov_b32_e32 v2, v1
a.s:2:2: note: it follows
    global_load_dword v1, v0, s[0:1]
  fix: put `s_waitcnt vmcnt(0)` before it
";
    for text in [UNWAITED.into(), UNWAITED.replace('\n', "\r\n")] {
        folder.write("a.s", text);
        let run = folder.shc("check a.s");
        assert_eq!((run.status, &*run.stdout, &*run.stderr), (1, "", expected));
    }
    folder.write("a.s", UNWAITED.replace("use:", "s_waitcnt vmcnt(0)\n"));
    let run = folder.shc("check a.s");
    assert_eq!((run.status, &*run.stdout, &*run.stderr), (0, "", ""));
}

#[test]
fn a_finding_in_bare_code_has_its_address() {
    let folder = Folder::new();
    folder.write("a.s", UNWAITED);
    assert_eq!(folder.shc("as --target gfx900 a.s -o a.bin").status, 0);
    let run = folder.shc("check --target gfx900 missing.s a.bin");
    assert_eq!(run.status, 1);
    for start in [
        "missing.s: error: ",
        "a.bin:0x8: error: v1 is read",
        "a.bin:0x0: note: ",
    ] {
        assert!(
            run.stderr.lines().any(|line| line.starts_with(start)),
            "{start}: {run:?}"
        );
    }
}

#[test]
fn a_dispute_is_a_warning_and_no_failure() {
    let folder = Folder::new();
    folder.write(
        "a.s",
        "v_cmpx_eq_u32 0, v0\nv_nop\nv_permlane16_b32 v1, v2, s0, s1\ns_endpgm",
    );
    let run = folder.shc("check --target gfx1100 a.s");
    assert!(
        run.status == 0
            && run.stderr.starts_with("a.s:3:1: warning: ")
            && run.stderr.contains("ACO"),
        "{run:?}"
    );

    folder.write("b.s", "ds_read_b32 v1, v0\nds_read_b32 v1, v0\ns_endpgm");
    assert_eq!(folder.shc("check b.s").stderr, "");
    let run = folder.shc("check --pedantic b.s");
    assert!(
        run.status == 0 && run.stderr.starts_with("b.s:2:1: warning: "),
        "{run:?}"
    );
}

#[test]
fn replays_matter_only_with_xnack() {
    let folder = Folder::new();
    folder.write(
        "a.s",
        "s_load_dword s2, s[0:1], 0\ns_load_dword s0, s[4:5], 0\ns_endpgm",
    );
    assert_eq!(
        [
            folder.shc("check a.s").status,
            folder.shc("check --xnack a.s").status
        ],
        [0, 1]
    );
}

#[test]
fn a_branch_that_the_assembler_pads_is_no_fault() {
    let folder = Folder::new();
    let body = "s_nop 0\n".repeat(0x3f) + "end: s_endpgm";
    folder.write("label.s", format!("s_branch end\n{body}"));
    folder.write("number.s", format!("s_branch 0x3f\n{body}"));
    assert_eq!(
        [
            folder.shc("check label.s").status,
            folder.shc("check number.s").status
        ],
        [0, 1]
    );
}

#[test]
fn what_is_not_code_is_refused() {
    let folder = Folder::new();
    let inputs: [(&[u8], &str); 5] = [
        (b"", "no instructions"),
        (b"v_nonsense v0", "a:1:1: error"),
        (b"\0\0\x81\xbf\0", "dwords"),
        (
            b"\x05\0\x82\xbf",
            "a:0x0: error: this branch leaves the code",
        ),
        (b"\0\0\x80\xbf\xff\xff\xff\xff", "a:0x4: error"),
    ];
    for (bytes, cause) in inputs {
        folder.write("a", bytes);
        let run = folder.shc("check a");
        assert!(
            run.status == 1 && run.stderr.contains(cause),
            "{cause}: {run:?}"
        );
    }
}
