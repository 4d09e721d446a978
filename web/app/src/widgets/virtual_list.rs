//! A list of any length that keeps only the rows in view in the DOM.

use std::ops::Range;

use gloo::timers::callback::Timeout;
use leptos::{html, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::Element;

use super::resize::on_resize;
use crate::model::markup::Markup;

/// The height of a line of a row, in pixels. The style sheets know it as `--row`.
const LINE: f64 = 22.0;

/// Browsers cap an element's height, Firefox lowest. A longer list scrolls faster than its bar.
const TALLEST: f64 = 8_000_000.0;

/// Rows drawn beyond each edge, so that a quick scroll shows no gap.
const SPARE_ROWS: usize = 4;

/// Pixels kept beside what is scrolled to sideways.
const SIDE_MARGIN: f64 = 24.0;

/// Milliseconds without a jump, after which the real rows replace a preview.
const SETTLE_MS: u32 = 200;

/// What is in view while a list scrolls by more than its height in a frame, as when its bar is dragged.
#[derive(Clone, PartialEq)]
pub struct Visible {
    pub rows: Range<usize>,
    /// How many cells of the heading start before the right edge.
    pub columns: usize,
}

/// The scroll state of a [`VirtualList`], through which its owner can move it.
#[derive(Clone, Copy)]
pub struct Viewport {
    scroller: NodeRef<html::Div>,
    rows: Signal<usize>,
    /// The rows' worth of height that a sticky heading takes.
    heading_rows: f64,
    /// The height of a row.
    row: f64,
    top: RwSignal<f64>,
    height: RwSignal<f64>,
    /// A row to show once the list is visible and as tall as its rows.
    wanted: RwSignal<Option<usize>>,
}

impl Viewport {
    pub fn new(rows: impl Fn() -> usize + Send + Sync + 'static) -> Self {
        Self {
            scroller: NodeRef::new(),
            rows: Memo::new(move |_| rows()).into(),
            heading_rows: 0.0,
            row: LINE,
            top: RwSignal::new(0.0),
            height: RwSignal::new(0.0),
            wanted: RwSignal::new(None),
        }
    }

    pub fn with_lines(self, lines: u8) -> Self {
        Self { row: f64::from(lines) * LINE, ..self }
    }

    pub fn with_heading(self) -> Self {
        Self { heading_rows: 1.0, ..self }
    }

    /// Scrolls `row` into view, if it is not.
    pub fn reveal(self, row: usize) {
        self.wanted.set(Some(row));
    }

    /// Puts `row` at the top.
    pub fn put_at_top(self, row: usize) {
        self.scroller
            .get_untracked()
            .inspect(|scroller| scroller.set_scroll_top((row as f64 * self.row) as i32));
        // A very long list is scaled.
        self.reveal(row);
    }

    /// Once the rows have been drawn, scrolls sideways to the first that a selector finds, unless any is in view.
    pub fn reveal_sideways(self, selector: &'static str) {
        let scroll = move || {
            let scroller = self.scroller.try_get_untracked()??;
            let found = scroller.query_selector_all(selector).ok()?;
            let elements =
                (0..found.length()).filter_map(|index| found.item(index)?.dyn_into::<Element>().ok());
            // A cell that is too narrow for its text scrolls as well.
            let frames = |element: &Element| {
                element.closest("[role=gridcell]").ok().flatten().into_iter().chain([scroller.clone().into()])
            };
            let elements: Vec<_> = elements.collect();
            if !elements.iter().any(|element| frames(element).all(|frame| excess(element, &frame, 0.0) == 0))
            {
                let first = elements.first()?;
                frames(first).for_each(|frame| {
                    frame.set_scroll_left(frame.scroll_left() + excess(first, &frame, SIDE_MARGIN))
                });
            }
            Some(())
        };
        request_animation_frame(move || _ = scroll());
    }

    pub fn return_to_left(self) {
        self.scroller.get_untracked().inspect(|scroller| scroller.set_scroll_left(0));
    }

    /// The row that a navigation key leads to from `row`.
    pub fn row_after_key(self, key: &str, row: Option<usize>) -> Option<usize> {
        let last = self.rows.get_untracked().checked_sub(1)?;
        let page = ((self.height.get_untracked() / self.row) as usize).saturating_sub(1).max(1);
        let step = |by: isize| row.map_or(0, |row| row.saturating_add_signed(by).min(last));
        match key {
            "ArrowDown" => Some(step(1)),
            "ArrowUp" => Some(step(-1)),
            "PageDown" => Some(step(page as isize)),
            "PageUp" => Some(step(-(page as isize))),
            "Home" => Some(0),
            "End" => Some(last),
            _ => None,
        }
    }

    fn full_height(self) -> f64 {
        self.rows.get() as f64 * self.row
    }

    /// How many pixels of rows pass for each pixel scrolled.
    fn scale(self) -> f64 {
        ((self.full_height() - self.height.get()) / (TALLEST - self.height.get())).max(1.0)
    }

    /// How far down the rows the top of the view is.
    fn offset(self) -> f64 {
        (self.top.get() * self.scale()).min(self.full_height() - self.height.get()).max(0.0)
    }

    /// The rows in view, and so many more at each end.
    fn rows_around(self, spare: usize) -> Range<usize> {
        let (first, last) =
            ((self.offset() / self.row) as usize, ((self.offset() + self.height.get()) / self.row) as usize);
        first.saturating_sub(spare)..(last + 1 + spare).min(self.rows.get())
    }

    fn visible_columns(self) -> Option<usize> {
        let scroller = self.scroller.get()?;
        let (cells, edge) = (
            scroller.query_selector_all("[role=columnheader]").ok()?,
            scroller.get_bounding_client_rect().right(),
        );
        let cells = (0..cells.length()).filter_map(|index| cells.item(index)?.dyn_into::<Element>().ok());
        Some(cells.take_while(|cell| cell.get_bounding_client_rect().left() < edge).count())
    }

    fn measure(self) {
        // A hidden pane measures as nothing, and keeps its scroll position for later.
        if let Some(scroller) = self.scroller.try_get_untracked().flatten() {
            self.height.set((f64::from(scroller.client_height()) - self.heading_rows * LINE).max(0.0));
            self.top.set(scroller.scroll_top().into());
        }
    }

    fn scroll_to(self, row: usize) {
        let (start, offset, height) = (row as f64 * self.row, self.offset(), self.height.get());
        let target = match start - offset {
            above if above < -self.row || above > height + self.row => start - (height - self.row) / 3.0,
            above if above < 0.0 => start,
            above if above + self.row > height => start + self.row - height + self.scale() - 1.0,
            _ => return,
        };
        if let Some(scroller) = self.scroller.get() {
            scroller.set_scroll_top((target / self.scale()) as i32);
            self.measure();
        }
    }
}

/// How far to the right a frame must scroll to show an element with a margin.
fn excess(element: &Element, frame: &Element, margin: f64) -> i32 {
    let (place, left) = (element.get_bounding_client_rect(), frame.get_bounding_client_rect().left());
    (place.right() + margin - left - f64::from(frame.client_width()))
        .max(0.0)
        .min(place.left() - margin - left) as i32
}

/// `row` draws the row at an index. Attributes given to the list go to its scrolling element.
///
/// `preview` gives rows that look the same but answer to nothing. They take a fraction of the time to draw.
#[component]
pub fn VirtualList(
    viewport: Viewport,
    #[prop(into)] row: Callback<usize, AnyView>,
    #[prop(optional, into)] heading: ViewFn,
    #[prop(optional, into)] preview: Option<Callback<Visible, Markup>>,
) -> impl IntoView {
    on_resize(viewport.scroller, move || viewport.measure());
    let track = NodeRef::<html::Div>::new();
    // Set while the preview is shown.
    let (previewed_columns, settling) = (RwSignal::new(None), StoredValue::new_local(None));
    let on_scroll = move |_| {
        untrack(|| {
            let (before, height) = (viewport.offset(), viewport.height.get());
            viewport.measure();
            if preview.is_some() && height > 0.0 && (viewport.offset() - before).abs() > height {
                previewed_columns.set(viewport.visible_columns());
                settling
                    .set_value(Some(Timeout::new(SETTLE_MS, move || _ = previewed_columns.try_set(None))));
            }
        });
    };
    let is_previewed = move || previewed_columns.read().is_some();
    let drawn = Memo::new(move |_| viewport.rows_around(if is_previewed() { 0 } else { SPARE_ROWS }));
    let previewed = move || {
        let markup = previewed_columns
            .get()
            .and_then(|columns| Some(preview?.run(Visible { rows: drawn.get(), columns })));
        markup.unwrap_or_default().html().to_owned()
    };
    // One effect, so that the track has its new height before it is scrolled.
    Effect::new(move || {
        let Some(track) = track.get() else { return };
        let _ = web_sys::HtmlElement::style(&track)
            .set_property("height", &format!("{}px", viewport.full_height().min(TALLEST)));
        if let Some(row) = viewport.wanted.get().filter(|_| viewport.height.get() > 0.0) {
            *viewport.wanted.write_untracked() = None;
            untrack(|| viewport.scroll_to(row));
        }
    });
    let shift = move || {
        let top = viewport.top.get().min(viewport.offset());
        format!(
            "translateY({}px)",
            (top + drawn.read().start as f64 * viewport.row - viewport.offset()).round()
        )
    };
    view! {
        <div class="list" node_ref=viewport.scroller on:scroll=on_scroll>
            {heading.run()}
            <div class="track" role="none" node_ref=track>
                <div role="none" style:transform=shift>
                    <For each=move || if is_previewed() { 0..0 } else { drawn.get() } key=|index| *index children=move |index| row.run(index) />
                </div>
                <div class="preview" aria-hidden="true" style:transform=shift inner_html=previewed></div>
            </div>
        </div>
    }
}
