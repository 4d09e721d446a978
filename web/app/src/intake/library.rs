//! A binary that the user has given: its modules, and the figures of its machine code.

use std::{pin::Pin, rc::Rc, sync::Arc};

use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{
    intake::binary::{Binary, Image, ImageKind},
    limits::MAX_BINARY_BYTES,
    summary::Assembled,
};
use ptxplore_web::{
    file_kind::advice,
    found::Findings,
    workspace::{Log, Original},
};

use super::{Dialog, modules::ModuleList};
use crate::session::{Found, Request, Session, Target, read_file};

/// It ends with `None` once its request is no longer wanted.
type Answer<T> = Pin<Box<dyn Future<Output = Option<Result<T, String>>>>>;

/// It is a trait so that whoever only holds one links none of its code.
pub trait Library {
    fn name(&self) -> &str;
    /// How many modules it has, or why it has none.
    fn modules(&self) -> Result<usize, String>;
    /// One module, or all.
    fn unpack(&self, chosen: Option<usize>, request: Request) -> Answer<Found>;
    /// Those of all its machine code.
    fn figures(&self, request: Request) -> Answer<Vec<Assembled>>;
    /// The list to choose a module from.
    fn dialog(&self, target: Target) -> Dialog;
}

#[derive(Clone)]
pub(super) struct OpenBinary {
    pub name: Arc<str>,
    binary: Arc<Binary>,
    pub modules: Arc<[Image]>,
    /// The names of the kernels of the first modules, as far as they have been read.
    pub kernels: ArcRwSignal<Vec<Result<Vec<String>, String>>>,
}

pub(super) async fn open(
    file: gloo::file::File,
    request: Request,
) -> Option<Result<Rc<dyn Library>, String>> {
    if file.size() > MAX_BINARY_BYTES as u64 {
        return Some(Err(format!("it is larger than the limit of {} MiB", MAX_BINARY_BYTES >> 20)));
    }
    let binary = match gloo::file::futures::read_as_bytes(&file).await {
        Ok(bytes) => request.run(Binary::open(bytes)).await?.map_err(|error| error.to_string()),
        Err(error) => Err(error.to_string()),
    };
    Some(binary.map(|binary| {
        let modules = binary.images(ImageKind::Ptx).cloned().collect();
        Rc::new(OpenBinary {
            name: file.name().into(),
            binary: Arc::new(binary),
            modules,
            kernels: ArcRwSignal::default(),
        }) as _
    }))
}

impl Library for OpenBinary {
    fn name(&self) -> &str {
        &self.name
    }

    fn modules(&self) -> Result<usize, String> {
        self.binary.why_no_ptx().map_or(Ok(self.modules.len()), |why| Err(advice(why)))
    }

    fn unpack(&self, chosen: Option<usize>, request: Request) -> Answer<Found> {
        let library = self.clone();
        Box::pin(async move { library.found(chosen, request).await.transpose() })
    }

    fn figures(&self, request: Request) -> Answer<Vec<Assembled>> {
        let binary = self.binary.clone();
        Box::pin(async move {
            let figures =
                request.run(Assembled::of_cubins(binary.images(ImageKind::Cubin).collect())).await?;
            Some(figures.map_err(|error| error.to_string()))
        })
    }

    fn dialog(&self, target: Target) -> Dialog {
        let library = self.clone();
        Rc::new(move || view! { <ModuleList library=library.clone() target /> }.into_any())
    }
}

impl OpenBinary {
    async fn found(&self, chosen: Option<usize>, request: Request) -> Result<Option<Found>, String> {
        let images = chosen.map_or_else(|| self.modules.iter().collect(), |index| vec![&self.modules[index]]);
        let Some(bytes) = request.run(Image::unpack_all(&images)).await else { return Ok(None) };
        let bytes = bytes.map_err(|error| error.to_string())?;
        let text = read_file(&gloo::file::File::new("", &*bytes)).await?;
        drop(bytes);
        let Some(mut document) = request.parse(text).await else { return Ok(None) };
        let mut findings = Findings::default();
        if let Some((text, inner)) = Findings::unwrap(&self.name, &document) {
            let Some(unwrapped) = request.parse(text).await else { return Ok(None) };
            (document, findings) = (unwrapped, inner);
        }
        document.why_not_ptx().map_or(Ok(()), |why| Err(advice(why)))?;
        let cubins = self.binary.cubins_beside(&images).collect();
        let Some(figures) = request.run(Assembled::of_cubins(cubins)).await else { return Ok(None) };
        findings.reports.log =
            Log::of_figures(&figures.map_err(|error| error.to_string())?).or(findings.reports.log);
        findings.original.get_or_insert_with(|| Original {
            name: self.name.to_string(),
            note: self.binary.note(chosen).message,
            text: "".into(),
        });
        let name = match chosen.filter(|_| self.modules.len() > 1) {
            Some(index) => {
                let stem = self.name.split('.').next().unwrap_or_default();
                format!("{stem}.{}.{}.ptx", index + 1, images[0].target.as_deref().unwrap_or("any"))
            }
            None => self.name.to_string(),
        };
        Ok(Some(Found { name, document, findings }))
    }

    /// Opens one module or all, and turns to a kernel.
    pub fn choose(self, session: Session, chosen: Option<usize>, kernel: Option<String>, target: Target) {
        let request = session.new_request();
        spawn_local(async move {
            match self.found(chosen, request).await {
                Ok(Some(found)) => {
                    if session.take(found, target, request).await == Some(true) {
                        kernel.inspect(|name| _ = session.explorer.visit_named(name));
                        session.explorer.select_first_instruction();
                    }
                }
                Ok(None) => {}
                Err(reason) => {
                    session.explorer.notice.set(Some(format!("Could not open {}: {reason}.", self.name)))
                }
            }
            request.end();
        });
    }
}
