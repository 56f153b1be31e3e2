//! A library with a panic handler of its own. It cannot be built if anything in it links `std`.

#![no_std]

extern crate gisel_bytecode;
extern crate gisel_combine;
extern crate gisel_targets;
extern crate gisel_vm;
#[cfg(feature = "control")]
extern crate std;

use core::alloc::{GlobalAlloc, Layout};

struct NoMemory;

// SAFETY: null is always a right answer.
unsafe impl GlobalAlloc for NoMemory {
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        core::ptr::null_mut()
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static MEMORY: NoMemory = NoMemory;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
