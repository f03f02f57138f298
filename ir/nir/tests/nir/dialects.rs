//! One shader, which gives each lane the factorial of its index, in each dialect and as people save
//! and paste it.

use crate::support::*;
use pretty_assertions::assert_eq;
use shc_nir::*;

const DIALECTS: [&str; 3] = [
    include_str!("dialects/2019.nir"),
    include_str!("dialects/22.3.nir"),
    include_str!("dialects/25.0.nir"),
];

/// The parts of the format that the factorial shader leaves out.
const EXTRAS: &str = "\
shader: MESA_SHADER_COMPUTE
target: gfx1100
wave_size: 32
args: scratch=s[0:1] set0=s2 push4=s3 local_packed=v0
constant_data: 00000007 0000002a
name: extras
workgroup_size: 2, 1, 1
shared_size: 16
float_controls_execution_mode: 0x00000400
bindings: 0:0 1:3[2]
decl_function main () (entrypoint)
impl main {
    block b0:
    32 %0 = @load_vector_arg_amd (base=3, arg_upper_bound_u32_amd=1)
    32x2 %1 = load_const (0x00000004, 0x00000000) = (0.000000, 0.000000)
    32 %2 = imul.nuw %0, %1.x
    32 %3 = @load_constant (%2) (base=0, range=8, align_mul=4, align_offset=0)
    32 %4 = @decl_reg (num_components=1, num_array_elems=2, bit_size=32)
    scope done {
        loop outer (dont_unroll) {
            call Twice %4, %3
            1 %5 = ieq %0, %1.y
            if %5 {
                break done
            }
            break outer
        }
        32 %6 = @masked_swizzle_amd (%3) (swizzle_mask=((id & 31) | 0) ^ 0, fetch_inactive=0)
        32 %7 = @reduce (%6) (reduction_op=iadd, cluster_size=2)
        @store_reg (%7, %4) (base=1, wrmask=x)
    }
    32 %8 = @load_reg (%4) (base=1)
    32 %9 = mov %1.y
    32 %10 = @vulkan_resource_index (%9) (desc_set=0, binding=0)
    @store_ssbo (%8, %10, %2) (wrmask=x, access=none, align_mul=4, align_offset=0)
}
impl Twice {
    32 %0 = @load_param (param_idx=0)
    32 %1 = @load_param (param_idx=1)
    32 %2 = iadd %1, %1
    @store_reg (%2, %0) (base=1)
    return
}
";

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    (1..)
        .zip(text.lines())
        .map(|(number, line)| change(number, line) + "\n")
        .collect()
}

fn printed(text: &str) -> Vec<String> {
    read_all(text).iter().map(Shader::to_string).collect()
}

/// Three shaders among prompts, another compiler's dumps and disassembly.
fn log() -> String {
    let between = "\nAfter RA:\nBB0\n/* logical preds: / linear preds: */\n\ts2: %5:s[0-1] = p_startpgm\n\n\
                   disasm:\nBB0:\n\ts_endpgm ; bf810000\n\n  Pass (OK)\n";
    format!(
        "$ RADV_DEBUG=shaders ./test\n3 cases\n{}{between}DONE!\n$ ",
        DIALECTS.join(between)
    )
}

#[test]
fn the_dialects_give_one_shader() {
    for text in DIALECTS {
        assert_eq!(run(&read(text), 64, 4).unwrap(), [1, 1, 2, 6]);
        assert_eq!(printed(text), printed(DIALECTS[2]));
    }
}

#[test]
fn launch_headers_calls_and_labels_are_read_and_printed() {
    let shader = read(EXTRAS);
    for shader in [read(&shader.to_string()), shader] {
        let info = &shader.info;
        assert_eq!(
            (info.target.as_deref(), info.wave_size),
            (Some("gfx1100"), Some(32))
        );
        assert_eq!(info.float_mode(32).denormals, Denormals::Preserve);
        assert_eq!(
            info.bindings
                .iter()
                .map(|entry| entry.count)
                .collect::<Vec<_>>(),
            [1, 2]
        );
        assert_eq!(run(&shader, 32, 2).unwrap(), [14, 42]);
    }
}

#[test]
fn a_log_gives_each_of_its_shaders() {
    assert_eq!(printed(&log()), DIALECTS.map(|text| read(text).to_string()));
}

#[test]
fn saving_and_pasting_change_nothing() {
    type Change = fn(&str) -> String;
    let changes: [(&str, Change); 14] = [
        ("CRLF", |text| text.replace('\n', "\r\n")),
        ("CR", |text| text.replace('\n', "\r")),
        ("a byte-order mark", |text| format!("\u{feff}{text}")),
        ("no last newline", |text| text.trim_end().into()),
        ("no indentation", |text| {
            each_line(text, |_, line| line.trim().into())
        }),
        ("blank lines", |text| text.replace('\n', " \t\n\n")),
        ("tabs", |text| text.replace(' ', "\t")),
        ("no-break spaces", |text| text.replace(' ', "\u{a0}")),
        ("capitals", |text| {
            text.to_uppercase().replace("EXTRAS", "extras")
        }),
        ("cat -n", |text| {
            each_line(text, |number, line| format!("{number:6}\t{line}"))
        }),
        ("grep -n", |text| {
            each_line(text, |number, line| format!("{number}:{line}"))
        }),
        ("timestamps", |text| {
            each_line(text, |_, line| format!("2026-03-01T09:15:02.5Z {line}"))
        }),
        ("colour", |text| {
            each_line(text, |_, line| {
                format!("\x1b[2m[ 7.125]\x1b[0;32m {line}\x1b[0m")
            })
        }),
        ("a paste site", |text| {
            each_line(text, |number, line| {
                format!("{number:3}. {}\u{a0}\r", line.trim())
            })
        }),
    ];
    for text in DIALECTS.into_iter().chain([EXTRAS, &log()]) {
        for (name, change) in changes {
            assert_eq!(printed(&change(text)), printed(text), "{name}");
        }
    }
}

#[test]
fn a_fault_in_a_pasted_log_has_its_line_and_column() {
    let broken = log().replace("%8 = imul", "%8 = imul_wide");
    let pasted = each_line(&broken, |number, line| {
        format!("{number:3}.\u{a0}{}\r", line.trim())
    });
    let line = broken
        .lines()
        .position(|line| line.contains("imul_wide"))
        .unwrap()
        + 1;
    let shown = parse(&pasted).unwrap_err().render("log.txt", &pasted);
    let source = format!("{line}.\u{a0}con 32     %8 = imul_wide %5, %7");
    assert_eq!(
        shown,
        format!(
            "log.txt:{line}:22: error: unsupported op `imul_wide`; did you mean `imul_high`?\n    {source}\n    {:>22}",
            "^"
        )
    );
}

#[test]
fn a_shader_that_is_cut_short_is_refused() {
    for text in DIALECTS {
        for end in 0..text.trim_end().len() {
            assert!(parse(&text[..end]).is_err(), "{}", &text[..end]);
        }
    }
}

/// Swaps, drops or repeats words and lines, or puts in what a reader may stumble over.
fn mutate(rng: &mut fastrand::Rng, text: &str) -> String {
    const NUMBERS: [&str; 11] = [
        "0",
        "1",
        "2",
        "3",
        "8",
        "16",
        "64",
        "255",
        "4294967295",
        "-1",
        "99999999999999999999",
    ];
    const OTHERS: [&str; 12] = [
        "{", "}", "(", ")", "\n", "é", "\0", "/*", "break", "return", "32x4", "\u{feff}",
    ];
    let by_lines = rng.u8(..4) == 0;
    let mut parts: Vec<_> = text
        .split_inclusive(|c: char| c == '\n' || !by_lines && !c.is_alphanumeric() && c != '_')
        .collect();
    let (at, other) = (rng.usize(..parts.len()), rng.usize(..parts.len()));
    let separator = parts[at].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let replaced = |word: &str| format!("{word}{separator}");
    let word = match parts[at].as_bytes()[0] {
        b'0'..=b'9' => replaced(NUMBERS[rng.usize(..NUMBERS.len())]),
        b'a'..=b'z' if rng.bool() => replaced(Op::ALL[rng.usize(..Op::ALL.len())].name()),
        _ => replaced(OTHERS[rng.usize(..OTHERS.len())]),
    };
    match rng.u8(..if by_lines { 3 } else { 8 }) {
        0 => parts.swap(at, other),
        1 => drop(parts.remove(at)),
        2 => parts.insert(at, parts[other]),
        _ => parts[at] = &word,
    }
    parts.concat()
}

#[test]
fn a_mutated_shader_is_refused_with_a_place_or_reads_back_and_runs() {
    let (mut accepted, mut refused) = (0, 0);
    // One parser for all, so that what a refused text leaves behind would show.
    let mut parser = Parser::default();
    for seed in 0..20_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut text = String::from(*DIALECTS.get(rng.usize(..6)).unwrap_or(&EXTRAS));
        for _ in 0..rng.u8(1..3) {
            text = mutate(&mut rng, &text);
        }
        match parser.parse(&text) {
            Ok(shaders) => {
                accepted += 1;
                let again = read(&shaders[0].to_string());
                // Equal unless one of them meets the step limit: reading drops moves that only
                // rename.
                if let (Ok(first), Ok(second)) = (run(&shaders[0], 32, 4), run(&again, 32, 4)) {
                    assert_eq!(first, second, "{text}");
                }
            }
            Err(fault) => {
                refused += 1;
                assert!(
                    fault.offset.is_some_and(|offset| offset <= text.len()),
                    "{fault}\n{text}"
                );
                assert!(fault.render("text", &text).contains(": error: "));
            }
        }
    }
    assert!(
        accepted > 2000 && refused > 2000,
        "{accepted} accepted, {refused} refused"
    );
}
