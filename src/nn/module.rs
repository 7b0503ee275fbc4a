//! Any Burn module as the layers of a network.

use std::{any::Any, fmt::Debug};

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::store::ModuleRecord;
use burn::tensor::{Bytes, Gradients, Tensor, TensorData};

use crate::{Error, Result};

/// One entry for each of [`AnyModule::tensors`]; running statistics have no gradient.
pub type FlatGradients = Vec<Option<Tensor<1>>>;

/// A function from the shape and the values of each of [`AnyModule::tensors`], in turn, to its new values.
pub type Change<'a> = &'a mut dyn FnMut(&[usize], Tensor<1>) -> Tensor<1>;

/// A network's layers, whatever their type: built in, in our GPU kernels, or a user's own Burn module.
pub trait AnyModule: Any + Debug + Send + Sync {
    /// From planes laid out as position, row, column, plane.
    fn forward(&self, planes: Tensor<4>) -> Tensor<2>;
    /// An independent copy for inference.
    fn snapshot(&self) -> Box<dyn AnyModule>;
    /// A snapshot as a Burn module. A network in our GPU kernels is copied to the host for it.
    fn in_burn(&self) -> Box<dyn AnyModule> {
        self.snapshot()
    }
    /// A copy that records gradients, with batch norm in training mode.
    fn tracked(&self) -> Box<dyn AnyModule>;
    /// Every parameter and running statistic, flattened, in a fixed order.
    fn tensors(&self) -> Vec<Tensor<1>>;
    /// Picks the gradients of [`Self::tensors`] out of a backward pass's.
    fn gradients(&self, gradients: Gradients) -> FlatGradients;
    fn changed(self: Box<Self>, change: Change) -> Box<dyn AnyModule>;
    fn to_bytes(&self) -> Result<Vec<u8>>;
    /// The same layers with the weights that [`Self::to_bytes`] stored.
    fn loaded(self: Box<Self>, bytes: &[u8]) -> Result<Box<dyn AnyModule>>;
}

/// `module` with its tensors overwritten by `values`, in the order of [`AnyModule::tensors`].
pub fn filled(module: Box<dyn AnyModule>, mut values: impl Iterator<Item = f32>) -> Box<dyn AnyModule> {
    module.changed(&mut |_, old| {
        let [length] = old.dims();
        let new: Vec<f32> = values.by_ref().take(length).collect();
        Tensor::from_data(TensorData::new(new, [length]), &old.device())
    })
}

/// A Burn module and its forward pass, as an [`AnyModule`].
#[derive(Debug)]
pub struct Erased<M> {
    pub module: M,
    pub forward: fn(&M, Tensor<4>) -> Tensor<2>,
}

impl<M: Module + Sync + 'static> AnyModule for Erased<M> {
    fn forward(&self, planes: Tensor<4>) -> Tensor<2> {
        (self.forward)(&self.module, planes)
    }

    fn snapshot(&self) -> Box<dyn AnyModule> {
        Box::new(Self { module: self.module.valid(), ..*self })
    }

    fn tracked(&self) -> Box<dyn AnyModule> {
        Box::new(Self { module: self.module.clone().train(), ..*self })
    }

    fn tensors(&self) -> Vec<Tensor<1>> {
        struct Collector(Vec<Tensor<1>>);
        impl ModuleVisitor for Collector {
            fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
                self.0.push(param.val().reshape([-1]));
            }
        }
        let mut collector = Collector(Vec::new());
        self.module.visit(&mut collector);
        collector.0
    }

    fn gradients(&self, gradients: Gradients) -> FlatGradients {
        struct Collector {
            all: Gradients,
            in_order: FlatGradients,
        }
        impl ModuleVisitor for Collector {
            fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
                let gradient = param.val().grad_remove(&mut self.all);
                self.in_order.push(gradient.map(|gradient| gradient.reshape([-1])));
            }
        }
        let mut collector = Collector { all: gradients, in_order: Vec::new() };
        self.module.visit(&mut collector);
        collector.in_order
    }

    fn changed(self: Box<Self>, change: Change) -> Box<dyn AnyModule> {
        struct Mapper<'a>(Change<'a>);
        impl ModuleMapper for Mapper<'_> {
            fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
                param.map(|tensor| {
                    let shape = tensor.dims();
                    self.0(&shape, tensor.reshape([-1])).reshape(shape)
                })
            }
        }
        Box::new(Self { module: self.module.map(&mut Mapper(change)), forward: self.forward })
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        let bytes = self.module.valid().into_record().into_bytes();
        Ok(bytes.map_err(|cause| Error::failure(format!("cannot store a network: {cause}")))?.to_vec())
    }

    fn loaded(self: Box<Self>, bytes: &[u8]) -> Result<Box<dyn AnyModule>> {
        let Self { module, forward } = *self;
        let module = ModuleRecord::from_bytes(Bytes::from_bytes_vec(bytes.to_vec()))
            .and_then(|record| module.try_load_record(record))
            .map_err(|cause| Error::input(format!("the weights do not fit their network: {cause}")))?;
        Ok(Box::new(Self { module, forward }))
    }
}
