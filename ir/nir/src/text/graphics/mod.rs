//! The text of what only graphics shaders have.
//!
//! ```text
//! 32x2 %1 = @load_barycentric_pixel (interp_mode=smooth)
//! 32   %2 = @load_interpolated_input (%1) (component=1, dest_type=float32, io location=VARYING_SLOT_VAR0)
//!           @store_output (%2) (component=0, src_type=float32, io location=FRAG_RESULT_DATA0)
//! ```

pub mod header;
mod location;
mod mesh;
pub mod modes;
pub mod print;
mod read;
