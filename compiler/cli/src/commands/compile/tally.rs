//! The last line of a run over stored pipelines, which may be too many to follow.

use super::job::Compiled;

#[derive(Default)]
pub struct Tally {
    compiled: usize,
    /// Those of them that leave some state open.
    assumed: usize,
    failed: usize,
}

impl Tally {
    pub fn count(&mut self, compiled: &Compiled, has_failed: bool) {
        if has_failed {
            self.failed += 1;
        } else if compiled.shaders > 0 {
            self.compiled += 1;
            self.assumed += usize::from(compiled.has_open_state);
        }
    }

    /// None if there is nothing to remark on.
    pub fn line(&self, verifies: bool) -> Option<String> {
        let Self {
            compiled,
            assumed,
            failed,
        } = *self;
        let noun = if compiled == 1 {
            "pipeline"
        } else {
            "pipelines"
        };
        let mut line = format!("{compiled} {noun} compiled");
        if verifies {
            line += " to the same bytes";
        }
        if assumed > 0 {
            line += &format!(", {assumed} of them with assumed state");
        }
        (verifies || assumed + failed > 0).then(|| format!("{line}, {failed} failed"))
    }
}
