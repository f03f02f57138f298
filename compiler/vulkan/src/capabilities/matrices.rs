//! VK_KHR_cooperative_matrix, which only a target with WMMA or MFMA instructions offers.

use crate::abi::{self, enumerate_with};
use crate::object::Handle;
use ash::vk::{self, ComponentTypeKHR as Component};

pub unsafe fn are_offered(device: vk::PhysicalDevice) -> bool {
    shc::has_matrix_instructions(device.get().config.target)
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

pub unsafe extern "system" fn get(
    device: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::CooperativeMatrixPropertiesKHR,
) -> vk::Result {
    let products = if are_offered(device) {
        &PRODUCTS[..]
    } else {
        &[]
    };
    enumerate_with(products, count, out, |place, &(a, b, sum, saturates)| {
        let shape = vk::CooperativeMatrixPropertiesKHR::default()
            .m_size(16)
            .n_size(16)
            .k_size(16);
        let typed = shape.a_type(a).b_type(b).c_type(sum).result_type(sum);
        abi::fill(
            place,
            typed
                .saturating_accumulation(saturates)
                .scope(vk::ScopeKHR::SUBGROUP),
        );
    })
}
