//! Gives registers to the arguments that a shader reads, where its convention leaves that open.
//!
//! The hardware fills SGPRs in one order: the user SGPRs from s0, then at once those system SGPRs
//! that are enabled. So a convention is an order of arguments, and each takes the next registers.
//! `graphics_args.rs` has what differs in the graphics stages.

use crate::arguments::REGISTERS;
use crate::draw::{check_barycentrics, fixed_register};
use crate::{Abi, AddressSize, Arg, ArgKind, MAX_USER_SGPRS, Registers};
use crate::{PixelInput, Stage};

impl Abi {
    /// The arguments of a shader that reads these kinds, which may repeat. The error is why they
    /// do not fit.
    ///
    /// `unknown` are those that a dump without an `args:` line reads by index. They come first in
    /// the list, and so keep their indices, but take the last registers.
    pub fn assign(
        &self,
        unknown: &[Arg],
        read: impl IntoIterator<Item = ArgKind>,
    ) -> Result<Vec<Arg>, String> {
        let preloaded_dwords = match self.registers {
            Registers::Fixed => return Ok(self.fixed.to_vec()),
            Registers::SystemOnly | Registers::InVulkanOrder => 0,
            Registers::InHsaOrder { preloaded_dwords } => preloaded_dwords,
        };
        let mut args = Vec::with_capacity(unknown.len() + 2 * MAX_USER_SGPRS as usize);
        args.extend(unknown);
        args.extend(&self.fixed);
        let mut add = |kind| {
            let known = &args[unknown.len()..];
            if !known.iter().any(|arg: &Arg| arg.kind == kind) {
                args.push(Arg::unplaced(kind, self.address_size));
            }
        };
        // The spiller may need scratch even if the shader itself does not.
        self.scratch.base.into_iter().for_each(&mut add);
        self.scratch.wave_offset.into_iter().for_each(&mut add);
        self.stage
            .standing_args()
            .iter()
            .copied()
            .for_each(&mut add);
        if self.kernargs.is_some() {
            add(ArgKind::KernargAddress);
        }
        (0..preloaded_dwords).for_each(|dword| add(ArgKind::Kernarg(4 * dword as u16)));
        if self.fills_sixteen_sgprs() {
            // The count of user SGPRs reaches up to the first system SGPR, so there must be one.
            add(ArgKind::Group(0));
        }
        for kind in read {
            match kind {
                // The hardware writes an axis only together with those before it.
                ArgKind::Local(axis) => (0..=axis).map(ArgKind::Local).for_each(&mut add),
                ArgKind::Unknown => {}
                kind => add(kind),
            }
        }
        if (args.iter()).any(|arg| matches!(arg.kind, ArgKind::TessU | ArgKind::LocalPacked)) {
            // Either arrives in place of a vertex shader's index.
            args.retain(|arg| arg.kind != ArgKind::VertexId);
        }
        if self.stage == Stage::Fragment && check_barycentrics(&args).is_err() {
            args.push(Arg::new(ArgKind::Pixel(PixelInput::PerspectiveCenter), 0));
        }
        let (unknown, known) = args.split_at_mut(unknown.len());
        let chosen = &mut known[self.fixed.len()..];
        chosen.sort_unstable_by_key(|arg| rank(arg.kind));
        self.number(chosen, unknown)?;
        if self.stage == Stage::Vertex || self.stage.is_merged() {
            chosen.sort_unstable_by_key(|arg| (arg.in_vgprs, arg.register));
        }
        Ok(args)
    }

    /// The first user SGPR after those that are fixed.
    fn first_free_sgpr(&self) -> u32 {
        let ends = self.fixed.iter().map(|arg| arg.end().into());
        ends.fold(self.stage.user_sgprs().start, u32::max)
    }

    /// The user SGPRs that the compiler may still give away once these arguments, which must not
    /// repeat, and the base of scratch have theirs. None if they do not fit.
    pub fn user_sgprs_left(&self, needed: impl IntoIterator<Item = ArgKind>) -> Option<u32> {
        let chosen = needed
            .into_iter()
            .chain(self.scratch.base)
            .filter(|&kind| !self.fixes(kind) && self.stage.takes_user_sgprs(kind));
        let dwords = chosen.map(|kind| u32::from(Arg::unplaced(kind, self.address_size).dwords));
        let end = self.stage.user_sgprs().end;
        end.checked_sub(self.first_free_sgpr() + dwords.sum::<u32>())
    }

    /// Some chips set up a wave32's SGPRs wrongly under HSA unless there are 16 to set up.
    fn fills_sixteen_sgprs(&self) -> bool {
        self.kernargs.is_some() && self.config.info().sgpr_init_bug && self.config.wave_size == 32
    }

    fn number(&self, known: &mut [Arg], unknown: &mut [Arg]) -> Result<(), String> {
        let (user, system) = known.split_at_mut(known.partition_point(|arg| arg.kind.is_user()));
        let mut next = NextFree {
            sgpr: self.first_free_sgpr(),
            vgpr: 0,
        };
        let user_sgprs = self.stage.user_sgprs();
        for arg in user {
            self.place(arg, &mut next)?;
            if next.sgpr > user_sgprs.end {
                return Err(format!(
                    "the shader needs `{}`, for which the {} user SGPRs have no room",
                    arg.kind,
                    user_sgprs.len()
                ));
            }
        }
        if self.fills_sixteen_sgprs() {
            next.sgpr = MAX_USER_SGPRS - system.iter().filter(|arg| !arg.in_vgprs).count() as u32;
        }
        for arg in system.iter_mut().chain(unknown) {
            if self.stage == Stage::Vertex && arg.kind == ArgKind::OffchipOffset {
                // The hardware first writes a word that only transform feedback reads.
                next.sgpr += 1;
            }
            self.place(arg, &mut next)?;
        }
        Ok(())
    }

    fn place(&self, arg: &mut Arg, next: &mut NextFree) -> Result<(), String> {
        let Some(register) = fixed_register(self.config, self.stage, arg.kind) else {
            return next.give(arg);
        };
        arg.register = register;
        if arg.in_vgprs {
            next.vgpr = next.vgpr.max(arg.end().into());
        }
        Ok(())
    }
}

impl Arg {
    /// An argument that has yet to be given its registers.
    #[doc(hidden)]
    pub fn unplaced(kind: ArgKind, address_size: AddressSize) -> Self {
        let mut arg = Self::new(kind, 0);
        if kind.is_table_address() {
            arg.dwords = address_size.dwords();
        }
        arg
    }
}

/// The first free register of each file.
struct NextFree {
    sgpr: u32,
    vgpr: u32,
}

impl NextFree {
    fn give(&mut self, arg: &mut Arg) -> Result<(), String> {
        let next = if arg.in_vgprs {
            &mut self.vgpr
        } else {
            &mut self.sgpr
        };
        arg.register = *next as u8;
        // An unknown argument that nothing reads has no size yet.
        arg.dwords = arg.dwords.max(1);
        *next += u32::from(arg.dwords);
        if *next > REGISTERS.into() {
            return Err(format!(
                "the shader's arguments take more than {REGISTERS} registers"
            ));
        }
        Ok(())
    }
}

/// Sorts arguments into the order of their registers. No shader has both Vulkan's and HSA's user
/// SGPRs, or the system SGPRs of two stages, so one order serves all.
fn rank(kind: ArgKind) -> (u8, u16) {
    match kind {
        ArgKind::Scratch | ArgKind::Rings => (0, 0),
        ArgKind::Own(_) | ArgKind::Unnamed | ArgKind::Unknown => (0, 0),
        ArgKind::VertexBuffers | ArgKind::TaskRings => (0, 1),
        ArgKind::BaseVertex => (0, 2),
        ArgKind::DrawId => (0, 3),
        ArgKind::StartInstance => (0, 4),
        ArgKind::ViewIndex => (0, 5),
        ArgKind::TaskRingEntry => (0, 6),
        ArgKind::Set(set) => (1, set.into()),
        ArgKind::SetTable => (1, u16::MAX),
        ArgKind::PushAddress => (2, 0),
        ArgKind::DynamicAddress => (2, 1),
        ArgKind::Push(byte) => (3, byte),
        ArgKind::Grid | ArgKind::GridAddress => (4, 0),

        ArgKind::KernargAddress => (5, 0),
        ArgKind::FlatScratchInit => (6, 0),
        ArgKind::Kernarg(byte) => (7, byte),

        ArgKind::Group(axis) => (8, axis.into()),
        ArgKind::GroupInfo => (9, 0),
        ArgKind::PrimMask => (9, 1),
        ArgKind::ProvokingVertex => (9, 2),
        ArgKind::OffchipOffset => (9, 3),
        ArgKind::ScratchOffset => (10, 0),
        ArgKind::Local(axis) => (11, axis.into()),
        ArgKind::LocalPacked => (12, 0),
        ArgKind::Pixel(input) => (13, input as u16),
        // The others have fixed registers.
        _ => (u8::MAX, 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kernargs;
    use ArgKind::*;
    use pretty_assertions::assert_eq;
    use shc_isa::{Config, Target};

    fn line(abi: &Abi, read: &[ArgKind]) -> String {
        let args = abi.assign(&[], read.iter().copied()).unwrap();
        args.iter()
            .map(Arg::to_string)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn user_sgprs_come_before_those_of_the_hardware() {
        assert_eq!(
            line(
                &Abi::default(),
                &[Local(1), Group(0), Push(8), Set(1), Push(8)]
            ),
            "scratch=s[0:1] set1=s2 push8=s3 group_x=s4 scratch_offset=s5 local_x=v0 local_y=v1"
        );
    }

    #[test]
    fn hsa_pads_the_user_sgprs_only_where_the_chip_needs_it() {
        let hsa = |wave_size| {
            Abi::hsa(
                Config::new(Target::Gfx1100, wave_size).unwrap(),
                Kernargs::default(),
            )
        };
        assert_eq!(
            line(&hsa(64), &[Group(1)]),
            "kernarg_address=s[0:1] group_y=s2"
        );
        assert_eq!(
            line(&hsa(32), &[Group(1)]),
            "kernarg_address=s[0:1] group_x=s14 group_y=s15"
        );
    }
}
