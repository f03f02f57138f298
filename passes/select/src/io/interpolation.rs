//! A fragment shader's inputs.
//!
//! For each channel of each attribute the LDS holds three coefficients: P0, the value at the first
//! vertex, and P10 and P20, the differences to the other two. A pixel's value is
//! `P0 + i * P10 + j * P20`. m0 says where they lie, and which quads belong to which primitive.
//!
//! ```text
//! before gfx11: the VALU reads the LDS       from gfx11 on: a load spreads them over the quad
//!                                            %p = lds_param_load           lanes: P0, P10, P20, 0
//! %t = v_interp_p1_f32 %i                    %t = v_interp_p10_f32 %p, %i, %p
//! %r = v_interp_p2_f32 %j, %t                %r = v_interp_p2_f32 %p, %j, %t
//! ```
//!
//! The load writes all four lanes of a quad, and its readers read them, active or not. A temp
//! promises neither, unless whole quads are active: an idle lane may have a value of its own in
//! that register, and a copy or a spill would leave the idle lanes behind. So elsewhere the load
//! goes to a linear VGPR.

use crate::Selection;
use crate::builder::{Sources, source_bit};
use crate::subgroup::IdleLanes;
use crate::values::require;
use shc_abi::{ArgKind, Stage};
use shc_isa::Op::{self as Hw, *};
use shc_isa::{Coefficient, DppControl, Interpolation};
use shc_machine::{AluModifiers, Class, InstFlags, InstId, Modifiers, Operand};
use shc_nir::{Attrs, Op, Value};

/// A channel of an attribute, or half of one.
#[derive(Clone, Copy)]
struct Input {
    attribute: Interpolation,
    bits: u8,
    /// What m0 must hold.
    primitives: Operand,
}

impl Selection<'_> {
    /// A flat, per-vertex or interpolated input.
    pub fn input(&mut self, value: Value) -> Option<Operand> {
        let inst = &self.nir[value];
        let Attrs::Io(io) = inst.attrs else {
            return None;
        };
        require(self.program.stage == Stage::Fragment && io.base <= Interpolation::LAST_ATTRIBUTE)?;
        let input = Input {
            attribute: Interpolation {
                attribute: io.base,
                channel: io.component,
                high: io.high_half,
                ..Interpolation::default()
            },
            bits: inst.ty.bits,
            primitives: self.argument_of_kind(ArgKind::PrimMask)?[0],
        };
        match (inst.op, self.nir.args(value)) {
            (Op::LoadInterpolatedInput, &[barycentrics]) => {
                let weights = [0, 1].map(|index| {
                    let weight = self.defined_component(barycentrics, index);
                    self.in_vgprs(weight.unwrap_or(Operand::ZERO))
                });
                Some(if self.has(lds_param_load) {
                    self.interpolate_in_registers(input, weights)
                } else {
                    self.interpolate_from_lds(input, weights)
                })
            }
            (Op::LoadInputVertex, &[vertex]) => {
                let vertex = self.operand(vertex).bits()?;
                self.value_at_vertex(input, u8::try_from(vertex).ok()?)
            }
            _ => self.value_at_vertex(input, 0),
        }
    }

    /// Emits an op that names the input. `srcs` lacks the one for m0.
    fn read_attribute(
        &mut self,
        op: Hw,
        result: Operand,
        srcs: &[Operand],
        input: Input,
    ) -> InstId {
        let mut srcs = Sources::from_iter(srcs.iter().copied());
        srcs.insert(op.info().srcs.len(), input.primitives);
        let inst = self.push(op, &[result], &srcs);
        let attribute = input.attribute.kept_by(op, self.config.target);
        self.program.insts[inst].modifiers = Modifiers::Attribute(attribute);
        inst
    }

    fn interpolate_from_lds(&mut self, input: Input, [i, j]: [Operand; 2]) -> Operand {
        let partial = self.program.new_temp(Class::V1);
        if input.bits == 16 {
            let result = self.program.new_temp(Class::V_HALF);
            self.read_attribute(v_interp_p1ll_f16, partial, &[i], input);
            self.read_attribute(v_interp_p2_f16, result, &[j, partial], input);
            return result;
        }
        let result = self.program.new_temp(Class::V1);
        self.read_attribute(v_interp_p1_f32, partial, &[i], input);
        // It adds to what its result's register holds.
        let second = self.read_attribute(v_interp_p2_f32, result, &[j, partial], input);
        self.program.insts[second].flags = InstFlags::TIED;
        result
    }

    fn interpolate_in_registers(&mut self, input: Input, [i, j]: [Operand; 2]) -> Operand {
        let coefficients = self.load_coefficients(input);
        let [first, second] = match input.bits {
            16 => [v_interp_p10_f16_f32, v_interp_p2_f16_f32],
            _ => [v_interp_p10_f32, v_interp_p2_f32_inreg],
        };
        let picking_halves = |sources: u8| AluModifiers {
            op_sel: if input.attribute.high { sources } else { 0 },
            ..AluModifiers::default()
        };
        let mods = picking_halves(source_bit(0) | source_bit(2));
        let partial = self.valu_with(first, &[coefficients, i, coefficients], mods);
        let mods = picking_halves(source_bit(0));
        self.valu_with(second, &[coefficients, j, partial], mods)
    }

    fn load_coefficients(&mut self, input: Input) -> Operand {
        let coefficients = if self.has_whole_quads() {
            self.program.new_temp(Class::V1)
        } else {
            self.linear_vgprs(0, 1)
        };
        self.read_attribute(lds_param_load, coefficients, &[], input);
        coefficients
    }

    /// For a flat or a per-vertex attribute the hardware takes no differences: each coefficient is
    /// one vertex's bits.
    fn value_at_vertex(&mut self, mut input: Input, vertex: u8) -> Option<Operand> {
        use Coefficient::*;
        input.attribute.coefficient = *[P0, P10, P20].get(usize::from(vertex))?;
        let word = if self.has(lds_param_load) {
            let coefficients = self.load_coefficients(input);
            let control = DppControl::quad_perm([vertex; 4]);
            self.move_by_dpp(coefficients, control, IdleLanes::AreRead)
        } else {
            let word = self.program.new_temp(Class::V1);
            self.read_attribute(v_interp_mov_f32, word, &[], input);
            word
        };
        Some(if input.attribute.high {
            self.word_op(Op::Ushr, word, Operand::constant(16))
        } else {
            word
        })
    }
}
