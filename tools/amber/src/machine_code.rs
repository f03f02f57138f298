//! Reads the two languages that are written in hexadecimal: `MACHINE-CODE` and `SPIRV-HEX`.

use crate::parse::words::{Parsed, Word, Words};
use shc_abi::Arg;
use shc_abi::Requirements;
use shc_isa::{Config, Flags, Operand, Target};
use shc_support::Diagnostic;

const FIELDS: &str = "`target:`, `wave_size:`, `args:`, `workgroup_size:`, `shared_size:`, `scratch:`, `vgprs:`, \
                      `shared_vgprs:`, `float_mode:` or `code:`";

/// Reads the launch header and the code. `assumed` stands in for a missing `target:` or
/// `wave_size:`.
pub fn read_kernel(text: &str, assumed: Config) -> Parsed<(Requirements, Vec<u8>)> {
    let mut words = Words::new(text, 0);
    let mut kernel = Requirements::new(assumed);
    loop {
        let field = words
            .any_word()
            .ok_or_else(|| Diagnostic::at(0, "the shader has no `code:` line"))?;
        match field.text {
            "target:" => {
                let name = words.need("a target")?;
                kernel.config.target = name
                    .text
                    .parse::<Target>()
                    .map_err(|error| error.within(name.at))?;
            }
            "wave_size:" => kernel.config.wave_size = words.count("a wave size", 64)?,
            "args:" => {
                let line = words.remainder();
                let place = |(entry, cause)| {
                    Diagnostic::at(line.at + line.text.find(entry).unwrap_or(0), cause)
                };
                kernel.args = Arg::parse_list(line.text).map_err(place)?;
            }
            "workgroup_size:" => {
                let line = words.remainder();
                let sizes: Vec<_> = line
                    .text
                    .split(',')
                    .map(|size| size.trim().parse())
                    .collect();
                let [Ok(x), Ok(y), Ok(z)] = sizes[..] else {
                    return Err(line.is_not("three sizes such as `64, 1, 1`"));
                };
                kernel.workgroup_size = [x, y, z];
            }
            "shared_size:" => kernel.shared_bytes = words.count("a size", u32::MAX)?,
            "scratch:" => kernel.scratch_bytes = words.count("a size", u32::MAX)?,
            "vgprs:" => kernel.vgprs = words.count("a number of registers", u32::MAX)?,
            "shared_vgprs:" => {
                kernel.shared_vgprs = words.count("a number of registers", u32::MAX)?
            }
            "float_mode:" => kernel.float_mode = words.count("the float mode", 0xff)? as u8,
            "code:" => break,
            _ => return Err(field.is_not(FIELDS)),
        }
        words.end_line()?;
    }
    Config::new(kernel.config.target, kernel.config.wave_size).map_err(|error| error.within(0))?;
    let mut code = Vec::new();
    while let Some(word) = words.any_word() {
        code.push(hexadecimal(word, "a hexadecimal word")?);
    }
    kernel.sgprs = sgprs_named(&code, kernel.config);
    Ok((
        kernel,
        code.into_iter().flat_map(u32::to_le_bytes).collect(),
    ))
}

/// The header does not count SGPRs, and on gfx9 they bear on occupancy. Constant data can only
/// raise the count.
fn sgprs_named(mut code: &[u32], config: Config) -> u32 {
    let all = config.info().sgprs;
    let mut count = 0;
    while !code.is_empty() {
        let Ok((item, words)) = shc_isa::decode(code, config) else {
            code = &code[1..];
            continue;
        };
        for inst in item.insts() {
            if inst.op.is(Flags::RELATIVE) {
                return all;
            }
            for operand in inst.defs.iter().chain(&inst.srcs) {
                if let Operand::Reg { reg, dwords } = *operand
                    && reg.is_sgpr()
                {
                    count = count.max(reg.number() + u32::from(dwords));
                }
            }
        }
        code = &code[words..];
    }
    count.min(all)
}

/// Reads a module written as bytes, which is Amber's form, or as 32-bit words.
pub fn read_spirv_hex(text: &str) -> Parsed<Vec<u8>> {
    let mut words = Words::new(text, 0);
    let mut module = Vec::new();
    // The magic number comes first, and tells the two forms apart.
    let mut in_bytes = None;
    while let Some(word) = words.any_word() {
        let number = hexadecimal(word, "a hexadecimal number")?;
        match *in_bytes.get_or_insert(number <= 0xff) {
            true => module.push(
                u8::try_from(number).map_err(|_| word.is_not("a byte like those before it"))?,
            ),
            false => module.extend(number.to_le_bytes()),
        }
    }
    Ok(module)
}

fn hexadecimal(word: Word, what: &str) -> Parsed<u32> {
    let digits = word.text.trim_end_matches(',');
    let digits = digits
        .strip_prefix("0x")
        .or(digits.strip_prefix("0X"))
        .unwrap_or(digits);
    u32::from_str_radix(digits, 16).map_err(|_| word.is_not(what))
}
