//! The events that each step leaves.

use ptxplore_core::sim::{EventKind, Status, SyncObject, Until};

use super::kernel;

#[test]
fn events_tell_of_accesses_barriers_and_operations_in_order() {
    let body = ".shared .u32 word; setp.eq.u32 %p1, %t, 32; @%p1 cp.async.ca.shared.global [word], [%out], 4;
        @%p1 cp.async.wait_all; bar.sync 2; exit;";
    let (mut machine, mut told, mut status) = (kernel(33, body).start(), Vec::new(), Status::Running);
    while status == Status::Running {
        status = machine.run(Until::End, 1);
        for event in machine.events() {
            let what = match &event.kind {
                EventKind::Executed => continue,
                EventKind::Accessed(access) if access.is_remainder => "lands".into(),
                EventKind::Accessed(access) => {
                    format!("{} {}", ["reads", "writes"][access.is_write as usize], access.space)
                }
                EventKind::Arrived(SyncObject::Barrier { number, .. }) => format!("arrives {number}"),
                EventKind::Advanced(SyncObject::Barrier { number, .. }) => format!("advances {number}"),
                EventKind::Passed(SyncObject::Barrier { number, .. }) => format!("passes {number}"),
                EventKind::Issued { number, .. } => format!("issues {number}"),
                EventKind::Awaited { .. } => "awaits".into(),
                other => format!("{other:?}"),
            };
            told.push(format!("{} {what}", event.warp.warp));
        }
    }
    assert_eq!(
        told.join(", "),
        "0 reads param, 0 arrives 2, 1 reads param, 1 reads global, 1 writes shared, 1 issues 0, 1 Completed(0), \
         1 lands, 1 awaits, 1 arrives 2, 1 advances 2, 0 passes 2, 1 passes 2, 1 Exited, 0 Exited"
    );
}
