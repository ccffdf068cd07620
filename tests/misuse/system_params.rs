use std::rc::Rc;

use harrow_ecs::prelude::*;

fn takes_what_is_no_parameter() -> [System; 4] {
    [
        System::new("number", |_: u32| {}), //~ is not something that a system can take
        System::new("world", |_: &mut World| {}), //~ use `System::exclusive`
        System::new("unsendable", |_: Local<Rc<u8>>| {}), //~ cannot be sent between threads
        System::for_each::<&u8, (), &World>("rows", |_, _| {}), //~ is not something that a system can take
    ]
}

fn goes_beyond_its_query(mut query: Query<&mut u32>) {
    query.reborrow().despawn(); //~ no method named `despawn`
    query.reborrow().insert(1_u8); //~ no method named `insert`
}

fn main() {}
