//! Any words disassemble to a listing that assembles to the same words.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let config = shc_fuzz::config_for(data);
    let words: Vec<u32> = data.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let listing = shc_isa::disassemble(&words, config);
    let again = shc_isa::assemble(&listing, config).unwrap_or_else(|error| panic!("{config}: {error}\n{listing}"));
    assert_eq!(again.words, words, "{config}:\n{listing}");
});
