//! The registers that we give a driver, against those that RADV writes for the same NIR.

use super::Captured;
use shc::{Compiler, Input, Options, RegisterWrite, ShaderStage, StageInput, Supplied};
use shc_abi::ArgKind;
use shc_isa::Config;
use std::collections::BTreeMap;

/// The bits that may differ, by the start of a register's name.
const OUR_CHOICE: [(&str, u32); 17] = {
    const REGISTER_COUNTS: u32 = 0x3ff;
    const WGP_MODE: u32 = 1 << 27;
    // Of a task shader. The initiator's bits order its waves among the driver's other work.
    const WGP_AND_ORDER: u32 = 3 << 29;
    const IDS_AND_LDS_SIZE: u32 = 3 << 11 | 0x1ff << 15;
    const OF_THE_QUEUE: u32 = 1 << 6 | 1 << 13 | 1 << 17;
    const LDS_SIZE: u32 = 0xff << 19;
    // RADV's NIR lists every input VGPR, so we have the hardware fill more than is read.
    const VS_INPUTS: u32 = 3 << 24;
    const GS_INPUTS: u32 = 3 << 29;
    const ES_INPUTS: u32 = 3 << 16;
    // RADV sets it where it does not program the hardware that writes two quads at once.
    const DUAL_QUAD_DISABLE: u32 = 1 << 15;
    // On gfx1100 a driver sets these while it blends with one sample.
    const OVERRIDE_INTRINSIC_RATE: u32 = 0xf << 25;
    // Under NGG, no wave of that stage runs.
    const VS_W32_EN: u32 = 1 << 23;
    const HS_WGP_MODE: u32 = 1 << 26;
    const LS_INPUTS: u32 = 3 << 28;
    const HS_LDS_SIZE: u32 = 0x7ff << 16;
    // For the same reason we take every shader to read the ids of patches.
    const BREAK_AT_END_OF_INSTANCE: u32 = 1 << 18 | 1 << 20;
    [
        (
            "SPI_SHADER_PGM_RSRC1_HS",
            REGISTER_COUNTS | HS_WGP_MODE | LS_INPUTS,
        ),
        ("SPI_SHADER_PGM_RSRC2_HS", HS_LDS_SIZE),
        // We leave room for every vertex that may be emitted, and RADV for one of each invocation.
        ("VGT_GS_MAX_PRIMS_PER_SUBGROUP", !0),
        ("GE_CNTL", BREAK_AT_END_OF_INSTANCE),
        ("SPI_SHADER_PGM_RSRC1_PS", REGISTER_COUNTS),
        ("SPI_SHADER_PGM_RSRC1_VS", REGISTER_COUNTS | VS_INPUTS),
        (
            "SPI_SHADER_PGM_RSRC1_GS",
            REGISTER_COUNTS | WGP_MODE | GS_INPUTS,
        ),
        ("SPI_SHADER_PGM_RSRC2_GS", LDS_SIZE | ES_INPUTS),
        (
            "DB_SHADER_CONTROL",
            DUAL_QUAD_DISABLE | OVERRIDE_INTRINSIC_RATE,
        ),
        ("VGT_SHADER_STAGES_EN", VS_W32_EN),
        // The size of a wave's scratch memory.
        ("SPI_TMPRING_SIZE", !0xfff),
        ("COMPUTE_TMPRING_SIZE", !0xfff),
        ("COMPUTE_PGM_RSRC1", REGISTER_COUNTS | WGP_AND_ORDER),
        ("COMPUTE_PGM_RSRC2", IDS_AND_LDS_SIZE),
        ("COMPUTE_DISPATCH_INITIATOR", OF_THE_QUEUE),
        ("COMPUTE_PGM_RSRC3", !0),
        ("COMPUTE_RESOURCE_LIMITS", !0),
    ]
};

/// The bits that a write has, and the name of what the driver adds, as a script spells it.
type Value = (u32, String);

fn writes_of_radv(script: &Captured, draw: usize) -> BTreeMap<u32, Value> {
    let number = |digits| u32::from_str_radix(digits, 16).unwrap();
    let shaders: Vec<_> = script.shaders(draw, "code").collect();
    let lines = shaders.iter().flat_map(|(_, text)| text.lines());
    let lists = lines.filter_map(|line| line.strip_prefix("registers: "));
    let writes = lists.flat_map(str::split_whitespace).map(|write| {
        let (address, value) = write.split_once('=').unwrap();
        let (bits, supplied) = value.split_once('|').unwrap_or((value, ""));
        (number(address), (number(bits), supplied.into()))
    });
    writes.collect()
}

fn our_writes(
    script: &Captured,
    draw: usize,
    config: Config,
) -> Result<Vec<RegisterWrite>, String> {
    let mut options = Options::new(config);
    options.state = script.draws[draw].1.clone();
    let parse = |(_, text): (_, String)| shc_nir::parse(&text).unwrap().remove(0);
    let shaders: Vec<_> = script.shaders(draw, "nir").map(parse).collect();
    let input = |shader| StageInput {
        input: Input::Nir(shader),
        options: &options,
    };
    let inputs: Vec<_> = shaders.iter().map(input).collect();
    let pipeline = Compiler::default().compile_pipeline(&inputs);
    Ok(pipeline.map_err(|error| error.to_string())?.registers())
}

fn spelling_of(supplied: Supplied) -> String {
    match supplied {
        Supplied::CodeLow => "code_low".into(),
        Supplied::CodeHigh => "code_high".into(),
        Supplied::ScratchWaves => "scratch_waves".into(),
        Supplied::ScratchLow => "scratch_low".into(),
        Supplied::ScratchHigh => "scratch_high".into(),
        Supplied::Argument { kind, dword: 0 } => kind.to_string(),
        Supplied::Argument { kind, dword } => format!("{kind}.{dword}"),
        _ => String::new(),
    }
}

fn difference(ours: &RegisterWrite, theirs: Option<&Value>) -> Option<String> {
    let supplied = spelling_of(ours.supplied);
    let choice = OUR_CHOICE.iter().find(|it| ours.name.starts_with(it.0));
    let compared = !choice.map_or(0, |it| it.1);
    let is_radvs_own = matches!(
        ours.supplied,
        Supplied::Argument {
            kind: ArgKind::Own(_),
            ..
        }
    );
    let agrees = match theirs {
        _ if asks_for_patch_ids(ours) => true,
        _ if is_radvs_own => true,
        Some((bits, name)) => (bits ^ ours.bits) & compared == 0 && *name == supplied,
        // RADV has cleared every register, and passes on its rings only if a shader needs them.
        None => ours.bits & compared == 0 && (supplied.is_empty() || supplied.starts_with("rings")),
    };
    let RegisterWrite { name, bits, .. } = ours;
    (!agrees).then(|| format!("{name} is {bits:#x} {supplied}, but RADV's is {theirs:x?}"))
}

/// RADV's NIR lists the id of the patch, so for a legacy evaluation shader we always ask for it.
fn asks_for_patch_ids(write: &RegisterWrite) -> bool {
    let is_of_ids = ["VGT_GS_MODE", "VGT_PRIMITIVEID_EN"].contains(&&*write.name);
    is_of_ids && write.bits == 1 && write.stage == ShaderStage::TessellationEvaluation
}

pub fn differences(script: &Captured, config: Config) -> Vec<String> {
    let of_draw = |draw| {
        let theirs = writes_of_radv(script, draw);
        let differences = match our_writes(script, draw, config) {
            Ok(ours) => (ours
                .iter()
                .filter_map(|it| difference(it, theirs.get(&it.address))))
            .collect(),
            Err(refusal) => vec![refusal],
        };
        let placed = move |it| format!("{} on {config}, draw {draw}: {it}", script.name);
        differences.into_iter().map(placed)
    };
    (0..script.draws.len()).flat_map(of_draw).collect()
}
