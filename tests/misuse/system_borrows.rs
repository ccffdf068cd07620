use harrow_ecs::prelude::*;

fn hoard(value: Res<'static, u8>, mut kept: Local<Option<&'static u8>>) {
    *kept = Some(value.into_inner());
}

fn keeps_a_resource() -> System {
    System::new("hoard", hoard) //~ not general enough
}

fn keeps_a_row() -> System {
    System::for_each::<&u8, (), Local<Vec<&'static u8>>>("hoard", |row, mut kept| kept.push(row)) //~ escapes
}

fn uses_a_query_while_it_is_lent(mut query: Query<&mut u8>) {
    let first = query.reborrow().iter();
    query.reborrow().count(); //~ more than once
    drop(first);
}

fn main() {}
