//! The vertex shader of a draw. Its outputs are computed, constant or copies of each other, and the
//! fragment shader reads only some: all that a linker looks for.

use super::scene::{Link, Reading};
use crate::drawing::{Attribute, model_of};
use crate::random::layout::float_bits;
use crate::random::{Features, Generator};
use shc_abi::{ShaderStage, Varying};
use shc_nir::*;

impl Generator<'_> {
    pub(in crate::random) fn vertex_shader(&mut self) -> Shader {
        use Features as F;
        let flow = F::IFS | F::LOOPS | F::SCOPES | F::NESTS;
        let values = F::NARROW | F::WIDE | F::VECTORS | F::FLOATS | F::BUFFERS | F::VERTEX_CODE;
        let budget = self.rng.u32(..6) * u32::from(self.has(F::VERTEX_CODE));
        let features = self.features & (flow | values);
        let rng = self.rng.fork();
        let mut g = Generator::new(self.plan, ShaderStage::Vertex, features, rng, budget);
        let scene = g.scene();
        let mut info = self.plan.info.clone();
        info.shader_stage = ShaderStage::Vertex;
        info.scratch_size = 0;
        info.inputs = scene.attributes.iter().map(declared).collect();
        info.inputs.sort_by_key(|input| input.location);
        info.outputs = self.plan.info.inputs.clone();
        if g.has(F::VERTEX_CODE) && g.chance(25) {
            info.clip_distances = g.rng.u8(..6);
            info.cull_distances = g.rng.u8(..3);
        }

        for attribute in &scene.attributes[2..] {
            g.read_attribute(attribute);
        }
        g.declare_variables();
        g.body();
        g.pool.push(g.variables[0].value);
        let mut outputs = g.position();
        outputs.extend(g.distances(&info));
        outputs.extend(g.varyings());
        g.store_outputs(outputs);
        Shader::new(info, g.b.finish())
    }

    pub(in crate::random) fn load_vertex_id(&mut self) {
        let parts = [Op::LoadVertexIdZeroBase, Op::LoadFirstVertex];
        let parts = parts.map(|op| self.intrinsic(op, Type::B32, &[]));
        self.global = self.b.alu(Op::Iadd, &parts);
    }

    pub(in crate::random) fn vertex_system_value(&mut self) {
        use Op::*;
        let op = self.one_of(&[
            LoadVertexIdZeroBase,
            LoadFirstVertex,
            LoadInstanceId,
            LoadBaseInstance,
            LoadDrawId,
            LoadViewIndex,
        ]);
        let value = self.intrinsic(op, Type::B32, &[]);
        self.keep(value);
    }

    fn load_attribute(&mut self, attribute: &Attribute, component: u8) -> Value {
        let location = Location::Attribute(attribute.location);
        let io = Io::new(location, component, declared(attribute).kind);
        self.b.inst(Op::LoadInput, Type::B32, &[], Attrs::Io(io))
    }

    /// Some of its components, whether or not the format has them.
    fn read_attribute(&mut self, attribute: &Attribute) {
        let name = attribute.format.to_string();
        let wanted = self.rng.u8(1..16) | self.rng.u8(..16);
        for component in (0..4).filter(|component| wanted >> component & 1 != 0) {
            let mut value = self.load_attribute(attribute, component);
            let bits = model_of(&name).channel_bits(component.into());
            if name.contains("NORM") && bits > 0 {
                let most = (1 << (bits - u8::from(name.contains("SNORM")))) - 1;
                value = self.nearest_multiple(value, most);
            }
            self.keep(value);
        }
    }

    /// A second instance lies half of the framebuffer further down.
    fn position(&mut self) -> Vec<(Io, Value)> {
        let scene = self.scene();
        let mut position = [0, 1, 2, 3].map(|axis| self.load_attribute(&scene.attributes[0], axis));
        if scene.instances.len() > 1 {
            let instance = self.intrinsic(Op::LoadInstanceId, Type::B32, &[]);
            let instance = self.b.convert(Op::U2f, 32, instance);
            position[1] = self.b.alu(Op::Ffma, &[instance, position[3], position[1]]);
        }
        let io = |axis| Io::new(Location::Position, axis, TexelKind::Float);
        (0..).map(io).zip(position).collect()
    }

    /// None of them clips, since the pieces of a triangle would share quads. Some cull.
    fn distances(&mut self, info: &Info) -> Vec<(Io, Value)> {
        let distance = |index: u8| {
            let least = if index < info.clip_distances { 1 } else { -1 };
            let number = self.within(least..least + 4, false);
            let location = Location::Varying(Varying::Distances(index / 4));
            let io = Io::new(location, index % 4, TexelKind::Float);
            (io, self.b.convert(Op::I2f, 32, number))
        };
        (0..info.clip_distances + info.cull_distances)
            .map(distance)
            .collect()
    }

    fn varyings(&mut self) -> Vec<(Io, Value)> {
        let scene = self.scene();
        let mut outputs: Vec<(Io, Value)> = Vec::new();
        for axis in 0..2 {
            let value = self.load_attribute(&scene.attributes[1], axis);
            outputs.push((scene.links[0].io(axis), value));
        }
        for link in &scene.links[1..] {
            for index in 0..link.declared.components {
                let is_alike = |&&(io, value): &&(Io, Value)| {
                    self.b.ty(value).bits == link.declared.bits
                        && (io.kind == TexelKind::Float || link.declared.kind != TexelKind::Float)
                };
                let alike: Vec<_> = outputs[2..].iter().filter(is_alike).copied().collect();
                let value = if !alike.is_empty() && self.chance(20) {
                    self.one_of(&alike).1
                } else {
                    self.varying_value(link)
                };
                outputs.push((link.io(index), value));
            }
        }
        outputs
    }

    /// One that is interpolated is a small whole number, so that no blend of three has to round.
    fn varying_value(&mut self, link: &Link) -> Value {
        let bits = link.declared.bits;
        let uniform = self.chance(10);
        let Reading::Interpolated(_) = link.reading else {
            return self.pick(bits, uniform);
        };
        let range = if bits == 16 { 0..4 } else { -3..5 };
        if self.chance(15) {
            let number = self.rng.i32(range);
            return self.b.constant(bits, float_bits(bits, number.into()));
        }
        let any = self.pick(32, uniform);
        let low = self.with(Op::Iand, any, range.len() as u64 - 1);
        let number = self.with(Op::Iadd, low, range.start as u64);
        self.b.convert(Op::I2f, bits, number)
    }
}

fn declared(attribute: &Attribute) -> Declared {
    Declared {
        location: attribute.location,
        component: 0,
        components: 4,
        bits: 32,
        kind: model_of(&attribute.format.to_string()).kind(),
    }
}
