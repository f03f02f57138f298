//! What a lane knows of its place in the dispatch: ids, masks, descriptors and the launch
//! arguments.

use super::space::{GRID_ADDRESS, PUSH_ADDRESS, SET_TABLE_ADDRESS, set_address};
use super::wave::{Group, Wave, lanes};
use crate::*;
use shc_abi::{ArgKind, DescriptorKind};

impl Wave<'_> {
    pub fn system_value(&mut self, value: Value, group: &mut Group) -> Result<(), String> {
        let Inst { op, attrs, .. } = self.function()[value];
        let args = self.function().args(value);
        let (info, dispatch) = (self.program.info, self.program.dispatch);
        let axis = |vector: [u32; 3], axis: u8| u64::from(vector[usize::from(axis)]);
        let below = |lane: usize| (1u64 << lane) - 1;
        let all = u64::MAX >> (64 - self.size);
        match (op, attrs) {
            (Op::LoadLocalInvocationId, _) => {
                self.define(value, |wave, c, lane| axis(wave.local_id(lane), c))
            }
            (Op::LoadGlobalInvocationId, _) => self.define(value, |wave, c, lane| {
                axis(group.id, c) * axis(info.workgroup_size, c) + axis(wave.local_id(lane), c)
            }),
            (Op::LoadLocalInvocationIndex, _) => {
                let [width, height, _] = info.workgroup_size;
                self.define(value, |wave, _, lane| {
                    let [x, y, z] = wave.local_id(lane);
                    (x + width * (y + height * z)).into()
                })
            }
            (Op::LoadSubgroupInvocation, _) => self.define(value, |_, _, lane| lane as u64),
            (Op::LoadWorkgroupId, _) => self.define(value, |_, c, _| axis(group.id, c)),
            (Op::LoadNumWorkgroups, _) => self.define(value, |_, c, _| axis(dispatch.groups, c)),
            (Op::LoadWorkgroupSize, _) => {
                self.define(value, |_, c, _| axis(info.workgroup_size, c))
            }
            (Op::LoadSubgroupId, _) => self.define(value, |wave, _, _| wave.index.into()),
            (Op::LoadNumSubgroups, _) => {
                self.define(value, |wave, _, _| wave.program.waves().into())
            }
            (Op::LoadSubgroupSize, _) => self.define(value, |_, _, _| dispatch.wave_size.into()),
            (Op::LoadSubgroupEqMask, _) => self.define_mask(value, |lane| 1 << lane),
            (Op::LoadSubgroupLtMask, _) => self.define_mask(value, below),
            (Op::LoadSubgroupLeMask, _) => self.define_mask(value, |lane| below(lane) | 1 << lane),
            (Op::LoadSubgroupGeMask, _) => self.define_mask(value, |lane| all & !below(lane)),
            (Op::LoadSubgroupGtMask, _) => self.define_mask(value, |lane| all & !below(lane) << 1),
            (Op::InverseBallot, _) => {
                self.define(value, |wave, _, lane| wave.mask(args[0], lane) >> lane)
            }
            (Op::MbcntAmd, _) => self.define(value, |wave, _, lane| {
                u64::from((wave.mask(args[0], lane) & below(lane)).count_ones())
                    + wave.get(args[1], 0, lane)
            }),
            (Op::WriteInvocationAmd, _) => self.define(value, |wave, c, lane| {
                wave.get(
                    args[usize::from(wave.get(args[2], 0, lane) == lane as u64)],
                    c,
                    lane,
                )
            }),
            (Op::VulkanResourceReindex, _) => self.define(value, |wave, _, lane| {
                let [handle, elements] = [0, 1].map(|index| wave.get(args[index], 0, lane));
                handle.wrapping_add(elements.wrapping_mul(shc_abi::DESCRIPTOR_BYTES.into()))
            }),
            (Op::GetSsboSize, _) => {
                for lane in lanes(self.active) {
                    let (_, size) = self.buffer(args[0], lane, &mut group.space)?;
                    self.set(value, 0, lane, size.into());
                }
            }
            (_, Attrs::Resource { set, binding }) => {
                for lane in lanes(self.active) {
                    let handle =
                        group
                            .space
                            .handle(set, binding, self.get(args[0], 0, lane) as u32)?;
                    self.set(value, 0, lane, handle.into());
                }
            }
            (_, Attrs::Opaque { set, binding, kind }) => {
                for lane in lanes(self.active) {
                    let element = self.get(args[0], 0, lane) as u32;
                    let handle = match kind {
                        DescriptorKind::AccelerationStructure => {
                            group.space.handle(set.into(), binding, element)
                        }
                        _ => super::image::handle(dispatch, set.into(), binding, kind, element),
                    }?;
                    self.set(value, 0, lane, handle.into());
                }
            }
            (_, Attrs::Arg { index, .. }) => {
                let kind = info.args.as_ref().map(|args| args[index as usize].kind);
                let kind = kind
                    .filter(|kind| kind.is_named())
                    .ok_or("no `args:` line says what this is")?;
                if matches!(kind, ArgKind::Own(_) | ArgKind::DynamicAddress) {
                    return Err(format!("the interpreter has no value for `{kind}`"));
                }
                self.define(value, |wave, c, lane| {
                    wave.argument(kind, group.id, c, lane)
                });
            }
            _ => unreachable!("`{}` is not a system value", op.name()),
        }
        Ok(())
    }

    /// The place of a lane among all those of the workgroup.
    fn position(&self, lane: usize) -> u32 {
        self.index * self.size as u32 + lane as u32
    }

    fn local_id(&self, lane: usize) -> [u32; 3] {
        if self.program.info.derivative_group != Some(DerivativeGroup::Quads) {
            return self.launched_id(lane);
        }
        let [width, height, _] = self.program.info.workgroup_size;
        let quad = self.position(lane) / 4;
        let corner = self.position(lane) % 4;
        let row = quad / (width / 2) * 2 + corner / 2;
        [
            quad % (width / 2) * 2 + corner % 2,
            row % height,
            row / height,
        ]
    }

    /// The id that the hardware gives a lane. It knows nothing of quads.
    fn launched_id(&self, lane: usize) -> [u32; 3] {
        let index = self.position(lane);
        let [width, height, _] = self.program.info.workgroup_size;
        [
            index % width,
            index / width % height,
            index / width / height,
        ]
    }

    /// A value that has a bit for each lane.
    fn mask(&self, value: Value, lane: usize) -> u64 {
        let words = self.function()[value].ty.components.min(2);
        (0..words)
            .map(|word| self.get(value, word, lane) << (32 * word))
            .sum()
    }

    // The lint names any kind that is left to the last arm.
    #[deny(clippy::wildcard_enum_match_arm)]
    fn argument(&self, kind: ArgKind, group: [u32; 3], dword: u8, lane: usize) -> u64 {
        let dispatch = self.program.dispatch;
        let local = self.launched_id(lane);
        match kind {
            ArgKind::Set(set) => set_address(set.into()) >> (32 * dword),
            ArgKind::SetTable => SET_TABLE_ADDRESS,
            ArgKind::PushAddress => PUSH_ADDRESS >> (32 * dword),
            ArgKind::Push(at) => {
                let word = dispatch
                    .push_constants
                    .get(at.into()..)
                    .unwrap_or_default()
                    .iter()
                    .take(4);
                word.rfold(dispatch.unspecified, |bits, &byte| {
                    bits << 8 | u64::from(byte)
                })
            }
            ArgKind::Grid => dispatch.groups[usize::from(dword)].into(),
            ArgKind::GridAddress => GRID_ADDRESS >> (32 * dword),
            ArgKind::Group(axis) => group[usize::from(axis)].into(),
            ArgKind::GroupInfo => {
                (self.program.waves() | self.index << 6 | self.index << 20).into()
            }
            ArgKind::Local(axis) => local[usize::from(axis)].into(),
            ArgKind::LocalPacked => (local[0] | local[1] << 10 | local[2] << 20).into(),
            ArgKind::Scratch | ArgKind::ScratchOffset | ArgKind::Unnamed | ArgKind::Unknown => {
                dispatch.unspecified
            }
            ArgKind::KernargAddress | ArgKind::Kernarg(_) | ArgKind::FlatScratchInit => {
                dispatch.unspecified
            }
            ArgKind::Own(_) | ArgKind::DynamicAddress | _ => {
                unreachable!("the interpreter has no value for `{kind}`")
            }
        }
    }
}
