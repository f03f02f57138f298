//! The environment variables, which are read when an instance is created.

use crate::handle::Handle;
use ash::vk;
use shc::{Config, Diagnostic, Target};
use shc_isa::{Features, Generation};
use std::path::PathBuf;

#[derive(Clone, Copy)]
pub struct Settings {
    /// The chip, and the subgroup size of a pipeline that requires none.
    pub config: Config,
    /// Makes the untrue claims that some applications insist on.
    pub claims_graphics: bool,
    /// Checks every compile, and simulates as unkindly as the hardware may behave.
    pub validates: bool,
}

/// The settings are all that there is to a physical device.
impl Handle for vk::PhysicalDevice {
    type Body = Settings;
}

impl Settings {
    /// The family of the chip, on which the form of descriptors depends.
    pub fn generation(&self) -> Generation {
        self.config.info().generation
    }

    /// Whether shaders can use images and samplers. Every chip has texel buffers.
    pub fn has_images(&self) -> bool {
        self.config.info().features.contains(Features::IMAGES)
    }

    /// Whether the chip has vertex and fragment stages.
    pub fn draws(&self) -> bool {
        self.config.info().features.contains(Features::GRAPHICS)
    }

    /// Whether a fragment shader learns how its triangle was rotated, as barycentrics need.
    pub fn orders_vertices(&self) -> bool {
        self.config.info().has_rdna2_rasteriser()
    }

    pub fn has_mesh_shaders(&self) -> bool {
        self.config.info().has_rdna2_rasteriser()
    }

    pub fn from_environment() -> Result<Self, String> {
        let target = read("SHC_TARGET", Target::default(), str::parse)?;
        let config = read(
            "SHC_WAVE",
            Config {
                target,
                wave_size: 64,
            },
            |size| {
                Config::new(
                    target,
                    size.parse()
                        .map_err(|_| Diagnostic::new(format!("`{size}` is not 32 or 64")))?,
                )
            },
        )?;
        Ok(Self {
            config,
            claims_graphics: switch("SHC_CLAIM_GRAPHICS")?,
            validates: switch("SHC_VALIDATE")?,
        })
    }
}

/// The folder of `SHC_CAPTURE`. Each device asks for it when it is created.
pub fn capture_folder() -> Option<PathBuf> {
    let folder = std::env::var_os("SHC_CAPTURE")?;
    (!folder.is_empty()).then(|| folder.into())
}

fn read<T>(
    name: &str,
    default: T,
    parse: impl Fn(&str) -> Result<T, Diagnostic>,
) -> Result<T, String> {
    match std::env::var_os(name)
        .unwrap_or_default()
        .to_string_lossy()
        .trim()
    {
        "" => Ok(default),
        value => parse(value).map_err(|cause| format!("{name}: {cause}")),
    }
}

fn switch(name: &str) -> Result<bool, String> {
    read(name, false, |value| match value {
        "0" | "1" => Ok(value == "1"),
        _ => Err(Diagnostic::new(format!("`{value}` is not 0 or 1"))),
    })
}
