use leptos::prelude::*;
#[component]
pub fn CodePane() -> impl IntoView {}
