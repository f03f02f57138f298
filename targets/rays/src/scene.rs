//! Both levels of a structure, for a host that builds them at once.

use crate::{Geometry, Header, Instance, bottom_level, top_level};
use shc_abi::bvh::InstanceLayout;
use std::sync::Arc;

/// A top-level structure with the bottom-level ones that it places.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// The geometries of each bottom-level structure.
    pub models: Vec<Arc<[Geometry]>>,
    /// Each names one of the models by its index.
    pub instances: Vec<Instance<usize>>,
}

impl Scene {
    /// Builds every structure, and gives the address of the top level. `upload` puts one in memory,
    /// and gives its address.
    pub fn build<E>(
        &self,
        layout: &InstanceLayout,
        mut upload: impl FnMut(Vec<u8>) -> Result<u64, E>,
    ) -> Result<u64, E> {
        let mut built = Vec::new();
        for model in &self.models {
            let bytes = bottom_level(model);
            let header = Header::read(&bytes).expect("a structure has a header");
            built.push(header.at(upload(bytes)?));
        }
        let placed = |instance: &Instance<usize>| Instance {
            structure: instance.structure.map(|model| built[model]),
            transform: instance.transform,
            custom_index: instance.custom_index,
            table_offset: instance.table_offset,
            mask: instance.mask,
            flags: instance.flags,
        };
        let instances: Vec<_> = self.instances.iter().map(placed).collect();
        upload(top_level(&instances, layout))
    }
}
