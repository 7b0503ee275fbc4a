//! The library's seam to PyTorch, over the objects of `boardgym._torch`.

use std::collections::BTreeMap;
use std::sync::Arc;

use boardgym::Result;
use boardgym::torch::{self, Array, Arrays, Blueprint, Measures, OwnParts, Start, UpdateSettings, Values};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};

use crate::{carried, worker};

/// NumPy takes over each array's memory.
fn as_dict<'py>(py: Python<'py>, arrays: Arrays) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for (name, Array { shape, values }) in arrays {
        match values {
            Values::Floats(values) => dict.set_item(name, PyArray1::from_vec(py, values).reshape(shape)?)?,
            Values::Booleans(values) => dict.set_item(name, PyArray1::from_vec(py, values).reshape(shape)?)?,
            Values::Integers(values) => dict.set_item(name, PyArray1::from_vec(py, values).reshape(shape)?)?,
        }
    }
    Ok(dict)
}

fn blueprint_dict<'py>(py: Python<'py>, blueprint: &Blueprint) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item("class_name", &blueprint.class_name)?;
    dict.set_item("metadata", &blueprint.metadata)?;
    dict.set_item("samples", as_dict(py, blueprint.samples.clone())?)?;
    Ok(dict)
}

/// A Python object whose methods run on the calling thread, and so with that thread's settings of torch.
#[derive(Clone)]
pub struct Object(Arc<Py<PyAny>>);

impl Object {
    pub fn new(object: Py<PyAny>) -> Self {
        Self(Arc::new(object))
    }

    pub fn call<T: Send + 'static>(
        &self,
        method: &'static str,
        arguments: impl for<'py> FnOnce(Python<'py>) -> PyResult<Bound<'py, PyTuple>>,
        read: fn(Bound<PyAny>) -> PyResult<T>,
    ) -> Result<T> {
        let arguments = Python::attach(|py| arguments(py).map(Bound::unbind)).map_err(carried)?;
        let object = self.0.clone();
        worker::on_caller(move |py| read(object.bind(py).call_method1(method, arguments.bind(py))?))
    }
}

fn no_arguments(py: Python) -> PyResult<Bound<PyTuple>> {
    Ok(PyTuple::empty(py))
}

fn read_nothing(_: Bound<PyAny>) -> PyResult<()> {
    Ok(())
}

fn read_bytes(answer: Bound<PyAny>) -> PyResult<Vec<u8>> {
    Ok(answer.cast::<PyBytes>()?.as_bytes().to_vec())
}

fn read_module(answer: Bound<PyAny>) -> PyResult<Arc<dyn torch::Module>> {
    Ok(Arc::new(Object::new(answer.unbind())))
}

pub fn read_q_values(answer: Bound<PyAny>) -> PyResult<Vec<f32>> {
    Ok(answer.extract::<PyReadonlyArray2<f32>>()?.as_array().iter().copied().collect())
}

impl torch::Module for Object {
    fn q_values(&self, positions: Arrays) -> Result<Vec<f32>> {
        self.call("q_values", |py| (as_dict(py, positions)?,).into_pyobject(py), read_q_values)
    }

    fn weights(&self) -> Result<Vec<u8>> {
        self.call("weights", no_arguments, read_bytes)
    }

    fn with_weights(&self, weights: &[u8]) -> Result<Arc<dyn torch::Module>> {
        self.call("with_weights", |py| (weights,).into_pyobject(py), read_module)
    }
}

impl torch::Trainer for Object {
    fn online(&self) -> Result<Arc<dyn torch::Module>> {
        self.call("online_model", no_arguments, read_module)
    }

    fn target(&self) -> Result<Arc<dyn torch::Module>> {
        self.call("target_model", no_arguments, read_module)
    }

    fn update(&mut self, batch: Arrays, settings: UpdateSettings) -> Result<Measures> {
        self.call(
            "update",
            |py| (as_dict(py, batch)?, pythonize::pythonize(py, &settings)?).into_pyobject(py),
            |answer| Ok(pythonize::depythonize(&answer)?),
        )
    }

    fn copy_to_target(&mut self) -> Result<()> {
        self.call("copy_to_target", no_arguments, read_nothing)
    }

    fn set_bounded(&mut self, is_bounded: bool) -> Result<()> {
        self.call("set_bounded", |py| (is_bounded,).into_pyobject(py), read_nothing)
    }

    fn state(&self) -> Result<Vec<u8>> {
        self.call("state", no_arguments, read_bytes)
    }
}

pub struct Parts {
    object: Object,
    own: OwnParts,
}

impl Parts {
    pub fn new(parts: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self {
            own: pythonize::depythonize(&parts.call_method0("own")?)?,
            object: Object::new(parts.clone().unbind()),
        })
    }
}

impl torch::Parts for Parts {
    fn own(&self) -> OwnParts {
        self.own.clone()
    }

    fn trainer(&self, blueprint: &Blueprint, start: Start) -> Result<Box<dyn torch::Trainer>> {
        let Start { seed, peak_learning_rate, online, target, state } = start;
        let trainer = self.object.call(
            "trainer",
            |py| (blueprint_dict(py, blueprint)?, seed, peak_learning_rate, online, target, state).into_pyobject(py),
            |answer| Ok(Object::new(answer.unbind())),
        )?;
        Ok(Box::new(trainer))
    }

    fn answers(&self, blueprint: &Blueprint, batches: Vec<Arrays>) -> Result<BTreeMap<String, Vec<f32>>> {
        self.object.call(
            "answers",
            |py| {
                let batches: Vec<_> = batches.into_iter().map(|batch| as_dict(py, batch)).collect::<PyResult<_>>()?;
                (blueprint_dict(py, blueprint)?, batches).into_pyobject(py)
            },
            |answer| answer.extract(),
        )
    }
}

/// The classes that `boardgym._networks` has been given.
pub struct KnownClasses;

const NETWORKS: &str = "boardgym._networks";

impl torch::Loader for KnownClasses {
    fn knows(&self, class_name: &str) -> bool {
        Python::attach(|py| py.import(NETWORKS)?.call_method1("knows", (class_name,))?.extract()).unwrap_or(false)
    }

    fn load(&self, blueprint: &Blueprint, weights: &[u8]) -> Result<Arc<dyn torch::Module>> {
        let networks = Python::attach(|py| py.import(NETWORKS).map(|module| module.into_any().unbind()));
        Object::new(networks.map_err(carried)?).call(
            "load",
            |py| (blueprint_dict(py, blueprint)?, weights).into_pyobject(py),
            read_module,
        )
    }
}
