//! Runs a test's code on the simulator, and compares its buffers with those that the file expects.

use crate::case::parsed;
use shc::Binary;
use shc_gpu::{BoundBuffer, Dispatch, Memory};
use std::collections::BTreeMap;

/// What a word holds that the file gives no first value.
const UNWRITTEN: u32 = 0xdead_beef;

#[derive(Default)]
struct Buffer {
    first: Vec<u32>,
    expected: Vec<u32>,
}

#[derive(Default)]
pub struct Launch {
    pub groups: Option<u32>,
    /// By binding, all in set 0.
    buffers: BTreeMap<u32, Buffer>,
}

fn append_words(text: &str, words: &mut Vec<u32>) -> Result<(), String> {
    for entry in text.split_whitespace() {
        let (word, count) = entry.split_once('*').unwrap_or((entry, "1"));
        let bits = match word.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).map_err(|error| error.to_string())?,
            None if word.contains('.') => parsed::<f32>(word)?.to_bits(),
            None if word.starts_with('-') => parsed::<i32>(word)? as u32,
            None => parsed(word)?,
        };
        words.extend(std::iter::repeat_n(bits, parsed(count)?));
    }
    Ok(())
}

impl Launch {
    pub fn fill(&mut self, binding: u32, words: &str) -> Result<(), String> {
        append_words(words, &mut self.buffers.entry(binding).or_default().first)
    }

    pub fn expect(&mut self, binding: u32, words: &str) -> Result<(), String> {
        append_words(
            words,
            &mut self.buffers.entry(binding).or_default().expected,
        )
    }

    pub fn expects_anything(&self) -> bool {
        let mut buffers = self.buffers.values();
        buffers.any(|buffer| !buffer.expected.is_empty())
    }

    pub fn check(&self, binary: &Binary) -> Result<(), String> {
        let mut memory = Memory::new();
        let mut dispatch = Dispatch::new([self.groups.unwrap_or(1), 1, 1]);
        for (&binding, buffer) in &self.buffers {
            let mut words = buffer.first.clone();
            words.resize(words.len().max(buffer.expected.len()), UNWRITTEN);
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            dispatch.buffers.push(BoundBuffer {
                set: 0,
                binding,
                address: memory.upload(&bytes).unwrap(),
                bytes: bytes.len() as u32,
            });
        }
        let kernel = shc_amber::kernel_of(binary);
        shc_gpu::dispatch(&memory, &kernel, &dispatch, &Default::default())
            .map_err(|fault| fault.to_string())?;

        for (bound, Buffer { expected, .. }) in dispatch.buffers.iter().zip(self.buffers.values()) {
            let bytes = memory.read(bound.address, 4 * expected.len()).unwrap();
            let (words, _) = bytes.as_chunks();
            let found: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
            if found != *expected {
                let binding = bound.binding;
                return Err(format!("buffer {binding} has {found:?}, not {expected:?}"));
            }
        }
        Ok(())
    }
}
