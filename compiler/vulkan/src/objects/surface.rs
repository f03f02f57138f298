//! Surfaces: the places where pictures are shown.

use crate::abi::Result;
use crate::handle::Handle;
use crate::objects::x11::{Canvas, Visual, Window};
use ash::vk::{self, CompositeAlphaFlagsKHR as Alpha};
use std::sync::Arc;

pub enum Surface {
    /// It takes pictures of any size, and shows none.
    Headless,
    X11(Arc<Window>),
}

/// The error for any request that the X server refuses or does not answer.
pub fn lost<Cause>(_: Cause) -> vk::Result {
    vk::Result::ERROR_SURFACE_LOST_KHR
}

impl Surface {
    /// None if the swapchain decides it.
    pub fn size(&self) -> Result<Option<vk::Extent2D>> {
        match self {
            Self::Headless => Ok(None),
            Self::X11(window) => window.size().map(Some).map_err(lost),
        }
    }

    pub fn takes_pictures(&self) -> Result<bool> {
        match self {
            Self::Headless => Ok(true),
            Self::X11(window) => Ok(window.visual().map_err(lost)?.is_some()),
        }
    }

    /// What a picture's alpha can mean here.
    pub fn alpha_modes(&self) -> Result<Alpha> {
        let is_translucent = match self {
            Self::Headless => true,
            Self::X11(window) => window.visual().map_err(lost)? == Some(Visual::Translucent),
        };
        Ok(match is_translucent {
            true => Alpha::OPAQUE | Alpha::INHERIT | Alpha::PRE_MULTIPLIED,
            false => Alpha::OPAQUE | Alpha::INHERIT,
        })
    }

    /// None if nothing is shown.
    pub fn canvas(&self) -> Result<Option<Canvas>> {
        let Self::X11(window) = self else {
            return Ok(None);
        };
        let visual = window.visual().map_err(lost)?;
        let visual = visual.ok_or(vk::Result::ERROR_INITIALIZATION_FAILED)?;
        Canvas::new(window, visual).map(Some).map_err(lost)
    }
}

impl Handle for vk::SurfaceKHR {
    type Body = Surface;
}
