//! Samples, loads, stores and atomics of images and of texel buffers.
//!
//! One NIR op is one instruction. Its operands decide the op's *form*: `image_sample_c_l_o` takes a
//! value to compare with, a LOD and offsets. A LOD that is known to be 0 has forms of its own,
//! which save its register. The instruction moves only the channels in its `dmask`, to or from
//! consecutive VGPRs:
//!
//! ```text
//! 32x4 %t = txl %image, %sampler, %st, 0.0      v2: %t = image_sample_lz %s, %t, ... dmask:0x9
//! 32   %u = fadd %t.x, %t.w                     v1: %u = v_add_f32 %t[0], %t[1]
//! ```
//!
//! | File       | Job                                                                  |
//! |------------|----------------------------------------------------------------------|
//! | this one   | Chooses the op and its modifiers, and emits it                       |
//! | `address`  | Packs coordinates, offsets and the rest, and scatters or joins them  |
//! | `strict`   | Keeps coordinates where a sample finds them in idle lanes too        |
//! | `channels` | Finds the channels that a load must fetch and a store must send      |
//! | `buffer`   | Texel buffers, which have typed buffer instructions                  |
//! | `ray`      | The test of a ray against a node of an acceleration structure        |

mod address;
mod buffer;
mod channels;
mod ray;
mod strict;

pub use strict::StrictCoordinates;

use crate::Selection;
use crate::memory::hardware_atomic;
use crate::values::{dwords, require};
use channels::Channels;
use shc_isa::Op::{self as Hw, v_cmp_ne_u32, v_cndmask_b32};
use shc_isa::{Dim, ImageForm, ImageKind, Space, TexelFlags, TexelMods};
use shc_machine::{Class, ImageSources, InstFlags, Operand, texel_result_dwords};
use shc_nir::{self as nir, Access, ImageOperands, Op, Properties, Value};

/// What a mask image would say if each sample were kept in its own place.
const IDENTITY_FRAGMENT_MASK: u32 = 0x7654_3210;

/// A NIR op on an image or a texel buffer.
#[derive(Clone, Copy)]
struct ImageAccess {
    value: Value,
    op: Op,
    image: nir::Image,
    operands: ImageOperands,
}

impl ImageAccess {
    /// Its qualifiers. No shader writes a sampled image, so any read of one may move freely.
    fn qualifiers(&self) -> Access {
        if self.op.is(Properties::IN_BUFFERS) {
            self.image.access
        } else {
            self.image.access | Access::REORDERABLE
        }
    }
}

/// An image instruction, but for its address.
struct Instruction {
    op: Hw,
    dmask: u8,
    flags: TexelFlags,
    result: Option<Operand>,
    /// See [`ImageSources::data`].
    data: Operand,
}

impl Selection<'_> {
    /// Any op on an image or a texel buffer that lowering leaves. A store gives `OFF`.
    pub fn image_access(&mut self, value: Value) -> Option<Operand> {
        let (image, operands) = self.nir.image_op(value)?;
        let access = ImageAccess {
            value,
            op: self.nir[value].op,
            image,
            operands,
        };
        require(!access.op.is_image_query())?;
        match (image.dim, access.op) {
            (nir::Dim::Buffer, _) => self.texel_buffer_access(&access),
            (_, Op::BindlessImageStore) => self.image_store(&access),
            (_, Op::BindlessImageAtomic | Op::BindlessImageAtomicSwap) => {
                self.image_atomic(&access)
            }
            (_, Op::FragmentMaskFetchAmd) => self.fragment_mask(&access),
            _ => self.image_read(&access),
        }
    }

    /// A sample, a gather, a load or a query of the LOD.
    fn image_read(&mut self, access: &ImageAccess) -> Option<Operand> {
        let kind = match access.op {
            Op::Tg4 => ImageKind::Gather,
            Op::Lod => ImageKind::Lod,
            op if op.samples() => ImageKind::Sample,
            _ => ImageKind::Load,
        };
        let op = self.image_op(kind, access)?;
        // A gather's `dmask` names one channel, and the result has that of four texels.
        let (fetched, dmask) = if kind == ImageKind::Gather {
            (Channels::ALL, 1 << access.image.component)
        } else {
            let fetched = self.channels_read(access);
            (fetched, fetched.0)
        };
        let mut flags = TexelFlags::empty();
        flags.set(TexelFlags::D16, self.nir[access.value].ty.bits == 16);
        flags.set(TexelFlags::TFE, access.image.is_sparse);

        let texel = TexelMods {
            dmask,
            flags,
            ..TexelMods::default()
        };
        let claimed = texel_result_dwords(op, texel, self.config.target);
        let result = self.program.new_temp(Class::vector(claimed));
        let instruction = Instruction {
            op,
            dmask,
            flags,
            result: Some(result),
            data: self.zeros_for_residency(access, result),
        };
        self.emit_image(access, instruction)?;
        let written = result.part(0, op.texel_result_dwords(texel));
        Some(self.texel_of(access, written, fetched))
    }

    /// A load with a residency code may leave its result unwritten, so that starts as zeros.
    fn zeros_for_residency(&mut self, access: &ImageAccess, result: Operand) -> Operand {
        if !access.image.is_sparse {
            return Operand::OFF;
        }
        self.own_tuple(&[Operand::ZERO; 5][..result.dwords().into()])
    }

    /// An image that has no mask image has a descriptor for it whose word 1 is 0.
    fn fragment_mask(&mut self, access: &ImageAccess) -> Option<Operand> {
        let mask = self.image_read(access)?;
        let descriptor = self.descriptor(access.operands.image);
        let exists = self.valu(v_cmp_ne_u32, [Operand::ZERO, self.dword(descriptor, 1)]);
        let identity = Operand::constant(IDENTITY_FRAGMENT_MASK);
        Some(self.valu(v_cndmask_b32, [identity, mask, exists]))
    }

    fn image_store(&mut self, access: &ImageAccess) -> Option<Operand> {
        let data = access.operands.data?;
        let sent = self.channels_to_store(data);
        let mut flags = TexelFlags::empty();
        flags.set(TexelFlags::D16, self.nir[data].ty.bits == 16);
        let instruction = Instruction {
            op: self.image_op(ImageKind::Store, access)?,
            dmask: sent.0,
            flags,
            result: None,
            data: self.store_data(data, sent),
        };
        self.emit_image(access, instruction)?;
        Some(Operand::OFF)
    }

    /// The old value comes back over the data, as from a buffer.
    fn image_atomic(&mut self, access: &ImageAccess) -> Option<Operand> {
        let op = Hw::image_atomic(hardware_atomic(access.image.atomic?))?;
        let size = dwords(self.nir[access.value].ty);
        let is_used = self.selected(access.value).uses > 0;
        let new = self.operand(access.operands.data?);
        let data = match access.operands.expected {
            Some(expected) => {
                let expected = self.operand(expected);
                self.own_tuple(&[new, expected])
            }
            None if is_used => self.own_tuple(&[new]),
            None => self.in_vgprs(new),
        };
        let result = is_used.then(|| self.program.new_temp(Class::vector(data.dwords())));
        let instruction = Instruction {
            op,
            dmask: Channels::first(data.dwords()).0,
            flags: TexelFlags::empty(),
            result,
            data,
        };
        self.emit_image(access, instruction)?;
        Some(result.map_or(Operand::OFF, |result| result.part(0, size)))
    }

    /// The op of this kind that takes the access's operands.
    fn image_op(&self, kind: ImageKind, access: &ImageAccess) -> Option<Hw> {
        let operands = &access.operands;
        let has_lod = operands
            .lod
            .is_some_and(|lod| !self.nir.is_floating(lod) || self.nir.constant(lod) > Some(0));
        // Without a sampler, the plain op reads level 0.
        let samples_level_zero = matches!(access.op, Op::Txl | Op::Tg4) && !has_lod;
        let has_half_gradients = self.is_half(operands.ddx);
        let follow_coordinates = self.config.info().a16_has_gradients;
        if follow_coordinates && operands.ddx.is_some() {
            require(has_half_gradients == self.is_half(operands.coord))?;
        }

        let mut form = ImageForm::empty();
        form.set(ImageForm::OFFSET, operands.offset.is_some());
        form.set(ImageForm::BIAS, operands.bias.is_some());
        form.set(ImageForm::COMPARE, operands.comparator.is_some());
        form.set(ImageForm::GRADIENTS, operands.ddx.is_some());
        form.set(ImageForm::G16, has_half_gradients && !follow_coordinates);
        form.set(ImageForm::LOD, has_lod);
        form.set(ImageForm::LOD_ZERO, samples_level_zero);
        form.set(ImageForm::CLAMP, operands.min_lod.is_some());
        shc_isa::Image { kind, form }.op()
    }

    fn is_half(&self, operand: Option<Value>) -> bool {
        operand.is_some_and(|value| self.nir[value].ty.bits == 16)
    }

    /// The shape that the descriptor has, which is not always the one that the shader sees.
    fn hardware_dim(&self, access: &ImageAccess) -> Dim {
        let either = |plain, array| if access.image.is_array { array } else { plain };
        match access.image.dim {
            nir::Dim::D1 if !self.config.info().lacks_1d_images => either(Dim::D1, Dim::D1Array),
            nir::Dim::D3 => Dim::D3,
            nir::Dim::Cube if access.op.samples() => Dim::Cube,
            // Without a sampler, each face of a cube is a layer.
            nir::Dim::Cube => Dim::D2Array,
            // A mask image has one texel for all samples.
            nir::Dim::Multisampled if access.op != Op::FragmentMaskFetchAmd => {
                either(Dim::D2Msaa, Dim::D2MsaaArray)
            }
            _ => either(Dim::D2, Dim::D2Array),
        }
    }

    fn emit_image(&mut self, access: &ImageAccess, instruction: Instruction) -> Option<()> {
        let Instruction {
            op,
            dmask,
            mut flags,
            result,
            data,
        } = instruction;
        let column = op.info().image?;
        flags.set(TexelFlags::A16, self.is_half(access.operands.coord));
        let can_unnormalise = op
            .texel_flags(self.config.target)
            .contains(TexelFlags::UNORM);
        flags.set(TexelFlags::UNORM, can_unnormalise && !column.has_sampler());
        let texel = TexelMods {
            dmask,
            dim: self.hardware_dim(access),
            flags,
            ..TexelMods::default()
        };

        let address = self.image_address(access, column, texel)?;
        let ImageOperands { image, sampler, .. } = access.operands;
        let sources = ImageSources {
            address: &address,
            descriptor: self.descriptor(image),
            sampler: sampler.map_or(Operand::OFF, |sampler| self.descriptor(sampler)),
            data,
        };
        self.program.has_images = true;
        let inst = self.push(op, result.as_slice(), &sources.srcs());
        self.program.insts[inst].memory_mut().texel = texel;
        self.qualify(inst, Space::Image, access.qualifiers());
        if result.is_some() && !data.is_off() {
            self.program.insts[inst].flags |= InstFlags::TIED;
        }
        Some(())
    }
}
