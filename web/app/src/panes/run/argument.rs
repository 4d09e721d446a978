//! One row of the launch form: a value, a buffer, a pointer or the layout of a tensor map.

use leptos::prelude::*;
use ptxplore_core::sim::{ElementType, Swizzle};

use super::{launch::ErrorLabel, launcher::Launcher};
use crate::model::run::{
    arguments::{Fields, SHAPE, kinds},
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
    view! {
        <div class="argument">
            <code title=label.clone()>{label.clone()}{buffer}</code>
            <span class="fields">
                {move || if is_layout.get() { row.layout().into_any() } else { row.contents(kinds).into_any() }}
                {if let Place::ExtraBuffer(extra) = place { Some(row.remover(extra)) } else { None }}
            </span>
            {error.view()}
        </div>
    }
}

impl Row {
    fn contents(self, kinds: &'static [&'static str]) -> impl IntoView {
        let fields = self.fields;
        let is_pointer = Memo::new(move |_| fields.read().is_pointer());
        let has_values = Memo::new(move |_| fields.read().has_values());
        let target =
            move || self.text("target", "x+16", |_| "target", |it| &it.target, |it, text| it.target = text);
        let values = move || {
            self.text("values", "1, 2.5, &x+8", |_| "values", |it| &it.values, |it, text| it.values = text)
        };
        let elements = move || {
            let types = ElementType::ALL.iter().map(|element_type| element_type.name()).collect();
            let part = |it: &Fields| if it.is_buffer() { "length" } else { "value" };
            view! {
                {self.menu("type", types, |it| &it.type_name, |it, text| it.type_name = text)}
                <span class="times">{move || if fields.read().is_buffer() { "×" } else { "=" }}</span>
                {self.text("number", "", part, |it| &it.number, |it, text| it.number = text)}
                {move || has_values.get().then(values)}
            }
        };
        view! {
            {self.menu("contents", kinds.into(), |it| &it.kind, Fields::set_kind)}
            {move || if is_pointer.get() { target().into_any() } else { elements().into_any() }}
        }
    }

    fn layout(self) -> impl IntoView {
        let lists = [
            self.text("list", "", |_| SHAPE[0], |it| &it.shape[0], |it, text| it.shape[0] = text),
            self.text("list", "", |_| SHAPE[1], |it| &it.shape[1], |it, text| it.shape[1] = text),
            self.text("list", "", |_| SHAPE[2], |it| &it.shape[2], |it, text| it.shape[2] = text),
        ];
        let labelled = |(name, list)| view! { <label><span>{name}</span>{list}</label> };
        let swizzles = Swizzle::ALL.iter().map(|swizzle| swizzle.name()).collect();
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

    fn change(self, set: Setter, text: String) {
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

    fn menu(self, part: &'static str, choices: Vec<&'static str>, get: Getter, set: Setter) -> impl IntoView {
        let option = move |choice: &'static str| {
            view! { <option prop:selected=move || get(&self.fields.read()) == choice>{choice}</option> }
        };
        view! {
            <select aria-label=self.name_of(part) on:change=move |event| self.change(set, event_target_value(&event))>
                {choices.into_iter().map(option).collect_view()}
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
