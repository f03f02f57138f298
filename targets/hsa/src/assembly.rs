//! Turns a listing and its directives into a code object.

use crate::descriptor::{Descriptor, Setting};
use crate::target_id::{Feature, TargetId};
use crate::write::Contents;
use crate::{ENTRY_ALIGNMENT, Kernel, legacy, metadata, quoted, yaml};
use shc_isa::{Assembly, Config, DirectiveBlock, Reg};
use shc_support::{Diagnostic, HashMap};

const DESCRIPTOR: &str = ".amdhsa_kernel";
const METADATA: &str = ".amdgpu_metadata";
const OLD_DESCRIPTOR: &str = ".amd_kernel_code_t";
const OLD_METADATA: &str = ".amd_amdgpu_hsa_metadata";

/// Whether the listing says how its code is to be started. One that does not is called bare.
pub fn declares_kernels(assembly: &Assembly) -> bool {
    descriptors(assembly).next().is_some()
}

/// Whether some kernel of the listing lets a workgroup span both compute units of a WGP, as a
/// descriptor does unless it says otherwise.
pub fn declares_wgp_mode(assembly: &Assembly) -> bool {
    let turns_it_off = |line: &shc_isa::Assignment| {
        [".amdhsa_workgroup_processor_mode", "enable_wgp_mode"].contains(&line.name.as_str())
            && line.value == Ok(0)
    };
    descriptors(assembly).any(|block| !block.assignments.iter().any(turns_it_off))
}

fn descriptors(assembly: &Assembly) -> impl Iterator<Item = &DirectiveBlock> {
    assembly
        .blocks
        .iter()
        .filter(|block| [DESCRIPTOR, OLD_DESCRIPTOR].contains(&block.directive))
}

/// The code object of what [`shc_isa::assemble_linked`] has made of `text`.
///
/// A bare listing becomes one kernel, `main`, that starts at its first instruction. It has the
/// registers that it names, the address of its arguments in `s[0:1]`, then the three workgroup ids,
/// and keeps denormals. Each of `settings`, an `.amdhsa_` directive's name without that prefix and
/// its value, changes this.
pub fn from_assembly(
    text: &str,
    assembly: &Assembly,
    config: Config,
    settings: &[(String, u32)],
) -> Result<Vec<u8>, Diagnostic> {
    let id = TargetId::new(config.target).with_features(&assembly.target_id);
    let listing = Listing {
        text,
        assembly,
        config,
        id,
        used: UsedRegisters::by(assembly, config),
    };
    let mut kernels = match (declares_kernels(assembly), settings) {
        (true, []) => listing.kernels()?,
        (true, _) => {
            return Err(Diagnostic::new(
                "the listing has its own kernel descriptor, so it takes no settings",
            ));
        }
        (false, _) => vec![listing.bare_kernel(settings)?],
    };
    let metadata = listing.metadata(&mut kernels)?;
    let version = assembly
        .code_object_version
        .filter(|version| (4..=6).contains(version))
        .unwrap_or(5) as u8;

    // A kernel ends with the last instruction before the next kernel.
    let end = |index: usize| {
        let limit = kernels
            .get(index + 1)
            .map_or(assembly.words.len(), |next| next.entry / 4);
        let last = assembly.lines[..assembly.lines.partition_point(|line| line.word < limit)]
            .last()?
            .word;
        Some(4 * (last + shc_isa::decode(&assembly.words[last..], config).ok()?.1))
    };
    let sizes = kernels
        .iter()
        .enumerate()
        .map(|(index, kernel)| end(index).unwrap_or(0).saturating_sub(kernel.entry));
    Ok(Contents {
        id,
        version,
        code: &assembly.words,
        sizes: sizes.collect(),
        kernels: &kernels,
        metadata,
    }
    .write())
}

/// One past the highest register of each file that an instruction names.
#[derive(Default)]
struct UsedRegisters {
    sgprs: u32,
    vgprs: u32,
    agprs: u32,
}

impl UsedRegisters {
    fn by(assembly: &Assembly, config: Config) -> Self {
        let mut used = Self::default();
        let mut note = |first: Reg, dwords: u8| {
            let count = match first {
                _ if first.is_agpr() => &mut used.agprs,
                _ if first.is_vgpr() => &mut used.vgprs,
                _ if first.is_sgpr() => &mut used.sgprs,
                _ => return,
            };
            *count = (first.number() + u32::from(dwords)).max(*count);
        };
        // Instructions may also be written as data, so every word counts.
        let mut rest = &assembly.words[..assembly.data_start.unwrap_or(assembly.words.len())];
        while !rest.is_empty() {
            let decoded = shc_isa::decode(rest, config).ok();
            for inst in decoded.iter().flat_map(|(item, _)| item.insts()) {
                inst.for_each_read(config, &mut note);
                inst.for_each_write(config, &mut note);
            }
            rest = &rest[decoded.map_or(1, |(_, words)| words)..];
        }
        used
    }
}

struct Listing<'a> {
    text: &'a str,
    assembly: &'a Assembly,
    config: Config,
    id: TargetId,
    used: UsedRegisters,
}

impl Listing<'_> {
    fn descriptor(&self, settings: &[Setting]) -> Result<Descriptor, Diagnostic> {
        Descriptor::from_settings(
            self.config,
            matches!(self.id.xnack, Feature::Any | Feature::On),
            settings,
        )
    }

    fn bare_kernel(&self, given: &[(String, u32)]) -> Result<Kernel, Diagnostic> {
        let chip = self.config.info();
        let vgprs = self.used.vgprs.max(1).next_multiple_of(4);
        let has_scratch = given
            .iter()
            .any(|(name, bytes)| name == "private_segment_fixed_size" && *bytes > 0);
        let mut defaults = vec![
            ("user_sgpr_kernarg_segment_ptr", 1),
            ("system_sgpr_workgroup_id_y", 1),
            ("system_sgpr_workgroup_id_z", 1),
            ("system_vgpr_workitem_id", 2),
            ("float_denorm_mode_32", 3),
            ("next_free_vgpr", vgprs + self.used.agprs),
            ("next_free_sgpr", self.used.sgprs.min(chip.sgprs)),
            (
                Descriptor::scratch_switch(self.config.target),
                has_scratch.into(),
            ),
        ];
        defaults.extend((chip.agprs > 0).then_some(("accum_offset", vgprs)));
        let all = defaults
            .into_iter()
            .chain(given.iter().map(|(name, value)| (name.as_str(), *value)));
        let descriptor = self.descriptor(
            &all.map(|(name, value)| Setting::new(name, value))
                .collect::<Vec<_>>(),
        )?;
        Ok(Kernel {
            name: "main".into(),
            entry: 0,
            descriptor,
            signature: None,
        })
    }

    /// By address.
    fn kernels(&self) -> Result<Vec<Kernel>, Diagnostic> {
        let labels = &self.assembly.labels;
        let addresses: HashMap<&str, usize> = labels
            .iter()
            .map(|(name, address)| (name.as_str(), *address))
            .collect();
        let mut kernels = HashMap::default();
        for block in &self.assembly.blocks {
            let error = |cause: String| Diagnostic::at(block.source.start, cause);
            let (name, descriptor) = match block.directive {
                DESCRIPTOR => (
                    block.name.as_str(),
                    self.descriptor(&self.settings(block, ".amdhsa_")?),
                ),
                OLD_DESCRIPTOR => {
                    let here =
                        labels[labels.partition_point(|label| label.1 < block.address)..].iter();
                    let named = here
                        .take_while(|label| label.1 == block.address)
                        .find(|label| !label.0.starts_with(".L"));
                    let named = named.ok_or_else(|| {
                        error("the kernel's label must stand just above this".into())
                    })?;
                    (
                        named.0.as_str(),
                        legacy::descriptor(self.config, &self.settings(block, "")?),
                    )
                }
                _ => continue,
            };
            let descriptor = descriptor.map_err(|fault| {
                if fault.offset.is_some() {
                    fault
                } else {
                    error(fault.message)
                }
            })?;
            let entry = addresses
                .get(name)
                .copied()
                .filter(|&entry| entry < 4 * self.assembly.words.len());
            let entry =
                entry.ok_or_else(|| error(format!("no code has the label {}", quoted(name))))?;
            if entry % ENTRY_ALIGNMENT != 0 {
                return Err(error(format!(
                    "the label {} needs `.p2align 8` above it",
                    quoted(name)
                )));
            }
            if kernels
                .insert(
                    name,
                    Kernel {
                        name: name.into(),
                        entry,
                        descriptor,
                        signature: None,
                    },
                )
                .is_some()
            {
                return Err(error(format!("{} has two descriptors", quoted(name))));
            }
        }
        let mut kernels: Vec<Kernel> = kernels.into_values().collect();
        kernels.sort_by(|a, b| (a.entry, &a.name).cmp(&(b.entry, &b.name)));
        Ok(kernels)
    }

    fn settings(&self, block: &DirectiveBlock, prefix: &str) -> Result<Vec<Setting>, Diagnostic> {
        let setting = |line: &shc_isa::Assignment| {
            let unknown = || {
                Diagnostic::at(
                    line.source,
                    format!("expected a directive that starts with `{prefix}`"),
                )
            };
            let name = line.name.strip_prefix(prefix).ok_or_else(unknown)?;
            let value = match line.expression.as_str() {
                ".amdgcn.next_free_vgpr" => self.used.vgprs.into(),
                ".amdgcn.next_free_sgpr" => self.used.sgprs.into(),
                _ => line.value.clone()?,
            };
            Ok(Setting {
                name: name.into(),
                value,
                at: Some(line.source),
            })
        };
        block.assignments.iter().map(setting).collect()
    }

    fn metadata(&self, kernels: &mut [Kernel]) -> Result<Option<rmpv::Value>, Diagnostic> {
        let mut blocks = self
            .assembly
            .blocks
            .iter()
            .filter(|block| [METADATA, OLD_METADATA].contains(&block.directive));
        let Some(block) = blocks.next() else {
            return Ok(None);
        };
        if let Some(second) = blocks.next() {
            return Err(Diagnostic::at(
                second.source.start,
                "a code object has only one block of metadata",
            ));
        }
        let placed = |fault: Diagnostic| fault.within(block.source.start);
        let document = yaml::parse(&self.text[block.source.clone()]).map_err(placed)?;
        if block.directive == METADATA {
            metadata::signatures(&document).map_err(placed)?;
            return Ok(Some(document));
        }
        let mut signatures = legacy::signatures(&document).map_err(placed)?;
        for kernel in kernels.iter_mut() {
            kernel.signature = signatures.remove(kernel.name.as_str());
            // The old size may leave out the hidden arguments.
            let end = kernel
                .signature
                .as_ref()
                .and_then(|it| it.parameters.last())
                .map_or(0, |last| last.end());
            kernel.descriptor.set(
                "kernarg_size",
                kernel.descriptor.get("kernarg_size").max(end),
            );
        }
        Ok(Some(metadata::describe(self.id, kernels)))
    }
}
