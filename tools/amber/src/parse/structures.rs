//! The `ACCELERATION_STRUCTURE` blocks.

use super::words::{Parsed, Word};
use super::{Named, Parser};
use shc_abi::bvh::INDEX_MASK;
use shc_rays::{Bounds, Geometry, Instance, InstanceFlags, Primitives, Scene, Transform};
use shc_support::HashMap;
use std::sync::Arc;

const OPAQUE: u8 = 1;
/// No primitive is ever reported twice, so the second flag changes nothing.
const GEOMETRY_FLAGS: [(&str, u8); 2] = [("OPAQUE", OPAQUE), ("NO_DUPLICATE_ANY_HIT", 2)];
const INSTANCE_FLAGS: [(&str, u8); 4] = [
    (
        "TRIANGLE_FACING_CULL_DISABLE",
        InstanceFlags::TRIANGLE_FACING_CULL_DISABLE,
    ),
    ("TRIANGLE_FLIP_FACING", InstanceFlags::TRIANGLE_FLIP_FACING),
    ("FORCE_OPAQUE", InstanceFlags::FORCE_OPAQUE),
    ("FORCE_NO_OPAQUE", InstanceFlags::FORCE_NO_OPAQUE),
];

/// The structures of each level, in the order of their declarations.
#[derive(Default)]
pub struct Structures {
    models: Vec<Arc<[Geometry]>>,
    scenes: Vec<Arc<Scene>>,
}

impl Parser<'_> {
    pub(super) fn acceleration_structure(&mut self, opening: Word) -> Parsed {
        const LEVELS: &str = "BOTTOM_LEVEL or TOP_LEVEL";
        self.script.needs_rays.get_or_insert(opening.at);
        let level = self.words.need(LEVELS)?;
        match level.text {
            "BOTTOM_LEVEL" => self.bottom_level(opening),
            "TOP_LEVEL" => self.top_level(opening),
            _ => Err(level.is_not(LEVELS)),
        }
    }

    pub(super) fn scene_or_null(&mut self) -> Parsed<Option<Arc<Scene>>> {
        let index = self.structure_or_null(Named::TopLevel)?;
        Ok(index.map(|index| self.structures.scenes[index].clone()))
    }

    fn structure_or_null(&mut self, level: Named) -> Parsed<Option<usize>> {
        if !self.names.contains_key(&(level, "NULL")) && self.words.take("NULL") {
            return Ok(None);
        }
        self.reference(level).map(Some)
    }

    fn bottom_level(&mut self, opening: Word) -> Parsed {
        const KINDS: &str = "TRIANGLES or AABBS";
        self.declare(Named::BottomLevel, self.structures.models.len())?;
        let mut geometries = Vec::new();
        let mut first_kind = None;
        while let Some(word) = self.words.in_block(opening)? {
            if word.text != "GEOMETRY" {
                return Err(word.is_not("GEOMETRY or END"));
            }
            let kind = self.words.need(KINDS)?;
            if !matches!(kind.text, "TRIANGLES" | "AABBS") {
                return Err(kind.is_not(KINDS));
            }
            if *first_kind.get_or_insert(kind.text) != kind.text {
                return Err(kind.error("a structure holds triangles or boxes, but not both"));
            }
            geometries.push(self.geometry(word, kind)?);
        }
        self.structures.models.push(geometries.into());
        Ok(())
    }

    fn geometry(&mut self, opening: Word, kind: Word) -> Parsed<Geometry> {
        let mut flags = 0;
        let mut numbers = Vec::new();
        while let Some(word) = self.words.in_block(opening)? {
            match word.text {
                "FLAGS" => flags |= self.flags(word, &GEOMETRY_FLAGS)?,
                // A NaN makes a primitive inactive.
                text => numbers.push(text.parse().map_err(|_| word.is_not("a number or END"))?),
            }
        }
        let each = if kind.text == "TRIANGLES" { 9 } else { 6 };
        if !numbers.len().is_multiple_of(each) {
            let (kind, count) = (kind.text, numbers.len());
            return Err(opening.error(format!(
                "{kind} have {each} numbers each, but these are {count}"
            )));
        }
        let (points, _) = numbers.as_chunks();
        let primitives = if kind.text == "TRIANGLES" {
            Primitives::Triangles(points.as_chunks().0.to_vec())
        } else {
            let corners = points.as_chunks().0.iter();
            Primitives::Boxes(corners.map(|&[min, max]| Bounds { min, max }).collect())
        };
        Ok(Geometry {
            primitives,
            is_opaque: flags & OPAQUE != 0,
        })
    }

    /// Flags fill the rest of the line. If there are none, they lie on the next lines up to an
    /// `END`.
    fn flags(&mut self, opening: Word, names: &[(&str, u8)]) -> Parsed<u8> {
        let is_block = self.words.peek().is_none();
        let mut flags = 0;
        while let Some(word) = match is_block {
            true => self.words.in_block(opening)?,
            false => self.words.word(),
        } {
            flags |= match names.iter().find(|(name, _)| *name == word.text) {
                Some(&(_, flag)) => flag,
                None => {
                    let names: Vec<_> = names.iter().map(|&(name, _)| name).collect();
                    let wanted = format!("{} or a number", names.join(", "));
                    word.count(&wanted, u8::MAX.into())? as u8
                }
            };
        }
        Ok(flags)
    }

    fn top_level(&mut self, opening: Word) -> Parsed {
        self.declare(Named::TopLevel, self.structures.scenes.len())?;
        let mut scene = Scene::default();
        // The place among the scene's models of each structure that it uses.
        let mut places = HashMap::default();
        while let Some(word) = self.words.in_block(opening)? {
            match word.text {
                "BOTTOM_LEVEL_INSTANCE" => {}
                "BLAS_INSTANCE" => self.words.keyword("USE")?,
                _ => return Err(word.is_not("BOTTOM_LEVEL_INSTANCE, BLAS_INSTANCE or END")),
            }
            let structure = self.structure_or_null(Named::BottomLevel)?.map(|model| {
                *places.entry(model).or_insert_with(|| {
                    scene.models.push(self.structures.models[model].clone());
                    scene.models.len() - 1
                })
            });
            let mut instance = Instance {
                structure,
                transform: Transform::IDENTITY,
                custom_index: 0,
                table_offset: 0,
                mask: u8::MAX,
                flags: InstanceFlags::default(),
            };
            if word.text == "BOTTOM_LEVEL_INSTANCE" {
                self.instance_options(word, &mut instance)?;
            }
            scene.instances.push(instance);
        }
        self.structures.scenes.push(scene.into());
        Ok(())
    }

    fn instance_options(&mut self, opening: Word, instance: &mut Instance<usize>) -> Parsed {
        while let Some(word) = self.words.in_block(opening)? {
            match word.text {
                "INDEX" => instance.custom_index = self.words.count("an index", INDEX_MASK)?,
                "OFFSET" => instance.table_offset = self.words.count("an offset", INDEX_MASK)?,
                "MASK" => instance.mask = self.words.byte("a mask")?,
                "FLAGS" => instance.flags.0 |= self.flags(word, &INSTANCE_FLAGS)?,
                "TRANSFORM" => instance.transform = self.transform(word)?,
                _ => return Err(word.is_not("INDEX, OFFSET, MASK, FLAGS, TRANSFORM or END")),
            }
        }
        Ok(())
    }

    fn transform(&mut self, opening: Word) -> Parsed<Transform> {
        let mut numbers = Vec::new();
        while let Some(word) = self.words.in_block(opening)? {
            let number = word.text.parse().ok().filter(|it: &f32| it.is_finite());
            numbers.push(number.ok_or_else(|| word.is_not("a number or END"))?);
        }
        match numbers.as_chunks() {
            (&[x, y, z], []) => Ok(Transform([x, y, z])),
            _ => Err(opening.error(format!("a TRANSFORM has 12 numbers, not {}", numbers.len()))),
        }
    }
}
