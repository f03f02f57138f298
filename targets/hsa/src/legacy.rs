//! The directives of code object version 2, which become a descriptor and a signature of today's.

use crate::descriptor::{Descriptor, Setting};
use crate::metadata::{MAX_SEGMENT_BYTES, list, number, triple};
use crate::quoted;
use crate::signature::{Parameter, ParameterKind, Signature};
use rmpv::Value;
use shc_isa::Config;
use shc_support::{Diagnostic, HashMap};

#[rustfmt::skip]
const RENAMED: [(&str, &str); 11] = [
    ("workgroup_group_segment_byte_size", "group_segment_fixed_size"),
    ("workitem_private_segment_byte_size", "private_segment_fixed_size"),
    ("kernarg_segment_byte_size", "kernarg_size"),
    ("user_sgpr_count", "user_sgpr_count"),
    ("enable_vgpr_workitem_id", "system_vgpr_workitem_id"),
    ("enable_dx10_clamp", "dx10_clamp"),
    ("enable_ieee_mode", "ieee_mode"),
    ("enable_wgp_mode", "workgroup_processor_mode"),
    ("enable_mem_ordered", "memory_ordered"),
    ("enable_fwd_progress", "forward_progress"),
    ("is_dynamic_callstack", "uses_dynamic_stack"),
];

/// The beginnings of the fields that have no bearing on what a wave computes.
#[rustfmt::skip]
const IGNORED: [&str; 26] = [
    "amd_", "kernel_code_", "max_scratch_backing_memory_byte_size", "priority", "priv", "debug_", "enable_trap_handler",
    "enable_exception", "granulated_lds_size", "enable_ordered_append_gds", "is_ptr64", "is_debug_enabled",
    "is_xnack_enabled", "gds_segment_byte_size", "workgroup_fbarrier_count", "reserved_", "kernarg_segment_alignment",
    "group_segment_alignment", "private_segment_alignment", "call_convention", "runtime_loader_kernel_symbol",
    "wavefront_size", "wavefront_sgpr_count", "workitem_vgpr_count", "enable_wavefront_size32", "private_element_size",
];

/// Other spellings, after `compute_pgm_rsrc1_` or `compute_pgm_rsrc2_`.
#[rustfmt::skip]
const ALIASES: [(&str, &str); 12] = [
    ("vgprs", "granulated_workitem_vgpr_count"), ("sgprs", "granulated_wavefront_sgpr_count"),
    ("float_mode", "float_mode"), ("dx10_clamp", "enable_dx10_clamp"), ("ieee_mode", "enable_ieee_mode"),
    ("scratch_en", "enable_sgpr_private_segment_wave_byte_offset"), ("user_sgpr", "user_sgpr_count"),
    ("tgid_x_en", "enable_sgpr_workgroup_id_x"), ("tgid_y_en", "enable_sgpr_workgroup_id_y"),
    ("tgid_z_en", "enable_sgpr_workgroup_id_z"), ("tg_size_en", "enable_sgpr_workgroup_info"),
    ("tidig_comp_cnt", "enable_vgpr_workitem_id"),
];

/// From the fields of an `.amd_kernel_code_t`, each of which is 0 unless it is given.
pub fn descriptor(config: Config, fields: &[Setting]) -> Result<Descriptor, Diagnostic> {
    let chip = config.info();
    let vgpr_granule = chip.descriptor_vgpr_granule * 64 / config.wave_size;
    let zeros = [
        "system_sgpr_workgroup_id_x",
        "float_denorm_mode_16_64",
        "dx10_clamp",
        "ieee_mode",
    ];
    let zeros = zeros.into_iter().chain([
        "next_free_vgpr",
        "next_free_sgpr",
        "reserve_vcc",
        "reserve_flat_scratch",
    ]);
    let mut settings: Vec<_> = zeros.map(|name| Setting::new(name, 0)).collect();
    for field in fields {
        let register_field = ["compute_pgm_rsrc1_", "compute_pgm_rsrc2_"]
            .iter()
            .find_map(|it| field.name.strip_prefix(it));
        let alias = ALIASES.iter().find(|alias| Some(alias.0) == register_field);
        let name = alias.map_or(field.name.as_str(), |alias| alias.1);
        let mut add = |name: &str, value: i64| {
            settings.push(Setting {
                name: name.into(),
                value,
                at: field.at,
            })
        };
        match name {
            "granulated_workitem_vgpr_count" => add(
                "next_free_vgpr",
                ((field.at_most(63)? + 1) * vgpr_granule).into(),
            ),
            "granulated_wavefront_sgpr_count" => {
                add("next_free_sgpr", ((field.at_most(15)? + 1) * 8).into())
            }
            "float_mode" => {
                let modes = [
                    "round_mode_32",
                    "round_mode_16_64",
                    "denorm_mode_32",
                    "denorm_mode_16_64",
                ];
                for (mode, first_bit) in modes.into_iter().zip([0, 2, 4, 6]) {
                    add(
                        &format!("float_{mode}"),
                        (field.at_most(255)? >> first_bit & 3).into(),
                    );
                }
            }
            "enable_sgpr_private_segment_wave_byte_offset" => {
                add(Descriptor::scratch_switch(config.target), field.value)
            }
            _ if let Some(renamed) = RENAMED.iter().find(|renamed| renamed.0 == name) => {
                // Listings give the fields of later chips too, as zeros.
                if field.value != 0 || chip.wave32 {
                    add(renamed.1, field.value);
                }
            }
            _ if name.starts_with("enable_sgpr_grid_") => drop(field.at_most(0)?),
            _ if let Some(register) = name.strip_prefix("enable_sgpr_") => {
                add(
                    &format!(
                        "{}_sgpr_{register}",
                        if register.starts_with("workgroup") {
                            "system"
                        } else {
                            "user"
                        }
                    ),
                    field.value,
                );
            }
            _ if IGNORED.iter().any(|start| name.starts_with(start)) => {}
            _ => return Err(field.error("is not a field of `.amd_kernel_code_t` that shc knows")),
        }
    }
    Descriptor::from_settings(config, false, &settings)
}

/// By the kernel's name.
pub fn signatures(document: &Value) -> Result<HashMap<&str, Signature>, Diagnostic> {
    let mut signatures = HashMap::default();
    for kernel in list(&document["Kernels"]) {
        let name = kernel["Name"].as_str().unwrap_or("");
        let mut end = 0u32;
        let mut parameter = |entry: &Value| {
            let offset = end.checked_next_multiple_of(number(&entry["Align"])?)?;
            end = offset
                .checked_add(number(&entry["Size"])?)
                .filter(|&end| end <= MAX_SEGMENT_BYTES)?;
            let kind = snake_case(entry["ValueKind"].as_str()?).replace("multi_grid", "multigrid");
            let plain = Parameter::new(
                entry["Name"].as_str().unwrap_or(""),
                ParameterKind::named(&kind),
                offset,
                end - offset,
            );
            Some(Parameter {
                alignment: number(&entry["PointeeAlign"]).unwrap_or(plain.alignment),
                ..plain
            })
        };
        let parameters = list(&kernel["Args"])
            .iter()
            .map(&mut parameter)
            .collect::<Option<_>>()
            .ok_or_else(|| {
                Diagnostic::new(format!(
                    "an argument of {} has no sound `Size`, `Align` or `ValueKind`",
                    quoted(name)
                ))
            })?;
        let group_size = triple(&kernel["Attrs"]["ReqdWorkGroupSize"]);
        let most_invocations = number(&kernel["CodeProps"]["MaxFlatWorkGroupSize"]);
        signatures.insert(
            name,
            Signature {
                parameters,
                group_size,
                most_invocations,
            },
        );
    }
    Ok(signatures)
}

fn snake_case(name: &str) -> String {
    let pieces = name.chars().flat_map(|it| {
        it.is_ascii_uppercase()
            .then_some('_')
            .into_iter()
            .chain([it])
    });
    pieces
        .collect::<String>()
        .trim_start_matches('_')
        .to_ascii_lowercase()
}
