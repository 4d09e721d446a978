//! A drawing of one access: a line from each lane down to its sector or its bank.

use std::collections::BTreeSet;

use ptxplore_core::{
    accesses::{Space, WarpAccess},
    isa::WARP_SIZE,
};
use ptxplore_web::words::grouped_count;

/// The drawing is this wide, and stretched to fit.
pub const WIDTH: f64 = 320.0;
pub const HEIGHT: f64 = 44.0;
const LANES_END: f64 = 5.0;
const BOXES_START: f64 = 32.0;

/// SVG paths, and what they show in words.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    pub caption: String,
    pub is_costly: bool,
    pub lanes: String,
    pub lines: String,
    pub boxes: String,
    /// The bytes or banks that are used, and those among them that clash.
    pub used: String,
    pub clashing: String,
}

fn rectangle(x: f64, y: f64, width: f64, bottom: f64) -> String {
    format!("M{x:.2} {y}h{width:.2}V{bottom}h{:.2}z", -width)
}

fn cell(x: f64, width: f64) -> String {
    rectangle(x, BOXES_START, width, HEIGHT - 1.0)
}

/// The lanes that take part, with their addresses.
fn lanes(access: &WarpAccess) -> impl Iterator<Item = (usize, u64)> {
    (0..WARP_SIZE).filter_map(|lane| Some((lane, access.address(lane)?)))
}

impl Picture {
    pub fn of(access: &WarpAccess) -> Self {
        let mut picture = Self { is_costly: access.is_wasteful(), ..Self::default() };
        let ends: Vec<f64> =
            if access.space == Space::Shared { picture.banks(access) } else { picture.sectors(access) };
        let step = WIDTH / WARP_SIZE as f64;
        for ((lane, _), end) in lanes(access).zip(ends) {
            let x = step * (lane as f64 + 0.5);
            picture.lanes += &rectangle(x - 0.35 * step, 0.0, 0.7 * step, LANES_END);
            picture.lines += &format!("M{x:.2} {LANES_END}L{end:.2} {BOXES_START}");
        }
        picture
    }

    /// Draws the sectors in address order, with a gap wherever some are skipped. Returns where each line ends.
    fn sectors(&mut self, access: &WarpAccess) -> Vec<f64> {
        let (sectors, width) = (access.sectors(), u64::from(access.width));
        let mut places = vec![0.0];
        for pair in sectors.windows(2) {
            places.push(
                places[places.len() - 1]
                    + if pair[1] - pair[0] == WarpAccess::SECTOR_BYTES { 1.0 } else { 1.4 },
            );
        }
        let scale = WIDTH / f64::max(places[places.len() - 1] + 1.0, 4.0);
        let x_of = |address: u64| {
            let index = sectors.partition_point(|&sector| sector <= address).saturating_sub(1);
            scale
                * (places[index]
                    + (address % WarpAccess::SECTOR_BYTES) as f64 / WarpAccess::SECTOR_BYTES as f64)
        };
        let (distinct, span) = (
            BTreeSet::from_iter(lanes(access).map(|(_, address)| address)),
            scale * width as f64 / WarpAccess::SECTOR_BYTES as f64,
        );
        self.boxes = sectors.iter().map(|&sector| cell(x_of(sector), scale)).collect();
        self.used = distinct.iter().map(|&address| cell(x_of(address), span)).collect();

        let (wanted, moved) = (access.bytes_used(), sectors.len() as u64 * WarpAccess::SECTOR_BYTES);
        self.caption = match access.space {
            Space::Global => {
                format!("{}: {wanted} of {moved} bytes used", grouped_count(sectors.len(), "sector"))
            }
            space => format!("{} in {space} memory", grouped_count(wanted as usize, "byte")),
        };
        lanes(access).map(|(_, address)| x_of(address) + span / 2.0).collect()
    }

    /// Draws all the banks. Returns where each line ends.
    fn banks(&mut self, access: &WarpAccess) -> Vec<f64> {
        let (conflicts, loads) = (access.conflicts(), access.words_by_bank());
        let step = WIDTH / loads.len() as f64;
        for (bank, words) in loads.into_iter().enumerate() {
            let shape = cell(step * bank as f64, step);
            match words {
                0 => {}
                2.. if conflicts.ways > 1 => self.clashing += &shape,
                _ => self.used += &shape,
            }
            self.boxes += &shape;
        }
        self.caption = match conflicts.ways {
            ..=1 => "No bank conflict".into(),
            ways => format!(
                "{ways}-way bank conflict: {} passes instead of {}",
                conflicts.passes, conflicts.least_passes
            ),
        };
        lanes(access).map(|(_, address)| step * (f64::from(WarpAccess::bank(address)) + 0.5)).collect()
    }
}
