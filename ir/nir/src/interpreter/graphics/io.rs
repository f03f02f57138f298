//! The ops that vertex and fragment shaders share, and the system values of a vertex.

use super::{ONLY_BEFORE_LOWERING, Vertex, Work};
use crate::interpreter::integer::signed;
use crate::interpreter::wave::{Wave, lanes};
use crate::*;

impl Wave<'_> {
    pub(in crate::interpreter) fn graphics_op(&mut self, value: Value) -> Result<(), String> {
        let Inst { op, attrs, .. } = self.function()[value];
        match (op, attrs, self.work) {
            (Op::StoreOutput, Attrs::Io(io), _) => self.store_output(value, io),
            // It runs single draws.
            (Op::LoadDrawId, ..) => self.define(value, |_, _, _| 0),
            (Op::LoadViewIndex, ..) => {
                self.define(value, |wave, _, _| wave.program.dispatch.view.into())
            }
            (.., Work::Vertices(vertices)) => self.vertex_op(value, vertices)?,
            (.., Work::Quads(quads)) => self.fragment_op(value, quads)?,
            (.., Work::Workgroup) => return Err("a compute shader has no such op".into()),
        }
        Ok(())
    }

    fn vertex_op(&mut self, value: Value, vertices: &[Vertex]) -> Result<(), String> {
        let Inst { op, ty, attrs, .. } = self.function()[value];
        let floats = self.floats();
        for lane in lanes(self.active) {
            let vertex = &vertices[lane];
            let bits = match (op, attrs) {
                (Op::LoadVertexIdZeroBase, _) => vertex.index.into(),
                (Op::LoadInstanceId, _) => vertex.instance.into(),
                (Op::LoadFirstVertex, _) => vertex.first_vertex.into(),
                (Op::LoadBaseInstance, _) => vertex.first_instance.into(),
                (Op::LoadInput, Attrs::Io(io)) => {
                    let vector = vertex.attributes.get(io.location);
                    match vector.map(|vector| vector[usize::from(io.component)].into()) {
                        Some(bits) if io.kind == TexelKind::Float && ty.bits == 16 => {
                            floats.write(16, floats.read(32, bits))
                        }
                        Some(bits) => bits,
                        None => floats.unspecified,
                    }
                }
                _ => return Err(ONLY_BEFORE_LOWERING.into()),
            };
            self.set(value, 0, lane, bits);
        }
        Ok(())
    }

    fn store_output(&mut self, store: Value, io: Io) {
        let stored = self.function().args(store)[0];
        let is_whole = self.function()[stored].ty.bits == 32;
        let floats = self.floats();
        for lane in lanes(self.active) {
            let bits = self.get(stored, 0, lane);
            let vectors = &mut self.outputs[lane].0;
            let known = vectors.iter().position(|vector| vector.0 == io.location);
            let index = known.unwrap_or_else(|| {
                vectors.push((io.location, [floats.unspecified as u32; 4]));
                vectors.len() - 1
            });
            let component = &mut vectors[index].1[usize::from(io.component)];
            let old = u64::from(*component);
            *component = match (io.location, io.kind) {
                _ if is_whole => bits,
                (Location::Varying(_), _) if io.high_half => old & 0xffff | bits << 16,
                (Location::Varying(_), _) => old & !0xffff | bits,
                (_, TexelKind::Float) => floats.write(32, floats.read(16, bits)),
                (_, TexelKind::Int) => signed(16, bits) as u64,
                (_, TexelKind::Uint) => bits,
            } as u32;
        }
    }
}
