//! Bytes as the IR texts print them.

/// Each little-endian dword as eight hexadecimal digits. A short last one is padded with zeros.
pub fn hex_dwords(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes.chunks(4).map(|chunk| {
        let mut dword = [0; 4];
        dword[..chunk.len()].copy_from_slice(chunk);
        format!("{:08x}", u32::from_le_bytes(dword))
    })
}
