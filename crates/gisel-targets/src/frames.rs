//! What `llvm.frameaddress` and `llvm.returnaddress` need on any target.

use alloc::format;
use gisel_vm::{Environment, Refusal};

/// The most frames that they walk up.
const MAX_DEPTH: i64 = 4096;

/// Notes that the function follows the chain of frames for `depth` calls, and so needs a frame pointer.
pub(crate) fn take_address(function: &mut impl Environment, depth: i64) -> Result<(), Refusal> {
    if !(0..=MAX_DEPTH).contains(&depth) {
        return Err(format!("a frame may be at most {MAX_DEPTH} calls up").into());
    }
    function.set_setting("frameInfo.isFrameAddressTaken", "true");
    Ok(())
}
