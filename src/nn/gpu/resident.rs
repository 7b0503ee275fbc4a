//! A built-in network whose weights are on the GPU.

use std::{any::Any, sync::Arc};

use burn::tensor::{Gradients, Tensor};

use super::{Buffer, Pass, Plan};
use crate::Result;
use crate::nn::module::{AnyModule, Change, filled};
use crate::nn::{FlatGradients, Inputs, Network, floats};

/// Its parameters never change: an update makes new ones, so a snapshot costs nothing.
#[derive(Clone, Debug)]
pub struct Resident {
    pub plan: Arc<Plan>,
    pub parameters: Buffer,
    /// The same layers on the host, for their shapes.
    pattern: Arc<dyn AnyModule>,
}

impl Resident {
    pub fn new(plan: Arc<Plan>, on_host: Box<dyn AnyModule>) -> Self {
        let parameters: Vec<f32> = on_host.tensors().into_iter().flat_map(floats).collect();
        assert_eq!(parameters.len(), plan.parameters, "the plan mirrors the layers");
        Self { plan, parameters: Buffer::floats(parameters), pattern: on_host.into() }
    }

    pub fn of(network: &Network) -> Option<&Self> {
        (&*network.layers as &dyn Any).downcast_ref()
    }

    pub fn with_parameters(&self, parameters: Buffer) -> Self {
        Self { parameters, ..self.clone() }
    }
}

/// All but inference and snapshots go by way of the host.
impl AnyModule for Resident {
    fn q_values(&self, Inputs { count, planes, legal }: &Inputs) -> Option<Vec<f32>> {
        let upload = &Buffer::floats([&planes[..], legal].concat());
        Some(Pass { network: self, upload, count: *count, planes_at: 0, legal_at: planes.len() }.values().read())
    }

    fn snapshot(&self) -> Box<dyn AnyModule> {
        Box::new(self.clone())
    }

    fn in_burn(&self) -> Box<dyn AnyModule> {
        filled(self.pattern.snapshot(), self.parameters.read().into_iter())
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
        self.pattern.gradients(gradients)
    }

    fn changed(self: Box<Self>, change: Change) -> Box<dyn AnyModule> {
        Box::new(Self::new(self.plan.clone(), self.in_burn().changed(change)))
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        self.in_burn().to_bytes()
    }

    fn loaded(self: Box<Self>, bytes: &[u8]) -> Result<Box<dyn AnyModule>> {
        Ok(Box::new(Self::new(self.plan, self.pattern.snapshot().loaded(bytes)?)))
    }
}
