//! A built-in network whose weights are on the GPU.

use std::{any::Any, sync::Arc};

use burn::tensor::{Gradients, Tensor};

use super::{Buffer, Pass, Plan};
use crate::Result;
use crate::nn::module::{AnyModule, Change, filled};
use crate::nn::{FlatGradients, Inputs, Network, floats};

/// Its parameters never change: an update makes new ones, so a snapshot costs nothing.
#[derive(Clone, Debug)]
pub struct GpuNetwork {
    pub plan: Arc<Plan>,
    pub parameters: Buffer,
    /// The same layers on the host, for their shapes and names. Their weights are out of date.
    template: Arc<dyn AnyModule>,
}

impl GpuNetwork {
    pub fn new(plan: Arc<Plan>, on_host: Box<dyn AnyModule>) -> Self {
        let parameters: Vec<f32> = on_host.tensors().into_iter().flat_map(floats).collect();
        assert_eq!(parameters.len(), plan.parameters, "the plan and the layers are of one architecture");
        Self { plan, parameters: Buffer::floats(parameters), template: on_host.into() }
    }

    /// `None` unless `network` runs in our GPU kernels.
    pub fn of(network: &Network) -> Option<&Self> {
        (&*network.layers as &dyn Any).downcast_ref()
    }

    pub fn with_parameters(&self, parameters: Buffer) -> Self {
        Self { parameters, ..self.clone() }
    }

    /// The Q-values before any tanh. It waits for all that the device has queued.
    pub fn q_values(&self, inputs: Inputs) -> Vec<f32> {
        let planes = Buffer::floats(inputs.planes);
        let legal = Buffer::floats(inputs.legal);
        Pass { network: self, count: inputs.count, planes: &planes, legal: (&legal, 0) }.values().read()
    }
}

/// Only snapshots stay on the GPU. The other methods copy the weights to the host.
impl AnyModule for GpuNetwork {
    fn snapshot(&self) -> Box<dyn AnyModule> {
        Box::new(self.clone())
    }

    fn in_burn(&self) -> Box<dyn AnyModule> {
        filled(self.template.snapshot(), self.parameters.read().into_iter())
    }

    fn forward(&self, planes: Tensor<4>) -> Tensor<2> {
        self.in_burn().forward(planes)
    }

    fn tracked(&self) -> Box<dyn AnyModule> {
        self.in_burn().tracked()
    }

    fn tensors(&self) -> Vec<Tensor<1>> {
        self.in_burn().tensors()
    }

    fn gradients(&self, gradients: Gradients) -> FlatGradients {
        self.template.gradients(gradients)
    }

    fn changed(self: Box<Self>, change: Change) -> Box<dyn AnyModule> {
        Box::new(Self::new(self.plan.clone(), self.in_burn().changed(change)))
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        self.in_burn().to_bytes()
    }

    fn loaded(self: Box<Self>, bytes: &[u8]) -> Result<Box<dyn AnyModule>> {
        let on_host = self.template.snapshot().loaded(bytes)?;
        Ok(Box::new(Self::new(self.plan, on_host)))
    }
}
