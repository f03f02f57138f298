//! Runs the `shc` commands that the manual shows in `sh` blocks, a page at a time and in order.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::Folder;

/// Stands in for the reader's own shader.
const KERNEL: &str = "#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const float scale = 1.0;
layout(binding = 0) buffer Data { float data[]; };
void main() { data[gl_GlobalInvocationID.x] *= scale; }
";

fn shown_commands(page: &str) -> impl Iterator<Item = &str> {
    let blocks = page
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    blocks
        .flat_map(str::lines)
        .filter(|line| line.starts_with("shc ") || line.starts_with("mkdir "))
}

fn shell(folder: &Folder, line: &str) {
    let programs = Path::new(env!("CARGO_BIN_EXE_shc")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut bash = Command::new("bash");
    bash.args(["-e", "-o", "pipefail", "-c", line])
        .current_dir(&folder.0)
        .stdin(Stdio::null());
    let output = bash
        .env("PATH", path)
        .env("HOME", folder.0.path())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{line}\n{stdout}{stderr}");
}

#[test]
#[ignore = "needs glslang-tools and spirv-tools"]
fn the_commands_of_the_manual_succeed() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = root
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in pages
        .chain([root.join("README.md")])
        .filter(|page| page.extension().is_some_and(|it| it == "md"))
    {
        let folder = Folder::new();
        folder.write("kernel.comp", KERNEL);
        shell(
            &folder,
            &format!("cp -r '{}' .", root.join("corpora").display()),
        );
        shell(
            &folder,
            "glslangValidator -V -e blur --source-entrypoint main kernel.comp -o kernel.spv",
        );
        for line in shown_commands(&std::fs::read_to_string(&page).unwrap()) {
            shell(&folder, line);
            count += 1;
        }
    }
    assert!(count >= 20, "only {count} commands were found");
}
