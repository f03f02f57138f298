//! VK_KHR_cooperative_matrix, which only a target with WMMA or MFMA instructions offers.

use crate::settings::Settings;
use ash::vk::{self, ComponentTypeKHR as Component};

pub fn are_offered(device: &Settings) -> bool {
    shc::has_matrix_instructions(device.config.target)
}

/// The types of A, of B and of the sum, and whether that saturates.
const PRODUCTS: [(Component, Component, Component, bool); 12] = [
    (
        Component::FLOAT16,
        Component::FLOAT16,
        Component::FLOAT32,
        false,
    ),
    (
        Component::FLOAT16,
        Component::FLOAT16,
        Component::FLOAT16,
        false,
    ),
    (Component::SINT8, Component::SINT8, Component::SINT32, false),
    (Component::SINT8, Component::SINT8, Component::SINT32, true),
    (Component::SINT8, Component::UINT8, Component::SINT32, false),
    (Component::SINT8, Component::UINT8, Component::SINT32, true),
    (Component::UINT8, Component::SINT8, Component::SINT32, false),
    (Component::UINT8, Component::SINT8, Component::SINT32, true),
    (Component::UINT8, Component::UINT8, Component::SINT32, false),
    (Component::UINT8, Component::UINT8, Component::SINT32, true),
    (Component::UINT8, Component::UINT8, Component::UINT32, false),
    (Component::UINT8, Component::UINT8, Component::UINT32, true),
];

/// The shapes and types that the device multiplies.
pub fn products(
    device: &Settings,
) -> impl ExactSizeIterator<Item = vk::CooperativeMatrixPropertiesKHR<'static>> {
    let products = if are_offered(device) {
        &PRODUCTS[..]
    } else {
        &[]
    };
    products.iter().map(|&(a, b, sum, saturates)| {
        let shape = vk::CooperativeMatrixPropertiesKHR::default()
            .m_size(16)
            .n_size(16)
            .k_size(16);
        let typed = shape.a_type(a).b_type(b).c_type(sum).result_type(sum);
        typed
            .saturating_accumulation(saturates)
            .scope(vk::ScopeKHR::SUBGROUP)
    })
}
