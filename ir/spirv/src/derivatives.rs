//! Derivatives, which a fragment shader has, and a compute shader once it says how its invocations
//! make quads.

use crate::binary::{self, Result, ensure};
use crate::translator::Translator;
use crate::types::{Class, TypeId};
use crate::values::Components;
use shc_abi::ShaderStage;
use shc_nir::{Attrs, DerivativeGroup, Op, Type};
use shc_support::List;
use spirv::Op as Spv;

/// The derivative that an instruction gives, or the two whose magnitudes it adds.
#[inline]
fn ops_of(op: Spv) -> Option<(Op, Option<Op>)> {
    Some(match op {
        Spv::DPdx => (Op::Ddx, None),
        Spv::DPdy => (Op::Ddy, None),
        Spv::Fwidth => (Op::Ddx, Some(Op::Ddy)),
        Spv::DPdxFine => (Op::DdxFine, None),
        Spv::DPdyFine => (Op::DdyFine, None),
        Spv::FwidthFine => (Op::DdxFine, Some(Op::DdyFine)),
        Spv::DPdxCoarse => (Op::DdxCoarse, None),
        Spv::DPdyCoarse => (Op::DdyCoarse, None),
        Spv::FwidthCoarse => (Op::DdxCoarse, Some(Op::DdyCoarse)),
        _ => return None,
    })
}

#[inline]
pub fn is_derivative(op: Spv) -> bool {
    ops_of(op).is_some()
}

/// Whether it takes a derivative, or a level of detail from one.
#[inline]
pub fn needs_quads(op: Spv) -> bool {
    is_derivative(op)
        || matches!(
            op,
            Spv::ImageSampleImplicitLod
                | Spv::ImageSampleDrefImplicitLod
                | Spv::ImageSampleProjImplicitLod
                | Spv::ImageSampleProjDrefImplicitLod
                | Spv::ImageSparseSampleImplicitLod
                | Spv::ImageSparseSampleDrefImplicitLod
                | Spv::ImageQueryLod
        )
}

impl Translator {
    pub fn has_quads(&self) -> bool {
        self.info.shader_stage == ShaderStage::Fragment || self.info.derivative_group.is_some()
    }

    pub fn check_derivative_group(&self) -> Result {
        ensure!(
            self.info.shader_stage == ShaderStage::Fragment
                || self.info.shader_stage.has_workgroups(),
            "a {} shader has no derivatives",
            self.info.shader_stage
        );
        ensure!(
            self.has_quads(),
            "derivatives need the execution mode DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR"
        );
        Ok(())
    }

    /// Refuses a workgroup that its derivative group cannot divide into whole quads.
    pub fn check_whole_quads(&self) -> Result {
        let [x, y, z] = self.info.workgroup_size;
        let (fits, need) = match self.info.derivative_group {
            Some(DerivativeGroup::Quads) => (x % 2 == 0 && y % 2 == 0, "an even width and height"),
            Some(DerivativeGroup::Linear) => (x * y * z % 4 == 0, "a multiple of 4 invocations"),
            None => return Ok(()),
        };
        ensure!(
            fits,
            "the derivative group needs {need}, not {x} x {y} x {z}"
        );
        Ok(())
    }

    pub fn derivative(&mut self, op: Spv, ty: TypeId, operands: &[u32]) -> Result<List> {
        self.check_derivative_group()?;
        let (first, second) = ops_of(op).expect("a derivative");
        let given = self.components(binary::first::<1>(operands)?[0], Class::Float)?;
        let size = Type::scalar(given.bits);
        let nir = &mut self.nir;
        let values = given.iter().map(|&value| {
            let change = nir.inst(first, size, &[value], Attrs::None);
            let Some(second) = second else { return change };
            let other = nir.inst(second, size, &[value], Attrs::None);
            let magnitudes = [change, other].map(|change| nir.alu(Op::Fabs, &[change]));
            nir.alu(Op::Fadd, &magnitudes)
        });
        let values = Components::new(given.bits, values);
        self.result(ty, Class::Float, &values)
    }
}
