//! The names of the passes, and which of them need which.

use crate::Diagnostic;

/// One step of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassInfo {
    pub name: &'static str,
    pub summary: &'static str,
    /// Whether [`Options::skip`](crate::Options::skip) may name it.
    pub is_optional: bool,
}

macro_rules! passes {
    ($($pass:ident $name:literal $is_optional:literal $summary:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum Pass { $($pass),* }

        /// The passes, in order. Releases may add some.
        pub const PASSES: &[PassInfo] = &[$(PassInfo { name: $name, summary: $summary, is_optional: $is_optional }),*];

        impl Pass {
            pub const ALL: [Self; PASSES.len()] = [$(Self::$pass),*];
        }
    };
}

passes! {
    Read "read" false "Reads the input";
    Optimize "optimize" true "Folds, inlines, unrolls, flattens and moves NIR";
    Lower "lower" false "Leaves only what selection takes for the target";
    Divergence "divergence" false "Closes constructs with phis, and finds what differs between lanes";
    Select "select" false "Turns NIR into machine IR";
    Exec "exec" false "Turns divergent structure into writes to exec";
    DeadCode "dead-code" true "Drops unused instructions, and cuts up tuples";
    Schedule "schedule" true "Orders each block to hide latency";
    Spill "spill" false "Brings register pressure under the limits";
    Allocate "allocate" false "Gives each temp its registers";
    Expand "expand" false "Turns pseudo-ops into hardware instructions";
    Branches "branches" true "Drops needless branches and writes to exec";
    Peephole "peephole" true "Makes small rewrites that need the registers";
    Emit "emit" false "Pairs for VOPD, inserts waits and hazard fixes, and encodes";
}

impl Pass {
    pub fn name(self) -> &'static str {
        PASSES[self as usize].name
    }

    pub fn named(name: &str) -> Result<Self, Diagnostic> {
        Self::ALL
            .into_iter()
            .find(|pass| pass.name() == name)
            .ok_or_else(|| {
                let hint = shc_support::nearest(name, Self::ALL.map(Self::name))
                    .map(|near| format!("; did you mean `{near}`?"));
                Diagnostic::new(format!(
                    "there is no pass `{name:.40}`{}",
                    hint.unwrap_or_default()
                ))
            })
    }

    /// Whether it leaves the program in the form that it found, so that it may run twice or not at all.
    fn keeps_form(self) -> bool {
        PASSES[self as usize].is_optional || self == Self::Spill
    }

    /// The pass that made the form that the program has after this one.
    pub fn last_needed(self) -> Self {
        Self::ALL[..=self as usize]
            .iter()
            .copied()
            .rfind(|pass| !pass.keeps_form())
            .unwrap_or(Self::Read)
    }

    pub fn may_follow(self, done: Self) -> Result<(), Diagnostic> {
        let needed = Self::ALL[(self as usize).saturating_sub(1)].last_needed();
        let cause = match done.last_needed() {
            form if form == needed => return Ok(()),
            form if form < needed => format!("needs `{}` to have run", needed.name()),
            form => format!("cannot run after `{}`", form.name()),
        };
        Err(Diagnostic::new(format!(
            "the pass `{}` {cause}",
            self.name()
        )))
    }

    pub fn may_be_skipped(self) -> Result<(), Diagnostic> {
        let refusal = || Diagnostic::new(format!("the pass `{}` cannot be left out", self.name()));
        PASSES[self as usize]
            .is_optional
            .then_some(())
            .ok_or_else(refusal)
    }
}
