//! The ray instructions. This file knows their operands, and `shc-rays` the nodes.

use shc_isa::{RayNode, TexelFlags};
use shc_rays::{Ray, RayUnit, Unmodelled};

use super::Transfer;
use crate::fault::FaultKind;
use crate::registers::lanes_of;

impl From<Unmodelled> for FaultKind {
    fn from(part: Unmodelled) -> Self {
        Self::Unsupported(part.0.into())
    }
}

impl Transfer<'_, '_> {
    pub(super) fn intersect_rays(&mut self, node: RayNode, exec: u64) -> Result<(), FaultKind> {
        if self.inst.mods.texel.has(TexelFlags::A16) {
            return Err(Unmodelled("a ray with a 16-bit direction").into());
        }
        if exec == 0 {
            return Ok(());
        }
        let unit = RayUnit::decode(self.registers.tuple(self.inst.srcs[1]));
        let unit = unit.ok_or_else(|| {
            FaultKind::Descriptor("its type is not that of a bounding volume hierarchy".into())
        })?;
        let memory = self.device();
        let load = |address, dwords: &mut [u32]| {
            let found = memory.range(address, 4 * dwords.len());
            let (region, offset) = found.map_err(|fault| fault.kind)?;
            for (index, dword) in dwords.iter_mut().enumerate() {
                *dword = region.load(offset + 4 * index, 4) as u32;
            }
            Ok::<_, FaultKind>(())
        };
        for lane in lanes_of(exec) {
            let (pointer, ray) = self.ray_in_lane(node, lane);
            let result = unit.intersect(pointer, &ray, load)?;
            let bits = (result.iter()).rfold(0, |above, &dword| above << 32 | u128::from(dword));
            self.give(lane, bits);
        }
        Ok(())
    }

    /// The address has the node's pointer, and then the ray.
    fn ray_in_lane(&self, node: RayNode, lane: usize) -> (u64, Ray) {
        let mut registers = self.inst.srcs[0].regs();
        let mut next = || (registers.next()).map_or(0, |reg| self.registers.vector(reg)[lane]);
        let mut pointer = u64::from(next());
        if node == RayNode::Pointer64 {
            pointer |= u64::from(next()) << 32;
        }
        let mut float = || f32::from_bits(next());
        let ray = Ray {
            extent: float(),
            origin: [float(), float(), float()],
            direction: [float(), float(), float()],
            inverse_direction: [float(), float(), float()],
        };
        (pointer, ray)
    }
}
