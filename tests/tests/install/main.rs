//! Both ways to install give a `shc` that works outside the checkout. They build unoptimised, to be
//! quick.

use shc_testing::output_of;
use std::path::{Path, PathBuf};
use std::process::Command;

const SHADER: &str = "shader: MESA_SHADER_COMPUTE
workgroup_size: 1, 1, 1
impl main {
    block b0:
    32 %0 = load_const (0x00000000)
    32 %1 = @vulkan_resource_index (%0) (desc_set=0, binding=0, desc_type=SSBO)
    @store_ssbo (%0, %1, %0) (wrmask=x, align_mul=4, align_offset=0)
}
";

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn build_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("install")
}

fn cargo(subcommand: &str, folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command
        .arg(subcommand)
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", build_folder());
    command
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
        .env("CARGO_PROFILE_RELEASE_LTO", "off");
    command
}

fn install_and_compile(install: &mut Command, folder: &Path) {
    output_of(install.arg("--root").arg(folder));
    std::fs::write(folder.join("shader.nir"), SHADER).unwrap();
    let assembly = output_of(
        Command::new(folder.join("bin/shc"))
            .arg("shader.nir")
            .current_dir(folder),
    );
    assert!(
        assembly.contains("buffer_store_dword") && assembly.contains("s_endpgm"),
        "{assembly}"
    );
}

#[test]
#[ignore = "needs git and the crate registry"]
fn from_the_repository() {
    let folder = tempfile::tempdir().unwrap();
    let commit = output_of(
        Command::new("git")
            .args(["rev-parse", "HEAD"])
            .current_dir(checkout()),
    );
    let mut install = cargo("install", folder.path());
    install.args([
        "--locked",
        "--git",
        &format!("file://{}", checkout().display()),
        "--rev",
        commit.trim(),
        "shc-cli",
    ]);
    install_and_compile(&mut install, folder.path());
}

/// The packages stand in for the registry that would hold them.
#[test]
#[ignore = "needs tar and the crate registry"]
fn from_the_packages() {
    let (folder, packages) = (tempfile::tempdir().unwrap(), build_folder().join("package"));
    let _ = std::fs::remove_dir_all(&packages);
    output_of(cargo("package", checkout()).args(["--workspace", "--no-verify", "--allow-dirty"]));
    let (mut install, version) = (
        cargo("install", folder.path()),
        concat!("-", env!("CARGO_PKG_VERSION")),
    );
    for package in std::fs::read_dir(packages).unwrap().map(Result::unwrap) {
        if let Some(name) = package
            .file_name()
            .to_str()
            .and_then(|name| name.strip_suffix(".crate")?.strip_suffix(version))
        {
            output_of(
                Command::new("tar")
                    .arg("xf")
                    .arg(package.path())
                    .current_dir(folder.path()),
            );
            let unpacked = folder.path().join(format!("{name}{version}"));
            match name {
                "shc-cli" => install.arg("--path").arg(unpacked),
                _ => install
                    .arg("--config")
                    .arg(format!("patch.crates-io.{name}.path={unpacked:?}")),
            };
        }
    }
    install_and_compile(&mut install, folder.path());
}
