//! LLVM's assembler as the witness of every opcode, field and spelling.

use crate::samples;
use shc_isa::*;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Seek, Write};
use std::process::{Command, Output};

pub fn llvm_mc(text: &str, config: Config, arguments: &[&str]) -> Output {
    let mut input = tempfile::tempfile().unwrap();
    input
        .write_all(text.as_bytes())
        .and_then(|()| input.rewind())
        .unwrap();
    let chip = [
        format!("-mcpu={}", config.target),
        format!("-mattr=+wavefrontsize{}", config.wave_size),
    ];
    let output = Command::new("llvm-mc-22")
        .arg("-triple=amdgcn-amd-amdhsa")
        .args(chip)
        .args(arguments)
        .stdin(input)
        .output();
    output.expect("llvm-mc-22 must be installed")
}

/// LLVM's own spelling of a line and its words, or its complaint.
type Answer = Result<(String, Vec<u32>), String>;

fn assemble_lines(lines: &[String], config: Config, features: &[&str]) -> Vec<Answer> {
    let output = llvm_mc(
        &(lines.join("\n") + "\n"),
        config,
        &[features, &["-show-encoding"]].concat(),
    );
    let (stdout, stderr) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(
        output.status.code().is_some(),
        "llvm-mc-22 crashed:\n{}",
        &stderr[stderr.len().saturating_sub(2000)..]
    );
    let complaint = |line: &str| {
        let (place, cause) = line.strip_prefix("<stdin>:")?.split_once(": error: ")?;
        Some((
            place.split(':').next()?.parse::<usize>().ok()? - 1,
            cause.to_owned(),
        ))
    };
    let mut complaints: BTreeMap<_, _> = stderr.lines().filter_map(complaint).collect();
    let mut accepted = stdout
        .lines()
        .filter_map(|line| line.split_once("; encoding: ["))
        .map(|(text, bytes)| {
            let byte = |hex: &str| u8::from_str_radix(&hex[2..4], 16).unwrap();
            (
                text.trim().to_owned(),
                words_of(&bytes.split(',').map(byte).collect::<Vec<_>>()),
            )
        });
    (0..lines.len())
        .map(|line| {
            complaints
                .remove(&line)
                .map_or_else(|| Ok(accepted.next().unwrap()), Err)
        })
        .collect()
}

/// The text section that LLVM makes of a whole listing.
pub fn llvm_code(text: &str, config: Config) -> Vec<u32> {
    let true16: &[&str] = if config.info().true16 {
        &["-mattr=+real-true16"]
    } else {
        &[]
    };
    let Output {
        stdout: elf,
        stderr,
        status,
    } = llvm_mc(text, config, &[true16, &["-filetype=obj"]].concat());
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    let field = |at: usize| u64::from_le_bytes(*elf[at..].first_chunk().unwrap()) as usize;
    let executable = |&header: &usize| field(header + 8) & 4 != 0;
    let header = (field(0x28)..).step_by(64).find(executable).unwrap();
    words_of(&elf[field(header + 24)..][..field(header + 32)])
}

pub fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}

/// Compares both ways: LLVM on our text, and our assembler on the text that LLVM prints for it.
fn compare(
    samples: &[(Item, Vec<u32>)],
    config: Config,
    features: &[&str],
    faults: &mut Vec<String>,
) {
    let lines: Vec<String> = samples
        .iter()
        .map(|(item, _)| item.display(config).to_string())
        .collect();
    let mut respelled = Vec::new();
    for (((item, words), line), answer) in samples
        .iter()
        .zip(&lines)
        .zip(assemble_lines(&lines, config, features))
    {
        // We know by name only the messages and hardware registers that compute code has a use for.
        let named = matches!(
            item.insts()[0].op.info().immediate,
            Immediate::Message | Immediate::Hwreg
        );
        match answer {
            Err(complaint) => faults.push(format!("{config}: {line} => {complaint}")),
            Ok((_, theirs)) if theirs != *words => faults.push(format!(
                "{config}: {line} => ours {words:08x?}, LLVM's {theirs:08x?}"
            )),
            Ok((spelling, _)) if spelling != *line && !named => respelled.push((spelling, words)),
            Ok(_) => {}
        }
    }
    let lines: Vec<String> = respelled.iter().map(|(line, _)| line.clone()).collect();
    for ((line, words), answer) in respelled
        .into_iter()
        .zip(assemble_lines(&lines, config, features))
    {
        match assemble(&line, config) {
            // LLVM's printer drops reserved bits, and prints some things that its parser refuses.
            _ if !answer.is_ok_and(|(_, theirs)| theirs == *words) => {}
            Ok(ours) if ours.words == *words => {}
            Ok(ours) => faults.push(format!(
                "{config}: {line} => ours {:08x?}, LLVM's {words:08x?}",
                ours.words
            )),
            Err(error) => faults.push(format!("{config}: {line} => refused: {error}")),
        }
    }
}

fn compare_all(
    mut samples: Vec<(Item, Vec<u32>)>,
    config: Config,
    faults: &mut Vec<String>,
) -> usize {
    let needs_true16 = |(item, _): &(Item, Vec<u32>)| {
        let inst = item.insts()[0];
        let has_halves = inst.mods.op_sel != 0 || matches!(inst.op, Op::v_mov_b16 | Op::v_swap_b16);
        config.target == Target::Gfx1200 && inst.op.info().format == Format::Vop && has_halves
    };
    samples.retain(|(item, _)| item.has_llvm_syntax(config));
    if config.info().true16 {
        compare(&samples, config, &["-mattr=+real-true16"], faults);
    }
    let compared = samples.len();
    samples.retain(|sample| !needs_true16(sample));
    compare(&samples, config, &[], faults);
    compared
}

/// `SHC_INSTANCES` sets how many instances of each row are tried.
#[test]
#[ignore = "needs llvm-mc-22"]
fn every_row_encodes_as_llvm_does() {
    let count = std::env::var("SHC_INSTANCES").map_or(12, |count| count.parse().unwrap());
    let (mut faults, mut total) = (Vec::new(), 0);
    for config in crate::targets::every_config() {
        let samples = samples::every_row(config, count);
        let spelled = samples
            .iter()
            .filter(|(item, _)| item.has_llvm_syntax(config));
        let ops: BTreeSet<Op> = spelled.map(|(item, _)| item.insts()[0].op).collect();
        assert!(
            Op::ALL
                .iter()
                .all(|op| ops.contains(op) || !op.exists_on(config.target)),
            "{config}"
        );
        total += compare_all(samples, config, &mut faults);
    }
    println!("{total} instructions compared");
    assert!(
        faults.is_empty(),
        "{} differ:\n{}",
        faults.len(),
        faults.join("\n")
    );
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn llvm_assembles_the_listing_of_damaged_code() {
    let mut faults = Vec::new();
    for config in Config::ALL {
        let code = crate::round_trip::damaged_code(config, 3);
        let exact = |at: usize| {
            let ((item, count), mut words) = (decode(&code[at..], config).ok()?, Vec::new());
            encode_item(&item, config, &mut words).ok()?;
            (words == code[at..at + count]).then_some((item, words))
        };
        assert!(
            compare_all(
                (0..code.len()).filter_map(exact).collect(),
                config,
                &mut faults
            ) > 1000
        );
    }
    assert!(
        faults.is_empty(),
        "{} differ:\n{}",
        faults.len(),
        faults.join("\n")
    );
}

/// What LLVM encodes and we refuse on purpose: mostly modifiers on operands that they mean nothing
/// for.
fn is_meaningless(inst: &Inst, cause: &str) -> bool {
    let info = inst.op.info();
    let is_whole =
        |operand: Option<&OperandInfo>| operand.is_some_and(|operand| !operand.is_half());
    let operands = [
        info.srcs.first(),
        info.srcs.get(1),
        info.srcs.get(2),
        info.defs.first(),
    ];
    let any = |mask: u8, test: &dyn Fn(Option<&OperandInfo>) -> bool| {
        (0..4).any(|bit| mask >> bit & 1 != 0 && test(operands[bit]))
    };
    let is_integer =
        |operand: Option<&OperandInfo>| operand.is_some_and(|operand| !operand.ty.is_float());
    match cause.rsplit(": ").next().unwrap() {
        "op_sel is not allowed there" => any(inst.mods.op_sel, &is_whole),
        "neg is not allowed there" => any(inst.mods.neg, &is_integer),
        "neg_hi is not allowed there" => any(inst.mods.neg_hi, &is_integer),
        "abs is not allowed there" => any(inst.mods.abs, &is_integer),
        "it takes no clamp" => is_integer(info.defs.first()),
        "it has no such cache control" => info.is(Flags::CACHE_CONTROL),
        "source 0 cannot be null" => info.format == Format::Smem,
        _ => inst.op == Op::v_pk_fmac_f16,
    }
}

/// The other tests try only what the table allows, so they cannot find a row that allows too
/// little.
#[test]
#[ignore = "needs llvm-mc-22"]
fn what_llvm_assembles_is_not_refused() {
    let mut faults = Vec::new();
    for config in Config::ALL {
        let code: Vec<u32> = (4..7)
            .flat_map(|seed| crate::round_trip::damaged_code(config, seed))
            .collect();
        let refused = |at: usize| {
            let (item, count) = decode(&code[at..], config).ok()?;
            let cause = encode_item(&item, config, &mut Vec::new()).err()?.message;
            if is_meaningless(&item.insts()[0], &cause) {
                return None;
            }
            Some((
                item.display(config).to_string(),
                (&code[at..at + count], cause),
            ))
        };
        let (lines, originals): (Vec<_>, Vec<_>) = (0..code.len()).filter_map(refused).unzip();
        assert!(lines.len() > 100);
        let features: &[&str] = if config.info().true16 {
            &["-mattr=+real-true16"]
        } else {
            &[]
        };
        for (answer, (words, cause)) in assemble_lines(&lines, config, features)
            .into_iter()
            .zip(originals)
        {
            faults.extend(
                answer
                    .is_ok_and(|(_, theirs)| theirs == words)
                    .then_some(cause),
            );
        }
    }
    assert!(
        faults.is_empty(),
        "{} are refused:\n{}",
        faults.len(),
        faults.join("\n")
    );
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn every_record_has_the_elf_flags_of_llvm() {
    for config in crate::targets::every_config() {
        let elf = llvm_mc("s_endpgm\n", config, &["-filetype=obj"]).stdout;
        let flags = words_of(&elf[0x30..0x34])[0];
        // A feature that the chip has and the code leaves open is 1, for "any".
        let chip = config.info();
        let any = |feature| u32::from(chip.has(feature));
        let ours =
            u32::from(chip.elf_machine) | any(Features::XNACK) << 8 | any(Features::SRAM_ECC) << 10;
        assert_eq!(ours, flags, "{config}");
    }
}
