//! Pan and zoom over a drawing.

use leptos::{
    ev::{PointerEvent, WheelEvent},
    html,
    prelude::*,
};
use ptxplore_core::flow::Rectangle;

const ZOOM_STEP: f64 = 1.25;
const MOST_ZOOM: f64 = 3.0;
const LEAST_ZOOM: f64 = 0.0005;
const KEY_STEP: f64 = 60.0;
const PAGE_SHARE: f64 = 0.8;
const MARGIN: f64 = 12.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// Where the drawing's origin is on the screen.
    pub x: f64,
    pub y: f64,
    pub zoom: f64,
}

#[derive(Clone, Copy)]
pub struct Camera {
    pub frame: NodeRef<html::Div>,
    pub transform: RwSignal<Transform>,
    /// Where the pointer last was, during a drag.
    grip: StoredValue<Option<(f64, f64)>>,
}

impl Camera {
    pub fn new() -> Self {
        Self {
            frame: NodeRef::new(),
            transform: RwSignal::new(Transform { x: 0.0, y: 0.0, zoom: 1.0 }),
            grip: StoredValue::new(None),
        }
    }

    fn size(self) -> (f64, f64) {
        self.frame
            .get_untracked()
            .map_or((0.0, 0.0), |frame| (frame.client_width().into(), frame.client_height().into()))
    }

    /// The heights in the drawing that can be in view. No pane is taller than its window.
    pub fn heights(self) -> (f64, f64) {
        let (transform, height) = (
            self.transform.get(),
            window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(0.0),
        );
        (-transform.y / transform.zoom, (height - transform.y) / transform.zoom)
    }

    /// Shows the top of `bounds`, with all its width and, if `whole`, all its height.
    pub fn fit(self, bounds: Rectangle, whole: bool) {
        let (width, height) = self.size();
        let for_height = if whole { (height - 2.0 * MARGIN) / bounds.height } else { 1.0 };
        let zoom = ((width - 2.0 * MARGIN) / bounds.width).min(for_height).clamp(LEAST_ZOOM, 1.0);
        self.transform.set(Transform {
            x: (width - bounds.width * zoom) / 2.0 - bounds.x * zoom,
            y: MARGIN,
            zoom,
        });
    }

    /// Pans up or down to `place`, unless it is in view.
    pub fn reveal(self, place: Rectangle) {
        let (transform, (_, height)) = (self.transform.get_untracked(), self.size());
        if transform.y + place.y * transform.zoom < 0.0
            || transform.y + place.bottom() * transform.zoom > height
        {
            self.transform.write().y = height / 4.0 - place.y * transform.zoom;
        }
    }

    fn pan(self, dx: f64, dy: f64) {
        self.transform.update(|transform| (transform.x, transform.y) = (transform.x + dx, transform.y + dy));
    }

    fn zoom_at(self, factor: f64, (x, y): (f64, f64)) {
        self.transform.update(|transform| {
            let zoom = (transform.zoom * factor).clamp(LEAST_ZOOM, MOST_ZOOM);
            *transform = Transform {
                x: x - (x - transform.x) * zoom / transform.zoom,
                y: y - (y - transform.y) * zoom / transform.zoom,
                zoom,
            };
        });
    }

    /// Zooms in by so many steps, about the middle.
    pub fn zoom(self, steps: i32) {
        let (width, height) = self.size();
        self.zoom_at(ZOOM_STEP.powi(steps), (width / 2.0, height / 2.0));
    }

    pub fn on_wheel(self, event: WheelEvent) {
        event.prevent_default();
        // Browsers report a pinch as the wheel with Ctrl.
        match self
            .frame
            .get_untracked()
            .filter(|_| event.ctrl_key() || event.meta_key())
            .map(|frame| frame.get_bounding_client_rect())
        {
            Some(frame) => {
                let pointer =
                    (f64::from(event.client_x()) - frame.left(), f64::from(event.client_y()) - frame.top());
                self.zoom_at(ZOOM_STEP.powf((-event.delta_y() / 30.0).clamp(-1.0, 1.0)), pointer);
            }
            None => self.pan(-event.delta_x(), -event.delta_y()),
        }
    }

    pub fn on_pointer(self, event: PointerEvent) {
        let here =
            (event.buttons() & 1 != 0).then(|| (f64::from(event.client_x()), f64::from(event.client_y())));
        let before =
            std::mem::replace(&mut *self.grip.write_value(), here).filter(|_| event.type_() == "pointermove");
        if let Some((before, here)) = before.zip(here) {
            self.pan(here.0 - before.0, here.1 - before.1);
        }
    }

    /// Acts on a key, and tells whether it meant anything.
    pub fn press(self, key: &str) -> bool {
        let page = PAGE_SHARE * self.size().1;
        match key {
            "PageUp" => self.pan(0.0, page),
            "PageDown" => self.pan(0.0, -page),
            "ArrowLeft" => self.pan(KEY_STEP, 0.0),
            "ArrowRight" => self.pan(-KEY_STEP, 0.0),
            "+" | "=" => self.zoom(1),
            "-" => self.zoom(-1),
            _ => return false,
        }
        true
    }
}
