//! The metadata note: a MessagePack document that tells a runtime what arguments each kernel takes.

use crate::Kernel;
use crate::signature::{Parameter, ParameterKind, Signature};
use crate::target_id::TargetId;
use rmpv::Value;
use shc_support::{Diagnostic, HashMap};

/// How deep the document may nest.
pub const MAX_DEPTH: usize = 32;
/// The most bytes of arguments.
pub const MAX_SEGMENT_BYTES: u32 = 1 << 20;

pub fn number(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn triple(value: &Value) -> Option<[u32; 3]> {
    let [x, y, z] = list(value) else { return None };
    Some([number(x)?, number(y)?, number(z)?])
}

pub fn decode(mut bytes: &[u8]) -> Result<Value, Diagnostic> {
    // The reader counts two steps for each level.
    let document = rmpv::decode::read_value_with_max_depth(&mut bytes, 2 * MAX_DEPTH + 4);
    document.map_err(|error| Diagnostic::new(format!("the metadata note is damaged: {error}")))
}

pub fn encode(document: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, document).expect("a vector takes any bytes");
    bytes
}

/// By the symbol of the kernel's descriptor.
pub fn signatures(document: &Value) -> Result<HashMap<&str, Signature>, Diagnostic> {
    let lacks = |what: &str| Diagnostic::new(format!("the metadata has {what}"));
    let parameter = |entry: &Value| {
        let [offset, bytes] = [".offset", ".size"]
            .map(|key| number(&entry[key]).filter(|&it| it <= MAX_SEGMENT_BYTES));
        let plain = Parameter::new(
            entry[".name"].as_str().unwrap_or(""),
            ParameterKind::named(entry[".value_kind"].as_str()?),
            offset?,
            bytes?,
        );
        Some(Parameter {
            alignment: number(&entry[".pointee_align"]).unwrap_or(plain.alignment),
            ..plain
        })
    };
    let kernels = document["amdhsa.kernels"]
        .as_array()
        .ok_or_else(|| lacks("no list of `amdhsa.kernels`"))?;
    let mut signatures = HashMap::default();
    for kernel in kernels {
        let symbol = kernel[".symbol"]
            .as_str()
            .ok_or_else(|| lacks("a kernel without a `.symbol`"))?;
        let parameters = list(&kernel[".args"])
            .iter()
            .map(parameter)
            .collect::<Option<_>>();
        let signature = Signature {
            parameters: parameters.ok_or_else(|| {
                lacks("an argument with no sound `.offset`, `.size` or `.value_kind`")
            })?,
            group_size: triple(&kernel[".reqd_workgroup_size"]).filter(|size| *size != [0; 3]),
            most_invocations: number(&kernel[".max_flat_workgroup_size"]),
        };
        signatures.insert(symbol, signature);
    }
    Ok(signatures)
}

/// The document of version 5 for these kernels.
pub fn describe(id: TargetId, kernels: &[Kernel]) -> Value {
    map(vec![
        (
            "amdhsa.kernels",
            kernels.iter().filter_map(describe_kernel).collect(),
        ),
        ("amdhsa.target", id.to_string().into()),
        ("amdhsa.version", [1, 2].into_iter().collect()),
    ])
}

fn describe_kernel(kernel: &Kernel) -> Option<Value> {
    let signature = kernel.signature.as_ref()?;
    let descriptor = &kernel.descriptor;
    let (vgprs, agprs) = descriptor.vector_registers();
    let mut entries = vec![
        (
            ".args",
            signature
                .parameters
                .iter()
                .map(describe_parameter)
                .collect(),
        ),
        (
            ".group_segment_fixed_size",
            descriptor.get("group_segment_fixed_size").into(),
        ),
        (".kernarg_segment_align", 16.into()),
        (
            ".kernarg_segment_size",
            descriptor.get("kernarg_size").into(),
        ),
        (
            ".max_flat_workgroup_size",
            signature.most_invocations.unwrap_or(1024).into(),
        ),
        (".name", kernel.name.as_str().into()),
        (
            ".private_segment_fixed_size",
            descriptor.get("private_segment_fixed_size").into(),
        ),
        (".sgpr_count", descriptor.sgprs().into()),
        (".symbol", format!("{}.kd", kernel.name).into()),
        (
            ".uses_dynamic_stack",
            (descriptor.get("uses_dynamic_stack") != 0).into(),
        ),
        (".vgpr_count", (vgprs + agprs).into()),
        (".wavefront_size", kernel.config().wave_size.into()),
    ];
    entries.extend(
        signature
            .group_size
            .map(|size| (".reqd_workgroup_size", size.into_iter().collect())),
    );
    entries.extend((kernel.config().info().agprs > 0).then(|| (".agpr_count", agprs.into())));
    Some(map(entries))
}

fn describe_parameter(parameter: &Parameter) -> Value {
    let Parameter {
        name,
        kind,
        offset,
        bytes,
        alignment,
    } = parameter.clone();
    let mut entries = vec![
        (".offset", offset.into()),
        (".size", bytes.into()),
        (".value_kind", kind.name().into()),
    ];
    match kind {
        ParameterKind::Buffer => entries.push((".address_space", "global".into())),
        ParameterKind::Lds => entries.extend([
            (".address_space", "local".into()),
            (".pointee_align", alignment.into()),
        ]),
        _ => {}
    }
    entries.extend((!name.is_empty()).then(|| (".name", name.into())));
    map(entries)
}

fn map(mut entries: Vec<(&str, Value)>) -> Value {
    entries.sort_by_key(|&(key, _)| key);
    Value::Map(
        entries
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .collect(),
    )
}

/// Adds the kernels of the second document to the first.
pub fn merge(mut first: Value, second: Value) -> Value {
    if let Value::Map(entries) = &mut first
        && let Some((_, Value::Array(kernels))) = entries
            .iter_mut()
            .find(|(key, _)| key.as_str() == Some("amdhsa.kernels"))
    {
        kernels.extend_from_slice(list(&second["amdhsa.kernels"]));
    }
    first
}
