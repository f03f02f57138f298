//! The reports of `--stats`, `--json` and `--time-passes`.

use serde_json::{Value, json};
use shc::Binary;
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

pub fn text(path: &str, number: usize, binary: &Binary) -> String {
    let mut text = format!("{path}, shader {number}, for {}\n", binary.config);
    let mut line =
        |name: &str, value: String| text += &format!("  {:16}{value}\n", format!("{name}:"));
    for (name, figure, unit) in figures(binary) {
        line(name, format!("{figure}{unit}"));
    }
    line(
        "workgroup_size",
        binary
            .workgroup_size
            .map(|size| size.to_string())
            .join(", "),
    );
    line(
        "rsrc",
        binary.rsrc.map(|word| format!("{word:#010x}")).join(" "),
    );
    line("tmpring_size", format!("{:#010x}", binary.tmpring_size));
    line("initiator", format!("{:#010x}", binary.dispatch_initiator));
    line("args", args(binary).join(" "));
    for binding in &binary.bindings {
        line(
            "binding",
            format!(
                "set {}, binding {}, count {}",
                binding.set, binding.binding, binding.count
            ),
        );
    }
    text
}

pub fn json(path: &str, number: usize, binary: &Binary) -> Value {
    let mut object = json!({
        "path": path,
        "shader": number,
        "target": binary.config.target.to_string(),
        "wave_size": binary.config.wave_size,
    });
    for (name, figure, _) in figures(binary) {
        object[name] = figure.into();
    }
    object["workgroup_size"] = json!(binary.workgroup_size);
    object["rsrc"] = json!(binary.rsrc);
    object["tmpring_size"] = binary.tmpring_size.into();
    object["initiator"] = binary.dispatch_initiator.into();
    object["assumptions"] = binary.assumptions.iter().map(ToString::to_string).collect();
    object["args"] = json!(args(binary));
    let binding = |entry: &shc::Binding| json!({ "set": entry.set, "binding": entry.binding, "count": entry.count });
    object["bindings"] = binary.bindings.iter().map(binding).collect();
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
