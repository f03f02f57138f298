//! Reads what `--json` printed or a capture holds, and pairs the results of two runs.

use crate::commands::profile;
use crate::io::{self, Failure, Outcome};
use crate::stored::printable;
use serde_json::{Deserializer, Value};
use shc_corpus::capture::Capture;
use shc_support::Diagnostic;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The JSON keys that are compared.
pub const METRICS: [&str; 12] = [
    "instructions",
    "code_size",
    "sgprs",
    "vgprs",
    "shared_vgprs",
    "spilled_sgprs",
    "spilled_vgprs",
    "lds",
    "scratch",
    "waves",
    "executed",
    "cycles",
];

/// A shader or a script, in one configuration.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    path: String,
    /// Its number in the file. A script has none.
    shader: Option<u64>,
    config: Option<String>,
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let shader = self
            .shader
            .filter(|&number| number > 1)
            .map(|number| format!(", shader {number}"));
        let config = self.config.as_ref().map(|config| format!(" on {config}"));
        let name = [
            self.path.clone(),
            shader.unwrap_or_default(),
            config.unwrap_or_default(),
        ]
        .concat();
        f.write_str(&name.replace(char::is_control, " "))
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Figures {
    /// That of a stored pipeline.
    pub name: Option<String>,
    /// False for a script that failed or was skipped, whose figures say nothing.
    pub passed: bool,
    /// The draws or dispatches over which a pipeline's executed figures are summed.
    pub calls: Option<u64>,
    pub metrics: [Option<u64>; METRICS.len()],
}

pub type Results = BTreeMap<Subject, Figures>;

pub fn read(path: &Path) -> Outcome<Results> {
    /// The figures of a game's archive are larger than any shader.
    const LIMIT: u64 = 2 << 30;
    if path.is_dir() || Capture::has_file(path) {
        let objects = profile::objects(path)?;
        let results = objects.iter().map(result).collect::<Result<Results, _>>();
        return match results.map_err(|cause| Failure::of_file(path, cause))? {
            none if none.is_empty() => Err(Failure::of_file(path, "it has no figures")),
            results => Ok(results),
        };
    }
    let text = io::text(&io::read_up_to(path, LIMIT)?).replace('\u{a0}', " ");
    parse(&text).map_err(|fault| Failure::Input(fault.render(&io::name(path), &text)))
}

/// Takes the objects wherever they stand: among the lines of a log, indented by `jq`, or in an
/// array.
fn parse(text: &str) -> Result<Results, Diagnostic> {
    let mut results = Results::new();
    let mut next = 0;
    while let Some(start) = text[next..].find('{').map(|offset| next + offset) {
        next = start + 1;
        if !text[next..].trim_start().starts_with('"') {
            continue;
        }
        let mut objects = Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let object = objects.next().and_then(Result::ok);
        let object = object
            .ok_or_else(|| Diagnostic::at(start, "this JSON object is cut short or malformed"))?;
        next = start + objects.byte_offset();
        let (subject, figures) = result(&object).map_err(|cause| Diagnostic::at(start, cause))?;
        if results
            .insert(subject.clone(), figures.clone())
            .is_some_and(|earlier| earlier != figures)
        {
            let cause = format!(
                "{subject} is listed above with other figures; were two runs appended to one file?"
            );
            return Err(Diagnostic::at(start, cause));
        }
    }
    if results.is_empty() {
        return Err(Diagnostic::new(
            "no results here: expected what `shc --json` or `shc run --json` prints, in UTF-8",
        ));
    }
    Ok(results)
}

fn result(object: &Value) -> Result<(Subject, Figures), String> {
    let path = object["path"]
        .as_str()
        .ok_or("this object has no `path`")?
        .replace('\\', "/");
    let mut metrics = [None; METRICS.len()];
    for (figure, key) in metrics
        .iter_mut()
        .zip(METRICS)
        .filter(|(_, key)| !object[key].is_null())
    {
        *figure = Some(
            object[key]
                .as_u64()
                .ok_or_else(|| format!("`{key}` is not a whole number"))?,
        );
    }
    if metrics.iter().all(Option::is_none) {
        return Err(
            "this object has no figure to compare, such as `instructions` or `cycles`".into(),
        );
    }
    // Which of a game's archives holds a pipeline is chance, so its hash alone names it.
    let in_archive = object["pipeline"].as_str().filter(|it| path.ends_with(it));
    let subject = Subject {
        path: in_archive.unwrap_or(path.trim_start_matches("./")).into(),
        shader: object["passed"]
            .is_null()
            .then(|| object["shader"].as_u64().unwrap_or(1)),
        config: object["target"]
            .as_str()
            .map(|target| format!("{target} wave{}", object["wave_size"])),
    };
    Ok((
        subject,
        Figures {
            name: object["name"].as_str().map(|name| printable(name.into())),
            passed: object["passed"] != false,
            calls: object["calls"].as_u64(),
            metrics,
        },
    ))
}

/// Takes out of the names what tells the two runs apart rather than their subjects. Returns a note
/// on each such thing.
pub fn align(runs: &mut [Results; 2]) -> Vec<String> {
    let mut notes = Vec::new();
    if let [Some(before), Some(after)] = runs.each_ref().map(only_config) {
        notes.push(if before == after {
            format!("on {before}")
        } else {
            format!("from {before} to {after}")
        });
        runs.iter_mut()
            .for_each(|run| rename(run, |subject| subject.config = None));
    }
    let [before, after] = runs.each_ref().map(common_folder);
    if before != after && !runs[0].keys().any(|subject| runs[1].contains_key(subject)) {
        for (run, folder) in runs.iter_mut().zip([&before, &after]) {
            rename(run, |subject| {
                subject.path.replace_range(..folder.len(), "")
            });
        }
        let shown = |folder: &str| if folder.is_empty() { "./" } else { folder }.to_owned();
        notes.push(format!(
            "paired by their paths within {} and {}",
            shown(&before),
            shown(&after)
        ));
    }
    notes
        .iter()
        .map(|note| note.replace(char::is_control, " "))
        .collect()
}

fn rename(run: &mut Results, change: impl Fn(&mut Subject)) {
    for (mut subject, figures) in std::mem::take(run) {
        change(&mut subject);
        run.insert(subject, figures);
    }
}

/// The configuration of a run that has only one. A pipeline may require its own wave sizes, so
/// those may differ between shaders.
fn only_config(run: &Results) -> Option<String> {
    let configs = BTreeSet::from_iter(run.keys().filter_map(|it| it.config.as_deref()));
    let targets = BTreeSet::from_iter(configs.iter().filter_map(|it| it.split(' ').next()));
    let shaders = BTreeSet::from_iter(run.keys().map(|it| (&it.path, it.shader)));
    match (configs.len(), targets.len()) {
        (1, _) => configs.first().map(|it| it.to_string()),
        (_, 1) if shaders.len() == run.len() => targets.first().map(|it| it.to_string()),
        _ => None,
    }
}

/// With its last slash. The paths are sorted, so what the first and the last share, all do.
fn common_folder(run: &Results) -> String {
    let [Some(first), Some(last)] = [run.keys().next(), run.keys().next_back()] else {
        return String::new();
    };
    let pairs = first
        .path
        .split_inclusive('/')
        .zip(last.path.split_inclusive('/'));
    pairs
        .take_while(|(one, other)| one == other && one.ends_with('/'))
        .map(|(part, _)| part)
        .collect()
}
