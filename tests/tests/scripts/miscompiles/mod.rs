//! The shapes of miscompiles that shc or another back end has had in vertex and fragment shaders.
//!
//! Each script's values follow from Vulkan's rules. Its line `# fault: OLD => NEW` is an edit that
//! has about the effect of the miscompile, and with which it must fail. There `;` ends a line.

use crate::{Setting, assert_all_pass, configs_with_images, failures_of, files, read, sample};
use shc_amber::{Engine, Options};
use shc_isa::Config;
use std::path::{Path, PathBuf};

fn scripts() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts/miscompiles");
    sample(files(&folder, "amber"), 1)
}

fn interpreted() -> Setting {
    Setting {
        config: Config::default(),
        flags: " --interpret",
        adjust: |options| options.engine = Engine::Interpreter,
    }
}

#[test]
fn each_shape_is_drawn_rightly() {
    // The optimiser flattens some of the branches that make a shape.
    let variants: [(_, fn(&mut Options)); 3] = [
        ("", |_| {}),
        (" --no-optimize", |options| options.optimize = false),
        (" --interleave 1", |options| {
            options.simulator.interleave = Some(1)
        }),
    ];
    let in_config = |config| {
        variants.map(|(flags, adjust)| Setting {
            config,
            flags,
            adjust,
        })
    };
    let compiled = configs_with_images().into_iter().flat_map(in_config);
    let settings: Vec<_> = compiled.chain([interpreted()]).collect();
    assert_all_pass(&scripts(), |_| settings.clone());
}

#[test]
fn each_script_notices_its_fault() {
    for path in scripts() {
        let text = read(&path);
        let (_, rest) = text.split_once("# fault: ").expect("a fault is named");
        let (edit, script) = rest.split_once('\n').expect("a script follows");
        let (old, new) = edit.trim_end().split_once(" => ").expect("an edit");
        let wrong = script.replace(old, &new.replace(';', "\n"));
        for setting in [interpreted(), Setting::plain(Config::default())] {
            let failures = failures_of(&path.to_string_lossy(), &wrong, &[setting]);
            assert!(
                failures.iter().any(|failure| failure.contains("` holds ")),
                "{}: {failures:?}",
                path.display()
            );
        }
    }
}
