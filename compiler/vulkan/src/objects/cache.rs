//! The pipeline cache, which is the only place where a compile is remembered.
//!
//! Its data is Vulkan's header, then entries. An entry is a length of 4 bytes, a checksum of 8, and
//! that length of content: the compiler's key for a compile, and the bytes of its code. Data with
//! another header is ignored, and so is an entry that is damaged or holds no code.

use crate::capabilities::properties;
use crate::handle::Handle;
use crate::objects::pipeline::Code;
use ash::vk;
use shc::Config;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use xxhash_rust::xxh3::xxh3_64;

/// As `shc::pipeline_cache_key` gives it.
pub type Key = [u8; 16];

pub struct Cache {
    header: Vec<u8>,
    entries: Mutex<BTreeMap<Key, Arc<Code>>>,
}

impl Cache {
    pub fn new(config: Config, data: &[u8]) -> Self {
        let device = properties::version_1_0(config);
        let version = vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32;
        let numbers = [
            size_of::<vk::PipelineCacheHeaderVersionOne>() as u32,
            version,
            device.vendor_id,
            device.device_id,
        ];
        let header: Vec<u8> = numbers
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .chain(device.pipeline_cache_uuid)
            .collect();

        let mut rest = data.strip_prefix(&header[..]).unwrap_or_default();
        let framed = std::iter::from_fn(|| {
            let (&length, after) = rest.split_first_chunk()?;
            let (&checksum, after) = after.split_first_chunk()?;
            let content;
            (content, rest) = after.split_at_checked(u32::from_le_bytes(length) as usize)?;
            Some((u64::from_le_bytes(checksum), content))
        });
        let entries = framed
            .filter(|&(checksum, content)| checksum == xxh3_64(content))
            .filter_map(|(_, content)| {
                let (&key, code) = content.split_first_chunk()?;
                Some((key, Arc::new(Code::from_bytes(code)?)))
            });
        Self {
            entries: Mutex::new(entries.collect()),
            header,
        }
    }

    pub fn find(&self, key: Key) -> Option<Arc<Code>> {
        self.entries.lock().unwrap().get(&key).cloned()
    }

    pub fn insert(&self, key: Key, code: Arc<Code>) {
        self.entries.lock().unwrap().insert(key, code);
    }

    pub fn merge(&self, source: &Self) {
        // Only one lock is held at a time, since another thread may merge the other way.
        let entries = source.entries.lock().unwrap().clone();
        self.entries.lock().unwrap().extend(entries);
    }

    /// The header, then each entry.
    pub fn pieces(&self) -> Vec<Vec<u8>> {
        let entry = |(key, code): (&Key, &Arc<Code>)| {
            let content = [&key[..], &code.to_bytes()].concat();
            [
                &(content.len() as u32).to_le_bytes()[..],
                &xxh3_64(&content).to_le_bytes(),
                &content,
            ]
            .concat()
        };
        [self.header.clone()]
            .into_iter()
            .chain(self.entries.lock().unwrap().iter().map(entry))
            .collect()
    }
}

impl Handle for vk::PipelineCache {
    type Body = Cache;
}
