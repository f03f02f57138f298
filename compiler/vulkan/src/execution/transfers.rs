//! Carries out the transfers of images. The host does them, and no shader.

use crate::objects::transfers::{Region, Transfer};
use shc_gpu::{Fault, Memory};
use shc_texture::transfer::{self, BlitBox};

fn blit_box(region: &Region) -> BlitBox<'_> {
    BlitBox {
        place: region.place(),
        end: region.end,
    }
}

pub fn carry_out(memory: &Memory, command: &Transfer) -> Result<(), Fault> {
    match command {
        Transfer::BufferToImage(from, to) => {
            transfer::copy_buffer_to_image(memory, *from, to.place(), to.extent())
        }
        Transfer::ImageToBuffer(from, to) => {
            transfer::copy_image_to_buffer(memory, from.place(), *to, from.extent())
        }
        Transfer::Copy(from, to) => {
            transfer::copy_image(memory, from.place(), to.place(), from.extent())
        }
        Transfer::Blit(from, to, filter) => {
            transfer::blit(memory, blit_box(from), blit_box(to), *filter)
        }
        Transfer::Resolve(from, to) => {
            transfer::resolve(memory, from.place(), to.place(), from.extent())
        }
        Transfer::Clear(colour, to) => transfer::clear(memory, to.place(), to.extent(), *colour),
    }
}
