//! The pipeline cache, which is the only place where a compile is remembered.
//!
//! Its data is Vulkan's header, then entries. An entry is a length of 4 bytes, a checksum of 8, and
//! that length of content: a key of 16 bytes and an executable. Data with another header is
//! ignored, and so is a damaged entry.

use crate::capabilities::properties;
use crate::handle::Handle;
use crate::objects::executable::Executable;
use ash::vk;
use shc::{Config, Options};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

pub struct Cache {
    header: Vec<u8>,
    entries: Mutex<BTreeMap<u128, Arc<Executable>>>,
}

/// Taken from all the options as they print, so that none can be forgotten.
pub fn key(module: &[u8], options: &Options) -> u128 {
    let mut hash = Xxh3::new();
    hash.update(format!("{options:?}\n").as_bytes());
    hash.update(module);
    hash.digest128()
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
                let (&key, executable) = content.split_first_chunk()?;
                Some((
                    u128::from_le_bytes(key),
                    Arc::new(Executable::from_bytes(config.target, executable)?),
                ))
            });
        Self {
            entries: Mutex::new(entries.collect()),
            header,
        }
    }

    pub fn find(&self, key: u128) -> Option<Arc<Executable>> {
        self.entries.lock().unwrap().get(&key).cloned()
    }

    pub fn insert(&self, key: u128, executable: Arc<Executable>) {
        self.entries.lock().unwrap().insert(key, executable);
    }

    pub fn merge(&self, source: &Self) {
        // Only one lock is held at a time, since another thread may merge the other way.
        let entries = source.entries.lock().unwrap().clone();
        self.entries.lock().unwrap().extend(entries);
    }

    /// The header, then each entry.
    pub fn pieces(&self) -> Vec<Vec<u8>> {
        let entry = |(key, executable): (&u128, &Arc<Executable>)| {
            let content = [&key.to_le_bytes()[..], &executable.to_bytes()].concat();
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
