//! Networks that users bring. Like games, they are known to the whole process, since checkpoints name them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use burn::module::Module;
use burn::tensor::{Device, Tensor};

use super::module::{AnyModule, Erased};
use crate::{Error, Result};

type Builder = dyn Fn([usize; 3], usize, &Device) -> Box<dyn AnyModule> + Send + Sync;

static BUILDERS: Mutex<BTreeMap<String, Arc<Builder>>> = Mutex::new(BTreeMap::new());

/// A Burn module as the Q-network.
pub trait QNetwork: Module + Sync + 'static {
    /// From observations, laid out as position, plane, row, column, to one value for each position and action.
    fn q_values(&self, observations: Tensor<4>) -> Tensor<2>;
}

/// Makes `network.own = "NAME"` in a config stand for `build([planes, rows, columns], actions, device)`.
/// A program that loads such a run must register the network too.
pub fn register_network<M: QNetwork>(
    name: &str,
    build: impl Fn([usize; 3], usize, &Device) -> M + Send + Sync + 'static,
) {
    let erased = move |shape, actions, device: &Device| -> Box<dyn AnyModule> {
        let forward = |module: &M, planes: Tensor<4>| module.q_values(planes.permute([0, 3, 1, 2]));
        Box::new(Erased { module: build(shape, actions, device), forward })
    };
    BUILDERS.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned(), Arc::new(erased));
}

fn builder(builders: &BTreeMap<String, Arc<Builder>>, name: &str) -> Result<Arc<Builder>> {
    let refusal = || Error::input(format!("this program has registered no network `{name}`"));
    builders.get(name).cloned().ok_or_else(refusal)
}

pub fn check_name(name: &str) -> Result<()> {
    builder(&BUILDERS.lock().unwrap_or_else(PoisonError::into_inner), name).map(drop)
}

pub fn build(name: &str, shape: [usize; 3], actions: usize, seed: u64, device: &Device) -> Result<Box<dyn AnyModule>> {
    let [planes, rows, columns] = shape;
    let built = Error::catch(|| {
        // Burn draws weights when they are first used, from one generator. The lock keeps other runs off it till then.
        let builders = BUILDERS.lock().unwrap_or_else(PoisonError::into_inner);
        device.seed(seed);
        let module = builder(&builders, name)?(shape, actions, device);
        module.tensors();
        drop(builders);
        match module.forward(Tensor::zeros([2, rows, columns, planes], device)).dims() {
            dims if dims == [2, actions] => Ok(module),
            dims => Err(Error::input(format!("two positions must give the shape [2, {actions}], not {dims:?}"))),
        }
    });
    built.map_err(|error| error.at(format!("the network `{name}`")))
}
