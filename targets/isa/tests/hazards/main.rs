//! Tests of the wait and hazard checker.

mod any_code;
mod llvm;
mod peers;

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}
