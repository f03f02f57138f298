//! One launch of a kernel on seeded buffers, and the comparison of what two compilers' code makes
//! of them.

use super::interface::Interface;
use super::launches::Launch;
use crate::declarations::{BUFFER_BYTES, Field, Kind};
use fastrand::Rng;
use shc_gpu::{BoundBuffer, Dispatch, Fault, Memory, Options, VulkanKernel};
use shc_support::HashSet;

/// How far floats may differ, as a part of their size plus the mean size of those written.
const TOLERANCE: f32 = 1e-4;
const TOLERANCE_OF_HALVES: f32 = 1e-2;

pub type Buffers = Vec<Vec<u8>>;

pub struct Case<'a> {
    interface: &'a Interface,
    pub launch: Launch,
    /// One for each descriptor, and last the one that is reached by its address, if any is.
    buffers: Buffers,
}

fn seeded(field: Field, positive: bool, rng: &mut Rng) -> u64 {
    let sign = if positive || rng.bool() { 1.0 } else { -1.0 };
    match field.kind {
        Kind::Float | Kind::BrainFloat => field.bits_of(sign * (0.125 + 1.875 * rng.f32())),
        // Small enough that a row's sum fits in a half.
        Kind::Scale => field.bits_of(sign * (1.0 + 3.0 * rng.f32()) / 128.0),
        Kind::Exponent => rng.u64(122..128),
        Kind::Count => rng.u64(0..8),
        Kind::Bits => rng.u64(..),
    }
}

impl<'a> Case<'a> {
    pub fn new(name: &str, interface: &'a Interface, launch: Launch) -> Self {
        let mut rng = Rng::with_seed(1);
        let mut buffers = vec![
            vec![0; BUFFER_BYTES];
            interface.buffers.len() + usize::from(launch.takes_address)
        ];
        for (fields, data) in interface.buffers.iter().zip(&mut buffers) {
            fields
                .iter()
                .for_each(|field| field.write(data, seeded(*field, launch.positive, &mut rng)));
        }
        // This format's 56-byte block spreads its scale over four nibbles. The last has the sign
        // and the exponent.
        if name.contains("iq1_m") {
            buffers[0]
                .iter_mut()
                .skip(55)
                .step_by(56)
                .for_each(|byte| *byte = *byte & 0x8f | 0x20);
        }
        // This one's 36-byte block opens with four scales of seven bits, which index a table.
        if name.contains("nvfp4") {
            buffers[0]
                .chunks_mut(36)
                .flat_map(|block| &mut block[..4])
                .for_each(|byte| *byte = *byte & 0x1f | 0x20);
        }
        for &(buffer, value) in &launch.indices {
            buffers[buffer] = (0..BUFFER_BYTES as u32 / 4)
                .flat_map(|at| value.unwrap_or(at).to_le_bytes())
                .collect();
        }
        Self {
            interface,
            launch,
            buffers,
        }
    }

    pub fn simulate(&self, kernel: &VulkanKernel, mut options: Options) -> Result<Buffers, Fault> {
        let (mut memory, mut dispatch) = (Memory::new(), Dispatch::new(self.launch.groups));
        let addresses: Vec<u64> = self
            .buffers
            .iter()
            .map(|data| memory.upload(data))
            .collect::<Result<_, _>>()?;
        let descriptors = self
            .interface
            .layout
            .iter()
            .flat_map(|entry| (0..entry.count).map(move |_| entry));
        for (entry, &address) in descriptors.zip(&addresses) {
            dispatch.buffers.push(BoundBuffer {
                set: entry.set,
                binding: entry.binding,
                address,
                bytes: BUFFER_BYTES as u32,
            });
        }
        dispatch.push_constants = self
            .launch
            .push_constants
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect();
        if self.launch.takes_address {
            dispatch.push_constants[..8]
                .copy_from_slice(&addresses[addresses.len() - 1].to_le_bytes());
        }
        options.step_limit = 2_000_000;
        shc_gpu::dispatch(&memory, kernel, &dispatch, &options)?;
        addresses
            .iter()
            .map(|&address| memory.read(address, BUFFER_BYTES))
            .collect()
    }

    /// What the witness's code gives, or why that is nothing to go by.
    pub fn reference(&self, witness: &VulkanKernel, shared_bytes: u32) -> Result<Buffers, String> {
        let options = |interleave| {
            let mut options = Options::default();
            options.interleave = interleave;
            // The registers round LDS up, which would hide a kernel that indexes past its shared
            // array.
            options.lds_limit = Some(shared_bytes);
            options
        };
        let run = |interleave| {
            self.simulate(witness, options(interleave))
                .map_err(|fault| fault.to_string())
        };
        let results = run(None)?;
        if run(Some(1))? != results || run(Some(2))? != results {
            return Err("its results depend on the order of its waves".into());
        }
        Ok(results)
    }

    /// The fields of a buffer that differ between two of its states. Where no type is known, each
    /// word is a field.
    fn changed(&self, index: usize, a: &[u8], b: &[u8]) -> Vec<Field> {
        let differs = |field: &Field| field.read(a) != field.read(b);
        match self.interface.buffers.get(index) {
            _ if a == b => Vec::new(),
            Some(fields) => fields.iter().copied().filter(differs).collect(),
            None => {
                let word = |offset| Field {
                    offset,
                    bytes: 4,
                    kind: Kind::Bits,
                };
                (0..BUFFER_BYTES)
                    .step_by(4)
                    .map(word)
                    .filter(differs)
                    .collect()
            }
        }
    }

    /// How many different values were written, leaving out infinities and NaNs.
    pub fn different_values(&self, results: &Buffers) -> usize {
        let mut values = HashSet::default();
        for (index, after) in results.iter().enumerate() {
            let written = self.changed(index, &self.buffers[index], after).into_iter();
            values.extend(
                written
                    .filter(|field| field.float(after).is_none_or(f32::is_finite))
                    .map(|f| f.read(after)),
            );
        }
        values.len()
    }

    pub fn compare(&self, ours: &Buffers, theirs: &Buffers) -> Result<(), String> {
        for (index, (ours, theirs)) in ours
            .iter()
            .zip(theirs)
            .enumerate()
            .filter(|(_, (a, b))| a != b)
        {
            let written = self
                .changed(index, &self.buffers[index], theirs)
                .into_iter();
            let sizes: Vec<f32> = written
                .filter_map(|field| field.float(theirs))
                .filter(|x| x.is_finite())
                .collect();
            let mean = sizes
                .iter()
                .map(|size| size.abs() / sizes.len() as f32)
                .sum::<f32>();
            let differing = self.changed(index, ours, theirs);
            if differing.is_empty() {
                return Err(format!("buffer {index} differs between its fields"));
            }
            for field in differing {
                let halves = self.interface.computes_in_halves || field.bytes == 2;
                let tolerance = if halves {
                    TOLERANCE_OF_HALVES
                } else {
                    TOLERANCE
                };
                let (ours, theirs) = match (field.float(ours), field.float(theirs)) {
                    (Some(a), Some(b)) if a.is_nan() && b.is_nan() => continue,
                    (Some(a), Some(b))
                        if b.is_finite() && (a - b).abs() <= tolerance * (b.abs() + mean) =>
                    {
                        continue;
                    }
                    (Some(a), Some(b)) => (a.to_string(), b.to_string()),
                    _ => (
                        format!("{:#x}", field.read(ours)),
                        format!("{:#x}", field.read(theirs)),
                    ),
                };
                let offset = field.offset;
                return Err(format!(
                    "buffer {index} holds {ours} at byte {offset}, and {theirs} in the reference"
                ));
            }
        }
        Ok(())
    }
}
