//! Reads the two languages that are written in hexadecimal: `MACHINE-CODE` and `SPIRV-HEX`.

use crate::parse::words::{Parsed, Word, Words};
use shc_abi::{Arg, RegisterWrite, Requirements, ShaderStage, Supplied};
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
        let field = next_field(&mut words, &mut kernel.config)?;
        match field.text {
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
    let code = read_code(words, kernel.config)?;
    kernel.sgprs = sgprs_named(&code, kernel.config);
    Ok((
        kernel,
        code.into_iter().flat_map(u32::to_le_bytes).collect(),
    ))
}

/// The name of the header's next line, after any that give the configuration.
fn next_field<'a>(words: &mut Words<'a>, config: &mut Config) -> Parsed<Word<'a>> {
    loop {
        let field = words
            .any_word()
            .ok_or_else(|| Diagnostic::at(0, "the shader has no `code:` line"))?;
        match field.text {
            "target:" => {
                let name = words.need("a target")?;
                config.target = name
                    .text
                    .parse::<Target>()
                    .map_err(|error| error.within(name.at))?;
            }
            "wave_size:" => config.wave_size = words.count("a wave size", 64)?,
            _ => return Ok(field),
        }
        words.end_line()?;
    }
}

fn read_code(mut words: Words, config: Config) -> Parsed<Vec<u32>> {
    Config::new(config.target, config.wave_size).map_err(|error| error.within(0))?;
    let all = std::iter::from_fn(|| words.any_word());
    all.map(|word| hexadecimal(word, "a hexadecimal word"))
        .collect()
}

/// A hardware stage of a draw, as another compiler's driver would start it.
pub struct MachineStage {
    pub config: Config,
    pub registers: Vec<RegisterWrite>,
    pub code: Vec<u8>,
}

/// Reads the register writes and the code of a graphics stage.
pub fn read_stage(text: &str, stage: ShaderStage, mut config: Config) -> Parsed<MachineStage> {
    let mut words = Words::new(text, 0);
    let mut registers = Vec::new();
    loop {
        let field = next_field(&mut words, &mut config)?;
        match field.text {
            "registers:" => {
                while let Some(word) = words.word() {
                    registers.push(register_write(word, stage)?);
                }
            }
            "code:" => break,
            _ => return Err(field.is_not("`target:`, `wave_size:`, `registers:` or `code:`")),
        }
    }
    let code = read_code(words, config)?.into_iter();
    Ok(MachineStage {
        config,
        registers,
        code: code.flat_map(u32::to_le_bytes).collect(),
    })
}

/// Reads `ADDRESS=BITS`, which `|` and the name of what the driver adds may follow.
fn register_write(word: Word, stage: ShaderStage) -> Parsed<RegisterWrite> {
    const FORM: &str = "a write such as `b028=2f0041` or `b020=0|code_low`";
    let (address, value) = word.text.split_once('=').ok_or_else(|| word.is_not(FORM))?;
    let (bits, name) = value.split_once('|').unwrap_or((value, ""));
    let supplied = match name {
        "" => Supplied::Nothing,
        "code_low" => Supplied::CodeLow,
        "code_high" => Supplied::CodeHigh,
        "scratch_waves" => Supplied::ScratchWaves,
        "scratch_low" => Supplied::ScratchLow,
        "scratch_high" => Supplied::ScratchHigh,
        _ => {
            let (kind, dword) = name.split_once('.').unwrap_or((name, "0"));
            Supplied::Argument {
                kind: kind.parse().map_err(|cause: String| word.error(cause))?,
                dword: dword.parse().map_err(|_| word.is_not(FORM))?,
            }
        }
    };
    let number = |text| hexadecimal(Word { text, ..word }, FORM);
    let name = word.text;
    Ok(RegisterWrite::new(
        name,
        number(address)?,
        number(bits)?,
        supplied,
        stage,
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
