//! Plain columns go from the file straight into their tables.

use harrow_ecs::prelude::*;
use harrow_ecs::save::{Load, Schema, Type};
use serde::{Deserialize, Serialize};

use crate::common::heap::peak_of;
use crate::helpers::*;
use crate::parts::sealed;

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
struct Board([[u8; 32]; 8], bool);

fn board(row: u32) -> Board {
    Board([[row as u8; 32]; 8], row.is_multiple_of(3))
}

fn boards(count: u32) -> World {
    let mut world = empty(&Schema::new().with(Type::<Board>::component("board")));
    (0..count).for_each(|row| _ = world.spawn(board(row)));
    world
}

#[test]
fn a_plain_column_loads_over_many_slabs_without_a_second_copy_of_its_values() {
    let mut loaded = boards(0);
    let (original, for_rows) = peak_of(|| boards(500));
    let file = original.to_binary().unwrap();
    let (_, for_load) = peak_of(|| loaded.load(&file, Load::world()).unwrap());
    assert!(for_load < for_rows + file.len() / 2, "{for_load} bytes, against {for_rows}");
    for row in 0..500 {
        assert_eq!(*loaded.get::<Board>(id(row, 1)).unwrap(), board(row));
    }
}

#[test]
fn a_bad_value_in_the_last_row_of_a_plain_column_changes_nothing() {
    let mut body = boards(8).to_binary().unwrap();
    body.truncate(body.len() - 8);
    let last = body.windows(3).rposition(|end| end == [7, 7, 0]).unwrap();
    body[last + 2] = 2;
    let error = refusal(&mut boards(2), &sealed(&body), Load::world());
    assert_says(&error, "2 is not a bool");
    assert_eq!(place(&error).entity, Some(id(7, 1)));
}
