//! Inputs that were taken from a log.

use crate::Folder;
use crate::run::GOOD;
use pretty_assertions::assert_eq;

const EXAMPLE: &str = include_str!("../../../../corpora/compute.nir");
const PREFIX: &str = "\x1b[2m2026-03-01T09:15:02.5Z\x1b[0m \x1b[32m";

fn logged(text: &str) -> String {
    text.lines()
        .map(|line| format!("{PREFIX}{line}\x1b[0m\n"))
        .collect()
}

#[test]
fn timestamps_and_colours_change_no_result() {
    let folder = Folder::new();
    folder.write("a.nir", EXAMPLE);
    let machine_ir = folder.shc("a.nir --target gfx1100 --dump-isel").stdout;
    let listing = folder.shc("a.nir --target gfx942 --hsa").stdout;
    for (text, command) in [
        (EXAMPLE, "in -o out"),
        (&machine_ir, "in -o out"),
        (&listing, "as in -o out"),
    ] {
        let output = |text: &str| {
            folder.write("in", text);
            assert_eq!(folder.shc(command).stderr, "");
            folder.read("out")
        };
        assert!(output(&logged(text)) == output(text), "{text}");
    }
    folder.write("a.amber", logged(GOOD));
    assert_eq!(folder.shc("run a.amber").stdout, "1 passed, 0 failed\n");
}

#[test]
fn a_fault_keeps_its_line_and_column() {
    let folder = Folder::new();
    folder.write("a.s", logged("s_nop 0\n  s_nope 0"));
    let stderr = folder.shc("as a.s -o out").stderr;
    assert!(
        stderr.starts_with(&format!("a.s:2:{}: error", PREFIX.len() + 3)),
        "{stderr}"
    );
}

#[test]
fn code_from_a_whole_log_reads_the_registers_of_the_driver() {
    let nir = "shader: MESA_SHADER_COMPUTE\ntarget: gfx1100\nworkgroup_size: 1, 1, 1\nshared_size: 4\nimpl main {\n\
               32 %0 = @load_scalar_arg_amd (base=3)\n32 %1 = load_const (0)\n@store_shared (%0, %1)\n}\n";
    let aco = "ACO shader stage: SW (CS), HW (COMPUTE_SHADER)\n\
               s2: %1:s[0-1], s1: %2:s[2], s1: %3:s[3], s1: %4:s[4], v1: %5:v[0] = p_startpgm\n";
    let folder = Folder::new();
    folder.write("alone", nir);
    folder.write("log", nir.to_owned() + aco);
    let named = "args: scratch=s[0:1] set0=s2 push0=s3 group_x=s4 local_packed=v0\nimpl";
    folder.write("named", nir.replace("impl", named));
    assert_eq!(folder.shc("alone -o alone.bin").status, 1);
    assert_eq!(folder.shc("named -o named.bin").stderr, "");
    assert!(folder.shc("log -o log.bin").stderr.contains("warning"));
    assert_eq!(folder.read("log.bin"), folder.read("named.bin"));
}
