//! `SHC_CAPTURE`. A variable holds for a whole process, so each test starts itself again as the
//! application.

use crate::host::{ID_PLUS_CONSTANT, UNIFORM, module};
use crate::scene::{Plan, Scene, TRIANGLE};
use ash::vk;
use pretty_assertions::assert_eq;
use shc::{Compiler, Input, Options, StageInput};
use shc_corpus::capture::{Capture, History};
use std::path::Path;
use std::process::Command;

/// Creates three pipelines, of which one fails. One dispatches twice, and one draws once.
unsafe fn application() {
    let scene = Scene::new();
    let host = &scene.host;
    let device = &host.device;
    let cache = (device.create_pipeline_cache(&Default::default(), None)).unwrap();
    let create = || {
        let entries = [vk::SpecializationMapEntry::default().constant_id(7).size(4)];
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(&[9, 0, 0, 0]);
        let mut info = host.pipeline_info(&module(ID_PLUS_CONSTANT));
        info.stage.p_specialization_info = std::ptr::from_ref(&constants).cast();
        host.create(cache, info).unwrap()
    };
    create();
    let from_cache = create();
    let name = vk::DebugUtilsObjectNameInfoEXT::default()
        .object_handle(from_cache)
        .object_name(c"count\nup");
    let names = ash::ext::debug_utils::Device::new(&host.instance, device);
    names.set_debug_utils_object_name(&name).unwrap();
    let words = host.run(|commands| {
        host.bind(commands, from_cache);
        device.cmd_dispatch(commands, 1, 1, 1);
        device.cmd_dispatch(commands, 3, 1, 1);
    });
    assert_eq!(words.unwrap(), [9, 10, 11, 12, 13, 14, 0, 0]);

    let plan = Plan {
        topology: vk::PrimitiveTopology::TRIANGLE_LIST,
        ..Plan::default()
    };
    let draw = |commands| {
        for label in [c"frame", c"sky", c"nothing"] {
            names.cmd_begin_debug_utils_label(
                commands,
                &vk::DebugUtilsLabelEXT::default().label_name(label),
            );
        }
        names.cmd_end_debug_utils_label(commands);
        device.cmd_draw(commands, 3, 1, TRIANGLE, 0);
    };
    assert_eq!(scene.drawn(&plan, draw), [0x810; 8]);

    // The layout has an input attachment where this shader wants a buffer.
    let misfit = host.create(cache, host.pipeline_info(&module(UNIFORM)));
    assert!(misfit.is_err());
}

/// Whether this process is the application, which has then run.
fn ran_as_application() -> bool {
    let is_application = std::env::var_os("SHC_CAPTURE").is_some();
    // Each thread has a device of its own.
    std::thread::scope(|scope| {
        for _ in (0..2).filter(|_| is_application) {
            scope.spawn(|| unsafe { application() });
        }
    });
    is_application
}

/// Gives the driver's messages about the capture.
fn run_application(test: &str, folder: &Path, target: &str) -> Vec<String> {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &format!("capture::{test}")]);
    let run = shc_testing::Run::of(command.env("SHC_CAPTURE", folder).env("SHC_TARGET", target));
    assert!(run.text().contains("1 passed"), "{}", run.text());
    let messages = run.stderr.lines().filter(|it| it.contains("SHC_CAPTURE"));
    messages.map(String::from).collect()
}

#[test]
fn processes_share_a_capture_that_compiles_to_the_same_bytes() {
    if ran_as_application() {
        return;
    }
    let parent = tempfile::tempdir().unwrap();
    let folder = &parent.path().join("not yet/there");
    std::thread::scope(|scope| {
        for target in ["gfx900", "gfx1200"] {
            let test = "processes_share_a_capture_that_compiles_to_the_same_bytes";
            scope.spawn(move || assert_eq!(run_application(test, folder, target), [""; 0]));
        }
    });
    let count = |part| folder.join(part).read_dir().unwrap().count();
    assert_eq!(
        ["pipelines", "modules", "code", "runs"].map(count),
        [3, 4, 6, 4]
    );

    let capture = Capture::open(folder).unwrap();
    let history = History::of(&capture.runs().unwrap());
    assert_eq!(history.warnings, [""; 0]);
    let mut seen = Vec::new();
    for id in history.pipelines() {
        let recipe = capture.recipe(id).unwrap();
        for made in history.made(id) {
            let options = recipe.options(&Options::new(made.config)).unwrap();
            let stages = recipe.stages.iter().zip(&options);
            let stages = Vec::from_iter(stages.map(|(stage, options)| StageInput {
                input: Input::Spirv(&stage.module),
                options,
            }));
            let binaries = match stages[..] {
                [only] => vec![Compiler::new().compile(only.input, only.options).unwrap()],
                _ => Compiler::new().compile_pipeline(&stages).unwrap().stages,
            };
            for (binary, (code, work)) in binaries.iter().zip(&made.stages) {
                let bytes = Vec::from_iter(binary.words.iter().flat_map(|it| it.to_le_bytes()));
                assert!(bytes == std::fs::read(capture.path_of_code(code.code)).unwrap());
                assert!(work.executed > 0 && work.cycles > 0, "{work:?}");
                let name = history.name(id, Some(&recipe)).unwrap_or_default();
                seen.push((work.stage.clone(), name, made.calls, work.invocations));
            }
        }
    }
    seen.sort();
    // Each chip had two devices. A workgroup has 2 invocations, and the picture 8 pixels.
    let expected = [
        ("compute", "count\nup", 2 * 2, 2 * (2 + 6)),
        ("fragment", "sky", 2, 2 * 8),
        ("vertex", "sky", 2, 2 * 3),
    ];
    let owned =
        expected.map(|(stage, name, calls, lanes)| (stage.into(), name.into(), calls, lanes));
    assert_eq!(seen, owned.map(|it| [it.clone(), it]).concat());
}

#[test]
fn a_folder_that_cannot_be_written_gives_one_message() {
    if ran_as_application() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let marker = r#"{"format": "shc capture", "version": 2}"#;
    std::fs::write(folder.join("capture.json"), marker).unwrap();
    for (place, cause) in [
        (folder.join("capture.json/below a file"), "Not a directory"),
        (folder.into(), "version 2 of the format"),
    ] {
        let test = "a_folder_that_cannot_be_written_gives_one_message";
        let messages = run_application(test, &place, "gfx1030");
        assert!(
            matches!(&messages[..], [only] if only.contains(cause)),
            "{messages:?}"
        );
    }
    assert_eq!(folder.read_dir().unwrap().count(), 1);
}
