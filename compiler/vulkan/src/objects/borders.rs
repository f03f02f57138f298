//! The table of custom border colours.
//!
//! A sampler's descriptor has no room for a colour. It holds an index into one table for the whole
//! device, whose address is in a register.

use crate::abi::Result;
use crate::capabilities::limits::MAX_CUSTOM_BORDERS;
use crate::objects::gpu::Gpu;
use ash::vk;
use shc_texture::{Border, Texel};
use std::sync::{Arc, Mutex};

pub struct BorderTable {
    gpu: Arc<Gpu>,
    address: u64,
    free: Mutex<Vec<u32>>,
}

/// A place in the table, which is free again when this is dropped.
pub struct BorderEntry {
    table: Arc<BorderTable>,
    pub index: u32,
}

impl BorderTable {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Arc<Self>> {
        let mut memory = gpu.memory.write().unwrap();
        let address = memory
            .allocate(MAX_CUSTOM_BORDERS * Border::ENTRY_BYTES)
            .map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        memory.set_border_table(address);
        Ok(Arc::new(Self {
            gpu: gpu.clone(),
            address,
            free: Mutex::new((0..MAX_CUSTOM_BORDERS).collect()),
        }))
    }

    pub fn add(self: &Arc<Self>, colour: Texel) -> Result<BorderEntry> {
        let index = self.free.lock().unwrap().pop();
        let entry = BorderEntry {
            table: self.clone(),
            index: index.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?,
        };
        let address = self.address + u64::from(entry.index * Border::ENTRY_BYTES);
        (self.gpu.memory())
            .write(address, colour.map(u32::to_le_bytes).as_flattened())
            .map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        Ok(entry)
    }
}

impl Drop for BorderEntry {
    fn drop(&mut self) {
        self.table.free.lock().unwrap().push(self.index);
    }
}
