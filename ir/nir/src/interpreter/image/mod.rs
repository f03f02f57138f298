//! Image ops and derivatives. This is a plain model of what Vulkan asks: it takes handles, and
//! knows nothing of descriptors, of tiling or of the simulator's texture unit.

pub mod bound;
mod cube;
mod format;
mod texture;

use super::Dispatch;
use super::integer::signed;
use super::memory::combine;
use super::wave::{Group, Wave, lanes};
use crate::*;
use bound::{Sampler, View};
use cube::Face;
use shc_abi::DescriptorKind;
use texture::{Colour, Lookup, from_bytes};

/// A handle is one of these plus an index into the dispatch's images or its samplers.
const FIRST_IMAGE: u32 = 0xa000_0000;
const FIRST_SAMPLER: u32 = 0xc000_0000;
const NO_DESCRIPTOR: &str =
    "a handle names no descriptor of its kind: is its index past the array?";

/// Whether each view lies within its buffer, and the shader is one that the model can run.
pub fn check_bindings(
    shader: &Shader,
    dispatch: &Dispatch,
    buffers: &[Vec<u8>],
) -> Result<(), String> {
    let has_any = !dispatch.images.is_empty() || !dispatch.samplers.is_empty();
    if has_any && shader.info.args.is_some() {
        return Err("the interpreter takes images and samplers only before lowering".into());
    }
    for bound in &dispatch.images {
        let Some(view) = &bound.view else { continue };
        let has_levels = !view.levels.is_empty() && view.levels.end <= u32::BITS;
        let fits = |buffer: &Vec<u8>| view.level_start(view.levels.end) <= buffer.len() as u128;
        if !has_levels || !buffers.get(view.buffer).is_some_and(fits) {
            return Err(format!(
                "the image at binding {} of set {} lies outside the buffers",
                bound.binding, bound.set
            ));
        }
    }
    Ok(())
}

/// The handle of an element of a binding of images or samplers. One past the end of its array leads
/// nowhere.
pub fn handle(
    dispatch: &Dispatch,
    set: u32,
    binding: u32,
    kind: DescriptorKind,
    element: u32,
) -> Result<u32, String> {
    let (first, places): (_, Vec<_>) = if kind == DescriptorKind::Sampler {
        let places = dispatch
            .samplers
            .iter()
            .map(|bound| (bound.set, bound.binding));
        (FIRST_SAMPLER, places.collect())
    } else {
        let places = dispatch
            .images
            .iter()
            .map(|bound| (bound.set, bound.binding));
        (FIRST_IMAGE, places.collect())
    };
    if !places.contains(&(set, binding)) {
        return Err(format!(
            "nothing of its kind is bound to binding {binding} of set {set}"
        ));
    }
    let mut elements = (first..)
        .zip(places)
        .filter(|&(_, place)| place == (set, binding));
    Ok(elements
        .nth(element as usize)
        .map_or(0, |(handle, _)| handle))
}

/// One lane's part of an image op.
struct Call<'a> {
    wave: &'a Wave<'a>,
    op: Op,
    ty: Type,
    image: Image,
    operands: ImageOperands,
    lane: usize,
}

impl Wave<'_> {
    pub fn access_image(
        &mut self,
        value: Value,
        image: Image,
        group: &mut Group,
    ) -> Result<(), String> {
        let function = self.function();
        let Inst { op, ty, .. } = function[value];
        let operands = ImageOperands::decode(function.args(value), image);
        if Through::of(function[operands.image].ty) == Through::Descriptor {
            return Err("the interpreter takes images only before lowering".into());
        }
        for lane in lanes(self.lanes_that_access(value)) {
            let call = Call {
                wave: self,
                op,
                ty,
                image,
                operands,
                lane,
            };
            let result = call.run(group.space.buffers)?;
            let channels = ty.components - u8::from(image.is_sparse);
            for component in 0..channels {
                self.set(value, component, lane, result[usize::from(component)]);
            }
            // All memory is resident.
            if image.is_sparse {
                self.set(value, channels, lane, 0);
            }
        }
        Ok(())
    }

    pub fn cube(&mut self, value: Value) {
        let direction = self.function().args(value)[0];
        let floats = self.floats();
        self.define(value, |wave, component, lane| {
            let direction = [0, 1, 2].map(|axis| floats.read(32, wave.get(direction, axis, lane)));
            let face = Face::of(direction);
            let [s, t, _] = face.local(direction);
            let results = [t, s, 2.0 * direction[face.axis()], face.0 as f64];
            floats.write(32, results[usize::from(component)])
        });
    }

    pub fn derivative(&mut self, value: Value) {
        let Inst { op, ty, .. } = self.function()[value];
        let operand = self.function().args(value)[0];
        let floats = self.floats();
        self.define(value, |wave, component, lane| {
            if !wave.has_whole_quad(lane) {
                return floats.unspecified;
            }
            let (from, step) = match op {
                Op::DdxFine => (lane & !1, 1),
                Op::DdyFine => (lane & !2, 2),
                Op::Ddx | Op::DdxCoarse => (lane & !3, 1),
                _ => (lane & !3, 2),
            };
            let [to, from] = [from + step, from].map(|lane| wave.get(operand, component, lane));
            floats.evaluate(Op::Fsub, ty.bits, ty.bits, [to, from, 0, 0])
        });
    }

    fn has_whole_quad(&self, lane: usize) -> bool {
        self.active >> (lane & !3) & 15 == 15
    }
}

impl Call<'_> {
    fn run(&self, buffers: &mut [Vec<u8>]) -> Result<Colour, String> {
        let dispatch = self.wave.program.dispatch;
        let bound = self.named(&dispatch.images, FIRST_IMAGE, self.operands.image)?;
        let Some(view) = &bound.view else {
            return Ok([0; 4]);
        };
        if self.op.is_image_query() {
            return Ok(self.query(view));
        }
        let memory = &mut buffers[view.buffer];
        if self.op.is(Properties::WRITES) {
            return self.write(view, memory);
        }
        let colour = match self.operands.sampler {
            Some(sampler) => {
                let bound = self.named(&dispatch.samplers, FIRST_SAMPLER, sampler)?;
                self.sample(view, memory, &bound.sampler)?
            }
            None => view.fetch(memory, self.level(), self.place(), self.sample_index()),
        };
        Ok(colour.map(|channel| self.narrowed(channel)))
    }

    fn named<'a, T>(&self, list: &'a [T], first: u32, handle: Value) -> Result<&'a T, String> {
        let index = (self.wave.get(handle, 0, self.lane) as u32).wrapping_sub(first);
        list.get(index as usize).ok_or_else(|| NO_DESCRIPTOR.into())
    }

    /// The first components of an operand in some lane, converted. The rest are 0.
    fn components<T: Default>(
        &self,
        operand: Option<Value>,
        lane: usize,
        convert: impl Fn(u8, u64) -> T,
    ) -> [T; 4] {
        [0, 1, 2, 3].map(|component| match operand {
            Some(operand) if component < self.wave.function()[operand].ty.components => convert(
                self.wave.function()[operand].ty.bits,
                self.wave.get(operand, component, lane),
            ),
            _ => T::default(),
        })
    }

    fn integers(&self, operand: Option<Value>) -> [i64; 4] {
        self.components(operand, self.lane, signed)
    }

    fn numbers(&self, operand: Option<Value>, lane: usize) -> [f64; 4] {
        let floats = self.wave.floats();
        self.components(operand, lane, |size, bits| floats.read(size, bits))
    }

    fn number(&self, operand: Option<Value>) -> Option<f64> {
        operand.map(|_| self.numbers(operand, self.lane)[0])
    }

    fn level(&self) -> u64 {
        self.integers(self.operands.lod)[0] as u64
    }

    fn sample_index(&self) -> u64 {
        self.integers(self.operands.sample)[0] as u64
    }

    /// The x, y, and layer or slice of an op without a sampler.
    fn place(&self) -> [i64; 3] {
        let coord = self.integers(self.operands.coord);
        let offset = self.integers(self.operands.offset);
        let [x, y, z] = [0, 1, 2].map(|axis| i64::from((coord[axis] + offset[axis]) as i32));
        match self.image.dim {
            Dim::D1 => [x, 0, y],
            _ => [x, y, z],
        }
    }

    fn query(&self, view: &View) -> Colour {
        match self.op {
            Op::QueryLevels => return [view.levels.len() as u64; 4],
            Op::TextureSamples | Op::BindlessImageSamples => return [view.samples.into(); 4],
            _ => {}
        }
        let Some(size) = view.size(self.level()) else {
            return [self.wave.program.dispatch.unspecified; 4];
        };
        let [width, height, planes] = size.map(|size| size as u64);
        match self.image.dim {
            Dim::D1 => [width, planes, 0, 0],
            Dim::Cube => [width, height, planes / 6, 0],
            _ => [width, height, planes, 0],
        }
    }

    fn sample(&self, view: &View, memory: &[u8], sampler: &Sampler) -> Result<Colour, String> {
        let operands = &self.operands;
        let floats = self.wave.floats();
        if view
            .size(view.levels.len() as u64 - 1)
            .is_none_or(|size| size.contains(&0))
        {
            return Err("the view has no texel to sample".into());
        }
        if self.op.takes_derivatives() && !self.wave.has_whole_quad(self.lane) {
            return Ok([floats.unspecified; 4]);
        }
        let three = |operand, lane| {
            let [x, y, z, _] = self.numbers(operand, lane);
            [x, y, z]
        };
        let [x, y, z, _] = self.integers(operands.offset);
        let layer_at = self.image.gradients(Through::Handle);
        let lookup = Lookup {
            view,
            memory,
            sampler,
            dim: self.image.dim,
            coord: three(operands.coord, self.lane),
            layer: self.numbers(operands.coord, self.lane)[usize::from(layer_at)],
            offset: [x, y, z],
            comparator: self.number(operands.comparator),
        };
        let lod = match self.op {
            Op::Tg4 => return Ok(lookup.gather(self.image.component)),
            Op::Txl => self.numbers(operands.lod, self.lane)[0],
            Op::Txd => lookup.level_of_detail(
                [operands.ddx, operands.ddy].map(|change| three(change, self.lane)),
            ),
            _ => {
                let corner = |index| three(operands.coord, (self.lane & !3) + index);
                let change = |to: [f64; 3]| [0, 1, 2].map(|axis| to[axis] - corner(0)[axis]);
                lookup.level_of_detail([change(corner(1)), change(corner(2))])
            }
        };
        let biased = lod + self.number(operands.bias).unwrap_or(0.0);
        let least = self.number(operands.min_lod).unwrap_or(f64::NEG_INFINITY);
        let clamped = lookup.clamped(biased, least);
        if self.op == Op::Lod {
            let both = [
                lookup.level(clamped),
                lod + f64::from(sampler.bias),
                0.0,
                0.0,
            ];
            return Ok(both.map(|number| floats.write(32, number)));
        }
        Ok(lookup.sample(clamped))
    }

    /// A store or an atomic. One outside the image does nothing, and gives 0.
    fn write(&self, view: &View, memory: &mut [u8]) -> Result<Colour, String> {
        let Some(range) = view.bytes_of(self.level(), self.place(), self.sample_index()) else {
            return Ok([0; 4]);
        };
        let bytes = &mut memory[range];
        let floats = self.wave.floats();
        let data = self.operands.data.expect("a write has data");
        let old = from_bytes(bytes) as u64;
        let texel = if let Some(atomic) = self.image.atomic {
            if 8 * bytes.len() != usize::from(self.ty.bits) {
                return Err(format!("the texels do not have {} bits", self.ty.bits));
            }
            let operands = [self.operands.expected.unwrap_or(data), data];
            let operand = |index: usize| self.wave.get(operands[index], 0, self.lane);
            combine(&floats, atomic, self.ty.bits, old, operand).into()
        } else {
            let mut colour =
                self.components(Some(data), self.lane, |size, bits| match self.image.kind {
                    TexelKind::Float if size == 16 => floats.write(32, floats.read(16, bits)),
                    TexelKind::Int => signed(size, bits) as u64,
                    _ => bits,
                });
            colour[self.wave.function()[data].ty.components.into()..].fill(floats.unspecified);
            view.format
                .write(colour)
                .ok_or("no shader can write the image's format")?
        };
        bytes.copy_from_slice(&texel.to_le_bytes()[..bytes.len()]);
        Ok([old; 4])
    }

    /// A channel in the size of the result. An integer that 16 bits cannot hold is unspecified.
    fn narrowed(&self, channel: u64) -> u64 {
        let floats = self.wave.floats();
        match self.image.kind {
            _ if self.ty.bits != 16 => channel,
            TexelKind::Float => floats.evaluate(Op::F2f16Rtz, 32, 16, [channel, 0, 0, 0]),
            TexelKind::Int if i16::try_from(channel as i64).is_ok() => channel,
            TexelKind::Uint if u16::try_from(channel).is_ok() => channel,
            _ => floats.unspecified,
        }
    }
}
