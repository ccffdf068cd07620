//! Copies of `level::run`, each in a module of its own.
//!
//! The compiler puts an instance of a generic function, and all that is inlined into it, in the codegen unit of
//! that function's module. Without these, all the kernels of a crate would share one unit, which one thread
//! compiles, and which any edit compiles again.

macro_rules! units {
    ($($name:ident)*) => {$(
        /// One unit.
        pub mod $name {
            /// Runs `job` at the level of `cpu`.
            #[inline(never)]
            pub fn run<J: crate::level::Job>(cpu: crate::Cpu, job: J) -> J::Output {
                crate::level::run(cpu, job)
            }
        }
    )*};
}

units! {
    u0 u1 u2 u3 u4 u5 u6 u7 u8 u9 u10 u11 u12 u13 u14 u15
    u16 u17 u18 u19 u20 u21 u22 u23 u24 u25 u26 u27 u28 u29 u30 u31
}
