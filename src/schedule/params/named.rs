//! Structs of parameters.

/// What `#[derive(Params)]` expands to. It hands all to the fields as nested pairs, which `$nested` takes apart.
/// Those are `$inner` with `'static` for each lifetime, and `$living` with `$life`, as `$item` is. Its types are
/// wrapped, so that a public struct can have private members.
#[doc(hidden)]
#[macro_export]
macro_rules! __params {
    (
        $name:ty, [$($generics:tt)*] [$($arguments:tt)*] [$($bounds:tt)*]
        $inner:ty, $life:lifetime $item:ty, $living:ty, $nested:pat, $whole:expr
    ) => {
        pub struct __State<$($generics)*>(<$inner as $crate::__private::Provide>::State) where $($bounds)*;
        pub struct __Task<$($generics)*>(<$inner as $crate::__private::Provide>::Task) where $($bounds)*;

        impl<$($generics)*> ::std::default::Default for __Task<$($arguments)*> where $($bounds)* {
            fn default() -> Self {
                __Task(::std::default::Default::default())
            }
        }

        // SAFETY: it is its fields in all but the shape of its item.
        unsafe impl<$($generics)*> $crate::__private::Provide for $name where $($bounds)* {
            type Item<$life> = $item;
            type State = __State<$($arguments)*>;
            type Task = __Task<$($arguments)*>;

            fn declare(setup: &mut $crate::__private::Setup<'_>) -> ::std::result::Result<Self::State, $crate::schedule::ScheduleError> {
                <$inner as $crate::__private::Provide>::declare(setup).map(|it| __State(it))
            }

            fn finish(state: &mut Self::State, setup: &$crate::__private::Setup<'_>) {
                <$inner as $crate::__private::Provide>::finish(&mut state.0, setup);
            }

            #[inline(always)]
            fn prepare(state: &mut Self::State, world: &$crate::World) {
                <$inner as $crate::__private::Provide>::prepare(&mut state.0, world);
            }

            #[inline(always)]
            fn begin(state: &mut Self::State, world: &mut $crate::World, moment: $crate::__private::Moment) {
                <$inner as $crate::__private::Provide>::begin(&mut state.0, world, moment);
            }

            #[inline(always)]
            unsafe fn item<$life>(state: &$life Self::State, task: &$life mut Self::Task, world: &$life $crate::World) -> $item {
                // SAFETY: the same contract. No lifetime changes what a parameter declares.
                let $nested = unsafe { <$living as $crate::__private::Provide>::item(&state.0, &mut task.0, world) };
                $whole
            }

            #[inline(always)]
            fn gather(state: &mut Self::State, task: &mut Self::Task, world: &mut $crate::World) {
                <$inner as $crate::__private::Provide>::gather(&mut state.0, &mut task.0, world);
            }

            fn sync(state: &mut Self::State, world: &mut $crate::World, name: &str, skipped: &mut ::std::vec::Vec<$crate::command::Skipped>) {
                <$inner as $crate::__private::Provide>::sync(&mut state.0, world, name, skipped);
            }

            fn buffer(state: &mut Self::State) -> ::std::option::Option<&mut $crate::CommandBuffer> {
                <$inner as $crate::__private::Provide>::buffer(&mut state.0)
            }

            fn recover(state: &mut Self::State, unfinished: bool) {
                <$inner as $crate::__private::Provide>::recover(&mut state.0, unfinished);
            }
        }
    };
}
