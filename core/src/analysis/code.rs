//! Questions whose answer is CUDA C++.

use alloc::{sync::Arc, vec::Vec};

use super::{Analysis, kept};
use crate::{
    Task,
    flow::Flow,
    lift::{Code, Unit},
    syntax::{Module, Node, ast::Function},
    values::Values,
};

impl Analysis {
    /// A function with a body, or a snippet's bare statements, as CUDA C++. Any other item gives `None`.
    pub fn code<'a>(&'a self, item: Node<'a>) -> Task<'a, Option<Arc<Code>>> {
        Task::new(async move |pace| {
            let item = item.item();
            let work = async {
                let flow = self.flow_paced(item, &pace.stage(0.0..0.1)).await.as_ref()?;
                let values = self.values_paced(item, &pace.stage(0.1..0.4)).await;
                let mut unit = Unit::new(item.module(), &pace.stage(0.4..0.4)).await;
                unit.add(item, flow, values.as_deref(), &pace.stage(0.4..1.0)).await;
                Some(Arc::new(unit.finish(false, &pace).await))
            };
            kept(&self.answers(item).code, work).await.clone()
        })
    }

    /// A module as a file of CUDA C++, with the functions that `is_wanted` accepts. Nothing of it is kept.
    ///
    /// If all are wanted, it has all the module's variables. Otherwise it has those that its functions name.
    pub fn module_code<'a>(
        &'a self,
        module: Module<'a>,
        is_wanted: impl Fn(Function<'a>) -> bool + 'a,
    ) -> Task<'a, Code> {
        Task::new(async move |pace| {
            let mut unit = Unit::new(module, &pace.stage(0.0..0.0)).await;
            let items: Vec<_> =
                module.nodes().filter(|&item| Function::cast(item).is_none_or(&is_wanted)).collect();
            let mut resolver = crate::isa::Resolver::default();
            for (index, &item) in items.iter().enumerate() {
                let quiet = pace.stage(0.0..0.0);
                if let Some(flow) = Flow::of_paced(item, &mut resolver, &quiet).await.map(Arc::new) {
                    let values = Values::of_paced(item, flow.clone(), &mut resolver, &quiet).await;
                    unit.add(item, &flow, values.as_ref(), &quiet).await;
                }
                pace.report(index, items.len());
                pace.spend(1).await;
            }
            if module.functions().all(is_wanted) {
                unit.add_variables(&pace).await;
            }
            unit.finish(true, &pace).await
        })
    }
}
