//! A swapchain: the images that an application draws in turn, to be shown on a surface.
//!
//! To present an image is to copy it to the window. So an image is either the application's or
//! free, and the window never holds one.

use crate::abi::{self, Result};
use crate::capabilities::presentation::FORMATS;
use crate::handle::{Child, Handle, Shared};
use crate::objects::gpu::Gpu;
use crate::objects::images::Image;
use crate::objects::memory::DeviceMemory;
use crate::objects::surface::{Surface, lost};
use crate::objects::x11::{Canvas, Visual};
use ash::vk;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

const BYTES_PER_PIXEL: usize = 4;

pub struct Slot {
    pub image: Child<vk::Image>,
    pub memory: DeviceMemory,
}

pub struct Swapchain {
    gpu: Arc<Gpu>,
    surface: Shared<Surface>,
    /// None on a headless surface.
    canvas: Option<Canvas>,
    size: vk::Extent2D,
    format: vk::Format,
    alpha: vk::CompositeAlphaFlagsKHR,
    pub slots: Vec<Slot>,
    /// The slots that the application does not hold, in the order in which it gave them back.
    free: Mutex<VecDeque<u32>>,
    /// Whether a newer swapchain has taken its place.
    is_retired: AtomicBool,
    /// The greatest number that the application has given to a finished present.
    last_present_id: AtomicU64,
}

impl Swapchain {
    pub unsafe fn new(gpu: &Arc<Gpu>, info: &vk::SwapchainCreateInfoKHR) -> Result<Self> {
        // Vulkan retires the old one even if the new one cannot be created.
        if let Some(old) = info.old_swapchain.optional() {
            gpu.signal(|| old.is_retired.store(true, SeqCst));
        }
        gpu.check()?;
        let format = info.image_format;
        if !FORMATS.contains(&format) {
            abi::report(format_args!(
                "a swapchain cannot have the format {format:?}"
            ));
            return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
        }
        let shape = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(info.image_extent.into())
            .mip_levels(1)
            .array_layers(info.image_array_layers)
            .samples(vk::SampleCountFlags::TYPE_1);
        let slot = |_| {
            let image = Image::new(gpu.settings.generation(), &shape)
                .map_err(|_| vk::Result::ERROR_INITIALIZATION_FAILED)?;
            let device_heap = 0;
            let memory = DeviceMemory::new(gpu, device_heap, image.described().size())?;
            image.bind(&memory, 0);
            let image = Child::new(image);
            Ok(Slot { image, memory })
        };
        Ok(Self {
            gpu: gpu.clone(),
            surface: info.surface.share(),
            canvas: info.surface.get().canvas()?,
            size: info.image_extent,
            format,
            alpha: info.composite_alpha,
            slots: (0..info.min_image_count).map(slot).collect::<Result<_>>()?,
            free: Mutex::new((0..info.min_image_count).collect()),
            is_retired: false.into(),
            last_present_id: 0.into(),
        })
    }

    /// `SUBOPTIMAL_KHR` if the window has another size by now. Pictures are then still shown, in
    /// its upper left corner.
    fn fit(&self) -> Result<vk::Result> {
        Ok(match self.surface.size()? {
            Some(size) if size != self.size => vk::Result::SUBOPTIMAL_KHR,
            _ => vk::Result::SUCCESS,
        })
    }

    /// The number of an image that can be drawn to at once, and how well it fits the window.
    pub fn acquire(&self, nanoseconds: u64) -> Result<(u32, vk::Result)> {
        if self.is_retired.load(SeqCst) {
            return Err(vk::Result::ERROR_OUT_OF_DATE_KHR);
        }
        let fit = self.fit()?;
        let mut index = None;
        let waited = self.gpu.wait_for(nanoseconds, || {
            index = self.free.lock().unwrap().pop_front();
            index.is_some()
        });
        match (index, waited) {
            (Some(index), Ok(())) => Ok((index, fit)),
            (_, Err(vk::Result::TIMEOUT)) if nanoseconds == 0 => Err(vk::Result::NOT_READY),
            (_, waited) => Err(abi::status(waited)),
        }
    }

    /// Takes an image back from the application.
    pub fn release(&self, index: u32) {
        (self.gpu).signal(|| self.free.lock().unwrap().push_back(index));
    }

    /// Shows an image that is wholly drawn, and says how well it fits the window. The image is taken
    /// back even if that fails.
    pub fn present(&self, index: u32, present_id: u64) -> Result<vk::Result> {
        let shown = match &self.canvas {
            Some(canvas) => self.show(canvas, index),
            None => Ok(()),
        };
        self.release(index);
        (self.gpu).signal(|| _ = self.last_present_id.fetch_max(present_id, SeqCst));
        shown.and_then(|()| self.fit())
    }

    fn show(&self, canvas: &Canvas, index: u32) -> Result {
        let mut bytes = self.rows_of(index)?;
        let pixels = bytes.as_chunks_mut::<BYTES_PER_PIXEL>().0;
        let is_red_first = matches!(
            self.format,
            vk::Format::R8G8B8A8_UNORM | vk::Format::R8G8B8A8_SRGB
        );
        if is_red_first {
            pixels.iter_mut().for_each(|pixel| pixel.swap(0, 2));
        }
        if canvas.visual == Visual::Translucent && self.alpha == vk::CompositeAlphaFlagsKHR::OPAQUE
        {
            pixels.iter_mut().for_each(|[.., alpha]| *alpha = u8::MAX);
        }
        canvas.show(self.size, bytes).map_err(lost)
    }

    /// An image's pixels, without the padding of its rows.
    fn rows_of(&self, index: u32) -> Result<Vec<u8>> {
        let Slot { image, memory } = &self.slots[index as usize];
        let layout = image.layout(&vk::ImageSubresource::default());
        let row_bytes = self.size.width as usize * BYTES_PER_PIXEL;
        let mut bytes = Vec::with_capacity(row_bytes * self.size.height as usize);
        for row in 0..u64::from(self.size.height) {
            let address = memory.address(layout.offset + row * layout.row_pitch);
            let row = self.gpu.memory().read(address, row_bytes);
            bytes.extend(row.map_err(|_| vk::Result::ERROR_DEVICE_LOST)?);
        }
        Ok(bytes)
    }

    /// Until a present with this number, or a greater, is finished.
    pub fn wait_for_present(&self, present_id: u64, nanoseconds: u64) -> Result {
        let is_shown = || self.last_present_id.load(SeqCst) >= present_id;
        (self.gpu).wait_for(nanoseconds, || is_shown() || self.is_retired.load(SeqCst))?;
        match is_shown() {
            true => Ok(()),
            false => Err(vk::Result::ERROR_OUT_OF_DATE_KHR),
        }
    }
}

impl Handle for vk::SwapchainKHR {
    type Body = Swapchain;
}
