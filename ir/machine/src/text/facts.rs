//! The `key: value` lines: what a launch needs, and what earlier passes have decided.

use super::{Fault, Parsed, expected, number, words};
use crate::{File, PerBank, Program, Resources};
use shc_abi::{Arg, Binding, BindingKind, Interface, Stage};
use shc_support::hex_dwords;
use std::fmt::{self, Display, Formatter};

/// The counts, each with the most that it can be.
fn counts(resources: &mut Resources) -> [(&'static str, &mut u32, u32); 13] {
    let Resources {
        registers: PerBank([sgprs, vgprs, agprs]),
        spilled: PerBank([spilled_sgprs, spilled_vgprs, spilled_agprs]),
        ..
    } = resources;
    [
        ("shared_size", &mut resources.lds_bytes, 64 << 10),
        ("scratch", &mut resources.scratch_bytes, 1 << 20),
        ("sgprs", sgprs, 106),
        ("vgprs", vgprs, 256),
        ("agprs", agprs, 256),
        ("linear_vgprs", &mut resources.linear_vgprs, 256),
        ("helper_masks", &mut resources.helper_masks, 2),
        ("spill_agprs", &mut resources.spill_agprs, 256),
        ("cycle_agprs", &mut resources.cycle_agprs, 1),
        ("shared_vgprs", &mut resources.shared_vgprs, 120),
        ("spilled_sgprs", spilled_sgprs, 1 << 24),
        ("spilled_vgprs", spilled_vgprs, 1 << 24),
        ("spilled_agprs", spilled_agprs, 1 << 24),
    ]
}

fn line<T: Display>(
    f: &mut Formatter<'_>,
    key: &str,
    values: impl IntoIterator<Item = T>,
) -> fmt::Result {
    let values: String = values
        .into_iter()
        .map(|value| format!(" {value}"))
        .collect();
    if values.is_empty() {
        Ok(())
    } else {
        writeln!(f, "{key}:{values}")
    }
}

pub fn write(program: &Program, f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(
        f,
        "\ntarget: {}\nwave_size: {}",
        program.config.target, program.config.wave_size
    )?;
    writeln!(f, "after_pass: {}", program.phase)?;
    if program.interface.stage().is_none() {
        let sizes = program.stage.workgroup_size().map(|size| size.to_string());
        line(f, "workgroup_size", [sizes.join(", ")])?;
    }
    if program.interface != Interface::None {
        line(f, "interface", [&program.interface])?;
    }
    line(f, "args", &program.args)?;
    line(
        f,
        "bindings",
        program
            .bindings
            .iter()
            .map(|entry| format!("{}:{}[{}]", entry.set, entry.binding, entry.count)),
    )?;
    let kind = |it: &BindingKind| format!("{}:{}:{}", it.set, it.binding, it.kind);
    line(f, "kinds", program.kinds.iter().map(kind))?;
    line(
        f,
        "linkage",
        Some(program.linkage).filter(|linkage| !linkage.is_empty()),
    )?;
    line(f, "kernargs", &program.kernargs)?;
    writeln!(f, "float_mode: {:#04x}", program.float_mode)?;
    for (key, count, _) in counts(&mut program.resources.clone()) {
        line(f, key, Some(*count).filter(|&count| count > 0))?;
    }
    line(
        f,
        "spill_address",
        program.resources.spill_address.then_some(1),
    )?;
    line(f, "spill_exec", program.resources.spill_exec.then_some(1))?;
    line(f, "constant_data", hex_dwords(&program.constant_data))?;

    let defs = program
        .blocks
        .ids()
        .flat_map(|block| program.block_insts(block))
        .flat_map(|&inst| program.defs(inst));
    let masks: std::collections::BTreeSet<_> = defs
        .filter(|def| def.file() == Some(File::Mask))
        .filter_map(|def| def.temp())
        .collect();
    line(f, "lane_masks", masks)
}

/// Reads any line but `target:`, `wave_size:` and `lane_masks:`, which instructions depend on, and
/// `after_pass:`, which depends on them.
pub fn read<'a>(program: &mut Program, key: &'a str, value: &'a str) -> Parsed<'a, ()> {
    match key {
        "target" | "wave_size" | "lane_masks" | "after_pass" => {}
        "workgroup_size" => {
            let mut sizes = [1; 3];
            for (size, word) in sizes.iter_mut().zip(words(value)) {
                *size = number(word)?;
            }
            let stage = Stage::compute(sizes);
            if !(1..=1024).contains(&stage.invocations_in_group()) {
                return Err(expected("1 to 1024 invocations", value));
            }
            program.stage = program.interface.stage().unwrap_or(stage);
        }
        "interface" => {
            program.interface = value.parse().map_err(|cause| Fault(value, cause))?;
            program.stage = program.interface.stage().unwrap_or(program.stage);
        }
        "args" => {
            program.args = Arg::parse_list(value).map_err(|(entry, cause)| Fault(entry, cause))?
        }
        "bindings" => {
            for entry in words(value) {
                let mut numbers = entry.split([':', '[', ']']).map(number);
                let mut next = |default| numbers.next().unwrap_or(Ok(default));
                program.bindings.push(Binding {
                    set: next(0)?,
                    binding: next(0)?,
                    count: next(1)?,
                });
            }
        }
        "kinds" => {
            for entry in words(value) {
                let [set, binding, kind] = entry.split(':').collect::<Vec<_>>()[..] else {
                    return Err(expected("a kind such as `0:1:sampler`", entry));
                };
                program.kinds.push(BindingKind {
                    set: number(set)?,
                    binding: number(binding)?,
                    kind: kind.parse().map_err(|cause| Fault(kind, cause))?,
                });
            }
        }
        "linkage" => program.linkage = value.parse().map_err(|cause| Fault(value, cause))?,
        "kernargs" => program.kernargs = Some(value.parse().map_err(|cause| Fault(value, cause))?),
        "float_mode" => program.float_mode = number(value)?,
        "spill_address" => program.resources.spill_address = number::<u8>(value)? != 0,
        "spill_exec" => program.resources.spill_exec = number::<u8>(value)? != 0,
        "constant_data" => {
            for word in words(value) {
                let bits = u32::from_str_radix(word, 16)
                    .map_err(|_| expected("a hexadecimal word", word))?;
                program.constant_data.extend(bits.to_le_bytes());
            }
        }
        _ => {
            let known = counts(&mut program.resources)
                .into_iter()
                .find(|&(name, ..)| name == key);
            let (_, count, most) =
                known.ok_or_else(|| expected("an instruction, or a key such as `target:`", key))?;
            *count = Some(number(value)?)
                .filter(|&count| count <= most)
                .ok_or_else(|| expected(&format!("at most {most}"), value))?;
        }
    }
    Ok(())
}
