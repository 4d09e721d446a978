//! One row of the launch form: a value, a buffer, a pointer or the layout of a tensor map.

use leptos::prelude::*;
use ptxplore_core::sim::{ElementType, Swizzle};

use super::{launch::ErrorLabel, launcher::Launcher};
use crate::model::run::{
    arguments::{FILE, Fields, LISTED, NOTHING, SHAPE, kinds},
    form::FormPart,
    places::Place,
};

type Getter = fn(&Fields) -> &str;
type Setter = fn(&mut Fields, String);

#[derive(Clone, Copy)]
struct Row {
    launcher: Launcher,
    index: usize,
    label: StoredValue<String>,
    fields: Memo<Fields>,
    error: ErrorLabel,
}

pub fn argument_row(launcher: Launcher, index: usize, place: Place, label: String) -> impl IntoView {
    let fields = Memo::new(move |_| {
        let form = launcher.form.read();
        form.as_ref().and_then(|form| Some(form.rows.get(index)?.fields.clone())).unwrap_or_default()
    });
    let error = ErrorLabel::at(launcher, FormPart::Argument(index));
    let row = Row { launcher, index, label: StoredValue::new(label.clone()), fields, error };
    let buffer = move || {
        let name = Some(fields.get()).filter(Fields::is_buffer)?.buffer;
        (!name.is_empty() && name != *row.label.read_value()).then(|| format!(" → {name}"))
    };
    let (is_layout, kinds) = (Memo::new(move |_| fields.read().is_layout()), kinds(&place));
    // A student's launch has no use for them.
    let has_checks = Memo::new(move |before: Option<&bool>| {
        let fields = fields.read();
        fields.is_buffer()
            && (before == Some(&true) || row.has_files() || fields.expects() || !fields.dimensions.is_empty())
    });
    view! {
        <div class="argument">
            <code title=label.clone()>{label.clone()}{buffer}</code>
            <span class="fields">
                {move || if is_layout.get() { row.layout().into_any() } else { row.contents(kinds).into_any() }}
                {if let Place::ExtraBuffer(extra) = place { Some(row.remover(extra)) } else { None }}
            </span>
            {move || has_checks.get().then(|| row.checks())}
            {error.view()}
        </div>
    }
}

impl Row {
    fn contents(self, kinds: &'static [&'static str]) -> impl IntoView {
        let fields = self.fields;
        let is_pointer = Memo::new(move |_| fields.read().is_pointer());
        let has_values = Memo::new(move |_| fields.read().has_values());
        let is_file = Memo::new(move |_| fields.read().is_file());
        let kinds = move || {
            kinds
                .iter()
                .filter(|&&kind| kind != FILE || is_file.get() || self.has_files())
                .map(ToString::to_string)
                .collect()
        };
        let target =
            move || self.text("target", "x+16", |_| "target", |it| &it.target, |it, text| it.target = text);
        let values = move || {
            self.text("values", "1, 2.5, &x+8", |_| "values", |it| &it.values, |it, text| it.values = text)
        };
        let elements = move || {
            let types = || ElementType::ALL.iter().map(ToString::to_string).collect();
            let part = |it: &Fields| if it.is_buffer() { "length" } else { "value" };
            view! {
                {self.menu("type", types, |it| &it.type_name, |it, text| it.type_name = text)}
                {move || if is_file.get() { self.file().into_any() } else { view! {
                    <span class="times">{move || if fields.read().is_buffer() { "×" } else { "=" }}</span>
                    {self.text("number", "", part, |it| &it.number, |it, text| it.number = text)}
                }.into_any() }}
                {move || has_values.get().then(values)}
            }
        };
        view! {
            {self.menu("contents", kinds, |it| &it.kind, Fields::set_kind)}
            {move || if is_pointer.get() { target().into_any() } else { elements().into_any() }}
        }
    }

    fn has_files(self) -> bool {
        self.launcher.arrays.read().names().next().is_some()
    }

    /// The attached files after `first`, and the chosen one even if it is not attached.
    fn files(self, first: &[&str], get: Getter) -> Vec<String> {
        let arrays = self.launcher.arrays.read();
        let mut names: Vec<_> =
            first.iter().map(ToString::to_string).chain(arrays.names().cloned()).collect();
        let chosen = get(&self.fields.read()).to_owned();
        names
            .extend((!names.contains(&chosen) && (first.is_empty() || !chosen.is_empty())).then_some(chosen));
        names
    }

    fn file(self) -> impl IntoView {
        let choose = move |fields: &mut Fields, name: String| {
            // Code often moves floats as plain bits, so an integer type says little.
            let is_float = ElementType::from_name(&fields.type_name).is_some_and(ElementType::is_float);
            if let (false, Ok(array)) = (is_float, self.launcher.arrays.read().get(&name)) {
                fields.type_name = array.element_type.to_string();
            }
            fields.file = name;
        };
        self.menu("file", move || self.files(&[], |it| &it.file), |it| &it.file, choose)
    }

    /// A buffer's shape, and what it should hold in the end.
    fn checks(self) -> impl IntoView {
        let expects = Memo::new(move |_| self.fields.read().expects());
        let choices = move || {
            let is_listed = self.fields.read().expected == LISTED;
            self.files(if is_listed { &[NOTHING, LISTED] } else { &[NOTHING] }, |it| &it.expected)
        };
        let tolerance = move || {
            view! {
                <label><span>"rtol"</span>{self.text("bound", "usual", |_| "rtol", |it| &it.tolerance[0], |it, text| it.tolerance[0] = text)}</label>
                <label><span>"atol"</span>{self.text("bound", "usual", |_| "atol", |it| &it.tolerance[1], |it, text| it.tolerance[1] = text)}</label>
            }
        };
        view! {
            <span class="fields checks">
                <label><span>"shape"</span>{self.text("shape", "", |_| "shape", |it| &it.dimensions, |it, text| it.dimensions = text)}</label>
                <label><span>"expect"</span>{self.menu("expected", choices, |it| &it.expected, |it, text| it.expected = text)}</label>
                {move || expects.get().then(tolerance)}
            </span>
        }
    }

    fn layout(self) -> impl IntoView {
        let lists = [
            self.text("list", "", |_| SHAPE[0], |it| &it.shape[0], |it, text| it.shape[0] = text),
            self.text("list", "", |_| SHAPE[1], |it| &it.shape[1], |it, text| it.shape[1] = text),
            self.text("list", "", |_| SHAPE[2], |it| &it.shape[2], |it, text| it.shape[2] = text),
        ];
        let labelled = |(name, list)| view! { <label><span>{name}</span>{list}</label> };
        let swizzles = || Swizzle::ALL.iter().map(ToString::to_string).collect();
        view! {
            {SHAPE.into_iter().zip(lists).map(labelled).collect_view()}
            <label>
                <span>"swizzle"</span>
                {self.menu("swizzle", swizzles, |it| &it.swizzle, |it, text| it.swizzle = text)}
            </label>
        }
    }

    fn remover(self, extra: usize) -> impl IntoView {
        let launcher = self.launcher;
        let remove = move |_| {
            launcher.change(|form, kernel| {
                form.json = None;
                form.remove_buffer(extra, kernel);
            });
        };
        view! {
            <button
                class="action"
                aria-label=format!("Remove {}", self.label.read_value())
                title="A buffer can be removed once nothing points into it"
                disabled=move || !launcher.can_remove_buffer(extra)
                on:click=remove
            >
                "Remove"
            </button>
        }
    }

    fn change(self, set: impl Fn(&mut Fields, String), text: String) {
        self.launcher.change(|form, _| {
            form.json = None;
            if let Some(row) = form.rows.get_mut(self.index) {
                set(&mut row.fields, text);
            }
        });
    }

    fn name_of(self, part: &str) -> String {
        format!("{} {part}", self.label.read_value())
    }

    fn menu(
        self,
        part: &'static str,
        choices: impl Fn() -> Vec<String> + Send + Sync + 'static,
        get: Getter,
        set: impl Fn(&mut Fields, String) + Copy + 'static,
    ) -> impl IntoView {
        let choices = Memo::new(move |_| choices());
        let option = move |choice: String| {
            let (value, label) = (choice.clone(), choice.clone());
            view! { <option value=value prop:selected=move || get(&self.fields.read()) == choice>{label}</option> }
        };
        view! {
            <select class=part aria-label=self.name_of(part) on:change=move |event| self.change(set, event_target_value(&event))>
                {move || choices.get().into_iter().map(option).collect_view()}
            </select>
        }
    }

    fn text(
        self,
        class: &'static str,
        example: &'static str,
        part: fn(&Fields) -> &'static str,
        get: Getter,
        set: Setter,
    ) -> impl IntoView {
        let is_invalid = move || {
            let message = self.error.message.get()?;
            // An error of a tensor map may name one of its lists.
            let named = SHAPE.into_iter().find(|name| class == "list" && message.contains(name));
            named.is_none_or(|named| named == part(&self.fields.read())).then_some("true")
        };
        view! {
            <input
                type="text"
                class=class
                placeholder=Some(example).filter(|example| !example.is_empty())
                aria-label=move || self.name_of(part(&self.fields.read()))
                aria-invalid=is_invalid
                aria-describedby=self.error.id()
                prop:value=move || get(&self.fields.read()).to_owned()
                on:input=move |event| self.change(set, event_target_value(&event))
            />
        }
    }
}
