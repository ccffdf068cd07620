//! Puts a document into a world. All of it is checked and decoded before anything changes.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use harrow_kernels::__private::StandardFloats;

use super::decode::Decoder;
use super::document::Document;
use super::error::Problem;
use super::ids::{Replace, replacing};
use super::maps::Map;
use super::numbering::Numbering;
use super::value::Reading;
use super::wire::entities;
use super::{LeftOut, SaveError, Schema, binary, json, progress};
use crate::schedule::saved;
use crate::transfer::Import;
use crate::{Entity, StableId, World};

/// How [`World::load`] takes a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Load {
    scene: bool,
    skip_unknown: bool,
}

impl Load {
    /// The file takes the place of all the world's entities, and of its seed, its time and its saved
    /// resources. Ids, the ids to come and the order of rows are as they were saved.
    ///
    /// The file's unread events replace the world's, readers of removals hear of the entities that were
    /// there, waiting commands are dropped, and no observer is called. A saved resource is
    /// removed if the file lacks it, unless the file is from before it was declared. Likewise an entity gets the
    /// default of a [required](crate::Component) component only if the file knows nothing of that type.
    pub const fn world() -> Load {
        Load { scene: false, skip_unknown: false }
    }

    /// The file's entities are added to the world, with new ids, and the rest of it is left out.
    ///
    /// A reference to one of them becomes its new id. Any other is dead, and [listed](Loaded::left_out).
    /// Each keeps its stable id if that is free, and otherwise gets a new one; a `StableId` inside a
    /// component stays as it is. Each gets the [required](crate::Component) components that it lacks. Observers are
    /// called once all of them are in place.
    pub const fn scene() -> Load {
        Load { scene: true, skip_unknown: false }
    }

    /// Leaves out the types that the schema lacks and the fields that a type lacks, in place of failing.
    /// [`Loaded::left_out`] lists them.
    pub const fn skip_unknown(self) -> Load {
        Load { skip_unknown: true, ..self }
    }
}

/// What a load brought.
#[derive(Clone, Debug)]
pub struct Loaded {
    entities: Vec<Entity>,
    /// For a scene, the new id for each in the file.
    new_ids: Option<Map<Entity, Entity>>,
    left_out: Vec<LeftOut>,
}

impl Loaded {
    /// The file's entities, by their ids in the world, in the order of their rows.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The id that a scene's entity was given, or `None` if the file lacks it. In a whole world, every id
    /// stands for itself.
    pub fn resolve(&self, in_file: Entity) -> Option<Entity> {
        self.new_ids
            .as_ref()
            .map_or(Some(in_file), |all: &Map<Entity, Entity>| all.get(&in_file).copied())
    }

    /// Unknown types and fields, and edges and references to entities that the file lacks.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    fn real(&self, in_file: Entity) -> Entity {
        self.resolve(in_file).unwrap_or(Entity::DANGLING)
    }
}

fn check_stable_ids(
    all: &[(Entity, StableId)],
    import: &Import,
    numbering: &Numbering,
) -> Result<(), (Entity, String)> {
    let mut holders: HashMap<StableId, Entity> = HashMap::new();
    for &(entity, id) in all {
        if !import.contains(numbering.dense(entity)) {
            return Err((entity, "it has a stable id, but is not in the file".to_owned()));
        } else if let Some(other) = holders.insert(id, entity) {
            return Err((
                entity,
                format!("{other} has the stable id {id} too; remove it from one of them"),
            ));
        }
    }
    Ok(())
}

fn parse(bytes: &[u8]) -> Result<Document<'_>, Problem> {
    if bytes.starts_with(binary::MAGIC) {
        return binary::read(bytes);
    }
    // JSON starts with ASCII, which has a zero byte beside it in the wider encodings.
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..0x80, ..] | [1..0x80, 0, ..] = bytes {
        return Err(Problem::new("this text is UTF-16 or UTF-32; save it as UTF-8"));
    }
    json::read(str::from_utf8(bytes).map_err(|error: std::str::Utf8Error| {
        let line: usize =
            1 + bytes[..error.valid_up_to()].iter().filter(|byte: &&u8| **byte == b'\n').count();
        Problem::new(
            "this is neither a whole binary save nor UTF-8 text; if it is JSON, save it as UTF-8",
        )
        .on_line(line)
    })?)
}

impl World {
    /// Loads what [`to_json`](Self::to_json) or [`to_binary`](Self::to_binary) gave, which it tells apart by
    /// itself. Everything that it brings counts as added and changed.
    ///
    /// ```
    /// # use harrow_ecs::{prelude::*, save::*};
    /// let mut world = World::new();
    /// world.set_schema(&Schema::new().with(Type::<String>::component("name")))?;
    /// let house = r#"{"harrow": 1, "entities": {
    ///     "0v1": {"components": {"name": "house"}},
    ///     "1v1": {"components": {"name": "door"}, "targets": {"harrow.child_of": ["0v1"]}}
    /// }}"#;
    /// for _ in 0..2 {
    ///     let loaded = world.load(house.as_bytes(), Load::scene())?;
    ///     assert_eq!(world.hierarchy().parent(loaded.entities()[1]), Some(loaded.entities()[0]));
    /// }
    /// assert_eq!(world.len(), 4);
    /// # Ok::<(), SaveError>(())
    /// ```
    ///
    /// # Errors
    /// If the bytes are damaged, wrong or ambiguous, hold a type or a version that the [`Schema`] lacks, or
    /// don't fit in memory.
    pub fn load(&mut self, bytes: &[u8], how: Load) -> Result<Loaded, SaveError> {
        let _floats = StandardFloats::enter();
        let Document {
            seed,
            clock,
            versions,
            mut unused,
            mut groups,
            columns,
            relations,
            stable_ids,
            resources,
            lines,
        }: Document<'_> = parse(bytes)?;
        let about = |entity: Entity, what: &str| {
            Problem::new(what).of(entity).on_line(lines.get(&entity).copied().unwrap_or(0))
        };
        let numbering = match how.scene {
            true => Numbering::close_gaps(&mut groups, &mut unused),
            false => Numbering::Kept,
        };
        let mut import = Import::new(self, groups.iter().map(|ids| entities(ids)), &unused)
            .map_err(|bad| about(numbering.in_file(bad.entity), bad.why))?;
        check_stable_ids(&stable_ids, &import, &numbering)
            .map_err(|(id, what): (Entity, String)| about(id, &what))?;

        if !how.scene {
            self.check_loans()?;
        }
        let schema: Schema = self.schema().clone();
        let reading: Reading = Reading {
            compact: false,
            skips_unknown: how.skip_unknown,
            skipped: Some(Rc::default()),
        };
        let absent: Rc<RefCell<BTreeSet<Entity>>> = Rc::default();
        let mut decoder: Decoder<'_> = Decoder {
            schema: &schema,
            versions: &versions,
            numbering: &numbering,
            is_scene: how.scene,
            reading,
            absent: Rc::clone(&absent),
            left_out: BTreeSet::new(),
        };
        decoder.relations(&relations, &mut import)?;
        let mut loaded = Loaded { entities: Vec::new(), new_ids: None, left_out: Vec::new() };
        if how.scene {
            let in_file = import.entities().iter().map(|id| numbering.in_file(*id));
            loaded.new_ids = Some(in_file.zip(self.next_ids(import.entities().len())?).collect());
        }
        let shared = Rc::new((import, loaded));
        let lent = Rc::clone(&shared);
        let replace: Replace = Rc::new(move |id: Entity| {
            let (import, loaded) = &*lent;
            let real = loaded.resolve(id).filter(|_| how.scene || import.has_given(id));
            if real.is_none() && id != Entity::DANGLING {
                absent.borrow_mut().insert(id);
            }
            real.unwrap_or(Entity::DANGLING)
        });
        let (columns, changes) = replacing(replace, || -> Result<_, SaveError> {
            let groups = shared.0.groups().zip(columns);
            let columns = groups.map(|(ids, columns)| decoder.group(self, ids, columns));
            Ok((
                columns.collect::<Result<_, SaveError>>()?,
                if how.scene { Vec::new() } else { decoder.resources(&resources)? },
            ))
        })?;
        let (import, loaded) = Rc::into_inner(shared).expect("the replacement has been dropped");

        let entities = if how.scene {
            import.add(self, columns, |world, _| world.take_stable_ids(&stable_ids, &loaded))?
        } else {
            let (entities, mut unwind) = import.replace(self, columns)?;
            self.take_stable_ids(&stable_ids, &loaded);
            self.set_seed(seed.unwrap_or(self.seed()));
            saved::start_anew(self, clock);
            progress::clear_events(self);
            changes.into_iter().for_each(|change| change(self, &mut unwind));
            unwind.resume();
            entities
        };
        Ok(Loaded { entities, left_out: decoder.left_out.into_iter().collect(), ..loaded })
    }

    /// Those that are free go first, so that no new one is drawn that the file still has.
    fn take_stable_ids(&mut self, all: &[(Entity, StableId)], loaded: &Loaded) {
        let mut taken: Vec<Entity> = Vec::new();
        for &(entity, id) in all {
            if self.set_stable_id(loaded.real(entity), id).is_err() {
                taken.push(loaded.real(entity));
            }
        }
        taken.sort_unstable();
        taken
            .into_iter()
            .for_each(|entity: Entity| _ = self.assign_stable_id(entity).expect("it is alive"));
    }
}
