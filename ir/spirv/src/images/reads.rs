//! The instructions that give texels: samples, gathers, fetches and reads, and their sparse forms.

use super::operands::{FOUR_OFFSETS, ONE_OFFSET, Request};
use super::{Direction, ImageType, Resource};
use crate::binary::{self, Result, ensure, refuse};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use crate::values::Components;
use arrayvec::ArrayVec;
use shc_nir::{Access, Dim, Image, ImageOperands, Op, TexelKind, Through, Type, Value};
use shc_support::List;
use spirv::{ImageOperands as Mask, Op as Spv};

/// How an instruction finds its texels.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Read,
}

bitflags::bitflags! {
    /// What an instruction does besides.
    #[derive(Clone, Copy)]
    struct Variant: u8 {
        /// It compares each texel with a reference value.
        const DREF = 1;
        /// The coordinates end in a divisor.
        const PROJ = 1 << 1;
        /// The result is a struct of a residency code and the texel.
        const SPARSE = 1 << 2;
    }
}

fn row(op: Spv) -> Option<(Method, Variant)> {
    use Method::*;
    const PLAIN: Variant = Variant::empty();
    const DREF: Variant = Variant::DREF;
    const PROJ: Variant = Variant::PROJ;
    const SPARSE: Variant = Variant::SPARSE;
    Some(match op {
        Spv::ImageSampleImplicitLod => (ImplicitLod, PLAIN),
        Spv::ImageSampleExplicitLod => (ExplicitLod, PLAIN),
        Spv::ImageSampleDrefImplicitLod => (ImplicitLod, DREF),
        Spv::ImageSampleDrefExplicitLod => (ExplicitLod, DREF),
        Spv::ImageSampleProjImplicitLod => (ImplicitLod, PROJ),
        Spv::ImageSampleProjExplicitLod => (ExplicitLod, PROJ),
        Spv::ImageSampleProjDrefImplicitLod => (ImplicitLod, PROJ | DREF),
        Spv::ImageSampleProjDrefExplicitLod => (ExplicitLod, PROJ | DREF),
        Spv::ImageGather => (Gather, PLAIN),
        Spv::ImageDrefGather => (Gather, DREF),
        Spv::ImageFetch => (Fetch, PLAIN),
        Spv::ImageRead => (Read, PLAIN),
        Spv::ImageSparseSampleImplicitLod => (ImplicitLod, SPARSE),
        Spv::ImageSparseSampleExplicitLod => (ExplicitLod, SPARSE),
        Spv::ImageSparseSampleDrefImplicitLod => (ImplicitLod, SPARSE | DREF),
        Spv::ImageSparseSampleDrefExplicitLod => (ExplicitLod, SPARSE | DREF),
        Spv::ImageSparseGather => (Gather, SPARSE),
        Spv::ImageSparseDrefGather => (Gather, SPARSE | DREF),
        Spv::ImageSparseFetch => (Fetch, SPARSE),
        Spv::ImageSparseRead => (Read, SPARSE),
        _ => return None,
    })
}

/// Whether [`Translator::image_instruction`] takes it.
#[inline]
pub fn is_image_op(op: Spv) -> bool {
    let is_within = |first: Spv, last: Spv| (first as u32..=last as u32).contains(&(op as u32));
    is_within(Spv::SampledImage, Spv::ImageQuerySamples)
        || is_within(
            Spv::ImageSparseSampleImplicitLod,
            Spv::ImageSparseTexelsResident,
        )
        || op == Spv::ImageSparseRead
}

/// The channels of a texel, and then the residency code if there is one.
type Texel = ArrayVec<Value, 5>;

impl Translator {
    pub fn image_instruction(&mut self, op: Spv, ty: TypeId, operands: &[u32]) -> Result<List> {
        match op {
            Spv::SampledImage => self.join_sampler(ty, operands),
            Spv::Image => self.drop_sampler(ty, operands),
            Spv::ImageSparseTexelsResident => {
                let code = self.word(binary::first::<1>(operands)?[0])?;
                let is_resident = self.with_constant(Op::Ieq, code, 0);
                self.result(ty, Class::Bool, &[is_resident])
            }
            _ => match row(op) {
                Some((method, variant)) => self.read_image(method, variant, ty, operands),
                None => self.query_image(op, ty, operands),
            },
        }
    }

    fn read_image(
        &mut self,
        method: Method,
        variant: Variant,
        ty: TypeId,
        words: &[u32],
    ) -> Result<List> {
        let resource = self.image_operand(binary::first::<1>(words)?[0])?;
        let is_sparse = variant.contains(Variant::SPARSE);
        let (code_type, texel_type) = match self.types.members(ty) {
            _ if !is_sparse => (None, ty),
            &[code, texel] if self.types[ty].form == Form::Struct => (Some(code.ty), texel.ty),
            _ => refuse!("the result must be a struct of a residency code and a texel"),
        };
        let wanted = self.result_size(texel_type, resource.ty.class())?;
        let (op, mut image, request) = match method {
            Method::Fetch | Method::Read => self.unfiltered(method, resource, words)?,
            _ => self.filtered(method, variant, resource, words)?,
        };
        image.is_sparse = is_sparse;
        let channels = match op {
            Op::Tg4 => 4,
            _ if variant.contains(Variant::DREF) => 1,
            _ => wanted.components,
        };
        let size = Type::vector(resource.ty.bits, channels + u8::from(is_sparse));
        let mut texel = match request.offsets {
            Some(offsets) => self.gather_apart(size, image, request.operands, offsets),
            None => self.texel(op, size, image, &request.operands),
        };

        let code = match code_type {
            Some(ty) => {
                let code = texel.pop().expect("a residency code");
                Some(self.integer_result(ty, code)?)
            }
            None => None,
        };
        let converted = texel
            .iter()
            .map(|&channel| self.resize(conversion(image.kind), wanted.bits, channel));
        let converted = Components::new(wanted.bits, converted);
        let channels = self.result(texel_type, resource.ty.class(), &converted)?;
        let mut list = self.scalars.add([]);
        for part in code.into_iter().chain([channels]) {
            self.append_all(&mut list, part)?;
        }
        Ok(list)
    }

    fn texel(&mut self, op: Op, ty: Type, image: Image, operands: &ImageOperands) -> Texel {
        let value = self.nir.image(op, ty, image, operands);
        if image.access & (Access::RESTRICT | Access::COHERENT) == Access::RESTRICT {
            self.images.restricted_reads.push(value);
        }
        (0..ty.components)
            .map(|index| self.nir.channel(value, index))
            .collect()
    }

    /// The hardware takes one offset, so each texel comes from a gather of its own, of which it is
    /// the upper left.
    fn gather_apart(
        &mut self,
        ty: Type,
        image: Image,
        mut operands: ImageOperands,
        offsets: [Value; 4],
    ) -> Texel {
        const UPPER_LEFT: usize = 3;
        let mut texel = Texel::new();
        let mut code = self.nir.constant(32, 0);
        for offset in offsets {
            operands.offset = Some(offset);
            let gathered = self.texel(Op::Tg4, ty, image, &operands);
            texel.push(gathered[UPPER_LEFT]);
            if let Some(&own) = gathered.get(4) {
                code = self.nir.alu(Op::Ior, &[code, own]);
            }
        }
        texel.extend(image.is_sparse.then_some(code));
        texel
    }

    /// A fetch or a read.
    fn unfiltered(
        &mut self,
        method: Method,
        mut resource: Resource,
        words: &[u32],
    ) -> Result<(Op, Image, Request)> {
        let ([id, coordinates], words) = binary::split(words)?;
        let ImageType {
            dim,
            is_storage,
            is_attachment,
            ..
        } = resource.ty;
        resource.sampler = None;
        let (op, allowed) = match (method, dim) {
            (Method::Read, _) if is_storage => (Op::BindlessImageLoad, Mask::empty()),
            (Method::Read, Dim::D2) if is_attachment => (Op::Txf, Mask::empty()),
            (Method::Read, _) if is_attachment => (Op::TxfMs, Mask::empty()),
            (Method::Fetch, Dim::Multisampled) if !is_storage => (Op::TxfMs, ONE_OFFSET),
            (Method::Fetch, _) if !is_storage && dim != Dim::Cube => (Op::Txf, ONE_OFFSET),
            _ => refuse!("the instruction cannot read %{id}, {}", resource.ty),
        };
        let mut request = self.request(resource, words, allowed | Mask::LOD | Mask::SAMPLE)?;
        request.operands.coord = Some(if is_attachment {
            self.own_texel(coordinates)?
        } else {
            self.texel_coordinates(coordinates, &resource)?
        });
        let image = match op {
            Op::BindlessImageLoad => self.storage_attributes(&request.resource, Direction::Read),
            _ => self.attributes(&request.resource),
        };
        Ok((op, image, request))
    }

    /// The coordinates in an input attachment, of which the instruction gives the offset from the
    /// fragment's own pixel.
    fn own_texel(&mut self, offset: u32) -> Result<Value> {
        ensure!(
            self.info.shader_stage == shc_abi::ShaderStage::Fragment,
            "only a fragment shader has input attachments"
        );
        let offset = self.leading(offset, Class::Int, 2)?;
        let position = self.system_value(Op::LoadFragCoord, &[]);
        let [x, y] = [0, 1].map(|axis| {
            let along = self.nir.channel(position, axis);
            let pixel = self.nir.convert(Op::F2i, 32, along);
            self.nir.alu(Op::Iadd, &[pixel, offset[usize::from(axis)]])
        });
        let layer = self.system_value(Op::LoadLayerId, &[]);
        Ok(self.nir.vector(&[x, y, layer]))
    }

    /// A sample or a gather.
    fn filtered(
        &mut self,
        method: Method,
        variant: Variant,
        resource: Resource,
        words: &[u32],
    ) -> Result<(Op, Image, Request)> {
        let ([id, coordinates], mut words) = binary::split(words)?;
        let ty = resource.ty;
        let compares = variant.contains(Variant::DREF);
        self.check_filterable(id, &resource)?;
        ensure!(
            !compares || ty.kind == TexelKind::Float && ty.dim != Dim::D3,
            "%{id} cannot be compared: it is not of floats, or is a 3D image"
        );
        let mut reference = None;
        let mut component = 0;
        if compares || method == Method::Gather {
            let third;
            ([third], words) = binary::split(words)?;
            if compares {
                reference = Some(self.leading_vector(third, Class::Float, 1)?);
            } else {
                component = self.constant_word(third)?;
                ensure!(component < 4, "a texel has no component {component}");
            }
        }
        let allowed = match method {
            Method::ImplicitLod => Mask::BIAS | Mask::MIN_LOD,
            Method::ExplicitLod => Mask::LOD | Mask::GRAD | Mask::MIN_LOD,
            _ => FOUR_OFFSETS,
        };
        let mut request = self.request(resource, words, allowed | ONE_OFFSET)?;
        let op = self.sampling_op(method, &request)?;
        let mut image = self.attributes(&request.resource);
        image.component = component as u8;

        let count = image.coordinates(op, Through::Handle);
        let operands = &mut request.operands;
        if variant.contains(Variant::PROJ) {
            ensure!(
                !ty.is_array && ty.dim != Dim::Cube,
                "the coordinates of {ty} cannot be projected"
            );
            let given = self.leading(coordinates, Class::Float, count + 1)?;
            let scale = self.nir.alu(Op::Frcp, &[given[usize::from(count)]]);
            operands.coord = Some(self.nir.vector_of(count, |nir, axis| {
                nir.alu(Op::Fmul, &[given[usize::from(axis)], scale])
            }));
            reference = reference.map(|reference| self.nir.alu(Op::Fmul, &[reference, scale]));
        } else {
            operands.coord = Some(self.leading_vector(coordinates, Class::Float, count)?);
        }
        operands.comparator = reference;
        Ok((op, image, request))
    }

    pub(super) fn check_filterable(&self, id: u32, resource: &Resource) -> Result {
        let ty = resource.ty;
        ensure!(resource.sampler.is_some(), "%{id} has no sampler");
        ensure!(ty.dim.has_levels(), "{ty} cannot be filtered");
        ensure!(ty.bits == 32, "texels of 64 bits cannot be filtered");
        Ok(())
    }

    fn sampling_op(&self, method: Method, request: &Request) -> Result<Op> {
        let ImageOperands {
            lod,
            ddx,
            bias,
            min_lod,
            ..
        } = request.operands;
        let ty = request.resource.ty;
        let gathers_by_derivatives = self.entry.has_implicit_gathers && self.has_quads();
        Ok(match (method, lod, ddx) {
            (Method::Gather, ..) if gathers_by_derivatives => refuse!(
                "the capability ImageGatherBiasLodAMD gives a gather an implicit level of detail, \
                 which is not supported"
            ),
            (Method::Gather, ..) if matches!(ty.dim, Dim::D2 | Dim::Cube) => Op::Tg4,
            (Method::Gather, ..) => refuse!("a gather cannot read {ty}"),
            (Method::ImplicitLod, ..) => {
                self.check_derivative_group()?;
                if bias.is_some() { Op::Txb } else { Op::Tex }
            }
            (_, Some(_), None) if min_lod.is_none() => Op::Txl,
            (_, None, Some(_)) => Op::Txd,
            _ => refuse!("the instruction needs either Lod, or Grad with an optional MinLod"),
        })
    }
}

/// The op that changes the width of a channel.
pub fn conversion(kind: TexelKind) -> Op {
    match kind {
        TexelKind::Float => Op::F2f,
        TexelKind::Int => Op::I2i,
        TexelKind::Uint => Op::U2u,
    }
}
