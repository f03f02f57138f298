//! Fossilize archives.

use crate::fossils::*;
use crate::{Folder, Run};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

const LIBRARY: u32 = 0x800;

fn with_archive(archive: &Archive) -> Folder {
    let folder = Folder::new();
    folder.write("game.foz", &archive.bytes);
    folder
}

/// A compute pipeline with the hash 1, and a graphics pipeline with the hash 2.
fn game(mut archive: Archive) -> Archive {
    archive.shared_objects();
    archive.object(COMPUTE, 1, compute());
    archive.object(GRAPHICS, 2, graphics());
    archive
}

/// The hash and the stage of each shader that was compiled.
fn shaders(run: &Run) -> Vec<String> {
    let name = |it: &Value| {
        let hash = it["pipeline"].as_str().unwrap().trim_start_matches('0');
        format!("{hash} {}", it["stage"].as_str().unwrap())
    };
    run.objects().iter().map(name).collect()
}

const ALL: [&str; 3] = ["1 compute", "2 vertex", "2 fragment"];

fn binary(folder: &Folder, arguments: &str) -> Vec<u8> {
    let run = folder.shc(&format!(
        "{arguments} --target gfx1100 --validate -o out.bin"
    ));
    assert_eq!((run.status, &*run.stderr), (0, ""), "{arguments}");
    folder.read("out.bin")
}

/// The four libraries of `graphics()`, with the hashes 0x61, 0x62, 0x64 and 0x68.
fn add_libraries(archive: &mut Archive) {
    let whole = graphics();
    for (part, keys) in [
        (1, "vertexInputState inputAssemblyState"),
        (2, "layout renderPass subpass rasterizationState"),
        (4, "layout renderPass subpass multisampleState"),
        (8, "renderPass subpass multisampleState colorBlendState"),
    ] {
        let mut info = json!({"flags": LIBRARY, "pNext": [{"sType": 1000320002, "flags": part}]});
        keys.split(' ')
            .for_each(|key| info[key] = whole[key].clone());
        match part {
            2 => info["stages"] = json!([whole["stages"][1]]),
            4 => info["stages"] = json!([whole["stages"][0]]),
            _ => {}
        }
        archive.object(GRAPHICS, 0x60 + part, info);
    }
}

fn linked(libraries: &[u64]) -> Value {
    let libraries = Vec::from_iter(libraries.iter().map(|&it| hash(it)));
    json!({"layout": hash(0), "pNext": [{"sType": 1000290000, "libraries": libraries}]})
}

#[test]
fn every_kind_of_pipeline_gets_the_code_of_its_layout_and_state() {
    let mut archive = game(Archive::new());
    let rendering = json!({"sType": 1000044002, "viewMask": 0, "colorAttachmentFormats": [0, 100]});
    let dynamic = json!({"renderPass": hash(0), "pNext": [rendering]});
    archive.object(GRAPHICS, 3, changed(graphics(), dynamic));
    let derived = json!({"flags": 4, "basePipelineHandle": hash(0x999)});
    archive.object(GRAPHICS, 4, changed(graphics(), derived));
    add_libraries(&mut archive);
    archive.object(
        GRAPHICS,
        0x70,
        changed(linked(&[0x62, 0x64]), json!({"flags": LIBRARY})),
    );
    archive.object(GRAPHICS, 5, linked(&[0x68, 0x70, 0x61]));
    let rendering =
        json!({"sType": 1000044002, "viewMask": 0, "colorAttachmentFormats": [100, 37]});
    let locations = json!({"sType": 1000232001, "colorAttachmentLocations": [1, u32::MAX]});
    let remapped = json!({"renderPass": hash(0), "pNext": [rendering, locations]});
    archive.object(GRAPHICS, 6, changed(graphics(), remapped));

    let folder = with_archive(&archive);
    write_modules(&folder);
    folder.write("abi.json", ABI);
    folder.write("state.json", STATE);
    let own = format!("--abi abi.json {SPECIALIZATION}");
    let stored = |pipeline| format!("game.foz --pipeline {}", hash(pipeline));
    assert!(binary(&folder, &stored(1)) == binary(&folder, &format!("own.comp.spv {own}")));
    for shader in 1..=2 {
        let link = "--link own.vert.spv own.frag.spv --state state.json";
        let expected = binary(&folder, &format!("{link} {own} --shader {shader}"));
        for pipeline in 2..=6 {
            let code = binary(&folder, &format!("{} --shader {shader}", stored(pipeline)));
            assert!(code == expected, "pipeline {pipeline}, shader {shader}");
        }
    }
}

#[test]
fn a_shader_may_take_a_heap_of_mutable_descriptors_for_several_kinds() {
    let module = crate::assembler::assemble(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %buffers %images
        OpExecutionMode %main LocalSize 64 1 1
        OpDecorate %Data Block
        OpMemberDecorate %Data 0 Offset 0
        OpDecorate %buffers DescriptorSet 0
        OpDecorate %buffers Binding 0
        OpDecorate %images DescriptorSet 0
        OpDecorate %images Binding 0
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %uvec2 = OpTypeVector %uint 2
        %uvec4 = OpTypeVector %uint 4
        %zero = OpConstant %uint 0
        %three = OpConstant %uint 3
        %five = OpConstant %uint 5
        %origin = OpConstantNull %uvec2
        %Data = OpTypeStruct %uvec4
        %Image = OpTypeImage %uint Dim2D 0 0 0 1 Unknown
        %Buffers = OpTypeRuntimeArray %Data
        %Images = OpTypeRuntimeArray %Image
        %to_buffers = OpTypePointer StorageBuffer %Buffers
        %to_images = OpTypePointer UniformConstant %Images
        %to_texel = OpTypePointer StorageBuffer %uvec4
        %to_image = OpTypePointer UniformConstant %Image
        %buffers = OpVariable %to_buffers StorageBuffer
        %images = OpVariable %to_images UniformConstant
        %main = OpFunction %void None %function
        %start = OpLabel
        %element = OpAccessChain %to_image %images %three
        %image = OpLoad %Image %element
        %texel = OpImageFetch %uvec4 %image %origin
        %place = OpAccessChain %to_texel %buffers %five %zero
        OpStore %place %texel
        OpReturn
        OpFunctionEnd"#,
    );
    let heap = json!({"binding": 0, "descriptorType": 1000351000, "descriptorCount": 1000000});
    let variable = json!({"sType": 1000161000, "bindingFlags": [8]});
    let mut archive = Archive::new();
    archive.object(
        SET_LAYOUT,
        1,
        json!({"bindings": [heap], "pNext": [variable]}),
    );
    archive.object(PIPELINE_LAYOUT, 1, json!({"setLayouts": [hash(1)]}));
    let pipeline = json!({"layout": hash(1), "stage": stage(0x20, 1, "main")});
    archive.module(1, &module).object(COMPUTE, 1, pipeline);
    let run = with_archive(&archive).shc("game.foz --validate");
    // Elements 3 and 5, of 32 bytes each.
    for (load, offset) in [("s_load_dwordx8", "0x60"), ("s_load_dwordx4", "0xa0")] {
        let is_load = |line: &str| line.contains(load) && line.ends_with(offset);
        assert!(run.stdout.lines().any(is_load), "{run:?}");
    }
}

#[test]
fn state_that_is_left_open_is_named_and_its_code_is_not_for_launching() {
    let mut archive = Archive::new();
    let dynamic = json!({"dynamicState": {"dynamicState": [0, 1000352000]}});
    archive
        .shared_objects()
        .object(GRAPHICS, 3, changed(graphics(), dynamic));
    add_libraries(&mut archive);
    let folder = with_archive(&archive);
    let run = folder.shc("game.foz --json --validate");
    assert_eq!(
        shaders(&run),
        ["3 vertex", "3 fragment", "62 vertex", "64 fragment"]
    );
    let summary = "3 pipelines compiled, 3 of them with assumed state, 0 failed\n";
    assert_eq!((run.status, &*run.stderr), (0, summary));
    let objects = run.objects();
    let assumed = "the pipeline leaves its attributes open, so they have 32-bit components";
    assert_eq!(objects[0]["assumptions"], json!([assumed]));
    let of_fragment = objects[3]["assumptions"].to_string();
    assert!(of_fragment.contains("its attachments") && !of_fragment.contains("its samples"));

    let run = folder.shc(&format!(
        "game.foz --pipeline {} --shader 1 -o out.bin",
        hash(3)
    ));
    assert!(run.status == 1 && run.stderr.contains(assumed), "{run:?}");
}

#[test]
fn a_pipeline_that_fails_is_named_and_the_rest_go_on() {
    let mut archive = game(Archive::new());
    let with_set = |archive: &mut Archive, number, binding: Value| {
        archive.object(SET_LAYOUT, number, json!({"bindings": [binding]}));
        archive.object(
            PIPELINE_LAYOUT,
            number,
            json!({"setLayouts": [hash(0), hash(number)]}),
        );
        archive.object(
            COMPUTE,
            number,
            changed(compute(), json!({"layout": hash(number)})),
        );
    };
    let stages = json!([stage(1, 0x42, "main"), stage(0x100, 0x42, "main")]);
    archive.object(GRAPHICS, 3, changed(graphics(), json!({"stages": stages})));
    archive.object(RAY_TRACING, 4, json!({}));
    archive.object(
        COMPUTE,
        5,
        changed(compute(), json!({"stage": stage(0x20, 0x99, "main")})),
    );
    archive.object(GRAPHICS, 6, linked(&[6]));
    archive.object(SAMPLER, 0x12, json!({"pNext": [{"sType": 1000156000}]}));
    let converting = json!({"binding": 0, "descriptorType": 1, "descriptorCount": 1, "immutableSamplers": [hash(0x12)]});
    with_set(&mut archive, 7, converting);
    with_set(
        &mut archive,
        8,
        json!({"binding": 2, "descriptorType": 3, "descriptorCount": 1}),
    );
    archive.entry(COMPUTE, 9, br#"{"version": 7}"#);

    let run = with_archive(&archive).shc("game.foz --json");
    assert_eq!(
        (run.status, shaders(&run)),
        (1, ALL.map(String::from).to_vec())
    );
    let causes = [
        "ray tracing shaders are not supported",
        "ray tracing pipelines are not supported",
        "the shader module 0000000000000099 is in none of the archives",
        "more than 32 libraries",
        "Y'CbCr",
        "in the compute shader of `scale`: word ",
        "version 7 of Fossilize's format",
    ];
    let mut lines = run.stderr.lines();
    for (number, cause) in (3..).zip(causes) {
        let line = lines.next().unwrap();
        let start = format!("game.foz/{}: error: ", hash(number));
        assert!(line.starts_with(&start) && line.contains(cause), "{line}");
    }
    assert_eq!(lines.next(), Some("2 pipelines compiled, 7 failed"));
}

#[test]
fn the_archives_of_a_game_share_their_objects_and_shards_share_the_work() {
    let folder = with_archive(
        Archive::new()
            .shared_objects()
            .object(COMPUTE, 1, compute()),
    );
    let mut later = Archive::new();
    later.is_compressed = false;
    later
        .object(GRAPHICS, 2, graphics())
        .object(COMPUTE, 1, compute());
    folder.write("game.1.FOZ", &later.bytes);
    let mut hashes_only = Archive::new();
    hashes_only.is_compressed = false;
    folder.write("list.foz", &hashes_only.entry(COMPUTE, 9, &[]).bytes);
    let run = folder.shc(". --json");
    assert_eq!(
        (run.status, shaders(&run)),
        (0, ALL.map(String::from).to_vec())
    );
    let names = Vec::from_iter(run.objects().iter().map(|it| it["name"].clone()));
    assert_eq!(names, ["scale", "with exposure", "with exposure"]);
    let shards = ["1/2", "2/2"].map(|shard| folder.shc(&format!(". --json --shard {shard}")));
    assert_eq!(shaders(&shards[0]), ALL[..1]);
    assert_eq!(shards.map(|run| run.stdout).concat(), run.stdout);

    // An archive that is named is known by its magic number too.
    folder.write("renamed", folder.read("game.foz"));
    assert_eq!(shaders(&folder.shc("renamed --json")), ALL[..1]);
}

#[test]
fn a_truncated_archive_gives_what_is_whole() {
    let mut archive = Archive::new();
    let whole = archive
        .shared_objects()
        .object(COMPUTE, 1, compute())
        .bytes
        .len();
    let bytes = &archive.object(GRAPHICS, 2, graphics()).bytes;
    let folder = Folder::new();
    // Within the last entry's name, its numbers and its payload.
    for length in [whole + 1, whole + 50, bytes.len() - 1] {
        folder.write("game.foz", &bytes[..length]);
        let run = folder.shc("game.foz --json");
        let warning = format!(
            "game.foz: warning: the archive is truncated; only the entries before byte {whole} are whole\n"
        );
        assert_eq!((run.status, &run.stderr), (0, &warning));
        assert_eq!(shaders(&run), ALL[..1]);
    }
}

#[test]
fn a_damaged_entry_costs_only_the_pipelines_that_need_it() {
    let mut archive = Archive::new();
    let start = archive.shared_objects().bytes.len();
    archive
        .object(COMPUTE, 1, compute())
        .object(GRAPHICS, 2, graphics());
    // Its name, the low and the high byte of its stored size, its compression, and its payload.
    for offset in [3, 40, 43, 44, 70] {
        let mut damaged = archive.clone();
        damaged.bytes[start + offset] ^= 0x48;
        let run = with_archive(&damaged).shc("game.foz --json");
        assert!(
            run.status == 1 && run.stderr.contains("is damaged"),
            "{run:?}"
        );
        assert_eq!(shaders(&run), ALL[1..], "byte {offset}");
    }
}

#[test]
fn random_damage_is_never_a_crash() {
    let mut plain = Archive::new();
    plain.is_compressed = false;
    let archive = game(plain);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let mut damaged = archive.clone();
        for _ in 0..3 {
            damaged.bytes[random.usize(16..archive.bytes.len())] = random.u8(b'0'..=b'9');
        }
        let run = with_archive(&damaged).shc("game.foz --json -j 1");
        assert!(run.status <= 1 && !run.stderr.contains("a bug"), "{run:?}");
    }
}

#[test]
fn what_cannot_be_read_or_asked_for_is_refused_by_name() {
    let folder = with_archive(&game(Archive::new()));
    folder.write("later.foz", b"\x81FOSSILIZEDB\0\0\0\x07");
    folder.write("none.foz", Archive::new().bytes);
    folder.write("text.foz", "shader: MESA_SHADER_COMPUTE");
    for (arguments, status, cause) in [
        (
            "later.foz",
            1,
            "later.foz: error: it is in version 7 of Fossilize's",
        ),
        (
            "none.foz",
            1,
            "none.foz: error: the archive holds no pipeline",
        ),
        (
            "text.foz",
            1,
            "text.foz: error: this is not a Fossilize archive",
        ),
        (
            "game.foz --pipeline f",
            1,
            "no stored pipeline's hash starts with `f`",
        ),
        ("game.foz --verify", 1, "an archive holds no code"),
        ("explain game.foz", 1, "an archive can only be compiled"),
        ("game.foz --spec 7=1", 2, "`--spec` does not go with"),
        (
            "game.foz -o game.foz",
            2,
            "the output would replace the input",
        ),
    ] {
        let run = folder.shc(arguments);
        assert!(
            run.status == status && run.stderr.contains(cause),
            "{run:?}"
        );
    }
}

#[test]
fn compare_pairs_pipelines_by_their_hashes_in_whatever_archive() {
    let folder = Folder::new();
    let figures = |archives: [&str; 2]| {
        let pipelines = archives
            .into_iter()
            .zip(["00000000000000a1", "00000000000000a2"]);
        String::from_iter(pipelines.map(|(archive, hash)| {
            let path = format!("{archive}/{hash}");
            format!("{}\n", json!({"path": path, "pipeline": hash, "vgprs": 7}))
        }))
    };
    folder.write("before", figures(["game.1.foz", "game.2.foz"]));
    folder.write("after", figures(["game.1.foz", "game.1.foz"]));
    let report = folder.shc("compare before after").stdout;
    assert!(report.starts_with("2 compared"), "{report}");
}
