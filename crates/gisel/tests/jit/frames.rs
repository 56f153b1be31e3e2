//! Stack frames: large, over-aligned and growing ones, and the way out of them.

use super::*;
use gisel::emit::{Cause, EmitError};
use gisel::ir::{MemAccess, Opcode};
use std::panic::catch_unwind;

fn as_word(b: &mut FunctionBuilder, address: SsaValue) -> SsaValue {
    b.typed_op(Opcode::G_PTRTOINT, WORD, &[address.into()]).unwrap()
}

/// Fills `count` words at `address` with ones, and sums that with the seven others.
extern "C" fn fill(
    address: u64,
    count: u64,
    c: u64,
    d: u64,
    e: u64,
    f: u64,
    g: u64,
    h: u64,
) -> u64 {
    unsafe { std::slice::from_raw_parts_mut(address as *mut u64, count as usize) }.fill(u64::MAX);
    address % 256 + c + d + e + f + g + h
}

#[test]
fn objects_keep_their_alignment_and_their_contents_while_the_stack_grows() {
    for (size, align_log2, grows) in
        [(8, 8, false), (8, 8, true), (300_000, 8, true), (300_000, 3, false)]
    {
        let function = function("f", |b, count| {
            let [kept, filled] = [8, size].map(|size| b.stack_slot(size, align_log2).unwrap());
            let [kept, filled] = [kept, filled].map(|slot| b.address(slot).unwrap());
            b.store(count, kept, MemAccess::aligned(WORD)).unwrap();
            let mut areas = vec![(filled, b.int(WORD, size as i64 / 8).unwrap())];
            if grows {
                let eight = b.int(WORD, 8).unwrap();
                let bytes = b.mul(count, eight).unwrap();
                areas.push((b.allocate_stack(bytes, 8).unwrap(), count));
            }
            let mut sum = b.int(WORD, 0).unwrap();
            for (area, words) in areas {
                let area = as_word(b, area);
                sum = call(b, "host", &[area, words, sum, count, count, count, count, count]);
            }
            let kept = b.load(kept, MemAccess::aligned(WORD)).unwrap();
            b.add(sum, kept).unwrap()
        });
        let result = run(&load(function, fill as *const u8), "f", 5000);
        let misalignment = result - 5000 * if grows { 11 } else { 6 };
        assert!(
            misalignment < 256 && misalignment.is_multiple_of(1 << align_log2),
            "{size}: {result}"
        );
    }
}

/// Without probes the frame would start beyond the guard page, in memory that is another's or nobody's.
#[test]
fn a_frame_that_is_larger_than_the_stack_stops_at_its_guard() {
    if std::env::var_os("GISEL_OVERFLOW").is_some() {
        let function = function("f", |b, x| {
            let slot = b.stack_slot(64 << 20, 3).unwrap();
            let address = b.address(slot).unwrap();
            b.store(x, address, MemAccess::aligned(WORD)).unwrap();
            as_word(b, address)
        });
        run(&load(function, std::ptr::null()), "f", 1);
        return;
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output = again.arg("larger_than_the_stack").env("GISEL_OVERFLOW", "1").output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("has overflowed its stack"),
        "{output:?}"
    );
}

#[test]
fn a_frame_of_over_two_gigabytes_is_refused() {
    let function = function("f", |b, _| {
        let slot = b.stack_slot(1 << 31, 3).unwrap();
        let address = b.address(slot).unwrap();
        as_word(b, address)
    });
    let error = BACKEND.program().define(function).unwrap_err();
    let is_expected = matches!(
        error,
        gisel::BackendError::Emit(EmitError::Function { cause: Cause::TooLarge(_), .. })
    );
    assert!(is_expected, "{error}");
}

#[test]
fn a_panic_of_the_host_unwinds_through_generated_code() {
    extern "C-unwind" fn panics_at_zero(x: u64) -> u64 {
        if x == 0 { std::panic::resume_unwind(Box::new(17_u8)) } else { x - 1 }
    }
    for grows in [false, true] {
        // Each result lives across the later calls, so that every register is saved.
        let function = function("f", |b, x| {
            let mut results = vec![x];
            if grows {
                let area = b.allocate_stack(x, 3).unwrap();
                results.insert(0, as_word(b, area));
            }
            (0..12).for_each(|_| results.push(call(b, "host", &results[results.len() - 1..])));
            results.into_iter().reduce(|all, it| b.xor(all, it).unwrap()).unwrap()
        });
        let executable = load(function, panics_at_zero as *const u8);
        let payload = catch_unwind(|| run(&executable, "f", 9)).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&17_u8));
    }
}
