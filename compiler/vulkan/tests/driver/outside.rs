//! The driver through the standard loader: what it says of itself, and the conformance scripts.

use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// The driver that was built for this test.
fn library() -> PathBuf {
    let test = std::env::current_exe().unwrap();
    test.with_file_name("libvulkan_shc.so")
}

/// The shipped manifest, pointed at that library.
pub struct Manifest(TempDir);

impl Manifest {
    pub fn new() -> Self {
        let text = include_str!("../../shc_icd.json").replace(
            "../../target/release/libvulkan_shc.so",
            library().to_str().unwrap(),
        );
        let manifest = Self(tempfile::tempdir().unwrap());
        std::fs::write(manifest.path(), text).unwrap();
        manifest
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("shc_icd.json")
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env("VK_DRIVER_FILES", self.path())
            .env("SHC_VALIDATE", "1")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
    }
}

/// Whether it succeeded, and all that it printed.
pub fn run(command: &mut Command) -> (bool, String) {
    let done = shc_testing::Run::of(command);
    (done.status == 0, done.text() + &done.stderr)
}

#[test]
#[ignore = "needs vulkaninfo (Debian's vulkan-tools)"]
fn vulkaninfo_describes_the_chosen_chip() {
    let manifest = Manifest::new();
    let (is_ok, text) = run(manifest.command("vulkaninfo").env("SHC_TARGET", " GFX942 "));
    assert!(
        is_ok && !text.contains("QUEUE_GRAPHICS") && text.contains("major    = 0"),
        "{text}"
    );
    for part in [
        "shc prototype (simulated gfx942)",
        "VK_KHR_shader_maximal_reconvergence",
        "VK_KHR_16bit_storage",
    ] {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
    let (is_ok, text) = run(manifest
        .command("vulkaninfo")
        .envs([("SHC_TARGET", "gfx942"), ("SHC_CLAIM_GRAPHICS", "1")]));
    assert!(is_ok && text.contains("QUEUE_GRAPHICS"), "{text}");
    let (is_ok, text) = run(&mut manifest.command("vulkaninfo"));
    assert!(
        is_ok && text.contains("QUEUE_GRAPHICS") && text.contains("major    = 0"),
        "{text}"
    );
    for (name, value) in [
        ("SHC_TARGET", "gfx7"),
        ("SHC_WAVE", "16"),
        ("SHC_CLAIM_GRAPHICS", "yes"),
    ] {
        let (is_ok, text) = run(manifest.command("vulkaninfo").env(name, value));
        assert!(
            !is_ok && text.contains(&format!("shc: error: {name}: ")),
            "{text}"
        );
    }
}

#[test]
#[ignore = "needs readelf (Debian's binutils)"]
fn the_driver_is_linked_to_no_x_library() {
    let text = shc_testing::output_of(Command::new("readelf").arg("--dynamic").arg(library()));
    let needed = Vec::from_iter(text.lines().filter(|line| line.contains("(NEEDED)")));
    let is_named = |name| needed.iter().any(|line| line.contains(name));
    assert!(is_named("libc."), "{text}");
    assert!(!is_named("libxcb") && !is_named("libX"), "{text}");
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn the_conformance_scripts_pass() {
    let manifest = &Manifest::new();
    let shared = &shc_testing::folder("SHC_SHARED");
    std::thread::scope(|scope| {
        for config in shc::Config::ALL {
            scope.spawn(move || {
                let mut peer = manifest.command(shared.join("tools/peer"));
                peer.args([
                    "run",
                    "--target",
                    &config.target.to_string(),
                    "--wave",
                    &config.wave_size.to_string(),
                ]);
                let (is_ok, text) = run(peer
                    .arg("--driver")
                    .arg(manifest.path())
                    .arg(shared.join("cts")));
                assert!(
                    is_ok && text.contains("274 passed, 0 failed"),
                    "{config}:\n{text}"
                );
            });
        }
    });
}
