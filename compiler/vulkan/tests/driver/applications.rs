//! Other people's programs, unchanged. What they draw is compared with what they draw on lavapipe.

use crate::outside::{Manifest, run};
use crate::screen::Screen;
use std::collections::BTreeSet;
use std::process::Command;

const CLAIM: (&str, &str) = ("SHC_CLAIM_GRAPHICS", "1");
/// Between them they have the oldest and the newest of everything that draws.
const CHIPS: [[(&str, &str); 2]; 2] = [
    [("SHC_TARGET", "gfx900"), ("SHC_WAVE", "64")],
    [("SHC_TARGET", "gfx1200"), ("SHC_WAVE", "32")],
];

/// A program on the system's lavapipe, and on no other driver.
fn on_lavapipe(program: &str) -> Command {
    let mut command = Command::new(program);
    command
        .env_remove("VK_DRIVER_FILES")
        .env("VK_LOADER_DRIVERS_SELECT", "lvp_*");
    command
}

#[track_caller]
fn expect_to_print(command: &mut Command, parts: &[&str]) {
    let (is_ok, text) = run(command);
    assert!(
        is_ok && parts.iter().all(|part| text.contains(part)),
        "{text}"
    );
}

/// Vulkan leaves the last bits of filtering, interpolation and blending open.
#[track_caller]
fn expect_alike(ours: &[u8], theirs: &[u8]) {
    const TOLERANCE: u8 = 4;
    let shades = BTreeSet::from_iter(theirs).len();
    assert!(shades > 100, "lavapipe's picture has only {shades} shades");
    assert_eq!(ours.len(), theirs.len());
    let differences = ours.iter().zip(theirs).map(|(a, b)| a.abs_diff(*b));
    let greatest = differences.max().unwrap();
    assert!(greatest <= TOLERANCE, "a channel differs by {greatest}");
}

#[test]
#[ignore = "needs Xvfb, vkcube and lavapipe (Debian's xvfb, vulkan-tools and mesa-vulkan-drivers)"]
fn vkcube_puts_on_the_screen_what_it_does_on_lavapipe() {
    let size = [200, 160];
    let screen_after = |vkcube: &mut Command, device| {
        let screen = Screen::new(size, 24);
        // It lies under vkcube's window, and is left with the last frame when that closes.
        let backdrop = screen.window(size, 24);
        vkcube.args(["--c", "5", "--width", "200", "--height", "160"]);
        expect_to_print(vkcube.env("DISPLAY", &screen.name), &[device]);
        let bytes = screen.bytes(backdrop, [0, 0], size);
        Vec::from_iter(bytes.chunks(4).flat_map(|pixel| &pixel[..3]).copied())
    };
    let theirs = screen_after(&mut on_lavapipe("vkcube"), "llvmpipe");
    let manifest = Manifest::new();
    for chip in CHIPS {
        let ours = screen_after(manifest.command("vkcube").envs(chip), "shc prototype");
        expect_alike(&ours, &theirs);
    }
}

#[test]
#[ignore = "needs python3 with PyPI's wgpu, and lavapipe"]
fn wgpu_draws_what_it_does_on_lavapipe() {
    let frame_of = |python: &mut Command, device| {
        let frame = tempfile::NamedTempFile::new().unwrap();
        python.arg("examples/wgpu_frame.py").arg(frame.path());
        expect_to_print(python, &[device]);
        std::fs::read(frame.path()).unwrap()
    };
    let theirs = frame_of(&mut on_lavapipe("python3"), "llvmpipe");
    let manifest = Manifest::new();
    for chip in CHIPS {
        let mut python = manifest.command("python3");
        let ours = frame_of(python.envs(chip).envs([CLAIM]), "shc prototype");
        expect_alike(&ours, &theirs);
    }
}

#[test]
#[ignore = "needs python3 with PyPI's wgpu"]
fn wgpu_computes_right_answers() {
    let manifest = Manifest::new();
    expect_to_print(
        (manifest.command("python3").arg("examples/wgpu_scan.py")).envs([CLAIM]),
        &["shc prototype", "1024 of 1024 sums are right"],
    );
}

/// With no claim on a chip that draws, and with the claims on the one that does not.
fn expect_to_compute(example: &str, verdict: &str) {
    let manifest = Manifest::new();
    for variables in [&[][..], &[("SHC_TARGET", "gfx942"), CLAIM]] {
        let mut python = manifest.command("python3");
        python.arg(example).envs(variables.iter().copied());
        // tinygrad would keep a cache in the home folder.
        expect_to_print(python.env("CACHELEVEL", "0"), &[verdict]);
    }
}

#[test]
#[ignore = "needs python3 with PyPI's slangpy"]
fn slangpy_computes_right_answers() {
    expect_to_compute(
        "examples/slangpy_gradient.py",
        "256 of 256 slopes are right",
    );
}

#[test]
#[ignore = "needs python3 with PyPI's tinygrad, dawn-python and numpy"]
fn dawn_computes_right_answers_for_tinygrad() {
    expect_to_compute(
        "examples/tinygrad_attention.py",
        "384 of 384 values are right",
    );
}
