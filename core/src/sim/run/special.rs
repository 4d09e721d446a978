//! The values of the special registers that depend on the launch, the thread or the time.

use super::step::Step;
use crate::sim::{
    lanes::LaneValues,
    program::{Special, coordinates},
};

impl Step<'_> {
    pub fn special(&self, special: Special, values: &mut LaneValues) {
        let program = self.program;
        let mut each = |value: &dyn Fn(u32) -> u32| {
            (0..).zip(&mut *values).for_each(|(lane, it)| *it = value(lane).into())
        };
        let uniform = match special {
            Special::Thread(axis) => {
                return each(&|lane| coordinates(32 * self.id.warp + lane, program.block)[axis]);
            }
            Special::Lane => return each(&|lane| lane),
            Special::LaneMask(chosen) => {
                let parts = |lane: u32| {
                    [!(u32::MAX << lane), 1u32 << lane, u32::MAX << lane << 1].into_iter().zip(chosen)
                };
                return each(&|lane| {
                    parts(lane).filter(|&(_, is_chosen)| is_chosen).map(|(part, _)| part).sum()
                });
            }
            Special::Block(axis) => coordinates(self.id.block, program.grid)[axis].into(),
            Special::BlockSize(axis) => program.block[axis].into(),
            Special::GridSize(axis) => program.grid[axis].into(),
            Special::Warp => self.id.warp.into(),
            Special::ActiveMask => self.lanes.into(),
            Special::Clock(shift) => self.now >> shift,
            Special::DynamicSharedAddress => program.dynamic_shared().0,
            Special::DynamicSharedSize => program.dynamic_shared().1,
        };
        *values = [uniform; 32];
    }
}
