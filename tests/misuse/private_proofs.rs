use harrow_ecs::kernels::{Cpu, Level};

fn main() {
    let _ = Cpu(Level::Avx512); //~ private
}
