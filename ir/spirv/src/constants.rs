//! Constants and their specialization. They become values of the output at once, so that an
//! `OpSpecConstantOp` is translated like any other instruction, and folded.

use crate::binary::{self, Inst, Result, enumerant, refuse};
use crate::decorations::Number;
use crate::ids::{Definition, Facts};
use crate::options::{Options, SpecValue};
use crate::translator::Translator;
use crate::types::{Class, Form, Type, TypeId};
use shc_nir::simplify::float_bits;
use spirv::{BuiltIn, Op};

/// The bits of a scalar of this type, from the way that a person writes it.
fn parse(text: &str, class: Class, ty: &Type) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let mask = shc_nir::Type::scalar(ty.bits).mask();
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16)
            .ok()
            .filter(|&bits| bits <= mask);
    }
    match class {
        Class::Bool => ["false", "true", "0", "1"]
            .iter()
            .position(|&word| word == text)
            .map(|at| at as u64 & 1),
        Class::Int => {
            let range = if ty.signed {
                !i128::from(mask / 2)..=i128::from(mask / 2)
            } else {
                0..=i128::from(mask)
            };
            text.parse()
                .ok()
                .filter(|value| range.contains(value))
                .map(|value: i128| value as u64)
        }
        Class::Float if ty.bits == 32 => text.parse().ok().map(|value: f32| value.to_bits().into()),
        Class::Float => text.parse().ok().map(|value| float_bits(ty.bits, value)),
    }
}

impl Translator {
    pub fn declare_constant(&mut self, inst: Inst, options: &Options) -> Result {
        let ([ty, id], operands) = inst.split()?;
        let ty = self.type_named(ty)?;
        self.move_to(inst.at);
        let definition = match inst.op {
            Op::ConstantNull => Definition::Null,
            Op::Undef => Definition::Undefined,
            Op::ConstantComposite | Op::SpecConstantComposite => {
                Definition::Scalars(self.construct(ty, operands)?)
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                Definition::Scalars(self.replicate(ty, operands)?)
            }
            Op::SpecConstantOp => {
                let ([op], operands) = binary::split(operands)?;
                Definition::Scalars(self.compute(
                    enumerant(op, Op::from_u32, "opcode")?,
                    ty,
                    id,
                    operands,
                )?)
            }
            _ => {
                let bits = self.scalar_constant(inst, ty, options)?;
                Definition::Scalars(
                    self.scalars
                        .add([self.nir.constant(self.types[ty].bits, bits)]),
                )
            }
        };
        let is_wide = self.types[ty].bits == 64 && self.types[ty].form == Form::Scalar(Class::Int);
        self.ids.declare(id, ty, definition)?.facts |=
            Facts::CONSTANT | if is_wide { Facts::WIDE } else { Facts::empty() };
        if self.decorated(id).number(Number::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32) {
            self.entry.size_constant = Some(id);
        }
        self.spend(1)
    }

    fn scalar_constant(&mut self, inst: Inst, ty: TypeId, options: &Options) -> Result<u64> {
        let ([_, id], words) = inst.split()?;
        self.types.check_supported(ty)?;
        let ty = &self.types[ty];
        let (class, default) = match (inst.op, ty.form, words) {
            (Op::ConstantTrue | Op::SpecConstantTrue, Form::Scalar(Class::Bool), []) => {
                (Class::Bool, 1)
            }
            (Op::ConstantFalse | Op::SpecConstantFalse, Form::Scalar(Class::Bool), []) => {
                (Class::Bool, 0)
            }
            (
                Op::Constant | Op::SpecConstant,
                Form::Scalar(class @ (Class::Int | Class::Float)),
                _,
            ) => match *words {
                [word] if ty.bits <= 32 => (class, word.into()),
                [low, high] if ty.bits == 64 => (class, u64::from(high) << 32 | u64::from(low)),
                _ => refuse!("a constant of type {ty} cannot have {} words", words.len()),
            },
            _ => refuse!("the constant does not fit its type, {ty}"),
        };
        let is_fixed = matches!(inst.op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse);
        let Some(spec_id) = self
            .decorated(id)
            .number(Number::SpecId)
            .filter(|_| !is_fixed)
        else {
            return Ok(default);
        };
        self.entry.spec_ids.push(spec_id);
        Ok(
            match options
                .specialization
                .iter()
                .rfind(|given| given.id == spec_id)
                .map(|given| &given.value)
            {
                None => default,
                Some(&SpecValue::Bits(bits)) if class == Class::Bool => u64::from(bits != 0),
                Some(&SpecValue::Bits(bits)) => bits,
                Some(SpecValue::Text(text)) => {
                    let sign = if class == Class::Int && !ty.signed {
                        "u"
                    } else {
                        ""
                    };
                    let Some(bits) = parse(text, class, ty) else {
                        refuse!(
                            "specialization constant {spec_id} has type {sign}{ty}, and `{text}` is not such a value"
                        )
                    };
                    bits
                }
            },
        )
    }

    /// An integer constant, such as a length or a scope.
    pub fn constant_word(&mut self, id: u32) -> Result<u32> {
        let value = self.scalar(id, Class::Int)?;
        let bits = match self.nir.as_constant(value) {
            Some(bits) => bits,
            None => refuse!("%{id} must be a constant with a defined value"),
        };
        u32::try_from(bits).or_else(|_| refuse!("%{id} is {bits}, which is too large"))
    }
}
