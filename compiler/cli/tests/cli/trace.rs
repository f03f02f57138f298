//! `shc run --trace`, on code whose results are known from the instruction set.

use crate::Folder;
use pretty_assertions::assert_eq;

const CODE: &str = "
    v_lshlrev_b32 v1, 2, v0
    v_cmp_gt_u32 vcc_lo, 36, v0
    s_and_saveexec_b32 s1, vcc_lo
    v_mul_u32_u24 v1, v0, v0
    v_mov_b32 v1, s0
    v_writelane_b32 v1, 7, 9
    s_barrier
    s_endpgm";

fn folder(code: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.s", code);
    assert_eq!(
        folder
            .shc("as a.s --target gfx1030 --wave 32 --emit code -o a")
            .status,
        0
    );
    let words: String = folder
        .read("a")
        .as_chunks()
        .0
        .iter()
        .map(|&it| format!("{:08x} ", u32::from_le_bytes(it)))
        .collect();
    let script = format!(
        "SHADER compute code MACHINE-CODE\ntarget: gfx1030\nwave_size: 32\nargs: group_x=s0 local_x=v0\n\
         workgroup_size: 64, 1, 1\nvgprs: 2\ncode:\n{words}\nEND\nBUFFER b DATA_TYPE uint32 DATA 1 END\n\
         PIPELINE compute main\nATTACH code\nEND\nRUN main 4 1 1\nEXPECT b IDX 0 EQ 1\n"
    );
    folder.write("a.amber", script);
    folder
}

fn squeezed(text: &str) -> Vec<String> {
    text.lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn the_chosen_wave_is_shown_with_exec_and_results() {
    let expected =
        "; wave 1 of workgroup (3, 0, 0) on gfx1030-32: offset, exec, instruction, results
        000000 ffffffff v_lshlrev_b32_e32 v1, 2, v0 v1 = 0x80 + 0x4 * lane
        000004 ffffffff v_cmp_gt_u32_e32 vcc_lo, 36, v0 vcc = 0xf
        000008 ffffffff s_and_saveexec_b32 s1, vcc_lo s1 = 0xffffffff, scc = 1, exec = 0xf
        00000c 0000000f v_mul_u32_u24_e32 v1, v0, v0
            v1 lane 0: 00000400 00000441 00000484 000004c9 - - - -
        000010 0000000f v_mov_b32_e32 v1, s0 v1 = 0x3
        000014 0000000f v_writelane_b32 v1, 7, 9
            v1 lane 0: 00000003 00000003 00000003 00000003 - - - -
            v1 lane 8: - 00000007 - - - - - -
        00001c 0000000f s_barrier
        000020 0000000f s_endpgm
        1 passed, 0 failed";
    let folder = folder(CODE);
    for options in ["", " --interleave 5 --threads 2"] {
        let run = folder.shc(&format!("run a.amber --trace=1 --trace-group 3{options}"));
        assert_eq!(squeezed(&run.stdout), squeezed(expected), "{run:?}");
    }
    let figures = |options| {
        folder
            .shc(options)
            .stdout
            .lines()
            .find(|line| line.starts_with("PASS"))
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        figures("run a.amber --stats --trace"),
        figures("run a.amber --stats")
    );
}

#[test]
fn the_instruction_at_fault_is_the_last_line() {
    let run = folder("s_nop 0\nds_write_b32 v0, v0\ns_endpgm").shc("run --trace a.amber");
    assert_eq!(
        squeezed(&run.stdout)[2..4],
        [
            "000004 ffffffff ds_write_b32 v0, v0",
            "FAIL a.amber on gfx1030-32"
        ]
    );
}

#[test]
fn a_wave_that_never_runs_is_reported() {
    let folder = folder(CODE);
    let run = folder.shc("run a.amber --trace=2");
    assert_eq!(
        (run.status, run.stderr.as_str()),
        (
            2,
            "error: no dispatch has a wave 2 of workgroup (0, 0, 0)\n"
        )
    );
    assert_eq!(folder.shc("run a.amber a.amber --trace").status, 2);
}
