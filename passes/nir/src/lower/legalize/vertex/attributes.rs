//! Attributes: which bytes of which buffers a shader's inputs are.
//!
//! All are fetched at the top of the shader, so that one trip to memory serves them. Channels of
//! 32 bits need no conversion, and so those that lie side by side share a load, even if they are
//! of two attributes.

use super::loads::{Address, Element};
use crate::Options;
use crate::analysis::Liveness;
use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::{Channels, Needs};
use shc_abi::{ArgKind, InputRate, MAX_LOCATIONS, UnmatchedInputs, VertexAttribute};
use shc_format::{Numeric, VertexFormat, VertexLayout};
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

const LOCATIONS: usize = MAX_LOCATIONS as usize;
/// The bytes of the widest load.
const WIDEST_LOAD: u32 = 16;

pub struct Attributes {
    /// What is read, in order of descriptor and offset.
    reads: Vec<Read>,
    /// By location, the components that have been fetched.
    fetched: [Channels; LOCATIONS],
}

/// What a shader reads at one location.
#[derive(Clone, Copy)]
struct Read {
    location: usize,
    /// A bit for each component.
    components: u8,
    descriptor: u32,
    rate: InputRate,
    /// A vector of 64-bit channels is one of dwords at each of its locations.
    format: VertexFormat,
    address: Address,
}

/// A component that is a plain, aligned dword.
#[derive(Clone, Copy)]
struct Dword {
    location: usize,
    component: usize,
    offset: u32,
}

impl Attributes {
    pub fn plan(
        shader: &Shader,
        live: &Liveness,
        options: &Options,
        needs: &mut Needs,
    ) -> Result<Self, Diagnostic> {
        let function = &shader.main;
        let mut components = [0u8; LOCATIONS];
        let mut sources = [shader.info.source; LOCATIONS];
        for value in function.values().filter(|&value| live.is_live(value)) {
            if let Attrs::Io(io) = function[value].attrs
                && let Location::Attribute(location) = io.location
            {
                components[usize::from(location)] |= 1 << io.component;
                sources[usize::from(location)] = function[value].source;
            }
        }
        let implied;
        let attributes = match &options.state.attributes {
            Some(stated) => stated,
            None => {
                implied = implied_attributes(&shader.info, components);
                &implied
            }
        };

        let mut reads = Vec::new();
        for location in (0..LOCATIONS).filter(|&location| components[location] != 0) {
            let refusal = |cause: String| Diagnostic::at(sources[location] as usize, cause);
            let Some((attribute, format, offset)) = find(attributes, location).map_err(refusal)?
            else {
                if options.state.unmatched_inputs == UnmatchedInputs::Refused {
                    return Err(refusal(format!(
                        "the vertex shader reads location {location}, for which the state has no attribute"
                    )));
                }
                continue;
            };
            let descriptor = attribute.descriptor(options.convention.robustness);
            needs.vertex_buffers |= 1 << descriptor;
            needs.add(ArgKind::VertexBuffers);
            needs.add(match attribute.rate {
                InputRate::Vertex => ArgKind::BaseVertex,
                InputRate::Instance { .. } => ArgKind::StartInstance,
            });
            reads.push(Read {
                location,
                components: components[location],
                descriptor,
                rate: attribute.rate,
                format,
                address: address_of(attribute, format, offset),
            });
        }
        reads.sort_by_key(|read| (read.descriptor, read.address.offset));
        Ok(Self {
            reads,
            fetched: [Channels::default(); LOCATIONS],
        })
    }

    pub fn fetch(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        config: Config,
    ) -> Result<(), Diagnostic> {
        let mut dwords = Vec::new();
        for reads in (self.reads).chunk_by(|a, b| (a.descriptor, a.rate) == (b.descriptor, b.rate))
        {
            let zero = s.constant(32, 0);
            let element = Element {
                config,
                descriptor: launch.vertex_buffer(s, reads[0].descriptor)?,
                lane_offset: zero,
                wave_offset: zero,
                index: index(s, launch, reads[0].rate)?,
            };
            dwords.clear();
            for read in reads {
                if read.is_of_dwords() {
                    dwords.extend(read.dwords());
                } else {
                    self.fetched[read.location] = read.fetch(s, &element);
                }
            }
            dwords.sort_by_key(|dword| dword.offset);
            let mut rest = &dwords[..];
            while let [first, ..] = rest {
                let distance = |dword: &Dword| dword.offset - first.offset;
                let shares = |dword: &&Dword| distance(dword) < WIDEST_LOAD;
                let sharing;
                (sharing, rest) = rest.split_at(rest.iter().take_while(shares).count());
                let count = distance(&sharing[sharing.len() - 1]) / 4 + 1;
                let loaded = element.load_dwords(s, first.offset, count as u8);
                for dword in sharing {
                    let word = s.channel(loaded, (distance(dword) / 4) as u8);
                    self.fetched[dword.location][dword.component] = Some(word);
                }
            }
        }
        Ok(())
    }

    /// The value of an input. Where its format has no such channel, it is from 0, 0, 0 and 1.
    pub fn component(&self, s: &mut Simplifier, io: Io, ty: Type) -> Value {
        let Location::Attribute(location) = io.location else {
            unreachable!("a vertex shader reads only attributes");
        };
        let is_float = io.kind == TexelKind::Float;
        let default = u8::from(io.component == 3);
        match self.fetched[usize::from(location)][usize::from(io.component)] {
            None if is_float => s.float(ty.bits, default.into()),
            None => s.constant(ty.bits, default.into()),
            Some(word) if ty.bits == 32 => word,
            Some(word) => s.convert(if is_float { Op::F2f } else { Op::U2u }, ty.bits, word),
        }
    }
}

impl Read {
    fn is_of_dwords(&self) -> bool {
        let has_dwords = matches!(
            self.format.layout,
            VertexLayout::Array {
                channel_bytes: 4,
                ..
            }
        );
        has_dwords && self.address.offset.is_multiple_of(4) && self.address.alignment() >= 4
    }

    fn dwords(&self) -> impl Iterator<Item = Dword> {
        let read =
            (0..self.format.channels()).filter(|channel| self.components >> channel & 1 != 0);
        read.map(|channel| Dword {
            location: self.location,
            component: channel as usize,
            offset: self.address.offset.wrapping_add(4 * channel),
        })
    }

    /// A typed load has no swizzle, so blue and red change places here.
    fn fetch(&self, s: &mut Simplifier, element: &Element) -> Channels {
        let order = if self.format.is_bgr {
            [2, 1, 0, 3]
        } else {
            [0, 1, 2, 3]
        };
        let read = (0..4).filter(|component| self.components >> component & 1 != 0);
        let wanted = read.map(|component| 1 << order[component]).sum();
        let stored = element.load_channels(s, self.format, self.address, wanted);
        order.map(|channel| stored[channel])
    }
}

/// The element of a buffer that a lane reads.
fn index(s: &mut Simplifier, launch: &mut Launch, rate: InputRate) -> Result<Value, Diagnostic> {
    let (first, count, divisor) = match rate {
        InputRate::Vertex => (ArgKind::BaseVertex, ArgKind::VertexId, 1),
        InputRate::Instance { divisor } => (ArgKind::StartInstance, ArgKind::InstanceId, divisor),
    };
    let first = launch.argument(s, first)?;
    if divisor == 0 {
        return Ok(first);
    }
    let mut count = launch.argument(s, count)?;
    if divisor > 1 {
        count = build!(s, (Udiv count divisor));
    }
    Ok(build!(s, (Iadd count first)))
}

/// The attribute that holds a location, with the format and the offset of that part of it.
fn find(
    attributes: &[VertexAttribute],
    location: usize,
) -> Result<Option<(&VertexAttribute, VertexFormat, u32)>, String> {
    let at = |location| {
        attributes
            .iter()
            .find(|it| it.location as usize == location)
    };
    let Some(attribute) = at(location).or_else(|| at(location.checked_sub(1)?)) else {
        return Ok(None);
    };
    let is_second = attribute.location as usize != location;
    let format = VertexFormat::from_vulkan(attribute.format as i32);
    Ok(match format.map(|format| (format, format.layout)) {
        Some((
            _,
            VertexLayout::Array {
                channel_bytes: 8,
                channels,
            },
        )) => {
            let first = if is_second { 4 } else { 0 };
            let dwords = (2 * channels).saturating_sub(first).min(4);
            let offset = attribute.offset.wrapping_add(4 * first);
            VertexFormat::array(4, dwords, Numeric::Uint).map(|part| (attribute, part, offset))
        }
        _ if is_second => None,
        Some((format, _)) => Some((attribute, format, attribute.offset)),
        None => {
            let known = shc_format::Format::from_vulkan(attribute.format.cast_signed());
            let name = known.map_or(attribute.format.to_string(), |format| format.to_string());
            return Err(format!(
                "the attribute at location {location} has format {name}, which is not supported for vertices"
            ));
        }
    })
}

/// Vulkan has each channel aligned to its size. That is not believed where the offset belies it.
fn address_of(attribute: &VertexAttribute, format: VertexFormat, offset: u32) -> Address {
    let promised = format.alignment();
    let modulus = match offset.is_multiple_of(promised) {
        true => attribute.buffer_alignment.max(promised),
        false => attribute.buffer_alignment,
    };
    Address {
        offset,
        modulus,
        remainder: offset % modulus,
    }
}

/// Without a state, each location has as many dwords as the shader declares or reads there, and
/// they lie end to end in binding 0.
fn implied_attributes(info: &Info, mut components: [u8; LOCATIONS]) -> Vec<VertexAttribute> {
    for declared in &info.inputs {
        components[usize::from(declared.location)] |= declared.mask();
    }
    let mut end = 0;
    let present = (0..).zip(components).filter(|&(_, mask)| mask != 0);
    let attribute = |(location, mask): (u32, u8)| {
        let format =
            VertexFormat::array(4, mask.ilog2() + 1, Numeric::Uint).expect("1 to 4 dwords");
        let offset = end;
        end += format.bytes();
        VertexAttribute::new(location, 0, format.to_vulkan() as u32, offset)
    };
    present.map(attribute).collect()
}
