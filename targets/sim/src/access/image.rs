//! Image instructions. This file knows their operands, and `shc-texture` the images.

use arrayvec::ArrayVec;
use shc_isa::{Access, Atomic, Image, ImageForm, ImageKind, Inst, RayNode, Target, TexelFlags};
use shc_texture::{Fetched, Lod, Lookup, Numeric, Position, Sampler, Texel, TexelMemory, Texture};

use super::Transfer;
use super::channels::Channels;
use super::coordinates::Coordinates;
use super::locate::Address;
use crate::fault::FaultKind;
use crate::registers::{lanes_of, low_bits};

/// Whether the simulator executes the op. No source says which texels or samples the first two of
/// the others read. The last two take gfx12's own nodes.
pub fn is_modelled(image: Image) -> bool {
    !matches!(
        image.kind,
        ImageKind::GatherRow
            | ImageKind::LoadSamples
            | ImageKind::Ray(RayNode::Pair | RayNode::Eight)
    )
}

/// Refuses the modifiers that are not modelled, or that the manuals forbid.
fn check_modifiers(inst: &Inst, image: Image, target: Target) -> Result<(), FaultKind> {
    let texel = inst.mods.texel;
    let writes = matches!(image.kind, ImageKind::Store | ImageKind::Atomic);
    let lacks_unorm = (inst.op.texel_flags(target) - texel.flags).contains(TexelFlags::UNORM);
    let what = match () {
        _ if texel.has(TexelFlags::R128) => "an image descriptor of four dwords",
        _ if texel.has(TexelFlags::LWE) => "LOD warnings",
        _ if texel.dmask == 0 => "an image access without channels",
        _ if writes && lacks_unorm => "an image store or atomic without `unorm`",
        _ if image.has_sampler() && texel.dim.is_multisampled() => {
            let cause = "a multisampled image takes no sampler";
            return Err(FaultKind::Descriptor(cause.into()));
        }
        _ => return Ok(()),
    };
    Err(FaultKind::Unsupported(what.into()))
}

/// What is the same for all lanes of one instruction.
struct Request {
    image: Image,
    texture: Texture,
    coordinates: Coordinates,
    channels: Channels,
    /// The one channel of a gather.
    gathered: usize,
}

pub(super) fn resident(texel: Texel) -> Fetched {
    Fetched {
        texel,
        is_resident: true,
    }
}

/// A value for each lane, up to the end of the last quad that has an active one.
pub(super) fn row_of<T: Copy>(value: T, exec: u64) -> ArrayVec<T, 64> {
    let lanes = (u64::BITS - exec.leading_zeros()).next_multiple_of(4);
    std::iter::repeat_n(value, lanes as usize).collect()
}

impl Transfer<'_, '_> {
    pub(super) fn access_image(&mut self, image: Image, exec: u64) -> Result<(), FaultKind> {
        if let ImageKind::Ray(node) = image.kind {
            return self.intersect_rays(node, exec);
        }
        let target = self.kernel.config.target;
        let texel = self.inst.mods.texel;
        check_modifiers(self.inst, image, target)?;
        if target.info().d16_gather_bug && image.gathers() && texel.has(TexelFlags::D16) {
            // The chip counts four registers, and skips an instruction that overruns the wave's.
            let first = self.inst.defs[0].as_reg().unwrap_or_default();
            self.registers.declared.check(first, 4)?;
        }
        if exec == 0 {
            return Ok(());
        }
        let descriptor = self.registers.tuple(self.inst.srcs[1]);
        let texture = Texture::decode(target.generation(), &descriptor)?;
        let request = Request {
            image,
            coordinates: Coordinates::new(self.inst, image, target),
            channels: Channels {
                mask: if image.gathers() { 0xf } else { texel.dmask },
                d16: texel.has(TexelFlags::D16),
                skipped_halves: 0,
                numeric: match image.form.contains(ImageForm::COMPARE) {
                    true => Numeric::Float,
                    false => texture.format().encoding.numeric,
                },
            },
            gathered: texel.dmask.trailing_zeros() as usize,
            texture,
        };
        // A result may overwrite the address, which the rest of its quad has yet to read.
        let mut results = row_of(resident([0; 4]), exec);
        if image.has_sampler() {
            self.filter(&request, &self.sampler()?, exec, &mut results)?;
            self.give_channels(request.channels, exec, &results);
            return Ok(());
        }
        let mut positions = row_of(Position::default(), exec);
        (request.coordinates).read_positions(self.registers, &mut positions);
        for lane in lanes_of(exec) {
            let at = positions[lane];
            match self.memory.access {
                Access::Load => results[lane] = self.fetch(&request, at)?,
                Access::Store => self.store_texel(&request, at, lane)?,
                Access::Atomic(atomic) => self.update_texel(&request, atomic, at, lane)?,
            }
        }
        if self.memory.access == Access::Load {
            self.give_channels(request.channels, exec, &results);
        }
        Ok(())
    }

    fn sampler(&self) -> Result<Sampler, FaultKind> {
        let generation = self.kernel.config.target.generation();
        let mut sampler = Sampler::decode(generation, &self.registers.tuple(self.inst.srcs[2]))?;
        sampler.state.is_unnormalised |= self.inst.mods.texel.has(TexelFlags::UNORM);
        Ok(sampler)
    }

    fn filter(
        &self,
        request: &Request,
        sampler: &Sampler,
        exec: u64,
        results: &mut [Fetched],
    ) -> Result<(), FaultKind> {
        let texture = &request.texture;
        let coordinates = &request.coordinates;
        let mut sampling = texture.sampling(self.device(), sampler);
        let mut lookups = row_of(Lookup::default(), exec);
        coordinates.read_lookups(self.registers, &mut lookups);
        let quads = (0..).step_by(4).zip(lookups.as_chunks_mut::<4>().0);
        for (first, quad) in quads.filter(|(first, _)| exec >> first & 0xf != 0) {
            if let Some(lod) = coordinates.lod_of_quad(texture, quad) {
                quad.iter_mut().for_each(|lookup| lookup.lod = lod);
            }
            for lane in lanes_of(exec & 0xf << first) {
                let lookup = &quad[lane % 4];
                let fetched = match (request.image.kind, lookup.lod) {
                    (ImageKind::Lod, Lod::Gradients(gradients)) => {
                        let [clamped, raw] = texture.query_lod(sampler, gradients);
                        Ok(resident([clamped.to_bits(), raw.to_bits(), 0, 0]))
                    }
                    (ImageKind::Gather, _) => {
                        texture.gather(self.device(), sampler, lookup, request.gathered)
                    }
                    _ => sampling.sample(lookup),
                };
                results[lane] = fetched.map_err(|fault| fault.kind)?;
            }
        }
        Ok(())
    }

    fn fetch(&self, request: &Request, at: Position) -> Result<Fetched, FaultKind> {
        let texture = &request.texture;
        let fetch = |at| texture.fetch(self.device(), at).map_err(|fault| fault.kind);
        match request.image.kind {
            ImageKind::Size => Ok(resident(texture.resinfo(at.level))),
            ImageKind::LoadFourSamples => {
                let mut all = resident([0; 4]);
                for (index, value) in (0..).zip(&mut all.texel) {
                    let sample = at.sample & !3 | index;
                    let one = fetch(Position { sample, ..at })?;
                    *value = one.texel[request.gathered];
                    all.is_resident &= one.is_resident;
                }
                Ok(all)
            }
            _ if request.image.form.contains(ImageForm::PACKED) => self.fetch_bits(request, at),
            _ => fetch(at),
        }
    }

    /// The `_pck` loads take the dwords of a texel for its channels.
    fn fetch_bits(&self, request: &Request, at: Position) -> Result<Fetched, FaultKind> {
        let mut fetched = resident([0; 4]);
        let Some(address) = request.texture.address_of(at) else {
            return Ok(fetched);
        };
        fetched.is_resident = self.device().is_resident(address);
        if fetched.is_resident {
            let bytes = request.texture.format().bytes();
            let bits = self.device().load_block(address, bytes);
            let bits = bits.map_err(|fault| fault.kind)?;
            fetched.texel = [0, 32, 64, 96].map(|shift| (bits >> shift) as u32);
            if request.image.form.contains(ImageForm::SIGNED) {
                let spare = 32 - 8 * bytes.min(4);
                fetched.texel[0] = ((fetched.texel[0] << spare) as i32 >> spare) as u32;
            }
        }
        Ok(fetched)
    }

    /// Where a lane's texel lies, if it can be written.
    fn writable_texel(&self, request: &Request, at: Position) -> Option<Address> {
        let address = request.texture.address_of(at)?;
        let is_writable = self.device().is_resident(address)
            && !request.texture.format().encoding.packing.is_compressed();
        is_writable.then_some(Address::Global(address))
    }

    fn store_texel(
        &mut self,
        request: &Request,
        at: Position,
        lane: usize,
    ) -> Result<(), FaultKind> {
        let Some(address) = self.writable_texel(request, at) else {
            return Ok(());
        };
        let format = request.texture.format();
        let texel = self.stored_channels(request.channels, lane);
        let bits = if request.image.form.contains(ImageForm::PACKED) {
            let dwords = texel.into_iter().rev();
            dwords.fold(0, |above, dword| above << 32 | u128::from(dword))
        } else {
            format.pack(texel)
        };
        self.store_bytes(address, lane, format.bytes() as usize, bits)
    }

    fn update_texel(
        &mut self,
        request: &Request,
        atomic: Atomic,
        at: Position,
        lane: usize,
    ) -> Result<(), FaultKind> {
        let bytes = 4 * u32::from(self.inst.op.texel_result_dwords(self.inst.mods.texel));
        let data = self.registers.in_lane(self.inst.memory_data(), lane);
        let values = [
            data as u64 & low_bits(8 * bytes),
            (data >> (8 * bytes)) as u64,
        ];
        let old = match self.writable_texel(request, at) {
            Some(_) if request.texture.format().bytes() != bytes => {
                let cause = "the image's texels are not of the atomic's size";
                return Err(FaultKind::Descriptor(cause.into()));
            }
            Some(address) => self.exchange_at(address, bytes as usize, atomic, lane, values)?,
            None => 0,
        };
        self.give(lane, old.into());
        Ok(())
    }
}
