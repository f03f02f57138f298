//! The text report, `why`, and the graphs.

use crate::*;
use pretty_assertions::assert_eq;

fn report(text: &str, options: &Options) -> String {
    explain(text, options).report("shader", usize::MAX)
}

/// A SIMD of gfx900 has 256 VGPRs, given out in fours, and a CU has four SIMDs and 64 KiB of LDS.
#[test]
fn occupancy_names_its_limit_and_the_next_step() {
    let says = |sums, header, phrases| {
        assert_says(
            &report(&many_sums(sums, header), &options(Target::Gfx900, 64)),
            phrases,
        )
    };
    says(
        2,
        "workgroup_size: 64, 1, 1",
        &[
            "10 of 10 waves on a SIMD, which is the most",
            "Spilled: nothing",
        ],
    );
    says(
        70,
        "workgroup_size: 64, 1, 1",
        &[
            "3 of 10 waves on a SIMD, limited by VGPRs",
            "4 waves, with at most 64 VGPRs",
        ],
    );
    says(
        2,
        "workgroup_size: 256, 1, 1\nshared_size: 20000",
        &[
            "3 of 10 waves on a SIMD, limited by LDS",
            "4 waves, with at most 16384 bytes of LDS (3616 fewer)",
        ],
    );
    says(
        70,
        "workgroup_size: 256, 1, 1\nshared_size: 20000",
        &["limited by VGPRs and LDS", "fewer) and at most 16384 bytes"],
    );
    says(
        2,
        "workgroup_size: 1024, 1, 1",
        &["8 of 10 waves on a SIMD, limited by the workgroup size"],
    );
}

#[test]
fn a_spill_is_put_down_to_the_limit_that_caused_it() {
    let mut options = options(Target::Gfx900, 64);
    let capped = report(&many_sums(70, "workgroup_size: 1024, 1, 1"), &options);
    assert_says(
        &capped,
        &["puts 4 waves on a SIMD at once, which caps each at 64 of 256 VGPRs"],
    );
    assert_says(
        &capped,
        &[
            "the workgroup size of 1024 allows 64",
            "A workgroup of 768 would allow 84.",
        ],
    );
    let spilled = rows(&capped, "Spilled");
    assert!(
        spilled.iter().filter(|row| row[2] == "1").count() >= 6,
        "{capped}"
    );
    assert!(
        spilled
            .iter()
            .all(|row| row[3].starts_with('%') && row[4] == "line"),
        "{capped}"
    );

    assert_says(
        &report(&many_sums(260, "workgroup_size: 64, 1, 1"), &options),
        &["gfx900 allows 256"],
    );
    options.max_vgprs = Some(32);
    assert_says(
        &report(&many_sums(70, "workgroup_size: 1024, 1, 1"), &options),
        &["`--max-vgprs` allows 32"],
    );
}

#[test]
fn every_sum_is_live_at_the_peak_under_its_own_name_and_line() {
    let clean = many_sums(20, "workgroup_size: 64, 1, 1");
    for text in [
        clean.clone(),
        format!("a log\n\n{clean}").replace('\n', "\r\n"),
    ] {
        let report = report(&text, &options(Target::Gfx1100, 32));
        assert_live_values_add_up(&report);
        let mut sums = Vec::new();
        for row in rows(&report, "Highest VGPR")
            .iter()
            .filter(|row| row[1].len() >= 4 && row[1].starts_with('%'))
        {
            let line = text
                .lines()
                .nth(row[3].parse::<usize>().unwrap() - 1)
                .unwrap();
            assert!(
                line.contains(&format!("{} = {}", row[1], row[4])),
                "{row:?} is not `{line}`"
            );
            sums.push(row[1][row[1].len() - 3..].parse::<u32>().unwrap());
        }
        sums.sort_unstable();
        assert_eq!(sums, (100..120).collect::<Vec<_>>(), "{report}");
    }
}

#[test]
fn a_long_table_is_cut_and_summed_up() {
    let text = explain(
        &many_sums(20, "workgroup_size: 64, 1, 1"),
        &Options::default(),
    )
    .report("shader", 3);
    assert_eq!(rows(&text, "Highest VGPR").len(), 3);
    assert_says(
        &text,
        &["more, which `--all` lists", "The most registers by op:"],
    );
}

/// A 32-bit multiply runs at a quarter of the rate: 16 cycles for a wave of gfx900.
#[test]
fn a_loop_costs_its_multiplies() {
    let text = report(
        &many_sums(10, "workgroup_size: 64, 1, 1"),
        &options(Target::Gfx900, 64),
    );
    let [row] = &rows(&text, "Loops")[..] else {
        panic!("{text}")
    };
    let [.., depth, exit, _, valu, _, vmem, _, _, spills, alone, busy] = row[..] else {
        panic!("{text}")
    };
    assert_eq!(
        [depth, exit, valu, vmem, spills, busy],
        ["1", "uniform", "10", "0", "0", "160"]
    );
    assert!(alone.parse::<u32>().unwrap() > 160);
    assert_says(&text, &["The cycles are a model"]);
    assert!(rows(&report(COLLATZ, &Options::default()), "Loops")[0].contains(&"divergent"));
}

#[test]
fn divergence_is_traced_through_data_and_through_control() {
    let explanation = explain(COLLATZ, &Options::default());
    let loaded = explanation.why("%7").unwrap();
    assert_says(
        &loaded,
        &[
            "`%7` is divergent",
            "%7 line 14",
            "%6 line 13",
            "argument local_x it differs between lanes",
        ],
    );
    // The count of steps is computed from constants alone, but lanes leave its loop on different
    // trips.
    let steps = explanation.why("%9").unwrap();
    assert_says(
        &steps,
        &[
            "it joins lanes that parted in loop lanes leave it apart, under line 19 if it branches on %10",
        ],
    );
    assert_says(&explanation.why("%17").unwrap(), &["`%17` is uniform"]);
    assert_says(&explanation.why("%26").unwrap(), &["`%26` is uniform"]);
    assert_says(&explanation.why("14").unwrap(), &["Line 14 is divergent"]);
    assert_says(
        &explanation.why("%18").unwrap(),
        &["is uniform", "the shader as it was read"],
    );
    assert_says(
        &explanation.why("%99").unwrap_err().message,
        &["no value is known as `%99`"],
    );
}

#[test]
fn the_wave_runs_both_arms_and_a_lane_only_one() {
    let text = many_sums(0, "workgroup_size: 64, 1, 1").replace(
        "block b5:\n",
        "block b5:\n1 %8 = ult %2, %5\nif %8 {\nblock b6:\n@store_ssbo (%2, %3, %0) (wrmask=x, align_mul=4, align_offset=0)
} else {\nblock b7:\n32 %9 = @ssbo_atomic (%3, %0, %2) (atomic_op=xchg)\n}\nblock b8:\n",
    );
    let dot = shc_explain::graphviz(Input::NirText(&text), &Options::default()).unwrap();
    let forks = |graph: &str| {
        let edges = dot
            .lines()
            .filter_map(|line| line.trim().split_once(" -> "))
            .filter(|edge| edge.0.starts_with(graph));
        edges
            .collect::<Vec<_>>()
            .windows(2)
            .filter(|pair| pair[0].0 == pair[1].0)
            .count()
    };
    // The loop's test and the if; the wave also decides whether to skip the else arm.
    assert_eq!([forks("logical"), forks("linear")], [2, 3], "{dot}");
    assert_eq!(dot.matches("style=dashed").count(), 2, "{dot}");
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_draws_the_graphs() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        shc_explain::graphviz(Input::NirText(COLLATZ), &Options::default()).unwrap(),
    )
    .unwrap();
    let drawn = std::process::Command::new("dot")
        .arg("-Tsvg")
        .arg(file.path())
        .output()
        .unwrap();
    assert!(
        drawn.status.success() && drawn.stderr.is_empty(),
        "{drawn:?}"
    );
    assert_eq!(
        String::from_utf8_lossy(&drawn.stdout)
            .matches("class=\"cluster\"")
            .count(),
        2
    );
}
