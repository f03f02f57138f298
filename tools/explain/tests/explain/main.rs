//! Explanations of shaders whose answers are plain from their text.

mod graphics;
mod images;
mod module;
mod page;
mod report;

use shc::{Config, Input, Options, Target};
use shc_explain::Explanation;

const COLLATZ: &str = include_str!("../../../../corpora/compute.nir");

fn options(target: Target, wave_size: u32) -> Options {
    Options::new(Config::new(target, wave_size).unwrap())
}

fn explain(text: &str, options: &Options) -> Explanation {
    Explanation::new(Input::NirText(text), text, options).unwrap()
}

/// A shader whose loop carries `sums` sums, which are `%100` and on.
fn many_sums(sums: u32, header: &str) -> String {
    let each = |line: &dyn Fn(u32) -> String| {
        (100..100 + sums)
            .map(|sum| line(sum) + "\n")
            .collect::<String>()
    };
    format!(
        "shader: MESA_SHADER_COMPUTE
{header}
impl main {{
block b0:
32 %0 = load_const (0x00000000)
32 %1 = load_const (0x00000001)
32 %2 = @load_local_invocation_index
32 %3 = @vulkan_resource_index (%0) (desc_set=0, binding=0, desc_type=SSBO)
32x3 %4 = @load_workgroup_id
{}loop {{
block b1:
32 %5 = phi b0: %0, b4: %7
{}1 %6 = uge %5, %4.x
if %6 {{
block b2:
break
}} else {{
block b3:
}}
block b4:
32 %7 = iadd %5, %1
{}}}
block b5:
{}}}
",
        each(&|sum| format!(
            "32 %1{sum} = load_const ({:#010x})\n32 %2{sum} = ixor %2, %1{sum}",
            64 * sum
        )),
        each(&|sum| format!("32 %{sum} = phi b0: %2{sum}, b4: %3{sum}")),
        each(&|sum| format!("32 %3{sum} = imul %{sum}, %{sum}")),
        each(&|sum| format!(
            "@store_ssbo (%{sum}, %3, %1{sum}) (wrmask=x, align_mul=4, align_offset=0)"
        )),
    )
}

/// With each run of white space as one space.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(
            squeezed(text).contains(phrase),
            "`{phrase}` is not in:\n{text}"
        );
    }
}

/// The words of each row of the first table after `title`.
fn rows<'a>(report: &'a str, title: &str) -> Vec<Vec<&'a str>> {
    let section = report
        .split("\n\n")
        .find(|section| section.starts_with(title))
        .unwrap_or_default();
    let is_row = |words: &Vec<&str>| {
        words[0].starts_with(|c: char| c.is_ascii_digit()) || words[0].starts_with("BB")
    };
    section
        .lines()
        .map(|line| line.split_whitespace().collect())
        .filter(is_row)
        .collect()
}

/// The list of live values is made by a walk of its own, and must come to the compiler's figure.
#[track_caller]
fn assert_live_values_add_up(report: &str) {
    for title in ["Highest VGPR pressure: ", "Highest SGPR pressure: "] {
        let stated = report
            .split_once(title)
            .map_or("0", |(_, rest)| rest.split(',').next().unwrap());
        let listed: u32 = rows(report, title)
            .iter()
            .map(|row| row[0].parse::<u32>().unwrap())
            .sum();
        assert_eq!(listed.to_string(), stated, "{report}");
    }
}
