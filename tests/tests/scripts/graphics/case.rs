//! One launch on seeded inputs, and the comparison of what two compilers' code makes of them.

use super::inputs::{Contents, Interface, Precision, Seeding};
use crate::declarations::Kind;
use fastrand::Rng;
use shc_gpu::{Dispatch, Fault, Memory, Options, Placement, VulkanKernel};
use shc_support::HashSet;
use shc_texture::{Format, Numeric};
use std::collections::BTreeMap;
use std::ops::Range;

/// How far floats may differ, as a part of their size plus the mean size of those written.
const TOLERANCE: f32 = 1e-3;
const TOLERANCE_OF_HALVES: f32 = 1e-2;
/// A nudge changes each input float by up to this part of it, which is a few roundings.
const NUDGE: f32 = 2e-6;
const NUDGE_OF_HALVES: f32 = 2e-3;
const NUDGED_RUNS: u64 = 12;
/// For floats of every size, in RSRC1.
pub const ROUND_TOWARD_ZERO: u32 = 0xf << 12;
/// The instructions in which a wave of the witness must end. Ours may take four times as many.
const STEP_LIMIT: u64 = 400_000;

pub type State = Vec<Vec<u8>>;

/// One compiler's code for a pipeline.
pub trait Code {
    /// Takes the resources from the state before a launch to that after it.
    fn run(&self, interface: &Interface, state: State, options: Options) -> Result<State, Fault>;

    /// The same code, in another float mode.
    fn rounding_toward_zero(&self) -> Self;

    /// Whether it rounds to halves in other places or directions than the witness's code does.
    fn has_own_halves(&self) -> bool {
        false
    }
}

impl Code for VulkanKernel {
    fn run(
        &self,
        interface: &Interface,
        mut state: State,
        options: Options,
    ) -> Result<State, Fault> {
        let mut memory = Memory::new();
        let mut dispatch = Dispatch::new([2, 1, 1]);
        dispatch.push_constants = state.last().unwrap().clone();
        let descriptors = &interface.descriptors;
        let placement =
            Placement::new(&mut memory, self.target, descriptors, &state, &mut dispatch)?;
        shc_gpu::dispatch(&memory, self, &dispatch, &options)?;
        placement.read_back(&memory, &mut state)?;
        Ok(state)
    }

    fn rounding_toward_zero(&self) -> Self {
        let mut kernel = self.clone();
        kernel.registers.rsrc[0] |= ROUND_TOWARD_ZERO;
        kernel
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Number {
    Integer(u64),
    /// With the distance to the next value that its format can hold.
    Float(f32, f32),
}

/// A resource, and the index of one of its numbers.
type Place = (usize, usize);

pub struct Case<'a> {
    interface: &'a Interface,
    seed: u64,
    seeding: &'a Seeding,
    before: State,
}

/// What the witness's code leaves.
pub struct Reference<C> {
    witness: C,
    after: State,
    /// For each resource, the numbers that the launch changed.
    written: Vec<Vec<Number>>,
}

impl<C> Reference<C> {
    pub fn written(&self) -> usize {
        self.written.iter().map(Vec::len).sum()
    }

    /// How many different values were written to these resources, leaving out infinities and NaNs.
    pub fn different_values(&self, resources: Range<usize>) -> usize {
        let bits = |number: &Number| match *number {
            Number::Integer(bits) => Some(bits),
            Number::Float(value, _) => value.is_finite().then(|| value.to_bits().into()),
        };
        HashSet::from_iter(self.written[resources].iter().flatten().filter_map(bits)).len()
    }
}

fn channels(format: Format, texel: &[u8]) -> impl Iterator<Item = Number> + use<> {
    let mut bytes = [0; 16];
    bytes[..texel.len()].copy_from_slice(texel);
    let values = format.unpack(u128::from_le_bytes(bytes));
    let sizes = format.texel_format().encoding.packing.bits();
    values.into_iter().zip(sizes).map(move |(bits, &size)| {
        let value = f32::from_bits(bits);
        match format.numeric() {
            Numeric::Uint | Numeric::Sint => Number::Integer(bits.into()),
            // Six bits of a small float are no part of its fraction, or five if it has no sign.
            Numeric::Float => Number::Float(value, value.abs() / (1 << (size - 6)) as f32),
            Numeric::Snorm => Number::Float(value, 2.0 / ((1 << size) - 2) as f32),
            _ => Number::Float(value, 1.0 / ((1 << size) - 1) as f32),
        }
    })
}

fn exported(word: u32, precision: Precision) -> Number {
    /// A half has ten bits of fraction, and this is its least denormal.
    const LEAST_HALF: f32 = 1.0 / (1 << 24) as f32;
    let value = f32::from_bits(word);
    let is_small_integer = word != 0 && (word as i32).unsigned_abs() < 1 << 21;
    match precision {
        Precision::Half => Number::Float(value, LEAST_HALF.max(value.abs() / 1024.0)),
        Precision::Single if !is_small_integer => Number::Float(value, 0.0),
        _ => Number::Integer(word.into()),
    }
}

impl Contents {
    fn numbers(&self, data: &[u8]) -> Vec<Number> {
        match self {
            Self::Fields(fields) => {
                let numbers = fields
                    .iter()
                    .map(|field| match (field.kind, field.float(data)) {
                        (Kind::Float | Kind::Scale, Some(value)) => Number::Float(value, 0.0),
                        _ => Number::Integer(field.read(data)),
                    });
                numbers.collect()
            }
            &Self::Texels { format, .. } => {
                let texels = data.chunks(format.bytes() as usize);
                texels.flat_map(|texel| channels(format, texel)).collect()
            }
            &Self::Exports { precision, .. } => {
                let words = data.as_chunks().0.iter().copied().map(u32::from_le_bytes);
                words.map(|word| exported(word, precision)).collect()
            }
        }
    }

    /// The index and both values of each number that differs between two states.
    fn differences(&self, a: &[u8], b: &[u8]) -> Vec<(usize, (Number, Number))> {
        if a == b {
            return Vec::new();
        }
        let pairs = self.numbers(a).into_iter().zip(self.numbers(b));
        pairs.enumerate().filter(|(_, (a, b))| a != b).collect()
    }
}

impl<'a> Case<'a> {
    pub fn new(interface: &'a Interface, seed: u64, seeding: &'a Seeding) -> Self {
        Self {
            interface,
            seed,
            seeding,
            before: interface.seeded(seed, seeding, |value| value),
        }
    }

    /// What the witness's code gives, or why that is nothing to go by.
    pub fn reference(
        &self,
        witness: &VulkanKernel,
        shared_bytes: u32,
    ) -> Result<Reference<VulkanKernel>, String> {
        let run = |interleave| {
            let mut options = Options::default();
            options.interleave = interleave;
            options.lds_limit = Some(shared_bytes);
            self.run_witness(witness.clone(), options)
        };
        let reference = run(None)?;
        if run(Some(1))?.after != reference.after || run(Some(2))?.after != reference.after {
            return Err("its results depend on the order of its waves".into());
        }
        Ok(reference)
    }

    /// What one launch of the witness's code gives.
    pub fn run_witness<C: Code>(
        &self,
        witness: C,
        mut options: Options,
    ) -> Result<Reference<C>, String> {
        options.step_limit = STEP_LIMIT;
        let after = witness.run(self.interface, self.before.clone(), options);
        let after = after.map_err(|fault| fault.to_string())?;
        let written = |(index, contents): (usize, &Contents)| {
            let changes = contents.differences(&self.before[index], &after[index]);
            changes.into_iter().map(|(_, (_, new))| new).collect()
        };
        let written = self
            .interface
            .contents
            .iter()
            .enumerate()
            .map(written)
            .collect();
        Ok(Reference {
            witness,
            after,
            written,
        })
    }

    /// The numbers of a state that are not within the tolerance of the reference's, with both
    /// values.
    fn far_from<C>(
        &self,
        state: &State,
        reference: &Reference<C>,
    ) -> BTreeMap<Place, (Number, Number)> {
        let tolerance = match self.interface.computes_in_halves {
            true => TOLERANCE_OF_HALVES,
            false => TOLERANCE,
        };
        let mut far = BTreeMap::new();
        for (index, contents) in self.interface.contents.iter().enumerate() {
            let written = &reference.written[index];
            let size = |number: &Number| match *number {
                Number::Float(value, _) if value.is_finite() => value.abs() / written.len() as f32,
                _ => 0.0,
            };
            let mean: f32 = written.iter().map(size).sum();
            for (at, pair) in contents.differences(&state[index], &reference.after[index]) {
                let is_near = match pair {
                    (Number::Float(a, _), Number::Float(b, step)) if b.is_finite() => {
                        (a - b).abs() <= step + tolerance * (b.abs() + mean)
                    }
                    (Number::Float(a, _), Number::Float(b, _)) => {
                        a == b || a.is_nan() && b.is_nan()
                    }
                    _ => false,
                };
                if !is_near {
                    far.insert((index, at), pair);
                }
            }
        }
        far
    }

    /// Runs our code, and gives how many numbers were excused.
    ///
    /// Two compilers round differently, and a threshold or a hash can make much of that. So a
    /// number is excused if the witness's own code moves it past the tolerance when its inputs are
    /// nudged, its approximate ops are less exact, or it rounds toward zero.
    pub fn compare<C: Code>(&self, ours: &C, reference: &Reference<C>) -> Result<usize, String> {
        let mut options = Options::default();
        options.step_limit = 4 * STEP_LIMIT;
        let state = ours.run(self.interface, self.before.clone(), options);
        let mut far = self.far_from(&state.map_err(|fault| fault.to_string())?, reference);
        let differing = far.len();
        let step = if ours.has_own_halves() {
            NUDGE_OF_HALVES
        } else {
            NUDGE
        };
        for run in 0..NUDGED_RUNS {
            if far.is_empty() {
                break;
            }
            let mut rng = Rng::with_seed(run);
            let nudge = |value| value * (1.0 + step * (2.0 * rng.f32() - 1.0));
            let nudged = self.interface.seeded(self.seed, self.seeding, nudge);
            let mut options = Options::default();
            options.step_limit = STEP_LIMIT;
            options.inexact_transcendentals = run % 2 == 1;
            let truncating = (run % 3 == 2).then(|| reference.witness.rounding_toward_zero());
            let witness = truncating.as_ref().unwrap_or(&reference.witness);
            if let Ok(state) = witness.run(self.interface, nudged, options) {
                let moved = self.far_from(&state, reference);
                far.retain(|place, _| !moved.contains_key(place));
            }
        }
        let Some(((index, at), (found, wanted))) = far.first_key_value() else {
            return Ok(differing);
        };
        Err(format!(
            "with seed {}, number {at} of {} is {found:?}, and {wanted:?} in the reference; \
             {} of {} differ",
            self.seed,
            self.interface.name_of(*index),
            far.len(),
            reference.written()
        ))
    }
}
