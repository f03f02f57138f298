//! Input past a stated limit is refused by name, within a small budget of memory and time.
#![cfg(unix)]

use crate::Folder;
use std::process::Command;

const HEAD: &str = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 1, 1, 1\n";

/// The shell caps the address space at 512 MiB and the CPU time at 5 s, past which a signal ends
/// the process.
fn assert_refused(input: impl AsRef<[u8]>, limit: &str) {
    let folder = Folder::new();
    folder.write("input", input);
    let capped = [
        "-c",
        "ulimit -v 524288 && ulimit -t 5 && exec \"$0\" input",
        env!("CARGO_BIN_EXE_shc"),
    ];
    let done = Command::new("sh")
        .args(capped)
        .current_dir(&folder.0)
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&done.stderr);
    assert!(
        done.status.code() == Some(1) && message.contains(limit),
        "{}: {message:.300}",
        done.status
    );
}

/// `main` calls the first of `length` functions, and each calls the next `times` times.
fn chain(length: usize, times: usize) -> String {
    let link = |number: usize| {
        format!(
            "impl f{number} {{\n{}}}\n",
            format!("call f{}\n", number + 1).repeat(times)
        )
    };
    let links: String = (1..length).map(link).collect();
    format!(
        "{HEAD}impl main {{\ncall f1\n}}\n{links}impl f{length} {{\n32 %0 = @load_subgroup_invocation\n}}\n"
    )
}

#[test]
fn too_much_input() {
    assert_refused(vec![b' '; (64 << 20) + 1], "64 MiB");
}

#[test]
fn too_deep_a_nest() {
    assert_refused(
        format!("{HEAD}impl main {{\n{}", "loop {\n".repeat(1_000_000)),
        "1023",
    );
}

#[test]
fn too_long_a_chain_of_calls() {
    assert_refused(chain(5000, 1), "1024");
}

#[test]
fn exponential_inlining() {
    assert_refused(chain(100, 2), "4000000");
}
