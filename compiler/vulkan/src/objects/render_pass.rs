//! Render passes and framebuffers. When a pass begins, each subpass becomes a [`Rendering`].
//!
//! A queue finishes each command before it starts the next, so dependencies are not kept. A shader
//! reads an input attachment through its descriptor, as it reads any image.

use crate::abi;
use crate::handle::{Handle, Shared};
use crate::objects::images::ImageView;
use crate::objects::rendering::{Clear, Rendering, Resolve, clear_value};
use ash::vk::{self, ResolveModeFlags};
use shc_texture::Aspect;

struct Description {
    format: vk::Format,
    /// Of colour or depth.
    load: vk::AttachmentLoadOp,
    stencil_load: vk::AttachmentLoadOp,
}

/// The number of an attachment, or `VK_ATTACHMENT_UNUSED`, which is past the end of every list.
type Reference = usize;

struct Subpass {
    inputs: Vec<Reference>,
    colours: Vec<Reference>,
    /// One for each colour, or none.
    resolves: Vec<Reference>,
    depth_stencil: Option<Reference>,
    depth_stencil_resolve: Option<Reference>,
    depth_resolve_mode: ResolveModeFlags,
    stencil_resolve_mode: ResolveModeFlags,
    view_mask: u32,
}

impl Subpass {
    fn uses(&self) -> impl Iterator<Item = Reference> {
        let lists = [&self.inputs, &self.colours, &self.resolves];
        (lists.into_iter().flatten().copied())
            .chain(self.depth_stencil)
            .chain(self.depth_stencil_resolve)
    }
}

pub struct RenderPass {
    attachments: Vec<Description>,
    subpasses: Vec<Subpass>,
}

/// What a pipeline must know of the attachments that it draws to.
#[derive(Default)]
pub struct Targets {
    /// By location. One that is absent is `UNDEFINED`.
    pub colours: Vec<vk::Format>,
    pub has_depth_or_stencil: bool,
    /// That attachment is an input attachment too.
    pub reads_depth_or_stencil: bool,
    pub view_mask: u32,
}

/// Reads what both forms of `VkRenderPassCreateInfo` have, under the same names.
macro_rules! read_pass {
    ($info:ident) => {{
        let attachments = abi::array($info.p_attachments, $info.attachment_count).iter();
        let attachments = attachments.map(|given| Description {
            format: given.format,
            load: given.load_op,
            stencil_load: given.stencil_load_op,
        });
        let subpasses = abi::array($info.p_subpasses, $info.subpass_count).iter();
        let subpasses = subpasses.map(|given| {
            let lists = [
                (given.p_input_attachments, given.input_attachment_count),
                (given.p_color_attachments, given.color_attachment_count),
                (given.p_resolve_attachments, given.color_attachment_count),
                (given.p_depth_stencil_attachment, 1),
            ];
            let [inputs, colours, resolves, depth_stencil] = lists.map(|(first, count)| {
                let list = abi::array(first, if first.is_null() { 0 } else { count });
                Vec::from_iter(list.iter().map(|it| it.attachment as Reference))
            });
            Subpass {
                inputs,
                colours,
                resolves,
                depth_stencil: depth_stencil.first().copied(),
                depth_stencil_resolve: None,
                depth_resolve_mode: ResolveModeFlags::NONE,
                stencil_resolve_mode: ResolveModeFlags::NONE,
                view_mask: 0,
            }
        });
        RenderPass {
            attachments: attachments.collect(),
            subpasses: subpasses.collect(),
        }
    }};
}

impl RenderPass {
    pub unsafe fn first_form(info: &vk::RenderPassCreateInfo) -> Self {
        let mut pass = read_pass!(info);
        if let Some(multiview) = abi::find::<vk::RenderPassMultiviewCreateInfo>(info.p_next) {
            let masks = abi::array(multiview.p_view_masks, multiview.subpass_count);
            for (subpass, &mask) in pass.subpasses.iter_mut().zip(masks) {
                subpass.view_mask = mask;
            }
        }
        pass
    }

    pub unsafe fn second_form(info: &vk::RenderPassCreateInfo2) -> Self {
        let mut pass = read_pass!(info);
        let given = abi::array(info.p_subpasses, info.subpass_count);
        for (subpass, given) in pass.subpasses.iter_mut().zip(given) {
            subpass.view_mask = given.view_mask;
            if let Some(more) = abi::find::<vk::SubpassDescriptionDepthStencilResolve>(given.p_next)
            {
                let to = more.p_depth_stencil_resolve_attachment.as_ref();
                subpass.depth_stencil_resolve = to.map(|to| to.attachment as Reference);
                subpass.depth_resolve_mode = more.depth_resolve_mode;
                subpass.stencil_resolve_mode = more.stencil_resolve_mode;
            }
        }
        pass
    }

    pub fn targets(&self, subpass: u32) -> Option<Targets> {
        let subpass = self.subpasses.get(subpass as usize)?;
        let format = |&reference: &Reference| Some(self.attachments.get(reference)?.format);
        let colours = subpass.colours.iter().map(format);
        let depth_stencil = subpass.depth_stencil.filter(|it| format(it).is_some());
        Some(Targets {
            colours: colours.map(Option::unwrap_or_default).collect(),
            has_depth_or_stencil: depth_stencil.is_some(),
            reads_depth_or_stencil: depth_stencil.is_some_and(|it| subpass.inputs.contains(&it)),
            view_mask: subpass.view_mask,
        })
    }

    /// The subpasses of one instance of the pass.
    pub unsafe fn begin(&self, info: &vk::RenderPassBeginInfo) -> Vec<Rendering> {
        let framebuffer = info.framebuffer.get();
        let views = framebuffer.views(info);
        let values = abi::array(info.p_clear_values, info.clear_value_count);
        let plane =
            |reference: Option<Reference>, aspect| views.get(reference?)?.attachment(aspect);
        // An attachment is loaded where it is first used, and with multiview each view is.
        let mut loaded_views = vec![0; self.attachments.len()];
        let rendering = |subpass: &Subpass| {
            let mut rendering =
                Rendering::new(info.render_area, framebuffer.layers, subpass.view_mask);
            for reference in subpass.uses().filter(|&it| it < self.attachments.len()) {
                let fresh_views = subpass.view_mask.max(1) & !loaded_views[reference];
                loaded_views[reference] |= fresh_views;
                let description = &self.attachments[reference];
                for (aspect, load) in [
                    (Aspect::Colour, description.load),
                    (Aspect::Depth, description.load),
                    (Aspect::Stencil, description.stencil_load),
                ] {
                    if fresh_views != 0
                        && load == vk::AttachmentLoadOp::CLEAR
                        && let Some(attachment) = plane(Some(reference), aspect)
                        && let Some(value) = values.get(reference)
                    {
                        rendering.clears.push(Clear {
                            attachment,
                            view_mask: subpass.view_mask & fresh_views,
                            value: clear_value(value, aspect),
                        });
                    }
                }
            }

            let colour = |&reference: &Reference| plane(Some(reference), Aspect::Colour);
            rendering.framebuffer.colours = subpass.colours.iter().map(colour).collect();
            rendering.framebuffer.depth = plane(subpass.depth_stencil, Aspect::Depth);
            rendering.framebuffer.stencil = plane(subpass.depth_stencil, Aspect::Stencil);

            for (from, to) in subpass.colours.iter().zip(&subpass.resolves) {
                let resolve = Resolve::new(colour(from), colour(to), ResolveModeFlags::AVERAGE);
                rendering.resolves.extend(resolve);
            }
            for (aspect, mode) in [
                (Aspect::Depth, subpass.depth_resolve_mode),
                (Aspect::Stencil, subpass.stencil_resolve_mode),
            ] {
                let from = plane(subpass.depth_stencil, aspect);
                let to = plane(subpass.depth_stencil_resolve, aspect);
                rendering.resolves.extend(Resolve::new(from, to, mode));
            }
            rendering
        };
        self.subpasses.iter().map(rendering).collect()
    }
}

pub struct Framebuffer {
    /// None if it is imageless, and gets them when a pass begins.
    views: Option<Vec<Shared<ImageView>>>,
    layers: u32,
}

unsafe fn share_all(first: *const vk::ImageView, count: u32) -> Vec<Shared<ImageView>> {
    let views = abi::array(first, count).iter();
    views.map(|view| view.share()).collect()
}

impl Framebuffer {
    pub unsafe fn new(info: &vk::FramebufferCreateInfo) -> Self {
        let has_views = !info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS);
        Self {
            views: has_views.then(|| share_all(info.p_attachments, info.attachment_count)),
            layers: info.layers,
        }
    }

    unsafe fn views(&self, begin: &vk::RenderPassBeginInfo) -> Vec<Shared<ImageView>> {
        let given = || {
            let given = abi::find::<vk::RenderPassAttachmentBeginInfo>(begin.p_next)?;
            Some(share_all(given.p_attachments, given.attachment_count))
        };
        self.views.clone().or_else(given).unwrap_or_default()
    }
}

impl Handle for vk::RenderPass {
    type Body = RenderPass;
}

impl Handle for vk::Framebuffer {
    type Body = Framebuffer;
}
