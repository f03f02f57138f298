//! One stretch of drawing to the same attachments: a subpass, or dynamic rendering.
//!
//! Attachments are drawn to in place. So of the operations that load and store them, only a clear
//! is any work.

use crate::abi;
use crate::handle::Handle;
use crate::objects::fixed_state::rect;
use ash::vk::{self, RenderingFlags, ResolveModeFlags};
use shc_gpu::draw::{Attachment, Framebuffer};
use shc_texture::transfer::ResolveMode;
use shc_texture::{Aspect, Texel};

pub struct Rendering {
    pub framebuffer: Framebuffer,
    /// The views of multiview, each of which is the layer of its number. Without multiview it is 0.
    pub view_mask: u32,
    /// What is done at its start.
    pub clears: Vec<Clear>,
    /// What is done at its end.
    pub resolves: Vec<Resolve>,
}

pub struct Clear {
    pub attachment: Attachment,
    /// An earlier subpass may have had some of the views.
    pub view_mask: u32,
    pub value: Texel,
}

pub struct Resolve {
    pub from: Attachment,
    pub to: Attachment,
    pub mode: ResolveMode,
}

/// What a plane is cleared to.
pub fn clear_value(value: &vk::ClearValue, aspect: Aspect) -> Texel {
    // SAFETY: the application has set the member that suits the plane.
    unsafe {
        match aspect {
            Aspect::Colour => value.color.uint32,
            Aspect::Depth => [value.depth_stencil.depth.to_bits(), 0, 0, 0],
            Aspect::Stencil => [value.depth_stencil.stencil, 0, 0, 0],
        }
    }
}

impl Resolve {
    /// None unless there are both planes, and a mode.
    pub fn new(
        from: Option<Attachment>,
        to: Option<Attachment>,
        mode: ResolveModeFlags,
    ) -> Option<Self> {
        let mode = match mode {
            ResolveModeFlags::SAMPLE_ZERO => ResolveMode::SampleZero,
            ResolveModeFlags::AVERAGE => ResolveMode::Average,
            ResolveModeFlags::MIN => ResolveMode::Min,
            ResolveModeFlags::MAX => ResolveMode::Max,
            _ => return None,
        };
        Some(Self {
            from: from?,
            to: to?,
            mode,
        })
    }
}

impl Rendering {
    /// With no attachments yet. Multiview ignores `layers`.
    pub fn new(area: vk::Rect2D, layers: u32, view_mask: u32) -> Self {
        let framebuffer = Framebuffer {
            area: rect(area),
            layers: view_mask.checked_ilog2().map_or(layers, |last| last + 1),
            ..Framebuffer::new([0; 2])
        };
        Self {
            framebuffer,
            view_mask,
            clears: Vec::new(),
            resolves: Vec::new(),
        }
    }

    /// Where rendering is suspended and resumed, the first part clears and the last resolves.
    pub unsafe fn dynamic(info: &vk::RenderingInfo) -> Self {
        let mut clears = Vec::new();
        let mut resolves = Vec::new();
        let mut attach = |given: Option<&vk::RenderingAttachmentInfo>, aspect| {
            let given = given?;
            let attachment = given.image_view.optional()?.attachment(aspect)?;
            if given.load_op == vk::AttachmentLoadOp::CLEAR
                && !info.flags.contains(RenderingFlags::RESUMING)
            {
                clears.push(Clear {
                    attachment,
                    view_mask: info.view_mask,
                    value: clear_value(&given.clear_value, aspect),
                });
            }
            // Without a mode, the view is not valid.
            if !given.resolve_mode.is_empty() && !info.flags.contains(RenderingFlags::SUSPENDING) {
                let to = (given.resolve_image_view.optional()).and_then(|it| it.attachment(aspect));
                resolves.extend(Resolve::new(Some(attachment), to, given.resolve_mode));
            }
            Some(attachment)
        };
        let mut rendering = Self::new(info.render_area, info.layer_count, info.view_mask);
        let framebuffer = &mut rendering.framebuffer;
        framebuffer.colours = abi::array(info.p_color_attachments, info.color_attachment_count)
            .iter()
            .map(|given| attach(Some(given), Aspect::Colour))
            .collect();
        framebuffer.depth = attach(info.p_depth_attachment.as_ref(), Aspect::Depth);
        framebuffer.stencil = attach(info.p_stencil_attachment.as_ref(), Aspect::Stencil);
        Self {
            clears,
            resolves,
            ..rendering
        }
    }
}
