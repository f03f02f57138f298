//! What a compile tells a driver about the launch, and the inputs for which it cannot.

use crate::{compile, dump, options, run, storing};
use pretty_assertions::assert_eq;
use shc::{Assumption, Compiler, Config, Input, Options, Target};

const GFX900: Config = Config {
    target: Target::Gfx900,
    wave_size: 64,
};
const GFX1100: Config = Config {
    target: Target::Gfx1100,
    wave_size: 64,
};

/// One invocation, which stores argument `index`.
fn storing_argument(header: &str, index: usize) -> String {
    storing(
        &format!("workgroup_size: 1, 1, 1\n{header}"),
        &format!("32 %9 = @load_scalar_arg_amd (base={index})"),
    )
}

fn refusal(text: &str, options: &Options) -> String {
    Compiler::new()
        .compile(Input::NirText(text), options)
        .unwrap_err()
        .to_string()
}

/// What a listing assumes. If that is anything, the same compile must be refused by default.
fn assumptions(input: Input, config: Config) -> Vec<Assumption> {
    let mut options = options(config);
    let by_default = Compiler::new().compile(input, &options);
    options.allow_assumptions = true;
    let listed = Compiler::new().compile(input, &options).unwrap();
    assert!(listed.assembly().contains("s_endpgm"));
    assert_eq!(by_default.is_ok(), listed.assumptions.is_empty());
    listed.assumptions
}

/// Runs three workgroups under Vulkan and under HSA, and holds each invocation's word to its wave's
/// index.
fn assert_stores_wave_index(text: &str, config: Config, invocations: u32) {
    let expected: String = (0..invocations)
        .map(|index| format!(" {}", index / config.wave_size))
        .collect();
    let script = format!(
        "SHADER compute s NIR\n{text}END\nBUFFER b DATA_TYPE uint32 SIZE {invocations} FILL 99\nPIPELINE compute p
        ATTACH s\nBIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\nRUN p 3 1 1\nEXPECT b IDX 0 EQ{expected}\n"
    );
    for engine in [
        shc_amber::Engine::Simulator,
        shc_amber::Engine::CodeObject { preload: false },
    ] {
        let mut options = shc_amber::Options::default();
        options.engine = engine;
        let report = shc_amber::Script::parse(&script)
            .unwrap()
            .run(config, &options);
        assert_eq!(report.failures, [], "{config}, {engine:?}");
    }
}

#[test]
fn the_subgroup_id_is_the_index_of_the_wave() {
    for config in Config::ALL {
        for (size, invocations) in [("200, 1, 1", 200), ("5, 7, 6", 210)] {
            let text = storing(
                &format!("workgroup_size: {size}"),
                "32 %9 = @load_subgroup_id",
            );
            assert_stores_wave_index(&text, config, invocations);
        }
    }
}

#[test]
fn nir_finds_the_index_of_the_wave_where_radv_reads_it() {
    for config in Config::ALL {
        let local_ids = if config.info().packed_local_ids {
            "local_packed=v0"
        } else {
            "local_x=v0 local_y=v1"
        };
        let position = if matches!(
            config.target,
            Target::Gfx900 | Target::Gfx942 | Target::Gfx1010
        ) {
            6
        } else {
            20
        };
        let body = format!(
            "32 %5 = @load_scalar_arg_amd (base=1)\n32 %6 = load_const ({position})\n32 %7 = load_const (5)
            32 %9 = ubfe %5, %6, %7"
        );
        let text = storing(
            &format!("workgroup_size: 50, 4, 1\nargs: set0=s0 group_info=s1 {local_ids}"),
            &body,
        );
        assert_stores_wave_index(&text, config, 200);
    }
}

#[test]
fn arguments_that_no_chip_can_deliver_are_refused_even_for_a_listing() {
    let mut options = options(GFX900);
    options.allow_assumptions = true;
    for (args, cause) in [
        ("set0=s0 local_x=v3", "`local_x=v3` would arrive in v0"),
        ("set0=s16", "`set0=s16` lies past the 16 user SGPRs"),
        (
            "set0=s0 grid=s[14:16]",
            "`grid=s[14:16]` lies past the 16 user SGPRs",
        ),
        ("set0=s0 group_x=s17", "`group_x=s17` would arrive in s16"),
        ("set0=s1 group_x=s0", "`set0=s1` is a user SGPR"),
        (
            "set0=s0 group_x=s1 group_y=s3",
            "`group_y=s3` would arrive in s2",
        ),
        (
            "set0=s0 group_y=s1 group_x=s2",
            "`group_x=s2` would arrive in s1",
        ),
        (
            "set0=s0 scratch_offset=s1 group_info=s2",
            "`group_info=s2` would arrive in s1",
        ),
        (
            "set0=s0 table=s[15:16]",
            "`table=s[15:16]` lies past the 16 user SGPRs",
        ),
        (
            "set0=s0 lokal_x=v0",
            "`lokal_x` is no argument that shc knows",
        ),
    ] {
        let message = refusal(&storing_argument(&format!("args: {args}"), 0), &options);
        assert!(message.contains(cause), "{args}: {message}");
    }
}

#[test]
fn unused_user_sgprs_before_the_ids_are_counted() {
    let binary = compile(&storing_argument("args: set0=s1 group_x=s9", 1), GFX900);
    assert_eq!(run(&binary, 3, [&[99]]), [[2]]);
}

#[test]
fn the_launch_goes_by_the_registers_and_not_by_the_arguments_or_the_statistics() {
    let mut binary = compile(&storing_argument("args: set0=s0 group_x=s1", 1), GFX900);
    binary.statistics = Default::default();
    binary.args.retain(|arg| arg.kind.is_user());
    assert_eq!(run(&binary, 3, [&[99]]), [[2]]);
    // One user SGPR more moves the id to s2.
    binary.rsrc[1] += 1 << 1;
    assert_eq!(run(&binary, 3, [&[99]]), [[0xdead_beef]]);
}

#[test]
fn arguments_of_another_chip_are_only_listed() {
    let gfx1200 = Config::new(Target::Gfx1200, 64).unwrap();
    let text = storing_argument("args: set0=s0 group_x=s1", 0);
    assert_eq!(assumptions(Input::NirText(&text), GFX900), []);
    assert!(matches!(
        assumptions(Input::NirText(&text), gfx1200)[..],
        [Assumption::ForeignArguments { .. }]
    ));
}

#[test]
fn separate_local_ids_are_unpacked_on_a_chip_that_packs_them() {
    let header = "workgroup_size: 3, 2, 2\nargs: local_x=v0 local_y=v1 local_z=v2 set0=s0";
    let text = storing(header, "32 %9 = @load_vector_arg_amd (base=1)");
    for config in Config::ALL {
        assert_eq!(
            run(&compile(&text, config), 1, [&[9; 12]]),
            [[0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1]],
            "{config}"
        );
    }
}

#[test]
fn invented_registers_are_only_listed_from_any_dump() {
    let text = storing_argument("", 2);
    assert_eq!(
        assumptions(Input::NirText(&text), GFX900),
        [Assumption::UnknownArguments]
    );
    let mut options = options(GFX900);
    options.allow_assumptions = true;
    let lowered = Compiler::new()
        .run_passes(Input::NirText(&text), &options, &["lower"])
        .unwrap();
    assert_eq!(
        assumptions(Input::NirText(&lowered), GFX900),
        [Assumption::UnknownArguments]
    );
    let selected = Compiler::new()
        .run_passes(
            Input::NirText(&lowered),
            &options,
            &["divergence", "select"],
        )
        .unwrap();
    assert_eq!(
        assumptions(Input::MachineText(&selected), GFX900),
        [Assumption::UnknownArguments]
    );

    let by_hand = "BB0:\ns1: %set:s[2] = p_startpgm\n";
    assert_eq!(
        assumptions(Input::MachineText(by_hand), GFX900),
        [Assumption::UnknownArguments]
    );
}

#[test]
fn nir_that_is_made_for_one_configuration_is_only_listed_for_others() {
    let assumed =
        |header: &str, config| assumptions(Input::NirText(&storing_argument(header, 0)), config);
    let made_for = "args: set0=s0\ntarget: gfx1100\nwave_size: 64";
    assert_eq!(assumed(made_for, GFX1100), []);
    assert_eq!(
        assumed(made_for, GFX900),
        [Assumption::OtherTarget("gfx1100".into())]
    );
    assert_eq!(
        assumed(
            made_for,
            Config {
                wave_size: 32,
                ..GFX1100
            }
        ),
        [Assumption::OtherWaveSize(64)]
    );
    let from_mesa = "args: set0=s0\nsource_blake3: {0x00000001}";
    assert_eq!(
        assumed(from_mesa, GFX1100),
        [Assumption::UnknownTarget, Assumption::UnknownWaveSize]
    );

    // Until a pass has run, the header of any other NIR gives no more than defaults.
    let plain = storing(
        "workgroup_size: 1, 1, 1\ntarget: gfx1100",
        "32 %9 = @load_subgroup_size",
    );
    assert_eq!(assumptions(Input::NirText(&plain), GFX900), []);
    let optimized = dump(
        &plain,
        Config {
            wave_size: 32,
            ..GFX1100
        },
        "optimize",
    );
    assert_eq!(
        assumptions(Input::NirText(&optimized), GFX1100),
        [Assumption::OtherWaveSize(32)]
    );
}

#[test]
fn a_descriptor_that_is_built_in_ties_nir_to_its_chip() {
    let body = "32 %5 = load_const (0x00027fac)\n32x4 %6 = vec4 %0, %0, %0, %5
        32 %9 = @load_ssbo (%6, %0) (align_mul=4, align_offset=0)";
    let text = storing("workgroup_size: 1, 1, 1", body);
    assert_eq!(assumptions(Input::NirText(&text), GFX900), []);
    assert_eq!(
        assumptions(Input::NirText(&text), GFX1100),
        [Assumption::UnknownTarget]
    );
}

#[test]
fn two_constant_dwords_do_not_tell_their_export_format() {
    let exporting = |first: &str| {
        format!(
            "shader: MESA_SHADER_FRAGMENT
args: prim_mask=s0 persp_center=v[0:1]
impl main {{
    block b0:
    32 %0 = load_const (0x00000000)
    32 %1 = load_const ({first})
    32x4 %2 = vec4 %1, %0, %0, %0
    @export_amd (%2) (base=0, wrmask=xy, flags=6)
}}"
        )
    };
    let assumed = |first, config| assumptions(Input::NirText(&exporting(first)), config);
    assert_eq!(assumed("70000", GFX1100), [Assumption::UnknownExportFormat]);
    assert_eq!(assumed("0", GFX1100), []);
    assert_eq!(assumed("70000", GFX900), []);
}

/// 13 bits count the kilobytes of a wave.
#[test]
fn scratch_must_fit_its_register() {
    let text = |bytes: u32| {
        let body = "@store_scratch (%2, %3) (wrmask=x, align_mul=4, align_offset=0)
            32 %9 = @load_scratch (%0) (align_mul=4, align_offset=0)";
        storing(&format!("workgroup_size: 2, 1, 1\nscratch: {bytes}"), body)
    };
    assert_eq!(compile(&text(131_056), GFX900).tmpring_size, 0x1fff << 12);
    assert!(refusal(&text(131_072), &options(GFX900)).contains("the limit is 131056"));
}
