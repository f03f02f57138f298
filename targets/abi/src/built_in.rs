//! Whether a convention suits a shader that has made some of its choices already. An `args:` line
//! builds the registers into NIR, and lowering builds in the layout and the addresses too.

use crate::{ADDRESS_HIGH, AddressSize, Arg, ArgKind, Convention, Linkage, OtherArgs, ScratchBase};
use crate::{Binding, BindingKind, BindingLayout, DescriptorKind, Stage, lay_out_as_radv};

#[doc(hidden)]
impl Convention {
    /// Whether code that is lowered by it reads its tables otherwise than by default.
    pub fn has_own_layout(&self) -> bool {
        self.bindings.is_some() || self.has_own_addresses()
    }

    /// Refuses an `args:` line that the driver could not serve.
    pub fn check_args_line(&self, line: &[Arg]) -> Result<(), String> {
        let stage = Stage::of_args(line);
        self.check_stage(stage)?;
        if let Some(arg) = self.args_in(stage).find(|arg| !line.contains(arg)) {
            return Err(format!(
                "the convention has `{arg}`, which the shader's `args:` line lacks"
            ));
        }
        for arg in line.iter().filter(|arg| stage.takes_user_sgprs(arg.kind)) {
            let is_fixed = self.args_in(stage).any(|fixed| fixed == *arg);
            if self.other_args == OtherArgs::Refused && !is_fixed {
                return Err(format!(
                    "the shader's `args:` line has `{arg}`, which the convention refuses"
                ));
            }
            if arg.kind.is_table_address() && arg.dwords < self.address_size.dwords() {
                return Err(format!(
                    "the shader's `args:` line has `{arg}`, but the convention's addresses have 64 bits"
                ));
            }
        }
        Ok(())
    }

    /// Refuses a dump from after lowering that was plainly made by another convention. The
    /// parameters are the lines of its header.
    pub fn check_lowered(
        &self,
        args: &[Arg],
        bindings: &[Binding],
        kinds: &[BindingKind],
        linkage: Linkage,
    ) -> Result<(), String> {
        let has_default_tables =
            || !self.has_own_addresses() && self.leaves_in_place(bindings, kinds);
        if self.has_own_layout() && !linkage.contains(Linkage::OWN_LAYOUT) && !has_default_tables()
        {
            return Err("this dump has the default layout and addresses built in, so it cannot take the convention's; start from a dump before `lower`".into());
        }
        self.check_args_line(args)
    }

    fn has_own_addresses(&self) -> bool {
        self.address_size != AddressSize::Bits32 || self.address_high != ADDRESS_HIGH
    }

    /// Whether those of a shader's bindings that it lists lie where they would by default.
    fn leaves_in_place(&self, bindings: &[Binding], kinds: &[BindingKind]) -> bool {
        let declared = |it: &Binding| {
            let found = kinds
                .iter()
                .find(|other| (other.set, other.binding) == (it.set, it.binding));
            let kind = found.map_or(DescriptorKind::Buffer, |found| found.kind);
            BindingLayout::new(it.set, it.binding, kind, it.count)
        };
        let mut usual: Vec<_> = bindings.iter().map(declared).collect();
        lay_out_as_radv(&mut usual);
        usual.into_iter().all(|usual| {
            let own = self.binding(usual.set, usual.binding);
            own.is_none_or(|&own| {
                own == BindingLayout {
                    count: own.count,
                    ..usual
                }
            })
        })
    }

    /// Whether the `scratch` or `rings` of an `args:` line must stay even if nothing uses it. If it
    /// went, those after it would move down.
    pub fn keeps_scratch_of(&self, line: &[Arg]) -> bool {
        let is_base = |arg: &&Arg| matches!(arg.kind, ArgKind::Scratch | ArgKind::Rings);
        let scratch = line.iter().find(is_base);
        scratch.is_some_and(|scratch| {
            let would_change = |fixed: &Arg| fixed.register >= scratch.register;
            self.scratch == ScratchBase::Always || self.args.iter().any(would_change)
        })
    }
}
