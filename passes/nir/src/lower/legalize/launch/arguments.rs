//! The list of launch arguments, which `load_scalar_arg_amd` and `load_vector_arg_amd` index.
//!
//! Where the convention leaves the registers open, arguments are listed as the sweep asks for them.
//! Only those that are still read after it are given registers.

use super::Launch;
use shc_abi::{Abi, AddressSize, Arg, ArgKind, Registers, Stage};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// The `upper_bound` of an argument that may have any value.
pub const UNBOUNDED: u32 = 0;

pub struct Arguments {
    list: Vec<Arg>,
    /// How many entries at its start the convention fixes.
    fixed: usize,
    /// Which others may be added.
    registers: Registers,
    stage: Stage,
    address_size: AddressSize,
    /// How many entries at its start a dump without an `args:` line reads by index. There are none
    /// if some are fixed.
    unknown: usize,
}

impl Default for Arguments {
    fn default() -> Self {
        Self {
            list: Vec::new(),
            fixed: 0,
            registers: Registers::Fixed,
            stage: Stage::default(),
            address_size: AddressSize::Bits32,
            unknown: 0,
        }
    }
}

impl Arguments {
    pub fn restart(&mut self, abi: &Abi) {
        self.list.clear();
        self.list.extend(&abi.fixed);
        self.fixed = abi.fixed.len();
        self.registers = abi.registers;
        self.stage = abi.stage;
        self.address_size = abi.address_size;
        self.unknown = 0;
    }

    /// Takes account of a load in NIR that has no `args:` line. It reads one of the convention's
    /// arguments, if that has any.
    pub fn note_unlisted(&mut self, load: &Inst, index: usize) -> Result<(), Diagnostic> {
        if self.fixed == 0 && self.registers != Registers::SystemOnly {
            return self.add_unknown(load, index);
        }
        let cause = match self.list.get(index) {
            None => format!("the convention has no argument {index}"),
            Some(arg) if load.op == Op::LoadVectorArgAmd || load.ty.components > arg.dwords => {
                format!("this reads more than argument {index} holds, which is `{arg}`")
            }
            Some(_) => return Ok(()),
        };
        Err(Diagnostic::at(load.source as usize, cause))
    }

    /// Makes up an entry for an argument of which only this load tells.
    fn add_unknown(&mut self, load: &Inst, index: usize) -> Result<(), Diagnostic> {
        let unread = Arg {
            dwords: 0,
            ..Arg::new(ArgKind::Unknown, 0)
        };
        self.unknown = self.unknown.max(index + 1);
        self.list.resize(self.unknown, unread);
        let arg = &mut self.list[index];
        let in_vgprs = load.op == Op::LoadVectorArgAmd;
        if arg.dwords > 0 && arg.in_vgprs != in_vgprs {
            let message = format!("argument {index} is read as an SGPR and as a VGPR");
            return Err(Diagnostic::at(load.source as usize, message));
        }
        arg.in_vgprs = in_vgprs;
        arg.dwords = arg.dwords.max(load.ty.components);
        Ok(())
    }

    /// The value of an argument. It fails if the list is fixed and lacks it.
    pub fn load(&mut self, s: &mut Simplifier, kind: ArgKind) -> Result<Value, Diagnostic> {
        self.load_bounded(s, kind, UNBOUNDED)
    }

    /// The same for one that is known never to exceed `upper_bound`.
    pub fn load_bounded(
        &mut self,
        s: &mut Simplifier,
        kind: ArgKind,
        upper_bound: u32,
    ) -> Result<Value, Diagnostic> {
        // A fragment input can be listed as `none`.
        let is_wanted = |arg: &Arg| arg.kind == kind && arg.dwords > 0;
        let index = match self.list.iter().position(is_wanted) {
            Some(index) => index,
            None if self.registers.accepts(self.stage, kind) => {
                self.list.push(Arg::unplaced(kind, self.address_size));
                self.list.len() - 1
            }
            None => {
                let message = match self.registers {
                    Registers::Fixed => format!("this needs `{kind}` in the `args:` line"),
                    _ => format!("this needs `{kind}` among the convention's `args`"),
                };
                return Err(Diagnostic::at(s.source as usize, message));
            }
        };
        let arg = self.list[index];
        let op = if arg.in_vgprs {
            Op::LoadVectorArgAmd
        } else {
            Op::LoadScalarArgAmd
        };
        let attrs = Attrs::Arg {
            index: index as u32,
            upper_bound,
        };
        Ok(s.inst(op, Type::vector(32, arg.dwords), &[], attrs))
    }
}

impl Launch {
    /// From here on the shader's `args:` line stands, whatever dies, and any value may move.
    pub fn close(&mut self) {
        self.arguments.registers = Registers::Fixed;
        self.first_movable = Value(0);
    }

    /// Gives registers to the arguments that the function reads, if that is ours to do. No dead
    /// instruction may be listed.
    pub fn assign_registers(&mut self, shader: &mut Shader) -> Result<(), Diagnostic> {
        if self.arguments.registers == Registers::Fixed {
            return Ok(());
        }
        let list = &self.arguments.list;
        let unknown = self.arguments.unknown;
        let function = &mut shader.main;
        let read = function
            .values()
            .filter_map(|value| match function[value].attrs {
                Attrs::Arg { index, .. } => Some(list[index as usize].kind),
                _ => None,
            });
        // From gfx1100 on the hardware writes the local ids of a mesh group, and no vertex id.
        let has_local_ids = shader.info.shader_stage == shc_abi::ShaderStage::Mesh
            && self.abi.config.info().packed_local_ids;
        let read = read.chain(has_local_ids.then_some(ArgKind::LocalPacked));
        let args = self
            .abi
            .assign(&list[..unknown], read.chain(self.given_ids()))
            .map_err(|cause| Diagnostic::at(shader.info.source as usize, cause))?;

        for inst in function.insts.iter_mut() {
            if let Attrs::Arg { index, .. } = &mut inst.attrs
                && *index as usize >= unknown
            {
                // A load whose argument has gone is dead, and in no block.
                let kind = list[*index as usize].kind;
                *index = args.iter().position(|arg| arg.kind == kind).unwrap_or(0) as u32;
            }
        }
        self.arguments.list.clone_from(&args);
        shader.info.args = Some(args);
        Ok(())
    }
}
