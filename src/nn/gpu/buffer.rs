//! The device's memory and its queue. A failure unwinds to the nearest [`Error::catch`].
#![allow(unsafe_code)]

use std::sync::LazyLock;

use burn::cubecl::prelude::*;
use burn::cubecl::server::{Handle, IoError, LaunchError, ServerError};
use cubecl_environment::{future::block_on, stream::StreamId};

use crate::Error;

/// The threads of every cube. Any adapter has as many.
pub const UNITS: usize = 128;
/// The most cubes that any adapter takes along one axis.
const MOST_CUBES: usize = 65_535;
const LESS_MEMORY: &str = "Lower learner.batch_size or play.games_at_once, or use `--device cpu`";

pub fn client() -> &'static Client {
    static CLIENT: LazyLock<Client> = LazyLock::new(|| {
        let mut client = super::adapter::for_kernels().client();
        // SAFETY: all that uses these buffers goes through this client, so one queue orders it, whatever the thread.
        unsafe { client.set_stream(StreamId { value: 0 }) };
        client
    });
    &CLIENT
}

/// At least so many cubes. A kernel must end those beyond.
pub fn grid(cubes: usize) -> CubeCount {
    let layers = cubes.div_ceil(MOST_CUBES).max(1);
    CubeCount::Static(cubes.div_ceil(layers) as u32, layers as u32, 1)
}

pub fn units() -> CubeDim {
    CubeDim::new_1d(UNITS as u32)
}

/// Starts the device on what is queued, without waiting for it.
pub fn submit() {
    client().flush().unwrap_or_else(|cause| explain(&cause).raise());
}

pub fn wait() {
    super::counting::note_wait();
    block_on(client().sync()).unwrap_or_else(|cause| explain(&cause).raise());
}

fn explain(cause: &ServerError) -> Error {
    // The first sign of a lost device may be a read that fails for no stated reason. One poll of wgpu's ends
    // a wait before it reports the loss, so only a second wait is sure to see it.
    let is_lost = || (0..2).any(|_| block_on(client().sync()).is_err_and(|cause| cause.is_device_poisoned()));
    match cause {
        _ if cause.is_device_poisoned() || is_lost() => Error::failure(
            "the GPU was lost, as after a driver's reset. Checkpoints are untouched: the same command goes on \
             from the last, on either device",
        ),
        ServerError::Unwritten { root, .. } => explain(root),
        ServerError::Several { errors, .. } if !errors.is_empty() => explain(&errors[0]),
        ServerError::Io(IoError::OutOfMemory { .. } | IoError::BufferTooBig { .. })
        | ServerError::Launch(LaunchError::OutOfMemory { .. }) => {
            Error::failure(format!("the GPU has too little memory. {LESS_MEMORY}"))
        }
        _ => Error::failure(format!("the GPU failed: {cause}")),
    }
}

/// Values of four bytes each. Clones share them.
#[derive(Clone, Debug)]
pub struct Buffer {
    handle: Handle,
    length: usize,
}

impl Buffer {
    pub fn unwritten(length: usize) -> Self {
        Self { handle: client().empty(Self::bytes(length)), length }
    }

    pub fn floats(values: Vec<f32>) -> Self {
        Self::bytes(values.len());
        Self { length: values.len(), handle: client().create(burn::tensor::Bytes::from_elems(values)) }
    }

    pub fn indices(values: impl IntoIterator<Item = usize>) -> Self {
        let values: Vec<u32> = values.into_iter().map(|value| value as u32).collect();
        Self { length: values.len(), handle: client().create(burn::tensor::Bytes::from_elems(values)) }
    }

    /// The length of the longest buffer that the device allows.
    pub fn most_values() -> usize {
        client().properties().memory.max_page_size as usize / size_of::<f32>()
    }

    fn bytes(length: usize) -> usize {
        let bytes = size_of::<f32>() * length;
        let most = size_of::<f32>() * Self::most_values();
        if bytes > most {
            let [bytes, most] = [bytes, most].map(|bytes| bytes.div_ceil(1 << 20));
            let lack = format!("one buffer needs {bytes} MB, and it allows {most}");
            Error::failure(format!("the GPU has too little memory: {lack}. {LESS_MEMORY}")).raise();
        }
        bytes
    }

    pub fn argument(&self) -> BufferArg {
        // SAFETY: the handle was made with this length.
        unsafe { BufferArg::from_raw_parts(self.handle.clone(), self.length) }
    }

    /// Waits for all that is queued.
    pub fn read(&self) -> Vec<f32> {
        super::counting::note_wait();
        let bytes = client().read_one(self.handle.clone()).unwrap_or_else(|cause| explain(&cause).raise());
        f32::from_bytes(&bytes)[..self.length].to_vec()
    }
}
