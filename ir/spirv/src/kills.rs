//! The instructions that discard a fragment, and the one that asks whether it has been.
//!
//! Vulkan lets `OpKill` terminate or demote. Shaders commonly sample after a `discard`, which needs
//! the discarded lanes as helpers. So it demotes where the shader takes derivatives and control can
//! simply go on, but not in a loop, which may count on the lane's leaving.

use crate::binary::{Inst, Result, ensure};
use crate::translator::Translator;
use crate::types::{Class, TypeId};
use shc_abi::ShaderStage;
use shc_nir::{Attrs, ConstructKind, Op, Type};
use shc_support::List;

/// Where control goes after an `OpKill` or an `OpTerminateInvocation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterKill {
    /// To the end of its `if`, which has no other arm.
    GoesOn,
    /// Out of the function.
    Returns,
}

impl Translator {
    fn check_fragment_stage(&self) -> Result {
        let stage = self.info.shader_stage;
        ensure!(
            stage == ShaderStage::Fragment,
            "this instruction belongs to fragment shaders, and this is a {stage} shader"
        );
        Ok(())
    }

    fn is_in_loop(&self) -> bool {
        let function = self.nir.function();
        let innermost = function.blocks[self.nir.current_block()].parent;
        std::iter::successors(innermost, |&id| function.constructs[id].parent)
            .any(|id| function.constructs[id].kind == ConstructKind::Loop)
    }

    /// `OpKill` and `OpTerminateInvocation`
    pub fn kill(&mut self, words: &[u32], after: AfterKill) -> Result {
        self.check_fragment_stage()?;
        self.spend(self.nir.depth() as u32)?;
        let demotes = Inst::at(words, self.at)?.op == spirv::Op::Kill
            && after == AfterKill::GoesOn
            && self.survey.takes_derivatives
            && !self.is_in_loop();
        let op = if demotes { Op::Demote } else { Op::Terminate };
        self.nir.inst(op, Type::VOID, &[], Attrs::None);
        Ok(())
    }

    /// `OpDemoteToHelperInvocation`
    pub fn demote(&mut self) -> Result {
        self.check_fragment_stage()?;
        self.nir.inst(Op::Demote, Type::VOID, &[], Attrs::None);
        Ok(())
    }

    /// `OpIsHelperInvocationEXT`
    pub fn is_helper_invocation(&mut self, ty: TypeId) -> Result<List> {
        self.check_fragment_stage()?;
        let is_helper = self.system_value(Op::IsHelperInvocation, &[]);
        self.result(ty, Class::Bool, &[is_helper])
    }
}
