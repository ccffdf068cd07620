//! Columns in bulk, for types that are always the same scalars in the same order.
//!
//! A column is its *shape* once, and then each row's scalars, packed and little-endian. The shape is a
//! tree like the value's, with the name of each scalar in its place. It comes from serde, so the bytes
//! depend on no layout or target; and where the type has changed since, it turns a row into a tree.

mod addresses;
mod misfit;
mod pack;
mod rows;
mod unpack;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Problem;
use super::ids::unreplaced;
use super::value::{Node, Value};
use super::wire::Input;
pub(crate) use misfit::Misfit;
pub(super) use pack::pack;
pub(super) use rows::MOST_PARTS;
use rows::{fill, measure};
pub(super) use unpack::unpack;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) tree: Node,
    /// The bytes of a row.
    pub(crate) size: usize,
}

impl Shape {
    /// That of `T`, if this value shows it to be plain: the type asks for just the scalars of the value's
    /// tree, and writes those. So one that has another form for people than for machines is not.
    pub(super) fn of<T: Serialize + DeserializeOwned>(value: &T) -> Option<Shape> {
        unreplaced(|| {
            let (tree, bytes) = unpack::trace::<T>(Node::of(value).ok()?)?;
            let mut written = vec![0; bytes.len()];
            pack(value, &mut written).ok()?;
            Shape::new(tree).ok().filter(|_| written == bytes)
        })
    }

    /// Whether `T` has this shape, by the first of some rows that have it.
    pub(super) fn fits<T: DeserializeOwned>(&self, rows: &[u8]) -> bool {
        let row = fill(&self.tree, &mut Input(rows)).ok();
        unreplaced(|| row.and_then(unpack::trace::<T>)).is_some_and(|(tree, _)| tree == self.tree)
    }

    /// The scalars of a row, in order: each one's path with dots, its type's name and its size.
    #[cfg(feature = "replicate")]
    pub(crate) fn scalars(&self) -> Vec<(String, &str, usize)> {
        fn visit<'a>(node: &'a Node, path: String, all: &mut Vec<(String, &'a str, usize)>) {
            let mut inner =
                |name: &dyn std::fmt::Display, node| visit(node, format!("{path}.{name}"), all);
            match &node.value {
                Value::List(members) => {
                    members.iter().zip(0..).for_each(|(it, place)| inner(&place, it))
                }
                Value::Map(fields) => {
                    fields.iter().for_each(|(name, it)| inner(&name.key().unwrap_or_default(), it))
                }
                Value::Null => {}
                _ => all.push((
                    path,
                    node.key().unwrap_or_default(),
                    measure(node, &mut 0).unwrap_or(0),
                )),
            }
        }
        let mut all = Vec::new();
        visit(&self.tree, String::new(), &mut all);
        all
    }

    /// That of a runtime component.
    pub(super) fn bytes(size: usize) -> Shape {
        Shape { tree: Value::Unsigned(size as u64).into(), size }
    }

    pub(super) fn new(tree: Node) -> Result<Shape, Problem> {
        let mut parts: usize = 0;
        match measure(&tree, &mut parts) {
            Some(size) if parts <= MOST_PARTS => Ok(Shape { tree, size }),
            _ => Err(Problem::new("the shape of a column is not valid")),
        }
    }

    /// Calls `read` on the tree of the next row, until it takes one way of spelling that.
    pub(super) fn read(
        &self,
        input: &mut Input<'_>,
        mut read: impl FnMut(&Node) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let row = fill(&self.tree, input)?;
        match read(&row) {
            Err(problem) if addresses::is_about_one(&problem) => {
                let mut others = addresses::with_addresses(&self.tree, &row);
                others.find_map(|other| read(&other).ok()).ok_or(problem)
            }
            outcome => outcome,
        }
    }
}
