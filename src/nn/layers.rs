//! Any architecture as one Burn module: a [`Layer`] for each of its steps.

use std::sync::Arc;

use burn::module::{Devices, Module, ModuleMapper, ModuleVisitor};
use burn::tensor::{Device, Tensor};

use super::architecture::{Architecture, Step};
use super::layer::{ExportedTensor, Layer, Precision};
use super::lines::LineNetwork;
use crate::Rng;

/// What Burn's visitors are told that a layer is.
const CONTAINER_TYPE: &str = "Struct:Layer";

#[derive(Clone, Debug)]
pub struct Layers {
    architecture: Arc<Architecture>,
    /// In the order of the steps.
    layers: Vec<Layer>,
}

impl Layers {
    pub fn new(architecture: Arc<Architecture>, rng: &mut Rng, device: &Device) -> Self {
        let layers = architecture.steps().iter().map(|step| Layer::new(step, &architecture, rng, device)).collect();
        Self { architecture, layers }
    }

    /// The last layer's values: a row for each cell or, with a dense head, for each position.
    pub fn forward(&self, planes: Tensor<4>) -> Tensor<2> {
        self.forward_in(Precision::Float32, planes)
    }

    pub fn forward_in_bfloat16(&self, planes: Tensor<4>) -> Tensor<2> {
        self.forward_in(Precision::Bfloat16, planes)
    }

    fn forward_in(&self, precision: Precision, planes: Tensor<4>) -> Tensor<2> {
        let mut activations = planes;
        let mut skip = None;
        for (step, layer) in self.steps() {
            if step.opens_skip {
                skip = Some(activations.clone());
            }
            activations = layer.forward(activations, &mut skip, precision);
        }
        activations.flatten(0, 2)
    }

    pub fn steps(&self) -> impl Iterator<Item = (&Step, &Layer)> {
        self.architecture.steps().iter().zip(&self.layers)
    }

    /// The network on lines, if this is one.
    pub fn on_lines(&self) -> Option<&LineNetwork> {
        if let [Layer::Lines(network)] = &self.layers[..] { Some(network) } else { None }
    }

    pub fn exported_tensors(&self) -> Vec<ExportedTensor> {
        self.steps().flat_map(|(step, layer)| layer.exported_tensors(step)).collect()
    }
}

/// Written out, because a derived one would number the layers. These have the architecture's names and order.
impl Module for Layers {
    fn visit<V: ModuleVisitor>(&self, visitor: &mut V) {
        for index in self.architecture.storage_order() {
            let name = &self.architecture.steps()[index].stored_name;
            visitor.enter_module(name, CONTAINER_TYPE);
            self.layers[index].visit_weights(visitor);
            visitor.exit_module(name, CONTAINER_TYPE);
        }
    }

    fn map<M: ModuleMapper>(self, mapper: &mut M) -> Self {
        // Each layer is moved out and back, since the optimiser can only change unshared weights in place.
        let mut layers: Vec<Option<Layer>> = self.layers.into_iter().map(Some).collect();
        for index in self.architecture.storage_order() {
            let name = &self.architecture.steps()[index].stored_name;
            mapper.enter_module(name, CONTAINER_TYPE);
            layers[index] = layers[index].take().map(|layer| layer.map_weights(mapper));
            mapper.exit_module(name, CONTAINER_TYPE);
        }
        Self { layers: layers.into_iter().flatten().collect(), ..self }
    }

    fn collect_devices(&self, devices: Devices) -> Devices {
        self.layers.collect_devices(devices)
    }

    fn fork(self, device: &Device) -> Self {
        Self { layers: self.layers.fork(device), ..self }
    }

    fn to_device(self, device: &Device) -> Self {
        Self { layers: self.layers.to_device(device), ..self }
    }

    fn train(self) -> Self {
        Self { layers: self.layers.train(), ..self }
    }

    fn valid(&self) -> Self {
        Self { layers: self.layers.valid(), architecture: self.architecture.clone() }
    }

    fn materialize(self) -> Self {
        Self { layers: self.layers.materialize(), ..self }
    }
}
