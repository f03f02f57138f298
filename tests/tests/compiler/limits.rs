//! Register limits, spilling and far branches.

use crate::{COLLATZ, options, run};
use pretty_assertions::assert_eq;
use shc::{Binary, Compiler, Config, Error, Input, Options, Target};
use std::fmt::Write;

const TRIPS: u32 = 7;

/// A loop that turns `count` values by one place on each trip: one cycle of phis. Each value starts
/// as its index plus the word in binding 1, plus the lane's number if `per_lane`.
fn carousel(count: u32, per_lane: bool, workgroup_size: u32) -> String {
    let mut text = format!(
        "shader: MESA_SHADER_COMPUTE\nworkgroup_size: {workgroup_size}, 1, 1\nimpl main {{\nblock b0:
        32 %0 = load_const (0x00000000)
        32 %1 = load_const (0x00000001)
        32 %2 = @load_local_invocation_index
        32 %3 = @vulkan_resource_index (%0) (desc_set=0, binding=1, desc_type=SSBO)
        32 %4 = @load_ssbo (%3, %0) (access=readonly|reorderable, align_mul=4, align_offset=0)
        32 %1000 = iadd %4, %{}\n",
        if per_lane { 2 } else { 0 }
    );
    (1..count).for_each(|index| {
        writeln!(text, "32 %{} = iadd %{}, %1", 1000 + index, 999 + index).unwrap()
    });
    text += "loop {\nblock b1:\n32 %5 = phi b0: %0, b4: %6\n";
    for index in 0..count {
        writeln!(
            text,
            "32 %{} = phi b0: %{}, b4: %{}",
            2000 + index,
            1000 + index,
            2000 + (index + 1) % count
        )
        .unwrap();
    }
    text += "1 %7 = uge %5, %4\nif %7 {\nblock b2:\nbreak\n} else {\nblock b3:\n}\nblock b4:\n32 %6 = iadd %5, %1\n}\nblock b5:\n";
    writeln!(
        text,
        "32 %8 = load_const ({:#010x})\n32 %9 = imul %2, %8",
        4 * count
    )
    .unwrap();
    text += "32 %10 = @vulkan_resource_index (%0) (desc_set=0, binding=0, desc_type=SSBO)\n";
    for index in 0..count {
        writeln!(
            text,
            "32 %{} = load_const ({:#010x})",
            3000 + index,
            4 * index
        )
        .unwrap();
        writeln!(text, "32 %{} = iadd %9, %{}", 4000 + index, 3000 + index).unwrap();
        writeln!(
            text,
            "@store_ssbo (%{}, %10, %{}) (wrmask=x, align_mul=4, align_offset=0)",
            2000 + index,
            4000 + index
        )
        .unwrap();
    }
    text + "}\n"
}

fn run_carousel(count: u32, per_lane: bool, lanes: u32, options: &Options) -> Binary {
    let binary = Compiler::new()
        .compile(Input::NirText(&carousel(count, per_lane, lanes)), options)
        .unwrap();
    let value =
        |at: u32| TRIPS + (at % count + TRIPS) % count + if per_lane { at / count } else { 0 };
    let expected: Vec<u32> = (0..lanes * count).map(value).collect();
    let [found, _] = run(&binary, 1, [&vec![0; expected.len()], &[TRIPS]]);
    assert!(found == expected, "{}", options.config);
    binary
}

#[test]
fn a_cycle_of_phis_may_be_larger_than_the_register_file() {
    for config in Config::ALL {
        assert!(
            run_carousel(300, true, 5, &options(config))
                .statistics
                .spilled_vgprs
                > 0
        );
        assert!(
            run_carousel(300, false, 5, &options(config))
                .statistics
                .spilled_sgprs
                > 0
        );
    }
}

#[test]
fn limits_hold() {
    for config in Config::ALL {
        let mut options = options(config);
        (options.max_vgprs, options.max_sgprs) = (Some(12), Some(24));
        for per_lane in [false, true] {
            let used = run_carousel(40, per_lane, 70, &options).statistics;
            assert!(used.vgprs <= 12 && used.sgprs <= 24, "{used:?}");
        }
    }
}

#[test]
fn spilled_sgprs_go_on_to_scratch_when_lanes_run_out() {
    for config in Config::ALL {
        let mut options = options(config);
        (options.max_vgprs, options.max_sgprs) = (Some(8), Some(24));
        // The lanes of all eight VGPRs could not hold these.
        let used = run_carousel(600, false, 5, &options).statistics;
        assert!(
            used.vgprs <= 8 && used.sgprs <= 24 && used.spilled_sgprs > 8 * 64,
            "{used:?}"
        );
        // A dword of scratch memory holds one SGPR in each lane.
        assert!(
            (1..=4 * 700 / config.wave_size).contains(&used.scratch),
            "{used:?}"
        );
    }
}

#[test]
fn spills_go_to_spare_agprs_before_scratch() {
    let options = options(Config::new(Target::Gfx942, 64).unwrap());
    let [some, many] = [300, 600].map(|count| run_carousel(count, true, 5, &options).statistics);
    assert!(some.agprs >= 300 - 256 && some.scratch == 0, "{some:?}");
    assert!(many.agprs > 250 && many.scratch > 0, "{many:?}");
    // Eight waves on the four SIMDs of a CU leave each 256 registers of both files.
    let crowded = run_carousel(300, true, 512, &options).statistics;
    assert!(crowded.agprs == 0 && crowded.scratch > 0, "{crowded:?}");
}

#[test]
fn the_workgroup_caps_the_registers() {
    // Sixteen waves on the four SIMDs of a CU leave each 256 / 4 VGPRs.
    let options = options(Config::new(Target::Gfx900, 64).unwrap());
    let [small, large] = [64, 1024].map(|lanes| run_carousel(80, true, lanes, &options).statistics);
    assert_eq!(small.spilled_vgprs, 0);
    assert!(large.vgprs <= 64 && large.spilled_vgprs > 0, "{large:?}");
}

#[test]
fn a_limit_too_low_for_one_instruction_is_refused() {
    for config in Config::ALL {
        for (vgprs, sgprs, cause) in [
            (0, 100, "0 VGPRs"),
            (2, 100, "2 VGPRs"),
            (100, 3, "3 SGPRs"),
        ] {
            let mut options = options(config);
            (options.max_vgprs, options.max_sgprs) = (Some(vgprs), Some(sgprs));
            let refusal = Compiler::new()
                .compile(Input::NirText(COLLATZ), &options)
                .unwrap_err();
            assert!(
                matches!(&refusal, Error::Input(fault) if fault.message.contains(cause) && fault.message.contains("too low")),
                "{refusal}"
            );
        }
    }
}

/// A driver compiles on its caller's thread.
#[test]
fn the_deepest_nest_compiles_on_a_small_stack() {
    const DEPTH: u32 = 1023;
    let mut text = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 1024, 1, 1\nimpl main {\nblock b0:
        32 %0 = load_const (0x00000000)
        32 %1 = load_const (0x00000002)
        32 %2 = @load_local_invocation_index
        32 %3 = ishl %2, %1
        32 %4 = @vulkan_resource_index (%0) (desc_set=0, binding=0, desc_type=SSBO)\n"
        .to_owned();
    for level in 1..=DEPTH {
        let (count, is_deeper) = (10 * level, 10 * level + 1);
        writeln!(
            text,
            "32 %{count} = load_const ({level:#010x})\n1 %{is_deeper} = uge %2, %{count}\nif %{is_deeper} {{"
        )
        .unwrap();
        writeln!(text, "block b{level}:\n@store_ssbo (%{count}, %4, %3) (wrmask=x, align_mul=4, align_offset=0)")
            .unwrap();
    }
    (1..=DEPTH).for_each(|level| {
        writeln!(
            text,
            "}} else {{\nblock b{}:\n}}\nblock b{}:",
            DEPTH + 2 * level,
            DEPTH + 2 * level + 1
        )
        .unwrap()
    });
    text += "}\n";
    let compile = move || Compiler::new().compile(Input::NirText(&text), &Options::default());
    let binary = std::thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(compile)
        .unwrap()
        .join()
        .unwrap()
        .unwrap();
    assert!(run(&binary, 1, [&[0; 1024]])[0].iter().copied().eq(0..1024));
}

#[test]
fn far_branches_reach() {
    for config in Config::ALL {
        let mut options = options(config);
        let near = run_carousel(150, true, 3, &options).statistics;
        options.branch_range = Some(40);
        assert!(run_carousel(150, true, 3, &options).statistics.instructions > near.instructions);
    }
}
