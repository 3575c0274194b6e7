//! Turns the caller's pointers into references, and its workspace into a solver's storage.
//!
//! Invariant: a workspace whose header has a solver's tag holds valid values of that solver's types,
//! for the header's number of nodes. It holds no pointer, so it may be moved between calls.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::slice;

use crate::codes::{
    OT_ERROR_BAD_PARAMETER, OT_ERROR_CAPACITY, OT_ERROR_MISALIGNED, OT_ERROR_NULL_POINTER, OT_ERROR_TOO_LARGE, Outcome,
    Refusal,
};

fn check<T>(pointer: *const T, length: usize) -> Outcome {
    if pointer.is_null() {
        Err(Refusal(OT_ERROR_NULL_POINTER))
    } else if !pointer.is_aligned() {
        Err(Refusal(OT_ERROR_MISALIGNED))
    } else if length > const { isize::MAX as usize / size_of::<T>() } {
        Err(Refusal(OT_ERROR_TOO_LARGE))
    } else {
        Ok(())
    }
}

/// The caller's array. Any bits must be a valid `T`.
pub unsafe fn array<'a, T>(pointer: *const T, length: usize) -> Outcome<&'a [T]> {
    check(pointer, length)?;
    // SAFETY: checked above, and by the contract there are `length` values that nothing writes.
    Ok(unsafe { slice::from_raw_parts(pointer, length) })
}

/// The caller's structure. Any bits must be a valid `T`.
pub unsafe fn input<'a, T>(pointer: *const T) -> Outcome<&'a T> {
    check(pointer, 1)?;
    // SAFETY: as in `array`.
    Ok(unsafe { &*pointer })
}

/// The place for a result.
pub unsafe fn output<'a, T>(pointer: *mut T) -> Outcome<&'a mut MaybeUninit<T>> {
    check(pointer, 1)?;
    // SAFETY: checked above, and by the contract it is writable and overlaps no other argument.
    Ok(unsafe { &mut *pointer.cast() })
}

/// The first `needed` places of the caller's array of `capacity`, set to zero, which must be a valid `T`.
pub unsafe fn outputs<'a, T>(pointer: *mut T, capacity: usize, needed: usize) -> Outcome<&'a mut [T]> {
    check(pointer, capacity)?;
    if capacity < needed {
        return Err(Refusal(OT_ERROR_CAPACITY));
    }
    // SAFETY: as in `output`, and the places are initialised before they are lent.
    unsafe {
        pointer.write_bytes(0, needed);
        Ok(slice::from_raw_parts_mut(pointer, needed))
    }
}

/// The caller's workspace.
#[derive(Clone, Copy)]
pub struct Workspace {
    pub start: *mut c_void,
    pub size: usize,
}

/// What a call expects to find in a workspace.
#[derive(Clone, Copy)]
pub enum Expect {
    /// Nothing: it is cleared for so many nodes.
    Nothing(usize),
    /// Perhaps a solve with so many nodes, which is kept. Anything else is cleared.
    Perhaps(usize),
    /// A solve.
    Solve,
}

/// How one solver in one number type uses a workspace.
#[derive(Clone, Copy)]
pub struct Layout {
    /// A number that memory is unlikely to hold by chance.
    pub tag: u32,
    /// The header's figures: a workspace has `state + nodes × node` bytes, of which the first 8 are ours.
    pub state: usize,
    pub node: usize,
}

#[repr(C, align(8))]
struct Header {
    tag: u32,
    nodes: u32,
}

/// The part of a workspace that has not been handed out yet.
pub struct Storage {
    next: *mut u8,
    nodes: usize,
}

impl Workspace {
    /// The whole workspace as `count` indices.
    pub unsafe fn indices<'a>(self, count: usize) -> Outcome<&'a mut [u32]> {
        check(self.start.cast::<Header>(), 1)?;
        // SAFETY: the contract.
        unsafe { outputs(self.start.cast(), self.size / size_of::<u32>(), count) }
    }

    /// The solver's state, and the storage for its nodes. Zeros must be a valid `S`.
    pub unsafe fn open<'a, S>(self, layout: Layout, expect: Expect) -> Outcome<(&'a mut S, Storage)> {
        let header = self.start.cast::<Header>();
        check(header, 1)?;
        let room = self.size.checked_sub(layout.state).ok_or(Refusal(OT_ERROR_CAPACITY))?;
        let held = || {
            // SAFETY: the header is aligned and inside the workspace. The contract has it initialised
            // for the calls that come here.
            let Header { tag, nodes } = unsafe { header.read() };
            (tag == layout.tag).then_some(nodes as usize)
        };
        let (nodes, is_kept) = match expect {
            Expect::Nothing(nodes) => (nodes, false),
            Expect::Perhaps(nodes) => (nodes, held() == Some(nodes)),
            Expect::Solve => (held().ok_or(Refusal(OT_ERROR_BAD_PARAMETER))?, true),
        };
        // Past this, the core would refuse the problem whatever its dummies.
        if nodes > ot_nostd::MAX_NODES + 2 {
            return Err(Refusal(OT_ERROR_TOO_LARGE));
        } else if nodes * layout.node > room {
            return Err(Refusal(OT_ERROR_CAPACITY));
        }
        let bytes = header.cast::<u8>();
        // SAFETY: all of it is inside the workspace, which by the contract nothing else uses. The
        // state follows the header and fits before the nodes: see `fits`.
        unsafe {
            if !is_kept {
                bytes.write_bytes(0, layout.state + nodes * layout.node);
                header.write(Header { tag: layout.tag, nodes: nodes as u32 });
            }
            Ok((&mut *header.add(1).cast(), Storage { next: bytes.add(layout.state), nodes }))
        }
    }
}

impl Layout {
    /// Whether it has room for a state `S`, and for nodes of `node` bytes aligned to 8.
    pub const fn fits<S>(self, node: usize) -> bool {
        let state_fits = size_of::<Header>() + size_of::<S>() <= self.state && align_of::<S>() <= align_of::<Header>();
        state_fits && self.state.is_multiple_of(align_of::<Header>()) && node <= self.node
    }
}

impl Storage {
    /// The next array, with a `T` for each node. Zeros must be a valid `T`, and the types that are
    /// taken must have one alignment and together fit the layout's node.
    pub unsafe fn take<'a, T>(&mut self) -> &'a mut [T] {
        let start = self.next.cast::<T>();
        // SAFETY: `open` has checked the size, and the array holds zeros or what the solver left.
        unsafe {
            self.next = start.add(self.nodes).cast();
            slice::from_raw_parts_mut(start, self.nodes)
        }
    }
}
