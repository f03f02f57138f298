//! How many waves a SIMD holds, what keeps it from more, and how the workgroup's size caps the
//! registers.

use crate::Explanation;
use crate::table::{counted, table};
use shc::research::isa::{RegisterBudget, Resources};
use shc::research::machine::Bank;
use shc_abi::Stage;

#[derive(Clone, Copy)]
enum Resource {
    Vgprs,
    Sgprs,
    Lds,
}

impl Resource {
    const ALL: [Self; 3] = [Self::Vgprs, Self::Sgprs, Self::Lds];

    fn name(self) -> &'static str {
        ["VGPRs", "SGPRs", "LDS"][self as usize]
    }

    fn unit(self) -> &'static str {
        ["VGPRs", "SGPRs", "bytes of LDS"][self as usize]
    }

    fn amount(self, used: &Resources) -> u32 {
        [used.vgprs, used.sgprs, used.lds_bytes][self as usize]
    }

    /// A shader that takes this much of it, and nothing of the others.
    fn alone(self, used: &Resources, amount: u32) -> Resources {
        let nothing = Resources {
            workgroup_size: used.workgroup_size,
            mode: used.mode,
            ..Resources::default()
        };
        match self {
            Self::Vgprs => Resources {
                vgprs: amount,
                agprs: used.agprs,
                shared_vgprs: used.shared_vgprs,
                ..nothing
            },
            Self::Sgprs => Resources {
                sgprs: amount,
                ..nothing
            },
            Self::Lds => Resources {
                lds_bytes: amount,
                ..nothing
            },
        }
    }
}

impl Explanation {
    fn used(&self) -> Resources {
        let statistics = self.binary.statistics;
        let program = &self.record.finished;
        Resources {
            vgprs: statistics.vgprs,
            agprs: program.resources.registers[Bank::Agpr],
            shared_vgprs: statistics.shared_vgprs,
            sgprs: statistics.sgprs,
            lds_bytes: statistics.lds,
            workgroup_size: program.stage.invocations_in_group(),
            mode: program.linkage.mode(),
        }
    }

    fn waves_with(&self, resource: Resource, amount: u32) -> u32 {
        self.binary
            .config
            .occupancy(&resource.alone(&self.used(), amount))
    }

    pub(crate) fn occupancy(&self) -> String {
        let used = self.used();
        let waves = self.binary.statistics.waves;
        let most = self.binary.config.info().max_waves;
        let allowed_by = |resource: Resource| self.waves_with(resource, resource.amount(&used));
        let by_workgroup = self.waves_with(Resource::Lds, 0);
        let limits: Vec<_> = Resource::ALL
            .into_iter()
            .filter(|&resource| allowed_by(resource) == waves)
            .collect();
        let (verdict, next_step) = if waves == most {
            ("which is the most".into(), String::new())
        } else if waves == by_workgroup {
            (
                "limited by the workgroup size".into(),
                "  Only whole workgroups fit, and no more of this size.\n".into(),
            )
        } else {
            let names: Vec<_> = limits.iter().map(|resource| resource.name()).collect();
            (
                format!("limited by {}", names.join(" and ")),
                self.next_step(&limits).unwrap_or_default(),
            )
        };

        let row =
            |name: &str, amount: String, allows: u32| vec![name.into(), amount, allows.to_string()];
        let beside = |count: u32, kind| {
            if count > 0 {
                format!(" + {count} {kind}")
            } else {
                String::new()
            }
        };
        let vgprs = format!(
            "{}{}{}",
            used.vgprs,
            beside(used.agprs, "AGPRs"),
            beside(used.shared_vgprs, "shared")
        );
        let mut rows = vec![
            row("VGPRs", vgprs, allowed_by(Resource::Vgprs)),
            row("SGPRs", used.sgprs.to_string(), allowed_by(Resource::Sgprs)),
            row(
                "LDS",
                counted(used.lds_bytes, "byte"),
                allowed_by(Resource::Lds),
            ),
        ];
        let group = match self.record.finished.stage {
            Stage::Compute { .. } => Some(("workgroup", "invocation")),
            Stage::Ngg { .. } => Some(("NGG group", "lane")),
            Stage::Hull { .. } => Some(("group of patches", "lane")),
            Stage::Geometry { .. } => Some(("geometry group", "lane")),
            _ => None,
        };
        rows.extend(
            group.map(|(name, member)| {
                row(name, counted(used.workgroup_size, member), by_workgroup)
            }),
        );
        let table = table(&["resource", "used", "waves that fit"], &rows, usize::MAX);
        format!(
            "Occupancy: {waves} of {most} waves on a SIMD, {verdict}\n{table}{next_step}{}",
            self.register_cap()
        )
    }

    fn next_step(&self, limits: &[Resource]) -> Option<String> {
        let used = self.used();
        let waves = self.binary.statistics.waves;
        let mut amounts = Resource::ALL.map(|resource| resource.amount(&used));
        let mut needs = Vec::new();
        for &resource in limits {
            let amount = &mut amounts[resource as usize];
            let enough = (0..*amount).rfind(|&less| self.waves_with(resource, less) > waves)?;
            needs.push(format!(
                "at most {enough} {} ({} fewer)",
                resource.unit(),
                *amount - enough
            ));
            *amount = enough;
        }
        let [vgprs, sgprs, lds_bytes] = amounts;
        let next = self.binary.config.occupancy(&Resources {
            vgprs,
            sgprs,
            lds_bytes,
            ..used
        });
        Some(format!(
            "  The next step is {next} waves, with {}.\n",
            needs.join(" and ")
        ))
    }

    /// The most registers with which a workgroup of this size can start.
    pub(crate) fn cap_for(&self, workgroup_size: u32) -> RegisterBudget {
        self.binary.config.register_budget(
            self.binary
                .config
                .min_waves(workgroup_size, self.used().mode),
        )
    }

    fn register_cap(&self) -> String {
        let config = self.binary.config;
        let size = self.used().workgroup_size;
        let cap = self.cap_for(size);
        let free = self.cap_for(1);
        let capped = [
            (cap.vgprs, free.vgprs, "VGPRs"),
            (cap.sgprs, free.sgprs, "SGPRs"),
        ]
        .into_iter();
        let capped: Vec<_> = capped
            .filter(|(cap, free, _)| cap < free)
            .map(|(cap, free, name)| format!("{cap} of {free} {name}"))
            .collect();
        if capped.is_empty() {
            return String::new();
        }
        let waves = config.min_waves(size, self.used().mode);
        let capped = capped.join(" and ");
        format!(
            "  A workgroup of {size} puts {waves} waves on a SIMD at once, which caps each at {capped}.\n"
        )
    }
}
