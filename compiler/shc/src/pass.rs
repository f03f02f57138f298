//! The table of passes: their names and order, and what each needs and keeps.
//!
//! Dumps, timing, `shc opt`, skipping and validation all follow from a pass's row here. What the
//! pass does is its arm in `pipeline.rs`.

use crate::Diagnostic;

/// A pass, or a group of passes that goes by one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassInfo {
    /// What options, observers and the `after_pass:` line of a dump call it.
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// Whether [`Options::skip`](crate::Options::skip) may name it.
    pub is_optional: bool,
    /// The passes of a group, in order. A single pass has none.
    pub members: &'static [PassInfo],
}

/// Each of [`PASSES`], followed by its members.
pub fn all_passes() -> impl Iterator<Item = &'static PassInfo> {
    PASSES
        .iter()
        .flat_map(|pass| std::iter::once(pass).chain(pass.members))
}

/// The forms that a program takes, in order. A pass runs on exactly one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    /// Any valid NIR.
    Nir,
    /// NIR with only what selection takes for the target.
    Lowered,
    /// Lowered NIR in which a value leaves a construct only through a phi.
    Lcssa,
    /// Machine IR in SSA form, whose divergent ifs and loops are still pseudo-ops.
    Structured,
    /// Machine IR in SSA form that writes exec itself.
    Ssa,
    /// Machine IR whose temps have their registers.
    Allocated,
    /// Machine IR with neither temps nor phis.
    Expanded,
    /// A list of hardware instructions, without waits for loads.
    Linear,
    /// The same with its waits and hazard fixes.
    Waited,
    /// Words, in which a branch may be too far from its target.
    Encoded,
    /// Words, in which every branch can reach its target.
    Relaxed,
    /// The words that a driver uploads.
    Finished,
}

bitflags::bitflags! {
    /// Facts about the program that outlive a pass. The pipeline computes one when a pass needs it,
    /// and drops it after a pass that does not keep it.
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct Analyses: u8 {
        /// The edges between the blocks of NIR.
        const CFG = 1;
        /// Which values and constructs of NIR differ between lanes. It is computed from `CFG`.
        const DIVERGENCE = 2;
        /// Which temps of machine IR are live where, and the register demand that follows.
        const LIVENESS = 4;
    }
}

#[derive(Clone, Copy)]
enum Presence {
    Required,
    Optional,
}

/// What the table says of one pass or group.
pub(crate) struct Row {
    name: &'static str,
    presence: Presence,
    group: Option<Pass>,
    is_group: bool,
    takes: Form,
    gives: Form,
    pub needs: Analyses,
    /// Those that still hold afterwards, if they held before.
    pub keeps: Analyses,
}

/// A row is `Variant "name" Presence (takes => gives) needs(..) keeps(..) "summary";`, where the
/// two lists of analyses may be left out. A group has the rows of its members in braces.
macro_rules! passes {
    ($(
        $pass:ident $name:literal $presence:ident ($takes:ident => $gives:ident)
        $(needs $needs:tt)? $(keeps $keeps:tt)? $summary:literal
        $({$(
            $member:ident $m_name:literal $m_presence:ident ($m_takes:ident => $m_gives:ident)
            $(needs $m_needs:tt)? $(keeps $m_keeps:tt)? $m_summary:literal;
        )+})?;
    )+) => {
        /// A pass or a group, in the order in which they end: a group comes after its members.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum Pass { $($($($member,)+)? $pass,)+ }

        /// The steps of a compile, in order. Some are groups of passes. Releases may add some.
        pub const PASSES: &[PassInfo] = &[$(PassInfo {
            name: $name,
            summary: $summary,
            is_optional: matches!(Presence::$presence, Presence::Optional),
            members: &[$($(PassInfo {
                name: $m_name,
                summary: $m_summary,
                is_optional: matches!(Presence::$m_presence, Presence::Optional),
                members: &[],
            }),+)?],
        }),+];

        const ROWS: &[Row] = &[$(
            $($(Row {
                name: $m_name,
                presence: Presence::$m_presence,
                group: Some(Pass::$pass),
                is_group: false,
                takes: Form::$m_takes,
                gives: Form::$m_gives,
                needs: analyses!($($m_needs)?),
                keeps: analyses!($($m_keeps)?),
            },)+)?
            Row {
                name: $name,
                presence: Presence::$presence,
                group: None,
                is_group: !<[Pass]>::is_empty(&[$($(Pass::$member),+)?]),
                takes: Form::$takes,
                gives: Form::$gives,
                needs: analyses!($($needs)?),
                keeps: analyses!($($keeps)?),
            },
        )+];

        impl Pass {
            pub const ALL: &[Self] = &[$($($(Self::$member,)+)? Self::$pass,)+];
        }
    };
}

macro_rules! analyses {
    ($(($($analysis:ident),+))?) => { Analyses::empty()$($(.union(Analyses::$analysis))+)? };
}

passes! {
    Read "read" Required (Nir => Nir)
        "Reads the input";
    Optimize "optimize" Optional (Nir => Nir)
        "Folds, inlines, unrolls, flattens and moves NIR" {
        Inline "inline" Optional (Nir => Nir)
            "Replaces every call by a copy of its callee";
        Restructure "restructure" Optional (Nir => Nir)
            "Simplifies, unrolls loops, flattens ifs and promotes arrays";
    };
    Link "link" Optional (Nir => Nir)
        "Drops, propagates and packs what passes between the stages of a pipeline";
    Lower "lower" Required (Nir => Lowered)
        "Leaves only what selection takes for the target" {
        MergeAccesses "merge-accesses" Optional (Nir => Nir)
            "Makes one load or store of those that lie side by side";
        PackHalves "pack-halves" Optional (Nir => Nir)
            "Does two 16-bit ops as one";
        UniformAtomics "uniform-atomics" Optional (Nir => Nir)
            "Lets one lane make an atomic whose address all lanes share";
        Legalize "legalize" Required (Nir => Lowered)
            "Expands the ops that the target lacks, and reads inputs by the convention";
        CodeMotion "code-motion" Optional (Lowered => Lowered)
            "Hoists values out of loops, shares them between branches, and sinks them";
    };
    Divergence "divergence" Required (Lowered => Lcssa)
        "Closes constructs with phis, and finds what differs between lanes" {
        Lcssa "lcssa" Required (Lowered => Lcssa) needs(CFG) keeps(CFG)
            "Makes values leave a loop or an arm only through a phi";
        MatrixPhis "matrix-phis" Required (Lcssa => Lcssa) needs(CFG) keeps(CFG)
            "Joins the phis that carry the dwords of one matrix";
        Uniformity "uniformity" Required (Lcssa => Lcssa)
            needs(CFG, DIVERGENCE) keeps(CFG, DIVERGENCE)
            "Finds the values and branches that differ between lanes";
    };
    Select "select" Required (Lcssa => Structured) needs(CFG, DIVERGENCE)
        "Turns NIR into machine IR";
    Exec "exec" Required (Structured => Ssa)
        "Turns divergent structure into writes to exec";
    DeadCode "dead-code" Optional (Ssa => Ssa)
        "Drops unused instructions, and cuts up tuples";
    Schedule "schedule" Optional (Ssa => Ssa)
        "Orders each block to hide latency" {
        Accumulators "accumulators" Optional (Ssa => Ssa) needs(LIVENESS) keeps(LIVENESS)
            "Moves matrix accumulators into AGPRs when the VGPRs do not suffice";
        Reorder "reorder" Optional (Ssa => Ssa) needs(LIVENESS) keeps(LIVENESS)
            "Starts loads early, within the registers that keep the occupancy";
    };
    Spill "spill" Required (Ssa => Ssa) needs(LIVENESS) keeps(LIVENESS)
        "Brings register pressure under the limits";
    Allocate "allocate" Required (Ssa => Allocated) needs(LIVENESS)
        "Gives each temp its registers";
    Expand "expand" Required (Allocated => Expanded)
        "Turns pseudo-ops into hardware instructions";
    Branches "branches" Optional (Expanded => Expanded)
        "Drops needless branches and writes to exec";
    Peephole "peephole" Optional (Expanded => Expanded)
        "Makes small rewrites that need the registers";
    Emit "emit" Required (Expanded => Finished)
        "Pairs for VOPD, inserts waits and hazard fixes, and encodes" {
        Linearize "linearize" Required (Expanded => Linear)
            "Lists the hardware instructions, with a branch for each edge that needs one";
        Vopd "vopd" Optional (Linear => Linear)
            "Pairs vector instructions of a wave32 that can issue as one";
        Waits "waits" Required (Linear => Waited)
            "Inserts waits for memory, and fixes for hazards";
        Hints "hints" Optional (Waited => Waited)
            "Adds s_clause and s_delay_alu, which change only the timing";
        Encode "encode" Required (Waited => Encoded)
            "Turns instructions into words";
        Relax "relax" Required (Encoded => Relaxed)
            "Adds hops for branches that do not reach their target";
        Fixups "fixups" Required (Relaxed => Finished)
            "Fills in distances, and appends the padding and the constant data";
    };
}

impl Pass {
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn named(name: &str) -> Result<Self, Diagnostic> {
        let found = Self::all().find(|pass| pass.name() == name);
        found.ok_or_else(|| {
            let hint = shc_support::nearest(name, Self::all().map(Self::name))
                .map(|near| format!("; did you mean `{near}`?"))
                .unwrap_or_default();
            Diagnostic::new(format!("there is no pass `{name:.40}`{hint}"))
        })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }

    /// The form that it leaves the program in.
    pub fn form(self) -> Form {
        self.row().gives
    }

    /// A group does no work of its own: it marks the end of its members.
    pub fn is_group(self) -> bool {
        self.row().is_group
    }

    /// Its entry in [`PASSES`]: its group, or else itself.
    pub fn outermost(self) -> Self {
        self.row().group.unwrap_or(self)
    }

    /// Its members, if it has any, and then itself.
    pub fn with_members(self) -> impl Iterator<Item = Self> {
        Self::all().filter(move |&pass| pass == self || pass.outermost() == self)
    }

    pub fn is_named_in(self, names: &[String]) -> bool {
        names.iter().any(|name| name == self.name())
    }

    /// Refuses a program of another form than the pass takes, and names the pass at fault.
    pub fn may_take(self, form: Form) -> Result<(), Diagnostic> {
        let takes = self.row().takes;
        // A group's name is the better known, but says nothing to one of its own members.
        let maker = |form| {
            let maker = Self::all().find(|pass| pass.form() == form);
            let maker = maker.expect("some pass gives each form");
            if maker.outermost() == self.outermost() {
                maker.name()
            } else {
                maker.outermost().name()
            }
        };
        let cause = match form.cmp(&takes) {
            std::cmp::Ordering::Equal => return Ok(()),
            std::cmp::Ordering::Less => format!("needs `{}` to have run", maker(takes)),
            std::cmp::Ordering::Greater => format!("cannot run after `{}`", maker(form)),
        };
        let name = self.name();
        Err(Diagnostic::new(format!("the pass `{name}` {cause}")))
    }

    pub fn may_be_skipped(self) -> Result<(), Diagnostic> {
        match self.row().presence {
            Presence::Optional => Ok(()),
            Presence::Required => Err(Diagnostic::new(format!(
                "the pass `{}` cannot be left out",
                self.name()
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_takes_the_form_that_the_one_before_gives() {
        let mut form = Form::Nir;
        for pass in Pass::all().filter(|pass| !pass.is_group()) {
            assert_eq!(pass.row().takes, form, "{pass:?}");
            assert!(pass.may_be_skipped().is_err() || pass.form() == form);
            form = pass.form();
        }
    }

    #[test]
    fn a_group_takes_and_gives_what_its_members_do() {
        for group in Pass::all().filter(|pass| pass.is_group()) {
            let passes: Vec<Pass> = group.with_members().collect();
            assert_eq!(group.row().takes, passes[0].row().takes, "{group:?}");
            assert_eq!(group.form(), passes[passes.len() - 2].form(), "{group:?}");
        }
    }

    #[test]
    fn a_dump_of_machine_ir_can_name_each_pass_that_gives_it() {
        let gives_machine_ir =
            |pass: &Pass| (Form::Structured..=Form::Expanded).contains(&pass.form());
        let names: Vec<_> = Pass::all()
            .filter(gives_machine_ir)
            .map(Pass::name)
            .collect();
        assert_eq!(names, shc_machine::Phase::ALL.map(shc_machine::Phase::name));
    }

    #[test]
    fn no_two_passes_share_a_name() {
        for pass in Pass::all() {
            assert_eq!(Pass::named(pass.name()).ok(), Some(pass));
        }
    }
}
