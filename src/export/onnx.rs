//! A network as an ONNX graph, from the basic planes and the mask to one Q-value an action.

use prost::Message;

use super::onnx_messages::{Attribute, BOOL, Constant, Entry, FLOAT, Graph, INT64, Model, Node, OperatorSet, Port};
use super::{listed_slots, little_endian, metadata, reads_landing_cells};
use crate::nn::architecture::{Operation, Step};
use crate::nn::{BATCH_NORM_EPSILON, ExportedTensor, Head, Layers, Network};
use crate::{Encoding, Result};

const IR_VERSION: i64 = 8;
const OPERATOR_SET: i64 = 17;

pub(super) const OBSERVATION: &str = "observation";
const MASK: &str = "action_mask";
const Q_VALUES: &str = "q_values";

/// Each method adds to the graph, and gives the name of the new value.
pub(super) struct Builder(Graph);

impl Builder {
    pub(super) fn node<const N: usize>(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: [Attribute; N],
    ) -> String {
        let output = format!("{operator}_{}", self.0.nodes.len());
        let inputs = inputs.iter().map(|&input| input.to_owned()).collect();
        self.0.nodes.push(Node {
            inputs,
            output: output.clone(),
            operator: operator.into(),
            attributes: attributes.into(),
        });
        output
    }

    pub(super) fn constant(&mut self, shape: Vec<i64>, element: i32, bytes: &[u8]) -> String {
        let is_the_same = |known: &&Constant| known.shape == shape && known.element == element && known.bytes == bytes;
        if let Some(known) = self.0.constants.iter().find(is_the_same) {
            return known.name.clone();
        }
        let name = format!("constant_{}", self.0.constants.len());
        self.0.constants.push(Constant { shape, element, name: name.clone(), bytes: bytes.to_vec() });
        name
    }

    pub(super) fn integers(&mut self, values: &[i64]) -> String {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.constant(vec![values.len() as i64], INT64, &bytes)
    }

    pub(super) fn float(&mut self, value: f32) -> String {
        self.constant(vec![1], FLOAT, &value.to_le_bytes())
    }

    fn channels(&mut self, value: &str, start: i64, end: i64) -> String {
        self.slice(value, 1, start, end)
    }

    pub(super) fn slice(&mut self, value: &str, axis: i64, start: i64, end: i64) -> String {
        let [start, end, axis] = [start, end, axis].map(|number| self.integers(&[number]));
        self.node("Slice", &[value, &start, &end, &axis], [])
    }

    pub(super) fn sum(&mut self, value: &str, axis: i64) -> String {
        let axis = self.integers(&[axis]);
        self.node("ReduceSum", &[value, &axis], [])
    }

    pub(super) fn mask_as_floats(&mut self) -> String {
        self.node("Cast", &[MASK], [Attribute::of_integer("to", FLOAT.into())])
    }

    pub(super) fn weights(&mut self, tensor: &ExportedTensor) -> String {
        let shape = tensor.shape.iter().map(|&size| size as i64).collect();
        let name = tensor.name.clone();
        self.0.constants.push(Constant { shape, element: FLOAT, name: name.clone(), bytes: little_endian(tensor) });
        name
    }

    fn relu_if(&mut self, relu: bool, value: String) -> String {
        if relu { self.node("Relu", &[&value], []) } else { value }
    }

    fn layers(&mut self, layers: &Layers, observation: &str) -> String {
        let mut value = observation.to_owned();
        let mut skip = String::new();
        for (step, layer) in layers.steps() {
            if step.opens_skip {
                skip.clone_from(&value);
            }
            let weights: Vec<String> = layer.exported_tensors(step).iter().map(|tensor| self.weights(tensor)).collect();
            value = self.step(step, &value, &weights, &skip);
        }
        value
    }

    fn step(&mut self, step: &Step, input: &str, weights: &[String], skip: &str) -> String {
        let mut inputs = vec![input];
        inputs.extend(weights.iter().map(String::as_str));
        match step.operation {
            Operation::Convolution { adds_skip, relu, .. } => {
                let mut sum = self.node("Conv", &inputs, [Attribute::of_integers("pads", &[1; 4])]);
                if adds_skip {
                    sum = self.node("Add", &[&sum, skip], []);
                }
                self.relu_if(relu, sum)
            }
            Operation::Pointwise { relu, .. } => {
                let sum = self.node("Conv", &inputs, [Attribute::of_integers("pads", &[0; 4])]);
                self.relu_if(relu, sum)
            }
            Operation::Dense { relu, .. } => {
                let flattened = self.node("Flatten", &[input], []);
                inputs[0] = &flattened;
                let sum = self.node("Gemm", &inputs, [Attribute::of_integer("transB", 1)]);
                self.relu_if(relu, sum)
            }
            Operation::Lines { .. } => unreachable!("`on_lines` writes that whole network"),
            Operation::BatchNormRelu => {
                let epsilon = Attribute::of_float("epsilon", BATCH_NORM_EPSILON as f32);
                let normalised = self.node("BatchNormalization", &inputs, [epsilon]);
                self.node("Relu", &[&normalised], [])
            }
        }
    }

    /// From the last layer's outputs for each cell to those for each action.
    fn by_action(&mut self, mut by_cell: String, network: &Network) -> String {
        if reads_landing_cells(network) {
            let stones = self.channels(OBSERVATION, 0, 2);
            let stones = self.sum(&stones, 1);
            let heights = self.sum(&stones, 2);
            let top = self.float(network.encoder.game.spec().rows as f32 - 1.0);
            let rows = self.node("Min", &[&heights, &top], []);
            let rows = self.node("Cast", &[&rows], [Attribute::of_integer("to", INT64.into())]);
            by_cell = self.node("GatherElements", &[&by_cell, &rows], [Attribute::of_integer("axis", 2)]);
        }
        let channels_last = self.node("Transpose", &[&by_cell], [Attribute::of_integers("perm", &[0, 2, 3, 1])]);
        let outputs = self.node("Flatten", &[&channels_last], []);
        let Some(slots) = listed_slots(network) else { return outputs };
        let name = "action_outputs";
        let bytes = slots.iter().flat_map(|&slot| (slot as i64).to_le_bytes()).collect();
        self.0.constants.push(Constant { shape: vec![slots.len() as i64], element: INT64, name: name.into(), bytes });
        self.node("Gather", &[&outputs, name], [Attribute::of_integer("axis", 1)])
    }

    /// The Q-values before any tanh.
    fn unbounded(&mut self, layers: &Layers, network: &Network, observation: &str) -> String {
        if let Some(on_lines) = layers.on_lines() {
            let (advantages, value) = self.on_lines(on_lines, &layers.exported_tensors(), observation);
            return self.duel(&advantages, &value);
        }
        let raw = &self.layers(layers, observation);
        let mut advantages = if network.config.dueling { self.channels(raw, 0, -1) } else { raw.to_owned() };
        if network.config.head == Head::Convolutional {
            advantages = self.by_action(advantages, network);
        }
        if !network.config.dueling {
            return advantages;
        }
        let value = self.channels(raw, -1, i64::MAX);
        let value = self.node("Flatten", &[&value], []);
        let value = self.node("ReduceMean", &[&value], [Attribute::of_integers("axes", &[1])]);
        self.duel(&advantages, &value)
    }

    fn duel(&mut self, advantages: &str, value: &str) -> String {
        let legal = self.mask_as_floats();
        let masked = self.node("Mul", &[advantages, &legal], []);
        let total = self.sum(&masked, 1);
        let count = self.sum(&legal, 1);
        let one = self.float(1.0);
        let count = self.node("Max", &[&count, &one], []);
        let mean = self.node("Div", &[&total, &count], []);
        let shift = self.node("Sub", &[value, &mean], []);
        self.node("Add", &[advantages, &shift], [])
    }
}

pub fn as_onnx(network: &Network) -> Result<Vec<u8>> {
    let game = &network.encoder.game;
    let mut builder = Builder(Graph::default());
    let layers = network.built_in_layers()?;
    let mut encoding = Encoding::Basic;
    let observation = builder.observation_in(game, network.config.planes)?.unwrap_or_else(|| {
        encoding = network.config.planes;
        tracing::warn!(
            "the ONNX file takes all the planes of the encoding {}, since they do not follow from the basic planes of \
             {game} and its mask. A network that is trained with network.planes = \"legal\" needs no others",
            serde_json::json!(encoding)
        );
        builder = Builder(Graph::default());
        OBSERVATION.to_owned()
    });
    let values = builder.unbounded(&layers, network, &observation);
    let mut graph = builder.0;
    graph.nodes.push(Node {
        inputs: vec![values],
        output: Q_VALUES.into(),
        operator: if network.config.bounded { "Tanh" } else { "Identity" }.into(),
        attributes: Vec::new(),
    });
    graph.name = game.to_string();
    let shape = game.observation_shape(encoding);
    // Every encoding begins with the basic planes, so a graph that reads only those takes any.
    let observations = match encoding {
        Encoding::Basic if network.config.planes != encoding => {
            Port::new(OBSERVATION, FLOAT, &["batch", "planes"], &shape[1..])
        }
        _ => Port::new(OBSERVATION, FLOAT, &["batch"], &shape),
    };
    graph.inputs = vec![observations, Port::new(MASK, BOOL, &["batch"], &[game.action_count()])];
    graph.outputs = vec![Port::new(Q_VALUES, FLOAT, &["batch"], &[game.action_count()])];
    let model = Model {
        ir_version: IR_VERSION,
        producer_name: env!("CARGO_PKG_NAME").into(),
        graph: Some(graph),
        operator_sets: vec![OperatorSet { version: OPERATOR_SET }],
        metadata: metadata(network, encoding).into_iter().map(|(key, value)| Entry { key, value }).collect(),
    };
    Ok(model.encode_to_vec())
}
