//! The results so far, as a line of JSON for each run of a case. A later line replaces an earlier
//! one.

use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The case needs graphics or an image, on a chip that has neither.
    Refused,
    NotSupported,
    Pass,
    /// A crash and a timeout too.
    Fail,
}

const NAMES: [(Outcome, &str); 4] = [
    (Outcome::Refused, "refused"),
    (Outcome::NotSupported, "not supported"),
    (Outcome::Pass, "pass"),
    (Outcome::Fail, "fail"),
];

pub struct Journal {
    file: File,
    /// By case, then by configuration.
    results: BTreeMap<String, BTreeMap<String, (Outcome, String)>>,
}

impl Journal {
    /// A line that was cut short is ignored, so its case runs again.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        if bytes.last().is_some_and(|&last| last != b'\n') {
            writeln!(file)?;
        }
        let mut journal = Self {
            file,
            results: BTreeMap::new(),
        };
        for line in String::from_utf8_lossy(&bytes)
            .lines()
            .filter_map(|line| line.parse::<Value>().ok())
        {
            let fields = ["case", "config", "outcome", "detail"].map(|key| line[key].as_str());
            if let [Some(case), Some(config), Some(name), Some(detail)] = fields
                && let Some(&(outcome, _)) = NAMES.iter().find(|&&(_, known)| known == name)
            {
                journal.remember(case, config, outcome, detail);
            }
        }
        Ok(journal)
    }

    fn remember(&mut self, case: &str, config: &str, outcome: Outcome, detail: &str) {
        self.results
            .entry(case.into())
            .or_default()
            .insert(config.into(), (outcome, detail.into()));
    }

    pub fn record(
        &mut self,
        case: &str,
        config: &str,
        outcome: Outcome,
        detail: &str,
    ) -> io::Result<()> {
        self.remember(case, config, outcome, detail);
        let line = json!({"case": case, "config": config, "outcome": NAMES[outcome as usize].1, "detail": detail});
        self.file.write_all(format!("{line}\n").as_bytes())
    }

    /// Each configuration in which a case has run, with its outcome and the reason.
    pub fn runs(&self, case: &str) -> impl Iterator<Item = (&str, Outcome, &str)> {
        let runs = self.results.get(case).into_iter().flatten();
        runs.map(|(config, (outcome, detail))| (config.as_str(), *outcome, detail.as_str()))
    }
}
