//! The index of a game's archives, and the reading of one object.

use crate::stream::{self, Flaw, Payload, Tag};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use shc_corpus::Id;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
struct Entry {
    tag: Tag,
    hash: Id,
    /// Its archive's place in [`Archives::paths`].
    archive: usize,
    payload: Payload,
}

/// The archives of one game. Only their index is in memory.
pub struct Archives {
    paths: Vec<PathBuf>,
    /// In order of tag and hash. The copies of an object are in the order of their archives.
    entries: Vec<Entry>,
    pipelines: Vec<Pipeline>,
    /// What is wrong with each archive that is not sound. The error is why none of it was read.
    pub faults: Vec<(PathBuf, Result<Flaw, String>)>,
}

/// A pipeline of some [`Archives`].
#[derive(Clone, Copy)]
pub struct Pipeline {
    /// Fossilize's hash of it.
    pub hash: Id,
    pub(crate) tag: Tag,
    archive: usize,
    /// The info of the application that was last recorded before it in its archive.
    application: Option<Id>,
}

/// The JSON of an entry, and the binary data that may follow it after a zero.
pub(crate) struct Content<'a> {
    pub json: Value,
    pub binary: &'a [u8],
}

impl Content<'_> {
    /// The create info of the entry's object. It is filed by its hash, under its kind.
    pub fn info<T: DeserializeOwned>(&self, hash: Id) -> Result<T, String> {
        let mut kinds = self.json.as_object().into_iter().flat_map(|it| it.values());
        let info = kinds.find_map(|objects| objects.get(hash.to_string()));
        let info = info.ok_or("its entry holds another object")?;
        <T as Deserialize>::deserialize(info).map_err(|cause| cause.to_string())
    }
}

impl Archives {
    /// Indexes what is whole of each archive.
    pub fn open(paths: Vec<PathBuf>) -> Self {
        let mut entries = Vec::new();
        let mut pipelines = Vec::new();
        let mut faults = Vec::new();
        for (archive, path) in paths.iter().enumerate() {
            let mut application = None;
            let scanned = stream::scan(path, |tag, hash, payload| {
                match tag {
                    Tag::Application => application = Some(hash),
                    Tag::GraphicsPipeline | Tag::ComputePipeline | Tag::RayTracingPipeline => {
                        pipelines.push(Pipeline {
                            hash,
                            tag,
                            archive,
                            application,
                        });
                    }
                    _ => {}
                }
                entries.push(Entry {
                    tag,
                    hash,
                    archive,
                    payload,
                });
            });
            let fault = scanned.map_err(|cause| cause.to_string()).transpose();
            faults.extend(fault.map(|fault| (path.clone(), fault)));
        }
        entries.sort_by_key(|entry| (entry.tag, entry.hash));
        pipelines.sort_by_key(|pipeline| (pipeline.hash, pipeline.tag));
        pipelines.dedup_by_key(|pipeline| (pipeline.hash, pipeline.tag));
        Self {
            paths,
            entries,
            pipelines,
            faults,
        }
    }

    /// Each pipeline once, in order of their hashes.
    pub fn pipelines(&self) -> &[Pipeline] {
        &self.pipelines
    }

    /// The first archive that holds it.
    pub fn path_of(&self, pipeline: Pipeline) -> &Path {
        &self.paths[pipeline.archive]
    }

    /// The application info that goes with a pipeline. A game's later archives leave out what its
    /// first one has, so any other must serve.
    pub(crate) fn application_of(&self, pipeline: Pipeline) -> Option<Id> {
        let first = self.entries.first().filter(|it| it.tag == Tag::Application);
        pipeline.application.or(first.map(|entry| entry.hash))
    }

    /// Gives what `meaning` makes of the first sound copy of an object.
    pub(crate) fn read<T>(
        &self,
        tag: Tag,
        hash: Id,
        meaning: impl Fn(Content) -> Result<T, String>,
    ) -> Result<T, String> {
        let read = |entry: &Entry| {
            let bytes = entry.payload.read(&self.paths[entry.archive])?;
            let mut parts = bytes.splitn(2, |&byte| byte == 0);
            let json: Value = serde_json::from_slice(parts.next().unwrap_or_default())
                .map_err(|cause| format!("its JSON is malformed: {cause}"))?;
            stream::check_version(json["version"].as_u64().ok_or("it has no version")?)?;
            let binary = parts.next().unwrap_or_default();
            meaning(Content { json, binary })
        };
        let first = (self.entries).partition_point(|it| (it.tag, it.hash) < (tag, hash));
        let copies = self.entries[first..].iter();
        let mut outcome = Err(format!("the {tag} {hash} is in none of the archives"));
        for entry in copies.take_while(|it| (it.tag, it.hash) == (tag, hash)) {
            outcome = read(entry).map_err(|cause| format!("cannot read the {tag} {hash}: {cause}"));
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    /// The create info of an object.
    pub(crate) fn info<T: DeserializeOwned>(&self, tag: Tag, hash: Id) -> Result<T, String> {
        self.read(tag, hash, |content| content.info(hash))
    }
}
