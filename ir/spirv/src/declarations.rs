//! The part of a module between its execution modes and its functions: annotations, types,
//! constants and variables.

use crate::binary::{Inst, Result, ensure, enumerant, refuse};
use crate::decorations::Number;
use crate::ids::{Definition, Facts};
use crate::options::Options;
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId, Types};
use spirv::{Op, StorageClass};

impl Translator {
    /// Reads up to the first function.
    pub fn read_declarations(&mut self, words: &[u32], options: &Options) -> Result {
        while (self.at as usize) < words.len() {
            let inst = Inst::at(words, self.at)?;
            match inst.op {
                Op::Function => break,
                Op::Variable => self.declare_global(inst)?,
                Op::Undef => self.declare_constant(inst, options)?,
                Op::String => {
                    self.ids.declare(
                        inst.first::<1>()?[0],
                        Types::VOID,
                        Definition::String(inst.at),
                    )?;
                }
                Op::Name => self.note_name(inst)?,
                Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                    let is_skipped = self.ids.get(inst.first::<3>()?[2]).definition
                        == Definition::NonSemanticSet;
                    ensure!(
                        is_skipped,
                        "only non-semantic instructions can stand outside a function"
                    );
                }
                Op::Nop | Op::ModuleProcessed | Op::MemberDecorateString | Op::DecorateString => {}
                op if op.is_constant() => self.declare_constant(inst, options)?,
                op if op.is_annotation() => self.decorations.read(&mut self.ids, inst)?,
                op if op.is_type() => self.declare_type(inst, options)?,
                op if op.is_debug() => {}
                _ => refuse!("the instruction is not supported here, outside a function"),
            }
            self.at = inst.end();
        }
        Ok(())
    }

    #[inline]
    pub fn type_named(&self, id: u32) -> Result<TypeId> {
        let entry = self.ids.get(id);
        ensure!(entry.definition == Definition::Type, "%{id} is not a type");
        Ok(entry.ty)
    }

    fn declare_type(&mut self, inst: Inst, options: &Options) -> Result {
        let ([id], operands) = inst.split()?;
        let decorated = self.decorated(id);
        let stride = decorated.number(Number::ArrayStride);
        let ty = match inst.op {
            Op::TypeVoid => Types::VOID,
            Op::TypeBool => self.types.add_scalar(Class::Bool, 1, false)?,
            Op::TypeInt => {
                let [_, bits, signedness] = inst.first()?;
                self.types.add_scalar(Class::Int, bits, signedness != 0)?
            }
            Op::TypeFloat if operands.len() < 2 => {
                self.types
                    .add_scalar(Class::Float, inst.first::<2>()?[1], true)?
            }
            Op::TypeVector => {
                let [_, component, count] = inst.first()?;
                self.types.add_vector(self.type_named(component)?, count)?
            }
            Op::TypeMatrix => {
                let [_, column, count] = inst.first()?;
                self.types
                    .add_repeated(Form::Matrix, self.type_named(column)?, count, None)?
            }
            Op::TypeArray => {
                let [_, element, length] = inst.first()?;
                // SPIR-V forbids a length of 0, but real shaders specialize the arrays that they do
                // not use to it.
                let length = self.constant_word(length)?.max(1);
                self.types
                    .add_repeated(Form::Array, self.type_named(element)?, length, stride)?
            }
            Op::TypeRuntimeArray => self.types.add_repeated(
                Form::RuntimeArray,
                self.type_named(inst.first::<2>()?[1])?,
                0,
                stride,
            )?,
            Op::TypeStruct => {
                self.members.clear();
                let is_decorated = self.ids.get(id).facts.contains(Facts::DECORATED);
                for (&member, index) in operands.iter().zip(0..) {
                    let decorated = is_decorated.then(|| self.decorations.of_member(id, index));
                    self.members
                        .push((self.type_named(member)?, decorated.unwrap_or_default()));
                }
                self.types.add_struct(id, decorated.marks, &self.members)?
            }
            Op::TypeCooperativeMatrixKHR => {
                self.declare_matrix_type(operands, options.matrix_layout)?
            }
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
                self.declare_opaque_type(inst.op, operands)?
            }
            Op::TypeRayQueryKHR | Op::TypeAccelerationStructureKHR => {
                self.declare_ray_type(inst.op, id)?
            }
            Op::TypePointer | Op::TypeForwardPointer => return self.declare_pointer(inst, stride),
            op => self.types.add_unsupported(op),
        };
        self.ids.declare(id, ty, Definition::Type).map(drop)
    }

    fn declare_pointer(&mut self, inst: Inst, stride: Option<u32>) -> Result {
        let [id, class] = inst.first()?;
        let class = enumerant(class, StorageClass::from_u32, "storage class")?;
        let pointee = (inst.op == Op::TypePointer)
            .then(|| self.type_named(inst.first::<3>()?[2]))
            .transpose()?;
        let entry = *self.ids.get(id);
        let earlier = &self.types[entry.ty];
        let is_forward = (earlier.form, earlier.element) == (Form::Pointer(class), Types::VOID);
        let ty = if entry.definition == Definition::Type && is_forward {
            entry.ty
        } else {
            let ty = self.types.add_pointer(class, stride);
            self.ids.declare(id, ty, Definition::Type)?.ty
        };
        self.types.point_at(ty, pointee.unwrap_or(Types::VOID));
        Ok(())
    }
}
