//! Our own solvers pass the same gate, with their intervals held to no tolerance.

use ot_conformance::ours::{Core, Std};

use crate::correct::assert_passes;

#[test]
fn the_desktop_library_conforms() {
    assert_passes(Std, 300);
}

#[test]
fn the_core_conforms_in_f64() {
    assert_passes(Core::<f64>::new(), 200);
}

#[test]
fn the_core_conforms_in_f32() {
    assert_passes(Core::<f32>::new(), 200);
}

#[test]
fn the_core_conforms_in_integers() {
    assert_passes(Core::<i32>::new(), 300);
    assert_passes(Core::<i64>::new(), 300);
}
