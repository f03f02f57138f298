//! The interfaces of the stages that hold a tessellation or a geometry shader of RADV's.

use super::Lowered;
use crate::lower::legalize::launch::given_vertex_buffers;
use crate::lower::legalize::tessellation::tessellator;
use shc_abi::*;
use shc_nir::{Export, Op};

impl Lowered<'_> {
    /// Refuses what RADV can lower, and shc cannot launch or select.
    pub(super) fn check_features(&self) -> Result<(), String> {
        let is_of_feedback = |arg: &Arg| matches!(arg.kind, ArgKind::Own(name) if name.as_str() == "streamout_buffers");
        if self.info.args.iter().flatten().any(is_of_feedback) {
            return Err("transform feedback is not supported".into());
        }
        let mut operands = self.values().flat_map(|value| self.function.args(value));
        if operands.any(|&operand| self.function[operand].op == Op::GdsAtomicAddAmd) {
            return Err("reading the result of `gds_atomic_add_amd` is not supported".into());
        }
        Ok(())
    }

    /// Whether the vertices that it exports are a geometry shader's.
    pub(super) fn has_emitted_vertices(&self) -> bool {
        matches!(
            self.info.shader_stage,
            ShaderStage::Geometry | ShaderStage::GeometryCopy
        )
    }

    fn vertex_buffers(&self) -> u32 {
        given_vertex_buffers(self.info, self.function, self.values())
    }

    pub(super) fn exports_of(&self, producer: Producer) -> Result<Interface, String> {
        let mut interface = self.vertex()?;
        interface.producer = producer;
        if let Producer::Geometry(_) = producer {
            interface.launch = VertexLaunch::Ngg;
        }
        Ok(Interface::Vertex(interface))
    }

    /// Mesa prints no `ccw:` line for a clockwise order.
    pub(super) fn tessellation(&self) -> Result<TessellationModes, String> {
        let modes = self.info.tessellation;
        if modes.domain.is_none() || modes.spacing.is_none() {
            return Err(
                "an evaluation shader needs its `primitive_mode:` and its `spacing:`".into(),
            );
        }
        Ok(tessellator(self.info, self.options.state))
    }

    /// A group whose size is not told counts as the largest, so that it keeps its barriers.
    pub(super) fn control(&self) -> Result<ControlInterface, String> {
        let output_points = (self.info.tessellation.output_points)
            .ok_or("a control shader needs its `tcs_vertices_out:`")?;
        let stated = self.options.state.patch_control_points;
        let input_points = stated.map_or(output_points, |points| points as u8);
        let most = NGG_GROUP_LANES / u32::from(input_points.max(output_points));
        let most = most.try_into().unwrap_or(u8::MAX);
        let patches = self.info.group.patches.unwrap_or(most);
        if !(1..=most).contains(&patches) {
            return Err(format!(
                "a group has 1 to {most} such patches, not {patches}"
            ));
        }
        Ok(ControlInterface {
            input_points,
            output_points,
            patches,
            vertex_buffers: self.vertex_buffers(),
        })
    }

    pub(super) fn geometry(&self) -> Result<Interface, String> {
        let modes = self.info.geometry;
        let most_vertices = NGG_GROUP_LANES as u16;
        let most_primitives = most_vertices / u16::from(modes.invocations);
        let follows_tessellator =
            self.info.merged_with == Some(ShaderStage::TessellationEvaluation);
        let mut geometry = GeometryInterface {
            modes,
            tessellation: follows_tessellator
                .then(|| self.tessellation())
                .transpose()?,
            group_vertices: self.info.group.vertices.unwrap_or(most_vertices),
            group_primitives: self.info.group.primitives.unwrap_or(most_primitives),
            ..GeometryInterface::default()
        };
        if !(1..=most_vertices).contains(&geometry.group_vertices)
            || !(1..=most_primitives).contains(&geometry.group_primitives)
        {
            return Err(format!(
                "a group has 1 to {most_vertices} vertices, and 1 to {most_primitives} such primitives"
            ));
        }
        if self.export_to(Export::PRIMITIVE).is_some() {
            return self.exports_of(Producer::Geometry(geometry));
        }
        // A lane's record in the ring holds every dword of every vertex that it may emit.
        let strides = self
            .with_op(Op::StoreBufferAmd)
            .map(|store| self.stride_of(store));
        let dwords = strides.max().unwrap_or(0) / (4 * u64::from(modes.max_vertices.max(1)));
        geometry.vertex_dwords = u8::try_from(dwords)
            .map_err(|_| format!("an emitted vertex cannot have {dwords} dwords"))?
            .into();
        geometry.vertex_buffers = self.vertex_buffers();
        Ok(Interface::Geometry(geometry))
    }
}
