//! Buffers, bindings, commands and comparisons.

use crate::{ADD, failures, passes, run_on};
use pretty_assertions::assert_eq;
use shc_amber::Engine;
use shc_isa::Config;

/// The bytes of a buffer that is declared so.
fn bytes(declaration: &str) -> Vec<u8> {
    let text =
        format!("{ADD}BUFFER b DATA_TYPE {declaration}\nRUN add 1 1 1\nEXPECT ten IDX 0 EQ 10");
    run_on(Config::default(), Engine::Interpreter, &text)
        .buffers
        .pop()
        .unwrap()
}

/// What is said of `EXPECT b ...`, where the buffer is declared so.
fn verdict(declaration: &str, expectation: &str) -> String {
    failures(&format!(
        "BUFFER b DATA_TYPE {declaration}\nRUN add 1 1 1\nEXPECT b {expectation}"
    ))
    .concat()
}

#[test]
fn buffers_hold_their_initialisers() {
    assert_eq!(
        bytes("int8 DATA -1 0x7f\n # a comment\n 3\nEND"),
        [0xff, 0x7f, 3]
    );
    assert_eq!(bytes("uint16 SIZE 2 FILL 0x102"), [2, 1, 2, 1]);
    assert_eq!(
        bytes("uint8 SIZE 3 SERIES_FROM 254 INC_BY 1"),
        [254, 255, 0]
    );
    assert_eq!(
        bytes("int8 WIDTH 2 HEIGHT 2 SERIES_FROM 1 INC_BY -1"),
        [1, 0, 0xff, 0xfe]
    );
    assert_eq!(
        bytes("float16 SIZE 2 SERIES_FROM 1 INC_BY 0.5"),
        [0, 0x3c, 0, 0x3e]
    );
    assert_eq!(bytes("double DATA -2 END"), (-2.0f64).to_le_bytes());
    assert_eq!(
        bytes("vec3<uint8> SIZE 2 SERIES_FROM 1 INC_BY 1"),
        [1, 2, 3, 0, 4, 5, 6, 0]
    );
    assert_eq!(
        bytes("uint8[] STD140 DATA 1 2 END"),
        [[1].as_slice(), &[0; 15], &[2], &[0; 15]].concat()
    );
    assert_eq!(bytes("mat2x2<uint8> STD430 SIZE 1 FILL 7"), [7; 4]);
}

#[test]
fn run_starts_that_many_workgroups() {
    passes("RUN add 1 1 1\nEXPECT words IDX 0 EQ 10 11 12 13 4 5 6 7");
    passes("RUN TIMED_EXECUTION add 2 1 1\nRUN add 0 1 1\nEXPECT words IDX 12 EQ 13 14 15 16 17");
}

#[test]
fn commands_act_in_order() {
    passes(
        "BUFFER before DATA_TYPE uint32 SIZE 8 FILL 0
        EXPECT words IDX 0 EQ 0
        REPEAT 3
          COPY words TO before
          RUN add 1 1 1
        END
        REPEAT 0
          RUN add 1 1 1
        END
        EXPECT before IDX 0 EQ 20
        EXPECT words IDX 0 EQ 30",
    );
}

#[test]
fn settings_without_a_meaning_here_are_accepted() {
    passes(
        "DEVICE_FEATURE shaderInt64\nDEVICE_EXTENSION VK_KHR_8bit_storage\nINSTANCE_EXTENSION any\nDEVICE_PROPERTY any
        SET ENGINE_DATA fence_timeout_ms 1000\nRUN add 1 1 1\nEXPECT words IDX 0 EQ 10",
    );
}

#[test]
fn a_derived_pipeline_replaces_bindings_and_leaves_its_parent_alone() {
    passes(
        "BUFFER other DATA_TYPE uint32 SIZE 4 FILL 1
        DERIVE_PIPELINE child FROM add
          BIND BUFFER other AS storage DESCRIPTOR_SET 0 BINDING 0
        END
        RUN child 1 1 1\nEXPECT other IDX 0 EQ 11 11 11 11\nEXPECT words IDX 0 EQ 0
        RUN add 1 1 1\nEXPECT other IDX 0 EQ 11\nEXPECT words IDX 0 EQ 10",
    );
}

#[test]
fn offsets_and_ranges_narrow_a_descriptor() {
    for (binding, expected) in [
        (
            "storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_OFFSET 8",
            "0 1 12 13 14 15 6 7",
        ),
        (
            "storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_OFFSET 4 DESCRIPTOR_RANGE 8",
            "0 11 12 3 4 5 6 7",
        ),
        (
            "storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_OFFSET 24 DESCRIPTOR_RANGE -1",
            "0 1 2 3 4 5 16 17",
        ),
        (
            "storage_dynamic DESCRIPTOR_SET 0 BINDING 0 OFFSET 8 DESCRIPTOR_OFFSET 4",
            "0 1 2 13 14 15 16 7",
        ),
    ] {
        let pipeline = format!("DERIVE_PIPELINE p FROM add\nBIND BUFFER words AS {binding}\nEND");
        passes(&format!(
            "{pipeline}\nRUN p 1 1 1\nEXPECT words IDX 0 EQ {expected}"
        ));
    }
}

#[test]
fn an_array_of_buffers_is_indexed_in_order() {
    let pipeline = "BUFFER other DATA_TYPE uint32 SIZE 8 FILL 1
        DERIVE_PIPELINE p FROM add
          BIND BUFFER_ARRAY words other AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_OFFSET 0 16
        END
        RUN p 1 1 1\nEXPECT other IDX 12 EQ 1 11\nEXPECT words IDX 0 EQ 0";
    let second_element = ADD.replace(
        "    32 %4 = @vulkan_resource_index (%1)",
        "32 %8 = load_const (0x00000001)\n32 %4 = @vulkan_resource_index (%8)",
    );
    assert_eq!(
        run_on(
            Config::default(),
            Engine::Simulator,
            &(second_element + pipeline)
        )
        .failures,
        []
    );
}

#[test]
fn each_comparator_holds_on_its_own_side() {
    let outcomes = [
        ("EQ", [false, true, false]),
        ("NE", [true, false, true]),
        ("LT", [false, false, true]),
        ("LE", [false, true, true]),
        ("GT", [true, false, false]),
        ("GE", [true, true, false]),
    ];
    let types = [
        ("int32", ["-2", "-1", "0"]),
        ("float", ["-0.5", "0.25", "1e9"]),
        // Doubles cannot tell these apart.
        (
            "uint64",
            [
                "18446744073709551613",
                "18446744073709551614",
                "18446744073709551615",
            ],
        ),
    ];
    for (name, values) in types {
        for (comparator, expected) in outcomes {
            let declaration = format!("{name} DATA {} END", values[1]);
            let holds = values.map(|value| {
                verdict(&declaration, &format!("IDX 0 {comparator} {value}")).is_empty()
            });
            assert_eq!(holds, expected, "{name} {comparator}");
        }
    }
}

#[test]
fn tolerances_are_absolute_or_percentages_and_taken_in_turn() {
    let holds = |expectation| verdict("float DATA 100 200 END", expectation).is_empty();
    assert!(holds("IDX 0 TOLERANCE 1 EQ 101 199") && !holds("IDX 0 TOLERANCE 1 EQ 101 198"));
    assert!(holds("IDX 0 TOLERANCE 1% EQ 101 202") && !holds("IDX 0 TOLERANCE 1% EQ 102 202"));
    assert!(holds("IDX 0 TOLERANCE 0 5 EQ 100 205") && !holds("IDX 0 TOLERANCE 5 0 EQ 100 205"));
    assert_eq!(verdict("int32 DATA 5 END", "IDX 0 TOLERANCE 2 EQ 7"), "");
}

#[test]
fn special_floats_equal_only_themselves() {
    let specials = ["nan", "inf", "-inf", "0", "1e-30", "3e38"];
    for found in specials {
        for wanted in specials {
            let holds = verdict(
                &format!("float DATA {found} END"),
                &format!("IDX 0 EQ {wanted}"),
            )
            .is_empty();
            assert_eq!(holds, found == wanted, "{found} against {wanted}");
        }
    }
    assert_ne!(
        verdict("float DATA nan END", "IDX 0 TOLERANCE 1e30 EQ 1"),
        ""
    );
    assert_ne!(
        verdict("float DATA 1 END", "IDX 0 TOLERANCE 50% EQ inf"),
        ""
    );
    assert_ne!(verdict("float DATA nan END", "IDX 0 LE 1"), "");
}

#[test]
fn whole_buffers_are_compared_by_bits_or_by_their_mean_error() {
    let against = |data, check| {
        verdict(
            &format!("float DATA 0 1 2 3 END\nBUFFER c DATA_TYPE float DATA {data} END"),
            check,
        )
    };
    assert_eq!(against("0 1 2 3", "EQ_BUFFER c"), "");
    assert_eq!(
        against("-0 1 2 4", "EQ_BUFFER c"),
        "`b` holds 0.0 (0x0) at byte 0, expected -0.0 (0x80000000) as in `c`; 1 more value is wrong"
    );
    assert_eq!(against("0 1 2 4", "RMSE_BUFFER c TOLERANCE 0.5"), "");
    assert_eq!(
        against("0 1 2 4", "RMSE_BUFFER c TOLERANCE 0.4"),
        "the root mean square of `b` minus `c` is 0.5, over 0.4"
    );
    assert_ne!(against("0 1 2 nan", "RMSE_BUFFER c TOLERANCE 1e30"), "");
}

#[test]
fn an_expectation_skips_the_padding_of_vectors() {
    assert_eq!(
        verdict("vec3<int32> DATA 1 2 3 4 5 6 END", "IDX 0 EQ 1 2 3 4 5 6"),
        ""
    );
    assert_eq!(
        verdict("vec3<int32> DATA 1 2 3 4 5 6 END", "IDX 16 EQ 4 5 6"),
        ""
    );
}

#[test]
fn a_failure_points_at_the_first_wrong_value() {
    let text = format!("{ADD}RUN add 1 1 1\nEXPECT words IDX 4 EQ 11 99 98 97\n");
    let failure = run_on(Config::default(), Engine::Simulator, &text)
        .failures
        .remove(0);
    assert_eq!(failure.offset, text.find("99"));
    assert_eq!(
        failure.message,
        "`words` holds 12 (0xc) at byte 8, expected 99 (0x63); 2 more values are wrong"
    );
}

#[test]
fn a_script_stops_after_three_failures() {
    assert_eq!(
        failures("REPEAT 100\nRUN add 1 1 1\nEXPECT words IDX 0 LT 0\nEND").len(),
        3
    );
}

#[test]
fn a_script_means_the_same_however_it_was_saved() {
    let clean = format!("#!amber\n{ADD}RUN add 1 1 1\nEXPECT words IDX 0 EQ 10 11\n");
    let expected = run_on(Config::default(), Engine::Simulator, &clean).buffers;
    for text in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', " \t\n\n"),
        clean.replace(' ', "\u{a0}"),
        clean.replace("\n", "\n    "),
        clean
            .replace("EQ 10", "EQ \\\r\n 10")
            .replace("END\n", "END # of it\n"),
        format!("\u{feff}{}", clean.trim_end()),
        format!("$ cat add.amber\n{clean}"),
    ] {
        let report = run_on(Config::default(), Engine::Simulator, &text);
        assert_eq!(
            (report.failures, &report.buffers),
            (vec![], &expected),
            "{text}"
        );
    }
}
