//! Sparse buffers and images.
//!
//! The simulator has no page tables. So a sparse resource has storage of its own, into which a page
//! of memory is copied when it is bound, and from which it is copied back when it is unbound.
//! Nothing can tell, since the host cannot map that memory and sparse aliasing is not offered.

use crate::abi::Result;
use crate::capabilities::sparse::{PAGE_BYTES, only_plane, page_shape};
use crate::handle::Shared;
use crate::objects::gpu::Gpu;
use crate::objects::memory::{DeviceMemory, Span};
use ash::vk;
use shc_gpu::{Fault, Memory};
use shc_texture::Image;
use std::array::from_fn;
use std::sync::{Arc, Mutex};

/// How a resource is cut into pages.
#[derive(Clone, Copy)]
pub enum Pages {
    /// In the order of its bytes, of which it has so many.
    Opaque(u64),
    /// Into boxes of texels: level by level, and in a level along x, then y, then slices or layers.
    Boxes(Image),
}

/// The width, height and depth of a level, in texels or compressed blocks.
fn elements_of(image: &Image, level: u32) -> [u32; 3] {
    let [width, height, depth] = image.subresource(only_plane(image.format), level).extent;
    let side = image.format.block_side();
    [width.div_ceil(side), height.div_ceil(side), depth]
}

/// The pages along each axis of a level.
fn grid_of(image: &Image, level: u32) -> [u32; 3] {
    let elements = elements_of(image, level);
    let shape = page_shape(image.format, image.kind);
    from_fn(|axis| elements[axis].div_ceil(shape[axis]))
}

fn pages_before(image: &Image, level: u32) -> u32 {
    let pages = |level| grid_of(image, level).iter().product::<u32>();
    (0..level).map(pages).sum()
}

/// Every point of a box, with x running fastest.
fn points(start: [u32; 3], end: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let along = move |axis: usize| start[axis]..end[axis];
    along(2).flat_map(move |z| along(1).flat_map(move |y| along(0).map(move |x| [x, y, z])))
}

/// The pages that a bind of texels covers, in the order in which its memory holds them.
pub fn pages_of_box(image: &Image, bind: &vk::SparseImageMemoryBind) -> Vec<usize> {
    let level = bind.subresource.mip_level;
    let [columns, rows, slices] = page_shape(image.format, image.kind);
    let side = image.format.block_side();
    let texels = [columns * side, rows * side, slices];
    let mut corner = [bind.offset.x, bind.offset.y, bind.offset.z].map(i32::cast_unsigned);
    corner[2] += bind.subresource.array_layer;
    let extent = [bind.extent.width, bind.extent.height, bind.extent.depth];
    let start = from_fn(|axis| corner[axis] / texels[axis]);
    let end = from_fn(|axis| (corner[axis] + extent[axis]).div_ceil(texels[axis]));
    let [width, height, _] = grid_of(image, level);
    let first = pages_before(image, level);
    let number = |[x, y, z]: [u32; 3]| (first + (z * height + y) * width + x) as usize;
    points(start, end).map(number).collect()
}

impl Pages {
    pub fn count(&self) -> u64 {
        match self {
            Self::Opaque(bytes) => bytes.div_ceil(PAGE_BYTES),
            Self::Boxes(image) => pages_before(image, image.levels).into(),
        }
    }

    fn storage_bytes(&self) -> u64 {
        match self {
            Self::Opaque(_) => self.count() * PAGE_BYTES,
            Self::Boxes(image) => image.size(),
        }
    }

    /// The pieces of the storage that a page holds one after another, by their offsets.
    fn pieces(&self, page: usize) -> Vec<Span> {
        let Self::Boxes(image) = self else {
            return vec![Span {
                address: page as u64 * PAGE_BYTES,
                bytes: PAGE_BYTES,
            }];
        };
        let page = page as u32;
        let levels = (1..image.levels).take_while(|&level| pages_before(image, level) <= page);
        let level = levels.last().unwrap_or(0);
        let number = page - pages_before(image, level);
        let [width, height, _] = grid_of(image, level);
        let place = [
            number % width,
            number / width % height,
            number / width / height,
        ];
        let shape = page_shape(image.format, image.kind);
        let elements = elements_of(image, level);
        let start = from_fn(|axis| place[axis] * shape[axis]);
        let end: [u32; 3] = from_fn(|axis| elements[axis].min(start[axis] + shape[axis]));
        let layout = image.subresource(only_plane(image.format), level);
        let row = |first| Span {
            address: layout.offset_of(first),
            bytes: u64::from((end[0] - start[0]) * layout.element_bytes),
        };
        points(start, [start[0] + 1, end[1], end[2]])
            .map(row)
            .collect()
    }
}

/// A page of device memory, by its offset.
pub type Backing = (Shared<DeviceMemory>, u64);

pub struct Sparse {
    pub pages: Pages,
    pub storage: DeviceMemory,
    /// What is bound to each page.
    backings: Mutex<Vec<Option<Backing>>>,
}

/// New backings, or none, for some pages of a resource.
pub struct Rebind {
    pub resource: Arc<Sparse>,
    pub pages: Vec<(usize, Option<Backing>)>,
}

#[derive(Clone, Copy)]
enum Direction {
    ToStorage,
    ToBacking,
}

impl Sparse {
    pub fn new(gpu: &Arc<Gpu>, pages: Pages) -> Result<Arc<Self>> {
        let storage = DeviceMemory::new(gpu, 0, pages.storage_bytes())?;
        (gpu.memory.write().unwrap()).evict(storage.address(0), storage.bytes);
        Ok(Arc::new(Self {
            backings: Mutex::new(vec![None; pages.count() as usize]),
            pages,
            storage,
        }))
    }

    fn copy(
        &self,
        memory: &Memory,
        page: usize,
        (backing, offset): &Backing,
        direction: Direction,
    ) -> std::result::Result<(), Fault> {
        let mut in_backing = backing.address(*offset);
        for piece in self.pages.pieces(page) {
            let in_storage = self.storage.address(piece.address);
            let [from, to] = match direction {
                Direction::ToStorage => [in_backing, in_storage],
                Direction::ToBacking => [in_storage, in_backing],
            };
            memory.write(to, &memory.read(from, piece.bytes as usize)?)?;
            in_backing += piece.bytes;
        }
        Ok(())
    }

    /// Tells the texture unit which texels have no memory.
    fn mark_residency(&self, gpu: &Gpu) {
        let backings = self.backings.lock().unwrap();
        let unbound = (0..backings.len()).filter(|&page| backings[page].is_none());
        let mut holes: Vec<_> = unbound.flat_map(|page| self.pages.pieces(page)).collect();
        holes.sort_unstable_by_key(|hole| hole.address);
        holes.dedup_by(|next, hole| {
            let is_adjacent = hole.address + hole.bytes == next.address;
            if is_adjacent {
                hole.bytes += next.bytes;
            }
            is_adjacent
        });
        let mut memory = gpu.memory.write().unwrap();
        memory.make_resident(self.storage.address(0));
        for hole in holes {
            memory.evict(self.storage.address(hole.address), hole.bytes);
        }
    }
}

/// Carries out one batch. Memory may move within it from one page to another, so all that is
/// unbound is saved before anything is loaded.
pub fn rebind(gpu: &Gpu, batch: &[Rebind]) -> std::result::Result<(), Fault> {
    for Rebind { resource, pages } in batch {
        for &(page, _) in pages {
            // If this is the last reference to the memory, freeing it needs the locks.
            let old = resource.backings.lock().unwrap()[page].take();
            if let Some(old) = &old {
                resource.copy(&gpu.memory(), page, old, Direction::ToBacking)?;
            }
        }
    }
    for Rebind { resource, pages } in batch {
        for (page, backing) in pages {
            if let Some(new) = backing {
                resource.copy(&gpu.memory(), *page, new, Direction::ToStorage)?;
            }
            resource.backings.lock().unwrap()[*page].clone_from(backing);
        }
        resource.mark_residency(gpu);
    }
    Ok(())
}
