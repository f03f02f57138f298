//! The kernel descriptor: 64 bytes that tell the hardware how to start a kernel's waves.

use crate::quoted;
use shc_abi::MAX_USER_SGPRS;
use shc_isa::{Config, Generation, ScratchSetup, Target, TargetInfo};
use shc_support::Diagnostic;

pub const DESCRIPTOR_BYTES: usize = 64;
/// The byte that holds the distance from the descriptor to the entry.
pub const ENTRY_DISTANCE: usize = 16;

/// The first bits of the descriptor's packed words.
const RSRC3: u32 = 8 * 44;
const RSRC1: u32 = 8 * 48;
const RSRC2: u32 = 8 * 52;
const PROPERTIES: u32 = 8 * 56;

/// The user SGPRs that a kernel can ask for, in their order, with their dwords.
pub const USER_SGPRS: [(&str, u32); 7] = [
    ("user_sgpr_private_segment_buffer", 4),
    ("user_sgpr_dispatch_ptr", 2),
    ("user_sgpr_queue_ptr", 2),
    ("user_sgpr_kernarg_segment_ptr", 2),
    ("user_sgpr_dispatch_id", 2),
    ("user_sgpr_flat_scratch_init", 2),
    ("user_sgpr_private_segment_size", 1),
];

#[derive(Clone, Copy)]
struct Field {
    /// That of its directive, without `.amdhsa_`.
    name: &'static str,
    first_bit: u32,
    bits: u32,
    /// What it holds when no directive gives it.
    default: u32,
    exists: fn(&TargetInfo) -> bool,
}

const fn field(name: &'static str, first_bit: u32, bits: u32) -> Field {
    Field {
        name,
        first_bit,
        bits,
        default: 0,
        exists: |_| true,
    }
}

impl Field {
    const fn default(self, default: u32) -> Self {
        Self { default, ..self }
    }

    const fn on(self, exists: fn(&TargetInfo) -> bool) -> Self {
        Self { exists, ..self }
    }

    fn most(&self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }
}

fn sets_up_scratch(chip: &TargetInfo) -> bool {
    chip.scratch_setup != ScratchSetup::Preset
}

const FIELDS: &[Field] = &[
    field("group_segment_fixed_size", 0, 32),
    field("private_segment_fixed_size", 32, 32),
    field("kernarg_size", 64, 32),
    field("user_sgpr_count", RSRC2 + 1, 5),
    field(USER_SGPRS[0].0, PROPERTIES, 1).on(sets_up_scratch),
    field(USER_SGPRS[1].0, PROPERTIES + 1, 1),
    field(USER_SGPRS[2].0, PROPERTIES + 2, 1),
    field(USER_SGPRS[3].0, PROPERTIES + 3, 1),
    field(USER_SGPRS[4].0, PROPERTIES + 4, 1),
    field(USER_SGPRS[5].0, PROPERTIES + 5, 1).on(sets_up_scratch),
    field(USER_SGPRS[6].0, PROPERTIES + 6, 1),
    field("user_sgpr_kernarg_preload_length", PROPERTIES + 16, 7).on(|chip| chip.kernarg_preload),
    field("user_sgpr_kernarg_preload_offset", PROPERTIES + 23, 9).on(|chip| chip.kernarg_preload),
    field("wavefront_size32", PROPERTIES + 10, 1).on(|chip| chip.wave32),
    field("uses_dynamic_stack", PROPERTIES + 11, 1),
    field("enable_private_segment", RSRC2, 1).on(|chip| !sets_up_scratch(chip)),
    field("system_sgpr_private_segment_wavefront_offset", RSRC2, 1).on(sets_up_scratch),
    field("system_sgpr_workgroup_id_x", RSRC2 + 7, 1).default(1),
    field("system_sgpr_workgroup_id_y", RSRC2 + 8, 1),
    field("system_sgpr_workgroup_id_z", RSRC2 + 9, 1),
    field("system_sgpr_workgroup_info", RSRC2 + 10, 1),
    field("system_vgpr_workitem_id", RSRC2 + 11, 2),
    field("float_round_mode_32", RSRC1 + 12, 2),
    field("float_round_mode_16_64", RSRC1 + 14, 2),
    field("float_denorm_mode_32", RSRC1 + 16, 2),
    field("float_denorm_mode_16_64", RSRC1 + 18, 2).default(3),
    field("dx10_clamp", RSRC1 + 21, 1)
        .default(1)
        .on(|chip| chip.generation < Generation::Gfx12),
    field("ieee_mode", RSRC1 + 23, 1)
        .default(1)
        .on(|chip| chip.generation < Generation::Gfx12),
    field("fp16_overflow", RSRC1 + 26, 1),
    field("tg_split", RSRC3 + 16, 1).on(|chip| chip.agprs > 0),
    field("workgroup_processor_mode", RSRC1 + 29, 1)
        .default(1)
        .on(|chip| chip.wave32),
    field("memory_ordered", RSRC1 + 30, 1)
        .default(1)
        .on(|chip| chip.wave32),
    field("forward_progress", RSRC1 + 31, 1)
        .default(1)
        .on(|chip| chip.wave32),
    field("shared_vgpr_count", RSRC3, 4)
        .on(|chip| matches!(chip.generation, Generation::Gfx10 | Generation::Gfx11)),
    field("inst_pref_size", RSRC3 + 4, 6).on(|chip| chip.generation == Generation::Gfx11),
    field("inst_pref_size", RSRC3 + 4, 8).on(|chip| chip.generation == Generation::Gfx12),
    field("round_robin_scheduling", RSRC1 + 21, 1).on(|chip| chip.generation == Generation::Gfx12),
    field("exception_fp_ieee_invalid_op", RSRC2 + 24, 1),
    field("exception_fp_denorm_src", RSRC2 + 25, 1),
    field("exception_fp_ieee_div_zero", RSRC2 + 26, 1),
    field("exception_fp_ieee_overflow", RSRC2 + 27, 1),
    field("exception_fp_ieee_underflow", RSRC2 + 28, 1),
    field("exception_fp_ieee_inexact", RSRC2 + 29, 1),
    field("exception_int_div_zero", RSRC2 + 30, 1),
];

/// These count granules, less one, and so are not what their directives say.
const VGPR_GRANULES: Field = field("next_free_vgpr", RSRC1, 6);
const SGPR_GRANULES: Field = field("next_free_sgpr", RSRC1 + 6, 4);
const AGPR_START: Field = field("accum_offset", RSRC3, 6).on(|chip| chip.agprs > 0);
const SGPR_GRANULE: u32 = 8;
const AGPR_START_GRANULE: u32 = 4;

/// What gfx9 keeps in its last SGPRs, with the count from each to the end. They are reserved unless
/// a directive says no.
const RESERVED: [(&str, u32); 3] = [
    ("reserve_vcc", 2),
    ("reserve_xnack_mask", 4),
    ("reserve_flat_scratch", 6),
];

/// One `.amdhsa_` directive.
#[derive(Clone, Debug)]
pub struct Setting {
    pub name: String,
    pub value: i64,
    /// Its offset in the text.
    pub at: Option<usize>,
}

impl Setting {
    pub fn new(name: &str, value: u32) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            at: None,
        }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Diagnostic {
        let mut fault = Diagnostic::new(format!("{} {cause}", quoted(&self.name)));
        fault.offset = self.at;
        fault
    }

    pub fn at_most(&self, most: u32) -> Result<u32, Diagnostic> {
        let value = u32::try_from(self.value)
            .ok()
            .filter(|&value| value <= most);
        value.ok_or_else(|| self.error(format_args!("must be from 0 to {most}")))
    }
}

/// A kernel descriptor. Its fields go by the names of their `.amdhsa_` directives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor {
    target: Target,
    words: [u32; DESCRIPTOR_BYTES / 4],
}

impl Descriptor {
    pub(crate) fn from_bytes(target: Target, bytes: &[u8; DESCRIPTOR_BYTES]) -> Self {
        Self {
            target,
            words: std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index])),
        }
    }

    pub(crate) fn to_bytes(&self, entry_distance: i64) -> Vec<u8> {
        let mut bytes: Vec<u8> = self
            .words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect();
        bytes[ENTRY_DISTANCE..][..8].copy_from_slice(&entry_distance.to_le_bytes());
        bytes
    }

    /// From the values that a driver would write to `COMPUTE_PGM_RSRC1`, `2` and `3`.
    pub(crate) fn from_registers(config: Config, rsrc: [u32; 3]) -> Self {
        let mut descriptor = Self {
            target: config.target,
            words: Default::default(),
        };
        for (first_bit, value) in [RSRC1, RSRC2, RSRC3].into_iter().zip(rsrc) {
            descriptor.words[first_bit as usize / 32] = value;
        }
        // The command processor fills in the size of LDS.
        descriptor.write(&field("", RSRC2 + 15, 9), 0);
        descriptor.set("wavefront_size32", (config.wave_size == 32).into());
        descriptor
    }

    /// Of several settings with one name, the last counts.
    pub(crate) fn from_settings(
        config: Config,
        uses_xnack: bool,
        settings: &[Setting],
    ) -> Result<Self, Diagnostic> {
        let chip = config.info();
        let mut descriptor = Self {
            target: config.target,
            words: Default::default(),
        };
        descriptor
            .fields()
            .for_each(|field| descriptor.write(field, field.default));
        descriptor.set("wavefront_size32", (config.wave_size == 32).into());
        let is_count = |name: &str| {
            [VGPR_GRANULES, SGPR_GRANULES, AGPR_START]
                .iter()
                .any(|field| field.name == name && (field.exists)(chip))
                || RESERVED.iter().any(|reserved| reserved.0 == name)
        };
        for setting in settings.iter().filter(|setting| !is_count(&setting.name)) {
            let unknown = || {
                setting.error(format_args!(
                    "is not in the kernel descriptor of {}",
                    config.target
                ))
            };
            let field = descriptor.field(&setting.name).ok_or_else(unknown)?;
            descriptor.write(field, setting.at_most(field.most())?);
        }
        let find = |name: &str| settings.iter().rfind(|setting| setting.name == name);
        if let Some(setting) = find("wavefront_size32").filter(|_| descriptor.config() != config) {
            return Err(setting.error(format_args!(
                "disagrees with the {} lanes that the code is for",
                config.wave_size
            )));
        }
        if find("user_sgpr_count").is_none() {
            descriptor.set("user_sgpr_count", descriptor.enabled_user_sgprs().min(31));
        }

        let required = |field: &Field| {
            find(field.name).ok_or_else(|| {
                Diagnostic::new(format!("the kernel needs `.amdhsa_{}`", field.name))
            })
        };
        let vgprs = required(&VGPR_GRANULES)?
            .at_most(chip.vgprs + chip.agprs)?
            .max(1);
        descriptor.write(&VGPR_GRANULES, (vgprs - 1) / descriptor.vgpr_granule());
        if chip.agprs > 0 {
            let setting = required(&AGPR_START)?;
            let start =
                setting.at_most(chip.vgprs.min(vgprs.next_multiple_of(AGPR_START_GRANULE)))?;
            if start == 0 || start % AGPR_START_GRANULE != 0 {
                return Err(setting.error(format_args!(
                    "must be a positive multiple of {AGPR_START_GRANULE}"
                )));
            }
            descriptor.write(&AGPR_START, start / AGPR_START_GRANULE - 1);
        }
        // LLVM's disassembler writes the whole allocation here, with nothing reserved.
        let most_sgprs = (chip.sgprs + chip.reserved_sgprs).next_multiple_of(SGPR_GRANULE);
        let sgprs = required(&SGPR_GRANULES)?.at_most(most_sgprs)?;
        let mut reserved = if sets_up_scratch(chip) {
            0
        } else {
            chip.reserved_sgprs
        };
        for (name, count) in RESERVED {
            let default = u32::from(uses_xnack || name != "reserve_xnack_mask");
            reserved =
                reserved.max(count * find(name).map_or(Ok(default), |setting| setting.at_most(1))?);
        }
        if chip.generation == Generation::Gfx9 {
            descriptor.write(
                &SGPR_GRANULES,
                ((sgprs + reserved).clamp(1, most_sgprs) - 1) / SGPR_GRANULE,
            );
        }
        descriptor.validate().map(|()| descriptor)
    }

    /// The settings that give this descriptor again.
    pub(crate) fn settings(&self) -> Vec<(&'static str, u32)> {
        let chip = self.target.info();
        let mut settings: Vec<_> = self
            .fields()
            .map(|field| (field.name, self.read(field)))
            .collect();
        let (vgprs, agprs) = self.vector_registers();
        settings.push((VGPR_GRANULES.name, vgprs + agprs));
        settings.push((
            SGPR_GRANULES.name,
            (self.sgprs() - chip.reserved_sgprs).min(chip.sgprs),
        ));
        settings.extend((chip.agprs > 0).then_some((AGPR_START.name, vgprs)));
        settings
    }

    /// Refuses user SGPRs that the hardware lacks, or that the count of them leaves out.
    pub fn validate(&self) -> Result<(), Diagnostic> {
        match (self.enabled_user_sgprs(), self.get("user_sgpr_count")) {
            (enabled, count) if enabled.max(count) > MAX_USER_SGPRS => {
                Err(Diagnostic::new(format!(
                    "the kernel asks for {} user SGPRs, and the most is {MAX_USER_SGPRS}",
                    enabled.max(count)
                )))
            }
            (enabled, count) if enabled > count => Err(Diagnostic::new(format!(
                "the kernel enables {enabled} user SGPRs, but its count of them is {count}"
            ))),
            _ => Ok(()),
        }
    }

    /// By the name of its directive. A field that the target lacks is 0.
    pub fn get(&self, name: &str) -> u32 {
        debug_assert!(FIELDS.iter().any(|field| field.name == name), "{name}");
        self.field(name).map_or(0, |field| self.read(field))
    }

    /// A field that the target lacks stays 0.
    pub(crate) fn set(&mut self, name: &str, value: u32) {
        debug_assert!(FIELDS.iter().any(|field| field.name == name), "{name}");
        if let Some(field) = self.field(name) {
            self.write(field, value);
        }
    }

    /// The chip, and the wave size that the descriptor asks for.
    pub fn config(&self) -> Config {
        Config {
            target: self.target,
            wave_size: 64 >> self.get("wavefront_size32"),
        }
    }

    /// The name under which the target's descriptor switches scratch memory on.
    pub fn scratch_switch(target: Target) -> &'static str {
        if sets_up_scratch(target.info()) {
            "system_sgpr_private_segment_wavefront_offset"
        } else {
            "enable_private_segment"
        }
    }

    /// The VGPRs and the AGPRs that a wave is given.
    pub fn vector_registers(&self) -> (u32, u32) {
        let chip = self.target.info();
        let total = (self.read(&VGPR_GRANULES) + 1) * self.vgpr_granule();
        let end = if chip.agprs > 0 {
            (self.read(&AGPR_START) + 1) * AGPR_START_GRANULE
        } else {
            chip.vgprs
        };
        (total.min(end), total.saturating_sub(end).min(chip.agprs))
    }

    /// The SGPRs that a wave is given, with the reserved ones. From gfx10 on that is all of them.
    pub fn sgprs(&self) -> u32 {
        let chip = self.target.info();
        let all = chip.sgprs + chip.reserved_sgprs;
        if chip.generation == Generation::Gfx9 {
            (self.read(&SGPR_GRANULES) + 1) * SGPR_GRANULE
        } else {
            all
        }
    }

    /// `COMPUTE_PGM_RSRC1`, `2` and `3`.
    pub fn rsrc(&self) -> [u32; 3] {
        [RSRC1, RSRC2, RSRC3].map(|first_bit| self.words[first_bit as usize / 32])
    }

    fn enabled_user_sgprs(&self) -> u32 {
        let enabled: u32 = USER_SGPRS
            .iter()
            .map(|&(name, dwords)| self.get(name) * dwords)
            .sum();
        enabled + self.get("user_sgpr_kernarg_preload_length")
    }

    fn vgpr_granule(&self) -> u32 {
        self.target.info().descriptor_vgpr_granule * 64 / self.config().wave_size
    }

    fn fields(&self) -> impl Iterator<Item = &'static Field> + use<> {
        let chip = self.target.info();
        FIELDS.iter().filter(move |field| (field.exists)(chip))
    }

    fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields().find(|field| field.name == name)
    }

    fn read(&self, field: &Field) -> u32 {
        self.words[field.first_bit as usize / 32] >> (field.first_bit % 32) & field.most()
    }

    fn write(&mut self, field: &Field, value: u32) {
        let word = &mut self.words[field.first_bit as usize / 32];
        let shift = field.first_bit % 32;
        *word = *word & !(field.most() << shift) | value << shift;
    }
}
