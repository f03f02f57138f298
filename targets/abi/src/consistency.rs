//! Refuses a [`Convention`] that contradicts itself or the chip, and names the entry at fault.

use crate::{AddressSize, Arg, ArgKind, Convention, DynamicBuffers, ScratchBase};
use crate::{Binding, BindingLayout, DescriptorKind};
use crate::{MAX_DESCRIPTORS, MAX_PUSH_BYTES, MAX_SETS, Stage};
use shc_isa::Config;

/// A scalar load drops the low two bits of its address.
const ALIGNMENT: u32 = 4;
/// An offset into a table is a 32-bit number, to which a little more is added.
const MAX_TABLE_BYTES: u64 = 1 << 31;

impl Convention {
    /// Whether some shader could be compiled by it. A compile checks this too.
    pub fn check(&self, config: Config) -> Result<(), String> {
        crate::check_mode(config, self.mode)?;
        let high = self.address_high;
        if high as i32 != i32::from(high as i16) {
            return Err(format!(
                "the high address bits {high:#x} are not those of a sign-extended 48-bit address"
            ));
        }
        for (index, arg) in self.args.iter().enumerate() {
            self.check_arg(arg, &self.args[..index])?;
        }
        if let DynamicBuffers::AfterPushConstants { offset } = self.dynamic_buffers
            && (offset > MAX_PUSH_BYTES || !offset.is_multiple_of(ALIGNMENT))
        {
            return Err(format!(
                "the dynamic buffers cannot start {offset} bytes after the push constants: it must \
                 be a multiple of {ALIGNMENT}, up to {MAX_PUSH_BYTES}"
            ));
        }
        self.instances.check()?;
        self.bindings.as_deref().map_or(Ok(()), check_bindings)
    }

    /// Whether it suits a stage too, once it has passed its check.
    #[doc(hidden)]
    pub fn check_stage(&self, stage: Stage) -> Result<(), String> {
        self.args.iter().try_for_each(|arg| check_room(arg, stage))
    }

    fn check_arg(&self, arg: &Arg, earlier: &[Arg]) -> Result<(), String> {
        let name = arg.kind;
        if matches!(name, ArgKind::Group(3..) | ArgKind::Local(3..)) {
            return Err("an argument names an axis past z".into());
        }
        // No stage has more user SGPRs than this one.
        check_room(arg, Stage::Fragment)?;
        if !name.is_user() || arg.in_vgprs {
            return Err(format!(
                "`{name}` is not in a user SGPR; the hardware decides where the others arrive"
            ));
        }
        let is_vulkan = !matches!(
            name,
            ArgKind::KernargAddress | ArgKind::Kernarg(_) | ArgKind::FlatScratchInit
        );
        if !is_vulkan || !name.is_named() {
            return Err(format!("a convention cannot have the argument `{name}`"));
        }
        arg.check_shape()?;
        if name.is_table_address() && arg.dwords != self.address_size.dwords() {
            let bits = match self.address_size {
                AddressSize::Bits32 => 32,
                AddressSize::Bits64 => 64,
            };
            return Err(format!("`{arg}` does not hold an address of {bits} bits"));
        }
        if name == ArgKind::Scratch && self.scratch == ScratchBase::Relocated {
            return Err(format!(
                "`{arg}` is of no use, as the scratch base is relocated"
            ));
        }
        let is_base = |kind| matches!(kind, ArgKind::Scratch | ArgKind::Rings);
        if is_base(name) && earlier.iter().any(|it| is_base(it.kind) && it.kind != name) {
            return Err(
                "`scratch` is `rings` in a graphics stage, so only one can be listed".into(),
            );
        }
        match earlier
            .iter()
            .find(|other| other.kind == name || other.overlaps(arg))
        {
            Some(other) if other.kind == name => Err(format!("`{name}` is listed twice")),
            Some(other) => Err(format!("`{arg}` shares a register with `{other}`")),
            None => Ok(()),
        }
    }
}

fn check_room(arg: &Arg, stage: Stage) -> Result<(), String> {
    let count = stage.user_sgprs().len();
    if usize::from(arg.register) + usize::from(arg.dwords) > count {
        return Err(format!("`{}` lies past the {count} user SGPRs", arg.kind));
    }
    Ok(())
}

fn name_of(entry: &BindingLayout) -> String {
    format!("binding {} of set {}", entry.binding, entry.set)
}

fn check_bindings(bindings: &[BindingLayout]) -> Result<(), String> {
    for entry in bindings {
        check_binding(entry).map_err(|cause| format!("{}: {cause}", name_of(entry)))?;
    }
    let mut sorted: Vec<&BindingLayout> = bindings.iter().collect();
    let place = |entry: &BindingLayout| (entry.set, entry.binding);
    sorted.sort_unstable_by_key(|entry| place(entry));
    if let Some([entry, _]) = sorted.array_windows().find(|[a, b]| place(a) == place(b)) {
        return Err(format!("{} is listed twice", name_of(entry)));
    }

    // The dynamic buffers of all sets share one table.
    let table =
        |entry: &BindingLayout| (entry.kind != DescriptorKind::DynamicBuffer).then_some(entry.set);
    sorted.sort_by_key(|entry| (table(entry), entry.offset));
    let overlap = |[a, b]: &&[&BindingLayout; 2]| {
        table(a) == table(b) && (a.count == Binding::UNSIZED || a.end() > b.offset.into())
    };
    match sorted.array_windows().find(overlap) {
        Some([array, later]) if array.count == Binding::UNSIZED => Err(format!(
            "{} is a run-time array, so {} cannot lie after it",
            name_of(array),
            name_of(later)
        )),
        Some([earlier, later]) => Err(format!(
            "{} starts at byte {}, inside {}, which ends at byte {}",
            name_of(later),
            later.offset,
            name_of(earlier),
            earlier.end()
        )),
        None => Ok(()),
    }
}

fn check_binding(entry: &BindingLayout) -> Result<(), String> {
    let BindingLayout {
        kind,
        count,
        stride,
        ..
    } = *entry;
    if entry.set >= MAX_SETS {
        return Err(format!("there are only {MAX_SETS} sets"));
    }
    if count > MAX_DESCRIPTORS {
        return Err(format!("its count {count} is more than {MAX_DESCRIPTORS}"));
    }
    let must_be_sized = matches!(
        kind,
        DescriptorKind::DynamicBuffer | DescriptorKind::InlineUniformBlock
    );
    if must_be_sized && count == Binding::UNSIZED {
        return Err(format!(
            "a binding of the kind `{kind}` cannot be a run-time array"
        ));
    }
    let aligned = |what: &str, bytes: u32| {
        let refusal = || format!("its {what} {bytes} is not a multiple of {ALIGNMENT}");
        bytes
            .is_multiple_of(ALIGNMENT)
            .then_some(())
            .ok_or_else(refusal)
    };
    aligned("offset", entry.offset)?;
    match kind {
        DescriptorKind::InlineUniformBlock if stride != 1 => {
            return Err("an inline uniform block counts bytes, so its stride is 1".into());
        }
        DescriptorKind::InlineUniformBlock => aligned("size", count)?,
        _ => aligned("stride", stride)?,
    }
    if kind == DescriptorKind::CombinedImageSampler {
        aligned("sampler offset", entry.sampler_offset)?;
        if entry.sampler_offset < DescriptorKind::SampledImage.bytes() {
            return Err("its sampler lies inside its image".into());
        }
    }
    let bytes = entry.element_bytes();
    if u64::from(stride) < bytes {
        return Err(format!(
            "its stride {stride} is less than the {bytes} bytes of an element"
        ));
    }
    if entry.end() > MAX_TABLE_BYTES {
        return Err(format!(
            "it ends past the {MAX_TABLE_BYTES} bytes that a table may have"
        ));
    }
    Ok(())
}
