//! Fragment shaders, with the vertex shaders and the triangles that feed them.
//!
//! A fragment shader has the statements of a compute shader, less those that need a workgroup. Its
//! invocation's number is that of its pixel. This file has its entry point and its outputs.

mod helpers;
mod inputs;
pub(super) mod scene;
mod vertex;

use super::layout::float_bits;
use super::{Features, Generator};
use crate::drawing::model_of;
use scene::Scene;
use shc_nir::*;

impl<'a> Generator<'a> {
    fn scene(&self) -> &'a Scene {
        self.plan.scene.as_ref().expect("a draw has a scene")
    }

    /// Writes the entry point, and gives what it has to declare of its outputs.
    pub(super) fn fragment_main(&mut self) -> Vec<Declared> {
        self.prepare_memory();
        self.declare_variables();
        if self.has(Features::RETURNS) {
            self.body_with_returns();
        } else {
            self.body();
            self.observe_memory();
        }
        if self.chance(50) {
            self.mix_checksums();
        }
        if self.has(Features::STORES) && (self.scene().colors.is_empty() || self.chance(30)) {
            self.store_checksum();
        }
        let outputs = self.outputs();
        let declared = |(io, value): &(Io, Value)| match io.location {
            Location::Color(location) if io.component == 0 => Some(Declared {
                location,
                component: 0,
                components: 4,
                bits: self.b.ty(*value).bits,
                kind: io.kind,
            }),
            _ => None,
        };
        let mut colors: Vec<_> = outputs.iter().filter_map(declared).collect();
        colors.sort_by_key(|color| color.location);
        self.store_outputs(outputs);
        colors
    }

    /// The outputs come after the scope that returns leave, so the checksum waits in a register.
    fn body_with_returns(&mut self) {
        let attrs = Attrs::Register {
            ty: Type::B32,
            length: 0,
        };
        self.result = self.b.inst(Op::DeclReg, Type::B32, &[], attrs);
        let pool = self.pool.clone();
        let variables = self.variables.clone();
        self.returning_body(|g| {
            let args = [g.variables[0].value, g.result];
            let attrs = Attrs::Memory(Memory::aligned(4));
            g.b.inst(Op::StoreReg, Type::VOID, &args, attrs);
        });
        self.pool = pool;
        self.variables = variables;
        let attrs = Attrs::Memory(Memory::aligned(4));
        self.variables[0].value = self.b.inst(Op::LoadReg, Type::B32, &[self.result], attrs);
    }

    fn outputs(&mut self) -> Vec<(Io, Value)> {
        let scene = self.scene();
        let checksum = self.variables[0].value;
        self.pool.push(checksum);
        let mut outputs = Vec::new();
        for (index, &(location, format)) in scene.colors.iter().enumerate() {
            let model = model_of(format);
            let is_narrow = model.channel_bits(0) <= 16 && self.has(Features::NARROW);
            let bits = if is_narrow && self.chance(40) { 16 } else { 32 };
            for channel in 0..4 {
                let value = match (index, channel) {
                    (0, 0) => checksum,
                    _ => self.channel_value(format, channel, bits),
                };
                let io = Io::new(Location::Color(location), channel, model.kind());
                outputs.push((io, value));
            }
        }
        if scene.has_depth && self.chance(70) {
            let eighths = self.below(8, false);
            let eighths = self.b.convert(Op::U2f, 32, eighths);
            let depth = self.with(Op::Fmul, eighths, float_bits(32, 0.125));
            outputs.push((Io::new(Location::Depth, 0, TexelKind::Float), depth));
        }
        if self.has(Features::OUTPUTS) && self.chance(15) {
            let halves = [self.pick(32, false), self.pick(32, false)];
            let mask = self.b.alu(Op::Ior, &halves);
            outputs.push((Io::new(Location::SampleMask, 0, TexelKind::Uint), mask));
        }
        outputs
    }

    /// An integer that the channel holds, or a float that is no tie in any format and that 16 bits
    /// hold exactly.
    fn channel_value(&mut self, format: &str, channel: u8, bits: u8) -> Value {
        let model = model_of(format);
        let uniform = self.chance(15);
        let narrowing = match model.kind() {
            TexelKind::Float => {
                let small = self.small(bits, uniform);
                return self.with(Op::Fmul, small, float_bits(bits, 0.375));
            }
            TexelKind::Int => Op::Ishr,
            TexelKind::Uint => Op::Ushr,
        };
        let any = self.pick(bits, uniform);
        match model.channel_bits(channel.into()) {
            held if held == 0 || held == bits => any,
            held => {
                let raised = self.with(Op::Ishl, any, (bits - held).into());
                self.with(narrowing, raised, (bits - held).into())
            }
        }
    }

    fn store_outputs(&mut self, mut outputs: Vec<(Io, Value)>) {
        if self.chance(30) {
            self.rng.shuffle(&mut outputs);
        }
        for (io, value) in outputs {
            self.b
                .inst(Op::StoreOutput, Type::VOID, &[value], Attrs::Io(io));
        }
    }
}
