//! The reports of `--stats`, `--json` and `--time-passes`.

use serde_json::{Value, json};
use shc::{Binary, Binding, DescriptorKind, RegisterWrite, ShaderStage, Supplied};
use std::time::Duration;

/// Each figure with its JSON key and its unit.
fn figures(binary: &Binary) -> [(&'static str, u32, &'static str); 11] {
    let used = &binary.statistics;
    [
        ("instructions", used.instructions, ""),
        ("code_size", used.code_size, " bytes"),
        ("sgprs", used.sgprs, ""),
        ("vgprs", used.vgprs, ""),
        ("agprs", used.agprs, ""),
        ("shared_vgprs", used.shared_vgprs, ""),
        ("spilled_sgprs", used.spilled_sgprs, ""),
        ("spilled_vgprs", used.spilled_vgprs, ""),
        ("lds", used.lds, " bytes a workgroup"),
        ("scratch", used.scratch, " bytes a lane"),
        ("waves", used.waves, " a SIMD"),
    ]
}

fn args(binary: &Binary) -> Vec<String> {
    binary.args.iter().map(ToString::to_string).collect()
}

/// The part of a register that only the driver knows, as the manual names it.
fn supplied(write: &RegisterWrite) -> Option<String> {
    let axis = |axis: u8| char::from(b'x' + axis);
    Some(match write.supplied {
        Supplied::Nothing => return None,
        Supplied::CodeLow => "code_address[39:8]".into(),
        Supplied::CodeHigh => "code_address[47:40]".into(),
        Supplied::ScratchWaves => "scratch_waves".into(),
        Supplied::ScratchLow => "scratch_address[39:8]".into(),
        Supplied::ScratchHigh => "scratch_address[47:40]".into(),
        Supplied::Argument { kind, dword } => {
            let low = 32 * u32::from(dword);
            format!("{kind}[{}:{low}]", low + 31)
        }
        Supplied::FirstGroup(number) => format!("first_group_{}", axis(number)),
        Supplied::EndGroup(number) => format!("end_group_{}", axis(number)),
        other => format!("{other:?}"),
    })
}

pub fn text(path: &str, number: usize, binary: &Binary) -> String {
    let mut text = format!("{path}, shader {number}, for {}\n", binary.config);
    let mut line =
        |name: &str, value: String| text += &format!("  {:16}{value}\n", format!("{name}:"));
    for (name, figure, unit) in figures(binary) {
        line(name, format!("{figure}{unit}"));
    }
    let is_compute = binary.stage() == ShaderStage::Compute;
    if is_compute {
        line(
            "workgroup_size",
            binary
                .workgroup_size
                .map(|size| size.to_string())
                .join(", "),
        );
    } else {
        line("interface", binary.interface.to_string());
    }
    line(
        "rsrc",
        binary.rsrc.map(|word| format!("{word:#010x}")).join(" "),
    );
    line("tmpring_size", format!("{:#010x}", binary.tmpring_size));
    if is_compute {
        line("initiator", format!("{:#010x}", binary.dispatch_initiator));
    }
    line("args", args(binary).join(" "));
    for entry @ Binding {
        set,
        binding,
        count,
    } in &binary.bindings
    {
        let kind = match binary.kind_of(entry) {
            DescriptorKind::Buffer => String::new(),
            kind => format!(", {kind}"),
        };
        line(
            "binding",
            format!("set {set}, binding {binding}, count {count}{kind}"),
        );
    }
    for relocation in &binary.relocations {
        line(
            "relocation",
            format!("word {}, {}", relocation.word, relocation.symbol.name()),
        );
    }
    text
}

pub fn json(path: &str, number: usize, binary: &Binary, registers: &[RegisterWrite]) -> Value {
    let mut object = json!({
        "path": path,
        "shader": number,
        "stage": binary.stage().name(),
        "target": binary.config.target.to_string(),
        "wave_size": binary.config.wave_size,
    });
    for (name, figure, _) in figures(binary) {
        object[name] = figure.into();
    }
    object["workgroup_size"] = json!(binary.workgroup_size);
    if binary.stage() != ShaderStage::Compute {
        object["stages"] = binary.stages().map(ShaderStage::name).collect();
        object["interface"] = binary.interface.to_string().into();
    }
    object["rsrc"] = json!(binary.rsrc);
    object["tmpring_size"] = binary.tmpring_size.into();
    object["initiator"] = binary.dispatch_initiator.into();
    object["assumptions"] = binary.assumptions.iter().map(ToString::to_string).collect();
    object["args"] = json!(args(binary));
    let binding = |entry: &Binding| {
        let mut binding =
            json!({ "set": entry.set, "binding": entry.binding, "count": entry.count });
        match binary.kind_of(entry) {
            DescriptorKind::Buffer => {}
            kind => binding["kind"] = kind.name().into(),
        }
        binding
    };
    object["bindings"] = binary.bindings.iter().map(binding).collect();
    object["data_start"] = binary.data_start.into();
    let relocation = |it: &shc::Relocation| json!({ "word": it.word, "symbol": it.symbol.name() });
    object["relocations"] = binary.relocations.iter().map(relocation).collect();
    let register = |it: &RegisterWrite| json!({ "name": it.name, "address": it.address, "bits": it.bits, "supplied": supplied(it) });
    object["registers"] = registers.iter().map(register).collect();
    object
}

pub fn times(passes: &[(&str, Duration)]) -> String {
    let total: Duration = passes.iter().map(|&(_, time)| time).sum();
    let line = |(pass, time): (String, Duration)| {
        format!(
            "{pass:20}{:10.1} µs {:5.1}%",
            time.as_secs_f64() * 1e6,
            100.0 * time.div_duration_f64(total)
        )
    };
    // A group ends after its members. It is shown above them, with their sum.
    let is_outermost = |name| shc::PASSES.iter().any(|pass| pass.name == name);
    let mut rows = Vec::new();
    for step in passes.split_inclusive(|&(name, _)| is_outermost(name)) {
        let ((name, _), members) = step.split_last().expect("no part of a split is empty");
        rows.push((name.to_string(), step.iter().map(|&(_, time)| time).sum()));
        rows.extend(
            members
                .iter()
                .map(|&(name, time)| (format!("  {name}"), time)),
        );
    }
    rows.into_iter()
        .chain([("total".into(), total)])
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}
