//! Fills in what depends on positions, and appends the padding and the constant data.
//!
//! ```text
//! | instructions | padding | constant data |
//!      ^ s_getpc_b64 gives the address after itself, and the literal is the distance from there
//! ```
//!
//! Requires: every branch reaches its target.
//! Ensures:  the words run at any address, once a driver has patched the relocations that it asked for.

use super::Image;

/// The finished words of a shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// What a driver uploads: the instructions, the end padding, then the constant data.
    pub words: Vec<u32>,
    /// How many of the words are instructions.
    pub code_words: usize,
    /// The word at which the constant data starts.
    pub data_start: usize,
    /// The words that the driver patches.
    pub relocations: Vec<shc_abi::Relocation>,
    /// The count of instructions, without the hints. A VOPD pair is one.
    pub instructions: u32,
    /// The count of `s_clause` and `s_delay_alu`.
    pub hints: u32,
}

impl Output {
    /// The instructions alone.
    pub fn code(&self) -> &[u32] {
        &self.words[..self.code_words]
    }
}

/// Moves the image's words into `output`, and completes them there.
pub fn fixups(image: &mut Image, constant_data: &[u8], output: &mut Output) {
    std::mem::swap(&mut output.words, &mut image.words);
    output.code_words = output.words.len();
    output.instructions = image.instructions;
    output.hints = image.hints;
    output.relocations.clone_from(&image.relocations);

    // The prefetcher reads past the last instruction, and must find mapped memory there.
    let info = image.config.info();
    let alignment = info.padding_alignment as usize / 4;
    let padding = info.padding_bytes as usize / 4;
    output.data_start = output.code_words.next_multiple_of(alignment) + padding;
    output.words.resize(output.data_start, info.padding_word);
    output.words.extend(constant_data.chunks(4).map(|bytes| {
        let mut word = [0; 4];
        word[..bytes.len()].copy_from_slice(bytes);
        u32::from_le_bytes(word)
    }));

    for jump in &image.jumps {
        // The distance is the low half of a branch's word.
        output.words[jump.at as usize] |= u32::from(jump.distance() as u16);
    }
    for address in &image.data_addresses {
        let program_counter = address.getpc + 1;
        let bytes = 4 * (output.data_start as u32 - program_counter);
        let literal = &mut output.words[address.literal as usize];
        *literal = literal.wrapping_add(bytes);
    }
}
