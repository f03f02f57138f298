//! The container. All its numbers are little-endian.
//!
//! ```text
//! archive: | magic, 12 bytes | 3 zeros | version, 1 byte | entries...
//! entry:   | tag, 24 hex digits | hash, 16 hex digits | stored size | compression | CRC-32 | size |
//!          | payload, of the stored size |
//! ```

use shc_corpus::Id;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::Path;

/// The first bytes of an archive.
pub const MAGIC: &[u8; 12] = b"\x81FOSSILIZEDB";
/// Those of the container, and of the JSON in its entries.
const VERSIONS: RangeInclusive<u64> = 5..=6;
const FILE_HEADER_BYTES: u64 = 16;
const ENTRY_HEADER_BYTES: usize = 56;
/// No payload that is read has more bytes.
const LIMIT: u32 = 64 << 20;

pub fn check_version(version: u64) -> Result<(), String> {
    if VERSIONS.contains(&version) {
        return Ok(());
    }
    let (first, last) = VERSIONS.into_inner();
    Err(format!(
        "it is in version {version} of Fossilize's format, but this shc reads {first} to {last}"
    ))
}

/// What an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tag {
    Application,
    Sampler,
    SetLayout,
    PipelineLayout,
    Module,
    RenderPass,
    GraphicsPipeline,
    ComputePipeline,
    RayTracingPipeline,
}

impl Tag {
    /// None for an entry that no pipeline needs.
    fn from_number(number: u128) -> Option<Self> {
        Some(match number {
            0 => Self::Application,
            1 => Self::Sampler,
            2 => Self::SetLayout,
            3 => Self::PipelineLayout,
            4 => Self::Module,
            5 => Self::RenderPass,
            6 => Self::GraphicsPipeline,
            7 => Self::ComputePipeline,
            9 => Self::RayTracingPipeline,
            _ => return None,
        })
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Application => "application info",
            Self::Sampler => "sampler",
            Self::SetLayout => "set layout",
            Self::PipelineLayout => "pipeline layout",
            Self::Module => "shader module",
            Self::RenderPass => "render pass",
            Self::GraphicsPipeline => "graphics pipeline",
            Self::ComputePipeline => "compute pipeline",
            Self::RayTracingPipeline => "ray tracing pipeline",
        })
    }
}

#[derive(Clone, Copy)]
enum Compression {
    None,
    /// With zlib's header and checksum.
    Deflate,
}

/// Where the payload of an entry lies, and how it is stored.
#[derive(Clone, Copy)]
pub struct Payload {
    pub offset: u64,
    stored_size: u32,
    compression: Compression,
    /// Of the stored bytes. It is 0 if the writer computed none.
    crc: u32,
    size: u32,
}

impl Payload {
    fn end(&self) -> u64 {
        self.offset + u64::from(self.stored_size)
    }

    pub fn read(&self, archive: &Path) -> Result<Vec<u8>, String> {
        if self.size.max(self.stored_size) > LIMIT {
            return Err(format!("it is over the limit of {} MiB", LIMIT >> 20));
        }
        let mut stored = vec![0; self.stored_size as usize];
        // A game may have more archives than a process may keep open.
        let read = File::open(archive).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.offset))?;
            file.read_exact(&mut stored)
        });
        read.map_err(|cause| cause.to_string())?;
        if self.crc != 0 && self.crc != crc32fast::hash(&stored) {
            return Err("it is damaged, as its CRC shows".into());
        }
        let size = self.size as usize;
        let bytes = match self.compression {
            Compression::None => Some(stored),
            Compression::Deflate => {
                miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&stored, size).ok()
            }
        };
        (bytes.filter(|bytes| bytes.len() == size))
            .ok_or_else(|| "it is damaged, and does not unpack to its size".into())
    }
}

struct Header {
    tag: Option<Tag>,
    hash: Id,
    payload: Payload,
}

impl Header {
    /// None if the bytes, which lie at `offset`, are not the header of an entry.
    fn parse(bytes: &[u8; ENTRY_HEADER_BYTES], offset: u64) -> Option<Self> {
        let (name, numbers) = bytes.split_at(40);
        let numbers = numbers.as_chunks().0;
        let [stored_size, compression, crc, size] =
            std::array::from_fn(|index| u32::from_le_bytes(numbers[index]));
        let compression = match compression {
            1 => Compression::None,
            2 => Compression::Deflate,
            _ => return None,
        };
        let (tag, hash) = str::from_utf8(name).ok()?.split_at_checked(24)?;
        Some(Self {
            tag: Tag::from_number(u128::from_str_radix(tag, 16).ok()?),
            hash: hash.parse().ok()?,
            payload: Payload {
                offset: offset + ENTRY_HEADER_BYTES as u64,
                stored_size,
                compression,
                crc,
                size,
            },
        })
    }
}

/// What is wrong with an archive that can still be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// It ends within an entry, as when a game is killed. The format allows that.
    CutShort {
        /// The byte at which the whole entries end.
        at: u64,
    },
    /// Entries are lost within it.
    Damaged {
        /// The first byte at which an entry should start, but none does.
        at: u64,
    },
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CutShort { at } => write!(
                f,
                "the archive is truncated; only the entries before byte {at} are whole"
            ),
            Self::Damaged { at } => write!(
                f,
                "the archive is damaged at byte {at}; only the entries that are whole are read"
            ),
        }
    }
}

struct Scanner {
    file: BufReader<File>,
    position: u64,
    length: u64,
}

impl Scanner {
    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        // Unlike an absolute seek, this keeps what is buffered.
        (self.file).seek_relative(offset.wrapping_sub(self.position).cast_signed())?;
        self.position = offset + bytes.len() as u64;
        self.file.read_exact(bytes)
    }

    /// The first whole entry that starts within these offsets.
    fn first_entry(&mut self, starts: RangeInclusive<u64>) -> io::Result<Option<Header>> {
        const STARTS_IN_A_BLOCK: usize = 4096;
        for first in starts.clone().step_by(STARTS_IN_A_BLOCK) {
            let last = (first + STARTS_IN_A_BLOCK as u64 - 1).min(*starts.end());
            let end = (last + ENTRY_HEADER_BYTES as u64).min(self.length);
            let mut block = vec![0; end.saturating_sub(first) as usize];
            self.read_at(first, &mut block)?;
            let windows = block.array_windows().zip(first..);
            let mut headers = windows.filter_map(|(bytes, offset)| Header::parse(bytes, offset));
            if let Some(whole) = headers.find(|header| header.payload.end() <= self.length) {
                return Ok(Some(whole));
            }
        }
        Ok(None)
    }
}

/// Calls `found` with each whole entry that a pipeline may need, and reads no payload.
pub fn scan(archive: &Path, mut found: impl FnMut(Tag, Id, Payload)) -> io::Result<Option<Flaw>> {
    let file = File::open(archive)?;
    let length = file.metadata()?.len();
    let mut start = Vec::new();
    (&file).take(FILE_HEADER_BYTES).read_to_end(&mut start)?;
    if !MAGIC.iter().zip(&start).all(|(wanted, own)| wanted == own) {
        return Err(io::Error::other("this is not a Fossilize archive"));
    }
    let Some(&version) = start.get(FILE_HEADER_BYTES as usize - 1) else {
        return Ok(Some(Flaw::CutShort { at: 0 }));
    };
    check_version(version.into()).map_err(io::Error::other)?;

    let mut scanner = Scanner {
        file: BufReader::new(file),
        position: FILE_HEADER_BYTES,
        length,
    };
    let mut flaw = None;
    let mut last_payload = FILE_HEADER_BYTES;
    let mut next = FILE_HEADER_BYTES;
    while next < length {
        let mut header = scanner.first_entry(next..=next)?;
        if header.is_none() {
            // The last entry's size may be what is wrong, so the search starts within that entry.
            header = scanner.first_entry(last_payload..=length - 1)?;
            flaw.get_or_insert(match header {
                Some(_) => Flaw::Damaged { at: next },
                None => Flaw::CutShort { at: next },
            });
        }
        let Some(Header { tag, hash, payload }) = header else {
            break;
        };
        // Steam keeps lists of hashes as archives whose entries are empty.
        if let Some(tag) = tag.filter(|_| payload.size > 0) {
            found(tag, hash, payload);
        }
        (last_payload, next) = (payload.offset, payload.end());
    }
    Ok(flaw)
}
