//! The file of `--abi`: a driver's convention as JSON.

use crate::io::Outcome;
use crate::json::{self, Spelled};
use serde::Deserialize;
use shc::{AddressSize, Arg, BindingLayout, Convention, DescriptorKind, DynamicBuffers};
use shc::{ConstantData, OtherArgs, Robustness, ScratchBase, WorkgroupMode};
use std::path::Path;
use std::str::FromStr;

/// What a key that is left out means is for the preset to say, or else the default convention.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a convention, as a JSON object")]
struct File {
    version: Option<u32>,
    preset: Option<Preset>,
    push_constant_bytes: Option<u32>,
    bindings: Option<Vec<Entry>>,
    dynamic_buffers: Option<Dynamic>,
    address_bits: Option<u32>,
    address_high: Option<Number>,
    #[serde(default)]
    args: Vec<Spelled<Arg>>,
    other_args: Option<Others>,
    scratch: Option<Scratch>,
    constant_data: Option<Data>,
    mode: Option<Mode>,
    robustness: Option<Level>,
    #[serde(default)]
    null_descriptors: bool,
    instances: Option<Instances>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a binding, as a JSON object")]
struct Entry {
    set: u32,
    binding: u32,
    kind: Option<Spelled<DescriptorKind>>,
    count: Option<u32>,
    offset: Option<u32>,
    stride: Option<u32>,
    sampler_offset: Option<u32>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "the offsets of an instance's fields, as a JSON object"
)]
struct Instances {
    root: u32,
    index_and_mask: u32,
    offset_and_flags: u32,
    world_to_object: u32,
    id: u32,
    object_to_world: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Preset {
    Radv,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Dynamic {
    OwnTable,
    AfterPushConstants(u32),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Others {
    Chosen,
    Refused,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Scratch {
    WhenUsed,
    Always,
    Relocated,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Data {
    AfterCode,
    Relocated,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Cu,
    Wgp,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Level {
    None,
    BufferAccess,
    BufferAccess2,
}

/// JSON has no hexadecimal numbers, so a string may stand for one.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a 32-bit number, or a string such as \"0xffff8000\""
)]
enum Number {
    Decimal(u32),
    Hexadecimal(Spelled<Hexadecimal>),
}

struct Hexadecimal(u32);

impl FromStr for Hexadecimal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.strip_prefix("0x").ok_or("expected `0x`")?;
        u32::from_str_radix(digits, 16)
            .map(Self)
            .map_err(|cause| cause.to_string())
    }
}

impl Entry {
    fn layout(&self, preset: Option<&Preset>) -> Result<BindingLayout, String> {
        let Self { set, binding, .. } = *self;
        let refusal = |cause| Err(format!("binding {binding} of set {set} {cause}"));
        let kind = self
            .kind
            .as_ref()
            .map_or(DescriptorKind::Buffer, |kind| kind.0);
        let mut layout = BindingLayout::new(set, binding, kind, self.count.unwrap_or(1));
        let is_placed = self
            .offset
            .or(self.stride)
            .or(self.sampler_offset)
            .is_some();
        match (preset, self.offset) {
            (Some(_), _) if is_placed => {
                return refusal("has an offset or a stride, but those are for the preset to give");
            }
            (Some(_), _) => {}
            (None, None) => return refusal("has no `offset`"),
            (None, Some(offset)) => layout.offset = offset,
        }
        layout.sampler_offset = self.sampler_offset.unwrap_or(layout.sampler_offset);
        layout.stride = self
            .stride
            .unwrap_or(layout.element_bytes().try_into().unwrap_or(u32::MAX));
        Ok(layout)
    }
}

impl File {
    /// The preset, or the default convention, with the file's bindings.
    fn start(&self) -> Result<Convention, String> {
        let layouts = |entries: &Vec<Entry>| -> Result<Vec<_>, String> {
            entries
                .iter()
                .map(|entry| entry.layout(self.preset.as_ref()))
                .collect()
        };
        let bindings = self.bindings.as_ref().map(layouts).transpose()?;
        let Some(Preset::Radv) = self.preset else {
            if self.push_constant_bytes.is_some() {
                return Err("`push_constant_bytes` is only for a preset".into());
            }
            let mut convention = Convention::new();
            convention.bindings = bindings;
            return Ok(convention);
        };
        let listed = bindings.as_deref().unwrap_or_default();
        let has_dynamic = listed
            .iter()
            .any(|it| it.kind == DescriptorKind::DynamicBuffer);
        if has_dynamic && self.push_constant_bytes.is_none() && self.dynamic_buffers.is_none() {
            return Err("RADV's dynamic buffers follow the push constants, so the preset needs `push_constant_bytes`".into());
        }
        let mut convention = Convention::radv(listed, self.push_constant_bytes.unwrap_or(0));
        convention.bindings = convention.bindings.filter(|_| bindings.is_some());
        Ok(convention)
    }

    fn convention(self) -> Result<Convention, String> {
        json::check_version(self.version)?;
        let mut convention = self.start()?;
        convention.dynamic_buffers = match self.dynamic_buffers {
            None => convention.dynamic_buffers,
            Some(Dynamic::OwnTable) => DynamicBuffers::InOwnTable,
            Some(Dynamic::AfterPushConstants(offset)) => {
                DynamicBuffers::AfterPushConstants { offset }
            }
        };
        convention.address_size = match self.address_bits {
            None | Some(32) => AddressSize::Bits32,
            Some(64) => AddressSize::Bits64,
            Some(bits) => return Err(format!("`address_bits` is 32 or 64, not {bits}")),
        };
        if let Some(Number::Decimal(high) | Number::Hexadecimal(Spelled(Hexadecimal(high)))) =
            self.address_high
        {
            convention.address_high = high;
        }
        convention.args = self.args.iter().map(|arg| arg.0).collect();
        convention.other_args = match self.other_args {
            None | Some(Others::Chosen) => OtherArgs::Chosen,
            Some(Others::Refused) => OtherArgs::Refused,
        };
        convention.scratch = match self.scratch {
            None => convention.scratch,
            Some(Scratch::WhenUsed) => ScratchBase::WhenUsed,
            Some(Scratch::Always) => ScratchBase::Always,
            Some(Scratch::Relocated) => ScratchBase::Relocated,
        };
        convention.constant_data = match self.constant_data {
            None | Some(Data::AfterCode) => ConstantData::AfterCode,
            Some(Data::Relocated) => ConstantData::Relocated,
        };
        convention.mode = match self.mode {
            None | Some(Mode::Cu) => WorkgroupMode::Cu,
            Some(Mode::Wgp) => WorkgroupMode::Wgp,
        };
        convention.robustness = match self.robustness {
            None | Some(Level::None) => Robustness::None,
            Some(Level::BufferAccess) => Robustness::BufferAccess,
            Some(Level::BufferAccess2) => Robustness::BufferAccess2,
        };
        convention.null_descriptors = self.null_descriptors;
        if let Some(given) = self.instances {
            let layout = &mut convention.instances;
            layout.root = given.root;
            layout.index_and_mask = given.index_and_mask;
            layout.offset_and_flags = given.offset_and_flags;
            layout.world_to_object = given.world_to_object;
            layout.id = given.id;
            layout.object_to_world = given.object_to_world;
        }
        Ok(convention)
    }
}

pub fn read(path: &Path) -> Outcome<Convention> {
    json::read(path, |file: File| {
        let convention = file.convention()?;
        // What only some chips refuse is for each compile to say.
        convention.check(shc::Config::default())?;
        Ok(convention)
    })
}
