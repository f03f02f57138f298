//! What the queues and objects of one device share: its memory, its clock, and whether it is lost.

use crate::abi::{self, Result};
use crate::objects::capture::Capture;
use crate::settings::{self, Settings};
use ash::vk;
use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::{Condvar, Mutex, OnceLock, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

pub struct Gpu {
    pub settings: Settings,
    pub memory: RwLock<shc_gpu::Memory>,
    /// The bytes that are allocated from each heap.
    pub heap_usage: [AtomicU64; 2],
    /// The acceleration structures that exist, for the host to find one by its address.
    pub structures: Mutex<HashSet<vk::AccelerationStructureKHR>>,
    pub started: Instant,
    /// Why the device was lost.
    pub fault: OnceLock<String>,
    capture: Option<Capture>,
    /// Whatever can be waited for changes under this one lock, so a wait may be for any mixture of
    /// things.
    progress: Mutex<()>,
    progressed: Condvar,
    decoded: shc_gpu::DecodedCode,
}

impl Gpu {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            memory: RwLock::default(),
            heap_usage: Default::default(),
            structures: Mutex::default(),
            started: Instant::now(),
            fault: OnceLock::new(),
            capture: settings::capture_folder().and_then(|to| Capture::open(&to, settings.config)),
            progress: Mutex::default(),
            progressed: Condvar::new(),
            decoded: Default::default(),
        }
    }

    pub fn memory(&self) -> RwLockReadGuard<'_, shc_gpu::Memory> {
        self.memory.read().unwrap()
    }

    /// None without `SHC_CAPTURE`, and once it has failed.
    pub fn capture(&self) -> Option<&Capture> {
        self.capture.as_ref().filter(|capture| capture.is_running())
    }

    /// How shaders are simulated. `seed` chooses among the orders in which waves may run.
    pub fn options(&self, seed: u64) -> shc_gpu::Options {
        let mut options = shc_gpu::Options::default();
        options.threads = 0;
        options.timing = self.capture().is_some();
        options.decoded = Some(self.decoded.clone());
        if self.settings.validates {
            options.interleave = Some(seed);
            options.inexact_transcendentals = true;
        }
        options
    }

    /// Changes something that others may be waiting for.
    pub fn signal(&self, change: impl FnOnce()) {
        let _held = self.progress.lock().unwrap();
        change();
        self.progressed.notify_all();
    }

    /// Fails with `TIMEOUT` or `ERROR_DEVICE_LOST`.
    pub fn wait_for(&self, nanoseconds: u64, mut is_done: impl FnMut() -> bool) -> Result {
        let held = self.progress.lock().unwrap();
        let limit = Duration::from_nanos(nanoseconds);
        let goes_on = |(): &mut ()| self.fault.get().is_none() && !is_done();
        let timed_out = self
            .progressed
            .wait_timeout_while(held, limit, goes_on)
            .unwrap()
            .1
            .timed_out();
        self.check()?;
        if timed_out {
            Err(vk::Result::TIMEOUT)
        } else {
            Ok(())
        }
    }

    pub fn wait(&self, is_done: impl FnMut() -> bool) -> Result {
        self.wait_for(u64::MAX, is_done)
    }

    pub fn check(&self) -> Result {
        self.fault
            .get()
            .map_or(Ok(()), |_| Err(vk::Result::ERROR_DEVICE_LOST))
    }

    /// Only the first cause is kept.
    pub fn lose(&self, cause: String) {
        self.signal(|| {
            self.fault.get_or_init(|| {
                abi::report(format_args!("the device is lost: {cause}"));
                cause
            });
        });
    }
}
